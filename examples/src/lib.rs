//! Four example passes, and a pipeline that ports shaders written for another graphics API.

mod clamp_indices;
mod flip_y;
mod profile_blocks;
mod remap_bindings;

pub use clamp_indices::clamp_indices;
pub use flip_y::flip_y;
pub use profile_blocks::{Counter, CounterLayout, profile_blocks};
pub use remap_bindings::{Moves, Slot, remap_bindings};

use shadewright::passes::inline;
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;

/// Flips Y, clamps indices and optimizes. Without `inline` before `flip_y`, this would not compile.
pub const PORT: Pipeline = pipeline![inline, flip_y, clamp_indices, OPTIMIZE];
