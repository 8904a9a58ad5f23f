//! Shadewright's opcode table, its evaluator and the SPIR-V grammar.
//!
//! [`Op`] enumerates every operation. Its SPIR-V encoding comes from the Khronos grammar; its
//! semantics come from a table with one row per modelled operation. An operation without a row is
//! an intrinsic with unknown side effects.

mod eval;
mod extended;
mod generated;
mod machine_cost;
mod newtype;
mod op;
mod op_set;
mod operand;
mod requirement;
pub mod rule;
mod shape;
mod signature;
mod suggest;
mod table;
mod walk;

pub use eval::{ConstantValue, Evaluation, ScalarValue};
pub use extended::{ExtInstruction, ExtSet, get_ext_operand_specs, is_known_extension};
pub use generated::{kinds::OperandKind, newtypes::*, opcodes::Op};
pub use op::{Class, Encoding};
pub use op_set::OpSet;
pub use operand::{Category, Enumerant, OperandSpec, Quantifier};
pub use shape::{Scalar, Shape};
pub use signature::{ResultType, Signature, Signedness, TypeError};
pub use suggest::find_nearest_name;
pub use table::{Kind, Props};
pub use walk::{OperandError, Word, walk_operands};

pub use requirement::Requirement;
