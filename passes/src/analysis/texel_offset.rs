//! Finds the `Offset` image operand, which Vulkan allows only on gathers.

use crate::prelude::*;

/// The `Offset` operand of a texture instruction.
pub struct TexelOffset {
    /// The texture instruction.
    pub instr: Instr,
    /// Its image-operand mask.
    pub mask: ImageOperands,
    /// The operand index of the mask.
    pub mask_index: usize,
    /// The offset.
    pub value: Value,
    /// The operand index of the offset.
    pub value_index: usize,
}

impl TexelOffset {
    /// The `Offset` operand of `instr`, if it has one.
    pub fn from_instr(ir: View<'_>, instr: Instr) -> Option<Self> {
        let op = ir.get_op(instr);
        if op.get_kind() != Kind::Tex {
            return None;
        }
        let mask_index = op
            .get_operand_specs()
            .iter()
            .position(|spec| spec.kind == OperandKind::ImageOperands)?;
        let mask = ImageOperands(
            ir.globals
                .get_literal_word(*ir.get_operands(instr).get(mask_index)?)?,
        );
        if !mask.contains(ImageOperands::Offset) || mask.contains(ImageOperands::ConstOffset) {
            return None;
        }
        let lower_bits = mask.0 & (ImageOperands::Offset.0 - 1);
        let preceding_count: usize = ImageOperands::KIND
            .get_parameters(lower_bits)
            .flatten()
            .map(<[_]>::len)
            .sum();
        let value_index = mask_index + 1 + preceding_count;
        let value = ir.get_operands(instr).get(value_index)?.as_value()?;
        Some(Self {
            instr,
            mask,
            mask_index,
            value,
            value_index,
        })
    }

    /// The offset of `instr`, if it has one and is not a gather.
    pub fn find_illegal(ir: View<'_>, instr: Instr) -> Option<Self> {
        use Op::*;
        match ir.get_op(instr) {
            ImageGather
            | ImageDrefGather
            | ImageSparseGather
            | ImageSparseDrefGather
            | ImageGatherQCOM => None,
            _ => Self::from_instr(ir, instr),
        }
    }
}
