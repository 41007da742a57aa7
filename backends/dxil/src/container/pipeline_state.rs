//! The `PSV0` part, which the runtime uses to validate a pipeline without reading bitcode.

use crate::kinds::ResourceKind;
use crate::module::{DxilModule, Entry, Flags, Resource};
use crate::signature::{DependencyTable, Element, SignatureKind};
use hlslc_container::WriteWords;
use hlslc_ir::{RegisterClass, Stage, SystemValue};
use hlslc_llvm as llvm;

const RUNTIME_INFO_SIZE: u32 = 52;
const BINDING_SIZE: u32 = 24;
const ELEMENT_SIZE: u32 = 16;

/// The strings and semantic indices that records refer to.
struct Tables {
    strings: Vec<u8>,
    indices: Vec<u32>,
}

impl Tables {
    fn add_string(&mut self, text: &str) -> u32 {
        self.strings.extend(text.bytes().chain([0]));
        (self.strings.len() - text.len() - 1) as u32
    }

    fn encode_element(&mut self, element: &Element) -> [u32; 4] {
        let name = if element.system_value.is_some() { 0 } else { self.add_string(&element.name) };
        let existing_offset = self.indices.windows(element.indices.len()).position(|window| window == element.indices);
        let indices = existing_offset.unwrap_or_else(|| {
            self.indices.extend(&element.indices);
            self.indices.len() - element.indices.len()
        });
        let (row, start) = element.start.map_or((0, 0), |(row, column)| (row, 0x40 | column << 4));
        let packing = [element.rows as u8, row as u8, (element.columns | start) as u8, element.get_semantic_kind()];
        let format = [
            element.component.to_register_component_type(),
            element.interpolation as u8,
            element.dynamic_index_mask | (element.stream as u8) << 4,
            0,
        ];
        [name, indices as u32, u32::from_le_bytes(packing), u32::from_le_bytes(format)]
    }
}

/// Encodes the first four words of the runtime info, whose layout depends on the stage.
fn encode_stage_info(llvm: &llvm::Module, entry: &Entry) -> [u32; 4] {
    let signatures = &entry.signatures;
    let patch = entry.tessellation;
    let has_position = signatures.has_any_system_value(SignatureKind::Output, &[SystemValue::Position]).into();
    match entry.stage {
        Stage::Vertex => [has_position, 0, 0, 0],
        Stage::Hull => [patch.input_points, patch.output_points, patch.domain, patch.output_primitive],
        Stage::Domain => [patch.input_points, has_position, patch.domain, 0],
        Stage::Geometry => [
            entry.geometry.input_primitive,
            entry.geometry.output_topology,
            entry.geometry.stream_mask.max(1),
            has_position,
        ],
        Stage::Pixel => {
            [u32::from(signatures.has_depth_output()) | u32::from(signatures.is_per_sample()) << 8, 0, 0, 0]
        }
        Stage::Mesh => {
            let shared = super::runtime_data::compute_group_shared_size(llvm, entry.function);
            [shared, 0, entry.payload_size, entry.mesh.max_vertices | entry.mesh.max_primitives << 16]
        }
        Stage::Amplification => [entry.payload_size, 0, 0, 0],
        _ => [0; 4],
    }
}

fn encode_binding(resource: &Resource) -> [u32; 6] {
    let layout = if resource.is_typed() { 0 } else { 1 + u32::from(resource.kind == ResourceKind::StructuredBuffer) };
    let view = match resource.class {
        RegisterClass::Sampler => 1,
        RegisterClass::ConstantBuffer => 2,
        RegisterClass::ShaderResource => 3 + layout,
        RegisterClass::UnorderedAccess => 6 + layout + u32::from(resource.has_counter),
    };
    [
        view,
        resource.space,
        resource.register,
        resource.compute_last_register(),
        resource.kind as u32,
        resource.has_64_bit_atomics.into(),
    ]
}

fn write_runtime_info(part: &mut Vec<u8>, module: &DxilModule, llvm: &llvm::Module, entry: &Entry) {
    let signatures = &entry.signatures;
    let row_count = |side, stream| signatures.count_scalars(side, stream).div_ceil(4) as u8;
    part.write_words(&encode_stage_info(llvm, entry));
    part.write_words(&entry.wave_size.map_or([0, u32::MAX], |size| [size.min, size.max.max(size.min)]));
    part.extend([entry.stage as u8, module.flags.contains(Flags::VIEW_ID).into()]);
    part.extend(match entry.stage {
        Stage::Geometry => (entry.geometry.max_vertices as u16).to_le_bytes(),
        Stage::Mesh => [row_count(SignatureKind::Patch, 0), entry.mesh.topology as u8],
        _ => [row_count(SignatureKind::Patch, 0), 0],
    });
    part.extend(signatures.elements.each_ref().map(|elements| elements.len() as u8));
    part.push(row_count(SignatureKind::Input, 0));
    part.extend([0, 1, 2, 3].map(|stream| row_count(SignatureKind::Output, stream)));
    part.write_words(&if entry.stage.has_thread_groups() { entry.threads } else { [0; 3] });
}

pub(super) fn write_pipeline_state(module: &DxilModule, llvm: &llvm::Module, entry: &Entry) -> Vec<u8> {
    let mut tables = Tables { strings: vec![0], indices: Vec::new() };
    let elements: Vec<_> =
        entry.signatures.elements.iter().flatten().map(|element| tables.encode_element(element)).collect();
    let mut part = Vec::with_capacity(512);
    let has_entry_name = module.get_validator_minor_version() >= 8;
    part.write_words(&[if has_entry_name { RUNTIME_INFO_SIZE } else { RUNTIME_INFO_SIZE - 4 }]);
    write_runtime_info(&mut part, module, llvm, entry);
    if has_entry_name {
        part.write_words(&[tables.add_string(&llvm.functions[entry.function].name)]);
    }
    part.write_words(&[module.resources.len() as u32]);
    if !module.resources.is_empty() {
        part.write_words(&[BINDING_SIZE]);
        module.resources.iter().for_each(|resource| part.write_words(&encode_binding(resource)));
    }
    tables.strings.pad_to_word();
    part.write_words(&[tables.strings.len() as u32]);
    part.extend(tables.strings);
    part.write_words(&[tables.indices.len() as u32]);
    part.write_words(&tables.indices);
    if !elements.is_empty() {
        part.write_words(&[ELEMENT_SIZE]);
        part.write_words(elements.as_flattened());
    }
    let dependencies: &[DependencyTable] =
        module.dependencies.as_ref().map_or(&[], |dependencies| &dependencies.tables);
    dependencies.iter().for_each(|table| part.write_words(&table.view_id_mask));
    for table in dependencies {
        // `PSV0` has a mask for every component of each input row, so pad to a multiple of four inputs.
        let end = part.len() + (4 * table.mask_word_count * table.input_count.next_multiple_of(4)) as usize;
        part.write_words(&table.input_masks);
        part.resize(end, 0);
    }
    part
}
