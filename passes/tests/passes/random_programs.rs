//! The memory and lowering passes on random programs, under `--check` and `--verify`.

use shadewright::random;
use shadewright::testing::{Passes, Test};

/// How many random programs each check runs, few enough for a debug build.
const PROGRAM_COUNT: u64 = 24;

/// Asserts that `passes` preserve the behaviour of each program, and change at least `min_changed_count` programs.
#[track_caller]
fn check_random_programs(passes: &str, min_changed_count: usize) {
    let is_changed = |&seed: &u64| {
        let manager = passes.into_manager();
        let input = random::module(seed);
        let mut output = input.clone();
        shadewright::interpret::verify(&manager, &mut output, true, &mut ())
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let before = shadewright::text::print(&input);
        let after = shadewright::text::print(&output);
        // The output can be parsed and written.
        Test::new("", &after).unverified().output();
        before != after
    };
    let changed_count = (0..PROGRAM_COUNT).filter(is_changed).count();
    assert!(
        changed_count >= min_changed_count,
        "only {changed_count} programs changed"
    );
}

#[test]
fn forwarding_preserves_behaviour() {
    check_random_programs("copy_prop_vars,dead_write_vars", 12);
}

#[test]
fn copy_passes_preserve_behaviour() {
    check_random_programs("find_copies", 2);
    check_random_programs(
        "find_copies,split_var_copies,copy_prop_vars,dead_write_vars,lower_var_copies",
        12,
    );
}

#[test]
fn register_passes_preserve_behaviour() {
    check_random_programs("from_ssa", 8);
    check_random_programs(
        "lower_locals_to_regs,from_ssa{all=true,parallel_copies=true},regs_to_ssa",
        24,
    );
}

#[test]
fn io_lowering_preserves_behaviour() {
    check_random_programs("lower_io,copy_prop_vars,dead_write_vars,from_ssa", 12);
    check_random_programs("lower_io,cse,raise_io", 12);
}

#[test]
fn loop_copies_preserve_behaviour() {
    check_random_programs("unroll_loops_partially{factor=3}", 4);
    check_random_programs(
        "inline,vars_to_ssa,hoist_invariants,unroll_loops_partially,fixpoint(unswitch_loops,fold_branches)",
        12,
    );
}

#[test]
fn declaration_passes_preserve_behaviour() {
    check_random_programs(
        "remove_duplicates,copy_element_arguments,vars_to_ssa,remove_dead_members,trim_capabilities",
        12,
    );
}
