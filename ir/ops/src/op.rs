//! The grammar's description of an operation: its name, encoding and operands.

use std::fmt;

use crate::generated::opcodes::{self, GRAMMAR};
use crate::{Category, Op, OperandSpec, Quantifier};

/// The encoding of an operation in SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A core instruction with this opcode.
    Core(u16),
    /// The `GLSL.std.450` function with this number.
    Glsl(u32),
    /// The operation exists only in the IR.
    IrOnly,
}

/// The kind of declaration that an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A type.
    Type,
    /// A constant or specialization constant.
    Constant,
    /// Neither.
    Other,
}

pub(crate) struct Grammar {
    name: &'static str,
    operands: &'static [OperandSpec],
    encoding: Encoding,
    class: Class,
    has_result: bool,
    has_type: bool,
    /// The minimum and maximum operand count, if all operands are ids. `u8::MAX` means unbounded.
    id_count_range: Option<(u8, u8)>,
}

pub(crate) const fn make_grammar(
    name: &'static str,
    encoding: Encoding,
    class: Class,
    has_result: bool,
    has_type: bool,
    operands: &'static [OperandSpec],
) -> Grammar {
    // A constant string has no type, so it is not a value.
    let class = if matches!(class, Class::Constant) && !has_type {
        Class::Other
    } else {
        class
    };
    Grammar {
        name,
        operands,
        encoding,
        class,
        has_result,
        has_type,
        id_count_range: count_ids(operands),
    }
}

const fn count_ids(mut specs: &[OperandSpec]) -> Option<(u8, u8)> {
    let mut min_count = 0;
    let mut max_count = 0;
    while let [spec, rest @ ..] = specs {
        if !matches!(spec.kind.get_category(), Category::Id) {
            return None;
        }
        (min_count, max_count) = match spec.quantifier {
            Quantifier::One => (min_count + 1, max_count + 1),
            Quantifier::Optional => (min_count, max_count + 1),
            Quantifier::Many => (min_count, u8::MAX),
        };
        specs = rest;
    }
    Some((min_count, max_count))
}

const fn look_up_op(page_indices: &[u8], pages: &[[Option<Op>; 64]], number: usize) -> Option<Op> {
    if number / 64 < page_indices.len() {
        pages[page_indices[number / 64] as usize][number % 64]
    } else {
        None
    }
}

impl Op {
    /// The number of operations. `op as usize` is below it.
    pub const COUNT: usize = opcodes::COUNT;
    /// Every operation, in order.
    pub const ALL: &'static [Op; Op::COUNT] = &opcodes::ALL;

    /// The name, which for core instructions lacks SPIR-V's `Op`.
    #[inline]
    pub const fn get_name(self) -> &'static str {
        GRAMMAR[self as usize].name
    }

    /// The operation with this name, or with this alias in the grammar.
    pub fn from_name(name: &str) -> Option<Op> {
        let index = opcodes::BY_NAME
            .binary_search_by_key(&name, |&(entry_name, _)| entry_name)
            .ok()?;
        let (_, op) = opcodes::BY_NAME[index];
        Some(op)
    }

    /// The operation with this core opcode.
    #[inline]
    pub const fn from_spirv(opcode: u16) -> Option<Op> {
        // A single-level table for the low opcodes, which nearly every instruction has.
        const LOW_OPCODES: [Option<Op>; 512] = {
            let mut table = [None; _];
            let mut opcode = 0;
            while opcode < table.len() {
                table[opcode] = look_up_op(&opcodes::FROM_CORE_PAGE, &opcodes::FROM_CORE, opcode);
                opcode += 1;
            }
            table
        };
        if (opcode as usize) < LOW_OPCODES.len() {
            LOW_OPCODES[opcode as usize]
        } else {
            look_up_op(
                &opcodes::FROM_CORE_PAGE,
                &opcodes::FROM_CORE,
                opcode as usize,
            )
        }
    }

    /// The `GLSL.std.450` function with this number.
    #[inline]
    pub const fn from_glsl(number: u32) -> Option<Op> {
        look_up_op(
            &opcodes::FROM_GLSL_PAGE,
            &opcodes::FROM_GLSL,
            number as usize,
        )
    }

    /// The encoding of the operation in SPIR-V.
    #[inline]
    pub const fn get_encoding(self) -> Encoding {
        GRAMMAR[self as usize].encoding
    }

    /// Whether the instruction defines an id.
    #[inline]
    pub const fn has_result(self) -> bool {
        GRAMMAR[self as usize].has_result
    }

    /// Whether the instruction has a result type.
    #[inline]
    pub const fn has_type(self) -> bool {
        GRAMMAR[self as usize].has_type
    }

    /// The operands that follow the result type and id. For a core instruction they are SPIR-V's, labels included.
    #[inline]
    pub const fn get_operand_specs(self) -> &'static [OperandSpec] {
        GRAMMAR[self as usize].operands
    }

    /// The minimum and maximum operand count, if all operands are ids.
    #[inline]
    pub const fn get_id_count_range(self) -> Option<(usize, usize)> {
        match GRAMMAR[self as usize].id_count_range {
            Some((min_count, u8::MAX)) => Some((min_count as usize, usize::MAX)),
            Some((min_count, max_count)) => Some((min_count as usize, max_count as usize)),
            None => None,
        }
    }

    /// Whether it declares an untyped id that other instructions only reference, such as a string,
    /// an imported set or an alias scope.
    pub const fn declares_metadata(self) -> bool {
        let is_structural = matches!(self, Op::Label | Op::DecorationGroup);
        self.has_result()
            && !self.has_type()
            && matches!(self.get_class(), Class::Other)
            && !is_structural
    }

    /// Whether it accesses memory atomically. Its operands begin with a pointer, a scope and memory semantics.
    #[inline]
    pub fn is_atomic(self) -> bool {
        use Op::*;
        (AtomicLoad..=AtomicXor).contains(&self)
            || matches!(
                self,
                AtomicFlagTestAndSet
                    | AtomicFlagClear
                    | AtomicFAddEXT
                    | AtomicFMinEXT
                    | AtomicFMaxEXT
            )
    }

    /// Whether it computes derivatives, which requires a fragment shader or derivative groups.
    pub fn needs_derivatives(self) -> bool {
        (Op::DPdx..=Op::FwidthCoarse).contains(&self)
            || self == Op::ImageQueryLod
            || self.get_name().ends_with("ImplicitLod")
    }

    /// The kind of declaration that the instruction is.
    #[inline]
    pub const fn get_class(self) -> Class {
        GRAMMAR[self as usize].class
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.get_name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_encodings_round_trip() {
        for (index, &op) in Op::ALL.iter().enumerate() {
            assert_eq!(op as usize, index);
            assert_eq!(Op::from_name(op.get_name()), Some(op));
            match op.get_encoding() {
                Encoding::Core(opcode) => assert_eq!(Op::from_spirv(opcode), Some(op)),
                Encoding::Glsl(number) => assert_eq!(Op::from_glsl(number), Some(op)),
                Encoding::IrOnly => {}
            }
        }
        assert_eq!(Op::from_name("SDotKHR"), Some(Op::SDot));
        assert_eq!(
            [
                Op::from_spirv(9),
                Op::from_spirv(u16::MAX),
                Op::from_glsl(0)
            ],
            [None; 3]
        );
    }

    #[test]
    fn atomics_are_those_that_the_grammar_names_so() {
        for op in Op::ALL {
            assert_eq!(op.is_atomic(), op.get_name().starts_with("Atomic"), "{op}");
        }
    }

    #[test]
    fn counts_operands_that_are_all_ids() {
        assert_eq!(Op::FAdd.get_id_count_range(), Some((2, 2)));
        assert_eq!(Op::FunctionCall.get_id_count_range(), Some((1, usize::MAX)));
        assert_eq!(Op::Load.get_id_count_range(), None);
    }
}
