//! Splitting and lowering of `CopyMemory`.

use crate::deref::{
    Alias, Path, build_aligned_load, build_aligned_store, compare, follow, remove_deref_if_dead,
};
use crate::prelude::*;

/// The maximum number of elements that a copy with wildcards may expand to, since each is emitted
/// separately.
pub const MAX_COPY_ELEMENT_COUNT: u32 = 4096;

/// Whether an elementwise copy from `source` to `target` is equivalent to one whole copy, and
/// within the size limit.
pub fn can_split_copy(ir: View<'_>, target: Value, source: Value) -> bool {
    let is_within_size_limit = |pointer| {
        let ty = ir
            .get_pointee_type(pointer)
            .filter(|&ty| !has_descriptors(ir, pointer, ty));
        ty.is_some_and(|ty| {
            deduct_element_count(ir.globals, ty, 1, &mut { MAX_COPY_ELEMENT_COUNT }).is_some()
        })
    };
    // Only buffers can overlap partially.
    let is_invocation_private =
        |pointer| (Modes::FUNCTION | Modes::PRIVATE).contains(ir.get_modes(pointer));
    is_within_size_limit(target)
        && is_within_size_limit(source)
        && (is_invocation_private(target) || compare(ir, target, source) != Alias::May)
}

fn has_descriptors(ir: View<'_>, pointer: Value, ty: Type) -> bool {
    let is_bound = ir.get_modes(pointer).intersects(Modes::SSBO | Modes::UBO)
        && ir.get_def_op(pointer) == Op::DerefVar;
    !ir.globals.is_non_opaque_type(ty) || is_bound && ir.globals.get_op(ty) == Op::TypeArray
}

/// Subtracts `multiplier` times the number of scalars, vectors and matrices in `ty` from `budget`.
/// Returns `None` if that exceeds `budget` or an array's length is unknown.
pub fn deduct_element_count(
    globals: &Globals,
    ty: Type,
    multiplier: u32,
    budget: &mut u32,
) -> Option<()> {
    match globals.get_type_kind(ty) {
        TypeKind::Struct {
            members: members @ 1..,
        } => (0..members).try_for_each(|member| {
            deduct_element_count(
                globals,
                globals.get_element_type(ty, member)?,
                multiplier,
                budget,
            )
        }),
        TypeKind::Array { element, .. } => deduct_element_count(
            globals,
            element,
            multiplier.checked_mul(globals.get_element_count(ty)?.max(1))?,
            budget,
        ),
        _ => budget
            .checked_sub(multiplier)
            .map(|remaining| *budget = remaining),
    }
}

/// The maximum number of elements that the wildcards of one copy may expand to, which bounds the
/// code growth.
const MAX_WILDCARD_ELEMENT_COUNT: usize = 1 << 16;

/// Replaces a copy with one load and one store for each element that its wildcards expand to.
#[helper]
pub fn lower_copy(b: &mut Editor, copy: Instr) -> Result<(), Diagnostic> {
    let mut target = b.get_arg(copy, 0);
    let mut source = b.get_arg(copy, 1);
    let [store_operands, load_operands] = b.as_view().split_copy_access(copy);
    // A trailing wildcard copies the whole array.
    while let (Some(to), Some(from)) = (
        b.get_def_with_op(target, Op::DerefWildcard),
        b.get_def_with_op(source, Op::DerefWildcard),
    ) && b.get_pointee_type(b.get_arg(to, 0)) == b.get_pointee_type(b.get_arg(from, 0))
    {
        target = b.get_arg(to, 0);
        source = b.get_arg(from, 0);
    }
    let targets = expand_wildcards(b, target)?;
    let sources = expand_wildcards(b, source)?;
    let is_unexpanded = (targets[0], sources[0]) == (b.get_arg(copy, 0), b.get_arg(copy, 1));
    if is_unexpanded {
        let ty = b
            .get_pointee_type(source)
            .or(b.get_pointee_type(target))
            .ok_or("a copy between two untyped pointers has no type to load")?;
        let value = b.build_instr(
            Op::Load,
            ty,
            &[&[source.into()], &load_operands[..]].concat(),
        );
        b.build_instr(
            Op::Store,
            Type::VOID,
            &[&[target.into(), value.into()], &store_operands[..]].concat(),
        );
    } else {
        let values: Vec<Value> = sources
            .into_iter()
            .map(|source| build_aligned_load(b, source))
            .collect();
        targets
            .into_iter()
            .zip(values)
            .for_each(|(target, value)| _ = build_aligned_store(b, target, value));
    }
    b.remove(copy);
    remove_deref_if_dead(b, b.get_arg(copy, 0));
    remove_deref_if_dead(b, b.get_arg(copy, 1));
    Ok(())
}

/// Builds every deref that the wildcards of `pattern` expand to.
#[helper]
fn expand_wildcards(b: &mut Editor, pattern: Value) -> Result<Vec<Value>, Diagnostic> {
    let links = Path::from_pointer(b.as_view(), pattern).links;
    let Some(first) = links
        .iter()
        .position(|&link| b.get_op(link) == Op::DerefWildcard)
    else {
        return Ok(vec![pattern]);
    };
    let mut derefs = vec![b.get_arg(links[first], 0)];
    for &link in &links[first..] {
        if b.get_op(link) != Op::DerefWildcard {
            derefs
                .iter_mut()
                .for_each(|deref| *deref = follow(b, *deref, link));
            continue;
        }
        let count = b
            .get_pointee_type(derefs[0])
            .and_then(|array| b.get_globals().get_element_count(array))
            .unwrap_or(0);
        if !(1..=MAX_WILDCARD_ELEMENT_COUNT).contains(&derefs.len().saturating_mul(count as usize))
        {
            return Err(format!(
                "wildcards must expand to a known number of elements, at most {MAX_WILDCARD_ELEMENT_COUNT}"
            )
            .into());
        }
        let pairs = derefs
            .iter()
            .flat_map(|&array| (0..count).map(move |index| (array, index)));
        derefs = pairs
            .map(|(array, index)| b.deref_constituent(array, index))
            .collect();
    }
    Ok(derefs)
}

/// Converts `value` to `ty`, which matches its type logically, element by element. The validator's limit on the
/// nesting of types bounds the recursion.
#[helper]
pub fn rebuild_with_type(b: &mut Editor, value: Value, ty: Type) -> Value {
    if b.get_type(value) == ty {
        return value;
    }
    let mut elements = Vec::new();
    for index in 0..b.get_globals().get_element_count(ty).unwrap_or(0) {
        let element_type = b
            .get_globals()
            .get_element_type(ty, index)
            .expect("the index is below the element count");
        elements.push(rebuild_with_type(
            b,
            b.extract(value, &[index]),
            element_type,
        ));
    }
    b.construct(ty, &elements)
}
