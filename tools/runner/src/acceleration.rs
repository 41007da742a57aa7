//! Acceleration structures for ray queries.

use crate::{Gpu, Result};

const IDENTITY: [f32; 12] = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];

impl Gpu {
    /// Builds a top-level acceleration structure with one instance of `triangles` and an instance mask of 0xff.
    pub(crate) fn build_acceleration_structure(&self, triangles: &[[[f32; 3]; 3]]) -> Result<wgpu::Tlas> {
        self.require_feature(wgpu::Features::EXPERIMENTAL_RAY_QUERY, "ray queries")?;
        let vertex_buffer = self.create_buffer(bytemuck::cast_slice(triangles), wgpu::BufferUsages::BLAS_INPUT)?;
        let size = wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: 3 * triangles.len() as u32,
            index_format: None,
            index_count: None,
            flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
        };
        let flags = wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE;
        let update_mode = wgpu::AccelerationStructureUpdateMode::Build;
        let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] };
        let blas = self.device.create_blas(&wgpu::CreateBlasDescriptor { label: None, flags, update_mode }, sizes);
        let mut tlas =
            self.device.create_tlas(&wgpu::CreateTlasDescriptor { label: None, max_instances: 1, flags, update_mode });
        tlas[0] = Some(wgpu::TlasInstance::new(
            &blas,
            IDENTITY,
            0,
            0xff,
            0,
            wgpu::AccelerationStructureInstanceFlags::empty(),
        ));

        let geometry = wgpu::BlasGeometries::TriangleGeometries(vec![wgpu::BlasTriangleGeometry {
            size: &size,
            vertex_buffer: &vertex_buffer,
            first_vertex: 0,
            vertex_stride: size_of::<[f32; 3]>() as u64,
            index_buffer: None,
            first_index: None,
            transform_buffer: None,
            transform_buffer_offset: None,
        }]);
        let mut encoder = self.create_encoder();
        encoder.build_acceleration_structures([&wgpu::BlasBuildEntry { blas: &blas, geometry }], [&tlas]);
        self.queue.submit([encoder.finish()]);
        Ok(tlas)
    }
}
