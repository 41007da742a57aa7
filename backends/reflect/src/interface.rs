//! The inputs and outputs of stages, and the check that consecutive stages match.

use std::collections::HashMap;
use std::fmt;

use crate::{EntryPoint, Scalar, Stage, StageVariable, Target};

/// The system values that no fixed-function stage generates, so the previous shader must output them.
const FORWARDED_SYSTEM_VALUES: [&str; 5] =
    ["SV_Position", "SV_ClipDistance", "SV_CullDistance", "SV_TessFactor", "SV_InsideTessFactor"];

/// One scalar or vector of a [`StageVariable`]: an array element, or a row or column of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageElement<'a> {
    pub variable: &'a StageVariable,
    pub semantic_index: u32,
    pub location: Option<u32>,
    pub scalar: Scalar,
    pub component_count: u32,
}

impl StageElement<'_> {
    /// Formats the semantic with its index, such as `TEXCOORD1`.
    pub fn format_semantic(&self) -> String {
        format!("{}{}", self.variable.semantic, self.semantic_index)
    }

    /// Formats the HLSL type, such as `float3`.
    pub fn format_type(&self) -> String {
        let name = self.scalar.hlsl_name();
        if self.component_count == 1 { name.to_owned() } else { format!("{name}{}", self.component_count) }
    }

    /// Returns whether `semantic` denotes this element. Case is ignored, and the index 0 is optional.
    pub fn has_semantic(&self, semantic: &str) -> bool {
        self.format_semantic().eq_ignore_ascii_case(semantic)
            || self.semantic_index == 0 && self.variable.semantic.eq_ignore_ascii_case(semantic)
    }
}

impl StageVariable {
    /// Splits the variable into the scalars or vectors that have their own location on `target`.
    pub fn split_elements(&self, target: Target) -> Vec<StageElement<'_>> {
        let Some((scalar, element_count, component_count)) = self.parse_type(target) else { return Vec::new() };
        let location_stride = if target == Target::Spirv { (scalar.size() * component_count).div_ceil(16) } else { 1 };
        let create_element = |index: u32| StageElement {
            variable: self,
            semantic_index: match self.semantic_indices.get(index as usize) {
                Some(&semantic_index) => semantic_index,
                None => self.semantic_index.wrapping_add(index),
            },
            location: self.location.map(|location| location.wrapping_add(index * location_stride)),
            scalar,
            component_count,
        };
        (0..element_count).map(create_element).collect()
    }

    /// Returns the scalar type, the element count and the components per element of `type_name`.
    fn parse_type(&self, target: Target) -> Option<(Scalar, u32, u32)> {
        let mut parts = self.type_name.split('[');
        let numeric_type = parts.next()?;
        let array_length =
            parts.try_fold(1, |count: u32, part| count.checked_mul(part.strip_suffix(']')?.parse().ok()?))?;
        Scalar::ALL.into_iter().find_map(|scalar| {
            let (rows, columns) = match *numeric_type.strip_prefix(scalar.hlsl_name())?.as_bytes() {
                [] => (1, 1),
                [columns @ b'1'..=b'4'] => (1, columns - b'0'),
                [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
                    let [rows, columns] = [rows - b'0', columns - b'0'];
                    match target {
                        Target::Spirv if columns == 1 => (1, rows),
                        Target::Dxil if !self.row_major => (columns, rows),
                        _ => (rows, columns),
                    }
                }
                _ => return None,
            };
            Some((scalar, array_length.checked_mul(rows.into())?, columns.into()))
        })
    }
}

/// A difference between the outputs of one stage and the inputs of the next.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InterfaceMismatch {
    /// The stages cannot be consecutive in a pipeline.
    StageOrder { producer: Stage, consumer: Stage },
    /// The hull shader and the domain shader have different control point counts.
    ControlPointCount { output: u32, input: u32 },
    /// No output has the semantic of an input.
    MissingOutput { semantic: String },
    /// The input has another scalar type or more components than the output.
    Type { semantic: String, output: String, input: String },
    /// The output and the input have different locations or first components.
    Location { semantic: String, output: (u32, u32), input: (u32, u32) },
}

impl fmt::Display for InterfaceMismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::StageOrder { producer, consumer } => {
                let text = format!("the {consumer:?} stage cannot follow the {producer:?} stage");
                formatter.write_str(&text.to_lowercase())
            }
            Self::ControlPointCount { output, input } => {
                write!(formatter, "the output patch has {output} control points, but the input patch has {input}")
            }
            Self::MissingOutput { semantic } => write!(formatter, "input '{semantic}' has no matching output"),
            Self::Type { semantic, output, input } => {
                write!(formatter, "'{semantic}' has type '{output}' as an output, but '{input}' as an input")
            }
            Self::Location { semantic, output, input } => {
                let [output, input] = [output, input].map(|&(location, component)| match component {
                    0 => format!("location {location}"),
                    _ => format!("location {location}, component {component}"),
                });
                write!(formatter, "'{semantic}' has {output} as an output, but {input} as an input")
            }
        }
    }
}

impl std::error::Error for InterfaceMismatch {}

/// Returns every way in which the outputs of `producer` do not match the inputs of `consumer`, the next stage. Both must
/// be compiled for `target`. An output that is not consumed is no mismatch.
pub fn check_stage_interface(target: Target, producer: &EntryPoint, consumer: &EntryPoint) -> Vec<InterfaceMismatch> {
    use Stage::{Amplification, Domain, Geometry, Hull, Mesh, Pixel, Vertex};
    match (producer.stage, consumer.stage) {
        (Vertex, Hull) | (Hull, Domain) | (Vertex | Domain, Geometry) | (Amplification, Mesh) => {}
        (Vertex | Domain | Geometry | Mesh, Pixel) => {}
        (producer, consumer) => return vec![InterfaceMismatch::StageOrder { producer, consumer }],
    }
    let mut mismatches = Vec::new();
    if let (Hull, Some(output), Some(input)) = (producer.stage, producer.output_vertices, consumer.input_vertices)
        && output != input
    {
        mismatches.push(InterfaceMismatch::ControlPointCount { output, input });
    }
    // Control points and patch constants have separate semantics.
    let compute_key = |element: &StageElement| {
        let is_patch_constant = producer.stage == Hull && element.variable.per_primitive;
        (element.variable.semantic.to_ascii_uppercase(), element.semantic_index, is_patch_constant)
    };
    let mut outputs = HashMap::new();
    for output in producer.outputs.iter().flat_map(|variable| variable.split_elements(target)) {
        outputs.entry(compute_key(&output)).or_insert(output);
    }
    // Direct3D links a mesh shader's outputs by semantic only.
    let compares_locations = target == Target::Spirv || producer.stage != Mesh;
    for input in consumer.inputs.iter().flat_map(|variable| variable.split_elements(target)) {
        let semantic = input.format_semantic();
        let Some(output) = outputs.get(&compute_key(&input)) else {
            let is_forwarded =
                FORWARDED_SYSTEM_VALUES.iter().any(|name| name.eq_ignore_ascii_case(&input.variable.semantic));
            if is_forwarded || !input.variable.system_value {
                mismatches.push(InterfaceMismatch::MissingOutput { semantic });
            }
            continue;
        };
        // The API defines the type of a system value, and the shader converts it.
        if !input.variable.system_value
            && (output.scalar != input.scalar || output.component_count < input.component_count)
        {
            mismatches.push(InterfaceMismatch::Type {
                semantic,
                output: output.format_type(),
                input: input.format_type(),
            });
        } else if compares_locations
            && let [Some(output), Some(input)] =
                [output, &input].map(|element| Some((element.location?, element.variable.component)))
            && output != input
        {
            mismatches.push(InterfaceMismatch::Location { semantic, output, input });
        }
    }
    mismatches
}
