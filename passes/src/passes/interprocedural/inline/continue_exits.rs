//! A continue construct must end in its back edge, so a discard that is inlined there must remain a
//! call.

use crate::prelude::*;

/// The functions that consist of one jump, keyed by its opcode and its parameters' types.
#[derive(Default)]
pub struct ExitFunctions(Vec<(Op, Vec<Type>, Func)>);

/// Replaces each jump in `exits` with a branch to the paired block, preceded by a call of a
/// function that executes the original jump.
#[helper]
pub fn reroute_exits(b: &mut Editor, exits: &[(Instr, Block)], functions: &mut ExitFunctions) {
    // Entering another function finalizes the current one, so the edges are set before any callee
    // is built.
    let mut calls = Vec::new();
    for &(jump, target) in exits {
        if b.get_op(jump) != Op::Unreachable {
            calls.push((jump, b.get_op(jump), b.get_operands(jump).to_vec()));
        }
        b.set_jump(b.block_of(jump), Jump::Branch(target));
    }
    let caller = b.get_func();
    for (jump, op, operands) in calls {
        if b.is_removed(jump) {
            continue;
        }
        let args: Vec<Value> = operands
            .iter()
            .filter_map(|operand| operand.as_value())
            .collect();
        let types: Vec<Type> = args.iter().map(|&arg| b.get_type(arg)).collect();
        let existing = functions
            .0
            .iter()
            .find(|existing| existing.0 == op && existing.1 == types)
            .map(|existing| existing.2);
        let callee = existing.unwrap_or_else(|| build_exit_function(b, op, &operands, &types));
        functions
            .0
            .extend(existing.is_none().then_some((op, types, callee)));
        b.enter(caller);
        if !b.is_removed(jump) && b.block_index().is_reachable(b.block_of(jump)) {
            b.set_cursor_before(jump);
            b.call(callee, &args);
        }
    }
}

#[helper]
fn build_exit_function(b: &mut Editor, op: Op, operands: &[Operand], types: &[Type]) -> Func {
    let func = b.add_function(Type::VOID, types, FunctionControl::DontInline);
    b.enter(func);
    let mut params = b.iter_params().collect::<Vec<_>>().into_iter();
    let operands: Vec<Operand> = operands
        .iter()
        .map(|&operand| {
            operand
                .as_value()
                .and_then(|_| params.next())
                .map_or(operand, Operand::from)
        })
        .collect();
    b.set_jump(b.get_entry_block(), Jump::Exit(op, &operands));
    func
}
