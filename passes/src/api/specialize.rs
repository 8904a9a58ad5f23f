//! Variants of a module for values of its specialization constants.

pub use crate::analysis::spec_values::{SpecError, SpecValue, SpecValues};

use super::error::Error;
use super::optimizer::Optimizer;
use super::options::Options;
use crate::effects::AllEffects;
use crate::passes::freeze_spec_constants;
use crate::prelude::*;
use crate::spirv;

/// Creates optimized variants of modules that were read once. It can be shared between threads.
///
/// ```
/// use shadewright::specialize::{SpecValue, SpecValues, Specializer};
///
/// # let bytes = std::fs::read("../examples/shaders/uber.spv")?;
/// let module = shadewright::spirv::read_bytes(&bytes)?;
/// let specializer = Specializer::default();
/// let [clear, fogged] = [false, true].map(|has_fog| {
///     specializer.variant(&module, &SpecValues::default().with(0, SpecValue::Bool(has_fog)))
/// });
/// assert!(shadewright::spirv::write(&clear?)?.len() < shadewright::spirv::write(&fogged?)?.len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Specializer {
    optimizer: Optimizer,
    /// The values for the constants that a variant does not set.
    common_values: SpecValues,
}

impl Default for Specializer {
    /// Freezes the constants, then runs `-O`.
    fn default() -> Self {
        Self::new(&Options::default()).expect("the default pipeline is valid")
    }
}

impl Specializer {
    /// Optimizes each variant with `options`. A variant's values override `options.specialize`.
    pub fn new(options: &Options) -> Result<Self, Error> {
        let mut options = options.clone();
        let common_values = options
            .specialize
            .replace(SpecValues::default())
            .unwrap_or_default();
        Ok(Self {
            optimizer: Optimizer::new(&options)?,
            common_values,
        })
    }

    /// The optimizer, whose [`write`](Optimizer::write) applies `max_id_bound` to a variant.
    pub fn get_optimizer(&self) -> &Optimizer {
        &self.optimizer
    }

    /// A copy of `module` for `values`. A constant without a value keeps its default.
    pub fn variant(&self, module: &Module, values: &SpecValues) -> Result<Module, SpecError> {
        self.optimizer
            .check_target_env(module)
            .map_err(|error| SpecError::TargetEnv(error.to_string()))?;
        let mut variant = clone_with_defaults(module, [&self.common_values, values])?;
        self.optimizer
            .run_passes_with(&mut variant, PassManager::run)?;
        Ok(variant)
    }

    /// Runs the passes of the options once on `module`, which keeps its specialization constants, and returns a
    /// template of the result. Its variants need no further passes.
    pub fn prepare_template(&self, module: &Module) -> Result<VariantTemplate, Error> {
        let options = Options {
            specialize: None,
            ..self.optimizer.options().clone()
        };
        let optimizer = Optimizer::new(&options)?;
        optimizer.check_target_env(module)?;
        let mut shared = module.clone();
        optimizer.run_passes_with(&mut shared, PassManager::run)?;
        Ok(VariantTemplate {
            template: spirv::Template::new(optimizer.write(&shared)?, options.exact_floats)?,
            freezer: PassManager::new(pipeline![freeze_spec_constants]),
            common_values: self.common_values.clone(),
        })
    }
}

/// An optimized module from which variants are made at load time. It can be shared between threads.
///
/// ```
/// use shadewright::specialize::{SpecValue, SpecValues, Specializer};
///
/// # let bytes = std::fs::read("../examples/shaders/uber.spv")?;
/// let template = Specializer::default().prepare_template(&shadewright::spirv::read_bytes(&bytes)?)?;
/// let [clear, fogged] = [false, true].map(|has_fog| {
///     template.write_variant(&SpecValues::default().with(0, SpecValue::Bool(has_fog)))
/// });
/// assert!(clear?.len() < fogged?.len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct VariantTemplate {
    template: spirv::Template,
    freezer: PassManager,
    common_values: SpecValues,
}

impl VariantTemplate {
    /// The SPIR-V of the variant for `values`. A constant without a value keeps its default.
    ///
    /// This only freezes the constants, folds the branches that they decide, and deletes the blocks, functions and
    /// constants that become unused. An [`Optimizer`] can then simplify the remaining code.
    pub fn write_variant(&self, values: &SpecValues) -> Result<Vec<u32>, SpecError> {
        let declarations = self.template.get_declarations();
        let mut frozen = clone_with_defaults(declarations, [&self.common_values, values])?;
        self.freezer.run(&mut frozen)?;
        Ok(self.template.write_variant(&frozen))
    }
}

/// A copy of `module` whose specialization constants have new defaults. The later of `value_sets` has precedence.
fn clone_with_defaults(module: &Module, value_sets: [&SpecValues; 2]) -> Result<Module, SpecError> {
    let mut state = EditState::new(module.clone());
    for values in value_sets {
        for (constant, bits) in values.resolve(module)? {
            state
                .get_editor::<AllEffects>()
                .set_default_bits(constant, bits);
        }
    }
    Ok(state.into_module())
}
