//! Extracts from any composite, and building structs, arrays and matrices.

use crate::analysis::components::{ComponentSource, is_vector, trace_component};
use crate::prelude::*;
use smallvec::SmallVec;

/// An insert into an aggregate with more elements is not rebuilt as a construct, which would be longer.
const MAX_REBUILT_ELEMENT_COUNT: u32 = 32;

/// An extract is traced through at most this many inserts, which keeps the pass linear.
const MAX_INSERT_CHAIN_LENGTH: u32 = 128;

type IndexPath = SmallVec<u32, 4>;

fn get_index_path(ir: View<'_>, instr: Instr) -> Option<IndexPath> {
    let first = if ir.get_op(instr) == Op::CompositeInsert {
        2
    } else {
        1
    };
    ir.get_operands(instr)[first..]
        .iter()
        .map(|index| index.as_literal())
        .collect()
}

/// Whether `construct` has one operand for each element. The operands of a vector construct may
/// instead be shorter vectors.
fn has_operand_per_element(ir: View<'_>, construct: Instr) -> bool {
    ir.globals.get_element_count(ir.get_type(construct))
        == Some(ir.get_operands(construct).len() as u32)
}

/// Traces `extract` to the origin of its element. A component is always extracted from its vector,
/// so that components of one vector are recognized.
#[helper]
pub fn simplify_extract(b: &mut Editor, extract: Instr) {
    let first = b.get_arg(extract, 0);
    let is_traceable = |def| {
        matches!(
            b.get_op(def),
            Op::CompositeConstruct
                | Op::CompositeInsert
                | Op::VectorShuffle
                | Op::CompositeExtract
                | Op::CopyLogical
        )
    };
    if b.get_operands(extract).len() == 2 && !first.as_instr().is_none_or(is_traceable) {
        return;
    }
    let Some(mut path) = get_index_path(b.as_view(), extract) else {
        return;
    };
    let length = path.len();
    let mut source = first;
    let mut depth = 0;
    while let Some(earlier_source) = trace_element(b, source, &mut path, b.get_type(extract)) {
        source = earlier_source;
        depth += 1;
        // Rewriting the extract now would enqueue it again, until the entire chain had been
        // searched.
        if depth > MAX_INSERT_CHAIN_LENGTH {
            return;
        }
    }
    if path.is_empty() {
        return b.replace_with(source);
    }
    let parent = path[..path.len() - 1]
        .iter()
        .try_fold(b.get_type(source), |ty, &index| {
            b.get_globals().get_element_type(ty, index)
        });
    let is_short_vector = |ty| {
        b.get_globals().get_op(ty) == Op::TypeVector && b.get_globals().get_shape(ty).is_some()
    };
    if path.len() > 1 && parent.is_some_and(is_short_vector) {
        source = b.extract(source, &path[..path.len() - 1]);
        path.drain(..path.len() - 1);
    }
    if source != first || path.len() != length {
        let indices = path.iter().map(|&index| Operand::from_small_literal(index));
        b.set_operands(
            extract,
            &[source.into()]
                .into_iter()
                .chain(indices)
                .collect::<SmallVec<Operand, 4>>(),
        );
    }
}

/// An earlier value that contains the element at `path` in `source`. Updates `path` to index it.
#[helper]
fn trace_element(
    b: &mut Editor,
    source: Value,
    path: &mut IndexPath,
    expected_type: Type,
) -> Option<Value> {
    let index = *path.first()?;
    if is_vector(b.as_view(), source) {
        let (value, component) =
            match trace_component(b.as_view(), source, index, None, &mut |_| {}).source {
                ComponentSource::Undef => (b.intern_undef(expected_type).into(), None),
                ComponentSource::Scalar(scalar) => (scalar, None),
                ComponentSource::Of(vector, component) => (
                    Some(vector).filter(|&vector| vector != source)?,
                    Some(component),
                ),
            };
        *path = component.into_iter().collect();
        return Some(value);
    }
    let Some(def) = source.as_instr() else {
        let element = b.get_constituent(source.as_constant()?, index)?;
        path.remove(0);
        return Some(element.into());
    };
    match def {
        CompositeConstruct(..) if has_operand_per_element(b.as_view(), def) => {
            b.get_operands(def).get(path.remove(0) as usize)?.as_value()
        }
        CompositeExtract(composite, ..) => {
            path.splice(0..0, get_index_path(b.as_view(), def)?);
            Some(composite)
        }
        CompositeInsert(element, composite, ..) => {
            let inserted_path = get_index_path(b.as_view(), def)?;
            if path.starts_with(&inserted_path) {
                path.drain(..inserted_path.len());
                return Some(element);
            }
            let is_indexed = b.get_globals().get_element_count(b.get_type(def)).is_some();
            (is_indexed && !inserted_path.starts_with(path)).then_some(composite)
        }
        CopyLogical(original) => {
            let source_type = path.iter().try_fold(b.get_type(original), |ty, &index| {
                b.get_globals().get_element_type(ty, index)
            });
            (source_type == Some(expected_type)).then_some(original)
        }
        _ => None,
    }
}

#[helper]
pub fn simplify_construct(b: &mut Editor, construct: Instr) {
    let ty = b.get_type(construct);
    if !has_operand_per_element(b.as_view(), construct) || b.get_operands(construct).is_empty() {
        return;
    }
    if b.iter_args(construct).all(|element| b.is_undef(element)) {
        b.replace_with(b.intern_undef(ty));
    } else if let Some(elements) = b
        .iter_args(construct)
        .map(Value::as_constant)
        .collect::<Option<SmallVec<Const, 8>>>()
    {
        if elements
            .iter()
            .all(|&element| !b.get_globals().is_specializable(element))
        {
            b.replace_with(b.intern_composite(ty, &elements));
        }
    } else if let Some(composite) = find_reassembled_source(b, construct) {
        b.replace_with(composite);
    }
}

/// The composite whose elements `construct` reassembles in order.
#[helper]
fn find_reassembled_source(b: &mut Editor, construct: Instr) -> Option<Value> {
    let ir = b.as_view();
    let first = ir.get_def_with_op(ir.get_arg(construct, 0), Op::CompositeExtract)?;
    let (_, prefix) = ir.get_operands(first).split_last()?;
    let is_extract_at_index = |(index, element): (usize, Value)| {
        let operands = ir
            .get_def_with_op(element, Op::CompositeExtract)
            .and_then(|extract| ir.body.get_operands(extract).split_last());
        operands.is_some_and(|(last, leading_operands)| {
            leading_operands == prefix && last.as_literal() == Some(index as u32)
        })
    };
    if !ir.iter_args(construct).enumerate().all(is_extract_at_index) {
        return None;
    }
    let composite = ir.get_arg(first, 0);
    let mut path = get_index_path(ir, first)?;
    path.pop();
    let source_type = path.iter().try_fold(ir.get_type(composite), |ty, &index| {
        ir.globals.get_element_type(ty, index)
    })?;
    let ty = ir.get_type(construct);
    let can_copy = ir.globals.get_header().version >= Version::V1_4
        && ir.globals.is_aggregate(ty)
        && is_logical_match(ir.globals, source_type, ty);
    let source = (source_type == ty || can_copy).then(|| {
        if path.is_empty() {
            composite
        } else {
            b.extract(composite, &path)
        }
    })?;
    Some(if source_type == ty {
        source
    } else {
        b.build_instr(Op::CopyLogical, ty, &[source.into()]).into()
    })
}

/// Whether two aggregates, whose direct elements have the same types, match as `CopyLogical` requires.
fn is_logical_match(globals: &Globals, first: Type, second: Type) -> bool {
    globals.get_op(first) == globals.get_op(second)
        && globals.get_operands(first) == globals.get_operands(second)
}

#[helper]
pub fn simplify_insert(b: &mut Editor, insert: Instr) {
    let element = b.get_arg(insert, 0);
    let composite = b.get_arg(insert, 1);
    let ty = b.get_type(insert);
    let (Some(path), Some(count)) = (
        get_index_path(b.as_view(), insert),
        b.get_globals().get_element_count(ty),
    ) else {
        return;
    };
    let is_reinserted = matches!(element, extract @ CompositeExtract(from, ..) if from == composite
        && get_index_path(b.as_view(), extract).as_ref() == Some(&path));
    if is_reinserted || b.is_undef(element) {
        return b.replace_with(composite);
    }
    let earlier = composite
        .as_instr()
        .filter(|&def| b.get_op(def) == Op::CompositeInsert);
    if let Some(earlier) = earlier.filter(|&earlier| {
        get_index_path(b.as_view(), earlier)
            .is_some_and(|inserted_path| inserted_path.starts_with(&path))
    }) {
        return b.set_operand(insert, 1, b.get_arg(earlier, 1));
    }
    if count > MAX_REBUILT_ELEMENT_COUNT || path.first().is_none_or(|&index| index >= count) {
        return;
    }
    let elements: Option<SmallVec<Value, 8>> = match composite.as_constant() {
        Some(constant) => (0..count)
            .map(|index| b.get_constituent(constant, index).map(Value::from))
            .collect(),
        None => (b
            .get_def_with_op(composite, Op::CompositeConstruct)
            .filter(|&construct| has_operand_per_element(b.as_view(), construct)))
        .map(|construct| b.iter_args(construct).collect()),
    };
    let Some(mut elements) = elements else { return };
    let changed = &mut elements[path[0] as usize];
    if path.len() == 1 {
        *changed = element;
    } else if composite
        .as_instr()
        .is_none_or(|construct| b.get_single_user(construct).is_some())
    {
        *changed = b.insert(*changed, &path[1..], element);
    } else {
        return;
    }
    b.replace_with(b.construct(ty, &elements));
}
