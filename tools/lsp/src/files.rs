//! File identity, URIs, and the file provider that prefers the editor's unsaved text to the disk.

use crate::text::IndexedText;
use hlslc_driver::{Disk, Files, normalize_path};
use hlslc_support::Map;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The characters that are escaped in the path of a URI.
const ESCAPED_CHARACTERS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The identity of a file: equal for all paths to it, including symbolic links.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileKey(Arc<Path>);

impl FileKey {
    pub fn new(path: &Path) -> Self {
        // A new document has no file yet, and must keep its key when it is saved.
        let in_directory = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        Self(path.canonicalize().ok().or_else(in_directory).unwrap_or_else(|| normalize_path(path)).into())
    }
}

/// Returns the path of a `file:` URI.
pub fn convert_uri_to_path(uri: &Uri) -> Option<PathBuf> {
    let path = percent_decode_str(uri.as_str().strip_prefix("file://")?).decode_utf8().ok()?;
    Some(match path.strip_prefix('/') {
        Some(drive_path) if cfg!(windows) => drive_path.into(),
        Some(_) => path.as_ref().into(),
        None => format!("//{path}").into(),
    })
}

pub fn convert_path_to_uri(path: &Path) -> Option<Uri> {
    let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    // A path that starts with `//` has a host name.
    let path = path.strip_prefix("//").map_or_else(|| format!("/{}", path.trim_start_matches('/')), str::to_owned);
    format!("file://{}", utf8_percent_encode(&path, ESCAPED_CHARACTERS)).parse().ok()
}

/// The editor's text of an open document.
#[derive(Clone)]
pub struct Buffer {
    pub uri: Option<Arc<str>>,
    pub text: Arc<IndexedText>,
}

pub type Buffers = Map<FileKey, Buffer>;

/// Reads from `buffers` or else from the disk. Relative paths start from `directory`.
pub struct Overlay<'a> {
    pub directory: &'a Path,
    pub buffers: &'a Buffers,
}

impl Files for Overlay<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.read_identified(path)?.0)
    }

    fn read_identified(&self, path: &Path) -> io::Result<(Vec<u8>, u64)> {
        let path = self.directory.join(path);
        let key = FileKey::new(&path);
        let bytes = match self.buffers.get(&key) {
            Some(buffer) => replace_byte_order_mark(buffer.text.as_str()).into_bytes(),
            None => Disk::default().read(&path)?,
        };
        Ok((bytes, BuildHasherDefault::<DefaultHasher>::default().hash_one(key)))
    }

    fn list(&self, directory: &Path) -> Vec<OsString> {
        Disk::with_root(self.directory).list(directory)
    }
}

/// Replaces a byte-order mark by as many spaces as it has bytes. The compiler would remove it and shift all offsets.
pub fn replace_byte_order_mark(text: &str) -> String {
    text.strip_prefix('\u{FEFF}').map_or_else(|| text.to_owned(), |rest| format!("   {rest}"))
}
