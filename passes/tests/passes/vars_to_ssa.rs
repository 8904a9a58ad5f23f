use shadewright::passes::vars_to_ssa;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn builds_only_the_phis_that_a_load_needs() {
    check(
        &vars_to_ssa,
        "fn @f(%c: bool) -> u32 {
         ^a:
           var %read: u32
           var %unread: u32
           Store %read, 1u
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           Store %read, 2u
           Store %unread, 3u
           Branch ^c
         ^c:
           %r = Load %read
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%c: bool) -> u32 {
            ^a:
              BranchConditional %c, ^b, ^c merge ^c
            ^b:
              Branch ^c
            ^c:
              %0: u32 = Phi 1u ^a, 2u ^b
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn writes_one_component_of_a_vector() {
    check(
        &vars_to_ssa,
        "fn @f(%v: vec3<f32>, %s: f32) -> vec3<f32> {
           var %l: vec3<f32>
           Store %l, %v
           %y = DerefArray %l, 1u
           Store %y, %s
           %r = Load %l
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec3<f32>, %s: f32) -> vec3<f32> {
              %0: vec3<f32> = CompositeInsert %s, %v, 1
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn does_not_promote_an_array_with_a_dynamic_index() {
    check_unchanged(
        &vars_to_ssa,
        "fn @f(%i: u32) -> u32 {
           var %a: array<u32, 2> = array<u32, 2>(3u, 4u)
           %k = BitwiseAnd %i, 1u
           %p = DerefArray %a, %k
           %r = Load %p
           ReturnValue %r
         }",
    );
}

#[test]
fn does_not_promote_a_variable_with_a_volatile_access() {
    check_unchanged(
        &vars_to_ssa,
        "fn @f() -> u32 {
           var %l: u32
           Store %l, 1u
           %r = Load %l, Volatile
           ReturnValue %r
         }",
    );
}
