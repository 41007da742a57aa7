//! Texel formats and image files.

use hlslc::host::Kernel;
use hlslc::host::gpu::{ImageFormat, Route, TexelFormat, Texture, wgpu::TextureFormat};

use crate::common::{self, get_device};

const FORMAT_NAMES: [&str; 12] = [
    "r8unorm",
    "rg8snorm",
    "rgba8unorm-srgb",
    "bgra8unorm",
    "r16unorm",
    "rg16float",
    "rgb10a2unorm",
    "rg11b10ufloat",
    "rgba32float",
    "rg16uint",
    "r8sint",
    "rgba32uint",
];

/// Returns a row of texels with values that are in range for `format`.
fn create_texture(format: &TexelFormat) -> Texture {
    let texels = match format.encoding {
        hlslc::host::gpu::Encoding::Uint => [[1.0, 65535.0, 4294967295.0, 7.0], [0.0, 256.0, 16777217.0, 1.0]],
        hlslc::host::gpu::Encoding::Sint => [[-128.0; 4], [127.0; 4]],
        _ => [[0.1, -0.5, 0.7, 1.0], [1.0, 0.3, 0.0, 0.33]],
    };
    Texture::from_texels([2, 1, 1], format.format, texels).unwrap()
}

#[test]
fn lossless_image_format_preserves_every_texel() {
    for name in FORMAT_NAMES {
        let format = TexelFormat::from_name(name).unwrap();
        let texture = create_texture(format);
        for image_format in [ImageFormat::select_lossless(format), ImageFormat::Exr] {
            let file = texture.encode_image(image_format).unwrap();
            assert_eq!(Texture::decode_image(&file, Some(format.format)).unwrap().texels, texture.texels, "{name}");
        }
    }
}

#[test]
fn host_decodes_texels_like_the_device() {
    let source = "
        Texture2D<float4> input;
        RWTexture2D<float4> output;
        [numthreads(2, 1, 1)] void main(uint2 id : SV_DispatchThreadID) { output[id] = input[id]; }";
    let module = common::compile(source, "-T cs_6_0 -spirv --wgpu");
    for format in
        FORMAT_NAMES.map(|name| TexelFormat::from_name(name).unwrap()).into_iter().filter(|format| !format.is_integer())
    {
        let texture = create_texture(format);
        let file = texture.encode_image(ImageFormat::Exr).unwrap();
        let mut kernel = Kernel::new(&module.output, Route::Naga).unwrap();
        kernel.set_texture("input", texture).unwrap();
        kernel.set_texture("output", Texture::new_zeroed([2, 1, 1], TextureFormat::Rgba32Float).unwrap()).unwrap();
        kernel.run(get_device(), [1; 3]).unwrap();
        let difference = kernel.get_texture("output").unwrap().compare_with_image(&file, 0.002).unwrap();
        assert!(difference.is_none(), "{}: {difference:?}", format.name);
    }
}
