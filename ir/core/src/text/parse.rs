//! Parser for the textual IR format.

use super::{parse_object_name, parse_primitive_type};
use crate::{
    CallId, EntryPoint, Flags, Function, Global, GlobalId, Inst, Linkage, Member, Module, Op, Scalar, Signature, Stage,
    Storage, Struct, Type, TypeKind, Value, fold, verify_function,
};
use hlslc_support::{Id, Map, Span, Symbol, limits};
use logos::Logos;
use std::borrow::Cow;
use std::str::FromStr;

type Result<T> = std::result::Result<T, String>;

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"[ \t\r]+")]
enum TokenKind {
    #[regex(r"[A-Za-z$][A-Za-z0-9_$.]*")]
    Identifier,
    #[regex(r"-?[0-9][A-Za-z0-9.+-]*")]
    Number,
    #[regex(r#""([^"\\\n]|\\["\\n])*""#)]
    StringLiteral,
    #[regex(r"->|[\n%@#!_:;,=*<>(){}\[\]]")]
    Punctuation,
}

#[rustfmt::skip]
const STORAGES: [Storage; 12] = {
    use Storage::*;
    [Private, Constant, Workgroup, Uniform, Resource, Input, Output, SpecConstant, TaskPayload, IncomingPayload,
        IncomingCallable, HitAttributes]
};

struct Parser<'a> {
    tokens: &'a [(TokenKind, &'a str)],
    position: usize,
    /// The current nesting depth of types and constants.
    depth: usize,
    module: Module,
    structs: Map<Symbol, Id<Struct>>,
    globals: Map<Symbol, GlobalId>,
    /// Maps each `%` label in the current function to its instruction index.
    labels: Map<&'a str, usize>,
}

impl FromStr for Module {
    type Err = String;

    /// Parses and verifies the module in `text`. Error messages start with the line number.
    fn from_str(text: &str) -> Result<Self> {
        let line_after = |tokens: &[(TokenKind, &str)]| tokens.iter().filter(|token| token.1 == "\n").count() + 1;
        let mut tokens = Vec::new();
        for (kind, range) in TokenKind::lexer(text).spanned() {
            let kind = kind.map_err(|()| format!("line {}: invalid token", line_after(&tokens)))?;
            tokens.push((kind, &text[range]));
        }
        let (module, structs, globals, labels) = Default::default();
        let mut parser = Parser { tokens: &tokens, position: 0, depth: 0, module, structs, globals, labels };
        parser.parse_module().map_err(|error| format!("line {}: {error}", line_after(&tokens[..parser.position])))?;
        Ok(parser.module)
    }
}

fn unescape_string(literal: &str) -> String {
    let pieces = literal[1..literal.len() - 1].split("\\\\");
    pieces.map(|piece| piece.replace("\\\"", "\"").replace("\\n", "\n")).collect::<Vec<_>>().join("\\")
}

/// Parses a `literal` such as `-1i32`, `0.5f16` or `0x7f800000f32` into its scalar type and bits.
fn parse_scalar_literal(literal: &str) -> Option<(Scalar, u64)> {
    // Search in reverse, because the suffix `minf16` ends with `f16`.
    let (scalar, digits) =
        Scalar::ALL.into_iter().rev().find_map(|scalar| Some((scalar, literal.strip_suffix(scalar.name())?)))?;
    let bits = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if scalar == Scalar::F64 => digits.parse::<f64>().ok()?.to_bits(),
        None if scalar.is_float() => fold::from_float(scalar, digits.parse::<f32>().ok()?.into()),
        None => digits.parse::<i128>().ok()? as u64,
    };
    Some((scalar, bits))
}

impl<'a> Parser<'a> {
    fn peek_token(&self, offset: usize) -> (TokenKind, &'a str) {
        self.tokens.get(self.position + offset).copied().unwrap_or((TokenKind::Punctuation, ""))
    }

    fn consume_token(&mut self, text: &str) -> bool {
        let is_match = self.peek_token(0).1 == text;
        self.position += usize::from(is_match);
        is_match
    }

    fn expect_token(&mut self, text: &str) -> Result<()> {
        self.parse_token(&format!("{text:?}"), |found| (found == text).then_some(()))
    }

    /// Consumes the next token if `convert` accepts it. Otherwise reports that `expected` was expected.
    fn parse_token<T>(&mut self, expected: &str, convert: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let found = self.peek_token(0).1;
        let value = convert(found).ok_or_else(|| format!("expected {expected}, found {found:?}"))?;
        self.position += 1;
        Ok(value)
    }

    fn parse_number(&mut self) -> Result<u32> {
        self.parse_token("a number", |digits| digits.parse().ok().filter(|&number| number < Value::NONE.as_u32()))
    }

    fn parse_name(&mut self) -> Result<Symbol> {
        let kind = self.peek_token(0).0;
        let name = self.parse_token("a name", |text| match kind {
            TokenKind::Identifier => Some(Cow::from(text)),
            _ => (kind == TokenKind::StringLiteral).then(|| unescape_string(text).into()),
        })?;
        Ok(self.module.names.intern(&name))
    }

    /// Parses comma-separated items up to one of the `terminators`, which is not consumed.
    fn parse_list<T>(
        &mut self,
        terminators: &[&str],
        mut parse_item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !terminators.contains(&self.peek_token(0).1) {
            if !items.is_empty() {
                self.expect_token(",")?;
            }
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    fn parse_delimited_list<T>(
        &mut self,
        [open, close]: [&str; 2],
        parse_item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect_token(open)?;
        let items = self.parse_list(&[close], parse_item)?;
        self.expect_token(close).map(|()| items)
    }

    fn parse_nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let result = if self.depth > limits::MAX_NESTING_DEPTH {
            Err(format!("type or constant nesting exceeds the maximum depth of {}", limits::MAX_NESTING_DEPTH))
        } else {
            inner(self)
        };
        self.depth -= 1;
        result
    }

    /// Returns the token index of each remaining line that starts with the token `first`.
    fn find_lines_starting_with(&self, first: &'a str) -> impl Iterator<Item = usize> + use<'a> {
        let tokens = self.tokens;
        (self.position..tokens.len())
            .filter(move |&index| tokens[index].1 == first && (index == 0 || tokens[index - 1].1 == "\n"))
    }

    fn parse_module(&mut self) -> Result<()> {
        // Declare all structs first, because a struct may be referenced before its definition.
        for line in self.find_lines_starting_with("struct") {
            self.position = line + 1;
            let name = self.parse_name()?;
            let id = self.module.types.structs.add(Struct { name, ..Struct::default() });
            self.structs.insert(name, id);
        }
        self.position = 0;
        while self.position < self.tokens.len() {
            match self.peek_token(0).1 {
                "\n" => {}
                "struct" => self.parse_struct_definition()?,
                "entry" => self.parse_entry_point()?,
                "function" => self.parse_function(Linkage::Internal)?,
                "export" => self.parse_function(Linkage::Export)?,
                "import" => self.parse_function(Linkage::Import)?,
                _ => self.parse_global()?,
            }
            self.expect_token("\n")?;
        }
        let entries = self.module.entry_points.iter();
        let mut roots = entries.flat_map(|entry| entry.patch_constant_function.into_iter().chain([entry.function]));
        match roots.find(|root| root.index() >= self.module.functions.len()) {
            Some(root) => Err(format!("undefined function #{}", root.index())),
            None => Ok(()),
        }
    }

    fn parse_struct_reference(&mut self) -> Result<Id<Struct>> {
        let name = self.parse_name()?;
        self.structs.get(&name).copied().ok_or_else(|| format!("unknown type name '{}'", &self.module.names[name]))
    }

    fn parse_struct_definition(&mut self) -> Result<()> {
        self.expect_token("struct")?;
        let id = self.parse_struct_reference()?;
        self.module.types.structs[id].members = self.parse_delimited_list(["{", "}"], |parser| {
            let name = parser.parse_name()?;
            parser.expect_token(":")?;
            Ok(Member::new(name, parser.parse_type()?, Span::NONE))
        })?;
        Ok(())
    }

    fn parse_global(&mut self) -> Result<()> {
        let storage = if self.consume_token("Spirv") {
            Storage::Spirv(
                *self
                    .parse_delimited_list(["(", ")"], Self::parse_number)?
                    .first()
                    .ok_or("expected a storage class")?,
            )
        } else {
            self.parse_token("a declaration", |word| {
                STORAGES.into_iter().find(|storage| format!("{storage:?}") == word)
            })?
        };
        self.expect_token("@")?;
        let name = self.parse_name()?;
        self.expect_token(":")?;
        let ty = self.parse_type()?;
        let initializer = if self.consume_token("=") { Some(self.parse_constant()?) } else { None };
        let global = Global { initializer, ..Global::new(&mut self.module.types, name, Span::NONE, storage, ty) };
        self.globals.insert(name, self.module.globals.add(global));
        Ok(())
    }

    fn parse_entry_point(&mut self) -> Result<()> {
        self.expect_token("entry")?;
        let stage = self.parse_token("a stage", |word| Stage::ALL.into_iter().find(|stage| stage.name() == word))?;
        let name = self.parse_name()?;
        let parse_function_id = |parser: &mut Self| {
            parser.expect_token("#").and_then(|()| parser.parse_number()).map(|index| Id::new(index as usize))
        };
        let entry = EntryPoint::new(name, Span::NONE, stage, parse_function_id(self)?);
        let patch_constant_function = if self.consume_token(",") { Some(parse_function_id(self)?) } else { None };
        self.module.entry_points.push(EntryPoint { patch_constant_function, ..entry });
        Ok(())
    }

    fn parse_type(&mut self) -> Result<Type> {
        let word = self.peek_token(0).1;
        if let Some(ty) = parse_primitive_type(word) {
            self.position += 1;
            return Ok(ty);
        }
        let kind = if let Some(mut object) = parse_object_name(word) {
            self.position += 1;
            if self.consume_token("<") {
                object.element = self.parse_nested(Self::parse_type)?;
                self.expect_token(">")?;
            }
            TypeKind::Object(object)
        } else if self.consume_token("*") {
            TypeKind::Pointer(self.parse_nested(Self::parse_type)?)
        } else if self.consume_token("[") {
            let array = TypeKind::Array(
                self.parse_nested(Self::parse_type)?,
                if self.consume_token(";") { self.parse_number()? } else { 0 },
            );
            self.expect_token("]").map(|()| array)?
        } else {
            TypeKind::Struct(self.parse_struct_reference()?)
        };
        Ok(self.module.types.intern_type(kind))
    }

    fn parse_constant(&mut self) -> Result<Value> {
        let (scalar, bits) = match self.peek_token(0) {
            (TokenKind::Number, _) => self.parse_token("a numeric literal with a type suffix", parse_scalar_literal)?,
            (_, word @ ("true" | "false")) => {
                self.expect_token(word).map(|()| (Scalar::Bool, u64::from(word == "true")))?
            }
            (TokenKind::StringLiteral, _) if self.peek_token(1).1 != "{" => {
                return self.parse_name().map(|text| self.module.constants.intern_string(text));
            }
            _ => return self.parse_nested(Self::parse_composite),
        };
        Ok(self.module.constants.intern_scalar(scalar, bits))
    }

    /// Parses a composite constant. An empty element list denotes zero.
    fn parse_composite(&mut self) -> Result<Value> {
        let ty = self.parse_type()?;
        let elements = self.parse_delimited_list(["{", "}"], Self::parse_constant)?;
        let Module { types, constants, .. } = &mut self.module;
        let matches_type = elements.len() == types.get_element_count(ty) as usize
            && elements
                .iter()
                .zip(0..)
                .all(|(&element, index)| constants.get_type(element) == types.get_element_type(ty, index));
        match elements[..] {
            [] => Ok(constants.intern_zero(ty)),
            _ if matches_type => Ok(constants.intern_composite(ty, &elements)),
            _ => Err("composite constant elements do not match the constant's type".into()),
        }
    }

    fn parse_operand(&mut self) -> Result<Value> {
        if self.consume_token("%") {
            let index = self.labels.get(self.peek_token(0).1).copied();
            self.parse_token("an instruction label", |_| index).map(Value::from_inst)
        } else if self.consume_token("@") {
            let name = self.parse_name()?;
            let global = self.globals.get(&name).map(|&id| Value::from_global(id));
            global.ok_or_else(|| format!("undefined global '@{}'", &self.module.names[name]))
        } else if self.consume_token("#") {
            self.parse_number().map(Value::from_immediate)
        } else if self.consume_token("_") {
            Ok(Value::NONE)
        } else {
            self.parse_constant()
        }
    }

    fn parse_function(&mut self, linkage: Linkage) -> Result<()> {
        self.position += 1;
        let name = self.parse_name()?;
        let parameters = self.parse_delimited_list(["(", ")"], Self::parse_type)?;
        self.expect_token("->")?;
        let signature = Signature { name, linkage, parameters, result: self.parse_type()?, ..Signature::default() };
        self.expect_token("{").and_then(|()| self.expect_token("\n"))?;
        // Collect the labels first, because a phi may refer to a later instruction.
        let body = &self.tokens[self.position..self.find_lines_starting_with("}").next().unwrap_or(self.tokens.len())];
        let labels = body.split(|token| token.1 == "\n").filter_map(|line| line.get(1));
        self.labels = labels.enumerate().map(|(index, label)| (label.1, index)).collect();

        let mut function = Function { signature, ..Function::default() };
        let mut open_regions = Vec::new();
        while !self.consume_token("}") {
            self.parse_instruction(&mut function, &mut open_regions)?;
        }
        if linkage != Linkage::Import || !function.insts.is_empty() {
            verify_function(&self.module, &function)?;
        }
        self.module.functions.add(function);
        Ok(())
    }

    /// Parses one instruction into `function`. `open_regions` is the stack of unclosed region headers.
    fn parse_instruction(&mut self, function: &mut Function, open_regions: &mut Vec<usize>) -> Result<()> {
        self.expect_token("%").and_then(|()| self.parse_number())?;
        let ty = if self.consume_token(":") { self.parse_type()? } else { Type::VOID };
        self.expect_token("=")?;
        let find_op = |word| Op::ALL.iter().copied().find(|&op| op.info().name == word && op != Op::Nop);
        let op = self.parse_token("an operation", find_op)?;
        let mut operands = self.parse_list(&["!", "\n"], Self::parse_operand)?;
        let mut flags = Flags::empty();
        while self.consume_token("!") {
            flags |= self.parse_token("a flag", |word| Flags::from_name(&word.to_uppercase()))?;
        }
        let index = function.insts.len();
        if op.is_region_header() {
            operands.push(Value::NONE);
            open_regions.push(index);
        } else if let Some(header) = open_regions.pop_if(|_| op == Op::End) {
            let list = function.insts[header].operands;
            function.pool[list][list.len() - 1] = Value::from_immediate(index as u32);
        }
        if open_regions.len() > limits::MAX_CONTROL_DEPTH {
            return Err(format!("region nesting exceeds the maximum depth of {}", limits::MAX_CONTROL_DEPTH));
        }
        function.insts.push(Inst {
            op,
            flags,
            ty,
            span: Span::NONE,
            call: CallId::default(),
            operands: function.pool.add(&operands),
        });
        function.ops.insert(op);
        self.expect_token("\n")
    }
}
