//! A protocol client that runs `hlslc lsp`. The editor benchmark uses it too.

use std::collections::VecDeque;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

const RESPONSE_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Client {
    pub process: Child,
    input: ChildStdin,
    messages: Receiver<Message>,
    /// The notifications that arrived while the client waited for a response.
    notifications: VecDeque<Notification>,
    /// The last request ID or document version.
    sequence_number: i32,
}

pub fn format_uri(path: &Path) -> String {
    let path = path.display().to_string().replace('\\', "/").replace(' ', "%20");
    format!("file:///{}", path.trim_start_matches('/'))
}

impl Client {
    /// Starts a server for the workspace `root`. `parameters` are added to those of `initialize`.
    pub fn start(root: &Path, mut parameters: Value) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hlslc"));
        let mut process = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).try_for_each(|message| sender.send(message)).is_ok()
        });
        let input = process.stdin.take().unwrap();
        let mut client = Self { process, input, messages, notifications: VecDeque::new(), sequence_number: 0 };
        parameters["rootUri"] = json!(format_uri(root));
        client.send_request("initialize", parameters).unwrap();
        client.send_notification("initialized", json!({}));
        client
    }

    pub fn send_notification(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters)).write(&mut self.input).unwrap();
    }

    pub fn send_request(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        self.sequence_number += 1;
        let request = Request::new(self.sequence_number.into(), method.into(), parameters);
        Message::from(request).write(&mut self.input).unwrap();
        loop {
            match self.receive_message() {
                Message::Response(response) => {
                    return response.error.map_or(Ok(response.result.unwrap_or_default()), Err);
                }
                Message::Notification(notification) => self.notifications.push_back(notification),
                Message::Request(_) => {}
            }
        }
    }

    fn receive_message(&mut self) -> Message {
        let message = self.messages.recv_timeout(RESPONSE_TIMEOUT).expect("the server has exited or does not respond");
        if let Message::Notification(notification) = &message {
            assert_ne!(notification.method, "window/logMessage", "the server logged an error: {}", notification.params);
        }
        message
    }

    /// Returns the parameters of the next `method` notification that satisfies `predicate`, and discards earlier ones.
    pub fn wait_for_notification(&mut self, method: &str, predicate: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.notifications.pop_front().map_or_else(|| self.receive_message(), Message::from);
            if let Message::Notification(notification) = message
                && notification.method == method
                && predicate(&notification.params)
            {
                return notification.params;
            }
        }
    }

    /// Opens the document `uri`, and returns its version.
    pub fn open_document(&mut self, uri: &str, text: &str) -> i32 {
        self.sequence_number += 1;
        let document = json!({ "uri": uri, "languageId": "hlsl", "version": self.sequence_number, "text": text });
        self.send_notification("textDocument/didOpen", json!({ "textDocument": document }));
        self.sequence_number
    }

    /// Applies the content `change` to the document `uri`, and returns its new version.
    pub fn change_document(&mut self, uri: &str, change: Value) -> i32 {
        self.sequence_number += 1;
        let document = json!({ "uri": uri, "version": self.sequence_number });
        self.send_notification(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
        self.sequence_number
    }

    /// Returns the next diagnostics of `version` of the document `uri`.
    pub fn wait_for_diagnostics(&mut self, uri: &str, version: i32) -> Vec<Value> {
        let is_current = |parameters: &Value| parameters["uri"] == uri && parameters["version"] == version;
        let parameters = self.wait_for_notification("textDocument/publishDiagnostics", is_current);
        parameters["diagnostics"].as_array().unwrap().clone()
    }

    /// Requests the server's exit, and asserts that it succeeds.
    pub fn shut_down(mut self) {
        self.send_request("shutdown", Value::Null).unwrap();
        self.send_notification("$/cancelRequest", json!({ "id": 0 }));
        self.send_notification("exit", Value::Null);
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
