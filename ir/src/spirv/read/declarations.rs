//! Module-level instructions.

use super::instruction::{Instruction, InstructionFields};
use super::{ReadProblem, Reader, Result};
use crate::ir::{
    AnnotationList, Const, Decl, DeclFlags, EntryPoint, Meta, Operand, Record, Type, Var,
};
use crate::spirv::GLSL_SET_NAME;
use shadewright_ops::{
    AddressingModel, Capability, Class, ExecutionModel, MemoryModel, Op, OperandKind, StorageClass,
    get_ext_operand_specs,
};

/// An imported set of extended instructions.
pub(super) struct Import {
    set: Meta,
    name: String,
    pub is_glsl: bool,
    pub is_debug: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn read_module_instruction(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.operands.clear();
        match instruction.op {
            Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate => {
                self.read_annotation(instruction)
            }
            Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorateString
            | Op::MemberDecorateIdEXT => self.read_annotation(instruction),
            Op::GroupDecorate | Op::GroupMemberDecorate => self.read_group_annotation(instruction),
            Op::DecorationGroup => self
                .ids
                .reserve_id(self.split_fields(instruction)?.id.unwrap_or(0)),
            Op::Capability | Op::Extension | Op::MemoryModel => self.read_mode_setting(instruction),
            Op::EntryPoint
            | Op::ExecutionMode
            | Op::ExecutionModeId
            | Op::SamplerImageAddressingModeNV
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed => {
                self.deferred_instructions.push(instruction);
                Ok(())
            }
            Op::Line | Op::NoLine => self.read_line(instruction),
            Op::Nop => Ok(()),
            Op::TypeForwardPointer => self.read_forward_pointer(instruction),
            Op::Function => self.begin_function(instruction),
            op if let Some(extension) = get_unsupported_extension(op) => {
                Err(ReadProblem::UnsupportedExtension(extension))
            }
            _ => self.read_declaration(instruction),
        }
    }

    fn read_mode_setting(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.decode_defined(instruction.op, instruction.words)?;
        let header = &mut self.module.globals.header;
        match (instruction.op, instruction.words) {
            (Op::Capability, &[capability]) if Capability(capability) == Capability::Kernel => {
                return Err(ReadProblem::Kernel);
            }
            (Op::Capability, &[capability]) => header.capabilities.push(Capability(capability)),
            (Op::MemoryModel, &[addressing, memory]) => {
                require_known_model(AddressingModel::KIND, addressing)?;
                require_known_model(MemoryModel::KIND, memory)?;
                header.addressing = AddressingModel(addressing);
                header.memory_model = MemoryModel(memory);
                self.has_memory_model = true;
            }
            _ => header.extensions.extend(self.operands[0].as_text()),
        }
        Ok(())
    }

    /// Reads a deferred instruction, after every id is defined.
    pub(super) fn read_header_record(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.operands.clear();
        self.decode_extensible(
            instruction.op,
            instruction.op.get_operand_specs(),
            instruction.words,
        )?;
        self.require_resolved()?;
        let header = &mut self.module.globals.header;
        let build_record = || Record {
            op: instruction.op,
            operands: self.operands[..].into(),
        };
        match instruction.op {
            Op::EntryPoint => {
                require_known_model(ExecutionModel::KIND, instruction.words[0])?;
                let func =
                    self.ids
                        .expect_kind(instruction.words[1], "a function", Operand::as_func)?;
                let interface = self.operands[3..]
                    .iter()
                    .map(|operand| operand.as_var())
                    .collect::<Option<Vec<Var>>>();
                let (name, interface) =
                    (self.operands[2].as_text().zip(interface)).ok_or(ReadProblem::Malformed(
                        "an entry point's interface must list only global variables",
                    ))?;
                header.entry_points.push(EntryPoint {
                    model: ExecutionModel(instruction.words[0]),
                    func,
                    name,
                    interface,
                });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.ids
                    .expect_kind(instruction.words[0], "a function", Operand::as_func)?;
                header.execution_modes.push(build_record());
            }
            _ => header.records.push(build_record()),
        }
        Ok(())
    }

    fn read_forward_pointer(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let &[id, class] = instruction.words else {
            return Err(ReadProblem::OperandCount);
        };
        let globals = &mut self.module.globals;
        let class = globals.encode_literal(class);
        let pointer = globals.add_distinct_type(Op::TypePointer, &[class, Type::VOID.into()]);
        globals.get_data_mut(pointer).flags = DeclFlags::FORWARD;
        self.ids.define_id(id, pointer)
    }

    pub(super) fn read_declaration(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let op = instruction.op;
        let fields = self.split_fields(instruction)?;
        let outside_function_error =
            || ReadProblem::Malformed("the instruction must be inside a function");
        let id = fields.id.ok_or_else(outside_function_error)?;
        let annotations = self.ids.get_annotations(id);
        let is_decorated = self.module.has_decorations(annotations);
        let decl: Decl = match (op, op.get_class()) {
            (Op::TypePointer, _) if self.ids.get(id).is_some() => {
                return self.complete_forward_pointer(id, fields.operand_words, is_decorated);
            }
            (_, Class::Type) => self
                .read_type_declaration(op, fields.operand_words, is_decorated)?
                .into(),
            (_, Class::Constant) => self.read_constant(op, &fields, is_decorated)?.into(),
            (Op::Undef, _) => self.module.globals.intern_undef(fields.ty).into(),
            (Op::Variable | Op::UntypedVariableKHR, _) => {
                let var = self.read_global_variable(op, &fields, annotations)?;
                self.module.globals.input_ids.push((var, id));
                var.into()
            }
            (Op::String | Op::ExtInstImport, _) => {
                self.read_string_or_import(op, fields.operand_words)?
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => {
                self.decode_extended(fields.operand_words)?;
                let decl = self
                    .module
                    .globals
                    .push_decl(op, fields.ty, &self.operands, 0);
                self.record_forward_references(instruction);
                decl
            }
            _ if op.declares_metadata() => {
                self.decode_defined(op, fields.operand_words)?;
                self.module
                    .globals
                    .push_decl(op, Type::VOID, &self.operands, 0)
            }
            _ => return Err(outside_function_error()),
        };
        let data = self.module.globals.get_data_mut(decl);
        data.flags |= DeclFlags::KEPT;
        // Equal declarations are merged and keep the first name. Decorations on an undef are
        // dropped.
        if data.annotations.is_empty() && !(op == Op::Undef && is_decorated) {
            data.annotations = annotations;
        }
        self.ids.define_id(id, self.module.get_decl_operand(decl))
    }

    fn read_type_declaration(&mut self, op: Op, words: &[u32], is_decorated: bool) -> Result<Type> {
        self.decode_defined(op, words)?;
        let globals = &mut self.module.globals;
        if !is_decorated && !matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray) {
            return Ok(globals.intern_type(op, &self.operands));
        }
        // Structurally identical aggregates are still distinct types.
        let ty = globals.add_distinct_type(op, &self.operands);
        if !is_decorated {
            globals.register_interned(ty.into());
        }
        Ok(ty)
    }

    fn complete_forward_pointer(
        &mut self,
        id: u32,
        words: &[u32],
        is_decorated: bool,
    ) -> Result<()> {
        let pointer = self
            .ids
            .get(id)
            .and_then(Operand::as_type)
            .filter(|&ty| self.module.get_flags(ty) == DeclFlags::FORWARD);
        let pointer = pointer.ok_or(ReadProblem::Redefined(id))?;
        self.decode_defined(Op::TypePointer, words)?;
        let globals = &mut self.module.globals;
        if globals.get_operands(pointer)[0] != self.operands[0] {
            return Err(ReadProblem::Malformed(
                "the storage class differs from that of the forward declaration",
            ));
        }
        globals.set_operands(pointer, &self.operands);
        let data = globals.get_data_mut(pointer);
        data.flags = DeclFlags::FORWARD | DeclFlags::KEPT;
        data.annotations = self.ids.get_annotations(id);
        if !is_decorated {
            globals.register_interned(pointer.into());
        }
        Ok(())
    }

    fn read_constant(
        &mut self,
        op: Op,
        fields: &InstructionFields<'_>,
        is_decorated: bool,
    ) -> Result<Const> {
        let decode_boolean =
            |value| (fields.ty == Type::BOOL && fields.operand_words.is_empty()).then_some(value);
        let (op, bits) = match op {
            Op::ConstantTrue | Op::ConstantFalse => (
                Op::Constant,
                decode_boolean((op == Op::ConstantTrue).into()),
            ),
            Op::SpecConstantTrue | Op::SpecConstantFalse => (
                Op::SpecConstant,
                decode_boolean((op == Op::SpecConstantTrue).into()),
            ),
            Op::Constant | Op::SpecConstant if fields.ty == Type::BOOL => (op, None),
            Op::Constant | Op::SpecConstant => {
                (op, self.decode_number(fields.ty, fields.operand_words))
            }
            Op::ConstantNull if !is_decorated => {
                return Ok(self.module.globals.intern_null(fields.ty));
            }
            _ => (
                op,
                self.decode_defined(op, fields.operand_words)
                    .map(|()| Some(0))?,
            ),
        };
        let bits = bits.ok_or(ReadProblem::Malformed("the constant does not fit its type"))?;
        let globals = &mut self.module.globals;
        let decl = if is_decorated
            || !matches!(
                op,
                Op::Constant | Op::ConstantComposite | Op::ConstantCompositeReplicateEXT
            ) {
            globals.push_decl(op, fields.ty, &self.operands, bits)
        } else {
            globals.intern_decl(op, fields.ty, &self.operands, bits)
        };
        Ok(Const(decl.0))
    }

    /// The bits of a literal number of a scalar type.
    pub(super) fn decode_number(&self, ty: Type, words: &[u32]) -> Option<u64> {
        let width = self.module.get_scalar_width(ty)?;
        let bits = match *words {
            [low] if width <= 32 => low.into(),
            [low, high] if width > 32 => u64::from(high) << 32 | u64::from(low),
            _ => return None,
        };
        Some(bits & (u64::MAX >> (64 - width)))
    }

    fn read_global_variable(
        &mut self,
        op: Op,
        fields: &InstructionFields<'_>,
        annotations: AnnotationList,
    ) -> Result<Var> {
        let class = self.decode_variable(op, fields)?;
        if class == StorageClass::Function {
            return Err(ReadProblem::Malformed(
                "a variable of the storage class Function must be inside a function",
            ));
        }
        // Vulkan requires the initializer of workgroup memory to be a `ConstantNull`.
        if let (StorageClass::Workgroup, Op::Variable, [_, initializer]) =
            (class, op, &mut self.operands[..])
            && let Some(zero) = initializer.as_constant()
        {
            let globals = &mut self.module.globals;
            if globals.intern_null(globals.get_type(zero)) == zero {
                *initializer = Const(
                    globals
                        .intern_decl(Op::ConstantNull, globals.get_type(zero), &[], 0)
                        .0,
                )
                .into();
            }
        }
        let annotations = self.add_line_annotation(annotations);
        Ok(self
            .module
            .globals
            .push_variable(op, fields.ty, &self.operands, annotations))
    }

    pub(super) fn decode_variable(
        &mut self,
        op: Op,
        fields: &InstructionFields<'_>,
    ) -> Result<StorageClass> {
        self.decode_defined(op, fields.operand_words)?;
        if self.operands[1..]
            .iter()
            .any(|operand| operand.as_decl().is_none())
        {
            return Err(ReadProblem::Malformed(
                "an initializer must be a constant or a global variable",
            ));
        }
        let class = self
            .module
            .get_storage_class(fields.ty)
            .filter(|class| class.0 == fields.operand_words[0]);
        class.ok_or(ReadProblem::Malformed(
            "a variable's type must be a pointer of its storage class",
        ))
    }

    fn read_string_or_import(&mut self, op: Op, words: &[u32]) -> Result<Decl> {
        self.decode_defined(op, words)?;
        let decl = self
            .module
            .globals
            .push_decl(op, Type::VOID, &self.operands, 0);
        if let (Op::ExtInstImport, Some(name)) = (op, self.operands[0].as_text()) {
            let set = Meta(decl.0);
            let name = self.module.get_text(name);
            let is_glsl = name.as_bytes() == GLSL_SET_NAME;
            self.imports.push(Import {
                set,
                name,
                is_glsl,
                is_debug: !is_glsl && self.module.is_debug_set(set),
            });
        }
        Ok(decl)
    }

    /// The import that the first operand of an extended instruction references.
    #[inline]
    pub(super) fn get_import(&self, words: &[u32]) -> Result<&Import> {
        let &[id, _, ..] = words else {
            return Err(ReadProblem::OperandCount);
        };
        self.ids
            .expect_kind(id, "an imported instruction set", |operand| {
                let position = self
                    .imports
                    .binary_search_by_key(&operand.as_meta()?, |import| import.set)
                    .ok()?;
                Some(&self.imports[position])
            })
    }

    /// Decodes the set, the number and the operands of an extended instruction.
    pub(super) fn decode_extended(&mut self, words: &[u32]) -> Result<()> {
        let import = self.get_import(words)?;
        let set = import.set;
        let number = words[1];
        let specs = get_ext_operand_specs(&import.name, number);
        let specs = specs.ok_or_else(|| ReadProblem::UnknownExtInst {
            set: import.name.clone(),
            number,
        })?;
        self.operands
            .extend([set.into(), self.module.globals.encode_literal(number)]);
        self.decode_operands(specs, &words[2..])
    }
}

/// The extension that defines `op`, if it adds a module-level structure that the IR cannot represent.
fn get_unsupported_extension(op: Op) -> Option<&'static str> {
    match op {
        Op::GraphConstantARM | Op::GraphEntryPointARM | Op::GraphARM => Some("SPV_ARM_graph"),
        Op::ConditionalExtensionINTEL
        | Op::ConditionalEntryPointINTEL
        | Op::ConditionalCapabilityINTEL => Some("SPV_INTEL_function_variants"),
        Op::AsmINTEL => Some("SPV_INTEL_inline_assembly"),
        _ => None,
    }
}

/// An execution, addressing or memory model defines the semantics of every instruction, so no pass
/// is safe under an unknown one.
fn require_known_model(kind: OperandKind, value: u32) -> Result<()> {
    if kind.is_known_value(value) {
        Ok(())
    } else {
        Err(ReadProblem::UnknownModel { kind, value })
    }
}
