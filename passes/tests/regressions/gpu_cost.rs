//! Tests of the shaders in `shaders/gpu-cost`: `-O` adds no work for the driver or the GPU.

use crate::{find_instrs, get_entry_point, optimize_shader};
use shadewright::prelude::*;

#[test]
fn remainder_reuses_the_quotient() {
    let module = optimize_shader("gpu-cost/remainder-adds-a-division.comp");
    let ir = get_entry_point(&module);
    assert_eq!(find_instrs(ir, Op::UDiv).len(), 1);
    assert!(find_instrs(ir, Op::UMod).is_empty());
}

#[test]
fn inner_loop_is_not_copied() {
    let module = optimize_shader("gpu-cost/unroll-copies-inner-loops.comp");
    let ir = get_entry_point(&module);
    assert_eq!(
        ir.iter_all_blocks()
            .filter(|&block| ir.is_loop_header(block))
            .count(),
        2
    );
}

#[test]
fn large_array_is_not_promoted_to_a_phi() {
    let module = optimize_shader("gpu-cost/phi-of-whole-array.comp");
    let ir = get_entry_point(&module);
    assert!(
        find_instrs(ir, Op::Phi)
            .iter()
            .all(|&phi| !ir.globals.is_aggregate(ir.get_type(phi)))
    );
}
