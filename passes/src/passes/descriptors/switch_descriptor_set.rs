use crate::prelude::*;

/// Moves the descriptors of one set to another.
#[module_pass(without(ssa))]
pub fn switch_descriptor_set(
    b: &mut Editor,
    /// The set that the descriptors are in.
    #[option(default = 0)]
    from: u32,
    /// The set that they move to.
    #[option(default = 0)]
    to: u32,
) {
    for var in b.get_globals().iter_variables().collect::<Vec<_>>() {
        if b.get_globals()
            .get_decoration_word(var, None, Decoration::DescriptorSet)
            == Some(from)
        {
            b.set_decoration(var, None, Decoration::DescriptorSet, &[to]);
        }
    }
}
