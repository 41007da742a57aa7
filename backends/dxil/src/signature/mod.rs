//! The signatures of a stage: its inputs and outputs as elements in rows of four components.

mod dependencies;
mod limits;
mod packing;
mod usage;

pub use dependencies::{Dependencies, DependencyTable};
pub use limits::compute_mesh_payload_size;

use crate::ContainerOptions;
use crate::kinds::ComponentType;
use hlslc_ir::{
    EntryPoint, GlobalId, Interpolation, Interpretation, Module, Norm, SignaturePoint, Stage, SystemValue, Varying,
};
use hlslc_support::{Map, Result, Span, ensure};

/// The maximum row count of a signature, or of each stream of a geometry shader.
pub const MAX_ROWS: u32 = 32;

/// Identifies one of a stage's three signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureKind {
    Input,
    Output,
    /// Patch constants, or a mesh shader's primitives.
    Patch,
}

impl SignatureKind {
    pub const ALL: [Self; 3] = [Self::Input, Self::Output, Self::Patch];
}

#[derive(Clone, Debug)]
pub struct Element {
    pub span: Span,
    /// The element's index in its signature.
    pub id: u32,
    /// The number of single-row elements, with consecutive IDs, that a render target array is split into. Otherwise 1.
    pub split_count: u32,
    pub name: String,
    pub indices: Vec<u32>,
    /// `None` if the semantic is not a system value at this signature point.
    pub system_value: Option<SystemValue>,
    pub interpretation: Interpretation,
    pub interpolation: Interpolation,
    pub component: ComponentType,
    pub rows: u32,
    pub columns: u32,
    pub stream: u32,
    /// The start row and start column, or `None` if the element is not allocated.
    pub start: Option<(u32, u32)>,
    /// Mask of the columns that the code reads or writes, relative to the start column.
    pub usage_mask: u8,
    /// Mask of the columns that are accessed with a dynamic row index.
    pub dynamic_index_mask: u8,
}

impl Element {
    pub fn get_semantic_kind(&self) -> u8 {
        self.system_value.map_or(0, SystemValue::to_dxil_kind)
    }

    pub fn get_start_column(&self) -> u32 {
        self.start.map_or(0, |(_, column)| column)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Signatures {
    pub elements: [Vec<Element>; 3],
    by_global: Map<GlobalId, (SignatureKind, usize)>,
}

impl Signatures {
    /// Returns the element for `global`, or `None` if a dedicated DXIL operation reads the value.
    pub fn find_element(&self, global: GlobalId) -> Option<&Element> {
        self.by_global.get(&global).map(|&(signature_kind, index)| &self.get_elements(signature_kind)[index])
    }

    pub fn get_elements(&self, signature_kind: SignatureKind) -> &[Element] {
        &self.elements[signature_kind as usize]
    }

    pub fn has_any_system_value(&self, signature_kind: SignatureKind, values: &[SystemValue]) -> bool {
        self.get_elements(signature_kind)
            .iter()
            .any(|element| element.system_value.is_some_and(|value| values.contains(&value)))
    }

    pub fn has_depth_output(&self) -> bool {
        let depths = [SystemValue::Depth, SystemValue::DepthLessEqual, SystemValue::DepthGreaterEqual];
        self.has_any_system_value(SignatureKind::Output, &depths)
    }

    /// Returns the number of components up to the last allocated component, at four components per row.
    pub fn count_scalars(&self, signature_kind: SignatureKind, stream: u32) -> u32 {
        let end = |element: &Element| {
            element.start.map(|(row, column)| (row + element.rows - 1) * 4 + column + element.columns)
        };
        self.get_elements(signature_kind)
            .iter()
            .filter(|element| element.stream == stream)
            .filter_map(end)
            .max()
            .unwrap_or(0)
    }

    fn add_varying(&mut self, module: &Module, global: GlobalId, varying: &Varying) {
        let signature_kind = match varying.point {
            SignaturePoint::PatchConstantOut | SignaturePoint::DomainIn | SignaturePoint::MeshPrimitiveOut => {
                SignatureKind::Patch
            }
            point if point.is_output() => SignatureKind::Output,
            _ => SignatureKind::Input,
        };
        let interpretation = varying.get_interpretation();
        let elements = &mut self.elements[signature_kind as usize];
        let (leaf, _) = module.types.strip_arrays(module.globals[global].ty);
        if interpretation == Interpretation::NotInSignature {
            return;
        }
        let Some(scalar) = leaf.get_scalar() else { return };
        let system_value = if interpretation == Interpretation::Arbitrary { None } else { varying.system_value };
        let rows = if interpretation == Interpretation::Target { 1 } else { varying.indices.len().max(1) };
        self.by_global.insert(global, (signature_kind, elements.len()));
        for indices in varying.indices.chunks(rows) {
            elements.push(Element {
                span: module.globals[global].span,
                id: elements.len() as u32,
                split_count: (varying.indices.len() / rows) as u32,
                name: system_value.map_or(&module.names[varying.name], |value| value.name()).into(),
                indices: indices.to_vec(),
                system_value,
                interpretation,
                interpolation: resolve_interpolation(
                    varying,
                    system_value,
                    scalar.is_float() && varying.norm == Norm::None,
                ),
                component: resolve_component_type(
                    ComponentType::from_scalar(scalar, varying.norm),
                    system_value,
                    interpretation,
                ),
                rows: rows as u32,
                columns: if leaf.is_matrix() && !varying.row_major { leaf.get_row_count() } else { leaf.get_width() },
                stream: varying.stream,
                start: None,
                usage_mask: 0,
                dynamic_index_mask: 0,
            });
        }
    }
}

/// Returns an element's component type. Integer system values are unsigned regardless of the `declared` type.
fn resolve_component_type(
    declared: ComponentType,
    system_value: Option<SystemValue>,
    interpretation: Interpretation,
) -> ComponentType {
    match (system_value, declared) {
        (None | Some(SystemValue::Target | SystemValue::CullPrimitive), _) => declared,
        // A dedicated operation reads a shadow element, regardless of the declared type.
        _ if interpretation == Interpretation::Shadow => ComponentType::U32,
        (_, ComponentType::I1 | ComponentType::I32) => ComponentType::U32,
        (_, ComponentType::I16) => ComponentType::U16,
        _ => declared,
    }
}

fn resolve_interpolation(varying: &Varying, system_value: Option<SystemValue>, is_float: bool) -> Interpolation {
    use Interpolation::*;
    let mode = match varying.interpolation {
        _ if varying.point == SignaturePoint::MeshPrimitiveOut => Constant,
        _ if !varying.point.is_interpolated() => Undefined,
        Undefined if is_float => Linear,
        Undefined => Constant,
        declared => declared,
    };
    match (system_value, mode) {
        (Some(SystemValue::Position), Linear) => LinearNoPerspective,
        (Some(SystemValue::Position), LinearCentroid) => LinearNoPerspectiveCentroid,
        (Some(SystemValue::Position), LinearSample) => LinearNoPerspectiveSample,
        _ => mode,
    }
}

/// Builds the signatures of `entry` and allocates a start row and column for each element.
pub fn build_signatures(module: &Module, entry: &EntryPoint, options: &ContainerOptions) -> Result<Signatures> {
    let mut signatures = Signatures::default();
    for &global in &entry.interface {
        if let Some(varying) = &module.globals[global].varying {
            signatures.add_varying(module, global, varying);
        }
    }
    for (elements, signature_kind) in signatures.elements.iter_mut().zip(SignatureKind::ALL) {
        let mut packed: Vec<_> = elements.iter_mut().filter(|element| requires_allocation(element)).collect();
        match (entry.stage, signature_kind) {
            (Stage::Pixel, SignatureKind::Output) => {
                packed.iter_mut().for_each(|element| element.start = Some((element.indices[0], 0)))
            }
            (Stage::Vertex, SignatureKind::Input) => packing::pack_vertex_inputs(&mut packed),
            _ => {
                packed.sort_by_key(|element| element.stream);
                packed
                    .chunk_by_mut(|left, right| left.stream == right.stream)
                    .for_each(|stream_elements| packing::pack_elements(stream_elements, options));
            }
        }
        for element in packed {
            let name = &element.name;
            ensure!(
                element.start.is_some(),
                element.span,
                "failed to allocate signature element '{name}': the signature is limited to {MAX_ROWS} rows"
            );
        }
    }
    signatures.validate_limits(module, entry)?;
    Ok(signatures)
}

fn requires_allocation(element: &Element) -> bool {
    !matches!(element.interpretation, Interpretation::NotPacked | Interpretation::Shadow)
}
