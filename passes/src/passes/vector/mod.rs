//! Passes on vectors, matrices and other composites.

mod factor_matrix_products;
mod form_products;
mod group_scalar_factors;
mod join_scalars;
mod narrow_operations;
mod reassociate_matrix_products;
mod remove_splats;
mod remove_unused_components;
mod simplify_composites;

pub use factor_matrix_products::factor_matrix_products;
pub use form_products::{form_dot_products, form_matrix_products};
pub use group_scalar_factors::group_scalar_factors;
pub use join_scalars::join_scalars;
pub use narrow_operations::narrow_operations;
pub use reassociate_matrix_products::reassociate_matrix_products;
pub use remove_splats::remove_splats;
pub use remove_unused_components::remove_unused_components;
pub use simplify_composites::simplify_composites;
