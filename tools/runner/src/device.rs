//! Adapter selection, device creation, and conversion of wgpu errors to `Result` values.

use crate::{Error, Result};
use pollster::block_on;
use std::time::Duration;

/// Maximum wait for submitted work. A kernel that exceeds it is assumed to be in an infinite loop.
const TIMEOUT: Duration = Duration::from_secs(120);

/// A device with every feature and limit that its adapter supports.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
}

/// Returns the available adapters, in the order of preference of [`Gpu::open`].
pub fn enumerate_adapters() -> Vec<wgpu::Adapter> {
    let descriptor = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let instance = wgpu::Instance::new(descriptor.with_env());
    let mut adapters = block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| {
        use wgpu::DeviceType::{DiscreteGpu, IntegratedGpu, Other, VirtualGpu};
        let info = adapter.get_info();
        let rank = [DiscreteGpu, IntegratedGpu, VirtualGpu, Other].iter().position(|kind| *kind == info.device_type);
        // Only the Vulkan backend supports SPIR-V passthrough.
        (rank.unwrap_or(usize::MAX), info.backend != wgpu::Backend::Vulkan)
    });
    adapters
}

impl Gpu {
    /// Opens the preferred adapter, restricted to adapters whose name contains `name` (case-insensitive) if given.
    pub fn open(name: Option<&str>) -> Result<Self> {
        let adapters = enumerate_adapters();
        if adapters.is_empty() {
            return Err(Error::NoAdapter);
        }
        let name = name.unwrap_or_default();
        let adapter = adapters
            .iter()
            .find(|adapter| adapter.get_info().name.to_lowercase().contains(&name.to_lowercase()))
            .ok_or_else(|| Error::UnknownAdapter(name.to_owned()))?;
        // SAFETY: this enables mesh shaders and ray queries, for which wgpu's validation is incomplete. They are
        // reachable only through `Route::Passthrough`, which already trusts the module.
        #[allow(unsafe_code)]
        let experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapter.features() - wgpu::Features::MAPPABLE_PRIMARY_BUFFERS,
            required_limits: adapter.limits(),
            experimental_features,
            ..Default::default()
        }))
        .map_err(to_device_error)?;
        Ok(Self { device, queue, info: adapter.get_info() })
    }

    /// Returns an error that names `feature_name` if the device does not support `feature`.
    pub(crate) fn require_feature(&self, feature: wgpu::Features, feature_name: &str) -> Result<()> {
        if self.device.features().contains(feature) {
            Ok(())
        } else {
            Err(Error::Device(format!("adapter '{}' does not support {feature_name}", self.info.name)))
        }
    }

    /// Runs `operation` inside error scopes and returns the first wgpu error, which would otherwise cause a panic.
    pub(crate) fn capture_errors<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Internal, OutOfMemory, Validation].map(|filter| self.device.push_error_scope(filter));
        let result = operation();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        errors.first().map_or(result, |error| Err(to_device_error(error)))
    }

    pub(crate) fn create_encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Waits for all submitted work and returns the contents of `buffer`.
    pub fn read_buffer(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>> {
        self.read_via_staging_buffer(buffer.size(), |encoder, staging| {
            encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, None)
        })
    }

    /// Returns the texels of an uncompressed color `texture` in row-major order, without row padding.
    pub fn read_texture(&self, texture: &wgpu::Texture) -> Result<Vec<u8>> {
        let texel_size = texture.format().block_copy_size(None);
        let row_size = texture.width()
            * texel_size.ok_or_else(|| {
                to_device_error(format!("texture format {:?} does not support readback", texture.format()))
            })?;
        let pitch = row_size.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let row_count = u64::from(texture.height()) * u64::from(texture.depth_or_array_layers());
        let padded = self.read_via_staging_buffer(u64::from(pitch) * row_count, |encoder, buffer| {
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(pitch),
                rows_per_image: Some(texture.height()),
            };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        })?;
        Ok(padded.chunks(pitch as usize).flat_map(|line| &line[..row_size as usize]).copied().collect())
    }

    fn read_via_staging_buffer(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let mut encoder = self.create_encoder();
        copy(&mut encoder, &staging);
        let submission_index = self.queue.submit([encoder.finish()]);
        let (sender, receiver) = std::sync::mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        self.device.poll(wgpu::PollType::Wait { submission_index, timeout: Some(TIMEOUT) }).map_err(to_device_error)?;
        // The callback may be running on another thread that polls the same device.
        receiver.recv_timeout(TIMEOUT).map_err(to_device_error)?.map_err(to_device_error)?;
        Ok(staging.get_mapped_range(..).map_err(to_device_error)?.to_vec())
    }
}

pub(crate) fn to_device_error(error: impl std::fmt::Display) -> Error {
    Error::Device(error.to_string().trim_end().to_owned())
}
