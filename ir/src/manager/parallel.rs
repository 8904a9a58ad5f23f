//! Runs consecutive stages on several functions at the same time.
//!
//! The stages must be [function-local](crate::pass::PassMetadata::is_function_local), so the result for one function
//! does not depend on when the others are processed. Each additional thread gets some of the functions and a copy of
//! the declarations. Its new types and constants are merged back afterwards, with other handles than a single thread
//! would give them, which the written module does not show.

use super::run::{Checkpoint, Run, Stop};
use super::schedule::Node;
use super::{PassError, Stage, catch_panic};
use crate::edit::Supervision;
use crate::ir::{Body, Module};
use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

/// With fewer instructions than this for a thread, starting it costs more than it saves.
const MIN_PARTITION_INSTR_COUNT: usize = 2048;
/// A thread copies every declaration, so it must get an instruction for at least one in this many.
const MAX_DECLS_PER_INSTR: usize = 4;
/// The serial part of a run dominates beyond this many threads, and each reserves address space for its stack and heap.
const MAX_THREAD_COUNT: usize = 4;

/// How many threads one run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// At most this many, including the calling thread.
    AtMost(NonZeroUsize),
    /// At most one for each core.
    PerCore,
}

impl Threads {
    /// Only the calling thread, which is the default.
    pub const ONE: Threads = Threads::AtMost(NonZeroUsize::MIN);

    /// The stack size of a main thread on Linux, so that a module behaves the same on every thread.
    pub const STACK_BYTES: usize = 8 << 20;

    /// The maximum number of threads.
    pub fn get_count(self) -> usize {
        // The query reads several system files, which takes longer than optimizing a small module.
        static CORE_COUNT: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        match self {
            Threads::AtMost(count) => count.get(),
            Threads::PerCore => *CORE_COUNT,
        }
    }
}

/// The functions of one thread, as positions in the module.
#[derive(Clone, Default)]
struct Partition {
    positions: Vec<usize>,
    instr_count: usize,
}

impl Run<'_> {
    /// Has the same result as `run_nodes_in_order`.
    pub(super) fn run_nodes_in_parallel(&mut self, nodes: &[Node]) -> Result<(), Stop> {
        let stages = self.stages;
        let is_local = |node: &Node| match *node {
            // Validation and custom forms concern the whole module.
            Node::Stage(index, _) => {
                let stage = &stages[index];
                stage.is_function_local
                    && stage.supervision == Supervision::None
                    && !stage.requires_custom_form
            }
            _ => false,
        };
        for group in nodes.chunk_by(|first, second| is_local(first) && is_local(second)) {
            if is_local(&group[0]) && !self.validation.has_changes() {
                self.run_local_stages(group)?;
            } else {
                self.run_nodes_in_order(group)?;
            }
        }
        Ok(())
    }

    /// Runs `nodes`, which are function-local stages, on as many threads as their work justifies.
    fn run_local_stages(&mut self, nodes: &[Node]) -> Result<(), Stop> {
        let partitions = self.assign_functions(nodes);
        if partitions.is_empty() {
            return self.run_nodes_in_order(nodes);
        }
        self.state.leave_function();
        let shared_sizes = self.state.module.get_arena_sizes();
        let workers: Vec<Worker> = partitions
            .iter()
            .map(|partition| self.create_worker(partition))
            .collect();
        let stages = self.stages;
        let (mut outcome, workers) = std::thread::scope(|scope| {
            let start_thread = |worker: Worker| {
                std::thread::Builder::new()
                    .stack_size(Threads::STACK_BYTES)
                    .spawn_scoped(scope, move || worker.run_nodes(stages, nodes))
                    .expect("the system can start another thread")
            };
            let threads: Vec<_> = workers.into_iter().map(start_thread).collect();
            let outcome = self.run_nodes_in_order(nodes);
            let workers = threads
                .into_iter()
                .map(|thread| thread.join().expect("a worker catches panics"));
            (outcome, workers.collect::<Vec<_>>())
        });
        self.state.leave_function();
        for (partition, mut worker) in partitions.iter().zip(workers) {
            let module = &mut self.state.module;
            let has_additions = worker.module.get_arena_sizes() != shared_sizes;
            let renumbering = module.globals.merge_copy(&worker.module, shared_sizes);
            for &position in &partition.positions {
                module.bodies[position] = std::mem::take(&mut worker.module.bodies[position]);
                if has_additions {
                    renumbering.renumber_body(&mut module.bodies[position]);
                }
                self.checkpoints[position] = std::mem::take(&mut worker.checkpoints[position]);
            }
            self.state.revision += worker.edit_count;
            outcome = outcome.and(worker.error.map_or(Ok(()), |error| Err(error.into())));
        }
        self.state.stored_instr_count.take();
        outcome
    }

    /// The functions for each thread but this one: none if that is not profitable.
    fn assign_functions(&mut self, nodes: &[Node]) -> Vec<Partition> {
        let min_partition_size =
            MIN_PARTITION_INSTR_COUNT.max(self.state.module.get_decl_count() / MAX_DECLS_PER_INSTR);
        if self.iter_bodies().map(Body::instr_count).sum::<usize>() < 2 * min_partition_size {
            return Vec::new();
        }
        let mut pending = Vec::new();
        for position in 0..self.state.module.bodies.len() {
            let has_work = nodes.iter().any(|node| {
                matches!(*node, Node::Stage(index, coverage) if self.find_pending_run(position, index, coverage).is_some())
            });
            if has_work && let Some((_, body)) = self.state.find_body_at(position) {
                pending.push((body.instr_count(), position));
            }
        }

        let total_count: usize = pending.iter().map(|&(instr_count, _)| instr_count).sum();
        let partition_count = (total_count / min_partition_size)
            .clamp(1, self.threads.get_count().min(MAX_THREAD_COUNT));
        let mut partitions = vec![Partition::default(); partition_count];
        pending.sort_unstable_by_key(|&(instr_count, position)| (Reverse(instr_count), position));
        for (instr_count, position) in pending {
            let smallest = partitions
                .iter_mut()
                .min_by_key(|partition| partition.instr_count)
                .expect("there is a partition");
            smallest.positions.push(position);
            smallest.instr_count += instr_count;
        }
        partitions.remove(0);
        partitions.retain(|partition| 2 * partition.instr_count >= min_partition_size);
        partitions
    }

    /// Moves the functions of `partition` out of the module, so that this thread skips them.
    fn create_worker(&mut self, partition: &Partition) -> Worker {
        let function_count = self.state.module.bodies.len();
        let mut worker = Worker {
            module: Module {
                globals: self.state.module.globals.clone(),
                bodies: std::iter::repeat_with(Body::default)
                    .take(function_count)
                    .collect(),
                results: Vec::new(),
            },
            checkpoints: vec![Vec::new(); function_count],
            variable_changes: self.variable_changes,
            edit_count: 0,
            error: None,
        };
        for &position in &partition.positions {
            worker.module.bodies[position] =
                std::mem::take(&mut self.state.module.bodies[position]);
            worker.checkpoints[position] = std::mem::take(&mut self.checkpoints[position]);
        }
        worker
    }
}

/// The part of a [`Run`] that is sent to another thread, and back.
struct Worker {
    module: Module,
    checkpoints: Vec<Vec<Option<Checkpoint>>>,
    variable_changes: u32,
    edit_count: u64,
    error: Option<PassError>,
}

impl Worker {
    fn run_nodes(self, stages: &[Stage], nodes: &[Node]) -> Worker {
        let mut run = Run::new(self.module, stages, None);
        run.checkpoints = self.checkpoints;
        run.variable_changes = self.variable_changes;
        let outcome = catch_panic(|| match run.run_nodes_in_order(nodes) {
            Err(Stop::Failed(error)) => Err(*error),
            _ => Ok(()),
        });
        // An interrupted edit may have left a function that cannot be traversed.
        run.state.needs_pruning &= outcome.is_ok();
        Worker {
            edit_count: run.state.revision,
            module: run.state.into_module(),
            checkpoints: run.checkpoints,
            variable_changes: self.variable_changes,
            error: outcome.err(),
        }
    }
}
