//! Reads a module, runs the passes that the options select, and writes it.

use super::error::Error;
use super::format::Format;
use super::options::Options;

use crate::manager::{PassError, PipelineBuilder, Threads, catch_panic};
use crate::passes::{
    fixup_deref_modes, remove_dead_variables, set_spec_defaults, strip_debug, strip_nonsemantic,
};
use crate::pipelines::{LEGALIZE_HLSL, SPECIALIZE};
use crate::prelude::*;
use crate::spirv;

/// Optimizes one module, given as words in either byte order.
///
/// ```
/// # let module = shadewright::spirv::read_bytes(&std::fs::read("../examples/shaders/terrain.spv")?)?;
/// # let words = shadewright::spirv::write(&module)?;
/// let options = shadewright::Options { strip_debug: true, ..Default::default() };
/// let optimized = shadewright::optimize(&words, &options)?;
/// assert!(optimized.len() < words.len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn optimize(words: &[u32], options: &Options) -> Result<Vec<u32>, Error> {
    Optimizer::new(options)?.optimize(words)
}

/// As [`optimize`], from the contents of a `.spv` file to those of another, which are little-endian.
///
/// ```
/// use shadewright::{Error, Format, Options, optimize_bytes};
///
/// let result = optimize_bytes(b"#version 450\nvoid main() {}", &Options::default());
/// assert_eq!(result, Err(Error::NotSpirv(Format::Glsl)));
/// ```
pub fn optimize_bytes(bytes: &[u8], options: &Options) -> Result<Vec<u8>, Error> {
    Optimizer::new(options)?.optimize_bytes(bytes)
}

/// Passes that are prepared once, for any number of modules and threads.
///
/// ```
/// use shadewright::{Optimizer, Options, pipelines::OPTIMIZE_SIZE};
///
/// let optimizer = Optimizer::new(&Options { passes: OPTIMIZE_SIZE, ..Options::default() })?;
/// for name in ["terrain", "uber"] {
///     let bytes = std::fs::read(format!("../examples/shaders/{name}.spv"))?;
///     assert!(optimizer.optimize_bytes(&bytes)?.len() < bytes.len());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Optimizer {
    manager: PassManager,
    options: Options,
}

impl Optimizer {
    /// Prepares the passes that `options` selects. It fails if `options.passes` breaks a form that
    /// a later pass requires, or if `options.disabled_passes` names a pass that would not run.
    pub fn new(options: &Options) -> Result<Optimizer, Error> {
        Optimizer::with_leading_passes(PipelineBuilder::default(), options)
    }

    /// As [`new`](Self::new), but runs `builder`'s passes before those that `options` selects.
    pub fn with_leading_passes(
        mut builder: PipelineBuilder,
        options: &Options,
    ) -> Result<Optimizer, Error> {
        if let Some(values) = &options.specialize {
            builder
                .push_configured(&set_spec_defaults, |options| {
                    options.values = values.clone()
                })
                .push(SPECIALIZE);
        }
        let selected = [
            options.legalize_hlsl.then_some(LEGALIZE_HLSL),
            Some(options.passes),
            options.strip_debug.then_some(pipeline![strip_debug]),
            options
                .strip_nonsemantic
                .then_some(pipeline![strip_nonsemantic]),
        ];
        for pipeline in selected.into_iter().flatten() {
            builder.push(pipeline);
            // The next pipeline may rely on the modes of derefs, and the writer does.
            if builder.get_broken_forms().contains(Forms::DEREF_MODES) {
                builder.push(pipeline![fixup_deref_modes]);
            }
        }
        for name in options
            .disabled_passes
            .iter()
            .collect::<std::collections::BTreeSet<_>>()
        {
            if !builder.disable_pass(name) {
                return Err(Error::DisabledPassNotRun(name.clone()));
            }
        }
        let mut manager = builder.build()?;
        if manager
            .iter_passes()
            .any(|pass| pass == remove_dead_variables.get_info())
        {
            manager = manager.with_options(&remove_dead_variables, |pass_options| {
                pass_options.keep_bindings |= options.preserve_bindings;
                pass_options.keep_interface |= options.preserve_interface;
            });
        }
        Ok(Optimizer {
            manager,
            options: options.clone(),
        })
    }

    /// Lets one module use several threads: see [`PassManager::with_threads`].
    #[must_use]
    pub fn with_threads(mut self, threads: Threads) -> Optimizer {
        self.manager = self.manager.with_threads(threads);
        self
    }

    /// See [`optimize`].
    pub fn optimize(&self, words: &[u32]) -> Result<Vec<u32>, Error> {
        self.optimize_with(|| Ok(spirv::read(words)?))
    }

    /// See [`optimize_bytes`].
    pub fn optimize_bytes(&self, bytes: &[u8]) -> Result<Vec<u8>, Error> {
        let words = self.optimize_with(|| match Format::from_bytes(bytes) {
            Format::Spirv => Ok(spirv::read_bytes(bytes)?),
            other => Err(Error::NotSpirv(other)),
        })?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    fn optimize_with(
        &self,
        read: impl FnOnce() -> Result<Module, Error>,
    ) -> Result<Vec<u32>, Error> {
        let run_all_steps = || {
            let mut module = read()?;
            self.check_target_env(&module)?;
            self.run_passes_with(&mut module, PassManager::run)?;
            self.write(&module)
        };
        catch_panic(|| Ok(run_all_steps()))?
    }

    /// The options that the optimizer was created with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The pass manager that runs the selected passes.
    pub fn manager(&self) -> &PassManager {
        &self.manager
    }

    /// The first step of [`optimize`](Self::optimize) after reading: checks that the target environment accepts `module`.
    pub fn check_target_env(&self, module: &Module) -> Result<(), Error> {
        let version = module.get_header().version;
        match self.options.target_env {
            Some(target) if version > target.newest_version() => {
                Err(Error::TooNew { version, target })
            }
            _ => Ok(()),
        }
    }

    /// The second step: calls `run`, which runs the passes and may check or observe them. A panic is returned as an error.
    pub fn run_passes_with<T>(
        &self,
        module: &mut Module,
        run: impl FnOnce(&PassManager, &mut Module) -> Result<T, PassError>,
    ) -> Result<T, PassError> {
        if self.options.exact_floats {
            module.protect_all_floats();
        }
        catch_panic(|| run(&self.manager, module))
    }

    /// The last step: writes the module, or fails if its id bound exceeds `max_id_bound`.
    pub fn write(&self, module: &Module) -> Result<Vec<u32>, Error> {
        let words = crate::to_spirv(module)?;
        let bound = words[3];
        let limit = self.options.max_id_bound;
        if bound > limit {
            Err(Error::TooManyIds { bound, limit })
        } else {
            Ok(words)
        }
    }
}
