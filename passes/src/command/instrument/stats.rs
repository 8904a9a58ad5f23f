//! Counts and times: `--stats`, `--time-passes`, and the summary of `--verify`.

use crate::interpret::VerificationResult;
use crate::ir::Module;
use crate::manager::{Observer, PassError, Rewrite, Stage};
use crate::pass::PassInfo;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// A stage's name: its pass, or the passes whose traversal is fused.
pub(super) fn format_stage_name(stage: &Stage) -> String {
    stage
        .iter_passes()
        .map(|pass| pass.name)
        .collect::<Vec<_>>()
        .join(" + ")
}

/// How often a pass, or one of its rules, made a rewrite.
#[derive(Clone)]
pub(super) struct RewriteCount {
    pub pass: &'static PassInfo,
    pub rule: Option<&'static str>,
    pub count: u64,
}

#[derive(Default)]
struct StageTime {
    duration: Duration,
    run_count: u64,
    change_count: u64,
}

/// The rewrites of the current stage. As text: their passes, and their numbers as `--limit` counts.
#[derive(Clone, Default)]
pub(super) struct Rewrites {
    preceding_count: u64,
    /// In order of first appearance.
    pub counts: Vec<RewriteCount>,
}

impl Rewrites {
    pub fn start_stage(&mut self) {
        self.preceding_count += self.counts.drain(..).map(|row| row.count).sum::<u64>();
    }

    pub fn add(&mut self, rewrite: &Rewrite<'_>) {
        match self
            .counts
            .iter_mut()
            .find(|row| row.pass == rewrite.pass && row.rule == rewrite.rule)
        {
            Some(row) => row.count += 1,
            None => self.counts.push(RewriteCount {
                pass: rewrite.pass,
                rule: rewrite.rule,
                count: 1,
            }),
        }
    }

    /// Returns the distinct passes that made rewrites.
    pub fn passes(&self) -> impl Iterator<Item = &'static PassInfo> + '_ {
        let is_first = |&index: &usize| {
            self.counts[..index]
                .iter()
                .all(|row| row.pass != self.counts[index].pass)
        };
        (0..self.counts.len())
            .filter(is_first)
            .map(|index| self.counts[index].pass)
    }

    pub fn format_names(&self) -> String {
        self.passes()
            .map(|pass| pass.name)
            .collect::<Vec<_>>()
            .join(" + ")
    }

    pub fn format_numbers(&self) -> String {
        match self.counts.iter().map(|row| row.count).sum::<u64>() {
            0 | 1 => format!("rewrite {}", self.preceding_count + 1),
            count => format!(
                "rewrites {} to {}",
                self.preceding_count + 1,
                self.preceding_count + count
            ),
        }
    }
}

impl fmt::Display for Rewrites {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.format_names(), self.format_numbers())
    }
}

#[derive(Default)]
pub(super) struct Stats {
    instr_count_before: usize,
    instr_count_after: usize,
    rewrites: BTreeMap<(&'static str, Option<&'static str>), u64>,
    /// Keyed by stage name.
    times: BTreeMap<String, StageTime>,
}

impl Stats {
    pub fn add(&mut self, other: Stats) {
        self.instr_count_before += other.instr_count_before;
        self.instr_count_after += other.instr_count_after;
        other
            .rewrites
            .into_iter()
            .for_each(|(key, count)| *self.rewrites.entry(key).or_default() += count);
        other
            .times
            .into_iter()
            .for_each(|(stage, row)| self.add_time(stage, row));
    }

    fn add_time(&mut self, stage: String, time: StageTime) {
        let total = self.times.entry(stage).or_default();
        total.duration += time.duration;
        total.run_count += time.run_count;
        total.change_count += time.change_count;
    }

    pub fn format_rewrite_table(&self) -> String {
        let mut table = format!(
            "instructions: {} before, {} after\nREWRITES  PASS\n",
            self.instr_count_before, self.instr_count_after
        );
        let mut rows: Vec<_> = self
            .rewrites
            .iter()
            .map(|(&(pass, rule), &count)| (pass, rule, count))
            .collect();
        rows.sort_by_key(|&(pass, _, count)| (pass, Reverse(count)));
        let mut passes: Vec<_> = rows
            .chunk_by(|(left, ..), (right, ..)| left == right)
            .collect();
        let sum_counts = |rows: &[(_, _, u64)]| rows.iter().map(|(.., count)| count).sum::<u64>();
        passes.sort_by_key(|rows| Reverse(sum_counts(rows)));
        for pass_rows in passes {
            let (pass, ..) = pass_rows[0];
            _ = writeln!(table, "{:8}  {pass}", sum_counts(pass_rows));
            for (_, rule, count) in pass_rows {
                if let Some(rule) = rule {
                    _ = writeln!(table, "{count:8}    rule {rule}");
                }
            }
        }
        table + &format!("{:8}  total\n", sum_counts(&rows))
    }

    pub fn format_time_table(&self) -> String {
        let total: Duration = self.times.values().map(|time| time.duration).sum();
        let mut rows: Vec<_> = self.times.iter().collect();
        rows.sort_by_key(|(_, time)| Reverse(time.duration));
        let mut table = "        MS  SHARE    RUNS  CHANGED  PASS\n".to_string();
        for (
            stage,
            StageTime {
                duration: time,
                run_count: runs,
                change_count: changes,
            },
        ) in rows
        {
            let percentage = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            _ = writeln!(
                table,
                "{:10.3}  {percentage:4.1}%  {runs:6}  {changes:7}  {stage}",
                time.as_secs_f64() * 1e3
            );
        }
        table + &format!("{:10.3}  total\n", total.as_secs_f64() * 1e3)
    }
}

pub(super) struct Counter {
    stats: Stats,
    start_time: Instant,
}

impl Counter {
    pub fn new(input: &Module) -> Counter {
        Counter {
            stats: Stats {
                instr_count_before: input.count_instrs(),
                ..Stats::default()
            },
            start_time: Instant::now(),
        }
    }

    pub fn finish(self, output: &Module) -> Stats {
        Stats {
            instr_count_after: output.count_instrs(),
            ..self.stats
        }
    }
}

impl Observer for Counter {
    fn before(&mut self, _: &Stage, _: &Module) -> Result<(), PassError> {
        self.start_time = Instant::now();
        Ok(())
    }

    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        *self
            .stats
            .rewrites
            .entry((rewrite.pass.name, rewrite.rule))
            .or_default() += 1;
        Ok(ControlFlow::Continue(()))
    }

    fn after(&mut self, stage: &Stage, _: &Module, changed: bool) -> Result<(), PassError> {
        let time = self.start_time.elapsed();
        self.stats.add_time(
            format_stage_name(stage),
            StageTime {
                duration: time,
                run_count: 1,
                change_count: changed.into(),
            },
        );
        Ok(())
    }
}

#[derive(Default, PartialEq)]
pub(in crate::command) struct VerificationCounts {
    verified: usize,
    inconclusive: usize,
    not_run: usize,
    reached: usize,
    blocks: usize,
}

impl VerificationCounts {
    pub fn add(&mut self, result: &VerificationResult) {
        match result {
            VerificationResult::Verified {
                reached, blocks, ..
            } => {
                self.verified += 1;
                self.reached += reached;
                self.blocks += blocks;
            }
            VerificationResult::Inconclusive(_) => self.inconclusive += 1,
            VerificationResult::NotRun(_) => self.not_run += 1,
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == VerificationCounts::default()
    }

    pub fn format_summary(&self, failure_count: usize) -> String {
        let VerificationCounts {
            verified,
            inconclusive,
            not_run,
            reached,
            blocks,
        } = self;
        format!(
            "{verified} verified (reaching {reached} of {blocks} blocks), {inconclusive} inconclusive, \
             {not_run} could not be run, {failure_count} failed\n"
        )
    }
}
