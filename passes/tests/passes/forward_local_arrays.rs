use shadewright::passes::forward_local_arrays;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn converts_constant_stores_to_an_initializer() {
    check(
        "forward_local_arrays, dead_code",
        "fn @f(%i: u32) -> u32 {
           var %a: array<u32, 2>
           %p = DerefArray %a, 0u
           Store %p, 3u
           %q = DerefArray %a, 1u
           Store %q, 4u
           %k = BitwiseAnd %i, 1u
           %e = DerefArray %a, %k
           %r = Load %e
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%i: u32) -> u32 {
              var %a: array<u32, 2> = array<u32, 2>(3u, 4u)
              %k: u32 = BitwiseAnd %i, 1u
              %e: ptr<Function, u32> = DerefArray %a, %k
              %r: u32 = Load %e
              ReturnValue %r
            }
        "#]],
    );
}

#[test]
fn reads_an_input_instead_of_its_copy() {
    check(
        "forward_local_arrays, dead_code",
        "var @i: Input array<f32, 2> [Location 0]
         fn @f(%i: u32) -> f32 {
           var %a: array<f32, 2>
           %all = Load @i
           Store %a, %all
           %k = BitwiseAnd %i, 1u
           %e = DerefArray %a, %k
           %r = Load %e
           ReturnValue %r
         }",
        expect![[r#"
            var @i: Input array<f32, 2> [Location 0]

            fn @f(%i: u32) -> f32 {
              %k: u32 = BitwiseAnd %i, 1u
              %0: ptr<Input, f32> = DerefArray @i, %k
              %1: f32 = Load %0
              ReturnValue %1
            }
        "#]],
    );
}

#[test]
fn preserves_a_copy_of_writable_memory() {
    check_unchanged(
        &forward_local_arrays,
        "var @m: Private array<u32, 2> = array<u32, 2>(3u, 4u)
         fn @f(%i: u32) -> u32 {
           var %a: array<u32, 2>
           %all = Load @m
           Store %a, %all
           Store @m, array<u32, 2>(5u, 6u)
           %k = BitwiseAnd %i, 1u
           %e = DerefArray %a, %k
           %r = Load %e
           ReturnValue %r
         }",
    );
}
