//! One traversal for several instruction passes, which runs until its worklist is empty.
//!
//! The first traversal of a function scans it in block order. Later ones visit the instructions in
//! the journal, and their users up to the match depth of the patterns. An instruction that a
//! rewrite modifies is visited immediately, unless the scan has yet to reach it.
//!
//! A pass that queries more than its patterns match, such as the use count of a value, can be
//! affected by any change. It visits the users of changed instructions like any other pass, and
//! scans the function once more ([`TraversalScope::UnboundedMembers`]) before the fixed point ends.

use super::run::{Run, Stop};
use super::schedule::Member;
use crate::ir::{Body, Func, Handle, Instr};
use crate::pass::{Code, Diagnostic, Visit, collect_instrs};
use shadewright_ops::Op;

/// A set of a traversal's members, one bit each.
type MemberSet = u32;

/// The match depth assumed for a pass with unbounded depth, until its final scan.
const DEFAULT_MATCH_DEPTH: u8 = 2;
/// Extra worklist entries, so that not every new instruction causes a resize.
const SPARE_WORKLIST_ENTRY_COUNT: usize = 64;
/// A traversal is oscillating once it exceeds this many rewrites plus `MAX_REWRITES_PER_INSTR` for
/// each instruction. Both are far above what converging passes need.
const BASE_REWRITE_BUDGET: usize = 1024;
const MAX_REWRITES_PER_INSTR: usize = 64;

/// Maps an instruction to the members that must visit it.
pub(super) struct Dispatch {
    code: Vec<Visit>,
    by_op: Box<[MemberSet; Op::COUNT]>,
    /// For each operand distance, the members that a change at that distance can affect.
    by_distance: Vec<MemberSet>,
    /// The members whose match depth is unbounded.
    unbounded_members: MemberSet,
}

impl Dispatch {
    pub(super) const CAPACITY: usize = MemberSet::BITS as usize;

    pub(super) fn new(members: &[Member]) -> Dispatch {
        let mut dispatch = Dispatch {
            code: Vec::new(),
            by_op: Box::new([0; _]),
            by_distance: Vec::new(),
            unbounded_members: 0,
        };
        for (index, Member { pass, .. }) in members.iter().enumerate() {
            let Code::Visit(code) = pass.code else {
                unreachable!("a fused traversal contains only passes with `Code::Visit`")
            };
            dispatch.code.push(code);
            pass.matches
                .iter()
                .for_each(|op| dispatch.by_op[op as usize] |= 1 << index);
            let match_depth =
                usize::from(pass.max_match_depth.unwrap_or(DEFAULT_MATCH_DEPTH).max(1));
            dispatch
                .by_distance
                .resize(dispatch.by_distance.len().max(match_depth), 0);
            dispatch.by_distance[..match_depth]
                .iter_mut()
                .for_each(|affected_members| *affected_members |= 1 << index);
            dispatch.unbounded_members |= MemberSet::from(pass.max_match_depth.is_none()) << index;
        }
        dispatch
    }

    pub(super) fn has_unbounded_members(&self) -> bool {
        self.unbounded_members != 0
    }
}

/// The read positions in a function's two journals.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct JournalPosition {
    changed: u32,
    lost_uses: u32,
}

impl JournalPosition {
    pub(super) fn from_end(body: &Body) -> Self {
        JournalPosition {
            changed: body.journal.changed.len() as u32,
            lost_uses: body.journal.lost_uses.len() as u32,
        }
    }
}

/// The instructions that a traversal starts from.
#[derive(Clone, Copy)]
pub(super) enum TraversalScope {
    /// Every instruction.
    Full,
    /// The instructions that have changed since this journal position.
    Since(JournalPosition),
    /// Every instruction, for the members with unbounded match depth. The others have already
    /// processed all changes.
    UnboundedMembers,
}

/// The pending visit of an instruction. Unless this is the default, the instruction is in the scan
/// list or in the queue.
#[derive(Clone, Copy, Default)]
struct PendingVisit {
    members: MemberSet,
    /// The number of further levels of users that the change can affect.
    remaining_depth: u8,
}

/// The pending visits. Its allocations are reused by every traversal of a run.
#[derive(Default)]
pub(super) struct Worklist {
    pending: Vec<PendingVisit>,
    queue: Vec<Instr>,
}

impl Worklist {
    #[inline]
    fn enqueue(&mut self, instr: Instr, members: MemberSet, remaining_depth: u8) {
        let pending = &mut self.pending[instr.index()];
        if pending.members == 0 {
            self.queue.push(instr);
        }
        *pending = PendingVisit {
            members: pending.members | members,
            remaining_depth: pending.remaining_depth.max(remaining_depth),
        };
    }

    #[inline]
    fn grow_to_fit(&mut self, body: &Body) {
        if self.pending.len() < body.get_instr_capacity() {
            self.pending.resize(
                body.get_instr_capacity() + SPARE_WORKLIST_ENTRY_COUNT,
                PendingVisit::default(),
            );
        }
    }
}

struct Traversal<'r, 'a> {
    run: &'r mut Run<'a>,
    func: Func,
    /// Each member with its code, padded so that any bit of a member set is a valid index.
    calls: [(Visit, &'r Member); Dispatch::CAPACITY],
    dispatch: &'r Dispatch,
    journal_position: JournalPosition,
    /// The number of further rewrites that are allowed before the traversal counts as oscillating.
    remaining_rewrites: usize,
}

/// The number of final rewrites that are recorded to identify the oscillating passes.
const OSCILLATION_SAMPLE_COUNT: usize = 64;

impl Run<'_> {
    /// Runs `members` on the current function, in one traversal.
    pub(super) fn run_fused_traversal(
        &mut self,
        members: &[Member],
        dispatch: &Dispatch,
        scope: TraversalScope,
    ) -> Result<(), Stop> {
        let body = &self.state.body;
        let journal_position = JournalPosition::from_end(body);
        let remaining_rewrites = BASE_REWRITE_BUDGET + MAX_REWRITES_PER_INSTR * body.instr_count();
        self.worklist.grow_to_fit(body);
        let func = body.get_func();
        let mut calls = [(dispatch.code[0], &members[0]); _];
        calls
            .iter_mut()
            .zip(dispatch.code.iter().copied().zip(members))
            .for_each(|(call, member)| *call = member);
        let mut traversal = Traversal {
            run: self,
            func,
            calls,
            dispatch,
            journal_position,
            remaining_rewrites,
        };
        match scope {
            TraversalScope::Full => traversal.scan_function(MemberSet::MAX),
            TraversalScope::UnboundedMembers => traversal.scan_function(dispatch.unbounded_members),
            TraversalScope::Since(journal_position) => {
                traversal.journal_position = journal_position;
                traversal.drain_worklist()
            }
        }
    }
}

impl Traversal<'_, '_> {
    fn scan_function(&mut self, members: MemberSet) -> Result<(), Stop> {
        let Run {
            state,
            instr_list: list,
            worklist,
            ..
        } = &mut *self.run;
        collect_instrs(&state.body, list, |instr| {
            worklist.pending[instr.index()].members = members;
            true
        });
        for index in 0..self.run.instr_list.len() {
            if self.visit_instr(self.run.instr_list[index])? || !self.run.worklist.queue.is_empty()
            {
                self.drain_worklist()?;
            }
        }
        Ok(())
    }

    /// Visits the instructions in the journals, and those that these visits modify in turn.
    fn drain_worklist(&mut self) -> Result<(), Stop> {
        self.read_journals();
        let mut queue_index = 0;
        while let Some(&instr) = self.run.worklist.queue.get(queue_index) {
            queue_index += 1;
            if self.visit_instr(instr)? {
                self.read_journals();
            }
        }
        self.run.worklist.queue.clear();
        Ok(())
    }

    fn read_journals(&mut self) {
        let body = &self.run.state.body;
        let worklist = &mut self.run.worklist;
        let journal_position =
            std::mem::replace(&mut self.journal_position, JournalPosition::from_end(body));
        worklist.grow_to_fit(body);
        // Unused definitions are enqueued first, so that later visits read accurate use counts.
        for &def in body.journal.lost_uses[journal_position.lost_uses as usize..]
            .iter()
            .filter(|&&def| !body.is_removed(def))
        {
            let affected_instr = if body.is_used(def) {
                body.get_single_user(def)
            } else {
                Some(def)
            };
            affected_instr
                .into_iter()
                .for_each(|instr| worklist.enqueue(instr, MemberSet::MAX, 0));
        }
        let remaining_depth = (self.dispatch.by_distance.len() - 1) as u8;
        for &instr in body.journal.changed[journal_position.changed as usize..]
            .iter()
            .filter(|&&instr| !body.is_removed(instr))
        {
            worklist.enqueue(instr, MemberSet::MAX, remaining_depth);
        }
    }

    /// Calls the members that are pending for `instr`, and returns whether any made a change.
    #[inline(always)]
    fn visit_instr(&mut self, instr: Instr) -> Result<bool, Stop> {
        let body = &self.run.state.body;
        let worklist = &mut self.run.worklist;
        let pending = std::mem::take(&mut worklist.pending[instr.index()]);
        if body.is_removed(instr) {
            return Ok(false);
        }
        if pending.remaining_depth > 0 {
            let by_distance = &self.dispatch.by_distance;
            let affected_members =
                by_distance[by_distance.len() - usize::from(pending.remaining_depth)];
            body.iter_users(instr).for_each(|user| {
                worklist.enqueue(user, affected_members, pending.remaining_depth - 1)
            });
        }
        let op = body.get_op(instr);
        let mut members = pending.members & self.dispatch.by_op[op as usize];
        let initial_revision = self.run.state.revision;
        let mut previous_revision = initial_revision;
        self.run.state.set_cursor_at(instr);
        while members != 0 {
            let (code, member) = self.calls[members.trailing_zeros() as usize % Dispatch::CAPACITY];
            members &= members - 1;
            let outcome = self.run.call_pass(member, code, instr);
            let state = &self.run.state;
            if outcome.is_err()
                || state.revision != previous_revision
                || state.cursor.replaced_instr != Some(instr)
                || state.body.func != Some(self.func)
            {
                self.process_outcome(member, outcome, instr, previous_revision)?;
                let body = &self.run.state.body;
                if body.is_removed(instr) || body.get_op(instr) != op {
                    break;
                }
                self.run.state.set_cursor_at(instr);
                previous_revision = self.run.state.revision;
            }
        }
        Ok(self.run.state.revision != initial_revision)
    }

    /// Handles a call that failed, edited the IR, or moved the cursor.
    #[inline(never)]
    fn process_outcome(
        &mut self,
        member: &Member,
        outcome: Result<(), Diagnostic>,
        instr: Instr,
        previous_revision: u64,
    ) -> Result<(), Stop> {
        if self
            .run
            .finish_visit(member, outcome, instr, self.func, previous_revision)?
        {
            self.count_rewrite()
        } else {
            Ok(())
        }
    }

    fn count_rewrite(&mut self) -> Result<(), Stop> {
        self.remaining_rewrites -= 1;
        match self.remaining_rewrites {
            0 => return Err(self.run.build_oscillation_error()),
            OSCILLATION_SAMPLE_COUNT => self.run.oscillating_passes = Some(Vec::new()),
            _ => {}
        }
        Ok(())
    }
}
