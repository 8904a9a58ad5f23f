//! Valid variations of input files, and files of the wrong format.

use crate::{SMALL, TestDirectory, UBER};

#[test]
fn output_is_independent_of_byte_order_and_white_space() {
    let directory = TestDirectory::new("ordinary");
    directory.write(
        "big.spv",
        UBER.chunks(4)
            .flat_map(|word| word.iter().rev().copied())
            .collect::<Vec<_>>(),
    );
    assert!(directory.get_output("-O big.spv") == directory.get_output("-O uber.spv"));
    let texts = [
        SMALL.replace('\n', "\r\n"),
        SMALL.replace(' ', "\t"),
        format!("\u{feff}\n{}", SMALL.trim()),
    ];
    for text in texts {
        assert!(
            directory
                .run_with_stdin(0, "-O -o -", text.as_bytes())
                .stdout
                == directory.get_output("-O small.swir"),
            "{text:?}"
        );
    }
}

#[test]
fn preserves_library_exports_and_explicit_layouts_of_private_variables() {
    let directory = TestDirectory::new("library");
    let source = r#"swir 1
        Capability Shader
        Capability Linkage
        @Table = array<u32, 4> [ArrayStride 4]
        var @table: Private @Table
        fn @look_up(%index: u32) -> u32 [LinkageAttributes "look_up" Export] {
          %element = DerefArray @table, %index
          %loaded = Load %element
          %same = IAdd %loaded, 0u
          ReturnValue %same
        }"#;
    directory.write("library.swir", source);
    directory.run(0, "library.swir -o library.spv");
    let text = directory.get_output_text("-O library.spv");
    assert!(
        text.contains("Export") && text.contains("ArrayStride 4") && !text.contains("IAdd"),
        "{text}"
    );
}

#[test]
fn reports_the_format_of_an_unsupported_file() {
    let directory = TestDirectory::new("wrong");
    let append_to_header =
        |words: [u32; 2]| [&UBER[..20], words.map(u32::to_le_bytes).as_flattened()].concat();
    let files: [(&[u8], &str); 12] = [
        (b"", "the input is empty"),
        (b"; SPIR-V\n OpCapability Shader", "`spirv-as`"),
        (b"// A shader\r\n#version 450\r\n", "`glslang -V`"),
        (b"float4 main() : SV_Target { return 0; }", "`dxc -spirv`"),
        (b"@fragment fn main() {}", "WGSL"),
        (b"__kernel void f(__global float4 *x) {}", "OpenCL kernel"),
        (b"{0x07230203,0x00010000}", "binary file"),
        (b"DXBC\0\0\0\0", "Direct3D"),
        (b"\x7fELF\0", "neither SPIR-V"),
        (b"swir 1\n// caf\xe9", "line 2: the text is not UTF-8"),
        (
            &append_to_header([0x0002_0011, 6]),
            "word 5 (OpCapability): this is an OpenCL kernel",
        ),
        (
            &append_to_header([0x0002_fff0, 0]),
            "opcode 65520 is unsupported",
        ),
    ];
    for (contents, message) in files {
        directory.write("in.spv", contents);
        directory.assert_fails(1, "-O in.spv -o out.spv", message);
    }
    std::fs::File::create(directory.0.join("in.spv"))
        .unwrap()
        .set_len(129 << 20)
        .unwrap();
    directory.assert_fails(1, "-O in.spv -o out.spv", "the limit of 128 MiB");
    std::fs::remove_file(directory.0.join("in.spv")).unwrap();
    assert_eq!(directory.list_names(""), ["small.swir", "uber.spv"]);
}

#[test]
fn reads_large_files_completely() {
    let directory = TestDirectory::new("long");
    for length in [(1 << 20) - 1, 1 << 20, (1 << 20) + 9] {
        directory.write(
            "long.swir",
            format!("//{}\n{SMALL}", "-".repeat(length - SMALL.len() - 3)),
        );
        assert!(directory.get_output("long.swir") == directory.get_output("small.swir"));
    }
}

#[test]
fn rejects_the_result_of_a_void_call_as_an_operand() {
    let directory = TestDirectory::new("void");
    let call = "%nothing = FunctionCall @idle\n  MemoryBarrier %nothing, 0u\n  %sum";
    directory.write(
        "void.swir",
        SMALL.replacen("%sum", call, 1) + "fn @idle() {\n  Return\n}",
    );
    directory.assert_fails(
        1,
        "-O void.swir -o -",
        "returns void, but its result is used",
    );
}
