//! The constraints on a workgroup size that specialization constants determine.

use crate::prelude::*;

/// Fails if `values` give an entry point a workgroup size that is empty, or that its derivative groups do not allow.
pub(super) fn check_workgroup_sizes(
    globals: &Globals,
    values: &Table<Const, Option<Const>>,
) -> Result<(), Diagnostic> {
    let header = globals.get_header();
    let built_in = globals.iter_decls().find(|&decl| {
        globals.get_op(decl) == Op::SpecConstantComposite
            && globals.get_decoration_word(decl, None, Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize.0)
    });
    for entry in &header.entry_points {
        let find_mode = |mode: ExecutionMode| {
            let key = [entry.func.into(), Operand::from_small_literal(mode.0)];
            let mut records = header.execution_modes.iter();
            records.find_map(|record| record.operands.strip_prefix(&key))
        };
        let sources = [
            built_in.map(|decl| globals.get_operands(decl)),
            find_mode(ExecutionMode::LocalSizeId),
        ];
        for dimensions in sources.into_iter().flatten() {
            let Some([x, y, z]) = get_frozen_size(globals, values, dimensions) else {
                continue;
            };
            let count = x.wrapping_mul(y).wrapping_mul(z);
            let rule = if [x, y, z].contains(&0) {
                "no dimension may be zero"
            } else if find_mode(ExecutionMode::DerivativeGroupQuadsKHR).is_some()
                && !(x.is_multiple_of(2) && y.is_multiple_of(2))
            {
                "DerivativeGroupQuadsKHR requires the first two dimensions to be multiples of 2"
            } else if find_mode(ExecutionMode::DerivativeGroupLinearKHR).is_some()
                && !count.is_multiple_of(4)
            {
                "DerivativeGroupLinearKHR requires the invocation count to be a multiple of 4"
            } else {
                continue;
            };
            let name = globals.get_text(entry.name);
            return Err(Diagnostic::new(format!(
                "the specialization constants give the entry point `{}` the workgroup size {x}x{y}x{z}, but {rule}",
                name.escape_debug()
            )));
        }
    }
    Ok(())
}

/// The values of three `dimensions`, if all are known and `values` freezes at least one.
fn get_frozen_size(
    globals: &Globals,
    values: &Table<Const, Option<Const>>,
    dimensions: &[Operand],
) -> Option<[u64; 3]> {
    let mut size = [0; 3];
    let mut is_frozen = false;
    for (length, dimension) in size.iter_mut().zip(dimensions.as_array::<3>()?) {
        let constant = dimension.as_constant()?;
        let value = values.get_or_default(constant);
        is_frozen |= value.is_some();
        *length = globals.get_bits(value.unwrap_or(constant))?;
    }
    is_frozen.then_some(size)
}
