//! `IDxcCompilerArgs`, and the conversion of the legacy interfaces' parameters to command-line arguments.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::com::{Array, Class, Guid, Implementation, S_OK, Status, This, UnknownVtable};
use crate::vtables::ArgumentsVtable;
use crate::wide::{self, WideString};

const ARGUMENTS: Guid = Guid::new(0x73effe2a_70dc_45f8_9690_eff64c02429d);

/// A `DxcDefine`.
#[repr(C)]
pub struct Define {
    name: WideString,
    value: WideString,
}

impl Array<Define> {
    pub fn to_arguments(&self, count: u32) -> Vec<String> {
        let flag = |define: &Define| {
            let value = define.value.decode_string().map_or(String::new(), |value| format!("={value}"));
            Some(["-D".to_owned(), define.name.decode_string()? + &value])
        };
        self.as_slice(count as usize).iter().filter_map(flag).flatten().collect()
    }
}

/// Returns `-E entry`, `-T profile`, `arguments` and `defines` as one list. As in DXC, a non-empty `entry` or `profile`
/// replaces the corresponding flag in `arguments`.
pub fn merge_arguments(
    entry: &WideString,
    profile: &WideString,
    mut arguments: Vec<String>,
    defines: Vec<String>,
) -> Vec<String> {
    let mut merged = Vec::new();
    for (flag, parameter) in [("E", entry), ("T", profile)] {
        let value = parameter.decode_string().unwrap_or_default();
        if !value.is_empty() {
            merged.extend([format!("-{flag}"), value]);
            arguments = hlslc_driver::remove_flag(arguments, flag);
        }
    }
    [merged, arguments, defines].concat()
}

#[derive(Default)]
pub struct Arguments(Mutex<ArgumentList>);

#[derive(Default)]
struct ArgumentList {
    strings: Vec<Vec<wide::Unit>>,
    /// The address of each element of `strings`.
    addresses: Vec<usize>,
}

impl Arguments {
    fn lock_list(&self) -> MutexGuard<'_, ArgumentList> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add_arguments(&self, arguments: impl IntoIterator<Item = String>) -> Status {
        let mut list = self.lock_list();
        for text in arguments.into_iter().map(|argument| wide::encode_wide_string(&argument)) {
            list.addresses.push(text.as_ptr().expose_provenance());
            list.strings.push(text);
        }
        S_OK
    }
}

impl Class for Arguments {
    const INTERFACES: &[Implementation<Self>] = &[Implementation::new(
        &[ARGUMENTS],
        &ArgumentsVtable {
            base: UnknownVtable::METHODS,
            get_arguments,
            get_count,
            add_arguments,
            add_arguments_utf8,
            add_defines,
        },
    )];
}

extern "system-unwind" fn get_arguments(this: This<Arguments>) -> *const *const wide::Unit {
    this.lock_list().addresses.as_ptr().cast()
}

extern "system-unwind" fn get_count(this: This<Arguments>) -> u32 {
    this.lock_list().strings.len() as u32
}

extern "system-unwind" fn add_arguments(this: This<Arguments>, arguments: Array<WideString>, count: u32) -> Status {
    this.add_arguments(arguments.decode_strings(count))
}

extern "system-unwind" fn add_arguments_utf8(this: This<Arguments>, arguments: Array<Array<u8>>, count: u32) -> Status {
    this.add_arguments(
        arguments
            .as_slice(count as usize)
            .iter()
            .filter_map(Array::as_null_terminated)
            .map(|bytes| wide::decode_text(bytes, wide::UTF8)),
    )
}

extern "system-unwind" fn add_defines(this: This<Arguments>, defines: Array<Define>, count: u32) -> Status {
    this.add_arguments(defines.to_arguments(count))
}
