//! Variables and function signatures.

use super::{AnnotationList, Decl, Func, Globals, Modes, Operand, Type, TypeKind, Var};
use shadewright_ops::{Decoration, FunctionControl, Op, StorageClass};

impl Globals {
    /// The variables that belong to no function, in order of declaration.
    pub fn iter_variables(&self) -> impl Iterator<Item = Var> + '_ {
        self.variables
            .iter()
            .copied()
            .filter(|&var| !self.is_removed(var) && self.get_mode(var) != Modes::FUNCTION)
    }

    /// The kind of memory that a variable is stored in.
    #[inline]
    pub fn get_mode(&self, var: Var) -> Modes {
        Modes::from_bits_retain(self.get_data(var).payload as u32)
    }

    /// Whether `decl` was removed, or is a variable that is no longer at module scope. Only debug information and
    /// interfaces can still reference it.
    pub(crate) fn is_removed_from_module_scope(&self, decl: Decl) -> bool {
        let var = self.get_decl_operand(decl).as_var();
        self.is_removed(decl) || var.is_some_and(|var| self.get_mode(var) == Modes::FUNCTION)
    }

    /// The type of a variable's value. An untyped variable may have none.
    #[inline]
    pub fn get_value_type(&self, var: Var) -> Option<Type> {
        self.get_pointee_type(self.get_type(var))
            .or_else(|| self.get_operands(var).get(1)?.as_type())
    }

    /// A variable's initializer: a constant, or the address of a global variable.
    #[inline]
    pub fn get_initializer(&self, var: Var) -> Option<Operand> {
        self.get_operands(var)
            .get(if self.get_op(var) == Op::Variable {
                1
            } else {
                2
            })
            .copied()
    }

    /// The id that a global variable had in the SPIR-V that was read.
    pub fn get_input_id(&self, var: Var) -> Option<u32> {
        let index = self
            .input_ids
            .binary_search_by_key(&var, |&(key, _)| key)
            .ok()?;
        Some(self.input_ids[index].1)
    }

    /// Declares a variable from its SPIR-V opcode, pointer type and operands.
    pub(crate) fn push_variable(
        &mut self,
        op: Op,
        pointer: Type,
        operands: &[Operand],
        annotations: AnnotationList,
    ) -> Var {
        let var = Var(self.push_decl(op, pointer, operands, 0).0);
        self.get_data_mut(var).annotations = annotations;
        self.derive_mode(var);
        if self.get_mode(var) != Modes::FUNCTION {
            self.variables.push(var);
        }
        var
    }

    /// Sets a variable's mode from its storage class and decorations.
    pub(crate) fn derive_mode(&mut self, var: Var) {
        let class = self
            .get_storage_class(self.get_type(var))
            .unwrap_or(StorageClass::Generic);
        let mode = match class {
            StorageClass::Uniform if self.is_buffer_block(var) => Modes::SSBO,
            StorageClass::Input if self.is_decorated(var, Decoration::BuiltIn) => {
                Modes::SYSTEM_VALUE
            }
            _ => Modes::get_default_for_class(class),
        };
        self.get_data_mut(var).payload = mode.bits().into();
    }

    /// The value type of a variable, with all outer array dimensions removed.
    pub fn get_innermost_type(&self, var: Var) -> Option<Type> {
        let mut ty = self.get_value_type(var)?;
        while let TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } =
            self.get_type_kind(ty)
        {
            ty = element;
        }
        Some(ty)
    }

    fn is_buffer_block(&self, var: Var) -> bool {
        self.get_innermost_type(var)
            .is_some_and(|ty| self.is_decorated(ty, Decoration::BufferBlock))
    }

    /// Every function, imported ones too, in order of declaration.
    pub fn iter_all_functions(&self) -> impl Iterator<Item = Func> + '_ {
        self.functions
            .iter()
            .copied()
            .filter(|&func| !self.is_removed(func))
    }

    /// A function's inlining hints.
    pub fn get_function_control(&self, func: Func) -> FunctionControl {
        FunctionControl(
            self.get_operands(func)
                .first()
                .and_then(|&control| self.get_literal_word(control))
                .unwrap_or(0),
        )
    }

    /// A function's `TypeFunction`, whose operands are the return type and then the parameters' types.
    pub fn get_signature(&self, func: Func) -> Option<Type> {
        self.get_operands(func).get(1)?.as_type()
    }

    #[inline]
    pub(crate) fn get_body_index(&self, func: Func) -> usize {
        self.get_data(func).payload as usize
    }
}
