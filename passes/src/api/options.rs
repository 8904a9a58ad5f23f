//! The options of the optimizer.

use super::target::TargetEnv;
use crate::analysis::spec_values::SpecValues;
use crate::pass::Pipeline;
use crate::pipelines::OPTIMIZE;

/// The options of [`optimize`](super::optimize), which applies them in the order of the fields. The
/// default is the command's `-O`.
///
/// ```
/// use shadewright::{Options, pipelines::OPTIMIZE_SIZE};
///
/// let for_shipping = Options {
///     target_env: Some("vulkan1.2".parse()?),
///     passes: OPTIMIZE_SIZE,
///     strip_debug: true,
///     ..Options::default()
/// };
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    /// Rejects a module whose version of SPIR-V this environment does not accept.
    pub target_env: Option<TargetEnv>,
    /// Keeps every float result bit for bit.
    pub exact_floats: bool,
    /// Freezes the specialization constants, at these values or else at their defaults.
    pub specialize: Option<SpecValues>,
    /// Makes the raw output of an HLSL compiler legal for Vulkan.
    pub legalize_hlsl: bool,
    /// The optimizations: [`OPTIMIZE`], [`OPTIMIZE_SIZE`](crate::pipelines::OPTIMIZE_SIZE) or any `pipeline![..]`.
    pub passes: Pipeline,
    /// The names of passes to omit, wherever they occur: for bisecting a pipeline.
    pub disabled_passes: Vec<String>,
    /// Keeps descriptors and push constants that nothing uses.
    pub preserve_bindings: bool,
    /// Keeps every variable that an entry point lists. Stage inputs and outputs are always
    /// preserved.
    pub preserve_interface: bool,
    /// Removes names, lines and source text.
    pub strip_debug: bool,
    /// Removes HLSL's reflection decorations and all `NonSemantic` instructions.
    pub strip_nonsemantic: bool,
    /// The maximum id bound of the output. The default is the bound that every driver must accept.
    pub max_id_bound: u32,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            target_env: None,
            exact_floats: false,
            specialize: None,
            legalize_hlsl: false,
            passes: OPTIMIZE,
            disabled_passes: Vec::new(),
            preserve_bindings: false,
            preserve_interface: false,
            strip_debug: false,
            strip_nonsemantic: false,
            max_id_bound: crate::spirv::MAX_ID_BOUND,
        }
    }
}
