//! WGSL, MSL and bind-group layouts.

use hlslc::host::{BindGroupError, bind_group_layouts};
use hlslc_gpu::wgpu::{self, BindingType, BufferBindingType, SamplerBindingType, ShaderStages, TextureSampleType};

use crate::common::{compile, get_device, try_compile};

const SHADOWED: &str = "
    cbuffer Camera : register(b0) { float4 offset; };
    Texture2D<float4> albedo : register(t0);
    SamplerState smooth : register(s0);
    Texture2D<float> shadow : register(t0, space2);
    SamplerComparisonState nearer : register(s1, space2);
    float4 vertex(float4 at : POSITION) : SV_Position { return at + offset; }
    float4 pixel(float4 at : SV_Position) : SV_Target {
        return albedo.Sample(smooth, at.xy) * shadow.SampleCmpLevelZero(nearer, at.xy, at.z) + offset;
    }";

fn emit_text(flags: &str) -> String {
    String::from_utf8(try_compile(SHADOWED, flags).unwrap_or_else(|error| panic!("{error}")).code).unwrap()
}

#[test]
fn wgsl_has_the_reflected_bindings_and_does_not_flip_y() {
    let wgsl = emit_text("-T ps_6_0 -E pixel -spirv --emit wgsl");
    for binding in &compile(SHADOWED, "-T ps_6_0 -E pixel -spirv --wgpu").reflection().bindings {
        let slot = binding.slot.unwrap();
        let attributes = format!("@group({}) @binding({})", slot.set, slot.binding);
        assert_eq!(wgsl.matches(&attributes).count(), 1, "{wgsl}");
        assert!(wgsl.split(&attributes).nth(1).unwrap().split(';').next().unwrap().contains(&binding.name), "{wgsl}");
    }
    assert!(wgsl.contains("texture_depth_2d") && wgsl.contains("sampler_comparison"), "{wgsl}");
    assert!(!emit_text("-T vs_6_0 -E vertex -spirv --emit wgsl").contains("-("));
}

#[test]
fn msl_numbers_each_kind_of_resource_from_zero() {
    let msl = emit_text("-T ps_6_0 -E pixel -spirv --emit msl");
    for expected in ["[[buffer(0)]]", "albedo [[texture(0)]]", "shadow [[texture(1)]]", "nearer [[sampler(1)]]"] {
        assert!(msl.contains(expected), "{expected} is not in {msl}");
    }
}

#[test]
fn bind_group_layouts_merge_stages() {
    let [vertex, pixel] =
        ["vs_6_0 -E vertex", "ps_6_0 -E pixel"].map(|job| compile(SHADOWED, &format!("-T {job} -spirv --wgpu")));
    let groups = bind_group_layouts(&[&vertex.output, &pixel.output]).unwrap();
    assert_eq!(groups.iter().map(Vec::len).collect::<Vec<_>>(), [3, 0, 2]);
    let entry = |name| {
        let slot = pixel.reflection().binding(name).unwrap().slot.unwrap();
        groups[slot.set as usize].iter().find(|entry| entry.binding == slot.binding).unwrap()
    };
    assert_eq!(
        (entry("Camera").visibility, entry("albedo").visibility),
        (ShaderStages::VERTEX_FRAGMENT, ShaderStages::FRAGMENT)
    );
    assert!(matches!(entry("Camera").ty, BindingType::Buffer { ty: BufferBindingType::Uniform, .. }));
    assert!(matches!(entry("shadow").ty, BindingType::Texture { sample_type: TextureSampleType::Depth, .. }));
    assert_eq!(entry("nearer").ty, BindingType::Sampler(SamplerBindingType::Comparison));

    // wgpu panics if the layout does not fit the shaders.
    let device = &get_device().device;
    let layouts: Vec<_> = groups
        .iter()
        .map(|entries| device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries }))
        .collect();
    let bind_group_layouts = &layouts.iter().map(Some).collect::<Vec<_>>();
    let [vertex, pixel] = [vertex, pixel].map(|valid| {
        let source =
            wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(hlslc::host::to_naga(&valid.output.code).unwrap().0));
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    });
    let (attributes, step_mode) = (&wgpu::vertex_attr_array![0 => Float32x4], wgpu::VertexStepMode::Vertex);
    let buffers = &[Some(wgpu::VertexBufferLayout { array_stride: 16, step_mode, attributes })];
    let targets = &[Some(wgpu::TextureFormat::Rgba8Unorm.into())];
    let _ = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(
            &device
                .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() }),
        ),
        vertex: wgpu::VertexState {
            module: &vertex,
            entry_point: None,
            compilation_options: Default::default(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module: &pixel,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
}

#[test]
fn conflicting_stage_bindings_are_rejected() {
    let [reads, writes] = ["StructuredBuffer", "RWStructuredBuffer"].map(|buffer| {
        let source = format!("[[vk::binding(1)]] {buffer}<float> data; float main() : SV_Target {{ return data[0]; }}");
        compile(&source, "-T ps_6_0 -spirv --wgpu").output
    });
    let error = bind_group_layouts(&[&reads, &writes]).unwrap_err();
    assert!(matches!(error, BindGroupError::TypeMismatch { name, .. } if name == "data"));
}
