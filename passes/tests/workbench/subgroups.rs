//! Tests of the interpreter's lockstep execution of subgroups, and of the miscompiles that
//! `--verify` detects with it.

use crate::{build_kernel_source, parse};
use shadewright::interpret::{
    self, AbortReason, InconclusiveReason, Inputs, Mismatch, Number, Outcome, Start,
    VerificationResult, compare, verify,
};
use shadewright::manager::PassError;
use shadewright::prelude::*;

/// Runs four invocations on a buffer of zeros.
fn run_kernel(source: &str, subgroup_size: u32) -> Outcome {
    let mut inputs = Inputs::from_seed(0);
    inputs.subgroup_size = subgroup_size;
    inputs.set("buffer0.0".parse().unwrap(), &[Number::Int(0); 8]);
    interpret::run(&parse(source), Start::Entry(0), &inputs)
}

/// The value of `%result` in each invocation after `body`.
fn compute_results(body: &str, subgroup_size: u32) -> String {
    let outcome = run_kernel(
        &build_kernel_source("", &format!("{body}\nStore %invocation_word, %result")),
        subgroup_size,
    );
    assert_eq!(outcome.abort_reason, None);
    outcome
        .to_string()
        .replace("buffer0.0[0] = ", "")
        .trim()
        .to_string()
}

fn compare_kernels(old_body: &str, new_body: &str) -> Result<VerificationResult, Mismatch> {
    compare(
        &parse(&build_kernel_source("", old_body)),
        &parse(&build_kernel_source("", new_body)),
    )
}

#[test]
fn subgroup_operations_combine_the_active_invocations() {
    for (operation, expected) in [
        ("IAdd 3u, Reduce, %id", "6, 6, 6, 6"),
        ("IAdd 3u, InclusiveScan, %id", "0, 1, 3, 6"),
        ("UMin 3u, ExclusiveScan, %id", "-1, 0, 0, 0"),
        ("UMax 3u, ClusteredReduce, %id, 2u", "1, 1, 3, 3"),
        ("Broadcast 3u, %id, 2u", "2, 2, 2, 2"),
        ("BroadcastFirst 3u, %id", "0, 0, 0, 0"),
        ("ShuffleXor 3u, %id, 2u", "2, 3, 0, 1"),
        ("ShuffleUp 3u, %id, 1u", "undefined, 0, 1, 2"),
        ("ShuffleDown 3u, %id, 1u", "1, 2, 3, undefined"),
        ("RotateKHR 3u, %id, 1u", "1, 2, 3, 0"),
        ("QuadSwap 3u, %id, 2u", "3, 2, 1, 0"),
        ("QuadBroadcast 3u, %id, 1u", "1, 1, 1, 1"),
        ("BallotBitCount 3u, InclusiveScan, %ballot", "0, 1, 2, 3"),
        ("BallotFindLSB 3u, %ballot", "1, 1, 1, 1"),
        ("BallotFindMSB 3u, %ballot", "3, 3, 3, 3"),
    ] {
        let body = format!(
            "%is_nonzero = INotEqual %id, 0u
             %ballot: vec4<u32> = GroupNonUniformBallot 3u, %is_nonzero
             %result: u32 = GroupNonUniform{operation}"
        );
        assert_eq!(compute_results(&body, 4), expected, "{operation}");
    }
}

#[test]
fn votes_are_separate_for_each_subgroup() {
    for (operation, expected) in [
        ("Elect 3u", "1, 0, 1, 0"),
        ("All 3u, %is_nonzero", "0, 0, 1, 1"),
        ("Any 3u, %is_nonzero", "1, 1, 1, 1"),
        ("AllEqual 3u, %is_nonzero", "0, 0, 1, 1"),
    ] {
        let body = format!(
            "%is_nonzero = INotEqual %id, 0u
             %vote: bool = GroupNonUniform{operation}
             %result = Select %vote, 1u, 0u"
        );
        assert_eq!(compute_results(&body, 2), expected, "{operation}");
    }
}

/// Invocation `i` exits in iteration `i / 2`. Counts the active invocations in three blocks.
const BREAK_LOOP: &str = "Branch ^loop
    ^loop:
      %count: u32 = Phi 0u ^entry, %next ^continue
      Branch ^body merge ^done continue ^continue
    ^body:
      %pair = ShiftRightLogical %id, 1u
      %leaves = IEqual %count, %pair
      BranchConditional %leaves, ^break, ^stay merge ^stay
    ^break:
      %in_break: u32 = GroupNonUniformIAdd 3u, Reduce, 1u
      Branch ^done
    ^stay:
      Branch ^continue
    ^continue:
      %next = IAdd %count, 1u
      Branch ^loop
    ^done:
      %in_merge: u32 = GroupNonUniformIAdd 3u, Reduce, 10u
      %result = IAdd %in_break, %in_merge";

#[test]
fn a_break_block_runs_within_its_iteration_and_the_merge_block_reconverges() {
    assert_eq!(compute_results(BREAK_LOOP, 4), "42, 42, 42, 42");
}

#[test]
fn invocations_reconverge_at_a_continue_target() {
    let body = "Branch ^loop
        ^loop:
          %is_first = IEqual %id, 0u
          Branch ^body merge ^done continue ^continue
        ^body:
          BranchConditional %is_first, ^continue, ^rest
        ^rest:
          Branch ^continue
        ^continue:
          %result: u32 = GroupNonUniformIAdd 3u, Reduce, 1u
          BranchConditional false, ^loop, ^done
        ^done:";
    assert_eq!(compute_results(body, 4), "4, 4, 4, 4");
}

#[test]
fn invocations_reconverge_after_a_call() {
    let callee = "fn @count(%is_first: bool) -> u32 {
        ^entry:
          BranchConditional %is_first, ^early, ^late merge ^late
        ^early:
          ReturnValue 0u
        ^late:
          %count: u32 = GroupNonUniformIAdd 3u, Reduce, 1u
          ReturnValue %count
        }";
    let body = "%is_first = IEqual %id, 0u
        %inner: u32 = FunctionCall @count, %is_first
        %outer: u32 = GroupNonUniformIAdd 3u, Reduce, 10u
        %result = IAdd %inner, %outer
        Store %invocation_word, %result";
    assert_eq!(
        run_kernel(&build_kernel_source(callee, body), 4).to_string(),
        "buffer0.0[0] = 40, 43, 43, 43\n"
    );
}

#[test]
fn a_subgroup_waits_in_a_loop_for_a_later_subgroup() {
    let body = "%flag = DerefArray %words, 4u
          %is_last = IEqual %id, 3u
          %value = Select %is_last, 7u, 0u
          %previous = AtomicUMax %flag, 1u, 0u, %value
          Branch ^loop
        ^loop:
          %result = AtomicLoad %flag, 1u, 0u
          %is_unset = IEqual %result, 0u
          BranchConditional %is_unset, ^loop, ^done merge ^done continue ^loop
        ^done:";
    assert_eq!(compute_results(body, 2), "7, 7, 7, 7, 7");
    let never_set = build_kernel_source("", &body.replace("7u, 0u", "0u, 0u"));
    assert_eq!(
        run_kernel(&never_set, 2).abort_reason,
        Some(AbortReason::Deadlock)
    );
}

/// The merge block of each loop, with its break blocks.
#[helper]
fn find_break_blocks(b: &mut Editor) -> Vec<(Block, Vec<Block>)> {
    let ir = b.as_view();
    let headers = ir
        .iter_all_blocks()
        .filter(|&block| ir.is_loop_header(block));
    let merges = headers.filter_map(|header| ir.get_merge(header).get_merge_block());
    merges
        .map(|merge| {
            (
                merge,
                ir.iter_incoming(merge)
                    .filter(|&block| ir.get_single_successor(block).is_some())
                    .collect(),
            )
        })
        .collect()
}

/// Faulty: moves the only break block of a loop into the loop's merge block.
#[function_pass]
fn sink_break_block(b: &mut Editor) {
    for (merge, break_blocks) in find_break_blocks(b) {
        let &[block] = &break_blocks[..] else {
            continue;
        };
        let first = b.get_first_instr(merge);
        while b.get_first_instr(block) != b.get_jump(block) {
            b.set_cursor_before(first);
            b.move_to_cursor(b.get_first_instr(block));
        }
    }
}

/// Faulty: replaces the last store of each of a loop's two break blocks by one in the merge block.
#[function_pass]
fn sink_break_stores(b: &mut Editor) {
    for (merge, break_blocks) in find_break_blocks(b) {
        let &[left, right] = &break_blocks[..] else {
            continue;
        };
        let stores = [left, right].map(|block| {
            b.get_prev_instr(b.get_jump(block))
                .filter(|&last| b.get_op(last) == Op::Store)
        });
        let [Some(left_store), Some(right_store)] = stores else {
            continue;
        };
        let pointer = b.get_arg(left_store, 0);
        if pointer != b.get_arg(right_store, 0) {
            continue;
        }
        let sources = [
            (left, b.get_arg(left_store, 1)),
            (right, b.get_arg(right_store, 1)),
        ];
        let first = b.get_first_instr(merge);
        let value = b.phi(merge, b.get_type(b.get_arg(left_store, 1)), &sources);
        b.set_cursor_before(first);
        b.store(pointer, value);
        b.remove(left_store);
        b.remove(right_store);
    }
}

/// The pass that `--verify` names for a shader of `regressions/`, and its report.
fn find_faulty_pass(name: &str, passes: Pipeline) -> (&'static str, String) {
    let path = format!(
        "{}/tests/regressions/built/semantics/{name}.comp.spv",
        env!("CARGO_MANIFEST_DIR")
    );
    let mut module = shadewright::spirv::read_bytes(&std::fs::read(path).unwrap()).unwrap();
    match verify(&PassManager::new(passes), &mut module, true, &mut ()) {
        Err(PassError::Miscompiled { pass, report, .. }) => (pass, report),
        other => panic!("expected a change of behaviour, got {other:?}"),
    }
}

#[test]
fn verify_names_the_pass_that_moves_an_unlock_out_of_its_loop() {
    use shadewright::passes::{dead_code, vars_to_ssa};
    let passes = pipeline![vars_to_ssa, sink_break_block, dead_code];
    let (pass, report) = find_faulty_pass("spin-lock-break-block-joined-with-loop-merge", passes);
    assert_eq!(pass, "sink_break_block");
    assert!(report.contains("it deadlocks"), "{report}");
}

#[test]
fn verify_names_the_pass_that_sinks_stores_out_of_break_blocks() {
    use shadewright::passes::{cse, dead_code, vars_to_ssa};
    let passes = pipeline![vars_to_ssa, cse, sink_break_stores, dead_code];
    let (pass, report) = find_faulty_pass("break-block-stores-sunk-into-loop-merge", passes);
    assert_eq!(pass, "sink_break_stores");
    assert!(report.contains("buffer0.0[0] was"), "{report}");
}

#[test]
fn moving_a_subgroup_operation_out_of_its_break_block_is_a_mismatch() {
    let old = format!("{BREAK_LOOP}\nStore %invocation_word, %result");
    let operation = "%in_break: u32 = GroupNonUniformIAdd 3u, Reduce, 1u";
    let new = old
        .replace(operation, "")
        .replace("^done:", &format!("^done:\n{operation}"));
    let report = compare_kernels(&old, &new).unwrap_err().to_string();
    assert!(report.contains("was 42 and is now 44"), "{report}");
}

#[test]
fn moving_a_barrier_into_divergent_control_flow_is_a_mismatch() {
    let old = "%is_first = IEqual %id, 0u
          BranchConditional %is_first, ^then, ^done merge ^done
        ^then:
          Nop
          Branch ^done
        ^done:
          ControlBarrier 2u, 2u, 264u";
    let new = old.replace("Nop", "ControlBarrier 2u, 2u, 264u");
    let report = compare_kernels(old, &new).unwrap_err().to_string();
    assert!(report.contains("now only some do"), "{report}");
}

#[test]
fn inlining_a_barrier_is_not_a_behaviour_change() {
    let callee = "fn @synchronize() {\nControlBarrier 2u, 2u, 264u\nReturn\n}";
    let body = "%is_first = IEqual %id, 0u
          BranchConditional %is_first, ^then, ^else merge ^done
        ^then:
          FunctionCall @synchronize
          Branch ^done
        ^else:
          FunctionCall @synchronize
          Branch ^done
        ^done:";
    let inlined = body.replace("FunctionCall @synchronize", "ControlBarrier 2u, 2u, 264u");
    let result = compare(
        &parse(&build_kernel_source(callee, body)),
        &parse(&build_kernel_source("", &inlined)),
    );
    assert!(
        matches!(result, Ok(VerificationResult::Verified { .. })),
        "{result:?}"
    );
}

#[test]
fn a_data_race_allows_a_forwarded_load_but_not_a_wrong_value() {
    let old = "%shared = DerefArray %words, 4u
        Store %shared, %id
        %loaded = Load %shared
        %sum = IAdd %loaded, 1u
        Store %invocation_word, %sum
        ControlBarrier 2u, 2u, 264u";
    let forwarded = compare_kernels(old, &old.replace("IAdd %loaded", "IAdd %id"));
    assert!(
        matches!(forwarded, Ok(VerificationResult::Verified { .. })),
        "{forwarded:?}"
    );
    assert!(compare_kernels(old, &old.replace("%loaded, 1u", "%loaded, 2u")).is_err());
}

#[test]
fn the_order_of_unsynchronized_atomics_may_change() {
    let old = "%counter = DerefArray %words, 4u
          %is_first = IEqual %id, 0u
          BranchConditional %is_first, ^done, ^then merge ^done
        ^then:
          %early = AtomicIAdd %counter, 1u, 0u, 1u
          Store %invocation_word, %early
          Return
        ^done:
          %late = AtomicIAdd %counter, 1u, 0u, 1u
          Store %invocation_word, %late";
    let new = old.replace("merge ^done", "merge ^end") + "\nBranch ^end\n^end:";
    assert_ne!(
        run_kernel(&build_kernel_source("", old), 4).to_string(),
        run_kernel(&build_kernel_source("", &new), 4).to_string()
    );
    assert!(matches!(
        compare_kernels(old, &new),
        Ok(VerificationResult::Verified { .. })
    ));
}

#[test]
fn a_run_that_exceeds_the_step_limit_is_inconclusive() {
    let short_loop = "Branch ^loop
        ^loop:
          %count: u32 = Phi 0u ^entry, %next ^loop
          %next = IAdd %count, 1u
          %repeats = ULessThan %next, 2u
          BranchConditional %repeats, ^loop, ^done merge ^done continue ^loop
        ^done:";
    let result = compare_kernels(
        short_loop,
        &short_loop.replace("%next, 2u", "%next, 4000000000u"),
    )
    .unwrap();
    let VerificationResult::Inconclusive(InconclusiveReason::Limit { reason, .. }) = result else {
        panic!("{result}")
    };
    assert_eq!(reason, AbortReason::StepLimit);
}

#[test]
fn random_workgroups_terminate_and_have_uniform_barriers() {
    let mut workgroup_count = 0;
    for seed in (0..60).filter(|&seed| shadewright::random::source(seed, 16).contains("@lock")) {
        let module = shadewright::text::parse(&shadewright::random::source(seed, 16)).unwrap();
        let outcome = interpret::run(&module, Start::Entry(0), &Inputs::from_seed(seed));
        assert_eq!(
            (outcome.abort_reason, outcome.has_divergent_barrier),
            (None, false),
            "seed {seed}"
        );
        workgroup_count += 1;
    }
    assert!(workgroup_count >= 10);
}
