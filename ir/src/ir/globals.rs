//! The arena of module-level declarations, and the pool of literal words.

use super::Annotated;
use super::annotations::AnnotationData;
use super::handles::Span;
use super::{
    AnnotationList, Const, Decl, Func, Handle, Header, Location, Meta, Operand, Text, Type, Var,
};
use hashbrown::HashTable;
use shadewright_ops::{Class, Op, Shape};
use std::hash::Hasher;

bitflags::bitflags! {
    /// How a declaration is written.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DeclFlags: u8 {
        /// Written even if it is unreferenced.
        const KEPT = 1;
        /// A deleted variable or function, which only debug information may still reference.
        const REMOVED = 1 << 1;
        /// A pointer type that may be referenced before its pointee is complete.
        const FORWARD = 1 << 2;
        /// A line or scope marker, written among the instructions whose location references it.
        const MARKER = 1 << 3;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct DeclData {
    pub(crate) op: Op,
    pub(crate) flags: DeclFlags,
    pub(crate) shape: Option<Shape>,
    pub(crate) ty: Type,
    pub(crate) operands: Span,
    pub(crate) annotations: AnnotationList,
    /// A scalar constant's bits, a variable's modes or the index of a function's body.
    pub(crate) payload: u64,
}

/// Everything in a module but its functions' bodies.
#[derive(Clone, Debug)]
pub struct Globals {
    pub(crate) header: Header,
    pub(crate) decls: Vec<DeclData>,
    pub(crate) operands: Vec<Operand>,
    pub(crate) annotations: Vec<AnnotationData>,
    pub(crate) locations: Vec<Location>,
    /// The variables that are not function-local, in order of declaration.
    pub(crate) variables: Vec<Var>,
    pub(crate) functions: Vec<Func>,
    /// Wide literals, and strings as a length followed by their words.
    pub(crate) words: Vec<u32>,
    /// The rare decorations that were ever applied, so that most modules skip the search for them.
    pub(crate) annotated: Annotated,
    /// Whether every float operation is protected, by an execution mode or by the user.
    pub(crate) protects_all_floats: bool,
    /// Incremented by every edit to the header or a declaration.
    pub(crate) revision: u64,
    /// The names of the custom intrinsics that were built, so that equal ones have equal operands.
    pub(crate) intrinsic_names: Vec<(&'static str, Text)>,
    /// Whether the writer derives ids from content.
    pub(crate) has_canonical_ids: bool,
    /// The SPIR-V id of each global variable that was read, sorted by variable.
    pub(crate) input_ids: Vec<(Var, u32)>,
    /// Whether any annotation has ever named a declaration.
    pub(crate) may_have_decorations_with_ids: bool,
    interned: HashTable<(Decl, u32)>,
}

impl Default for Globals {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Globals {
    pub(crate) fn with_capacity(decl_count: usize) -> Self {
        let mut globals = Self {
            header: Header::default(),
            decls: Vec::with_capacity(decl_count),
            operands: Vec::with_capacity(decl_count * 2),
            annotations: Vec::with_capacity(decl_count),
            locations: Vec::new(),
            variables: Vec::with_capacity(decl_count / 8),
            functions: Vec::new(),
            words: Vec::with_capacity(decl_count * 2),
            annotated: Annotated::empty(),
            protects_all_floats: false,
            revision: 0,
            intrinsic_names: Vec::new(),
            has_canonical_ids: false,
            input_ids: Vec::new(),
            may_have_decorations_with_ids: false,
            interned: HashTable::with_capacity(decl_count),
        };
        globals.intern_type(Op::TypeVoid, &[]);
        globals.intern_type(Op::TypeBool, &[]);
        globals
    }

    /// The version, capabilities, entry points and execution modes.
    #[inline]
    pub fn get_header(&self) -> &Header {
        &self.header
    }

    /// The size of a [`Table`](super::Table) keyed by declarations.
    #[inline]
    pub fn get_decl_count(&self) -> usize {
        self.decls.len()
    }

    /// Every declaration, in creation order, including unused and removed ones.
    pub fn iter_decls(&self) -> impl DoubleEndedIterator<Item = Decl> + use<> {
        (0..self.decls.len()).map(Decl::from_index)
    }

    #[inline]
    pub(crate) fn get_data(&self, decl: impl Into<Decl>) -> &DeclData {
        &self.decls[decl.into().index()]
    }

    #[inline]
    pub(crate) fn get_data_mut(&mut self, decl: impl Into<Decl>) -> &mut DeclData {
        &mut self.decls[decl.into().index()]
    }

    /// The opcode that declares it. Scalar constants, booleans too, are `Constant` or `SpecConstant`.
    #[inline]
    pub fn get_op(&self, decl: impl Into<Decl>) -> Op {
        self.get_data(decl).op
    }

    /// A constant's type, a variable's pointer type or a function's return type; otherwise void.
    #[inline]
    pub fn get_type(&self, decl: impl Into<Decl>) -> Type {
        self.get_data(decl).ty
    }

    /// The operands, in SPIR-V's order. A scalar constant has none: see
    /// [`get_bits`](Self::get_bits).
    #[inline]
    pub fn get_operands(&self, decl: impl Into<Decl>) -> &[Operand] {
        &self.operands[self.get_data(decl).operands.to_range()]
    }

    /// Conservative: false only if no declaration or decoration references a variable or a
    /// function.
    pub fn may_reference_definitions(&self) -> bool {
        self.operands.iter().fold(false, |any, operand| {
            any | operand.as_var().is_some() | operand.as_func().is_some()
        })
    }

    /// How the declaration is written.
    #[inline]
    pub fn get_flags(&self, decl: impl Into<Decl>) -> DeclFlags {
        self.get_data(decl).flags
    }

    /// Whether a variable or function was deleted.
    #[inline]
    pub fn is_removed(&self, decl: impl Into<Decl>) -> bool {
        self.get_flags(decl).contains(DeclFlags::REMOVED)
    }

    /// The declaration as an operand of the kind that its opcode implies.
    pub fn get_decl_operand(&self, decl: Decl) -> Operand {
        let op = self.get_op(decl);
        match (op, op.get_class()) {
            (Op::Variable | Op::UntypedVariableKHR, _) => Var(decl.0).into(),
            (Op::Function, _) => Func(decl.0).into(),
            (Op::Undef, _) | (_, Class::Constant) => Const(decl.0).into(),
            (_, Class::Type) => Type(decl.0).into(),
            _ => Meta(decl.0).into(),
        }
    }

    /// The word of a literal operand, inline or wide.
    #[inline]
    pub fn get_literal_word(&self, operand: Operand) -> Option<u32> {
        operand
            .as_literal()
            .or_else(|| operand.as_wide_index().map(|index| self.words[index]))
    }

    /// A literal operand for any word.
    #[inline]
    pub fn encode_literal(&mut self, word: u32) -> Operand {
        Operand::try_from_literal(word).unwrap_or_else(|| {
            self.words.push(word);
            Operand::from_wide_index(self.words.len() - 1)
        })
    }

    /// The string as SPIR-V stores it: little-endian bytes, padded with at least one zero.
    #[inline]
    pub fn get_text_words(&self, text: Text) -> &[u32] {
        &self.words[text.index() + 1..][..self.words[text.index()] as usize]
    }

    /// The string's bytes, which SPIR-V requires to be UTF-8.
    pub fn iter_text_bytes(&self, text: Text) -> impl Iterator<Item = u8> + '_ {
        self.get_text_words(text)
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .take_while(|&byte| byte != 0)
    }

    /// The string, with anything that is not UTF-8 replaced.
    pub fn get_text(&self, text: Text) -> String {
        String::from_utf8_lossy(&self.iter_text_bytes(text).collect::<Vec<_>>()).into_owned()
    }

    /// Stores a string, which ends at its first zero byte.
    pub fn add_text(&mut self, bytes: &[u8]) -> Text {
        let pack_word = |index: usize| {
            u32::from_le_bytes(std::array::from_fn(|byte_index| {
                bytes.get(index * 4 + byte_index).copied().unwrap_or(0)
            }))
        };
        let len = bytes
            .iter()
            .position(|&byte| byte == 0)
            .unwrap_or(bytes.len());
        self.add_text_words(&(0..=len / 4).map(pack_word).collect::<Vec<_>>())
    }

    #[inline]
    pub(crate) fn add_text_words(&mut self, words: &[u32]) -> Text {
        let text = Text::from_index(self.words.len());
        self.words.push(words.len() as u32);
        self.words.extend_from_slice(words);
        text
    }

    /// Adds a declaration without interning it.
    pub(crate) fn push_decl(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Operand],
        payload: u64,
    ) -> Decl {
        let shape = self.compute_shape(op, operands);
        let operands = Span::append_to_pool(&mut self.operands, operands);
        let flags = DeclFlags::empty();
        self.decls.push(DeclData {
            op,
            flags,
            shape,
            ty,
            operands,
            annotations: AnnotationList::NONE,
            payload,
        });
        Decl::from_index(self.decls.len() - 1)
    }

    /// The interned declaration with this content, added if there is none.
    pub(crate) fn intern_decl(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Operand],
        payload: u64,
    ) -> Decl {
        let hash = hash_content(op, ty, operands, payload);
        self.find_with_hash(hash, op, ty, operands, payload)
            .unwrap_or_else(|| {
                let decl = self.push_decl(op, ty, operands, payload);
                self.interned
                    .insert_unique(widen_hash(hash), (decl, hash), |&(_, hash)| {
                        widen_hash(hash)
                    });
                decl
            })
    }

    /// Adds `decl` to the table of [`intern_decl`](Self::intern_decl), unless that has an equal
    /// declaration.
    pub(crate) fn register_interned(&mut self, decl: Decl) {
        let &DeclData {
            op, ty, payload, ..
        } = self.get_data(decl);
        let operands = self.get_operands(decl);
        let hash = hash_content(op, ty, operands, payload);
        if self
            .find_with_hash(hash, op, ty, operands, payload)
            .is_none()
        {
            self.interned
                .insert_unique(widen_hash(hash), (decl, hash), |&(_, hash)| {
                    widen_hash(hash)
                });
        }
    }

    /// Removes `decl` from the table of [`intern_decl`](Self::intern_decl), and returns whether the
    /// table contained it.
    pub(crate) fn unregister_interned(&mut self, decl: Decl) -> bool {
        let &DeclData {
            op, ty, payload, ..
        } = self.get_data(decl);
        let hash = widen_hash(hash_content(op, ty, self.get_operands(decl), payload));
        let entry = self
            .interned
            .find_entry(hash, |&(candidate, _)| candidate == decl);
        entry.map(|entry| entry.remove()).is_ok()
    }

    /// Changes the type and operands of `decl` in place. An interned `decl` is registered again
    /// under its new content.
    pub(crate) fn replace_content(&mut self, decl: Decl, ty: Type, operands: &[Operand]) {
        let was_interned = self.unregister_interned(decl);
        self.set_operands(decl, operands);
        self.get_data_mut(decl).ty = ty;
        if was_interned {
            self.register_interned(decl);
        }
    }

    /// The interned declaration with this content, if there is one.
    pub(crate) fn find_interned(
        &self,
        op: Op,
        ty: Type,
        operands: &[Operand],
        payload: u64,
    ) -> Option<Decl> {
        self.find_with_hash(
            hash_content(op, ty, operands, payload),
            op,
            ty,
            operands,
            payload,
        )
    }

    /// Whether [`intern_decl`](Self::intern_decl) returns `decl` itself for the content of `decl`.
    pub(crate) fn is_interned(&self, decl: Decl) -> bool {
        let &DeclData {
            op, ty, payload, ..
        } = self.get_data(decl);
        let operands = self.get_operands(decl);
        self.find_with_hash(
            hash_content(op, ty, operands, payload),
            op,
            ty,
            operands,
            payload,
        ) == Some(decl)
    }

    #[inline]
    fn find_with_hash(
        &self,
        hash: u32,
        op: Op,
        ty: Type,
        operands: &[Operand],
        payload: u64,
    ) -> Option<Decl> {
        let is_equal = |&(decl, _): &(Decl, u32)| {
            let data = self.get_data(decl);
            data.op == op
                && data.ty == ty
                && data.payload == payload
                && self.get_operands(decl) == operands
        };
        self.interned
            .find(widen_hash(hash), is_equal)
            .map(|&(decl, _)| decl)
    }

    pub(crate) fn set_operands(&mut self, decl: impl Into<Decl>, operands: &[Operand]) {
        self.get_data_mut(decl).operands = Span::append_to_pool(&mut self.operands, operands);
    }
}

#[inline]
fn hash_content(op: Op, ty: Type, operands: &[Operand], payload: u64) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write_u64((op as u64) << 32 | ty.index() as u64);
    hasher.write_u64(payload);
    operands
        .iter()
        .for_each(|operand| hasher.write_u32(operand.to_bits()));
    hasher.finish() as u32
}

/// Duplicates `hash` into both halves: the table takes its bucket from the low bits and its tag
/// from the high bits.
#[inline]
fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
