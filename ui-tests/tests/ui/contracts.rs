//! The effects, opcodes and analyses that are derived from a body.

use shadewright::prelude::*;
use shadewright::testing::{Test, check, expect};
use shadewright_ui_tests::build_double;
use std::collections::BTreeSet;

const REPLACE_EFFECTS: Effects = Effects::INSERT
    .union(Effects::OPERANDS)
    .union(Effects::REMOVE);

#[instr_pass(preserves(dominance))]
fn add_of_negation(b: &mut Editor, instr: Instr) {
    match instr {
        FAdd(x, FNegate(y)) => b.replace_with(b.fsub(x, y)),
        _ => {}
    }
}

#[test]
fn a_peephole_gets_its_effects_opcodes_and_match_depth() {
    assert_eq!(add_of_negation.get_effects(), REPLACE_EFFECTS);
    assert_eq!(
        add_of_negation.get_preserved_analyses(),
        Analyses::BLOCK_INDEX | Analyses::DOMINANCE
    );
    assert_eq!(
        (add_of_negation.matches, add_of_negation.max_match_depth),
        (OpSet::from_ops(&[Op::FAdd]), Some(2))
    );
}

#[test]
fn any_other_shape_of_body_matches_every_opcode() {
    #[instr_pass]
    fn non_empty_fallback(b: &mut Editor, instr: Instr) {
        match instr {
            FAdd(..) => {}
            _ => b.set_flags(instr, Flags::empty()),
        }
    }
    #[instr_pass]
    fn second_statement(b: &mut Editor, instr: Instr) {
        if let CopyObject(x) = instr {
            return b.replace_with(x);
        }
        b.set_flags(instr, Flags::empty());
    }
    assert_eq!(
        [non_empty_fallback.matches, second_statement.matches],
        [OpSet::ALL; 2]
    );
}

#[test]
fn a_method_of_the_same_name_on_another_type_is_no_edit() {
    #[instr_pass(preserves(live_defs, instr_index))]
    fn record_instrs(_b: &mut Editor, instr: Instr, seen: &mut BTreeSet<Instr>) {
        seen.insert(instr);
        seen.remove(&instr);
    }
    #[function_pass]
    fn shadow_editor(b: &mut Editor) {
        let count = b.instr_count();
        let mut b = vec![count];
        b.insert(0, 1);
        b.remove(1);
    }
    assert_eq!(
        record_instrs.get_effects() | shadow_editor.get_effects(),
        Effects::empty()
    );
}

#[helper]
fn build_quadruple(b: &mut Editor, x: Value) -> Value {
    build_double(b, build_double(b, x))
}

#[instr_pass]
fn multiply_by_adding(b: &mut Editor, instr: Instr) {
    if let FMul(x, 4.0) = instr {
        b.replace_with(build_quadruple(b, x));
    }
}

#[test]
fn effects_propagate_through_helpers_of_other_crates() {
    assert_eq!(multiply_by_adding.get_effects(), REPLACE_EFFECTS);
    check(
        &multiply_by_adding,
        "fn @f(%x: f32) -> f32 {\n %y = FMul 4.0, %x\n ReturnValue %y\n}",
        expect![[r#"
        fn @f(%x: f32) -> f32 {
          %0: f32 = FAdd %x, %x
          %1: f32 = FAdd %0, %0
          ReturnValue %1
        }
    "#]],
    );
}

#[test]
fn helpers_can_recurse_be_generic_and_be_methods() {
    #[helper]
    fn remove_tree(b: &mut Editor, root: impl Into<Value>) {
        if let Some(instr) = root
            .into()
            .as_instr()
            .filter(|&instr| !b.is_used(instr) && !b.is_removed(instr))
        {
            let args: Vec<Value> = b.iter_args(instr).collect();
            b.remove(instr);
            args.into_iter().for_each(|arg| remove_tree(b, arg));
        }
    }
    #[helper(effects(attributes))]
    fn visit_even(b: &mut Editor, instr: Instr, remaining_depth: u32) {
        if remaining_depth > 0 {
            visit_odd(b, instr, remaining_depth - 1)
        }
    }
    #[helper]
    fn visit_odd(b: &mut Editor, instr: Instr, remaining_depth: u32) {
        b.set_flags(instr, Flags::RELAXED);
        visit_even(b, instr, remaining_depth);
    }
    struct Splitter;
    #[helper]
    impl Splitter {
        fn split_before(&self, b: &mut Editor, instr: Instr) {
            b.split_block(instr);
        }
    }
    #[instr_pass]
    fn call_all_helpers(b: &mut Editor, instr: Instr) {
        visit_odd(b, instr, 2);
        Splitter.split_before(b, instr);
        remove_tree(b, instr);
    }
    assert_eq!(
        call_all_helpers.get_effects(),
        Effects::ATTRIBUTES | Effects::CONTROL_FLOW | Effects::REMOVE
    );
}

#[test]
fn edits_in_closures_loops_and_expression_macros_are_found() {
    #[function_pass]
    fn edit_in_nested_scopes(b: &mut Editor) {
        let instrs: Vec<Instr> = b.iter_all_instrs().collect();
        instrs
            .iter()
            .for_each(|&instr| b.set_flags(instr, Flags::empty()));
        for &instr in &instrs {
            assert!(b.split_block(instr) != b.get_entry_block());
        }
    }
    assert_eq!(
        edit_in_nested_scopes.get_effects(),
        Effects::ATTRIBUTES | Effects::CONTROL_FLOW
    );
}

#[test]
fn a_pass_reads_what_it_preserves_and_snapshots_the_rest() {
    #[instr_pass]
    fn read_analyses(b: &mut Editor, instr: Instr, dom: &Dominance, order: Snapshot<InstrIndex>) {
        if dom.get_depth(b.block_of(instr)) > 0 && order.get_index(instr) > 0 {
            b.fneg(instr);
        }
    }
    assert_eq!(
        read_analyses.uses,
        Analyses::DOMINANCE | Analyses::INSTR_INDEX
    );
}

#[test]
fn state_is_reset_for_each_function() {
    #[instr_pass]
    fn number_copies(b: &mut Editor, instr: Instr, count: &mut u32) {
        if let CopyObject(_) = instr {
            *count += 1;
            b.set_operand(instr, 0, b.intern_uint(*count));
        }
    }
    let function = |name| format!("fn @{name}() {{\n CopyObject 0u\n CopyObject 0u\n Return\n}}\n");
    Test::new(&number_copies, &(function("f") + &function("g"))).gives(expect![[r#"
        fn @f() {
          %0: u32 = CopyObject 1u
          %1: u32 = CopyObject 2u
          Return
        }

        fn @g() {
          %0: u32 = CopyObject 1u
          %1: u32 = CopyObject 2u
          Return
        }
    "#]]);
}

#[test]
fn broken_forms_are_derived() {
    #[instr_pass]
    fn build_copies(b: &mut Editor, instr: Instr) {
        if let Store(target, Load(source)) = instr {
            b.copy_memory(target, source);
        }
    }
    assert_eq!(build_copies.get_broken_forms(), Forms::NO_COPIES);
    assert_eq!(add_of_negation.get_broken_forms(), Forms::empty());
}

#[test]
fn passes_of_other_crates_are_found_by_name() {
    let registry = shadewright::linked!(shadewright_ui_tests).unwrap();
    assert_eq!(
        registry.get("foreign_pass"),
        Some(shadewright_ui_tests::foreign_pass.get_info())
    );
    assert_eq!(
        registry.get("add_of_negation"),
        Some(add_of_negation.get_info())
    );
    assert_eq!(
        shadewright::linked!(trybuild).unwrap_err().to_string(),
        "the crate `trybuild` has no passes"
    );
}
