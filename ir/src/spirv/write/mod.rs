//! IR to SPIR-V. Ids are allocated on demand, and a declaration is emitted only if it is referenced
//! or has the flag `KEPT`.

mod canonical;
mod debug;
mod declarations;
mod function;
mod interface;
mod invalid_constants;
mod repair;
mod section;
mod synthetic;

use super::{HEADER_WORD_COUNT, MAGIC};
use crate::ir::{Annotation, Decl, DeclFlags, Func, Module, Operand, Record, Table};
use crate::validate::MAX_CONTROL_DEPTH;
use declarations::EmitState;
use function::FunctionState;
use repair::ExplicitLayouts;
pub(super) use section::Section;
use shadewright_ops::Op;
use synthetic::SyntheticDecls;

/// The reason why a module cannot be encoded as SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// An instruction's word count exceeds its 16-bit length field.
    #[error("an instruction exceeds SPIR-V's limit of 65535 words")]
    InstructionTooLong,
    /// A variable's storage class has changed, but that of the pointers into it has not.
    #[error(
        "a pointer's storage class differs from that of its variable; run `fixup_deref_modes` before writing"
    )]
    StaleModes,
    /// Selections and loops nest deeper than SPIR-V's limit.
    #[error("control flow nests more than {MAX_CONTROL_DEPTH} deep, which SPIR-V does not allow")]
    NestingTooDeep,
    /// An intrinsic that another crate defines was not lowered.
    #[error("the intrinsic `{0}` has no SPIR-V encoding; lower it before writing")]
    CustomIntrinsic(&'static str),
    /// An instruction exists only in the IR.
    #[error("{op} has no SPIR-V encoding; run `{pass}` before writing")]
    NotLowered {
        /// The instruction's opcode.
        op: Op,
        /// The pass that removes it.
        pass: &'static str,
    },
}

/// Writes a module as SPIR-V words. Registers become function variables.
pub fn write(module: &Module) -> Result<Vec<u32>, WriteError> {
    let has_registers = |&func: &Func| module.get_body(func).may_contain_op(Op::Register);
    if !module.iter_functions().any(|func| has_registers(&func)) {
        return write_ssa(module);
    }
    let mut state = crate::edit::EditState::new(module.clone());
    for func in module.iter_functions().filter(has_registers) {
        state.enter_function(func);
        state
            .get_editor::<crate::effects::AllEffects>()
            .lower_registers_to_variables();
    }
    write_ssa(state.get_module())
}

/// Writes `module`, and writes a repaired copy instead if that sets `needs_repair`. Few modules do,
/// so there is no separate check.
fn write_ssa(module: &Module) -> Result<Vec<u32>, WriteError> {
    let mut writer = Writer::new(module);
    writer.write_definitions()?;
    if !writer.needs_repair {
        return writer.assemble_module();
    }
    let repaired = repair::repair_module(module.clone());
    let mut writer = Writer::new(&repaired);
    writer.write_definitions()?;
    writer.assemble_module()
}

struct Writer<'m> {
    module: &'m Module,
    next_id: u32,
    /// The result id of each declaration; zero until it is allocated.
    ids: Table<Decl, u32>,
    emit_states: Table<Decl, EmitState>,
    /// Declarations to emit, and whether the dependencies of each are already emitted.
    stack: Vec<(Decl, bool)>,
    /// Reverses the annotations of one id, which are linked newest first.
    annotation_stack: Vec<Annotation<'m>>,
    imports: Section,
    strings: Section,
    names: Section,
    decorations: Section,
    /// Alias domains, scopes and scope lists, which must precede the types.
    alias_scopes: Section,
    declarations: Section,
    code: Section,
    /// Non-semantic instructions that reference functions, and so must follow them.
    deferred_decls: Vec<Decl>,
    /// The operands of the last `Line` among the declarations, while it applies.
    declaration_line: Option<&'m [Operand]>,
    synthetic: SyntheticDecls,
    mesh_limits: Option<invalid_constants::MeshLimits>,
    function: FunctionState,

    explicit_layouts: ExplicitLayouts,
    /// Whether something was written that [`repair`] must rewrite.
    needs_repair: bool,
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module) -> Self {
        let decl_count = module.get_decl_count();
        Self {
            module,
            next_id: 1,
            ids: Table::with_value(decl_count, 0),
            emit_states: Table::with_value(decl_count, EmitState::Unvisited),
            stack: Vec::new(),
            annotation_stack: Vec::with_capacity(32),
            imports: Section::with_capacity(16),
            strings: Section::default(),
            names: Section::with_capacity(module.words.len() + module.annotations.len()),
            decorations: Section::with_capacity(module.annotations.len() * 3),
            declarations: Section::with_capacity(decl_count * 4),
            code: Section::with_capacity(module.count_instrs() * 6),
            deferred_decls: Vec::new(),
            declaration_line: None,
            synthetic: SyntheticDecls::default(),
            mesh_limits: None,
            function: FunctionState::default(),

            alias_scopes: Section::default(),
            explicit_layouts: ExplicitLayouts::default(),
            needs_repair: false,
        }
    }

    fn write_definitions(&mut self) -> Result<(), WriteError> {
        self.emit_kept_declarations();
        for func in self.module.iter_all_functions() {
            self.emit_function(func)?;
        }
        self.emit_deferred_declarations();
        Ok(())
    }

    #[inline]
    fn allocate_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    fn emit_kept_declarations(&mut self) {
        let module = self.module;
        // A cooperative matrix type must follow the constants that define the workgroup size.
        let parameters = module
            .get_header()
            .execution_modes
            .iter()
            .flat_map(|mode| &mode.operands);
        parameters
            .filter_map(|parameter| parameter.as_constant())
            .for_each(|constant| self.emit_with_dependencies(constant.into()));
        for decl in module.iter_decls() {
            let is_required = match module.get_op(decl) {
                Op::Variable | Op::UntypedVariableKHR => {
                    !self.module.is_removed_from_module_scope(decl)
                }
                _ => module.get_flags(decl).contains(DeclFlags::KEPT),
            };
            if is_required {
                self.emit_with_dependencies(decl);
            }
        }
    }

    /// Emits an instruction whose operands are literals, strings and declarations.
    fn emit_record(&mut self, section: &mut Section, record: &Record) {
        let start = section.begin_instruction(record.op);
        self.emit_global_operands(section, &record.operands);
        section.end_instruction(start);
    }

    fn emit_global_operands(&mut self, section: &mut Section, operands: &[Operand]) {
        for &operand in operands {
            match operand.as_decl() {
                Some(decl) => section.push(self.get_id(decl)),
                None => section.push_literal(self.module, operand),
            }
        }
    }

    fn assemble_module(mut self) -> Result<Vec<u32>, WriteError> {
        let header = self.module.get_header();
        let mut modes = Section::with_capacity(64);
        let mut sources = Section::with_capacity(32);
        let mut processing_records = Section::default();
        for record in header
            .records
            .iter()
            .filter(|record| record.op == Op::SamplerImageAddressingModeNV)
        {
            self.emit_record(&mut modes, record);
        }
        self.emit_entry_points(&mut modes);
        header
            .execution_modes
            .iter()
            .for_each(|record| self.emit_record(&mut modes, record));
        for record in header
            .records
            .iter()
            .filter(|record| record.op != Op::SamplerImageAddressingModeNV)
        {
            self.emit_record(
                if record.op == Op::ModuleProcessed {
                    &mut processing_records
                } else {
                    &mut sources
                },
                record,
            );
        }
        self.emit_forward_referenced();

        let sections = [
            &modes,
            &self.strings,
            &sources,
            &self.names,
            &processing_records,
            &self.decorations,
            &self.alias_scopes,
            &self.declarations,
            &self.code,
        ];
        let mut out = Section::with_capacity(
            sections
                .iter()
                .map(|section| section.words.len())
                .sum::<usize>()
                + 128,
        );
        let version = u32::from_be_bytes([0, 1, header.version.minor, 0]);
        let header_words: [u32; HEADER_WORD_COUNT] =
            [MAGIC, version, header.generator, self.next_id, 0];
        out.words.extend(header_words);
        header
            .capabilities
            .iter()
            .for_each(|capability| out.push_instruction(Op::Capability, &[capability.0]));
        header.extensions.iter().for_each(|&name| {
            out.push_instruction(Op::Extension, self.module.get_text_words(name))
        });
        out.append(&self.imports);
        out.push_instruction(
            Op::MemoryModel,
            &[header.addressing.0, header.memory_model.0],
        );
        sections.iter().for_each(|section| out.append(section));
        if out.has_overflowed {
            Err(WriteError::InstructionTooLong)
        } else if self.module.has_canonical_ids {
            Ok(canonical::canonicalize_module(&out.words))
        } else {
            Ok(out.words)
        }
    }
}
