use shadewright::prelude::*;
use std::collections::BTreeMap;
use std::str::FromStr;

/// Moves descriptors to other sets and bindings.
#[module_pass(preserves(dominance, live_defs))]
pub fn remap_bindings(
    b: &mut Editor,
    /// Moves such as `0.1:2.0 0.2:2.1`, each from one `set.binding` to another.
    #[option]
    moves: &Moves,
) -> Result<(), Diagnostic> {
    let globals = b.get_globals();
    let descriptors: Vec<_> = globals
        .iter_variables()
        .filter_map(|var| Some((var, Slot::from_variable(globals, var)?)))
        .collect();
    let mut origins = BTreeMap::new();
    for (var, old_slot) in descriptors {
        let new_slot = moves.0.get(&old_slot).copied().unwrap_or(old_slot);
        // Variables that shared a slot before may still share one.
        if origins
            .insert(new_slot, old_slot)
            .is_some_and(|other| other != old_slot)
        {
            return Err(format!(
                "two descriptors would be at set {}, binding {}",
                new_slot.set, new_slot.binding
            )
            .into());
        }
        b.set_decoration(var, None, Decoration::DescriptorSet, &[new_slot.set]);
        b.set_decoration(var, None, Decoration::Binding, &[new_slot.binding]);
    }
    Ok(())
}

/// The set and binding of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding within it.
    pub binding: u32,
}

impl Slot {
    fn from_variable(globals: &Globals, var: Var) -> Option<Slot> {
        let get_number = |decoration| globals.get_decoration_word(var, None, decoration);
        Some(Slot {
            set: get_number(Decoration::DescriptorSet)?,
            binding: get_number(Decoration::Binding)?,
        })
    }

    fn parse(text: &str) -> Option<Slot> {
        let (set, binding) = text.split_once('.')?;
        Some(Slot {
            set: set.parse().ok()?,
            binding: binding.parse().ok()?,
        })
    }
}

/// The new slot for each old one that moves. Implementing `FromStr` lets pipeline text set the
/// option.
#[derive(Clone, Debug, Default)]
pub struct Moves(pub BTreeMap<Slot, Slot>);

impl FromStr for Moves {
    type Err = String;

    fn from_str(text: &str) -> Result<Moves, String> {
        let parse_move = |word: &str| {
            let slots = word
                .split_once(':')
                .and_then(|(old_slot, new_slot)| Slot::parse(old_slot).zip(Slot::parse(new_slot)));
            slots.ok_or_else(|| format!("`{word}` is not a move such as `0.1:2.0`"))
        };
        text.split_whitespace()
            .map(parse_move)
            .collect::<Result<_, _>>()
            .map(Moves)
    }
}

#[cfg(test)]
mod tests {
    use shadewright::testing::{Test, expect};

    const TWO_SAMPLERS: &str = "
        @Sampler = TypeSampler
        var @near: UniformConstant @Sampler [DescriptorSet 0, Binding 0]
        var @far: UniformConstant @Sampler [DescriptorSet 0, Binding 1]";

    #[test]
    fn moves_are_simultaneous() {
        Test::new("remap_bindings{moves=0.0:0.1 0.1:3.0}", TWO_SAMPLERS)
            .unverified()
            .gives(expect![[r#"
            @Sampler = TypeSampler

            var @near: UniformConstant @Sampler [DescriptorSet 0, Binding 1]
            var @far: UniformConstant @Sampler [DescriptorSet 3, Binding 0]
        "#]]);
    }

    #[test]
    #[should_panic = "pass `remap_bindings` failed: two descriptors would be at set 0, binding 1"]
    fn a_collision_is_an_error() {
        Test::new("remap_bindings{moves=0.0:0.1}", TWO_SAMPLERS)
            .unverified()
            .output();
    }
}
