//! Loop nests and trip counts.

use crate::prelude::*;
use crate::random::Random;

/// A loop with the 8-bit induction variable `%i` and update `%next`, which runs while `%condition`.
fn build_counted_loop(initial: u8, update: &str, test: &str, body: &str) -> Module {
    parse_module(&format!(
        "fn @f(%c: bool, %n: u8) {{
         ^top:; Branch ^head
         ^head:; %i = Phi u8({initial}) ^top, %next ^latch; %next = {update}; %condition = {test}
           BranchConditional %condition, ^body, ^end merge ^end continue ^latch Unroll
         ^body:; {body}
         ^latch:; Branch ^head
         ^end:; Return
         }}"
    ))
}

fn get_only_loop(module: &Module) -> &Loop {
    let [only] = get_last_function(module).loop_analysis().get_loops() else {
        panic!("expected exactly one loop")
    };
    only
}

#[test]
fn describes_a_counted_loop() {
    let module = build_counted_loop(2, "IAdd u8(3), %i", "ULessThan %i, u8(12)", "Branch ^latch");
    let ir = get_last_function(&module);
    let loop_info = get_only_loop(&module);
    assert_eq!(
        [loop_info.header, loop_info.latch, loop_info.merge],
        ["head", "latch", "end"].map(|name| find_block(ir, name))
    );
    assert_eq!(
        (loop_info.trip_count, loop_info.cost, loop_info.loop_control),
        (TripCount::Exact(4), 2, LoopControl::Unroll)
    );
    let [
        Induction {
            phi,
            initial,
            update,
            step,
        },
    ] = loop_info.inductions[..]
    else {
        panic!("{loop_info:?}")
    };
    assert_eq!(
        (phi, update, ir.get_bits(initial), ir.get_bits(step)),
        (
            find_value(ir, "i"),
            find_value(ir, "next"),
            Some(2),
            Some(3)
        )
    );
}

#[test]
fn a_second_exit_gives_an_upper_bound_and_an_unknown_limit_gives_none() {
    let get_trip_count = |limit, body| {
        get_only_loop(&build_counted_loop(
            0,
            "IAdd %i, u8(1)",
            &format!("ULessThan %i, {limit}"),
            body,
        ))
        .trip_count
    };
    assert_eq!(
        get_trip_count("u8(5)", "BranchConditional %c, ^end, ^latch"),
        TripCount::AtMost(5)
    );
    let returns =
        "BranchConditional %c, ^exit, ^merge merge ^merge; ^exit:; Return; ^merge:; Branch ^latch";
    assert_eq!(get_trip_count("u8(5)", returns), TripCount::AtMost(5));
    assert_eq!(get_trip_count("%n", "Branch ^latch"), TripCount::Unknown);
}

#[test]
fn trip_counts_match_loop_simulation() {
    type Row<T> = (&'static str, fn(u8, u8) -> T);
    let updates: [Row<u8>; 3] = [
        ("IAdd", u8::wrapping_add),
        ("ISub", u8::wrapping_sub),
        ("IMul", u8::wrapping_mul),
    ];
    let tests: [Row<bool>; 6] = [
        ("ULessThan", |x, y| x < y),
        ("UGreaterThanEqual", |x, y| x >= y),
        ("SLessThanEqual", |x, y| x as i8 <= y as i8),
        ("SGreaterThan", |x, y| x as i8 > y as i8),
        ("INotEqual", |x, y| x != y),
        ("IEqual", |x, y| x == y),
    ];
    let mut random = Random(1);
    let mut known_count = 0;
    for _ in 0..1500 {
        let (update_name, apply_update) = random.select_item(updates).unwrap();
        let (test_name, apply_test) = random.select_item(tests).unwrap();
        let [initial, step, limit] =
            [256, [4, 256][random.next_below(2)], 256].map(|count| random.next_below(count) as u8);
        let tests_next = random.next_below(2) == 0;
        let is_swapped = random.next_below(2) == 0;
        let mut operands = [
            if tests_next { "%next" } else { "%i" }.to_string(),
            format!("u8({limit})"),
        ];
        operands.rotate_left(is_swapped.into());
        let update_text = format!("{update_name} %i, u8({step})");
        let test_text = format!("{test_name} {}", operands.join(", "));

        let counters =
            std::iter::successors(Some(initial), |&counter| Some(apply_update(counter, step)))
                .skip(tests_next.into());
        let actual = counters.take(600).position(|counter| {
            !if is_swapped {
                apply_test(limit, counter)
            } else {
                apply_test(counter, limit)
            }
        });
        let trip_count = get_only_loop(&build_counted_loop(
            initial,
            &update_text,
            &test_text,
            "Branch ^latch",
        ))
        .trip_count;
        if trip_count != TripCount::Unknown {
            let actual = actual.map(|count| TripCount::Exact(count as u64));
            assert_eq!(
                Some(trip_count),
                actual,
                "from {initial} by {update_text} while {test_text}"
            );
            known_count += 1;
        }
    }
    assert!(
        known_count > 1000,
        "only {known_count} loops have a known trip count"
    );
}

#[test]
fn loop_nests_match_the_constructs() {
    let mut total_depth = 0;
    for module in crate::random::generate_modules(40) {
        let ir = get_last_function(&module);
        let loops = ir.loop_analysis().get_loops();
        let index = ir.block_index();
        let iter_enclosing_loops = |block| {
            loops
                .iter()
                .filter(move |outer| index.is_between(block, outer.header, outer.merge))
        };
        assert_eq!(
            loops.len(),
            ir.iter_all_blocks()
                .filter(|&block| ir.is_loop_header(block))
                .count()
        );
        for block in ir.iter_all_blocks() {
            assert_eq!(
                ir.loop_analysis().get_innermost_loop(block),
                iter_enclosing_loops(block).next_back()
            );
        }
        for loop_info in loops {
            assert_eq!(
                loop_info.parent,
                iter_enclosing_loops(loop_info.header)
                    .nth_back(1)
                    .map(|outer| outer.header)
            );
            assert_eq!(
                loop_info.depth as usize,
                iter_enclosing_loops(loop_info.header).count() - 1
            );
            assert_eq!(
                loop_info.has_inner_loop,
                loops
                    .iter()
                    .any(|inner| inner.parent == Some(loop_info.header))
            );
            assert_eq!(loop_info.trip_count.get_upper_bound(), Some(4));
            total_depth += loop_info.depth;
        }
    }
    assert!(total_depth > 0);
}
