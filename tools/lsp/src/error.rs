//! The errors of the server and of single requests.

use lsp_server::ErrorCode;

/// An error that ends the server.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Protocol(#[from] lsp_server::ProtocolError),
    #[error("invalid 'initialize' parameters: {0}")]
    InvalidInitialization(serde_json::Error),
    #[error("the client exited without a 'shutdown' request")]
    UnexpectedExit,
    #[error("cannot communicate with the client: {0}")]
    Io(#[from] std::io::Error),
}

pub type RequestResult<T> = Result<T, RequestError>;

/// The error response to a request.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("unknown method or command '{0}'")]
    UnknownMethod(String),
    #[error("invalid parameters: {0}")]
    InvalidParameters(serde_json::Error),
    #[error("document '{0}' is not open")]
    DocumentNotOpen(String),
    #[error("{0}")]
    Analysis(hlslc_driver::Error),
    #[error("permutation index {0} is out of range")]
    InvalidPermutation(usize),
    #[error("no user-defined symbol at the cursor position")]
    NoDeclaredName,
    #[error("cannot rename '{0}': it is declared outside the source files")]
    BuiltInName(String),
    #[error("cannot rename '{0}': a macro forms it by token pasting")]
    PastedName(String),
    #[error("'{0}' is not a valid identifier")]
    InvalidIdentifier(String),
    #[error("cannot rename to '{0}': it conflicts with another declaration")]
    NameConflict(String),
    #[error("internal error in '{0}'")]
    Panic(String),
}

impl From<serde_json::Error> for RequestError {
    fn from(error: serde_json::Error) -> Self {
        Self::InvalidParameters(error)
    }
}

impl RequestError {
    pub fn get_code(&self) -> ErrorCode {
        match self {
            Self::UnknownMethod(_) => ErrorCode::MethodNotFound,
            Self::InvalidParameters(_) | Self::InvalidPermutation(_) => ErrorCode::InvalidParams,
            Self::Panic(_) => ErrorCode::InternalError,
            _ => ErrorCode::RequestFailed,
        }
    }
}
