//! Divergence analysis. In these programs, the names of divergent values and blocks start with `d`,
//! and those of uniform ones with `u`.

use crate::prelude::*;

#[track_caller]
fn assert_divergence(body: &str) -> Module {
    let module = parse_module(&format!(
        "var @invocation: Input u32 [BuiltIn LocalInvocationIndex]; var @groups: Input u32 [BuiltIn NumSubgroups]
         var @table: Workgroup array<u32, 4>; var @private: Private u32
         fn @f() {{
         ^u_entry:; %d = Load @invocation; %u = Load @groups; %d_test = IEqual %d, 0u; %u_test = IEqual %u, 0u
         {body}; Return
         }}"
    ));
    let ir = get_last_function(&module);
    let divergence = ir.divergence();
    let values = ir
        .iter_all_instrs()
        .map(|instr| (ir.get_annotations(instr), divergence.is_divergent(instr)));
    let blocks = ir.iter_all_blocks().map(|block| {
        (
            ir.get_block_annotations(block),
            divergence.is_block_divergent(block),
        )
    });
    for (annotations, is_divergent) in values.chain(blocks) {
        if let Some(name) = ir.globals.find_name(annotations) {
            assert_eq!(is_divergent, name.starts_with('d'), "{name}");
        }
    }
    module
}

#[test]
fn propagates_through_operands_and_addresses() {
    assert_divergence(
        "%u1 = IAdd %u, 1u; %d1 = IAdd %u, %d; %u_element = DerefArray @table, %u; %u2 = Load %u_element
         %d_element = DerefArray @table, %d; %d2 = Load %d_element; %d3 = Load @private; %d4 = AtomicIAdd %u_element, 2u, 0u, 1u",
    );
}

#[test]
fn reductions_and_broadcasts_are_uniform_but_scans_are_not() {
    assert_divergence(
        "%u1: u32 = GroupNonUniformIAdd 3u, Reduce, %d; %u2: u32 = GroupNonUniformBroadcastFirst 3u, %d
         %d1: u32 = GroupNonUniformIAdd 3u, InclusiveScan, %u; %d2: bool = GroupNonUniformElect 3u",
    );
}

#[test]
fn a_phi_diverges_with_its_branch_unless_its_sources_are_equal() {
    for kind in ["d", "u"] {
        assert_divergence(&format!(
            "BranchConditional %{kind}_test, ^{kind}_then, ^u_end merge ^u_end; ^{kind}_then:; %u1 = Not %u; Branch ^u_end
             ^u_end:; %{kind}_phi = Phi 1u ^u_entry, %u1 ^{kind}_then; %u_same = Phi %u ^u_entry, %u ^{kind}_then"
        ));
    }
}

#[test]
fn a_counter_is_uniform_inside_a_loop_but_not_after_a_divergent_exit() {
    for kind in ["d", "u"] {
        let module = assert_divergence(&format!(
            "Branch ^{kind}_header
             ^{kind}_header:; %u_i = Phi 0u ^u_entry, %u_next ^{kind}_latch; %u_invariant = Not %u; %{kind}_condition = ULessThan %u_i, %{kind}
               BranchConditional %{kind}_condition, ^{kind}_latch, ^u_end merge ^u_end continue ^{kind}_latch
             ^{kind}_latch:; %u_next = IAdd %u_i, 1u; Branch ^{kind}_header
             ^u_end:; %{kind}_last = Not %u_i; %u_after_loop = Not %u_invariant"
        ));
        let ir = get_last_function(&module);
        let divergence = ir.divergence();
        assert_eq!(
            divergence.is_divergent_join(find_block(ir, "u_end")),
            kind == "d"
        );
        assert!(
            divergence.is_loop_invariant(find_value(ir, "u_invariant"))
                && !divergence.is_loop_invariant(find_value(ir, "u_next"))
        );
    }
}

#[test]
fn a_break_under_a_divergent_branch_is_a_divergent_exit() {
    assert_divergence(
        "Branch ^d_header
         ^d_header:; %u_i = Phi 0u ^u_entry, %u_next ^d_latch; Branch ^d_body merge ^u_end continue ^d_latch
         ^d_body:; BranchConditional %d_test, ^d_exit, ^d_merge merge ^d_merge; ^d_exit:; Branch ^u_end; ^d_merge:; Branch ^d_latch
         ^d_latch:; %u_next = IAdd %u_i, 1u; Branch ^d_header
         ^u_end:; %d_last = Not %u_i",
    );
}

#[test]
fn blocks_after_a_divergent_return_are_divergent() {
    assert_divergence(
        "BranchConditional %d_test, ^d_exit, ^d_merge merge ^d_merge; ^d_exit:; Return; ^d_merge:; %u1 = Not %u",
    );
}
