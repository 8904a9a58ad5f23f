use crate::analysis::components::{ComponentSource, trace_component};
use crate::analysis::cost::count_value_registers;
use crate::prelude::*;
use crate::transform::build_vector::{ComponentList, build_vector};
use smallvec::SmallVec;

/// A vector has at most four components, and a matrix at most four columns.
const MAX_TERM_COUNT: usize = 4;

/// Turns a sum of products of scalars into a dot product, if that takes fewer instructions.
#[instr_pass(function_local)]
pub fn form_dot_products(b: &mut Editor, instr: Instr) {
    if let FAdd(FMul(..), _) = instr
        && b.get_shape(instr).is_some_and(|shape| shape.rows == 1)
        && let Some(sum) = SumOfProducts::match_sum(b.as_view(), instr, Op::FMul)
    {
        let sides = [0, 1].map(|side| sum.trace_factors(b.as_view(), side));
        if 1 + sides
            .iter()
            .map(|side| side.compute_net_cost(b.as_view()))
            .sum::<isize>()
            < sum.replaced.len() as isize - 1
        {
            let [first, second] = sides.map(|side| build_vector(b, &side, b.get_type(instr)));
            b.replace_with(b.dot(first, second));
        }
    }
}

/// Turns a sum of vectors times scalars into a matrix times a vector, unless that keeps more
/// columns in registers at once.
#[instr_pass(function_local)]
pub fn form_matrix_products(
    b: &mut Editor,
    instr: Instr,
    /// Also form a product that keeps more columns in registers. That saves code.
    #[option(default = false)]
    extend_live_ranges: bool,
) {
    if let FAdd(VectorTimesScalar(..), _) = instr
        && b.get_shape(instr).is_some()
        && let Some(sum) = SumOfProducts::match_sum(b.as_view(), instr, Op::VectorTimesScalar)
    {
        let weights = sum.trace_factors(b.as_view(), 1);
        if 2 + weights.compute_net_cost(b.as_view()) < sum.replaced.len() as isize - 1
            && (extend_live_ranges || !sum.has_late_column(b.as_view(), instr))
        {
            let columns: SmallVec<Value, 4> = sum.terms.iter().map(|term| term[0]).collect();
            let ty = b.intern_type(
                Op::TypeMatrix,
                &[
                    b.get_type(instr).into(),
                    Operand::from_small_literal(columns.len() as u32),
                ],
            );
            let operands = [
                b.construct(ty, &columns),
                build_vector(b, &weights, b.get_type(sum.terms[0][1])),
            ];
            b.replace_with(b.build_instr(
                Op::MatrixTimesVector,
                b.get_type(instr),
                &operands.map(Operand::from),
            ));
        }
    }
}

/// Two to four products that are added from left to right, and used by nothing else.
struct SumOfProducts {
    terms: SmallVec<[Value; 2], 4>,
    replaced: SmallVec<Instr, 8>,
}

/// How many instructions before a sum are searched for its columns.
const MAX_COLUMN_DISTANCE: usize = 256;

impl SumOfProducts {
    /// Whether a column that needs registers is defined only after an earlier column was consumed.
    fn has_late_column(&self, ir: View<'_>, last: Instr) -> bool {
        let preceding = std::iter::successors(Some(last), |&instr| ir.get_prev_instr(instr));
        let is_column = |instr: Instr| {
            self.terms.iter().any(|term| term[0] == instr) && count_value_registers(ir, instr) > 0
        };
        let mut from_last_column = preceding
            .take(MAX_COLUMN_DISTANCE)
            .skip_while(|&instr| !is_column(instr));
        from_last_column.any(|instr| self.replaced.contains(&instr))
    }

    fn match_sum(ir: View<'_>, last: Instr, product: Op) -> Option<Self> {
        let has_same_block_and_flags =
            |def: Instr| ir.block_of(def) == ir.block_of(last) && ir.flags(def) == ir.flags(last);
        let match_operand = |value, op| {
            ir.get_def_with_op(value, op)
                .filter(|&def| ir.get_single_user(def).is_some() && has_same_block_and_flags(def))
        };
        let extends_sum = |user| {
            ir.get_op(user) == Op::FAdd
                && has_same_block_and_flags(user)
                && ir
                    .iter_args(user)
                    .any(|arg| match_operand(arg, product).is_some())
        };
        let mut sum = Self {
            terms: SmallVec::new(),
            replaced: SmallVec::new(),
        };
        let mut add = last;
        while sum.terms.len() < 3 && ir.can_reassociate(last) {
            let left = ir.get_arg(add, 0);
            let right = ir.get_arg(add, 1);
            let (partial_sum, term) = match_operand(right, product)
                .map(|term| (left, term))
                .or(match_operand(left, product).map(|term| (right, term)))?;
            sum.prepend_term(ir, term);
            sum.replaced.push(add);
            if let Some(first) = match_operand(partial_sum, product) {
                sum.prepend_term(ir, first);
                return (sum.terms.len() == MAX_TERM_COUNT
                    || !ir.get_single_user(last).is_some_and(extends_sum))
                .then_some(sum);
            }
            add = match_operand(partial_sum, Op::FAdd)?;
        }
        None
    }

    /// Prepends the factors of `product`. They are swapped if that aligns them with factors of the
    /// next term that are components of the same vector, or are also constant.
    fn prepend_term(&mut self, ir: View<'_>, product: Instr) {
        let get_origin = |value| match trace_component(ir, value, 0, None, &mut |_| {}).source {
            ComponentSource::Of(vector, _) => Some(Some(vector)),
            _ => value.as_constant().map(|_| None),
        };
        let count_shared_origins = |first: [Value; 2], second: [Value; 2]| {
            (0..2)
                .filter(|&side| {
                    get_origin(first[side]).is_some()
                        && get_origin(first[side]) == get_origin(second[side])
                })
                .count()
        };
        let term = [0, 1].map(|side| ir.get_arg(product, side));
        let swapped = [1, 0].map(|side| ir.get_arg(product, side));
        let should_swap = ir.get_op(product) == Op::FMul
            && self.terms.first().is_some_and(|&next| {
                count_shared_origins(swapped, next) > count_shared_origins(term, next)
            });
        self.terms
            .insert(0, if should_swap { swapped } else { term });
        self.replaced.push(product);
    }

    fn trace_factors(&self, ir: View<'_>, side: usize) -> ComponentList {
        ComponentList::trace_components(
            ir,
            &self.replaced,
            self.terms.iter().map(|term| (term[side], 0)),
            None,
        )
    }
}
