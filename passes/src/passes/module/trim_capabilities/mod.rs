//! Removing the capabilities and extensions that a compiler declares in advance.

mod requirements;

use crate::prelude::*;
use Capability as C;
use requirements::{Feature, Requirements};
use std::collections::BTreeSet;

/// The capabilities for which [`Requirements`] finds every use. The others may be needed by rules that only the text
/// of the specification states.
const TRIMMABLE: &[Capability] = &[
    C::ComputeDerivativeGroupLinearKHR,
    C::ComputeDerivativeGroupQuadsKHR,
    C::DrawParameters,
    C::Float16,
    C::Float64,
    C::FragmentShaderPixelInterlockEXT,
    C::FragmentShaderSampleInterlockEXT,
    C::FragmentShaderShadingRateInterlockEXT,
    C::Geometry,
    C::GroupNonUniform,
    C::GroupNonUniformArithmetic,
    C::GroupNonUniformBallot,
    C::GroupNonUniformClustered,
    C::GroupNonUniformPartitionedEXT,
    C::GroupNonUniformQuad,
    C::GroupNonUniformShuffle,
    C::GroupNonUniformShuffleRelative,
    C::GroupNonUniformVote,
    C::Groups,
    C::ImageMSArray,
    C::ImageQuery,
    C::DerivativeControl,
    C::Int16,
    C::Int64,
    C::InterpolationFunction,
    C::MinLod,
    C::PhysicalStorageBufferAddresses,
    C::QuadControlKHR,
    C::RayQueryKHR,
    C::RayTracingKHR,
    C::RayTraversalPrimitiveCullingKHR,
    C::ShaderClockKHR,
    C::StorageBuffer16BitAccess,
    C::StorageImageReadWithoutFormat,
    C::StorageImageWriteWithoutFormat,
    C::StorageInputOutput16,
    C::StoragePushConstant16,
    C::UniformAndStorageBuffer16BitAccess,
    C::VulkanMemoryModelDeviceScope,
];

/// Removes the capabilities that nothing in the module needs, and their extensions.
///
/// It considers those of 16- and 64-bit types, subgroup operations, ray tracing, fragment interlocks, derivatives, image
/// access, physical addresses, draw parameters and the geometry stage. A module with an unknown extension or capability
/// keeps all, since the unknown one may depend on any.
#[module_pass(without(ssa))]
pub fn trim_capabilities(b: &mut Editor) {
    let globals = b.get_globals();
    let header = globals.get_header();
    let is_known = header
        .capabilities
        .iter()
        .all(|capability| capability.is_known())
        && header
            .extensions
            .iter()
            .all(|&name| is_known_extension(&globals.get_text(name)));
    if !is_known {
        return;
    }
    let functions: Vec<View<'_>> = globals
        .iter_all_functions()
        .map(|func| b.get_function_view(func))
        .collect();
    let requirements = Requirements::from_module(globals, &functions);
    let kept = select_capabilities(&header.capabilities, &requirements);

    let mut unused_extensions: BTreeSet<&str> = TRIMMABLE
        .iter()
        .flat_map(|&capability| Feature::from(capability).get_extensions())
        .copied()
        .collect();
    let kept_features = C::collect_enabled(kept.iter().copied())
        .into_iter()
        .map(Feature::from);
    for feature in kept_features.chain(requirements.features) {
        feature
            .get_extensions()
            .iter()
            .for_each(|name| _ = unused_extensions.remove(name));
    }
    unused_extensions.retain(|name| !requirements.imported_sets.iter().any(|set| set == name));
    b.retain_capabilities(|capability| kept.contains(&capability));
    b.retain_extensions(|name| !unused_extensions.contains(name));
}

/// The subset of `declared` that meets every requirement that `declared` meets.
fn select_capabilities(
    declared: &[Capability],
    requirements: &Requirements,
) -> BTreeSet<Capability> {
    let available = C::collect_enabled(declared.iter().copied());
    let untrimmable = available
        .iter()
        .filter(|capability| !TRIMMABLE.contains(capability));
    let mut requirements: Vec<Vec<Capability>> = untrimmable
        .map(|&capability| vec![capability])
        .chain(
            requirements
                .features
                .iter()
                .map(|feature| feature.get_capabilities().to_vec()),
        )
        .chain(
            requirements
                .alternatives
                .iter()
                .map(|capabilities| capabilities.to_vec()),
        )
        .collect();
    for alternatives in &mut requirements {
        alternatives.retain(|capability| available.contains(capability));
    }
    // A requirement with alternatives is usually met by what a stricter one keeps.
    requirements.sort_by_key(Vec::len);

    let mut kept: BTreeSet<Capability> = declared
        .iter()
        .copied()
        .filter(|capability| !TRIMMABLE.contains(capability))
        .collect();
    let mut enabled = C::collect_enabled(kept.iter().copied());
    for alternatives in requirements {
        if alternatives.is_empty()
            || alternatives
                .iter()
                .any(|capability| enabled.contains(capability))
        {
            continue;
        }
        let mut providers: Vec<Capability> = alternatives
            .iter()
            .copied()
            .filter(|capability| declared.contains(capability))
            .collect();
        if providers.is_empty() {
            let implies_alternative = |&capability: &Capability| {
                C::collect_enabled([capability])
                    .iter()
                    .any(|implied| alternatives.contains(implied))
            };
            providers.extend(declared.iter().copied().filter(implies_alternative));
        }
        kept.extend(&providers);
        enabled.extend(C::collect_enabled(providers));
    }
    kept
}
