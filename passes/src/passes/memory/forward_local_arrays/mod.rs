//! Local arrays in which each element is only ever stored one value.
//!
//! A load before the store reads an undefined value, so it may return the value that is stored
//! later.

mod read_only_source;
mod table;

use crate::deref::{
    get_constant_index, get_deref_chain, get_local_variables, is_non_volatile_access,
    visit_transitive_uses,
};
use crate::prelude::*;
use smallvec::SmallVec;

/// Turns a local array that only stores constants into one with an initializer, and reads read-only
/// memory instead of a local copy of it.
#[function_pass(matches(DerefVar), function_local)]
pub fn forward_local_arrays(b: &mut Editor) {
    let mut tables = Default::default();
    let mut search = read_only_source::SourceSearch::new(b.as_view());
    for (var, root) in get_local_variables(b.as_view()) {
        if let Some(local) = LocalArray::from_variable(b.as_view(), var, root) {
            table::fold_constant_stores(b, &local, &mut tables);
            if !b.is_removed(root) {
                read_only_source::forward_read_only_source(b, &local, &mut search);
            }
        }
    }
}

type Path = SmallVec<u32, 4>;

/// A variable that is only loaded, and stored to at constant indices.
struct LocalArray {
    var: Var,
    root: Instr,
    loads: Vec<Instr>,
    /// The path and the value of each store of a defined value.
    writes: Vec<(Path, Value)>,
    stores: Vec<Instr>,
}

impl LocalArray {
    fn from_variable(ir: View<'_>, var: Var, root: Instr) -> Option<Self> {
        ir.globals
            .get_pointee_type(ir.get_type(root))
            .and_then(|ty| ir.globals.get_element_count(ty))?;
        let mut local = Self {
            var,
            root,
            loads: Vec::new(),
            writes: Vec::new(),
            stores: Vec::new(),
        };
        let has_only_supported_uses =
            visit_transitive_uses(ir, root, |used| match ir.get_op(used.user) {
                _ if !is_non_volatile_access(ir, used) => ir.is_element_deref(used.user),
                Op::Load => {
                    local.loads.push(used.user);
                    true
                }
                _ => local.add_store(ir, used.user).is_some(),
            });
        (has_only_supported_uses && !local.loads.is_empty()).then_some(local)
    }

    fn add_store(&mut self, ir: View<'_>, store: Instr) -> Option<()> {
        self.stores.push(store);
        if !ir.is_undef(ir.get_arg(store, 1)) {
            self.writes.push((
                get_constant_path(ir, ir.get_arg(store, 0))?,
                ir.get_arg(store, 1),
            ));
        }
        Some(())
    }
}

fn get_constant_path(ir: View<'_>, pointer: Value) -> Option<Path> {
    get_deref_chain(ir, pointer)
        .into_iter()
        .map(|link| get_constant_index(ir, link))
        .collect()
}
