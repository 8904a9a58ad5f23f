//! The defaults that the printer omits and the parser infers. Both use this module, so they cannot
//! disagree.

use crate::ir::{Globals, Inspect, Modes, Operand, Type, View};
use shadewright_ops::{
    Decoration, ExtSet, Kind, Op, OperandError, OperandKind, get_ext_operand_specs,
};

/// The syntax of an operand list: the operands of `op` after the first `skipped_count`, which the
/// text encodes elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub op: Op,
    pub skipped_count: usize,
}

impl Syntax {
    pub fn from_op(op: Op) -> Self {
        Self {
            op,
            skipped_count: 0,
        }
    }

    /// The syntax of an annotation's operands, which exclude the target and the member index.
    pub fn from_annotation(op: Op, member: Option<u16>) -> Self {
        Self {
            op,
            skipped_count: if op == Op::Line {
                0
            } else {
                1 + usize::from(member.is_some())
            },
        }
    }

    /// Calls `visit` with the index and kind of each operand. Unlike the method of [`Globals`],
    /// this supports the extended instruction sets.
    pub fn visit_operand_kinds(
        self,
        globals: &Globals,
        operands: &[Operand],
        mut visit: impl FnMut(usize, OperandKind),
    ) -> Result<(), OperandError> {
        let specs = &self.op.get_operand_specs()[self.skipped_count..];
        if !matches!(self.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            return globals.visit_operand_kinds(specs, operands, visit);
        }
        let (head, rest) = operands.split_at(operands.len().min(2));
        globals.visit_operand_kinds(specs, head, &mut visit)?;
        let number = globals.get_literal_word(head[1]).unwrap_or(0);
        let specs =
            get_set_name(globals, head[0]).and_then(|name| get_ext_operand_specs(&name, number));
        let specs = specs.ok_or(OperandError::UnknownEnumerant(
            OperandKind::LiteralExtInstInteger,
            number,
        ))?;
        globals.visit_operand_kinds(specs, rest, |position, kind| visit(position + 2, kind))
    }
}

fn get_set_name(globals: &Globals, set: Operand) -> Option<String> {
    let set = set
        .as_meta()
        .filter(|&set| globals.get_op(set) == Op::ExtInstImport)?;
    Some(globals.get_text(globals.get_operands(set).first()?.as_text()?))
}

/// The grammar of the imported set that the operand `set` references.
pub(super) fn get_ext_set(globals: &Globals, set: Operand) -> Option<&'static ExtSet> {
    ExtSet::from_name(&get_set_name(globals, set)?)
}

/// The default opcode for a decoration with `operands`.
pub(super) fn get_decoration_op(operands: &[Operand], member: Option<u16>) -> Op {
    let is_linkage = operands.first()
        == Some(&Operand::from_small_literal(
            Decoration::LinkageAttributes.0,
        ));
    let has_text = !is_linkage && operands.iter().any(|operand| operand.as_text().is_some());
    match (
        operands.iter().any(|operand| operand.as_decl().is_some()),
        has_text,
        member,
    ) {
        (true, _, None) => Op::DecorateId,
        (true, _, Some(_)) => Op::MemberDecorateIdEXT,
        (_, true, None) => Op::DecorateString,
        (_, true, Some(_)) => Op::MemberDecorateString,
        (_, _, None) => Op::Decorate,
        (_, _, Some(_)) => Op::MemberDecorate,
    }
}

/// The modes of an instruction that has no `modes` attribute.
pub(super) fn get_default_modes(ir: View<'_>, op: Op, ty: Type, operands: &[Operand]) -> Modes {
    if op.get_kind() != Kind::Deref {
        return Modes::empty();
    }
    let Some(&source) = operands.first() else {
        return Modes::empty();
    };
    let inherited = source
        .as_var()
        .map(|var| ir.globals.get_mode(var))
        .or(source.as_value().map(|parent| ir.get_modes(parent)));
    let get_modes_of_type = || {
        ir.globals
            .get_storage_class(ty)
            .map_or(Modes::empty(), Modes::from_storage_class)
    };
    inherited
        .filter(|modes| !modes.is_empty())
        .unwrap_or_else(get_modes_of_type)
}

/// Whether a name can be written without quotes.
pub(super) fn is_bare_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().copied().all(is_name_byte)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}
