//! Changing a function's parameters and return type. The pass must update its call sites.

use super::Editor;
use crate::edit::misuse::require;
use crate::effects::{Contract, Effects};
use crate::ir::{Instr, InstrData, Operand, Type};
use shadewright_macros::edits;
use shadewright_ops::Op;
use smallvec::SmallVec;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Adds a parameter just before another. [`update_signature`](Self::update_signature) must follow.
    #[effects(insert)]
    pub fn add_parameter(&mut self, before: Instr, ty: Type) -> Instr {
        require!(
            self.get_op(before) == Op::FunctionParameter,
            "`before` must be a parameter"
        );
        let body = &mut self.state.body;
        let param = body.create_instr(
            InstrData {
                loc: body.get_loc(before),
                ..InstrData::new(Op::FunctionParameter, ty)
            },
            &[],
        );
        body.attach_instr(param, body.get_entry_block(), Some(before));
        self.state.record_effects(Effects::INSERT);
        param
    }

    /// Sets the type of the current function from its current parameters and `return_type`.
    #[effects(declare)]
    pub fn update_signature(&mut self, return_type: Type) {
        let types = [return_type]
            .into_iter()
            .chain(self.iter_params().map(|param| self.get_result_type(param)));
        let func = self.get_func();
        let types = types.map(Operand::from).collect::<SmallVec<Operand, 8>>();
        let globals = self.state.get_globals_mut();
        let signature = globals.intern_type(Op::TypeFunction, &types);
        if globals.get_signature(func) != Some(signature) {
            globals.set_operands(func, &[globals.get_operands(func)[0], signature.into()]);
            globals.get_data_mut(func).ty = return_type;
            self.state.record_global_effects(Effects::DECLARE);
        }
    }
}
