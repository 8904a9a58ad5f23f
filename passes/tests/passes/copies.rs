use crate::memory::{assert_remaining_accesses, build_source};
use shadewright::passes::{find_copies, lower_var_copies, split_var_copies};
use shadewright::prelude::*;
use shadewright::testing::Test;

const FIND_COPIES: &str = "find_copies,fixpoint(remove_unused)";

fn repeat_per_element(line: impl Fn(u32) -> String) -> String {
    (0..4).map(line).collect::<Vec<_>>().join(";")
}

#[test]
fn a_stored_load_is_a_copy_while_the_source_is_unchanged() {
    assert_remaining_accesses(FIND_COPIES, "%t = Load @b; Store @a, %t", "C@a<@b");
    assert_remaining_accesses(
        FIND_COPIES,
        "%t = Load @b; Store @b[%i], %x; Store @a, %t",
        "L@b S@b[%i] S@a",
    );
    assert_remaining_accesses(
        FIND_COPIES,
        "%t = Load @b, Volatile; Store @a, %t",
        "L@b S@a",
    );
}

#[test]
fn a_copy_does_not_read_workgroup_memory_after_its_release() {
    assert_remaining_accesses(FIND_COPIES, "%t = Load @row; Store @a, %t", "C@a<@row");
    assert_remaining_accesses(
        FIND_COPIES,
        "%t = Load @row; MemoryBarrier 2u, 260u; Store @a, %t",
        "L@row S@a",
    );
    let elements = repeat_per_element(|index| {
        format!(
            "%t{index} = Load @row[{index}u]; Store @a[{index}u], %t{index}; MemoryBarrier 2u, 260u"
        )
    });
    Test::new(&find_copies, &build_source(&elements)).changes_nothing();
}

#[test]
fn copies_between_different_layouts_use_wildcards() {
    let body = "%t = Load @one.4; %u: array<@Element, 4> = CopyLogical %t; Store @structs, %u";
    assert_remaining_accesses(
        FIND_COPIES,
        body,
        "C@structs[*].0<@one.4[*].0 C@structs[*].1<@one.4[*].1",
    );
    let loads = repeat_per_element(|index| format!("%e{index} = Load @one.3[{index}u]"));
    assert_remaining_accesses(
        FIND_COPIES,
        &format!(
            "{loads}; %t: array<u32, 4> = CompositeConstruct %e0, %e1, %e2, %e3; Store @a, %t"
        ),
        "C@a[*]<@one.3[*]",
    );
}

#[test]
fn an_array_is_copied_element_by_element() {
    assert_remaining_accesses(
        FIND_COPIES,
        &repeat_per_element(|index| {
            format!("%e{index} = Load @one.3[{index}u]; Store @a[{index}u], %e{index}")
        }),
        "C@a[*]<@one.3[*]",
    );
    let stores = repeat_per_element(|index| {
        format!(
            "%e{index} = CompositeExtract %t, {index}, 1; Store @structs[{index}u].0, %e{index}"
        )
    });
    assert_remaining_accesses(
        FIND_COPIES,
        &format!("%t = Load @one.4; {stores}"),
        "C@structs[*].0<@one.4[*].1",
    );
}

#[test]
fn a_reordered_or_clobbered_sequence_is_not_a_copy() {
    let build_clobbered = |line: &str| {
        repeat_per_element(|index| {
            format!(
                "%e{index} = Load @b[{index}u]; Store @a[{index}u], %e{index}; {}",
                if index == 2 { line } else { "" }
            )
        })
    };
    let reversed = repeat_per_element(|index| {
        format!(
            "%e{index} = Load @b[{}u]; Store @a[{index}u], %e{index}",
            3 - index
        )
    });
    for body in [
        reversed,
        build_clobbered("Store @b[0u], %x"),
        build_clobbered("Store @a[%i], %x"),
    ] {
        Test::new(&find_copies, &build_source(&body)).changes_nothing();
    }
}

#[test]
fn copies_split_into_members_and_wildcards() {
    assert_remaining_accesses(
        &split_var_copies,
        "CopyMemory @restrict.4, @one.4",
        "C@restrict.4[*].0<@one.4[*].0 C@restrict.4[*].1<@one.4[*].1",
    );
    assert_remaining_accesses(
        &split_var_copies,
        "CopyMemory @two.4, @one.4",
        "C@two.4<@one.4",
    );
}

#[test]
fn copies_become_loads_and_stores() {
    assert_remaining_accesses(&lower_var_copies, "CopyMemory @a[*], @b[*]", "L@b S@a");
    let loads = repeat_per_element(|index| format!("L@one.3[{index}]"));
    let stores = repeat_per_element(|index| format!("S@a[{index}]"));
    assert_remaining_accesses(
        &lower_var_copies,
        "CopyMemory @a[*], @one.3[*]",
        &format!("{loads} {stores}").replace(';', " "),
    );
}

#[test]
fn each_side_of_a_lowered_copy_keeps_its_memory_operands() {
    let body = "CopyMemory @one.0, @two.0, MakePointerAvailable|NonPrivatePointer 1u, Aligned 4";
    let module = Test::new(&lower_var_copies, &build_source(body)).output();
    let ir = module.get_view(module.iter_functions().last().unwrap());
    let get_memory_access = |op| {
        ir.get_memory_access(
            ir.iter_all_instrs()
                .find(|&instr| ir.get_op(instr) == op)
                .unwrap(),
        )
    };
    assert_eq!(
        get_memory_access(Op::Store),
        MemoryAccess::MakePointerAvailable | MemoryAccess::NonPrivatePointer
    );
    assert_eq!(get_memory_access(Op::Load), MemoryAccess::Aligned);
}
