//! The reductions that remove something from a module. They need not preserve its semantics.

use crate::effects::AllEffects;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Reduction {
    EntryPoint,
    /// Deletes an instruction whose result is not used, such as a store.
    Statement,
    /// Makes a conditional jump always take its first or its last edge.
    Branch {
        takes_first: bool,
    },
    /// Turns a jump into a return.
    EarlyReturn,
    /// Replaces a value by a constant whose components all equal this number.
    Constant(u8),
    /// Replaces a value by the operand with this index among those of the same type.
    Bypass(usize),
    /// Deletes a global variable that no code references, even from a stage's interface.
    Variable,
}

#[derive(Clone, Copy)]
pub(super) enum Site {
    EntryPoint(usize),
    Instr(Func, Instr),
    Variable(Var),
}

fn is_conditional(op: Op) -> bool {
    matches!(op, Op::BranchConditional | Op::Switch)
}

fn find_same_type_operand(ir: View<'_>, instr: Instr, nth: usize) -> Option<Value> {
    ir.iter_args(instr)
        .filter(|&arg| arg != instr && ir.get_type(arg) == ir.get_type(instr))
        .nth(nth)
}

impl Reduction {
    pub const ALL: [Reduction; 11] = [
        Reduction::EntryPoint,
        Reduction::Statement,
        Reduction::Branch { takes_first: false },
        Reduction::Branch { takes_first: true },
        Reduction::EarlyReturn,
        Reduction::Constant(0),
        Reduction::Constant(1),
        Reduction::Bypass(0),
        Reduction::Bypass(1),
        Reduction::Bypass(2),
        Reduction::Variable,
    ];

    /// The sites where it applies, in reverse order.
    pub fn find_sites(self, module: &Module) -> Vec<Site> {
        let iter_views = || module.iter_functions().map(|func| module.get_view(func));
        let mut sites: Vec<Site> = match self {
            Reduction::EntryPoint if module.get_header().entry_points.len() < 2 => Vec::new(),
            Reduction::EntryPoint => (0..module.get_header().entry_points.len())
                .map(Site::EntryPoint)
                .collect(),
            Reduction::Variable => {
                let mut is_referenced = Table::<Var, bool>::default();
                for (var, _) in iter_views().flat_map(|ir| ir.body.iter_variable_derefs()) {
                    *is_referenced.entry(var) = true;
                }
                module
                    .iter_variables()
                    .filter(|&var| !is_referenced.get_or_default(var))
                    .map(Site::Variable)
                    .collect()
            }
            _ => {
                let instrs = iter_views().flat_map(|ir| {
                    module
                        .get_body(ir.get_func())
                        .iter_all_instrs()
                        .map(move |instr| (ir, instr))
                });
                instrs
                    .filter(|&(ir, instr)| self.is_applicable(ir, instr))
                    .map(|(ir, instr)| Site::Instr(ir.get_func(), instr))
                    .collect()
            }
        };
        sites.reverse();
        sites
    }

    fn is_applicable(self, ir: View<'_>, instr: Instr) -> bool {
        let op = ir.get_op(instr);
        let ty = ir.get_type(instr);
        let is_jump = ir.get_next_instr(instr).is_none();
        match self {
            _ if op == Op::FunctionParameter => false,
            Reduction::Statement => !is_jump && !ir.is_used(instr),
            Reduction::Branch { .. } => is_conditional(op),
            Reduction::EarlyReturn => {
                is_jump && (is_conditional(op) || ir.is_loop_header(ir.block_of(instr)))
            }
            Reduction::Constant(0) => ir.is_used(instr) && ir.get_globals().is_non_opaque_type(ty),
            Reduction::Constant(_) => ir.is_used(instr) && ir.get_globals().get_shape(ty).is_some(),
            Reduction::Bypass(nth) => {
                ir.is_used(instr) && find_same_type_operand(ir, instr, nth).is_some()
            }
            Reduction::EntryPoint | Reduction::Variable => false,
        }
    }

    /// The result may be invalid.
    pub fn apply_to_sites(self, module: Module, sites: &[Site]) -> Module {
        let mut state = EditState::new(module);
        let b = &mut state.get_editor::<AllEffects>();
        for &site in sites {
            match site {
                Site::EntryPoint(entry) if b.get_globals().get_header().entry_points.len() > 1 => {
                    b.remove_entry_point(entry)
                }
                Site::EntryPoint(_) => {}
                Site::Variable(var) => b.remove_variable(var),
                Site::Instr(func, instr) => {
                    b.enter(func);
                    if !b.is_removed(instr) && self.is_applicable(b.as_view(), instr) {
                        self.apply_at(b, instr);
                    }
                }
            }
        }
        state.into_module()
    }

    fn apply_at(self, b: &mut Editor<'_, AllEffects>, instr: Instr) {
        let block = b.block_of(instr);
        let ty = b.get_type(instr);
        match self {
            Reduction::Statement => b.remove(instr),
            Reduction::Branch { takes_first } => {
                let targets = b.get_successors(block);
                b.set_jump(
                    block,
                    Jump::Branch(targets[if takes_first { 0 } else { targets.len() - 1 }]),
                );
                if !b.is_loop_header(block) {
                    b.set_merge(block, Merge::None);
                }
            }
            Reduction::EarlyReturn => {
                let return_type = b.get_globals().get_type(b.get_func());
                let result = (return_type != Type::VOID).then(|| b.intern_null(return_type).into());
                b.set_jump(block, Jump::Return(result));
                b.set_merge(block, Merge::None);
            }
            Reduction::Constant(component) => {
                let constant = match b.get_globals().get_shape(ty).map(|shape| shape.scalar) {
                    Some(Scalar::Float(_)) => b.intern_float(ty, component.into()),
                    Some(_) => b.intern_splat(ty, component.into()),
                    None => b.intern_null(ty),
                };
                b.replace_instr(instr, constant);
            }
            Reduction::Bypass(nth) => find_same_type_operand(b.as_view(), instr, nth)
                .into_iter()
                .for_each(|value| b.replace_instr(instr, value)),
            Reduction::EntryPoint | Reduction::Variable => {}
        }
    }
}
