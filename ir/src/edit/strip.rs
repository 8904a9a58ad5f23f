//! Removing debug and reflection information.

use super::Editor;
use crate::effects::{Contract, Effects};
use crate::ir::{Annotation, AnnotationList, Body, Decl, DeclFlags, Globals, Meta, Operand};
use shadewright_macros::edits;
use shadewright_ops::{Decoration, Op};

/// The extensions that only non-semantic instruction sets require.
const NON_SEMANTIC_EXTENSIONS: [&str; 2] = [
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
];

/// The extensions that only reflection decorations require.
const REFLECTION_EXTENSIONS: [&str; 2] = ["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type"];

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Removes names, lines, source text and the instruction sets that describe source code. This leaves the function.
    #[effects(declare)]
    pub fn remove_debug_info(&mut self) {
        self.state.leave_function();
        let module = &mut self.state.module;
        let mut has_changed = strip_declarations(&mut module.globals);
        for body in &mut module.bodies {
            has_changed |= strip_body(&mut module.globals, body);
        }
        if has_changed {
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Removes reflection decorations, and the declarations, markers and records of `NonSemantic` sets. The caller
    /// has removed the instructions of those sets from all functions. This leaves the function.
    #[effects(declare)]
    pub fn remove_non_semantic_info(&mut self) {
        self.state.leave_function();
        let module = &mut self.state.module;
        let mut has_changed = strip_non_semantic_declarations(&mut module.globals);
        for body in &mut module.bodies {
            let globals = &mut module.globals;
            let old_count = body.debug.records.len();
            body.debug.records.retain(|record| {
                !record.operands[0]
                    .as_meta()
                    .is_some_and(|set| globals.is_non_semantic_set(set))
            });
            has_changed |= body.debug.records.len() != old_count;
            for data in &mut body.instrs {
                has_changed |= strip_annotations(globals, &mut data.annotations, is_reflection);
            }
        }
        if has_changed {
            self.state.record_global_effects(Effects::DECLARE);
        }
    }
}

fn strip_annotations(
    globals: &mut Globals,
    annotations: &mut AnnotationList,
    should_remove: fn(&Annotation<'_>) -> bool,
) -> bool {
    let retained =
        globals.filter_annotations(*annotations, |annotation| !should_remove(&annotation));
    std::mem::replace(annotations, retained) != retained
}

fn release_declarations(
    globals: &mut Globals,
    should_remove: fn(&Globals, Decl) -> bool,
    should_remove_annotation: fn(&Annotation<'_>) -> bool,
) -> bool {
    let mut has_changed = false;
    for decl in globals.iter_decls() {
        let mut annotations = globals.get_annotations(decl);
        let flags = globals.get_flags(decl);
        let is_released = flags.contains(DeclFlags::KEPT) && should_remove(globals, decl);
        has_changed |=
            strip_annotations(globals, &mut annotations, should_remove_annotation) | is_released;
        let data = globals.get_data_mut(decl);
        data.annotations = annotations;
        data.flags = if is_released {
            flags - DeclFlags::KEPT
        } else {
            flags
        };
    }
    has_changed
}

fn is_reflection(annotation: &Annotation<'_>) -> bool {
    let reflection = [
        Decoration::UserSemantic,
        Decoration::UserTypeGOOGLE,
        Decoration::CounterBuffer,
    ];
    !annotation.is_debug()
        && annotation
            .get_decoration()
            .is_some_and(|decoration| reflection.contains(&decoration))
}

fn is_non_semantic(globals: &Globals, decl: Decl) -> bool {
    globals
        .get_instruction_set(decl)
        .or(globals.get_decl_operand(decl).as_meta())
        .is_some_and(|set| globals.is_non_semantic_set(set))
}

fn strip_non_semantic_declarations(globals: &mut Globals) -> bool {
    let mut has_changed = release_declarations(globals, is_non_semantic, is_reflection);
    let mut locations = std::mem::take(&mut globals.locations);
    for marker in locations
        .iter_mut()
        .flat_map(|location| [&mut location.span, &mut location.scope])
    {
        has_changed |= marker
            .take_if(|marker| is_non_semantic(globals, (*marker).into()))
            .is_some();
    }
    globals.locations = locations;
    let mut annotations = globals
        .iter_decls()
        .flat_map(|decl| globals.iter_annotations(globals.get_annotations(decl)));
    let has_strings = annotations
        .any(|annotation| matches!(annotation.op, Op::DecorateString | Op::MemberDecorateString));
    let is_unused = |name: &str| {
        NON_SEMANTIC_EXTENSIONS.contains(&name)
            || REFLECTION_EXTENSIONS.contains(&name)
            || name == "SPV_GOOGLE_decorate_string" && !has_strings
    };
    drop(annotations);
    let mut extensions = globals.header.extensions.clone();
    extensions.retain(|&name| !is_unused(&globals.get_text(name)));
    has_changed |= extensions.len() != globals.header.extensions.len();
    globals.header.extensions = extensions;
    has_changed
}

fn strip_declarations(globals: &mut Globals) -> bool {
    let has_changed = release_declarations(globals, is_debug_declaration, |annotation| {
        annotation.is_debug()
    });
    let is_other_set = |set: Meta| globals.is_non_semantic_set(set) && !globals.is_debug_set(set);
    let has_other_sets = globals
        .iter_decls()
        .map(|decl| globals.get_decl_operand(decl))
        .filter_map(Operand::as_meta)
        .any(is_other_set);
    let mut extensions = globals.header.extensions.clone();
    extensions.retain(|&name| {
        has_other_sets || !NON_SEMANTIC_EXTENSIONS.contains(&globals.get_text(name).as_str())
    });
    let header = &mut globals.header;
    let old_count = header.records.len() + header.extensions.len();
    header
        .records
        .retain(|record| record.op == Op::SamplerImageAddressingModeNV);
    header.extensions = extensions;
    has_changed || header.records.len() + header.extensions.len() != old_count
}

/// A string that something else references, such as a `DebugPrintf` format, is still written.
fn is_debug_declaration(globals: &Globals, decl: Decl) -> bool {
    let set = globals
        .get_instruction_set(decl)
        .or(globals.get_decl_operand(decl).as_meta());
    globals.get_op(decl) == Op::String || set.is_some_and(|set| globals.is_debug_set(set))
}

fn strip_body(globals: &mut Globals, body: &mut Body) -> bool {
    let mut has_changed = !std::mem::take(&mut body.debug.records).is_empty();
    for data in &mut body.instrs {
        has_changed |= data.loc.take().is_some()
            | strip_annotations(globals, &mut data.annotations, |annotation| {
                annotation.is_debug()
            });
    }
    for block in body.cfg.node_weights_mut() {
        has_changed |= strip_annotations(globals, &mut block.annotations, |annotation| {
            annotation.is_debug()
        });
    }
    has_changed
}
