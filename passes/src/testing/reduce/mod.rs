//! Shrinks a module while it satisfies a predicate, such as that a pass fails on it.
//!
//! Every candidate passes the validator, and is smaller than the last that was accepted, so the
//! search terminates.

mod reductions;

use crate::manager::catch_panic;
use crate::passes::*;
use crate::prelude::*;
use crate::text;
use reductions::Reduction;

/// Passes that remove large amounts of code in one step. Any of them may be faulty, so their output
/// is validated like any other candidate.
const CLEANUP_PASSES: &[Pipeline] = &[
    pipeline![strip_debug],
    pipeline![remove_dead_functions],
    pipeline![dead_code],
    pipeline![merge_blocks],
    pipeline![remove_dead_variables],
];

/// Passes that may hide the failure, and are tried when no reduction applies any more.
const SIMPLIFICATION_PASSES: &[Pipeline] = &[
    pipeline![inline, remove_dead_functions, merge_blocks],
    pipeline![split_vars, vars_to_ssa, dead_code],
    pipeline![fold_branches],
    pipeline![simplify_constructs, merge_blocks],
    pipeline![simplify_parameters],
    pipeline![propagate_copies, fold_constants],
    pipeline![simplify_composites, dead_code],
    pipeline![cse],
];

/// Ordered by its fields in sequence.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct ModuleSize {
    instr_count: usize,
    text_length: usize,
}

struct Search<F> {
    smallest_module: Module,
    size: ModuleSize,
    reproduces: F,
}

/// The smallest module found for which `reproduces` is true. It should be true for `module`.
///
/// Each candidate is parsed from text, so floats that `protect_all_floats` protected must be
/// protected again.
pub fn reduce(module: Module, reproduces: impl FnMut(&Module) -> bool) -> Module {
    let size = ModuleSize {
        instr_count: module.count_instrs(),
        text_length: text::print(&module).len(),
    };
    let mut search = Search {
        smallest_module: module,
        size,
        reproduces,
    };
    loop {
        let previous_size = search.size;
        search.try_passes(CLEANUP_PASSES);
        // All large reductions come before any small one, since the small ones are numerous and
        // slow while the module is large.
        let mut chunk_count = 1;
        while chunk_count < 2 * search.size.instr_count.max(1) {
            Reduction::ALL
                .iter()
                .for_each(|&reduction| search.try_reductions(reduction, chunk_count));
            chunk_count *= 2;
        }
        search.try_passes(SIMPLIFICATION_PASSES);
        if search.size == previous_size {
            return search.smallest_module;
        }
    }
}

impl<F: FnMut(&Module) -> bool> Search<F> {
    fn try_passes(&mut self, pipelines: &[Pipeline]) {
        for pipeline in pipelines {
            self.try_change(|mut module| {
                pipeline
                    .run(&mut module)
                    .is_ok_and(|changed| changed)
                    .then_some(module)
            });
        }
    }

    /// Splits the sites of `reduction` into `chunk_count` chunks, and tries each chunk.
    fn try_reductions(&mut self, reduction: Reduction, chunk_count: usize) {
        let mut sites = reduction.find_sites(&self.smallest_module);
        let previous_size = self.size;
        if chunk_count >= 2 * sites.len() {
            return;
        }
        let mut start = 0;
        let length = sites.len().div_ceil(chunk_count);
        while start < sites.len() {
            let chunk = &sites[start..sites.len().min(start + length)];
            if self.try_change(|module| Some(reduction.apply_to_sites(module, chunk))) {
                sites = reduction.find_sites(&self.smallest_module);
            } else {
                start += length;
            }
        }
        if self.size != previous_size {
            self.try_passes(CLEANUP_PASSES);
        }
    }

    fn try_change(&mut self, change: impl FnOnce(Module) -> Option<Module>) -> bool {
        let changed = catch_panic(|| {
            let module = change(self.smallest_module.clone())
                .filter(|module| crate::validate::validate_deeply(module).is_ok());
            Ok(module.map(|module| text::print(&module)))
        });
        let Ok(Some(source)) = changed else {
            return false;
        };
        let Ok(module) = text::parse(&source) else {
            return false;
        };
        let size = ModuleSize {
            instr_count: module.count_instrs(),
            text_length: source.len(),
        };
        let is_accepted = size < self.size && (self.reproduces)(&module);
        if is_accepted {
            self.smallest_module = module;
            self.size = size;
        }
        is_accepted
    }
}
