use crate::prelude::*;

/// The extension that defines `ExtInstWithForwardRefsKHR`.
const EXTENSION: &str = "SPV_KHR_relaxed_extended_instruction";

/// Gives the opcode `ExtInstWithForwardRefsKHR` to exactly the non-semantic instructions that reference a later one,
/// and declares its extension only if there are any.
#[module_pass(without(ssa), idempotent)]
pub fn mark_forward_references(b: &mut Editor) {
    let mut needs_extension = false;
    for decl in b.get_globals().iter_decls() {
        let globals = b.get_globals();
        let set = globals.get_instruction_set(decl);
        if !set.is_some_and(|set| globals.is_non_semantic_set(set)) {
            continue;
        }
        // The writer moves every other kind of operand before the instruction.
        let is_forward = |referenced: Decl| {
            referenced >= decl && globals.get_instruction_set(referenced).is_some()
        };
        let operands = globals.get_operands(decl).iter();
        let has_forward_reference = operands
            .filter_map(|operand| operand.as_decl())
            .any(is_forward);
        needs_extension |=
            has_forward_reference && globals.get_flags(decl).contains(DeclFlags::KEPT);
        b.set_forward_references(decl, has_forward_reference);
    }
    if needs_extension {
        b.add_extension(EXTENSION);
    } else {
        b.retain_extensions(|name| name != EXTENSION);
    }
}
