use crate::memory::build_source;
use shadewright::deref::{Alias, Places, compare};
use shadewright::passes::remove_dead_derefs;
use shadewright::prelude::*;
use shadewright::testing::Test;
use shadewright::{random, text};

/// Compares the deref paths `first` and `second`, which may use the values that `prologue` defines.
fn compare_paths(prologue: &str, first: &str, second: &str) -> Alias {
    let module = text::parse(&build_source(&format!(
        "{prologue}; PtrEqual {first}, {second}"
    )))
    .unwrap();
    let ir = module.get_view(module.iter_functions().last().unwrap());
    let pair = ir
        .iter_all_instrs()
        .find(|&instr| ir.get_op(instr) == Op::PtrEqual)
        .unwrap();
    let first = ir.get_arg(pair, 0);
    let second = ir.get_arg(pair, 1);
    let reversed = match compare(ir, second, first) {
        Alias::Contains => Alias::Inside,
        Alias::Inside => Alias::Contains,
        symmetric => symmetric,
    };
    assert_eq!(compare(ir, first, second), reversed);
    reversed
}

#[track_caller]
fn assert_aliasing(prologue: &str, cases: &[(&str, &str, Alias)]) {
    for &(first, second, expected) in cases {
        assert_eq!(
            compare_paths(prologue, first, second),
            expected,
            "{first} and {second}"
        );
    }
}

#[test]
fn modes_are_disjoint_except_buffers_and_physical_memory() {
    let prologue = "%p: ptr<PhysicalStorageBuffer, u32> = ConvertUToPtr u64(64)";
    assert_aliasing(
        prologue,
        &[
            ("@g", "@shared", Alias::Disjoint),
            ("%p", "@g", Alias::Disjoint),
            ("%p", "@one.0", Alias::May),
        ],
    );
}

#[test]
fn a_computed_root_may_alias_any_other_root() {
    let prologue =
        "%p = Select %c, @g, @h; %q: ptr<PhysicalStorageBuffer, u32> = ConvertUToPtr u64(64)";
    assert_aliasing(
        prologue,
        &[
            ("%p", "@k", Alias::May),
            ("%p", "%p", Alias::Equal),
            ("%q", "@restrict.0", Alias::May),
        ],
    );
}

#[test]
fn variables_are_disjoint_except_buffers_and_workgroup_blocks() {
    assert_aliasing(
        "",
        &[
            ("@g", "@h", Alias::Disjoint),
            ("@tile", "@overlay", Alias::May),
            ("@one.0", "@two.1", Alias::May),
            ("@one.0", "@restrict.0", Alias::Disjoint),
            ("@aliased.0", "@restrict.1", Alias::May),
            ("@buffer_array[0u].0", "@buffer_array[1u].1", Alias::May),
            (
                "@buffer_array[%i].0",
                "@buffer_array[%i].1",
                Alias::Disjoint,
            ),
            (
                "@restrict_array[0u].0",
                "@restrict_array[1u].0",
                Alias::Disjoint,
            ),
            ("@restrict_array[%i].0", "@restrict_array[1u].0", Alias::May),
        ],
    );
}

#[test]
fn casts_and_offsets_affect_aliasing_only_after_the_common_prefix() {
    let prologue = "%same = DerefCast @one; %cast: ptr<StorageBuffer, @Pair> = DerefCast @one; %next = DerefPtrAsArray %cast, %i";
    assert_aliasing(
        prologue,
        &[
            ("%same.0", "@one.0", Alias::Equal),
            ("%cast.0", "@one.1", Alias::May),
            ("%cast.0", "%cast.1", Alias::Disjoint),
            ("%next.0", "%cast.1", Alias::May),
            ("%next.0", "%next.1", Alias::Disjoint),
        ],
    );
}

#[test]
fn paths_are_compared_deref_by_deref() {
    assert_aliasing(
        "",
        &[
            ("@a[0u]", "@a[1u]", Alias::Disjoint),
            ("@a[1i]", "@a[1u]", Alias::Equal),
            ("@a[%i]", "@a[%i]", Alias::Equal),
            ("@a[%i]", "@a[%j]", Alias::May),
            ("@a[*]", "@a[%j]", Alias::Contains),
            ("@a[*]", "@a", Alias::Inside),
            ("@structs[%i].0", "@structs[%j].1", Alias::Disjoint),
            ("@structs[*].0", "@structs[0u]", Alias::May),
        ],
    );
}

#[test]
fn location_index_is_consistent_with_pairwise_comparison() {
    let mut counts = [0; 2];
    for module in (0..40).map(random::module) {
        for ir in module.iter_functions().map(|func| module.get_view(func)) {
            let is_writable = |&instr: &Instr| {
                ir.get_op(instr).get_kind() == Kind::Deref
                    && !Modes::READ_ONLY.contains(ir.get_modes(instr))
            };
            let derefs: Vec<Value> = ir
                .iter_all_instrs()
                .filter(is_writable)
                .take(60)
                .map(Value::from)
                .collect();
            let mut locations = Places::default();
            for &written in &derefs {
                let location = locations.get_location(ir, written);
                locations.record_clobber(location);
                for &read in &derefs {
                    let location = locations.get_location(ir, read);
                    let is_clobbered =
                        locations.get_last_clobber(location) == locations.get_current_version();
                    assert!(is_clobbered || compare(ir, written, read) == Alias::Disjoint);
                    counts[usize::from(is_clobbered)] += 1;
                }
            }
        }
    }
    assert!(counts[0] > counts[1] && counts[1] > 1000, "{counts:?}");
}

#[test]
fn dead_derefs_are_removed_with_their_otherwise_unused_parents() {
    let module = Test::new(
        &remove_dead_derefs,
        &build_source("%dead = DerefStruct @one.4[%i], 0; %r0 = Load @a[%j]"),
    )
    .output();
    let ir = module.get_view(module.iter_functions().last().unwrap());
    assert_eq!(
        ir.iter_all_instrs()
            .filter(|&instr| ir.get_op(instr).get_kind() == Kind::Deref)
            .count(),
        2
    );
    assert_eq!(
        ir.iter_all_instrs()
            .filter(|&instr| ir.get_op(instr) == Op::BitwiseAnd)
            .count(),
        2
    );
}
