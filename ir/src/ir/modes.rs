//! The kinds of memory that a deref can address.

use shadewright_ops::StorageClass;

bitflags::bitflags! {
    /// A set of memory kinds. A variable has exactly one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Modes: u32 {
        /// Stage inputs.
        const INPUT = 1;
        /// Stage outputs.
        const OUTPUT = 1 << 1;
        /// Built-in inputs.
        const SYSTEM_VALUE = 1 << 2;
        /// Descriptors of images, samplers and acceleration structures.
        const UNIFORM = 1 << 3;
        /// Texels.
        const IMAGE = 1 << 4;
        /// Uniform buffers.
        const UBO = 1 << 5;
        /// Storage buffers.
        const SSBO = 1 << 6;
        /// Push constants.
        const PUSH_CONSTANT = 1 << 7;
        /// Shader records.
        const CONSTANT = 1 << 8;
        /// Workgroup memory.
        const SHARED = 1 << 9;
        /// Memory that physical pointers address.
        const GLOBAL = 1 << 10;
        /// Temporaries of the whole shader.
        const PRIVATE = 1 << 11;
        /// Temporaries of one function.
        const FUNCTION = 1 << 12;
        /// Ray payloads and callable data.
        const CALL_DATA = 1 << 13;
        /// Hit attributes.
        const HIT_ATTRIBUTE = 1 << 14;
        /// Task payloads.
        const TASK_PAYLOAD = 1 << 15;
        /// Any other storage class.
        const OTHER = 1 << 16;
    }
}

/// Where a mode or a class appears twice, its first row is the default.
const CLASSES: [(Modes, StorageClass); 20] = [
    (Modes::FUNCTION, StorageClass::Function),
    (Modes::UBO, StorageClass::Uniform),
    (Modes::SSBO, StorageClass::StorageBuffer),
    (Modes::INPUT, StorageClass::Input),
    (Modes::OUTPUT, StorageClass::Output),
    (Modes::UNIFORM, StorageClass::UniformConstant),
    (Modes::PRIVATE, StorageClass::Private),
    (Modes::PUSH_CONSTANT, StorageClass::PushConstant),
    (Modes::SHARED, StorageClass::Workgroup),
    (Modes::GLOBAL, StorageClass::PhysicalStorageBuffer),
    (Modes::SSBO, StorageClass::Uniform),
    (Modes::SYSTEM_VALUE, StorageClass::Input),
    (Modes::IMAGE, StorageClass::Image),
    (Modes::CONSTANT, StorageClass::ShaderRecordBufferKHR),
    (Modes::CALL_DATA, StorageClass::RayPayloadKHR),
    (Modes::CALL_DATA, StorageClass::IncomingRayPayloadKHR),
    (Modes::CALL_DATA, StorageClass::CallableDataKHR),
    (Modes::CALL_DATA, StorageClass::IncomingCallableDataKHR),
    (Modes::HIT_ATTRIBUTE, StorageClass::HitAttributeKHR),
    (Modes::TASK_PAYLOAD, StorageClass::TaskPayloadWorkgroupEXT),
];

impl Modes {
    /// Memory whose writes are visible to the workgroup's other invocations without a `Coherent`
    /// decoration.
    pub const IMPLICITLY_COHERENT: Self = Self::SHARED.union(Self::TASK_PAYLOAD);

    /// Memory that nothing writes while the shader runs.
    pub const READ_ONLY: Self = Self::INPUT
        .union(Self::SYSTEM_VALUE)
        .union(Self::UNIFORM)
        .union(Self::UBO)
        .union(Self::PUSH_CONSTANT)
        .union(Self::CONSTANT);

    /// Every mode that a pointer of this class can have.
    pub fn from_storage_class(class: StorageClass) -> Self {
        let modes: Self = CLASSES
            .iter()
            .filter(|&&(_, row_class)| row_class == class)
            .map(|&(mode, _)| mode)
            .collect();
        if modes.is_empty() { Self::OTHER } else { modes }
    }

    /// The mode of an undecorated variable of this class.
    #[inline]
    pub(crate) fn get_default_for_class(class: StorageClass) -> Self {
        CLASSES
            .iter()
            .find(|&&(_, row_class)| row_class == class)
            .map_or(Self::OTHER, |&(mode, _)| mode)
    }

    /// The storage class for this set: `current` if it is compatible, or else the default of the
    /// mode.
    pub fn to_storage_class(self, current: StorageClass) -> StorageClass {
        if Self::from_storage_class(current).intersects(self) {
            return current;
        }
        CLASSES
            .iter()
            .find(|&&(mode, _)| mode == self)
            .map_or(current, |&(_, class)| class)
    }

    /// Whether the set has exactly one mode.
    #[inline]
    pub fn is_single_mode(self) -> bool {
        self.bits().is_power_of_two()
    }
}
