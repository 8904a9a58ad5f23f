use shadewright::passes::split_vars;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn splits_a_struct_and_its_initializer() {
    check(
        &split_vars,
        "@S = struct { a: u32, b: f32 }
         fn @f(%x: u32) -> @S {
           var %s: @S = @S(1u, 2.0)
           %a = DerefStruct %s, 0
           Store %a, %x
           %r = Load %s
           ReturnValue %r
         }",
        expect![[r#"
            @S = struct {
              a: u32,
              b: f32,
            }

            fn @f(%x: u32) -> @S {
              var %s: f32 = 2.0
              var %s#2: u32 = 1u
              Store %s#2, %x
              %0: u32 = Load %s#2
              %1: f32 = Load %s
              %2: @S = CompositeConstruct %0, %1
              ReturnValue %2
            }
        "#]],
    );
}

#[test]
fn does_not_split_an_array_with_a_dynamic_index() {
    check_unchanged(
        &split_vars,
        "fn @f(%i: u32) -> array<u32, 2> {
           var %a: array<u32, 2> = array<u32, 2>(3u, 4u)
           %k = BitwiseAnd %i, 1u
           %p = DerefArray %a, %k
           Store %p, 5u
           %r = Load %a
           ReturnValue %r
         }",
    );
}
