//! The sources and destinations of any instruction, in or out of SSA form.
//!
//! A register is declared by a `Register` instruction. An operand that references it reads its
//! current value, and a `RegisterElement` references one element of it, whose index is likewise
//! read where the element is used.
//! Destinations are stored in a side table, so they have no cost in SSA form.

use super::{Block, Body, Instr, Operand, Type, Value};
use shadewright_ops::Op;

/// A register, or an element of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterRef {
    /// The `Register` instruction.
    pub register: Instr,
    /// The element: a constant, a value or a whole register.
    pub index: Option<Value>,
}

/// A value or register that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A result, a constant or an undef.
    Ssa(Value),
    /// The current value of a register.
    Register(RegisterRef),
}

/// The destination of an instruction's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// It defines a value.
    Ssa(Instr),
    /// It overwrites a register.
    Register(RegisterRef),
}

impl Body {
    /// The register or register element that `value` references, if any.
    #[inline]
    pub fn as_register(&self, value: Value) -> Option<RegisterRef> {
        let instr = value.as_instr()?;
        match self.get_op(instr) {
            Op::Register => Some(RegisterRef {
                register: instr,
                index: None,
            }),
            Op::RegisterElement => Some(RegisterRef {
                register: self.get_arg(instr, 0).as_instr()?,
                index: Some(self.get_arg(instr, 1)),
            }),
            _ => None,
        }
    }

    /// The `Register` or `RegisterElement` that an instruction's result is written to.
    #[inline]
    pub fn get_written_register(&self, instr: Instr) -> Option<Instr> {
        self.written_registers.get_or_default(instr)
    }

    /// The sources of `instr`: its values in order, each register followed by its indirect index,
    /// and last the indirect indices of its destinations. A switch's cases are not among them.
    ///
    /// It allocates nothing. `all`, `any` and `try_for_each` stop early.
    pub fn sources(&self, instr: Instr) -> impl Iterator<Item = Source> + Clone + '_ {
        let (skip_count, stride, count) = match self.get_op(instr) {
            Op::Register | Op::RegisterElement => (0, 1, 0),
            Op::ParallelCopy => (1, 2, usize::MAX),
            Op::Switch => (0, 1, 1),
            _ => (0, 1, usize::MAX),
        };
        let to_source = |value| {
            self.as_register(value)
                .map_or(Source::Ssa(value), Source::Register)
        };
        let get_indirect_index = move |value| {
            self.as_register(value)?
                .index
                .filter(|index| index.as_instr().is_some())
                .map(to_source)
        };
        let operand_sources = self
            .iter_args(instr)
            .skip(skip_count)
            .step_by(stride)
            .take(count);
        let operand_sources = operand_sources.flat_map(move |value| {
            [to_source(value)]
                .into_iter()
                .chain(get_indirect_index(value))
        });
        operand_sources.chain(
            self.iter_written_registers(instr)
                .filter_map(get_indirect_index),
        )
    }

    fn iter_written_registers(&self, instr: Instr) -> impl Iterator<Item = Value> + Clone + '_ {
        let entries: &[Operand] = if self.get_op(instr) == Op::ParallelCopy {
            self.get_operands(instr)
        } else {
            &[]
        };
        let entries = entries
            .iter()
            .step_by(2)
            .filter_map(|target| target.as_value());
        entries.chain(self.get_written_register(instr).map(Value::from))
    }

    /// The destinations of an instruction's results: one, none, or one for each entry of a parallel
    /// copy.
    pub fn destinations(&self, instr: Instr) -> impl Iterator<Item = Destination> + Clone + '_ {
        let registers = self
            .iter_written_registers(instr)
            .filter_map(|target| self.as_register(target));
        self.ssa_def(instr)
            .map(|_| Destination::Ssa(instr))
            .into_iter()
            .chain(registers.map(Destination::Register))
    }

    /// The value that an instruction defines, unless it has no result or writes a register.
    pub fn ssa_def(&self, instr: Instr) -> Option<Value> {
        let has_result =
            self.get_result_type(instr) != Type::VOID && self.as_register(instr.into()).is_none();
        (has_result && self.get_written_register(instr).is_none()).then_some(instr.into())
    }

    /// Whether `instr` writes a register. True for every parallel copy with at least one entry.
    pub fn def_is_register(&self, instr: Instr) -> bool {
        self.iter_written_registers(instr).next().is_some()
    }

    /// Each phi of a successor, once, with its incoming value from `block`.
    pub fn phi_sources_leaving(&self, block: Block) -> impl Iterator<Item = (Instr, Value)> + '_ {
        let is_first_edge = move |&(position, successor): &(usize, Block)| {
            self.get_op(self.get_first_instr(successor)) == Op::Phi
                && self
                    .iter_outgoing(block)
                    .take(position)
                    .all(|earlier| earlier != successor)
        };
        let phis = self
            .iter_outgoing(block)
            .enumerate()
            .filter(is_first_edge)
            .flat_map(|(_, successor)| self.iter_phis(successor));
        phis.filter_map(move |phi| Some((phi, self.get_phi_source(phi, block)?)))
    }
}
