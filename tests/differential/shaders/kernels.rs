//! The compute shaders.

use bytemuck::{Pod, Zeroable};
use hlslc_gpu::wgpu::{FilterMode, StorageTextureAccess, TextureFormat};
use hlslc_gpu::{Resource, Sampler, Texture};

use crate::common::{self, Kernel, assert_near};

/// Returns the kernel optimized, unoptimized, through naga, and as WGSL in a browser.
fn create_variants(path: &str) -> [Kernel; 4] {
    let create_kernel = |flags| Kernel::new(&common::read_file(path)).with_flags(flags);
    [create_kernel(""), create_kernel("-Od"), create_kernel("--wgpu"), create_kernel("").with_browser()]
}

fn random<T>(count: usize, mut one: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut generator = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| one(&mut generator)).collect()
}

#[test]
fn prefix_sum() {
    // More than 256 blocks, the last one partly filled.
    let values = random(70_001, |generator| generator.u32(..1000));
    let mut expected = values.clone();
    (1..expected.len()).for_each(|index| expected[index] += expected[index - 1]);
    let blocks = values.len().div_ceil(256);
    for kernel in
        create_variants("shaders/prefix_sum.hlsl").map(|kernel| kernel.with_group_counts([blocks as u32, 1, 1]))
    {
        let first = kernel
            .clone()
            .with_buffer("values", &values)
            .with_zeroed_buffer::<u32>("block_totals", blocks)
            .execute_spirv();
        let second =
            kernel.with_flags("-E add_earlier_blocks").with_buffer("values", &first.get_values::<u32>("values"));
        assert!(
            second
                .with_buffer("block_totals", &first.get_values::<u32>("block_totals"))
                .execute_spirv()
                .get_values::<u32>("values")
                == expected
        );
    }
}

#[test]
fn matrix_product() {
    let [rows, inner, columns] = [37, 50, 21];
    let [left, right] = [rows * inner, inner * columns].map(|count| random(count, |generator| generator.f32() - 0.5));
    let cell = |at: usize| (0..inner).map(|k| left[at / columns * inner + k] * right[k * columns + at % columns]).sum();
    let expected: Vec<f32> = (0..rows * columns).map(cell).collect();
    for kernel in create_variants("shaders/matrix_product.hlsl") {
        let kernel =
            kernel.with_buffer("Sizes", &[rows, inner, columns].map(|size| size as u32)).with_group_counts([2, 3, 1]);
        let results = kernel
            .with_buffer("left", &left)
            .with_buffer("right", &right)
            .with_zeroed_buffer::<f32>("product", expected.len())
            .execute_spirv();
        assert_near(&results.get_values("product"), &expected, 1e-5);
    }
}

#[test]
fn histogram() {
    let data = random(5004, |generator| generator.u8(..) & generator.u8(..));
    let byte_count = 5001;
    let mut expected = [0u32; 256];
    data[..byte_count].iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    for kernel in create_variants("shaders/histogram.hlsl") {
        let kernel = kernel
            .with_buffer("$Globals", &[byte_count as u32])
            .with_buffer("data", &data)
            .with_zeroed_buffer::<u32>("counts", 256);
        assert_eq!(kernel.with_group_counts([5, 1, 1]).execute_spirv().get_values::<u32>("counts"), expected);
    }
}

#[test]
fn particles() {
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    struct Particle([f32; 3], u32, [f32; 3], f32);
    let [falling, bouncing] =
        [Particle([1., 9., 2.], 0, [2., 0., 0.], 0.5), Particle([0., 1., 0.], 3, [0., -2., 4.], 0.5)];
    let expected =
        [Particle([2., 7., 2.], 0, [2., -4., 0.], 0.5), Particle([0., 2., 2.], 4, [0., 3., 4.], 0.5), falling];
    let step = [0, (-8f32).to_bits(), 0, 0.5f32.to_bits(), 2];
    for kernel in create_variants("examples/particles/step.hlsl") {
        let results =
            kernel.with_buffer("Step", &step).with_buffer("particles", &[falling, bouncing, falling]).execute_spirv();
        assert_eq!(results.get_values::<Particle>("particles"), expected);
    }
}

#[test]
fn bloom() {
    const SIZE: [u32; 3] = [20, 12, 1];
    const LIGHT_POSITION: [i32; 2] = [9, 5];
    const LIGHT_INTENSITY: f64 = 400.0;
    let positions: Vec<[i32; 2]> = (0..12).flat_map(|y| (0..20).map(move |x| [x, y])).collect();
    let get_scene_color = |position| if position == LIGHT_POSITION { LIGHT_INTENSITY } else { 0.0 };
    let compute_weight = |offset: [i32; 2]| (-f64::from(offset[0].pow(2) + offset[1].pow(2)) / 256.0).exp();
    let total_weight: f64 = (0..32 * 32).map(|index| compute_weight([index % 32 * 2 - 31, index / 32 * 2 - 31])).sum();
    let expected = positions.iter().flat_map(|&position| {
        // Exactly one sample, at an odd offset, includes the light among its four texels.
        let offset = [0, 1].map(|axis| (LIGHT_POSITION[axis] - position[axis]) | 1);
        let glow = compute_weight(offset) * (LIGHT_INTENSITY / 4.0 - 1.0) / total_weight;
        let color = get_scene_color(position) + 2.0 * glow;
        let encoded = (color / (1.0 + color)).powf(1.0 / 2.2) as f32;
        [encoded, encoded, encoded, 1.0]
    });
    let expected: Vec<_> = expected.collect();
    let texels = positions.iter().map(|&position| [get_scene_color(position); 4]);
    let scene = Texture::from_texels(SIZE, TextureFormat::Rgba16Float, texels).unwrap();
    let result = Texture::new_zeroed(SIZE, TextureFormat::Rgba8Unorm).unwrap();
    // Without `--wgpu`, SPIR-V has no 8-bit format for `unorm` texels.
    let [_, _, webgpu_variants @ ..] = create_variants("shaders/bloom.hlsl");
    for kernel in webgpu_variants {
        let results = kernel
            .with_buffer("$Globals", &[2f32])
            .with_resource("scene", Resource::Texture(scene.clone()))
            .with_resource(
                "scene_sampler",
                Resource::Sampler(Sampler { filter: FilterMode::Linear, ..Sampler::default() }),
            )
            .with_resource("result", Resource::StorageTexture(result.clone(), StorageTextureAccess::WriteOnly))
            .with_group_counts([3, 2, 1])
            .execute_spirv();
        let actual: Vec<_> =
            results.get_values::<u8>("result").into_iter().map(|byte| f32::from(byte) / 255.0).collect();
        assert_near(&actual, &expected, 0.01);
    }
}

#[test]
fn ray_query() {
    let near = [[0., 0., 2.], [1., 0., 2.], [0., 1., 2.]];
    let far = [[0., 0., 5.], [4., 0., 5.], [0., 4., 5.]];
    // An origin and a direction, and then what is hit: the primitive, its distance and its barycentrics.
    let cases = [
        ([0.25, 0.5, 0., 0., 0., 1.], 1, [2., 0.25, 0.5]),
        ([2., 1., 0., 0., 0., 2.], 0, [2.5, 0.5, 0.25]),
        ([0.5, 0.25, 9., 0., 0., -1.], 0, [4., 0.125, 0.0625]),
        ([3., 3., 0., 0., 0., 1.], -1, [0.; 3]),
    ];
    let kernel = Kernel::new(&common::read_file("shaders/ray_cast.hlsl"))
        .with_resource("scene", Resource::Triangles(vec![far, near]));
    let rays: [[f32; 6]; 4] = cases.map(|case| case.0);
    let kernel = kernel
        .with_flags("-fvk-use-scalar-layout")
        .with_buffer("rays", &rays)
        .with_zeroed_buffer::<[f32; 4]>("hits", cases.len());
    for (hit, (_, primitive, expected)) in kernel.execute_spirv().get_values::<[f32; 4]>("hits").into_iter().zip(cases)
    {
        assert_eq!(hit[0].to_bits() as i32, primitive);
        assert_near(&hit[1..], &expected, 1e-5);
    }
}
