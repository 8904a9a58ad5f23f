//! The configuration of the command: its name, its passes and its pipelines.

use crate::api::flag_table::{FLAGS, FlagAction};
use crate::pass::{Pipeline, Registry, RegistryError};

/// A flag that runs a pipeline.
pub(super) struct PipelineFlag {
    pub name: &'static str,
    pub help: &'static str,
    pub pipeline: Pipeline,
}

/// An optimizer's command line.
pub struct Command {
    pub(super) name: &'static str,
    pub(super) load_registry: fn() -> Result<Registry, RegistryError>,
    /// These override standard flags of the same name.
    pub(super) custom_pipelines: Vec<PipelineFlag>,
}

impl Command {
    /// The standard command, called `name`. `--passes` finds every pass that is linked into the program.
    pub fn new(name: &'static str) -> Command {
        Command {
            name,
            load_registry: || Registry::from_linked(&[]),
            custom_pipelines: Vec::new(),
        }
    }

    /// Sets the passes that `--passes` can name, as in `.registry(|| linked!(my_passes))`.
    #[must_use]
    pub fn registry(self, load_registry: fn() -> Result<Registry, RegistryError>) -> Command {
        Command {
            load_registry,
            ..self
        }
    }

    /// Adds or replaces the flag `--name`, which runs `pipeline`. A one-letter name also works as `-N`.
    #[must_use]
    pub fn pipeline(
        mut self,
        name: &'static str,
        help: &'static str,
        pipeline: Pipeline,
    ) -> Command {
        self.custom_pipelines.retain(|flag| flag.name != name);
        self.custom_pipelines.push(PipelineFlag {
            name,
            help,
            pipeline,
        });
        self
    }

    /// The standard flags that no custom pipeline overrides.
    pub(super) fn list_standard_flags(
        &self,
    ) -> impl Iterator<Item = &'static (&'static str, FlagAction)> {
        FLAGS
            .iter()
            .filter(|(name, _)| self.custom_pipelines.iter().all(|flag| flag.name != *name))
    }
}
