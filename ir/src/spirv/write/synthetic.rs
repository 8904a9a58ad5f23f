//! Declarations that SPIR-V requires and the IR omits.

use super::Writer;
use super::declarations::EmitState;
use crate::ir::{DebugOp, Decl, Globals, Meta, Type};
use crate::spirv::GLSL_SET_NAME;
use shadewright_ops::Op;

#[derive(Default)]
pub(super) struct SyntheticDecls {
    glsl_set: Option<u32>,
    /// The module's signed and unsigned 32-bit integer types, and the id of a synthesized type for
    /// a module that has neither.
    index_types: Option<[Option<Type>; 2]>,
    uint_type_id: Option<u32>,
    /// The id of each struct index; zero until it is needed.
    member_indices: Vec<u32>,
    debug_info_nones: Vec<(Meta, u32)>,
    undefs: Vec<(Type, u32)>,
}

impl Writer<'_> {
    #[inline]
    pub(super) fn get_glsl_set_id(&mut self) -> u32 {
        self.synthetic.glsl_set.unwrap_or_else(|| {
            let module = self.module;
            let declared = module
                .iter_decls()
                .find(|decl| module.has_import_name_prefix(Meta(decl.0), GLSL_SET_NAME));
            let id = declared.map(|decl| self.get_id(decl)).unwrap_or_else(|| {
                let id = self.allocate_id();
                let mut pool = Globals::default();
                let name = pool.add_text(GLSL_SET_NAME);
                self.imports.push_instruction(
                    Op::ExtInstImport,
                    &[&[id], pool.get_text_words(name)].concat(),
                );
                id
            });
            *self.synthetic.glsl_set.insert(id)
        })
    }

    /// The id of the constant that selects `member` of a struct in an access chain.
    #[inline]
    pub(super) fn get_member_index_id(&mut self, member: u32) -> u32 {
        if let Some(&id) = self
            .synthetic
            .member_indices
            .get(member as usize)
            .filter(|&&id| id != 0)
        {
            return id;
        }
        let id = self.find_or_emit_member_index(member);
        let member_ids = &mut self.synthetic.member_indices;
        member_ids.resize(member_ids.len().max(member as usize + 1), 0);
        member_ids[member as usize] = id;
        id
    }

    /// Either signedness is valid, so this prefers a constant that is already emitted, and then one
    /// that the input declared.
    fn find_or_emit_member_index(&mut self, member: u32) -> u32 {
        let module = self.module;
        let types = *self
            .synthetic
            .index_types
            .get_or_insert_with(|| [true, false].map(|signed| module.find_int_type(32, signed)));
        let is_unwritten = |&decl: &Decl| self.emit_states[decl] != EmitState::Emitted;
        let declared = types
            .iter()
            .filter_map(|&ty| module.find_interned(Op::Constant, ty?, &[], member.into()));
        if let Some(constant) = declared.min_by_key(is_unwritten) {
            return self.get_id(constant);
        }
        let type_id = match (
            types
                .into_iter()
                .flatten()
                .map(Decl::from)
                .min_by_key(is_unwritten),
            self.synthetic.uint_type_id,
        ) {
            (Some(ty), _) => self.get_id(ty),
            (None, Some(id)) => id,
            (None, None) => {
                let id = self.allocate_id();
                self.declarations
                    .push_instruction(Op::TypeInt, &[id, 32, 0]);
                *self.synthetic.uint_type_id.insert(id)
            }
        };
        let id = self.allocate_id();
        self.declarations
            .push_instruction(Op::Constant, &[type_id, id, member]);
        id
    }

    /// The id that debug information references instead of a removed variable or function.
    pub(super) fn get_debug_info_none_id(&mut self, set: Meta) -> u32 {
        let emitted = &self.synthetic.debug_info_nones;
        if let Some(&(_, id)) = emitted.iter().find(|&&(cached_set, _)| cached_set == set) {
            return id;
        }
        let words = [
            self.get_id(Type::VOID),
            self.allocate_id(),
            self.get_id(set),
            DebugOp::INFO_NONE.0,
        ];
        self.declarations.push_instruction(Op::ExtInst, &words);
        self.synthetic.debug_info_nones.push((set, words[1]));
        words[1]
    }

    /// The id that a debug record references instead of a removed value.
    pub(super) fn get_undef_id(&mut self, ty: Type) -> u32 {
        if let Some(declared) = self.module.find_interned(Op::Undef, ty, &[], 0) {
            return self.get_id(declared);
        }
        let emitted = &self.synthetic.undefs;
        if let Some(&(_, id)) = emitted.iter().find(|&&(cached_type, _)| cached_type == ty) {
            return id;
        }
        let words = [self.get_id(ty), self.allocate_id()];
        self.declarations.push_instruction(Op::Undef, &words);
        self.synthetic.undefs.push((ty, words[1]));
        words[1]
    }
}
