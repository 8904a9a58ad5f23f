//! Edits that change existing declarations, the module's requirements, or how it is written.

use super::Editor;
use super::misuse::require;
use crate::effects::{Contract, Effects};
use crate::ir::{
    Annotation, AnnotationList, Body, Decl, DeclFlags, Globals, Handle, Instr, Operand, Table,
    Text, Type,
};
use shadewright_macros::edits;
use shadewright_ops::{Capability, Op};
use smallvec::SmallVec;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Selects whether the writer derives ids from content, or numbers them from 1.
    #[effects(declare)]
    pub fn set_canonical_ids(&mut self, is_canonical: bool) {
        if std::mem::replace(
            &mut self.state.get_globals_mut().has_canonical_ids,
            is_canonical,
        ) != is_canonical
        {
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Keeps only the capabilities that `keep` accepts.
    #[effects(declare)]
    pub fn retain_capabilities(&mut self, mut keep: impl FnMut(Capability) -> bool) {
        let capabilities = &mut self.state.get_globals_mut().header.capabilities;
        if capabilities
            .extract_if(.., |capability| !keep(*capability))
            .count()
            > 0
        {
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Keeps only the extensions whose name `keep` accepts.
    #[effects(declare)]
    pub fn retain_extensions(&mut self, mut keep: impl FnMut(&str) -> bool) {
        let globals = self.state.get_globals_mut();
        let mut extensions: Vec<Text> = globals.header.extensions.clone();
        extensions.retain(|&name| keep(&globals.get_text(name)));
        if extensions.len() != globals.header.extensions.len() {
            globals.header.extensions = extensions;
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Selects whether the extended instruction `decl` is an `ExtInstWithForwardRefsKHR` or an `ExtInst`.
    #[effects(declare)]
    pub fn set_forward_references(&mut self, decl: Decl, is_allowed: bool) {
        let globals = self.state.get_globals_mut();
        require!(
            globals.get_instruction_set(decl).is_some(),
            "`decl` must be an extended instruction"
        );
        let op = if is_allowed {
            Op::ExtInstWithForwardRefsKHR
        } else {
            Op::ExtInst
        };
        if std::mem::replace(&mut globals.get_data_mut(decl).op, op) != op {
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Replaces the name of an instruction, and its decorations that are not flags.
    #[effects(attributes)]
    pub fn set_instr_annotations(&mut self, instr: Instr, annotations: AnnotationList) {
        if std::mem::replace(
            &mut self.state.body.get_data_mut(instr).annotations,
            annotations,
        ) != annotations
        {
            self.state.body.journal.changed.push(instr);
            self.state.record_effects(Effects::ATTRIBUTES);
        }
    }

    /// Deletes members from struct types and from their constants. For each type that changes, `new_indices` has the
    /// new index of each member, or `None` to delete it. The caller must update the instructions that name members.
    #[effects(variables)]
    pub fn remove_members(&mut self, new_indices: &Table<Type, Vec<Option<u32>>>) {
        let globals = self.state.get_globals_mut();
        let mut has_changed = false;
        for decl in globals.iter_decls() {
            let ty = match globals.get_op(decl) {
                Op::TypeStruct => Type(decl.0),
                Op::ConstantComposite | Op::SpecConstantComposite => globals.get_type(decl),
                _ => continue,
            };
            let Some(indices) = new_indices.get(ty).filter(|indices| !indices.is_empty()) else {
                continue;
            };
            let members = globals.get_operands(decl).iter().zip(indices);
            let retained_members: Vec<Operand> = members
                .filter_map(|(&member, index)| index.map(|_| member))
                .collect();
            globals.replace_content(decl, globals.get_type(decl), &retained_members);
            globals.get_data_mut(decl).annotations =
                rewrite_annotations(globals, globals.get_annotations(decl), |member, _| {
                    *member = match *member {
                        Some(old) => Some((*indices.get(usize::from(old))?)? as u16),
                        None => None,
                    };
                    Some(())
                });
            has_changed = true;
        }
        if has_changed {
            self.state.record_global_effects(Effects::VARIABLES);
        }
    }

    /// Replaces every reference to a type, a constant or an imported set that has an entry in `replacements`. Each
    /// replacement must be an earlier, equivalent declaration that is not replaced itself. This leaves the function.
    #[effects(variables, operands)]
    pub fn replace_decls(&mut self, replacements: &Table<Decl, Option<Decl>>) {
        self.state.leave_function();
        let module = &mut self.state.module;
        let globals = &mut module.globals;
        let replaced: Vec<Decl> = globals
            .iter_decls()
            .filter(|&decl| replacements.get_or_default(decl).is_some())
            .collect();
        if replaced.is_empty() {
            return;
        }
        for decl in replaced {
            globals.unregister_interned(decl);
            globals.get_data_mut(decl).flags -= DeclFlags::KEPT;
        }
        let map = DeclMap(replacements);
        map.rewrite_globals(globals);
        for body in &mut module.bodies {
            map.rewrite_body(globals, body);
        }
        self.state
            .record_global_effects(Effects::VARIABLES | Effects::OPERANDS);
    }
}

/// A copy of `annotations` after `rewrite` has changed each one's member and operands, or returned `None` to drop it.
fn rewrite_annotations(
    globals: &mut Globals,
    annotations: AnnotationList,
    mut rewrite: impl FnMut(&mut Option<u16>, &mut [Operand]) -> Option<()>,
) -> AnnotationList {
    let entries: Vec<(Op, Option<u16>, SmallVec<Operand, 4>)> = globals
        .iter_annotations(annotations)
        .map(|entry| (entry.op, entry.member, entry.operands.into()))
        .collect();
    let mut rewritten = AnnotationList::NONE;
    for (op, mut member, mut operands) in entries.into_iter().rev() {
        if rewrite(&mut member, &mut operands).is_some() {
            rewritten = globals.add_annotation(
                rewritten,
                Annotation {
                    op,
                    member,
                    operands: &operands,
                },
            );
        }
    }
    rewritten
}

#[derive(Clone, Copy)]
struct DeclMap<'a>(&'a Table<Decl, Option<Decl>>);

impl DeclMap<'_> {
    fn map_type(self, ty: Type) -> Type {
        self.0
            .get_or_default(ty.into())
            .map_or(ty, |new| Type(new.0))
    }

    fn map_operand(self, globals: &Globals, operand: Operand) -> Operand {
        let replacement = operand
            .as_decl()
            .and_then(|decl| self.0.get_or_default(decl));
        replacement.map_or(operand, |new| globals.get_decl_operand(new))
    }

    fn rewrite_globals(self, globals: &mut Globals) {
        for decl in globals
            .iter_decls()
            .filter(|&decl| self.0.get_or_default(decl).is_none())
        {
            let old_operands = globals.get_operands(decl);
            let operands: SmallVec<Operand, 8> = old_operands
                .iter()
                .map(|&operand| self.map_operand(globals, operand))
                .collect();
            let ty = self.map_type(globals.get_type(decl));
            if ty != globals.get_type(decl) || *operands != *old_operands {
                globals.replace_content(decl, ty, &operands);
            }
        }
    }

    fn rewrite_body(self, globals: &Globals, body: &mut Body) {
        for (index, data) in body.instrs.iter_mut().enumerate() {
            data.ty = self.map_type(data.ty);
            if data.block.is_some() {
                body.journal.changed.push(Instr::from_index(index));
            }
        }
        let record_operands = body
            .debug
            .records
            .iter_mut()
            .flat_map(|record| record.operands.iter_mut());
        for operand in body.operands.iter_mut().chain(record_operands) {
            *operand = self.map_operand(globals, *operand);
        }
    }
}
