use shadewright::testing::{check, expect};

#[test]
fn updates_the_calls_in_an_unreachable_function() {
    check(
        "simplify_parameters",
        r#"EntryPoint GLCompute, @main, "main"
         fn @callee(%unused: u32) {
           Return
         }
         fn @dead() {
           FunctionCall @callee, 1u
           Return
         }
         fn @main() {
           FunctionCall @callee, 2u
           Return
         }"#,
        expect![[r#"
            EntryPoint GLCompute, @main, "main"

            fn @callee() {
              Return
            }

            fn @dead() {
              FunctionCall @callee
              Return
            }

            fn @main() {
              FunctionCall @callee
              Return
            }
        "#]],
    );
}

#[test]
fn drops_unused_and_constant_parameters_and_passes_by_value() {
    check(
        "simplify_parameters, vars_to_ssa",
        r#"EntryPoint Fragment, @main, "main"
         var @i: Input f32 [Location 0]
         var @o: Output f32 [Location 0]
         fn @f(%unused: f32, %scale: f32, %pointer: ptr<Function, f32>) -> f32 {
           %p = DerefCast %pointer
           %x = Load %p
           %r = FMul %x, %scale
           Store @o, %r
           ReturnValue %r
         }
         fn @main() {
           var %argument: f32
           %x = Load @i
           Store %argument, %x
           %r = FunctionCall @f, %x, 2.0, %argument
           Return
         }"#,
        expect![[r#"
            EntryPoint Fragment, @main, "main"

            var @i: Input f32 [Location 0]
            var @o: Output f32 [Location 0]

            fn @f(%0: f32) {
              %r: f32 = FMul %0, 2.0
              Store @o, %r
              Return
            }

            fn @main() {
              %x: f32 = Load @i
              %r: void = FunctionCall @f, %x
              Return
            }
        "#]],
    );
}
