//! SPIR-V to IR, in one pass over the words.

mod annotations;
mod declarations;
mod error;
mod function;
mod ids;
mod instruction;
mod locations;
mod pointers;
mod unknown_features;

pub use error::{ReadError, ReadProblem};

use super::MAGIC;
use crate::input::prepare_input;
use crate::ir::{Globals, Handle, Module, Operand, Version};
use crate::text::add_printed_context;
use crate::validate::{ErrorLocation, ValidationError};
use function::FunctionState;
use ids::IdTable;
pub(super) use instruction::{Instruction, Instructions};
use locations::LocationState;
use shadewright_ops::{Capability, Op};
use unknown_features::attribute_to_unknown_features;

/// The maximum size of a module, in words: 128 MiB.
pub const MAX_WORDS: usize = 1 << 25;
/// The maximum id bound that SPIR-V requires a consumer to accept.
pub const MAX_ID_BOUND: u32 = 0x3f_ffff;

type Result<T, E = ReadProblem> = std::result::Result<T, E>;

/// Reads a module from bytes in either byte order.
pub fn read_bytes(bytes: &[u8]) -> Result<Module, ReadError> {
    if let Ok(words) = bytemuck::try_cast_slice(bytes) {
        return read(words);
    }
    let (words, trailing_bytes) = bytes.as_chunks();
    if super::has_magic(bytes) && !trailing_bytes.is_empty() {
        return Err(ReadError {
            word: words.len(),
            op: None,
            problem: ReadProblem::Truncated,
        });
    }
    read(
        &words
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect::<Vec<_>>(),
    )
}

/// Reads a module from words in either byte order.
pub fn read(words: &[u32]) -> Result<Module, ReadError> {
    if words.first() == Some(&MAGIC.swap_bytes()) {
        return read(
            &words
                .iter()
                .map(|word| word.swap_bytes())
                .collect::<Vec<_>>(),
        );
    }
    let (module, _) =
        read_native(words).map_err(|error| attribute_to_unknown_features(error, words))?;
    Ok(module)
}

/// Reads a module from words in the host's byte order, and returns what each id defines in it.
pub(super) fn read_with_definitions(
    words: &[u32],
) -> Result<(Module, Vec<Option<Operand>>), ReadError> {
    let (module, ids) = read_native(words)?;
    Ok((module, ids.into_definitions()))
}

/// Reads a module from words in the host's byte order.
fn read_native(words: &[u32]) -> Result<(Module, IdTable), ReadError> {
    let mut reader = Reader::new(words)?;
    let mut instructions = Instructions::new(words);
    while let Some(instruction) = instructions.next()? {
        let result = if reader.function.is_open {
            reader.read_function_instruction(instruction)
        } else {
            reader.read_module_instruction(instruction)
        };
        result.map_err(|problem| instruction.make_error(problem))?;
    }
    reader.finish_module()?;
    let Reader {
        mut module, ids, ..
    } = reader;
    let first_function = module.functions.first().copied();
    prepare_input(&mut module).map_err(|error| {
        let error = add_printed_context(&module, error);
        // Functions are declared together, in the order of their code.
        let (ErrorLocation::Block(func, _) | ErrorLocation::Instr(func, _)) = error.location else {
            return convert_validation_error(error, None);
        };
        let start = first_function
            .and_then(|first| find_function_offset(words, func.index() - first.index()));
        convert_validation_error(error, start)
    })?;
    Ok((module, ids))
}

pub(super) fn convert_validation_error(
    error: ValidationError,
    function_word_offset: Option<usize>,
) -> ReadError {
    let problem = ReadProblem::Invalid(Box::new(error));
    ReadError {
        word: function_word_offset.unwrap_or(0),
        op: function_word_offset.map(|_| Op::Function),
        problem,
    }
}

fn find_function_offset(words: &[u32], position: usize) -> Option<usize> {
    let mut instructions = Instructions::new(words);
    let decoded = std::iter::from_fn(|| instructions.next().ok()?);
    decoded
        .filter(|instruction| instruction.op == Op::Function)
        .nth(position)
        .map(|function| function.offset)
}

struct Reader<'a> {
    words: &'a [u32],
    module: Module,
    ids: IdTable,
    function: FunctionState<'a>,
    locations: LocationState,
    imports: Vec<declarations::Import>,
    /// Entry points, execution modes and sources, which reference ids before their definitions.
    deferred_instructions: Vec<Instruction<'a>>,
    /// Forward references: the index in the global operand pool, the id and the instruction.
    forward_references: Vec<(usize, u32, Instruction<'a>)>,
    /// The operands of the current instruction, and the index and id of each unresolved one.
    operands: Vec<Operand>,
    unresolved: Vec<(usize, u32)>,
    has_memory_model: bool,
    has_groups: bool,
}

impl<'a> Reader<'a> {
    fn new(words: &'a [u32]) -> Result<Self, ReadError> {
        let make_error = |word, problem| {
            Err(ReadError {
                word,
                op: None,
                problem,
            })
        };
        let [version, generator, bound] = match *words {
            _ if words.first() != Some(&MAGIC) => return make_error(0, ReadProblem::NotSpirv),
            _ if words.len() > MAX_WORDS => return make_error(MAX_WORDS, ReadProblem::TooLarge),
            [_, version, generator, bound, _, ..] => [version, generator, bound],
            _ => return make_error(words.len(), ReadProblem::Truncated),
        };
        let [_, major, minor, _] = version.to_be_bytes();
        if major != 1 || (Version { minor }) > Version::V1_6 {
            return make_error(1, ReadProblem::Version { major, minor });
        }
        if bound > MAX_ID_BOUND.max(words.len() as u32) {
            return make_error(3, ReadProblem::Bound(bound));
        }
        // A heuristic for the initial capacity of the declaration table. The table grows on
        // demand, so these constants affect only the number of reallocations.
        const WORDS_PER_DECL: usize = 8;
        const MIN_DECL_CAPACITY: usize = 32;
        const MAX_DECL_CAPACITY: usize = 448;
        let decl_capacity =
            (words.len() / WORDS_PER_DECL).clamp(MIN_DECL_CAPACITY, MAX_DECL_CAPACITY);
        let mut globals = Globals::with_capacity(decl_capacity);
        globals.header.version = Version { minor };
        globals.header.generator = generator;
        Ok(Self {
            words,
            module: Module {
                results: Vec::new(),
                globals,
                bodies: Vec::new(),
            },
            ids: IdTable::new(bound),
            function: FunctionState::default(),
            locations: LocationState::default(),
            imports: Vec::new(),
            deferred_instructions: Vec::with_capacity(8),
            forward_references: Vec::new(),
            operands: Vec::with_capacity(16),
            unresolved: Vec::new(),
            has_memory_model: false,
            has_groups: false,
        })
    }

    fn finish_module(&mut self) -> Result<(), ReadError> {
        let error_at_end = |problem| ReadError {
            word: self.words.len(),
            op: None,
            problem,
        };
        if self.function.is_open {
            return Err(error_at_end(ReadProblem::Truncated));
        }
        if !self.has_memory_model {
            return Err(error_at_end(ReadProblem::Malformed(
                "the module has no OpMemoryModel",
            )));
        }
        let is_library = self.module.header.has_capability(Capability::Linkage);
        if !is_library
            && self
                .deferred_instructions
                .iter()
                .all(|record| record.op != Op::EntryPoint)
        {
            return Err(error_at_end(ReadProblem::Malformed(
                "the module has neither an entry point nor the Linkage capability",
            )));
        }
        for (position, id, instruction) in std::mem::take(&mut self.forward_references) {
            self.module.globals.operands[position] = self
                .ids
                .get_global(id)
                .map_err(|problem| instruction.make_error(problem))?;
        }
        for instruction in std::mem::take(&mut self.deferred_instructions) {
            self.read_header_record(instruction)
                .map_err(|problem| instruction.make_error(problem))?;
        }
        Ok(())
    }
}
