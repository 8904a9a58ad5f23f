//! Edits at module level: variables, functions, decorations, specialization constants and the header.

use super::Editor;
use crate::edit::misuse::require;
use crate::effects::{Contract, Effects};
use crate::ir::{
    Annotation, AnnotationList, Body, Decl, DeclFlags, Func, Inspect, InstrData, Modes, Operand,
    Type, Var,
};
use shadewright_macros::edits;
use shadewright_ops::{Capability, Decoration, FunctionControl, Op, StorageClass};
use smallvec::SmallVec;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Declares a global variable. The writer lists it in the interface of each entry point that uses it.
    #[effects(declare)]
    pub fn add_variable(&mut self, class: StorageClass, ty: Type) -> Var {
        let globals = self.state.get_globals_mut();
        let pointer = globals.intern_pointer_type(class, ty);
        let var = globals.push_variable(
            Op::Variable,
            pointer,
            &[Operand::from_small_literal(class.0)],
            AnnotationList::NONE,
        );
        self.state.record_global_effects(Effects::DECLARE);
        var
    }

    /// Deletes a global variable that no function references, and removes it from every interface.
    #[effects(variables)]
    pub fn remove_variable(&mut self, var: Var) {
        if !self.get_globals().is_removed(var) {
            self.state.get_globals_mut().get_data_mut(var).flags |= DeclFlags::REMOVED;
            // No cached analysis can depend on an unreferenced variable.
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Moves a variable to another kind of memory. Its derefs keep their modes until `fixup_deref_modes` runs.
    ///
    /// A variable with the mode `FUNCTION` belongs to the one function that references it.
    #[effects(variables, changes_mode, builds_io_deref)]
    pub fn set_mode(&mut self, var: Var, mode: Modes) {
        self.state.set_mode(var, mode);
    }

    /// Makes `var` a local variable of the one function that references it. Unlike
    /// [`set_mode`](Self::set_mode), this cannot break `lowered_io`.
    #[effects(variables, changes_mode)]
    pub fn move_to_function(&mut self, var: Var) {
        self.state.set_mode(var, Modes::FUNCTION);
    }

    /// Replaces all names and decorations of a declaration. A type must be a
    /// [distinct](Self::add_distinct_type) one.
    #[effects(variables)]
    pub fn set_annotations(&mut self, decl: impl Into<Decl>, annotations: AnnotationList) {
        let decl = decl.into();
        if self.get_globals().get_annotations(decl) != annotations {
            if self.get_globals().has_decorations(annotations) {
                self.state.check_decoration_target(decl);
            }
            let globals = self.state.get_globals_mut();
            globals.get_data_mut(decl).annotations = annotations;
            if let Some(var) = globals.get_decl_operand(decl).as_var() {
                globals.derive_mode(var);
            }
            self.state.record_global_effects(Effects::VARIABLES);
        }
    }

    /// Sets a decoration with literal parameters on a declaration or one of its members, replacing
    /// any of the same kind.
    #[effects(variables)]
    pub fn set_decoration(
        &mut self,
        decl: impl Into<Decl>,
        member: Option<u16>,
        decoration: Decoration,
        words: &[u32],
    ) {
        let decl = decl.into();
        let globals = self.state.get_globals_mut();
        let old_operands = globals.get_decoration_operands(decl, member.map(u32::from), decoration);
        if old_operands.is_some_and(|old_operands| {
            old_operands
                .iter()
                .map(|&operand| globals.get_literal_word(operand))
                .eq(words.iter().map(|&word| Some(word)))
        }) {
            return;
        }
        let other_annotations =
            globals.filter_annotations(globals.get_annotations(decl), |annotation| {
                (annotation.member, annotation.get_decoration()) != (member, Some(decoration))
            });
        let annotations = globals.prepend_decoration(other_annotations, member, decoration, words);
        self.set_annotations(decl, annotations);
    }

    /// Names a declaration.
    #[effects(variables)]
    pub fn set_name(&mut self, decl: impl Into<Decl>, name: &str) {
        let decl = decl.into();
        let globals = self.state.get_globals_mut();
        if globals.get_name(decl).as_deref() != Some(name) {
            let other_annotations = globals
                .filter_annotations(globals.get_annotations(decl), |annotation| {
                    annotation.op != Op::Name
                });
            let text = globals.add_text(name.as_bytes());
            let annotations = globals.add_annotation(
                other_annotations,
                Annotation {
                    op: Op::Name,
                    member: None,
                    operands: &[text.into()],
                },
            );
            self.set_annotations(decl, annotations);
        }
    }

    /// Lets the writer omit a type, a constant or a string once it is unreferenced.
    #[effects(declare)]
    pub fn release_decl(&mut self, decl: Decl) {
        if self.get_globals().get_flags(decl).contains(DeclFlags::KEPT) {
            self.state.get_globals_mut().get_data_mut(decl).flags -= DeclFlags::KEPT;
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Declares a capability.
    #[effects(declare)]
    pub fn add_capability(&mut self, capability: Capability) {
        if !self.get_globals().get_header().has_capability(capability) {
            self.state
                .get_globals_mut()
                .header
                .capabilities
                .push(capability);
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Keeps only the variables that `keep` accepts in the interface of the `entry`th entry point.
    #[effects(declare)]
    pub fn retain_interface(&mut self, entry: usize, mut keep: impl FnMut(Var) -> bool) {
        let interface = &mut self.state.get_globals_mut().header.entry_points[entry].interface;
        let old_count = interface.len();
        interface.retain(|&var| keep(var));
        if interface.len() != old_count {
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Deletes the entry point at index `entry`, and its execution modes unless another entry point
    /// has the same function.
    #[effects(declare)]
    pub fn remove_entry_point(&mut self, entry: usize) {
        let header = &mut self.state.get_globals_mut().header;
        let func = header.entry_points.remove(entry).func;
        if header.entry_points.iter().all(|other| other.func != func) {
            header
                .execution_modes
                .retain(|mode| mode.operands[0] != func.into());
        }
        self.state.record_global_effects(Effects::DECLARE);
    }

    /// Declares a function with one block, which contains its parameters and ends in `Unreachable`.
    #[effects(declare)]
    pub fn add_function(
        &mut self,
        return_type: Type,
        params: &[Type],
        control: FunctionControl,
    ) -> Func {
        let module = &mut self.state.module;
        let types: SmallVec<Operand, 8> = [return_type]
            .iter()
            .chain(params)
            .map(|&ty| ty.into())
            .collect();
        let signature = module.globals.intern_type(Op::TypeFunction, &types);
        let func = module.push_function(
            return_type,
            &[Operand::from_small_literal(control.0), signature.into()],
        );
        let body_index = module.get_body_index(func);
        let body = &mut module.bodies[body_index];
        let entry = body.create_block();
        for (op, ty) in params
            .iter()
            .map(|&ty| (Op::FunctionParameter, ty))
            .chain([(Op::Unreachable, Type::VOID)])
        {
            let instr = body.create_instr(InstrData::new(op, ty), &[]);
            body.attach_instr(instr, entry, None);
        }
        self.state.record_global_effects(Effects::DECLARE);
        func
    }

    /// Replaces a function's inlining hints. Clearing `DontInline` breaks the form `inlined`.
    #[effects(declare, builds_call)]
    pub fn set_function_control(&mut self, func: Func, control: FunctionControl) {
        let globals = self.state.get_globals_mut();
        if globals.get_function_control(func) != control {
            globals.set_operands(
                func,
                &[
                    Operand::from_small_literal(control.0),
                    globals.get_operands(func)[1],
                ],
            );
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Deletes a function that nothing calls.
    #[effects(declare)]
    pub fn remove_function(&mut self, func: Func) {
        if self.get_globals().is_removed(func) {
            return;
        }
        if self.state.body.func == Some(func) {
            self.state.leave_function();
        }
        let module = &mut self.state.module;
        module.globals.get_data_mut(func).flags |= DeclFlags::REMOVED;
        let body_index = module.get_body_index(func);
        module.bodies[body_index] = Body::default();
        self.state.record_global_effects(Effects::DECLARE);
    }
}

impl super::EditState {
    fn set_mode(&mut self, var: Var, mode: Modes) {
        let old = self.module.get_mode(var);
        if old == mode {
            return;
        }
        require!(mode.is_single_mode(), "a variable has one mode");
        let pointer = self.get_pointer_type_for_modes(self.module.get_type(var), mode);
        let globals = self.get_globals_mut();
        let mut operands: SmallVec<Operand, 3> = globals.get_operands(var).into();
        operands[0] = globals.get_operands(pointer)[0];
        globals.set_operands(var, &operands);
        let data = globals.get_data_mut(var);
        data.ty = pointer;
        data.payload = mode.bits().into();
        if old == Modes::FUNCTION && !globals.variables.contains(&var) {
            globals.variables.push(var);
        }
        self.record_global_effects(Effects::VARIABLES | Effects::CHANGES_MODE);
    }
}
