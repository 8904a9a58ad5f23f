//! Alternates the passes that link each interface with the optimization of the modules that they change.

use super::error::LinkError;
use super::stages::{PipelineStage, find_interfaces};
use crate::analysis::varyings::{
    Direction, InputNeeds, LinkStep, LocationPolicy, StageVaryings, check_match, plan_link_step,
};
use crate::manager::{PassError, catch_panic};
use crate::passes::*;
use crate::prelude::*;

/// The maximum number of iterations over the interfaces for each location policy, which keeps the
/// time linear. One iteration propagates constants forward, or removals backward, through all
/// stages, so only nested structs need more than a few.
const MAX_ITERATION_COUNT: usize = 16;

/// Normalizes a module, which makes the analysis of its varyings more precise.
const NORMALIZE: Pipeline = pipeline![
    regs_to_ssa,
    raise_io,
    remove_dead_functions,
    normalize_varyings
];

/// Folds the extracts and constructs that the link passes build, whichever optimizations follow.
const CLEAN_UP: Pipeline = pipeline![
    combine_output_stores,
    cse { speculate: false },
    repeat(
        remove_unused,
        propagate_copies,
        fold_constants,
        simplify_composites
    ),
    remove_unused_components,
    dead_code
];

/// The size of a stage's outputs, without built-ins and variables of unknown size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InterfaceSize {
    /// The number of occupied locations.
    pub location_count: usize,
    /// The number of scalars in them.
    pub component_count: usize,
}

impl InterfaceSize {
    fn from_outputs(outputs: &StageVaryings) -> InterfaceSize {
        InterfaceSize {
            location_count: outputs.count_locations(),
            component_count: outputs.count_components(),
        }
    }
}

/// The size of the interface between two stages, before and after linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InterfaceStats {
    /// The earlier stage.
    pub producer: ExecutionModel,
    /// The later stage.
    pub consumer: ExecutionModel,
    /// The producer's outputs before linking.
    pub before: InterfaceSize,
    /// The producer's outputs after linking.
    pub after: InterfaceSize,
}

/// As [`link`](super::link), in place, and returns the statistics of each interface in pipeline order.
///
/// `optimize` is called on each module first, and again whenever linking has changed it. It must not change the
/// entry points or their varyings. After an error, `modules` may be partially rewritten.
pub fn link_modules(
    modules: &mut [Module],
    mut optimize: impl FnMut(&mut Module) -> Result<(), PassError>,
) -> Result<Vec<InterfaceStats>, LinkError> {
    let interfaces = find_interfaces(modules)?;
    let mut linker = Linker {
        is_modified: vec![true; modules.len()],
        modules,
        optimize: &mut optimize,
    };
    catch_panic(|| Ok(linker.link_interfaces(&interfaces)))
        .map_err(|panic| LinkError::new([], panic))?
}

struct Linker<'a> {
    modules: &'a mut [Module],
    /// Whether each module has changed since it was last optimized.
    is_modified: Vec<bool>,
    optimize: &'a mut dyn FnMut(&mut Module) -> Result<(), PassError>,
}

impl Linker<'_> {
    fn link_interfaces(
        &mut self,
        interfaces: &[[PipelineStage; 2]],
    ) -> Result<Vec<InterfaceStats>, LinkError> {
        let mut old_sizes = Vec::new();
        for &[producer, consumer] in interfaces {
            let outputs = self.analyse_stage(producer, Direction::Output)?;
            let inputs = self.analyse_stage(consumer, Direction::Input)?;
            check_match(&outputs, &inputs).map_err(|mismatch| {
                LinkError::new([producer.module_index, consumer.module_index], mismatch)
            })?;
            old_sizes.push(InterfaceSize::from_outputs(&outputs));
        }
        for policy in [LocationPolicy::Keep, LocationPolicy::Pack] {
            let mut ordered_interfaces = interfaces.to_vec();
            for _ in 0..MAX_ITERATION_COUNT {
                ordered_interfaces.reverse();
                let mut has_changed = false;
                for &interface in &ordered_interfaces {
                    has_changed |= self.link_interface(interface, policy)?;
                }
                if !has_changed {
                    break;
                }
            }
        }
        for module_index in 0..self.modules.len() {
            self.optimize_if_modified(module_index)?;
        }
        let collect_stats = |(&[producer, consumer], before): (&[PipelineStage; 2], _)| {
            Ok(InterfaceStats {
                producer: producer.model,
                consumer: consumer.model,
                before,
                after: InterfaceSize::from_outputs(
                    &self.analyse_stage(producer, Direction::Output)?,
                ),
            })
        };
        interfaces
            .iter()
            .zip(old_sizes)
            .map(collect_stats)
            .collect()
    }

    /// Applies one step to an interface, and returns whether that changed either stage.
    fn link_interface(
        &mut self,
        stages: [PipelineStage; 2],
        policy: LocationPolicy,
    ) -> Result<bool, LinkError> {
        let [producer, consumer] = stages;
        let mut inputs = self.analyse_stage(consumer, Direction::Input)?;
        let needs = InputNeeds::from_inputs(&inputs);
        let removal = PassManager::new(pipeline![remove_unread_outputs]).with_options(
            &remove_unread_outputs,
            |options| {
                options.needs = needs.clone();
                options.entry_index = producer.entry_index;
            },
        );
        let has_removed_stores = self.run_link_pass(producer.module_index, &removal)?;
        let outputs = self.analyse_stage(producer, Direction::Output)?;
        if producer.module_index == consumer.module_index {
            inputs = self.analyse_stage(consumer, Direction::Input)?;
        }
        let managers = match plan_link_step(&outputs, &inputs, policy) {
            None => return Ok(has_removed_stores),
            Some(LinkStep::Split(sets)) => sets.map(|set| {
                PassManager::new(pipeline![split_varying_structs])
                    .with_options(&split_varying_structs, |options| {
                        options.structs = set.clone()
                    })
            }),
            Some(LinkStep::Remap(maps)) => maps.map(|map| {
                PassManager::new(pipeline![remap_varyings])
                    .with_options(&remap_varyings, |options| options.map = map.clone())
            }),
        };
        for (stage, manager) in stages.iter().zip(&managers) {
            self.run_link_pass(stage.module_index, manager)?;
        }
        Ok(true)
    }

    /// Returns whether `manager` changed the module.
    fn run_link_pass(
        &mut self,
        module_index: usize,
        manager: &PassManager,
    ) -> Result<bool, LinkError> {
        let module = &mut self.modules[module_index];
        let mut run_passes = || {
            let has_changed = manager.run(module)?;
            if has_changed {
                CLEAN_UP.run(module)?;
            }
            Ok(has_changed)
        };
        let has_changed =
            run_passes().map_err(|error: PassError| LinkError::new([module_index], error))?;
        self.is_modified[module_index] |= has_changed;
        Ok(has_changed)
    }

    fn analyse_stage(
        &mut self,
        stage: PipelineStage,
        direction: Direction,
    ) -> Result<StageVaryings, LinkError> {
        self.optimize_if_modified(stage.module_index)?;
        Ok(StageVaryings::from_module(
            &self.modules[stage.module_index],
            stage.entry_index,
            direction,
        ))
    }

    fn optimize_if_modified(&mut self, module_index: usize) -> Result<(), LinkError> {
        if !std::mem::take(&mut self.is_modified[module_index]) {
            return Ok(());
        }
        let module = &mut self.modules[module_index];
        let mut run_passes = || {
            (self.optimize)(module)?;
            if NORMALIZE.run(module)? {
                (self.optimize)(module)?;
                NORMALIZE.run(module)?;
            }
            Ok(())
        };
        run_passes().map_err(|error: PassError| LinkError::new([module_index], error))
    }
}
