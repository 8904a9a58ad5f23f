//! The operands of arithmetic builders: immediates, and scalars that are broadcast to vectors.

use super::EditState;
use super::misuse::{reject_call, require};
use crate::ir::{Inspect, Operand, Type, Value, Version};
use shadewright_ops::{Op, Props, Scalar, Shape, TypeError};
use smallvec::SmallVec;

/// An operand of an arithmetic builder. An immediate takes the scalar type of the first operand
/// that is a value of its kind, and otherwise has 32 bits.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// An instruction or a constant.
    Value(Value),
    /// A float immediate.
    Float(f64),
    /// An integer immediate.
    Int(i64),
    /// A boolean immediate.
    Bool(bool),
}

/// A value or a Rust number.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the operand of a builder",
    label = "expected a `Value`, an `Instr`, a `Const`, a number or a `bool`"
)]
pub trait IntoArgument {
    /// The operand.
    fn into_argument(self) -> Argument;
}

#[diagnostic::do_not_recommend]
impl<T: Into<Value>> IntoArgument for T {
    #[inline(always)]
    fn into_argument(self) -> Argument {
        Argument::Value(self.into())
    }
}

macro_rules! impl_immediates {
    ($($ty:ty => $variant:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl IntoArgument for $ty {
            fn into_argument(self) -> Argument {
                Argument::$variant(self.into())
            }
        }
    )*};
}

impl_immediates!(f32 => Float, f64 => Float, i32 => Int, u32 => Int, i64 => Int, bool => Bool);

impl EditState {
    /// Builds an operation that has a signature, after adapting its arguments to each other.
    #[track_caller]
    pub(crate) fn build_from_arguments(
        &mut self,
        op: Op,
        ty: Option<Type>,
        arguments: &[Argument],
    ) -> Value {
        let mut args: SmallVec<Value, 4> = arguments
            .iter()
            .map(|&argument| match argument {
                Argument::Value(value) => value,
                _ => self.intern_immediate(argument, arguments),
            })
            .collect();
        let ir = self.as_view();
        if args[1..]
            .iter()
            .any(|&arg| ir.get_type(arg) != ir.get_type(args[0]))
        {
            self.broadcast_scalars(op, &mut args);
        }
        if self.is_supervised() {
            self.check_operand_shapes(op, &args);
        }
        self.build_arithmetic(op, ty, &args)
    }

    pub(super) fn intern_immediate(&mut self, immediate: Argument, siblings: &[Argument]) -> Value {
        let ir = self.as_view();
        let find_type = |op: Op| {
            siblings.iter().find_map(|sibling| {
                let &Argument::Value(value) = sibling else {
                    return None;
                };
                Some(ir.globals.get_scalar_type(ir.get_type(value)))
                    .filter(|&ty| ir.globals.get_op(ty) == op)
            })
        };
        let float_type = find_type(Op::TypeFloat);
        let int_type = find_type(Op::TypeInt);
        let globals = self.get_globals_mut();
        match immediate {
            Argument::Value(value) => value,
            Argument::Bool(value) => globals.intern_bool(value).into(),
            Argument::Float(value) => {
                let ty = float_type.unwrap_or_else(|| globals.intern_float_type(32));
                globals.intern_float(ty, value).into()
            }
            Argument::Int(value) => {
                let ty = int_type.unwrap_or_else(|| globals.intern_int_type(32, value < 0));
                globals.intern_splat(ty, value as u64).into()
            }
        }
    }

    fn broadcast_scalars(&mut self, op: Op, args: &mut [Value]) {
        let Some(signature) = op.get_signature() else {
            return;
        };
        let ir = self.as_view();
        let count = args
            .iter()
            .filter_map(|&arg| ir.get_shape(arg))
            .map(|shape| shape.rows)
            .max()
            .unwrap_or(1);
        if count == 1 || !op.get_props().contains(Props::COMPONENTWISE) && op != Op::Select {
            return;
        }
        let needs_vector_condition =
            op == Op::Select && self.module.get_header().version < Version::V1_4;
        for (index, arg) in args.iter_mut().enumerate() {
            let is_scalar = self
                .as_view()
                .get_shape(*arg)
                .is_some_and(|shape| shape.rows == 1);
            if is_scalar && (needs_vector_condition || signature.is_full_width_operand(index)) {
                *arg = self.broadcast_scalar(*arg, count.into());
            }
        }
    }

    pub(super) fn broadcast_scalar(&mut self, scalar: Value, count: u32) -> Value {
        let element = self.as_view().get_type(scalar);
        require!(
            self.module
                .get_shape(element)
                .is_some_and(|shape| shape.rows == 1)
                && (1..=4).contains(&count),
            "only a scalar can be broadcast, and to at most 4 components"
        );
        if count == 1 {
            return scalar;
        }
        let ty = self.get_globals_mut().intern_vector_type(element, count);
        match self.as_view().get_bits(scalar) {
            Some(bits) => self.get_globals_mut().intern_splat(ty, bits).into(),
            None => self
                .insert(
                    Op::CompositeConstruct,
                    ty,
                    &[Operand::from(scalar); 4][..count as usize],
                )
                .into(),
        }
    }

    #[cold]
    fn check_operand_shapes(&self, op: Op, args: &[Value]) {
        let shapes: Option<SmallVec<Shape, 4>> = args
            .iter()
            .map(|&arg| self.as_view().get_shape(arg))
            .collect();
        // Operands are checked first, so the result shape is irrelevant.
        if let Some((signature, shapes)) = op.get_signature().zip(shapes)
            && let Err(error @ TypeError::Operand(..)) =
                signature.check_shapes(Shape::from_scalar(Scalar::Bool), &shapes)
        {
            reject_call(format_args!("cannot build {op}: {error}"));
        }
    }
}
