//! Building instructions at the cursor.

use super::{EditState, Editor};
use crate::edit::misuse::{OrReject, require};
use crate::effects::{Contract, Effects};
use crate::ir::{
    AnnotationList, Block, Flags, Func, Inspect, Instr, InstrData, Modes, Operand, Type, Value, Var,
};
use shadewright_macros::edits;
use shadewright_ops::{Kind, Op, StorageClass};
use smallvec::SmallVec;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Builds an instruction from its opcode, result type and operands in SPIR-V's order.
    ///
    /// # Errors
    /// For jumps, phis, derefs, calls and copies, which have dedicated builders.
    #[effects(insert)]
    #[inline]
    pub fn build_instr(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Instr {
        let is_generic_kind = matches!(op.get_kind(), Kind::Alu | Kind::Intrinsic | Kind::Tex);
        require!(
            is_generic_kind
                && !matches!(
                    op,
                    Op::CopyMemory | Op::FunctionParameter | Op::Register | Op::RegisterElement
                ),
            "{op} must be built with its dedicated builder"
        );
        self.state.insert(op, ty, operands)
    }

    /// Builds a copy of `instr`, with its flags, annotations and location but with `operands`.
    ///
    /// # Errors
    /// For jumps, parameters and the deref of a variable.
    #[effects(insert)]
    pub fn duplicate_instr(&mut self, instr: Instr, operands: &[Operand]) -> Instr {
        let data = self.get_data(instr).clone();
        require!(
            data.op.get_kind() != Kind::Jump
                && !matches!(data.op, Op::DerefVar | Op::FunctionParameter),
            "cannot duplicate a {}",
            data.op
        );
        self.state.insert_clone(data, operands)
    }

    /// Builds a phi at the start of `block`, with one source for each of its predecessors.
    #[effects(insert)]
    pub fn phi(&mut self, block: Block, ty: Type, sources: &[(Block, Value)]) -> Instr {
        let operands: SmallVec<Operand, 8> = sources
            .iter()
            .flat_map(|&(from, value)| [value.into(), from.into()])
            .collect();
        let first = self.get_first_instr(block);
        let data = InstrData {
            loc: self.get_loc(first),
            ..InstrData::new(Op::Phi, ty)
        };
        let data = self.state.apply_float_controls(data, &operands);
        let body = &mut self.state.body;
        let phi = body.create_instr(data, &operands);
        body.attach_instr(phi, block, Some(first));
        body.journal.changed.push(phi);
        self.state.record_effects(Effects::INSERT);
        phi
    }

    /// Builds a call.
    #[effects(insert, builds_call)]
    pub fn call(&mut self, callee: Func, args: &[Value]) -> Instr {
        let operands: SmallVec<Operand, 8> = [callee.into()]
            .into_iter()
            .chain(args.iter().map(|&arg| arg.into()))
            .collect();
        self.state.insert(
            Op::FunctionCall,
            self.get_globals().get_type(callee),
            &operands,
        )
    }

    /// Builds a load through a typed pointer.
    #[effects(insert)]
    pub fn load(&mut self, pointer: impl Into<Value>) -> Value {
        let pointer = pointer.into();
        let ty = self
            .get_pointee_type(pointer)
            .or_reject("`pointer` must be a typed pointer");
        self.state.insert(Op::Load, ty, &[pointer.into()]).into()
    }

    /// Builds a store.
    #[effects(insert)]
    pub fn store(&mut self, pointer: impl Into<Value>, value: impl Into<Value>) -> Instr {
        self.state.insert(
            Op::Store,
            Type::VOID,
            &[pointer.into().into(), value.into().into()],
        )
    }

    /// Builds a copy from memory to memory.
    #[effects(insert, builds_copy)]
    pub fn copy_memory(&mut self, target: impl Into<Value>, source: impl Into<Value>) -> Instr {
        self.state.insert(
            Op::CopyMemory,
            Type::VOID,
            &[target.into().into(), source.into().into()],
        )
    }

    /// Extracts the constituent of `composite` at the indices in `path`.
    #[effects(insert)]
    pub fn extract(&mut self, composite: impl Into<Value>, path: &[u32]) -> Value {
        let composite = composite.into();
        let ty = path
            .iter()
            .try_fold(self.get_type(composite), |ty, &index| {
                self.get_globals().get_element_type(ty, index)
            });
        let mut operands: SmallVec<Operand, 6> = SmallVec::from([composite.into()]);
        operands.extend(
            path.iter()
                .map(|&index| self.state.get_globals_mut().encode_literal(index)),
        );
        self.state
            .insert(
                Op::CompositeExtract,
                ty.or_reject("`path` must index a constituent of `composite`"),
                &operands,
            )
            .into()
    }

    /// Builds a copy of `composite` in which the constituent at the indices in `path` is replaced.
    #[effects(insert)]
    pub fn insert(
        &mut self,
        composite: impl Into<Value>,
        path: &[u32],
        constituent: impl Into<Value>,
    ) -> Value {
        let composite = composite.into();
        let mut operands: SmallVec<Operand, 6> =
            SmallVec::from([constituent.into().into(), composite.into()]);
        operands.extend(
            path.iter()
                .map(|&index| self.state.get_globals_mut().encode_literal(index)),
        );
        self.state
            .insert(Op::CompositeInsert, self.get_type(composite), &operands)
            .into()
    }

    /// Builds a composite from its constituents.
    #[effects(insert)]
    pub fn construct(&mut self, ty: Type, constituents: &[Value]) -> Value {
        let operands: SmallVec<Operand, 8> = constituents
            .iter()
            .map(|&constituent| constituent.into())
            .collect();
        self.state
            .insert(Op::CompositeConstruct, ty, &operands)
            .into()
    }

    /// The deref of any variable, built at the function's start if it has none yet.
    #[effects(insert, builds_io_deref)]
    pub fn deref_var(&mut self, var: Var) -> Value {
        self.state.get_or_create_variable_deref(var).into()
    }

    /// As [`deref_var`](Self::deref_var), without breaking lowered I/O.
    ///
    /// # Errors
    /// If the variable is an input or an output.
    #[effects(insert)]
    pub fn deref_resource(&mut self, var: Var) -> Value {
        require!(
            !self
                .get_globals()
                .get_mode(var)
                .intersects(Modes::INPUT | Modes::OUTPUT),
            "use deref_var for inputs and outputs"
        );
        self.state.get_or_create_variable_deref(var).into()
    }

    /// Declares a variable of the current function, and returns its deref.
    #[effects(declare, insert)]
    pub fn add_local(
        &mut self,
        ty: Type,
        initializer: Option<Operand>,
        annotations: AnnotationList,
    ) -> Instr {
        let globals = self.state.get_globals_mut();
        let pointer = globals.intern_pointer_type(StorageClass::Function, ty);
        let class = Operand::from_small_literal(StorageClass::Function.0);
        let operands: SmallVec<Operand, 2> = [class].into_iter().chain(initializer).collect();
        let var = globals.push_variable(Op::Variable, pointer, &operands, annotations);
        self.state.get_or_create_variable_deref(var)
    }

    /// Builds the deref of a struct's member.
    #[effects(insert)]
    pub fn deref_member(&mut self, parent: impl Into<Value>, member: u32) -> Value {
        self.state
            .build_element_deref(
                Op::DerefStruct,
                parent.into(),
                member,
                Some(Operand::from_small_literal(member)),
            )
            .into()
    }

    /// Builds the deref of an element of an array, a matrix or a vector.
    #[effects(insert)]
    pub fn deref_element(&mut self, parent: impl Into<Value>, index: impl Into<Value>) -> Value {
        self.state
            .build_element_deref(Op::DerefArray, parent.into(), 0, Some(index.into().into()))
            .into()
    }

    /// Builds the deref of the `index`th member or element, whichever the parent has.
    #[effects(insert)]
    pub fn deref_constituent(&mut self, parent: impl Into<Value>, index: u32) -> Value {
        let parent = parent.into();
        if self
            .get_pointee_type(parent)
            .is_some_and(|ty| self.get_globals().get_op(ty) == Op::TypeStruct)
        {
            return self.deref_member(parent, index);
        }
        let index = self.state.get_globals_mut().intern_uint(index);
        self.deref_element(parent, index)
    }

    /// Builds the deref of every element of an array, for a copy.
    #[effects(insert)]
    pub fn deref_wildcard(&mut self, parent: impl Into<Value>) -> Value {
        self.state
            .build_element_deref(Op::DerefWildcard, parent.into(), 0, None)
            .into()
    }

    /// Builds the deref of the `index`th object after the one that `parent` points to.
    #[effects(insert)]
    pub fn deref_ptr_as_array(
        &mut self,
        parent: impl Into<Value>,
        index: impl Into<Value>,
    ) -> Value {
        let parent = parent.into();
        let ty = self.get_type(parent);
        let modes = self.get_modes(parent);
        self.state
            .build_deref(
                Op::DerefPtrAsArray,
                ty,
                modes,
                &[parent.into(), index.into().into()],
            )
            .into()
    }

    /// Builds a deref that casts any pointer to the type `ty`.
    #[effects(insert)]
    pub fn deref_cast(&mut self, pointer: impl Into<Value>, ty: Type) -> Value {
        let pointer = pointer.into();
        self.state
            .build_deref(
                Op::DerefCast,
                ty,
                self.get_modes(pointer),
                &[pointer.into()],
            )
            .into()
    }
}

impl EditState {
    /// The deref of a variable in the current function, built if there is none.
    pub(crate) fn get_or_create_variable_deref(&mut self, var: Var) -> Instr {
        self.body.get_variable_deref(var).unwrap_or_else(|| {
            let pointer = self.module.get_type(var);
            let mode = self.module.get_mode(var);
            let deref = self.body.create_variable_deref(var, pointer, mode);
            self.body.journal.changed.push(deref);
            if mode.intersects(Modes::INPUT | Modes::OUTPUT) {
                self.effects |= Effects::BUILDS_IO_DEREF;
            }
            self.record_effects(Effects::INSERT);
            deref
        })
    }

    /// Builds a clone of an existing instruction. It breaks no form, since the function already
    /// contains its opcode.
    #[inline]
    pub(crate) fn insert_clone(&mut self, data: InstrData, operands: &[Operand]) -> Instr {
        let old_effects = self.effects;
        let copy = self.insert_with_data(data, operands);
        self.effects = old_effects | Effects::INSERT;
        copy
    }

    /// The pointer type `ty` in the storage class that `modes` imply.
    pub(crate) fn get_pointer_type_for_modes(&mut self, ty: Type, modes: Modes) -> Type {
        let globals = self.get_globals_mut();
        let Some(class) = globals.get_storage_class(ty) else {
            return ty;
        };
        match (modes.to_storage_class(class), globals.get_pointee_type(ty)) {
            (new_class, _) if new_class == class => ty,
            (new_class, Some(pointee)) => globals.intern_pointer_type(new_class, pointee),
            (new_class, None) => globals.intern_type(
                Op::TypeUntypedPointerKHR,
                &[Operand::from_small_literal(new_class.0)],
            ),
        }
    }

    fn build_element_deref(
        &mut self,
        op: Op,
        parent: Value,
        member: u32,
        index: Option<Operand>,
    ) -> Instr {
        let ir = self.as_view();
        let modes = ir.get_modes(parent);
        let class = ir.globals.get_storage_class(ir.get_type(parent));
        let element_type = ir
            .get_pointee_type(parent)
            .and_then(|ty| ir.globals.get_element_type(ty, member));
        let (class, element_type) = class
            .zip(element_type)
            .or_reject("`parent` must point to a composite with this member or element");
        let ty = self
            .get_globals_mut()
            .intern_pointer_type(class, element_type);
        let operands: SmallVec<Operand, 2> = [parent.into()].into_iter().chain(index).collect();
        self.build_deref(op, ty, modes, &operands)
    }

    fn build_deref(&mut self, op: Op, ty: Type, modes: Modes, operands: &[Operand]) -> Instr {
        let sources = operands.iter().filter_map(|operand| operand.as_instr());
        let flags = sources
            .map(|source| self.body.flags(source) & Flags::NON_UNIFORM)
            .collect();
        self.insert_with_data(
            InstrData {
                modes,
                flags,
                loc: self.cursor.loc,
                ..InstrData::new(op, ty)
            },
            operands,
        )
    }
}
