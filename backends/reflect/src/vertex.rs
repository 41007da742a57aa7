//! The layout of a vertex buffer that contains all inputs of a vertex shader.

use crate::{EntryPoint, Scalar, Stage, Target};

/// Every API accepts attribute offsets and strides that are multiples of this.
const MIN_ALIGNMENT: u32 = 4;

/// An interleaved vertex buffer whose attributes are in declaration order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexLayout {
    pub stride: u32,
    pub attributes: Vec<VertexAttribute>,
}

/// A vertex attribute, stored as the shader's type without conversion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexAttribute {
    pub semantic: String,
    pub semantic_index: u32,
    pub location: u32,
    pub offset: u32,
    pub scalar: Scalar,
    /// Three 16-bit components are widened to four, because only Vulkan has such formats.
    pub component_count: u32,
}

impl EntryPoint {
    /// Returns the layout of this vertex shader's inputs on `target`. It is empty for any other stage.
    pub fn compute_vertex_layout(&self, target: Target) -> VertexLayout {
        let mut layout = VertexLayout::default();
        if self.stage != Stage::Vertex {
            return layout;
        }
        let mut max_alignment = MIN_ALIGNMENT;
        let variables = self.inputs.iter().filter(|variable| !variable.system_value);
        for element in variables.flat_map(|variable| variable.split_elements(target)) {
            let Some(location) = element.location else { continue };
            let scalar = element.scalar;
            let component_count =
                if scalar.size() == 2 && element.component_count == 3 { 4 } else { element.component_count };
            let offset = layout.stride.next_multiple_of(scalar.size().max(MIN_ALIGNMENT));
            layout.stride = offset + scalar.size() * component_count;
            max_alignment = max_alignment.max(scalar.size());
            layout.attributes.push(VertexAttribute {
                semantic: element.variable.semantic.clone(),
                semantic_index: element.semantic_index,
                location,
                offset,
                scalar,
                component_count,
            });
        }
        layout.stride = layout.stride.next_multiple_of(max_alignment);
        layout
    }
}

impl VertexAttribute {
    /// Returns 0 for an unsigned, 1 for a signed and 2 for a floating-point scalar type: the order in `VkFormat`.
    fn get_numeric_class(&self) -> usize {
        match self.scalar {
            Scalar::Bool | Scalar::U16 | Scalar::U32 | Scalar::U64 => 0,
            Scalar::I16 | Scalar::I32 | Scalar::I64 => 1,
            Scalar::F16 | Scalar::F32 | Scalar::F64 => 2,
        }
    }

    /// Formats the `GPUVertexFormat` name, such as `float32x3`. WebGPU itself has no 64-bit formats.
    pub fn format_webgpu_name(&self) -> String {
        let name = format!("{}{}", ["uint", "sint", "float"][self.get_numeric_class()], self.scalar.size() * 8);
        if self.component_count == 1 { name } else { format!("{name}x{}", self.component_count) }
    }

    /// Returns the value of the `VkFormat` enumerant.
    pub fn get_vk_format(&self) -> u32 {
        // The single-channel `UINT` format, and the distance to the format with one more channel.
        let (first, stride) = match self.scalar.size() {
            2 => (74, 7),
            4 => (98, 3),
            _ => (110, 3),
        };
        first + stride * (self.component_count - 1) + self.get_numeric_class() as u32
    }

    /// Returns the value of the `DXGI_FORMAT` enumerant, which is `DXGI_FORMAT_UNKNOWN` for a 64-bit type.
    pub fn get_dxgi_format(&self) -> u32 {
        let formats = match (self.scalar.size(), self.component_count) {
            (2, 1) => [57, 59, 54],
            (2, 2) => [36, 38, 34],
            (2, _) => [12, 14, 10],
            (4, 1) => [42, 43, 41],
            (4, 2) => [17, 18, 16],
            (4, 3) => [7, 8, 6],
            (4, _) => [3, 4, 2],
            _ => [0; 3],
        };
        formats[self.get_numeric_class()]
    }
}
