//! Linking and disassembly of libraries from hlslc and from DXC.

use hlslc::{Error, ErrorKind, Library, Options, Output};

use crate::common::{self, Inputs};

const VALUES: &str = include_str!("values.hlsl");
const RESOURCES: &str = include_str!("resources.hlsl");

/// Compiles a source with flags to a container.
type CompileFunction = fn(&str, &str) -> Vec<u8>;
const COMPILERS: [(&str, CompileFunction); 2] = [("hlslc", compile_with_hlslc), ("DXC", common::compile_with_dxc)];

#[track_caller]
fn compile_with_hlslc(source: &str, flags: &str) -> Vec<u8> {
    common::try_compile(source, flags).unwrap_or_else(|error| panic!("{error}")).code
}

/// Links `containers`, which are called `0`, `1` and so on in errors.
fn try_link(containers: &[Vec<u8>], flags: &str) -> Result<Output, Error> {
    let libraries = containers.iter().enumerate().map(|(index, bytes)| Library::new(&index.to_string(), bytes));
    let libraries: Vec<_> = libraries.collect::<Result<_, _>>()?;
    hlslc::link(&libraries.iter().collect::<Vec<_>>(), &Options::parse(flags.split_whitespace())?)
}

/// Returns the linked container and its disassembly by DXC, after validation.
#[track_caller]
fn link_and_validate(containers: &[Vec<u8>], flags: &str) -> (Vec<u8>, String) {
    let code = try_link(containers, flags).unwrap_or_else(|error| panic!("{flags}: {error}")).code;
    let text = common::validate_dxil(&code).unwrap_or_else(|error| panic!("{flags}: {error}"));
    (code, text)
}

fn compile_libraries(sources: &[&str]) -> Vec<Vec<u8>> {
    sources.iter().map(|source| compile_with_hlslc(source, "-T lib_6_3")).collect()
}

/// Asserts that each of the `linked` containers computes the same `results` as a single compile of `source`.
fn assert_same_results(source: &str, buffers: &[(&str, &[u8])], linked: Vec<(String, Vec<u8>)>) {
    let flags = "-T cs_6_0 -DCALLER -DCALLEE";
    let mut output = common::compile(source, flags).output;
    let mut inputs = Inputs::default();
    inputs.buffers.extend(buffers.iter().map(|&(name, bytes)| (name.to_owned(), bytes.to_vec())));
    inputs.buffers.insert("results".into(), vec![0; 1024]);
    let execute = |output: &Output| {
        common::execute_kernel(output, &common::parse_options(flags), &inputs).unwrap().get_values::<f32>("results")
    };
    let expected = execute(&output);
    assert!(expected.iter().filter(|&&value| value != 0.0).count() >= 16);
    for (description, code) in linked {
        output.code = code;
        assert_eq!(execute(&output), expected, "{description}");
    }
}

#[test]
fn linked_calls_compute_the_values_of_a_single_compile() {
    let mut linked = Vec::new();
    for model in ["6_3", "6_6"] {
        let [callers, callees] = ["CALLER", "CALLEE"].map(|name| {
            COMPILERS.map(|(compiler, compile)| (compiler, compile(VALUES, &format!("-T lib_{model} -D{name}"))))
        });
        for ((caller_compiler, caller), (callee_compiler, callee)) in
            callers.iter().flat_map(|caller| callees.iter().map(move |callee| (caller, callee)))
        {
            let libraries = [caller.clone(), callee.clone()];
            let description = format!("{model}: {caller_compiler} calls {callee_compiler}");
            let merged = link_and_validate(&libraries, "-T lib_6_6").0;
            linked.push((format!("{description}, through a library"), link_and_validate(&[merged], "-T cs_6_6").0));
            linked.push((description, link_and_validate(&libraries, "-T cs_6_0").0));
        }
    }
    let constants = [2f32.to_bits(), 3f32.to_bits(), 4f32.to_bits(), 5f32.to_bits(), 9, 0, 0, 0];
    assert_same_results(VALUES, &[("Constants", bytemuck::cast_slice(&constants))], linked);
}

#[test]
fn resource_parameters_resolve_to_the_callers_resources() {
    let caller = compile_with_hlslc(RESOURCES, "-T lib_6_x -DCALLER");
    assert!(common::validate_dxil(&caller).unwrap_err().contains("hash is invalid"));
    let mut linked = Vec::new();
    for (compiler, compile) in COMPILERS {
        let libraries = [caller.clone(), compile(RESOURCES, "-T lib_6_x -DCALLEE")];
        for profile in ["cs_6_0", "cs_6_6"] {
            linked.push((format!("{compiler}, {profile}"), link_and_validate(&libraries, &format!("-T {profile}")).0));
        }
        link_and_validate(&libraries, "-T lib_6_3 -export-shaders-only");
        assert!(try_link(&libraries, "-T lib_6_3").unwrap_err().to_string().contains("only 'lib_6_x' can export"));
    }
    let [first, second] = [1.0, 100.0].map(|step| (1..=16).map(|index| index as f32 * step).collect::<Vec<_>>());
    assert_same_results(
        RESOURCES,
        &[("first", bytemuck::cast_slice(&first)), ("second", bytemuck::cast_slice(&second))],
        linked,
    );
}

#[test]
fn constant_arguments_remove_branches_and_resources() {
    let callee = "Texture2D unused; Texture2D detail; cbuffer Frame { float4 tint; float4 fog; };
        export float4 shade(uint mode) { [branch] if (mode == 1) return unused.Load(0); return detail.Load(0) * fog; }";
    let caller = "Texture2D albedo; cbuffer Frame { float4 tint; float4 fog; }; float4 shade(uint mode);
        [shader(\"pixel\")] float4 main() : SV_Target { return shade(2) + albedo.Load(0) * tint; }";
    let (code, text) = link_and_validate(&compile_libraries(&[callee, caller]), "-T ps_6_0");
    assert!(!text.contains("br "), "{text}");
    let reflection = common::read_with_dxc(&code);
    assert!(!reflection.contains("unused"), "{reflection}");
    for line in ["binding albedo kind=2 register=0", "binding detail kind=2 register=1", "fog offset=16 size=16 used"] {
        assert!(reflection.contains(line), "no `{line}` in:\n{reflection}");
    }
}

#[test]
fn static_initializers_run_before_the_entry_point() {
    let callee = "cbuffer Constants : register(b0) { float gain; }; static float square = gain * gain;
        export float apply(float value) { return value * square++; }";
    let caller = "RWStructuredBuffer<float> results : register(u0); float apply(float value);
        [shader(\"compute\")] [numthreads(16, 1, 1)]
        void main(uint id : SV_GroupIndex) { float first = apply(id + 1); results[id] = apply(first); }";
    let link = |(compiler, compile): (&str, CompileFunction)| {
        let libraries = [compile(callee, "-T lib_6_3"), compile_with_hlslc(caller, "-T lib_6_3")];
        let merged = link_and_validate(&libraries[..1], "-T lib_6_3").0;
        (compiler.to_owned(), link_and_validate(&[merged, libraries[1].clone()], "-T cs_6_0").0)
    };
    assert_same_results(
        &format!("{callee}{caller}"),
        &[("Constants", bytemuck::cast_slice(&[3f32; 4]))],
        COMPILERS.map(link).into(),
    );
}

#[test]
fn linked_libraries_keep_imports_subobjects_and_renamed_exports() {
    let hit = "struct Payload { float4 color; }; float4 shade(float2 uv); float get_fog();
        TriangleHitGroup group = {\"\", \"hit\"};
        [shader(\"closesthit\")] void hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) {
            payload.color = shade(attributes.barycentrics) * get_fog();
        }";
    let libraries = compile_libraries(&[hit, "export float4 shade(float2 uv) { return uv.xyxy; }"]);
    let (_, text) = link_and_validate(&libraries, "-T lib_6_3 -exports red,green=hit");
    for expected in
        ["define void @\"\\01?red@", "define void @\"\\01?green@", "declare float @\"\\01?get_fog@", "HitGroup group"]
    {
        assert!(text.contains(expected), "no `{expected}` in:\n{text}");
    }
    assert!(!text.contains("?shade@"), "{text}");
}

#[test]
fn native_vector_operations_require_shader_model_6_9() {
    let libraries = [
        "export float4 shade(float4 color) { return cos(color); }",
        "float4 shade(float4); [shader(\"pixel\")] float4 main(float4 color : COLOR) : SV_Target { return shade(color); }",
    ]
    .map(|source| compile_with_hlslc(source, "-T lib_6_9"));
    // The validator of the tests does not support shader model 6.9.
    let code = try_link(&libraries, "-T ps_6_9").unwrap().code;
    assert!(hlslc::disassemble(&code).unwrap().contains("dx.op.unary.v4f32"));
    assert!(try_link(&libraries, "-T ps_6_8").unwrap_err().to_string().contains("6.9"));
}

#[test]
fn link_errors_name_the_symbol() {
    const MAIN: &str = "float f(); [shader(\"pixel\")] float main() : SV_Target { return f(); }";
    const ONE: &str = "export float f() { return 1; }";
    const CALLS_G: &str = "float g(); Buffer<float> data : register(t0); export float f() { return g() + data[0]; }";
    let cases: [(&[&str], &str, &str); 10] = [
        (&[MAIN], "-T ps_6_0", "undefined reference to function 'f'"),
        (&[MAIN, ONE, ONE], "-T ps_6_0", "function 'f' is defined in both '1' and '2'"),
        (&[MAIN, ONE], "-T vs_6_0", "'main' is a pixel shader, but the profile requires a vertex shader"),
        (&[MAIN, ONE], "-T ps_6_0 -E other", "no library defines an entry point 'other'"),
        (&[MAIN, ONE], "-T lib_6_3 -exports other", "no library defines a function 'other'"),
        (&[MAIN, ONE], "-T ps_6_0 -Zi", "does not support debug information"),
        (&[MAIN, CALLS_G, "float f(); export float g() { return f(); }"], "-T ps_6_0", "recursive call to 'f'"),
        (
            &[MAIN, CALLS_G, "Texture1D<float> data; export float g() { return data[0]; }"],
            "-T ps_6_0",
            "resource 'data' has different types",
        ),
        (
            &[MAIN, CALLS_G, "Buffer<float> other : register(t0); export float g() { return other[0]; }"],
            "-T ps_6_0",
            "'data' and 'other' overlap",
        ),
        (&[MAIN, "export float f() { return DispatchRaysIndex().x; }"], "-T ps_6_3", "not available in pixel shaders"),
    ];
    for (sources, flags, message) in cases {
        let error = try_link(&compile_libraries(sources), flags).unwrap_err();
        assert!(error.kind == ErrorKind::Link && error.to_string().contains(message), "{flags}: {error}");
    }
    let shader = compile_with_hlslc("void main() {}", "-T ps_6_0");
    assert_eq!(try_link(&[shader], "-T ps_6_0").unwrap_err().kind, ErrorKind::InvalidBinary);
}

#[test]
fn disassembly_of_a_container_equals_the_listing_of_its_compile() {
    for (_, source) in common::read_shaders("tests/fuzz/seeds") {
        for flags in common::parse_job_flags(&source) {
            let output = common::try_compile(&source, &format!("{flags} -Fc listing")).unwrap();
            assert_eq!(hlslc::disassemble(&output.code).ok(), output.listing, "{flags}");
        }
    }
}

#[test]
fn disassembly_reads_the_debug_module_of_dxc() {
    let text =
        hlslc::disassemble(&common::compile_with_dxc(VALUES, "-T lib_6_3 -DCALLEE -Od -Zi -Qembed_debug")).unwrap();
    for expected in ["!DISubprogram(", "name: !\"advance\"", "call void @llvm.dbg.", "; Constants  ConstantBuffer"] {
        assert!(text.contains(expected), "no `{expected}` in:\n{text}");
    }
}
