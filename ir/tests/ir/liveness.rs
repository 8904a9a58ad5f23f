//! Liveness queries, compared with iterative dataflow analysis.

use crate::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

type LiveSets = BTreeMap<Block, BTreeSet<Instr>>;

fn solve_dataflow(ir: View<'_>) -> (LiveSets, LiveSets) {
    let mut live_in = LiveSets::new();
    let mut live_out = LiveSets::new();
    loop {
        let previous_live_in = live_in.clone();
        for &block in ir.block_index().order().iter().rev() {
            let mut live = BTreeSet::new();
            for successor in ir.iter_outgoing(block) {
                live.extend(live_in.get(&successor).into_iter().flatten());
                live.extend(
                    ir.iter_phis(successor)
                        .filter_map(|phi| ir.get_phi_source(phi, block)?.as_instr()),
                );
            }
            live_out.insert(block, live.clone());
            let users = ir
                .instrs(block)
                .filter(|&instr| ir.get_op(instr) != Op::Phi);
            live.extend(
                users
                    .flat_map(|user| ir.body.iter_args(user))
                    .filter_map(Value::as_instr),
            );
            live.retain(|&def| ir.block_of(def) != block);
            live_in.insert(block, live);
        }
        if live_in == previous_live_in {
            return (live_in, live_out);
        }
    }
}

#[test]
fn queries_agree_with_iterative_dataflow() {
    for module in crate::random::generate_modules(30) {
        let ir = get_last_function(&module);
        let (live_in, live_out) = solve_dataflow(ir);
        for def in ir.iter_all_instrs() {
            let range = ir.live_defs().compute_range(def);
            for block in ir.iter_all_blocks() {
                assert_eq!(range.is_live_in(block), live_in[&block].contains(&def));
                assert_eq!(range.is_live_out(block), live_out[&block].contains(&def));
            }
        }
    }
}

#[test]
fn a_phi_operand_is_live_out_of_its_predecessor_only() {
    let module = parse_module(
        "fn @f(%c: bool, %x: u32) -> u32 {
         ^top:; BranchConditional %c, ^then, ^end merge ^end
         ^then:; %y = Not %x; Branch ^end
         ^end:; %z = Phi %y ^then, undef<u32> ^top; ReturnValue %z
         }",
    );
    let ir = get_last_function(&module);
    let live = ir.live_defs();
    assert!(
        live.iter_live_out(find_block(ir, "top"))
            .eq([find_value(ir, "x")])
    );
    assert!(
        live.iter_live_out(find_block(ir, "then"))
            .eq([find_value(ir, "y")])
    );
    assert_eq!(live.iter_live_in(find_block(ir, "end")).count(), 0);
}
