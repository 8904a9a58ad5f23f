//! Use lists: every operand that references an instruction is a node in that instruction's linked
//! list.

use super::handles::Span;
use super::{Body, Handle, Instr, Operand};
use std::num::NonZeroU32;

/// A position in the operand pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(NonZeroU32);

impl Slot {
    #[inline]
    fn from_position(position: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(position as u32))
    }

    #[inline]
    fn to_position(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) user: Instr,
    prev: Option<Slot>,
    next: Option<Slot>,
}

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction that has the operand.
    pub user: Instr,
    /// The index of the operand.
    pub position: usize,
}

/// Fills the unused capacity of a growing operand list.
const PADDING: Operand = Operand::from_small_literal(0x07ff_fffe);

impl Body {
    #[inline]
    fn iter_use_slots(&self, instr: Instr) -> impl Iterator<Item = Slot> + Clone + '_ {
        let mut current = self.get_data(instr).first_use;
        std::iter::from_fn(move || {
            current.inspect(|slot| current = self.links[slot.to_position()].next)
        })
    }

    /// The uses of an instruction's result, newest first.
    #[inline]
    pub fn iter_uses(&self, instr: Instr) -> impl Iterator<Item = Use> + Clone + '_ {
        self.iter_use_slots(instr).map(|slot| {
            let user = self.links[slot.to_position()].user;
            Use {
                user,
                position: slot.to_position() - self.get_data(user).operands.start as usize,
            }
        })
    }

    /// The instructions that use a result, once for each use.
    #[inline]
    pub fn iter_users(&self, instr: Instr) -> impl Iterator<Item = Instr> + Clone + '_ {
        self.iter_use_slots(instr)
            .map(|slot| self.links[slot.to_position()].user)
    }

    /// Whether anything uses the result.
    #[inline]
    pub fn is_used(&self, instr: Instr) -> bool {
        self.get_data(instr).first_use.is_some()
    }

    /// The first of [`iter_users`](Self::iter_users), for a loop that edits until there is none.
    #[inline]
    pub fn get_newest_user(&self, instr: Instr) -> Option<Instr> {
        self.iter_users(instr).next()
    }

    /// The user, if the result is used exactly once.
    #[inline]
    pub fn get_single_user(&self, instr: Instr) -> Option<Instr> {
        let link = self.links[self.get_data(instr).first_use?.to_position()];
        link.next.is_none().then_some(link.user)
    }

    #[inline(always)]
    pub(super) fn push_slots(&mut self, user: Instr, operands: &[Operand]) {
        for &operand in operands {
            let slot = Slot::from_position(self.links.len());
            let next = operand
                .as_instr()
                .and_then(|def| self.instrs[def.index()].first_use.replace(slot));
            if let Some(next) = next {
                self.links[next.to_position()].prev = Some(slot);
            }
            self.links.push(Link {
                user,
                prev: None,
                next,
            });
            self.operands.push(operand);
        }
    }

    #[inline]
    fn link_use(&mut self, position: usize, operand: Operand) {
        self.operands[position] = operand;
        let Some(def) = operand.as_instr() else {
            return;
        };
        let slot = Slot::from_position(position);
        let next = self.get_data_mut(def).first_use.replace(slot);
        if let Some(next) = next {
            self.links[next.to_position()].prev = Some(slot);
        }
        let link = &mut self.links[position];
        link.prev = None;
        link.next = next;
    }

    #[inline]
    fn unlink_use(&mut self, position: usize) {
        let Some(def) = self.operands[position].as_instr() else {
            return;
        };
        let Link { prev, next, .. } = self.links[position];
        match prev {
            Some(prev) => self.links[prev.to_position()].next = next,
            None => self.get_data_mut(def).first_use = next,
        }
        if let Some(next) = next {
            self.links[next.to_position()].prev = prev;
        }
        self.journal.lost_uses.push(def);
    }

    /// Removes an instruction from the use lists of its operands. Its operands stay readable.
    #[inline]
    pub(crate) fn release_operands(&mut self, instr: Instr) {
        self.get_data(instr)
            .operands
            .to_range()
            .for_each(|position| self.unlink_use(position));
    }

    #[inline]
    pub(crate) fn write_operand(&mut self, instr: Instr, position: usize, operand: Operand) {
        let span = self.get_data(instr).operands;
        assert!(
            position < span.len as usize,
            "operand index {position} is out of range"
        );
        self.unlink_use(span.start as usize + position);
        self.link_use(span.start as usize + position, operand);
    }

    pub(crate) fn write_operands(&mut self, instr: Instr, operands: &[Operand]) {
        self.release_operands(instr);
        let span = self.get_data(instr).operands;
        let len = operands.len() as u32;
        if len <= span.len {
            self.get_data_mut(instr).operands.len = len;
            span.to_range()
                .zip(operands)
                .for_each(|(position, &operand)| self.link_use(position, operand));
        } else {
            self.get_data_mut(instr).operands = Span {
                start: self.operands.len() as u32,
                len,
            };
            self.push_slots(instr, operands);
        }
    }

    /// Appends an operand, in amortized constant time.
    pub(crate) fn append_operand(&mut self, instr: Instr, operand: Operand) {
        let span = self.get_data(instr).operands;
        let end = span.to_range().end;
        if self.operands.get(end) != Some(&PADDING) || self.links[end].user != instr {
            self.release_operands(instr);
            self.get_data_mut(instr).operands.start = self.operands.len() as u32;
            span.to_range()
                .for_each(|position| self.push_slots(instr, &[self.operands[position]]));
            (0..span.len.max(2)).for_each(|_| self.push_slots(instr, &[PADDING]));
        }
        let span = &mut self.get_data_mut(instr).operands;
        span.len += 1;
        let position = span.to_range().end - 1;
        self.link_use(position, operand);
    }

    /// Drops the operands from `len` on.
    pub(crate) fn truncate_operands(&mut self, instr: Instr, len: usize) {
        for position in self.get_data(instr).operands.to_range().skip(len) {
            self.unlink_use(position);
            self.operands[position] = PADDING;
        }
        self.get_data_mut(instr).operands.len = len as u32;
    }

    /// Replaces every use of `old` with `new`.
    #[inline]
    pub(crate) fn redirect_uses(&mut self, old: Instr, new: Operand) {
        let mut current = self.get_data_mut(old).first_use.take();
        while let Some(slot) = current {
            let Link { user, next, .. } = self.links[slot.to_position()];
            self.link_use(slot.to_position(), new);
            self.journal.changed.push(user);
            current = next;
        }
    }
}
