use crate::prelude::*;

/// Removes HLSL's reflection decorations and everything from `NonSemantic` instruction sets, such as `DebugPrintf`.
#[module_pass(without(ssa))]
pub fn strip_nonsemantic(b: &mut Editor) -> Result<(), Diagnostic> {
    for func in b.collect_functions() {
        b.enter(func);
        let ir = b.as_view();
        let is_non_semantic = |&instr: &Instr| {
            ir.get_op(instr) == Op::ExtInst
                && ir.get_operands(instr)[0]
                    .as_meta()
                    .is_some_and(|set| ir.globals.is_non_semantic_set(set))
        };
        let non_semantic_instrs: Vec<Instr> =
            ir.iter_all_instrs().filter(is_non_semantic).collect();
        if !non_semantic_instrs
            .iter()
            .all(|&instr| ir.iter_users(instr).all(|user| is_non_semantic(&user)))
        {
            return Err(Diagnostic::new(
                "a semantic instruction uses the result of a non-semantic instruction",
            ));
        }
        b.remove_instrs(&non_semantic_instrs);
    }
    b.remove_non_semantic_info();
    Ok(())
}
