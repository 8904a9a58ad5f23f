//! One triangle, drawn into a small image.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use crate::vulkan::GPU;
use ash::vk;

pub const IMAGE_SIZE: u32 = 32;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const EXTENT: vk::Extent2D = vk::Extent2D {
    width: IMAGE_SIZE,
    height: IMAGE_SIZE,
};

/// Draws three vertices, or one mesh workgroup, on a black image, and returns its pixels.
/// `uniforms` is the contents of both binding 0 of set 0 and the push constants.
pub fn draw_triangle(stages: &[(vk::ShaderStageFlags, Vec<u32>)], uniforms: &[u8]) -> Vec<u8> {
    let device = &GPU.device;
    let all_graphics_stages = vk::ShaderStageFlags::ALL_GRAPHICS;
    let buffer = GPU.create_buffer(uniforms);
    let pixels = GPU.create_buffer(&[0; (IMAGE_SIZE * IMAGE_SIZE * 4) as usize]);
    let kind = vk::DescriptorType::UNIFORM_BUFFER;
    // SAFETY: each handle was returned by an earlier call, each structure outlives its call, and
    // the image is in the general layout whenever it is used.
    unsafe {
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(all_graphics_stages)];
        let description = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layouts = [device
            .create_descriptor_set_layout(&description, None)
            .unwrap()];
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(all_graphics_stages)
            .size(uniforms.len() as u32)];
        let description = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(&ranges);
        let layout = device.create_pipeline_layout(&description, None).unwrap();
        let sizes = [vk::DescriptorPoolSize {
            ty: kind,
            descriptor_count: 1,
        }];
        let description = vk::DescriptorPoolCreateInfo::default()
            .max_sets(1)
            .pool_sizes(&sizes);
        let pool = device.create_descriptor_pool(&description, None).unwrap();
        let description = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&set_layouts);
        let sets = device.allocate_descriptor_sets(&description).unwrap();
        let buffer_infos = [vk::DescriptorBufferInfo::default()
            .buffer(buffer.handle)
            .range(vk::WHOLE_SIZE)];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(sets[0])
            .descriptor_type(kind)
            .buffer_info(&buffer_infos);
        device.update_descriptor_sets(&[write], &[]);

        let pipeline = create_pipeline(stages, layout);
        let (image, view) = create_render_target();
        let general_layout = vk::ImageLayout::GENERAL;
        let all_commands = vk::PipelineStageFlags::ALL_COMMANDS;
        GPU.run(|commands| {
            let record_barrier = |from| {
                let barrier = vk::ImageMemoryBarrier::default()
                    .image(image)
                    .subresource_range(COLOR);
                let barrier = barrier
                    .old_layout(from)
                    .new_layout(general_layout)
                    .src_access_mask(vk::AccessFlags::MEMORY_WRITE);
                let barrier = barrier
                    .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
                device.cmd_pipeline_barrier(
                    commands,
                    all_commands,
                    all_commands,
                    Default::default(),
                    &[],
                    &[],
                    &[barrier],
                );
            };
            record_barrier(vk::ImageLayout::UNDEFINED);
            let color = vk::RenderingAttachmentInfo::default()
                .image_view(view)
                .image_layout(general_layout);
            let colors = [color.load_op(vk::AttachmentLoadOp::CLEAR)];
            let rendering = vk::RenderingInfo::default()
                .render_area(EXTENT.into())
                .layer_count(1);
            device.cmd_begin_rendering(commands, &rendering.color_attachments(&colors));
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::GRAPHICS,
                layout,
                0,
                &sets,
                &[],
            );
            device.cmd_push_constants(commands, layout, all_graphics_stages, 0, uniforms);
            if has_stage(stages, vk::ShaderStageFlags::MESH_EXT) {
                let mesh_shading = GPU
                    .mesh_shading
                    .as_ref()
                    .expect("the device has mesh shaders");
                mesh_shading.cmd_draw_mesh_tasks(commands, 1, 1, 1);
            } else {
                device.cmd_draw(commands, 3, 1, 0, 0);
            }
            device.cmd_end_rendering(commands);
            record_barrier(general_layout);
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(COLOR.aspect_mask)
                .layer_count(1);
            let region = vk::BufferImageCopy::default()
                .image_subresource(layers)
                .image_extent(EXTENT.into());
            device.cmd_copy_image_to_buffer(
                commands,
                image,
                general_layout,
                pixels.handle,
                &[region],
            );
        });
    }
    pixels.read()
}

fn has_stage(stages: &[(vk::ShaderStageFlags, Vec<u32>)], stage: vk::ShaderStageFlags) -> bool {
    stages.iter().any(|(flags, _)| *flags == stage)
}

const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

fn create_render_target() -> (vk::Image, vk::ImageView) {
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
    let description = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(FORMAT)
        .usage(usage);
    let description = description
        .extent(EXTENT.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1);
    // SAFETY: the memory is new and as large as the image needs.
    unsafe {
        let image = GPU.device.create_image(&description, None).unwrap();
        let memory = GPU.allocate(
            GPU.device.get_image_memory_requirements(image),
            Default::default(),
        );
        GPU.device.bind_image_memory(image, memory, 0).unwrap();
        let view = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D);
        (
            image,
            GPU.device
                .create_image_view(&view.format(FORMAT).subresource_range(COLOR), None)
                .unwrap(),
        )
    }
}

fn create_pipeline(
    stages: &[(vk::ShaderStageFlags, Vec<u32>)],
    layout: vk::PipelineLayout,
) -> vk::Pipeline {
    let describe_stage = |(stage, words): &(_, Vec<u32>)| {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(*stage)
            .module(GPU.create_shader(words))
            .name(c"main")
    };
    let topology = if has_stage(stages, vk::ShaderStageFlags::TESSELLATION_CONTROL) {
        vk::PrimitiveTopology::PATCH_LIST
    } else {
        vk::PrimitiveTopology::TRIANGLE_LIST
    };
    let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
    let stages: Vec<_> = stages.iter().map(describe_stage).collect();
    let vertices = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
    let viewports = [vk::Viewport::default()
        .width(IMAGE_SIZE as f32)
        .height(IMAGE_SIZE as f32)
        .max_depth(1.0)];
    let scissors = [EXTENT.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default()
        .viewports(&viewports)
        .scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
    let mut rendering =
        vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
    let description = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&vertices)
        .input_assembly_state(&assembly)
        .tessellation_state(&tessellation)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut rendering);
    // SAFETY: each structure outlives the call.
    unsafe {
        GPU.device
            .create_graphics_pipelines(vk::PipelineCache::null(), &[description], None)
    }
    .unwrap()[0]
}
