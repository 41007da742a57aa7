//! Translates a DXIL compute shader to SPIR-V with dxil-spirv, so that it can be executed on Vulkan.

use hlslc::Output;
use hlslc::reflect::{Slot, Target};
use hlslc::spirv::{BufferLayout, TargetEnv};

use super::validate_spirv;

// `tests/tools/dxil-to-spirv` adds the same bases to register indices.
const CBV_BASE: u32 = 0;
const SRV_BASE: u32 = 100;
const UAV_BASE: u32 = 200;
const SAMPLER_BASE: u32 = 300;
const COUNTER_BASE: u32 = 400;

/// The descriptor set of resources that have no register, because the code does not use them.
const UNUSED_RESOURCE_SET: u32 = 1;

/// Returns the translated module, with reflection that has its Vulkan bindings in place of registers.
pub fn translate_to_spirv(dxil: &Output) -> Result<Output, String> {
    let mut spirv = dxil.clone();
    spirv.code = super::tools::run_dxil_to_spirv(&dxil.code)?;
    // An invalid module would lose the device that all tests share.
    let rules =
        hlslc::spirv::Options { target_env: TargetEnv::Vulkan1_3, layout: BufferLayout::Scalar, ..Default::default() };
    validate_spirv(&spirv.code, &rules).map_err(|error| format!("dxil-spirv produced invalid SPIR-V: {error}"))?;

    let reflection = spirv.reflection.as_mut().ok_or("the kernel was compiled without reflection")?;
    reflection.target = Target::Spirv;
    for entry_point in &mut reflection.entry_points {
        entry_point.name = "main".to_owned();
    }
    for (binding, index) in reflection.bindings.iter_mut().zip(0..) {
        let base = match binding.register_class() {
            'b' => CBV_BASE,
            't' => SRV_BASE,
            'u' => UAV_BASE,
            _ => SAMPLER_BASE,
        };
        let Some(register) = binding.slot else {
            binding.slot = Some(Slot { set: UNUSED_RESOURCE_SET, binding: COUNTER_BASE + 100 + index });
            continue;
        };
        binding.slot = Some(Slot { set: register.set, binding: base + register.binding });
        if base == UAV_BASE && binding.stride.is_some() {
            binding.counter = Some(Slot { set: register.set, binding: COUNTER_BASE + register.binding });
        }
    }
    Ok(spirv)
}
