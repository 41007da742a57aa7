//! Compute dispatches.

use std::time::Duration;

use crate::bind::BoundResources;
use crate::{Gpu, Resources, Result, Shader};
use wgpu::ShaderStages;

impl Gpu {
    /// Dispatches `groups` thread groups of `shader`, then reads the writable resources back into `resources`.
    pub fn dispatch(&self, shader: Shader<'_>, resources: &mut Resources, groups: [u32; 3]) -> Result<()> {
        let (pipeline, bound) = self.create_compute_pipeline(shader, resources)?;
        self.capture_errors(|| {
            self.submit_compute_pass(&pipeline, &bound, groups, None);
            Ok(())
        })?;
        self.capture_errors(|| self.read_back_resources(&bound, resources))
    }

    /// Returns the median GPU time of several dispatches, each of which starts from `resources`.
    pub fn measure_dispatch(&self, shader: Shader<'_>, resources: &Resources, groups: [u32; 3]) -> Result<Duration> {
        let (pipeline, _) = self.create_compute_pipeline(shader, resources)?;
        self.measure_median_time(|timestamps| {
            let bound = self.bind_resources(resources, ShaderStages::COMPUTE)?;
            self.submit_compute_pass(&pipeline, &bound, groups, Some(timestamps));
            Ok(())
        })
    }

    fn create_compute_pipeline(
        &self,
        shader: Shader<'_>,
        resources: &Resources,
    ) -> Result<(wgpu::ComputePipeline, BoundResources)> {
        let module = self.create_shader_module(shader, resources)?;
        let bound = self.capture_errors(|| self.bind_resources(resources, ShaderStages::COMPUTE))?;
        let pipeline = self.capture_errors(|| {
            Ok(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&bound.layout),
                module: &module,
                entry_point: Some(shader.entry),
                // Direct3D and Vulkan leave `groupshared` memory uninitialized, so zeroing it would hide bugs.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            }))
        })?;
        Ok((pipeline, bound))
    }

    fn submit_compute_pass(
        &self,
        pipeline: &wgpu::ComputePipeline,
        bound: &BoundResources,
        groups: [u32; 3],
        timestamps: Option<&wgpu::QuerySet>,
    ) {
        let timestamp_writes = timestamps.map(|query_set| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        let mut encoder = self.create_encoder();
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        pass.set_pipeline(pipeline);
        (0..).zip(&bound.groups).for_each(|(set, group)| pass.set_bind_group(set, group, &[]));
        if !bound.push_constants.is_empty() {
            pass.set_immediates(0, &bound.push_constants);
        }
        pass.dispatch_workgroups(groups[0], groups[1], groups[2]);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}
