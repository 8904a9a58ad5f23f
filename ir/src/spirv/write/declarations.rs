//! Declarations in dependency order, and their names and decorations.

use super::Writer;
use super::section::Section;
use crate::ir::{AnnotationList, Const, Decl, DeclFlags, Operand, Type, Var};
use crate::validate::is_storage_only;
use shadewright_ops::{Class, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EmitState {
    Unvisited,
    /// A pointer type whose `TypeForwardPointer` is emitted.
    ForwardDeclared,
    /// Its dependencies are being emitted.
    InProgress,
    /// It must be emitted after the functions.
    Deferred,
    Emitted,
}

impl<'m> Writer<'m> {
    /// The id of `decl`, which is emitted first if necessary.
    #[inline]
    pub(super) fn get_id(&mut self, decl: impl Into<Decl>) -> u32 {
        let decl = decl.into();
        if self.emit_states[decl] != EmitState::Emitted {
            self.emit_with_dependencies(decl);
        }
        self.ids[decl]
    }

    /// The id of `decl`, without emitting it.
    #[inline]
    pub(super) fn reserve_id(&mut self, decl: Decl) -> u32 {
        if self.ids[decl] == 0 {
            self.ids[decl] = self.allocate_id();
        }
        self.ids[decl]
    }

    pub(super) fn emit_with_dependencies(&mut self, root: Decl) {
        if self.module.get_op(root) == Op::Function {
            self.reserve_id(root);
            return;
        }
        let module = self.module;
        let is_emitted = |referenced: Decl| self.emit_states[referenced] == EmitState::Emitted;
        // Fast path: most declarations follow all of their dependencies.
        if self.emit_states[root] == EmitState::Unvisited
            && !module.may_have_decorations_with_ids
            && !module.get_flags(root).contains(DeclFlags::FORWARD)
            && (!module.get_op(root).has_type() || is_emitted(module.get_type(root).into()))
            && module
                .get_operands(root)
                .iter()
                .filter_map(|operand| operand.as_decl())
                .all(is_emitted)
        {
            return self.finish_declaration(root);
        }
        let base = self.stack.len();
        let mut in_progress_type_count = 0;
        let mut forward_declared = Vec::new();
        self.stack.push((root, false));
        while let Some((decl, is_ready)) = self.stack.get(base..).and_then(<[_]>::last).copied() {
            self.stack.pop();
            let is_type = usize::from(self.module.get_op(decl).get_class() == Class::Type);
            match self.emit_states[decl] {
                _ if is_ready => {
                    in_progress_type_count -= is_type;
                    self.finish_declaration(decl);
                }
                EmitState::Unvisited
                    if self.module.get_flags(decl).contains(DeclFlags::FORWARD) =>
                {
                    self.emit_forward_pointer(decl);
                    forward_declared.push(decl);
                }
                // The pointee may be a type that is in progress, so the pointer is deferred until
                // there is none.
                EmitState::ForwardDeclared if in_progress_type_count > 0 => {}
                EmitState::Unvisited | EmitState::ForwardDeclared => {
                    in_progress_type_count += is_type;
                    self.push_dependencies(decl);
                }
                EmitState::InProgress | EmitState::Deferred | EmitState::Emitted => {}
            }
            if in_progress_type_count == 0 {
                self.stack
                    .extend(forward_declared.drain(..).map(|pointer| (pointer, false)));
            }
        }
    }

    fn emit_forward_pointer(&mut self, pointer: Decl) {
        self.emit_states[pointer] = EmitState::ForwardDeclared;
        let class = self
            .module
            .get_storage_class(Type(pointer.0))
            .map_or(0, |class| class.0);
        let id = self.reserve_id(pointer);
        self.declarations
            .push_instruction(Op::TypeForwardPointer, &[id, class]);
    }

    fn push_dependencies(&mut self, decl: Decl) {
        let module = self.module;
        self.emit_states[decl] = EmitState::InProgress;
        self.stack.push((decl, true));
        let annotation_operands = module
            .iter_annotations(module.get_annotations(decl))
            .flat_map(|annotation| annotation.operands);
        for &operand in module
            .get_operands(decl)
            .iter()
            .rev()
            .chain(annotation_operands)
        {
            // Debug information may contain forward references.
            let is_forward_reference = |referenced| {
                operand.as_func().is_some()
                    || operand.as_meta().is_some()
                        && referenced > decl
                        && module.get_instruction_set(referenced).is_some()
            };
            if let Some(referenced) = operand
                .as_decl()
                .filter(|&referenced| self.emit_states[referenced] != EmitState::Emitted)
                && !is_forward_reference(referenced)
                && !self.module.is_removed_from_module_scope(referenced)
            {
                self.stack.push((referenced, false));
            }
        }
        if module.get_op(decl).has_type() {
            self.stack.push((module.get_type(decl).into(), false));
        }
    }

    fn finish_declaration(&mut self, decl: Decl) {
        let module = self.module;
        let follows_functions = |operand: &Operand| {
            operand.as_func().is_some()
                || operand
                    .as_decl()
                    .is_some_and(|referenced| self.emit_states[referenced] == EmitState::Deferred)
        };
        if let Some(set) = module.get_instruction_set(decl)
            && module.get_operands(decl).iter().any(follows_functions)
            && module.is_non_semantic_set(set)
            && !module.is_debug_set(set)
        {
            self.emit_states[decl] = EmitState::Deferred;
            self.reserve_id(decl);
            return self.deferred_decls.push(decl);
        }
        self.emit_states[decl] = EmitState::Emitted;
        self.emit_declaration(decl, |writer| match writer.module.get_op(decl) {
            Op::ExtInstImport => &mut writer.imports,
            Op::String => &mut writer.strings,
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
                &mut writer.alias_scopes
            }
            _ => &mut writer.declarations,
        });
    }

    pub(super) fn emit_deferred_declarations(&mut self) {
        for decl in std::mem::take(&mut self.deferred_decls) {
            self.emit_states[decl] = EmitState::Emitted;
            self.emit_declaration(decl, |writer| &mut writer.code);
        }
    }

    /// Emits the declarations that have an id from a forward reference and are still unvisited.
    pub(super) fn emit_forward_referenced(&mut self) {
        for decl in self.module.iter_decls() {
            if self.ids[decl] != 0 && self.emit_states[decl] == EmitState::Unvisited {
                self.emit_with_dependencies(decl);
            }
        }
    }

    fn emit_declaration(&mut self, decl: Decl, get_section: impl Fn(&mut Self) -> &mut Section) {
        let module = self.module;
        let mut op = module.get_op(decl);
        let ty = module.get_type(decl);
        let set = module.get_instruction_set(decl);
        let mut placeholder_id = 0;
        for referenced in module
            .get_operands(decl)
            .iter()
            .filter_map(|operand| operand.as_decl())
        {
            match set {
                Some(set) if self.module.is_removed_from_module_scope(referenced) => {
                    placeholder_id = self.get_debug_info_none_id(set)
                }
                _ => _ = self.reserve_id(referenced),
            }
        }
        let number = module
            .get_bits(Const(decl.0))
            .or(module.get_default_bits(Const(decl.0)));
        if let Some(bits) = number
            && ty == Type::BOOL
        {
            let opcodes = if op == Op::Constant {
                [Op::ConstantFalse, Op::ConstantTrue]
            } else {
                [Op::SpecConstantFalse, Op::SpecConstantTrue]
            };
            op = opcodes[usize::from(bits != 0)];
        }
        let type_id = self.ids[ty.into()];
        let id = self.reserve_id(decl);
        let line = self.emit_annotations(id, module.get_annotations(decl));
        if matches!(op, Op::Variable | Op::UntypedVariableKHR) {
            self.set_declaration_line(line);
            self.needs_repair |= self.explicit_layouts.is_forbidden_in(module, Var(decl.0));
        }
        self.needs_repair |= op == Op::Undef && is_storage_only(module, ty);

        let mut out = std::mem::take(get_section(self));
        let start = out.begin_instruction(op);
        if op.has_type() {
            out.push(type_id);
        }
        out.push(id);
        if let Some(bits) = number
            && ty != Type::BOOL
        {
            out.push_number(module, ty, bits);
        }
        for &operand in module.get_operands(decl) {
            match operand.as_decl() {
                Some(referenced)
                    if placeholder_id != 0
                        && self.module.is_removed_from_module_scope(referenced) =>
                {
                    out.push(placeholder_id)
                }
                Some(referenced) => out.push(self.ids[referenced]),
                None => out.push_literal(module, operand),
            }
        }
        out.end_instruction(start);
        *get_section(self) = out;
    }

    /// Sets the source line of the declarations that follow.
    pub(super) fn set_declaration_line(&mut self, line: Option<&'m [Operand]>) {
        if std::mem::replace(&mut self.declaration_line, line) != line {
            let mut marker = Section::default();
            self.emit_line(&mut marker, line);
            self.declarations.append(&marker);
        }
    }

    /// Emits the names and decorations of `id`, and returns the operands of its `Line`.
    #[inline]
    pub(super) fn emit_annotations(
        &mut self,
        id: u32,
        annotations: AnnotationList,
    ) -> Option<&'m [Operand]> {
        if annotations.is_empty() {
            None
        } else {
            self.emit_annotation_list(id, annotations)
        }
    }

    fn emit_annotation_list(
        &mut self,
        id: u32,
        annotations: AnnotationList,
    ) -> Option<&'m [Operand]> {
        let module = self.module;
        let mut line = None;
        let mut newest_first = std::mem::take(&mut self.annotation_stack);
        newest_first.extend(module.iter_annotations(annotations));
        while let Some(annotation) = newest_first.pop() {
            if annotation.op == Op::Line {
                line = Some(annotation.operands);
                continue;
            }
            if module.may_have_decorations_with_ids {
                annotation
                    .operands
                    .iter()
                    .filter_map(|operand| operand.as_decl())
                    .for_each(|referenced| _ = self.reserve_id(referenced));
            }
            let out = if annotation.is_debug() {
                &mut self.names
            } else {
                &mut self.decorations
            };
            let start = out.begin_instruction(annotation.op);
            out.push(id);
            out.words.extend(annotation.member.map(u32::from));
            for &operand in annotation.operands {
                match operand.as_decl() {
                    Some(referenced) => out.push(self.ids[referenced]),
                    None => out.push_literal(module, operand),
                }
            }
            out.end_instruction(start);
        }
        self.annotation_stack = newest_first;
        line
    }
}
