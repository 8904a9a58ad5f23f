//! Forwarding stored, loaded and copied values to later loads.

mod available_values;
mod lookup;
mod scopes;

use crate::analysis::repeated_accesses::RepeatedAccessFilter;
use crate::deref::{Selector, Touch, build_access_operands, build_aligned_store};
use crate::prelude::*;
use available_values::AvailableValues;
use lookup::{build_available_value, forward_components, redirect_to_copy_source};
use scopes::Scopes;

/// Replaces a load with the value that was last stored or loaded there, or reads the source of a
/// copy instead of its target, wherever nothing can have changed them. Deletes stores of the value
/// that memory already contains.
///
/// Read-only memory is left to `cse`.
#[function_pass(matches(Load, Store, CopyMemory), preserves(dominance), function_local)]
pub fn copy_prop_vars(b: &mut Editor) {
    if !has_forwarding_candidates(b.as_view()) {
        return;
    }
    let dom = b.dominance().clone();
    let mut available = AvailableValues::default();
    let mut scopes = Scopes::new(b.as_view());
    for &block in dom.get_preorder() {
        scopes.enter_block(b.as_view(), block, &mut available);
        let mut cursor = InstrCursor::at_start(b.as_view(), block);
        while let Some(instr) = cursor.advance(b.as_view()) {
            match b.get_op(instr) {
                Op::Load if b.is_constant_memory(b.get_arg(instr, 0)) => {}
                Op::Load if b.is_ordinary_access(instr) => visit_load(b, instr, &mut available),
                Op::Store if b.is_ordinary_access(instr) => visit_store(b, instr, &mut available),
                Op::CopyMemory if b.is_ordinary_access(instr) => {
                    visit_copy(b, instr, &mut available)
                }
                _ if let Some(effect) = Touch::get_write_effect(b.as_view(), instr) => {
                    available.locations.record_effect(b.as_view(), effect)
                }
                _ => {}
            }
        }
        scopes.leave_block(b.as_view(), block, &mut available);
    }
}

fn has_forwarding_candidates(ir: View<'_>) -> bool {
    let mut repeats = RepeatedAccessFilter::default();
    ir.iter_all_instrs().any(|instr| match ir.get_op(instr) {
        Op::Load | Op::Store => {
            let pointer = ir.get_arg(instr, 0);
            !Modes::READ_ONLY.contains(ir.get_modes(pointer))
                && (repeats.record_access(ir, pointer, 0) || is_out_of_range_component(ir, pointer))
        }
        op => op == Op::CopyMemory,
    })
}

/// Whether a deref is of a component past the end of its vector.
#[inline]
fn is_out_of_range_component(ir: View<'_>, pointer: Value) -> bool {
    let Some(link) = ir.get_def_with_op(pointer, Op::DerefArray) else {
        return false;
    };
    let vector = ir
        .get_pointee_type(ir.get_arg(link, 0))
        .filter(|&ty| ir.globals.get_op(ty) == Op::TypeVector);
    let count = vector.and_then(|ty| ir.globals.get_element_count(ty));
    count.is_some_and(
        |count| matches!(Selector::from_deref(ir, link), Selector::Constant(component_index) if component_index >= count),
    )
}

#[helper]
fn visit_load(b: &mut Editor, load: Instr, available: &mut AvailableValues) {
    b.set_cursor_at(load);
    if is_out_of_range_component(b.as_view(), b.get_arg(load, 0)) {
        return b.replace_with(b.intern_undef(b.get_type(load)));
    }
    while let Some(location) = available.get_tracked_location(b.as_view(), b.get_arg(load, 0)) {
        if let Some(value) =
            build_available_value(b, location, b.get_type(load), b.flags(load), available)
        {
            available.record_load(b.as_view(), location, value);
            return b.replace_with(value);
        }
        let Some(source) = redirect_to_copy_source(b, b.get_arg(load, 0), location, available)
        else {
            forward_components(b, load, location, available);
            return available.record_load(b.as_view(), location, load.into());
        };
        b.set_operands(load, &build_access_operands(b.as_view(), &[source], 1));
    }
}

#[helper]
fn visit_store(b: &mut Editor, store: Instr, available: &mut AvailableValues) {
    let pointer = b.get_arg(store, 0);
    let value = b.get_arg(store, 1);
    let Some(location) = available.get_tracked_location(b.as_view(), pointer) else {
        return available
            .locations
            .record_effect(b.as_view(), Touch::from_pointer(pointer));
    };
    let stored_value = available.get_stored_value(location);
    if is_out_of_range_component(b.as_view(), pointer) || stored_value == Some(value) {
        return b.remove(store);
    }
    // Narrows the store to the inserted component, except for outputs, some of which require a
    // store of the entire vector.
    if let insert @ CompositeInsert(inserted, old, component_index) = value
        && stored_value == Some(old)
        && b.get_single_user(insert).is_some()
        && b.get_globals().get_op(b.get_type(old)) == Op::TypeVector
        && b.get_modes(pointer) != Modes::OUTPUT
    {
        b.set_cursor_before(store);
        let component = b.deref_constituent(pointer, component_index);
        b.set_operands(
            store,
            &build_access_operands(b.as_view(), &[component, inserted], 1),
        );
    }
    let source = available.get_value_source(b.as_view(), value);
    available.record_write(b.as_view(), location, Some(value), source);
}

#[helper]
fn visit_copy(b: &mut Editor, copy: Instr, available: &mut AvailableValues) {
    let target = b.get_arg(copy, 0);
    let mut source = b.get_arg(copy, 1);
    let Some(location) = available.get_tracked_location(b.as_view(), target) else {
        return available
            .locations
            .record_effect(b.as_view(), Touch::from_pointer(target));
    };
    b.set_cursor_at(copy);
    while let Some(source_location) = available.get_tracked_location(b.as_view(), source) {
        if source_location == location {
            return b.remove(copy);
        }
        if let Some(value) = build_available_value(
            b,
            source_location,
            b.get_pointee_type(source)
                .expect("a tracked pointer is typed"),
            Flags::empty(),
            available,
        ) {
            b.remove(copy);
            return visit_store(b, build_aligned_store(b, target, value), available);
        }
        let Some(earlier_source) = redirect_to_copy_source(b, source, source_location, available)
        else {
            break;
        };
        source = earlier_source;
        b.set_operands(
            copy,
            &build_access_operands(b.as_view(), &[target, source], 2),
        );
    }
    let source = available.get_pointer_source(b.as_view(), source);
    available.record_write(b.as_view(), location, None, source);
}
