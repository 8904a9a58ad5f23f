//! The mapping from a function's variables to source-level variables.

use crate::prelude::*;

/// The debug declarations of a function's variables, by their derefs.
#[derive(Default)]
pub struct DebugDeclarations(Vec<(Instr, DebugRecord)>);

impl DebugDeclarations {
    /// Collects the declarations of the current function.
    pub fn collect_records(ir: View<'_>) -> Self {
        let declarations = ir
            .get_debug_records()
            .iter()
            .filter(|record| record.get_op() == Some(DebugOp::DECLARE));
        let entries = declarations.filter_map(|record| {
            Some((
                ir.resolve_replacement(record.get_described_value()?)?
                    .as_instr()?,
                record.clone(),
            ))
        });
        let mut sorted: Vec<_> = entries.collect();
        sorted.sort_by_key(|&(variable_deref, _)| variable_deref);
        Self(sorted)
    }

    /// The declarations of the variable of `variable_deref`.
    pub fn get_records(&self, variable_deref: Instr) -> impl Iterator<Item = &DebugRecord> {
        let tail = self.0[self.0.partition_point(|&(deref, _)| deref < variable_deref)..].iter();
        tail.take_while(move |&&(deref, _)| deref == variable_deref)
            .map(|(_, record)| record)
    }

    /// Adds a declaration. `variable_deref` must be newer than the derefs of all other entries.
    pub fn push(&mut self, variable_deref: Instr, record: DebugRecord) {
        self.0.push((variable_deref, record));
    }
}
