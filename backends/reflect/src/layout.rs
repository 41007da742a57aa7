//! The memory layout of buffer contents.

use serde::{Deserialize, Serialize};

/// A type with the offsets and strides of all its members and elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    /// The size in bytes. Under Direct3D's constant buffer rules, excludes the padding after the last element or
    /// member.
    pub size: u32,
    #[serde(flatten)]
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Shape {
    Scalar {
        scalar: Scalar,
    },
    Vector {
        scalar: Scalar,
        components: u32,
    },
    /// `rows` and `columns` follow HLSL's convention. `stride` is the row stride if `row_major`, otherwise the column
    /// stride.
    Matrix {
        scalar: Scalar,
        rows: u32,
        columns: u32,
        row_major: bool,
        stride: u32,
    },
    Array {
        length: u32,
        stride: u32,
        element: Box<Layout>,
    },
    /// A base struct comes first, as a member named `base`.
    Struct {
        name: String,
        members: Vec<Member>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// The byte offset from the start of the enclosing struct.
    pub offset: u32,
    #[serde(rename = "type")]
    pub layout: Layout,
    /// The bit-fields that share this integer, if any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bit_fields: Vec<BitField>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BitField {
    pub name: String,
    pub first_bit: u32,
    pub bits: u32,
}

/// The in-memory type of a component. Minimum-precision types are reported as the corresponding 32-bit types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scalar {
    /// 32 bits, zero for false.
    Bool,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub const ALL: [Self; 10] =
        [Self::Bool, Self::I16, Self::U16, Self::I32, Self::U32, Self::I64, Self::U64, Self::F16, Self::F32, Self::F64];

    pub fn size(self) -> u32 {
        match self {
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn hlsl_name(self) -> &'static str {
        ["bool", "int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t", "float16_t", "float", "double"]
            [self as usize]
    }
}

impl Layout {
    /// Returns the members of a struct, or an empty slice for any other type.
    pub fn members(&self) -> &[Member] {
        match &self.shape {
            Shape::Struct { members, .. } => members,
            _ => &[],
        }
    }

    /// Returns the struct member called `name`.
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members().iter().find(|member| member.name == name)
    }

    /// Returns true if the type contains no data. Its size may still be nonzero under Vulkan's layout rules.
    pub fn is_empty(&self) -> bool {
        match &self.shape {
            Shape::Array { length, element, .. } => *length == 0 || element.is_empty(),
            Shape::Struct { members, .. } => members.iter().all(|member| member.layout.is_empty()),
            _ => false,
        }
    }

    /// Returns the offset and type of every scalar, in HLSL initializer list order: matrices row by row.
    pub fn scalars(&self) -> Vec<(u32, Scalar)> {
        let mut scalars = Vec::new();
        self.collect_scalars(0, &mut scalars);
        scalars
    }

    fn collect_scalars(&self, start: u32, scalars: &mut Vec<(u32, Scalar)>) {
        match self.shape {
            Shape::Scalar { scalar } => scalars.push((start, scalar)),
            Shape::Vector { scalar, components } => {
                scalars.extend((0..components).map(|index| (start + index * scalar.size(), scalar)))
            }
            Shape::Matrix { scalar, rows, columns, row_major, stride } => {
                let (row_stride, column_stride) =
                    if row_major { (stride, scalar.size()) } else { (scalar.size(), stride) };
                scalars.extend(
                    (0..rows * columns)
                        .map(|index| (start + index / columns * row_stride + index % columns * column_stride, scalar)),
                );
            }
            Shape::Array { length, stride, ref element } => {
                (0..length).for_each(|index| element.collect_scalars(start + index * stride, scalars));
            }
            Shape::Struct { ref members, .. } => {
                members.iter().for_each(|member| member.layout.collect_scalars(start + member.offset, scalars));
            }
        }
    }
}
