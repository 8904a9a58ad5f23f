//! Keeps float protection and `FPFastMathMode` on the instructions that passes build.

use super::EditState;
use crate::ir::{Annotated, Annotation, Flags, Inspect, InstrData, Operand, Type};
use shadewright_ops::{Decoration, Op, Props, Scalar};

impl EditState {
    /// Completes the flags and annotations of an instruction that is about to be built.
    #[inline]
    pub(crate) fn apply_float_controls(
        &mut self,
        mut data: InstrData,
        operands: &[Operand],
    ) -> InstrData {
        if self.module.protects_all_floats {
            data.flags |= Flags::EXACT;
        }
        if let Some(original) = self.get_indirectly_replaced_instr()
            && data.op.get_props().contains(Props::FLOAT)
        {
            data.flags |= self.body.flags(original) & (Flags::EXACT | Flags::NO_CONTRACTION);
        }
        if self.module.annotated.contains(Annotated::FAST_MATH_MODE)
            && let Some(mode) = self.select_fast_math_mode(&data, operands)
        {
            let globals = self.get_globals_mut();
            let operands =
                [Decoration::FPFastMathMode.0, mode].map(|word| globals.encode_literal(word));
            let annotation = Annotation {
                op: Op::Decorate,
                member: None,
                operands: &operands,
            };
            data.annotations = globals.add_annotation(data.annotations, annotation);
            data.flags |= Flags::EXACT;
        }
        data
    }

    /// An undecorated instruction takes the module's default mode, which may assume that no value
    /// is NaN. A float operation therefore inherits the mode of the instruction that it replaces,
    /// and an instruction that only moves floats gets the empty mode.
    #[cold]
    fn select_fast_math_mode(&self, data: &InstrData, operands: &[Operand]) -> Option<u32> {
        let ir = self.as_view();
        let is_float = |ty: Type| {
            ir.globals
                .get_shape(ty)
                .is_some_and(|shape| matches!(shape.scalar, Scalar::Float(_)))
        };
        let mut args = operands.iter().filter_map(|operand| operand.as_value());
        let has_floats = is_float(data.ty) || args.any(|arg| is_float(ir.get_type(arg)));
        if !has_floats || !data.op.has_result() || data.flags.contains(Flags::NO_CONTRACTION) {
            return None;
        }
        let inherited_mode = self
            .cursor
            .replaced_instr
            .or(self.get_indirectly_replaced_instr())
            .and_then(|original| {
                let mut annotations = ir.globals.iter_annotations(ir.get_annotations(original));
                let annotation = annotations.find(|annotation| {
                    annotation.get_decoration() == Some(Decoration::FPFastMathMode)
                })?;
                ir.globals.get_literal_word(*annotation.operands.get(1)?)
            });
        if data.op.get_props().contains(Props::FLOAT) {
            inherited_mode
        } else {
            Some(0)
        }
    }
}
