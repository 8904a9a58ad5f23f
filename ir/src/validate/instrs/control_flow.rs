//! Jumps and calls.

use super::TypeChecker;
use crate::ir::{Operand, Type};
use crate::validate::error::{ValidationResult, ensure, fail};
use shadewright_ops::Op;

impl TypeChecker<'_> {
    pub(super) fn check_jump(&self) -> ValidationResult {
        let return_type = self.globals.get_type(self.ir.get_func());
        match self.op {
            Op::Branch => self.expect_operand_count(0),
            Op::BranchConditional => {
                self.expect_operand_type(0, Type::BOOL)?;
                let weights = &self.operands[1..];
                ensure!(
                    weights
                        .iter()
                        .all(|&weight| self.globals.get_literal_word(weight).is_some()),
                    "weights must be literals"
                );
                ensure!(
                    matches!(weights.len(), 0 | 2),
                    "a branch has two weights or none"
                );
                Ok(())
            }
            Op::Switch => self.check_switch(),
            Op::Return => {
                ensure!(
                    return_type == Type::VOID,
                    "the function must return a value"
                );
                self.expect_operand_count(0)
            }
            Op::ReturnValue => {
                ensure!(return_type != Type::VOID, "the function returns void");
                self.expect_operand_count(1)
                    .and(self.expect_operand_type(0, return_type))
            }
            _ => self.check_grammar(),
        }
    }

    fn check_switch(&self) -> ValidationResult {
        self.expect_integer(0)?;
        let selector = self.get_operand_type(0)?;
        let bits = |case: &Operand| {
            self.globals.get_bits(
                case.as_constant()
                    .filter(|&case| self.globals.get_type(case) == selector)?,
            )
        };
        let Some(mut cases) = self.operands[1..]
            .iter()
            .map(bits)
            .collect::<Option<Vec<u64>>>()
        else {
            fail!("the cases must be constants of the selector's type");
        };
        cases.sort_unstable();
        ensure!(
            cases.windows(2).all(|pair| pair[0] != pair[1]),
            "two cases have the same value"
        );
        Ok(())
    }

    pub(super) fn check_call(&self) -> ValidationResult {
        let signature = self
            .operands
            .first()
            .and_then(|callee| self.globals.get_signature(callee.as_func()?));
        let Some(signature) = signature else {
            fail!("the first operand must be a function")
        };
        let types = self.globals.get_operands(signature);
        self.expect_operand_count(types.len())?;
        self.expect_result_type(types[0].as_type())?;
        (1..types.len()).try_for_each(|position| {
            self.expect_operand_type(position, types[position].as_type().unwrap_or(Type::VOID))
        })
    }
}
