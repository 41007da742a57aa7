//! `ID3D12ShaderReflectionConstantBuffer` and `ID3D12ShaderReflectionVariable`.

use std::ffi::{CString, c_char, c_void};
use std::ptr::null;

use hlslc_dxil::field_tag::{NAME, OFFSET, USED};
use hlslc_llvm::TypeId;

use super::types::{TypeTable, ValueType};
use super::vtables::{BufferVtable, VariableVtable};
use super::{Child, Description, get_desc, matches_name, to_c_string};
use crate::com::Array;

/// A `D3D_CBUFFER_TYPE`.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum BufferKind {
    Constant = 0,
    Texture = 1,
    Structured = 3,
}

pub struct Buffer {
    pub name: CString,
    kind: BufferKind,
    size: u32,
    variables: Vec<Child<Variable>>,
}

pub struct Variable {
    name: CString,
    offset: u32,
    size: u32,
    is_used: bool,
    /// `StartTexture` and `StartSampler`, both unused. DXC reports 0 in a cbuffer and `u32::MAX` elsewhere.
    unused_slot: u32,
    ty: Child<ValueType>,
    buffer: *const Child<Buffer>,
}

impl Buffer {
    /// Creates the reflection of a `cbuffer` or `tbuffer` of at least `size` bytes.
    pub fn from_cbuffer(types: &TypeTable, name: &str, ty: TypeId, kind: BufferKind, mut size: u32) -> Self {
        let (block, rank) = types.strip_arrays(ty);
        let members = types.get_members(block);
        let mut variables = Vec::new();
        for &(ty, annotation) in &members {
            let mut ty = types.describe_type(ty, annotation, 0, true);
            ty.info.element_count = if rank > 0 { 1 } else { ty.info.element_count };
            let offset = annotation.find_tag(OFFSET).as_u32();
            size = if kind == BufferKind::Texture { size.max(offset + ty.size) } else { size };
            variables.push(Child::new(Variable {
                name: to_c_string(annotation.find_tag(NAME).as_str()),
                offset,
                size: ty.size,
                is_used: members.len() == 1 || annotation.find_tag(USED).as_u32() != 0,
                unused_slot: if kind == BufferKind::Constant { 0 } else { u32::MAX },
                ty: Child::new(ty),
                buffer: null(),
            }));
        }
        Self { name: to_c_string(name), kind, size: size.next_multiple_of(16), variables }
    }

    pub fn from_structured_buffer(types: &TypeTable, name: &str, ty: TypeId, stride: u32) -> Self {
        let (resource, rank) = types.strip_arrays(ty);
        let element =
            types.get_members(resource).first().map(|&(ty, annotation)| types.describe_type(ty, annotation, 0, false));
        let ty = Child::new(element.unwrap_or_default());
        let variable = Variable {
            name: c"$Element".into(),
            offset: 0,
            size: stride,
            is_used: true,
            unused_slot: u32::MAX,
            ty,
            buffer: null(),
        };
        let name = to_c_string(&format!("{name}{}", "[0]".repeat(rank)));
        Self { name, kind: BufferKind::Structured, size: stride, variables: vec![Child::new(variable)] }
    }
}

/// Creates the reflection object for `buffer`. It is boxed because its variables store a pointer to it.
pub fn create_buffer_object(buffer: Buffer) -> Box<Child<Buffer>> {
    let mut child = Box::new(Child::new(buffer));
    let address = &raw const *child;
    let variables = child.value.iter_mut().flat_map(|buffer| &mut buffer.variables);
    variables.flat_map(|variable| &mut variable.value).for_each(|variable| variable.buffer = address);
    child
}

/// A `D3D12_SHADER_BUFFER_DESC`: name, kind, variable count, size and flags.
#[repr(C)]
pub struct BufferDescription(*const c_char, BufferKind, u32, u32, u32);

impl Description for Buffer {
    type Raw = BufferDescription;
    type Vtable = BufferVtable<&'static Child<Self>>;
    const VTABLE: &Self::Vtable = &BufferVtable { get_desc, get_variable_by_index, get_variable_by_name };

    fn to_raw(&self) -> BufferDescription {
        BufferDescription(self.name.as_ptr(), self.kind, self.variables.len() as u32, self.size, 0)
    }
}

impl Child<Buffer> {
    pub fn find_variable(&self, name: &Array<u8>) -> Option<&Child<Variable>> {
        let mut variables = self.value.as_ref()?.variables.iter();
        variables.find(|child| child.value.as_ref().is_some_and(|variable| matches_name(&variable.name, name)))
    }
}

extern "system-unwind" fn get_variable_by_index(this: &Child<Buffer>, index: u32) -> &Child<Variable> {
    Child::unwrap_or_sentinel(this.value.as_ref().and_then(|buffer| buffer.variables.get(index as usize)))
}

extern "system-unwind" fn get_variable_by_name(this: &Child<Buffer>, name: Array<u8>) -> &Child<Variable> {
    Child::unwrap_or_sentinel(this.find_variable(&name))
}

/// A `D3D12_SHADER_VARIABLE_DESC`: name, offset, size, flags, default value, and ranges of textures and samplers.
#[repr(C)]
pub struct VariableDescription(*const c_char, u32, u32, u32, *const c_void, [u32; 4]);

impl Description for Variable {
    type Raw = VariableDescription;
    type Vtable = VariableVtable<&'static Child<Self>>;
    const VTABLE: &Self::Vtable = &VariableVtable { get_desc, get_type, get_buffer, get_interface_slot };

    fn to_raw(&self) -> VariableDescription {
        let flags = if self.is_used { 2 } else { 0 };
        let slots = [self.unused_slot, 0, self.unused_slot, 0];
        VariableDescription(self.name.as_ptr(), self.offset, self.size, flags, null(), slots)
    }
}

extern "system-unwind" fn get_type(this: &Child<Variable>) -> &Child<ValueType> {
    Child::unwrap_or_sentinel(this.value.as_ref().map(|variable| &variable.ty))
}

extern "system-unwind" fn get_buffer(this: &Child<Variable>) -> *const Child<Buffer> {
    this.value.as_ref().map_or(Child::unwrap_or_sentinel(None), |variable| variable.buffer)
}

extern "system-unwind" fn get_interface_slot(_: &Child<Variable>, _index: u32) -> u32 {
    u32::MAX
}
