//! The interfaces of `dxcapi.h`.

use std::ffi::c_void;

use crate::arguments::Define;
use crate::blob::{Buffer, ForeignBlob};
use crate::com::{Array, Bool, BoolResult, Borrowed, Guid, InterfaceOut, Out, Status, UnknownVtable, declare_vtables};
use crate::include::IncludeHandler;
use crate::wide::{self, WideString};

declare_vtables! {
    /// `IDxcBlob`
    BlobVtable: UnknownVtable {
        fn get_buffer_pointer() -> *const u8;
        fn get_buffer_size() -> usize;
    }

    /// `IDxcBlobEncoding`
    BlobEncodingVtable: BlobVtable {
        fn get_encoding(is_known: Out<Bool>, code_page: Out<u32>) -> Status;
    }

    /// `IDxcBlobUtf8` and `IDxcBlobWide`, which differ only in the character type.
    TextBlobVtable: BlobEncodingVtable {
        fn get_string_pointer() -> *const u8;
        fn get_string_length() -> usize;
    }

    /// `IDxcIncludeHandler`
    IncludeHandlerVtable: UnknownVtable {
        fn load_source(name: WideString, out: InterfaceOut) -> Status;
    }

    /// `IDxcCompilerArgs`
    ArgumentsVtable: UnknownVtable {
        fn get_arguments() -> *const *const wide::Unit;
        fn get_count() -> u32;
        fn add_arguments(arguments: Array<WideString>, count: u32) -> Status;
        fn add_arguments_utf8(arguments: Array<Array<u8>>, count: u32) -> Status;
        fn add_defines(defines: Array<Define>, count: u32) -> Status;
    }

    /// `IDxcLibrary`
    LibraryVtable: UnknownVtable {
        fn set_malloc(allocator: *mut c_void) -> Status;
        fn create_blob_from_blob(blob: Option<ForeignBlob>, offset: u32, length: u32, out: InterfaceOut) -> Status;
        fn create_blob_from_file(name: WideString, code_page: Option<&u32>, out: InterfaceOut) -> Status;
        fn create_blob_from_pinned(bytes: Array<u8>, size: u32, code_page: u32, out: InterfaceOut) -> Status;
        fn create_blob_on_heap_copy(bytes: Array<u8>, size: u32, code_page: u32, out: InterfaceOut) -> Status;
        fn create_blob_on_malloc(
            bytes: Array<u8>, allocator: Option<Borrowed>, size: u32, code_page: u32, out: InterfaceOut,
        ) -> Status;
        fn create_include_handler(out: InterfaceOut) -> Status;
        fn create_stream_from_blob_read_only(blob: *mut c_void, out: InterfaceOut) -> Status;
        fn get_blob_as_utf8(blob: Option<ForeignBlob>, out: InterfaceOut) -> Status;
        fn get_blob_as_wide(blob: Option<ForeignBlob>, out: InterfaceOut) -> Status;
    }

    /// `IDxcUtils`
    UtilsVtable: UnknownVtable {
        fn create_blob_from_blob(blob: Option<ForeignBlob>, offset: u32, length: u32, out: InterfaceOut) -> Status;
        fn create_blob_from_pinned(bytes: Array<u8>, size: u32, code_page: u32, out: InterfaceOut) -> Status;
        fn move_to_blob(
            bytes: Array<u8>, allocator: Option<Borrowed>, size: u32, code_page: u32, out: InterfaceOut,
        ) -> Status;
        fn create_blob(bytes: Array<u8>, size: u32, code_page: u32, out: InterfaceOut) -> Status;
        fn load_file(name: WideString, code_page: Option<&u32>, out: InterfaceOut) -> Status;
        fn create_read_only_stream_from_blob(blob: *mut c_void, out: InterfaceOut) -> Status;
        fn create_default_include_handler(out: InterfaceOut) -> Status;
        fn get_blob_as_utf8(blob: Option<ForeignBlob>, out: InterfaceOut) -> Status;
        fn get_blob_as_wide(blob: Option<ForeignBlob>, out: InterfaceOut) -> Status;
        fn get_dxil_container_part(
            container: Option<&Buffer>, name: u32, start: Out<*const u8>, size: Out<u32>,
        ) -> Status;
        fn create_reflection(data: Option<&Buffer>, id: Option<&Guid>, out: InterfaceOut) -> Status;
        fn build_arguments(
            name: WideString, entry: WideString, profile: WideString, arguments: Array<WideString>, count: u32,
            defines: Array<Define>, define_count: u32, out: InterfaceOut,
        ) -> Status;
        fn get_pdb_contents(pdb: Option<ForeignBlob>, hash: InterfaceOut, container: InterfaceOut) -> Status;
    }

    /// `IDxcOperationResult`
    OperationResultVtable: UnknownVtable {
        fn get_status(out: Out<Status>) -> Status;
        fn get_result(out: InterfaceOut) -> Status;
        fn get_error_buffer(out: InterfaceOut) -> Status;
    }

    /// `IDxcResult`
    ResultVtable: OperationResultVtable {
        fn has_output(kind: u32) -> BoolResult;
        fn get_output(kind: u32, id: Option<&Guid>, out: InterfaceOut, name: InterfaceOut) -> Status;
        fn get_num_outputs() -> u32;
        fn get_output_by_index(index: u32) -> u32;
        fn get_primary_output() -> u32;
    }

    /// `IDxcCompiler`
    CompilerVtable: UnknownVtable {
        fn compile(
            source: Option<ForeignBlob>, name: WideString, entry: WideString, profile: WideString,
            arguments: Array<WideString>, count: u32, defines: Array<Define>, define_count: u32,
            handler: IncludeHandler, out: InterfaceOut,
        ) -> Status;
        fn preprocess(
            source: Option<ForeignBlob>, name: WideString, arguments: Array<WideString>, count: u32,
            defines: Array<Define>, define_count: u32, handler: IncludeHandler, out: InterfaceOut,
        ) -> Status;
        fn disassemble(binary: Option<ForeignBlob>, out: InterfaceOut) -> Status;
    }

    /// `IDxcCompiler2`
    Compiler2Vtable: CompilerVtable {
        fn compile_with_debug(
            source: Option<ForeignBlob>, name: WideString, entry: WideString, profile: WideString,
            arguments: Array<WideString>, count: u32, defines: Array<Define>, define_count: u32,
            handler: IncludeHandler, out: InterfaceOut, debug_name: Out<*mut wide::Unit>, debug: InterfaceOut,
        ) -> Status;
    }

    /// `IDxcCompiler3`
    Compiler3Vtable: UnknownVtable {
        fn compile(
            source: Option<&Buffer>, arguments: Array<WideString>, count: u32, handler: IncludeHandler,
            id: Option<&Guid>, out: InterfaceOut,
        ) -> Status;
        fn disassemble(binary: Option<&Buffer>, id: Option<&Guid>, out: InterfaceOut) -> Status;
    }

    /// `IDxcValidator`
    ValidatorVtable: UnknownVtable {
        fn validate(container: Option<ForeignBlob>, flags: u32, out: InterfaceOut) -> Status;
    }

    /// `IDxcValidator2`
    Validator2Vtable: ValidatorVtable {
        fn validate_with_debug(
            container: Option<ForeignBlob>, flags: u32, debug: Option<&Buffer>, out: InterfaceOut,
        ) -> Status;
    }

    /// `IDxcContainerReflection`
    ContainerReflectionVtable: UnknownVtable {
        fn load(container: Option<ForeignBlob>) -> Status;
        fn get_part_count(out: Out<u32>) -> Status;
        fn get_part_kind(index: u32, out: Out<u32>) -> Status;
        fn get_part_content(index: u32, out: InterfaceOut) -> Status;
        fn find_first_part_kind(kind: u32, out: Out<u32>) -> Status;
        fn get_part_reflection(index: u32, id: Option<&Guid>, out: InterfaceOut) -> Status;
    }

    /// `IDxcVersionInfo`
    VersionInfoVtable: UnknownVtable {
        fn get_version(major: Out<u32>, minor: Out<u32>) -> Status;
        fn get_flags(flags: Out<u32>) -> Status;
    }

    /// `IDxcVersionInfo2`
    VersionInfo2Vtable: VersionInfoVtable {
        fn get_commit_info(count: Out<u32>, hash: Out<*mut u8>) -> Status;
    }

    /// `IDxcVersionInfo3`
    VersionInfo3Vtable: UnknownVtable {
        fn get_custom_version_string(out: Out<*mut u8>) -> Status;
    }

    /// `IDxcLinker`
    LinkerVtable: UnknownVtable {
        fn register_library(name: WideString, library: Option<ForeignBlob>) -> Status;
        fn link(
            entry: WideString,
            profile: WideString,
            names: Array<WideString>,
            name_count: u32,
            arguments: Array<WideString>,
            argument_count: u32,
            out: InterfaceOut,
        ) -> Status;
    }

    /// `IDxcContainerBuilder`
    ContainerBuilderVtable: UnknownVtable {
        fn load(container: Option<ForeignBlob>) -> Status;
        fn add_part(name: u32, data: Option<ForeignBlob>) -> Status;
        fn remove_part(name: u32) -> Status;
        fn serialize_container(out: InterfaceOut) -> Status;
    }

    /// `IDxcPdbUtils`
    PdbUtilsVtable: UnknownVtable {
        fn load(pdb: Option<ForeignBlob>) -> Status;
        fn get_source_count(count: Out<u32>) -> Status;
        fn get_source(index: u32, out: InterfaceOut) -> Status;
        fn get_source_name(index: u32, name: Out<*mut wide::Unit>) -> Status;
        fn get_flag_count(count: Out<u32>) -> Status;
        fn get_flag(index: u32, text: Out<*mut wide::Unit>) -> Status;
        fn get_arg_count(count: Out<u32>) -> Status;
        fn get_arg(index: u32, text: Out<*mut wide::Unit>) -> Status;
        fn get_arg_pair_count(count: Out<u32>) -> Status;
        fn get_arg_pair(index: u32, name: Out<*mut wide::Unit>, value: Out<*mut wide::Unit>) -> Status;
        fn get_define_count(count: Out<u32>) -> Status;
        fn get_define(index: u32, text: Out<*mut wide::Unit>) -> Status;
        fn get_target_profile(text: Out<*mut wide::Unit>) -> Status;
        fn get_entry_point(text: Out<*mut wide::Unit>) -> Status;
        fn get_main_file_name(text: Out<*mut wide::Unit>) -> Status;
        fn get_hash(out: InterfaceOut) -> Status;
        fn get_name(name: Out<*mut wide::Unit>) -> Status;
        fn is_full_pdb() -> BoolResult;
        fn get_full_pdb(out: InterfaceOut) -> Status;
        fn get_version_info(out: InterfaceOut) -> Status;
        fn set_compiler(compiler: *mut c_void) -> Status;
        fn compile_for_full_pdb(out: *mut c_void) -> Status;
        fn override_args(pairs: *mut c_void, count: u32) -> Status;
        fn override_root_signature(text: *mut c_void) -> Status;
    }

    /// `IDxcPdbUtils2`
    PdbUtils2Vtable: UnknownVtable {
        fn load(pdb: Option<ForeignBlob>) -> Status;
        fn get_source_count(count: Out<u32>) -> Status;
        fn get_source(index: u32, out: InterfaceOut) -> Status;
        fn get_source_name(index: u32, name: InterfaceOut) -> Status;
        fn get_library_pdb_count(count: Out<u32>) -> Status;
        fn get_library_pdb(index: u32, utils: InterfaceOut, name: InterfaceOut) -> Status;
        fn get_flag_count(count: Out<u32>) -> Status;
        fn get_flag(index: u32, text: InterfaceOut) -> Status;
        fn get_arg_count(count: Out<u32>) -> Status;
        fn get_arg(index: u32, text: InterfaceOut) -> Status;
        fn get_arg_pair_count(count: Out<u32>) -> Status;
        fn get_arg_pair(index: u32, name: InterfaceOut, value: InterfaceOut) -> Status;
        fn get_define_count(count: Out<u32>) -> Status;
        fn get_define(index: u32, text: InterfaceOut) -> Status;
        fn get_target_profile(text: InterfaceOut) -> Status;
        fn get_entry_point(text: InterfaceOut) -> Status;
        fn get_main_file_name(text: InterfaceOut) -> Status;
        fn get_hash(out: InterfaceOut) -> Status;
        fn get_name(name: InterfaceOut) -> Status;
        fn get_version_info(out: InterfaceOut) -> Status;
        fn get_custom_toolchain_id(id: Out<u32>) -> Status;
        fn get_custom_toolchain_data(out: InterfaceOut) -> Status;
        fn get_whole_dxil(out: InterfaceOut) -> Status;
        fn is_full_pdb() -> BoolResult;
        fn is_pdb_ref() -> BoolResult;
    }
}
