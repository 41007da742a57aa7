//! The sources of a document's flags, and the choice of a permutation.

use serde_json::{Value, json};

use super::{Editor, collect_strings};

const FILES: [(&str, &str); 4] = [
    ("shaders/jobs.txt", "-T ps_6_0 -I include lit.hlsl -D LIGHTS={1,4} -Fo out/lit_{LIGHTS}.dxil\n"),
    (
        "shaders/lit.hlsl",
        "struct Light { float3 color; };\n#include <all.hlsli>\nfloat main() : SV_Target { return count; }\n",
    ),
    ("shaders/include/all.hlsli", "#include \"lights.hlsli\"\n"),
    ("shaders/include/lights.hlsli", "static const int count = LIGHTS;\nstatic Light lights[count];\n"),
];

impl Editor {
    fn execute_command(&mut self, command: &str, arguments: Value) -> Value {
        self.client
            .send_request("workspace/executeCommand", json!({ "command": command, "arguments": arguments }))
            .unwrap()
    }
}

#[test]
fn header_is_checked_within_the_chosen_permutation() {
    const HEADER: &str = "shaders/include/lights.hlsli";
    let mut editor = Editor::new(&FILES);
    assert_eq!(editor.open_at(HEADER, "count").wait_for_messages(HEADER), [""; 0]);
    assert!(editor.get_hover_text().contains("count = 1"));

    let uri = editor.get_uri(HEADER);
    let permutations = editor.execute_command("hlslc.listPermutations", json!([uri]));
    let expected = ["lit.hlsl -T ps_6_0 LIGHTS=1", "lit.hlsl -T ps_6_0 LIGHTS=4", "lights.hlsli (default flags)"];
    assert_eq!(collect_strings(permutations.as_array().unwrap(), "description"), expected);
    assert_eq!(permutations[0]["isSelected"], true);
    editor.execute_command("hlslc.selectPermutation", json!([uri, 1]));
    assert!(editor.open_at(HEADER, "count").get_hover_text().contains("count = 4"));
}

#[test]
fn changed_job_list_is_reloaded() {
    let mut editor = Editor::new(&FILES);
    assert!(editor.open_at("shaders/lit.hlsl", "count").get_hover_text().contains("= 1"));
    editor.project.write("shaders/jobs.txt", "-T ps_6_0 -I include lit.hlsl -D LIGHTS=9\n-T invalid lit.hlsl\n");
    let changes = json!([{ "uri": editor.get_uri("shaders/jobs.txt"), "type": 2 }]);
    editor.client.send_notification("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    assert!(editor.get_hover_text().contains("= 9"));
    let warning = editor.client.wait_for_notification("window/showMessage", |_| true);
    assert!(warning["message"].as_str().unwrap().contains("jobs.txt:2"), "{warning}");
}

#[test]
fn job_comment_takes_effect_while_typing() {
    let mut editor = Editor::new(&[("include/size.hlsli", "static const int size = SIZE;")]);
    let body = "#include <size.hlsli>\nstatic int x = $0size;";
    editor.set_text("passes/a.hlsl", &format!("// hlslc: -T lib_6_6 -I include -D SIZE=2\n{body}"));
    assert!(editor.get_hover_text().contains("size = 2"));
    editor.set_text("passes/a.hlsl", &format!("// hlslc: -T lib_6_6 -I include -D SIZE=3\n{body}"));
    assert!(editor.get_hover_text().contains("size = 3"));
    editor.set_text("passes/a.hlsl", "// hlslc: -T unknown\n");
    assert!(editor.wait_for_messages("passes/a.hlsl")[0].starts_with("using the default flags"));
}

#[test]
fn settings_supply_job_lists_and_default_flags() {
    let settings = json!({ "jobLists": ["build.list"], "defaultFlags": ["-D", "SIZE=5"] });
    let files = [("build.list", "-T lib_6_6 -D SIZE=6 listed.hlsl")];
    let mut editor = Editor::with_parameters(&files, json!({ "initializationOptions": settings }));
    let text = "static const int $0size = SIZE;";
    assert!(editor.set_text("listed.hlsl", text).get_hover_text().contains("size = 6"));
    assert!(editor.set_text("other.hlsl", text).get_hover_text().contains("size = 5"));
    let settings = json!({ "settings": { "hlslc": { "defaultFlags": ["-DSIZE=7"] } } });
    editor.client.send_notification("workspace/didChangeConfiguration", settings);
    assert!(editor.get_hover_text().contains("size = 7"));
}
