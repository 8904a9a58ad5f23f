//! Which components of each vector are read.

use super::components::{is_componentwise, is_vector};
use crate::prelude::*;

/// A set of components.
pub type ComponentMask = u8;

const ALL_COMPONENTS: ComponentMask = 0xf;

/// The set with only `component`; empty if that is beyond the first four.
pub fn to_mask(component: u32) -> ComponentMask {
    if component < 4 { 1 << component } else { 0 }
}

/// The components of each vector that are read, computed in reverse program order.
pub struct DemandedComponents {
    demanded: Table<Instr, ComponentMask>,
    is_visited: Table<Instr, bool>,
    /// Visited instructions whose demand has grown through a back edge.
    pending: Vec<Instr>,
    /// The instructions that build vectors of which not all components may be demanded.
    pub vector_builders: Vec<Instr>,
}

impl DemandedComponents {
    /// The components of `instr` that are read; all of them for a used value that is not a vector.
    #[inline]
    pub fn get_mask(&self, instr: Instr) -> ComponentMask {
        self.demanded[instr]
    }

    /// Analyses the current function.
    pub fn compute_demand(ir: View<'_>) -> Self {
        let demanded = Table::with_value(ir.get_instr_capacity(), 0);
        let is_visited = Table::with_value(ir.get_instr_capacity(), false);
        let mut analysis = DemandedComponents {
            demanded,
            is_visited,
            pending: Vec::new(),
            vector_builders: Vec::new(),
        };
        for &block in ir.block_index().order().iter().rev() {
            for instr in ir.instrs(block).rev() {
                analysis.is_visited[instr] = true;
                analysis.propagate_demand(ir, instr);
                if analysis.demanded[instr] != ALL_COMPONENTS
                    && is_vector_builder(ir.get_op(instr))
                    && is_vector(ir, instr)
                {
                    analysis.vector_builders.push(instr);
                }
            }
        }
        while let Some(instr) = analysis.pending.pop() {
            analysis.propagate_demand(ir, instr);
        }
        analysis
    }

    #[inline(always)]
    fn propagate_demand(&mut self, ir: View<'_>, user: Instr) {
        let components = self.demanded[user];
        let operands = ir.body.get_operands(user);
        let common_demand = match (ir.get_op(user), operands) {
            (Op::CompositeExtract, [_, component]) => {
                Some(component.as_literal().map_or(ALL_COMPONENTS, to_mask))
            }
            (Op::CompositeInsert | Op::VectorShuffle, _) if is_vector(ir, user) => None,
            _ => (components == ALL_COMPONENTS || !forwards_components(ir, user))
                .then_some(ALL_COMPONENTS),
        };
        for (position, operand) in operands.iter().enumerate() {
            let Some(def) = operand
                .as_instr()
                .filter(|&def| self.demanded[def] != ALL_COMPONENTS)
            else {
                continue;
            };
            let operand_demand = match common_demand {
                _ if !is_vector(ir, def) => ALL_COMPONENTS,
                Some(components) => components,
                None => get_operand_demand(ir, user, position, components),
            };
            if operand_demand & !self.demanded[def] != 0 {
                self.demanded[def] |= operand_demand;
                self.pending.extend(self.is_visited[def].then_some(def));
            }
        }
    }
}

fn is_vector_builder(op: Op) -> bool {
    matches!(
        op,
        Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle
    )
}

/// Whether each component of `user` depends only on some components of its operands.
///
/// An integer division reads every component, since an undefined divisor is undefined behaviour.
pub fn forwards_components(ir: View<'_>, user: Instr) -> bool {
    let op = ir.get_op(user);

    is_vector(ir, user)
        && (is_vector_builder(op)
            || op == Op::Phi
            || ir.is_safe_on_any_operand(user) && is_componentwise(ir, user))
}

/// The components of the operand at `position` that `components` of the result depend on.
pub fn get_operand_demand(
    ir: View<'_>,
    user: Instr,
    position: usize,
    components: ComponentMask,
) -> ComponentMask {
    let get_row_count = |position| {
        ir.globals
            .get_element_count(ir.get_type(ir.get_arg(user, position)))
            .unwrap_or(1)
    };
    let get_start_index = || (0..position).map(get_row_count).sum::<u32>();
    match ir.get_op(user) {
        Op::CompositeInsert if position == 0 => {
            (components & to_mask(ir.get_literal(user, 2)) != 0).into()
        }
        Op::CompositeInsert => components & !to_mask(ir.get_literal(user, 2)),
        Op::CompositeConstruct => (0..get_row_count(position))
            .filter(|component| components & to_mask(get_start_index() + component) != 0)
            .map(to_mask)
            .sum(),
        Op::VectorShuffle if get_row_count(position) > 4 => ALL_COMPONENTS,
        Op::VectorShuffle => {
            let selectors = (0..)
                .zip(&ir.get_operands(user)[2..])
                .filter(|&(component, _)| components & to_mask(component) != 0);
            let operand_selectors = selectors
                .filter_map(|(_, selector)| selector.as_literal()?.checked_sub(get_start_index()))
                .filter(|&component| component < get_row_count(position));
            operand_selectors.fold(0, |mask, component| mask | to_mask(component))
        }
        _ => components,
    }
}
