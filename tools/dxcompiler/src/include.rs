//! `IDxcIncludeHandler`: the caller's implementation and the default implementation.

use std::path::{MAIN_SEPARATOR, Path};

use hlslc_driver::{Disk, Files};

use crate::blob::{Blob, ForeignBlob};
use crate::com::{
    Array, Borrowed, Class, E_FILE_NOT_FOUND, E_POINTER, Guid, Implementation, InterfaceOut, Out, Result, Status, This,
    UnknownVtable, run_method,
};
use crate::vtables::IncludeHandlerVtable;
use crate::wide::{self, WideString};

const HANDLER: Guid = Guid::new(0x7f61fc7d_950d_467f_b3e3_3c02fb49187c);

/// The caller's include handler. If it is null, every include lookup fails.
#[repr(transparent)]
pub struct IncludeHandler(Option<Borrowed>);

impl IncludeHandler {
    /// Calls `LoadSource`, which may throw a C++ exception. Returns `None` if it fails or returns no blob.
    pub fn load_source(&self, name: &str) -> Option<Blob> {
        let handler = self.0?;
        let name = wide::encode_wide_string(name);
        let mut blob = None;
        // SAFETY: the caller passed `handler` as an `IDxcIncludeHandler`, and `blob` outlives the call.
        let status = unsafe {
            let vtable: &IncludeHandlerVtable<Borrowed> = handler.get_vtable();
            (vtable.load_source)(handler, Array(name.as_ptr()), Out::new(&raw mut blob))
        };
        if status.cast_signed() < 0 {
            return None;
        }
        blob.map(|blob| ForeignBlob(*blob).to_owned_blob())
    }
}

/// Formats `path` as DXC passes it to an include handler, with the platform's separator.
pub fn format_handler_path(path: &Path) -> String {
    format_path_with_separator(&path.to_string_lossy(), MAIN_SEPARATOR)
}

/// Replaces each run of separators in `path` with `separator`, except a leading run, which may start a UNC path. A
/// relative path gets a leading `.` component.
fn format_path_with_separator(path: &str, separator: char) -> String {
    let relative = path.trim_start_matches(['/', '\\']);
    let root_length = path.len() - relative.len();
    let has_drive = matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    let is_absolute = has_drive || root_length > 1 || root_length == 1 && separator == '/';
    let mut components: Vec<_> = relative.split(['/', '\\']).filter(|component| !component.is_empty()).collect();
    let separator = separator.to_string();
    if is_absolute {
        return separator.repeat(root_length) + &components.join(&separator);
    }
    if components.first() != Some(&".") {
        components.insert(0, ".");
    }
    components.join(&separator)
}

/// The default include handler, which reads from the file system.
pub struct DefaultIncludeHandler;

impl Class for DefaultIncludeHandler {
    const INTERFACES: &[Implementation<Self>] =
        &[Implementation::new(&[HANDLER], &IncludeHandlerVtable { base: UnknownVtable::METHODS, load_source })];
}

extern "system-unwind" fn load_source(_: This<DefaultIncludeHandler>, name: WideString, out: InterfaceOut) -> Status {
    run_method(|| load_file(&name, 0, &out))
}

pub fn load_file(name: &WideString, code_page: u32, out: &InterfaceOut) -> Result {
    out.write_value(None)?;
    let bytes =
        Disk::default().read(Path::new(&name.decode_string().ok_or(E_POINTER)?)).map_err(|_| E_FILE_NOT_FOUND)?;
    out.write_interface(Blob::new(bytes, code_page).into_interface())
}

#[cfg(test)]
mod tests {
    use super::format_path_with_separator;

    #[test]
    fn paths_are_formatted_as_in_dxc() {
        for (path, windows, unix) in [
            ("a/b.h", r".\a\b.h", "./a/b.h"),
            ("./a.h", r".\a.h", "./a.h"),
            (r"..\a//b.h", r".\..\a\b.h", "./../a/b.h"),
            ("C:/a/b.h", r"C:\a\b.h", "C:/a/b.h"),
            ("//server/a.h", r"\\server\a.h", "//server/a.h"),
            ("/engine/a.h", r".\engine\a.h", "/engine/a.h"),
        ] {
            assert_eq!(format_path_with_separator(path, '\\'), windows);
            assert_eq!(format_path_with_separator(path, '/'), unix);
        }
    }
}
