//! Operations that depend on state outside an invocation.
//!
//! Most get a synthesized result that depends only on their operands. It is smooth in the floats
//! among them, so that a change of rounding stays small. Side effects are appended to the trace.

use crate::arithmetic;
use crate::machine::{ExecutionResult, Machine};
use crate::slot::{ScalarKind, Slot, mix_hash, to_unit_interval};
use crate::{IoAddress, Observation, StorageLocation};
use shadewright_ir::ir::{Inspect, Instr, IoAccess, Modes, Type};
use shadewright_ir::semantics::Semantics;
use shadewright_ops::{ConstantValue, ImageOperands, Kind, Op, Props, Scalar, ScalarValue};

/// A summary of the operands of an operation.
#[derive(Clone, Copy)]
struct Digest {
    hash: u64,
    /// A weighted sum of the floats.
    phase: f64,
    is_defined: bool,
}

impl Digest {
    fn new(op: Op) -> Digest {
        let hash = op.get_name().bytes().fold(0, |hash: u64, byte| {
            hash.wrapping_mul(131).wrapping_add(byte.into())
        });
        Digest {
            hash,
            phase: 0.0,
            is_defined: true,
        }
    }

    fn add_slot(&mut self, scalar_kind: ScalarKind, slot: Slot) {
        self.is_defined &= slot.is_defined;
        match scalar_kind {
            ScalarKind::Number(scalar @ Scalar::Float(_)) => {
                let value = Some(ScalarValue::new(scalar, slot.bits).to_float())
                    .filter(|value| value.is_finite());
                self.hash = mix_hash(self.hash, value.is_none().into());
                self.phase += value.unwrap_or(0.0) * (0.1 + 0.4 * to_unit_interval(self.hash));
            }
            _ => self.hash = mix_hash(self.hash, slot.bits),
        }
    }
}

impl Machine<'_> {
    pub(crate) fn execute_intrinsic(
        &mut self,
        instr: Instr,
        out: &mut Vec<Slot>,
    ) -> ExecutionResult {
        let ir = self.ir;
        let op = self.ir.get_op(instr);
        match op {
            Op::Nop | Op::MemoryBarrier | Op::AssumeTrueKHR => {}
            Op::ArrayLength => out.push(self.get_array_length(instr)?),
            Op::Modf | Op::Frexp => self.split_float(instr, out)?,
            Op::SampledImage => {
                let image = self.get_operand(instr, 0)?.slots[0];
                let sampler = self.get_operand(instr, 1)?.slots[0];
                out.push(Slot::new(
                    image.bits | sampler.bits << 32,
                    image.is_defined && sampler.is_defined,
                ));
            }
            Op::Image => out.push(
                self.get_operand(instr, 0)
                    .map(|sampled_image| sampled_image.slots[0])
                    .map(|sampled_image| Slot {
                        bits: sampled_image.bits & 0xffff_ffff,
                        ..sampled_image
                    })?,
            ),
            Op::EmitVertex | Op::EmitStreamVertex => self.emit_vertex(instr)?,
            Op::DemoteToHelperInvocation => {
                self.current_invocation.is_discarded = true;
                self.record_effect(op, []);
            }
            Op::IsHelperInvocationEXT => {
                out.push(Slot::from_bits(self.current_invocation.is_discarded.into()))
            }
            Op::CustomPure | Op::CustomRead | Op::CustomImpure => {
                self.execute_custom_intrinsic(instr, out)?
            }
            Op::CopyMemorySized => return Err(self.make_unsupported_error()),
            _ if let Some(&(original, _)) = IoAccess::INTERPOLATIONS
                .iter()
                .find(|&&(original, lowered)| original == op || lowered == op) =>
            {
                self.interpolate_input(instr, original, out)?;
            }
            _ if self.execute_atomic(instr, out)? => {}
            _ if op != Op::ImageTexelPointer && !ir.get_modes(instr).is_empty() => {
                return Err(self.make_unsupported_error());
            }
            _ if op.get_props().contains(Props::COMPONENTWISE) => {
                self.synthesize_components(instr, out)?
            }
            _ => self.synthesize_result(instr, out)?,
        }
        Ok(())
    }

    fn execute_custom_intrinsic(&mut self, instr: Instr, out: &mut Vec<Slot>) -> ExecutionResult {
        let ir = self.ir;
        let Some(evaluate) = ir
            .find_intrinsic(instr)
            .and_then(|intrinsic| intrinsic.evaluate)
        else {
            return self.synthesize_result(instr, out);
        };
        let mut is_defined = true;
        let mut args = Vec::new();
        for (position, arg) in (1..).zip(ir.iter_args(instr)) {
            let slots = self.get_operand(instr, position)?.slots;
            is_defined &= slots.iter().all(|slot| slot.is_defined);
            let bits: Vec<u64> = slots.iter().map(|slot| slot.bits).collect();
            let value = ir
                .get_shape(arg)
                .and_then(|shape| ConstantValue::new(shape, &bits));
            args.push(value.ok_or_else(|| self.make_unsupported_error())?);
        }
        let result =
            evaluate(&args).filter(|result| Some(result.get_shape()) == ir.get_shape(instr));
        let result = result.ok_or_else(|| self.make_unsupported_error())?;
        out.extend(
            result
                .get_bits()
                .iter()
                .map(|&bits| Slot::new(bits, is_defined)),
        );
        Ok(())
    }

    /// `Modf` and `Frexp`, which store their second result through a pointer.
    fn split_float(&mut self, instr: Instr, out: &mut Vec<Slot>) -> ExecutionResult {
        let op = if self.ir.get_op(instr) == Op::Modf {
            Op::ModfStruct
        } else {
            Op::FrexpStruct
        };
        let value = self.get_operand(instr, 0)?;
        let (pointer, ty) = self.get_pointer_operand(instr, 1)?;
        arithmetic::evaluate_operation(self.program, op, (value.ty, Some(ty)), &[value], None, out)
            .ok_or_else(|| self.make_unsupported_error())?;
        let second = out.split_off(out.len() / 2);
        self.store(pointer, ty, &second)
    }

    fn emit_vertex(&mut self, instr: Instr) -> ExecutionResult {
        let mut observations = self.observe_outputs();
        if self.ir.get_op(instr) == Op::EmitStreamVertex {
            let stream = self.get_operand(instr, 0)?.slots[0];
            observations.push(Observation::new(
                IoAddress::start_of(StorageLocation::Operands),
                ScalarKind::Number(Scalar::Int(32)),
                stream,
            ));
        }
        self.record_effect(self.ir.get_op(instr), observations);
        self.program.outputs.iter().for_each(|interface_slot| {
            self.current_invocation.slots[interface_slot.slot].is_defined = false
        });
        Ok(())
    }

    /// An interpolation, through a pointer or lowered. Each component depends on that component of the input alone.
    fn interpolate_input(&mut self, instr: Instr, op: Op, out: &mut Vec<Slot>) -> ExecutionResult {
        let is_lowered = self.ir.get_op(instr) != op;
        let (pointer, ty) = if is_lowered {
            self.get_io_pointer(instr)?
        } else {
            self.get_pointer_operand(instr, 0)?
        };
        self.load(pointer, ty, out)?;
        let mut base_digest = Digest::new(op);
        if op != Op::InterpolateAtCentroid {
            let position = self.get_operand(instr, usize::from(!is_lowered))?;
            self.program
                .types
                .visit_scalars(position.ty, |index, scalar_kind| {
                    base_digest.add_slot(scalar_kind, position.slots[index])
                });
        }
        self.program.types.visit_scalars(ty, |index, scalar_kind| {
            let mut digest = base_digest;
            digest.add_slot(scalar_kind, out[index]);
            out[index] = self.synthesize_slot(digest, 0, scalar_kind);
        });
        Ok(())
    }

    /// A derivative, of which each component depends on that component of the operand alone.
    fn synthesize_components(&mut self, instr: Instr, out: &mut Vec<Slot>) -> ExecutionResult {
        let operand = self.get_operand(instr, 0)?;
        self.program
            .types
            .visit_scalars(operand.ty, |index, scalar_kind| {
                let mut digest = Digest::new(self.ir.get_op(instr));
                digest.add_slot(scalar_kind, operand.slots[index]);
                out.push(self.synthesize_slot(digest, 0, scalar_kind));
            });
        Ok(())
    }

    fn synthesize_result(&mut self, instr: Instr, out: &mut Vec<Slot>) -> ExecutionResult {
        let ir = self.ir;
        let op = self.ir.get_op(instr);
        let mut digest = Digest::new(op);
        let mut observations = Vec::new();
        let mut targets = Vec::new();
        let is_volatile = self.is_volatile_image_access(instr)?;
        let has_effects = is_volatile || ir.has_side_effects(instr);
        for (position, &operand) in ir.get_operands(instr).iter().enumerate() {
            let mut add_operand = |scalar_kind: ScalarKind, slot: Slot| {
                digest.add_slot(scalar_kind, slot);
                let io_address = IoAddress {
                    storage: StorageLocation::Operands,
                    index: observations.len() as u32,
                };
                observations
                    .extend(has_effects.then(|| Observation::new(io_address, scalar_kind, slot)));
            };
            if let Some(word) = ir.globals.get_literal_word(operand) {
                add_operand(
                    ScalarKind::Number(Scalar::Int(32)),
                    Slot::from_bits(canonicalize_mask(op, word).into()),
                );
            } else if let Some(text) = operand.as_text() {
                for &word in ir.globals.get_text_words(text) {
                    add_operand(
                        ScalarKind::Number(Scalar::Int(32)),
                        Slot::from_bits(word.into()),
                    );
                }
            } else if let Some(value) = operand.as_value() {
                let ty = self.read_dereferenced(instr, position, out)?;
                self.program.types.visit_scalars(ty, |index, scalar_kind| {
                    add_operand(scalar_kind, out[index])
                });
                out.clear();
                let is_writable =
                    ty != ir.get_type(value) && !Modes::READ_ONLY.contains(ir.get_modes(value));
                targets.extend(
                    (is_writable && op.get_props().contains(Props::WRITES)).then_some(position),
                );
            }
        }
        if matches!(op, Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite) {
            let image = self.get_operand(instr, 0)?.slots[0].bits;
            let write_count = self
                .current_invocation
                .image_write_counts
                .entry(image)
                .or_default();
            *write_count += u64::from(op == Op::ImageWrite);
            self.memory_version += u64::from(op == Op::ImageWrite);
            let earlier_count = self.image_write_counts.get(&image).copied().unwrap_or(0);
            digest.hash = mix_hash(digest.hash, earlier_count + *write_count);
        }
        if is_volatile || op.get_props().contains(Props::SIDE_EFFECTS) {
            digest.hash = mix_hash(
                digest.hash,
                (self.outcome.effects.len() + self.current_invocation.effects.len()) as u64,
            );
            digest.hash = mix_hash(digest.hash, self.current_invocation.index.into());
            self.memory_version += 1;
            self.record_effect(op, observations);
        }
        for position in targets {
            let (pointer, ty) = self.get_pointer_operand(instr, position)?;
            self.program.types.visit_scalars(ty, |index, scalar_kind| {
                out.push(self.synthesize_slot(digest, !index, scalar_kind))
            });
            self.store(pointer, ty, out)?;
            out.clear();
        }
        self.program
            .types
            .visit_scalars(ir.get_type(instr), |index, scalar_kind| {
                out.push(self.synthesize_slot(digest, index, scalar_kind))
            });
        Ok(())
    }

    /// Whether `instr` reads or writes a texel of an image that is decorated `Volatile`.
    fn is_volatile_image_access(&self, instr: Instr) -> ExecutionResult<bool> {
        let is_access = matches!(
            self.ir.get_op(instr),
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite
        );
        Ok(is_access && self.get_operand(instr, 0)?.slots[0].is_volatile)
    }

    /// Reads the operand at `position`, or its pointee if it is a pointer, since a pass can change
    /// the address of a variable.
    fn read_dereferenced(
        &mut self,
        instr: Instr,
        position: usize,
        out: &mut Vec<Slot>,
    ) -> ExecutionResult<Type> {
        let operand = self.get_operand(instr, position)?;
        if self.program.types.get_scalar_kind(operand.ty) != Some(ScalarKind::Pointer) {
            out.extend_from_slice(operand.slots);
            return Ok(operand.ty);
        }
        let (pointer, ty) = self.get_pointer_operand(instr, position)?;
        self.load(pointer, ty, out)?;
        if self.program.types.get_scalar_kind(ty) == Some(ScalarKind::Handle)
            && self.ir.get_op(instr) != Op::ImageTexelPointer
        {
            // A ray query has no value before it is initialized.
            out[0] = Slot::from_bits(out[0].get_defined_bits().unwrap_or(0));
        }
        Ok(ty)
    }

    fn synthesize_slot(&self, digest: Digest, index: usize, scalar_kind: ScalarKind) -> Slot {
        let hash = mix_hash(mix_hash(digest.hash, self.inputs.get_seed()), index as u64);
        let phase = (digest.phase + to_unit_interval(hash)).rem_euclid(1.0);
        let amplitude = 4.0 * phase * (1.0 - phase);
        let bits = match scalar_kind {
            ScalarKind::Number(Scalar::Float(width)) => {
                ScalarValue::from_float(width, 0.05 + 0.9 * amplitude).bits
            }
            ScalarKind::Number(Scalar::Bool) => (phase < 0.5).into(),
            ScalarKind::Number(Scalar::Int(_)) => 1 + (phase * 7.0) as u64,
            ScalarKind::Pointer | ScalarKind::Handle => self
                .inputs
                .generate_value(mix_hash(hash, (phase * 7.0) as u64), scalar_kind),
        };
        Slot::new(bits, digest.is_defined)
    }
}

/// Replaces the image operand `Offset` in the mask `word` with `ConstOffset`, which is equivalent.
fn canonicalize_mask(op: Op, word: u32) -> u32 {
    let has_offset =
        op.get_kind() == Kind::Tex && ImageOperands(word).contains(ImageOperands::Offset);
    if has_offset {
        word ^ ImageOperands::Offset.0 | ImageOperands::ConstOffset.0
    } else {
        word
    }
}
