//! The memory effects (mod/ref) of instructions.

use crate::prelude::*;

/// The modes that other invocations can write.
pub(super) const EXTERNALLY_WRITABLE_MODES: Modes = BUFFER_MODES.union(WORKGROUP_MODES);
/// The modes that other invocations can write even without the `Coherent` decoration.
const WORKGROUP_MODES: Modes = Modes::SHARED
    .union(Modes::TASK_PAYLOAD)
    .union(Modes::OUTPUT);
/// A texel buffer can be bound as a storage buffer too.
const BUFFER_MODES: Modes = Modes::SSBO.union(Modes::GLOBAL).union(Modes::IMAGE);
/// The modes that an instruction accesses only through its operands.
const INVOCATION_PRIVATE_MODES: Modes = Modes::FUNCTION.union(Modes::PRIVATE);

/// A memory effect: on the location that one pointer addresses, and on all memory in some modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Touch {
    /// The pointer.
    pub pointer: Option<Value>,
    /// The modes.
    pub modes: Modes,
    /// Whether it also releases memory to other invocations: see
    /// [`is_released_since`](super::Places::is_released_since).
    pub releases: bool,
}

impl Touch {
    /// Returns the memory that `instr` may modify, by writing it or by acquiring the writes of
    /// other invocations.
    #[inline]
    pub fn get_write_effect(ir: View<'_>, instr: Instr) -> Option<Touch> {
        match ir.get_op(instr) {
            Op::Store | Op::CopyMemory => Some(Touch::from_pointer(ir.get_arg(instr, 0))),
            op if !op.get_props().contains(Props::WRITES) => None,
            Op::Modf | Op::Frexp => Some(Touch::from_pointer(ir.get_arg(instr, 1))),
            op => {
                let releases = (op == Op::MemoryBarrier || op.is_atomic())
                    && Touch::compute_effect(ir, instr, MemorySemantics::Release)
                        .modes
                        .intersects(EXTERNALLY_WRITABLE_MODES);
                Some(Touch {
                    releases,
                    ..Touch::compute_effect(
                        ir,
                        instr,
                        MemorySemantics::Acquire | MemorySemantics::MakeVisible,
                    )
                })
            }
        }
    }

    /// Returns the memory that `instr` may read, or may release to other invocations.
    #[inline]
    pub fn get_read_effect(ir: View<'_>, instr: Instr) -> Option<Touch> {
        match ir.get_op(instr) {
            Op::Load => Some(Touch::from_pointer(ir.get_arg(instr, 0))),
            Op::CopyMemory => Some(Touch::from_pointer(ir.get_arg(instr, 1))),
            op if op.get_kind() == Kind::Tex && !ir.is_deterministic(instr) => {
                Some(Touch::from_modes(BUFFER_MODES))
            }
            op if !op.get_props().contains(Props::READS) => None,
            _ => Some(Touch::compute_effect(
                ir,
                instr,
                MemorySemantics::Release | MemorySemantics::MakeAvailable,
            )),
        }
    }

    /// An effect on all memory in `modes`.
    #[inline]
    pub fn from_modes(modes: Modes) -> Touch {
        Touch {
            modes,
            ..Touch::default()
        }
    }

    /// An effect on the location that `pointer` addresses.
    #[inline]
    pub fn from_pointer(pointer: Value) -> Touch {
        Touch {
            pointer: Some(pointer),
            ..Touch::default()
        }
    }

    fn compute_effect(ir: View<'_>, instr: Instr, direction: MemorySemantics) -> Touch {
        let get_operand_modes =
            |position| get_ordered_modes(ir, ir.get_arg(instr, position), direction);
        Touch::from_modes(match ir.get_op(instr) {
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                return Touch {
                    modes: get_operand_modes(2) | get_operand_modes(3),
                    ..Touch::from_pointer(ir.get_arg(instr, 0))
                };
            }
            op if op.is_atomic() => {
                return Touch {
                    modes: get_operand_modes(2),
                    ..Touch::from_pointer(ir.get_arg(instr, 0))
                };
            }
            Op::MemoryBarrier => match ir
                .get_bits(ir.get_arg(instr, 1))
                .map(|bits| MemorySemantics(bits as u32))
            {
                // Old compilers specify the storage classes without an ordering.
                Some(semantics) if !semantics.intersects(ORDERING_SEMANTICS) => {
                    get_semantics_modes(semantics)
                }
                _ => get_operand_modes(1),
            },
            // Shaders rely on a control barrier ordering more memory than its semantics operand
            // specifies, and in tessellation control that operand is zero.
            Op::ControlBarrier => EXTERNALLY_WRITABLE_MODES,
            Op::EmitVertex | Op::EmitStreamVertex | Op::EndPrimitive | Op::EndStreamPrimitive => {
                Modes::OUTPUT
            }
            Op::LoadOutput | Op::StoreOutput => Modes::OUTPUT,
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite => BUFFER_MODES,
            _ if ir
                .get_operands(instr)
                .iter()
                .any(|operand| operand.as_func().is_some()) =>
            {
                Modes::all()
            }
            _ => ir.iter_args(instr).fold(
                INVOCATION_PRIVATE_MODES.complement() - Modes::OTHER,
                |modes, arg| modes | ir.get_modes(arg),
            ),
        })
    }
}

const ORDERING_SEMANTICS: MemorySemantics = MemorySemantics(
    MemorySemantics::Acquire.0
        | MemorySemantics::Release.0
        | MemorySemantics::AcquireRelease.0
        | MemorySemantics::SequentiallyConsistent.0,
);

/// Returns the modes that `semantics` orders in `direction`.
fn get_ordered_modes(ir: View<'_>, semantics: Value, direction: MemorySemantics) -> Modes {
    let bidirectional = MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
    match ir
        .get_bits(semantics)
        .map(|bits| MemorySemantics(bits as u32))
    {
        Some(semantics) if semantics.intersects(direction | bidirectional) => {
            get_semantics_modes(semantics)
        }
        Some(_) => Modes::empty(),
        None => EXTERNALLY_WRITABLE_MODES,
    }
}

fn get_semantics_modes(semantics: MemorySemantics) -> Modes {
    let classes = [
        (
            MemorySemantics::UniformMemory | MemorySemantics::CrossWorkgroupMemory,
            BUFFER_MODES,
        ),
        (MemorySemantics::ImageMemory, BUFFER_MODES),
        (
            MemorySemantics::WorkgroupMemory,
            Modes::SHARED | Modes::TASK_PAYLOAD,
        ),
        (MemorySemantics::OutputMemory, Modes::OUTPUT),
    ];
    classes
        .iter()
        .filter(|(class, _)| semantics.intersects(*class))
        .map(|(_, modes)| *modes)
        .collect()
}
