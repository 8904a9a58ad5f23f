mod accesses;
mod locations;

use crate::analysis::varyings::{Direction, VaryingMap};
use crate::prelude::*;
use crate::transform::varyings::{analyse_variable_set, remove_varying};
use accesses::{Rewrite, rewrite_access};
use locations::declare_locations;

/// Replaces inputs or outputs with one scalar or vector variable for each location, or with constants.
///
/// A component without a target is removed. An output that the stage reads back is also kept in a private variable,
/// unless invocations share it.
#[module_pass]
pub fn remap_varyings(
    b: &mut Editor,
    /// The variables and their targets, from `plan_link_step`; by default none.
    #[option]
    map: &VaryingMap,
) {
    let Some(stage) = analyse_variable_set(b, &map.variables) else {
        return;
    };
    let locations = declare_locations(b, &stage, map);
    let has_shadow_copies = stage.direction == Direction::Output && !stage.has_shared_outputs();
    for &index in &map.variables.indices {
        let variable = &stage.variables[index];
        let mut shadow_copies = vec![None; variable.vectors.len()];
        for (shadow_copy, vector) in shadow_copies.iter_mut().zip(&variable.vectors) {
            if has_shadow_copies && vector.read_mask != 0 {
                *shadow_copy = Some(b.add_variable(StorageClass::Private, vector.ty));
            }
        }
        let rewrite = Rewrite {
            map,
            locations: &locations,
            variable,
            shadow_copies,
        };
        for access in &variable.accesses {
            rewrite_access(b, &rewrite, access);
        }
        remove_varying(b, variable);
    }
}
