//! Edits to the header: extensions, execution modes, entry points and specialization constants.

use super::Editor;
use super::misuse::{OrReject, require};
use crate::effects::{Contract, Effects};
use crate::ir::{Const, DeclFlags, EntryPoint, Func, Inspect, Operand, Record, Type};
use shadewright_macros::edits;
use shadewright_ops::{Decoration, ExecutionMode, ExecutionModel, Op, Scalar, ScalarValue};

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Declares an extension.
    #[effects(declare)]
    pub fn add_extension(&mut self, name: &str) {
        let globals = self.state.get_globals_mut();
        if !globals.has_extension(name) {
            let text = globals.add_text(name.as_bytes());
            globals.header.extensions.push(text);
            self.state.record_global_effects(Effects::DECLARE);
        }
    }

    /// Adds the execution mode `mode` with literal `parameters` to the entry function `func`,
    /// replacing any of the same kind.
    #[effects(variables)]
    pub fn add_execution_mode(&mut self, func: Func, mode: ExecutionMode, parameters: &[u32]) {
        let globals = self.state.get_globals_mut();
        require!(
            globals
                .header
                .entry_points
                .iter()
                .any(|entry| entry.func == func),
            "`func` must be the function of an entry point"
        );
        let mut record = Record {
            op: Op::ExecutionMode,
            operands: [Operand::from(func)].into_iter().collect(),
        };
        record.operands.extend(
            [mode.0]
                .iter()
                .chain(parameters)
                .map(|&word| globals.encode_literal(word)),
        );
        // A float control applies to one bit width, so a function can have several of a kind.
        let key_length = if crate::analysis::FLOAT_CONTROLS.contains(&mode) {
            3
        } else {
            2
        };
        let modes = &mut globals.header.execution_modes;
        match modes.iter_mut().find(|existing| {
            existing.operands.get(..key_length) == record.operands.get(..key_length)
        }) {
            Some(existing) if existing.operands == record.operands => return,
            Some(existing) => *existing = record,
            None => modes.push(record),
        }
        self.state.record_global_effects(Effects::VARIABLES);
    }

    /// Removes an execution mode from the entry function `func`.
    #[effects(variables)]
    pub fn remove_execution_mode(&mut self, func: Func, mode: ExecutionMode) {
        let key = [func.into(), Operand::from_small_literal(mode.0)];
        let modes = &mut self.state.get_globals_mut().header.execution_modes;
        if modes
            .extract_if(.., |record| record.operands.starts_with(&key))
            .count()
            > 0
        {
            self.state.record_global_effects(Effects::VARIABLES);
        }
    }

    /// Makes `func` an entry point, and returns its index. The writer derives its interface.
    #[effects(variables)]
    pub fn add_entry_point(&mut self, model: ExecutionModel, func: Func, name: &str) -> usize {
        let globals = self.state.get_globals_mut();
        require!(
            globals
                .header
                .entry_points
                .iter()
                .all(|entry| entry.model != model || globals.get_text(entry.name) != name),
            "the module already has a {model:?} entry point named `{name}`"
        );
        let name = globals.add_text(name.as_bytes());
        let index = globals.header.entry_points.len();
        globals.header.entry_points.push(EntryPoint {
            model,
            func,
            name,
            interface: Vec::new(),
        });
        self.state.record_global_effects(Effects::VARIABLES);
        index
    }

    /// The specialization constant with the `SpecId` `id` and the scalar type `ty`. If there is
    /// none, this declares it with `default`, converted to `ty`.
    #[effects(declare)]
    pub fn add_spec_constant(&mut self, id: u32, ty: Type, default: f64) -> Const {
        let globals = self.get_globals();
        let existing = globals.iter_decls().find(|&decl| {
            globals.get_decoration_word(decl, None, Decoration::SpecId) == Some(id)
                && !globals.is_removed(decl)
        });
        if let Some(existing) = existing {
            require!(
                globals.get_type(existing) == ty,
                "the specialization constant {id} already has another type"
            );
            return Const(existing.0);
        }
        let shape = globals.get_shape(ty).filter(|shape| shape.rows == 1);
        let (op, bits) = match shape.or_reject("`ty` must be a scalar type").scalar {
            Scalar::Bool if default != 0.0 => (Op::SpecConstantTrue, 1),
            Scalar::Bool => (Op::SpecConstantFalse, 0),
            Scalar::Float(width) => (
                Op::SpecConstant,
                ScalarValue::from_float(width, default).bits,
            ),
            scalar => (
                Op::SpecConstant,
                ScalarValue::new(scalar, default as i64 as u64).bits,
            ),
        };
        let globals = self.state.get_globals_mut();
        let constant = globals.push_decl(op, ty, &[], bits);
        globals.get_data_mut(constant).flags |= DeclFlags::KEPT;
        globals.decorate_new(constant, None, Decoration::SpecId, &[id]);
        self.state.record_global_effects(Effects::DECLARE);
        Const(constant.0)
    }
}
