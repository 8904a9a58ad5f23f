use crate::analysis::call_graph::find_callees;
use crate::analysis::components::can_compute_with;
use crate::deref::{get_constant_index, is_non_volatile_access, visit_transitive_uses};
use crate::prelude::*;
use crate::transform::ssa_repair::fits_in_phi;
use smallvec::SmallVec;

/// Keeps an output that is read back, or written more than once, in a local variable, and stores it once at the end.
///
/// An output that some path does not write is left unchanged, since adding a store to that path
/// would change its behaviour.
#[function_pass(matches(Store), function_local)]
pub fn outputs_to_locals(b: &mut Editor) {
    let mut locations: SmallVec<OutputLocation, 4> = SmallVec::new();
    for (var, root) in b
        .iter_variable_derefs()
        .filter(|&(var, _)| b.get_globals().get_mode(var) == Modes::OUTPUT)
    {
        find_output_locations(b.as_view(), var, root, &mut locations);
    }
    let Some(end) = locations
        .first()
        .and_then(|_| find_only_return(b.as_view()))
    else {
        return;
    };
    locations.retain(|location| {
        b.get_globals().get_initializer(location.var).is_some()
            || is_fully_stored_at(b.as_view(), &location.derefs, b.block_of(end))
    });
    for location in locations {
        let ty = b
            .get_pointee_type(location.derefs[0])
            .expect("a promotable output is typed");
        let initializer = b
            .get_globals()
            .get_initializer(location.var)
            .and_then(Operand::as_constant);
        let initializer = location.member.map_or(initializer, |member| {
            b.get_constituent(initializer?, member)
        });
        let precision = b.filter_annotations(
            b.get_globals().get_annotations(location.var),
            |annotation| annotation.get_decoration() == Some(Decoration::RelaxedPrecision),
        );
        let local = b.add_local(ty, initializer.map(Operand::from), precision);
        for deref in location.derefs {
            while let Some(user) = b.get_newest_user(deref) {
                rebase_user(b, user, local);
            }
        }
        b.set_cursor_before(end);
        let variable_deref = b.deref_var(location.var);
        b.store(
            location.member.map_or(variable_deref, |member| {
                b.deref_member(variable_deref, member)
            }),
            b.load(local),
        );
    }
}

/// Rebases `user`, an access or an element deref with its transitive users, onto `parent`.
#[helper]
fn rebase_user(b: &mut Editor, user: Instr, parent: Instr) {
    if !b.is_element_deref(user) {
        return b.set_operand(user, 0, parent);
    }
    b.set_cursor_before(user);
    let link = b
        .deref_element(parent, b.get_arg(user, 1))
        .as_instr()
        .expect("a deref is an instruction");
    while let Some(link_user) = b.get_newest_user(user) {
        rebase_user(b, link_user, link);
    }
    b.remove(user);
}

/// A scalar, vector or matrix output, or such a member of an output block.
struct OutputLocation {
    var: Var,
    member: Option<u32>,
    derefs: SmallVec<Instr, 2>,
}

fn find_output_locations(
    ir: View<'_>,
    var: Var,
    root: Instr,
    locations: &mut SmallVec<OutputLocation, 4>,
) {
    let is_fixed_constant = |initializer: Operand| {
        initializer
            .as_constant()
            .is_some_and(|initializer| !ir.globals.is_specializable(initializer))
    };
    let Some(ty) = ir.get_pointee_type(root) else {
        return;
    };
    if !ir
        .globals
        .get_initializer(var)
        .is_none_or(is_fixed_constant)
    {
        return;
    }
    let mut candidates: SmallVec<OutputLocation, 4> = SmallVec::new();
    if ir.globals.get_op(ty) != Op::TypeStruct {
        candidates.push(OutputLocation {
            var,
            member: None,
            derefs: SmallVec::from([root]),
        });
    } else if ir
        .iter_users(root)
        .all(|user| ir.get_op(user) == Op::DerefStruct)
    {
        let mut members: SmallVec<(u32, Instr), 8> = ir
            .iter_users(root)
            .map(|link| (ir.get_literal(link, 1), link))
            .collect();
        members.sort_unstable();
        let member_groups = members.chunk_by(|first, second| first.0 == second.0);
        candidates.extend(member_groups.map(|group| OutputLocation {
            var,
            member: Some(group[0].0),
            derefs: group.iter().map(|member| member.1).collect(),
        }));
    }
    locations.extend(
        candidates
            .into_iter()
            .filter(|location| is_promotion_profitable(ir, location)),
    );
}

fn is_promotion_profitable(ir: View<'_>, location: &OutputLocation) -> bool {
    let mut store_count = 0;
    let mut load_count = 0;
    let mut visit_use = |used: Use| {
        store_count += u32::from(ir.get_op(used.user) == Op::Store);
        load_count += u32::from(ir.get_op(used.user) == Op::Load);
        let has_no_memory_operands = ir.get_memory_access(used.user) == MemoryAccess(0)
            && (ir.get_op(used.user) != Op::Store || fits_in_phi(ir, ir.get_arg(used.user, 1)));
        is_non_volatile_access(ir, used) && has_no_memory_operands
            || ir.is_element_deref(used.user) && get_constant_index(ir, used.user).is_some()
    };
    let is_numeric = ir
        .get_pointee_type(location.derefs[0])
        .is_some_and(|ty| ir.globals.get_shape(ty).is_some() && can_compute_with(ir.globals, ty));
    is_numeric
        && location
            .derefs
            .iter()
            .all(|&deref| visit_transitive_uses(ir, deref, &mut visit_use))
        && store_count > 0
        && store_count + load_count > 1
}

/// Returns the only return of an entry point whose outputs nothing else observes before it.
fn find_only_return(ir: View<'_>) -> Option<Instr> {
    use ExecutionModel as Stage;
    let mut entries = ir
        .globals
        .get_header()
        .entry_points
        .iter()
        .filter(|entry| entry.func == ir.get_func())
        .peekable();
    entries.peek()?;
    let has_private_outputs = entries.all(|entry| {
        [
            Stage::Vertex,
            Stage::TessellationEvaluation,
            Stage::Fragment,
        ]
        .contains(&entry.model)
    });
    let mut returns = ir
        .iter_all_blocks()
        .map(|block| ir.get_jump(block))
        .filter(|&jump| ir.get_op(jump) == Op::Return);
    let first_return = returns.next()?;
    (has_private_outputs && returns.next().is_none() && find_callees(ir).next().is_none())
        .then_some(first_return)
}

/// Whether every path to the end of `exit` stores every component of the output that `derefs` point
/// to.
fn is_fully_stored_at(ir: View<'_>, derefs: &[Instr], exit: Block) -> bool {
    let mut stored_components = Table::<Block, u64>::default();
    for &deref in derefs {
        visit_transitive_uses(ir, deref, |Use { user, .. }| {
            if ir.get_op(user) == Op::Store {
                *stored_components.entry(ir.block_of(user)) |=
                    get_component_mask(ir, deref, ir.get_arg(user, 0));
            }
            true
        });
    }
    // A back edge adds only paths that have already passed through the loop's header.
    let index = ir.block_index();
    for &block in &index.order()[1..] {
        let predecessors = ir.iter_incoming(block).filter(|&from| {
            index.is_reachable(from) && index.get_index(from) < index.get_index(block)
        });
        let incoming = predecessors.fold(u64::MAX, |mask, from| {
            mask & stored_components.get_or_default(from)
        });
        *stored_components.entry(block) |= incoming;
    }
    let all_components = get_component_mask(ir, derefs[0], derefs[0].into());
    stored_components.get_or_default(exit) & all_components == all_components
}

/// The components of the output `output` that `pointer` covers, column by column.
fn get_component_mask(ir: View<'_>, output: Instr, pointer: Value) -> u64 {
    let get_component_count = |pointer: Value| {
        let shape = ir
            .get_pointee_type(pointer)
            .and_then(|ty| ir.globals.get_shape(ty));
        shape
            .expect("a promoted output is numeric")
            .get_component_count() as u32
    };
    let derefs = ir
        .iter_element_derefs(pointer)
        .take_while(|&deref| deref != output);
    let get_offset = |deref| {
        get_constant_index(ir, deref).expect("a promoted output has constant indices")
            * get_component_count(deref.into())
    };
    let mask = !u64::MAX.unbounded_shl(get_component_count(pointer));
    mask.unbounded_shl(derefs.map(get_offset).sum())
}
