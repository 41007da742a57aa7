//! The message loop. Requests are answered in order, and diagnostics are computed while no message is waiting.

use crate::configuration::Settings;
use crate::error::{Error, RequestError, RequestResult};
use crate::features::{
    self, completion, diagnostics, hover, navigation, permutations, rename, semantic_tokens, signature, symbols,
};
use crate::files::convert_uri_to_path;
use crate::project::{HEADER_EXTENSIONS, JOB_LIST_SUFFIX, SHADER_EXTENSIONS};
use crate::text::Encoding;
use crate::workspace::Workspace;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notifications, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, FileChangeType, MessageType, PublishDiagnosticsParams,
    ShowMessageParams, Uri,
};
use serde_json::{Value, from_value, json, to_value};
use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// The time without a message after which diagnostics are computed. A completion request directly follows its edit.
const ANALYSIS_DELAY: Duration = Duration::from_millis(2);
/// The time without a message after which the open shaders are compiled completely.
const COMPILE_DELAY: Duration = Duration::from_millis(300);

struct Server {
    connection: Connection,
    workspace: Workspace,
    /// The documents whose diagnostics are out of date, most urgent first.
    analysis_queue: VecDeque<Uri>,
    /// The analyzed documents that have not been compiled.
    compile_queue: VecDeque<Uri>,
    /// The diagnostics that the client has, keyed by URI.
    published: BTreeMap<String, Vec<Diagnostic>>,
    /// The job list errors that the user has seen.
    job_list_errors: Vec<String>,
    supports_token_refresh: bool,
    request_count: i32,
}

/// Runs the server on `connection` until the client requests its exit.
pub fn serve(connection: Connection) -> Result<(), Error> {
    let (id, parameters) = connection.initialize_start()?;
    let capabilities = &parameters["capabilities"];
    let encodings: Option<Vec<_>> =
        from_value(capabilities["general"]["positionEncodings"].clone()).map_err(Error::InvalidInitialization)?;
    let mut workspace = Workspace::default();
    workspace.encoding = encodings.iter().flatten().find_map(Encoding::from_kind).unwrap_or_default();
    workspace.settings = Settings::from_json(&parameters["initializationOptions"]);
    let root_uris = match parameters["workspaceFolders"].as_array() {
        Some(directories) => directories.iter().map(|directory| &directory["uri"]).collect(),
        None => vec![&parameters["rootUri"]],
    };
    workspace.project.roots =
        root_uris.into_iter().filter_map(|uri| convert_uri_to_path(&uri.as_str()?.parse().ok()?)).collect();
    let result = json!({
        "capabilities": features::describe_capabilities(workspace.encoding),
        "serverInfo": { "name": "hlslc", "version": env!("CARGO_PKG_VERSION") },
    });
    connection.initialize_finish(id, result)?;

    let mut server = Server {
        connection,
        workspace,
        analysis_queue: VecDeque::new(),
        compile_queue: VecDeque::new(),
        published: BTreeMap::new(),
        job_list_errors: Vec::new(),
        supports_token_refresh: capabilities["workspace"]["semanticTokens"]["refreshSupport"] == true,
        request_count: 0,
    };
    if capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        server.register_file_watchers();
    }
    server.workspace.project.scan_directories();
    server.reload_project();
    server.run_message_loop()
}

/// Runs `operation`, and converts a panic to an error so that one document cannot end the server.
fn catch_panic<T>(method: &str, operation: impl FnOnce() -> RequestResult<T>) -> RequestResult<T> {
    catch_unwind(AssertUnwindSafe(operation)).unwrap_or_else(|_| Err(RequestError::Panic(method.to_owned())))
}

impl Server {
    fn run_message_loop(&mut self) -> Result<(), Error> {
        loop {
            let timeout = match (self.analysis_queue.is_empty(), self.compile_queue.is_empty()) {
                (false, _) => ANALYSIS_DELAY,
                (true, false) => COMPILE_DELAY,
                (true, true) => Duration::MAX,
            };
            let result = match self.connection.receiver.recv_timeout(timeout) {
                Ok(Message::Request(request)) if request.method == requests::Shutdown::METHOD => {
                    self.send_message(Response::new_ok(request.id, ()));
                    self.wait_for_exit();
                    return Ok(());
                }
                Ok(Message::Request(Request { id, method, params })) => {
                    let response = match catch_panic(&method, || self.handle_request(&method, params)) {
                        Ok(result) => Response { id, result: Some(result), error: None },
                        Err(error) => Response::new_err(id, error.get_code() as i32, error.to_string()),
                    };
                    self.send_message(response);
                    Ok(())
                }
                Ok(Message::Notification(Notification { method, params })) if method != notifications::Exit::METHOD => {
                    catch_panic(&method, || self.handle_notification(&method, params))
                }
                Ok(Message::Response(_)) => Ok(()),
                Err(error) if error.is_timeout() => catch_panic("diagnostics", || self.update_next_document()),
                _ => return Err(Error::UnexpectedExit),
            };
            if let Err(error) = result {
                let parameters = json!({ "type": MessageType::ERROR, "message": error.to_string() });
                self.send_message(Notification::new(notifications::LogMessage::METHOD.into(), parameters));
            }
        }
    }

    /// Ignores the messages that a client still sends between `shutdown` and `exit`.
    fn wait_for_exit(&self) {
        for message in &self.connection.receiver {
            match message {
                Message::Notification(notification) if notification.method == notifications::Exit::METHOD => break,
                Message::Request(request) => {
                    let message = format!("request '{}' follows 'shutdown'", request.method);
                    self.send_message(Response::new_err(request.id, ErrorCode::InvalidRequest as i32, message));
                }
                _ => {}
            }
        }
    }

    fn send_message(&self, message: impl Into<Message>) {
        // If the client has disconnected, the next receive fails and ends the server.
        _ = self.connection.sender.send(message.into());
    }

    fn send_request(&mut self, method: &str, parameters: Value) {
        self.request_count += 1;
        self.send_message(Request::new(self.request_count.into(), method.into(), parameters));
    }

    fn show_warning(&self, message: String) {
        let parameters = ShowMessageParams { typ: MessageType::WARNING, message };
        self.send_message(Notification::new(notifications::ShowMessage::METHOD.into(), parameters));
    }

    fn register_file_watchers(&mut self) {
        let extensions = [&SHADER_EXTENSIONS[..], &HEADER_EXTENSIONS].concat().join(",");
        let watchers = [format!("**/*.{{{extensions}}}"), format!("**/*{JOB_LIST_SUFFIX}")]
            .map(|pattern| json!({ "globPattern": pattern }));
        let method = notifications::DidChangeWatchedFiles::METHOD;
        let registration = json!({ "id": method, "method": method, "registerOptions": { "watchers": watchers } });
        self.send_request(requests::RegisterCapability::METHOD, json!({ "registrations": [registration] }));
    }

    fn handle_request(&mut self, method: &str, parameters: Value) -> RequestResult<Value> {
        let workspace = &mut self.workspace;
        Ok(match method {
            requests::Completion::METHOD => to_value(completion::complete_at(workspace, from_value(parameters)?)?),
            requests::SignatureHelpRequest::METHOD => {
                to_value(signature::find_signatures(workspace, from_value(parameters)?)?)
            }
            requests::HoverRequest::METHOD => to_value(hover::build_hover(workspace, from_value(parameters)?)?),
            requests::GotoDefinition::METHOD => {
                to_value(navigation::find_definitions(workspace, from_value(parameters)?)?)
            }
            requests::References::METHOD => to_value(navigation::find_references(workspace, from_value(parameters)?)?),
            requests::PrepareRenameRequest::METHOD => {
                to_value(rename::prepare_rename(workspace, from_value(parameters)?)?)
            }
            requests::Rename::METHOD => {
                let (edit, warning) = rename::rename_entity(workspace, from_value(parameters)?)?;
                if let Some(warning) = warning {
                    self.show_warning(warning);
                }
                to_value(edit)
            }
            requests::DocumentSymbolRequest::METHOD => {
                to_value(symbols::list_symbols(workspace, from_value(parameters)?)?)
            }
            requests::SemanticTokensFullRequest::METHOD => {
                to_value(semantic_tokens::classify_tokens(workspace, from_value(parameters)?)?)
            }
            requests::CodeActionRequest::METHOD => {
                to_value(diagnostics::list_quick_fixes(workspace, from_value(parameters)?)?)
            }
            requests::ExecuteCommand::METHOD => {
                let result = permutations::execute_command(workspace, from_value(parameters)?)?;
                self.queue_invalidated_documents(None);
                Ok(result)
            }
            _ => return Err(RequestError::UnknownMethod(method.to_owned())),
        }?)
    }

    fn handle_notification(&mut self, method: &str, parameters: Value) -> RequestResult<()> {
        let mut edited_uri = None;
        match method {
            notifications::DidOpenTextDocument::METHOD => {
                let DidOpenTextDocumentParams { text_document: document } = from_value(parameters)?;
                edited_uri = Some(document.uri.clone());
                self.workspace.open_document(document.uri, document.version, document.text);
                self.reload_project();
            }
            notifications::DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, content_changes } = from_value(parameters)?;
                self.workspace.change_document(&text_document.uri, text_document.version, content_changes)?;
                edited_uri = Some(text_document.uri);
            }
            notifications::DidSaveTextDocument::METHOD => {
                let DidSaveTextDocumentParams { text_document, .. } = from_value(parameters)?;
                let path = self.workspace.get_document(&text_document.uri)?.path.clone();
                self.workspace.project.add_file(path);
                self.reload_project();
            }
            notifications::DidCloseTextDocument::METHOD => {
                let DidCloseTextDocumentParams { text_document } = from_value(parameters)?;
                let uri = text_document.uri;
                self.workspace.close_document(&uri);
                self.analysis_queue.retain(|queued| *queued != uri);
                self.compile_queue.retain(|queued| *queued != uri);
                self.published.remove(uri.as_str());
                self.send_diagnostics(PublishDiagnosticsParams::new(uri, Vec::new(), None));
            }
            notifications::DidChangeWatchedFiles::METHOD => {
                let DidChangeWatchedFilesParams { changes } = from_value(parameters)?;
                for change in changes {
                    match convert_uri_to_path(&change.uri) {
                        Some(path) if change.typ == FileChangeType::DELETED => {
                            self.workspace.project.remove_file(&path)
                        }
                        Some(path) => self.workspace.project.add_file(path),
                        None => {}
                    }
                }
                self.reload_project();
            }
            notifications::DidChangeConfiguration::METHOD if parameters["settings"]["hlslc"].is_object() => {
                self.workspace.settings = Settings::from_json(&parameters["settings"]["hlslc"]);
                self.reload_project();
            }
            _ => return Ok(()),
        }
        self.queue_invalidated_documents(edited_uri);
        Ok(())
    }

    /// Reads the job lists again, reports their new errors, and discards every analysis.
    fn reload_project(&mut self) {
        let errors = self.workspace.project.load_job_lists(&self.workspace.settings);
        let errors: Vec<_> = errors.iter().map(ToString::to_string).collect();
        for error in errors.iter().filter(|error| !self.job_list_errors.contains(error)) {
            self.show_warning(error.clone());
        }
        self.job_list_errors = errors;
        self.workspace.invalidate_all();
    }

    /// Queues the documents whose analysis was discarded. `edited_uri` comes first.
    fn queue_invalidated_documents(&mut self, edited_uri: Option<Uri>) {
        let invalidated = self.workspace.collect_invalidated_uris();
        // The client requests new semantic tokens by itself only for the edited document.
        if self.supports_token_refresh && invalidated.iter().any(|uri| Some(uri) != edited_uri.as_ref()) {
            self.send_request(requests::SemanticTokensRefresh::METHOD, Value::Null);
        }
        self.analysis_queue.retain(|uri| !invalidated.contains(uri));
        for uri in invalidated {
            if Some(&uri) == edited_uri.as_ref() {
                self.analysis_queue.push_front(uri);
            } else {
                self.analysis_queue.push_back(uri);
            }
        }
    }

    /// Analyzes the next queued document, or else compiles one, and publishes its diagnostics.
    fn update_next_document(&mut self) -> RequestResult<()> {
        if let Some(uri) = self.analysis_queue.pop_front() {
            if !self.compile_queue.contains(&uri) {
                self.compile_queue.push_back(uri.clone());
            }
            self.published.remove(uri.as_str());
            self.publish_diagnostics(uri)
        } else if let Some(uri) = self.compile_queue.pop_front() {
            self.workspace.compile_document(&uri)?;
            self.publish_diagnostics(uri)
        } else {
            Ok(())
        }
    }

    fn publish_diagnostics(&mut self, uri: Uri) -> RequestResult<()> {
        let diagnostics = diagnostics::collect_diagnostics(&mut self.workspace, &uri)?;
        if self.published.insert(uri.to_string(), diagnostics.clone()).as_ref() != Some(&diagnostics) {
            let version = self.workspace.get_document(&uri)?.version;
            self.send_diagnostics(PublishDiagnosticsParams::new(uri, diagnostics, Some(version)));
        }
        Ok(())
    }

    fn send_diagnostics(&self, parameters: PublishDiagnosticsParams) {
        self.send_message(Notification::new(notifications::PublishDiagnostics::METHOD.into(), parameters));
    }
}
