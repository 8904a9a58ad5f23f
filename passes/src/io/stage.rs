//! One entry point, and the final values of its outputs.

use super::raise::{access_components, get_lowered_accesses, raise_access};
use crate::deref::{get_deref_chain, visit_transitive_uses};
use crate::prelude::*;

/// An entry point, with its module's interface.
pub struct Stage {
    /// Its index in the header's entry points.
    pub entry_index: usize,
    /// The layout of the variables. A pass that declares or changes one must recompute it.
    pub interface: Interface,
    /// Whether its code has lowered I/O, so that new accesses are lowered too.
    pub is_lowered: bool,
    /// The outputs whose stores are duplicated to a private variable, each with that shadow copy.
    shadow_copies: Vec<(Slot, Var)>,
}

/// Returns the stage of the entry point with index `entry`.
#[helper]
pub fn get_stage(b: &mut Editor, entry: usize) -> Stage {
    let interface = b.compute_interface();
    let is_lowered = interface
        .get_functions(entry)
        .iter()
        .any(|&func| !get_lowered_accesses(b.get_function_view(func)).is_empty());
    Stage {
        entry_index: entry,
        interface,
        is_lowered,
        shadow_copies: Vec::new(),
    }
}

impl Stage {
    /// Returns the reachable functions, the entry point's function first.
    pub fn get_functions(&self) -> &[Func] {
        self.interface.get_functions(self.entry_index)
    }

    /// Returns the output in `slot`.
    pub fn get_output(&self, globals: &Globals, slot: Slot) -> Option<InterfaceElement> {
        self.interface
            .find_elements_at_slot(globals, self.entry_index, true, slot)
            .next()
            .cloned()
    }

    /// Returns the input in `slot`.
    pub fn get_input(&self, globals: &Globals, slot: Slot) -> Option<InterfaceElement> {
        self.interface
            .find_elements_at_slot(globals, self.entry_index, false, slot)
            .next()
            .cloned()
    }
}

/// Whether the function may write any component of the output `element`. An initializer does not
/// count.
pub fn is_output_written(ir: View<'_>, interface: &Interface, element: &InterfaceElement) -> bool {
    let is_non_writing = |Use { user, position }| {
        let links = get_deref_chain(ir, ir.get_arg(user, position));
        let members = links
            .iter()
            .filter_map(|&link| ir.get_operands(link).get(1)?.as_literal());
        ir.is_element_deref(user)
            || matches!(
                (ir.get_op(user), position),
                (Op::Load, _) | (Op::CopyMemory, 1)
            )
            || members
                .zip(element.iter_members())
                .any(|(accessed_member, element_member)| accessed_member != element_member)
    };
    ir.get_variable_deref(element.var)
        .is_some_and(|root| !visit_transitive_uses(ir, root, is_non_writing))
        || get_element_accesses(ir, interface, element)
            .any(|(_, access, _)| access.op == Op::StoreOutput)
}

/// Returns the lowered accesses to `element`, each with its first component.
fn get_element_accesses(
    ir: View<'_>,
    interface: &Interface,
    element: &InterfaceElement,
) -> impl Iterator<Item = (Instr, IoAccess, u32)> {
    get_lowered_accesses(ir)
        .into_iter()
        .filter_map(move |(instr, access)| {
            let (candidate, component, _) =
                interface.locate_access(ir.globals, ir.get_func(), &access)?;
            (candidate.number == element.number).then_some((instr, access, component))
        })
}

/// Builds the access `io`, lowered only if `stage` is, and returns the loaded value.
#[helper]
pub fn build_io_access(
    b: &mut Editor,
    stage: &Stage,
    io: IoAccess,
) -> Result<Option<Value>, Diagnostic> {
    let instr = b.io(io);
    let is_system_value = |location: (&InterfaceElement, u32, u32)| {
        b.get_globals().get_mode(location.0.var) == Modes::SYSTEM_VALUE
    };
    if stage.is_lowered
        && !stage
            .interface
            .locate_access(b.get_globals(), b.get_func(), &io)
            .is_some_and(is_system_value)
    {
        return Ok(b.ssa_def(instr));
    }
    let next = b.get_next_instr(instr).expect("a block ends in a jump");
    raise_access(b, instr, &stage.interface).inspect(|_| b.set_cursor_before(next))
}

/// Builds the value that the scalar or vector output in `slot` has at `before`, an instruction of
/// the current function. At a return of the entry point or an emit, that is its final value,
/// regardless of the number and positions of the stores.
///
/// Lowered stores are duplicated to a private variable, so that no output is read back. Returns
/// `None` if `stage` has no such output.
#[helper]
pub fn find_output(b: &mut Editor, stage: &mut Stage, slot: Slot, before: Instr) -> Option<Value> {
    let element = stage
        .get_output(b.get_globals(), slot)
        .filter(|element| element.iter_members().count() == element.path.len())?;
    let (func, is_referenced) = (
        b.get_func(),
        stage.get_functions().iter().any(|&func| {
            b.get_function_view(func)
                .get_variable_deref(element.var)
                .is_some()
        }),
    );
    if !stage.is_lowered || is_referenced {
        b.set_cursor_before(before);
        let root = b.deref_var(element.var);
        return Some(
            b.load(
                element
                    .iter_members()
                    .fold(root, |parent, member| b.deref_member(parent, member)),
            ),
        );
    }
    let existing = stage
        .shadow_copies
        .iter()
        .find(|(shadowed, _)| *shadowed == slot)
        .map(|(_, var)| *var);
    let var = existing.unwrap_or_else(|| create_shadow_copy(b, stage, &element));
    stage
        .shadow_copies
        .extend(existing.is_none().then_some((slot, var)));
    b.enter(func);
    b.set_cursor_before(before);
    Some(b.load(b.deref_resource(var)))
}

#[helper]
fn create_shadow_copy(b: &mut Editor, stage: &Stage, element: &InterfaceElement) -> Var {
    let var = b.add_variable(StorageClass::Private, element.ty);
    let composite = b
        .get_globals()
        .get_initializer(element.var)
        .and_then(Operand::as_constant);
    let initializer = composite.and_then(|composite| {
        element
            .iter_members()
            .try_fold(composite, |parent, member| {
                b.get_constituent(parent, member)
            })
    });
    b.set_value_type(var, element.ty, initializer);
    for &func in stage.get_functions() {
        b.enter(func);
        for (instr, access, component) in
            get_element_accesses(b.as_view(), &stage.interface, element).collect::<Vec<_>>()
        {
            b.set_cursor_at(instr);
            if let Some(value) = access_components(b, b.deref_resource(var), component, &access) {
                b.replace_with(value);
            }
        }
    }
    var
}
