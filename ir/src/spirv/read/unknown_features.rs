//! Errors in modules that declare extensions or capabilities newer than the grammar.

use super::instruction::Instructions;
use super::{ReadError, ReadProblem};
use shadewright_ops::{Capability, Op, is_known_extension};

/// Keeps the message to one line.
const MAX_LISTED_FEATURE_COUNT: usize = 8;

/// Adds the unknown features that `words` declares to `error`. Such a feature can relax any rule
/// that the reader checks, so the module may be valid.
#[cold]
pub(super) fn attribute_to_unknown_features(error: ReadError, words: &[u32]) -> ReadError {
    use ReadProblem::*;
    if matches!(
        error.problem,
        NotSpirv
            | Truncated
            | TooLarge
            | Version { .. }
            | Bound(_)
            | EmptyInstruction
            | Kernel
            | UnsupportedExtension(_)
    ) {
        return error;
    }
    let features = list_unknown_features(words);
    if features.is_empty() {
        return error;
    }
    ReadError {
        problem: UnknownFeatures {
            features,
            cause: Box::new(error.problem),
        },
        ..error
    }
}

/// The unknown extensions or, if there are none, the unknown capabilities.
fn list_unknown_features(words: &[u32]) -> Vec<String> {
    let mut extensions = Vec::new();
    let mut capabilities = Vec::new();
    let mut instructions = Instructions::new(words);
    while let Ok(Some(instruction)) = instructions.next() {
        match (instruction.op, instruction.words) {
            (Op::Capability, &[value]) if !Capability(value).is_known() => {
                capabilities.push(format!("capability {value}"));
            }
            (Op::Extension, text) => {
                let bytes: Vec<u8> = text
                    .iter()
                    .flat_map(|word| word.to_le_bytes())
                    .take_while(|&byte| byte != 0)
                    .collect();
                let name = String::from_utf8_lossy(&bytes);
                if !is_known_extension(&name) {
                    extensions.push(format!("extension {}", name.escape_debug()));
                }
            }
            _ => {}
        }
    }
    let mut features = if extensions.is_empty() {
        capabilities
    } else {
        extensions
    };
    features.truncate(MAX_LISTED_FEATURE_COUNT);
    features
}
