//! Writes a module as LLVM 3.7 assembly.

mod function;
mod metadata;

use crate::numbering::Numbering;
use crate::{Constant, Contents, Function, FunctionId, GlobalId, Linkage, Module, Type, TypeId, Types, Value};
use std::fmt::{self, Display, Formatter};

/// Callback that returns the trailing comment of a call, given the callee name and the first argument if constant.
pub type CallComment<'a> = &'a dyn Fn(&str, Option<u64>) -> Option<String>;

impl Module {
    pub fn to_text(&self, contents: Contents, comment: CallComment) -> String {
        let numbering = Numbering::new(self, contents);
        let nodes = metadata::MetadataSlots::new(self, &numbering);
        Printer { module: self, numbering, nodes, comment }.to_string()
    }
}

struct Printer<'a> {
    module: &'a Module,
    numbering: Numbering<'a>,
    nodes: metadata::MetadataSlots,
    comment: CallComment<'a>,
}

/// Wraps the closure `write` in a `Display` implementation.
fn display_with(write: impl Fn(&mut Formatter) -> fmt::Result) -> impl Display {
    struct DisplayFn<F>(F);
    impl<F: Fn(&mut Formatter) -> fmt::Result> Display for DisplayFn<F> {
        fn fmt(&self, f: &mut Formatter) -> fmt::Result {
            (self.0)(f)
        }
    }
    DisplayFn(write)
}

/// Displays `items` as a comma-separated list.
fn display_list(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    display_with(move |f| {
        items.clone().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", if index > 0 { ", " } else { "" }))
    })
}

fn display_quoted(text: &[u8]) -> impl Display {
    display_with(move |f| {
        f.write_str("\"")?;
        for &byte in text {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_str("\"")
    })
}

fn display_identifier(sigil: char, text: &str) -> impl Display {
    let has_only_identifier_chars = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    display_with(move |f| {
        if has_only_identifier_chars && !text.starts_with(|first: char| first.is_ascii_digit()) {
            write!(f, "{sigil}{text}")
        } else {
            write!(f, "{sigil}{}", display_quoted(text.as_bytes()))
        }
    })
}

/// Displays the `name` of a global value, or its `index` if it has no name.
fn display_global_name(name: &str, index: usize) -> impl Display {
    display_with(move |f| if name.is_empty() { write!(f, "@{index}") } else { display_identifier('@', name).fmt(f) })
}

/// Returns the LLVM keyword for `variant`: its `Debug` name in lowercase.
fn format_keyword(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn get_linkage_keyword(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::External => "",
        Linkage::Appending => "appending ",
        Linkage::Internal => "internal ",
        Linkage::Private => "private ",
        Linkage::LinkOnceOdr => "linkonce_odr ",
    }
}

/// Writes `value` in decimal if six fractional digits round-trip, and otherwise as a hexadecimal double.
fn write_float(f: &mut Formatter, value: f64) -> fmt::Result {
    let decimal = format!("{value:.6e}");
    match decimal.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if decimal.parse() == Ok(value) => write!(f, "{digits}e{exponent:+03}"),
        _ => write!(f, "0x{:016X}", value.to_bits()),
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let module = self.module;
        writeln!(f, "target datalayout = \"{}\"\ntarget triple = \"{}\"\n", module.get_data_layout(), Module::TRIPLE)?;
        for ty in module.types.as_slice() {
            match ty {
                Type::Struct { name: text, fields } if !text.is_empty() => {
                    writeln!(f, "{} = type {}", display_identifier('%', text), self.display_struct_body(fields))?;
                }
                _ => {}
            }
        }
        if !self.numbering.globals.is_empty() {
            writeln!(f)?;
        }
        self.numbering.globals.iter().try_for_each(|&global| self.write_global(f, global))?;
        self.numbering.functions.iter().try_for_each(|&function| self.write_function(f, function))?;
        writeln!(f)?;
        for (index, function) in self.numbering.attribute_sets.iter().enumerate() {
            writeln!(f, "attributes #{index} = {{{} }}", display_attributes(function))?;
        }
        self.write_metadata(f)
    }
}

fn display_attributes(function: &Function) -> impl Display {
    display_with(move |f| {
        function.attributes.iter_names().try_for_each(|(flag, _)| write!(f, " {}", flag.to_lowercase()))?;
        function.string_attributes.iter().try_for_each(|(key, value)| match value.as_bytes() {
            [] => write!(f, " {}", display_quoted(key.as_bytes())),
            value => write!(f, " {}={}", display_quoted(key.as_bytes()), display_quoted(value)),
        })
    })
}

impl Printer<'_> {
    fn display_struct_body(&self, fields: &[TypeId]) -> impl Display {
        display_with(move |f| match fields {
            [] => f.write_str("{}"),
            _ => write!(f, "{{ {} }}", display_list(fields.iter().map(|&field| self.display_type(field)))),
        })
    }

    fn display_type(&self, ty: TypeId) -> impl Display {
        display_with(move |f| self.write_type(f, ty))
    }

    fn write_type(&self, f: &mut Formatter, ty: TypeId) -> fmt::Result {
        match &self.module.types[ty] {
            Type::Int(width) => write!(f, "i{width}"),
            Type::Float(width) => f.write_str(["half", "float", "double"][usize::from(width / 32)]),
            Type::Pointer { pointee, space: 0 } => write!(f, "{}*", self.display_type(*pointee)),
            Type::Pointer { pointee, space } => write!(f, "{} addrspace({space})*", self.display_type(*pointee)),
            Type::Array { element, length } => write!(f, "[{length} x {}]", self.display_type(*element)),
            Type::Vector { element, length } => write!(f, "<{length} x {}>", self.display_type(*element)),
            Type::Struct { name, fields } if name.is_empty() => self.display_struct_body(fields).fmt(f),
            Type::Struct { name: text, .. } => display_identifier('%', text).fmt(f),
            Type::Function { result, parameters } => {
                write!(
                    f,
                    "{} ({})",
                    self.display_type(*result),
                    display_list(parameters.iter().map(|&parameter| self.display_type(parameter)))
                )
            }
            simple => f.write_str(&format_keyword(simple)),
        }
    }

    fn display_typed_constant(&self, value: Value) -> impl Display {
        display_with(move |f| {
            write!(f, "{} ", self.display_type(self.module.get_value_type(value)))
                .and_then(|()| self.write_constant(f, value))
        })
    }

    fn write_constant(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let module = self.module;
        let ty = self.module.get_value_type(value);
        let Some(constant) = module.get_constant(value) else {
            let global = value.as_global().map(|id| &module.globals[id].name);
            let text = global.or(value.as_function().map(|id| &module.functions[id].name));
            return display_global_name(text.map_or("", String::as_str), value.index()).fmt(f);
        };
        let operands = display_list(
            module.get_constant_operands(value).iter().map(|&operand| self.display_typed_constant(operand)),
        );
        match (constant, &module.types[ty]) {
            (Constant::Undef, _) => f.write_str("undef"),
            (Constant::Null, Type::Pointer { .. }) => f.write_str("null"),
            (Constant::Null, _) => f.write_str("zeroinitializer"),
            (Constant::Scalar(bits), Type::Int(1)) => write!(f, "{}", bits != 0),
            (Constant::Scalar(bits), Type::Int(width)) => {
                write!(f, "{}", (bits << (64 - width)) as i64 >> (64 - width))
            }
            (Constant::Scalar(bits), _) if ty == Types::F16 => write!(f, "0xH{bits:04X}"),
            (Constant::Scalar(bits), _) if ty == Types::F32 => write_float(f, f32::from_bits(bits as u32).into()),
            (Constant::Scalar(bits), _) => write_float(f, f64::from_bits(bits)),
            (Constant::Aggregate(_), Type::Array { .. }) => write!(f, "[{operands}]"),
            (Constant::Aggregate(_), Type::Vector { .. }) => write!(f, "<{operands}>"),
            (Constant::Aggregate(_), _) => write!(f, "{{ {operands} }}"),
            (Constant::Cast(op, _), _) => write!(f, "{} ({operands} to {})", format_keyword(op), self.display_type(ty)),
            (Constant::ElementPointer(_), _) => {
                let pointee =
                    module.types.get_element_type(module.get_value_type(module.get_constant_operands(value)[0]));
                write!(f, "getelementptr inbounds ({}, {operands})", self.display_type(pointee))
            }
        }
    }

    fn write_global(&self, f: &mut Formatter, id: GlobalId) -> fmt::Result {
        let global = &self.module.globals[id];
        let linkage = if global.initializer.is_none() { "external " } else { get_linkage_keyword(global.linkage) };
        write!(f, "{} = {linkage}", display_global_name(&global.name, id.index()))?;
        if let Type::Pointer { space: space @ 1.., .. } = self.module.types[global.pointer_type] {
            write!(f, "addrspace({space}) ")?;
        }
        f.write_str(if global.is_constant { "constant " } else { "global " })?;
        match global.initializer {
            Some(value) => self.display_typed_constant(value).fmt(f)?,
            None => self.display_type(global.ty).fmt(f)?,
        }
        if global.alignment > 0 { writeln!(f, ", align {}", global.alignment) } else { writeln!(f) }
    }

    fn write_function(&self, f: &mut Formatter, id: FunctionId) -> fmt::Result {
        let function = &self.module.functions[id];
        let has_body = function.body.is_some();
        let parameters = self.module.types.get_member_types(function.ty).iter().enumerate().map(|(index, &ty)| {
            display_with(move |f| {
                if has_body { write!(f, "{} %{index}", self.display_type(ty)) } else { self.display_type(ty).fmt(f) }
            })
        });
        let (keyword, linkage) =
            if has_body { ("define", get_linkage_keyword(function.linkage)) } else { ("declare", "") };
        write!(
            f,
            "\n{keyword} {linkage}{} {}({})",
            self.display_type(function.result),
            display_identifier('@', &function.name),
            display_list(parameters)
        )?;
        if let Some(set) = self.numbering.find_attribute_set(function) {
            write!(f, " #{set}")?;
        }
        match &function.body {
            Some(body) => function::BodyPrinter::new(self, body).fmt(f),
            None => writeln!(f),
        }
    }
}
