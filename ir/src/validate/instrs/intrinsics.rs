//! The intrinsics whose operands passes inspect, and those that exist only in the IR.

use super::TypeChecker;
use crate::ir::{Inspect, Type};
use crate::validate::declarations::has_values;
use crate::validate::error::{ValidationResult, ensure, fail};
use shadewright_ops::{Class, Op};

impl TypeChecker<'_> {
    /// Checks the intrinsics whose operands passes inspect.
    #[inline]
    pub(super) fn check_intrinsic(&self) -> ValidationResult {
        use Op::*;
        match self.op {
            Load | AtomicLoad => {
                ensure!(
                    has_values(self.globals, self.ty),
                    "the result cannot be void"
                );
                self.get_operand_pointee(0)?
                    .map_or(Ok(()), |pointee| self.expect_result_type(Some(pointee)))
            }
            Store => {
                ensure!(
                    self.get_operand_type(1)? != Type::VOID,
                    "the stored value cannot be void"
                );
                self.get_operand_pointee(0)?
                    .map_or(Ok(()), |pointee| self.expect_operand_type(1, pointee))
            }
            CopyMemory => {
                let target = self.get_operand_pointee(0)?;
                let source = self.get_operand_pointee(1)?;
                ensure!(
                    target
                        .or(source)
                        .is_some_and(|ty| has_values(self.globals, ty)),
                    "a copy requires a pointer operand with a non-void pointee type"
                );
                ensure!(
                    target
                        .zip(source)
                        .is_none_or(|(target, source)| target == source),
                    "the pointees differ"
                );
                Ok(())
            }
            Register | RegisterElement | ParallelCopy => self.check_register(),
            CustomPure | CustomRead | CustomImpure => self.check_custom_intrinsic(),
            LoadInput | LoadInputAtCentroid | LoadInputAtSample | LoadInputAtOffset
            | LoadOutput | StoreOutput => self.check_lowered_io(),
            Modf | Frexp => self
                .expect_operand_type(0, self.ty)
                .and(self.get_operand_pointee(1).map(drop)),
            op if op.is_atomic() => self.get_operand_pointee(0).map(drop),
            ArrayLength
            | ImageTexelPointer
            | InterpolateAtCentroid
            | InterpolateAtSample
            | InterpolateAtOffset
            | PtrEqual
            | PtrNotEqual
            | PtrDiff
            | ConvertPtrToU => self.get_operand_pointee(0).map(drop),
            SampledImage => {
                ensure!(
                    self.globals.get_op(self.get_operand_type(0)?) == TypeImage,
                    "operand 0 must be an image"
                );
                ensure!(
                    self.globals.get_op(self.ty) == TypeSampledImage,
                    "the result must be a sampled image"
                );
                Ok(())
            }
            op => {
                ensure!(
                    is_allowed_in_body(op),
                    "{op} cannot be an instruction of a function"
                );
                Ok(())
            }
        }
    }

    #[cold]
    fn check_register(&self) -> ValidationResult {
        let get_register = |position| {
            self.get_value(position)
                .map(|value| self.ir.as_register(value))
        };
        match self.op {
            Op::Register => {
                ensure!(
                    self.ir.block_of(self.instr) == self.ir.get_entry_block(),
                    "a register must be declared in the entry block"
                );
                ensure!(
                    has_values(self.globals, self.ty),
                    "a register cannot be void"
                );
                Ok(())
            }
            Op::RegisterElement => {
                ensure!(
                    get_register(0)?.is_some_and(|register| register.index.is_none()),
                    "operand 0 must be a whole register"
                );
                ensure!(
                    get_register(1)?.is_none_or(|register| register.index.is_none()),
                    "an index cannot have an index itself"
                );
                let register_type = Some(self.get_operand_type(0)?)
                    .filter(|&ty| self.globals.get_op(ty) != Op::TypeStruct);
                self.expect_result_type(
                    register_type.and_then(|ty| self.globals.get_element_type(ty, 0)),
                )
                .and(self.expect_integer(1))
            }
            _ => (0..self.operands.len()).step_by(2).try_for_each(|target| {
                ensure!(
                    get_register(target)?.is_some(),
                    "operand {target} must be a register"
                );
                self.expect_operand_type(target + 1, self.get_operand_type(target)?)
            }),
        }
    }

    #[cold]
    fn check_lowered_io(&self) -> ValidationResult {
        let Some(access) = crate::ir::IoAccess::of(self.ir, self.instr) else {
            fail!("the base must be a Location or a BuiltIn");
        };
        let is_integer = |value| self.globals.get_op(self.ir.get_type(value)) == Op::TypeInt;
        let is_word = is_integer(access.offset)
            && self
                .globals
                .get_scalar_width(self.ir.get_type(access.offset))
                == Some(32);
        ensure!(
            is_word && access.vertex.is_none_or(is_integer),
            "the offset and the vertex must be integers, the offset of 32 bits"
        );
        let is_scalar_or_vector = !self.globals.is_aggregate(access.ty)
            && self.globals.get_op(access.ty) != Op::TypeMatrix;
        ensure!(
            is_scalar_or_vector && has_values(self.globals, access.ty),
            "the accessed type must be a scalar or a vector"
        );
        Ok(())
    }

    #[cold]
    fn check_custom_intrinsic(&self) -> ValidationResult {
        let Some(intrinsic) = self.ir.find_intrinsic(self.instr) else {
            fail!("this program defines no intrinsic with this name and opcode");
        };
        let types = (1..self.operands.len())
            .map(|position| self.get_operand_type(position))
            .collect::<Result<Vec<_>, _>>()?;
        let expected = (intrinsic.type_rule)(self.globals, &types);
        ensure!(
            expected.is_some(),
            "the type rule of `{}` rejects the operands",
            intrinsic.name
        );
        self.expect_result_type(expected)
    }
}

/// False for declarations, and for opcodes that the IR does not represent as instructions.
fn is_allowed_in_body(op: Op) -> bool {
    use Op::*;
    op.get_class() == Class::Other
        && op.has_result() == op.has_type()
        && !matches!(
            op,
            Undef | Variable | UntypedVariableKHR | Function | FunctionEnd | Line | NoLine
        )
        && !matches!(
            op,
            LoopMerge | SelectionMerge | TypeForwardPointer | Name | MemberName
        )
        && !matches!(
            op,
            Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString
        )
        && !matches!(
            op,
            MemberDecorateIdEXT | GroupDecorate | GroupMemberDecorate
        )
        && !matches!(
            op,
            Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId
        )
        && !matches!(
            op,
            Source | SourceContinued | SourceExtension | ModuleProcessed
        )
}
