//! Derefs, loads, stores, copies and atomics.

use crate::arithmetic::{self, OperandValue};
use crate::machine::{ExecutionResult, Machine};
use crate::slot::{ScalarKind, Slot, Space, mix_hash};
use crate::{IoAddress, Observation, StorageLocation, UndefinedBehavior};
use shadewright_ir::ir::{Inspect, Instr, Modes, Type, Value, Var};
use shadewright_ops::{Decoration, MemoryAccess, Op, ScalarValue};
use smallvec::SmallVec;

impl<'p> Machine<'p> {
    /// A variable's address. Function variables are initialized again in each call.
    pub(crate) fn enter_variable(&mut self, var: Var) -> ExecutionResult<Slot> {
        let mut address = self
            .program
            .get_pooled_value(var)
            .ok_or_else(|| self.make_unsupported_error())?[0];
        if self.ir.globals.get_mode(var) == Modes::FUNCTION {
            self.initialize_variable(var)?;
        } else if self.inputs.buffers_alias {
            let get_set_address = |set| {
                IoAddress::start_of(StorageLocation::Buffer {
                    set,
                    binding: 0,
                    element: 0,
                })
                .to_byte_address()
                .unwrap_or(0)
            };
            if self.program.may_alias.get_or_default(var) {
                address.bits = get_set_address(0);
            } else if address.space == Space::Buffer && address.bits == get_set_address(0) {
                // A uniform or restricted buffer must not overlap the buffers that alias at this address.
                address.bits = get_set_address(crate::io_address::UNBOUND_SET);
            }
        }
        Ok(address)
    }

    pub(crate) fn initialize_variable(&mut self, var: Var) -> ExecutionResult {
        let program = self.program;
        let make_error = || self.make_unsupported_error();
        let (address, ty) = program
            .get_pooled_value(var)
            .zip(program.module.get_value_type(var))
            .ok_or_else(make_error)?;
        match program
            .module
            .get_initializer(var)
            .and_then(|value| value.as_decl())
        {
            Some(value) => self.store(
                address[0],
                ty,
                program.get_pooled_value(value).ok_or_else(make_error)?,
            ),
            None => {
                let slots = self.count_copied_slots(ty)?;
                self.get_slots_mut(address[0], slots)
                    .into_iter()
                    .for_each(|slots| slots.fill(Slot::UNDEFINED));
                Ok(())
            }
        }
    }

    /// The address of `deref`, which is not a variable or a cast, within the object at `parent`.
    pub(crate) fn offset_deref(&self, deref: Instr, parent: Slot) -> ExecutionResult<Slot> {
        let ir = self.ir;
        let types = &self.program.types;
        let pointer_type = ir.get_type(ir.get_arg(deref, 0));
        let ty = ir
            .globals
            .get_pointee_type(pointer_type)
            .ok_or_else(|| self.make_unsupported_error())?;
        match ir.get_op(deref) {
            Op::DerefStruct => {
                return Ok(types.get_element_pointer(parent, ty, ir.get_literal(deref, 1).into()));
            }
            Op::DerefWildcard => return Ok(parent),
            _ => {}
        }
        let index = self.get_operand(deref, 1)?;
        let scalar = types
            .get_scalar_kind(index.ty)
            .ok_or_else(|| self.make_unsupported_error())?
            .to_scalar();
        let is_defined = index.slots[0].is_defined;
        let index = ScalarValue::new(scalar, index.slots[0].bits).to_signed() as u64;
        if ir.get_op(deref) == Op::DerefArray {
            return Ok(types
                .get_element_pointer(parent, ty, index)
                .mark_undefined_unless(is_defined));
        }
        let stride = match parent.space {
            Space::Buffer => ir
                .globals
                .get_decoration_word(pointer_type, None, Decoration::ArrayStride)
                .map(u64::from),
            _ => types.get_slot_count(ty).map(|slots| slots as u64),
        };
        let offset = stride
            .or((index == 0).then_some(0))
            .ok_or_else(|| self.make_unsupported_error())?
            .wrapping_mul(index);
        Ok(Slot {
            bits: parent.bits.wrapping_add(offset),
            ..parent
        }
        .mark_undefined_unless(is_defined))
    }

    /// The slot count of `ty`. Adds the steps that a copy of such a value costs.
    fn count_copied_slots(&mut self, ty: Type) -> ExecutionResult<usize> {
        let slots = self
            .program
            .types
            .get_slot_count(ty)
            .ok_or_else(|| self.make_unsupported_error())?;
        self.outcome.steps += slots as u64 / 16;
        Ok(slots)
    }

    fn get_slots_mut(&mut self, pointer: Slot, count: usize) -> Option<&mut [Slot]> {
        let memory = match pointer.space {
            Space::Invocation => &mut self.current_invocation.slots,
            Space::Workgroup => &mut self.workgroup_slots,
            Space::Buffer | Space::OutOfBounds => return None,
        };
        memory.get_mut(pointer.bits as usize..)?.get_mut(..count)
    }

    fn record_volatile_access(
        &mut self,
        op: Op,
        pointer: Slot,
        scalar_kind: ScalarKind,
        value: Slot,
    ) {
        // `Volatile` on an image variable applies to the texels, not to the handle.
        if pointer.is_volatile && scalar_kind != ScalarKind::Handle {
            self.record_effect(
                op,
                [Observation::new(
                    IoAddress::from_address(pointer.bits),
                    scalar_kind,
                    value,
                )],
            );
        }
    }

    /// Appends the `ty` at `pointer` to `out`.
    pub(crate) fn load(&mut self, pointer: Slot, ty: Type, out: &mut Vec<Slot>) -> ExecutionResult {
        let start = out.len();
        let count = self.count_copied_slots(ty)?;
        if pointer.space == Space::Buffer {
            self.outcome.steps += count as u64 / 2;
            self.program.types.visit_scalar_pointers(
                pointer,
                ty,
                &mut |scalar_pointer, scalar_kind| {
                    let mut value =
                        self.outcome
                            .buffers
                            .read(self.inputs, scalar_pointer.bits, scalar_kind);
                    value.is_volatile =
                        scalar_kind == ScalarKind::Handle && scalar_pointer.is_volatile;
                    value.is_defined &= !self.is_racing_read(scalar_pointer, scalar_kind);
                    if self.is_recording
                        && scalar_kind != ScalarKind::Handle
                        && !self
                            .outcome
                            .buffers
                            .stores
                            .contains_key(&scalar_pointer.bits)
                    {
                        self.outcome.inputs_read.push(Observation::new(
                            IoAddress::from_address(scalar_pointer.bits),
                            scalar_kind,
                            value,
                        ));
                    }
                    self.record_volatile_access(Op::Load, scalar_pointer, scalar_kind, value);
                    out.push(value);
                },
            );
        } else if let Some(slots) = self.get_slots_mut(pointer, count) {
            out.extend_from_slice(slots);
            if pointer.space == Space::Workgroup && self.race_detector.is_some() {
                self.program.types.visit_scalar_pointers(
                    pointer,
                    ty,
                    &mut |scalar_pointer, scalar_kind| {
                        out[start + (scalar_pointer.bits - pointer.bits) as usize].is_defined &=
                            !self.is_racing_read(scalar_pointer, scalar_kind);
                    },
                );
            }
        } else {
            self.record_undefined_behavior(UndefinedBehavior::ReadOutOfBounds);
            out.resize(start + count, Slot::UNDEFINED);
        }
        if !pointer.is_defined {
            self.record_undefined_behavior(UndefinedBehavior::UndefinedAddress);
            out[start..]
                .iter_mut()
                .for_each(|slot| slot.is_defined = false);
        }
        Ok(())
    }

    pub(crate) fn store(&mut self, pointer: Slot, ty: Type, value: &[Slot]) -> ExecutionResult {
        if self.count_copied_slots(ty)? != value.len() {
            return Err(self.make_unsupported_error());
        }
        if !pointer.is_defined {
            self.record_undefined_behavior(UndefinedBehavior::UndefinedAddress);
        }
        if pointer.space == Space::Buffer {
            self.outcome.steps += value.len() as u64 / 2;
            let mut slots = value.iter().copied();
            self.program.types.visit_scalar_pointers(
                pointer,
                ty,
                &mut |scalar_pointer, scalar_kind| {
                    let value = slots.next().unwrap_or(Slot::UNDEFINED);
                    let stored = value
                        .mark_undefined_unless(!self.record_write(scalar_pointer, scalar_kind));
                    let is_changed = self.outcome.buffers.write(
                        self.inputs,
                        scalar_pointer.bits,
                        scalar_kind,
                        stored,
                    );
                    self.memory_version += u64::from(is_changed);
                    self.record_volatile_access(Op::Store, scalar_pointer, scalar_kind, value);
                },
            );
        } else if let Some(slots) = self.get_slots_mut(pointer, value.len()) {
            let is_changed = pointer.space == Space::Workgroup && slots != value;
            slots.copy_from_slice(value);
            self.memory_version += u64::from(is_changed);
            if pointer.space == Space::Workgroup && self.race_detector.is_some() {
                self.program.types.visit_scalar_pointers(
                    pointer,
                    ty,
                    &mut |scalar_pointer, scalar_kind| {
                        let is_racing = self.record_write(scalar_pointer, scalar_kind);
                        self.workgroup_slots[scalar_pointer.bits as usize].is_defined &= !is_racing;
                    },
                );
            }
        } else {
            self.record_undefined_behavior(UndefinedBehavior::WriteOutOfBounds);
        }
        Ok(())
    }

    /// The pointer at `position` among the operands, and the type that it points to.
    pub(crate) fn get_pointer_operand(
        &self,
        instr: Instr,
        position: usize,
    ) -> ExecutionResult<(Slot, Type)> {
        let pointer = self.get_operand(instr, position)?;
        let ty = self
            .ir
            .globals
            .get_pointee_type(pointer.ty)
            .ok_or_else(|| self.make_unsupported_error())?;
        let is_volatile = pointer.slots[0].is_volatile
            || self
                .ir
                .get_memory_access(instr)
                .contains(MemoryAccess::Volatile);
        Ok((
            Slot {
                is_volatile,
                ..pointer.slots[0]
            },
            ty,
        ))
    }

    /// The addresses that the deref `pointer` expands to: more than one if it has wildcards.
    fn expand_wildcards(&self, pointer: Value) -> ExecutionResult<SmallVec<Slot, 1>> {
        let ir = self.ir;
        let is_element_deref = |&deref: &Instr| {
            matches!(
                ir.get_op(deref),
                Op::DerefStruct | Op::DerefArray | Op::DerefWildcard
            )
        };
        let Some(deref) = pointer
            .as_instr()
            .filter(|deref| ir.may_contain_op(Op::DerefWildcard) && is_element_deref(deref))
        else {
            return Ok(SmallVec::from([self
                .read_value(pointer.into())
                .ok_or_else(|| self.make_unsupported_error())?
                .slots[0]]));
        };
        let parents = self.expand_wildcards(ir.get_arg(deref, 0))?;
        let types = &self.program.types;
        if ir.get_op(deref) != Op::DerefWildcard {
            return parents
                .into_iter()
                .map(|parent| self.offset_deref(deref, parent))
                .collect();
        }
        let array = ir
            .get_pointee_type(ir.get_arg(deref, 0))
            .filter(|&array| types.get_slot_count(array).is_some());
        let array = array.ok_or_else(|| self.make_unsupported_error())?;
        let iter_elements = |parent| {
            (0..types.get_element_count(array))
                .map(move |index| types.get_element_pointer(parent, array, index.into()))
        };
        Ok(parents.into_iter().flat_map(iter_elements).collect())
    }

    pub(crate) fn copy_memory(&mut self, copy: Instr, scratch: &mut Vec<Slot>) -> ExecutionResult {
        let (_, target_type) = self.get_pointer_operand(copy, 0)?;
        let (_, source_type) = self.get_pointer_operand(copy, 1)?;
        let is_volatile = self
            .ir
            .get_memory_access(copy)
            .contains(MemoryAccess::Volatile);
        let apply_volatile = |pointer: Slot| Slot {
            is_volatile: is_volatile || pointer.is_volatile,
            ..pointer
        };
        for source in self.expand_wildcards(self.ir.get_arg(copy, 1))? {
            self.load(apply_volatile(source), source_type, scratch)?;
        }
        let size = self.count_copied_slots(target_type)?.max(1);
        for (target, value) in self
            .expand_wildcards(self.ir.get_arg(copy, 0))?
            .into_iter()
            .zip(scratch.chunks(size))
        {
            self.store(apply_volatile(target), target_type, value)?;
        }
        scratch.clear();
        Ok(())
    }

    pub(crate) fn get_array_length(&self, instr: Instr) -> ExecutionResult<Slot> {
        let (block, ty) = self.get_pointer_operand(instr, 0)?;
        let member = self.ir.get_literal(instr, 1);
        let types = &self.program.types;
        let stride = types
            .get_element(ty, member)
            .and_then(|(array, _)| types.get_array_stride(array));
        let start = types.get_element_pointer(block, ty, member.into());
        let explicit_length = self
            .inputs
            .get_explicit_length(start.bits)
            .and_then(|bytes| bytes.checked_div(stride?));
        Ok(Slot::new(
            explicit_length
                .unwrap_or_else(|| 4 + mix_hash(self.inputs.get_seed(), start.bits) % 13),
            start.is_defined,
        ))
    }

    /// Executes `instr` if it is an atomic that is modelled, and returns whether it is.
    pub(crate) fn execute_atomic(
        &mut self,
        instr: Instr,
        out: &mut Vec<Slot>,
    ) -> ExecutionResult<bool> {
        let op = self.ir.get_op(instr);
        let combine = match op {
            Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => None,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => None,
            Op::AtomicIAdd | Op::AtomicIIncrement => Some(Op::IAdd),
            Op::AtomicISub | Op::AtomicIDecrement => Some(Op::ISub),
            Op::AtomicSMin => Some(Op::SMin),
            Op::AtomicUMin => Some(Op::UMin),
            Op::AtomicSMax => Some(Op::SMax),
            Op::AtomicUMax => Some(Op::UMax),
            Op::AtomicAnd => Some(Op::BitwiseAnd),
            Op::AtomicOr => Some(Op::BitwiseOr),
            Op::AtomicXor => Some(Op::BitwiseXor),
            Op::AtomicFAddEXT => Some(Op::FAdd),
            Op::AtomicFMinEXT => Some(Op::NMin),
            Op::AtomicFMaxEXT => Some(Op::NMax),
            _ => return Ok(false),
        };
        let (pointer, ty) = self.get_pointer_operand(instr, 0)?;
        if op != Op::AtomicStore {
            self.load(pointer, ty, out)?;
        }
        let mut new_value = Vec::new();
        match (op, combine) {
            (Op::AtomicLoad, _) => {}
            (Op::AtomicStore | Op::AtomicExchange, _) => {
                new_value.extend_from_slice(self.get_operand(instr, 3)?.slots)
            }
            (_, None) => {
                let old = out[0];
                let value = self.get_operand(instr, 4)?;
                let expected = self.get_operand(instr, 5)?.slots[0];
                let stored = if old.bits == expected.bits {
                    value.slots[0]
                } else {
                    old
                };
                new_value.push(stored.mark_undefined_unless(old.is_defined && expected.is_defined));
            }
            (_, Some(combine)) => {
                let one = OperandValue {
                    ty,
                    slots: &[const { Slot::from_bits(1) }],
                };
                let operand = if self.ir.get_operands(instr).len() > 3 {
                    self.get_operand(instr, 3)?
                } else {
                    one
                };
                arithmetic::evaluate_operation(
                    self.program,
                    combine,
                    (ty, None),
                    &[OperandValue { ty, slots: out }, operand],
                    None,
                    &mut new_value,
                )
                .ok_or_else(|| self.make_unsupported_error())?;
            }
        }
        if op != Op::AtomicLoad {
            self.store(pointer, ty, &new_value)?;
        }
        let is_ordered = !self.is_racing_atomic(pointer, ty);
        out.iter_mut()
            .for_each(|slot| slot.is_defined &= is_ordered);
        Ok(true)
    }
}
