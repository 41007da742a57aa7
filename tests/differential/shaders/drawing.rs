//! The graphics shaders.

use hlslc_gpu::{Draw, Geometry, Resource, Resources, Route, Shader, wgpu};

use super::compile;
use crate::common::{ValidatedModule, assert_near, get_device};

const SIDE: usize = 16;

type Vector = [f32; 3];

fn dot(a: Vector, b: Vector) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(vector: Vector) -> Vector {
    vector.map(|component| component / dot(vector, vector).sqrt())
}

fn shader(valid: &ValidatedModule, route: Route) -> Shader<'_> {
    Shader::from_output(&valid.output, &valid.reflection().entry_points[0].name, route)
}

/// The pixels, from the top left, of a draw with one resource.
fn draw(geometry: Geometry<'_>, pixel: Shader<'_>, slot: hlslc::reflect::Slot, resource: Resource) -> Vec<[f32; 4]> {
    let mut resources = Resources::default();
    resources.bind_resource(slot.set, slot.binding, resource);
    let (format, clear) = (wgpu::TextureFormat::Rgba32Float, wgpu::Color::BLACK);
    let texels = get_device().draw(&Draw { geometry, pixel, size: [SIDE as u32; 2], format, clear }, &mut resources);
    texels.unwrap_or_else(|error| panic!("{error}")).chunks(16).map(bytemuck::pod_read_unaligned).collect()
}

#[test]
fn lit_surface() {
    let (eye, ambient, albedo, shininess) = ([0.5, 1., 3.], 0.1, [0.8, 0.4, 0.2], 8.);
    let lights: [[Vector; 2]; 2] = [[[1., 2., 2.], [1., 0.9, 0.8]], [[-3., 0., 1.], [0.1, 0.2, 0.6]]];
    // Scales x by a half and moves y up by a quarter.
    let world_to_clip = [0.5, 0., 0., 0., 0., 1., 0., 0.25, 0., 0., 0., 0.5, 0., 0., 0., 1.];
    let scene =
        [&world_to_clip[..], &eye, &[ambient], &albedo, &[shininess], lights.as_flattened().as_flattened()].concat();
    // One triangle over the whole image, whose normals lean outwards.
    let normal_at = |[x, y, _]: Vector| [x / 4., y / 2., 1.];
    let vertices = [[-4., -4., 0.], [12., -4., 0.], [-4., 12., 0.]].map(|position| [position, normal_at(position)]);

    let shade = |position: Vector| {
        let (normal, view) = (unit(normal_at(position)), unit([0, 1, 2].map(|axis| eye[axis] - position[axis])));
        let mut color = albedo.map(|channel| channel * ambient);
        for [incoming, light] in lights.map(|[direction, color]| [unit(direction), color]) {
            let specular = dot(normal, unit([0, 1, 2].map(|axis| incoming[axis] + view[axis]))).max(0.).powf(shininess);
            color = [0, 1, 2].map(|at| color[at] + light[at] * dot(normal, incoming).max(0.) * (albedo[at] + specular));
        }
        [color[0], color[1], color[2], 1.]
    };
    let clip = |pixel: usize| (pixel as f32 + 0.5) / SIDE as f32 * 2. - 1.;
    let expected: Vec<_> =
        (0..SIDE * SIDE).map(|at| shade([clip(at % SIDE) * 2., -clip(at / SIDE) - 0.25, 0.])).collect();

    for (flags, route) in [("-spirv", Route::Passthrough), ("-spirv --wgpu", Route::Naga)] {
        let vertex = compile("lit.hlsl", &format!("-T vs_6_0 -E vertex_main {flags}"));
        let pixel = compile("lit.hlsl", &format!("-T ps_6_0 -E pixel_main {flags}"));
        let binding = pixel.reflection().binding("scene").unwrap();
        let layout = binding.element.as_ref().unwrap();
        let mut words = vec![0f32; layout.size as usize / 4];
        assert_eq!(layout.scalars().len(), scene.len());
        layout.scalars().iter().zip(&scene).for_each(|(&(offset, _), &value)| words[offset as usize / 4] = value);

        let attributes = &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3];
        let geometry = Geometry::Vertices {
            shader: shader(&vertex, route),
            count: 3,
            vertices: bytemuck::cast_slice(&vertices),
            attributes,
        };
        let image = draw(
            geometry,
            shader(&pixel, route),
            binding.slot.unwrap(),
            Resource::Uniform(bytemuck::cast_slice(&words).to_vec()),
        );
        assert_near(image.as_flattened(), expected.as_flattened(), 2e-3);
    }
}

#[test]
fn mesh_shader_with_amplification() {
    let colors: [[f32; 4]; 16] = std::array::from_fn(|tile| [tile as f32, 1., 2., (tile % 3) as f32]);
    let stages = ["as_6_5 -E cull", "ms_6_5 -E expand", "ps_6_5 -E paint"].map(|job| {
        compile(
            "tiles.hlsl",
            &format!("-T {job} -spirv -fspv-target-env=vulkan1.2 -fspv-extension=SPV_EXT_mesh_shader"),
        )
    });
    let [amplification, mesh, pixel] = stages.each_ref().map(|stage| shader(stage, Route::Passthrough));
    let slot = stages[1].reflection().binding("colors").unwrap().slot.unwrap();
    let resource = Resource::Storage { bytes: bytemuck::cast_slice(&colors).to_vec(), writable: false };
    let image =
        draw(Geometry::Mesh { amplification: Some(amplification), mesh, groups: [1; 3] }, pixel, slot, resource);

    let color_at = |at: usize| colors[at / SIDE / 4 * 4 + at % SIDE / 4];
    let expected: Vec<_> =
        (0..SIDE * SIDE).map(color_at).map(|color| if color[3] > 0. { color } else { [0., 0., 0., 1.] }).collect();
    assert_eq!(image, expected);
}
