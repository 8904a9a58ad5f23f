//! Each contract violation of a pass, and `--check` naming that pass. Violations by editor methods
//! are tested in `src/manager`.

use crate::prelude::*;
use shadewright_ir::pass::Pipeline;

fn get_check_error(pipeline: Pipeline) -> String {
    let mut module = parse_module(
        "var @a: Private u32; var @b: Private u32
         fn @f(%x: u32) -> u32 {; CopyMemory @a, @b; %one = Not %x; %two = IAdd %one, 1u; ReturnValue %two; }",
    );
    PassManager::new(pipeline)
        .run_checked(&mut module)
        .unwrap_err()
        .to_string()
}

#[instr_pass]
fn set_mistyped_operand(b: &mut Editor, instr: Instr) {
    if let IAdd(_, 2) = instr {
        b.set_operand(instr, 1, b.intern_bool(true));
    }
}

#[instr_pass]
fn increment_addend(b: &mut Editor, instr: Instr) {
    if let IAdd(_, 1) = instr {
        b.set_operand(instr, 1, b.intern_uint(2));
    }
}

#[test]
fn invalid_ir_is_attributed_to_one_pass_even_in_a_fused_traversal() {
    let unfused_error = get_check_error(pipeline![increment_addend, set_mistyped_operand]);
    expect!["check failed after `set_mistyped_operand`: the IR is not valid: in function @f, at `%two: u32 = IAdd %one, true`: operand 1 cannot be of type bool"].assert_eq(&unfused_error);
    assert_eq!(
        get_check_error(pipeline![fixpoint(increment_addend, set_mistyped_operand)]),
        unfused_error
    );
}

#[test]
fn a_use_before_its_definition_is_rejected() {
    #[instr_pass(matches(Not))]
    fn move_to_block_end(b: &mut Editor, instr: Instr) {
        b.set_cursor_at_end(b.block_of(instr));
        b.move_to_cursor(instr);
    }
    expect!["check failed after `move_to_block_end`: the IR is not valid: in function @f, at `%two: u32 = IAdd %one, 1u`: the definition of operand 0 does not dominate this use"].assert_eq(&get_check_error(pipeline![move_to_block_end]));
}

#[test]
fn a_form_that_is_not_ensured_is_rejected() {
    #[function_pass(ensures(no_copies))]
    fn claim_no_copies(_b: &mut Editor) {}
    expect![
        "check failed after `claim_no_copies`: it ensures `no_copies`, but the module is not in that form"
    ]
    .assert_eq(&get_check_error(pipeline![claim_no_copies]));
}

#[test]
fn an_incomplete_opcode_set_is_rejected() {
    #[instr_pass(matches(FAdd))]
    fn relax_every_instr(b: &mut Editor, instr: Instr) {
        b.set_flags(instr, Flags::RELAXED);
    }
    expect!["check failed after `relax_every_instr`: it would have changed function `f`, where it was skipped; does it depend on instructions that it does not match?"].assert_eq(&get_check_error(pipeline![relax_every_instr]));
}

#[test]
fn a_false_idempotence_claim_is_rejected() {
    #[instr_pass(idempotent)]
    fn increment_always(b: &mut Editor, instr: Instr) {
        if let IAdd(_, Uint(addend)) = instr {
            b.set_operand(instr, 1, b.intern_uint(addend as u32 + 1));
        }
    }
    expect!["check failed after `increment_always`: it claims to be idempotent, but a second run changes function `f`"]
        .assert_eq(&get_check_error(pipeline![increment_always]));
}

#[test]
fn checking_does_not_change_the_output() {
    #[instr_pass]
    fn replace_self_addition(b: &mut Editor, instr: Instr) {
        if let IAdd(x, x) = instr {
            b.replace_with(b.imul(x, b.intern_uint(2)));
        }
    }
    let manager = PassManager::new(pipeline![fixpoint(increment_addend, replace_self_addition)]);
    for mut unchecked in crate::random::generate_modules(20) {
        let mut checked = unchecked.clone();
        assert_eq!(
            manager.run(&mut unchecked),
            manager.run_checked(&mut checked)
        );
        assert_eq!(
            shadewright_ir::spirv::write(&unchecked).unwrap(),
            shadewright_ir::spirv::write(&checked).unwrap()
        );
    }
}
