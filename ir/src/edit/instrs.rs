//! Changing, moving and deleting instructions.

use super::Editor;
use crate::edit::misuse::{OrReject, require};
use crate::effects::{Contract, Effects};
use crate::ir::{Block, Flags, Inspect, Instr, Modes, Operand, Type, Value};
use shadewright_macros::edits;
use shadewright_ops::{Kind, Op};

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Replaces the [current instruction](Self::get_current_instr) with `value`, which has its
    /// type.
    #[effects(operands, remove)]
    #[inline]
    pub fn replace_with(&mut self, value: impl Into<Value>) {
        self.replace_instr(self.get_current_instr(), value);
    }

    /// Replaces every use of `old` with `new`, and deletes `old`. `NonUniform` propagates to `new`.
    #[effects(operands, remove)]
    #[inline]
    pub fn replace_instr(&mut self, old: Instr, new: impl Into<Value>) {
        let new = new.into();
        if new != old {
            self.state.check_replacement(old, new);
            self.state.replace_uses(old, new);
            self.remove(old);
        }
    }

    /// Replaces every use of `old` with `new`. `NonUniform` propagates to `new`.
    #[effects(operands)]
    #[inline]
    pub fn replace_uses(&mut self, old: Instr, new: impl Into<Value>) {
        let new = new.into();
        self.state.check_replacement(old, new);
        self.state.replace_uses(old, new);
    }

    /// Deletes an instruction.
    ///
    /// # Errors
    /// If it is a jump, or if its result is used.
    #[effects(remove)]
    #[inline]
    #[track_caller]
    pub fn remove(&mut self, instr: Instr) {
        require!(
            !self.is_removed(instr),
            "the instruction was already removed"
        );
        require!(
            !self.is_used(instr),
            "cannot remove a {} whose result is used",
            self.get_op(instr)
        );
        require!(self.get_next_instr(instr).is_some(), "cannot remove a jump");
        self.state.delete_instr(instr);
    }

    /// Deletes instructions that may use each other, such as a cycle of phis.
    ///
    /// # Errors
    /// If one is a jump, or is used by an instruction that is not in `instrs`.
    #[effects(remove)]
    pub fn remove_instrs(&mut self, instrs: &[Instr]) {
        for &instr in instrs {
            require!(self.get_next_instr(instr).is_some(), "cannot remove a jump");
            self.state.delete_instr(instr);
        }
        require!(
            instrs.iter().all(|&instr| !self.is_used(instr)),
            "cannot remove an instruction whose result is used"
        );
    }

    /// Changes one operand.
    #[effects(operands)]
    #[inline]
    pub fn set_operand(&mut self, instr: Instr, position: usize, operand: impl Into<Operand>) {
        let operand = operand.into();
        require!(
            position < self.get_operands(instr).len(),
            "a {} has no operand {position}",
            self.get_op(instr)
        );
        if self.get_operands(instr)[position] != operand {
            require!(
                self.get_op(instr) != Op::DerefVar,
                "cannot change the variable of a DerefVar; build another with deref_var"
            );
            self.state.body.write_operand(instr, position, operand);
            self.state.mark_modified(instr);
        }
    }

    /// Changes all operands.
    #[effects(operands)]
    pub fn set_operands(&mut self, instr: Instr, operands: &[Operand]) {
        if self.get_operands(instr) != operands {
            require!(
                self.get_op(instr) != Op::DerefVar,
                "cannot change the variable of a DerefVar; build another with deref_var"
            );
            self.state.body.write_operands(instr, operands);
            self.state.mark_modified(instr);
        }
    }

    /// Changes the opcode, within its kind, and the operands in place. This clears the no-wrap
    /// flags.
    #[effects(operands)]
    pub fn rewrite_instr(&mut self, instr: Instr, op: Op, operands: &[Operand]) {
        if self.get_op(instr) != op {
            let is_same_kind =
                op.get_kind() == self.get_op(instr).get_kind() && op.get_kind() != Kind::Jump;
            require!(
                is_same_kind && !matches!(op, Op::CopyMemory | Op::DerefVar),
                "cannot turn a {} into a {op}",
                self.get_op(instr)
            );
            self.state.body.present_ops.insert(op);
            self.state.body.get_data_mut(instr).op = op;
            self.state.mark_modified(instr);
        } else if self.get_operands(instr) == operands {
            return;
        }
        self.state.body.get_data_mut(instr).flags -=
            Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        self.set_operands(instr, operands);
    }

    /// Changes the result type.
    #[effects(operands)]
    pub fn set_type(&mut self, instr: Instr, ty: Type) {
        if self.get_result_type(instr) != ty {
            self.state.body.get_data_mut(instr).ty = ty;
            self.state.mark_modified(instr);
        }
    }

    /// Changes a phi's incoming value from `predecessor`.
    #[effects(operands)]
    pub fn set_phi_source(&mut self, phi: Instr, predecessor: Block, value: impl Into<Value>) {
        let position = self
            .find_phi_source_index(phi, predecessor)
            .or_reject("`predecessor` must be a predecessor of the phi's block");
        self.set_operand(phi, position, value.into());
    }

    /// Changes an instruction's flags.
    #[effects(attributes)]
    #[inline]
    pub fn set_flags(&mut self, instr: Instr, mut flags: Flags) {
        if self.get_globals().protects_all_floats
            || self
                .get_globals()
                .has_decorations(self.get_annotations(instr))
        {
            flags |= self.state.body.flags(instr) & Flags::EXACT;
        }
        if flags.contains(Flags::NO_CONTRACTION) {
            flags |= Flags::EXACT;
        }
        if self.state.body.flags(instr) != flags {
            self.state.body.get_data_mut(instr).flags = flags;
            self.state.body.journal.changed.push(instr);
            self.state.record_effects(Effects::ATTRIBUTES);
        }
    }

    /// Changes the kinds of memory that a deref can address, and with them its pointer's storage
    /// class.
    #[effects(attributes, changes_mode)]
    pub fn set_modes(&mut self, deref: Instr, modes: Modes) {
        if self.get_modes(deref) == modes {
            return;
        }
        let ty = self.get_result_type(deref);
        let ty = self.state.get_pointer_type_for_modes(ty, modes);
        let data = self.state.body.get_data_mut(deref);
        data.modes = modes;
        data.ty = ty;
        self.state.body.journal.changed.push(deref);
        self.state
            .record_effects(Effects::ATTRIBUTES | Effects::CHANGES_MODE);
    }

    /// Moves an instruction to the cursor.
    #[effects(insert)]
    pub fn move_to_cursor(&mut self, instr: Instr) {
        let op = self.get_op(instr);
        require!(
            self.get_next_instr(instr).is_some() && !self.is_prologue_instr(instr),
            "cannot move a {op}"
        );
        let before = self.state.get_insertion_point(op);
        if before != instr && self.get_next_instr(instr) != Some(before) {
            let body = &mut self.state.body;
            body.detach_instr(instr);
            body.attach_instr(instr, body.block_of(before), Some(before));
            body.journal.changed.push(instr);
            self.state.record_effects(Effects::INSERT);
        }
    }
}
