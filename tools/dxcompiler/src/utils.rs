//! `IDxcUtils` and the legacy `IDxcLibrary`. Every blob owns a copy of its bytes, including pinned blobs.

use std::ffi::c_void;

use crate::arguments::{Arguments, Define, merge_arguments};
use crate::blob::{Blob, Buffer, ForeignBlob};
use crate::com::{
    self, Array, Borrowed, Class, Guid, Implementation, Interface, InterfaceOut, Out, Status, This, UnknownVtable,
    run_method,
};
use crate::com::{E_INVALIDARG, E_NOT_FOUND, E_NOTIMPL};
use crate::include::{self, DefaultIncludeHandler};
use crate::reflection;
use crate::vtables::{LibraryVtable, UtilsVtable};
use crate::wide::{UTF8, WideString};

const UTILS: Guid = Guid::new(0x4605c4cb_2019_492a_ada4_65f20bb7d67f);
const LIBRARY: Guid = Guid::new(0xe5204dc7_d18c_4c3c_bdfb_851673980fe7);

pub struct Utils;

impl Class for Utils {
    const INTERFACES: &[Implementation<Self>] = &[
        Implementation::new(
            &[UTILS],
            &UtilsVtable {
                base: UnknownVtable::METHODS,
                create_blob_from_blob,
                create_blob_from_pinned: create_blob,
                move_to_blob,
                create_blob,
                load_file,
                create_read_only_stream_from_blob,
                create_default_include_handler,
                get_blob_as_utf8,
                get_blob_as_wide,
                get_dxil_container_part,
                create_reflection,
                build_arguments,
                get_pdb_contents,
            },
        ),
        Implementation::new(
            &[LIBRARY],
            &LibraryVtable {
                base: UnknownVtable::METHODS,
                set_malloc,
                create_blob_from_blob,
                create_blob_from_file: load_file,
                create_blob_from_pinned: create_blob,
                create_blob_on_heap_copy: create_blob,
                create_blob_on_malloc: move_to_blob,
                create_include_handler: create_default_include_handler,
                create_stream_from_blob_read_only: create_read_only_stream_from_blob,
                get_blob_as_utf8: get_blob_as_utf8_legacy,
                get_blob_as_wide,
            },
        ),
    ];
}

extern "system-unwind" fn create_blob_from_blob(
    _: This<Utils>,
    blob: Option<ForeignBlob>,
    offset: u32,
    length: u32,
    out: InterfaceOut,
) -> Status {
    run_method(|| {
        let copy = blob.ok_or(E_INVALIDARG)?.to_owned_blob().copy_range(offset as usize, length as usize);
        out.write_interface(copy.ok_or(E_INVALIDARG)?.into_interface())
    })
}

extern "system-unwind" fn create_blob(
    _: This<Utils>,
    bytes: Array<u8>,
    size: u32,
    code_page: u32,
    out: InterfaceOut,
) -> Status {
    run_method(|| out.write_interface(Blob::new(bytes.as_slice(size as usize), code_page).into_interface()))
}

/// `MoveToBlob`: takes ownership of `bytes` and frees them with `allocator`.
extern "system-unwind" fn move_to_blob(
    this: This<Utils>,
    bytes: Array<u8>,
    allocator: Option<Borrowed>,
    size: u32,
    code_page: u32,
    out: InterfaceOut,
) -> Status {
    let memory = bytes.0.cast();
    let status = create_blob(this, bytes, size, code_page, out);
    match allocator {
        _ if status != com::S_OK => {}
        Some(allocator) => allocator.free(memory),
        // SAFETY: if `allocator` is null, the API contract states that the memory comes from the task allocator.
        None => unsafe { com::free(memory) },
    }
    status
}

extern "system-unwind" fn load_file(
    _: This<Utils>,
    name: WideString,
    code_page: Option<&u32>,
    out: InterfaceOut,
) -> Status {
    run_method(|| include::load_file(&name, code_page.copied().unwrap_or(0), &out))
}

extern "system-unwind" fn create_default_include_handler(_: This<Utils>, out: InterfaceOut) -> Status {
    run_method(|| out.write_interface(Interface::new(DefaultIncludeHandler)))
}

fn convert_blob(blob: Option<ForeignBlob>, out: &InterfaceOut, create_blob_from_text: fn(&str) -> Blob) -> Status {
    run_method(|| {
        out.write_interface(
            create_blob_from_text(&blob.ok_or(E_INVALIDARG)?.to_owned_blob().decode_text(UTF8)).into_interface(),
        )
    })
}

extern "system-unwind" fn get_blob_as_utf8(_: This<Utils>, blob: Option<ForeignBlob>, out: InterfaceOut) -> Status {
    convert_blob(blob, &out, Blob::from_text)
}

/// Omits the null terminator from the size, because `IDxcLibrary` callers use the blob size as the text length.
extern "system-unwind" fn get_blob_as_utf8_legacy(
    _: This<Utils>,
    blob: Option<ForeignBlob>,
    out: InterfaceOut,
) -> Status {
    convert_blob(blob, &out, |text| Blob::new(text, UTF8))
}

extern "system-unwind" fn get_blob_as_wide(_: This<Utils>, blob: Option<ForeignBlob>, out: InterfaceOut) -> Status {
    convert_blob(blob, &out, Blob::from_wide_text)
}

extern "system-unwind" fn get_dxil_container_part(
    _: This<Utils>,
    container: Option<&Buffer>,
    name: u32,
    start: Out<*const u8>,
    size: Out<u32>,
) -> Status {
    run_method(|| {
        let part = hlslc_container::find_part(container.ok_or(E_INVALIDARG)?.as_bytes(), name.to_le_bytes())
            .ok_or(E_NOT_FOUND)?;
        start.write_value(part.as_ptr()).and(size.write_value(part.len() as u32))
    })
}

extern "system-unwind" fn create_reflection(
    _: This<Utils>,
    data: Option<&Buffer>,
    id: Option<&Guid>,
    out: InterfaceOut,
) -> Status {
    run_method(|| {
        out.write_value(None)?;
        out.write_interface(reflection::create_reflection(data.ok_or(E_INVALIDARG)?.as_bytes())?.query_interface(id)?)
    })
}

extern "system-unwind" fn build_arguments(
    _: This<Utils>,
    name: WideString,
    entry: WideString,
    profile: WideString,
    arguments: Array<WideString>,
    count: u32,
    defines: Array<Define>,
    define_count: u32,
    out: InterfaceOut,
) -> Status {
    run_method(|| {
        let list = Arguments::default();
        list.add_arguments(name.decode_string());
        list.add_arguments(merge_arguments(
            &entry,
            &profile,
            arguments.decode_strings(count),
            defines.to_arguments(define_count),
        ));
        out.write_interface(Interface::new(list))
    })
}

extern "system-unwind" fn set_malloc(_: This<Utils>, _allocator: *mut c_void) -> Status {
    E_NOTIMPL
}

extern "system-unwind" fn create_read_only_stream_from_blob(
    _: This<Utils>,
    _blob: *mut c_void,
    _out: InterfaceOut,
) -> Status {
    E_NOTIMPL
}

extern "system-unwind" fn get_pdb_contents(
    _: This<Utils>,
    pdb: Option<ForeignBlob>,
    hash: InterfaceOut,
    out: InterfaceOut,
) -> Status {
    run_method(|| {
        let container = hlslc_container::pdb::read_container(pdb.ok_or(E_INVALIDARG)?.get_buffer().as_bytes())
            .ok_or(E_INVALIDARG)?;
        let digest =
            hlslc_container::find_part(&container, *b"HASH").and_then(|part| part.get(4..)).ok_or(E_NOT_FOUND)?;
        hash.write_optional(Some(Blob::new(digest, 0).into_interface()));
        out.write_interface(Blob::new(container, 0).into_interface())
    })
}
