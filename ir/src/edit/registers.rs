//! Building registers, and lowering them to variables.

use super::Editor;
use crate::edit::misuse::require;
use crate::effects::{AllEffects, Contract, Effects};
use crate::ir::{
    Annotation, AnnotationList, Flags, Inspect, Instr, InstrData, Operand, Table, Type, TypeKind,
    Value,
};
use shadewright_macros::edits;
use shadewright_ops::{Decoration, Kind, Op, StorageClass};
use smallvec::SmallVec;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Declares a register at the start of the function. Its value is undefined until it is
    /// written.
    #[effects(insert, builds_register)]
    pub fn add_register(&mut self, ty: Type, flags: Flags, annotations: AnnotationList) -> Instr {
        let cursor = self.state.cursor;
        let body = &self.state.body;
        // Skipping the parameters and variables on each call would take quadratic time.
        let last = body.last_register.filter(|&last| !body.is_removed(last));
        self.state.set_cursor_before(
            last.and_then(|last| body.get_next_instr(last))
                .unwrap_or(body.get_first_instr(body.get_entry_block())),
        );
        let register = self.state.insert_with_data(
            InstrData {
                flags,
                annotations,
                ..InstrData::new(Op::Register, ty)
            },
            &[],
        );
        self.state.cursor = cursor;
        self.state.body.last_register = Some(register);
        self.state.effects |= Effects::BUILDS_REGISTER;
        register
    }

    /// Builds a reference to an element of an array or vector register, for an operand or a
    /// destination.
    #[effects(insert, builds_register)]
    pub fn register_element(&mut self, register: Instr, index: impl Into<Value>) -> Instr {
        let ty = self
            .get_globals()
            .get_element_type(self.get_type(register), 0)
            .expect("the register has no elements");
        let data = InstrData {
            flags: self.flags(register),
            ..InstrData::new(Op::RegisterElement, ty)
        };
        self.state
            .insert_with_data(data, &[register.into(), index.into().into()])
    }

    /// Makes `instr` write its result to a register or a register element.
    ///
    /// # Errors
    /// If the result is used as a value.
    #[effects(operands, builds_register)]
    pub fn set_destination(&mut self, instr: Instr, register: Instr) {
        require!(
            !self.is_used(instr),
            "a result that is written to a register must have no uses"
        );
        if self
            .state
            .body
            .written_registers
            .entry(instr)
            .replace(register)
            != Some(register)
        {
            self.state.mark_modified(instr);
        }
    }

    /// Builds a copy of a value into a register or an element of one.
    #[effects(insert, builds_register)]
    pub fn copy_to_register(&mut self, register: Instr, value: impl Into<Value>) -> Instr {
        let copy = self.state.insert(
            Op::CopyObject,
            self.get_type(register),
            &[value.into().into()],
        );
        *self.state.body.written_registers.entry(copy) = Some(register);
        copy
    }

    /// Builds copies into registers that all read their sources before any is written.
    #[effects(insert, builds_register)]
    pub fn parallel_copy(&mut self, entries: &[(Instr, Value)]) -> Instr {
        let operands: SmallVec<Operand, 8> = entries
            .iter()
            .flat_map(|&(to, from)| [to.into(), from.into()])
            .collect();
        self.state.insert(Op::ParallelCopy, Type::VOID, &operands)
    }

    /// Replaces each register of the function with a new local variable.
    #[effects(declare, insert, operands, remove, attributes)]
    pub fn lower_registers_to_variables(&mut self) {
        let mut spiller = RegisterSpiller {
            b: self.state.get_editor(),
            variables: Table::default(),
        };
        let (register_instrs, other_instrs): (Vec<Instr>, Vec<Instr>) = spiller
            .b
            .iter_all_instrs()
            .partition(|&instr| spiller.b.as_register(instr.into()).is_some());
        register_instrs
            .iter()
            .for_each(|&register| spiller.declare_variable(register));
        other_instrs
            .into_iter()
            .for_each(|instr| spiller.rewrite_instr(instr));
        spiller.b.remove_instrs(&register_instrs);
        self.state.body.written_registers = Table::default();
    }
}

struct RegisterSpiller<'s> {
    b: Editor<'s, AllEffects>,
    variables: Table<Instr, Option<Instr>>,
}

impl RegisterSpiller<'_> {
    fn declare_variable(&mut self, register: Instr) {
        let ty = self.b.get_type(register);
        let b = &mut self.b;
        if b.get_op(register) != Op::Register {
            return;
        }
        let mut innermost = ty;
        while let TypeKind::Array { element, .. } = b.get_globals().get_type_kind(innermost) {
            innermost = element;
        }
        let is_physical = b.get_globals().get_storage_class(innermost)
            == Some(StorageClass::PhysicalStorageBuffer);
        let is_relaxed = b.flags(register).contains(Flags::RELAXED);
        let mut annotations = b.filter_annotations(b.get_annotations(register), |annotation| {
            annotation.is_debug()
        });
        for (decoration, applies) in [
            (Decoration::AliasedPointer, is_physical),
            (Decoration::RelaxedPrecision, is_relaxed),
        ] {
            if applies {
                annotations = b.add_annotation(
                    annotations,
                    Annotation {
                        op: Op::Decorate,
                        member: None,
                        operands: &[Operand::from_small_literal(decoration.0)],
                    },
                );
            }
        }
        *self.variables.entry(register) = Some(b.add_local(ty, None, annotations));
    }

    fn build_address(&mut self, register: Value) -> Option<Value> {
        let register_ref = self.b.as_register(register)?;
        let variable = self.variables.get_or_default(register_ref.register)?.into();
        let Some(index) = register_ref.index.map(|index| self.read_register(index)) else {
            return Some(variable);
        };
        Some(self.b.deref_element(variable, index))
    }

    fn read_register(&mut self, value: Value) -> Value {
        let (Some(address), Some(register)) = (self.build_address(value), value.as_instr()) else {
            return value;
        };
        let load = self.b.build_instr(
            Op::Load,
            self.b
                .get_pointee_type(address)
                .expect("a register's address is a typed pointer"),
            &[address.into()],
        );
        self.b.set_flags(
            load,
            self.b.flags(register) & (Flags::NON_UNIFORM | Flags::RELAXED),
        );
        load.into()
    }

    fn rewrite_instr(&mut self, instr: Instr) {
        if self.b.get_op(instr) == Op::ParallelCopy {
            return self.rewrite_parallel_copy(instr);
        }
        for position in 0..self.b.get_operands(instr).len() {
            let operands = &self.b.get_operands(instr)[position..];
            let Some(register) = operands[0]
                .as_value()
                .filter(|&value| self.b.as_register(value).is_some())
            else {
                continue;
            };
            let insertion_point = operands
                .get(1)
                .and_then(|from| from.as_block())
                .map_or(instr, |from| self.b.get_jump(from));
            self.b.set_cursor_before(insertion_point);
            let is_dead = self.b.get_op(insertion_point).get_kind() == Kind::Jump
                && !self
                    .b
                    .block_index()
                    .is_reachable(self.b.block_of(insertion_point));
            let value = if is_dead {
                self.b.intern_undef(self.b.get_type(register)).into()
            } else {
                self.read_register(register)
            };
            self.b.set_operand(instr, position, value);
        }
        let is_move = self.b.get_op(instr) == Op::CopyObject;
        if let Some(target) = self.b.get_written_register(instr) {
            self.b.set_cursor_after(instr);
            let value = if is_move {
                self.b.get_arg(instr, 0)
            } else {
                instr.into()
            };
            if let Some(address) = self.build_address(target.into()) {
                self.b.store(address, value);
            }
        }
        if is_move
            && (self.b.def_is_register(instr)
                || self.b.get_def_op(self.b.get_arg(instr, 0)) == Op::Load)
        {
            self.b.replace_instr(instr, self.b.get_arg(instr, 0));
        }
    }

    fn rewrite_parallel_copy(&mut self, copy: Instr) {
        self.b.set_cursor_before(copy);
        let args: Vec<Value> = self.b.iter_args(copy).collect();
        let entries: Vec<_> = args
            .as_chunks::<2>()
            .0
            .iter()
            .filter_map(|entry| Some((self.build_address(entry[0])?, self.read_register(entry[1]))))
            .collect();
        for (address, value) in entries {
            self.b.store(address, value);
        }
        self.b.remove(copy);
    }
}
