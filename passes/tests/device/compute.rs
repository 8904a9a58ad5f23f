//! One workgroup of a compute shader on the device.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use crate::vulkan::GPU;
use ash::vk;
use shadewright::prelude::*;
use std::collections::BTreeMap;
use std::ffi::CString;

/// The bytes of each buffer in descriptor set 0, by binding and by element of an array of descriptors.
pub type Memory = BTreeMap<(u32, u32), Vec<u8>>;

/// Each binding's kind, and how many descriptors it has.
pub fn find_bindings(module: &Module) -> BTreeMap<u32, (vk::DescriptorType, u32)> {
    let describe_variable = |var: Var| {
        let binding = module.get_decoration_word(var, None, Decoration::Binding)?;
        assert_eq!(
            module.get_decoration_word(var, None, Decoration::DescriptorSet),
            Some(0)
        );
        let kind = match module.get_mode(var) {
            Modes::SSBO => vk::DescriptorType::STORAGE_BUFFER,
            Modes::UBO => vk::DescriptorType::UNIFORM_BUFFER,
            other => panic!("binding {binding} is {other:?}, not a buffer"),
        };
        let array = module
            .get_value_type(var)
            .filter(|&ty| module.get_op(ty) == Op::TypeArray);
        Some((
            binding,
            (
                kind,
                array
                    .and_then(|ty| module.get_element_count(ty))
                    .unwrap_or(1),
            ),
        ))
    };
    module
        .iter_variables()
        .filter_map(describe_variable)
        .collect()
}

pub struct Kernel {
    bindings: BTreeMap<u32, (vk::DescriptorType, u32)>,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Kernel {
    pub fn new(words: &[u32], entry: &str) -> Kernel {
        let bindings = find_bindings(&shadewright::spirv::read(words).unwrap());
        let name = CString::new(entry).unwrap();
        let describe_binding = |(&binding, &(kind, count))| {
            let infos = vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(kind);
            infos
                .descriptor_count(count)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let infos: Vec<_> = bindings.iter().map(describe_binding).collect();
        let stage =
            vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let device = &GPU.device;
        let stage = stage.module(GPU.create_shader(words)).name(&name);
        // SAFETY: the layout has every binding that the module declares, and each structure outlives its call.
        unsafe {
            let description = vk::DescriptorSetLayoutCreateInfo::default().bindings(&infos);
            let set_layout = device
                .create_descriptor_set_layout(&description, None)
                .unwrap();
            let layout = device
                .create_pipeline_layout(
                    &vk::PipelineLayoutCreateInfo::default().set_layouts(&[set_layout]),
                    None,
                )
                .unwrap();
            let description = vk::ComputePipelineCreateInfo::default()
                .stage(stage)
                .layout(layout);
            let pipeline = device
                .create_compute_pipelines(vk::PipelineCache::null(), &[description], None)
                .unwrap()[0];
            Kernel {
                bindings,
                set_layout,
                layout,
                pipeline,
            }
        }
    }

    /// Returns the contents of the buffers afterwards. `memory` must have every buffer that the module declares.
    pub fn run(&self, memory: &Memory) -> Memory {
        let buffers: BTreeMap<_, _> = memory
            .iter()
            .map(|(&key, bytes)| (key, GPU.create_buffer(bytes)))
            .collect();
        let to_pool_size = |&(ty, descriptor_count): &_| vk::DescriptorPoolSize {
            ty,
            descriptor_count,
        };
        let device = &GPU.device;
        let sizes = self.bindings.values().map(to_pool_size).collect::<Vec<_>>();
        // SAFETY: the pool has capacity for the set, every descriptor is written before the dispatch, and robust buffer
        // access keeps the shader within the buffers.
        unsafe {
            let pool = device
                .create_descriptor_pool(
                    &vk::DescriptorPoolCreateInfo::default()
                        .max_sets(1)
                        .pool_sizes(&sizes),
                    None,
                )
                .unwrap();
            let description = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
            let sets = device
                .allocate_descriptor_sets(&description.set_layouts(&[self.set_layout]))
                .unwrap();
            for (&binding, &(kind, count)) in &self.bindings {
                let describe_buffer = |element| {
                    vk::DescriptorBufferInfo::default()
                        .buffer(buffers[&(binding, element)].handle)
                        .range(vk::WHOLE_SIZE)
                };
                let infos: Vec<_> = (0..count).map(describe_buffer).collect();
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[0])
                    .dst_binding(binding)
                    .descriptor_type(kind);
                device.update_descriptor_sets(&[write.buffer_info(&infos)], &[]);
            }
            GPU.run(|commands| {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline);
                device.cmd_bind_descriptor_sets(
                    commands,
                    vk::PipelineBindPoint::COMPUTE,
                    self.layout,
                    0,
                    &sets,
                    &[],
                );
                device.cmd_dispatch(commands, 1, 1, 1);
            });
        }
        buffers
            .into_iter()
            .map(|(key, buffer)| (key, buffer.read()))
            .collect()
    }
}
