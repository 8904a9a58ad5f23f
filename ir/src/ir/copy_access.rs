//! The memory operands of a copy.

use super::{Instr, Operand, View};
use shadewright_ops::{MemoryAccess, OperandKind};
use smallvec::SmallVec;

impl View<'_> {
    /// The memory operands of `copy` as those of a store to its target and of a load from its
    /// source. A single mask applies to both.
    pub fn split_copy_access(self, copy: Instr) -> [SmallVec<Operand, 4>; 2] {
        let operands = &self.get_operands(copy)[2..];
        let (target, length) = self.filter_access(operands, MemoryAccess::MakePointerVisible);
        let source_operands = if length < operands.len() {
            &operands[length..]
        } else {
            operands
        };
        [
            target,
            self.filter_access(source_operands, MemoryAccess::MakePointerAvailable)
                .0,
        ]
    }

    /// The first mask in `operands` and its parameters, without the bit `excluded`, and how many operands they span.
    fn filter_access(
        self,
        operands: &[Operand],
        excluded: MemoryAccess,
    ) -> (SmallVec<Operand, 4>, usize) {
        let Some(&first) = operands.first() else {
            return (SmallVec::new(), 0);
        };
        let mask = self.globals.get_literal_word(first).unwrap_or(0);
        let mut filtered = SmallVec::new();
        if mask & !excluded.0 != 0 {
            filtered.push(Operand::try_from_literal(mask & !excluded.0).unwrap_or(first));
        }
        let enumerants = OperandKind::MemoryAccess.get_enumerants().iter();
        let with_parameter =
            enumerants.filter(|bit| mask & bit.value != 0 && !bit.parameters.is_empty());
        let mut length = 1;
        for (bit, &parameter) in with_parameter.zip(&operands[1..]) {
            length += 1;
            if bit.value != excluded.0 {
                filtered.push(parameter);
            }
        }
        (filtered, length)
    }
}
