//! The grammar's kinds of operand, and their enumerants.

use std::fmt;

use crate::OperandKind;
use crate::generated::kinds::KINDS;

/// One entry in an instruction's list of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandSpec {
    /// The kind of the operand.
    pub kind: OperandKind,
    /// The number of its occurrences.
    pub quantifier: Quantifier,
}

/// The number of occurrences of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// Once, if words remain.
    Optional,
    /// As long as words remain.
    Many,
}

/// How an [`OperandKind`] is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// One id.
    Id,
    /// A number or a string.
    Literal,
    /// One enumerant, then its parameters.
    Enum,
    /// A union of enumerants, then their parameters from the lowest bit up.
    Mask,
    /// Two operands.
    Pair(OperandKind, OperandKind),
}

/// A named value of an enumeration or bit of a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Enumerant {
    /// The name in the grammar.
    pub name: &'static str,
    /// The value, or for a mask the bit.
    pub value: u32,
    /// The operands that follow when it is present.
    pub parameters: &'static [OperandSpec],
}

pub(crate) struct KindInfo {
    pub category: Category,
    /// Sorted by value.
    pub enumerants: &'static [Enumerant],
    pub aliases: &'static [(&'static str, u32)],
}

pub(crate) const fn make_required_spec(kind: OperandKind) -> OperandSpec {
    OperandSpec {
        kind,
        quantifier: Quantifier::One,
    }
}

pub(crate) const fn make_optional_spec(kind: OperandKind) -> OperandSpec {
    OperandSpec {
        kind,
        quantifier: Quantifier::Optional,
    }
}

pub(crate) const fn make_repeated_spec(kind: OperandKind) -> OperandSpec {
    OperandSpec {
        kind,
        quantifier: Quantifier::Many,
    }
}

pub(crate) const fn make_enumerant(
    name: &'static str,
    value: u32,
    parameters: &'static [OperandSpec],
) -> Enumerant {
    Enumerant {
        name,
        value,
        parameters,
    }
}

impl OperandKind {
    /// How operands of this kind are encoded.
    #[inline]
    pub const fn get_category(self) -> Category {
        KINDS[self as usize].category
    }

    /// The enumerants, sorted by value. Empty unless the kind is an enumeration or a mask.
    #[inline]
    pub const fn get_enumerants(self) -> &'static [Enumerant] {
        KINDS[self as usize].enumerants
    }

    /// The enumerant with this value.
    #[inline]
    pub fn find_enumerant(self, value: u32) -> Option<&'static Enumerant> {
        let enumerants = self.get_enumerants();
        // The common enumerants are numbered from zero with few gaps, so try `value` as an index.
        if let Some(enumerant) = enumerants.get(value as usize)
            && enumerant.value == value
        {
            return Some(enumerant);
        }
        let index = enumerants
            .binary_search_by_key(&value, |enumerant| enumerant.value)
            .ok()?;
        Some(&enumerants[index])
    }

    /// The enumerant with this name or alias.
    pub fn find_enumerant_by_name(self, name: &str) -> Option<&'static Enumerant> {
        let by_alias = || {
            let aliases = KINDS[self as usize].aliases;
            let &(_, value) = aliases.iter().find(|&&(alias, _)| alias == name)?;
            self.find_enumerant(value)
        };
        self.get_enumerants()
            .iter()
            .find(|enumerant| enumerant.name == name)
            .or_else(by_alias)
    }

    /// Formats `value` by name, as in `Function` or `Volatile|Aligned`. A value without a name is
    /// formatted as a number.
    pub fn display_value(self, value: u32) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.find_enumerant(value) {
            Some(enumerant) => f.write_str(enumerant.name),
            None if self.get_category() == Category::Mask && value.count_ones() > 1 => {
                for (index, bit) in iter_set_bits(value).enumerate() {
                    f.write_str(if index == 0 { "" } else { "|" })?;
                    self.find_enumerant(bit)
                        .map(|enumerant| f.write_str(enumerant.name))
                        .unwrap_or_else(|| write!(f, "{bit}"))?;
                }
                Ok(())
            }
            None => write!(f, "{value}"),
        })
    }
}

/// The set bits of a mask, lowest first.
pub(crate) fn iter_set_bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = mask.isolate_lowest_one();
        mask ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}
