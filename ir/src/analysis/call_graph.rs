//! The call graph. An edge is any instruction that names a function: a call, or an operation that
//! takes a callback, such as a cooperative-matrix reduction.

use crate::ir::{Body, Func, Instr, Module, Table};
use shadewright_ops::Props;

/// An instruction of `caller` that names `callee`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallEdge {
    /// The function that contains the instruction.
    pub caller: Func,
    /// The call, or the operation that takes a callback.
    pub instr: Instr,
    /// The function that the instruction names.
    pub callee: Func,
}

impl Body {
    /// The edges of the call graph that leave this function, in a deterministic order.
    pub fn iter_call_edges(&self) -> impl Iterator<Item = CallEdge> + '_ {
        // Few operands are functions, so scanning the pool is faster than visiting instructions.
        let operands = if self.may_reference_functions() {
            &self.operands[..]
        } else {
            &[]
        };
        operands
            .iter()
            .enumerate()
            .filter_map(|(position, operand)| {
                let callee = operand.as_func()?;
                let instr = self.links[position].user;
                let is_edge = !self.is_removed(instr)
                    && self.get_data(instr).operands.to_range().contains(&position)
                    && self.get_op(instr).get_props().contains(Props::SIDE_EFFECTS);
                is_edge.then(|| CallEdge {
                    caller: self.get_func(),
                    instr,
                    callee,
                })
            })
    }
}

/// The edges of a set of functions, indexed by caller and by callee.
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    by_caller: Vec<CallEdge>,
    by_callee: Vec<CallEdge>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum VisitState {
    #[default]
    Unvisited,
    OnStack,
    Finished,
}

impl CallGraph {
    /// The graph of the outgoing call edges of `bodies`.
    pub fn new<'a>(bodies: impl IntoIterator<Item = &'a Body>) -> Self {
        let mut by_caller: Vec<_> = bodies.into_iter().flat_map(Body::iter_call_edges).collect();
        by_caller.sort_by_key(|edge| edge.caller);
        let mut by_callee = by_caller.clone();
        by_callee.sort_by_key(|edge| edge.callee);
        Self {
            by_caller,
            by_callee,
        }
    }

    /// The graph of a whole module.
    pub fn from_module(module: &Module) -> Self {
        Self::new(module.iter_functions().map(|func| module.get_body(func)))
    }

    /// The outgoing edges of `caller`.
    pub fn get_outgoing_edges(&self, caller: Func) -> &[CallEdge] {
        find_equal_range(&self.by_caller, caller, |edge| edge.caller)
    }

    /// The incoming edges of `callee`.
    pub fn get_incoming_edges(&self, callee: Func) -> &[CallEdge] {
        find_equal_range(&self.by_callee, callee, |edge| edge.callee)
    }

    /// The functions that are reachable from `roots`, each after its callees.
    ///
    /// # Errors
    /// An edge that closes a cycle. A valid module has none.
    pub fn sort_bottom_up(
        &self,
        roots: impl IntoIterator<Item = Func>,
    ) -> Result<Vec<Func>, CallEdge> {
        let mut states = Table::<Func, VisitState>::default();
        let mut order = Vec::new();
        let mut stack: Vec<(Func, &[CallEdge])> = Vec::new();
        for root in roots {
            if states.get_or_default(root) == VisitState::Unvisited {
                *states.entry(root) = VisitState::OnStack;
                stack.push((root, self.get_outgoing_edges(root)));
            }
            while let Some((func, edges)) = stack.last_mut() {
                let Some(&edge) = edges.split_off_last() else {
                    states[*func] = VisitState::Finished;
                    order.push(*func);
                    stack.pop();
                    continue;
                };
                match states.get_or_default(edge.callee) {
                    VisitState::OnStack => return Err(edge),
                    VisitState::Finished => {}
                    VisitState::Unvisited => {
                        *states.entry(edge.callee) = VisitState::OnStack;
                        stack.push((edge.callee, self.get_outgoing_edges(edge.callee)));
                    }
                }
            }
        }
        Ok(order)
    }
}

fn find_equal_range(edges: &[CallEdge], func: Func, get_key: fn(&CallEdge) -> Func) -> &[CallEdge] {
    let remaining_edges = &edges[edges.partition_point(|edge| get_key(edge) < func)..];
    &remaining_edges[..remaining_edges.partition_point(|edge| get_key(edge) == func)]
}
