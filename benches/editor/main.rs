//! Measures the language server's latency after an edit, and its memory over many edits.

#[allow(dead_code, reason = "the tests use the rest of the client")]
#[path = "../../tests/lsp/client.rs"]
mod client;

use std::path::Path;
use std::time::{Duration, Instant};

use client::{Client, format_uri};
use serde_json::{Value, json};

const USAGE: &str = "usage: cargo bench --bench editor -- SHADER [--edits COUNT] [FLAGS]
Paths in FLAGS start from the working directory. The default is 10000 edits.";

/// The function that is typed at the end of the shader, one character per edit.
const TYPED_TEXT: &str =
    "float3 typed(float4 color) { float3 scaled = color.rgb * 2; return lerp(scaled, color.aaa, 0.5); }";
/// Number of times that the resident memory is printed.
const MEMORY_SAMPLE_COUNT: usize = 5;

fn main() {
    let mut arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if arguments.is_empty() {
        return eprintln!("{USAGE}");
    }
    let shader = std::path::absolute(arguments.remove(0)).expect(USAGE);
    let mut edit_count = 10_000;
    if arguments.first().is_some_and(|argument| argument == "--edits") {
        edit_count = arguments.drain(..2).nth(1).and_then(|count| count.parse().ok()).expect(USAGE);
    }
    run_benchmark(&shader, &arguments, edit_count);
}

fn run_benchmark(shader: &Path, flags: &[String], edit_count: usize) {
    let root = std::env::current_dir().unwrap();
    let mut client = Client::start(&root, json!({ "initializationOptions": { "defaultFlags": flags } }));
    let uri = format_uri(shader);
    let text = std::fs::read_to_string(shader).unwrap() + "\n\n";
    let last_line = text.matches('\n').count();
    let version = client.open_document(&uri, &text);
    let diagnostics = client.wait_for_diagnostics(&uri, version);
    assert!(diagnostics.iter().all(|diagnostic| diagnostic["severity"] != 1), "the shader has errors: {diagnostics:?}");

    let create_position = |column: usize| json!({ "line": last_line, "character": column });
    let mut diagnostic_latencies = Vec::new();
    let mut completion_latencies = Vec::new();
    for edit_index in 0..edit_count {
        // The first edit of each cycle replaces the text of the previous cycle.
        let column = edit_index % TYPED_TEXT.len();
        let range = json!({ "start": create_position(column), "end": create_position(TYPED_TEXT.len()) });
        let start = Instant::now();
        let version = client.change_document(&uri, json!({ "range": range, "text": &TYPED_TEXT[column..=column] }));
        // Every other edit is followed by a completion request, as in an editor.
        if edit_index / TYPED_TEXT.len() % 2 == column % 2 {
            let parameters = json!({ "textDocument": { "uri": uri }, "position": create_position(column + 1) });
            let items = client.send_request("textDocument/completion", parameters).unwrap();
            completion_latencies.push(start.elapsed());
            assert!(!TYPED_TEXT[..=column].ends_with("color.") || items[0] != Value::Null, "no members were completed");
            client.wait_for_diagnostics(&uri, version);
        } else {
            client.wait_for_diagnostics(&uri, version);
            diagnostic_latencies.push(start.elapsed());
        }
        if (edit_index + 1) % edit_count.div_ceil(MEMORY_SAMPLE_COUNT) == 0 {
            println!("resident memory after {} edits: {}", edit_index + 1, read_resident_memory(&client));
        }
    }
    print_latencies("edit to diagnostics", diagnostic_latencies);
    print_latencies("edit to completion", completion_latencies);
    client.shut_down();
}

fn read_resident_memory(client: &Client) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", client.process.id())).expect("this requires Linux");
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap().trim().to_owned()
}

fn print_latencies(name: &str, mut latencies: Vec<Duration>) {
    latencies.sort();
    let [median, high, max] = [50, 95, 100].map(|percentile| latencies[(latencies.len() - 1) * percentile / 100]);
    println!("{name}: median {median:.1?}, 95th percentile {high:.1?}, maximum {max:.1?}");
}
