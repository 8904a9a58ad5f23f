//! The traversal of one function: block layout, operand references, dominance and phis.

use shadewright_ops::{Kind, Op};

use super::ErrorLocation;

use super::error::{ValidationResult, WithLocation, ensure, fail};
use super::instrs::{are_types_compatible, check_types};
use super::structure::StructureChecker;
use crate::analysis::Dominance;
use crate::ir::{Block, Handle, Inspect, Instr, Operand, Unpacked, View};

/// Owns the tables, so that their allocations are reused for all functions of a module.
#[derive(Default)]
pub(super) struct BodyChecker {
    structure: StructureChecker,
    /// The block of each visited instruction.
    visited_instr_blocks: Vec<Option<Block>>,
    /// For each block, the last phi that requires a source from it and has not listed one yet.
    expecting_phis: Vec<Option<Instr>>,
}

impl BodyChecker {
    pub fn check_function(&mut self, ir: View<'_>) -> ValidationResult {
        let func = ir.get_func();
        check_parameters(ir).with_location(ErrorLocation::Decl(func.into()))?;
        if ir.is_import() {
            return Ok(());
        }
        for block in ir.iter_all_blocks() {
            check_jump(ir, block).with_location(ErrorLocation::Block(func, block))?;
        }
        let order = ir.body.block_index().order();
        let has_registers = ir.may_contain_op(Op::Register);
        self.structure.check_function(ir, order)?;

        let dominance = ir.body.dominance();
        self.visited_instr_blocks.clear();
        self.visited_instr_blocks
            .resize(ir.get_instr_capacity(), None);
        self.expecting_phis.clear();
        for &block in order {
            for instr in ir.instrs(block) {
                self.check_instr(ir, dominance, block, instr)
                    .with_location(ErrorLocation::Instr(func, instr))?;
                if has_registers && let Some(register) = ir.get_written_register(instr) {
                    self.check_destination(ir, instr, register)
                        .with_location(ErrorLocation::Instr(func, instr))?;
                }
                self.visited_instr_blocks[instr.index()] = Some(block);
            }
        }
        Ok(())
    }

    fn check_destination(&self, ir: View<'_>, instr: Instr, register: Instr) -> ValidationResult {
        let is_declared = |def_block| ir.dominance().dominates(def_block, ir.block_of(instr));
        ensure!(
            ir.as_register(register.into()).is_some(),
            "the destination is not a register"
        );
        ensure!(
            self.visited_instr_blocks[register.index()].is_some_and(is_declared),
            "the destination does not dominate its write"
        );
        ensure!(
            ir.get_type(register) == ir.get_type(instr),
            "the destination's type differs from the result type"
        );
        ensure!(
            !ir.is_used(instr),
            "a result that is written to a register cannot be used as a value"
        );
        let can_write = matches!(
            ir.get_op(instr).get_kind(),
            Kind::Alu | Kind::Intrinsic | Kind::Tex | Kind::Call
        );
        ensure!(
            can_write && ir.get_op(instr) != Op::FunctionParameter,
            "the instruction cannot write a register"
        );
        Ok(())
    }

    #[inline(always)]
    fn check_instr(
        &mut self,
        ir: View<'_>,
        dominance: &Dominance,
        block: Block,
        instr: Instr,
    ) -> ValidationResult {
        let op = ir.get_op(instr);
        match op {
            Op::Phi => return self.check_phi(ir, dominance, block, instr),
            Op::FunctionParameter => {
                let is_in_prologue = block == ir.get_entry_block()
                    && ir
                        .get_prev_instr(instr)
                        .is_none_or(|prev| ir.get_op(prev) == op);
                ensure!(is_in_prologue, "parameters must come first in a function");
            }
            _ => ensure!(
                (op.get_kind() == Kind::Jump) == ir.get_next_instr(instr).is_none(),
                "a jump must end its block"
            ),
        }
        let mut has_only_values = true;
        for (position, &operand) in ir.get_operands(instr).iter().enumerate() {
            if let Some(def) = operand.as_instr() {
                let is_available =
                    self.visited_instr_blocks[def.index()].is_some_and(|def_block| {
                        def_block == block || dominance.dominates(def_block, block)
                    });
                ensure!(
                    is_available,
                    "the definition of operand {position} does not dominate this use"
                );
            } else if operand.as_constant().is_none() {
                has_only_values = false;
                self.check_non_value_operand(ir, operand)?;
            }
        }
        check_types(ir, instr, has_only_values)
    }

    fn check_non_value_operand(&self, ir: View<'_>, operand: Operand) -> ValidationResult {
        match operand.unpack() {
            Unpacked::Block(_) => fail!("only a phi can have a block operand"),
            Unpacked::Var(var) => ensure!(!ir.globals.is_removed(var), "the variable was removed"),
            Unpacked::Func(callee) => {
                ensure!(!ir.globals.is_removed(callee), "the function was removed");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_phi(
        &mut self,
        ir: View<'_>,
        dominance: &Dominance,
        block: Block,
        phi: Instr,
    ) -> ValidationResult {
        let is_in_prologue = block != ir.get_entry_block()
            && ir
                .get_prev_instr(phi)
                .is_none_or(|prev| ir.get_op(prev) == Op::Phi);
        ensure!(
            is_in_prologue,
            "phis must come first in a block that is not the entry"
        );
        ensure!(
            super::declarations::has_values(ir.globals, ir.get_type(phi)),
            "a phi cannot be void"
        );
        self.expecting_phis.resize(ir.get_block_capacity(), None);
        let mut missing_count = 0usize;
        for predecessor in ir.iter_incoming(block) {
            missing_count +=
                usize::from(self.expecting_phis[predecessor.index()].replace(phi) != Some(phi));
        }
        for (index, pair) in ir.get_operands(phi).chunks(2).enumerate() {
            let (Some(value), Some(source_block)) = (
                pair[0].as_value(),
                pair.get(1).and_then(|source_block| source_block.as_block()),
            ) else {
                fail!("the operands must be pairs of a value and a block");
            };
            let is_expected = self
                .expecting_phis
                .get_mut(source_block.index())
                .and_then(Option::take)
                == Some(phi);
            ensure!(
                is_expected,
                "source {index} comes from a block that is not a predecessor, or is listed twice"
            );
            ensure!(
                are_types_compatible(ir.globals, ir.get_type(value), ir.get_type(phi)),
                "source {index} has the wrong type"
            );
            let is_available = value.as_instr().is_none_or(|def| {
                !ir.is_removed(def)
                    && (dominance.dominates(ir.block_of(def), source_block)
                        || !ir.block_index().is_reachable(source_block))
            });
            ensure!(
                is_available,
                "the definition of source {index} does not dominate its predecessor"
            );
            missing_count -= 1;
        }
        ensure!(missing_count == 0, "a predecessor has no source");
        Ok(())
    }
}

fn check_parameters(ir: View<'_>) -> ValidationResult {
    let declared = ir
        .globals
        .get_signature(ir.get_func())
        .map_or(&[][..], |ty| &ir.globals.get_operands(ty)[1..]);
    let actual = ir
        .iter_params()
        .map(|parameter| Operand::from(ir.get_type(parameter)));
    ensure!(
        actual.eq(declared.iter().copied()),
        "the parameters differ from those of the function's type"
    );
    Ok(())
}

/// Checks that `block` ends in a jump with the number of edges that its opcode requires.
fn check_jump(ir: View<'_>, block: Block) -> ValidationResult {
    let jump = ir
        .instrs(block)
        .next_back()
        .filter(|&last| ir.get_op(last).get_kind() == Kind::Jump);
    let Some(jump) = jump else {
        fail!("the block does not end in a jump")
    };
    let expected_count = match ir.get_op(jump) {
        Op::Branch => 1,
        Op::BranchConditional => 2,
        Op::Switch => ir.get_operands(jump).len().max(1),
        _ => 0,
    };
    let target_count = ir.iter_outgoing(block).count();
    ensure!(
        target_count == expected_count,
        "the block's {} has {target_count} targets, but requires {expected_count}",
        ir.get_op(jump)
    );
    Ok(())
}
