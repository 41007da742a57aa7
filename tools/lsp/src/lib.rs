//! The HLSL language server. It runs the compiler's front end again after each edit, and answers requests from the
//! reference index.

mod configuration;
mod error;
mod features;
mod files;
mod project;
mod server;
mod snapshot;
mod text;
mod tokens;
mod workspace;

pub use error::Error;

/// Runs the server on standard input and output until the client requests its exit.
pub fn serve_stdio() -> Result<(), Error> {
    let (connection, io_threads) = lsp_server::Connection::stdio();
    server::serve(connection)?;
    Ok(io_threads.join()?)
}
