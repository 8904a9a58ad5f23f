use crate::memory::assert_remaining_accesses;
use shadewright::passes::dead_write_vars;

#[track_caller]
fn check_accesses(body: &str, expected: &str) {
    assert_remaining_accesses(&dead_write_vars, body, expected);
}

#[test]
fn overwritten_stores_and_copies_are_removed() {
    check_accesses(
        "Store @one.0, %x; Store @two.0, %x; Store @one.0, %y",
        "S@two.0 S@one.0",
    );
    check_accesses("CopyMemory @out, @g; Store @out, %y", "S@out");
    check_accesses("Store @a[%i], %x; CopyMemory @a, @b", "C@a<@b");
    check_accesses(
        "Store @structs[%i].0, %x; Store @structs[%i].1, %x; CopyMemory @structs[*].0, @b[*]",
        "S@structs[%i].1 C@structs[*].0<@b[*]",
    );
    check_accesses("Store @a[%i], %x; Store @a[%j], %y", "S@a[%i] S@a[%j]");
}

#[test]
fn a_vector_is_dead_once_each_component_is() {
    check_accesses(
        "Store @color, %xy; Store @color[0u], %x; Store @color[1u], %y",
        "S@color[0] S@color[1]",
    );
    check_accesses(
        "Store @color, %xy; Store @color[0u], %x",
        "S@color S@color[0]",
    );
    check_accesses("Store @color[0u], %x; Store @color, %xy", "S@color");
}

#[test]
fn a_possible_read_preserves_a_store() {
    let build_body =
        |path: &str, between: &str| format!("Store {path}, %x; {between}; Store {path}, %y");
    check_accesses(
        &build_body("@one.0", "%r0 = Load @two.1"),
        "S@one.0 L@two.1 S@one.0",
    );
    check_accesses(
        &build_body("@one.0", "%r0 = Load @one.1"),
        "L@one.1 S@one.0",
    );
    check_accesses(
        &build_body("@one.0", "MemoryBarrier 1u, 68u"),
        "S@one.0 S@one.0",
    );
    check_accesses(&build_body("@one.0", "MemoryBarrier 1u, 66u"), "S@one.0");
    check_accesses(
        &build_body("@one.0", "DemoteToHelperInvocation"),
        "S@one.0 S@one.0",
    );
    check_accesses(
        &build_body("@one.0", "AtomicIAdd @one.0, 1u, 0u, %y"),
        "S@one.0 S@one.0",
    );
    check_accesses(&build_body("@out", "EmitVertex"), "S@out S@out");
    check_accesses(
        &build_body("@out", "ControlBarrier 2u, 4u, 0u"),
        "S@out S@out",
    );
    check_accesses(&build_body("@g", "FunctionCall @callee"), "S@g S@g");
    check_accesses(&build_body("@g", "CopyMemory @out, @g"), "S@g C@out<@g S@g");
    check_accesses(
        &build_body(
            "@out",
            "BranchConditional %c, ^leave, ^on merge ^on; ^leave:; ReturnValue 0u; ^on:",
        ),
        "S@out S@out",
    );
}

#[test]
fn volatile_and_coherent_stores_and_adjacent_stores_are_preserved() {
    check_accesses(
        "Store @g, %x; Store @g, %y, Volatile; Store @g, %x",
        "S@g S@g S@g",
    );
    check_accesses(
        "Store @coherent.0, %x; Store @coherent.0, %y",
        "S@coherent.0 S@coherent.0",
    );
}
