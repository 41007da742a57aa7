//! `ID3D12ShaderReflection`.

use std::ffi::{CString, c_char};

use hlslc_llvm::{MetadataView, Module};

use super::resources::{
    HasResources, Resources, get_constant_buffer_by_index, get_constant_buffer_by_name, get_resource_binding_desc,
    get_resource_binding_desc_by_name, get_variable_by_name,
};
use super::vtables::ShaderVtable;
use super::{NATIVE_16_BITS, to_c_string};
use crate::com::{BoolResult, Class, E_INVALIDARG, Guid, Implementation, Out, Status, This, UnknownVtable, run_method};

const REFLECTION: Guid = Guid::new(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e);
const FEATURE_LEVEL_12_0: u32 = 0xc000;

/// For each `D3D_SHADER_REQUIRES_…` bit, the index of the corresponding bit in the DXIL shader flags.
const REQUIREMENTS: [u8; 33] = [
    2, 3, 16, 15, 5, 6, 7, 14, 12, 11, 10, 13, 18, 9, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 36, 32, 34,
    35, 37, 38,
];
const LOW_PRECISION: u64 = 1 << 5;

/// The `D3D_NAME` of each DXIL semantic kind. The values for tessellation factors depend on the domain.
const SYSTEM_VALUES: [u32; 31] =
    [0, 6, 8, 1, 4, 5, 2, 3, 0, 0, 7, 0, 10, 9, 66, 70, 64, 65, 68, 67, 69, 0, 0, 0, 0, 0, 0, 0, 23, 24, 25];
const SAMPLE_INDEX: u32 = 12;

// The tags of an entry point's properties.
const GEOMETRY: u32 = 1;
const DOMAIN: u32 = 2;
const HULL: u32 = 3;
const THREADS: u32 = 4;
const MESH: u32 = 9;
const AMPLIFICATION: u32 = 10;

/// A `D3D12_SIGNATURE_PARAMETER_DESC` without its name.
#[repr(C)]
#[derive(Clone, Copy)]
struct SignatureParameter {
    index: u32,
    register: u32,
    system_value: u32,
    component: u32,
    mask: u8,
    /// The components that an input always reads, or that an output never writes.
    access_mask: u8,
    stream: u32,
    precision: u32,
}

#[repr(C)]
pub struct ParameterDescription(*const c_char, SignatureParameter);

/// A `D3D12_SHADER_DESC`: version, creator and the remaining 36 integer fields.
#[repr(C)]
pub struct ShaderDescription(u32, *const c_char, [u32; 36]);

pub struct Shader {
    version: u32,
    creator: CString,
    desc_fields: [u32; 36],
    resources: Resources,
    /// Inputs, outputs and patch constants.
    signatures: [Vec<(CString, SignatureParameter)>; 3],
    input_primitive: u32,
    thread_group_size: [u32; 3],
    is_sample_frequency: bool,
    requirements: u64,
}

impl Shader {
    pub fn from_module(module: &Module, version: u32, flags: u64, creator: CString, resources: Resources) -> Self {
        let entry = module.get_first_named_operand("dx.entryPoints");
        let properties = entry.get_operand(4);
        let state = |tag, index| properties.find_tag(tag).get_operand(index).as_u32();
        let domain = state(HULL, 3) | state(DOMAIN, 0);
        let signatures =
            [0, 1, 2].map(|index| read_signature(entry.get_operand(2).get_operand(index), index == 0, domain));
        // A patch with `n` control points has the `D3D_PRIMITIVE` value `7 + n`.
        let input_primitive = if state(HULL, 3) == 0 { state(GEOMETRY, 0) } else { 7 + state(HULL, 1) };

        let counters = module.get_first_named_operand("dx.counters");
        let sum_counters = |matches_name: &dyn Fn(&str) -> bool| {
            counters
                .iter_pairs(0)
                .filter(|(name, _)| matches_name(name.as_str()))
                .map(|(_, value)| value.as_u32())
                .sum()
        };
        let get_counter = |name| sum_counters(&|counter| counter == name);
        let arrays = |suffix| sum_counters(&|counter| counter.starts_with("array_") && counter.ends_with(suffix));
        let [buffers, bindings] = resources.get_counts();
        let [inputs, outputs, patch_constants] = signatures.each_ref().map(|rows| rows.len() as u32);
        #[rustfmt::skip]
        let desc_fields = [
            0, buffers, bindings, inputs, outputs, get_counter("insts"), 0, arrays("_bytes"), 0, 0,
            get_counter("tex_norm"), get_counter("tex_load"), get_counter("tex_cmp"), get_counter("tex_bias"), get_counter("tex_grad"),
            get_counter("floats"), get_counter("ints"), get_counter("uints"), 0, get_counter("branches"), 0, arrays("_ldst"),
            get_counter("gs_cut"), get_counter("gs_emit"), state(GEOMETRY, 3), state(GEOMETRY, 1), input_primitive,
            patch_constants, state(GEOMETRY, 4), state(HULL, 2) | state(DOMAIN, 1), state(HULL, 5), state(HULL, 4), domain,
            get_counter("barrier"), get_counter("atomic"), get_counter("tex_store"),
        ];
        let groups = [
            properties.find_tag(THREADS),
            properties.find_tag(MESH).get_operand(0),
            properties.find_tag(AMPLIFICATION).get_operand(0),
        ];
        // A shader with low-precision types requires either minimum precision or native 16-bit types; otherwise
        // neither.
        let is_native = flags & NATIVE_16_BITS != 0 && flags & LOW_PRECISION != 0;
        let flags = flags & !if is_native { LOW_PRECISION } else { NATIVE_16_BITS };
        // Interpolation modes 6 and 7 are the per-sample modes.
        let is_per_sample = |element: MetadataView| {
            element.get_operand(5).as_u32() >= 6 || element.get_operand(3).as_u32() == SAMPLE_INDEX
        };
        Self {
            version,
            creator,
            desc_fields,
            resources,
            signatures,
            input_primitive: state(GEOMETRY, 0),
            thread_group_size: [0, 1, 2].map(|axis| groups.iter().map(|group| group.get_operand(axis).as_u32()).sum()),
            is_sample_frequency: version >> 16 == 0
                && entry.get_operand(2).get_operand(0).iter_operands().any(is_per_sample),
            requirements: REQUIREMENTS.iter().enumerate().map(|(bit, from)| (flags >> from & 1) << bit).sum(),
        }
    }
}

/// Returns one signature parameter for each semantic index of each of `elements`.
fn read_signature(elements: MetadataView, is_input: bool, domain: u32) -> Vec<(CString, SignatureParameter)> {
    let mut rows = Vec::new();
    for element in elements.iter_operands() {
        let [component, kind, columns, first_row, first_column] =
            [2, 3, 7, 8, 9].map(|index| element.get_operand(index).as_u32());
        let name = element.get_operand(1).as_str();
        let name = if kind == 0 { to_c_string(name) } else { to_c_string(&name.to_uppercase()) };
        let shift = if first_row == u32::MAX { 0 } else { first_column & 3 };
        let used = (element.get_operand(10).find_tag(3).as_u32() << shift) as u8;
        let system_value = match (kind, domain) {
            (25, 1..=3) => [15, 13, 11][domain as usize - 1],
            (26, 2..=3) => [14, 12][domain as usize - 2],
            _ => SYSTEM_VALUES.get(kind as usize).copied().unwrap_or(0),
        };
        let (component, precision) = match component {
            1 | 5 => (1, 0),
            2 => (2, 4),
            3 => (1, 5),
            4 => (2, 0),
            8 => (3, 1),
            9 => (3, 0),
            _ => (0, 0),
        };
        for (row, index) in element.get_operand(4).iter_operands().enumerate() {
            let row = SignatureParameter {
                index: index.as_u32(),
                register: first_row.wrapping_add(row as u32),
                system_value,
                component,
                mask: (((1 << columns.min(4)) - 1) << shift) as u8,
                access_mask: if is_input { used } else { !used & 15 },
                stream: element.get_operand(10).find_tag(0).as_u32(),
                precision,
            };
            rows.push((name.clone(), row));
        }
    }
    rows
}

impl HasResources for Shader {
    fn get_resources(&self) -> Option<&Resources> {
        Some(&self.resources)
    }
}

type Receiver = This<Shader>;

impl Class for Shader {
    const INTERFACES: &[Implementation<Self>] = &[Implementation::new(
        &[REFLECTION],
        &ShaderVtable {
            base: UnknownVtable::METHODS,
            get_desc,
            get_constant_buffer_by_index,
            get_constant_buffer_by_name,
            get_resource_binding_desc,
            get_input_parameter_desc: get_parameter_desc::<0>,
            get_output_parameter_desc: get_parameter_desc::<1>,
            get_patch_constant_parameter_desc: get_parameter_desc::<2>,
            get_variable_by_name,
            get_resource_binding_desc_by_name,
            get_mov_instruction_count: get_legacy_count,
            get_movc_instruction_count: get_legacy_count,
            get_conversion_instruction_count: get_legacy_count,
            get_bitwise_instruction_count: get_legacy_count,
            get_gs_input_primitive,
            is_sample_frequency_shader,
            get_num_interface_slots: get_legacy_count,
            get_min_feature_level,
            get_thread_group_size,
            get_requires_flags,
        },
    )];
}

extern "system-unwind" fn get_desc(this: Receiver, out: Out<ShaderDescription>) -> Status {
    run_method(|| out.write_value(ShaderDescription(this.version, this.creator.as_ptr(), this.desc_fields)))
}

extern "system-unwind" fn get_parameter_desc<const SIGNATURE: usize>(
    this: Receiver,
    index: u32,
    out: Out<ParameterDescription>,
) -> Status {
    let row = this.signatures[SIGNATURE].get(index as usize);
    run_method(|| {
        out.write_value(row.map(|(name, row)| ParameterDescription(name.as_ptr(), *row)).ok_or(E_INVALIDARG)?)
    })
}

/// Implements the count getters that apply only to Direct3D 11 bytecode. Always returns 0.
extern "system-unwind" fn get_legacy_count(_: Receiver) -> u32 {
    0
}

extern "system-unwind" fn get_gs_input_primitive(this: Receiver) -> u32 {
    this.input_primitive
}

extern "system-unwind" fn is_sample_frequency_shader(this: Receiver) -> BoolResult {
    this.is_sample_frequency.into()
}

extern "system-unwind" fn get_min_feature_level(_: Receiver, out: Out<u32>) -> Status {
    run_method(|| out.write_value(FEATURE_LEVEL_12_0))
}

extern "system-unwind" fn get_thread_group_size(this: Receiver, x: Out<u32>, y: Out<u32>, z: Out<u32>) -> u32 {
    [x, y, z].iter().zip(this.thread_group_size).for_each(|(out, count)| out.write_optional(count));
    this.thread_group_size.into_iter().fold(1, u32::wrapping_mul)
}

extern "system-unwind" fn get_requires_flags(this: Receiver) -> u64 {
    this.requirements
}
