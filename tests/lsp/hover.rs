//! Hover, document symbols and semantic tokens.

use serde_json::Value;

use super::Editor;

const SHADER: &str = "\
#define SCALE 2
#define TWICE(x) (x * SCALE)
// The number of lights.
static const uint COUNT = TWICE(3) + 1;
static const float3 UP = float3(0, 0.1, 0) * 2;
enum Mode { Fast, Exact };
struct Light { float3 color; float2 size; };
cbuffer Frame : register(b1, space2) { float3 eye; float2 jitter; Light sun; };
StructuredBuffer<Light> lights : register(t4);
float4 main(noperspective float2 uv : TEXCOORD) : SV_Target {
    return lerp(sun.size, lights[Exact].size, jitter).xyxy;
}
";

#[track_caller]
fn assert_hover(editor: &mut Editor, target: &str, expected: &[&str]) {
    let text = editor.open_at("a.hlsl", target).get_hover_text();
    assert!(expected.iter().all(|part| text.contains(part)), "{target}: {text}");
}

#[test]
fn hover_shows_types_values_and_expansions() {
    let mut editor = Editor::new(&[("a.hlsl", SHADER)]);
    assert_hover(&mut editor, "COUNT", &["// The number of lights.\nconst static uint COUNT = 7"]);
    assert_hover(&mut editor, "UP", &["float3 UP = float3(0.0, 0.2, 0.0)"]);
    assert_hover(&mut editor, "Exact]", &["Mode Exact = 1"]);
    assert_hover(&mut editor, "TWICE(3)", &["#define TWICE(x) (x * SCALE)", "Expands to\n```hlsl\n(3 * 2)\n"]);
    assert_hover(&mut editor, "uv", &["noperspective float2 uv : TEXCOORD"]);
    assert_hover(&mut editor, "lerp", &["float2 lerp(float2, float2, float2)"]);
    assert_hover(&mut editor, "xyxy", &["float4 xyxy"]);
    assert_eq!(editor.open_at("a.hlsl", "return").get_hover_text(), "");
}

#[test]
fn hover_shows_offsets_and_bindings_of_the_job() {
    let mut editor = Editor::new(&[("a.hlsl", SHADER)]);
    assert_hover(&mut editor, "jitter", &["Offset 16 of `Frame`; size 8 bytes"]);
    assert_hover(&mut editor, "size", &["Offset 16 of `Light` in `Frame`", "Offset 12 of `Light` in `lights`"]);
    assert_hover(&mut editor, "Frame", &["Register b1, space 2"]);
    assert_hover(&mut editor, "lights :", &["Register t4, space 0; stride 20 bytes"]);

    editor.project.write("a.hlsl", format!("// hlslc: -T ps_6_0 -spirv -fvk-t-shift 100 0\n{SHADER}"));
    assert_hover(&mut editor, "lights :", &["Descriptor set 0, binding 104; stride 32 bytes"]);

    editor.project.write("a.hlsl", format!("{SHADER}static int x = undeclared;"));
    assert_hover(&mut editor, "jitter", &["Offset 16 of `Frame`; size 8 bytes (at the last successful compile)"]);
}

fn format_outline(symbols: &Value) -> String {
    let format_symbol = |symbol: &Value| match &symbol["children"] {
        Value::Null => symbol["name"].as_str().unwrap().to_owned(),
        children => format!("{}({})", symbol["name"].as_str().unwrap(), format_outline(children)),
    };
    symbols.as_array().unwrap().iter().map(format_symbol).collect::<Vec<_>>().join(" ")
}

#[test]
fn document_symbols_are_nested() {
    let templates = "namespace util { template <typename T, int N> struct Array { T first, second; T get() { const int local = 1; } }; }";
    let symbols = Editor::new(&[]).set_text("a.hlsl", &format!("{SHADER}{templates}")).send_request("documentSymbol");
    let expected = "SCALE TWICE COUNT UP Mode(Fast Exact) Light(color size) Frame(eye jitter sun) lights main \
                    util(Array(first second get))";
    assert_eq!(format_outline(&symbols), expected);
}

#[test]
fn semantic_tokens_mark_entities_and_inactive_regions() {
    const LEGEND: &str = "namespace type struct enum parameter variable property enumMember function method macro keyword number string comment";
    let text = "#if 0\nint a;\nint b; // b\n#endif\n#define ONE 1 // one\nstruct S { int line; };\nint f(S s) { return s.line + ONE; }";
    let tokens = Editor::new(&[]).set_text("a.hlsl", text).send_request("semanticTokens/full");
    let data: Vec<usize> = serde_json::from_value(tokens["data"].clone()).unwrap();
    let mut line = 0;
    let mut column = 0;
    let mut classified = Vec::new();
    for &[line_delta, column_delta, length, token_type, _] in data.as_chunks().0 {
        line += line_delta;
        column = if line_delta == 0 { column + column_delta } else { column_delta };
        let token_type = LEGEND.split(' ').nth(token_type).unwrap();
        if !matches!(token_type, "keyword" | "number") {
            classified.push(format!("{}={token_type}", &text.lines().nth(line).unwrap()[column..column + length]));
        }
    }
    let expected = "int a;=comment int b; // b=comment ONE=macro // one=comment S=struct int=type line=property \
                    int=type f=function S=struct s=parameter s=parameter line=property ONE=macro";
    assert_eq!(classified.join(" "), expected);
}
