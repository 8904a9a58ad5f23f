use shadewright::passes::strip_debug;
use shadewright::testing::{check, expect};

#[test]
fn removes_names_lines_and_the_debug_set() {
    check(
        &strip_debug,
        r#"Extension "SPV_KHR_non_semantic_info"
         @set = ExtInstImport "NonSemantic.Shader.DebugInfo.100"
         @file = String "twice.comp"
         @source = ExtInst @set, DebugSource, @file
         @unit = ExtInst @set, DebugCompilationUnit, 1u, 4u, @source, 2u
         fn @twice(%x: u32) -> u32 {
           line @file, 3, 5
           scope @set, DebugScope, @unit
           %sum = IAdd %x, %x [RelaxedPrecision]
           ReturnValue %sum
         }"#,
        expect![[r#"
            fn @0(%0: u32) -> u32 {
              %1: u32 = IAdd %0, %0 [RelaxedPrecision]
              ReturnValue %1
            }
        "#]],
    );
}
