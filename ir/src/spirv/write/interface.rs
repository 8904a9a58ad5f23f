//! Entry points, with interfaces that list every global variable that they statically use.

use super::Writer;
use super::section::Section;
use crate::analysis::collect_static_uses;
use crate::ir::{Modes, Table, Var, Version};
use shadewright_ops::Op;

impl Writer<'_> {
    pub(super) fn emit_entry_points(&mut self, out: &mut Section) {
        let module = self.module;
        let listed_modes = match module.get_header().version >= Version::V1_4 {
            true => Modes::FUNCTION.complement(),
            false => Modes::INPUT | Modes::OUTPUT | Modes::SYSTEM_VALUE,
        };
        let static_uses = collect_static_uses(module, |func| module.get_body(func), listed_modes);
        // The index of the last entry point that listed each variable.
        let mut last_entry = Table::<Var, usize>::with_value(module.get_decl_count(), usize::MAX);
        for (entry_index, entry) in module.get_header().entry_points.iter().enumerate() {
            let mut interface: Vec<Var> = entry.interface.clone();
            interface.retain(|&var| !self.module.is_removed_from_module_scope(var.into()));
            interface.extend(&static_uses[entry_index]);
            interface
                .retain(|&var| std::mem::replace(&mut last_entry[var], entry_index) != entry_index);
            let start = out.begin_instruction(Op::EntryPoint);
            out.words.extend([entry.model.0, self.get_id(entry.func)]);
            out.push_literal(module, entry.name.into());
            out.words
                .extend(interface.iter().map(|&var| self.get_id(var)));
            out.end_instruction(start);
        }
    }
}
