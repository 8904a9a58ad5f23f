//! Edits to stage inputs and outputs.

use super::Editor;
use crate::effects::{Contract, Effects};
use crate::ir::{Const, Inspect, Instr, Interface, IoAccess, Operand, Type, Var};
use shadewright_macros::edits;
use shadewright_ops::{Op, StorageClass};
use smallvec::SmallVec;

impl<C: Contract> Editor<'_, C> {
    /// Computes the current layout of the module's inputs and outputs.
    pub fn compute_interface(&self) -> Interface {
        Interface::new(self.get_globals(), |func| self.state.get_body(func))
    }
}

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Builds a lowered access to an input or an output.
    #[effects(insert)]
    pub fn io(&mut self, access: IoAccess) -> Instr {
        let ty = if access.op == Op::StoreOutput {
            Type::VOID
        } else {
            access.ty
        };
        self.state.insert(access.op, ty, &access.to_operands())
    }

    /// Lists `var` in the interface of the `entry`th entry point, whether or not its code
    /// references it.
    #[effects(declare)]
    pub fn add_to_interface(&mut self, entry: usize, var: Var) {
        let interface = &mut self.state.get_globals_mut().header.entry_points[entry].interface;
        if !interface.contains(&var) {
            interface.push(var);
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Changes the value type and the initializer of a typed variable. The caller must update its
    /// derefs.
    #[effects(variables)]
    pub fn set_value_type(&mut self, var: Var, ty: Type, initializer: Option<Const>) {
        let globals = self.state.get_globals_mut();
        let class = globals
            .get_storage_class(globals.get_type(var))
            .unwrap_or(StorageClass::Private);
        let operands: SmallVec<Operand, 2> = [Operand::from_small_literal(class.0)]
            .into_iter()
            .chain(initializer.map(Operand::from))
            .collect();
        globals.get_data_mut(var).ty = globals.intern_pointer_type(class, ty);
        globals.set_operands(var, &operands);
        self.state.record_global_effects(Effects::VARIABLES);
    }
}
