//! The intermediate representation.
//!
//! A [`Module`] is a set of [`Globals`] and one [`Body`] per function. Everything at module level (types,
//! constants, variables, function signatures, debug information) is a declaration in one arena. Everything in a
//! function is an instruction: an opcode, a result type and a list of [`Operand`]s, in SPIR-V's order.
//!
//! # Invariants
//! - A block is its phis, then other instructions, then exactly one jump. The entry block has no
//!   predecessors and starts with the parameters, then one `DerefVar` for each variable that the
//!   function references.
//! - Edges are stored only in the CFG. A phi has one `value, block` pair for each distinct
//!   predecessor.
//! - Every block is reachable from the entry through edges and merge declarations. A block that is
//!   unreachable through edges alone contains only its jump.
//! - Constants and undefs are declarations: they have no position and no use list.
//! - Debug records are neither instructions nor uses, so they cannot change what a pass does.
//! - Handles are never reused within a pass. Between passes, compaction may renumber all handles of
//!   a function.

mod annotations;
mod body;
mod cache;
mod cfg;
mod compact;
mod constants;
mod copy_access;
mod cursor;
mod debug;
mod flags;
mod fork;
mod globals;
mod grammar;
mod handles;
mod header;
mod interface;
mod intrinsic;
mod io;
mod journal;
mod modes;
mod module;
mod operand;
mod phis;
mod results;

mod types;
mod uses;
mod variables;
mod view;
mod visit;

pub use annotations::{Annotation, AnnotationList};
pub use body::{Body, Instrs};
pub use cfg::{Cfg, IsLive, Merge};
pub use cursor::InstrCursor;
pub use debug::{DebugOp, DebugRecord, Location};
pub use flags::Flags;
pub use globals::{DeclFlags, Globals};
pub use handles::{Block, Const, Decl, Func, Handle, Instr, Loc, Meta, Table, Text, Type, Var};
pub use header::{EntryPoint, Header, Record, Version};
pub use interface::{Interface, InterfaceElement, IoPathSegment};
pub use intrinsic::{CustomIntrinsic, IntrinsicEffects, IntrinsicEvaluator};
pub use io::{IoAccess, Slot};
pub use modes::Modes;
pub use module::Module;
pub use operand::{Operand, Unpacked, Value};
pub use results::{PassResult, ResultValue};
pub use types::TypeKind;
pub use uses::Use;
pub use view::{Inspect, View};
pub use visit::{Destination, RegisterRef, Source};

pub(crate) use body::InstrData;
pub(crate) use cache::{Cache, CacheEntry};
pub(crate) use flags::Annotated;
