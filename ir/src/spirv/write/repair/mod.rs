//! Rewrites of IR that any pass may produce but SPIR-V forbids. They run on a copy of the module, and only if needed.

mod layouts;

pub(super) use layouts::ExplicitLayouts;

use crate::edit::{EditState, Editor, Jump};
use crate::effects::AllEffects;
use crate::ir::{Block, Inspect, Instr, Merge, Module, Type, Value};
use crate::validate::{has_forbidden_equal_targets, is_storage_only};
use shadewright_ops::{Op, Scalar};

pub(super) fn repair_module(module: Module) -> Module {
    let functions: Vec<_> = module.iter_functions().collect();
    let mut state = EditState::new(module);
    layouts::remove_explicit_layouts(&mut state.get_editor::<AllEffects>());
    for func in functions {
        state.enter_function(func);
        let b = &mut state.get_editor::<AllEffects>();
        for instr in b.iter_all_instrs().collect::<Vec<_>>() {
            replace_storage_only_undefs(b, instr);
        }
        for block in b.iter_all_blocks().collect::<Vec<_>>() {
            separate_branch_targets(b, block);
        }
        b.prune_blocks();
    }
    state.into_module()
}

/// Rewrites a conditional branch whose targets are equal.
fn separate_branch_targets(b: &mut Editor<'_, AllEffects>, block: Block) {
    let targets = b.get_successors(block);
    if !has_forbidden_equal_targets(b.as_view(), b.get_jump(block), &targets) {
        return;
    }
    let target = targets[0];
    if !matches!(b.get_merge(block), Merge::Selection { .. }) {
        return b.set_jump(block, Jump::Branch(target));
    }
    // The construct may contain branches to its merge block, so it is preserved, and one edge is
    // split.
    let edge_block = b.add_block();
    b.set_jump(edge_block, Jump::Branch(target));
    b.set_targets(block, &[target, edge_block]);
    for phi in b.iter_phis(target).collect::<Vec<_>>() {
        if let Some(source) = b.get_phi_source(phi, block) {
            b.set_phi_source(phi, edge_block, source);
        }
    }
}

/// Replaces each undef of a storage-only type among the operands of `user` with a conversion of a 32-bit undef.
fn replace_storage_only_undefs(b: &mut Editor<'_, AllEffects>, user: Instr) {
    for index in 0..b.get_operands(user).len() {
        let Some(value) = b.get_operands(user)[index].as_value() else {
            continue;
        };
        let ty = b.get_type(value);
        if !b.is_undef(value) || !is_storage_only(b.get_globals(), ty) {
            continue;
        }
        match b
            .get_operands(user)
            .get(index + 1)
            .and_then(|operand| operand.as_block())
        {
            Some(predecessor) => b.set_cursor_at_end(predecessor),
            None => b.set_cursor_before(user),
        }
        let replacement = build_converted_undef(b, ty);
        if b.get_op(user) == Op::Store && b.is_undef(replacement) {
            // Memory may contain any value after a store of an undef, including its previous one.
            return b.remove(user);
        }
        b.set_operand(user, index, replacement);
    }
}

/// An arbitrary value of type `ty`. No conversion yields a matrix, so for one this is the undef itself.
fn build_converted_undef(b: &mut Editor<'_, AllEffects>, ty: Type) -> Value {
    let Some(shape) = b
        .get_globals()
        .get_shape(ty)
        .filter(|shape| shape.columns == 1)
    else {
        return b.intern_undef(ty).into();
    };
    let (conversion, component_type) = match shape.scalar {
        Scalar::Float(_) => (Op::FConvert, b.intern_float_type(32)),
        _ => (Op::SConvert, b.intern_int_type(32, true)),
    };
    let wide_type = b.intern_vector_type(component_type, shape.rows.into());
    let wide_undef = b.intern_undef(wide_type);
    b.build_instr(conversion, ty, &[wide_undef.into()]).into()
}
