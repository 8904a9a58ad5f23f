//! Checks the pixels and buffer contents that the small lowering passes produce on a device.

use crate::compute::Kernel;
use crate::graphics::{IMAGE_SIZE, draw_triangle};
use ash::vk::ShaderStageFlags as Stage;
use shadewright::testing::Test;

/// A vertex shader whose triangle covers the image. Every component of its colour goes from 0 at
/// the left edge to 1 at the right.
const VERTEX: &str = r#"
    EntryPoint Vertex, @main, "main", @index, @position, @color
    var @position: Output vec4<f32> [BuiltIn Position]
    var @color: Output vec4<f32> [Location 0]
    var @index: Input u32 [BuiltIn VertexIndex]
    fn @main() {
      %index = Load @index
      %right = IEqual %index, 1u
      %below = IEqual %index, 2u
      %x = Select %right, 3.0, -1.0
      %y = Select %below, 3.0, -1.0
      %corner: vec4<f32> = CompositeConstruct %x, %y, 0.5, 1.0
      Store @position, %corner
      %level = Select %right, 2.0, 0.0
      %color = VectorTimesScalar vec4<f32>(1.0), %level
      Store @color, %color
      Return
    }"#;

const FRAGMENT: &str = r#"
    EntryPoint Fragment, @main, "main", @in, @out
    ExecutionMode @main, OriginUpperLeft
    var @in: Input vec4<f32> [Location 0]
    var @out: Output vec4<f32> [Location 0]
    fn @main() {
      %in = Load @in
      %out = FAdd %in, vec4<f32>(0.25, 0.0, 0.0, 0.0)
      Store @out, %out
      Return
    }"#;

/// Reads a table at the index in word 0, and writes the value to the word at the index in word 1.
const KERNEL: &str = r#"
    EntryPoint GLCompute, @main, "main", @buffer, @table
    ExecutionMode @main, LocalSize, 1, 1, 1
    @Words = array<u32> [ArrayStride 4]
    @Block = struct { u32 [Offset 0], u32 [Offset 4], @Words [Offset 8] } [Block]
    var @buffer: StorageBuffer @Block [DescriptorSet 0, Binding 0]
    var @table: Private array<u32, 3>
    fn @main() {
      %values: array<u32, 3> = CompositeConstruct 10u, 20u, 30u
      Store @table, %values
      %first = DerefStruct @buffer, 0
      %second = DerefStruct @buffer, 1
      %words = DerefStruct @buffer, 2
      %from = Load %first
      %to = Load %second
      %source = DerefArray @table, %from
      %value = Load %source
      %target = DerefArray %words, %to
      Store %target, %value
      Return
    }"#;

fn run_lowering(source: &str, passes: &str) -> Vec<u32> {
    shadewright::to_spirv(&Test::new(passes, source).unverified().output()).unwrap()
}

/// The red channel of the first row.
fn render_row(passes: &str) -> Vec<u8> {
    let stages = [
        (Stage::VERTEX, run_lowering(VERTEX, passes)),
        (Stage::FRAGMENT, run_lowering(FRAGMENT, passes)),
    ];
    draw_triangle(&stages, &[0; 128])
        .chunks(4)
        .take(IMAGE_SIZE as usize)
        .map(|pixel| pixel[0])
        .collect()
}

fn run_kernel(passes: &str, from: u32, to: u32) -> Vec<u32> {
    let bytes = [from, to, 0, 0].map(u32::to_le_bytes).concat();
    let memory = Kernel::new(&run_lowering(KERNEL, passes), "main").run(&[((0, 0), bytes)].into());
    let (words, _) = memory[&(0, 0)].as_chunks();
    words[2..]
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

#[test]
#[ignore = "needs a Vulkan device"]
fn scalarizing_flat_shading_and_alpha_test_produce_the_expected_pixels() {
    let gradient = render_row("");
    let half = gradient.len() / 2;
    assert!(gradient[0] > 0 && gradient[0] < gradient[half]);
    assert_eq!(render_row("lower_alu_to_scalar"), gradient);
    assert_eq!(render_row("lower_flatshade"), [64; IMAGE_SIZE as usize]);
    assert_eq!(
        render_row("lower_alpha_test"),
        [&vec![0; half], &gradient[half..]].concat()
    );
    assert_eq!(
        render_row("lower_alpha_test{compare=less}"),
        [&gradient[..half], &vec![0; half]].concat()
    );
}

#[test]
#[ignore = "needs a Vulkan device"]
fn lowered_indices_select_the_same_element_or_the_last() {
    for passes in ["lower_indirect_derefs", "lower_robust_access"] {
        for (from, expected) in [(0, 10), (1, 20), (2, 30), (u32::MAX, 30)] {
            assert_eq!(run_kernel(passes, from, 0), [expected, 0], "{passes}");
        }
    }
    assert_eq!(run_kernel("lower_robust_access", 0, 1000), [0, 10]);
}
