//! Language-independent declarations of the host structs that match a shader's buffers.

mod cpp;
mod names;
mod rust;

pub use rust::{RustModule, format_rust_modules};

use std::collections::HashMap;

use crate::{Binding, Layout, Member, Reflection, ResourceKind, Scalar, Shape, VertexAttribute, VertexLayout};
use names::{Keywords, Scope};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum HostType {
    Scalar(Scalar),
    /// Bytes that the shader does not read.
    Padding(u32),
    Array(Box<HostType>, u32),
    /// An index into [`Declarations::structs`].
    Struct(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Field {
    name: String,
    offset: u32,
    ty: HostType,
    comment: String,
}

struct HostStruct {
    name: String,
    /// Includes padding fields, so the fields cover every byte.
    fields: Vec<Field>,
    size: u32,
    align: u32,
    /// True if `align` is less than the natural alignment of the fields.
    packed: bool,
}

enum ConstantValue {
    Scalar(u32),
    Array(Vec<u32>),
    VertexAttributes(Vec<VertexAttribute>),
}

/// The constants of one compiled shader.
type Constants = Vec<(String, ConstantValue)>;

/// The name of the generated struct that describes a vertex attribute.
const VERTEX_ATTRIBUTE_TYPE: &str = "VertexAttributeInfo";

type GetField = fn(&VertexAttribute) -> u32;

/// The integer fields of [`VERTEX_ATTRIBUTE_TYPE`], which follow the strings `semantic` and `webgpu_format`.
const VERTEX_ATTRIBUTE_FIELDS: [(&str, GetField); 5] = [
    ("semantic_index", |attribute| attribute.semantic_index),
    ("location", |attribute| attribute.location),
    ("offset", |attribute| attribute.offset),
    ("vk_format", VertexAttribute::get_vk_format),
    ("dxgi_format", VertexAttribute::get_dxgi_format),
];

/// The structs of one or more compiled shaders. Each struct precedes its uses.
struct Declarations {
    structs: Vec<HostStruct>,
    has_vertex_attributes: bool,
    keywords: Keywords,
    scope: Scope,
    struct_indices: HashMap<(String, Vec<Field>), usize>,
}

impl Declarations {
    fn new(keywords: Keywords) -> Self {
        let mut scope = Scope::new(keywords);
        scope.declare_name(VERTEX_ATTRIBUTE_TYPE);
        Self { structs: Vec::new(), has_vertex_attributes: false, keywords, scope, struct_indices: HashMap::new() }
    }

    /// Declares the structs of `reflection` that do not exist yet, and returns its constants.
    fn add_reflection(&mut self, reflection: &Reflection) -> Constants {
        for binding in &reflection.bindings {
            let Some(element) = &binding.element else { continue };
            match binding.kind {
                ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer => {
                    self.declare_buffer_struct(&binding.name, element, element.size.next_multiple_of(16))
                }
                ResourceKind::StructuredBuffer => {
                    self.declare_buffer_struct(&binding.name, element, binding.stride.unwrap_or(element.size))
                }
                _ => {}
            }
        }
        for block in reflection.push_constants.iter().chain(&reflection.shader_records) {
            self.declare_buffer_struct(&block.name, &block.layout, block.layout.size.next_multiple_of(4));
        }
        let mut constants = Vec::new();
        for entry in &reflection.entry_points {
            let owner = if reflection.entry_points.len() == 1 { "" } else { &entry.name };
            if let Some(size) = entry.thread_group_size {
                constants.push((format!("{owner}_thread_group_size"), ConstantValue::Array(size.to_vec())));
            }
            let layout = entry.compute_vertex_layout(reflection.target);
            if !layout.attributes.is_empty() {
                self.declare_vertex_struct(&entry.name, &layout);
                constants.push((format!("{owner}_vertex_stride"), ConstantValue::Scalar(layout.stride)));
                constants
                    .push((format!("{owner}_vertex_attributes"), ConstantValue::VertexAttributes(layout.attributes)));
            }
        }
        let mut add_scalar = |name: String, value: u32| constants.push((name, ConstantValue::Scalar(value)));
        for binding @ Binding { name, .. } in &reflection.bindings {
            let Some(slot) = binding.slot else { continue };
            add_scalar(format!("{name}_set"), slot.set);
            add_scalar(format!("{name}_binding"), slot.binding);
            if let Some(counter) = binding.counter {
                add_scalar(format!("{name}_counter_binding"), counter.binding);
            }
        }
        for constant in &reflection.specialization_constants {
            add_scalar(format!("{}_id", constant.name), constant.id);
        }
        // Each shader has its own constants, which must not collide with the structs.
        let mut scope = self.scope.clone();
        constants
            .into_iter()
            .map(|(name, value)| (scope.declare_name(&names::to_upper_snake_case(&name)), value))
            .collect()
    }

    fn declare_vertex_struct(&mut self, entry_name: &str, layout: &VertexLayout) {
        let mut fields = Vec::new();
        for attribute in &layout.attributes {
            let index = attribute.semantic_index;
            let name = attribute.semantic.to_lowercase();
            let scalar = HostType::Scalar(attribute.scalar);
            fields.push(Field {
                name: if index == 0 { name } else { format!("{name}{index}") },
                offset: attribute.offset,
                ty: match attribute.component_count {
                    1 => scalar,
                    count => HostType::Array(Box::new(scalar), count),
                },
                comment: format!("{}{index}", names::sanitize_identifier(&attribute.semantic)),
            });
        }
        self.has_vertex_attributes = true;
        self.declare_struct(&format!("{}Input", names::to_upper_camel_case(entry_name)), fields, layout.stride);
    }

    /// Declares the host struct for a constant buffer or a structured buffer element, padded to `size` bytes.
    fn declare_buffer_struct(&mut self, name: &str, layout: &Layout, size: u32) {
        if !layout.is_empty() {
            self.build_element_type(layout, size, &format!("{}Element", names::to_upper_camel_case(name)));
        }
    }

    /// Returns a type of exactly `stride` bytes for `layout`. A non-struct type that needs padding is wrapped in a
    /// struct named `wrapper`.
    fn build_element_type(&mut self, layout: &Layout, stride: u32, wrapper: &str) -> HostType {
        if let Shape::Struct { name, members } = &layout.shape {
            return self.build_struct_type(name, members, stride, stride);
        }
        match self.build_host_type(layout, stride) {
            ty if self.get_size(&ty) == stride => ty,
            ty => self.declare_struct(
                wrapper,
                vec![Field { name: "value".into(), offset: 0, ty, comment: format_hlsl_type(layout) }],
                stride,
            ),
        }
    }

    /// Returns a type of at most `max_size` bytes for `layout`.
    fn build_host_type(&mut self, layout: &Layout, max_size: u32) -> HostType {
        let vector = |scalar, components| HostType::Array(Box::new(HostType::Scalar(scalar)), components);
        match layout.shape {
            Shape::Scalar { scalar } => HostType::Scalar(scalar),
            Shape::Vector { scalar, components } => vector(scalar, components),
            Shape::Matrix { scalar, rows, columns, row_major, stride } => {
                let (count, width) = if row_major { (rows, columns) } else { (columns, rows) };
                match count {
                    1 => vector(scalar, width),
                    _ => self.build_array_type(
                        layout,
                        vector(scalar, stride / scalar.size()),
                        count,
                        max_size,
                        |_, _| vector(scalar, width),
                    ),
                }
            }
            Shape::Array { length, stride, ref element } => {
                let padded = self.build_element_type(
                    element,
                    stride,
                    &format!("Padded{}", names::to_upper_camel_case(&format_hlsl_type(element))),
                );
                self.build_array_type(layout, padded, length, max_size, |this, max_size| {
                    this.build_host_type(element, max_size)
                })
            }
            Shape::Struct { ref name, ref members } => self.build_struct_type(name, members, layout.size, max_size),
        }
    }

    /// Returns an array of `count` elements of type `item`. Direct3D may pack the next member into the last element's
    /// padding; in that case `build_last` builds the last element as a separate field.
    fn build_array_type(
        &mut self,
        layout: &Layout,
        item: HostType,
        count: u32,
        max_size: u32,
        build_last: impl FnOnce(&mut Self, u32) -> HostType,
    ) -> HostType {
        let stride = self.get_size(&item);
        if stride.saturating_mul(count) <= max_size {
            return HostType::Array(Box::new(item), count);
        }
        let offset = stride.saturating_mul(count - 1);
        let last = build_last(self, max_size.saturating_sub(offset));
        if count == 1 {
            return HostType::Array(Box::new(last), 1);
        }
        let field =
            |name: &str, offset, ty, comment: &str| Field { name: name.into(), offset, ty, comment: comment.into() };
        let fields = vec![
            field("first", 0, HostType::Array(Box::new(item), count - 1), "All but the last."),
            field("last", offset, last, "The last element, without the padding that stores the next member."),
        ];
        self.declare_struct(&format!("Tight{}", names::to_upper_camel_case(&format_hlsl_type(layout))), fields, 0)
    }

    /// Returns a struct type of at least `size` and at most `max_size` bytes.
    fn build_struct_type(&mut self, name: &str, members: &[Member], size: u32, max_size: u32) -> HostType {
        let mut members: Vec<_> = members.iter().filter(|member| !member.layout.is_empty()).collect();
        members.sort_by_key(|member| member.offset);
        let ends = members.iter().skip(1).map(|member| member.offset).chain([max_size]);
        let fields = members.iter().zip(ends).map(|(member, end)| {
            let mut comment = format_hlsl_type(&member.layout);
            for field in &member.bit_fields {
                comment += &format!(
                    "; {}: {} bits from bit {}",
                    names::sanitize_identifier(&field.name),
                    field.bits,
                    field.first_bit
                );
            }
            let ty = self.build_host_type(&member.layout, end.saturating_sub(member.offset));
            Field { name: member.name.clone(), offset: member.offset, ty, comment }
        });
        let fields = fields.collect();
        self.declare_struct(name, fields, size)
    }

    /// Inserts padding between `members`, and declares the struct unless an identical struct exists.
    fn declare_struct(&mut self, name: &str, members: Vec<Field>, min_size: u32) -> HostType {
        let mut scope = Scope::new(self.keywords);
        let members: Vec<_> =
            members.into_iter().map(|field| Field { name: scope.declare_name(&field.name), ..field }).collect();
        let mut fields = Vec::new();
        let mut size = 0;
        for member in members.into_iter().map(Some).chain([None]) {
            let next = member.as_ref().map_or(min_size, |member| member.offset);
            if next > size {
                let name = scope.declare_name(&format!("_pad{size}"));
                fields.push(Field { name, offset: size, ty: HostType::Padding(next - size), comment: String::new() });
            }
            size = member.as_ref().map_or(size.max(next), |member| next.saturating_add(self.get_size(&member.ty)));
            fields.extend(member);
        }
        let key = (name.to_owned(), fields);
        if let Some(&index) = self.struct_indices.get(&key) {
            return HostType::Struct(index);
        }
        let natural_alignment = key.1.iter().map(|field| self.get_alignment(&field.ty)).max().unwrap_or(1);
        let misaligned_offsets =
            key.1.iter().filter(|field| field.offset % self.get_alignment(&field.ty) != 0).map(|field| field.offset);
        let align =
            1 << misaligned_offsets.fold(natural_alignment | size, |bits, offset| bits | offset).trailing_zeros();
        let name = self.scope.declare_name(name);
        self.structs.push(HostStruct { name, fields: key.1.clone(), size, align, packed: align < natural_alignment });
        self.struct_indices.insert(key, self.structs.len() - 1);
        HostType::Struct(self.structs.len() - 1)
    }

    fn get_size(&self, ty: &HostType) -> u32 {
        match *ty {
            HostType::Scalar(scalar) => scalar.size(),
            HostType::Padding(size) => size,
            HostType::Array(ref element, length) => self.get_size(element).saturating_mul(length),
            HostType::Struct(index) => self.structs[index].size,
        }
    }

    fn get_alignment(&self, ty: &HostType) -> u32 {
        match *ty {
            HostType::Scalar(scalar) => scalar.size(),
            HostType::Padding(_) => 1,
            HostType::Array(ref element, _) => self.get_alignment(element),
            HostType::Struct(index) => self.structs[index].align,
        }
    }
}

fn format_text(write: impl FnOnce(&mut String) -> std::fmt::Result) -> String {
    let mut text = String::new();
    write(&mut text).expect("writing to a String cannot fail");
    text
}

/// Returns the HLSL type name of `layout`.
fn format_hlsl_type(layout: &Layout) -> String {
    match layout.shape {
        Shape::Scalar { scalar } => scalar.hlsl_name().to_owned(),
        Shape::Vector { scalar, components } => format!("{}{components}", scalar.hlsl_name()),
        Shape::Matrix { scalar, rows, columns, row_major, .. } => {
            format!("{} {}{rows}x{columns}", if row_major { "row_major" } else { "column_major" }, scalar.hlsl_name())
        }
        Shape::Array { length, ref element, .. } => {
            let mut text = format_hlsl_type(element);
            text.insert_str(text.find('[').unwrap_or(text.len()), &format!("[{length}]"));
            text
        }
        Shape::Struct { ref name, .. } => names::sanitize_identifier(name),
    }
}
