//! `IDxcContainerBuilder`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hlslc_container::{Container, PartName};

use crate::blob::{Blob, ForeignBlob};
use crate::com::{
    Class, E_INVALIDARG, Guid, Implementation, Interface, InterfaceOut, Result, Status, This, UnknownVtable, run_method,
};
use crate::result::{OperationResult, OutputKind};
use crate::vtables::ContainerBuilderVtable;

const BUILDER: Guid = Guid::new(0x334b1f50_2292_4b35_99a1_25588d8c17fe);
const E_DUPLICATE_PART: Status = 0x80AA_0011;
const E_MISSING_PART: Status = 0x80AA_0012;

/// The parts that can be added and removed without affecting the validity of the program.
const EDITABLE_PARTS: [PartName; 5] = [*b"ILDB", *b"ILDN", *b"RTS0", *b"STAT", *b"PRIV"];

/// `None` until a container is loaded or a part is added.
#[derive(Default)]
pub struct ContainerBuilder(Mutex<Option<Container>>);

impl ContainerBuilder {
    fn lock_container(&self) -> MutexGuard<'_, Option<Container>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Class for ContainerBuilder {
    const INTERFACES: &[Implementation<Self>] = &[Implementation::new(
        &[BUILDER],
        &ContainerBuilderVtable { base: UnknownVtable::METHODS, load, add_part, remove_part, serialize_container },
    )];
}

fn to_editable_name(code: u32) -> Result<PartName> {
    EDITABLE_PARTS.into_iter().find(|&name| name == code.to_le_bytes()).ok_or(E_INVALIDARG)
}

/// Returns an error result if `container` has a root signature that is invalid or does not bind a resource.
pub fn check_root_signature(container: &Container) -> Option<OperationResult> {
    let error = hlslc_dxil::verify_root_signature(container, container.get_part(*b"RTS0")?).err()?;
    Some(OperationResult::from_errors(&format!("error: {error}\n")))
}

extern "system-unwind" fn load(this: This<ContainerBuilder>, blob: Option<ForeignBlob>) -> Status {
    run_method(|| {
        let loaded = Container::parse(blob.ok_or(E_INVALIDARG)?.get_buffer().as_bytes()).map_err(|_| E_INVALIDARG)?;
        let mut container = this.lock_container();
        if container.is_some() {
            return Err(E_INVALIDARG);
        }
        *container = Some(loaded);
        Ok(())
    })
}

extern "system-unwind" fn add_part(this: This<ContainerBuilder>, code: u32, blob: Option<ForeignBlob>) -> Status {
    run_method(|| {
        let name = to_editable_name(code)?;
        let data = blob.ok_or(E_INVALIDARG)?.get_buffer().as_bytes().to_vec();
        if hlslc_container::read_parts(&data).is_some() {
            return Err(E_INVALIDARG);
        }
        let mut guard = this.lock_container();
        let container = guard.get_or_insert_default();
        if container.get_part(name).is_some() {
            return Err(E_DUPLICATE_PART);
        }
        container.set_part(name, data);
        Ok(())
    })
}

extern "system-unwind" fn remove_part(this: This<ContainerBuilder>, code: u32) -> Status {
    run_method(|| {
        let name = to_editable_name(code)?;
        let is_removed = this.lock_container().as_mut().is_some_and(|container| container.remove_part(name));
        if is_removed { Ok(()) } else { Err(E_MISSING_PART) }
    })
}

extern "system-unwind" fn serialize_container(this: This<ContainerBuilder>, out: InterfaceOut) -> Status {
    run_method(|| {
        let container = this.lock_container().clone().unwrap_or_default();
        let result = check_root_signature(&container)
            .unwrap_or_else(|| OperationResult::from_output(OutputKind::Object, Blob::new(container.to_bytes(), 0)));
        out.write_interface(Interface::new(result))
    })
}
