//! Each row of the effect table, against random edits.

use crate::prelude::*;
use crate::random::{self, Random};
use std::sync::Arc;

type Edit = fn(&mut Editor<'_, AllEffects>, &mut Random) -> Option<()>;

fn select_instr(b: &Editor<'_, AllEffects>, random: &mut Random, ops: &[Op]) -> Option<Instr> {
    random.select_item(
        b.iter_all_instrs()
            .filter(|&instr| ops.contains(&b.get_op(instr))),
    )
}

/// Asserts that `edits`, which have `effect`, keep the analyses that the table lists cached and
/// valid. Returns the analyses that some edit actually invalidated.
fn check_effect_row(effect: Effects, edits: &[Edit]) -> Analyses {
    let mut invalidated = Analyses::empty();
    let mut effective_edit_count = 0;
    for (seed, module) in (0..).zip(random::generate_modules(30)) {
        let func = get_last_function(&module).get_func();
        let mut random = Random(seed);
        let mut state = EditState::new(module);
        state.enter_function(func);
        for edit in edits.iter().cycle().take(8) {
            state.as_view().compute_all_analyses();
            let ir = state.as_view();
            let blocks = Arc::clone(ir.block_index());
            let tree = ir.dominance().clone();
            let live = ir.live_defs().clone();
            let order = ir.instr_index().clone();
            let loops = ir.loop_analysis().clone();
            let divergence = ir.divergence().clone();

            edit(&mut state.get_editor(), &mut random);
            let recorded = state.take_effects() - Effects::CHANGES_MODE;
            let ir = state.as_view();
            if recorded.is_empty() {
                assert_eq!(ir.get_cached_analyses(), Analyses::all());
            } else {
                assert!(recorded.contains(effect), "seed {seed}: {recorded:?}");
                assert_eq!(
                    ir.get_cached_analyses(),
                    effect.get_preserved_analyses(),
                    "seed {seed}"
                );
                effective_edit_count += 1;
            }
            assert_eq!(ir.find_stale_analyses(), [""; 0], "seed {seed}");
            invalidated |= get_id_if_stale(&*blocks, ir)
                | get_id_if_stale(&*tree, ir)
                | get_id_if_stale(&*live, ir);
            invalidated |= get_id_if_stale(&*order, ir)
                | get_id_if_stale(&*loops, ir)
                | get_id_if_stale(&*divergence, ir);
        }
    }
    assert!(
        effective_edit_count >= 30,
        "only {effective_edit_count} edits changed the module"
    );
    invalidated
}

fn get_id_if_stale<A: Analysis>(old: &A, ir: View<'_>) -> Analyses {
    if old.is_valid_for(ir) {
        Analyses::empty()
    } else {
        A::ID
    }
}

#[test]
fn declare_effect_matches_its_table_row() {
    let edits: [Edit; 2] = [
        |b, random| {
            b.intern_uint(random.next_below(1000) as u32);
            Some(())
        },
        |b, _| {
            b.add_variable(StorageClass::Private, Type::BOOL);
            Some(())
        },
    ];
    assert_eq!(
        check_effect_row(Effects::DECLARE, &edits),
        Effects::DECLARE.get_invalidated_analyses()
    );
}

/// As in NIR, two rows invalidate `loop_analysis`, although it does not depend on modes.
fn get_invalidated_except_loop_analysis(effect: Effects) -> Analyses {
    effect.get_invalidated_analyses() - Analyses::LOOP_ANALYSIS
}

#[test]
fn attributes_effect_matches_its_table_row() {
    let edits: [Edit; 2] = [
        |b, random| {
            select_instr(b, random, &[Op::IAdd])
                .map(|instr| b.set_flags(instr, b.flags(instr) ^ Flags::RELAXED))
        },
        |b, random| {
            b.set_modes(
                select_instr(b, random, &[Op::DerefVar])?,
                random.select_item([Modes::SHARED, Modes::PRIVATE])?,
            );
            Some(())
        },
    ];
    assert_eq!(
        check_effect_row(Effects::ATTRIBUTES, &edits),
        get_invalidated_except_loop_analysis(Effects::ATTRIBUTES)
    );
}

#[test]
fn variables_effect_matches_its_table_row() {
    let edits: [Edit; 2] = [
        |b, random| {
            b.set_decoration(
                random.select_item(b.get_globals().iter_variables())?,
                None,
                Decoration::Volatile,
                &[],
            );
            Some(())
        },
        |b, random| {
            b.set_mode(
                random.select_item(b.get_globals().iter_variables())?,
                random.select_item([Modes::SHARED, Modes::PRIVATE])?,
            );
            Some(())
        },
    ];
    assert_eq!(
        check_effect_row(Effects::VARIABLES, &edits),
        get_invalidated_except_loop_analysis(Effects::VARIABLES)
    );
}

#[test]
fn remove_effect_matches_its_table_row() {
    let edit: Edit = |b, random| {
        let unused = random.select_item(
            b.iter_all_instrs()
                .filter(|&instr| !b.is_used(instr) && b.get_next_instr(instr).is_some()),
        );
        unused.map(|instr| b.remove(instr))
    };
    assert_eq!(
        check_effect_row(Effects::REMOVE, &[edit]),
        Effects::REMOVE.get_invalidated_analyses()
    );
}

#[test]
fn operands_effect_matches_its_table_row() {
    let edits: [Edit; 3] = [
        |b, random| {
            let instr = select_instr(b, random, &[Op::IAdd, Op::ULessThan])?;
            let constant = b.intern_uint(2);
            b.set_operand(instr, random.next_below(2), constant);
            Some(())
        },
        |b, random| {
            select_instr(b, random, &[Op::IAdd])
                .map(|instr| b.replace_uses(instr, b.get_arg(instr, 0)))
        },
        |b, random| {
            let instr = select_instr(b, random, &[Op::IAdd])?;
            let swapped = [1, 0].map(|position| b.get_operands(instr)[position]);
            b.rewrite_instr(instr, Op::ISub, &swapped);
            Some(())
        },
    ];
    assert_eq!(
        check_effect_row(Effects::OPERANDS, &edits),
        Effects::OPERANDS.get_invalidated_analyses()
    );
}

#[test]
fn insert_effect_matches_its_table_row() {
    let edits: [Edit; 2] = [
        |b, random| {
            let source = select_instr(b, random, &[Op::Load])?;
            let block = random.select_item(b.iter_all_blocks())?;
            b.set_cursor_at_end(block);
            b.not(source);
            Some(())
        },
        |b, random| {
            let store = select_instr(b, random, &[Op::Store])?;
            b.set_cursor_at_end(
                random.select_item(b.dominance().get_subtree(b.block_of(store)).iter().copied())?,
            );
            b.move_to_cursor(store);
            Some(())
        },
    ];
    assert_eq!(
        check_effect_row(Effects::INSERT, &edits),
        Effects::INSERT.get_invalidated_analyses()
    );
}

#[test]
fn control_flow_effect_matches_its_table_row() {
    let edits: [Edit; 3] = [
        |b, random| select_instr(b, random, &[Op::Store]).map(|instr| _ = b.split_block(instr)),
        |b, random| {
            let instr = select_instr(b, random, &[Op::Store])?;
            let condition = b.intern_bool(true);
            b.set_cursor_before(instr);
            b.insert_if(condition);
            Some(())
        },
        |b, random| {
            random
                .select_item(b.iter_all_blocks())
                .map(|block| _ = b.join_blocks(block))
        },
    ];
    assert_eq!(
        check_effect_row(Effects::CONTROL_FLOW, &edits),
        Effects::CONTROL_FLOW.get_invalidated_analyses()
    );
}

#[test]
fn only_a_change_to_variables_invalidates_other_functions() {
    let module =
        parse_module("var @v: Private u32; fn @f() {; Load @v; Return; }; fn @g() {; Return; }");
    let [first, second] = module.iter_functions().collect::<Vec<_>>()[..] else {
        unreachable!()
    };
    module.get_view(second).compute_all_analyses();
    let mut state = EditState::new(module);
    let mut b = state.get_editor::<AllEffects>();
    b.enter(first);
    b.split_block(b.get_jump(b.get_entry_block()));
    assert_eq!(
        b.get_function_view(second).get_cached_analyses(),
        Analyses::all()
    );
    let var = b.get_globals().iter_variables().next().unwrap();
    for mode in [Modes::SHARED, Modes::PRIVATE] {
        b.set_mode(var, mode);
        assert_eq!(
            b.get_function_view(second).get_cached_analyses(),
            Effects::VARIABLES.get_preserved_analyses()
        );
        b.get_function_view(second).compute_all_analyses();
    }
    b.enter(second);
    b.set_mode(var, Modes::SHARED);
    b.as_view().compute_all_analyses();
    b.enter(first);
    b.set_mode(var, Modes::PRIVATE);
    assert_eq!(
        b.get_function_view(second).get_cached_analyses(),
        Effects::VARIABLES.get_preserved_analyses()
    );
}
