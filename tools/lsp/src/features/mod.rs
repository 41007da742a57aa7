//! One module for each group of requests.

pub mod completion;
mod describe;
pub mod diagnostics;
pub mod hover;
pub mod navigation;
pub mod permutations;
pub mod rename;
pub mod semantic_tokens;
pub mod signature;
pub mod symbols;

use crate::text::Encoding;
use lsp_types::{CodeActionKind, TextDocumentSyncKind};
use serde_json::{Value, json};

pub fn describe_capabilities(encoding: Encoding) -> Value {
    json!({
        "positionEncoding": encoding.to_kind(),
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true },
        "completionProvider": { "triggerCharacters": [".", ":", "\"", "<", "/", "#"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "codeActionProvider": { "codeActionKinds": [CodeActionKind::QUICKFIX] },
        "semanticTokensProvider": { "legend": semantic_tokens::get_legend(), "full": true },
        "executeCommandProvider": { "commands": [permutations::LIST_COMMAND, permutations::SELECT_COMMAND] },
    })
}
