//! Promoting local variables to values.
//!
//! Phis are first only planned, at the iterated dominance frontiers of the stores. One traversal of
//! the dominator tree then replaces loads and stores, and builds a planned phi only if a load needs
//! it.

mod access;
mod budget;
mod plan;

use crate::prelude::*;
use crate::transform::declarations::DebugDeclarations;
use access::{read_element, write_element};
use plan::{Plan, PlannedPhi};
use smallvec::SmallVec;

/// Promotes the local variables of the current function whose declaration index is at least
/// `first_decl_index`. Only a type that `can_have_phi` accepts gets phis.
#[helper]
pub fn promote_variables(
    b: &mut Editor,
    first_decl_index: usize,
    can_have_phi: impl Fn(&Globals, Type) -> bool,
) {
    let globals = b.get_globals();
    let Some(plan) = Plan::new(b.as_view(), first_decl_index, |ty| {
        can_have_phi(globals, ty)
    }) else {
        return;
    };
    let dom = b.dominance().clone();
    let mut state = Renaming::new(b.as_view(), plan);
    for &block in dom.get_preorder() {
        state.enter_block(block, &dom);
        let mut cursor = InstrCursor::at_start(b.as_view(), block);
        while let Some(instr) = cursor.advance(b.as_view()) {
            if matches!(b.get_op(instr), Op::Load | Op::Store)
                && let Some(slot) = b.get_operands(instr)[0]
                    .as_instr()
                    .and_then(|deref| state.plan.deref_slots.get_or_default(deref))
            {
                rewrite_access(b, instr, slot, &mut state);
            }
        }
        state.leave_block(b.as_view(), block, &dom);
    }
    while let Some(phi) = state.unfilled.pop() {
        fill_phi(b, phi, &mut state);
    }
    b.remove_instrs(&state.plan.derefs);
}

/// The reaching definition of a variable at one program point.
#[derive(Clone, Copy)]
enum Definition {
    Initial,
    Value(Value),
    Phi(PlannedPhi),
}

struct Renaming {
    plan: Plan,
    current: Table<plan::Slot, Definition>,
    /// The overwritten definitions, to restore on leaving a subtree of the dominator tree.
    undo_log: Vec<(plan::Slot, Definition)>,
    scopes: DominatorScopes<usize>,
    /// The incoming values of planned phis: the predecessor, the definition, and the index of the
    /// previous entry for the same phi.
    incoming_values: Vec<(Block, Definition, Option<u32>)>,
    unfilled: Vec<PlannedPhi>,
    declarations: DebugDeclarations,
}

impl Renaming {
    fn new(ir: View<'_>, plan: Plan) -> Self {
        let current = Table::with_value(plan.variables.len(), Definition::Initial);
        let undo_log = Vec::with_capacity(plan.variables.len() * 4);

        let incoming_values = Vec::with_capacity(plan.get_phi_count() * 2);
        let unfilled = Vec::with_capacity(plan.get_phi_count());
        Self {
            plan,
            current,
            undo_log,
            scopes: DominatorScopes::default(),
            incoming_values,
            unfilled,
            declarations: DebugDeclarations::collect_records(ir),
        }
    }

    fn set_definition(&mut self, slot: plan::Slot, definition: Definition) {
        self.undo_log
            .push((slot, std::mem::replace(&mut self.current[slot], definition)));
    }

    fn enter_block(&mut self, block: Block, dom: &Dominance) {
        if let Some(undo_length) = self.scopes.enter_block(dom, block) {
            self.undo_log
                .drain(undo_length..)
                .rev()
                .for_each(|(slot, definition)| self.current[slot] = definition);
        }

        for phi in self.plan.get_block_phis(block) {
            self.set_definition(self.plan.get_phi(phi).slot, Definition::Phi(phi));
        }
    }

    fn leave_block(&mut self, ir: View<'_>, block: Block, dom: &Dominance) {
        self.scopes.leave_block(dom, block, || self.undo_log.len());
        for target in ir.iter_outgoing(block) {
            for phi in self.plan.get_block_phis(target) {
                let planned = self.plan.get_phi_mut(phi);
                if planned
                    .last_incoming
                    .is_none_or(|last| self.incoming_values[last as usize].0 != block)
                {
                    let previous_entry = planned
                        .last_incoming
                        .replace(self.incoming_values.len() as u32);
                    self.incoming_values
                        .push((block, self.current[planned.slot], previous_entry));
                }
            }
        }
    }
}

#[helper]
fn rewrite_access(b: &mut Editor, access: Instr, slot: plan::Slot, state: &mut Renaming) {
    let deref = b.get_arg(access, 0);
    let root = state.plan.variables[slot.index()].1;
    if b.get_op(access) == Op::Load {
        if !b.is_used(access) {
            return b.remove(access);
        }
        let variable_value = materialize_value(b, slot, state.current[slot], state);
        b.set_cursor_at(access);
        return b.replace_with(if deref == root {
            variable_value
        } else {
            read_element(b, variable_value, deref)
        });
    }
    let mut value = b.get_arg(access, 1);
    if deref != root {
        let variable_value = materialize_value(b, slot, state.current[slot], state);
        b.set_cursor_before(access);
        value = write_element(b, variable_value, deref, value);
    }
    for declaration in state.declarations.get_records(root) {
        b.add_debug_value(declaration, value, access);
    }
    state.set_definition(slot, Definition::Value(value));
    b.remove(access);
}

#[helper]
fn materialize_value(
    b: &mut Editor,
    slot: plan::Slot,
    definition: Definition,
    state: &mut Renaming,
) -> Value {
    let (var, root) = state.plan.variables[slot.index()];
    let planned = match definition {
        Definition::Value(value) => return value,
        Definition::Phi(planned) => planned,
        Definition::Initial => {
            let initializer = b
                .get_globals()
                .get_initializer(var)
                .and_then(Operand::as_constant);
            return initializer
                .unwrap_or_else(|| {
                    b.intern_undef(
                        b.get_pointee_type(root)
                            .expect("a promoted variable is typed"),
                    )
                })
                .into();
        }
    };
    if let Some(built) = state.plan.get_phi(planned).built {
        return built.into();
    }
    let block = state.plan.get_phi(planned).block;
    let phi = b.phi(
        block,
        b.get_pointee_type(root)
            .expect("a promoted variable is typed"),
        &[],
    );
    if b.get_globals()
        .is_decorated(var, Decoration::RelaxedPrecision)
    {
        b.set_flags(phi, Flags::RELAXED);
    }
    for declaration in state.declarations.get_records(root) {
        b.add_debug_value(declaration, phi.into(), phi);
    }
    state.plan.get_phi_mut(planned).built = Some(phi);
    state.unfilled.push(planned);
    phi.into()
}

#[helper]
fn fill_phi(b: &mut Editor, planned: PlannedPhi, state: &mut Renaming) {
    let plan::Phi {
        slot,
        built: Some(phi),
        mut last_incoming,
        ..
    } = *state.plan.get_phi(planned)
    else {
        return;
    };
    let mut operands: SmallVec<Operand, 8> = SmallVec::new();
    while let Some((from, definition, previous_entry)) =
        last_incoming.map(|entry_index| state.incoming_values[entry_index as usize])
    {
        let value = if b.block_index().is_reachable(from) {
            materialize_value(b, slot, definition, state)
        } else {
            b.intern_undef(b.get_type(phi)).into()
        };
        operands.extend([Operand::from(from), value.into()]);
        last_incoming = previous_entry;
    }
    operands.reverse();
    b.set_operands(phi, &operands);
}
