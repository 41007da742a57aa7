//! Reads a DXIL container from standard input and writes equivalent SPIR-V to standard output.
//!
//! A resource's descriptor set is its register space. Its binding is its register index plus the base of its class.

use std::error::Error;
use std::ffi::c_void;
use std::io::{Read, Write};
use std::ptr::null_mut;

use dxil_spirv_sys::*;

// `tests/common/dxil.rs` binds resources with the same bases.
const CBV_BASE: u32 = 0;
const SRV_BASE: u32 = 100;
const UAV_BASE: u32 = 200;
const SAMPLER_BASE: u32 = 300;
const COUNTER_BASE: u32 = 400;

const TRUE: dxil_spv_bool = 1;
const STORAGE_BUFFER: dxil_spv_vulkan_descriptor_type =
    dxil_spv_vulkan_descriptor_type_DXIL_SPV_VULKAN_DESCRIPTOR_TYPE_SSBO;

fn map_register(register: &dxil_spv_d3d_binding, base: u32) -> dxil_spv_vulkan_binding {
    let mut binding = dxil_spv_vulkan_binding {
        set: register.register_space,
        binding: register.register_index.saturating_add(base),
        ..Default::default()
    };
    if register.kind == dxil_spv_resource_kind_DXIL_SPV_RESOURCE_KIND_RAW_BUFFER
        || register.kind == dxil_spv_resource_kind_DXIL_SPV_RESOURCE_KIND_STRUCTURED_BUFFER
    {
        binding.descriptor_type = STORAGE_BUFFER;
    }
    binding
}

// dxil-spirv calls each remapper with a valid `register` and a valid, zeroed `result`.

unsafe extern "C" fn remap_cbv(
    _: *mut c_void,
    register: *const dxil_spv_d3d_binding,
    result: *mut dxil_spv_cbv_vulkan_binding,
) -> dxil_spv_bool {
    unsafe { (*result).vulkan.uniform_binding = map_register(&*register, CBV_BASE) };
    TRUE
}

unsafe extern "C" fn remap_srv(
    _: *mut c_void,
    register: *const dxil_spv_d3d_binding,
    result: *mut dxil_spv_srv_vulkan_binding,
) -> dxil_spv_bool {
    unsafe { (*result).buffer_binding = map_register(&*register, SRV_BASE) };
    TRUE
}

unsafe extern "C" fn remap_uav(
    _: *mut c_void,
    register: *const dxil_spv_uav_d3d_binding,
    result: *mut dxil_spv_uav_vulkan_binding,
) -> dxil_spv_bool {
    let register = unsafe { &(*register).d3d_binding };
    let result = unsafe { &mut *result };
    result.buffer_binding = map_register(register, UAV_BASE);
    result.counter_binding = map_register(register, COUNTER_BASE);
    TRUE
}

unsafe extern "C" fn remap_sampler(
    _: *mut c_void,
    register: *const dxil_spv_d3d_binding,
    result: *mut dxil_spv_vulkan_binding,
) -> dxil_spv_bool {
    unsafe { *result = map_register(&*register, SAMPLER_BASE) };
    TRUE
}

fn check_status(status: dxil_spv_result) -> Result<(), String> {
    if status != dxil_spv_result_DXIL_SPV_SUCCESS {
        return Err(format!("dxil-spirv failed with status {status}"));
    }
    Ok(())
}

/// # Safety
/// `converter` is a live converter.
unsafe fn configure_converter(converter: dxil_spv_converter) -> Result<(), String> {
    let alignment = dxil_spv_option_ssbo_alignment {
        base: dxil_spv_option_base { type_: dxil_spv_option_DXIL_SPV_OPTION_SSBO_ALIGNMENT },
        alignment: 1,
    };
    let layout = dxil_spv_option_scalar_block_layout {
        base: dxil_spv_option_base { type_: dxil_spv_option_DXIL_SPV_OPTION_SCALAR_BLOCK_LAYOUT },
        supported: TRUE,
        supports_per_component_robustness: 0,
    };
    unsafe {
        dxil_spv_converter_set_cbv_remapper(converter, Some(remap_cbv), null_mut());
        dxil_spv_converter_set_srv_remapper(converter, Some(remap_srv), null_mut());
        dxil_spv_converter_set_uav_remapper(converter, Some(remap_uav), null_mut());
        dxil_spv_converter_set_sampler_remapper(converter, Some(remap_sampler), null_mut());
        check_status(dxil_spv_converter_add_option(converter, (&raw const alignment).cast()))?;
        check_status(dxil_spv_converter_add_option(converter, (&raw const layout).cast()))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut container = Vec::new();
    std::io::stdin().read_to_end(&mut container)?;
    let mut blob = null_mut();
    let mut converter = null_mut();
    let mut spirv = dxil_spv_compiled_spirv::default();
    // SAFETY: each handle is used only after its constructor succeeded, and lives until the process exits.
    let module = unsafe {
        check_status(dxil_spv_parse_dxil_blob(container.as_ptr().cast(), container.len(), &mut blob))?;
        check_status(dxil_spv_create_converter(blob, &mut converter))?;
        configure_converter(converter)?;
        check_status(dxil_spv_converter_run(converter))?;
        check_status(dxil_spv_converter_get_compiled_spirv(converter, &mut spirv))?;
        std::slice::from_raw_parts(spirv.data.cast::<u8>(), spirv.size)
    };
    let mut stdout = std::io::stdout();
    stdout.write_all(module)?;
    Ok(stdout.flush()?)
}
