//! The imports for a file that defines a pass or a pipeline.

pub use crate::edit::*;
pub use crate::effects::{Analyses, Effects};
pub use crate::ir::*;
pub use crate::manager::PassManager;
pub use crate::ops::*;
pub use crate::pass::{Diagnostic, Form, Forms, Pipeline, Snapshot};
pub use crate::semantics::*;
pub use crate::{form, function_pass, helper, instr_pass, intrinsic, module_pass, pipeline, rules};
pub use shadewright_ir::analysis::*;

pub use crate::forms::scalar_alu;
