//! `IDxcPdbUtils` and `IDxcPdbUtils2`. They differ mainly in returning a string as a `BSTR` or as a blob.

mod contents;
mod version;

use std::ffi::c_void;
use std::sync::{PoisonError, RwLock};

use crate::blob::{Blob, ForeignBlob};
use crate::com::{
    BoolResult, Class, E_FAIL, E_INVALIDARG, E_NOTIMPL, Guid, Implementation, Interface, InterfaceOut, Out, Result,
    Status, This, UnknownVtable, allocate_bstr, run_method,
};
use crate::vtables::{PdbUtils2Vtable, PdbUtilsVtable};
use crate::wide::{self, UTF8};
use contents::PdbContents;

const PDB_UTILS: Guid = Guid::new(0xe6c9647e_9d6a_4c3b_b94c_524b5a6c343d);
const PDB_UTILS_2: Guid = Guid::new(0x4315d938_f369_4f93_95a2_252017cc3807);

#[derive(Default)]
pub struct PdbUtils(RwLock<Option<PdbContents>>);

type Receiver = This<PdbUtils>;

/// A way to return a string to the caller.
trait StringOutput: Sized {
    fn from_text(text: &str) -> Result<Self>;
}

impl StringOutput for *mut wide::Unit {
    fn from_text(text: &str) -> Result<Self> {
        allocate_bstr(&wide::encode_wide_string(text))
    }
}

impl StringOutput for Option<Interface> {
    fn from_text(text: &str) -> Result<Self> {
        Ok(Some(Blob::from_wide_text(text).into_interface()))
    }
}

// The string lists, as parameters of `get_count` and `get_element`.
const SOURCE_NAMES: u8 = 0;
const FLAGS: u8 = 1;
const ARGUMENTS: u8 = 2;
const DEFINES: u8 = 3;

fn collect_list(contents: &PdbContents, list: u8) -> Vec<String> {
    match list {
        SOURCE_NAMES => contents.sources.iter().map(|source| source.0.clone()).collect(),
        FLAGS => contents.collect_arguments(|name| !["", "T", "E", "D"].contains(&name)),
        ARGUMENTS => contents.collect_arguments(|_| true),
        _ => contents.collect_values("D"),
    }
}

/// Builds `$vtable` from the methods that both interfaces have, and its own `$methods`.
macro_rules! build_vtable {
    ($vtable:ident { $($methods:tt)* }) => {
        $vtable {
            base: UnknownVtable::METHODS,
            load,
            get_source_count: get_count::<SOURCE_NAMES>,
            get_source,
            get_source_name: get_element::<SOURCE_NAMES, _>,
            get_flag_count: get_count::<FLAGS>,
            get_flag: get_element::<FLAGS, _>,
            get_arg_count: get_count::<ARGUMENTS>,
            get_arg: get_element::<ARGUMENTS, _>,
            get_arg_pair_count,
            get_arg_pair,
            get_define_count: get_count::<DEFINES>,
            get_define: get_element::<DEFINES, _>,
            get_target_profile,
            get_entry_point,
            get_main_file_name,
            get_hash,
            get_name,
            is_full_pdb,
            get_version_info,
            $($methods)*
        }
    };
}

impl Class for PdbUtils {
    const INTERFACES: &[Implementation<Self>] = &[
        Implementation::new(
            &[PDB_UTILS],
            &build_vtable!(PdbUtilsVtable {
                get_full_pdb,
                set_compiler: reject_call,
                compile_for_full_pdb: reject_call,
                override_args,
                override_root_signature: reject_call,
            }),
        ),
        Implementation::new(
            &[PDB_UTILS_2],
            &build_vtable!(PdbUtils2Vtable {
                get_library_pdb_count: write_zero,
                get_library_pdb,
                get_custom_toolchain_id: write_zero,
                get_custom_toolchain_data: write_null,
                get_whole_dxil: write_null,
                is_pdb_ref,
            }),
        ),
    ];
}

impl PdbUtils {
    /// Runs the `body` of a COM method on the loaded contents.
    fn with_contents(&self, body: impl FnOnce(&PdbContents) -> Result) -> Status {
        run_method(|| body(self.0.read().unwrap_or_else(PoisonError::into_inner).as_ref().ok_or(E_FAIL)?))
    }

    fn test_contents(&self, predicate: impl FnOnce(&PdbContents) -> bool) -> BoolResult {
        self.0.read().unwrap_or_else(PoisonError::into_inner).as_ref().is_some_and(predicate).into()
    }

    fn write_string<S: StringOutput>(
        &self,
        out: Out<S>,
        get_string: impl FnOnce(&PdbContents) -> Option<String>,
    ) -> Status {
        self.with_contents(|contents| out.write_value(S::from_text(&get_string(contents).unwrap_or_default())?))
    }
}

extern "system-unwind" fn load(this: Receiver, blob: Option<ForeignBlob>) -> Status {
    run_method(|| {
        let mut contents = this.0.write().unwrap_or_else(PoisonError::into_inner);
        *contents = blob.and_then(|blob| PdbContents::read(blob.to_owned_blob()));
        if contents.is_some() { Ok(()) } else { Err(E_INVALIDARG) }
    })
}

extern "system-unwind" fn get_count<const LIST: u8>(this: Receiver, out: Out<u32>) -> Status {
    this.with_contents(|contents| out.write_value(collect_list(contents, LIST).len() as u32))
}

extern "system-unwind" fn get_element<const LIST: u8, S: StringOutput>(
    this: Receiver,
    index: u32,
    out: Out<S>,
) -> Status {
    this.with_contents(|contents| {
        out.write_value(S::from_text(collect_list(contents, LIST).get(index as usize).ok_or(E_INVALIDARG)?)?)
    })
}

extern "system-unwind" fn get_source(this: Receiver, index: u32, out: InterfaceOut) -> Status {
    this.with_contents(|contents| {
        let (_, text) = contents.sources.get(index as usize).ok_or(E_INVALIDARG)?;
        out.write_interface(Blob::new(text.as_str(), UTF8).into_interface())
    })
}

extern "system-unwind" fn get_arg_pair_count(this: Receiver, out: Out<u32>) -> Status {
    this.with_contents(|contents| out.write_value(contents.argument_pairs.len() as u32))
}

extern "system-unwind" fn get_arg_pair<S: StringOutput>(
    this: Receiver,
    index: u32,
    name: Out<S>,
    value: Out<S>,
) -> Status {
    this.with_contents(|contents| {
        let pair = contents.argument_pairs.get(index as usize).ok_or(E_INVALIDARG)?;
        name.write_value(S::from_text(&pair.0)?)?;
        value.write_value(S::from_text(&pair.1)?)
    })
}

extern "system-unwind" fn get_target_profile<S: StringOutput>(this: Receiver, out: Out<S>) -> Status {
    this.write_string(out, |contents| contents.collect_values("T").pop())
}

extern "system-unwind" fn get_entry_point<S: StringOutput>(this: Receiver, out: Out<S>) -> Status {
    this.write_string(out, |contents| {
        let is_shader = contents.collect_values("T").pop().is_some_and(|profile| !profile.starts_with("lib"));
        contents.collect_values("E").pop().or_else(|| is_shader.then(|| "main".into()))
    })
}

extern "system-unwind" fn get_main_file_name<S: StringOutput>(this: Receiver, out: Out<S>) -> Status {
    this.write_string(out, |contents| Some(contents.sources.first()?.0.clone()))
}

extern "system-unwind" fn get_name<S: StringOutput>(this: Receiver, out: Out<S>) -> Status {
    this.write_string(out, |contents| hlslc_dxil::read_debug_name(&contents.container))
}

extern "system-unwind" fn get_hash(this: Receiver, out: InterfaceOut) -> Status {
    this.with_contents(|contents| {
        out.write_interface(Blob::new(contents.container.get_part(*b"HASH").ok_or(E_FAIL)?, 0).into_interface())
    })
}

extern "system-unwind" fn is_full_pdb(this: Receiver) -> BoolResult {
    this.test_contents(|contents| contents.container.get_part(*b"ILDB").is_some())
}

/// Returns whether the input only names a PDB.
extern "system-unwind" fn is_pdb_ref(this: Receiver) -> BoolResult {
    this.test_contents(|contents| contents.sources.is_empty() && contents.container.get_part(*b"ILDN").is_some())
}

extern "system-unwind" fn get_full_pdb(this: Receiver, out: InterfaceOut) -> Status {
    this.with_contents(|contents| {
        contents.container.get_part(*b"ILDB").ok_or(E_NOTIMPL)?;
        out.write_interface(contents.input.clone().into_interface())
    })
}

extern "system-unwind" fn get_version_info(this: Receiver, out: InterfaceOut) -> Status {
    this.with_contents(|contents| {
        out.write_value(None)?;
        out.write_interface(Interface::new(contents.read_compiler_version().ok_or(E_FAIL)?))
    })
}

// Only custom toolchains write library PDBs, toolchain data and a copy of the whole container.

extern "system-unwind" fn write_zero(_: Receiver, out: Out<u32>) -> Status {
    run_method(|| out.write_value(0))
}

extern "system-unwind" fn write_null(_: Receiver, out: InterfaceOut) -> Status {
    run_method(|| out.write_value(None))
}

extern "system-unwind" fn get_library_pdb(
    _: Receiver,
    _index: u32,
    _utils: InterfaceOut,
    _name: InterfaceOut,
) -> Status {
    E_INVALIDARG
}

// Recompiling from a PDB is not implemented.

extern "system-unwind" fn reject_call(_: Receiver, _argument: *mut c_void) -> Status {
    E_NOTIMPL
}

extern "system-unwind" fn override_args(_: Receiver, _pairs: *mut c_void, _count: u32) -> Status {
    E_NOTIMPL
}
