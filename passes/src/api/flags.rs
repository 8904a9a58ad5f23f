//! Turns spirv-opt's flags into passes and [`Options`].

use super::error::Error;
use super::flag_table::{
    FlagAction, ValueKind, find_flag, find_optional_value, find_unsupported_reason,
};
use super::optimizer::Optimizer;
use super::options::Options;
use super::pass_values::ConfiguredPass;
use crate::analysis::spec_values::SpecValues;
use crate::manager::PipelineBuilder;
use crate::pass::{Pipeline, Registry, RegistryError};
use crate::passes::set_spec_defaults;
use crate::pipeline;
use std::str::FromStr;

/// Why a list of flags is invalid. Each `name` is a flag without its dashes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum FlagError {
    /// Neither Shadewright nor spirv-opt has this flag.
    #[error("unknown flag `{}`", .0.escape_debug())]
    Unknown(String),
    /// A flag of spirv-opt that has no equivalent.
    #[error("spirv-opt's --{name} is not supported: {reason}")]
    Unsupported { name: String, reason: &'static str },
    /// A flag that reads a file, prints or checks, which only the command supports.
    #[error("--{name} is supported only by the command")]
    CommandOnly { name: String },
    /// The flag requires a value.
    #[error("--{name} needs a value")]
    MissingValue { name: String },
    /// The flag takes no value, but was passed `value`.
    #[error("--{name}={} is not supported; give --{name} without a value", value.escape_debug())]
    UnexpectedValue { name: String, value: String },
    /// The value cannot be parsed.
    #[error("--{name}: {message}")]
    InvalidValue { name: String, message: String },
    /// The value of `--passes` is invalid.
    #[error("--passes '{}': {message}", text.escape_debug())]
    InvalidPipeline { text: String, message: String },
    /// The passes cannot be looked up, or cannot run in this order.
    #[error("{0}")]
    InvalidPasses(String),
}

/// The passes that one flag selects.
#[derive(Clone)]
enum PassRequest {
    Pipeline(Pipeline),
    Text(String),
    SpecDefaults(SpecValues),
    Configured(ConfiguredPass),
}

/// The passes and options that a sequence of flags selects. Passes run in the order of their flags.
///
/// ```
/// use shadewright::{OptimizerFlags, pass::Registry};
///
/// let mut flags = OptimizerFlags::parse(["--target-env", "vulkan1.2", "-O"])?;
/// flags.add_flags(["--preserve-bindings"])?;
/// assert!(flags.options.preserve_bindings);
/// let optimizer = flags.build_optimizer(|| Registry::from_linked(&[]))?;
/// # Ok::<(), shadewright::FlagError>(())
/// ```
#[derive(Clone)]
pub struct OptimizerFlags {
    /// The options. Any passes that they select run after those of the flags; by default none.
    pub options: Options,
    requests: Vec<PassRequest>,
    pass_arguments: Vec<String>,
}

impl Default for OptimizerFlags {
    fn default() -> Self {
        let options = Options {
            passes: pipeline![],
            ..Options::default()
        };
        OptimizerFlags {
            options,
            requests: Vec::new(),
            pass_arguments: Vec::new(),
        }
    }
}

impl Optimizer {
    /// The optimizer that the command uses for `flags`, such as `["-O", "--target-env=vulkan1.2"]`.
    pub fn from_flags(flags: impl IntoIterator<Item: AsRef<str>>) -> Result<Optimizer, FlagError> {
        OptimizerFlags::parse(flags)?.build_optimizer(|| Registry::from_linked(&[]))
    }
}

impl OptimizerFlags {
    /// As [`add_flags`](Self::add_flags), starting from no flags.
    pub fn parse(flags: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, FlagError> {
        let mut parsed = Self::default();
        parsed.add_flags(flags)?;
        Ok(parsed)
    }

    /// Appends `flags`. A flag's value follows its `=`, or is the next item.
    pub fn add_flags(
        &mut self,
        flags: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<(), FlagError> {
        let mut flags = flags.into_iter();
        while let Some(flag) = flags.next() {
            let flag = flag.as_ref();
            let (name, value) =
                split_flag(flag).ok_or_else(|| FlagError::Unknown(flag.to_string()))?;
            let takes_next =
                value.is_none() && matches!(find_flag(name), Some(FlagAction::TakeValue(..)));
            let next_item = if takes_next { flags.next() } else { None };
            self.add_named_flag(name, value.or(next_item.as_ref().map(AsRef::as_ref)))?;
        }
        Ok(())
    }

    /// Appends the flag `--name`, or `--name=value`.
    pub fn add_named_flag(&mut self, name: &str, value: Option<&str>) -> Result<(), FlagError> {
        check_flag_support(name)?;
        match (find_flag(name), value) {
            (None, _) if name != "Oconfig" => return Err(FlagError::Unknown(format_flag(name))),
            (None | Some(FlagAction::Alias(_)), _) => {
                return Err(FlagError::CommandOnly { name: name.into() });
            }
            (Some(FlagAction::TakeValue(..)), None) => {
                return Err(FlagError::MissingValue { name: name.into() });
            }
            (Some(FlagAction::TakeValue(kind, _)), Some(value)) => {
                self.add_value(name, *kind, value)?
            }
            (_, Some(value)) if let Some(kind) = find_optional_value(name) => {
                self.add_value(name, kind, value)?
            }
            (_, Some(value)) => {
                return Err(FlagError::UnexpectedValue {
                    name: name.into(),
                    value: value.into(),
                });
            }
            (
                Some(&(FlagAction::RunPipeline(pipeline, _) | FlagAction::Equivalent(pipeline))),
                _,
            ) => self.add_pipeline(name, pipeline),
            (Some(FlagAction::SetOption(set_option, _)), _) => set_option(&mut self.options),
            (Some(FlagAction::NoOp(_)), _) => {}
        }
        Ok(())
    }

    /// Appends `pipeline`, as the flag `--name`.
    pub fn add_pipeline(&mut self, name: &str, pipeline: Pipeline) {
        self.requests.push(PassRequest::Pipeline(pipeline));
        self.pass_arguments.push(format_flag(name));
    }

    fn add_value(&mut self, name: &str, kind: ValueKind, value: &str) -> Result<(), FlagError> {
        match kind {
            ValueKind::DisabledPass => self.options.disabled_passes.push(value.to_string()),
            ValueKind::TargetEnv => self.options.target_env = Some(parse_value(name, value)?),
            ValueKind::MaxIdBound => self.options.max_id_bound = parse_value(name, value)?,
            ValueKind::PipelineText => self.requests.push(PassRequest::Text(value.to_string())),
            ValueKind::SpecDefaults => self
                .requests
                .push(PassRequest::SpecDefaults(parse_value(name, value)?)),
            ValueKind::PassOption(_, parse_pass) => {
                let pass = parse_pass(value).map_err(|message| FlagError::InvalidValue {
                    name: name.to_string(),
                    message,
                })?;
                self.requests.push(PassRequest::Configured(pass));
            }
        }
        if find_optional_value(name).is_some() {
            self.pass_arguments.push(format!("--{name}={value}"));
        } else if kind.selects_passes() {
            self.pass_arguments
                .extend([format_flag(name), value.to_string()]);
        }
        Ok(())
    }

    /// The added flags that select passes, with their values, as command-line arguments.
    pub fn pass_arguments(&self) -> &[String] {
        &self.pass_arguments
    }

    /// Builds the optimizer. `load_registry` is called only to look up the names in `--passes`.
    pub fn build_optimizer(
        &self,
        load_registry: impl Fn() -> Result<Registry, RegistryError>,
    ) -> Result<Optimizer, FlagError> {
        let mut builder = PipelineBuilder::default();
        for request in &self.requests {
            match request {
                PassRequest::Pipeline(pipeline) => builder.push(*pipeline),
                PassRequest::Configured(pass) => pass.push_to(&mut builder),
                PassRequest::SpecDefaults(values) => builder
                    .push_configured(&set_spec_defaults, |options| {
                        options.values = values.clone()
                    }),
                PassRequest::Text(text) => {
                    let registry = load_registry()
                        .map_err(|error| FlagError::InvalidPasses(error.to_string()))?;
                    let result = builder.push_text(text, &registry);
                    result.map_err(|error| FlagError::InvalidPipeline {
                        text: text.clone(),
                        message: error.to_string(),
                    })?
                }
            };
        }
        Optimizer::with_leading_passes(builder, &self.options)
            .map_err(|error: Error| FlagError::InvalidPasses(error.to_string()))
    }
}

/// Fails if `--name` is a flag of spirv-opt that has no equivalent.
pub(crate) fn check_flag_support(name: &str) -> Result<(), FlagError> {
    match find_unsupported_reason(name) {
        Some(reason) => Err(FlagError::Unsupported {
            name: name.to_string(),
            reason,
        }),
        None => Ok(()),
    }
}

/// The name of `flag`, and the value after its `=`. `-O`, `-Os` and `-Oconfig` may have one dash.
pub(crate) fn split_flag(flag: &str) -> Option<(&str, Option<&str>)> {
    let text = if flag.starts_with("-O") {
        &flag[1..]
    } else {
        flag.strip_prefix("--")?
    };
    Some(match text.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (text, None),
    })
}

fn format_flag(name: &str) -> String {
    if name.starts_with('O') {
        format!("-{name}")
    } else {
        format!("--{name}")
    }
}

fn parse_value<T: FromStr<Err: ToString>>(name: &str, value: &str) -> Result<T, FlagError> {
    value
        .parse()
        .map_err(|error: T::Err| FlagError::InvalidValue {
            name: name.to_string(),
            message: error.to_string(),
        })
}
