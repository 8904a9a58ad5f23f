//! The parameter and return types of a pass's function, and the traversal that calls it.

use super::Pass;
use crate::analysis::Analysis;
use crate::edit::Editor;
use crate::effects::Contract;
use crate::ir::{Body, Handle, Inspect, Instr, Module, PassResult, ResultValue};
use shadewright_ops::{Op, OpSet};
use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// An analysis result from one point in time. It does not reflect later edits.
#[derive(Debug)]
pub struct Snapshot<A>(Arc<A>);

impl<A: Analysis> Snapshot<A> {
    /// The analysis of the current function's current state.
    #[inline]
    pub fn from_ir(ir: &impl Inspect) -> Self {
        Snapshot(Arc::clone(ir.as_view().get_analysis()))
    }
}

impl<A> From<Arc<A>> for Snapshot<A> {
    #[inline]
    fn from(analysis: Arc<A>) -> Self {
        Snapshot(analysis)
    }
}

impl<A> Clone for Snapshot<A> {
    #[inline]
    fn clone(&self) -> Self {
        Snapshot(Arc::clone(&self.0))
    }
}

impl<A> Deref for Snapshot<A> {
    type Target = A;

    #[inline]
    fn deref(&self) -> &A {
        &self.0
    }
}

/// An error from a pass. The manager adds the pass, the function and the instruction.
///
/// `?` makes one from any error, and from a string: `.ok_or("the shader has no position")?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(pub(crate) Box<Cause>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub(crate) message: String,
    pub(crate) instr: Option<Instr>,
}

impl Diagnostic {
    /// A diagnostic with this message.
    pub fn new(message: impl fmt::Display) -> Self {
        Diagnostic(Box::new(Cause {
            message: message.to_string(),
            instr: None,
        }))
    }

    /// Sets the error location to `instr`, of the current function, unless it is already set.
    #[must_use]
    pub fn with_instr(mut self, instr: Instr) -> Self {
        self.0.instr.get_or_insert(instr);
        self
    }

    /// The error message.
    pub fn get_message(&self) -> &str {
        &self.0.message
    }
}

impl<T: fmt::Display> From<T> for Diagnostic {
    fn from(message: T) -> Self {
        Diagnostic::new(message)
    }
}

/// The return types that a pass can have.
#[diagnostic::on_unimplemented(
    message = "a pass cannot return `{Self}`",
    label = "return nothing, or `Result<T, Diagnostic>` where `T: serde::Serialize + Send + Sync`",
    note = "the editor records what changed, so a pass never reports its own progress"
)]
pub trait Outcome {
    /// The value that the caller of the pass receives.
    type Value: ResultValue;

    /// The outcome as a result.
    fn into_result(self) -> Result<Self::Value, Diagnostic>;
}

#[diagnostic::do_not_recommend]
impl Outcome for () {
    type Value = ();

    #[inline(always)]
    fn into_result(self) -> Result<(), Diagnostic> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResultValue, E: Into<Diagnostic>> Outcome for Result<T, E> {
    type Value = T;

    #[inline(always)]
    fn into_result(self) -> Result<T, Diagnostic> {
        self.map_err(E::into)
    }
}

/// Stores `value`, the return value of `pass`, in the module, unless it is `()`.
#[inline(always)]
pub fn record_result<C: Contract, T: ResultValue>(
    b: &mut Editor<'_, C>,
    pass: &'static str,
    value: T,
) {
    if TypeId::of::<T>() != TypeId::of::<()>() {
        b.state.module.results.push(PassResult {
            pass,
            value: Arc::new(value),
        });
    }
}

impl Module {
    /// The values that `pass` has returned for this module, oldest first: one for each call of its function.
    pub fn iter_results<O, R: ResultValue>(
        &self,
        pass: &Pass<O, R>,
    ) -> impl DoubleEndedIterator<Item = &R> {
        self.results
            .iter()
            .filter(|result| result.pass == pass.name)
            .filter_map(|result| (&*result.value as &dyn Any).downcast_ref())
    }

    /// The value that `pass` returned last.
    pub fn get_result<O, R: ResultValue>(&self, pass: &Pass<O, R>) -> Option<&R> {
        self.iter_results(pass).next_back()
    }
}

/// With fewer live arena slots than this, following the links is faster than scanning the arena.
const MIN_ARENA_OCCUPANCY_PERCENT: usize = 75;
/// If more than one instruction in this many matches, reordering costs more than a full traversal.
const DENSE_MATCH_RATIO: usize = 8;

/// Fills `list` with the instructions that satisfy `predicate`, in block order. Iterating over such a
/// list stays valid across any edit.
#[inline]
pub(crate) fn collect_instrs(
    body: &Body,
    list: &mut Vec<Instr>,
    mut predicate: impl FnMut(Instr) -> bool,
) {
    list.clear();
    for &block in body.block_index().order() {
        list.extend(body.instrs(block).filter(|&instr| predicate(instr)));
    }
}

/// Fills `list` with the instructions whose opcode is in `ops`, in block order.
///
/// Scanning the arena is several times faster than following links, so only blocks that need
/// sorting are traversed.
pub(crate) fn collect_matching_instrs(body: &Body, list: &mut Vec<Instr>, ops: &OpSet) {
    let is_match = |instr| ops.contains(body.get_op(instr));
    let is_sparse =
        100 * body.instr_count() < MIN_ARENA_OCCUPANCY_PERCENT * body.get_instr_capacity();
    if ops.contains(Op::DerefVar) || is_sparse {
        return collect_instrs(body, list, is_match);
    }
    list.clear();
    let mut is_out_of_order = false;
    for (index, data) in body.instrs.iter().enumerate() {
        let links_backward = data.next.is_some_and(|next| next.index() < index);
        is_out_of_order |= links_backward & (data.op != Op::DerefVar) & data.block.is_some();
        if ops.contains(data.op) && data.block.is_some() {
            list.push(Instr::from_index(index));
        }
    }
    if is_out_of_order && list.len() > body.instr_count() / DENSE_MATCH_RATIO {
        return collect_instrs(body, list, is_match);
    }
    if list.len() > 1 && body.get_block_capacity() > 1 {
        let index = body.block_index();
        list.sort_by_key(|&instr| index.get_index(body.block_of(instr)));
    }
    if is_out_of_order {
        for block_matches in list
            .chunk_by_mut(|&first, &second| body.block_of(first) == body.block_of(second))
            .filter(|block_matches| block_matches.len() > 1)
        {
            let in_order = body
                .instrs(body.block_of(block_matches[0]))
                .filter(|&instr| is_match(instr));
            block_matches
                .iter_mut()
                .zip(in_order)
                .for_each(|(slot, instr)| *slot = instr);
        }
    }
}

/// Visits each instruction of the current function that has one of the opcodes, once and in block
/// order, with the cursor at it. Instructions that `visit` builds are not visited.
#[inline]
pub fn walk_instrs<'s, C: Contract>(
    b: &mut Editor<'s, C>,
    ops: &OpSet,
    mut visit: impl FnMut(&mut Editor<'s, C>, Instr) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let func = b.get_func();
    let mut list = Vec::new();
    collect_matching_instrs(b, &mut list, ops);
    for instr in list {
        b.state.reenter_function(func);
        if !b.is_removed(instr) {
            b.set_cursor_at(instr);
            visit(b, instr).map_err(|diagnostic| diagnostic.with_instr(instr))?;
        }
    }
    Ok(())
}
