//! The values on which rules are tested.

use crate::{ConstantValue, Scalar, ScalarValue, Shape};

/// The boundary values of `scalar`, at which operations change their behaviour.
pub(super) fn get_edge_values(scalar: Scalar) -> Vec<u64> {
    let mask = scalar.get_mask();
    let width = u64::from(scalar.get_bit_width());
    let sign = mask / 2 + 1;
    match scalar {
        Scalar::Bool => vec![0, 1],
        Scalar::Int(_) => {
            vec![
                0,
                1,
                2,
                3,
                4,
                width / 2,
                width - 1,
                width,
                255,
                sign - 1,
                sign,
                sign + 1,
                mask - 1,
                mask,
            ]
        }
        Scalar::Float(bits) => {
            let [half, one, two, three, infinity, nan] =
                [0.5, 1.0, 2.0, 3.0, f64::INFINITY, f64::NAN]
                    .map(|value| ScalarValue::from_float(bits, value).bits);
            let min_normal = two - one;
            let max_finite = infinity - 1;
            let magnitudes = [
                0,
                1,
                min_normal,
                half,
                one,
                one + 1,
                three,
                max_finite,
                infinity,
            ];
            magnitudes
                .into_iter()
                .flat_map(|magnitude| [magnitude, magnitude | sign])
                .chain([two, nan])
                .collect()
        }
    }
}

/// SplitMix64 with a fixed seed, so that failures are reproducible.
#[derive(Default)]
pub(super) struct Random(u64);

impl Random {
    fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn sample_component(&mut self, scalar: Scalar, edge_values: &[u64]) -> u64 {
        match (self.next_u64() % 4, scalar) {
            (0, _) => edge_values[self.next_u64() as usize % edge_values.len()],
            (1, _) => self.next_u64(),
            (_, Scalar::Float(bits)) => {
                ScalarValue::from_float(bits, f64::from(self.next_u64() as i32) / 2e8).bits
            }
            (2, _) => self.next_u64() % u64::from(scalar.get_bit_width()),
            _ => (1u64 << (self.next_u64() % u64::from(scalar.get_bit_width())))
                .wrapping_sub(self.next_u64() % 2),
        }
    }

    /// Half of the vectors are splats, since a guard must be true in every component.
    pub(super) fn fill_components(&mut self, value: &mut ConstantValue, edge_values: &[u64]) {
        let Shape { scalar, .. } = value.get_shape();
        let first = self.sample_component(scalar, edge_values);
        let is_splat = self.next_u64().is_multiple_of(2);
        for index in 0..value.get_shape().get_component_count() {
            value.set_component(
                index,
                if is_splat {
                    first
                } else {
                    self.sample_component(scalar, edge_values)
                },
            );
        }
    }
}
