//! `IDxcBlob` and the interfaces that extend it.

use std::sync::Arc;

use crate::com::{
    Array, Bool, Borrowed, Class, Guid, Implementation, Interface, Out, Status, This, UnknownVtable, run_method,
};
use crate::vtables::{BlobEncodingVtable, BlobVtable, TextBlobVtable};
use crate::wide::{self, UTF8, WIDE};

const BLOB: Guid = Guid::new(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
const ENCODING: Guid = Guid::new(0x7241d424_2646_4191_97c0_98e96e42fc68);
const WIDE_TEXT: Guid = Guid::new(0xa3f84eab_0faa_497e_a39c_ee6ed60b2d84);
const UTF8_TEXT: Guid = Guid::new(0x3da636c9_ba71_4024_a301_30cbf125305b);

/// A byte buffer that is always zero-terminated, so that any text blob is also a C string.
#[derive(Clone)]
pub struct Blob {
    bytes: Arc<Vec<u8>>,
    size: usize,
    /// 0 if the encoding is unknown.
    code_page: u32,
}

impl Blob {
    pub fn new(bytes: impl Into<Vec<u8>>, code_page: u32) -> Self {
        let mut bytes = bytes.into();
        let size = bytes.len();
        bytes.extend([0; size_of::<wide::Unit>()]);
        Self { bytes: Arc::new(bytes), size, code_page }
    }

    /// Creates a UTF-8 blob. As in DXC, its size includes the null terminator unless `text` is empty.
    pub fn from_text(text: &str) -> Self {
        let blob = Self::new(text, UTF8);
        Self { size: blob.size + usize::from(!text.is_empty()), ..blob }
    }

    /// Creates a `wchar_t` blob. Its size includes the null terminator unless `text` is empty.
    pub fn from_wide_text(text: &str) -> Self {
        let blob = Self::new(wide::to_bytes(&wide::encode_wide_string(text)), WIDE);
        Self { size: if text.is_empty() { 0 } else { blob.size }, ..blob }
    }

    /// Decodes the contents as text. `default_code_page` applies if there is no code page and no byte-order mark.
    pub fn decode_text(&self, default_code_page: u32) -> String {
        let code_page = match self.code_page {
            0 => wide::detect_byte_order_mark(self.bytes()).unwrap_or(default_code_page),
            code_page => code_page,
        };
        wide::decode_text(self.bytes(), code_page)
    }

    /// Returns a copy of `length` bytes at `offset` with the same code page, or `None` if they are out of bounds.
    pub fn copy_range(&self, offset: usize, length: usize) -> Option<Self> {
        Some(Self::new(self.bytes().get(offset..)?.get(..length)?, self.code_page))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size]
    }

    pub fn into_interface(self) -> Interface {
        Interface::new(self)
    }
}

impl Class for Blob {
    const INTERFACES: &[Implementation<Self>] = &[Implementation::new(
        &[BLOB, ENCODING, UTF8_TEXT, WIDE_TEXT],
        &TextBlobVtable {
            base: BlobEncodingVtable {
                base: BlobVtable { base: UnknownVtable::METHODS, get_buffer_pointer, get_buffer_size },
                get_encoding,
            },
            get_string_pointer: get_buffer_pointer,
            get_string_length,
        },
    )];

    fn supports_interface(&self, id: Guid) -> bool {
        (id != UTF8_TEXT || self.code_page == UTF8) && (id != WIDE_TEXT || self.code_page == WIDE)
    }
}

extern "system-unwind" fn get_buffer_pointer(this: This<Blob>) -> *const u8 {
    this.bytes.as_ptr()
}

extern "system-unwind" fn get_buffer_size(this: This<Blob>) -> usize {
    this.size
}

extern "system-unwind" fn get_encoding(this: This<Blob>, is_known: Out<Bool>, code_page: Out<u32>) -> Status {
    run_method(|| is_known.write_value((this.code_page != 0).into()).and(code_page.write_value(this.code_page)))
}

extern "system-unwind" fn get_string_length(this: This<Blob>) -> usize {
    let unit_size = if this.code_page == WIDE { size_of::<wide::Unit>() } else { 1 };
    this.bytes().chunks_exact(unit_size).take_while(|unit| unit.iter().any(|&byte| byte != 0)).count()
}

/// A `DxcBuffer`.
#[repr(C)]
pub struct Buffer {
    start: Array<u8>,
    size: usize,
    code_page: u32,
}

impl Buffer {
    pub fn as_bytes(&self) -> &[u8] {
        self.start.as_slice(self.size)
    }

    pub fn to_owned_blob(&self) -> Blob {
        Blob::new(self.as_bytes(), self.code_page)
    }
}

/// An `IDxcBlob` passed by the caller, possibly with the caller's own implementation.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ForeignBlob(pub Borrowed);

impl ForeignBlob {
    /// Returns a view of the contents that is valid for the lifetime of the blob.
    pub fn get_buffer(self) -> Buffer {
        // SAFETY: the caller passed this interface as an `IDxcBlob`.
        let vtable: &BlobVtable<Borrowed> = unsafe { self.0.get_vtable() };
        Buffer {
            start: Array((vtable.get_buffer_pointer)(self.0)),
            size: (vtable.get_buffer_size)(self.0),
            code_page: self.get_code_page().unwrap_or(0),
        }
    }

    fn get_code_page(self) -> Option<u32> {
        let blob = self.0.query_interface(Some(&ENCODING)).ok()?;
        // Four bytes are enough for either size of `BOOL`.
        let mut is_known = 0_u32;
        let mut code_page = 0;
        // SAFETY: `blob` is an `IDxcBlobEncoding`, and both variables outlive the call.
        unsafe {
            let vtable: &BlobEncodingVtable<Borrowed> = blob.get_vtable();
            (vtable.get_encoding)(*blob, Out::new((&raw mut is_known).cast()), Out::new(&raw mut code_page));
        }
        (is_known != 0).then_some(code_page)
    }

    pub fn to_owned_blob(self) -> Blob {
        self.get_buffer().to_owned_blob()
    }
}
