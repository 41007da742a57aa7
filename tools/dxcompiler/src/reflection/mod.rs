//! Direct3D 12's reflection interfaces, read from the metadata of a compiled shader.

mod buffers;
mod library;
mod resources;
mod shader;
mod types;
mod vtables;

use std::ffi::{CStr, CString, c_void};

use hlslc_container::{PartName, read_word};
use hlslc_llvm::Contents;

use crate::com::{Array, E_FAIL, E_INVALIDARG, Interface, Out, Result, Status, Vtable, run_method};
use resources::Resources;

const NATIVE_16_BITS: u64 = 1 << 23;

/// Creates an `ID3D12ShaderReflection` or `ID3D12LibraryReflection` from `bytes`, which is either a container or the
/// headerless part sequence that a compile returns as its reflection output.
pub fn create_reflection(bytes: &[u8]) -> Result<Interface> {
    let parts = hlslc_container::read_parts(bytes).unwrap_or_else(|| parse_headerless_parts(bytes));
    let part = |name: &PartName| parts.iter().find(|part| part.0 == *name).map(|part| part.1);
    let program = [b"STAT", b"ILDB", b"DXIL"].into_iter().find_map(part).ok_or(E_INVALIDARG)?;
    let module = hlslc_dxil::read_llvm_module(program, Contents::Declarations).map_err(|_| E_INVALIDARG)?;
    let version = read_word(program, 0).ok_or(E_INVALIDARG)?;
    let flags = module.get_first_named_operand("dx.entryPoints").get_operand(4).find_tag(0).as_u64();
    let resources = Resources::from_module(&module, flags & NATIVE_16_BITS != 0);
    let creator = to_c_string(module.get_first_named_operand("llvm.ident").get_operand(0).as_str());
    Ok(match part(b"RDAT") {
        Some(data) => {
            Interface::new(library::Library::from_runtime_data(data, version, creator, resources).ok_or(E_INVALIDARG)?)
        }
        None => Interface::new(shader::Shader::from_module(&module, version, flags, creator, resources)),
    })
}

fn parse_headerless_parts(mut bytes: &[u8]) -> Vec<(PartName, &[u8])> {
    let next = || {
        let name = *bytes.first_chunk()?;
        let data = bytes.get(8..)?.get(..read_word(bytes, 4)? as usize)?;
        bytes = &bytes[8 + data.len()..];
        Some((name, data))
    };
    std::iter::from_fn(next).collect()
}

/// A reflection object whose interface starts with `GetDesc` and does not derive from `IUnknown`.
pub trait Description: Sized + 'static {
    type Raw;
    type Vtable: Vtable<Receiver = &'static Child<Self>>;
    const VTABLE: &'static Self::Vtable;

    fn to_raw(&self) -> Self::Raw;
}

/// A reflection object with the same lifetime as its owning shader or library reflection.
#[repr(C)]
pub struct Child<T> {
    vtable: *const c_void,
    /// `None` in the sentinel object that a failed lookup returns. Every method call on the sentinel fails.
    value: Option<Box<T>>,
}

// SAFETY: a child is immutable once it is returned to the caller, and its pointers refer to data owned by its parent.
unsafe impl<T> Send for Child<T> {}
unsafe impl<T> Sync for Child<T> {}

impl<T: Description> Child<T> {
    fn new(value: T) -> Self {
        Self { vtable: std::ptr::from_ref(T::VTABLE).cast(), value: Some(Box::new(value)) }
    }

    fn unwrap_or_sentinel(child: Option<&Self>) -> &Self {
        child.unwrap_or(const { &Self { vtable: std::ptr::from_ref(T::VTABLE).cast(), value: None } })
    }
}

extern "system-unwind" fn get_desc<T: Description>(this: &Child<T>, out: Out<T::Raw>) -> Status {
    run_method(|| out.write_value(this.value.as_ref().ok_or(E_FAIL)?.to_raw()))
}

fn to_c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn matches_name(name: &CStr, requested: &Array<u8>) -> bool {
    requested.as_null_terminated() == Some(name.to_bytes())
}
