//! Algebraic rules as data. `rules!` checks them, the editor applies them and their tests evaluate
//! them, all with this module's type inference and evaluation.

mod samples;
#[cfg(test)]
mod tests;
mod typing;
mod verify;

pub use typing::Shapes;

use crate::{ConstantValue, Encoding, Op, Scalar, ScalarValue};

/// The index of a term in its rule.
pub type TermId = u8;

/// A splat constant whose type is inferred from its context.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    /// A boolean.
    Bool(bool),
    /// An integer, signed or not, or a float.
    Integer(i64),
    /// The nearest float.
    Float(f64),
    /// The minimum signed integer.
    Min,
    /// The maximum signed integer.
    Max,
}

impl Literal {
    /// Its bits as a value of type `scalar`, if it is representable in that type.
    #[inline]
    pub fn to_bits(self, scalar: Scalar) -> Option<u64> {
        match (self, scalar) {
            (Literal::Bool(value), Scalar::Bool) => Some(value.into()),
            (Literal::Integer(value), Scalar::Int(_)) => {
                let component = ScalarValue::new(scalar, value as u64);
                (component.to_signed() == value || component.bits == value as u64)
                    .then_some(component.bits)
            }
            (Literal::Integer(value), Scalar::Float(width)) => {
                Some(ScalarValue::from_float(width, value as f64).bits)
            }
            (Literal::Float(value), Scalar::Float(width)) => {
                Some(ScalarValue::from_float(width, value).bits)
            }
            (Literal::Min, Scalar::Int(_)) => Some(scalar.get_mask() / 2 + 1),
            (Literal::Max, Scalar::Int(_)) => Some(scalar.get_mask() / 2),
            _ => None,
        }
    }
}

/// One node of a rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term<'a> {
    /// A variable that matches any value.
    Any(&'a str),
    /// A variable that matches a constant, whose components may differ.
    Constant(&'a str),
    /// A number or a boolean.
    Literal(Literal),
    /// The number of bits in each component of a term of the pattern.
    Bits(TermId),
    /// An operation on earlier terms.
    Op(Op, &'a [TermId]),
}

/// One rewrite.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'a> {
    /// The name under which its applications are counted. All rules expanded from one line share
    /// it.
    pub name: &'a str,
    /// The terms of the pattern, up to its root, and then those of the result and the guards.
    pub terms: &'a [Term<'a>],
    /// The root term of the pattern that the instruction must match.
    pub root: TermId,
    /// The root term of the replacement.
    pub result: TermId,
    /// Constant conditions, which must be true in every component.
    pub guards: &'a [TermId],
    /// Whether it may change rounding, the sign of a zero, or the handling of an infinity or a NaN.
    pub is_inexact: bool,
    /// Whether it fires even where the code becomes larger.
    pub may_grow: bool,
}

impl<'a> Rule<'a> {
    /// The maximum number of terms in a rule.
    pub const MAX_TERM_COUNT: usize = 32;

    /// One term.
    #[inline]
    pub fn get_term(&self, id: TermId) -> Term<'a> {
        self.terms[usize::from(id)]
    }

    /// The operands of a term.
    #[inline]
    pub fn get_operands(&self, id: TermId) -> &'a [TermId] {
        if let Term::Op(_, operands) = self.get_term(id) {
            operands
        } else {
            &[]
        }
    }

    /// Whether a term's value is known when the rule fires.
    pub fn is_constant(&self, id: TermId) -> bool {
        match self.get_term(id) {
            Term::Any(_) => false,
            Term::Op(_, operands) => {
                id > self.root && operands.iter().all(|&operand| self.is_constant(operand))
            }
            _ => true,
        }
    }

    /// The value of the term `id`, or `None` if SPIR-V leaves any subterm undefined. `get_variable`
    /// supplies the values of variables.
    pub fn evaluate_term(
        &self,
        id: TermId,
        shapes: &Shapes,
        get_variable: &dyn Fn(TermId) -> Option<ConstantValue>,
    ) -> Option<ConstantValue> {
        let shape = shapes[id];
        let make_splat = |literal: Literal| {
            ConstantValue::new(
                shape,
                &[literal.to_bits(shape.scalar)?; ConstantValue::MAX_COMPONENT_COUNT]
                    [..shape.get_component_count()],
            )
        };
        match self.get_term(id) {
            Term::Any(_) | Term::Constant(_) => get_variable(id),
            Term::Literal(literal) => make_splat(literal),
            Term::Bits(source) => make_splat(Literal::Integer(
                shapes[source].scalar.get_bit_width().into(),
            )),
            Term::Op(op, operands) => {
                let mut values = [ConstantValue::new_zero(shape)?; 4];
                for (value, &operand) in values.iter_mut().zip(operands) {
                    *value = self.evaluate_term(operand, shapes, get_variable)?;
                }
                op.evaluate_constants(shape, &values[..operands.len()])
                    .filter(|out| out.is_defined())
                    .map(|out| out.value)
            }
        }
    }

    /// Whether every guard is true in every component.
    pub fn are_guards_satisfied(
        &self,
        shapes: &Shapes,
        get_variable: &dyn Fn(TermId) -> Option<ConstantValue>,
    ) -> bool {
        let is_all_true =
            |condition: ConstantValue| condition.get_bits().iter().all(|&component| component != 0);
        self.guards.iter().all(|&guard| {
            self.evaluate_term(guard, shapes, get_variable)
                .is_some_and(is_all_true)
        })
    }
}

/// A code size, in instructions and in words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    instr_count: u8,
    word_count: u8,
}

impl Size {
    /// The declaration of a constant.
    pub const CONSTANT: Size = Size {
        instr_count: 1,
        word_count: 4,
    };

    /// The size of one instruction with `operand_count` operands.
    pub fn from_op(op: Op, operand_count: usize) -> Size {
        let header_word_count = if matches!(op.get_encoding(), Encoding::Glsl(_)) {
            5
        } else {
            3
        };
        Size {
            instr_count: 1,
            word_count: header_word_count + operand_count as u8,
        }
    }

    /// Whether this is more instructions or more words than `other`.
    pub fn exceeds(self, other: Size) -> bool {
        self.instr_count > other.instr_count || self.word_count > other.word_count
    }
}

impl std::ops::AddAssign for Size {
    fn add_assign(&mut self, other: Size) {
        *self = Size {
            instr_count: self.instr_count + other.instr_count,
            word_count: self.word_count.saturating_add(other.word_count),
        };
    }
}

/// The classification of a value on which a decision tree branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u16);

impl Key {
    /// Any constant that has no dedicated key.
    pub const CONSTANT: Key = Key(Op::COUNT as u16);
    /// Zero (for floats, the positive one) or false, in every component.
    pub const ZERO: Key = Key(Op::COUNT as u16 + 1);
    /// One or true.
    pub const ONE: Key = Key(Op::COUNT as u16 + 2);
    /// Minus one.
    pub const MINUS_ONE: Key = Key(Op::COUNT as u16 + 3);

    /// The key of an instruction's result.
    #[inline]
    pub const fn from_op(op: Op) -> Key {
        Key(op as u16)
    }

    /// The bit that represents the key in a Bloom filter of one word.
    #[inline]
    pub const fn to_filter_bit(self) -> u64 {
        1 << (self.0 % u64::BITS as u16)
    }

    /// The key of a splat of `component`.
    #[inline]
    pub fn from_splat(component: ScalarValue) -> Key {
        match component.scalar {
            _ if component.bits == 0 => Key::ZERO,
            Scalar::Float(_) if component.to_float() == 1.0 => Key::ONE,
            Scalar::Float(_) if component.to_float() == -1.0 => Key::MINUS_ONE,
            Scalar::Float(_) => Key::CONSTANT,
            _ if component.bits == 1 => Key::ONE,
            _ if component.to_signed() == -1 => Key::MINUS_ONE,
            _ => Key::CONSTANT,
        }
    }
}
