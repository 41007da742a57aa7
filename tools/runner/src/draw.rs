//! Renders triangles from a vertex or mesh shader to an image.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::bind::{BoundResources, create_2d_texture_descriptor};
use crate::device::to_device_error;
use crate::{Gpu, Resources, Result, Shader, Texture};
use wgpu::{ShaderStages, TextureFormat, TextureUsages};

const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// The geometry source of a draw.
#[derive(Clone, Copy, Debug)]
pub enum Geometry<'a> {
    /// A triangle list of `count` vertices with a stride of `vertices.len() / count`. If `attributes` is empty, the
    /// shader receives only `SV_VertexID` and `vertices` is not read.
    Vertices { shader: Shader<'a>, count: u32, vertices: &'a [u8], attributes: &'a [wgpu::VertexAttribute] },
    /// Dispatches `groups` thread groups of the `amplification` shader if present, otherwise of the `mesh` shader.
    Mesh { amplification: Option<Shader<'a>>, mesh: Shader<'a>, groups: [u32; 3] },
}

/// A single draw into a cleared image, with a less-or-equal depth test and no culling.
#[derive(Clone, Copy, Debug)]
pub struct Draw<'a> {
    pub geometry: Geometry<'a>,
    pub pixel: Shader<'a>,
    pub size: [u32; 2],
    pub format: TextureFormat,
    pub clear: wgpu::Color,
}

/// Color targets of equal size, keyed by their `SV_Target` index.
pub(crate) type RenderTargets = BTreeMap<u32, Texture>;

/// A draw into any number of [`RenderTargets`].
#[derive(Clone, Copy)]
pub(crate) struct RenderPass<'a> {
    pub geometry: Geometry<'a>,
    pub pixel: Shader<'a>,
    pub size: [u32; 2],
    pub load: wgpu::LoadOp<wgpu::Color>,
    /// The stages that access the resources.
    pub visibility: ShaderStages,
}

/// Returns the result of `convert` for each index up to the last target, with `None` for the unused indices.
fn map_to_attachments<'a, T, U>(targets: &'a BTreeMap<u32, T>, convert: impl Fn(&'a T) -> U) -> Vec<Option<U>> {
    let count = targets.keys().next_back().map_or(0, |index| index + 1);
    (0..count).map(|index| targets.get(&index).map(&convert)).collect()
}

impl Gpu {
    /// Executes `draw` and returns the texels, top row first. Reads the writable resources back into `resources`.
    pub fn draw(&self, draw: &Draw<'_>, resources: &mut Resources) -> Result<Vec<u8>> {
        let &Draw { geometry, pixel, size, format, clear } = draw;
        let stages = match geometry {
            Geometry::Vertices { .. } => ShaderStages::VERTEX,
            Geometry::Mesh { .. } => {
                self.require_feature(wgpu::Features::EXPERIMENTAL_MESH_SHADER, "mesh shaders")?;
                ShaderStages::TASK | ShaderStages::MESH
            }
        };
        let visibility = stages | ShaderStages::FRAGMENT;
        let pass = RenderPass { geometry, pixel, size, load: wgpu::LoadOp::Clear(clear), visibility };
        let target = Texture::new_zeroed([size[0], size[1], 1], format).map_err(to_device_error)?;
        let mut targets = RenderTargets::from([(0, target)]);
        self.execute_render_pass(&pass, &mut targets, resources)?;
        Ok(targets.remove(&0).map(|target| target.texels).unwrap_or_default())
    }

    /// Executes `pass`, then reads back `targets` and the writable `resources`.
    pub(crate) fn execute_render_pass(
        &self,
        pass: &RenderPass<'_>,
        targets: &mut RenderTargets,
        resources: &mut Resources,
    ) -> Result<()> {
        let bound = self.capture_errors(|| self.bind_resources(resources, pass.visibility))?;
        let pipeline = self.capture_errors(|| self.create_render_pipeline(pass, targets, &bound.layout, resources))?;
        let views = self.capture_errors(|| self.submit_render_pass(pass, targets, &pipeline, &bound, None))?;
        self.capture_errors(|| {
            for (target, view) in targets.values_mut().zip(views.values()) {
                target.texels = self.read_texture(view.texture())?;
            }
            self.read_back_resources(&bound, resources)
        })
    }

    /// Returns the median GPU time of `pass`. Each execution starts from `targets` and `resources`.
    pub(crate) fn measure_render_pass(
        &self,
        pass: &RenderPass<'_>,
        targets: &RenderTargets,
        resources: &Resources,
    ) -> Result<Duration> {
        let bound = self.capture_errors(|| self.bind_resources(resources, pass.visibility))?;
        let pipeline = self.capture_errors(|| self.create_render_pipeline(pass, targets, &bound.layout, resources))?;
        self.measure_median_time(|timestamps| {
            let bound = self.bind_resources(resources, pass.visibility)?;
            self.submit_render_pass(pass, targets, &pipeline, &bound, Some(timestamps)).map(drop)
        })
    }

    fn create_render_pipeline(
        &self,
        draw: &RenderPass<'_>,
        targets: &RenderTargets,
        layout: &wgpu::PipelineLayout,
        resources: &Resources,
    ) -> Result<wgpu::RenderPipeline> {
        let module = &self.create_shader_module(draw.pixel, resources)?;
        let targets = &map_to_attachments(targets, |target| wgpu::ColorTargetState::from(target.format));
        let fragment = Some(wgpu::FragmentState {
            module,
            entry_point: Some(draw.pixel.entry),
            compilation_options: Default::default(),
            targets,
        });
        let depth_stencil = Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::LessEqual),
            stencil: Default::default(),
            bias: Default::default(),
        });
        Ok(match draw.geometry {
            Geometry::Vertices { shader, count, vertices, attributes } => {
                let array_stride = vertices.len() as u64 / u64::from(count.max(1));
                let buffer = [Some(wgpu::VertexBufferLayout {
                    array_stride,
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes,
                })];
                self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: None,
                    layout: Some(layout),
                    vertex: wgpu::VertexState {
                        module: &self.create_shader_module(shader, resources)?,
                        entry_point: Some(shader.entry),
                        compilation_options: Default::default(),
                        buffers: if attributes.is_empty() { &[] } else { &buffer },
                    },
                    primitive: Default::default(),
                    depth_stencil,
                    multisample: Default::default(),
                    fragment,
                    multiview_mask: None,
                    cache: None,
                })
            }
            Geometry::Mesh { amplification, mesh, .. } => {
                let task = amplification.map(|shader| self.create_shader_module(shader, resources)).transpose()?;
                self.device.create_mesh_pipeline(&wgpu::MeshPipelineDescriptor {
                    label: None,
                    layout: Some(layout),
                    task: task.as_ref().map(|module| wgpu::TaskState {
                        module,
                        entry_point: amplification.map(|shader| shader.entry),
                        compilation_options: Default::default(),
                    }),
                    mesh: wgpu::MeshState {
                        module: &self.create_shader_module(mesh, resources)?,
                        entry_point: Some(mesh.entry),
                        compilation_options: Default::default(),
                    },
                    primitive: Default::default(),
                    depth_stencil,
                    multisample: Default::default(),
                    fragment,
                    multiview: None,
                    cache: None,
                })
            }
        })
    }

    fn submit_render_pass(
        &self,
        draw: &RenderPass<'_>,
        targets: &RenderTargets,
        pipeline: &wgpu::RenderPipeline,
        bound: &BoundResources,
        timestamps: Option<&wgpu::QuerySet>,
    ) -> Result<BTreeMap<u32, wgpu::TextureView>> {
        let size = wgpu::Extent3d { width: draw.size[0], height: draw.size[1], depth_or_array_layers: 1 };
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let depth_texture = self.device.create_texture(&create_2d_texture_descriptor(size, DEPTH_FORMAT, usage));
        let depth = depth_texture.create_view(&Default::default());
        let mut views = BTreeMap::new();
        for (&index, target) in targets {
            views.insert(index, self.upload_texture(target, usage)?);
        }
        let mut encoder = self.create_encoder();
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &map_to_attachments(&views, |view| wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: draw.load, store: wgpu::StoreOp::Store },
            }),
            timestamp_writes: timestamps.map(|query_set| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(0),
                end_of_pass_write_index: Some(1),
            }),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(pipeline);
        (0..).zip(&bound.groups).for_each(|(set, group)| pass.set_bind_group(set, group, &[]));
        if !bound.push_constants.is_empty() {
            pass.set_immediates(0, &bound.push_constants);
        }
        match draw.geometry {
            Geometry::Vertices { count, vertices, attributes, .. } => {
                if !attributes.is_empty() {
                    pass.set_vertex_buffer(0, self.create_buffer(vertices, wgpu::BufferUsages::VERTEX)?.slice(..));
                }
                pass.draw(0..count, 0..1);
            }
            Geometry::Mesh { groups: [x, y, z], .. } => pass.draw_mesh_tasks(x, y, z),
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
        Ok(views)
    }
}
