//! Options that are set through fields, the kinds of errors, and the flags of Windows build systems.

use hlslc::{Compiler, ErrorKind, MemoryFiles, Options, Source, dxil};

use crate::common::parse_options;

const SHADER: &str = "Texture2D unused : register(t0);
Texture2D image;
SamplerState bilinear : register(s0);
float4 main(float4 a : A) : SV_Target { half scale = a.w; return (a * 0 + image.Sample(bilinear, a.xy)) * scale; }";

fn compile_shader(options: &Options) -> Result<hlslc::Output, hlslc::Error> {
    Compiler::new().compile(Source::text("a.hlsl", SHADER), options)
}

#[test]
fn target_specific_fields_equal_their_flags() {
    type SetField = fn(&mut Options);
    let cases: [(&str, &str, SetField); 6] = [
        ("-spirv", "-Gis", |options| options.spirv.ieee_strict = true),
        ("-spirv", "--wgpu", |options| options.spirv.wgpu = true),
        ("", "-Gis", |options| options.dxil.ieee_strict = true),
        ("", "-Od", |options| options.dxil.disable_optimizations = true),
        ("", "--keep-unused-resources", |options| options.dxil.keep_unused_resources = true),
        ("", "-enable-16bit-types", |options| options.dxil.container.native_16_bit = true),
    ];
    for (target, flag, set_field) in cases {
        let expected = compile_shader(&parse_options(&format!("-T ps_6_2 {target} {flag}"))).unwrap().code;
        let mut options = parse_options(&format!("-T ps_6_2 {target}"));
        assert_ne!(compile_shader(&options).unwrap().code, expected, "{target} {flag}");
        set_field(&mut options);
        assert_eq!(compile_shader(&options).unwrap().code, expected, "{target} {flag}");
    }
}

#[test]
fn contradictory_fields_are_rejected() {
    let mut options = parse_options("-T ps_6_2 -spirv");
    options.dxil.denormals = dxil::Denormals::Preserve;
    options.spirv.preserve_denormals = Some(false);
    assert_eq!(compile_shader(&options).unwrap_err().kind, ErrorKind::InvalidOptions);
}

#[test]
fn errors_have_kinds() {
    assert_eq!(Options::parse(["-sprv"]).unwrap_err().kind, ErrorKind::InvalidOptions);
    assert_eq!(compile_shader(&Options::default()).unwrap_err().kind, ErrorKind::InvalidOptions);
    assert_eq!(compile_shader(&parse_options("-T ps_6_0 -E absent")).unwrap_err().kind, ErrorKind::InvalidSource);
    let compiler = Compiler::with_files(MemoryFiles::default());
    assert_eq!(compiler.compile(Source::path("a.hlsl"), &parse_options("-T ps_6_0")).unwrap_err().kind, ErrorKind::Io);
}

#[test]
fn older_profiles_are_promoted_with_warning() {
    for (profile, equivalent) in [("ps_5_1", "ps_6_0"), ("ps_5_0", "ps_6_0 -flegacy-resource-reservation")] {
        let output = compile_shader(&parse_options(&format!("-WX -T {profile}"))).unwrap();
        assert_eq!(output.warnings[0].rendered, "warning: Promoting older shader model profile to 6.0 version.\n");
        let expected = compile_shader(&parse_options(&format!("-T {equivalent}"))).unwrap();
        assert_eq!(output.code, expected.code);
        assert_eq!(expected.warnings, []);
    }
}

#[test]
fn unknown_slash_flag_is_reported_as_flag() {
    Options::parse(["/nologo", "/Emain", "/enable_unbounded_descriptor_tables", "/Tps_6_0", "/shader"]).unwrap();
    let error = Options::parse(["/all_resources_bund", "a.hlsl"]).unwrap_err();
    assert!(error.to_string().contains("unknown flag '/all_resources_bund'; did you mean"), "{error}");
}
