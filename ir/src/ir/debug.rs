//! Source locations and variable records. Edits update them, and they never affect optimization.

use super::{Body, Decl, Globals, Handle, Instr, Loc, Meta, Operand, Value};
use shadewright_ops::Op;
use smallvec::SmallVec;

/// The source location of an instruction. Each field is a marker declaration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// A core `Line`.
    pub line: Option<Meta>,
    /// A `DebugLine`.
    pub span: Option<Meta>,
    /// A `DebugScope`.
    pub scope: Option<Meta>,
}

/// The number of an instruction in the debug information sets, which number their common
/// instructions identically.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugOp(pub u32);

#[allow(missing_docs, reason = "named as in NonSemantic.Shader.DebugInfo")]
impl DebugOp {
    pub const INFO_NONE: Self = Self(0);
    pub const SCOPE: Self = Self(23);
    pub const NO_SCOPE: Self = Self(24);
    pub const INLINED_AT: Self = Self(25);
    pub const DECLARE: Self = Self(28);
    pub const VALUE: Self = Self(29);
    pub const FUNCTION_DEFINITION: Self = Self(101);
    pub const LINE: Self = Self(103);
    pub const NO_LINE: Self = Self(104);
}

/// A `DebugDeclare`, `DebugValue` or `DebugFunctionDefinition`, positioned before an instruction.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    /// The instruction that it precedes; [`Body::find_next_live_instr`] resolves a removed one.
    pub before: Instr,
    /// The location of the record itself.
    pub loc: Option<Loc>,
    /// As for `ExtInst`: the set, the number, then the source variable, its value or address, the
    /// expression and any indexes. [`Body::resolve_replacement`] resolves a replaced value.
    pub operands: SmallVec<Operand, 6>,
}

impl DebugRecord {
    /// The operand index of the value or address.
    pub const VALUE_INDEX: usize = 3;

    /// The number of the debug instruction.
    pub fn get_op(&self) -> Option<DebugOp> {
        self.operands.get(1)?.as_literal().map(DebugOp)
    }

    /// The value or address that it describes, as first recorded.
    pub fn get_described_value(&self) -> Option<Value> {
        self.operands.get(Self::VALUE_INDEX)?.as_value()
    }
}

const NON_SEMANTIC: &[u8] = b"NonSemantic.";

impl Globals {
    /// The location that `loc` identifies.
    #[inline]
    pub fn get_location(&self, loc: Option<Loc>) -> Location {
        loc.map_or_else(Location::default, |loc| self.locations[loc.index()])
    }

    /// A handle for `location`, or `None` if it is empty.
    pub fn add_location(&mut self, location: Location) -> Option<Loc> {
        if location == Location::default() {
            return None;
        }
        if self.locations.last() != Some(&location) {
            self.locations.push(location);
        }
        Some(Loc::from_index(self.locations.len() - 1))
    }

    /// Whether the name of an imported instruction set starts with `prefix`.
    pub fn has_import_name_prefix(&self, set: Meta, prefix: &[u8]) -> bool {
        let name = self
            .get_operands(set)
            .first()
            .and_then(|name| name.as_text());
        self.get_op(set) == Op::ExtInstImport
            && name.is_some_and(|name| {
                self.iter_text_bytes(name)
                    .take(prefix.len())
                    .eq(prefix.iter().copied())
            })
    }

    /// Whether an imported set has no effect on what a shader computes, so that all its operands are ids.
    pub fn is_non_semantic_set(&self, set: Meta) -> bool {
        self.has_import_name_prefix(set, NON_SEMANTIC)
    }

    /// Whether an imported set is one of the three that describe source code.
    pub fn is_debug_set(&self, set: Meta) -> bool {
        [
            &b"NonSemantic.Shader.DebugInfo."[..],
            b"OpenCL.DebugInfo.100",
            b"DebugInfo",
        ]
        .iter()
        .any(|name| self.has_import_name_prefix(set, name))
    }

    /// The set that an extended instruction at module level belongs to.
    pub fn get_instruction_set(&self, decl: impl Into<Decl>) -> Option<Meta> {
        let decl = decl.into();
        let is_extended = matches!(
            self.get_op(decl),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
        );
        if is_extended {
            self.get_operands(decl).first()?.as_meta()
        } else {
            None
        }
    }
}

/// The debug records of one function.
#[derive(Clone, Debug, Default)]
pub(crate) struct DebugInfo {
    pub(crate) records: Vec<DebugRecord>,
    /// The replacement of each instruction; recorded only while there are debug records.
    pub(crate) replacements: super::Table<Instr, Option<Value>>,
}

impl Body {
    /// The function's debug records. Those before the same instruction are in order.
    pub fn get_debug_records(&self) -> &[DebugRecord] {
        &self.debug.records
    }

    /// `instr` itself, or if it was removed, the next instruction that was not.
    #[inline]
    pub fn find_next_live_instr(&self, mut instr: Instr) -> Option<Instr> {
        while self.is_removed(instr) {
            instr = self.get_data(instr).next?;
        }
        Some(instr)
    }

    /// `value` itself, or if it was removed, its replacement. Replacements are recorded only in a
    /// function with debug records.
    pub fn resolve_replacement(&self, mut value: Value) -> Option<Value> {
        while let Some(instr) = value.as_instr().filter(|&instr| self.is_removed(instr)) {
            value = self.debug.replacements.get_or_default(instr)?;
        }
        Some(value)
    }

    /// The records with removed instructions resolved to live ones, without those whose position or
    /// address no longer exists.
    pub(crate) fn resolve_debug_records(
        &self,
        mut make_undef: impl FnMut(Instr) -> Option<Value>,
    ) -> Vec<DebugRecord> {
        // Sequences of removed instructions are long and many records share them, so cache where
        // each ends.
        let mut next_live_cache = super::Table::<Instr, Option<Option<Instr>>>::default();
        let mut visited = Vec::new();
        let mut resolve_record = |record: &DebugRecord| {
            let mut current = Some(record.before);
            while let Some(instr) = current.filter(|&instr| self.is_removed(instr)) {
                visited.push(instr);
                current = next_live_cache
                    .get_or_default(instr)
                    .unwrap_or(self.get_data(instr).next);
            }
            visited
                .drain(..)
                .for_each(|instr| *next_live_cache.entry(instr) = Some(current));
            let mut record = DebugRecord {
                before: current?,
                ..record.clone()
            };
            if let Some(described) = record.get_described_value().and_then(Value::as_instr) {
                let is_value = record.get_op() == Some(DebugOp::VALUE);
                let resolved = match self.resolve_replacement(described.into()) {
                    Some(replacement) => replacement,
                    None if is_value => make_undef(described)?,
                    None => return None,
                };
                record.operands[DebugRecord::VALUE_INDEX] = resolved.into();
            }
            Some(record)
        };
        self.debug
            .records
            .iter()
            .filter_map(&mut resolve_record)
            .collect()
    }
}
