//! Assigning values to specialization constants.

use super::Editor;
use crate::edit::misuse::require;
use crate::effects::{Contract, Effects};
use crate::ir::{Const, DeclFlags, Globals, Handle, Operand, Table};
use shadewright_macros::edits;
use shadewright_ops::{Decoration, Op};

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Changes the default of a scalar specialization constant.
    #[effects(variables)]
    pub fn set_default_bits(&mut self, constant: Const, bits: u64) {
        let globals = self.state.get_globals_mut();
        require!(
            globals.get_op(constant) == Op::SpecConstant,
            "only a scalar specialization constant has a default"
        );
        let width = globals
            .get_scalar_width(globals.get_type(constant))
            .expect("a SpecConstant has a scalar type");
        let bits = bits & (u64::MAX >> (64 - width));
        if std::mem::replace(&mut globals.get_data_mut(constant).payload, bits) != bits {
            self.state.record_global_effects(Effects::VARIABLES);
        }
    }

    /// Replaces each specialization constant that has an entry in `values` with that
    /// non-specializable constant, in every function.
    #[effects(variables, operands)]
    pub fn freeze_constants(&mut self, values: &Table<Const, Option<Const>>) {
        let state = &mut *self.state;
        let mut has_changed = false;
        for constant in (0..state.module.get_decl_count()).map(Const::from_index) {
            if let Some(value) = values.get_or_default(constant) {
                has_changed |= freeze_declaration(&mut state.module.globals, constant, value);
            }
        }
        for body in state.module.bodies.iter_mut().chain([&mut state.body]) {
            for (position, operand) in body.operands.iter_mut().enumerate() {
                if let Some(value) = operand
                    .as_constant()
                    .and_then(|constant| values.get_or_default(constant))
                {
                    *operand = Operand::from(value);
                    body.journal.changed.push(body.links[position].user);
                    has_changed = true;
                }
            }
        }
        if has_changed {
            state.record_global_effects(Effects::VARIABLES | Effects::OPERANDS);
        }
    }
}

/// Makes `constant` non-specializable in place, and returns whether it changed. Declarations that
/// use it cannot reference `value` instead, which may be declared after them.
fn freeze_declaration(globals: &mut Globals, constant: Const, value: Const) -> bool {
    let has_frozen_constituents = globals.get_operands(constant).iter().all(|constituent| {
        constituent
            .as_constant()
            .is_some_and(|constituent| !globals.is_specializable(constituent))
    });
    let op = match globals.get_op(constant) {
        _ if let Some(bits) = globals.get_bits(value) => {
            globals.set_operands(constant, &[]);
            globals.get_data_mut(constant).payload = bits;
            Op::Constant
        }
        Op::SpecConstantComposite if has_frozen_constituents => Op::ConstantComposite,
        Op::SpecConstantCompositeReplicateEXT if has_frozen_constituents => {
            Op::ConstantCompositeReplicateEXT
        }
        _ => return false,
    };
    let annotations = globals.filter_annotations(globals.get_annotations(constant), |annotation| {
        annotation.get_decoration() != Some(Decoration::SpecId)
    });
    let is_built_in = globals.is_decorated(constant, Decoration::BuiltIn);
    let data = globals.get_data_mut(constant);
    data.op = op;
    data.annotations = annotations;
    data.flags.set(DeclFlags::KEPT, is_built_in);
    true
}
