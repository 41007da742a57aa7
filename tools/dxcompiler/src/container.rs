//! `IDxcContainerReflection` and `IDxcValidator`.

use std::sync::{Mutex, PoisonError};

use hlslc_container::{Container, PartName};

use crate::blob::{Blob, Buffer, ForeignBlob};
use crate::com::{
    Class, Guid, Implementation, Interface, InterfaceOut, Out, Result, Status, This, UnknownVtable, run_method,
};
use crate::com::{E_BOUNDS, E_FAIL, E_INVALIDARG, E_NOT_FOUND, E_NOTIMPL};
use crate::compiler::{VERSION, get_flags, get_version};
use crate::container_builder::check_root_signature;
use crate::reflection;
use crate::result::{OperationResult, OutputKind};
use crate::vtables::{ContainerReflectionVtable, Validator2Vtable, ValidatorVtable, VersionInfoVtable};

const REFLECTION: Guid = Guid::new(0xd2c21b26_8350_4bdc_976a_331ce6f4c54c);
const VALIDATOR: Guid = Guid::new(0xa6e82bd2_1fd7_4826_9811_2857e797f49a);
const VALIDATOR_2: Guid = Guid::new(0x458e1fd1_b1b2_4750_a6e1_9c10f03bed92);

#[derive(Default)]
pub struct ContainerReflection(Mutex<Option<Blob>>);

impl ContainerReflection {
    /// Runs the `body` of a COM method on the loaded container and its parts.
    fn with_container(&self, body: impl FnOnce(&[u8], &[(PartName, &[u8])]) -> Result) -> Status {
        run_method(|| {
            let blob = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone().ok_or(E_FAIL)?;
            body(blob.bytes(), &hlslc_container::read_parts(blob.bytes()).ok_or(E_FAIL)?)
        })
    }
}

impl Class for ContainerReflection {
    const INTERFACES: &[Implementation<Self>] = &[Implementation::new(
        &[REFLECTION],
        &ContainerReflectionVtable {
            base: UnknownVtable::METHODS,
            load,
            get_part_count,
            get_part_kind,
            get_part_content,
            find_first_part_kind,
            get_part_reflection,
        },
    )];
}

extern "system-unwind" fn load(this: This<ContainerReflection>, container: Option<ForeignBlob>) -> Status {
    run_method(|| {
        let blob = container.map(ForeignBlob::to_owned_blob);
        if blob.as_ref().is_some_and(|blob| hlslc_container::read_parts(blob.bytes()).is_none()) {
            return Err(E_INVALIDARG);
        }
        *this.0.lock().unwrap_or_else(PoisonError::into_inner) = blob;
        Ok(())
    })
}

extern "system-unwind" fn get_part_count(this: This<ContainerReflection>, out: Out<u32>) -> Status {
    this.with_container(|_, parts| out.write_value(parts.len() as u32))
}

extern "system-unwind" fn get_part_kind(this: This<ContainerReflection>, index: u32, out: Out<u32>) -> Status {
    this.with_container(|_, parts| out.write_value(u32::from_le_bytes(parts.get(index as usize).ok_or(E_BOUNDS)?.0)))
}

extern "system-unwind" fn get_part_content(this: This<ContainerReflection>, index: u32, out: InterfaceOut) -> Status {
    this.with_container(|_, parts| {
        out.write_interface(Blob::new(parts.get(index as usize).ok_or(E_BOUNDS)?.1, 0).into_interface())
    })
}

extern "system-unwind" fn find_first_part_kind(this: This<ContainerReflection>, kind: u32, out: Out<u32>) -> Status {
    this.with_container(|_, parts| {
        out.write_value(parts.iter().position(|part| part.0 == kind.to_le_bytes()).ok_or(E_NOT_FOUND)? as u32)
    })
}

extern "system-unwind" fn get_part_reflection(
    this: This<ContainerReflection>,
    index: u32,
    id: Option<&Guid>,
    out: InterfaceOut,
) -> Status {
    this.with_container(|container, parts| {
        out.write_value(None)?;
        match &parts.get(index as usize).ok_or(E_BOUNDS)?.0 {
            b"DXIL" | b"STAT" | b"ILDB" => {
                out.write_interface(reflection::create_reflection(container)?.query_interface(id)?)
            }
            _ => Err(E_NOTIMPL),
        }
    })
}

/// Engines pass each shader to a validator to have it signed. This implementation checks only root signatures and signs
/// nothing: it accepts any container that is already signed, which includes all output of hlslc.
pub struct Validator;

impl Class for Validator {
    const INTERFACES: &[Implementation<Self>] = &[
        Implementation::new(
            &[VALIDATOR, VALIDATOR_2],
            &Validator2Vtable { base: ValidatorVtable { base: UnknownVtable::METHODS, validate }, validate_with_debug },
        ),
        Implementation::new(&[VERSION], &VersionInfoVtable { base: UnknownVtable::METHODS, get_version, get_flags }),
    ];
}

extern "system-unwind" fn validate(
    _: This<Validator>,
    container: Option<ForeignBlob>,
    flags: u32,
    out: InterfaceOut,
) -> Status {
    const ROOT_SIGNATURE_ONLY: u32 = 2;
    run_method(|| {
        let blob = container.ok_or(E_INVALIDARG)?.to_owned_blob();
        if flags & ROOT_SIGNATURE_ONLY != 0 {
            let parsed = Container::parse(blob.bytes()).map_err(|_| E_INVALIDARG)?;
            parsed.get_part(*b"RTS0").ok_or(E_INVALIDARG)?;
            let result =
                check_root_signature(&parsed).unwrap_or_else(|| OperationResult::from_output(OutputKind::Object, blob));
            return out.write_interface(Interface::new(result));
        }
        out.write_interface(Interface::new(if hlslc_container::is_signed(blob.bytes()) {
            OperationResult::from_output(OutputKind::Object, blob)
        } else {
            OperationResult::from_errors(
                "error: container is not signed; hlslc signs only the containers that it compiles\n",
            )
        }))
    })
}

extern "system-unwind" fn validate_with_debug(
    this: This<Validator>,
    container: Option<ForeignBlob>,
    flags: u32,
    _debug: Option<&Buffer>,
    out: InterfaceOut,
) -> Status {
    validate(this, container, flags, out)
}
