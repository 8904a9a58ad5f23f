//! The start and end of an invocation: stage inputs and outputs, built-ins, and the parameters of a
//! function that is run directly.

use crate::machine::{ExecutionResult, Machine};
use crate::program::Program;
use crate::slot::{ScalarKind, Slot, Space};
use crate::{IoAddress, Observation, StorageLocation};
use shadewright_ir::analysis::CallGraph;
use shadewright_ir::ir::{Func, Handle, Inspect, Instr, Modes, Module, Operand, Type, Var};
use shadewright_ops::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};

/// The entry point or function at which a run starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The entry point at this index in the header.
    Entry(usize),
    /// A function, whose parameters are inputs.
    Function(Func),
}

impl Start {
    /// The entry points or, in a module without any, the functions that nothing calls.
    pub fn find_all(module: &Module) -> Vec<Start> {
        if !module.get_header().entry_points.is_empty() {
            return (0..module.get_header().entry_points.len())
                .map(Start::Entry)
                .collect();
        }
        let call_graph = CallGraph::from_module(module);
        module
            .iter_functions()
            .filter(|&func| call_graph.get_incoming_edges(func).is_empty())
            .map(Start::Function)
            .collect()
    }

    /// The name of the entry point or function.
    pub fn get_name(self, module: &Module) -> String {
        match self {
            Start::Entry(position) => {
                module.get_text(module.get_header().entry_points[position].name)
            }
            Start::Function(func) => module.get_name(func).unwrap_or_default(),
        }
    }

    pub(crate) fn get_function(self, module: &Module) -> Option<Func> {
        let func = match self {
            Start::Entry(position) => module.get_header().entry_points.get(position)?.func,
            Start::Function(func) => func,
        };
        let exists = func.index() < module.get_decl_count()
            && module.get_op(func) == Op::Function
            && !module.is_removed(func);
        (exists && !module.get_body(func).is_import()).then_some(func)
    }
}

/// One slot of a stage input or output.
#[derive(Clone, Copy)]
pub(crate) struct InterfaceSlot {
    pub io_address: IoAddress,
    pub scalar_kind: ScalarKind,
    pub slot: usize,
}

impl Program<'_> {
    pub(crate) fn collect_interface_slots(
        &self,
        var: Var,
        ty: Type,
        address: Slot,
    ) -> Vec<InterfaceSlot> {
        let module = self.module;
        let types = &self.types;
        let find_storage = |get_word: &dyn Fn(Decoration) -> Option<u32>| {
            let component = get_word(Decoration::Component).unwrap_or(0) % 4
                + 4 * (get_word(Decoration::Index).unwrap_or(0) % 2);
            let location =
                get_word(Decoration::Location).map(|location| StorageLocation::Location {
                    location,
                    component,
                });
            get_word(Decoration::BuiltIn)
                .map(|built_in| StorageLocation::BuiltIn(BuiltIn(built_in)))
                .or(location)
        };
        let variable_storage =
            find_storage(&|decoration| module.get_decoration_word(var, None, decoration));
        // For each slot of a block whose members are decorated: the member's storage, the component, and the member's size.
        let mut members = Vec::new();
        if variable_storage.is_none()
            && let Some(block) = module.get_innermost_type(var)
            && module.get_op(block) == Op::TypeStruct
        {
            for member in 0..types.get_element_count(block) {
                let storage = find_storage(&|decoration| {
                    module.get_decoration_word(block, Some(member), decoration)
                });
                let size = types
                    .get_element(block, member)
                    .and_then(|(member_type, _)| types.get_slot_count(member_type))
                    .unwrap_or(0);
                members.extend(
                    (0..size).map(|component| storage.map(|storage| (storage, component, size))),
                );
            }
        }
        let mut interface_slots = Vec::new();
        types.visit_scalars(ty, |slot, scalar_kind| {
            let (storage, index) = match slot
                .checked_rem(members.len())
                .and_then(|offset| members[offset])
            {
                Some((storage, component, size)) => {
                    (storage, slot / members.len() * size + component)
                }
                None => (
                    variable_storage.unwrap_or(StorageLocation::Variable(var.index() as u32)),
                    slot,
                ),
            };
            interface_slots.push(InterfaceSlot {
                io_address: IoAddress {
                    storage,
                    index: index as u32,
                },
                scalar_kind,
                slot: address.bits as usize + slot,
            });
        });
        interface_slots
    }

    /// The dimensions of a compute shader's workgroup. Every other stage runs one invocation.
    pub(crate) fn get_workgroup_size(&self, start: Start) -> [u32; 3] {
        let header = self.module.get_header();
        let entry = if let Start::Entry(position) = start {
            header.entry_points.get(position)
        } else {
            None
        };
        let Some(entry) = entry.filter(|entry| entry.model == ExecutionModel::GLCompute) else {
            return [1; 3];
        };
        let is_size = |mode: Operand| {
            matches!(
                mode.as_literal().map(ExecutionMode),
                Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
            )
        };
        let mut modes = header.execution_modes.iter().map(|record| &record.operands);
        let declared = modes.find(|operands| {
            operands.len() == 5 && operands[0] == entry.func.into() && is_size(operands[1])
        });
        let get_constant_word = |constant, component: usize| {
            Some(self.get_pooled_value(constant)?.get(component)?.bits as u32)
        };
        std::array::from_fn(|axis| {
            let dimension = declared.map(|operands| operands[2 + axis]);
            let dimension = dimension.and_then(|dimension| {
                self.module
                    .get_literal_word(dimension)
                    .or_else(|| get_constant_word(dimension.as_constant()?, 0))
            });
            self.workgroup_size
                .and_then(|size| get_constant_word(size, axis))
                .or(dimension)
                .unwrap_or(1)
                .max(1)
        })
    }
}

impl Machine<'_> {
    /// Initializes the variables and inputs of the current invocation, whose local index is `index`.
    pub(crate) fn initialize_invocation(
        &mut self,
        start: Start,
        size: [u32; 3],
        index: u32,
    ) -> ExecutionResult {
        let program = self.program;

        self.current_invocation.slots[..program.variable_slot_count].fill(Slot::UNDEFINED);
        self.outcome.steps += (program.variable_slot_count / 32 + program.inputs.len() / 4) as u64;
        for &var in &program.initialized {
            if index == 0 || program.module.get_mode(var) != Modes::SHARED {
                self.initialize_variable(var)?;
            }
        }
        let is_recorded = self.is_recording && index == 0;
        for &InterfaceSlot {
            io_address,
            scalar_kind,
            slot,
        } in &program.inputs
        {
            let fixed_value = self
                .inputs
                .get_explicit_value(io_address, scalar_kind.to_scalar())
                .or_else(|| self.compute_built_in(io_address, size, index));
            self.current_invocation.slots[slot] = Slot::from_bits(
                fixed_value
                    .unwrap_or_else(|| self.inputs.get_component(io_address, index, scalar_kind)),
            );
            self.outcome.inputs_read.extend(is_recorded.then(|| {
                Observation::new(io_address, scalar_kind, self.current_invocation.slots[slot])
            }));
        }
        if is_recorded {
            self.outcome.inputs_read.extend(&program.specializations);
        }
        if let Start::Function(_) = start {
            self.ir
                .body
                .iter_params()
                .zip(0..)
                .try_for_each(|(param, position)| self.pass_argument(param, position))?;
        }
        Ok(())
    }

    /// The value of a built-in that must be consistent with the others, or `None` for any other
    /// input.
    fn compute_built_in(&self, io_address: IoAddress, size: [u32; 3], index: u32) -> Option<u64> {
        let StorageLocation::BuiltIn(built_in) = io_address.storage else {
            return None;
        };
        let axis = io_address.index.min(2) as usize;
        let size = size.map(u64::from);
        let index = u64::from(index);
        let local_id = [
            index % size[0],
            index / size[0] % size[1],
            index / size[0] / size[1],
        ][axis];
        let get_explicit = |built_in| {
            self.inputs.get_explicit_value(
                IoAddress {
                    storage: StorageLocation::BuiltIn(built_in),
                    ..io_address
                },
                ScalarKind::Pointer.to_scalar(),
            )
        };
        let workgroup_id = get_explicit(BuiltIn::WorkgroupId)
            .unwrap_or((axis == 0 && self.inputs.get_seed() % 8 == 5).into());
        let subgroup_size = u64::from(self.subgroup_size);
        let subgroup_index = index % subgroup_size;
        let equal_mask = 1u128 << subgroup_index;
        let all_mask = (1u128 << subgroup_size) - 1;
        let get_mask_word = |mask: u128| u64::from((mask >> (32 * io_address.index.min(3))) as u32);
        Some(match built_in {
            BuiltIn::LocalInvocationIndex => index,
            BuiltIn::SubgroupId => index / subgroup_size,
            BuiltIn::SubgroupEqMask => get_mask_word(equal_mask),
            BuiltIn::SubgroupLtMask => get_mask_word(equal_mask - 1),
            BuiltIn::SubgroupLeMask => get_mask_word(2 * equal_mask - 1),
            BuiltIn::SubgroupGeMask => get_mask_word(all_mask & !(equal_mask - 1)),
            BuiltIn::SubgroupGtMask => get_mask_word(all_mask & !(2 * equal_mask - 1)),
            BuiltIn::LocalInvocationId => local_id,
            BuiltIn::WorkgroupId => workgroup_id,
            BuiltIn::NumWorkgroups => workgroup_id + 1,
            BuiltIn::GlobalInvocationId => {
                workgroup_id.wrapping_mul(size[axis]).wrapping_add(local_id) & 0xffff_ffff
            }
            BuiltIn::WorkgroupSize => size[axis],
            BuiltIn::SubgroupSize => subgroup_size,
            BuiltIn::NumSubgroups => {
                (size[0] * size[1])
                    .wrapping_mul(size[2])
                    .div_ceil(subgroup_size)
                    & 0xffff_ffff
            }
            BuiltIn::SubgroupLocalInvocationId => subgroup_index,
            BuiltIn::HelperInvocation => 0,
            _ => return None,
        })
    }

    /// The pointee type of `param`, if it points to function, private or workgroup memory.
    fn get_reference_type(&self, param: Instr) -> Option<Type> {
        let is_reference =
            (Modes::FUNCTION | Modes::PRIVATE | Modes::SHARED).contains(self.ir.get_modes(param));
        if is_reference {
            self.ir.get_pointee_type(param)
        } else {
            None
        }
    }

    fn pass_argument(&mut self, param: Instr, position: u32) -> ExecutionResult {
        let reference_type = self.get_reference_type(param);
        let ty = Some(reference_type.unwrap_or(self.ir.get_type(param)))
            .filter(|&ty| self.program.types.get_slot_count(ty).is_some());
        let mut slots = Vec::new();
        self.program.types.visit_scalars(
            ty.ok_or(self.make_unsupported_error())?,
            |index, scalar_kind| {
                let io_address = IoAddress {
                    storage: StorageLocation::Argument(position),
                    index: index as u32,
                };
                slots.push(Slot::from_bits(self.inputs.get_component(
                    io_address,
                    0,
                    scalar_kind,
                )));
                self.outcome.inputs_read.extend(
                    self.is_recording
                        .then(|| Observation::new(io_address, scalar_kind, slots[index])),
                );
            },
        );
        if reference_type.is_some() {
            let address = Slot::new_pointer(
                Space::Invocation,
                self.current_invocation.slots.len() as u64,
            );
            self.current_invocation.slots.append(&mut slots);
            slots.push(address);
        }
        self.define_result(param, &slots).map(drop)
    }

    pub(crate) fn observe_outputs(&self) -> Vec<Observation> {
        self.program
            .outputs
            .iter()
            .map(|interface_slot| {
                Observation::new(
                    interface_slot.io_address,
                    interface_slot.scalar_kind,
                    self.current_invocation.slots[interface_slot.slot],
                )
            })
            .collect()
    }

    /// Records the outputs of the current invocation, whose outermost function returns `result`.
    pub(crate) fn record_outputs(&mut self, result: &[Slot]) -> ExecutionResult {
        let ir = self.ir;
        let types = &self.program.types;
        let mut observations =
            if self.current_invocation.is_discarded || self.program.emits_outputs(ir.get_func()) {
                Vec::new()
            } else {
                self.observe_outputs()
            };
        let mut observe = |storage, ty, slots: &[Slot]| {
            types.visit_scalars(ty, |index, scalar_kind| {
                let is_address = slots[index].space != Space::Buffer;
                observations.push(Observation::new(
                    IoAddress {
                        storage,
                        index: index as u32,
                    },
                    scalar_kind,
                    slots[index].mark_undefined_unless(!is_address),
                ));
            });
        };
        if !result.is_empty() {
            observe(
                StorageLocation::Result,
                ir.globals.get_type(ir.get_func()),
                result,
            );
        }
        for (param, position) in ir.body.iter_params().zip(0..) {
            if let Some((ty, pointer)) = self
                .get_reference_type(param)
                .zip(self.read_value(param.into()))
            {
                observe(
                    StorageLocation::Argument(position),
                    ty,
                    &self.current_invocation.slots[pointer.slots[0].bits as usize..],
                );
            }
        }
        self.outcome.observations.append(&mut observations);
        Ok(())
    }
}

impl Program<'_> {
    /// Whether `func` is a geometry shader, whose outputs are observed only when it emits them.
    fn emits_outputs(&self, func: Func) -> bool {
        let mut entries = self.module.get_header().entry_points.iter();
        !self.outputs.is_empty()
            && entries.any(|entry| entry.func == func && entry.model == ExecutionModel::Geometry)
    }
}
