mod bits;
mod boolean;
mod comparison;
mod conversion;
mod float;
mod geometry;
mod integer;
mod ranges;
mod select;

use crate::prelude::*;

rules! {
    /// Simplifies integer, bit, boolean and float arithmetic, comparisons, selects and conversions.
    pub pass algebraic;
    use integer::INTEGER;
    use bits::BITS;
    use boolean::BOOLEAN;
    use comparison::COMPARISON;
    use ranges::RANGES;
    use select::SELECT;
    use conversion::CONVERSION;
    use float::FLOAT;
    use geometry::GEOMETRY;
}
