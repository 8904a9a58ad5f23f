//! Helpers and passes that the tests use from another crate.

use shadewright::prelude::*;

/// Builds `x + x`.
#[helper]
pub fn build_double(b: &mut Editor, x: Value) -> Value {
    b.fadd(x, x)
}

/// Removes copies, in another crate.
#[instr_pass]
pub fn foreign_pass(b: &mut Editor, instr: Instr) {
    if let CopyObject(source) = instr {
        b.replace_with(source);
    }
}
