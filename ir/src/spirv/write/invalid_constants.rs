//! Constant operands that are invalid even in code that is never executed, where unrolling and
//! inlining can produce them. The instruction references a `CopyObject` of such a constant instead.

use super::Writer;
use super::section::Section;
use crate::ir::{Func, Header, Inspect, Instr, TypeKind, Value, View};
use rustc_hash::FxHashMap;
use shadewright_ops::{Capability, ExecutionMode, Op};

/// The ray flag that requires the capability `RayTracingOpacityMicromapEXT`.
const FORCE_TWO_STATE_MICROMAP: u64 = 0x400;

/// The modes that limit the operands of `SetMeshOutputsEXT`.
const MESH_MODES: [ExecutionMode; 2] = [
    ExecutionMode::OutputVertices,
    ExecutionMode::OutputPrimitivesEXT,
];

/// The minimum limit of each execution mode for each entry point function, and under `None` for all
/// other functions.
pub(super) type MeshLimits = FxHashMap<(Option<Func>, ExecutionMode), u32>;

fn collect_mesh_limits(header: &Header) -> MeshLimits {
    let mut limits = MeshLimits::default();
    for record in &header.execution_modes {
        if let [func, mode, limit] = record.operands[..]
            && let Some((mode, limit)) =
                mode.as_literal().map(ExecutionMode).zip(limit.as_literal())
        {
            for function_key in [func.as_func(), None] {
                limits
                    .entry((function_key, mode))
                    .and_modify(|minimum| *minimum = limit.min(*minimum))
                    .or_insert(limit);
            }
        }
    }
    limits
}

/// Whether `deref` is a `DerefArray` whose index is a negative constant.
#[inline]
pub(super) fn has_negative_index(ir: View<'_>, deref: Instr) -> bool {
    /// Bit patterns up to this value are non-negative at every integer width, so they skip the
    /// type lookup.
    const MAX_NON_NEGATIVE_BITS: u64 = 0x7f;

    if let Some(index) = ir.get_operands(deref)[1].as_constant()
        && ir.get_op(deref) == Op::DerefArray
        && let Some(value) = ir.globals.get_bits(index)
        && value > MAX_NON_NEGATIVE_BITS
        && let TypeKind::Int { bits, signed: true } =
            ir.globals.get_type_kind(ir.globals.get_type(index))
    {
        return value >> (bits - 1) != 0;
    }
    false
}

impl Writer<'_> {
    #[cold]
    pub(super) fn emit_constant_copy(
        &mut self,
        out: &mut Section,
        ir: View<'_>,
        constant: Value,
    ) -> u32 {
        let copy = self.allocate_id();
        out.push_instruction(
            Op::CopyObject,
            &[
                self.get_id(ir.get_type(constant)),
                copy,
                self.get_value_id(ir, constant),
            ],
        );
        copy
    }

    /// Emits an instruction that has no result and only value operands, replacing each invalid
    /// constant with a copy.
    #[cold]
    pub(super) fn emit_with_constant_copies(
        &mut self,
        out: &mut Section,
        ir: View<'_>,
        instr: Instr,
    ) {
        let mut ids = Vec::new();
        for (position, value) in ir.iter_args(instr).enumerate() {
            let is_invalid = ir
                .get_bits(value)
                .is_some_and(|bits| self.is_invalid_constant(ir, ir.get_op(instr), position, bits));
            ids.push(if is_invalid {
                self.emit_constant_copy(out, ir, value)
            } else {
                self.get_value_id(ir, value)
            });
        }
        out.push_instruction(ir.get_op(instr), &ids);
    }

    fn is_invalid_constant(&mut self, ir: View<'_>, op: Op, position: usize, bits: u64) -> bool {
        let header = self.module.get_header();
        match (op, position) {
            (Op::SetMeshOutputsEXT, 0 | 1) => {
                let limits = self
                    .mesh_limits
                    .get_or_insert_with(|| collect_mesh_limits(header));
                let limit = [Some(ir.get_func()), None]
                    .iter()
                    .find_map(|&function_key| limits.get(&(function_key, MESH_MODES[position])));
                limit.is_some_and(|&limit| bits > limit.into())
            }
            (Op::TraceRayKHR, 1) | (Op::RayQueryInitializeKHR, 2) => {
                bits & FORCE_TWO_STATE_MICROMAP != 0
                    && !header.has_capability(Capability::RayTracingOpacityMicromapEXT)
            }
            _ => false,
        }
    }
}
