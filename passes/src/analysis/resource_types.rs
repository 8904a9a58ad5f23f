//! The types and variables of resources, whose use Vulkan restricts.

use crate::prelude::*;

/// The types that are or contain a value that this module may not store in a variable or select at
/// run time.
pub struct ResourceTypes(Table<Type, bool>);

impl ResourceTypes {
    /// Classifies every type of a module.
    pub fn from_globals(globals: &Globals) -> ResourceTypes {
        let has_capability = |capability| globals.get_header().has_capability(capability);
        let mut is_resource = Table::<Type, bool>::with_value(globals.get_decl_count(), false);
        for ty in globals
            .iter_decls()
            .filter_map(|decl| globals.get_decl_operand(decl).as_type())
        {
            is_resource[ty] = match globals.get_op(ty) {
                Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                    !has_capability(Capability::BindlessTextureNV)
                }
                Op::TypeAccelerationStructureKHR => true,
                Op::TypePointer => match globals.get_storage_class(ty) {
                    Some(StorageClass::PhysicalStorageBuffer) => false,
                    Some(StorageClass::Workgroup) => !has_capability(Capability::VariablePointers),
                    Some(StorageClass::StorageBuffer) => {
                        !has_capability(Capability::VariablePointers)
                            && !has_capability(Capability::VariablePointersStorageBuffer)
                    }
                    _ => true,
                },
                _ => {
                    globals.is_aggregate(ty)
                        && globals
                            .get_operands(ty)
                            .iter()
                            .filter_map(|operand| operand.as_type())
                            .any(|element| is_resource[element])
                }
            };
        }
        ResourceTypes(is_resource)
    }

    /// Whether `ty` is or contains a resource.
    pub fn contains(&self, ty: Type) -> bool {
        self.0.get_or_default(ty)
    }

    /// Whether `var` is a local or private variable that contains a resource.
    pub fn is_resource_variable(&self, globals: &Globals, var: Var) -> bool {
        globals
            .get_mode(var)
            .intersects(Modes::FUNCTION | Modes::PRIVATE)
            && globals
                .get_value_type(var)
                .is_some_and(|ty| self.contains(ty))
    }
}

/// Whether `var` is a descriptor array with several dimensions.
pub fn is_nested_resource_array(globals: &Globals, var: Var) -> bool {
    let element = globals
        .get_value_type(var)
        .and_then(|ty| get_array_element(globals, ty));
    globals
        .get_mode(var)
        .intersects(Modes::UNIFORM | Modes::UBO | Modes::SSBO)
        && element
            .and_then(|ty| get_array_element(globals, ty))
            .is_some()
}

/// Whether `pointer` points to all or one row of a descriptor array with several dimensions.
pub fn points_to_nested_array(ir: View<'_>, pointer: Value) -> bool {
    ir.get_pointee_type(pointer)
        .and_then(|ty| get_array_element(ir.globals, ty))
        .is_some()
        && ir
            .get_root_variable(pointer)
            .is_some_and(|var| is_nested_resource_array(ir.globals, var))
}

/// The element type of an array of any length.
pub fn get_array_element(globals: &Globals, ty: Type) -> Option<Type> {
    match globals.get_type_kind(ty) {
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => Some(element),
        _ => None,
    }
}
