//! The tools for pass authors: the interpreter, verification, the test helper, random programs and their flags.

mod command;
mod helper;
mod interpreter;
mod random;
mod subgroups;
mod verify;

use shadewright::ir::Module;

fn parse(source: &str) -> Module {
    shadewright::text::parse(&format!("swir 1\nspirv 1.3\n{source}"))
        .unwrap_or_else(|error| panic!("{error}"))
}

/// A compute shader of four invocations that has `%id`, the array `%words` in `buffer0.0` and its element `%invocation_word`.
fn build_kernel_source(globals: &str, body: &str) -> String {
    format!(
        r#"EntryPoint GLCompute, @main, "main", @index
        ExecutionMode @main, LocalSize, 4, 1, 1
        @Words = array<u32> [ArrayStride 4]
        @Block = struct {{ @Words [Offset 0] }} [Block]
        var @buffer: StorageBuffer @Block [DescriptorSet 0, Binding 0]
        var @index: Input u32 [BuiltIn LocalInvocationIndex]
        {globals}
        fn @main() {{
        ^entry:
          %id = Load @index
          %words = DerefStruct @buffer, 0
          %invocation_word = DerefArray %words, %id
          {body}
          Return
        }}"#
    )
}
