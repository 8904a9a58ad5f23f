//! Tables written by `generate.py` from the Khronos grammar.
#![allow(missing_docs, clippy::enum_variant_names, clippy::upper_case_acronyms)]

#[rustfmt::skip]
pub(crate) mod extended;
#[rustfmt::skip]
pub(crate) mod kinds;
#[rustfmt::skip]
pub(crate) mod newtypes;
#[rustfmt::skip]
pub(crate) mod opcodes;
#[rustfmt::skip]
mod specs;

#[rustfmt::skip]
pub(crate) mod requirements;
