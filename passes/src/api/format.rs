//! Detects the format of a file, so that a wrong input gets a specific error message.

/// A kind of file. Only SPIR-V and `.swir` are detected reliably; the others only select an error message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// SPIR-V, in either byte order.
    Spirv,
    /// The IR's text form.
    Swir,
    /// A file of zero bytes.
    Empty,
    /// SPIR-V assembly.
    Assembly,
    /// SPIR-V words as a list of numeric literals, as for a C header.
    Numbers,
    /// GLSL source.
    Glsl,
    /// HLSL or Slang source.
    Hlsl,
    /// WGSL source.
    Wgsl,
    /// OpenCL C source.
    OpenCl,
    /// DXBC or DXIL.
    Direct3D,
    /// A Git LFS pointer.
    LfsPointer,
    /// UTF-16 text.
    Utf16,
    /// An unrecognized format.
    Unknown,
}

/// The length of the file prefix that is searched for a signature.
const SAMPLE_BYTES: usize = 1 << 16;

const SIGNATURES: [(Format, &[&str]); 6] = [
    (
        Format::Assembly,
        &["OpCapability ", "OpMemoryModel ", "; SPIR-V"],
    ),
    (Format::Numbers, &["0x07230203", "0x7230203"]),
    (
        Format::Glsl,
        &["#version", "gl_Position", "layout(", "layout ("],
    ),
    (
        Format::Wgsl,
        &["@vertex", "@fragment", "@compute", "@group("],
    ),
    (Format::OpenCl, &["__kernel", "kernel void"]),
    (
        Format::Hlsl,
        &["SV_", "[numthreads", "[shader(", "cbuffer", "float4"],
    ),
];

impl Format {
    /// Detects the format of the file contents `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Format {
        match bytes {
            _ if crate::spirv::has_magic(bytes) => Format::Spirv,
            [] => Format::Empty,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Format::Utf16,
            _ if bytes.starts_with(b"DXBC") => Format::Direct3D,
            _ if bytes.starts_with(b"version https://git-lfs") => Format::LfsPointer,
            _ if crate::text::has_header(bytes) => Format::Swir,
            _ => {
                let sample = String::from_utf8_lossy(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
                // Malformed SPIR-V may contain its source text.
                if sample.contains('\0') {
                    return Format::Unknown;
                }
                let signature_entry = SIGNATURES.iter().find(|(_, signatures)| {
                    signatures
                        .iter()
                        .any(|signature| sample.contains(signature))
                });
                signature_entry.map_or(Format::Unknown, |&(format, _)| format)
            }
        }
    }

    /// Returns an error message that names the format and explains how to convert it to SPIR-V.
    pub fn get_advice(self) -> &'static str {
        match self {
            Format::Spirv => "this is SPIR-V",
            Format::Swir => "this is .swir text; read it with `shadewright::text::parse`",
            Format::Empty => "the input is empty; did the step that generates it fail?",
            Format::Assembly => "this is SPIR-V assembly; assemble it first, with `spirv-as`",
            Format::Numbers => {
                "this is SPIR-V as a list of numbers; configure the compiler to write a binary file"
            }
            Format::Glsl => "this looks like GLSL; compile it first, with `glslang -V` or `glslc`",
            Format::Hlsl => {
                "this looks like HLSL or Slang; compile it first, with `dxc -spirv` or `slangc`"
            }
            Format::Wgsl => "this looks like WGSL; compile it first, with `naga` or `tint`",
            Format::OpenCl => {
                "this looks like an OpenCL kernel, and only compiled shaders are supported"
            }
            Format::Direct3D => {
                "this is DXBC or DXIL, for Direct3D; compile the source with `dxc -spirv`"
            }
            Format::LfsPointer => "this is a Git LFS pointer; fetch the file with `git lfs pull`",
            Format::Utf16 => {
                "this is UTF-16, as PowerShell's `>` writes; save text as UTF-8, and SPIR-V with `-o`"
            }
            Format::Unknown => {
                "this is neither SPIR-V, which starts with a magic number, nor .swir text, which starts with `swir 1`"
            }
        }
    }
}
