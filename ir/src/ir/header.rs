//! The module header: version, capabilities, entry points and execution modes.

use super::{Func, Operand, Text, Var};
use shadewright_ops::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op, Scalar,
};
use smallvec::SmallVec;

/// A SPIR-V version: 1.`minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// From 0 to 6.
    pub minor: u8,
}

impl Version {
    /// The first version whose entry points list every global that they use, and that selects composites.
    pub const V1_4: Self = Self { minor: 4 };
    /// The newest version.
    pub const V1_6: Self = Self { minor: 6 };
}

/// A function that a pipeline can start.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// The stage.
    pub model: ExecutionModel,
    /// The entry function.
    pub func: Func,
    /// The name by which a pipeline selects it.
    pub name: Text,
    /// The variables that it declares. The writer adds those that its code needs and omits removed
    /// ones.
    pub interface: Vec<Var>,
}

/// A module-level instruction without a result.
#[derive(Clone, Debug)]
pub struct Record {
    /// The SPIR-V opcode.
    pub op: Op,
    /// Its operands, in SPIR-V's order.
    pub operands: SmallVec<Operand, 6>,
}

/// Version, requirements, entry points and source information.
#[derive(Clone, Debug)]
pub struct Header {
    /// The SPIR-V version.
    pub version: Version,
    /// The tool that first produced the module, which some drivers and translators key workarounds on.
    pub generator: u32,
    /// The declared capabilities.
    pub capabilities: Vec<Capability>,
    /// The declared extensions.
    pub extensions: Vec<Text>,
    /// The addressing model.
    pub addressing: AddressingModel,
    /// The memory model.
    pub memory_model: MemoryModel,
    /// The entry points.
    pub entry_points: Vec<EntryPoint>,
    /// `ExecutionMode` and `ExecutionModeId`: the function, the mode and its parameters.
    pub execution_modes: Vec<Record>,
    /// `Source`, `SourceContinued`, `SourceExtension`, `ModuleProcessed` and `SamplerImageAddressingModeNV`.
    pub records: Vec<Record>,
}

impl Default for Header {
    fn default() -> Self {
        Self {
            version: Version { minor: 0 },
            generator: 0,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            addressing: AddressingModel::Logical,
            memory_model: MemoryModel::GLSL450,
            entry_points: Vec::new(),
            execution_modes: Vec::new(),
            records: Vec::new(),
        }
    }
}

impl super::Globals {
    /// Whether the module declares the extension `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.header
            .extensions
            .iter()
            .any(|&text| self.iter_text_bytes(text).eq(name.bytes()))
    }
}

impl Header {
    /// Whether the module declares a capability.
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Whether the module may use `scalar` in arithmetic. Without the capability, 8-bit and 16-bit
    /// types can only be loaded, stored and converted.
    #[inline]
    pub fn has_arithmetic(&self, scalar: Scalar) -> bool {
        match scalar {
            Scalar::Int(8) => self.has_capability(Capability::Int8),
            Scalar::Int(16) => self.has_capability(Capability::Int16),
            Scalar::Float(16) => self.has_capability(Capability::Float16),
            _ => true,
        }
    }

    /// Whether any entry point is of one of these stages.
    pub fn has_any_stage(&self, stages: &[ExecutionModel]) -> bool {
        self.entry_points
            .iter()
            .any(|entry| stages.contains(&entry.model))
    }

    /// Whether any entry point has one of these execution modes.
    pub fn has_any_mode(&self, modes: &[ExecutionMode]) -> bool {
        self.iter_modes().any(|mode| modes.contains(&mode))
    }

    /// Whether any entry point has an execution mode that is not in the grammar, and so may be a
    /// float control.
    pub fn has_unknown_mode(&self) -> bool {
        self.iter_modes().any(|mode| !mode.is_known())
    }

    fn iter_modes(&self) -> impl Iterator<Item = ExecutionMode> {
        self.execution_modes
            .iter()
            .filter_map(|record| record.operands.get(1)?.as_literal().map(ExecutionMode))
    }
}
