//! Speculation: executing an instruction where its result may not be needed.

use crate::analysis::cost::get_machine_cost;
use crate::deref::{get_constant_index, get_deref_chain, visit_transitive_uses};
use crate::prelude::*;

/// The memory that is accessible in every invocation. A descriptor may be unbound if no executed
/// branch accesses it.
const ALWAYS_BOUND_MODES: Modes = Modes::INPUT
    .union(Modes::SYSTEM_VALUE)
    .union(Modes::PUSH_CONSTANT)
    .union(Modes::FUNCTION)
    .union(Modes::PRIVATE);

/// The [machine cost](get_machine_cost) of speculating `instr`, or `None` if that is not safe.
pub fn get_speculation_cost(ir: View<'_>, instr: Instr) -> Option<u32> {
    let is_safe = match ir.get_op(instr) {
        Op::DerefStruct | Op::DerefArray => find_constant_path_variable(ir, instr.into()).is_some(),
        Op::Load => {
            let var = find_constant_path_variable(ir, ir.get_arg(instr, 0))?;
            ALWAYS_BOUND_MODES.contains(ir.globals.get_mode(var)) && ir.is_ordinary_access(instr)
        }
        _ => ir.is_safe_on_any_operand(instr),
    };
    (is_safe && !ir.is_convergent(instr)).then(|| get_machine_cost(ir, instr))
}

/// How many uses of a variable are searched for a dominating load, which keeps the search linear.
const MAX_SEARCHED_USE_COUNT: usize = 48;

/// Whether `load` reads, through constant indices, a descriptor that is bound at the end of `block`
/// because a dominating load reads it. Arrays of descriptors, and arrays in a buffer, may be
/// partially bound.
pub fn is_bound_at(ir: View<'_>, load: Instr, block: Block) -> bool {
    if ir.get_op(load) != Op::Load
        || !ir.is_ordinary_access(load)
        || find_constant_path_variable(ir, ir.get_arg(load, 0)).is_none()
    {
        return false;
    }
    let pointer = ir.get_arg(load, 0);
    let is_in_array = |&deref: &Instr| {
        ir.get_pointee_type(ir.get_arg(deref, 0))
            .is_none_or(|ty| ir.globals.get_op(ty) == Op::TypeArray)
    };
    let Some(root) = ir.get_deref_root(pointer).as_instr() else {
        return false;
    };
    if get_deref_chain(ir, pointer).iter().any(is_in_array) {
        return false;
    }
    let mut has_dominating_load = false;
    let mut remaining_use_count = MAX_SEARCHED_USE_COUNT;
    visit_transitive_uses(ir, root, |Use { user, .. }| {
        has_dominating_load =
            ir.get_op(user) == Op::Load && ir.dominance().dominates(ir.block_of(user), block);
        remaining_use_count -= 1;
        !has_dominating_load && remaining_use_count > 0
    });
    has_dominating_load
}

/// The variable that `pointer` points into, if every index of its chain is constant and in range.
pub fn find_constant_path_variable(ir: View<'_>, pointer: Value) -> Option<Var> {
    let has_constant_indices = ir
        .iter_element_derefs(pointer)
        .all(|deref| get_constant_index(ir, deref).is_some());
    if has_constant_indices {
        ir.get_root_variable(pointer)
    } else {
        None
    }
}

/// Whether all of `block` except its jump can be speculated, at a total cost of at most `limit`.
pub fn is_cheap_to_speculate(ir: View<'_>, block: Block, limit: u32) -> bool {
    let add_cost = |total: u32, instr| {
        Some(total + get_speculation_cost(ir, instr)?).filter(|&total| total <= limit)
    };
    ir.instrs(block)
        .filter(|&instr| ir.get_next_instr(instr).is_some())
        .try_fold(0, add_cost)
        .is_some()
}

/// Moves `instr` to the end of `block`, where it may not be needed and may therefore wrap.
#[helper]
pub fn speculate_instr(b: &mut Editor, instr: Instr, block: Block) {
    b.set_flags(
        instr,
        b.flags(instr) - Flags::NO_SIGNED_WRAP - Flags::NO_UNSIGNED_WRAP,
    );
    b.set_cursor_at_end(block);
    b.move_to_cursor(instr);
}

/// Applies [`speculate_instr`] to all of `from` except its jump.
#[helper]
pub fn speculate_block(b: &mut Editor, from: Block, to: Block) {
    while b.get_first_instr(from) != b.get_jump(from) {
        speculate_instr(b, b.get_first_instr(from), to);
    }
}

/// Whether [`build_select`] supports values of this type.
pub fn can_select(globals: &Globals, ty: Type) -> bool {
    globals
        .get_shape(ty)
        .is_some_and(|shape| shape.columns == 1 || globals.get_header().version >= Version::V1_4)
}

/// Selects by a scalar condition, which before SPIR-V 1.4 needs as many components as the values.
#[helper]
pub fn build_select(b: &mut Editor, mut condition: Value, then: Value, otherwise: Value) -> Instr {
    let rows = b.get_shape(then).map_or(1, |shape| shape.rows);
    if rows > 1 && b.get_globals().get_header().version < Version::V1_4 {
        condition = b.construct(
            b.intern_vector_type(Type::BOOL, rows.into()),
            &[condition; 4][..rows.into()],
        );
    }
    b.build_instr(
        Op::Select,
        b.get_type(then),
        &[condition.into(), then.into(), otherwise.into()],
    )
}
