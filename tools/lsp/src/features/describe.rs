//! Classifies entities, and formats them in HLSL syntax.

use crate::snapshot::Snapshot;
use crate::tokens::get_depth_change;
use hlslc_intrinsics::{self as intrinsics, Intrinsic, Object};
use hlslc_ir::fold;
use hlslc_preprocess::{Kind, iter_raw_tokens};
use hlslc_sema::index::Referent;
use hlslc_sema::{ExprKind, FunctionId, Modifiers, Scalar, Shape, Type, TypeKind, Variable, to_ir_scalar};
use hlslc_support::Span;

/// Maximum number of tokens read from the source for the signature of a template.
const MAX_SIGNATURE_TOKENS: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Macro,
    Namespace,
    Struct,
    Enum,
    Type,
    Buffer,
    Parameter,
    Variable,
    Constant,
    Enumerator,
    Field,
    Function,
    Method,
}

/// A function-like declaration: `prefix`, then the parameters in parentheses.
#[derive(PartialEq)]
pub struct Signature {
    pub prefix: String,
    pub parameters: Vec<String>,
}

impl std::fmt::Display for Signature {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}({})", self.prefix, self.parameters.join(", "))
    }
}

impl Signature {
    fn from_intrinsic(overload: Intrinsic, object: Option<Object>) -> Self {
        let (result, parameters) = intrinsics::format_signature(overload, object);
        Self { prefix: format!("{result} {}", overload.name), parameters }
    }
}

impl Snapshot {
    /// Returns the category of `referent`, which is `None` for a macro.
    pub(super) fn classify_referent(&self, referent: Option<Referent>) -> Category {
        let program = &self.analysis.program;
        let Some(referent) = referent else { return Category::Macro };
        match referent {
            Referent::Local(local) if program.locals[local].variable.modifiers.intersects(Modifiers::DIRECTION) => {
                Category::Parameter
            }
            Referent::Local(_) | Referent::Global(_) | Referent::UnresolvedVariable => Category::Variable,
            Referent::Field(..) | Referent::Swizzle(_) => Category::Field,
            Referent::Constant(ty, _) if ty.as_numeric().is_none() => Category::Enumerator,
            Referent::Constant(..) => Category::Constant,
            Referent::Function(function) if program.functions[function].this.is_some() => Category::Method,
            Referent::IntrinsicCall(call) if matches!(program.exprs[call].kind, ExprKind::Intrinsic(overload, _) if overload.is_method()) => {
                Category::Method
            }
            Referent::Method(_) => Category::Method,
            Referent::Function(_)
            | Referent::UnresolvedFunction
            | Referent::Intrinsic(_)
            | Referent::IntrinsicCall(_) => Category::Function,
            Referent::Type(ty) => match program.types.get_kind(ty) {
                TypeKind::Record(_) => Category::Struct,
                TypeKind::Enum(_) => Category::Enum,
                _ => Category::Type,
            },
            Referent::UnresolvedType => Category::Type,
            Referent::Namespace => Category::Namespace,
            Referent::Buffer(_) => Category::Buffer,
        }
    }

    pub(super) fn get_variable(&self, referent: Referent) -> Option<Variable> {
        let program = &self.analysis.program;
        match referent {
            Referent::Local(local) => Some(program.locals[local].variable),
            Referent::Global(global) => Some(program.globals[global].variable),
            Referent::Field(record, index) => Some(program.records[record].fields[index as usize].variable),
            _ => None,
        }
    }

    pub(super) fn format_type(&self, ty: Type) -> String {
        self.analysis.program.format_type(ty, &self.analysis.unit.names)
    }

    /// Formats the declaration of `variable`, without an initializer.
    pub(super) fn format_variable(&self, variable: Variable) -> String {
        let program = &self.analysis.program;
        let mut modifiers = variable.modifiers - Modifiers::COLUMN_MAJOR - Modifiers::REFERENCE;
        if modifiers.contains(Modifiers::IN | Modifiers::OUT) {
            modifiers = (modifiers - Modifiers::OUT) | Modifiers::INOUT;
        }
        let mut text: String = (modifiers - Modifiers::IN).iter().map(|modifier| modifier.to_keyword() + " ").collect();
        let element = self.format_type(program.types.strip_arrays(variable.ty));
        let dimensions = self.format_type(variable.ty).split_off(element.len());
        text += format!("{element} {}", self.get_name(variable.name)).trim_end();
        text += &dimensions;
        if let Some(semantic) = program.annotations[variable.annotations].semantic {
            text += &format!(" : {}", self.get_name(semantic.symbol));
        }
        text
    }

    /// Formats a value of the numeric or enum type `ty` from the bit patterns of its `components`.
    pub(super) fn format_constant(&self, ty: Type, components: &[u64]) -> Option<String> {
        let numeric = self.analysis.program.get_numeric_type(ty)?;
        let scalar = to_ir_scalar(numeric.scalar);
        let format_component = |&bits: &u64| match numeric.scalar {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::Double => format!("{:?}", fold::to_float(scalar, bits)),
            _ if numeric.scalar.is_float() => format!("{:?}", fold::to_float(scalar, bits) as f32),
            _ => fold::to_integer(scalar, bits).to_string(),
        };
        let text = components.iter().map(format_component).collect::<Vec<_>>().join(", ");
        Some(if numeric.shape == Shape::Scalar { text } else { format!("{numeric}({text})") })
    }

    fn build_function_signature(&self, function: FunctionId) -> Signature {
        let program = &self.analysis.program;
        let function = &program.functions[function];
        let name = program.format_qualified_name(function.scope, function.result.name, &self.analysis.unit.names);
        let parameters = program.local_lists[function.parameters].iter();
        Signature {
            prefix: format!("{} {name}", self.format_type(function.result.ty)),
            parameters: parameters.map(|&local| self.format_variable(program.locals[local].variable)).collect(),
        }
    }

    /// Reads the signature of the function whose name is at `declaration` from the source text.
    fn read_source_signature(&self, declaration: Span) -> Option<Signature> {
        let map = &self.analysis.unit.map;
        let (file, offset) = map.find_file_offset(map.get_spelling_span(declaration))?;
        let source = &map.files[file].text;
        let text = source.original();
        let collapse_whitespace = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut tokens = iter_raw_tokens(source, offset).take(MAX_SIGNATURE_TOKENS);
        let (_, open) = tokens.find(|token| token.0 == Kind::OpenParen)?;
        let name_offset = source.to_original_offset(offset);
        let prefix_start = text[..name_offset].rfind(['\n', ';', '{', '}']).map_or(0, |delimiter| delimiter + 1);
        let mut parameters = Vec::new();
        let mut parameter_start = open.end;
        let mut depth = 0;
        for (kind, range) in tokens {
            if depth <= 0 && matches!(kind, Kind::Comma | Kind::CloseParen) {
                parameters.push(collapse_whitespace(&text[parameter_start..range.start]));
                parameter_start = range.end;
                if kind == Kind::CloseParen {
                    break;
                }
            }
            depth += match kind {
                Kind::Less => 1,
                Kind::Greater => -1,
                Kind::ShiftRight => -2,
                _ => get_depth_change(kind),
            };
        }
        parameters.retain(|parameter| !parameter.is_empty());
        Some(Signature { prefix: collapse_whitespace(&text[prefix_start..open.start]), parameters })
    }

    /// Returns the signatures of `referent`, which has `name` and `declaration`. The result is empty unless it is a
    /// function.
    pub(super) fn collect_signatures(&self, name: &str, declaration: Span, referent: Referent) -> Vec<Signature> {
        let program = &self.analysis.program;
        let mut signatures = match referent {
            Referent::Function(function) => vec![self.build_function_signature(function)],
            Referent::UnresolvedFunction => self.read_source_signature(declaration).into_iter().collect(),
            Referent::Intrinsic(namespace) => intrinsics::find_function_overloads(namespace, name)
                .map(|overload| Signature::from_intrinsic(overload, None))
                .collect(),
            Referent::Method(object) => intrinsics::find_method_overloads(object, name)
                .map(|overload| Signature::from_intrinsic(overload, Some(object)))
                .collect(),
            Referent::IntrinsicCall(call) => {
                let ExprKind::Intrinsic(overload, arguments) = program.exprs[call].kind else { return Vec::new() };
                let arguments = &program.expr_lists[arguments][usize::from(overload.is_method())..];
                vec![Signature {
                    prefix: format!("{} {name}", self.format_type(program.exprs[call].ty)),
                    parameters: arguments
                        .iter()
                        .map(|&argument| self.format_type(program.exprs[argument].ty))
                        .collect(),
                }]
            }
            _ => Vec::new(),
        };
        signatures.dedup();
        signatures
    }

    /// Formats the declaration of `referent`, which has `name` and `declaration`.
    pub(super) fn format_declaration(&self, name: &str, declaration: Span, referent: Referent) -> String {
        let program = &self.analysis.program;
        let format_initializer = |ty, components: &[u64]| {
            self.format_constant(ty, components).map_or(String::new(), |value| format!(" = {value}"))
        };
        if let Some(variable) = self.get_variable(referent) {
            let value = self.analysis.index.constant_values.get(&variable.span);
            let initializer = value.map(|(ty, components)| format_initializer(*ty, components));
            return self.format_variable(variable) + &initializer.unwrap_or_default();
        }
        match referent {
            Referent::Constant(ty, bits) => {
                format!("const {} {name}{}", self.format_type(ty), format_initializer(ty, &[bits]))
            }
            Referent::Swizzle(ty) => format!("{} {name}", self.format_type(ty)),
            Referent::Namespace => format!("namespace {name}"),
            Referent::Buffer(buffer) if program.buffers[buffer].is_texture => format!("tbuffer {name}"),
            Referent::Buffer(_) => format!("cbuffer {name}"),
            Referent::Type(ty) => match program.types.get_kind(ty) {
                TypeKind::Record(id) if self.get_name(program.records[id].name) == name => {
                    format!("struct {}", self.format_type(ty))
                }
                TypeKind::Enum(id) if self.get_name(program.enums[id].name) == name => format!("enum {name}"),
                _ if self.format_type(ty) == name => name.to_owned(),
                _ => format!("using {name} = {}", self.format_type(ty)),
            },
            _ => match &self.collect_signatures(name, declaration, referent)[..] {
                [] => name.to_owned(),
                signatures => signatures.iter().map(Signature::to_string).collect::<Vec<_>>().join("\n"),
            },
        }
    }
}
