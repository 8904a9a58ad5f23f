//! Text to IR.
//!
//! The first pass creates the declarations. The second pass parses the statements that may contain
//! forward references: the header, function bodies, and declarations with unresolved operands.

mod attributes;
mod cursor;
mod debug;
mod declarations;
mod expressions;
mod function;
mod infer;
mod instrs;
mod operands;
mod scope;

use super::FORMAT_VERSION;
use super::lex::{Kind, Token, tokenize};
use super::syntax::Syntax;
use crate::input::prepare_input;
use crate::ir::{Decl, EntryPoint, Module, Operand, Record, Version};
use crate::validate::ErrorLocation;
use rustc_hash::FxHashMap;
use shadewright_ops::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op};

/// The maximum length of the source text, in bytes: 128 MiB.
const MAX_SOURCE_LENGTH: usize = 1 << 27;

/// A syntax or validation error, and its location in the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct ParseError {
    /// The one-based line number.
    pub line: usize,
    /// The one-based character index within the line.
    pub column: usize,
    /// The same location as a byte offset into the text.
    pub offset: usize,
    /// The cause of the error.
    pub message: String,
}

impl ParseError {
    pub(super) fn from_offset(source: &str, offset: usize, message: String) -> Self {
        let (line, last) = source[..offset]
            .split('\n')
            .enumerate()
            .last()
            .unwrap_or_default();
        Self {
            line: line + 1,
            column: last.chars().count() + 1,
            offset,
            message,
        }
    }
}

type Result<T = ()> = std::result::Result<T, ParseError>;

/// Whether the first word outside comments is `swir`.
pub fn has_header(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut lines = text
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"//"));
    first.and_then(|line| line.split(u8::is_ascii_whitespace).next()) == Some(b"swir")
}

/// Parses and validates a module.
pub fn parse(source: &str) -> std::result::Result<Module, ParseError> {
    if source.len() > MAX_SOURCE_LENGTH {
        return Err(ParseError::from_offset(
            source,
            0,
            "the text is longer than 128 MiB".into(),
        ));
    }
    if source.contains('\r') && !source.contains('\n') {
        return parse(&source.replace('\r', "\n"));
    }
    let mut parser = Parser::new(source)?;
    for (start, decl) in parser.run_first_pass()? {
        parser.position = start;
        parser.parse_deferred_statement(decl)?;
    }
    let Parser {
        mut module,
        source_offsets,
        ..
    } = parser;
    if module.header.capabilities.is_empty() {
        module.globals.header.capabilities.push(Capability::Shader);
    }
    prepare_input(&mut module).map_err(|error| {
        let error = super::add_printed_context(&module, error);
        let offset = source_offsets
            .iter()
            .find(|&&(location, _)| location == error.location)
            .map_or(0, |&(_, offset)| offset);
        ParseError::from_offset(source, offset, error.to_string())
    })?;
    Ok(module)
}

struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    position: usize,
    module: Module,
    globals: FxHashMap<&'a str, Decl>,
    function: Option<scope::Scope<'a>>,
    /// During the first pass, an operand may be a forward reference.
    is_first_pass: bool,
    /// The first forward reference in the current statement.
    unresolved: Option<Token<'a>>,
    /// The nesting depth of the current type or constant expression.
    depth: u32,
    /// The source offset of each location that a validation error can report.
    source_offsets: Vec<(ErrorLocation, usize)>,
}

impl<'a> Parser<'a> {
    fn new(source: &'a str) -> Result<Self> {
        if !has_header(source.as_bytes()) {
            return Err(ParseError::from_offset(
                source,
                0,
                format!("a .swir file must start with `swir {FORMAT_VERSION}`"),
            ));
        }
        Ok(Self {
            source,
            tokens: tokenize(source)?,
            position: 0,
            module: Module::default(),
            globals: FxHashMap::default(),
            function: None,
            is_first_pass: true,
            unresolved: None,
            depth: 0,
            source_offsets: Vec::new(),
        })
    }

    /// Returns the statements for the second pass: the token index and the declaration of each.
    fn run_first_pass(&mut self) -> Result<Vec<(usize, Option<Decl>)>> {
        self.skip_line_ends();
        self.expect_token("swir")?;
        let version = self.next_token();
        if version.text != FORMAT_VERSION.to_string() {
            return self.report_error(
                version,
                format!("only version {FORMAT_VERSION} of the text format is supported"),
            );
        }
        self.expect_line_end()?;
        let mut deferred = Vec::new();
        while self.peek_token().kind != Kind::End {
            let start = self.position;
            let first = self.peek_token();
            let decl = match (first.kind, first.text) {
                (Kind::Global, _) | (_, "var") => Some(self.parse_declaration(None)?),
                (_, "fn") => Some(self.declare_function()?.into()),
                _ => {
                    self.skip_until(|token| token.kind == Kind::LineEnd);
                    None
                }
            };
            self.source_offsets
                .extend(decl.map(|decl| (ErrorLocation::Decl(decl), first.offset)));
            if self.unresolved.take().is_some() || decl.is_none() || first.text == "fn" {
                deferred.push((start, decl));
            }
            self.expect_line_end()?;
        }
        self.is_first_pass = false;
        // Function bodies are parsed last, when every variable has its decorations and so its mode.
        deferred.sort_by_key(|&(start, _)| self.tokens[start].text == "fn");
        Ok(deferred)
    }

    fn parse_deferred_statement(&mut self, decl: Option<Decl>) -> Result {
        match decl.map(|decl| self.module.get_decl_operand(decl).as_func()) {
            Some(Some(func)) => self.define_function(func)?,
            Some(None) => _ = self.parse_declaration(decl)?,
            None => self.parse_header_statement()?,
        }
        self.expect_line_end()
    }

    fn parse_header_statement(&mut self) -> Result {
        let first = self.next_token();
        match (first.text, Op::from_name(first.text)) {
            ("spirv", _) => {
                let number = self.next_token();
                let version = number.text.strip_prefix("1.").and_then(|minor| {
                    Some(Version {
                        minor: minor.parse().ok()?,
                    })
                });
                let version = version.filter(|&version| version <= Version::V1_6);
                self.module.globals.header.version =
                    self.require_some(version, number, "a version from 1.0 to 1.6")?;
            }
            ("generator", _) => self.module.globals.header.generator = self.parse_literal_word()?,
            (_, Some(op)) if is_header_op(op) => {
                let operands = self.parse_checked_operands(Syntax::from_op(op), first)?;
                let added = self.add_to_header(op, &operands);
                self.require_some(
                    added,
                    first,
                    "an entry point with a function and global variables",
                )?;
                if op == Op::EntryPoint {
                    self.source_offsets
                        .push((ErrorLocation::Header, first.offset));
                }
            }
            _ => {
                return self
                    .report_expected(first, "a declaration, a function or a header statement");
            }
        }
        Ok(())
    }

    fn add_to_header(&mut self, op: Op, operands: &[Operand]) -> Option<()> {
        let get_word = |position: usize| operands[position].as_literal();
        let header = &mut self.module.globals.header;
        match op {
            Op::Capability => header.capabilities.push(Capability(get_word(0)?)),
            Op::Extension => header.extensions.push(operands[0].as_text()?),
            Op::MemoryModel => {
                (header.addressing, header.memory_model) =
                    (AddressingModel(get_word(0)?), MemoryModel(get_word(1)?))
            }
            Op::EntryPoint => header.entry_points.push(EntryPoint {
                model: ExecutionModel(get_word(0)?),
                func: operands[1].as_func()?,
                name: operands[2].as_text()?,
                interface: operands[3..]
                    .iter()
                    .map(|var| var.as_var())
                    .collect::<Option<_>>()?,
            }),
            Op::ExecutionMode | Op::ExecutionModeId => header.execution_modes.push(Record {
                op,
                operands: operands.into(),
            }),
            _ => header.records.push(Record {
                op,
                operands: operands.into(),
            }),
        }
        Some(())
    }
}

fn is_header_op(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId
    ) || matches!(
        op,
        Source | SourceContinued | SourceExtension | ModuleProcessed | SamplerImageAddressingModeNV
    )
}
