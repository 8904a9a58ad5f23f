use shadewright::passes::remove_sign_casts;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn removes_casts_around_a_sign_agnostic_opcode() {
    check(
        "fixpoint(remove_sign_casts, remove_unused)",
        "fn @f(%x: i32) -> i32 {
           %u: u32 = Bitcast %x
           %s = IMul %u, 1u
           %r: i32 = Bitcast %s
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%x: i32) -> i32 {
              %s: i32 = IMul %x, 1u
              ReturnValue %s
            }
        "#]],
    );
}

#[test]
fn keeps_the_casts_of_an_unsigned_division() {
    check_unchanged(
        &remove_sign_casts,
        "fn @f(%x: i32) -> i32 {
           %u: u32 = Bitcast %x
           %s = UDiv %u, 3u
           %r: i32 = Bitcast %s
           ReturnValue %r
         }",
    );
}
