//! Renders a lit torus to a PNG file. With `--watch`, renders again whenever the shader or an included file changes.
//!
//! `cargo run --example render -- torus.png [--watch]`

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hlslc::host::gpu::{Draw, Geometry, Gpu, Resource, Resources, Route, Shader, wgpu};
use hlslc::{Compiler, Options, Output, Source};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SHADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/lit.hlsl");
const SIZE: [u32; 2] = [640, 400];
const EYE_DISTANCE: f32 = 4.0;

fn main() -> Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--watch");
    let image_path = Path::new(paths.first().map_or("torus.png", String::as_str));
    let compiler = Compiler::new();
    let gpu = Gpu::open(None)?;
    loop {
        let mut files = vec![PathBuf::from(SHADER)];
        match compile_stages(&compiler, &mut files).and_then(|stages| render_image(&gpu, &stages, image_path)) {
            Ok(()) => println!("wrote {}", image_path.display()),
            Err(error) if flags.is_empty() => return Err(error),
            Err(error) => eprintln!("{error}"),
        }
        if flags.is_empty() {
            return Ok(());
        }
        let previous_times = get_modification_times(&files);
        while get_modification_times(&files) == previous_times {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

fn get_modification_times(files: &[PathBuf]) -> Vec<Option<SystemTime>> {
    files.iter().map(|file| file.metadata().and_then(|metadata| metadata.modified()).ok()).collect()
}

/// Compiles both stages. Appends the paths that were read to `files`, even if compilation fails.
fn compile_stages(compiler: &Compiler, files: &mut Vec<PathBuf>) -> Result<Vec<Output>> {
    let mut stages = Vec::new();
    for (profile, entry) in [("vs_6_0", "vertex_main"), ("ps_6_0", "pixel_main")] {
        let options = Options { reflect: true, ..Options::parse(["-T", profile, "-E", entry, "-spirv", "--wgpu"])? };
        let result = compiler.compile(Source::path(SHADER), &options);
        files.extend_from_slice(result.as_ref().map_or_else(|error| &error.files, |output| &output.files));
        stages.push(result?);
    }
    Ok(stages)
}

fn render_image(gpu: &Gpu, stages: &[Output], image_path: &Path) -> Result<()> {
    let shader = |stage: usize, entry| Shader::from_output(&stages[stage], entry, Route::Naga);
    let mesh = generate_torus();
    let draw = Draw {
        geometry: Geometry::Vertices {
            shader: shader(0, "vertex_main"),
            count: mesh.len() as u32,
            vertices: bytemuck::cast_slice(&mesh),
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
        },
        pixel: shader(1, "pixel_main"),
        size: SIZE,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        clear: wgpu::Color { r: 0.01, g: 0.012, b: 0.018, a: 1.0 },
    };
    let texels = gpu.draw(&draw, &mut create_scene_resources(&stages[1])?)?;
    let mut encoder = png::Encoder::new(std::fs::File::create(image_path)?, SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&texels)?)
}

/// Fills the constant buffer through reflection, so that the shader's members can be reordered freely.
fn create_scene_resources(stage: &Output) -> Result<Resources> {
    let binding = stage.reflection.as_ref().and_then(|reflection| reflection.binding("scene"));
    let (slot, layout) = binding
        .and_then(|binding| binding.slot.zip(binding.element.as_ref()))
        .ok_or("shader has no 'scene' binding")?;
    let zoom = 2.3;
    let aspect = SIZE[0] as f32 / SIZE[1] as f32;
    let world_to_clip = [
        [zoom / aspect, 0., 0., 0.],
        [0., zoom, 0., 0.],
        [0., 0., -1., EYE_DISTANCE - 1.],
        [0., 0., -1., EYE_DISTANCE],
    ];
    let values: [(&str, &[f32]); 5] = [
        ("world_to_clip", world_to_clip.as_flattened()),
        ("eye", &[0., 0., EYE_DISTANCE]),
        ("ambient", &[0.03]),
        ("material", &[0.75, 0.22, 0.06, 90.]),
        ("lights", &[1., 1.5, 1., 1., 0.95, 0.85, -2., -0.6, 0.5, 0.15, 0.3, 0.9]),
    ];
    let mut bytes = vec![0; layout.size as usize];
    for (member, values) in values.iter().filter_map(|(name, values)| Some((layout.member(name)?, values))) {
        for ((offset, _), value) in member.layout.scalars().into_iter().zip(*values) {
            bytes[(member.offset + offset) as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
    }
    let mut resources = Resources::default();
    resources.bind_resource(slot.set, slot.binding, Resource::Uniform(bytes));
    Ok(resources)
}

/// Generates a position and a normal for each triangle vertex of a torus that is tilted away from the camera.
fn generate_torus() -> Vec<[[f32; 3]; 2]> {
    const STEPS: u32 = 64;
    let tilt = |[x, y, z]: [f32; 3]| [x, 0.6 * y + 0.8 * z, 0.6 * z - 0.8 * y];
    let vertex = |around: u32, across: u32| {
        let [(y, x), (up, out)] = [around, across].map(|step| (step as f32 * TAU / STEPS as f32).sin_cos());
        let radius = 1.1 + 0.45 * out;
        [[x * radius, y * radius, 0.45 * up], [x * out, y * out, up]].map(tilt)
    };
    let corners = [(0, 0), (1, 0), (0, 1), (0, 1), (1, 0), (1, 1)];
    (0..STEPS * STEPS).flat_map(|cell| corners.map(|(u, v)| vertex(cell / STEPS + u, cell % STEPS + v))).collect()
}
