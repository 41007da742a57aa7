//! Host structs in C++.
//!
//! Each definition has its own include guard and namespace, both named after a hash of its text, and a header imports
//! it with a using-declaration. Headers therefore share their identical definitions, and different ones do not conflict.

use std::fmt::{self, Write};

use xxhash_rust::xxh3::xxh3_64;

use super::{
    ConstantValue, Declarations, HostStruct, HostType, Scope, VERTEX_ATTRIBUTE_FIELDS, VERTEX_ATTRIBUTE_TYPE,
    format_text,
};
use crate::Reflection;

/// C++ keywords, plus likely identifiers that common compilers and system headers define as macros.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if \
    inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile \
    wchar_t while xor xor_eq std main size_t NULL errno linux unix near far small";

/// C++ type names, indexed by [`Scalar`](crate::Scalar). A half is represented by its bits.
const SCALARS: [&str; 10] = [
    "std::uint32_t",
    "std::int16_t",
    "std::uint16_t",
    "std::int32_t",
    "std::uint32_t",
    "std::int64_t",
    "std::uint64_t",
    "std::uint16_t",
    "float",
    "double",
];

impl Reflection {
    /// Returns a C++17 header with a host struct for each buffer's contents and for a vertex, and constants for the
    /// bindings, the vertex layout and the thread-group size.
    ///
    /// The declarations are in `namespace`, within an inline namespace that is named after the entry point. Any number
    /// of headers can be included together, and their identical structs are the same type.
    pub fn to_cpp(&self, namespace: &str) -> String {
        format_text(|out| write_header(out, self, namespace))
    }
}

/// The definitions of a header.
#[derive(Default)]
struct Definitions {
    text: String,
    using_declarations: String,
}

impl Definitions {
    /// Adds the `definition` of `name` and returns its qualified name.
    fn add_definition(&mut self, name: &str, definition: &str) -> String {
        let namespace = format!("hlslc_{:016x}", xxh3_64(definition.as_bytes()));
        let guard = namespace.to_uppercase();
        self.text += &format!("\n#ifndef {guard}\n#define {guard}\nnamespace {namespace} {{\n{definition}}}\n#endif\n");
        self.using_declarations += &format!("using ::{namespace}::{name};\n");
        format!("::{namespace}::{name}")
    }
}

fn write_header(out: &mut String, reflection: &Reflection, namespace: &str) -> fmt::Result {
    let mut declarations = Declarations::new(KEYWORDS);
    let constants = declarations.add_reflection(reflection);
    let mut definitions = Definitions::default();
    let mut struct_names = Vec::new();
    for definition in &declarations.structs {
        let text = format_text(|out| write_struct(out, definition, &struct_names));
        struct_names.push(definitions.add_definition(&definition.name, &text));
    }
    let mut attribute_type = String::new();
    if declarations.has_vertex_attributes {
        attribute_type = definitions.add_definition(VERTEX_ATTRIBUTE_TYPE, &format_text(write_vertex_attribute_type));
    }
    for (name, value) in &constants {
        definitions.add_definition(name, &format_text(|out| write_constant(out, name, value, &attribute_type)));
    }

    let Definitions { text, using_declarations } = definitions;
    let entry_name = match &reflection.entry_points[..] {
        [entry] => &entry.name,
        _ => "library",
    };
    writeln!(out, "// Written by hlslc. Do not edit.\n#pragma once\n\n#include <cstddef>\n#include <cstdint>\n{text}")?;
    writeln!(out, "namespace {} {{", Scope::new(KEYWORDS).declare_name(namespace))?;
    writeln!(out, "inline namespace {} {{", declarations.scope.declare_name(entry_name))?;
    // Permutations of one entry point can have different definitions for a name.
    writeln!(out, "inline namespace variant_{:016x} {{", xxh3_64(using_declarations.as_bytes()))?;
    writeln!(out, "{using_declarations}}}\n}}\n}}")
}

fn write_vertex_attribute_type(out: &mut String) -> fmt::Result {
    writeln!(out, "struct {VERTEX_ATTRIBUTE_TYPE} {{\n    const char* semantic;\n    const char* webgpu_format;")?;
    VERTEX_ATTRIBUTE_FIELDS.iter().try_for_each(|(field, _)| writeln!(out, "    std::uint32_t {field};"))?;
    writeln!(out, "}};")
}

fn write_constant(out: &mut String, name: &str, value: &ConstantValue, attribute_type: &str) -> fmt::Result {
    let format_list = |values: &[u32]| values.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
    match value {
        ConstantValue::Scalar(value) => writeln!(out, "inline constexpr std::uint32_t {name} = {value};"),
        ConstantValue::Array(values) => {
            writeln!(out, "inline constexpr std::uint32_t {name}[{}] = {{{}}};", values.len(), format_list(values))
        }
        ConstantValue::VertexAttributes(attributes) => {
            writeln!(out, "inline constexpr {attribute_type} {name}[{}] = {{", attributes.len())?;
            for attribute in attributes {
                let numbers = format_list(&VERTEX_ATTRIBUTE_FIELDS.map(|(_, get_field)| get_field(attribute)));
                writeln!(out, "    {{{:?}, {:?}, {numbers}}},", attribute.semantic, attribute.format_webgpu_name())?;
            }
            writeln!(out, "}};")
        }
    }
}

fn write_struct(out: &mut String, definition: &HostStruct, struct_names: &[String]) -> fmt::Result {
    let HostStruct { name, fields, size, align, packed } = definition;
    if *packed {
        writeln!(out, "#pragma pack(push, {align})")?;
    }
    writeln!(out, "struct {name} {{")?;
    for field in fields {
        let separator = if field.comment.is_empty() { "" } else { "  // " };
        writeln!(out, "    {};{separator}{}", format_declaration(&field.name, &field.ty, struct_names), field.comment)?;
    }
    writeln!(out, "}};")?;
    if *packed {
        writeln!(out, "#pragma pack(pop)")?;
    }
    writeln!(out, "static_assert(sizeof({name}) == {size});")?;
    fields
        .iter()
        .try_for_each(|field| writeln!(out, "static_assert(offsetof({name}, {}) == {});", field.name, field.offset))
}

fn format_declaration(declarator: &str, ty: &HostType, struct_names: &[String]) -> String {
    match ty {
        HostType::Scalar(scalar) => format!("{} {declarator}", SCALARS[*scalar as usize]),
        HostType::Padding(size) => format!("std::uint8_t {declarator}[{size}]"),
        HostType::Array(element, length) => {
            format_declaration(&format!("{declarator}[{length}]"), element, struct_names)
        }
        HostType::Struct(index) => format!("{} {declarator}", struct_names[*index]),
    }
}
