//! Running passes: progress, skipping, fixed points, options and failure.

use crate::prelude::*;
use shadewright_ir::pass::{Diagnostic, Forms, Pipeline};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SUM: &str = "fn @f(%x: u32) -> u32 {; %sum = IAdd %x, 1u; ReturnValue %sum; }";

/// Sets the constant of each addition.
#[instr_pass]
pub fn set_addend(
    b: &mut Editor,
    instr: Instr,
    /// The new "constant".
    #[option(default = 7)]
    to: u32,
    /// Whether to double it.
    #[option]
    doubled: bool,
) {
    if let IAdd(_, Const(_)) = instr {
        b.set_operand(instr, 1, b.intern_uint(to << u32::from(doubled)));
    }
}

/// Counts the constant of each addition up to 50.
#[instr_pass]
pub fn increment(b: &mut Editor, instr: Instr) {
    if let IAdd(_, Uint(addend @ ..50)) = instr {
        b.set_operand(instr, 1, b.intern_uint(addend as u32 + 1));
    }
}

#[instr_pass]
fn to_subtraction(b: &mut Editor, instr: Instr) {
    if let IAdd(x, y) = instr {
        b.replace_with(b.isub(x, y));
    }
}

#[instr_pass]
fn to_addition(b: &mut Editor, instr: Instr) {
    if let ISub(x, y) = instr {
        b.replace_with(b.iadd(x, y));
    }
}

/// The constant of [`SUM`] after a checked run.
pub fn run_and_get_addend(manager: PassManager) -> u64 {
    let mut module = parse_module(SUM);
    manager.run_checked(&mut module).unwrap();
    let ir = get_last_function(&module);
    ir.get_bits(ir.get_arg(find_value(ir, "sum"), 1)).unwrap()
}

fn run_and_get_error(pipeline: Pipeline) -> PassError {
    pipeline.run(&mut parse_module(SUM)).unwrap_err()
}

#[test]
fn options_come_from_defaults_the_pipeline_or_run_time() {
    assert_eq!(
        run_and_get_addend(PassManager::new(pipeline![set_addend])),
        7
    );
    let build_manager = || {
        PassManager::new(pipeline![
            set_addend { to: 3 },
            set_addend {
                to: 4,
                doubled: true
            }
        ])
    };
    assert_eq!(run_and_get_addend(build_manager()), 8);
    assert_eq!(
        run_and_get_addend(build_manager().with_options(&set_addend, |options| options.to = 10)),
        20
    );
}

#[test]
fn writing_the_same_value_is_no_progress_and_invalidates_nothing() {
    let mut module = parse_module(SUM);
    get_last_function(&module).compute_all_analyses();
    assert_eq!(pipeline![set_addend { to: 1 }].run(&mut module), Ok(false));
    assert_eq!(
        get_last_function(&module).get_cached_analyses(),
        Analyses::all()
    );
    assert_eq!(pipeline![set_addend].run(&mut module), Ok(true));
    assert_eq!(
        get_last_function(&module).get_cached_analyses(),
        Effects::OPERANDS.get_preserved_analyses()
    );
}

#[test]
fn a_pass_visits_its_own_output_only_in_a_fixpoint() {
    const ONCE: Pipeline = pipeline![increment];
    assert_eq!(run_and_get_addend(PassManager::new(ONCE)), 2);
    assert_eq!(
        run_and_get_addend(PassManager::new(pipeline![ONCE, ONCE])),
        3
    );
    assert_eq!(
        run_and_get_addend(PassManager::new(pipeline![fixpoint(fixpoint(ONCE))])),
        50
    );
}

#[test]
fn an_oscillation_names_the_oscillating_passes() {
    #[instr_pass]
    fn with_state(b: &mut Editor, instr: Instr, _state: &mut ()) {
        if let ISub(x, y) = instr {
            b.replace_with(b.iadd(x, y));
        }
    }
    let fused_error =
        run_and_get_error(pipeline![fixpoint(set_addend, to_subtraction, to_addition)]);
    assert_eq!(
        fused_error.to_string(),
        "a fixpoint does not converge: `to_addition`, `to_subtraction` kept changing the module"
    );
    let unfused_error =
        run_and_get_error(pipeline![fixpoint(set_addend, to_subtraction, with_state)]);
    assert_eq!(
        unfused_error,
        PassError::Oscillation(vec!["to_subtraction", "with_state"])
    );
}

#[test]
fn unbounded_code_growth_is_stopped() {
    #[instr_pass]
    fn duplicate_addition(b: &mut Editor, instr: Instr) {
        if let IAdd(x, y) = instr {
            b.iadd(x, y);
        }
    }
    assert_eq!(
        run_and_get_error(pipeline![fixpoint(duplicate_addition)]),
        PassError::Oscillation(vec!["duplicate_addition"])
    );
}

#[test]
fn a_pass_is_skipped_without_its_opcodes_or_a_change() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    #[function_pass(matches(ISub))]
    fn count_calls(_b: &mut Editor) {
        CALLS.fetch_add(1, Relaxed);
    }
    let get_call_count = |pipeline: Pipeline| {
        pipeline
            .run(&mut parse_module(SUM))
            .map(|_| CALLS.swap(0, Relaxed))
    };
    assert_eq!(get_call_count(pipeline![count_calls]), Ok(0));
    assert_eq!(
        get_call_count(pipeline![to_subtraction, count_calls, count_calls]),
        Ok(1)
    );
    assert_eq!(
        get_call_count(pipeline![
            to_subtraction,
            count_calls,
            to_addition,
            to_subtraction,
            count_calls
        ]),
        Ok(2)
    );
}

#[test]
fn a_fixpoint_revisits_users_up_to_the_match_depth() {
    #[instr_pass]
    fn fold_nested_pattern(b: &mut Editor, instr: Instr) {
        if let Not(SNegate(ISub(x, _))) = instr {
            b.replace_with(x);
        }
    }
    #[function_pass]
    fn replace_first_addition(b: &mut Editor) {
        if let Some(sum) = b
            .iter_all_instrs()
            .collect::<Vec<_>>()
            .into_iter()
            .find(|&instr| b.get_op(instr) == Op::IAdd)
        {
            b.rewrite_instr(
                sum,
                Op::ISub,
                &[b.get_operands(sum)[0], b.get_operands(sum)[1]],
            );
        }
    }
    let mut module = parse_module(
        "fn @f(%x: u32) -> u32 {; %a = IAdd %x, 1u; %b = SNegate %a; %c = Not %b; ReturnValue %c; }",
    );
    PassManager::new(pipeline![fixpoint(
        fold_nested_pattern,
        replace_first_addition
    )])
    .run_checked(&mut module)
    .unwrap();
    let ir = get_last_function(&module);
    assert_eq!(
        ir.get_arg(ir.get_jump(ir.get_entry_block()), 0),
        find_value(ir, "x")
    );
}

#[test]
fn only_a_fixpoint_revisits_users_beyond_the_match_depth() {
    fn find_chain_root(ir: View<'_>, instr: Instr) -> Instr {
        std::iter::successors(Some(instr), |&user| {
            ir.iter_args(user)
                .next()?
                .as_instr()
                .filter(|&def| ir.iter_args(def).next().is_some())
        })
        .last()
        .unwrap()
    }
    #[instr_pass]
    fn fold_unbounded(b: &mut Editor, instr: Instr) {
        if let Not(x) = instr
            && b.get_op(find_chain_root(b.as_view(), instr)) == Op::ISub
        {
            b.replace_with(x);
        }
    }
    #[instr_pass]
    fn fold_double_negation(b: &mut Editor, instr: Instr) {
        if let SNegate(SNegate(x)) = instr {
            b.replace_with(x);
        }
    }
    #[function_pass]
    fn rewrite_chain_root(b: &mut Editor) {
        if let Some(sum) = b
            .iter_all_instrs()
            .collect::<Vec<_>>()
            .into_iter()
            .find(|&instr| b.get_op(instr) == Op::IAdd)
        {
            b.rewrite_instr(
                sum,
                Op::ISub,
                &[b.get_operands(sum)[0], b.get_operands(sum)[1]],
            );
        }
    }
    let get_returned_op = |pipeline| {
        let mut module = parse_module(
            "fn @f(%x: u32) -> u32 {; %a = IAdd %x, 1u; %b = SNegate %a; %c = Not %b; ReturnValue %c; }",
        );
        create_unvalidated_manager(pipeline)
            .run_checked(&mut module)
            .unwrap();
        let ir = get_last_function(&module);
        ir.get_def_op(ir.get_arg(ir.get_jump(ir.get_entry_block()), 0))
    };
    assert_eq!(
        get_returned_op(pipeline![fixpoint(
            fold_unbounded,
            fold_double_negation,
            rewrite_chain_root
        )]),
        Op::SNegate
    );
    assert_eq!(
        get_returned_op(pipeline![repeat(fixpoint(repeat(
            fold_unbounded,
            fold_double_negation,
            rewrite_chain_root
        )))]),
        Op::SNegate
    );
    assert_eq!(
        get_returned_op(pipeline![repeat(
            fold_unbounded,
            fold_double_negation,
            rewrite_chain_root
        )]),
        Op::Not
    );
}

#[test]
fn a_diagnostic_names_its_pass_and_location() {
    #[instr_pass(matches(IAdd))]
    fn fail_on_addition(_b: &mut Editor, _instr: Instr) -> Result<(), Diagnostic> {
        "x".parse::<u32>()?;
        Ok(())
    }
    #[module_pass]
    fn fail_on_module(_b: &mut Editor) -> Result<(), Diagnostic> {
        Err("no".into())
    }
    expect![
        "pass `fail_on_addition` failed in function `f`, at a IAdd: invalid digit found in string"
    ]
    .assert_eq(&run_and_get_error(pipeline![fail_on_addition]).to_string());
    assert_eq!(
        run_and_get_error(pipeline![fail_on_module]).to_string(),
        "pass `fail_on_module` failed: no"
    );
}

#[test]
fn forms_of_the_input_are_checked_at_run_time() {
    #[function_pass(requires(deref_modes))]
    fn reads_modes(_b: &mut Editor) {}
    #[instr_pass(matches(DerefVar))]
    fn break_modes(b: &mut Editor, instr: Instr) {
        b.set_modes(instr, Modes::SHARED);
    }
    let mut module = parse_module("var @a: Private u32; fn @f() {; CopyMemory @a, @a; Return; }");
    assert_eq!(
        pipeline![requires(no_copies)].run(&mut module),
        Err(PassError::MissingForms(Forms::NO_COPIES))
    );
    assert_eq!(
        pipeline![reads_modes, break_modes].run(&mut module),
        Ok(true)
    );
    assert_eq!(
        pipeline![reads_modes].run(&mut module),
        Err(PassError::MissingForms(Forms::DEREF_MODES))
    );
}

#[test]
fn a_repeat_stops_early_on_a_long_chain_and_a_fixpoint_does_not() {
    #[function_pass]
    fn remove_last_not(b: &mut Editor) {
        if let Some(last) = b
            .get_prev_instr(b.get_jump(b.get_entry_block()))
            .filter(|&last| b.get_op(last) == Op::Not)
        {
            b.replace_instr(last, b.get_arg(last, 0));
        }
    }
    let count_remaining = |pipeline: Pipeline, length: usize| {
        let chain: String = (0..length)
            .map(|index| format!("%x{} = Not %x{index}; ", index + 1))
            .collect();
        let mut module = parse_module(&format!(
            "fn @f(%x0: u32) -> u32 {{; {chain}ReturnValue %x{length}; }}"
        ));
        create_unvalidated_manager(pipeline)
            .run(&mut module)
            .unwrap();
        module.count_instrs() - 2
    };
    assert_eq!(count_remaining(pipeline![repeat(remove_last_not)], 500), 0);
    assert!((4_000..4_900).contains(&count_remaining(
        pipeline![repeat(repeat(remove_last_not))],
        5_000
    )));
    assert!((4_000..4_900).contains(&count_remaining(
        pipeline![repeat(fixpoint(remove_last_not))],
        5_000
    )));
    assert_eq!(
        count_remaining(pipeline![fixpoint(repeat(remove_last_not))], 5_000),
        0
    );
}

/// Schedules the passes of this crate as it would standard ones.
fn create_unvalidated_manager(pipeline: shadewright_ir::pass::Pipeline) -> PassManager {
    let mut builder = shadewright_ir::manager::PipelineBuilder::default();
    builder.trust_all_passes().push(pipeline);
    builder.build().unwrap()
}
