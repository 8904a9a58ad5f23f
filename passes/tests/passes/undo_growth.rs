use crate::inline::FREQUENTLY_CALLED_SOURCE;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn reverts_if_the_code_grew() {
    check_unchanged("checkpoint, inline, undo_growth", FREQUENTLY_CALLED_SOURCE);
}

#[test]
fn keeps_a_smaller_result() {
    check(
        "checkpoint, fold_constants, undo_growth",
        "fn @f() -> u32 {
           %r = IAdd 1u, 2u
           ReturnValue %r
         }",
        expect![[r#"
            fn @f() -> u32 {
              ReturnValue 3u
            }
        "#]],
    );
}

#[test]
fn reverts_if_code_of_equal_size_needs_more_declarations() {
    check_unchanged(
        "checkpoint, narrow_loads, undo_growth",
        "@Pair = struct { f32, f32 }
         var @pair: Private @Pair
         fn @f() -> f32 {
           %whole = Load @pair
           %element = CompositeExtract %whole, 1
           ReturnValue %element
         }",
    );
}
