use shadewright::passes::inline;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn turns_early_returns_into_breaks() {
    check(
        "inline, vars_to_ssa",
        r#"EntryPoint Fragment, @main, "main"
         var @i: Input f32 [Location 0]
         var @o: Output f32 [Location 0]
         fn @f(%x: f32) -> f32 {
         ^a:
           %c = FOrdLessThan %x, 0.0
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           ReturnValue 1.0
         ^c:
           ReturnValue %x
         }
         fn @main() {
           %x = Load @i
           %y = FunctionCall @f, %x
           Store @o, %y
           Return
         }"#,
        expect![[r#"
            EntryPoint Fragment, @main, "main"

            var @i: Input f32 [Location 0]
            var @o: Output f32 [Location 0]

            fn @main() {
            ^0:
              %x: f32 = Load @i
              Branch ^1
            ^1:
              Switch 0u, ^2 merge ^5
            ^2:
              %c: bool = FOrdLessThan %x, 0.0
              BranchConditional %c, ^3, ^4 merge ^4
            ^3:
              Branch ^5
            ^4:
              Branch ^5
            ^5:
              %0: f32 = Phi 1.0 ^3, %x ^4
              Branch ^6
            ^6:
              Store @o, %0
              Return
            }
        "#]],
    );
}

#[test]
fn runs_an_initializer_at_each_call() {
    check(
        &inline,
        r#"EntryPoint Fragment, @main, "main"
         var @o: Output f32 [Location 0]
         fn @f() {
           var %v: f32 = 1.0
           %a = Load %v
           %b = FAdd %a, %a
           Store %v, %b
           Store @o, %b
           Return
         }
         fn @main() {
           FunctionCall @f
           FunctionCall @f
           Return
         }"#,
        expect![[r#"
            EntryPoint Fragment, @main, "main"

            var @o: Output f32 [Location 0]

            fn @main() {
              var %v: f32
              var %v#2: f32
              Store %v, 1.0
              %a: f32 = Load %v
              %b: f32 = FAdd %a, %a
              Store %v, %b
              Store @o, %b
              Store %v#2, 1.0
              %a#2: f32 = Load %v#2
              %b#2: f32 = FAdd %a#2, %a#2
              Store %v#2, %b#2
              Store @o, %b#2
              Return
            }
        "#]],
    );
}

#[test]
fn respects_dont_inline() {
    check_unchanged(
        &inline,
        r#"EntryPoint Fragment, @main, "main"
         var @o: Output f32 [Location 0]
         fn @f() [control DontInline] {
           Store @o, 1.0
           Return
         }
         fn @main() {
           FunctionCall @f
           Return
         }"#,
    );
}

/// A module whose code size increases if it is inlined.
pub const FREQUENTLY_CALLED_SOURCE: &str = r#"EntryPoint Fragment, @main, "main"
    var @i: Input f32 [Location 0]
    var @o: Output f32 [Location 0]
    fn @f(%x: f32) -> f32 {
      %a = Sin %x
      %b = Cos %a
      %c = Sin %b
      %d = Cos %c
      %e = Sin %d
      %g = Cos %e
      ReturnValue %g
    }
    fn @main() {
      %x = Load @i
      %a = FunctionCall @f, %x
      %b = FunctionCall @f, %a
      %c = FunctionCall @f, %b
      Store @o, %c
      Return
    }"#;

#[test]
fn does_not_inline_a_large_function_with_several_calls() {
    check_unchanged("inline_small", FREQUENTLY_CALLED_SOURCE);
}

#[test]
fn reroutes_a_discard_in_a_continue_construct_after_a_further_call() {
    check(
        "inline",
        r#"EntryPoint Fragment, @main, "main"
         fn @inner() {
         ^entry:
           Branch ^next
         ^next:
           Return
         }
         fn @discard() {
           FunctionCall @inner
           Kill
         }
         fn @main() {
         ^entry:
           Branch ^loop
         ^loop:
           Branch ^continue merge ^after continue ^continue
         ^continue:
           FunctionCall @discard
           Branch ^loop
         ^after:
           Unreachable
         }"#,
        expect![[r#"
            EntryPoint Fragment, @main, "main"

            fn @main() {
            ^entry:
              Branch ^loop
            ^loop:
              Branch ^continue merge ^after continue ^continue
            ^continue:
              Branch ^0
            ^0:
              Branch ^1
            ^1:
              Branch ^2
            ^2:
              Branch ^3
            ^3:
              FunctionCall @0
              Branch ^4
            ^4:
              Branch ^loop
            ^after:
              Unreachable
            }

            fn @0() [control DontInline] {
              Kill
            }
        "#]],
    );
}
