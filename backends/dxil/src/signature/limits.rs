//! Validation rules that apply to a stage's complete signatures.

use super::{Element, MAX_ROWS, SignatureKind, Signatures};
use crate::kinds::ComponentType;
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{EntryPoint, Module, Stage, SystemValue};
use hlslc_support::{Result, bail, ensure};

const MAX_GEOMETRY_OUTPUT_COMPONENTS: u32 = 1024;
const MAX_MESH_OUTPUT_BYTES: u32 = 32 * 1024;
const MAX_MESH_OUTPUT_AND_PAYLOAD_BYTES: u32 = 47 * 1024;

impl Signatures {
    fn count_components(&self, signature_kind: SignatureKind) -> u32 {
        self.get_elements(signature_kind).iter().map(|element| element.rows * element.columns).sum()
    }

    fn find_system_value_elements(
        &self,
        signature_kind: SignatureKind,
        value: SystemValue,
    ) -> impl Iterator<Item = &Element> {
        self.get_elements(signature_kind).iter().filter(move |element| element.system_value == Some(value))
    }

    /// Whether a pixel shader runs once for each sample.
    pub fn is_per_sample(&self) -> bool {
        self.has_any_system_value(SignatureKind::Input, &[SystemValue::SampleIndex])
            || self.get_elements(SignatureKind::Input).iter().any(|element| element.interpolation.is_sample())
    }

    pub(super) fn validate_limits(&self, module: &Module, entry: &EntryPoint) -> Result<()> {
        for element in self.elements.iter().flatten().filter(|element| element.component.is_16_bit()) {
            let requires_32_bits = matches!(
                element.system_value,
                Some(SystemValue::PrimitiveId | SystemValue::IsFrontFace | SystemValue::Coverage)
            );
            ensure!(
                !requires_32_bits,
                element.span,
                "system value '{}' must have a 32-bit type, found a 16-bit type",
                element.name
            );
        }
        match entry.stage {
            Stage::Pixel => self.validate_pixel_limits()?,
            Stage::Mesh => self.validate_mesh_limits(module, entry)?,
            Stage::Hull => ensure!(
                entry.tessellation.output_points > 0,
                entry.span,
                "hull shader must have at least one output control point"
            ),
            Stage::Geometry => {
                let is_allowed = entry.geometry.stream_count <= 1 || module.stage != Stage::Library;
                ensure!(
                    is_allowed,
                    entry.span,
                    "geometry shader in a library must not have more than one output stream, found {}",
                    entry.geometry.stream_count
                );
                let total = self.count_components(SignatureKind::Output).saturating_mul(entry.geometry.max_vertices);
                let limit = MAX_GEOMETRY_OUTPUT_COMPONENTS;
                ensure!(
                    total <= limit,
                    entry.span,
                    "geometry shader output has {total} scalar components in total, exceeding the limit of {limit}"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn validate_pixel_limits(&self) -> Result<()> {
        let has_conservative_depth = self.has_any_system_value(
            SignatureKind::Output,
            &[SystemValue::DepthLessEqual, SystemValue::DepthGreaterEqual],
        );
        if has_conservative_depth && !self.is_per_sample() {
            for position in self.find_system_value_elements(SignatureKind::Input, SystemValue::Position) {
                ensure!(
                    position.interpolation.is_centroid(),
                    position.span,
                    "SV_Position must use 'centroid' or 'sample' interpolation when the shader writes conservative \
                     depth, found {:?}",
                    position.interpolation
                );
            }
        }
        let mut barycentrics = self.find_system_value_elements(SignatureKind::Input, SystemValue::Barycentrics);
        if let (Some(first), Some(second)) = (barycentrics.next(), barycentrics.next())
            && first.interpolation.is_no_perspective() == second.interpolation.is_no_perspective()
        {
            bail!(
                second.span,
                "exactly one of two SV_Barycentrics inputs must be 'noperspective', found {:?} and {:?}",
                first.interpolation,
                second.interpolation
            );
        }
        Ok(())
    }

    fn validate_mesh_limits(&self, module: &Module, entry: &EntryPoint) -> Result<()> {
        for cull in self.find_system_value_elements(SignatureKind::Patch, SystemValue::CullPrimitive) {
            ensure!(
                cull.component == ComponentType::I1,
                cull.span,
                "SV_CullPrimitive must have type 'bool', found component type {:?}",
                cull.component
            );
        }
        let rows = self.count_scalars(SignatureKind::Output, 0).div_ceil(4)
            + self.count_scalars(SignatureKind::Patch, 0).div_ceil(4);
        ensure!(
            rows <= MAX_ROWS,
            entry.span,
            "vertex and primitive output signatures use {rows} rows, exceeding the limit of {MAX_ROWS}"
        );

        let compute_size =
            |signature_kind, count: u32| 4 * self.count_components(signature_kind) * count.next_multiple_of(32);
        let output_size = compute_size(SignatureKind::Output, entry.mesh.max_vertices)
            + compute_size(SignatureKind::Patch, entry.mesh.max_primitives);
        let max_size = MAX_MESH_OUTPUT_AND_PAYLOAD_BYTES
            .saturating_sub(compute_mesh_payload_size(module, entry))
            .min(MAX_MESH_OUTPUT_BYTES);
        ensure!(
            output_size <= max_size,
            entry.span,
            "vertex and primitive outputs use {output_size} bytes, exceeding the limit of {max_size}"
        );
        Ok(())
    }
}

/// Returns the size in bytes of a mesh shader's input payload.
pub fn compute_mesh_payload_size(module: &Module, entry: &EntryPoint) -> u32 {
    let size = |payload: hlslc_ir::GlobalId| {
        Layouts::new(LayoutRule::Structured).get_layout(&module.types, module.globals[payload].ty, false).size
    };
    entry.mesh.payload.map_or(0, size)
}
