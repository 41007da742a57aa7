//! `IDxcLinker`.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use hlslc_driver::{Invocation, Library};

use crate::arguments::merge_arguments;
use crate::blob::ForeignBlob;
use crate::com::{
    Array, Class, E_INVALIDARG, Guid, Implementation, Interface, InterfaceOut, Status, This, UnknownVtable, run_method,
};
use crate::compile::collect_outputs;
use crate::result::OperationResult;
use crate::vtables::LinkerVtable;
use crate::wide::WideString;

const LINKER: Guid = Guid::new(0xf1b5be2a_62dd_4327_a1c2_42ac1e1e78e6);

/// The registered libraries, by name.
#[derive(Default)]
pub struct Linker(RwLock<HashMap<String, Library>>);

impl Class for Linker {
    const INTERFACES: &[Implementation<Self>] =
        &[Implementation::new(&[LINKER], &LinkerVtable { base: UnknownVtable::METHODS, register_library, link })];
}

impl Linker {
    fn link_libraries(&self, names: &[String], arguments: Vec<String>) -> Result<OperationResult, hlslc_driver::Error> {
        let mut invocation = Invocation::parse(arguments)?;
        invocation.options.dxil.container.separate_reflection = true;
        let registered = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let find_library = |name: &String| {
            registered.get(name).ok_or_else(|| hlslc_driver::Error::new(format!("library '{name}' is not registered")))
        };
        let libraries: Vec<_> = names.iter().map(find_library).collect::<Result<_, _>>()?;
        Ok(collect_outputs(&hlslc_driver::link(&libraries, &invocation.options)?, &invocation))
    }
}

extern "system-unwind" fn register_library(
    this: This<Linker>,
    name: WideString,
    library: Option<ForeignBlob>,
) -> Status {
    run_method(|| {
        let name = name.decode_string().ok_or(E_INVALIDARG)?;
        let library =
            Library::new(&name, library.ok_or(E_INVALIDARG)?.get_buffer().as_bytes()).map_err(|_| E_INVALIDARG)?;
        let mut registered = this.0.write().unwrap_or_else(PoisonError::into_inner);
        if registered.contains_key(&name) {
            return Err(E_INVALIDARG);
        }
        registered.insert(name, library);
        Ok(())
    })
}

extern "system-unwind" fn link(
    this: This<Linker>,
    entry: WideString,
    profile: WideString,
    names: Array<WideString>,
    name_count: u32,
    arguments: Array<WideString>,
    argument_count: u32,
    out: InterfaceOut,
) -> Status {
    run_method(|| {
        out.write_value(None)?;
        let names = names.decode_strings(name_count);
        if names.is_empty() {
            return Err(E_INVALIDARG);
        }
        let arguments = merge_arguments(&entry, &profile, arguments.decode_strings(argument_count), Vec::new());
        let result = this
            .link_libraries(&names, arguments)
            .unwrap_or_else(|error| OperationResult::from_errors(&error.to_string()));
        out.write_interface(Interface::new(result))
    })
}
