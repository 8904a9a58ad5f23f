//! Registers and lowered I/O.

use crate::UndefinedBehavior;
use crate::machine::{ExecutionResult, Machine};
use crate::slot::Slot;
use shadewright_ir::ir::{Inspect, Instr, IoAccess, IoPathSegment, Type, Value};
use shadewright_ops::Op;
use std::ops::Range;

impl Machine<'_> {
    /// The slots of a register, or of the element that its index selects now.
    fn get_register_slots(&mut self, name: Instr) -> ExecutionResult<Option<Range<usize>>> {
        let register_access = self
            .ir
            .as_register(name.into())
            .ok_or(self.make_unsupported_error())?;
        let register_slots = self.get_result_range(register_access.register)?;
        let length = self.get_result_range(name)?.len();
        let Some(index) = register_access.index else {
            return Ok(Some(register_slots));
        };
        let index = self
            .read_value(index.into())
            .ok_or(self.make_unsupported_error())?
            .slots[0];
        if !index.is_defined {
            self.record_undefined_behavior(UndefinedBehavior::UndefinedAddress);
        }
        let start = (index.bits as usize)
            .saturating_mul(length)
            .saturating_add(register_slots.start);
        Ok((start < register_slots.end).then(|| start..start + length))
    }

    /// If a value names an element of a register, assigns it the current value of that element.
    pub(crate) fn load_register_element(&mut self, value: Value) -> ExecutionResult {
        let Some(element) = self.ir.get_def_with_op(value, Op::RegisterElement) else {
            return Ok(());
        };
        let element_slots = self.get_result_range(element)?;
        match self.get_register_slots(element)? {
            Some(slots) => self
                .current_invocation
                .slots
                .copy_within(slots, element_slots.start),
            None => {
                self.record_undefined_behavior(UndefinedBehavior::ReadOutOfBounds);
                self.current_invocation.slots[element_slots].fill(Slot::UNDEFINED);
            }
        }
        Ok(())
    }

    fn write_register(&mut self, slots: Option<Range<usize>>, value: &[Slot]) {
        match slots {
            Some(slots) => self.current_invocation.slots[slots].copy_from_slice(value),
            None => self.record_undefined_behavior(UndefinedBehavior::WriteOutOfBounds),
        }
    }

    pub(crate) fn assign_register(&mut self, name: Instr, value: &[Slot]) -> ExecutionResult {
        self.get_register_slots(name)
            .map(|slots| self.write_register(slots, value))
    }

    pub(crate) fn execute_parallel_copy(&mut self, copy: Instr) -> ExecutionResult {
        let mut entries = Vec::new();
        for position in (0..self.ir.get_operands(copy).len()).step_by(2) {
            let target = self
                .ir
                .get_arg(copy, position)
                .as_instr()
                .ok_or(self.make_unsupported_error())?;
            entries.push((
                self.get_register_slots(target)?,
                self.get_operand(copy, position + 1)?.slots.to_vec(),
            ));
        }
        entries
            .into_iter()
            .for_each(|(slots, value)| self.write_register(slots, &value));
        Ok(())
    }

    /// The pointer that a lowered access uses, and the type that it loads or stores.
    pub(crate) fn get_io_pointer(&self, instr: Instr) -> ExecutionResult<(Slot, Type)> {
        let ir = self.ir;
        let types = &self.program.types;
        let make_error = || self.make_unsupported_error();
        let access = IoAccess::of(ir, instr).ok_or_else(make_error)?;
        let located = self
            .program
            .interface
            .as_ref()
            .and_then(|interface| interface.locate_access(ir.globals, ir.get_func(), &access));
        let (element, component, extra_offset) = located.ok_or_else(make_error)?;
        let read_scalar = |value: Value| {
            self.read_value(value.into())
                .map(|value| value.slots[0])
                .ok_or_else(make_error)
        };
        let offset = read_scalar(access.offset)?;
        let mut pointer = self
            .program
            .get_pooled_value(element.var)
            .ok_or_else(make_error)?[0]
            .mark_undefined_unless(offset.is_defined);
        let mut ty = ir
            .globals
            .get_value_type(element.var)
            .ok_or_else(make_error)?;
        let mut remaining_offset = offset.bits + u64::from(extra_offset);
        for &segment in &element.path {
            let (index, member) = match segment {
                IoPathSegment::Vertex => (read_scalar(access.vertex.ok_or_else(make_error)?)?, 0),
                IoPathSegment::Member(member) => (Slot::from_bits(member.into()), member),
                IoPathSegment::Element { stride } => {
                    let index = remaining_offset / u64::from(stride);
                    remaining_offset %= u64::from(stride);
                    (Slot::from_bits(index), 0)
                }
            };
            pointer = types
                .get_element_pointer(pointer, ty, index.bits)
                .mark_undefined_unless(index.is_defined);
            ty = ir
                .globals
                .get_element_type(ty, member)
                .ok_or_else(make_error)?;
        }
        Ok((
            if component == 0 {
                pointer
            } else {
                types.get_element_pointer(pointer, ty, component.into())
            },
            access.ty,
        ))
    }

    pub(crate) fn execute_lowered_io(
        &mut self,
        instr: Instr,
        out: &mut Vec<Slot>,
    ) -> ExecutionResult {
        let (pointer, ty) = self.get_io_pointer(instr)?;
        if self.ir.get_type(instr) != Type::VOID {
            return self.load(pointer, ty, out);
        }
        out.extend_from_slice(self.get_operand(instr, 0)?.slots);
        self.store(pointer, ty, out)
    }
}
