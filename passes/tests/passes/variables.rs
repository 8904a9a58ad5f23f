use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn a_private_variable_of_an_entry_point_becomes_local() {
    check(
        "private_to_local, fixup_deref_modes",
        r#"EntryPoint Fragment, @main, "main"
         var @p: Private f32 = 2.0
         var @o: Output f32 [Location 0]
         fn @main() {
           %x = Load @p
           Store @o, %x
           Return
         }"#,
        expect![[r#"
            EntryPoint Fragment, @main, "main"

            var @o: Output f32 [Location 0]

            fn @main() {
              var %p: f32 = 2.0
              %x: f32 = Load %p
              Store @o, %x
              Return
            }
        "#]],
    );
}

#[test]
fn a_private_variable_of_a_callee_remains_private() {
    check_unchanged(
        "private_to_local, fixup_deref_modes",
        r#"EntryPoint Fragment, @main, "main"
         var @p: Private f32 = 2.0
         var @o: Output f32 [Location 0]
         fn @f() {
           %x = Load @p
           %y = FAdd %x, %x
           Store @p, %y
           Store @o, %y
           Return
         }
         fn @main() {
           FunctionCall @f
           FunctionCall @f
           Return
         }"#,
    );
}

#[test]
fn an_output_is_stored_once() {
    check(
        "outputs_to_locals, vars_to_ssa",
        r#"EntryPoint Fragment, @main, "main"
         var @o: Output vec2<f32> [Location 0]
         fn @main() {
           Store @o, vec2<f32>(1.0, 2.0)
           %p = DerefArray @o, 1u
           Store %p, 3.0
           Return
         }"#,
        expect![[r#"
            EntryPoint Fragment, @main, "main"

            var @o: Output vec2<f32> [Location 0]

            fn @main() {
              %0: vec2<f32> = CompositeInsert 3.0, vec2<f32>(1.0, 2.0), 1
              Store @o, %0
              Return
            }
        "#]],
    );
}

#[test]
fn unread_variables_are_removed_but_the_interface_is_preserved() {
    check(
        "remove_dead_functions, remove_unread_stores, remove_unused, remove_dead_variables",
        r#"EntryPoint Fragment, @main, "main", @unread, @unwritten
         @B = struct { x: f32 [Offset 0] } [Block]
         var @buffer: Uniform @B [DescriptorSet 0, Binding 0]
         var @p: Private f32
         var @unread: Input f32 [Location 0]
         var @unwritten: Output f32 [Location 0]
         fn @uncalled() -> f32 {
           %x = Load @p
           ReturnValue %x
         }
         fn @main() {
           Store @p, 1.0
           Return
         }"#,
        expect![[r#"
            EntryPoint Fragment, @main, "main", @unread, @unwritten

            var @unread: Input f32 [Location 0]
            var @unwritten: Output f32 [Location 0]

            fn @main() {
              Return
            }
        "#]],
    );
}
