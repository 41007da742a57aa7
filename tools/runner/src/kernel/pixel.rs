//! Runs a pixel shader on a triangle that covers the render targets.

use std::time::Duration;

use hlslc_driver::{Compiler, Options, Output, Profile, Source};
use hlslc_reflect::{Scalar, Stage, StageElement, Target};
use wgpu::{TextureFormat, TextureViewDimension};

use super::textures::{check_texel_type, select_integer_format, set_dimension};
use super::{Kernel, KernelError};
use crate::draw::{RenderPass, RenderTargets};
use crate::texture::format_size;
use crate::{Geometry, Gpu, Route, Shader, Texture};

const DEFAULT_SIZE: [u32; 3] = [256, 256, 1];

pub(super) fn format_target_name(index: u32) -> String {
    format!("SV_Target{index}")
}

/// A pixel shader output that is written to a render target.
#[derive(Clone, Copy)]
pub(super) struct ColorOutput {
    pub index: u32,
    scalar: Scalar,
    component_count: u32,
}

impl ColorOutput {
    /// Returns the default format of the render target. wgpu rejects one with more channels than the output.
    pub fn select_format(self) -> TextureFormat {
        use TextureFormat::*;
        let formats = match select_integer_format(self.scalar) {
            None => [R8Unorm, Rg8Unorm, Rg11b10Ufloat, Rgba8Unorm],
            Some(Rgba32Sint) => [R32Sint, Rg32Sint, Rgba32Sint, Rgba32Sint],
            Some(_) => [R32Uint, Rg32Uint, Rgba32Uint, Rgba32Uint],
        };
        formats[self.component_count as usize - 1]
    }
}

impl<'a> Kernel<'a> {
    pub(super) fn iter_render_targets(&self) -> impl Iterator<Item = ColorOutput> + use<'a> {
        let elements = self.entry_point.outputs.iter().flat_map(|variable| variable.split_elements(Target::Spirv));
        elements.filter_map(|StageElement { location, scalar, component_count, .. }| {
            Some(ColorOutput { index: location?, scalar, component_count })
        })
    }

    pub(super) fn find_render_target(&self, name: &str) -> Option<ColorOutput> {
        let is_match = |index| {
            name.eq_ignore_ascii_case(&format_target_name(index))
                || index == 0 && name.eq_ignore_ascii_case("SV_Target")
        };
        self.iter_render_targets().find(|output| is_match(output.index))
    }

    pub(super) fn set_render_target(&mut self, output: ColorOutput, mut texture: Texture) -> Result<(), KernelError> {
        let name = format_target_name(output.index);
        set_dimension(&name, &mut texture, TextureViewDimension::D2)?;
        check_texel_type(&name, &texture, output.scalar)?;
        self.render_targets.insert(output.index, texture);
        Ok(())
    }

    /// Iterates over the inputs that a vertex shader provides.
    fn iter_inputs(&self) -> impl Iterator<Item = (u32, StageElement<'a>)> + use<'a> {
        let elements = self.entry_point.inputs.iter().flat_map(|variable| variable.split_elements(Target::Spirv));
        elements.filter_map(|element| Some((element.location?, element)))
    }

    /// Sets the pixel shader input `semantic` to the constant `values`, one for each component.
    ///
    /// By default a float input is `(u, v, 0, 1)`, where `u` and `v` range from 0 at the top left to 1 at the bottom
    /// right. An integer or `nointerpolation` input has the value of the top left corner.
    pub fn set_input(&mut self, semantic: &str, values: &[f64]) -> Result<(), KernelError> {
        let Some((location, element)) = self.iter_inputs().find(|(_, element)| element.has_semantic(semantic)) else {
            let available = self.iter_inputs().map(|(_, element)| element.format_semantic()).collect();
            return Err(KernelError::UnknownInput { semantic: semantic.to_owned(), available });
        };
        let expected_count = element.component_count;
        if values.len() != expected_count as usize || !values.iter().all(|value| value.is_finite()) {
            return Err(KernelError::InvalidInput { semantic: semantic.to_owned(), expected_count });
        }
        self.inputs.insert(location, values.to_vec());
        Ok(())
    }

    /// Runs the pixel shader for every pixel of the render targets `SV_Target0`, `SV_Target1` and so on.
    ///
    /// A target that has not been set is zero-initialized, in the format of [`Kernel::select_texture_format`]. It has
    /// the size of the other targets, or 256x256.
    pub fn draw(&mut self, gpu: &Gpu) -> Result<(), KernelError> {
        let (vertex_shader, mut targets) = self.prepare_draw(gpu)?;
        self.reset_printf_buffer()?;
        let pass = create_render_pass(&vertex_shader, self.shader, &targets);
        gpu.execute_render_pass(&pass, &mut targets, &mut self.resources)?;
        self.render_targets = targets;
        Ok(())
    }

    /// Returns the median GPU time of [`Kernel::draw`], without changing any resource.
    pub fn measure_draw(&self, gpu: &Gpu) -> Result<Duration, KernelError> {
        let (vertex_shader, targets) = self.prepare_draw(gpu)?;
        let pass = create_render_pass(&vertex_shader, self.shader, &targets);
        Ok(gpu.measure_render_pass(&pass, &targets, &self.resources)?)
    }

    fn prepare_draw(&self, gpu: &Gpu) -> Result<(Output, RenderTargets), KernelError> {
        self.check_requirements(gpu, Stage::Pixel)?;
        let mut targets = self.render_targets.clone();
        let size = get_target_size(&targets);
        for output @ ColorOutput { index, .. } in self.iter_render_targets() {
            let name = format_target_name(index);
            match targets.get(&index) {
                Some(target) if target.size != size => {
                    return Err(KernelError::SizeMismatch { name, actual: target.size, expected: format_size(size) });
                }
                Some(_) => {}
                None => {
                    let format = output.select_format();
                    targets.insert(index, Texture::new_zeroed(size, format).map_err(|error| error.with_name(&name))?);
                }
            }
        }
        Ok((self.compile_vertex_shader()?, targets))
    }

    /// Compiles a vertex shader whose outputs match the pixel shader's inputs.
    fn compile_vertex_shader(&self) -> Result<Output, KernelError> {
        let mut parameters = String::new();
        let mut assignments = String::new();
        for (location, element) in self.iter_inputs() {
            let ty = element.format_type();
            let modifiers = &element.variable.interpolation;
            parameters +=
                &format!(", [[vk::location({location})]] out {modifiers} {ty} output{location} : OUTPUT{location}");
            let components: Vec<_> = match self.inputs.get(&location) {
                Some(values) if select_integer_format(element.scalar).is_some() => {
                    values.iter().map(|&value| (value as i64).to_string()).collect()
                }
                Some(values) => values.iter().map(|value| format!("{value:e}")).collect(),
                None => ["uv.x", "uv.y", "0", "1"].map(str::to_owned)[..element.component_count as usize].to_vec(),
            };
            assignments += &format!("output{location} = {ty}({});", components.join(", "));
        }
        let source = format!(
            "float4 main(uint index : SV_VertexID{parameters}) : SV_Position {{
                float2 uv = float2(index & 1, index >> 1) * 2;
                {assignments}
                return float4(uv * float2(2, -2) + float2(-1, 1), 0, 1);
            }}"
        );
        let options = Options {
            wgpu: self.shader.route == Route::Naga,
            enable_16bit_types: true,
            ..Options::new(Profile::new(hlslc_driver::Stage::Vertex, 2), "main", hlslc_driver::Target::Spirv)
        };
        let result = Compiler::new().compile(Source::text("full_screen.hlsl", source), &options);
        result.map_err(|error| KernelError::VertexShader(error.to_string()))
    }
}

fn get_target_size(targets: &RenderTargets) -> [u32; 3] {
    targets.values().next().map_or(DEFAULT_SIZE, |target| target.size)
}

fn create_render_pass<'a>(vertex_shader: &'a Output, pixel: Shader<'a>, targets: &RenderTargets) -> RenderPass<'a> {
    let shader = Shader::from_output(vertex_shader, "main", pixel.route);
    let [width, height, _] = get_target_size(targets);
    RenderPass {
        geometry: Geometry::Vertices { shader, count: 3, vertices: &[], attributes: &[] },
        pixel,
        size: [width, height],
        load: wgpu::LoadOp::Load,
        visibility: wgpu::ShaderStages::FRAGMENT,
    }
}
