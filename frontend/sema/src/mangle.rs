//! Name mangling for library functions: the Microsoft C++ scheme with HLSL extensions.

use crate::{Argument, FunctionId, Modifiers, Program, Scalar, ScopeId, Shape, Type, TypeKind, Variable};
use hlslc_intrinsics::Template;
use hlslc_support::{Names, Symbol};
use std::fmt::Write;

/// The first ten names and the first ten parameter types can be back-referenced by a digit.
const MAX_BACK_REFERENCES: usize = 10;

/// Length limit for a mangled name, which can double with each level of template nesting.
const MAX_NAME_LENGTH: usize = 1 << 16;

/// Returns the mangled name of function `id`, using `name` as its identifier.
pub fn mangle_function(program: &Program, names: &Names, id: FunctionId, name: Symbol) -> String {
    let function = &program.functions[id];
    let mut mangler = Mangler { program, names, text: "\u{1}?".into(), back_references: Vec::new() };
    mangler.write_qualified_name(&names[name], function.scope);
    mangler.text += match (function.this, program.scopes[function.scope].record) {
        (Some(_), _) => "QAA",
        (None, Some(_)) => "SA",
        (None, None) => "YA",
    };
    let result = function.result.ty;
    mangler.text += match program.types.get_kind(result) {
        TypeKind::Array(..) => "$$B",
        TypeKind::Void => "",
        _ if result.as_numeric().is_some_and(|numeric| numeric.shape == Shape::Scalar) => "",
        _ => "?A",
    };
    mangler.write_type(result);
    let mut seen_types = Vec::new();
    for &parameter in &program.local_lists[function.parameters] {
        let variable = &program.locals[parameter].variable;
        let key = (variable.ty, variable.modifiers.contains(Modifiers::OUT), mangler.get_parameter_prefix(variable));
        if let Some(position) = seen_types.iter().position(|&seen| seen == key) {
            mangler.write_digit(position);
            continue;
        }
        let start = mangler.text.len();
        mangler.write_parameter(variable);
        if mangler.text.len() > start + 1 && seen_types.len() < MAX_BACK_REFERENCES {
            seen_types.push(key);
        }
    }
    mangler.text + if function.parameters.is_empty() { "XZ" } else { "@Z" }
}

fn get_scalar_code(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "_N",
        Scalar::Int | Scalar::LiteralInt => "H",
        Scalar::Uint => "I",
        Scalar::Int16 => "F",
        Scalar::Uint16 => "G",
        Scalar::Int64 => "_J",
        Scalar::Uint64 => "_K",
        Scalar::Float | Scalar::LiteralFloat => "M",
        Scalar::Double => "N",
        Scalar::Half => "$f16@",
        Scalar::WideHalf => "$halff@",
        Scalar::Min16Float => "$min16f@",
        Scalar::Min16Int => "$min16i@",
        Scalar::Min16Uint => "$min16ui@",
        Scalar::PackedInt8 => "$i8_4pk@",
        Scalar::PackedUint8 => "$ui8_4pk@",
    }
}

struct Mangler<'a> {
    program: &'a Program,
    names: &'a Names,
    text: String,
    /// The names available for back references.
    back_references: Vec<String>,
}

impl Mangler<'_> {
    fn write_digit(&mut self, digit: usize) {
        self.text.push(char::from(b'0' + digit as u8));
    }

    fn write_name(&mut self, name: &str) {
        if let Some(position) = self.back_references.iter().position(|seen| seen == name) {
            return self.write_digit(position);
        }
        if self.back_references.len() < MAX_BACK_REFERENCES {
            self.back_references.push(name.into());
        }
        let _ = write!(self.text, "{name}@");
    }

    fn write_qualified_name(&mut self, name: &str, parent_scope: ScopeId) {
        self.write_name(name);
        let mut scope = self.program.scopes[parent_scope];
        while let Some(parent) = scope.parent {
            let arguments = scope.record.map_or(&[][..], |record| &self.program.records[record].arguments);
            self.write_name(&self.mangle_template_name(&self.names[scope.name], arguments));
            scope = self.program.scopes[parent];
        }
        self.text.push('@');
    }

    /// Mangles `name` with its template `arguments`, which use a separate back reference table.
    fn mangle_template_name(&self, name: &str, arguments: &[Argument]) -> String {
        if arguments.is_empty() {
            return name.into();
        }
        let mut inner = Mangler { text: "?$".into(), back_references: Vec::new(), ..*self };
        inner.write_name(name);
        for argument in arguments {
            match *argument {
                _ if inner.text.len() > MAX_NAME_LENGTH => break,
                Argument::Type(ty) => inner.write_type(ty),
                Argument::Int(value) => inner.write_integer("$0", value),
                Argument::Constant(_, bits) => inner.write_integer("$0", bits as i64),
                _ => {}
            }
        }
        inner.text
    }

    fn write_integer(&mut self, prefix: &str, value: i64) {
        self.text += prefix;
        self.text += if value < 0 { "?" } else { "" };
        match value.unsigned_abs() {
            small @ 1..=10 => self.write_digit(small as usize - 1),
            large => {
                let digits = format!("{large:x}");
                let nibbles = digits.chars().filter_map(|digit| digit.to_digit(16));
                self.text.extend(nibbles.map(|nibble| char::from(b'A' + nibble as u8)));
                self.text.push('@');
            }
        }
    }

    /// Returns the code that precedes the element type of `parameter`. It is empty for structs, which are always passed
    /// by pointer.
    fn get_parameter_prefix(&self, parameter: &Variable) -> &'static str {
        let is_out = parameter.modifiers.contains(Modifiers::OUT);
        match self.program.types.get_kind(parameter.ty) {
            TypeKind::Array(..) if is_out => "$$CA",
            TypeKind::Array(..) if parameter.modifiers.contains(Modifiers::CONST) => "$$CB",
            TypeKind::Numeric(_) | TypeKind::Enum(_) if is_out => "AIA",
            _ => "",
        }
    }

    fn write_parameter(&mut self, parameter: &Variable) {
        self.write_dimensions(parameter.ty);
        self.text += self.get_parameter_prefix(parameter);
        self.write_type(self.program.types.strip_arrays(parameter.ty));
    }

    fn write_dimensions(&mut self, mut ty: Type) {
        let mut lengths = Vec::new();
        while let TypeKind::Array(element, length) = self.program.types.get_kind(ty) {
            lengths.push(length.unwrap_or(0));
            ty = element;
        }
        if !lengths.is_empty() {
            self.write_integer("Y", lengths.len() as i64);
            lengths.into_iter().for_each(|length| self.write_integer("", length.into()));
        }
    }

    fn write_class(&mut self, tag: &str, name: &str, arguments: &[Argument], parent_scope: ScopeId) {
        self.text += tag;
        self.write_qualified_name(&self.mangle_template_name(name, arguments), parent_scope);
    }

    fn write_type(&mut self, ty: Type) {
        let program = self.program;
        let names = self.names;
        match program.types.get_kind(ty) {
            TypeKind::Numeric(numeric) => {
                let scalar = Argument::Type(Type::from_scalar(numeric.scalar));
                let size = |length: u16| Argument::Int(length.into());
                match numeric.shape {
                    Shape::Scalar => self.text += get_scalar_code(numeric.scalar),
                    Shape::Vector(length) => {
                        self.write_class("V", "vector", &[scalar, size(length)], Program::GLOBAL_SCOPE)
                    }
                    Shape::Matrix(rows, columns) => self.write_class(
                        "V",
                        "matrix",
                        &[scalar, size(rows.into()), size(columns.into())],
                        Program::GLOBAL_SCOPE,
                    ),
                }
            }
            TypeKind::Array(..) => {
                self.write_dimensions(ty);
                self.write_type(program.types.strip_arrays(ty));
            }
            TypeKind::Enum(id) => self.write_class("W4", &names[program.enums[id].name], &[], program.enums[id].scope),
            TypeKind::Record(id) => {
                let record = &program.records[id];
                let parent_scope = program.scopes[record.scope].parent.unwrap_or(Program::GLOBAL_SCOPE);
                self.write_class(
                    if record.is_class { "V" } else { "U" },
                    &names[record.name],
                    &record.arguments,
                    parent_scope,
                );
            }
            TypeKind::Object(object) => {
                let all_arguments = [Argument::Type(object.element), Argument::Int(object.integer_argument.into())];
                let arguments = match object.class.get_template_parameters() {
                    Template::None => &all_arguments[..0],
                    Template::Texel | Template::Element => &all_arguments[..1],
                    Template::FeedbackKind | Template::RayFlags => &all_arguments[1..],
                    _ => &all_arguments,
                };
                let tag = if arguments.is_empty() || object.class.is_node() { "U" } else { "V" };
                self.write_class(tag, object.class.name, arguments, Program::GLOBAL_SCOPE);
            }
            _ => self.text.push('X'),
        }
    }
}
