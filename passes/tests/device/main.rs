//! Tests on a Vulkan driver. `.ci/checks/device` runs them on lavapipe.

mod clip_planes;
mod compute;
mod graphics;
mod interpreter;
mod link;
mod lowering;
mod vulkan;
