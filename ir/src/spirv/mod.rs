//! Reading and writing SPIR-V 1.0 to 1.6.
//!
//! A round trip through the IR preserves semantics, names and debug information. It renumbers ids,
//! sorts blocks into structured order, removes unreachable code, expands decoration groups, and
//! merges equal constants and chained access chains.

mod read;
mod template;
mod write;

pub use read::{MAX_ID_BOUND, MAX_WORDS, ReadError, ReadProblem, read, read_bytes};
pub use template::Template;
pub use write::{WriteError, write};

/// The first word of every SPIR-V module.
pub const MAGIC: u32 = 0x0723_0203;

const HEADER_WORD_COUNT: usize = 5;
const GLSL_SET_NAME: &[u8] = b"GLSL.std.450";

/// Checks written `words`: they must be readable, and satisfy the rules of
/// [`validate_binary_rules`](crate::validate::validate_binary_rules).
pub fn validate_binary(words: &[u32]) -> Result<(), ReadError> {
    let module = read(words)?;
    crate::validate::validate_binary_rules(&module).map_err(|error| {
        read::convert_validation_error(crate::text::add_printed_context(&module, error), None)
    })
}

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}
