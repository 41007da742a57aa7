//! A shared library that implements the API of DXC's `dxcompiler`. `docs/dxcompiler.md` lists the supported interfaces.

mod arguments;
mod blob;
mod callback;
mod com;
mod compile;
mod compiler;
mod container;
mod container_builder;
mod include;
mod linker;
mod pdb;
mod reflection;
mod result;
mod utils;
mod vtables;
mod wide;

use std::ffi::c_void;

use com::{E_NOTIMPL, Guid, Interface, Out, Status, run_method};

const COMPILER: Guid = Guid::new(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
const COMPILER_ARGS: Guid = Guid::new(0x3e56ae82_224d_470f_a1a1_fe3016ee9f9d);
const CONTAINER_BUILDER: Guid = Guid::new(0x94134294_411f_4574_b4d0_8741e25240d2);
const LINKER: Guid = Guid::new(0xef6a8087_b0ea_4d56_9e45_d07e1a8b7806);
const PDB_UTILS: Guid = Guid::new(0x54621dfb_f2ce_457e_ae8c_ec355faeec7c);
const UTILS: Guid = Guid::new(0x6245d6af_66e0_48fd_80b4_4d271796748c);
const VALIDATOR: Guid = Guid::new(0x8ca3e215_f728_4cf3_8cdd_88af917587a1);
const CONTAINER_REFLECTION: Guid = Guid::new(0xb9f54489_55b8_400c_ba3a_1675e4728b91);

#[unsafe(no_mangle)]
extern "system" fn DxcCreateInstance(class: Option<&Guid>, id: Option<&Guid>, out: Out<Option<Interface>>) -> Status {
    run_method(|| {
        out.write_optional(None);
        let object = match class.copied() {
            Some(COMPILER) => Interface::new(compiler::Compiler),
            Some(COMPILER_ARGS) => Interface::new(arguments::Arguments::default()),
            Some(UTILS) => Interface::new(utils::Utils),
            Some(VALIDATOR) => Interface::new(container::Validator),
            Some(CONTAINER_REFLECTION) => Interface::new(container::ContainerReflection::default()),
            Some(CONTAINER_BUILDER) => Interface::new(container_builder::ContainerBuilder::default()),
            Some(LINKER) => Interface::new(linker::Linker::default()),
            Some(PDB_UTILS) => Interface::new(pdb::PdbUtils::default()),
            _ => return Err(E_NOTIMPL),
        };
        out.write_interface(object.query_interface(id)?)
    })
}

/// Ignores `_allocator`: the objects that this library returns are released through their own interfaces.
#[unsafe(no_mangle)]
extern "system" fn DxcCreateInstance2(
    _allocator: *mut c_void,
    class: Option<&Guid>,
    id: Option<&Guid>,
    out: Out<Option<Interface>>,
) -> Status {
    DxcCreateInstance(class, id, out)
}
