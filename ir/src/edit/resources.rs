//! Declares descriptors, push constants, built-ins and stage variables, each with its decorations.
//!
//! The writer lists a variable in the interface of each entry point that references it.

use super::Editor;
use super::layout::LayoutRules;
use super::misuse::{OrReject, require};
use crate::effects::Contract;
use crate::ir::{Inspect, Modes, Operand, Type, Value, Var, Version};
use shadewright_macros::edits;
use shadewright_ops::{BuiltIn, Decoration, ExecutionModel, Op, Scalar, StorageClass};

/// The first version in which the storage class `StorageBuffer` needs no extension.
const STORAGE_BUFFER_VERSION: Version = Version { minor: 3 };

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Declares an image, a sampler or an array of them at an unused `set` and `binding`.
    #[effects(declare)]
    pub fn add_descriptor(&mut self, set: u32, binding: u32, ty: Type) -> Var {
        self.add_bound_variable(set, binding, StorageClass::UniformConstant, ty)
    }

    /// Declares a uniform buffer at an unused `set` and `binding`, whose `members` get the std140 layout.
    #[effects(declare)]
    pub fn add_uniform_buffer(&mut self, set: u32, binding: u32, members: &[Type]) -> Var {
        let globals = self.state.get_globals_mut();
        require!(
            members
                .iter()
                .all(|&ty| globals.get_op(ty) != Op::TypeRuntimeArray),
            "a uniform buffer cannot contain a runtime array"
        );
        let block = globals.lay_out_struct(members, LayoutRules::Std140).ty;
        globals.decorate_new(block, None, Decoration::Block, &[]);
        self.add_bound_variable(set, binding, StorageClass::Uniform, block)
    }

    /// Declares a storage buffer at an unused `set` and `binding`, whose `members` get the std430 layout.
    #[effects(declare)]
    pub fn add_storage_buffer(&mut self, set: u32, binding: u32, members: &[Type]) -> Var {
        let globals = self.state.get_globals_mut();
        let block = globals.lay_out_struct(members, LayoutRules::Std430).ty;
        let (class, decoration) = if globals.header.version >= STORAGE_BUFFER_VERSION {
            (StorageClass::StorageBuffer, Decoration::Block)
        } else {
            (StorageClass::Uniform, Decoration::BufferBlock)
        };
        globals.decorate_new(block, None, decoration, &[]);
        self.add_bound_variable(set, binding, class, block)
    }

    #[effects(declare)]
    fn add_bound_variable(&mut self, set: u32, binding: u32, class: StorageClass, ty: Type) -> Var {
        let decorations = [
            (Decoration::DescriptorSet, set),
            (Decoration::Binding, binding),
        ];
        let globals = self.get_globals();
        let is_at_binding = |var| {
            decorations.iter().all(|&(decoration, word)| {
                globals.get_decoration_word(var, None, decoration) == Some(word)
            })
        };
        require!(
            !globals.iter_variables().any(is_at_binding),
            "set {set}, binding {binding} is already in use"
        );
        let var = self.add_variable(class, ty);
        for (decoration, word) in decorations {
            self.state
                .get_globals_mut()
                .decorate_new(var, None, decoration, &[word]);
        }
        var
    }

    /// Appends a member at the byte `offset` to the module's push constant block, which is declared
    /// if there is none. Returns the variable and the index of the member.
    ///
    /// # Errors
    /// If `offset` is misaligned or precedes the end of the block, if there are several blocks, or
    /// if the block is accessed as a whole.
    #[effects(declare, variables, operands)]
    pub fn add_push_constant(&mut self, offset: u32, ty: Type) -> (Var, u32) {
        let globals = self.state.get_globals_mut();
        let member = globals.lay_out_type(ty, LayoutRules::Std430);
        require!(
            offset.is_multiple_of(member.alignment),
            "`offset` must be a multiple of {}",
            member.alignment
        );
        let blocks: Vec<Var> = globals
            .iter_variables()
            .filter(|&var| globals.get_mode(var) == Modes::PUSH_CONSTANT)
            .collect();
        require!(
            blocks.len() <= 1,
            "the module has {} push constant blocks",
            blocks.len()
        );
        let old_block = blocks.first().and_then(|&var| globals.get_value_type(var));
        let end = old_block
            .map_or(Some(0), |old_block| globals.compute_block_end(old_block))
            .or_reject("the size of the push constant block is unknown");
        require!(
            offset >= end,
            "`offset` must be at least {end}, where the existing push constants end"
        );
        let mut members: Vec<Operand> = old_block.map_or(Vec::new(), |old_block| {
            globals.get_operands(old_block).into()
        });
        let index = members.len() as u16;
        members.push(member.ty.into());
        let block = globals.add_distinct_type(Op::TypeStruct, &members);
        match old_block {
            Some(old_block) => {
                globals.get_data_mut(block).annotations = globals.get_annotations(old_block)
            }
            None => globals.decorate_new(block, None, Decoration::Block, &[]),
        }
        globals.decorate_member_layout(block, index, member, offset);
        let Some(&var) = blocks.first() else {
            return (self.add_variable(StorageClass::PushConstant, block), 0);
        };
        self.set_value_type(var, block, None);
        let pointer = self.get_globals().get_type(var);
        for body in self
            .state
            .module
            .bodies
            .iter_mut()
            .chain([&mut self.state.body])
        {
            if let Some(deref) = body.get_variable_deref(var) {
                require!(
                    body.iter_users(deref)
                        .all(|user| body.get_op(user) == Op::DerefStruct),
                    "the push constant block is accessed as a whole"
                );
                body.get_data_mut(deref).ty = pointer;
                body.cache.invalidate(crate::effects::Effects::OPERANDS);
            }
        }
        (var, index.into())
    }

    /// Declares an input or an output at `location`. An integer or 64-bit input of a fragment
    /// shader is `Flat`.
    #[effects(declare)]
    pub fn add_stage_variable(&mut self, class: StorageClass, location: u32, ty: Type) -> Var {
        let globals = self.get_globals();
        let is_at_location = |var| {
            globals.get_storage_class(globals.get_type(var)) == Some(class)
                && globals.get_decoration_word(var, None, Decoration::Location) == Some(location)
        };
        require!(
            globals.header.entry_points.len() > 1 || !globals.iter_variables().any(is_at_location),
            "{class:?} location {location} is already in use"
        );
        self.add_interface_variable(class, ty, Decoration::Location, location)
    }

    #[effects(declare)]
    fn add_interface_variable(
        &mut self,
        class: StorageClass,
        ty: Type,
        decoration: Decoration,
        word: u32,
    ) -> Var {
        require!(
            matches!(class, StorageClass::Input | StorageClass::Output),
            "`class` must be Input or Output, but is {class:?}"
        );
        let var = self.add_variable(class, ty);
        let globals = self.state.get_globals_mut();
        globals.decorate_new(var, None, decoration, &[word]);
        let scalar = globals
            .get_shape(globals.get_scalar_type(ty))
            .map(|shape| shape.scalar);
        let is_fragment_input = class == StorageClass::Input
            && globals.header.has_any_stage(&[ExecutionModel::Fragment]);
        if is_fragment_input && matches!(scalar, Some(Scalar::Int(_) | Scalar::Float(64))) {
            globals.decorate_new(var, None, Decoration::Flat, &[]);
        }
        globals.derive_mode(var);
        var
    }

    /// The deref of a built-in input or output: an existing variable or block member, or else a new
    /// variable of the type `ty`. In an entry function, only its own interface is searched.
    #[effects(declare, insert, builds_io_deref)]
    pub fn deref_built_in(&mut self, class: StorageClass, built_in: BuiltIn, ty: Type) -> Value {
        let globals = self.get_globals();
        let func = self.get_func();
        let entry = globals
            .header
            .entry_points
            .iter()
            .position(|entry| entry.func == func);
        let existing = globals
            .iter_variables()
            .filter(|&var| globals.get_storage_class(globals.get_type(var)) == Some(class))
            .filter(|var| {
                entry.is_none_or(|entry| globals.header.entry_points[entry].interface.contains(var))
            })
            .find_map(|var| {
                if globals.get_decoration_word(var, None, Decoration::BuiltIn) == Some(built_in.0) {
                    return Some((var, None));
                }
                let block = globals
                    .get_value_type(var)
                    .filter(|&ty| globals.get_op(ty) == Op::TypeStruct)?;
                let member = (0..globals.get_element_count(block)?).find(|&member| {
                    globals.get_decoration_word(block, Some(member), Decoration::BuiltIn)
                        == Some(built_in.0)
                })?;
                Some((var, Some(member)))
            });
        let (var, member) = existing.unwrap_or_else(|| {
            let var = self.add_interface_variable(class, ty, Decoration::BuiltIn, built_in.0);
            // Add `var` to the interface, so that a later call in the entry function reuses it.
            if let Some(entry) =
                entry.or((self.get_globals().header.entry_points.len() == 1).then_some(0))
            {
                self.add_to_interface(entry, var);
            }
            (var, None)
        });
        let deref = self.deref_var(var);
        member.map_or(deref, |member| self.deref_member(deref, member))
    }
}
