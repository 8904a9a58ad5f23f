//! The size of code in the emitted SPIR-V.

use crate::prelude::*;

/// How many SPIR-V instructions `instr` becomes. The count of a jump includes its block's label
/// and merge instruction.
pub fn count_emitted_instrs(ir: View<'_>, instr: Instr) -> u64 {
    match ir.get_op(instr).get_kind() {
        Kind::Jump => 2 + u64::from(ir.get_merge(ir.block_of(instr)) != Merge::None),
        _ if ir.get_op(instr) == Op::DerefVar => (ir.get_modes(instr) == Modes::FUNCTION).into(),
        _ if ir.get_op(instr) == Op::DerefCast
            && ir.get_type(instr) == ir.get_type(ir.get_arg(instr, 0)) =>
        {
            0
        }
        Kind::Deref => ir
            .iter_users(instr)
            .any(|user| !ir.is_element_deref(user))
            .into(),
        _ => 1,
    }
}

/// How many SPIR-V instructions a function becomes, from `OpFunction` to `OpFunctionEnd`.
pub fn count_function_instrs(ir: View<'_>) -> u64 {
    2 + ir
        .iter_all_instrs()
        .map(|instr| count_emitted_instrs(ir, instr))
        .sum::<u64>()
}

/// How many types, constants and global variables `functions` need, ignoring debug information.
pub fn count_declarations(globals: &Globals, functions: &[View<'_>]) -> u64 {
    let is_global = |&var: &Var| globals.get_mode(var) != Modes::FUNCTION;
    let mut pending: Vec<Decl> = globals
        .iter_variables()
        .filter(is_global)
        .map(Decl::from)
        .collect();
    // A member index is a literal in the IR, but an integer constant in the emitted SPIR-V.
    let mut members = Vec::new();
    for ir in functions {
        pending.extend(globals.get_signature(ir.get_func()).map(Decl::from));
        for instr in ir.iter_all_instrs() {
            members.extend((ir.get_op(instr) == Op::DerefStruct).then(|| ir.get_literal(instr, 1)));
            pending.extend(
                (count_emitted_instrs(*ir, instr) > 0)
                    .then(|| Decl::from(ir.get_result_type(instr))),
            );
            pending.extend(
                ir.iter_args(instr)
                    .filter_map(Value::as_constant)
                    .map(Decl::from),
            );
        }
    }
    members.sort_unstable();
    members.dedup();
    let mut is_counted = Table::with_value(globals.get_decl_count(), false);
    let mut count = members.len() as u64;
    let mut has_index_type = members.is_empty();
    while let Some(decl) = pending.pop() {
        if !std::mem::replace(&mut is_counted[decl], true) {
            count += 1;
            has_index_type |= globals.get_op(decl) == Op::TypeInt;
            pending.push(globals.get_type(decl).into());
            pending.extend(
                globals
                    .get_operands(decl)
                    .iter()
                    .filter_map(|operand| operand.as_decl()),
            );
        }
    }
    count + u64::from(!has_index_type)
}
