//! Converts variables and access chains to derefs.

use super::instruction::InstructionFields;
use super::{ReadProblem, Reader, Result};
use crate::ir::{Flags, Inspect, Instr, InstrData, Operand, Type, Value, View};
use shadewright_ops::{Kind, Op, StorageClass};

impl Reader<'_> {
    #[inline]
    fn get_view(&self) -> View<'_> {
        View::new(&self.module.globals, &self.function.body)
    }

    #[inline]
    pub(super) fn get_value_type(&self, value: Value) -> Type {
        self.get_view().get_type(value)
    }

    /// Converts `operand` for use in a function: a global variable is replaced by its deref.
    #[inline(always)]
    pub(super) fn localize_operand(&mut self, operand: Operand) -> Result<Operand> {
        if operand.as_var().is_some() || operand.as_block().is_some() {
            self.localize_variable(operand)
        } else {
            Ok(operand)
        }
    }

    fn localize_variable(&mut self, operand: Operand) -> Result<Operand> {
        let Some(var) = operand.as_var() else {
            return Err(ReadProblem::Malformed("a label is used as a value"));
        };
        let body = &mut self.function.body;
        let globals = &self.module.globals;
        Ok(body
            .get_variable_deref(var)
            .unwrap_or_else(|| {
                body.create_variable_deref(var, globals.get_type(var), globals.get_mode(var))
            })
            .into())
    }

    #[inline(always)]
    pub(super) fn localize_operands(&mut self) -> Result<()> {
        for position in 0..self.operands.len() {
            self.operands[position] = self.localize_operand(self.operands[position])?;
        }
        Ok(())
    }

    /// The pointer `id` as a deref. A pointer that is not a deref gets one cast, immediately after
    /// its definition.
    #[inline(always)]
    fn get_deref(&mut self, id: u32) -> Result<Instr> {
        let pointer = self.localize_operand(self.ids.get_defined(id)?)?;
        match pointer.as_instr() {
            Some(instr) if self.function.body.get_op(instr).get_kind() == Kind::Deref => Ok(instr),
            _ => self.get_or_create_cast(id, pointer),
        }
    }

    fn get_or_create_cast(&mut self, id: u32, pointer: Operand) -> Result<Instr> {
        let pointer = pointer
            .as_value()
            .filter(|&pointer| !self.get_view().get_modes(pointer).is_empty());
        let pointer = pointer.ok_or(ReadProblem::WrongKind {
            id,
            expected: "a pointer",
        })?;
        let data = InstrData {
            modes: self.get_view().get_modes(pointer),
            ..InstrData::new(Op::DerefCast, self.get_value_type(pointer))
        };
        let Some(def) = pointer.as_instr() else {
            let operands = std::mem::replace(&mut self.operands, vec![pointer.into()]);
            let cast = self.append_instr(data);
            self.operands = operands;
            return cast;
        };
        let body = &mut self.function.body;
        let cached_cast = self.function.casts.entry(def);
        Ok(*cached_cast.get_or_insert_with(|| {
            let mut following = std::iter::successors(body.get_next_instr(def), |&instr| {
                body.get_next_instr(instr)
            });
            let next = following.find(|&instr| !body.is_prologue_instr(instr));
            let cast = body.create_instr(
                InstrData {
                    loc: body.get_loc(def),
                    ..data
                },
                &[pointer.into()],
            );
            body.attach_instr(cast, body.block_of(def), next);
            cast
        }))
    }

    #[inline(always)]
    pub(super) fn decode_access(&mut self, op: Op, words: &[u32]) -> Result<()> {
        match (op, words) {
            (Op::Load, [_]) => self.operands.push(Operand::from_small_literal(0)),
            (Op::Store, &[_, value]) => self
                .operands
                .extend([Operand::from_small_literal(0), self.ids.get_defined(value)?]),
            _ => self
                .decode_operands(op.get_operand_specs(), words)
                .and_then(|()| self.require_resolved())?,
        }
        self.operands[0] = self.get_deref(words[0])?.into();
        match op {
            Op::CopyMemory => self.operands[1] = self.get_deref(words[1])?.into(),
            Op::Store => self.operands[1] = self.localize_operand(self.operands[1])?,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn read_access_chain(
        &mut self,
        op: Op,
        fields: &InstructionFields<'_>,
    ) -> Result<()> {
        let starts_with_offset = matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        let (Some(id), [base, indices @ ..]) = (fields.id, fields.operand_words) else {
            return Err(ReadProblem::OperandCount);
        };
        let (mut flags, annotations) = self.get_flags_and_annotations(id);
        flags.set(
            Flags::IN_BOUNDS,
            matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain),
        );
        let mut deref = self.get_deref(*base)?;
        let InstrData {
            modes,
            ty: base_type,
            ..
        } = *self.function.body.get_data(deref);
        let class = self
            .module
            .get_storage_class(base_type)
            .ok_or(ReadProblem::WrongKind {
                id: *base,
                expected: "a pointer",
            })?;
        let has_matching_class = self.module.get_storage_class(fields.ty) == Some(class);
        let result_type = if has_matching_class {
            fields.ty
        } else {
            self.replace_storage_class(fields.ty, class)?
        };
        let mut pointee =
            self.module
                .get_pointee_type(base_type)
                .ok_or(ReadProblem::WrongKind {
                    id: *base,
                    expected: "a typed pointer",
                })?;
        if indices.is_empty() {
            self.operands.push(self.skip_plain_cast(deref).into());
            deref = self.append_instr(InstrData {
                modes,
                flags,
                annotations,
                ..InstrData::new(Op::DerefCast, result_type)
            })?;
        }
        for (position, &index_id) in indices.iter().enumerate() {
            let index = self
                .ids
                .expect_kind(index_id, "an index", Operand::as_value)?;
            let is_offset = starts_with_offset && position == 0;
            let (op, index, element_type) = if is_offset {
                (Op::DerefPtrAsArray, index.into(), pointee)
            } else {
                self.resolve_chain_index(pointee, index)?
            };
            let data = if position + 1 == indices.len() {
                InstrData {
                    modes,
                    flags,
                    annotations,
                    ..InstrData::new(op, result_type)
                }
            } else {
                let ty = if is_offset {
                    base_type
                } else {
                    self.module.globals.intern_pointer_type(class, element_type)
                };
                InstrData {
                    modes,
                    flags: flags & (Flags::IN_BOUNDS | Flags::NON_UNIFORM),
                    ..InstrData::new(op, ty)
                }
            };
            self.operands.clear();
            self.operands.extend([deref.into(), index]);
            deref = self.append_instr(data)?;
            pointee = element_type;
        }
        if self.module.get_pointee_type(result_type) != Some(pointee) {
            return Err(ReadProblem::Malformed(
                "the result type does not point to what the indices select",
            ));
        }
        self.ids.define_local(id, deref)
    }

    /// The source of `deref` if it is an undecorated access chain without indices, and otherwise
    /// `deref`. This keeps a sequence of such chains from becoming one long deref chain.
    fn skip_plain_cast(&self, deref: Instr) -> Instr {
        let ir = self.get_view();
        let is_plain_cast = ir.get_op(deref) == Op::DerefCast
            && Flags::IN_BOUNDS.contains(ir.flags(deref))
            && !ir.globals.has_decorations(ir.get_annotations(deref));
        if is_plain_cast
            && let Some(source) = ir.get_arg(deref, 0).as_instr()
            && ir.get_op(source).get_kind() == Kind::Deref
            && ir.get_type(source) == ir.get_type(deref)
        {
            return source;
        }
        deref
    }

    /// Before legalization, HLSL compilers use Function for pointers whose storage class is
    /// unknown.
    #[cold]
    fn replace_storage_class(&mut self, ty: Type, class: StorageClass) -> Result<Type> {
        let is_unknown = self.module.get_storage_class(ty) == Some(StorageClass::Function);
        match self.module.get_pointee_type(ty) {
            Some(pointee) if is_unknown && class != StorageClass::PhysicalStorageBuffer => {
                Ok(self.module.globals.intern_pointer_type(class, pointee))
            }
            _ => Err(ReadProblem::Malformed(
                "the result must be a pointer of the base's storage class",
            )),
        }
    }

    /// Casts each pointer argument whose pointee matches that of the parameter logically but has a
    /// different layout, which is allowed before legalization.
    pub(super) fn cast_arguments(&mut self) -> Result<()> {
        let signature = self.operands[0]
            .as_func()
            .and_then(|callee| self.module.get_signature(callee));
        let Some(signature) = signature else {
            return Ok(());
        };
        for position in 1..self
            .operands
            .len()
            .min(self.module.get_operands(signature).len())
        {
            let pair = self.operands[position]
                .as_value()
                .zip(self.module.get_operands(signature)[position].as_type());
            if let Some((argument, parameter_type)) = pair
                && let Some((actual, expected)) = self
                    .get_view()
                    .get_pointee_type(argument)
                    .zip(self.module.get_pointee_type(parameter_type))
                && actual != expected
                && self.module.is_logical_match(actual, expected)
            {
                let data = InstrData {
                    modes: self.get_view().get_modes(argument),
                    ..InstrData::new(Op::DerefCast, parameter_type)
                };
                let operands = std::mem::replace(&mut self.operands, vec![argument.into()]);
                let cast = self.append_instr(data);
                self.operands = operands;
                self.operands[position] = cast?.into();
            }
        }
        Ok(())
    }

    /// Before legalization, an interpolant operand may be the loaded value instead of the pointer.
    pub(super) fn restore_interpolant_pointer(&mut self) {
        let view = self.get_view();
        let load = self.operands[0]
            .as_value()
            .and_then(|value| view.get_def_with_op(value, Op::Load));
        if let Some(load) = load.filter(|&load| view.get_pointee_type(load).is_none()) {
            self.operands[0] = view.get_operands(load)[0];
        }
    }

    /// The opcode, index operand and pointee type of the deref that `index` selects in a composite
    /// of type `ty`.
    #[inline]
    fn resolve_chain_index(&self, ty: Type, index: Value) -> Result<(Op, Operand, Type)> {
        let link = if self.module.get_op(ty) == Op::TypeStruct {
            let member = self
                .get_view()
                .get_bits(index)
                .and_then(|bits| u16::try_from(bits).ok())
                .map(u32::from);
            member.and_then(|member| {
                Some((
                    Op::DerefStruct,
                    Operand::from_small_literal(member),
                    self.module.get_element_type(ty, member)?,
                ))
            })
        } else {
            self.module
                .get_element_type(ty, 0)
                .map(|element| (Op::DerefArray, index.into(), element))
        };
        match link {
            Some(link) => Ok(link),
            None => Err(ReadProblem::Malformed(
                "an index selects no member or element",
            )),
        }
    }
}
