//! Out-of-SSA translation, after Boissinot et al.: isolate each phi, coalesce, and sequentialize
//! the remaining copies.
//!
//! A phi is isolated only virtually. It represents a *web*, which a parallel copy at the end of
//! each predecessor writes and one after the phis reads. Only the copies that coalescing does not
//! remove are built.

mod congruence;
mod liveness;
mod sequence;

use crate::analysis::components::can_compute_with;
use crate::prelude::*;
use congruence::{CongruenceClass, CongruenceClasses};
use sequence::sequence_copies;

/// Replaces phis with registers. A phi shares its register with its sources wherever their live
/// ranges do not overlap.
#[function_pass(without(ssa), preserves(dominance))]
pub fn from_ssa(
    b: &mut Editor,
    index: &BlockIndex,
    /// Assign a register to every other computed scalar, vector or matrix too.
    #[option(default = false)]
    all: bool,
    /// Leave parallel copies, for a back end that orders them itself.
    #[option(default = false)]
    parallel_copies: bool,
) {
    let first_new = b.get_instr_capacity();
    let phis: Vec<Instr> = index
        .order()
        .iter()
        .flat_map(|&block| b.iter_phis(block))
        .collect();
    let mut registers = Registers {
        classes: CongruenceClasses::coalesce_phis(b.as_view(), &phis),
        class_registers: Table::default(),
    };
    let values: Vec<Instr> = b
        .iter_all_instrs()
        .filter(|&instr| b.get_op(instr) != Op::Phi)
        .collect();
    for value in values {
        if let Some(register) = get_value_register(b, value, all, &mut registers) {
            b.replace_uses(value, register);
            b.set_destination(value, register);
        }
    }
    let mut copies = Table::<Block, [Vec<(Instr, Value)>; 2]>::default();
    let webs: Vec<Instr> = phis
        .iter()
        .map(|&phi| {
            get_class_register(b, registers.classes.get_web_class(phi), phi, &mut registers)
        })
        .collect();
    for (&phi, &web) in phis.iter().zip(&webs) {
        match get_value_register(b, phi, all, &mut registers) {
            Some(register) => {
                copies.entry(b.block_of(phi))[0].push((register, web.into()));
                b.replace_uses(phi, register);
            }
            None => {
                b.set_cursor_at_start(b.block_of(phi));
                let copy = b.build_instr(Op::CopyObject, b.get_type(phi), &[web.into()]);
                b.set_flags(copy, b.flags(phi));
                b.replace_uses(phi, copy);
            }
        }
    }
    for (&phi, &web) in phis.iter().zip(&webs) {
        let sources = b
            .iter_phi_sources(phi)
            .filter(|&(from, value)| index.is_reachable(from) && !b.is_undef(value));
        sources.for_each(|(from, value)| copies.entry(from)[1].push((web, value)));
    }
    b.remove_instrs(&phis);
    for &block in index.order() {
        let [incoming, outgoing] = std::mem::take(copies.entry(block));
        // Values are read from their webs before any register is written.
        let start = b.instrs(block).find(|instr| instr.index() < first_new);
        for (mut entries, insertion_point) in
            [(incoming, start), (outgoing, Some(b.get_jump(block)))]
        {
            entries.retain(|&(to, from)| from != to);
            entries.sort_unstable();
            entries.dedup();
            if let Some(insertion_point) = insertion_point
                && !entries.is_empty()
            {
                b.set_cursor_before(insertion_point);
                if parallel_copies {
                    _ = b.parallel_copy(&entries)
                } else {
                    sequence_copies(b, &entries)
                }
            }
        }
    }
}

struct Registers {
    classes: CongruenceClasses,
    class_registers: Table<CongruenceClass, Option<Instr>>,
}

/// Returns the register of `class`, creating it with the type and flags of `template` if necessary.
#[helper]
fn get_class_register(
    b: &mut Editor,
    class: CongruenceClass,
    template: Instr,
    registers: &mut Registers,
) -> Instr {
    let register = registers
        .class_registers
        .get_or_default(class)
        .unwrap_or_else(|| create_matching_register(b, template));
    *registers.class_registers.entry(class).insert(register)
}

/// Returns the register assigned to `value`, or `None` if it stays an SSA value.
#[helper]
fn get_value_register(
    b: &mut Editor,
    value: Instr,
    all: bool,
    registers: &mut Registers,
) -> Option<Instr> {
    match registers.classes.get_shared_class(value) {
        Some(class) => Some(get_class_register(b, class, value, registers)),
        None if all
            && b.is_used(value)
            && b.get_shape(value).is_some()
            && can_write_register(b.as_view(), value) =>
        {
            Some(create_matching_register(b, value))
        }
        None => None,
    }
}

#[helper]
fn create_matching_register(b: &mut Editor, template: Instr) -> Instr {
    let name = b.filter_annotations(b.get_annotations(template), |annotation| {
        annotation.is_debug()
    });
    b.add_register(
        b.get_type(template),
        b.flags(template) & (Flags::NON_UNIFORM | Flags::RELAXED),
        name,
    )
}

/// Whether `def` may write a register instead of defining a value.
fn can_write_register(ir: View<'_>, def: Instr) -> bool {
    ir.ssa_def(def).is_some()
        && ir.get_op(def).get_kind() != Kind::Deref
        && ir.get_op(def) != Op::FunctionParameter
        && ir.globals.is_non_opaque_type(ir.get_type(def))
        && can_compute_with(ir.globals, ir.get_type(def))
        && !ir.globals.has_decorations(ir.get_annotations(def))
}
