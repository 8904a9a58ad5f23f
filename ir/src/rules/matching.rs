//! Binds a rule's pattern to values.

use crate::ir::{Flags, Inspect, Instr, Value, View};
use shadewright_ops::rule::{Rule, Term, TermId};
use shadewright_ops::{ConstantValue, ExecutionMode, Props};

/// A rule, and the value of each term of its pattern.
pub(super) struct Match {
    pub(super) rule: &'static Rule<'static>,
    pub(super) values: [Option<Value>; Rule::MAX_TERM_COUNT],
    pub(super) root: Instr,
    /// The union of the flags of the matched float operations.
    pub(super) float_flags: Flags,
}

impl Match {
    #[inline]
    pub(super) fn new(
        ir: View<'_>,
        rule: &'static Rule<'static>,
        swap_mask: u32,
        root: Instr,
    ) -> Option<Match> {
        let mut rule_match = Match {
            rule,
            values: [None; _],
            root,
            float_flags: Flags::empty(),
        };
        rule_match.bind_terms(ir, swap_mask)?;
        (0..=rule.root).try_for_each(|id| rule_match.check_term(ir, id))?;
        // Rules are verified with round-to-nearest and with subnormals, so in other modes no rule
        // is exact.
        let non_default_modes = [
            ExecutionMode::RoundingModeRTZ,
            ExecutionMode::DenormFlushToZero,
        ];
        let is_rejected = rule_match.requires_exact_result()
            && (rule.is_inexact || ir.globals.get_header().has_any_mode(&non_default_modes));
        (!is_rejected).then_some(rule_match)
    }

    /// Binds each term to its value, users first. Most match attempts fail here, because two uses
    /// of one variable have different values.
    #[inline]
    fn bind_terms(&mut self, ir: View<'_>, swap_mask: u32) -> Option<()> {
        self.values[usize::from(self.rule.root)] = Some(self.root.into());
        for (term_id, term) in self.rule.terms[..=usize::from(self.rule.root)]
            .iter()
            .enumerate()
            .rev()
        {
            let Term::Op(op, terms) = *term else { continue };
            let operands = ir
                .body
                .get_operands(ir.get_def_with_op(self.values[term_id]?, op)?);
            let swap = (swap_mask >> term_id & 1) as usize;
            for (index, &term) in terms.iter().enumerate() {
                let value = operands
                    .get(if index < 2 { index ^ swap } else { index })?
                    .as_value()?;
                (*self.values[usize::from(term)].get_or_insert(value) == value).then_some(())?;
            }
        }
        Some(())
    }

    fn check_term(&mut self, ir: View<'_>, id: TermId) -> Option<()> {
        let value = self.get_value(id);
        match self.rule.get_term(id) {
            Term::Any(_) | Term::Bits(_) => Some(()),
            Term::Constant(_) => self.get_constant(ir, id).map(drop),
            Term::Literal(literal) => (literal.to_bits(ir.get_shape(value)?.scalar)?
                == ir.get_splat_bits(value)?)
            .then_some(()),
            Term::Op(op, _) => {
                // A decoration such as a rounding mode changes the semantics of the operation.
                let instr = value
                    .as_instr()
                    .filter(|&instr| !ir.globals.has_decorations(ir.get_annotations(instr)))?;
                if op.get_props().contains(Props::FLOAT) || self.rule.is_inexact {
                    self.float_flags |= ir.flags(instr);
                }
                Some(())
            }
        }
    }

    pub(super) fn requires_exact_result(&self) -> bool {
        self.float_flags
            .intersects(Flags::EXACT | Flags::NO_CONTRACTION)
    }

    pub(super) fn get_value(&self, id: TermId) -> Value {
        self.values[usize::from(id)].expect("a term is bound or built before it is used")
    }

    pub(super) fn get_constant(&self, ir: View<'_>, id: TermId) -> Option<ConstantValue> {
        ir.globals
            .get_constant_value(self.get_value(id).as_constant()?)
    }

    /// The matched instructions, users first.
    pub(super) fn iter_instrs(&self) -> impl Iterator<Item = (TermId, Instr)> + '_ {
        let operations = (0..=self.rule.root)
            .rev()
            .filter(|&id| matches!(self.rule.get_term(id), Term::Op(..)));
        operations.filter_map(|id| Some((id, self.get_value(id).as_instr()?)))
    }
}
