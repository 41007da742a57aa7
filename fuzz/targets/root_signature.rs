//! The text of a root signature, parsed, checked against a shader's bindings, and written.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let shader =
        format!("Buffer<float> data; [RootSignature({text:?})] float main() : SV_Target {{ return data[0]; }}");
    hlslc_fuzz::compile(shader.as_bytes(), "-T ps_6_0");
});
