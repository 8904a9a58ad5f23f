//! The small lowering passes. `tests/device/lowering.rs` runs them on a driver.

use shadewright::testing::{Test, check, check_unchanged, expect};

const FRAGMENT_HEADER: &str = r#"
    EntryPoint Fragment, @main, "main", @in, @out
    ExecutionMode @main, OriginUpperLeft
    @Image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
    @Texture = TypeSampledImage @Image
    var @texture: UniformConstant @Texture [DescriptorSet 0, Binding 0]
    var @in: Input vec4<f32> [Location 0]
    var @out: Output vec4<f32> [Location 0]"#;

/// Returns the printed function after `passes`, for a fragment shader that outputs `%result`.
fn lower_fragment(passes: &str, code: &str) -> String {
    let source = format!(
        "{FRAGMENT_HEADER}\nfn @main() {{\n%in = Load @in\n{code}\nStore @out, %result\nReturn\n}}"
    );
    let text = shadewright::text::print(&Test::new(passes, &source).unverified().output());
    text[text.find("fn @main").unwrap()..].to_string()
}

#[test]
fn vector_operations_become_scalar() {
    let source = "fn @f(%v: vec2<f32>, %s: f32) -> vec2<bool> {
        %a = VectorTimesScalar %v, %s [NoContraction]
        %b = FOrdLessThan %a, %v
        ReturnValue %b
    }";
    check(
        "lower_alu_to_scalar",
        source,
        expect![[r#"
        fn @f(%v: vec2<f32>, %s: f32) -> vec2<bool> {
          %0: f32 = CompositeExtract %v, 0
          %1: f32 = FMul %0, %s [NoContraction]
          %2: f32 = CompositeExtract %v, 1
          %3: f32 = FMul %2, %s [NoContraction]
          %4: vec2<f32> = CompositeConstruct %1, %3
          %5: f32 = CompositeExtract %4, 0
          %6: f32 = CompositeExtract %v, 0
          %7: bool = FOrdLessThan %5, %6
          %8: f32 = CompositeExtract %4, 1
          %9: f32 = CompositeExtract %v, 1
          %10: bool = FOrdLessThan %8, %9
          %11: vec2<bool> = CompositeConstruct %7, %10
          ReturnValue %11
        }
    "#]],
    );
    check_unchanged(
        "lower_alu_to_scalar",
        "fn @f(%v: vec2<f32>) -> f32 {\n%a = Dot %v, %v\nReturnValue %a\n}",
    );
}

#[test]
fn dynamic_indices_become_a_binary_search() {
    let source = "var @table: Private array<f32, 3>
    fn @f(%i: u32, %x: f32) -> f32 {
        %index = UMin %i, 2u
        %element = DerefArray @table, %index
        Store %element, %x
        %value = Load %element
        ReturnValue %value
    }";
    check(
        "lower_indirect_derefs",
        source,
        expect![[r#"
        var @table: Private array<f32, 3>

        fn @f(%i: u32, %x: f32) -> f32 {
        ^0:
          %index: u32 = UMin %i, 2u
          %0: bool = ULessThan %index, 1u
          BranchConditional %0, ^1, ^2 merge ^6
        ^1:
          %1: ptr<Private, f32> = DerefArray @table, 0u
          Store %1, %x
          Branch ^6
        ^2:
          %2: bool = ULessThan %index, 2u
          BranchConditional %2, ^3, ^4 merge ^5
        ^3:
          %3: ptr<Private, f32> = DerefArray @table, 1u
          Store %3, %x
          Branch ^5
        ^4:
          %4: ptr<Private, f32> = DerefArray @table, 2u
          Store %4, %x
          Branch ^5
        ^5:
          Branch ^6
        ^6:
          %5: bool = ULessThan %index, 1u
          BranchConditional %5, ^7, ^8 merge ^12
        ^7:
          %6: ptr<Private, f32> = DerefArray @table, 0u
          %value: f32 = Load %6
          Branch ^12
        ^8:
          %7: bool = ULessThan %index, 2u
          BranchConditional %7, ^9, ^10 merge ^11
        ^9:
          %8: ptr<Private, f32> = DerefArray @table, 1u
          %value#2: f32 = Load %8
          Branch ^11
        ^10:
          %9: ptr<Private, f32> = DerefArray @table, 2u
          %value#3: f32 = Load %9
          Branch ^11
        ^11:
          %10: f32 = Phi %value#2 ^9, %value#3 ^10
          Branch ^12
        ^12:
          %11: f32 = Phi %value ^7, %10 ^11
          ReturnValue %11
        }
    "#]],
    );
    check_unchanged("lower_indirect_derefs{max_length=2}", source);
}

#[test]
fn indices_are_clamped() {
    let source = "@Rows = array<vec4<f32>> [ArrayStride 16]
    @Block = struct { @Rows [Offset 0] } [Block]
    var @buffer: StorageBuffer @Block [DescriptorSet 0, Binding 0]
    fn @f(%i: i32) -> f32 {
        %rows = DerefStruct @buffer, 0
        %row = DerefArray %rows, %i
        %element = DerefArray %row, %i
        %value = Load %element
        ReturnValue %value
    }";
    Test::new("lower_robust_access", source)
        .unverified()
        .gives(expect![[r#"
            @Rows = array<vec4<f32>> [ArrayStride 16]
            @Block = struct {
              @Rows [Offset 0],
            } [Block]

            var @buffer: StorageBuffer @Block [DescriptorSet 0, Binding 0]

            fn @f(%i: i32) -> f32 {
              %rows: ptr<StorageBuffer, @Rows> = DerefStruct @buffer, 0
              %0: u32 = ArrayLength @buffer, 0
              %1: u32 = UMax %0, 1u
              %2: u32 = ISub %1, 1u
              %3: i32 = Bitcast %2
              %4: i32 = UMin %i, %3
              %row: ptr<StorageBuffer, vec4<f32>> = DerefArray %rows, %4
              %5: i32 = UMin %i, 3i
              %element: ptr<StorageBuffer, f32> = DerefArray %row, %5
              %value: f32 = Load %element
              ReturnValue %value
            }
        "#]]);
}

#[test]
fn texel_coordinates_and_levels_are_clamped() {
    let code = "%texture = Load @texture
        %image: @Image = Image %texture
        %result: vec4<f32> = ImageFetch %image, vec2<i32>(5, 6), Lod|ConstOffset, 3i, vec2<i32>(1, -1)";
    expect![[r#"
        fn @main() {
          %in: vec4<f32> = Load @in
          %texture: @Texture = Load @texture
          %image: @Image = Image %texture
          %0: i32 = CompositeExtract vec2<i32>(5, 6), 0
          %1: i32 = CompositeExtract vec2<i32>(5, 6), 1
          %2: i32 = CompositeExtract vec2<i32>(1, -1), 0
          %3: i32 = CompositeExtract vec2<i32>(1, -1), 1
          %4: i32 = IAdd %0, %2
          %5: i32 = IAdd %1, %3
          %6: vec2<i32> = CompositeConstruct %4, %5
          %7: u32 = ImageQueryLevels %image
          %8: u32 = UMax %7, 1u
          %9: u32 = ISub %8, 1u
          %10: i32 = Bitcast %9
          %11: i32 = UMin 3i, %10
          %12: vec2<u32> = ImageQuerySizeLod %image, %11
          %13: u32 = CompositeExtract %12, 0
          %14: u32 = CompositeExtract %12, 1
          %15: i32 = CompositeExtract %6, 0
          %16: i32 = CompositeExtract %6, 1
          %17: u32 = UMax %13, 1u
          %18: u32 = ISub %17, 1u
          %19: i32 = Bitcast %18
          %20: i32 = UMin %15, %19
          %21: u32 = UMax %14, 1u
          %22: u32 = ISub %21, 1u
          %23: i32 = Bitcast %22
          %24: i32 = UMin %16, %23
          %25: vec2<i32> = CompositeConstruct %20, %24
          %result: vec4<f32> = ImageFetch %image, %25, Lod, %11
          Store @out, %result
          Return
        }
    "#]]
    .assert_eq(&lower_fragment("lower_robust_access", code));
}

#[test]
fn projection_offsets_and_swizzles_become_arithmetic() {
    let code = "%texture = Load @texture
        %result: vec4<f32> = ImageSampleProjImplicitLod %texture, %in, Bias|ConstOffset, 0.5, vec2<i32>(1, -1)";
    expect![[r#"
        fn @main() {
          %in: vec4<f32> = Load @in
          %texture: @Texture = Load @texture
          %0: f32 = CompositeExtract %in, 2
          %1: vec2<f32> = VectorShuffle %in, %in, 0, 1
          %2: vec2<f32> = CompositeConstruct %0, %0
          %3: vec2<f32> = FDiv %1, %2
          %4: @Image = Image %texture
          %5: vec2<u32> = ImageQuerySizeLod %4, 0u
          %6: u32 = CompositeExtract %5, 0
          %7: u32 = CompositeExtract %5, 1
          %8: f32 = CompositeExtract %3, 0
          %9: f32 = CompositeExtract %3, 1
          %10: i32 = CompositeExtract vec2<i32>(1, -1), 0
          %11: i32 = CompositeExtract vec2<i32>(1, -1), 1
          %12: f32 = ConvertSToF %10
          %13: f32 = ConvertUToF %6
          %14: f32 = FDiv %12, %13
          %15: f32 = FAdd %8, %14
          %16: f32 = ConvertSToF %11
          %17: f32 = ConvertUToF %7
          %18: f32 = FDiv %16, %17
          %19: f32 = FAdd %9, %18
          %20: vec2<f32> = CompositeConstruct %15, %19
          %result: vec4<f32> = ImageSampleImplicitLod %texture, %20, Bias, 0.5
          %21: vec4<f32> = VectorShuffle %result, vec2<f32>(0.0, 1.0), 2, 1, 0, 5
          Store @out, %21
          Return
        }
    "#]]
    .assert_eq(&lower_fragment("lower_tex{offsets,swizzle=bgr1}", code));
}

#[test]
fn a_gather_reads_the_swizzled_component_of_only_the_selected_texture() {
    let code = "%texture = Load @texture\n%result: vec4<f32> = ImageGather %texture, %in, 0u";
    assert!(lower_fragment("lower_tex{swizzle=bgra}", code).contains("%in, 2u"));
    assert!(lower_fragment("lower_tex{swizzle=bgra,binding=1}", code).contains("%in, 0u"));
}

#[test]
fn the_alpha_test_discards_before_returning() {
    expect![[r#"
        fn @main() {
        ^0:
          %in: vec4<f32> = Load @in
          %result: vec4<f32> = FNegate %in
          Store @out, %result
          %0: ptr<Output, f32> = DerefArray @out, 3u
          %1: f32 = Load %0
          %2: bool = FUnordGreaterThanEqual %1, 0.25
          BranchConditional %2, ^1, ^2 merge ^3
        ^1:
          Kill
        ^2:
          Branch ^3
        ^3:
          Return
        }
    "#]]
    .assert_eq(&lower_fragment(
        "lower_alpha_test{compare=less,reference=0.25}",
        "%result = FNegate %in",
    ));
}

#[test]
fn only_selected_inputs_with_default_interpolation_become_flat() {
    let source = r#"EntryPoint Fragment, @main, "main", @a, @b, @c
        ExecutionMode @main, OriginUpperLeft
        var @a: Input f32 [Location 0]
        var @b: Input f32 [Location 1, NoPerspective]
        var @c: Input f32 [Location 2]
        fn @main() {
          Return
        }"#;
    Test::new("lower_flatshade{locations=3}", source)
        .unverified()
        .gives(expect![[r#"
            EntryPoint Fragment, @main, "main", @a, @b, @c
            ExecutionMode @main, OriginUpperLeft

            var @a: Input f32 [Location 0, Flat]
            var @b: Input f32 [Location 1, NoPerspective]
            var @c: Input f32 [Location 2]

            fn @main() {
              Return
            }
        "#]]);
}

#[test]
fn point_sizes_are_clamped_in_members_and_whole_blocks() {
    let source = r#"EntryPoint Vertex, @main, "main", @in, @out
        @PerVertex = struct { vec4<f32> [BuiltIn Position], f32 [BuiltIn PointSize] } [Block]
        var @in: Input f32 [Location 0]
        var @out: Output @PerVertex
        fn @main() {
          %size = Load @in
          %member = DerefStruct @out, 1
          Store %member, %size
          %block: @PerVertex = CompositeConstruct vec4<f32>(0.0), %size
          Store @out, %block
          Return
        }"#;
    Test::new("lower_point_size{max=8}", source)
        .unverified()
        .gives(expect![[r#"
            EntryPoint Vertex, @main, "main", @in, @out

            @PerVertex = struct {
              vec4<f32> [BuiltIn Position],
              f32 [BuiltIn PointSize],
            } [Block]

            var @in: Input f32 [Location 0]
            var @out: Output @PerVertex

            fn @main() {
              %size: f32 = Load @in
              %member: ptr<Output, f32> = DerefStruct @out, 1
              %0: f32 = FClamp %size, 1.0, 8.0
              Store %member, %0
              %block: @PerVertex = CompositeConstruct vec4<f32>(0.0), %size
              Store @out, %block
              %1: ptr<Output, f32> = DerefStruct @out, 1
              %2: f32 = Load %1
              %3: f32 = FClamp %2, 1.0, 8.0
              Store %1, %3
              Return
            }
        "#]]);
}

#[test]
fn robust_access_does_not_query_tile_attachments() {
    let source = "swir 1
        @Image = TypeImage f32, 2D, 0, 0, 0, 2, Rgba8
        var @tile: TileAttachmentQCOM @Image [DescriptorSet 0, Binding 0]
        fn @f(%position: vec2<i32>) -> vec4<f32> {
          %image = Load @tile
          %texel: vec4<f32> = ImageRead %image, %position
          ReturnValue %texel
        }";
    Test::new("lower_robust_access", source)
        .unverified()
        .changes_nothing();
}
