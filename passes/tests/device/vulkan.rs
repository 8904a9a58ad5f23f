//! A minimal Vulkan wrapper for tests: a device, host-visible memory, and synchronous command
//! submission.
//!
//! Nothing is destroyed before the process ends, so no handle can dangle.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use ash::vk;
use std::sync::{LazyLock, Mutex};

pub struct Gpu {
    pub device: ash::Device,
    pub subgroup_size: u32,
    /// Present if the device has `VK_EXT_mesh_shader`.
    pub mesh_shading: Option<ash::ext::mesh_shader::Device>,
    pub has_16_bit_varyings: bool,
    memory: vk::PhysicalDeviceMemoryProperties,
    /// Vulkan requires external synchronization of both.
    queue: Mutex<(vk::Queue, vk::CommandPool)>,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

/// The first device, with every feature of Vulkan 1.3 that it supports.
pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().expect("a Vulkan 1.3 device"));

/// A buffer for any use, in persistently mapped memory.
pub struct Buffer {
    pub handle: vk::Buffer,
    mapped: *const u8,
    length: usize,
}

impl Buffer {
    pub fn read(&self) -> Vec<u8> {
        // SAFETY: the mapping is coherent, has this length and is never unmapped, and `Gpu::run` waits for the device.
        unsafe { std::slice::from_raw_parts(self.mapped, self.length) }.to_vec()
    }
}

impl Gpu {
    fn open() -> Result<Gpu, Box<dyn std::error::Error>> {
        // SAFETY: the library is the Vulkan loader, each handle was returned by an earlier call,
        // and each structure outlives the call that reads it.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = entry.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let physical = *instance
                .enumerate_physical_devices()?
                .first()
                .ok_or("there is no device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let required_flags = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = families
                .iter()
                .position(|family| family.queue_flags.contains(required_flags))
                .ok_or("there is no queue")? as u32;

            let mut features_1_1 = vk::PhysicalDeviceVulkan11Features::default();
            let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default();
            let mut features_1_3 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut features_1_1)
                .push_next(&mut features_1_2)
                .push_next(&mut features_1_3);
            let has_mesh_shaders = instance
                .enumerate_device_extension_properties(physical)?
                .iter()
                .any(|extension| {
                    extension.extension_name_as_c_str() == Ok(ash::ext::mesh_shader::NAME)
                });
            let mut mesh_features = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
            let mut extensions = Vec::new();
            if has_mesh_shaders {
                features = features.push_next(&mut mesh_features);
                extensions.push(ash::ext::mesh_shader::NAME.as_ptr());
            }
            instance.get_physical_device_features2(physical, &mut features);
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let description = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let device = instance.create_device(physical, &description, None)?;
            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(family),
                None,
            )?;
            let queue = Mutex::new((device.get_device_queue(family, 0), pool));
            let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
            instance.get_physical_device_properties2(
                physical,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups),
            );
            Ok(Gpu {
                mesh_shading: has_mesh_shaders
                    .then(|| ash::ext::mesh_shader::Device::new(&instance, &device)),
                has_16_bit_varyings: features_1_1.storage_input_output16 == vk::TRUE,
                device,
                subgroup_size: subgroups.subgroup_size,
                memory: instance.get_physical_device_memory_properties(physical),
                queue,
                _entry: entry,
            })
        }
    }

    pub fn allocate(
        &self,
        requirements: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> vk::DeviceMemory {
        let is_compatible = |&index: &u32| {
            requirements.memory_type_bits >> index & 1 == 1
                && self.memory.memory_types[index as usize]
                    .property_flags
                    .contains(flags)
        };
        let index = (0..self.memory.memory_type_count)
            .find(is_compatible)
            .expect("a compatible memory type");
        let description = vk::MemoryAllocateInfo::default()
            .allocation_size(requirements.size)
            .memory_type_index(index);
        // SAFETY: the device has this memory type.
        unsafe { self.device.allocate_memory(&description, None) }.unwrap()
    }

    pub fn create_buffer(&self, contents: &[u8]) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::TRANSFER_DST;
        let host_visible_flags =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        assert!(!contents.is_empty());
        // SAFETY: the memory is new, visible to the host, and at least as large as the contents.
        unsafe {
            let description = vk::BufferCreateInfo::default()
                .size(contents.len() as u64)
                .usage(usage);
            let handle = self.device.create_buffer(&description, None).unwrap();
            let memory = self.allocate(
                self.device.get_buffer_memory_requirements(handle),
                host_visible_flags,
            );
            self.device.bind_buffer_memory(handle, memory, 0).unwrap();
            let mapped = self
                .device
                .map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())
                .unwrap()
                .cast::<u8>();
            mapped.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            Buffer {
                handle,
                mapped,
                length: contents.len(),
            }
        }
    }

    /// `words` must be valid SPIR-V.
    pub fn create_shader(&self, words: &[u32]) -> vk::ShaderModule {
        // SAFETY: the words outlive the call, and the tests pass only modules that the validator
        // accepts.
        unsafe {
            self.device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)
        }
        .unwrap()
    }

    /// Runs the commands that `record` records, and waits until the host can read what they wrote.
    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let device = &self.device;
        let lock = self.queue.lock().unwrap();
        let (queue, pool) = *lock;
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        // SAFETY: the lock is held, and the command buffer is new and goes through its states in order.
        unsafe {
            let description = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&description).unwrap();
            device
                .begin_command_buffer(commands[0], &Default::default())
                .unwrap();
            record(commands[0]);
            let from = vk::PipelineStageFlags::ALL_COMMANDS;
            let to = vk::PipelineStageFlags::HOST;
            device.cmd_pipeline_barrier(
                commands[0],
                from,
                to,
                Default::default(),
                &[to_host],
                &[],
                &[],
            );
            device.end_command_buffer(commands[0]).unwrap();
            device
                .queue_submit(
                    queue,
                    &[vk::SubmitInfo::default().command_buffers(&commands)],
                    vk::Fence::null(),
                )
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
        }
    }
}
