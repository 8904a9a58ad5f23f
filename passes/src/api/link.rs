//! Optimizes the stages of one graphics pipeline together.

mod error;
mod linker;
mod stages;

pub use error::{LinkError, LinkErrorKind};
pub use linker::{InterfaceSize, InterfaceStats, link_modules};

use super::error::Error;
use super::optimizer::Optimizer;
use super::options::Options;
use crate::manager::catch_panic;
use crate::prelude::*;
use crate::spirv;

/// Optimizes the stages of one graphics pipeline together, and returns them in the order of
/// `modules`, which may be any order.
///
/// It removes the varyings that the next stage does not read, propagates constant ones, merges
/// duplicates, and packs the rest into the fewest locations. The returned modules are compatible
/// only with each other. Unused descriptors are preserved, regardless of
/// [`Options::preserve_bindings`].
///
/// ```
/// use shadewright::{Options, link, spirv, text};
///
/// let vertex = spirv::write(&text::parse(
///     r#"swir 1
///        EntryPoint Vertex, @main, "main", @tint
///        var @tint: Output f32 [Location 0]
///        fn @main() {
///          Store @tint, 0.5
///          Return
///        }"#,
/// )?)?;
/// let fragment = spirv::write(&text::parse(
///     r#"swir 1
///        EntryPoint Fragment, @main, "main", @tint, @color
///        ExecutionMode @main, OriginUpperLeft
///        var @tint: Input f32 [Location 0]
///        var @color: Output f32 [Location 0]
///        fn @main() {
///          %tint = Load @tint
///          Store @color, %tint
///          Return
///        }"#,
/// )?)?;
/// let linked = link(&[&fragment, &vertex], &Options::default())?;
/// assert!(text::print(&spirv::read(&linked[0])?).contains("Store @color, 0.5"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn link(modules: &[&[u32]], options: &Options) -> Result<Vec<Vec<u32>>, LinkError> {
    let options = Options {
        preserve_bindings: true,
        ..options.clone()
    };
    let optimizer = Optimizer::new(&options).map_err(|error| LinkError::new([], error))?;
    let mut stages = map_modules(modules, |words| {
        let module = spirv::read(words)?;
        optimizer.check_target_env(&module)?;
        Ok(module)
    })?;
    link_modules(&mut stages, |module| {
        optimizer
            .run_passes_with(module, PassManager::run)
            .map(drop)
    })?;
    map_modules(&stages, |module| optimizer.write(module))
}

/// Applies `convert` to each of `modules`. An error or a panic is attributed to its module.
fn map_modules<T, U>(
    modules: &[T],
    convert: impl Fn(&T) -> Result<U, Error>,
) -> Result<Vec<U>, LinkError> {
    let convert_module = |(index, module)| {
        let result = catch_panic(|| Ok(convert(module)))
            .map_err(Error::from)
            .flatten();
        result.map_err(|error| LinkError::new([index], error))
    };
    modules.iter().enumerate().map(convert_module).collect()
}
