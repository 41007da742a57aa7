//! The records for a library's graphics and compute entry points, which validator 1.9 requires.

use super::{NONE, Section, Writer, compute_group_shared_size};
use crate::module::{Entry, Flags};
use crate::signature::{Element, SignatureKind};
use hlslc_ir::{Stage, SystemValue};
use hlslc_llvm as llvm;

/// Returns the flags in the function record of `entry`, whose function has the shader flags `features`.
pub(super) fn compute_shader_flags(entry: &Entry, features: Flags) -> u32 {
    let signatures = &entry.signatures;
    let feeds_rasterizer = matches!(entry.stage, Stage::Vertex | Stage::Domain | Stage::Geometry | Stage::Mesh);
    let has_position =
        feeds_rasterizer && signatures.has_any_system_value(SignatureKind::Output, &[SystemValue::Position]);
    let is_per_sample = entry.stage == Stage::Pixel && signatures.is_per_sample();
    u32::from(has_position) << 1
        | u32::from(signatures.has_depth_output()) << 2
        | u32::from(is_per_sample) << 3
        | u32::from(features.contains(Flags::VIEW_ID)) << 4
}

fn pack_bytes(bytes: [u32; 4]) -> u32 {
    u32::from_le_bytes(bytes.map(|byte| byte as u8))
}

impl Writer<'_> {
    fn add_signature_element(&mut self, element: &Element) -> u32 {
        let name = self.intern_string(&element.name);
        let indices = self.intern_array(&element.indices);
        let (row, column) = element.start.unwrap_or((u32::MAX, u32::MAX));
        let kinds = [element.get_semantic_kind().into(), element.component as u32, element.interpolation as u32, row];
        let columns = (element.columns - 1) | (column & 3) << 2 | element.stream << 4;
        let masks = element.usage_mask | element.dynamic_index_mask << 4;
        self.add_record(
            Section::SignatureElements,
            &[name, indices, pack_bytes(kinds), columns | u32::from(masks) << 8],
        )
    }

    fn add_signature(&mut self, entry: &Entry, kind: SignatureKind) -> u32 {
        let elements = entry.signatures.get_elements(kind);
        let records: Vec<_> = elements.iter().map(|element| self.add_signature_element(element)).collect();
        self.intern_array(&records)
    }

    /// Adds the stage-specific record of `entry` and returns its index. The zeros are empty dependency tables.
    pub(super) fn add_shader_info(&mut self, llvm: &llvm::Module, entry: &Entry) -> u32 {
        let signature_kinds = match entry.stage {
            Stage::Vertex | Stage::Pixel | Stage::Geometry => &SignatureKind::ALL[..2],
            Stage::Hull | Stage::Domain => &SignatureKind::ALL[..],
            Stage::Mesh => &SignatureKind::ALL[1..],
            _ => &[],
        };
        let mut record: Vec<u32> = signature_kinds.iter().map(|&kind| self.add_signature(entry, kind)).collect();
        if entry.stage == Stage::Mesh {
            record.extend([0; 4]);
        }
        if entry.stage.has_thread_groups() {
            record.extend([self.intern_array(&entry.threads), compute_group_shared_size(llvm, entry.function)]);
        }
        let Entry { tessellation: patch, geometry, mesh, payload_size, .. } = entry;
        let (section, fields): (_, &[u32]) = match entry.stage {
            Stage::Vertex => (Section::VertexShaders, &[]),
            Stage::Pixel => (Section::PixelShaders, &[]),
            Stage::Compute => (Section::ComputeShaders, &[]),
            Stage::Hull => {
                record.extend([0; 8]);
                let state = [patch.input_points, patch.output_points, patch.domain, patch.output_primitive];
                (Section::HullShaders, &[pack_bytes(state)])
            }
            Stage::Domain => {
                record.extend([0; 6]);
                (Section::DomainShaders, &[pack_bytes([patch.input_points, patch.domain, 0, 0])])
            }
            Stage::Geometry => {
                record.extend([0; 4]);
                let outputs = entry.signatures.get_elements(SignatureKind::Output);
                let stream_mask = outputs.iter().fold(0, |mask, element| mask | 1 << element.stream);
                let state = [geometry.input_primitive, geometry.output_topology, geometry.max_vertices, stream_mask];
                (Section::GeometryShaders, &[pack_bytes(state)])
            }
            Stage::Mesh => (
                Section::MeshShaders,
                &[0, *payload_size, mesh.max_vertices | mesh.max_primitives << 16, mesh.topology],
            ),
            Stage::Amplification => (Section::AmplificationShaders, &[*payload_size]),
            _ => return NONE,
        };
        record.extend(fields);
        self.add_record(section, &record)
    }
}
