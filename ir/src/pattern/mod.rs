//! The tests that instruction patterns expand to.
//!
//! Each takes a view and a [`Subject`], and returns `None` if the pattern does not match.

use crate::edit::Editor;
use crate::effects::Contract;
use crate::ir::{Block, Const, CustomIntrinsic, Func, Inspect, Instr, Operand, Value, Var, View};
use shadewright_ops::{Kind, Op, Scalar, ScalarValue};
use smallvec::SmallVec;

/// A value that a pattern can be matched against.
#[diagnostic::on_unimplemented(
    message = "an instruction pattern cannot match a `{Self}`",
    label = "expected an `Instr`, a `Value`, a `Const` or an `Operand`"
)]
pub trait Subject: Copy {
    /// The subject as an operand.
    fn to_operand(self) -> Operand;
}

macro_rules! impl_subject {
    ($($ty:ty)*) => {$(
        impl Subject for $ty {
            #[inline(always)]
            fn to_operand(self) -> Operand {
                self.into()
            }
        }
    )*};
}

impl_subject!(Instr Value Const Operand);

impl<T: Subject> Subject for &T {
    #[inline(always)]
    fn to_operand(self) -> Operand {
        (*self).to_operand()
    }
}

macro_rules! define_matchers {
    ($($name:ident: $method:ident -> $ty:ty;)*) => {$(
        #[doc = concat!("The subject, if it is a [`", stringify!($ty), "`].")]
        #[inline(always)]
        pub fn $name(_: View<'_>, subject: impl Subject) -> Option<$ty> {
            subject.to_operand().$method()
        }
    )*};
}

define_matchers! {
    match_instr: as_instr -> Instr;
    match_value: as_value -> Value;
    match_var: as_var -> Var;
    match_func: as_func -> Func;
    match_block: as_block -> Block;
}

/// The subject as an operand of any kind.
#[inline(always)]
pub fn match_operand(_: View<'_>, subject: impl Subject) -> Option<Operand> {
    Some(subject.to_operand())
}

/// The word of a literal.
#[inline]
pub fn match_literal(ir: View<'_>, subject: impl Subject) -> Option<u32> {
    ir.globals.get_literal_word(subject.to_operand())
}

/// The subject, if it is an instruction with this opcode.
#[inline(always)]
pub fn match_op(ir: View<'_>, subject: impl Subject, op: Op) -> Option<Instr> {
    match_instr(ir, subject).filter(|&instr| ir.get_op(instr) == op)
}

/// The subject, if it is an instruction of this kind.
#[inline]
pub fn match_kind(ir: View<'_>, subject: impl Subject, kind: Kind) -> Option<Instr> {
    match_instr(ir, subject).filter(|&instr| ir.get_op(instr).get_kind() == kind)
}

/// The operands, if there are exactly `N`.
#[inline(always)]
pub fn match_operands<const N: usize>(ir: View<'_>, instr: Instr) -> Option<[Operand; N]> {
    ir.get_operands(instr).try_into().ok()
}

/// The first `N` operands.
#[inline(always)]
pub fn match_first_operands<const N: usize>(ir: View<'_>, instr: Instr) -> Option<[Operand; N]> {
    ir.get_operands(instr).first_chunk().copied()
}

/// The operands from `start_index` on. They are copied, so the result does not borrow the editor.
#[inline]
pub fn match_remaining_operands(
    ir: View<'_>,
    instr: Instr,
    start_index: usize,
) -> Option<SmallVec<Operand, 8>> {
    ir.get_operands(instr)
        .get(start_index..)
        .map(SmallVec::from)
}

/// A constant or a specialization constant.
#[inline]
pub fn match_load_const(ir: View<'_>, subject: impl Subject) -> Option<Const> {
    subject
        .to_operand()
        .as_constant()
        .filter(|&constant| ir.globals.get_op(constant) != Op::Undef)
}

/// A constant that no specialization changes.
#[inline]
pub fn match_const(ir: View<'_>, subject: impl Subject) -> Option<Const> {
    match_load_const(ir, subject).filter(|&constant| !ir.globals.is_specializable(constant))
}

/// An undef.
#[inline]
pub fn match_undef(ir: View<'_>, subject: impl Subject) -> Option<Const> {
    subject
        .to_operand()
        .as_constant()
        .filter(|&constant| ir.globals.get_op(constant) == Op::Undef)
}

/// The value of a scalar constant, or of every component of a vector constant.
#[inline]
fn match_splat(ir: View<'_>, subject: impl Subject) -> Option<ScalarValue> {
    get_splat_value(ir, subject.to_operand().as_constant()?)
}

fn get_splat_value(ir: View<'_>, constant: Const) -> Option<ScalarValue> {
    let bits = ir.globals.get_splat_bits(constant)?;
    Some(ScalarValue::new(ir.get_shape(constant)?.scalar, bits))
}

/// An integer constant or splat, zero-extended.
#[inline]
pub fn match_uint(ir: View<'_>, subject: impl Subject) -> Option<u64> {
    match_splat(ir, subject)
        .filter(|component| matches!(component.scalar, Scalar::Int(_)))
        .map(|component| component.bits)
}

/// An integer constant or splat, sign-extended.
#[inline]
pub fn match_sint(ir: View<'_>, subject: impl Subject) -> Option<i64> {
    match_splat(ir, subject)
        .filter(|component| matches!(component.scalar, Scalar::Int(_)))
        .map(ScalarValue::to_signed)
}

/// A float constant or splat.
#[inline]
pub fn match_float(ir: View<'_>, subject: impl Subject) -> Option<f64> {
    match_splat(ir, subject)
        .filter(|component| matches!(component.scalar, Scalar::Float(_)))
        .map(ScalarValue::to_float)
}

/// A boolean constant or splat.
#[inline]
pub fn match_bool(ir: View<'_>, subject: impl Subject) -> Option<bool> {
    match_splat(ir, subject)
        .filter(|component| component.scalar == Scalar::Bool)
        .map(|component| component.bits != 0)
}

/// Whether the subject is a constant or splat equal to `number`, interpreted as signed, unsigned or
/// float.
#[inline]
pub fn is_integer(ir: View<'_>, subject: impl Subject, number: i128) -> bool {
    match_splat(ir, subject).is_some_and(|component| match component.scalar {
        Scalar::Int(_) => {
            i128::from(component.bits) == number || i128::from(component.to_signed()) == number
        }
        Scalar::Float(_) => component.to_float().to_bits() == (number as f64).to_bits(),
        Scalar::Bool => false,
    })
}

/// Whether the subject is a float constant or splat of the nearest value to `number`. `0.0` and
/// `-0.0` differ.
#[inline]
pub fn is_float(ir: View<'_>, subject: impl Subject, number: f64) -> bool {
    match_splat(ir, subject).is_some_and(
        |component| matches!(component.scalar, Scalar::Float(bits) if ScalarValue::from_float(bits, number).bits == component.bits),
    )
}

/// The subject, if it is a custom intrinsic.
#[inline]
pub fn match_custom(ir: View<'_>, subject: impl Subject) -> Option<Instr> {
    match_instr(ir, subject).filter(|&instr| CustomIntrinsic::OPS.contains(&ir.get_op(instr)))
}

/// Whether `name`, the first operand of a custom intrinsic, is that of `intrinsic`.
pub fn is_intrinsic(ir: View<'_>, name: Operand, intrinsic: &CustomIntrinsic) -> bool {
    intrinsic.has_name(ir.globals, name)
}

/// Whether the running pass may match `instr` in a pattern that starts at `root`. An `inexact` pass
/// does not match protected operations.
#[inline(always)]
pub fn accept_match<C: Contract>(b: &Editor<'_, C>, root: Instr, instr: Instr) -> bool {
    b.state.accept_match(root, instr)
}
