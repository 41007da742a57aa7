//! Host structs in Rust.

use std::fmt::{self, Write};

use super::{
    ConstantValue, Constants, Declarations, HostStruct, HostType, VERTEX_ATTRIBUTE_FIELDS, VERTEX_ATTRIBUTE_TYPE,
    format_text,
};
use crate::Reflection;

/// Rust keywords, plus the primitive type names, which a struct must not shadow.
const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super \
    trait true try type typeof unsafe unsized use virtual where while yield u8 u16 u32 u64 i16 i32 i64 f32 f64";

/// Rust type names, indexed by [`Scalar`](crate::Scalar). A half is represented by its bits.
const SCALARS: [&str; 10] = ["u32", "i16", "u16", "i32", "u32", "i64", "u64", "u16", "f32", "f64"];

const HEADER: &str = "// Written by hlslc. Do not edit.\n";

impl Reflection {
    /// Returns Rust source with a `#[repr(C)]` host struct for each buffer's contents and for a vertex, and constants
    /// for the bindings, the vertex layout and the thread-group size. The source depends only on the `bytemuck` crate
    /// and can be used with `include!`.
    pub fn to_rust(&self) -> String {
        let mut declarations = Declarations::new(KEYWORDS);
        let constants = declarations.add_reflection(self);
        format_text(|out| {
            writeln!(out, "{HEADER}")?;
            write_constants(out, &constants)?;
            write_structs(out, &declarations)
        })
    }
}

/// One compiled shader for [`format_rust_modules`].
#[derive(Clone, Copy, Debug)]
pub struct RustModule<'a> {
    /// The module name, which is converted to a unique identifier.
    pub name: &'a str,
    pub reflection: &'a Reflection,
    /// Rust source that is appended to the module.
    pub items: &'a str,
}

/// Returns Rust source like that of [`Reflection::to_rust`] for several shaders. They share their structs, and each has
/// a module with its constants.
pub fn format_rust_modules(modules: &[RustModule]) -> String {
    let mut declarations = Declarations::new(KEYWORDS);
    let constants: Vec<_> = modules.iter().map(|module| declarations.add_reflection(module.reflection)).collect();
    format_text(|out| {
        out.push_str(HEADER);
        write_structs(out, &declarations)?;
        for (module, constants) in modules.iter().zip(&constants) {
            writeln!(out, "\n#[allow(dead_code, missing_docs, nonstandard_style, unused_imports)]")?;
            writeln!(out, "pub mod {} {{\n    use super::*;\n", declarations.scope.declare_name(module.name))?;
            let mut body = String::new();
            write_constants(&mut body, constants)?;
            for line in (body + module.items).lines() {
                writeln!(out, "{}{line}", if line.is_empty() { "" } else { "    " })?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    })
}

fn write_constants(out: &mut String, constants: &Constants) -> fmt::Result {
    for (name, value) in constants {
        write!(out, "#[allow(dead_code, missing_docs)]\npub const {name}: ")?;
        match value {
            ConstantValue::Scalar(value) => writeln!(out, "u32 = {value};")?,
            ConstantValue::Array(values) => writeln!(out, "[u32; {}] = {values:?};", values.len())?,
            ConstantValue::VertexAttributes(attributes) => {
                writeln!(out, "[{VERTEX_ATTRIBUTE_TYPE}; {}] = [", attributes.len())?;
                for attribute in attributes {
                    write!(out, "    {VERTEX_ATTRIBUTE_TYPE} {{ semantic: {:?}", attribute.semantic)?;
                    write!(out, ", webgpu_format: {:?}", attribute.format_webgpu_name())?;
                    for (field, get_field) in VERTEX_ATTRIBUTE_FIELDS {
                        write!(out, ", {field}: {}", get_field(attribute))?;
                    }
                    writeln!(out, " }},")?;
                }
                writeln!(out, "];")?;
            }
        }
    }
    Ok(())
}

fn write_structs(out: &mut String, declarations: &Declarations) -> fmt::Result {
    if declarations.has_vertex_attributes {
        writeln!(out, "\n#[derive(Clone, Copy, Debug, PartialEq, Eq)]\n#[allow(dead_code, missing_docs)]")?;
        writeln!(out, "pub struct {VERTEX_ATTRIBUTE_TYPE} {{")?;
        writeln!(out, "    pub semantic: &'static ::core::primitive::str,")?;
        writeln!(out, "    pub webgpu_format: &'static ::core::primitive::str,")?;
        VERTEX_ATTRIBUTE_FIELDS.iter().try_for_each(|(field, _)| writeln!(out, "    pub {field}: u32,"))?;
        writeln!(out, "}}")?;
    }
    declarations.structs.iter().try_for_each(|definition| write_struct(out, definition, declarations))
}

fn write_struct(out: &mut String, definition: &HostStruct, declarations: &Declarations) -> fmt::Result {
    let HostStruct { name, fields, size, align, packed } = definition;
    writeln!(out, "\n#[repr(C{})]", if *packed { format!(", packed({align})") } else { String::new() })?;
    writeln!(out, "#[derive(Clone, Copy, Debug, PartialEq)]")?;
    writeln!(out, "#[allow(dead_code, missing_docs, nonstandard_style, clippy::upper_case_acronyms)]")?;
    writeln!(out, "pub struct {name} {{")?;
    for field in fields {
        if !field.comment.is_empty() {
            writeln!(out, "    /// `{}`", field.comment)?;
        }
        writeln!(out, "    pub {}: {},", field.name, format_type(&field.ty, declarations))?;
    }
    writeln!(out, "}}\n")?;
    writeln!(out, "#[allow(unsafe_code)]\nconst _: () = {{")?;
    writeln!(out, "    assert!(::core::mem::size_of::<{name}>() == {size});")?;
    for field in fields {
        writeln!(out, "    assert!(::core::mem::offset_of!({name}, {}) == {});", field.name, field.offset)?;
    }
    writeln!(out, "    // SAFETY: the fields are plain numbers, and cover every byte.")?;
    writeln!(out, "    unsafe impl ::bytemuck::Zeroable for {name} {{}}")?;
    writeln!(out, "    unsafe impl ::bytemuck::Pod for {name} {{}}")?;
    writeln!(out, "}};\n")?;
    writeln!(out, "impl ::core::default::Default for {name} {{")?;
    writeln!(out, "    fn default() -> Self {{\n        ::bytemuck::Zeroable::zeroed()\n    }}\n}}")
}

fn format_type(ty: &HostType, declarations: &Declarations) -> String {
    match ty {
        HostType::Scalar(scalar) => SCALARS[*scalar as usize].to_owned(),
        HostType::Padding(size) => format!("[u8; {size}]"),
        HostType::Array(element, length) => format!("[{}; {length}]", format_type(element, declarations)),
        HostType::Struct(index) => declarations.structs[*index].name.clone(),
    }
}
