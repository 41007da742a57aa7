//! The interfaces of `d3d12shader.h`.

use std::ffi::{c_char, c_void};

use super::Child;
use super::buffers::{Buffer, BufferDescription, Variable, VariableDescription};
use super::library::{Function, FunctionDescription, LibraryDescription};
use super::resources::BindingDescription;
use super::shader::{ParameterDescription, ShaderDescription};
use super::types::{TypeDescription, ValueType};
use crate::com::{Array, BoolResult, Out, Status, UnknownVtable, declare_vtables};

/// A pointer to a child object. It is valid until the owning shader or library reflection is released.
type ChildRef<T> = &'static Child<T>;

/// An `ID3D12FunctionParameterReflection`, which has no state.
pub type Parameter = &'static ParameterVtable<*const c_void>;

declare_vtables! {
    /// `ID3D12ShaderReflectionType`
    TypeVtable {
        fn get_desc(out: Out<TypeDescription>) -> Status;
        fn get_member_type_by_index(index: u32) -> ChildRef<ValueType>;
        fn get_member_type_by_name(name: Array<u8>) -> ChildRef<ValueType>;
        fn get_member_type_name(index: u32) -> *const c_char;
        fn is_equal(other: Option<ChildRef<ValueType>>) -> Status;
        fn get_sub_type() -> Option<ChildRef<ValueType>>;
        fn get_base_class() -> Option<ChildRef<ValueType>>;
        fn get_num_interfaces() -> u32;
        fn get_interface_by_index(index: u32) -> Option<ChildRef<ValueType>>;
        fn is_of_type(other: Option<ChildRef<ValueType>>) -> Status;
        fn implements_interface(interface: Option<ChildRef<ValueType>>) -> Status;
    }

    /// `ID3D12ShaderReflectionVariable`
    VariableVtable {
        fn get_desc(out: Out<VariableDescription>) -> Status;
        fn get_type() -> ChildRef<ValueType>;
        fn get_buffer() -> *const Child<Buffer>;
        fn get_interface_slot(index: u32) -> u32;
    }

    /// `ID3D12ShaderReflectionConstantBuffer`
    BufferVtable {
        fn get_desc(out: Out<BufferDescription>) -> Status;
        fn get_variable_by_index(index: u32) -> ChildRef<Variable>;
        fn get_variable_by_name(name: Array<u8>) -> ChildRef<Variable>;
    }

    /// `ID3D12ShaderReflection`
    ShaderVtable: UnknownVtable {
        fn get_desc(out: Out<ShaderDescription>) -> Status;
        fn get_constant_buffer_by_index(index: u32) -> *const Child<Buffer>;
        fn get_constant_buffer_by_name(name: Array<u8>) -> *const Child<Buffer>;
        fn get_resource_binding_desc(index: u32, out: Out<BindingDescription>) -> Status;
        fn get_input_parameter_desc(index: u32, out: Out<ParameterDescription>) -> Status;
        fn get_output_parameter_desc(index: u32, out: Out<ParameterDescription>) -> Status;
        fn get_patch_constant_parameter_desc(index: u32, out: Out<ParameterDescription>) -> Status;
        fn get_variable_by_name(name: Array<u8>) -> *const Child<Variable>;
        fn get_resource_binding_desc_by_name(name: Array<u8>, out: Out<BindingDescription>) -> Status;
        fn get_mov_instruction_count() -> u32;
        fn get_movc_instruction_count() -> u32;
        fn get_conversion_instruction_count() -> u32;
        fn get_bitwise_instruction_count() -> u32;
        fn get_gs_input_primitive() -> u32;
        fn is_sample_frequency_shader() -> BoolResult;
        fn get_num_interface_slots() -> u32;
        fn get_min_feature_level(out: Out<u32>) -> Status;
        fn get_thread_group_size(x: Out<u32>, y: Out<u32>, z: Out<u32>) -> u32;
        fn get_requires_flags() -> u64;
    }

    /// `ID3D12FunctionParameterReflection`
    ParameterVtable {
        fn get_desc(out: *mut c_void) -> Status;
    }

    /// `ID3D12FunctionReflection`
    FunctionVtable {
        fn get_desc(out: Out<FunctionDescription>) -> Status;
        fn get_constant_buffer_by_index(index: u32) -> *const Child<Buffer>;
        fn get_constant_buffer_by_name(name: Array<u8>) -> *const Child<Buffer>;
        fn get_resource_binding_desc(index: u32, out: Out<BindingDescription>) -> Status;
        fn get_variable_by_name(name: Array<u8>) -> *const Child<Variable>;
        fn get_resource_binding_desc_by_name(name: Array<u8>, out: Out<BindingDescription>) -> Status;
        fn get_function_parameter(index: i32) -> &'static Parameter;
    }

    /// `ID3D12LibraryReflection`
    LibraryVtable: UnknownVtable {
        fn get_desc(out: Out<LibraryDescription>) -> Status;
        fn get_function_by_index(index: i32) -> *const Child<Function>;
    }
}
