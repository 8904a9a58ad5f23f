//! Writes the embedded shader to `blur.spv`. An engine would pass it to Vulkan instead.

const BLUR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/blur.spv"));

fn main() -> std::io::Result<()> {
    println!("{} bytes from naga, {} after Shadewright", env!("UNOPTIMIZED_BYTES"), BLUR.len());
    std::fs::write("blur.spv", BLUR)
}
