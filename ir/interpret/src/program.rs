//! A module prepared for execution: each constant has its value, and each variable and instruction its slots.

use crate::arithmetic::{self, OperandValue};
use crate::io_address::{SCRATCH_SET, UNBOUND_SET};
use crate::slot::{ScalarKind, Slot, Space};
use crate::stage::InterfaceSlot;
use crate::types::Types;
use crate::{Inputs, IoAddress, Observation, StorageLocation};
use shadewright_ir::ir::{
    Const, Decl, Func, Handle, Instr, Interface, IoAccess, Modes, Module, Operand, Table, Type,
    TypeKind, Unpacked, Var,
};
use shadewright_ops::{BuiltIn, Class, Decoration, Op, Scalar, StorageClass};

/// The maximum slot count of the constants, of one invocation or of a workgroup. An access to a
/// value beyond it aborts the run.
const MAX_SLOT_COUNT: usize = 1 << 24;

/// The range of a value's slots.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SlotRange {
    start: u32,
    len: u32,
}

impl SlotRange {
    #[inline]
    pub fn to_range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// The slot layout of one function. SPIR-V forbids recursion, so each function needs only one frame
/// in an invocation.
#[derive(Default)]
pub(crate) struct Frame {
    pub slot_ranges: Table<Instr, Option<SlotRange>>,
    /// The number of the entry block among the blocks of all functions.
    pub first_block: usize,
}

pub(crate) struct Program<'m> {
    pub module: &'m Module,
    pub types: Types,
    /// The values of constants, and the addresses of variables.
    pool: Vec<Slot>,
    pooled: Table<Decl, Option<SlotRange>>,
    frames: Vec<Frame>,
    frame_indices: Table<Func, usize>,
    pub invocation_slot_count: usize,
    /// The number of leading invocation slots that belong to variables.
    pub variable_slot_count: usize,
    pub workgroup_slot_count: usize,
    pub block_count: usize,
    pub inputs: Vec<InterfaceSlot>,
    /// Sorted by address.
    pub outputs: Vec<InterfaceSlot>,
    /// The global variables that have an initializer.
    pub initialized: Vec<Var>,
    pub may_alias: Table<Var, bool>,
    /// Each specialization constant that has an id, with the value that it takes.
    pub specializations: Vec<Observation>,
    /// The constant that is decorated `WorkgroupSize`.
    pub workgroup_size: Option<Const>,
    /// Present if there is lowered I/O.
    pub interface: Option<Interface>,
}

fn reserve_slots(used_count: &mut usize, slots: Option<usize>) -> Option<SlotRange> {
    let len = slots.filter(|slots| *used_count + slots <= MAX_SLOT_COUNT)?;
    *used_count += len;
    Some(SlotRange {
        start: (*used_count - len) as u32,
        len: len as u32,
    })
}

impl<'m> Program<'m> {
    /// Prepares `module`, reading only the specialization constants from `inputs`.
    pub fn new(module: &'m Module, inputs: &Inputs) -> Program<'m> {
        let mut program = Program {
            module,
            types: Types::default(),
            pool: Vec::new(),
            pooled: Table::with_value(module.get_decl_count(), None),
            frames: Vec::new(),
            frame_indices: Table::default(),
            invocation_slot_count: 0,
            variable_slot_count: 0,
            workgroup_slot_count: 0,
            block_count: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            initialized: Vec::new(),
            may_alias: Table::default(),
            specializations: Vec::new(),
            workgroup_size: None,
            interface: None,
        };
        if module.iter_functions().any(|func| {
            IoAccess::OPS
                .iter()
                .any(|&op| module.get_body(func).may_contain_op(op))
        }) {
            program.interface = Some(Interface::new(module, |func| module.get_body(func)));
        }
        let mut slots = Vec::new();
        for decl in module.iter_decls() {
            match module.get_decl_operand(decl).unpack() {
                Unpacked::Type(ty) if module.get_op(ty).get_class() == Class::Type => {
                    program.add_type(ty)
                }
                Unpacked::Const(constant) => {
                    slots.clear();
                    let is_evaluated = program
                        .evaluate_constant(constant, inputs, &mut slots)
                        .is_some();
                    if is_evaluated
                        && program.types.get_slot_count(module.get_type(constant))
                            == Some(slots.len())
                    {
                        program.add_to_pool(decl, &slots);
                    }
                }
                _ => {}
            }
        }
        // A variable's type may be declared after it, so variables are added after all types.
        let mut is_referenced = Table::<Var, bool>::default();
        module
            .iter_functions()
            .flat_map(|func| module.get_body(func).iter_variable_derefs())
            .for_each(|(var, _)| *is_referenced.entry(var) = true);
        for var in module
            .iter_decls()
            .filter_map(|decl| module.get_decl_operand(decl).as_var())
        {
            let is_lowered = program.interface.is_some()
                && module
                    .get_mode(var)
                    .intersects(Modes::INPUT | Modes::SYSTEM_VALUE);
            if !module.is_removed(var)
                && (is_referenced.get_or_default(var)
                    || is_lowered
                    || module.get_mode(var) == Modes::OUTPUT)
            {
                program.add_variable(var);
            }
        }
        program.variable_slot_count = program.invocation_slot_count;
        program
            .outputs
            .sort_by_key(|interface_slot| interface_slot.io_address);

        module
            .iter_functions()
            .for_each(|func| program.add_frame(func));
        program
    }

    /// The value of a constant, or the address of a variable.
    #[inline]
    pub fn get_pooled_value(&self, decl: impl Into<Decl>) -> Option<&[Slot]> {
        Some(&self.pool[self.pooled[decl.into()]?.to_range()])
    }

    #[inline]
    pub fn get_frame(&self, func: Func) -> &Frame {
        &self.frames[self.frame_indices[func]]
    }

    pub fn has_aliasing_buffers(&self) -> bool {
        self.module
            .iter_variables()
            .any(|var| self.may_alias.get_or_default(var))
    }

    fn add_to_pool(&mut self, decl: Decl, slots: &[Slot]) {
        self.pooled[decl] = reserve_slots(&mut self.pool.len(), Some(slots.len()));
        self.pool.extend_from_slice(if self.pooled[decl].is_some() {
            slots
        } else {
            &[]
        });
    }

    fn add_type(&mut self, ty: Type) {
        let length = match self.module.get_type_kind(ty) {
            TypeKind::Array { length, .. } => self
                .get_pooled_value(length)
                .and_then(|slots| slots.first()?.get_defined_bits()),
            _ => None,
        };
        self.types.add_type(self.module, ty, length);
    }

    fn evaluate_constant(
        &mut self,
        constant: Const,
        inputs: &Inputs,
        out: &mut Vec<Slot>,
    ) -> Option<()> {
        let module = self.module;
        let op = module.get_op(constant);
        let ty = module.get_type(constant);
        let operands = module.get_operands(constant);
        if module.get_decoration_word(constant, None, Decoration::BuiltIn)
            == Some(BuiltIn::WorkgroupSize.0)
        {
            self.workgroup_size = Some(constant);
        }
        let (op, operands) = match op {
            Op::Constant => {
                return module
                    .get_bits(constant)
                    .map(|bits| out.push(Slot::from_bits(bits)));
            }
            Op::SpecConstant => {
                return self
                    .specialize_constant(constant, inputs)
                    .map(|bits| out.push(Slot::from_bits(bits)));
            }
            Op::ConstantNull | Op::Undef => {
                return self
                    .types
                    .get_slot_count(ty)
                    .map(|slots| out.resize(slots, Slot::new(0, op != Op::Undef)));
            }
            Op::ConstantComposite | Op::SpecConstantComposite => (Op::CompositeConstruct, operands),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                (Op::CompositeConstructReplicateEXT, operands)
            }
            Op::SpecConstantOp => (
                Op::from_spirv(module.get_literal_word(*operands.first()?)? as u16)?,
                &operands[1..],
            ),
            _ => return None,
        };
        let read = |operand: Operand| {
            let constituent = operand.as_constant()?;
            Some(OperandValue {
                ty: module.get_type(constituent),
                slots: self.get_pooled_value(constituent)?,
            })
        };
        arithmetic::compute_result(self, op, ty, operands, read, None, out)
    }

    fn specialize_constant(&mut self, constant: Const, inputs: &Inputs) -> Option<u64> {
        let default = self.module.get_default_bits(constant)?;
        let Some(id) = self
            .module
            .get_decoration_word(constant, None, Decoration::SpecId)
        else {
            return Some(default);
        };
        let io_address = IoAddress::start_of(StorageLocation::Spec(id));
        let scalar = self
            .module
            .get_shape(self.module.get_type(constant))?
            .scalar;
        let bits = inputs
            .get_explicit_value(io_address, scalar)
            .unwrap_or_else(|| match scalar {
                _ if !inputs.specializes => default,
                // Integers are often the sizes of arrays and workgroups, so they stay near their
                // defaults.
                Scalar::Int(_) => {
                    default
                        .wrapping_add(inputs.get_component(io_address, 0, ScalarKind::Handle) % 3)
                        & scalar.get_mask()
                }
                _ => inputs.get_component(io_address, 0, ScalarKind::Number(scalar)),
            });
        self.specializations.push(Observation::new(
            io_address,
            ScalarKind::Number(scalar),
            Slot::from_bits(bits),
        ));
        Some(bits)
    }

    fn add_variable(&mut self, var: Var) {
        const INVOCATION_PRIVATE_MODES: Modes = Modes::FUNCTION
            .union(Modes::PRIVATE)
            .union(Modes::INPUT)
            .union(Modes::SYSTEM_VALUE)
            .union(Modes::OUTPUT);
        let module = self.module;
        let mode = self.module.get_mode(var);
        let Some(ty) = module.get_value_type(var) else {
            return;
        };
        let is_block = || {
            module
                .get_innermost_type(var)
                .is_some_and(|ty| module.is_decorated(ty, Decoration::Block))
        };
        let allocate = |space, used_count| {
            reserve_slots(used_count, self.types.get_slot_count(ty))
                .map(|range| Slot::new_pointer(space, range.start.into()))
        };
        let address = match mode {
            _ if INVOCATION_PRIVATE_MODES.contains(mode) => {
                allocate(Space::Invocation, &mut self.invocation_slot_count)
            }
            Modes::SHARED if !is_block() => {
                allocate(Space::Workgroup, &mut self.workgroup_slot_count)
            }
            _ => IoAddress::start_of(get_memory_storage(module, var))
                .to_byte_address()
                .map(|address| Slot {
                    is_volatile: module.is_decorated(var, Decoration::Volatile),
                    ..Slot::from_bits(address)
                }),
        };
        let Some(address) = address else { return };
        self.add_to_pool(var.into(), &[address]);
        match mode {
            Modes::INPUT | Modes::SYSTEM_VALUE => self
                .inputs
                .extend(self.collect_interface_slots(var, ty, address)),
            Modes::OUTPUT => self
                .outputs
                .extend(self.collect_interface_slots(var, ty, address)),
            Modes::SSBO => *self.may_alias.entry(var) = !is_restricted(module, var),
            _ => {}
        }
        if mode != Modes::FUNCTION && module.get_initializer(var).is_some() {
            self.initialized.push(var);
        }
    }

    fn add_frame(&mut self, func: Func) {
        let body = self.module.get_body(func);
        let mut slot_ranges = Table::with_value(body.get_instr_capacity(), None);
        for instr in body.iter_all_instrs() {
            slot_ranges[instr] = reserve_slots(
                &mut self.invocation_slot_count,
                self.types.get_slot_count(body.get_result_type(instr)),
            );
        }
        *self.frame_indices.entry(func) = self.frames.len();
        self.frames.push(Frame {
            slot_ranges,
            first_block: self.block_count,
        });
        self.block_count += body.get_block_capacity();
    }
}

fn get_memory_storage(module: &Module, var: Var) -> StorageLocation {
    let get_word = |decoration| module.get_decoration_word(var, None, decoration);
    let (set, binding) = match (
        module.get_storage_class(module.get_type(var)),
        get_word(Decoration::Binding),
    ) {
        (Some(StorageClass::PushConstant), _) => return StorageLocation::PushConstants,
        // Workgroup blocks all start at one address.
        (Some(StorageClass::Workgroup), _) => (SCRATCH_SET, 0),
        (Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR), _) => {
            (SCRATCH_SET, var.index() as u32)
        }
        (_, Some(binding)) => (get_word(Decoration::DescriptorSet).unwrap_or(0), binding),
        (_, None) => (UNBOUND_SET, var.index() as u32),
    };
    StorageLocation::Buffer {
        set,
        binding,
        element: 0,
    }
}

/// Whether `Restrict` is on a buffer or on any of its members, and `Aliased` does not override it.
fn is_restricted(module: &Module, var: Var) -> bool {
    let decorated_decls = || {
        [Decl::from(var)]
            .into_iter()
            .chain(module.get_innermost_type(var).map(Decl::from))
    };
    let has_decoration = |expected| {
        decorated_decls()
            .flat_map(|decl| module.iter_annotations(module.get_annotations(decl)))
            .any(|annotation| annotation.get_decoration() == Some(expected))
    };
    has_decoration(Decoration::Restrict) && !has_decoration(Decoration::Aliased)
}
