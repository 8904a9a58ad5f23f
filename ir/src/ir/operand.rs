//! Operands and values: a 4-bit tag over a 28-bit handle or literal.

use super::{Block, Const, Decl, Func, Handle, Instr, Meta, Text, Type, Var};
use std::fmt;
use std::num::NonZeroU32;

const TAG_SHIFT: u32 = 28;
const PAYLOAD_MASK: u32 = (1 << TAG_SHIFT) - 1;

const INSTR: u32 = 0;
const CONST: u32 = 1;
const TYPE: u32 = 2;
const VAR: u32 = 3;
const FUNC: u32 = 4;
const META: u32 = 5;
const BLOCK: u32 = 6;
const TEXT: u32 = 7;
const LITERAL: u32 = 8;
const WIDE: u32 = 9;

/// An SSA value: the result of an instruction, or a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(NonZeroU32);

/// Anything that an instruction or a declaration can reference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operand(NonZeroU32);

/// An [`Operand`], decoded for matching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unpacked {
    /// The result of an instruction.
    Instr(Instr),
    /// A constant or an undef.
    Const(Const),
    /// A type.
    Type(Type),
    /// A variable.
    Var(Var),
    /// A function.
    Func(Func),
    /// A string, an import or debug information.
    Meta(Meta),
    /// A phi's predecessor.
    Block(Block),
    /// A literal string.
    Text(Text),
    /// A literal word that fits 28 signed bits.
    Literal(u32),
    /// Any other literal word; [`Globals::get_literal_word`](super::Globals::get_literal_word)
    /// reads it.
    Wide,
}

#[inline]
const fn pack_operand(tag: u32, payload: u32) -> NonZeroU32 {
    match NonZeroU32::new(tag << TAG_SHIFT | payload) {
        Some(bits) => bits,
        None => NonZeroU32::MAX,
    }
}

#[inline]
fn extract_payload(bits: NonZeroU32, tag: u32) -> Option<NonZeroU32> {
    let index = bits.get().wrapping_sub(tag << TAG_SHIFT | 1);
    if index < PAYLOAD_MASK {
        NonZeroU32::new(index + 1)
    } else {
        None
    }
}

impl Value {
    /// The instruction that defines this value, unless it is a constant.
    #[inline]
    pub fn as_instr(self) -> Option<Instr> {
        (self.0.get() <= PAYLOAD_MASK).then_some(Instr(self.0))
    }

    /// The constant, specialization constant or undef that this value is.
    #[inline]
    pub fn as_constant(self) -> Option<Const> {
        extract_payload(self.0, CONST).map(Const)
    }
}

macro_rules! impl_from_handle {
    ($($handle:ident $tag:ident;)*) => {$(
        impl From<$handle> for Operand {
            #[inline]
            fn from(handle: $handle) -> Self {
                Self(handle.0 | $tag << TAG_SHIFT)
            }
        }
    )*};
}

impl_from_handle! {
    Instr INSTR;
    Const CONST;
    Type TYPE;
    Var VAR;
    Func FUNC;
    Meta META;
    Block BLOCK;
    Text TEXT;
}

impl Operand {
    /// The instruction that this operand references, if any.
    #[inline]
    pub fn as_instr(self) -> Option<Instr> {
        extract_payload(self.0, INSTR).map(Instr)
    }

    /// The constant or undef that this operand references, if any.
    #[inline]
    pub fn as_constant(self) -> Option<Const> {
        extract_payload(self.0, CONST).map(Const)
    }

    /// The type that this operand references, if any.
    #[inline]
    pub fn as_type(self) -> Option<Type> {
        extract_payload(self.0, TYPE).map(Type)
    }

    /// The variable that this operand references, if any.
    #[inline]
    pub fn as_var(self) -> Option<Var> {
        extract_payload(self.0, VAR).map(Var)
    }

    /// The function that this operand references, if any.
    #[inline]
    pub fn as_func(self) -> Option<Func> {
        extract_payload(self.0, FUNC).map(Func)
    }

    /// The metadata declaration that this operand references, if any.
    #[inline]
    pub fn as_meta(self) -> Option<Meta> {
        extract_payload(self.0, META).map(Meta)
    }

    /// The block that this operand references, if any.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        extract_payload(self.0, BLOCK).map(Block)
    }

    /// The literal string that this operand references, if any.
    #[inline]
    pub fn as_text(self) -> Option<Text> {
        extract_payload(self.0, TEXT).map(Text)
    }

    /// A literal such as a member number or a mask.
    ///
    /// # Panics
    /// If `word` does not fit 28 signed bits;
    /// [`Globals::encode_literal`](super::Globals::encode_literal) accepts any word.
    #[inline]
    pub const fn from_small_literal(word: u32) -> Self {
        Self::try_from_literal(word).expect("the literal needs more than 28 bits")
    }

    #[inline]
    pub(crate) const fn try_from_literal(word: u32) -> Option<Self> {
        if sign_extend(word) == word {
            Some(Self(pack_operand(LITERAL, word & PAYLOAD_MASK)))
        } else {
            None
        }
    }

    pub(crate) fn from_wide_index(index: usize) -> Self {
        Self(pack_operand(WIDE, index as u32))
    }

    pub(crate) fn as_wide_index(self) -> Option<usize> {
        (self.get_tag() == WIDE).then_some((self.0.get() & PAYLOAD_MASK) as usize)
    }

    #[inline]
    fn get_tag(self) -> u32 {
        self.0.get() >> TAG_SHIFT
    }

    /// The value that this operand references, if any.
    #[inline]
    pub fn as_value(self) -> Option<Value> {
        (self.get_tag() <= CONST).then_some(Value(self.0))
    }

    /// The declaration that this operand references, if any.
    #[inline]
    pub fn as_decl(self) -> Option<Decl> {
        if (CONST..=META).contains(&self.get_tag()) {
            NonZeroU32::new(self.0.get() & PAYLOAD_MASK).map(Decl)
        } else {
            None
        }
    }

    /// An operand of the same kind that references `decl`.
    #[inline]
    pub(crate) fn with_decl(self, decl: Decl) -> Self {
        Self(decl.0 | self.get_tag() << TAG_SHIFT)
    }

    /// The word, if this operand is a literal that fits 28 signed bits.
    #[inline]
    pub fn as_literal(self) -> Option<u32> {
        (self.get_tag() == LITERAL).then_some(sign_extend(self.0.get()))
    }

    /// The packed representation, for hashing.
    #[inline]
    pub fn to_bits(self) -> u32 {
        self.0.get()
    }

    /// Decodes the tag and the payload.
    #[inline]
    pub fn unpack(self) -> Unpacked {
        let index = (self.0.get() & PAYLOAD_MASK).wrapping_sub(1) as usize;
        match self.get_tag() {
            INSTR => Unpacked::Instr(Instr(self.0)),
            CONST => Unpacked::Const(Const::from_index(index)),
            TYPE => Unpacked::Type(Type::from_index(index)),
            VAR => Unpacked::Var(Var::from_index(index)),
            FUNC => Unpacked::Func(Func::from_index(index)),
            META => Unpacked::Meta(Meta::from_index(index)),
            BLOCK => Unpacked::Block(Block::from_index(index)),
            TEXT => Unpacked::Text(Text::from_index(index)),
            LITERAL => Unpacked::Literal(sign_extend(self.0.get())),
            _ => Unpacked::Wide,
        }
    }
}

#[inline]
const fn sign_extend(word: u32) -> u32 {
    (((word << (32 - TAG_SHIFT)) as i32) >> (32 - TAG_SHIFT)) as u32
}

impl From<Instr> for Value {
    #[inline]
    fn from(instr: Instr) -> Self {
        Self(instr.0)
    }
}

impl From<Const> for Value {
    #[inline]
    fn from(constant: Const) -> Self {
        Self(Operand::from(constant).0)
    }
}

impl From<Value> for Operand {
    #[inline]
    fn from(value: Value) -> Self {
        Self(value.0)
    }
}

impl PartialEq<Instr> for Value {
    #[inline]
    fn eq(&self, instr: &Instr) -> bool {
        self.0 == instr.0
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.unpack().fmt(f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Operand::from(*self).fmt(f)
    }
}
