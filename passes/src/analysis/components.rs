//! Tracing each component of a vector to its origin.

use crate::prelude::*;

/// How many instructions one trace visits at most, which keeps long chains linear.
pub const MAX_TRACE_DEPTH: usize = 64;

/// The origin of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComponentSource {
    /// An undefined value.
    Undef,
    /// A scalar, constant or not, that is not extracted from a vector.
    Scalar(Value),
    /// A component of a vector that is not assembled from other values.
    Of(Value, u32),
}

/// The result of tracing one component.
#[derive(Clone, Copy, Debug)]
pub struct TracedComponent {
    /// The origin of the component.
    pub source: ComponentSource,
    /// An existing extract whose result is the component.
    pub extract: Option<Instr>,
}

/// Traces a component of the vector or scalar `value` back to its origin, or to `stop`. Calls
/// `visit` on each instruction that it traces through.
pub fn trace_component(
    ir: View<'_>,
    mut value: Value,
    mut component: u32,
    stop: Option<Value>,
    visit: &mut impl FnMut(Instr),
) -> TracedComponent {
    let get_component_count = |value| {
        ir.get_shape(value)
            .filter(|shape| shape.columns == 1)
            .map_or(0, |shape| u32::from(shape.rows))
    };
    let mut extract = None;
    for _ in 0..MAX_TRACE_DEPTH {
        if Some(value) == stop {
            break;
        }
        let Some(def) = value.as_instr() else {
            break;
        };
        let previous = match (ir.get_op(def), ir.get_operands(def)) {
            (Op::CompositeExtract, [_, index]) if get_component_count(ir.get_arg(def, 0)) > 1 => {
                extract = extract.or(Some(def));
                index.as_literal().map(|index| (ir.get_arg(def, 0), index))
            }
            (Op::CompositeInsert, [_, _, index]) if index.as_literal() == Some(component) => {
                Some((ir.get_arg(def, 0), 0))
            }
            (Op::CompositeInsert, [_, _, _]) => Some((ir.get_arg(def, 1), component)),
            (Op::VectorShuffle, [_, _, selectors @ ..]) => {
                match selectors
                    .get(component as usize)
                    .and_then(|selector| selector.as_literal())
                {
                    Some(u32::MAX) => {
                        return TracedComponent {
                            source: ComponentSource::Undef,
                            extract: None,
                        };
                    }
                    selector => selector.and_then(|selector| {
                        locate_component(ir.iter_args(def), selector, get_component_count)
                    }),
                }
            }
            (Op::CompositeConstruct, _) => {
                locate_component(ir.iter_args(def), component, get_component_count)
            }
            _ => None,
        };
        let Some(previous) = previous else { break };
        visit(def);
        (value, component) = previous;
    }
    if let Some(constant) = value.as_constant()
        && matches!(
            ir.globals.get_op(constant),
            Op::ConstantComposite | Op::SpecConstantComposite
        )
        // SPIRV-Cross declares no name for the constituents of `WorkgroupSize`.
&& !(ir.globals.is_specializable(constant) && ir.globals.is_decorated(constant, Decoration::BuiltIn))
&& let Some(constituent) = ir
            .globals
            .get_operands(constant)
            .get(component as usize)
            .and_then(|constituent| constituent.as_value())
    {
        value = constituent;
    }
    let source = match get_component_count(value) {
        _ if ir.is_undef(value) => ComponentSource::Undef,
        1 => ComponentSource::Scalar(value),
        _ => ComponentSource::Of(value, component),
    };
    TracedComponent { source, extract }
}

/// The value among `constituents` that contains component `component` of their concatenation, and the index
/// of the component in that value.
fn locate_component(
    constituents: impl Iterator<Item = Value>,
    mut component: u32,
    get_component_count: impl Fn(Value) -> u32,
) -> Option<(Value, u32)> {
    for constituent in constituents {
        match get_component_count(constituent) {
            0 => return None,
            count if component < count => return Some((constituent, component)),
            count => component -= count,
        }
    }
    None
}

/// Whether a value is a vector of two to four numbers or booleans.
pub fn is_vector(ir: View<'_>, value: impl Into<Value>) -> bool {
    ir.get_shape(value)
        .is_some_and(|shape| shape.rows > 1 && shape.columns == 1)
}

/// Whether an instruction is componentwise, and is valid with more or fewer components.
pub fn is_componentwise(ir: View<'_>, instr: Instr) -> bool {
    let op = ir.get_op(instr);
    let is_scalar_or_vector = |value: Value| {
        ir.get_shape(value).is_some_and(|shape| shape.columns == 1)
            && can_compute_with(ir.globals, ir.get_type(value))
    };
    let is_componentwise = op.get_kind() == Kind::Alu
        && op.get_props().contains(Props::COMPONENTWISE)
        || op == Op::VectorTimesScalar
        || op == Op::Bitcast
            && ir.get_shape(instr).map(|shape| shape.rows)
                == ir.get_shape(ir.get_arg(instr, 0)).map(|shape| shape.rows);
    is_componentwise
        && is_scalar_or_vector(instr.into())
        && ir.iter_args(instr).all(is_scalar_or_vector)
        && !ir.globals.has_decorations(ir.get_annotations(instr))
}

/// Whether the module supports arithmetic on `ty`. If it can only load, store and convert a narrow
/// type, it must not have constants, phis or shuffles of that type.
pub fn can_compute_with(globals: &Globals, ty: Type) -> bool {
    globals
        .get_shape(ty)
        .is_none_or(|shape| globals.get_header().has_arithmetic(shape.scalar))
}

/// Returns the scalar that all components of `vector` equal, if there is one.
pub fn find_splat_scalar(ir: View<'_>, vector: impl Into<Value>) -> Option<Value> {
    let vector = vector.into();
    let rows = ir
        .get_shape(vector)
        .filter(|shape| shape.rows > 1 && shape.columns == 1)?
        .rows;
    let constituents = match vector.as_constant() {
        Some(constant) if ir.globals.get_op(constant) == Op::ConstantComposite => {
            ir.globals.get_operands(constant)
        }
        None if let Some(instr) = vector.as_instr()
            && ir.get_op(instr) == Op::CompositeConstruct =>
        {
            ir.get_operands(instr)
        }
        _ => return None,
    };
    (constituents.len() == usize::from(rows)
        && constituents
            .iter()
            .all(|constituent| *constituent == constituents[0]))
    .then(|| constituents[0].as_value())?
}
