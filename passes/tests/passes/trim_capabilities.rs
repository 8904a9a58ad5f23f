use shadewright::passes::trim_capabilities;
use shadewright::testing::Test;

/// Returns the capabilities other than `Shader`, and the extensions, that remain after trimming a
/// module that declares `declared` and contains `body`.
fn list_retained(declared: &str, body: &str) -> String {
    let format_line = |name: &str| {
        if name.starts_with("SPV_") {
            format!("Extension \"{name}\"\n")
        } else {
            format!("Capability {name}\n")
        }
    };
    let header: String = declared.split(' ').map(format_line).collect();
    let module = Test::new(
        &trim_capabilities,
        &format!("spirv 1.3\nCapability Shader\n{header}{body}"),
    )
    .unverified()
    .output();
    let header = module.get_header();
    let capabilities = header.capabilities[1..].iter().map(ToString::to_string);
    capabilities
        .chain(header.extensions.iter().map(|&name| module.get_text(name)))
        .collect::<Vec<_>>()
        .join(" ")
}

const EMPTY_FUNCTION: &str = "fn @main() {\nReturn\n}";

#[test]
fn removes_unused_capabilities_with_their_extensions() {
    assert_eq!(
        list_retained(
            "Float64 MinLod RayQueryKHR SPV_KHR_ray_query SampleRateShading",
            EMPTY_FUNCTION
        ),
        "SampleRateShading"
    );
    assert_eq!(
        list_retained(
            "Float64 Int64",
            "fn @f(%x: f64) -> f64 {\nReturnValue %x\n}"
        ),
        "Float64"
    );
}

#[test]
fn trims_nothing_if_an_extension_is_unknown() {
    assert_eq!(
        list_retained("Float64 SPV_EXT_future", EMPTY_FUNCTION),
        "Float64 SPV_EXT_future"
    );
}

#[test]
fn the_execution_mode_selects_one_interlock_capability() {
    let declared = "FragmentShaderSampleInterlockEXT FragmentShaderPixelInterlockEXT SPV_EXT_fragment_shader_interlock";
    let body = "EntryPoint Fragment, @main, \"main\"
        ExecutionMode @main, OriginUpperLeft
        ExecutionMode @main, PixelInterlockOrderedEXT
        fn @main() {
          BeginInvocationInterlockEXT
          EndInvocationInterlockEXT
          Return
        }";
    assert_eq!(
        list_retained(declared, body),
        "FragmentShaderPixelInterlockEXT SPV_EXT_fragment_shader_interlock"
    );
}

#[test]
fn subgroup_operations_retain_their_capabilities() {
    let make_body = |operation| format!("fn @f(%x: u32) {{\n%result: {operation}\nReturn\n}}");
    let declared = "GroupNonUniformClustered GroupNonUniformArithmetic GroupNonUniformBallot";
    assert_eq!(
        list_retained(
            declared,
            &make_body("u32 = GroupNonUniformIAdd 3u, Reduce, %x")
        ),
        "GroupNonUniformArithmetic"
    );
    assert_eq!(
        list_retained(
            declared,
            &make_body("u32 = GroupNonUniformIAdd 3u, ClusteredReduce, %x, 4u")
        ),
        "GroupNonUniformClustered"
    );
    // `GroupNonUniform` is declared only implicitly.
    assert_eq!(
        list_retained(
            "GroupNonUniformVote",
            &make_body("bool = GroupNonUniformElect 3u")
        ),
        "GroupNonUniformVote"
    );
}

#[test]
fn storage_capabilities_follow_the_storage_class() {
    let declared = "StorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16";
    let body = format!(
        "@Block = struct {{ value: f16 [Offset 0] }} [Block]\nvar @constants: PushConstant @Block\n{EMPTY_FUNCTION}"
    );
    assert_eq!(list_retained(declared, &body), "StoragePushConstant16");
}

#[test]
fn only_an_access_without_a_format_keeps_its_capability() {
    for (format, expected) in [("Unknown", "StorageImageReadWithoutFormat"), ("Rgba8", "")] {
        let body = format!(
            "@Image = TypeImage f32, 2D, 0, 0, 0, 2, {format}
            var @image: UniformConstant @Image [DescriptorSet 0, Binding 0]
            fn @f() {{
              %image = Load @image
              %texel: vec4<f32> = ImageRead %image, vec2<i32>(0)
              Return
            }}"
        );
        assert_eq!(
            list_retained(
                "StorageImageReadWithoutFormat StorageImageWriteWithoutFormat",
                &body
            ),
            expected
        );
    }
}

#[test]
fn the_device_scope_keeps_its_capability() {
    for (scope, expected) in [("1u", "VulkanMemoryModelDeviceScope"), ("2u", "")] {
        let body = format!("fn @f() {{\nMemoryBarrier {scope}, 72u\nReturn\n}}");
        assert_eq!(
            list_retained("VulkanMemoryModelDeviceScope", &body),
            expected
        );
    }
}
