//! Lowered I/O: accesses to stage inputs and outputs by slot and component, without derefs.

use super::{Inspect, Instr, Operand, Type, Value, View};
use shadewright_ops::{BuiltIn, Decoration, Op};
use smallvec::SmallVec;

/// Where an input or an output starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// A location below [`Slot::LOCATIONS`].
    Location(u32),
    /// A location of a tessellation patch. It is encoded as a location from 10000 on.
    Patch(u32),
    /// A location of the second blend source. It is encoded as a location from 20000 on.
    SecondSource(u32),
    /// An index among all [interface elements](super::InterfaceElement), for one without a
    /// location. It is encoded as a location from 30000 on.
    Numbered(u32),
    /// A built-in.
    BuiltIn(BuiltIn),
}

impl Slot {
    /// The number of locations of each kind.
    pub const LOCATIONS: u32 = 10_000;

    /// The exclusive upper bound of an encoded slot, which must fit a 28-bit signed literal.
    pub(super) const ENCODING_LIMIT: u32 = 1 << 27;

    fn to_operands(self) -> [Operand; 2] {
        let (decoration, word) = match self {
            Slot::Location(number) => (Decoration::Location, number),
            Slot::Patch(number) => (Decoration::Location, Slot::LOCATIONS + number),
            Slot::SecondSource(number) => (Decoration::Location, 2 * Slot::LOCATIONS + number),
            Slot::Numbered(number) => (Decoration::Location, 3 * Slot::LOCATIONS + number),
            Slot::BuiltIn(built_in) => (Decoration::BuiltIn, built_in.0),
        };
        [decoration.0, word].map(Operand::from_small_literal)
    }

    fn from_decoration(decoration: Decoration, word: u32) -> Option<Slot> {
        Some(match (decoration, word / Slot::LOCATIONS) {
            (Decoration::BuiltIn, _) => Slot::BuiltIn(BuiltIn(word)),
            (Decoration::Location, 0) => Slot::Location(word),
            (Decoration::Location, 1) => Slot::Patch(word % Slot::LOCATIONS),
            (Decoration::Location, 2) => Slot::SecondSource(word % Slot::LOCATIONS),
            (Decoration::Location, _) => Slot::Numbered(word - 3 * Slot::LOCATIONS),
            _ => return None,
        })
    }
}

/// A decoded lowered I/O instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IoAccess {
    /// `LoadInput`, `LoadOutput`, `StoreOutput`, or one of [`IoAccess::INTERPOLATIONS`].
    pub op: Op,
    /// The scalar or vector type that is loaded or stored.
    pub ty: Type,
    /// The value to store, or the sample or offset to interpolate at.
    pub argument: Option<Value>,
    /// The slot at which all array indices are zero.
    pub base: Slot,
    /// The first component. A 64-bit scalar occupies two.
    pub component: u32,
    /// The offset from `base` in slots; for a built-in array, the element index.
    pub offset: Value,
    /// The vertex or primitive, where a stage has several.
    pub vertex: Option<Value>,
}

impl IoAccess {
    /// Each interpolation opcode that takes a pointer, with its lowered opcode.
    pub const INTERPOLATIONS: [(Op, Op); 3] = [
        (Op::InterpolateAtCentroid, Op::LoadInputAtCentroid),
        (Op::InterpolateAtSample, Op::LoadInputAtSample),
        (Op::InterpolateAtOffset, Op::LoadInputAtOffset),
    ];

    /// The opcodes of lowered I/O.
    pub const OPS: [Op; 6] = [
        Op::LoadInput,
        Op::LoadOutput,
        Op::StoreOutput,
        Op::LoadInputAtCentroid,
        Op::LoadInputAtSample,
        Op::LoadInputAtOffset,
    ];

    /// An access without an argument or a vertex, from the first component on.
    pub fn new(op: Op, ty: Type, base: Slot, offset: impl Into<Value>) -> IoAccess {
        IoAccess {
            op,
            ty,
            argument: None,
            base,
            component: 0,
            offset: offset.into(),
            vertex: None,
        }
    }

    /// Decodes `instr`, if it is lowered I/O.
    pub fn of(ir: View<'_>, instr: Instr) -> Option<IoAccess> {
        let op = ir.get_op(instr);
        if !IoAccess::OPS.contains(&op) {
            return None;
        }
        let operands = ir.get_operands(instr);
        let argument = operands.first()?.as_value();
        let [decoration, word, component, offset, vertex @ ..] = &operands[argument.iter().len()..]
        else {
            return None;
        };
        Some(IoAccess {
            op,
            ty: if op == Op::StoreOutput {
                ir.get_type(argument?)
            } else {
                ir.get_type(instr)
            },
            argument,
            base: Slot::from_decoration(
                Decoration(decoration.as_literal()?),
                word.as_literal()
                    .filter(|&word| word < Slot::ENCODING_LIMIT)?,
            )?,
            component: component.as_literal()?,
            offset: offset.as_value()?,
            vertex: vertex.first().and_then(|vertex| vertex.as_value()),
        })
    }

    /// Whether it accesses an output.
    pub fn is_output(&self) -> bool {
        matches!(self.op, Op::LoadOutput | Op::StoreOutput)
    }

    pub(crate) fn to_operands(self) -> SmallVec<Operand, 6> {
        let address = self.base.to_operands().into_iter().chain([
            Operand::from_small_literal(self.component),
            self.offset.into(),
        ]);
        self.argument
            .map(Operand::from)
            .into_iter()
            .chain(address)
            .chain(self.vertex.map(Operand::from))
            .collect()
    }
}
