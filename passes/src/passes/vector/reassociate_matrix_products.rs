use crate::analysis::cost::get_machine_cost;
use crate::prelude::*;
use smallvec::SmallVec;

/// Turns `(A * B) * v` into `A * (B * v)`, and `v * (A * B)` into `(v * A) * B`, where that has a
/// lower machine cost: for 4×4 matrices, 32 multiplications instead of 80.
#[function_pass(matches(MatrixTimesMatrix), function_local)]
pub fn reassociate_matrix_products(b: &mut Editor, index: &BlockIndex) {
    // In reverse, so that an outer product has become vector products when its operand is visited.
    for &block in index.order().iter().rev() {
        let mut cursor = InstrCursor::at_end(b.as_view(), block);
        while let Some(product) = cursor.retreat(b.as_view()) {
            if let MatrixTimesMatrix(left, right) = product
                && is_profitable(b.as_view(), index, product)
            {
                for user in b.iter_users(product).collect::<SmallVec<Instr, 4>>() {
                    b.set_cursor_at(user);
                    match user {
                        MatrixTimesVector(_, vector) => b.replace_with(
                            b.matrix_times_vector(left, b.matrix_times_vector(right, vector)),
                        ),
                        VectorTimesMatrix(vector, _) => b.replace_with(
                            b.vector_times_matrix(b.vector_times_matrix(vector, left), right),
                        ),
                        _ => unreachable!("every user is a product with a vector"),
                    }
                }
                b.remove(product);
            }
        }
    }
}

/// Whether all users are vector products in the same loop, which together cost less on the factors.
fn is_profitable(ir: View<'_>, index: &BlockIndex, product: Instr) -> bool {
    let get_loop = |instr| index.get_innermost_loop(ir.block_of(instr));
    let get_size = |matrix: Value| {
        ir.get_shape(matrix)
            .map_or(0, |shape| shape.get_component_count() as u32)
    };
    // A valid product can have long vectors or other floats, for which the builder infers no type.
    let has_shapes = |instr: Instr| {
        ir.get_shape(instr).is_some() && ir.iter_args(instr).all(|arg| ir.get_shape(arg).is_some())
    };
    if !has_shapes(product) || !ir.iter_users(product).all(has_shapes) {
        return false;
    }
    let mut old_cost = get_machine_cost(ir, product);
    let mut new_cost = 0;
    for user in ir.iter_users(product) {
        let is_vector_product = matches!(
            ir.get_op(user),
            Op::MatrixTimesVector | Op::VectorTimesMatrix
        );
        if !is_vector_product || !ir.can_reassociate(user) || get_loop(user) != get_loop(product) {
            return false;
        }
        old_cost += get_size(product.into());
        new_cost += ir.iter_args(product).map(get_size).sum::<u32>();
    }
    ir.is_used(product) && ir.can_reassociate(product) && new_cost < old_cost
}
