//! The language server, through its protocol and through Neovim.

mod client;
mod completion;
mod configuration;
mod diagnostics;
mod hover;
mod navigation;
mod neovim;
mod robustness;

use std::collections::HashMap;

use client::{Client, format_uri};
use lsp_server::ResponseError;
use serde_json::{Value, json};

use crate::common::Project;

/// Marks the cursor in the text of a document.
const CURSOR: &str = "$0";

/// A workspace with a running server. Positions are in UTF-16.
struct Editor {
    client: Client,
    project: Project,
    /// The version and the text of each open document.
    documents: HashMap<String, (i32, String)>,
    /// The document and the position of the latest cursor marker.
    cursor: Value,
}

fn compute_position(text_before: &str) -> Value {
    let line = text_before.rsplit('\n').next().unwrap();
    json!({ "line": text_before.matches('\n').count(), "character": line.encode_utf16().count() })
}

fn collect_strings<'a>(items: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<String> {
    items.into_iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

impl Editor {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::with_parameters(files, json!({ "capabilities": {} }))
    }

    fn with_parameters(files: &[(&str, &str)], parameters: Value) -> Self {
        let project = Project::new(files);
        let client = Client::start(&project.path(""), parameters);
        Self { client, project, documents: HashMap::new(), cursor: Value::Null }
    }

    fn get_uri(&self, name: &str) -> String {
        format_uri(&self.project.path(name))
    }

    /// Opens the document `name` with `text`, or replaces its text. Nothing is saved.
    fn set_text(&mut self, name: &str, text: &str) -> &mut Self {
        let uri = self.get_uri(name);
        let before_cursor = text.split(CURSOR).next().unwrap();
        self.cursor = json!({ "textDocument": { "uri": uri }, "position": compute_position(before_cursor) });
        let text = text.replace(CURSOR, "");
        let version = if self.documents.contains_key(name) {
            self.client.change_document(&uri, json!({ "text": text }))
        } else {
            self.client.open_document(&uri, &text)
        };
        self.documents.insert(name.to_owned(), (version, text));
        self
    }

    /// Opens the file `name` with the cursor at the first occurrence of `target`.
    fn open_at(&mut self, name: &str, target: &str) -> &mut Self {
        let text = self.project.text(name);
        assert!(text.contains(target), "'{name}' does not contain '{target}'");
        self.set_text(name, &text.replacen(target, &format!("{CURSOR}{target}"), 1))
    }

    /// Sends the `textDocument/` request `method` at the cursor, with additional `parameters`.
    fn try_request(&mut self, method: &str, mut parameters: Value) -> Result<Value, ResponseError> {
        parameters.as_object_mut().unwrap().extend(self.cursor.as_object().unwrap().clone());
        self.client.send_request(&format!("textDocument/{method}"), parameters)
    }

    fn send_request(&mut self, method: &str) -> Value {
        self.try_request(method, json!({})).unwrap()
    }

    fn wait_for_diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.client.wait_for_diagnostics(&self.get_uri(name), self.documents[name].0)
    }

    fn wait_for_messages(&mut self, name: &str) -> Vec<String> {
        collect_strings(&self.wait_for_diagnostics(name), "message")
    }

    fn get_hover_text(&mut self) -> String {
        self.send_request("hover")["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// Formats `range` of the document `uri` as `file:line:column`, with one-based numbers.
    fn format_location(&self, uri: &str, range: &Value) -> String {
        let [line, column] = ["line", "character"].map(|field| range["start"][field].as_u64().unwrap() + 1);
        format!("{}:{line}:{column}", uri.strip_prefix(&self.get_uri("")).unwrap())
    }
}
