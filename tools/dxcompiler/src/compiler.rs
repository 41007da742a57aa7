//! `IDxcCompiler3`, the legacy `IDxcCompiler` and `IDxcCompiler2`, and `IDxcVersionInfo`.

use std::ptr::null_mut;

use crate::arguments::{Define, merge_arguments};
use crate::blob::{Blob, Buffer, ForeignBlob};
use crate::com::{
    Array, Class, E_FAIL, E_INVALIDARG, Guid, Implementation, Interface, InterfaceOut, Out, Result, Status, This,
    UnknownVtable, copy_to_task_memory, run_method, to_status,
};
use crate::compile::Request;
use crate::include::IncludeHandler;
use crate::result::{OperationResult, OutputKind};
use crate::vtables::{
    Compiler2Vtable, Compiler3Vtable, CompilerVtable, VersionInfo2Vtable, VersionInfo3Vtable, VersionInfoVtable,
};
use crate::wide::{self, WideString};

const COMPILER: Guid = Guid::new(0x8c210bf3_011f_4422_8d70_6f9acb8db617);
const COMPILER_2: Guid = Guid::new(0xa005a9d9_b8bb_4594_b5c9_0e633bec4d37);
const COMPILER_3: Guid = Guid::new(0x228b4687_5a6a_4730_900c_9702b2203f54);
pub const VERSION: Guid = Guid::new(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e);
pub const VERSION_2: Guid = Guid::new(0xfb6904c4_42f0_4b62_9c46_983af7da7c83);
pub const VERSION_3: Guid = Guid::new(0x5e13e843_9d25_473c_9ad2_03b2d0b44b1e);

/// The DXC version that this library emulates. Engines check it before using a feature.
const DXC_VERSION: (u32, u32) = (1, 9);
const DESCRIPTION: &str = concat!("hlslc-", env!("CARGO_PKG_VERSION"), "\0");

pub struct Compiler;

impl Class for Compiler {
    const INTERFACES: &[Implementation<Self>] = &[
        Implementation::new(&[COMPILER_3], &Compiler3Vtable { base: UnknownVtable::METHODS, compile, disassemble }),
        Implementation::new(
            &[COMPILER, COMPILER_2],
            &Compiler2Vtable {
                base: CompilerVtable {
                    base: UnknownVtable::METHODS,
                    compile: compile_legacy,
                    preprocess,
                    disassemble: disassemble_legacy,
                },
                compile_with_debug,
            },
        ),
        Implementation::new(
            &[VERSION, VERSION_2],
            &VersionInfo2Vtable {
                base: VersionInfoVtable { base: UnknownVtable::METHODS, get_version, get_flags },
                get_commit_info,
            },
        ),
        Implementation::new(
            &[VERSION_3],
            &VersionInfo3Vtable { base: UnknownVtable::METHODS, get_custom_version_string },
        ),
    ];
}

// The methods that call the include handler do not use `run_method`, so that its C++ exceptions reach the caller.

extern "system-unwind" fn compile(
    _: This<Compiler>,
    source: Option<&Buffer>,
    arguments: Array<WideString>,
    count: u32,
    handler: IncludeHandler,
    id: Option<&Guid>,
    out: InterfaceOut,
) -> Status {
    let try_compile = || {
        out.write_value(None)?;
        let source = source.ok_or(E_INVALIDARG)?.to_owned_blob();
        let request =
            Request { source, source_name: None, arguments: arguments.decode_strings(count), embeds_debug: false };
        out.write_interface(Interface::new(request.compile(&handler)?).query_interface(id)?)
    };
    to_status(try_compile())
}

extern "system-unwind" fn disassemble(
    _: This<Compiler>,
    binary: Option<&Buffer>,
    id: Option<&Guid>,
    out: InterfaceOut,
) -> Status {
    run_method(|| {
        out.write_value(None)?;
        let result = match hlslc_driver::disassemble(binary.ok_or(E_INVALIDARG)?.as_bytes()) {
            Ok(text) => OperationResult::from_output(OutputKind::Disassembly, Blob::from_text(&text)),
            Err(error) => OperationResult::from_errors(&error.to_string()),
        };
        out.write_interface(Interface::new(result).query_interface(id)?)
    })
}

extern "system-unwind" fn compile_legacy(
    this: This<Compiler>,
    source: Option<ForeignBlob>,
    name: WideString,
    entry: WideString,
    profile: WideString,
    arguments: Array<WideString>,
    count: u32,
    defines: Array<Define>,
    define_count: u32,
    handler: IncludeHandler,
    out: InterfaceOut,
) -> Status {
    // SAFETY: a null pointer marks an omitted output, and is never written.
    let (debug_name, debug) = unsafe { (Out::new(null_mut()), Out::new(null_mut())) };
    compile_with_debug(
        this,
        source,
        name,
        entry,
        profile,
        arguments,
        count,
        defines,
        define_count,
        handler,
        out,
        debug_name,
        debug,
    )
}

extern "system-unwind" fn compile_with_debug(
    _: This<Compiler>,
    source: Option<ForeignBlob>,
    name: WideString,
    entry: WideString,
    profile: WideString,
    arguments: Array<WideString>,
    count: u32,
    defines: Array<Define>,
    define_count: u32,
    handler: IncludeHandler,
    out: InterfaceOut,
    debug_name: Out<*mut wide::Unit>,
    debug: InterfaceOut,
) -> Status {
    let try_compile = || -> Result {
        out.write_value(None)?;
        debug_name.write_optional(null_mut());
        debug.write_optional(None);
        let request = Request {
            source: source.ok_or(E_INVALIDARG)?.to_owned_blob(),
            source_name: name.decode_string(),
            arguments: merge_arguments(
                &entry,
                &profile,
                arguments.decode_strings(count),
                defines.to_arguments(define_count),
            ),
            embeds_debug: debug.is_null(),
        };
        let result = request.compile(&handler)?;
        if let Some(pdb) = result.find_output(OutputKind::Pdb as u32) {
            debug.write_optional(Some(pdb.blob.clone().into_interface()));
            if let Some(name) = &pdb.name
                && !debug_name.is_null()
            {
                debug_name.write_value(copy_to_task_memory(&wide::encode_wide_string(name))?)?;
            }
        }
        out.write_interface(Interface::new(result))
    };
    to_status(try_compile())
}

extern "system-unwind" fn preprocess(
    _: This<Compiler>,
    source: Option<ForeignBlob>,
    name: WideString,
    arguments: Array<WideString>,
    count: u32,
    defines: Array<Define>,
    define_count: u32,
    handler: IncludeHandler,
    out: InterfaceOut,
) -> Status {
    let try_preprocess = || {
        out.write_value(None)?;
        let emit = vec!["--emit=preprocessed".to_owned()];
        let request = Request {
            source: source.ok_or(E_INVALIDARG)?.to_owned_blob(),
            source_name: name.decode_string(),
            arguments: [emit, arguments.decode_strings(count), defines.to_arguments(define_count)].concat(),
            embeds_debug: false,
        };
        out.write_interface(Interface::new(request.compile(&handler)?))
    };
    to_status(try_preprocess())
}

extern "system-unwind" fn disassemble_legacy(
    _: This<Compiler>,
    binary: Option<ForeignBlob>,
    out: InterfaceOut,
) -> Status {
    run_method(|| {
        out.write_value(None)?;
        let text =
            hlslc_driver::disassemble(binary.ok_or(E_INVALIDARG)?.get_buffer().as_bytes()).map_err(|_| E_FAIL)?;
        out.write_interface(Blob::from_text(&text).into_interface())
    })
}

pub extern "system-unwind" fn get_version<T>(_: This<T>, major: Out<u32>, minor: Out<u32>) -> Status {
    run_method(|| major.write_value(DXC_VERSION.0).and(minor.write_value(DXC_VERSION.1)))
}

pub extern "system-unwind" fn get_flags<T>(_: This<T>, flags: Out<u32>) -> Status {
    run_method(|| flags.write_value(0))
}

/// Engines include the commit hash in their shader cache keys, so `hash` must differ from every DXC commit hash.
extern "system-unwind" fn get_commit_info(this: This<Compiler>, count: Out<u32>, hash: Out<*mut u8>) -> Status {
    count.write_optional(0);
    get_custom_version_string(this, hash)
}

extern "system-unwind" fn get_custom_version_string(_: This<Compiler>, out: Out<*mut u8>) -> Status {
    run_method(|| {
        out.write_value(null_mut()).and_then(|()| out.write_value(copy_to_task_memory(DESCRIPTION.as_bytes())?))
    })
}
