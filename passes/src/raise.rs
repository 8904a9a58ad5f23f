//! Writing a module that contains lowered IR, which SPIR-V cannot encode.

use crate::ir::Module;
use crate::manager::PassError;
use crate::pipelines::RAISE;
use crate::spirv::{self, WriteError};

/// Why [`to_spirv`] failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ToSpirvError {
    /// A lowered form could not be raised.
    #[error(transparent)]
    Raise(#[from] PassError),
    /// The module cannot be encoded as SPIR-V.
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// As [`spirv::write`], but a module with wildcards or lowered I/O is written after running
/// [`RAISE`] on a copy.
pub fn to_spirv(module: &Module) -> Result<Vec<u32>, ToSpirvError> {
    match spirv::write(module) {
        Err(WriteError::NotLowered { .. }) => {
            let mut raised = module.clone();
            RAISE.run(&mut raised)?;
            Ok(spirv::write(&raised)?)
        }
        result => Ok(result?),
    }
}
