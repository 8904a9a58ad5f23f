//! Extended instruction sets other than `GLSL.std.450`, whose functions are [`Op`](crate::Op)s.

use crate::generated::extended::{EXTENSIONS, SETS};
use crate::operand::make_repeated_spec;
use crate::{OperandKind, OperandSpec};

/// An extended instruction set whose grammar is known.
#[derive(Debug)]
pub struct ExtSet {
    /// The import name. A name that ends in a dot is a prefix, followed by a version number.
    pub(crate) name: &'static str,
    /// Sorted by number.
    pub(crate) instructions: &'static [ExtInstruction],
}

/// An instruction of an extended set.
#[derive(Debug)]
pub struct ExtInstruction {
    /// The name in the set's grammar.
    pub name: &'static str,
    /// The number within the set.
    pub number: u32,
    /// The operands that follow the set and the number.
    pub operands: &'static [OperandSpec],
}

pub(crate) const fn make_instruction(
    name: &'static str,
    number: u32,
    operands: &'static [OperandSpec],
) -> ExtInstruction {
    ExtInstruction {
        name,
        number,
        operands,
    }
}

impl ExtSet {
    /// The set that `OpExtInstImport` imports under this name.
    pub fn from_name(name: &str) -> Option<&'static ExtSet> {
        SETS.iter().find(|set| {
            if set.name.ends_with('.') {
                name.starts_with(set.name)
            } else {
                name == set.name
            }
        })
    }

    /// The instruction with this number.
    pub fn find_instruction(&self, number: u32) -> Option<&'static ExtInstruction> {
        let instructions = self.instructions;
        Some(
            &instructions[instructions
                .binary_search_by_key(&number, |instruction| instruction.number)
                .ok()?],
        )
    }

    /// The instruction with this name.
    pub fn find_instruction_by_name(&self, name: &str) -> Option<&'static ExtInstruction> {
        self.instructions
            .iter()
            .find(|instruction| instruction.name == name)
    }
}

/// The operands of an extended instruction, after its set and number. Those of every `NonSemantic` set, known or
/// not, are any number of ids.
pub fn get_ext_operand_specs(set_name: &str, number: u32) -> Option<&'static [OperandSpec]> {
    if set_name.starts_with("NonSemantic.") {
        return Some(const { &[make_repeated_spec(OperandKind::IdRef)] });
    }
    Some(
        ExtSet::from_name(set_name)?
            .find_instruction(number)?
            .operands,
    )
}

/// Whether the grammar describes the extension that `OpExtension` declares under `name`.
pub fn is_known_extension(name: &str) -> bool {
    EXTENSIONS.binary_search(&name).is_ok()
}
