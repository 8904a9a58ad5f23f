//! Tests for passes: `.swir` input and an expected snapshot. This needs the feature `testing`.
//!
//! ```
//! use shadewright::passes::cse;
//! use shadewright::testing::{check, expect};
//!
//! check(
//!     &cse,
//!     "fn @f(%x: u32) -> u32 {
//!        %a = IAdd %x, 1u
//!        %b = IAdd %x, 1u
//!        %product = IMul %a, %b
//!        ReturnValue %product
//!      }",
//!     expect![[r#"
//!         fn @f(%x: u32) -> u32 {
//!           %a: u32 = IAdd %x, 1u
//!           %product: u32 = IMul %a, %a
//!           ReturnValue %product
//!         }
//!     "#]],
//! );
//! ```
//!
//! `UPDATE_EXPECT=1 cargo test` writes the snapshots. Every test also runs under `--check` and
//! `--verify`, and its output must round-trip through SPIR-V. Updating a snapshot does not bypass
//! those checks.

pub mod random;
pub mod reduce;
#[cfg(feature = "testing")]
mod snapshot;

#[cfg(feature = "testing")]
pub use expect_test::{expect, expect_file};
#[cfg(feature = "testing")]
pub use snapshot::{Expected, Passes, Test, check, check_unchanged};
