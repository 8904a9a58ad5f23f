use crate::analysis::spec_values::SpecValues;
use crate::prelude::*;

/// Changes the defaults of specialization constants, which remain specializable.
#[module_pass]
pub fn set_spec_defaults(
    b: &mut Editor,
    /// Pairs of a `SpecId` and a value, such as `1:4 2:true`.
    #[option]
    values: &SpecValues,
) -> Result<(), Diagnostic> {
    for (constant, bits) in values.resolve(b.get_globals())? {
        b.set_default_bits(constant, bits);
    }
    Ok(())
}
