//! The values that passes returned, which are stored in the module that they describe.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// A value that a pass can return to its caller.
pub trait ResultValue: Any + Send + Sync + erased_serde::Serialize {}

impl<T: Any + Send + Sync + erased_serde::Serialize> ResultValue for T {}

erased_serde::serialize_trait_object!(ResultValue);

/// The return value of one call of a pass.
#[derive(Clone)]
pub struct PassResult {
    /// The name of the pass.
    pub pass: &'static str,
    /// The value, which implements `serde::Serialize`.
    pub value: Arc<dyn ResultValue>,
}

impl fmt::Debug for PassResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "result of `{}`", self.pass)
    }
}
