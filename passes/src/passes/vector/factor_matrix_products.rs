use crate::analysis::cost::get_machine_cost;
use crate::prelude::*;
use smallvec::SmallVec;

/// Applies a matrix once to a linear combination instead of to each term: `(A * x) * s + A * y`
/// becomes `A * (x * s + y)`. Compilers that expand matrix products into columns produce this
/// pattern.
#[function_pass(matches(MatrixTimesVector), function_local)]
pub fn factor_matrix_products(b: &mut Editor) {
    let regions = find_regions(b.as_view());
    let mut preimages = Table::<Instr, Option<Value>>::default();
    for region in regions {
        let exits = find_exits(b.as_view(), &region);
        if is_profitable(b.as_view(), &region, &exits) {
            factor_region(b, &region, &exits, &mut preimages);
        }
    }
}

/// A region has at most this many instructions: three 4×4 products, column by column.
const MAX_REGION_SIZE: usize = 96;

/// Connected instructions of one block, each after its operands, whose results are all `A * x` for
/// one matrix `A` and some preimage `x`. The first is a product with `A`.
type Region = SmallVec<Instr, 8>;

/// Returns the number of leading operands in which `instr` is linear.
fn count_linear_operands(ir: View<'_>, instr: Instr) -> usize {
    match ir.get_op(instr) {
        Op::VectorTimesScalar | Op::MatrixTimesVector => 1,
        Op::FAdd | Op::FSub => 2,
        Op::CompositeConstruct if ir.globals.get_op(ir.get_type(instr)) == Op::TypeMatrix => {
            ir.get_operands(instr).len()
        }
        _ => 0,
    }
}

fn find_regions(ir: View<'_>) -> Vec<Region> {
    let mut regions: Vec<Region> = Vec::new();
    let mut region_indices = Table::<Instr, Option<u32>>::default();
    for block in ir.iter_all_blocks() {
        for instr in ir.instrs(block) {
            let operand_count = count_linear_operands(ir, instr);
            if operand_count == 0 || !ir.can_reassociate(instr) {
                continue;
            }
            let get_region_index = |arg: Value| {
                let def = arg.as_instr().filter(|&def| ir.block_of(def) == block)?;
                Some(region_indices.get_or_default(def)? as usize)
            };
            let operand_regions: Option<SmallVec<usize, 4>> = ir
                .iter_args(instr)
                .take(operand_count)
                .map(get_region_index)
                .collect();
            let index = match operand_regions {
                Some(indices) => merge_regions(ir, &mut regions, &mut region_indices, &indices),
                None if ir.get_op(instr) == Op::MatrixTimesVector => {
                    regions.push(Region::new());
                    Some(regions.len() - 1)
                }
                None => None,
            };
            if let Some(index) = index {
                regions[index].push(instr);
                *region_indices.entry(instr) = Some(index as u32);
            }
        }
    }
    regions.retain(|region| region.len() > 2);
    regions
}

/// Merges the regions at `indices` into the first, if they have one matrix, and returns its index.
fn merge_regions(
    ir: View<'_>,
    regions: &mut [Region],
    region_indices: &mut Table<Instr, Option<u32>>,
    indices: &[usize],
) -> Option<usize> {
    let target = indices[0];
    let can_merge = |&index: &usize| {
        get_matrix(ir, &regions[index]) == get_matrix(ir, &regions[target])
            && regions[index].len() < MAX_REGION_SIZE
    };
    if !indices.iter().all(can_merge) {
        return None;
    }
    for &index in indices.iter().filter(|&&index| index != target) {
        for instr in std::mem::take(&mut regions[index]) {
            region_indices[instr] = Some(target as u32);
            regions[target].push(instr);
        }
    }
    Some(target)
}

fn get_matrix(ir: View<'_>, region: &Region) -> Value {
    ir.get_arg(region[0], 0)
}

fn is_matrix_product(ir: View<'_>, region: &Region, instr: Instr) -> bool {
    ir.get_op(instr) == Op::MatrixTimesVector && ir.get_arg(instr, 0) == get_matrix(ir, region)
}

/// The instructions whose results are still needed once the region works on preimages.
fn find_exits(ir: View<'_>, region: &Region) -> Region {
    let is_external = |used: Use| {
        !region.contains(&used.user) || used.position >= count_linear_operands(ir, used.user)
    };
    region
        .iter()
        .copied()
        .filter(|&instr| ir.iter_uses(instr).any(is_external))
        .collect()
}

fn is_profitable(ir: View<'_>, region: &Region, exits: &Region) -> bool {
    let Some(matrix) = ir.get_shape(get_matrix(ir, region)) else {
        return false;
    };
    let mut old_cost = 0;
    let mut new_cost = 0;
    for &instr in region {
        old_cost += get_machine_cost(ir, instr);
        if !is_matrix_product(ir, region, instr) {
            new_cost +=
                get_machine_cost(ir, instr) * u32::from(matrix.columns) / u32::from(matrix.rows);
        }
    }
    for &exit in exits {
        let column_count = ir.get_shape(exit).map_or(1, |shape| shape.columns);
        new_cost += matrix.get_component_count() as u32 * u32::from(column_count);
    }
    new_cost < old_cost
        && exits.len()
            < region
                .iter()
                .filter(|&&instr| is_matrix_product(ir, region, instr))
                .count()
}

#[helper]
fn factor_region(
    b: &mut Editor,
    region: &Region,
    exits: &Region,
    preimages: &mut Table<Instr, Option<Value>>,
) {
    let matrix = get_matrix(b.as_view(), region);
    let vector_type = b.get_type(b.get_arg(region[0], 1));
    let mut replacements: SmallVec<(Instr, Value), 4> = SmallVec::new();
    for &instr in region {
        if is_matrix_product(b.as_view(), region, instr) {
            *preimages.entry(instr) = Some(b.get_arg(instr, 1));
            continue;
        }
        let mut operands: SmallVec<Operand, 4> = b.get_operands(instr).into();
        for operand in &mut operands[..count_linear_operands(b.as_view(), instr)] {
            let preimage = operand
                .as_instr()
                .and_then(|def| preimages.get_or_default(def));
            *operand = preimage
                .expect("a linear operand is earlier in the region")
                .into();
        }
        let is_matrix = b.get_op(instr) == Op::CompositeConstruct;
        let column_count = Operand::from_small_literal(operands.len() as u32);
        let ty = if is_matrix {
            b.intern_type(Op::TypeMatrix, &[vector_type.into(), column_count])
        } else {
            vector_type
        };
        b.set_cursor_at(instr);
        let preimage = b.build_instr(b.get_op(instr), ty, &operands);
        *preimages.entry(instr) = Some(preimage.into());
        if exits.contains(&instr) {
            let op = if is_matrix {
                Op::MatrixTimesMatrix
            } else {
                Op::MatrixTimesVector
            };
            replacements.push((
                instr,
                b.build_instr(op, b.get_type(instr), &[matrix.into(), preimage.into()])
                    .into(),
            ));
        }
    }
    for (instr, replacement) in replacements {
        b.replace_uses(instr, replacement);
    }
    for &instr in region.iter().rev() {
        if !b.is_used(instr) {
            b.remove(instr);
        }
    }
}
