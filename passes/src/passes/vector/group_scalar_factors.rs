use crate::analysis::components::{find_splat_scalar, is_vector};
use crate::prelude::*;
use smallvec::SmallVec;

/// A product is regrouped in subtrees of at most this many operations, which keeps the pass linear.
const MAX_OPERATION_COUNT: usize = 12;

/// A constant factor outside this range is assumed to prevent overflow, so it is not reassociated.
/// The product of twelve factors within the range is a normal float.
const REASSOCIABLE_MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-3..=1e3;

/// Multiplies the scalar factors of a vector product first: `v * s * w / t` becomes
/// `(v * w) * (s / t)`, which saves one vector operation for each scalar but the first.
#[instr_pass(function_local)]
pub fn group_scalar_factors(b: &mut Editor, instr: Instr) {
    if let FMul(..) | VectorTimesScalar(..) | FDiv(..) = instr
        && let Some(product) = Product::from_root(b.as_view(), instr)
    {
        let numerator = build_product(b, &product.scalars);
        let factor = match (numerator, build_product(b, &product.divisors)) {
            (Some(numerator), Some(divisor)) => b.fdiv(numerator, divisor),
            (None, Some(divisor)) => b.fdiv(b.intern_float(b.get_type(divisor), 1.0), divisor),
            (numerator, None) => numerator.expect("the product has scalar factors"),
        };
        let vector = build_product(b, &product.vectors).expect("the product has a vector factor");
        b.replace_with(b.vector_times_scalar(vector, factor));
    }
}

#[helper]
fn build_product(b: &mut Editor, factors: &[Value]) -> Option<Value> {
    let (&first, rest) = factors.split_first()?;
    Some(
        rest.iter()
            .fold(first, |product, &factor| b.fmul(product, factor)),
    )
}

/// The factors of a tree of vector multiplications whose inner results have no other use.
#[derive(Default)]
struct Product {
    vectors: SmallVec<Value, 4>,
    scalars: SmallVec<Value, 4>,
    divisors: SmallVec<Value, 2>,
    operation_count: usize,
}

impl Product {
    /// The product that ends at `root`, if regrouping it reduces the machine cost.
    fn from_root(ir: View<'_>, root: Instr) -> Option<Self> {
        let mut product = Self::default();
        let is_product = is_vector(ir, root) && product.add_operation(ir, root, root);
        // The product of two divisors would square their range, so it could overflow.
        let is_profitable =
            product.scalars.len() + product.divisors.len() > 1 && product.divisors.len() <= 1;
        let is_reassociable = |&factor: &Value| is_reassociable_factor(ir, factor);
        (is_product
            && product
                .scalars
                .iter()
                .chain(&product.divisors)
                .all(is_reassociable)
            && is_profitable
            && !product.vectors.is_empty())
        .then_some(product)
    }

    /// Adds the factors of `instr`, and returns whether it is an operation of the tree.
    fn add_operation(&mut self, ir: View<'_>, root: Instr, instr: Instr) -> bool {
        let divisor = match ir.get_op(instr) {
            Op::FMul | Op::VectorTimesScalar => None,
            Op::FDiv if let Some(divisor) = find_splat_scalar(ir, ir.get_arg(instr, 1)) => {
                Some(divisor)
            }
            _ => return false,
        };
        if self.operation_count == MAX_OPERATION_COUNT
            || ir.block_of(instr) != ir.block_of(root)
            || !ir.can_reassociate(instr)
        {
            return false;
        }
        self.operation_count += 1;
        self.add_factor(ir, root, ir.get_arg(instr, 0));
        match divisor {
            Some(divisor) => self.divisors.push(divisor),
            None => self.add_factor(ir, root, ir.get_arg(instr, 1)),
        }
        true
    }

    fn add_factor(&mut self, ir: View<'_>, root: Instr, factor: Value) {
        let inner = factor
            .as_instr()
            .filter(|&def| ir.iter_uses(def).nth(1).is_none());
        if !is_vector(ir, factor) {
            self.scalars.push(factor);
        } else if let Some(scalar) = find_splat_scalar(ir, factor) {
            self.scalars.push(scalar);
        } else if !inner.is_some_and(|inner| self.add_operation(ir, root, inner)) {
            self.vectors.push(factor);
        }
    }
}

#[helper]
fn is_reassociable_factor(ir: View<'_>, factor: Value) -> bool {
    match factor {
        Float(value) => REASSOCIABLE_MAGNITUDES.contains(&value.abs()),
        _ => true,
    }
}
