//! Simplifying chains of extracts, inserts, shuffles and constructs.

mod aggregates;
mod vectors;

use crate::analysis::components::is_vector;
use crate::prelude::*;
use aggregates::{simplify_construct, simplify_extract, simplify_insert};
use vectors::rebuild_vector;

/// Reads each element of a composite from its origin, and builds each composite with the fewest
/// instructions.
#[instr_pass(function_local)]
pub fn simplify_composites(b: &mut Editor, instr: Instr) {
    match instr {
        CompositeExtract(..) => simplify_extract(b, instr),
        CompositeConstruct(..) | CompositeInsert(..) | VectorShuffle(..)
            if is_vector(b.as_view(), instr) =>
        {
            rebuild_vector(b, instr)
        }
        CompositeConstruct(..) => simplify_construct(b, instr),
        CompositeInsert(..) => simplify_insert(b, instr),
        VectorExtractDynamic(vector, Uint(index)) if has_component(b.as_view(), vector, index) => {
            b.replace_with(b.extract(vector, &[index as u32]))
        }
        VectorInsertDynamic(vector, value, Uint(index))
            if has_component(b.as_view(), vector, index) =>
        {
            b.replace_with(b.insert(vector, &[index as u32], value));
        }
        _ => {}
    }
}

fn has_component(ir: View<'_>, vector: Value, index: u64) -> bool {
    ir.get_shape(vector)
        .is_some_and(|shape| index < shape.rows.into())
}
