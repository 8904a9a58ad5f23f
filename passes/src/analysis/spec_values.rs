//! Values for specialization constants.

use crate::manager::PassError;

use crate::prelude::*;
use std::collections::BTreeMap;
use std::str::FromStr;

/// The value of one specialization constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpecValue {
    /// For a boolean.
    Bool(bool),
    /// For an integer that can represent it, or for a float.
    Integer(i128),
    /// For a float, which takes the nearest value.
    Float(f64),
    /// For any type: the bits, as in `VkSpecializationInfo`.
    Bits(u64),
}

/// Values by `SpecId`. Ids that a module lacks are ignored, as Vulkan ignores them.
///
/// As text it is pairs such as `1:4 2:true 3:0.5 4:0xff`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpecValues(BTreeMap<u32, SpecValue>);

/// Why a module cannot be specialized.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SpecError {
    /// A word of the text is not `ID:VALUE`.
    #[error("`{}` is not an id and a value, such as `1:4`, `2:true` or `3:0.5`", .0.escape_debug())]
    Syntax(String),
    /// The text contains an id twice.
    #[error("specialization constant {0} is given twice")]
    Repeated(u32),
    /// A value does not fit its constant.
    #[error("the value for specialization constant {id} does not fit its type, {ty}")]
    #[allow(missing_docs)]
    Unfit { id: u32, ty: String },
    /// The values make the module invalid, or a pass failed.
    #[error(transparent)]
    Pass(#[from] PassError),
    /// The target environment of the options does not accept the module.
    #[error("{0}")]
    TargetEnv(String),
}

impl SpecValues {
    /// These values, with `value` for `id`.
    #[must_use]
    pub fn with(mut self, id: u32, value: SpecValue) -> Self {
        self.0.insert(id, value);
        self
    }

    /// The value for an id.
    pub fn get(&self, id: u32) -> Option<SpecValue> {
        self.0.get(&id).copied()
    }

    /// Each constant of a module that has a value here, with the bits of that value.
    pub fn resolve(&self, globals: &Globals) -> Result<Vec<(Const, u64)>, SpecError> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let resolved = globals
            .iter_decls()
            .filter(|&decl| globals.get_op(decl) == Op::SpecConstant)
            .filter_map(|decl| {
                let id = globals.get_decoration_word(decl, None, Decoration::SpecId)?;
                let constant = globals.get_decl_operand(decl).as_constant()?;
                let kind = globals.get_type_kind(globals.get_type(decl));
                let bits = self.get(id)?.to_bits(kind).ok_or_else(|| SpecError::Unfit {
                    id,
                    ty: format_type(kind),
                });
                Some(bits.map(|bits| (constant, bits)))
            });
        resolved.collect()
    }
}

impl SpecValue {
    fn to_bits(self, kind: TypeKind) -> Option<u64> {
        let encode_float = |bits, value: f64| {
            let component =
                matches!(bits, 16 | 32 | 64).then(|| ScalarValue::from_float(bits, value))?;
            (component.to_float().is_finite() || !value.is_finite()).then_some(component.bits)
        };
        match (self, kind) {
            (Self::Bits(bits), TypeKind::Bool) => Some((bits != 0).into()),
            (Self::Bits(bits), _) => Some(bits),
            (Self::Bool(value), TypeKind::Bool) => Some(value.into()),
            (Self::Integer(value), TypeKind::Int { bits, signed }) => {
                let minimum = if signed { -(1 << (bits - 1)) } else { 0 };
                (minimum..minimum + (1 << bits))
                    .contains(&value)
                    .then_some(value as u64)
            }
            (Self::Integer(value), TypeKind::Float { bits }) => encode_float(bits, value as f64),
            (Self::Float(value), TypeKind::Float { bits }) => encode_float(bits, value),
            _ => None,
        }
    }
}

fn format_type(kind: TypeKind) -> String {
    match kind {
        TypeKind::Int { bits, signed } => format!("{}{bits}", if signed { 'i' } else { 'u' }),
        TypeKind::Float { bits } => format!("f{bits}"),
        TypeKind::Bool => "bool".into(),
        _ => "a float that is not IEEE 754".into(),
    }
}

impl FromStr for SpecValues {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let parse_value = |text: &str| match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16).map(SpecValue::Bits).ok(),
            None => (text.parse().map(SpecValue::Bool).ok())
                .or(text.parse().map(SpecValue::Integer).ok())
                .or(text.parse().map(SpecValue::Float).ok()),
        };
        text.split_whitespace()
            .try_fold(Self::default(), |values, pair| {
                let parsed = pair
                    .split_once(':')
                    .and_then(|(id, text)| id.parse().ok().zip(parse_value(text)));
                let (id, value) = parsed.ok_or_else(|| SpecError::Syntax(pair.into()))?;
                if values.get(id).is_some() {
                    Err(SpecError::Repeated(id))
                } else {
                    Ok(values.with(id, value))
                }
            })
    }
}
