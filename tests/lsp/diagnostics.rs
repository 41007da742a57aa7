//! Diagnostics, quick fixes, document synchronization and position encodings.

use serde_json::{Value, json};

use super::{Editor, collect_strings};

fn create_range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

#[test]
fn errors_have_ranges_and_quick_fixes() {
    let mut editor = Editor::new(&[]);
    editor.set_text("a.hlsl", "float scale(float factor) {\n  float x = 1\n  return x * factr + max(x);\n}\n");
    let diagnostics = editor.wait_for_diagnostics("a.hlsl");
    let ranges: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic["range"].clone()).collect();
    assert_eq!(ranges, [create_range(1, 12, 13), create_range(2, 13, 18), create_range(2, 21, 27)]);

    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 3, "character": 0 } });
    let actions =
        editor.try_request("codeAction", json!({ "range": range, "context": { "diagnostics": [] } })).unwrap();
    assert_eq!(collect_strings(actions.as_array().unwrap(), "title"), ["Insert ';'", "Replace 'factr' with 'factor'"]);
    let uri = editor.get_uri("a.hlsl");
    assert_eq!(actions[0]["edit"]["changes"][&uri], json!([{ "range": create_range(1, 13, 13), "newText": ";" }]));
    assert_eq!([&actions[0]["isPreferred"], &actions[1]["isPreferred"]], [true, false]);
}

#[test]
fn unsaved_include_updates_its_includer() {
    let mut editor = Editor::new(&[("light.hlsli", "struct Light { float3 color; };")]);
    editor.set_text("a.hlsl", "#include \"light.hlsli\"\nfloat shade(Light light) { return light.range; }");
    assert_eq!(editor.wait_for_messages("a.hlsl"), ["no member named 'range' in 'Light'"]);
    editor.set_text("light.hlsli", "struct Light { float3 color; float range; };");
    assert_eq!(editor.wait_for_messages("a.hlsl"), [""; 0]);

    editor.set_text("light.hlsli", "struct Light { float range; };\nstatic int count = undeclared;");
    let diagnostics = editor.wait_for_diagnostics("a.hlsl");
    assert_eq!(diagnostics[0]["message"], "in 'light.hlsli': use of undeclared identifier 'undeclared'");
    assert_eq!(diagnostics[0]["range"], create_range(0, 9, 22));
    assert_eq!(diagnostics[0]["relatedInformation"][0]["location"]["uri"], editor.get_uri("light.hlsli"));

    let document = json!({ "textDocument": { "uri": editor.get_uri("light.hlsli") } });
    editor.client.send_notification("textDocument/didClose", document);
    assert_eq!(editor.wait_for_messages("a.hlsl"), ["no member named 'range' in 'Light'"]);
    editor.client.shut_down();
}

#[test]
fn entry_point_errors_follow_a_pause() {
    let mut editor = Editor::new(&[]);
    editor.set_text("a.hlsl", "// hlslc: -T cs_6_0\nvoid main() {}\n");
    assert_eq!(editor.wait_for_messages("a.hlsl"), [""; 0]);
    let messages = editor.wait_for_messages("a.hlsl");
    assert!(messages[0].contains("numthreads"), "{messages:?}");
}

#[test]
fn positions_use_the_negotiated_encoding() {
    // The comment has a two-byte and a four-byte character.
    let text = "\u{FEFF}\r\n#line 50 \"generated\"\r\n/*é😀*/ int x = missing;";
    for (encoding, column) in [("utf-8", 19), ("utf-16", 16), ("utf-32", 15)] {
        let capabilities = json!({ "general": { "positionEncodings": ["latin-1", encoding] } });
        let mut editor = Editor::with_parameters(&[], json!({ "capabilities": capabilities }));
        editor.set_text("with space.hlsl", text);
        let range = create_range(2, column, column + 7);
        assert_eq!(editor.wait_for_diagnostics("with space.hlsl")[0]["range"], range, "{encoding}");

        let uri = editor.get_uri("with space.hlsl");
        let version = editor.client.change_document(&uri, json!({ "range": range, "text": "1" }));
        let diagnostics = editor.client.wait_for_diagnostics(&uri, version);
        assert!(diagnostics.iter().all(|diagnostic| diagnostic["severity"] != 1), "{encoding}: {diagnostics:?}");
    }
}

#[test]
fn untitled_document_is_checked() {
    let mut editor = Editor::new(&[]);
    let version = editor.client.open_document("untitled:Untitled-1", "static int x = undeclared;");
    let diagnostics = editor.client.wait_for_diagnostics("untitled:Untitled-1", version);
    assert_eq!(collect_strings(&diagnostics, "message"), ["use of undeclared identifier 'undeclared'"]);
}

#[test]
fn invalid_requests_get_error_responses() {
    let mut editor = Editor::new(&[]);
    let position =
        json!({ "textDocument": { "uri": "file:///closed.hlsl" }, "position": { "line": 0, "character": 0 } });
    let requests = [
        ("unknown", json!({}), -32601),
        ("textDocument/hover", json!({}), -32602),
        ("textDocument/hover", position, -32803),
    ];
    for (method, parameters, code) in requests {
        assert_eq!(editor.client.send_request(method, parameters).unwrap_err().code, code);
    }
    editor.client.shut_down();
}
