//! The bindings and buffers of a shader or library function, and the COM methods common to both.

use std::ffi::{CString, c_char};
use std::ops::Deref;
use std::sync::Arc;

use hlslc_llvm::{MetadataView, Module, Type, TypeId, Types};

use super::buffers::{self, Buffer, BufferKind, Variable};
use super::types::TypeTable;
use super::{Child, matches_name, to_c_string};
use crate::com::{Array, E_INVALIDARG, E_NOT_FOUND, Out, Status, run_method};

// DXIL resource classes, in the order of `dx.resources`.
const SRV: u32 = 0;
const UAV: u32 = 1;
const CBV: u32 = 2;
const SAMPLER: u32 = 3;

// DXIL resource kinds that follow the texture kinds.
const TYPED_BUFFER: u32 = 10;
const RAW_BUFFER: u32 = 11;
const STRUCTURED_BUFFER: u32 = 12;
const TBUFFER: u32 = 15;
const ACCELERATION_STRUCTURE: u32 = 16;

/// The `D3D_SRV_DIMENSION` of each DXIL resource kind.
const DIMENSIONS: [u32; 19] = [0, 2, 4, 6, 8, 9, 3, 5, 7, 10, 1, 1, 1, 0, 0, 0, 0, 4, 5];
/// The `D3D_RESOURCE_RETURN_TYPE` of each component type.
const RETURN_TYPES: [u32; 17] = [6, 6, 3, 4, 3, 4, 3, 4, 5, 5, 7, 2, 1, 2, 1, 2, 1];

/// A `D3D12_SHADER_INPUT_BIND_DESC` without its name.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct BindingInfo {
    kind: u32,
    register: u32,
    count: u32,
    flags: u32,
    return_type: u32,
    dimension: u32,
    /// The sample count, or the stride of a structured buffer.
    samples: u32,
    space: u32,
    id: u32,
}

#[repr(C)]
pub struct BindingDescription(*const c_char, BindingInfo);

pub struct Resource {
    name: CString,
    pub class: u32,
    binding: BindingInfo,
    buffer: Option<Box<Child<Buffer>>>,
}

impl Resource {
    pub fn get_id(&self) -> u32 {
        self.binding.id
    }

    fn from_metadata(types: &TypeTable, class: u32, record: MetadataView) -> Self {
        let name = record.get_operand(2).as_str();
        let [id, space, register, count, detail] = [0, 3, 4, 5, 6].map(|index| record.get_operand(index).as_u32());
        let count = if count == u32::MAX && class != CBV { 0 } else { count };
        let mut binding = BindingInfo { register, count, space, id, ..BindingInfo::default() };
        let ty = types.module.types.get_element_type(record.get_operand(1).get_type().unwrap_or(Types::VOID));
        let mut buffer = None;
        match class {
            CBV => {
                (binding.flags, buffer) = (1, Some(Buffer::from_cbuffer(types, name, ty, BufferKind::Constant, detail)))
            }
            SAMPLER => (binding.kind, binding.flags) = (3, if detail == 1 { 2 } else { 0 }),
            _ if detail == TBUFFER => {
                (binding.kind, binding.flags) = (1, 1);
                buffer = Some(Buffer::from_cbuffer(types, name, ty, BufferKind::Texture, 0));
            }
            _ => {
                binding.describe_view(types, class == UAV, ty, record);
                buffer = (detail == STRUCTURED_BUFFER)
                    .then(|| Buffer::from_structured_buffer(types, name, ty, binding.samples));
            }
        }
        Self { name: to_c_string(name), class, binding, buffer: buffer.map(buffers::create_buffer_object) }
    }
}

impl BindingInfo {
    fn describe_view(&mut self, types: &TypeTable, is_writable: bool, ty: TypeId, record: MetadataView) {
        let resource_kind = record.get_operand(6).as_u32();
        let tags = record.get_operand(if is_writable { 10 } else { 8 });
        let select_by_access = |readable, writable| if is_writable { writable } else { readable };
        let is_multisampled = matches!(resource_kind, 3 | 8);
        (self.kind, self.samples) = match resource_kind {
            RAW_BUFFER => (select_by_access(7, 8), 0),
            STRUCTURED_BUFFER => (
                select_by_access(5, if record.get_operand(8).as_u32() == 0 { 6 } else { 11 }),
                tags.find_tag(1).as_u32(),
            ),
            ACCELERATION_STRUCTURE => (12, u32::MAX),
            17 | 18 => (13, u32::MAX),
            _ if is_multisampled => {
                (select_by_access(2, 4), select_by_access(record.get_operand(7).as_u32(), tags.find_tag(4).as_u32()))
            }
            _ => (select_by_access(2, 4), u32::MAX),
        };
        self.dimension = DIMENSIONS.get(resource_kind as usize).copied().unwrap_or(0);
        self.return_type = RETURN_TYPES.get(tags.find_tag(0).as_u32() as usize).copied().unwrap_or(6);
        if resource_kind <= TYPED_BUFFER
            && let Some(texel) = types.module.types.get_member_type(types.strip_arrays(ty).0, 0)
            && let Type::Vector { length: components @ 2..=4, .. } = types.module.types[texel]
        {
            self.flags = (components - 1) << 2;
        }
    }
}

#[derive(Default)]
pub struct Resources {
    /// In binding order: cbuffers, samplers, SRVs, then UAVs.
    pub bindings: Vec<Arc<Resource>>,
    /// The resources that have a buffer, in buffer order.
    buffers: Vec<Arc<Resource>>,
}

impl Resources {
    pub fn from_module(module: &Module, has_native_16_bit: bool) -> Self {
        let types = &TypeTable::new(module, has_native_16_bit);
        let lists = module.get_first_named_operand("dx.resources");
        let read = |class: u32| {
            lists
                .get_operand(class as usize)
                .iter_operands()
                .map(move |element| Arc::new(Resource::from_metadata(types, class, element)))
        };
        let mut resources = Self::new([CBV, SAMPLER, SRV, UAV].into_iter().flat_map(read).collect());
        // Shader reflection, unlike function reflection, lists UAV buffers before SRV buffers.
        resources.buffers.sort_by_key(|resource| resource.class == SRV);
        resources
    }

    pub fn new(bindings: Vec<Arc<Resource>>) -> Self {
        Self { buffers: bindings.iter().filter(|resource| resource.buffer.is_some()).cloned().collect(), bindings }
    }

    /// Returns the buffer count and the binding count.
    pub fn get_counts(&self) -> [u32; 2] {
        [self.buffers.len() as u32, self.bindings.len() as u32]
    }

    fn iter_buffers(&self) -> impl Iterator<Item = &Child<Buffer>> {
        self.buffers.iter().filter_map(|resource| resource.buffer.as_deref())
    }
}

/// A shader or library function that has resource bindings.
pub trait HasResources {
    fn get_resources(&self) -> Option<&Resources>;
}

/// The `this` parameter of a COM method of a shader or library function.
pub trait Receiver: Deref<Target: HasResources> {}

impl<T: Deref<Target: HasResources>> Receiver for T {}

pub extern "system-unwind" fn get_constant_buffer_by_index<T: Receiver>(this: T, index: u32) -> *const Child<Buffer> {
    Child::unwrap_or_sentinel(this.get_resources().and_then(|resources| resources.iter_buffers().nth(index as usize)))
}

pub extern "system-unwind" fn get_constant_buffer_by_name<T: Receiver>(
    this: T,
    name: Array<u8>,
) -> *const Child<Buffer> {
    let has_name =
        |buffer: &&Child<Buffer>| buffer.value.as_ref().is_some_and(|buffer| matches_name(&buffer.name, &name));
    Child::unwrap_or_sentinel(this.get_resources().and_then(|resources| resources.iter_buffers().find(has_name)))
}

pub extern "system-unwind" fn get_variable_by_name<T: Receiver>(this: T, name: Array<u8>) -> *const Child<Variable> {
    Child::unwrap_or_sentinel(
        this.get_resources()
            .and_then(|resources| resources.iter_buffers().find_map(|element| element.find_variable(&name))),
    )
}

pub extern "system-unwind" fn get_resource_binding_desc<T: Receiver>(
    this: T,
    index: u32,
    out: Out<BindingDescription>,
) -> Status {
    let resource = this.get_resources().and_then(|resources| resources.bindings.get(index as usize));
    run_method(|| {
        out.write_value(
            resource.map(|element| BindingDescription(element.name.as_ptr(), element.binding)).ok_or(E_INVALIDARG)?,
        )
    })
}

pub extern "system-unwind" fn get_resource_binding_desc_by_name<T: Receiver>(
    this: T,
    name: Array<u8>,
    out: Out<BindingDescription>,
) -> Status {
    let index = this
        .get_resources()
        .and_then(|resources| resources.bindings.iter().position(|element| matches_name(&element.name, &name)));
    index.map_or(E_NOT_FOUND, |index| get_resource_binding_desc(this, index as u32, out))
}
