//! Splits an instruction's words into operands, following the grammar.

use std::fmt;

use crate::operand::{iter_set_bits, make_repeated_spec};
use crate::{Category, Op, OperandKind, OperandSpec, Quantifier};

/// One operand, as decoded by [`walk_operands`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word<'a> {
    /// An id.
    Id(u32),
    /// A word of a number, or an enumerant.
    Literal(u32, OperandKind),
    /// The words of a string, with its terminator.
    String(&'a [u32]),
}

/// A mismatch between operand words and an instruction's grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandError {
    /// The words end before a required operand of this kind.
    Missing(OperandKind),
    /// This many words follow the last operand.
    Extra(usize),
    /// The operand at this index is not of this kind. Raw words are untyped, so only IR operands
    /// cause this error.
    Mismatch(usize, OperandKind),
    /// A string has no terminating zero.
    UnterminatedString,
    /// The grammar has no enumerant of this kind with this value, so the words after it cannot be classified.
    UnknownEnumerant(OperandKind, u32),
    /// `OpSpecConstantOp` names an opcode that computes no value.
    BadSpecConstantOp(u32),
}

impl fmt::Display for OperandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(kind) => write!(f, "an operand is missing ({kind:?})"),
            Self::Extra(count) => write!(f, "too many operands: {count} more than expected"),
            Self::Mismatch(position, kind) => {
                write!(f, "operand {position} must be of the kind {kind:?}")
            }
            Self::UnterminatedString => f.write_str("a string has no terminating zero"),
            Self::UnknownEnumerant(kind, value) => write!(
                f,
                "{kind:?} {value} is unsupported: its operands are unknown"
            ),
            Self::BadSpecConstantOp(opcode) => write!(
                f,
                "opcode {opcode} cannot compute a specialization constant"
            ),
        }
    }
}

impl std::error::Error for OperandError {}

/// Calls `visit` for each operand in `words`, which are those after the result type and id.
///
/// An enumerant that the grammar lacks is accepted if the remaining words are unambiguous: it has no parameters, or
/// the specification fixes their kind, as for image operands and loop controls.
///
/// Assumes that each case literal of `OpSwitch` is one word; decoding wider ones requires the
/// selector's type.
pub fn walk_operands(
    specs: &[OperandSpec],
    words: &[u32],
    visit: impl FnMut(Word<'_>),
) -> Result<(), OperandError> {
    let mut walker = Walker {
        words,
        visit,
        unknown_enumerant: None,
    };
    walker.visit_operands(specs)?;
    if walker.words.is_empty() {
        return Ok(());
    }
    Err(walker
        .unknown_enumerant
        .unwrap_or(OperandError::Extra(walker.words.len())))
}

impl OperandKind {
    /// Whether `value` is an enumerant of this kind, or for a mask whether each of its bits is one.
    pub fn is_known_value(self, value: u32) -> bool {
        self.get_parameters(value)
            .all(|parameters| parameters.is_ok())
    }

    /// Whether any enumerant of this kind takes parameters.
    fn has_parameters(self) -> bool {
        self.get_enumerants()
            .iter()
            .any(|enumerant| !enumerant.parameters.is_empty())
    }

    /// The lists of operands that follow the literal `value` of this kind: an enumerant's parameters, those of each
    /// bit of a mask, or the operands of the operation in an `OpSpecConstantOp`.
    pub fn get_parameters(
        self,
        value: u32,
    ) -> impl Iterator<Item = Result<&'static [OperandSpec], OperandError>> {
        let (enumerant_value, mask) = match self.get_category() {
            Category::Mask => (None, value),
            Category::Enum => (Some(value), 0),
            _ => (
                (self == OperandKind::LiteralSpecConstantOpInteger).then_some(value),
                0,
            ),
        };
        enumerant_value
            .into_iter()
            .chain(iter_set_bits(mask))
            .map(move |value| match self {
                OperandKind::LiteralSpecConstantOpInteger => {
                    (u16::try_from(value).ok().and_then(Op::from_spirv))
                        .filter(|&op| op.has_type() && op != Op::SpecConstantOp)
                        .map(Op::get_operand_specs)
                        .ok_or(OperandError::BadSpecConstantOp(value))
                }
                _ => self
                    .find_enumerant(value)
                    .map(|enumerant| enumerant.parameters)
                    .ok_or(OperandError::UnknownEnumerant(self, value)),
            })
    }
}

/// An operand decoder. Its recursion depth is bounded by the nesting of the grammar.
struct Walker<'a, F> {
    words: &'a [u32],
    visit: F,
    /// The last unknown enumerant that was assumed to have no parameters. It explains any words that remain.
    unknown_enumerant: Option<OperandError>,
}

impl<F: FnMut(Word<'_>)> Walker<'_, F> {
    fn visit_operands(&mut self, specs: &[OperandSpec]) -> Result<(), OperandError> {
        for spec in specs {
            match spec.quantifier {
                Quantifier::Optional if self.words.is_empty() => {}
                Quantifier::One | Quantifier::Optional => self.visit_operand(spec.kind)?,
                Quantifier::Many => {
                    while !self.words.is_empty() {
                        self.visit_operand(spec.kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn visit_operand(&mut self, kind: OperandKind) -> Result<(), OperandError> {
        let (&word, rest) = self
            .words
            .split_first()
            .ok_or(OperandError::Missing(kind))?;
        match (kind.get_category(), kind) {
            (Category::Id, _) => {
                self.words = rest;
                (self.visit)(Word::Id(word));
            }
            (Category::Pair(first, second), _) => {
                self.visit_operand(first)?;
                self.visit_operand(second)?;
            }
            (_, OperandKind::LiteralString) => {
                let last = self
                    .words
                    .iter()
                    .position(|word| word.to_le_bytes().contains(&0));
                let (string_words, rest) = self
                    .words
                    .split_at(last.ok_or(OperandError::UnterminatedString)? + 1);
                self.words = rest;
                (self.visit)(Word::String(string_words));
            }
            (_, OperandKind::LiteralContextDependentNumber) => {
                std::mem::take(&mut self.words)
                    .iter()
                    .for_each(|&word| (self.visit)(Word::Literal(word, kind)));
            }
            _ => {
                self.words = rest;
                (self.visit)(Word::Literal(word, kind));
                let mut unknown = None;
                for parameters in kind.get_parameters(word) {
                    match parameters {
                        Ok(specs) => self.visit_operands(specs)?,
                        Err(error @ OperandError::UnknownEnumerant(..)) => unknown = Some(error),
                        Err(error) => return Err(error),
                    }
                }
                if let Some(error) = unknown {
                    return self.visit_unknown_parameters(kind, error);
                }
            }
        }
        Ok(())
    }

    /// Visits the parameters of an unknown enumerant of `kind`, or returns `error` if they are ambiguous.
    #[cold]
    fn visit_unknown_parameters(
        &mut self,
        kind: OperandKind,
        error: OperandError,
    ) -> Result<(), OperandError> {
        match kind {
            OperandKind::ImageOperands => {
                self.visit_operands(&[make_repeated_spec(OperandKind::IdRef)])
            }
            OperandKind::LoopControl => {
                self.visit_operands(&[make_repeated_spec(OperandKind::LiteralInteger)])
            }
            _ if kind.has_parameters() && !self.words.is_empty() => Err(error),
            _ => {
                self.unknown_enumerant = Some(error);
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_operands(op: Op, words: &[u32]) -> Result<String, OperandError> {
        let mut formatted = Vec::new();
        walk_operands(op.get_operand_specs(), words, |word| {
            formatted.push(match word {
                Word::Id(id) => format!("%{id}"),
                Word::Literal(value, kind) => kind.display_value(value).to_string(),
                Word::String(words) => format!("text{}", words.len()),
            });
        })?;
        Ok(formatted.join(" "))
    }

    #[test]
    fn decodes_parameters_pairs_and_strings() {
        assert_eq!(
            format_operands(Op::Load, &[7, 0x12, 16, 9]).unwrap(),
            "%7 Aligned|MakePointerVisible 16 %9"
        );
        assert_eq!(
            format_operands(Op::Decorate, &[7, 11, 0]).unwrap(),
            "%7 BuiltIn Position"
        );
        assert_eq!(
            format_operands(Op::EntryPoint, &[4, 1, 0x6e69_616d, 0, 2]).unwrap(),
            "Fragment %1 text2 %2"
        );
        assert_eq!(
            format_operands(Op::Switch, &[1, 2, 5, 3]).unwrap(),
            "%1 %2 5 %3"
        );
        assert_eq!(format_operands(Op::Constant, &[1, 2]).unwrap(), "1 2");
        assert_eq!(
            format_operands(Op::SpecConstantOp, &[81, 4, 1]).unwrap(),
            "81 %4 1"
        );
    }

    #[test]
    fn accepts_unknown_enumerants_whose_parameters_are_unambiguous() {
        assert_eq!(format_operands(Op::Variable, &[99, 5]).unwrap(), "99 %5");
        assert_eq!(
            format_operands(Op::Load, &[7, 0x42, 16]).unwrap(),
            "%7 Aligned|64 16"
        );
        assert_eq!(
            format_operands(Op::ImageFetch, &[1, 2, 0x10_0002, 3, 4]).unwrap(),
            "%1 %2 Lod|1048576 %3 %4"
        );
    }

    #[test]
    fn rejects_words_that_violate_the_grammar() {
        assert_eq!(
            format_operands(Op::FAdd, &[1]),
            Err(OperandError::Missing(OperandKind::IdRef))
        );
        assert_eq!(
            format_operands(Op::FAdd, &[1, 2, 3]),
            Err(OperandError::Extra(1))
        );
        assert_eq!(
            format_operands(Op::String, &[0x6e69_616d]),
            Err(OperandError::UnterminatedString)
        );
        assert_eq!(
            format_operands(Op::Load, &[7, 1 << 30, 9]),
            Err(OperandError::UnknownEnumerant(
                OperandKind::MemoryAccess,
                1 << 30
            ))
        );
        assert_eq!(
            format_operands(Op::SpecConstantOp, &[52, 52]),
            Err(OperandError::BadSpecConstantOp(52))
        );
    }
}
