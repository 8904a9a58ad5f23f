//! The text format, `.swir`, which `docs/swir.md` describes.
//!
//! ```
//! use shadewright_ir::text;
//!
//! let module = text::parse(
//!     "swir 1
//!      fn @double(%x: f32) -> f32 {
//!        %twice = FMul %x, 2.0
//!        ReturnValue %twice
//!      }",
//! )?;
//! assert!(text::print(&module).contains("%twice: f32 = FMul %x, 2.0"));
//! # Ok::<(), text::ParseError>(())
//! ```

mod graph;
mod lex;
mod parse;
mod print;
mod syntax;

pub use graph::{Graph, GraphBlock, to_dot};
pub use parse::{ParseError, has_header, parse};
pub use print::{build_graphs, print, print_function, print_instr, print_stable, print_type};

pub(crate) use print::add_printed_context;

/// The version number on the first line of every file.
const FORMAT_VERSION: u32 = 1;
