//! `rules! { .. }`: algebraic rewrites, one to a line, compiled into a decision tree.

mod check;
mod expand;
mod lower;
mod parse;
mod tree;

pub use expand::expand_rules;
