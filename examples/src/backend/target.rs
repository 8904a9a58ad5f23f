//! A target without division or square root instructions, and the lowering to it.

use shadewright::prelude::*;

intrinsic! {
    /// The reciprocal of a scalar float.
    pub RCP {
        name: "rcp",
        effects: IntrinsicEffects::Pure,
        type_rule: |globals, operands| match *operands {
            [ty] if globals.get_op(ty) == Op::TypeFloat => Some(ty),
            _ => None,
        },
        evaluate: Some(|args| {
            let x = args[0].get_component(0);
            let reciprocal = ScalarValue::from_float(x.scalar.get_bit_width() as u8, 1.0 / x.to_float());
            ConstantValue::new(args[0].get_shape(), &[reciprocal.bits])
        }),
    }
}

/// The lowering of the operations that a target lacks. `effects(insert)` limits the effects of
/// every implementation.
#[helper(effects(insert))]
pub trait Target {
    fn build_division(&self, b: &mut Editor, x: Value, y: Value) -> Value;
    fn build_sqrt(&self, b: &mut Editor, x: Value) -> Value;
}

/// A machine with a reciprocal and a reciprocal square root.
pub struct ScalarGpu;

#[helper]
impl Target for ScalarGpu {
    fn build_division(&self, b: &mut Editor, x: Value, y: Value) -> Value {
        match y {
            Custom(RCP, inverse) => b.fmul(x, inverse),
            _ => b.fmul(x, b.build_intrinsic(&RCP, &[y])),
        }
    }

    fn build_sqrt(&self, b: &mut Editor, x: Value) -> Value {
        b.build_intrinsic(&RCP, &[b.inverse_sqrt(x)])
    }
}

#[helper]
fn is_unsupported(ir: View, instr: Instr) -> bool {
    matches!(instr, FDiv(..) | Sqrt(_)) && ir.globals.get_op(ir.get_type(instr)) == Op::TypeFloat
}

/// The target has an instruction for every scalar operation.
#[form(broken_by(insert, operands))]
pub fn selected(ir: View) -> bool {
    !ir.iter_all_instrs().any(|instr| is_unsupported(ir, instr))
}

/// Replaces the operations that the target lacks.
#[instr_pass(requires(scalar_alu), ensures(scalar_alu, selected))]
pub fn select_instructions(
    b: &mut Editor,
    instr: Instr,
    #[option(default = Box::new(ScalarGpu))] target: &dyn Target,
) {
    match instr {
        FDiv(x, y) if is_unsupported(b.as_view(), instr) => {
            b.replace_with(target.build_division(b, x, y))
        }
        Sqrt(x) if is_unsupported(b.as_view(), instr) => b.replace_with(target.build_sqrt(b, x)),
        _ => {}
    }
}
