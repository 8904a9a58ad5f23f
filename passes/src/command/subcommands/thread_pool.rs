//! The threads that `-j` selects.

use crate::manager::Threads;
use clap::ArgMatches;
use rayon::iter::{ParallelBridge, ParallelIterator};
use std::num::NonZeroUsize;

/// The value of `-j`.
pub(super) fn get_threads(matches: &ArgMatches) -> Threads {
    matches
        .get_one::<NonZeroUsize>("jobs")
        .copied()
        .map_or(Threads::PerCore, Threads::AtMost)
}

/// `None` is the calling thread alone: in a process without other threads, the allocator takes no locks.
pub(super) struct ThreadPool(Option<rayon::ThreadPool>);

impl ThreadPool {
    /// A pool with `-j` threads or one per core, but no more than `task_count`.
    pub(super) fn new(matches: &ArgMatches, task_count: usize) -> Result<Self, String> {
        let thread_count = get_threads(matches).get_count().min(task_count);
        if thread_count <= 1 {
            return Ok(Self(None));
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .stack_size(Threads::STACK_BYTES)
            .build()
            .map_err(|error| format!("cannot start {thread_count} threads: {error}"))?;
        Ok(Self(Some(pool)))
    }

    /// Starts `tasks` in their order, and returns their results in any order.
    pub(super) fn run_tasks<T: Send, R: Send>(
        &self,
        tasks: impl Iterator<Item = T> + Send,
        run_task: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        match &self.0 {
            None => tasks.map(run_task).collect(),
            Some(pool) => pool.install(|| tasks.par_bridge().map(run_task).collect()),
        }
    }
}
