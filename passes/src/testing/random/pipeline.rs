//! Random pipelines.

use super::rng::RngExt;
use crate::manager::PipelineBuilder;
use crate::pass::{Forms, PassInfo, Pipeline, Registry, Step};
use fastrand::Rng;

/// Pipeline text in a valid order: a few passes of `registry`, then `base` without some of its passes, then a few more.
///
/// A pass that declares `changes_behavior` is included only through `base`.
/// Fixed points come only from `base`, since two passes that are each correct may undo each other.
pub fn pipeline(seed: u64, base: Pipeline, registry: &Registry) -> String {
    let mut random = Rng::with_seed(seed ^ 0x5eed << 48);
    let fits_any_input = |pass: &&PassInfo| Forms::INITIAL.contains(pass.requires);
    let unconstrained: Vec<&PassInfo> = registry
        .get_passes()
        .iter()
        .copied()
        .filter(fits_any_input)
        .filter(|pass| !pass.changes_behavior)
        .collect();
    let mut attempt = || {
        let pick_passes = |random: &mut Rng| -> String {
            (0..random.next_below(8).min(unconstrained.len()))
                .map(|_| format!("{},", random.pick_element(&unconstrained).name))
                .collect()
        };
        let mut text = pick_passes(&mut random);
        let keep_chance = random.next_below(5);
        for step in base.get_steps() {
            match step {
                Step::Pass(pass, _) if registry.get(pass.name).is_none() => {}
                Step::Pass(pass, _) if random.next_below(5) < keep_chance => {
                    text += &format!("{},", pass.name)
                }
                Step::Fixpoint => text += "fixpoint(",
                Step::Repeat => text += "repeat(",
                Step::End => text += "),",
                Step::Pass(..) | Step::Requires(_) | Step::RequiresForms(_) => {}
            }
        }
        text += &pick_passes(&mut random);
        while text.contains("fixpoint(),") {
            text = text.replace("fixpoint(),", "");
        }
        text.replace(",)", ")").trim_end_matches(',').to_string()
    };
    // The empty pipeline is valid, so some attempt succeeds.
    let is_valid = |text: &String| {
        let mut builder = PipelineBuilder::default();
        builder.push_text(text, registry).is_ok()
            && builder.get_broken_forms().is_empty()
            && builder.build().is_ok()
    };
    std::iter::repeat_with(&mut attempt)
        .find(is_valid)
        .unwrap_or_default()
}
