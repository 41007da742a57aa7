//! Conversions for `wchar_t` strings (16-bit on Windows, 32-bit elsewhere) and the other text encodings of blobs.

use encoding_rs::Encoding;

use crate::com::Array;

#[cfg(windows)]
pub type Unit = u16;
#[cfg(not(windows))]
pub type Unit = u32;

pub const UTF8: u32 = 65001;
const UTF16: u32 = 1200;
const UTF32: u32 = 12000;
pub const WIDE: u32 = if cfg!(windows) { UTF16 } else { UTF32 };

/// An `LPCWSTR`.
pub type WideString = Array<Unit>;

impl WideString {
    pub fn decode_string(&self) -> Option<String> {
        self.as_null_terminated().map(|units| decode_text(&to_bytes(units), WIDE))
    }
}

impl Array<WideString> {
    pub fn decode_strings(&self, count: u32) -> Vec<String> {
        self.as_slice(count as usize).iter().filter_map(WideString::decode_string).collect()
    }
}

/// Encodes `text` as a null-terminated wide string.
pub fn encode_wide_string(text: &str) -> Vec<Unit> {
    #[cfg(windows)]
    let units = text.encode_utf16();
    #[cfg(not(windows))]
    let units = text.chars().map(u32::from);
    units.chain([0]).collect()
}

pub fn to_bytes(units: &[Unit]) -> Vec<u8> {
    units.iter().flat_map(|unit| unit.to_ne_bytes()).collect()
}

/// Returns the code page that the byte-order mark at the start of `bytes` indicates.
pub fn detect_byte_order_mark(bytes: &[u8]) -> Option<u32> {
    if bytes.starts_with(&[0xFF, 0xFE, 0, 0]) {
        return Some(UTF32);
    }
    codepage::from_encoding(Encoding::for_bom(bytes)?.0).map(u32::from)
}

/// Decodes `bytes` in `code_page`, stripping the byte-order mark and trailing nulls. An unsupported code page is decoded
/// as UTF-8.
pub fn decode_text(bytes: &[u8], code_page: u32) -> String {
    let text = if code_page == UTF32 {
        let decode_unit = |unit: &[u8; 4]| char::from_u32(u32::from_le_bytes(*unit)).unwrap_or('\u{FFFD}');
        bytes.as_chunks().0.iter().map(decode_unit).collect()
    } else {
        let encoding = u16::try_from(code_page).ok().and_then(codepage::to_encoding_no_replacement);
        encoding.unwrap_or(encoding_rs::UTF_8).decode_without_bom_handling(bytes).0
    };
    text.trim_start_matches('\u{FEFF}').trim_end_matches('\0').to_owned()
}
