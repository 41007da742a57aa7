//! Completion and signature help, mostly in incomplete code.

use super::{Editor, collect_strings};

const DECLARATIONS: &str = "\
#define BLEND(first, second) (first + second)
struct Base { float range; };
struct Light : Base { float3 color; float getPower(float distance) { return range; } };
namespace noise { float perlin(float2 uv); float perlin(float3 position, int octaves); }
enum class Mode { Fast, Exact };
template <typename T> T mix(T first, vector<T, 2> second) { return first; }
Texture2D albedo;
ConstantBuffer<Light> sun;
";

fn complete(editor: &mut Editor, text: &str) -> Vec<String> {
    let items = editor.set_text("a.hlsl", &format!("{DECLARATIONS}{text}")).send_request("completion");
    collect_strings(items.as_array().unwrap(), "label")
}

#[test]
fn members_are_completed_in_incomplete_code() {
    let mut editor = Editor::new(&[]);
    for statement in [
        "light.$0",
        "light.$0 }",
        "light.co$0lor; }",
        "sun.$0\n float next = 1; }",
        "float x = max(undeclared, light.$0\n return; }",
        "if (light.$0) {} }",
        "if (light.$0\n float next = 1; }",
        "for (int i = 0; i < light.$0) {} }",
        "float x = BLEND(1, light.$0); }",
        "float x[] = { 1, light.$0 }; }",
        "Light lights[2]; lights[0].$0\n}\nvoid next() {}",
    ] {
        let labels = complete(&mut editor, &format!("void shade(Light light, Unknown other) {{\n {statement}"));
        assert_eq!(labels, ["color", "getPower", "range"], "{statement}");
    }
    assert_eq!(complete(&mut editor, "template <typename T> T unused(T x, Base base) { base.$0 }"), ["range"]);
}

#[test]
fn qualified_names_are_completed() {
    let mut editor = Editor::new(&[]);
    assert_eq!(complete(&mut editor, "void f() { noise::$0 }"), ["perlin"]);
    assert_eq!(complete(&mut editor, "void f() { Mode mode = Mode::$0 }"), ["Exact", "Fast"]);
    assert!(complete(&mut editor, "void f() { vk::$0 }").contains(&"RawBufferLoad".into()));
}

#[test]
fn swizzles_match_the_type() {
    let mut editor = Editor::new(&[]);
    assert_eq!(complete(&mut editor, "void f(float2 uv) { uv.$0 }"), ["x", "y", "xy", "r", "g", "rg"]);
    assert_eq!(
        complete(&mut editor, "void f(float2 uv) { uv.yx$0 }"),
        ["x", "y", "xy", "yx", "yxx", "yxy", "r", "g", "rg"]
    );
    assert_eq!(complete(&mut editor, "void f(float1x2 m) { m.$0 }"), ["_m00", "_m01", "_11", "_12"]);
}

#[test]
fn candidates_depend_on_the_context() {
    let mut editor = Editor::new(&[]);
    let cases: [(&str, &[&str], &[&str]); 8] = [
        ("void f() { albedo.$0 }", &["Sample", "GetDimensions"], &["Append", "lerp"]),
        (
            "void f(int count) { { int inner; } float x = $0; int later; }",
            &["count", "albedo", "BLEND", "lerp", "float3", "RAY_FLAG_NONE"],
            &["inner", "later", "range"],
        ),
        ("RW$0\nvoid f() {}", &["RWTexture2D", "Light", "cbuffer"], &["SV_Target"]),
        ("float4 main() : SV_$0", &["SV_Target", "TEXCOORD"], &["lerp"]),
        ("float f(bool b) { return b ? 1 : $0", &["b", "lerp"], &["SV_Target"]),
        ("[num$0", &["numthreads"], &["lerp"]),
        ("#if$0", &["ifdef"], &["lerp"]),
        ("#ifdef $0", &["BLEND"], &["lerp"]),
    ];
    for (text, expected, unexpected) in cases {
        let labels = complete(&mut editor, text);
        let is_listed = |label: &&str| labels.iter().any(|listed| listed == label);
        assert!(expected.iter().all(is_listed) && !unexpected.iter().any(is_listed), "{text}: {labels:?}");
    }
    for text in ["// sun.$0", "/* $0 */", "static float x = 1.$0", "string s = \"a $0\";", "void f() { float na$0 }"] {
        assert_eq!(complete(&mut editor, text), [""; 0], "{text}");
    }
}

#[test]
fn include_paths_are_completed() {
    let mut editor = Editor::new(&[("a.hlsl", ""), ("notes.md", ""), ("shared/math/random.hlsli", "")]);
    assert_eq!(complete(&mut editor, "#include \"$0"), ["a.hlsl", "shared/"]);
    assert_eq!(complete(&mut editor, "// hlslc: -T ps_6_0 -I shared\n#include <math/ra$0"), ["random.hlsli"]);
}

#[test]
fn signature_help_follows_the_argument() {
    let mut editor = Editor::new(&[]);
    for (call, expected_label, expected_parameter) in [
        ("noise::perlin($0", "float noise::perlin(float2 uv)", "float2 uv"),
        ("noise::perlin(float3(1, 2, 3), $0", "float noise::perlin(float3 position, int octaves)", "int octaves"),
        ("noise::perlin($0sun.color, 1); }", "float noise::perlin(float3 position, int octaves)", "float3 position"),
        ("max(1, sun.getPower($0\n float next; }", "float Light::getPower(float distance)", "float distance"),
        (
            "mix<float>(1, float2(1, $0",
            "template <typename T> T mix(T first, vector<T, 2> second)",
            "vector<T, 2> second",
        ),
        ("BLEND(1, $0", "BLEND(first, second)", "second"),
        ("albedo.SampleLevel(undeclared, $0); }", "T SampleLevel(SamplerState, float2, float", "float2"),
        ("asdouble(1, $0", "double asdouble(uint, uint)", "uint"),
    ] {
        let help =
            editor.set_text("a.hlsl", &format!("{DECLARATIONS}void f() {{ {call}")).send_request("signatureHelp");
        let get_index = |value: &serde_json::Value| value.as_u64().unwrap_or_else(|| panic!("{call}: {help}")) as usize;
        let signature = &help["signatures"][get_index(&help["activeSignature"])];
        let label = signature["label"].as_str().unwrap();
        assert!(label.starts_with(expected_label), "{call}: {label}");
        let offsets = &signature["parameters"][get_index(&help["activeParameter"])]["label"];
        assert_eq!(&label[get_index(&offsets[0])..get_index(&offsets[1])], expected_parameter, "{call}");
    }
}
