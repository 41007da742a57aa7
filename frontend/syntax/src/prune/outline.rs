//! Splits tokens into declarations by bracket matching, without parsing.
//!
//! The names of a declaration are a superset of those that it declares. An extra name only retains more declarations.

use hlslc_preprocess::{Kind, Token};
use hlslc_support::{Symbol, limits, sym};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DeclarationKind {
    /// Variables, a `cbuffer` or a `tbuffer`.
    Variable,
    /// A function, a type, an alias or an explicit specialization.
    Definition,
    /// A primary template or a partial specialization, which instantiates nothing by itself.
    Template,
    /// A method with a body. It follows its struct in [`Outline::declarations`].
    Method,
    /// A using directive or a non-member operator, which affects code that does not name it.
    Ambient,
    /// `namespace name {`
    NamespaceBegin,
    /// The `}` of a namespace.
    NamespaceEnd,
}

pub(super) struct Declaration {
    pub kind: DeclarationKind,
    pub tokens: Range<usize>,
    /// A range of [`Outline::names`].
    names: Range<usize>,
    /// The number of `Method` declarations that follow this one and belong to it.
    pub method_count: usize,
    /// Whether the declaration affects the output only if one of its names is referenced.
    pub is_removable: bool,
    /// Whether a nested declaration is a template.
    pub contains_template: bool,
    /// Whether the declaration or a nested one is a template of a type or a variable.
    pub has_class_template: bool,
}

pub(super) struct Outline {
    /// In source order. They cover a prefix of the tokens.
    pub declarations: Vec<Declaration>,
    names: Vec<Symbol>,
    /// The parameter lists with default arguments, which are checked at each call.
    pub default_arguments: Vec<Range<usize>>,
    /// Whether the declarations cover all tokens. The scan stops at syntax that it does not recognize.
    pub is_complete: bool,
}

impl Outline {
    pub fn new(tokens: &[Token]) -> Self {
        let declarations = Vec::with_capacity(tokens.len() / 32);
        let names = Vec::with_capacity(tokens.len() / 32);
        let outline = Outline { declarations, names, default_arguments: Vec::new(), is_complete: false };
        let mut scanner = Scanner { tokens, outline, nesting_depth: 0, contents: Contents::default() };
        scanner.outline.is_complete = scanner.scan_translation_unit().is_some();
        scanner.outline
    }

    pub fn get_names(&self, declaration: &Declaration) -> &[Symbol] {
        &self.names[declaration.names.clone()]
    }
}

/// Each method that takes a position returns the position after the construct, or `None` if it is not recognized.
struct Scanner<'a> {
    tokens: &'a [Token],
    outline: Outline,
    nesting_depth: usize,
    contents: Contents,
}

/// What the current top-level declaration contains at any depth.
#[derive(Default)]
struct Contents {
    has_template: bool,
    has_class_template: bool,
    has_alias: bool,
    has_cxx_attribute: bool,
    /// The name and the tokens of each removable method.
    methods: Vec<(Symbol, Range<usize>)>,
}

/// The properties of one declaration's tokens outside of brackets.
#[derive(Default)]
struct Head {
    end: usize,
    is_template: bool,
    is_specialization: bool,
    is_function: bool,
    has_body: bool,
    /// Whether the declaration defines a type or an alias.
    is_type: bool,
    /// Whether a declarator follows a type definition, as in `struct S { … } s;`.
    has_trailing_declarator: bool,
    is_operator: bool,
    is_static: bool,
    is_const: bool,
    /// Whether the declaration has `export`, an attribute, a semantic or a binding, as entry points and resources do.
    is_annotated: bool,
}

impl Scanner<'_> {
    fn get_kind(&self, position: usize) -> Kind {
        self.tokens.get(position).map_or(Kind::End, |token| token.kind)
    }

    fn get_identifier(&self, position: usize) -> Symbol {
        match self.tokens.get(position) {
            Some(token) if token.kind == Kind::Name => token.text,
            _ => sym::EMPTY,
        }
    }

    fn scan_translation_unit(&mut self) -> Option<()> {
        let mut position = 0;
        while self.get_kind(position) != Kind::End {
            let first_name = self.outline.names.len();
            self.contents = Contents::default();
            let (kind, is_removable, end) = match (self.get_identifier(position), self.get_kind(position)) {
                (_, Kind::CloseBrace) => (DeclarationKind::NamespaceEnd, false, position + 1),
                (sym::NAMESPACE, _) => (DeclarationKind::NamespaceBegin, false, self.scan_namespace_head(position)?),
                _ => {
                    let head = self.scan_declaration(position)?;
                    let kind = self.classify_declaration(position, &head);
                    let has_names = self.outline.names.len() > first_name;
                    (kind, has_names && self.is_removable(kind, &head), head.end)
                }
            };
            self.add_declaration(kind, position..end, first_name, is_removable);
            position = end;
        }
        Some(())
    }

    fn classify_declaration(&self, start: usize, head: &Head) -> DeclarationKind {
        if head.is_operator || self.get_identifier(start + 1) == sym::NAMESPACE {
            DeclarationKind::Ambient
        } else if head.is_template && !head.is_specialization {
            DeclarationKind::Template
        } else if head.is_function || head.is_type || head.is_template {
            DeclarationKind::Definition
        } else {
            DeclarationKind::Variable
        }
    }

    fn is_removable(&self, kind: DeclarationKind, head: &Head) -> bool {
        // The attributes of an alias accumulate on the aliased inline SPIR-V type.
        let can_annotate_type = self.contents.has_alias && self.contents.has_cxx_attribute;
        if kind == DeclarationKind::Ambient || head.is_annotated || head.has_trailing_declarator || can_annotate_type {
            return false;
        }
        kind != DeclarationKind::Variable || head.is_static && head.is_const && !self.contents.has_cxx_attribute
    }

    fn add_declaration(&mut self, kind: DeclarationKind, tokens: Range<usize>, first_name: usize, is_removable: bool) {
        let Outline { declarations, names, .. } = &mut self.outline;
        let contains_template = self.contents.has_template;
        // A method of a template is checked only when it is called, so removing it would save little.
        let methods =
            if kind == DeclarationKind::Definition && is_removable { &self.contents.methods[..] } else { &[] };
        declarations.push(Declaration {
            kind,
            tokens,
            names: first_name..names.len(),
            method_count: methods.len(),
            is_removable,
            contains_template,
            has_class_template: self.contents.has_class_template,
        });
        for (name, tokens) in methods {
            declarations.push(Declaration {
                kind: DeclarationKind::Method,
                tokens: tokens.clone(),
                names: names.len()..names.len() + 1,
                method_count: 0,
                is_removable,
                contains_template: false,
                has_class_template: false,
            });
            names.push(*name);
        }
    }

    fn scan_namespace_head(&mut self, start: usize) -> Option<usize> {
        let mut position = start + 1;
        loop {
            match self.get_kind(position) {
                Kind::Name => self.outline.names.push(self.tokens[position].text),
                Kind::ColonColon => {}
                Kind::OpenBrace => return Some(position + 1),
                _ => return None,
            }
            position += 1;
        }
    }

    /// Scans the declaration at `start` and appends its names.
    fn scan_declaration(&mut self, start: usize) -> Option<Head> {
        if self.nesting_depth == limits::MAX_NESTING_DEPTH {
            return None;
        }
        self.nesting_depth += 1;
        let head = self.scan_head(start);
        self.nesting_depth -= 1;
        self.contents.has_class_template |= head.as_ref().is_some_and(|head| head.is_template && !head.is_function);
        head
    }

    fn scan_head(&mut self, start: usize) -> Option<Head> {
        let mut head = Head::default();
        // `struct`, `enum`, `cbuffer` or the like, until the braces of its body.
        let mut body_keyword = sym::EMPTY;
        let mut has_type_body = false;
        let mut is_in_initializer = false;
        // Whether the scan is in a semantic, a binding or a base clause.
        let mut is_after_colon = false;
        let mut position = start;
        loop {
            let token = *self.tokens.get(position)?;
            let is_in_declarator = !is_in_initializer && !is_after_colon;
            let mut next = position + 1;
            match token.kind {
                Kind::End | Kind::CloseBrace | Kind::CloseParen | Kind::CloseBracket => return None,
                Kind::Semicolon => {
                    // In `struct S s;`, the keyword only elaborates the type of a variable.
                    let is_forward_declaration = position >= 2 && self.get_identifier(position - 2) == body_keyword;
                    head.is_type |= body_keyword != sym::EMPTY && is_forward_declaration;
                    return Some(Head { end: next, ..head });
                }
                Kind::Name if is_in_initializer => {}
                Kind::Name => match token.text {
                    sym::TEMPLATE if self.get_kind(next) == Kind::Less => {
                        head.is_specialization = !head.is_template && self.get_kind(next + 1) == Kind::Greater;
                        head.is_template = true;
                        self.contents.has_template |= self.nesting_depth > 1;
                        next = self.skip_angle_brackets(next)?;
                    }
                    // An explicit instantiation.
                    sym::TEMPLATE if position == start => (head.is_template, head.is_specialization) = (true, true),
                    sym::STRUCT | sym::CLASS if body_keyword == sym::ENUM => {}
                    sym::STRUCT | sym::CLASS | sym::INTERFACE | sym::ENUM | sym::CBUFFER | sym::TBUFFER => {
                        body_keyword = token.text;
                    }
                    sym::TYPEDEF | sym::USING => (head.is_type, self.contents.has_alias) = (true, true),
                    sym::OPERATOR => {
                        head.is_operator = true;
                        // The operator's spelling can be a bracket.
                        next += if matches!(self.get_kind(next), Kind::OpenParen | Kind::OpenBracket) { 2 } else { 1 };
                    }
                    sym::EXPORT => head.is_annotated = true,
                    sym::STATIC => head.is_static = true,
                    sym::CONST => head.is_const = true,
                    _ if is_in_declarator => {
                        head.has_trailing_declarator |= has_type_body && self.get_identifier(start) != sym::TYPEDEF;
                        if self.can_be_declarator(position, head.is_template) {
                            self.outline.names.push(token.text);
                        }
                    }
                    _ => {}
                },
                Kind::Less if !is_in_initializer => next = self.skip_angle_brackets(position)?,
                Kind::Equal => is_in_initializer = true,
                Kind::Colon if !is_in_initializer => {
                    is_after_colon = true;
                    head.is_annotated |= body_keyword == sym::EMPTY || head.is_function;
                }
                Kind::Comma => (is_in_initializer, is_after_colon) = (false, false),
                Kind::OpenBracket => {
                    let is_cxx_attribute = self.get_kind(next) == Kind::OpenBracket;
                    self.contents.has_cxx_attribute |= is_cxx_attribute;
                    // An attribute in double brackets can name a shader stage, unless it is Vulkan's.
                    let is_vulkan_attribute = is_cxx_attribute && self.get_identifier(next + 1) == sym::VK;
                    let is_dimension = position > start && self.get_kind(position - 1) == Kind::Name;
                    head.is_annotated |= is_in_declarator && !is_dimension && !is_vulkan_attribute && !head.is_type;
                    next = self.skip_group(position)?.end;
                }
                Kind::OpenParen => {
                    let group = self.skip_group(position)?;
                    next = group.end;
                    if is_in_declarator && self.get_identifier(position.wrapping_sub(1)) != sym::DECLTYPE {
                        // `float (limit);` declares a variable.
                        let inner_name = self.get_identifier(position + 1);
                        let is_parenthesized_name =
                            next == position + 3 && !matches!(inner_name, sym::EMPTY | sym::VOID);
                        if is_parenthesized_name {
                            self.outline.names.push(inner_name);
                        }
                        head.is_annotated |= group.has_colon || is_parenthesized_name && !head.is_template;
                        head.is_annotated |=
                            matches!(self.get_identifier(start), sym::STATIC_ASSERT | sym::STATIC_ASSERT_202X);
                        head.is_function = true;
                        if group.has_equal {
                            self.outline.default_arguments.push(position..next);
                        }
                    }
                }
                Kind::OpenBrace if is_in_initializer => next = self.skip_group(position)?.end,
                Kind::OpenBrace if head.is_function => {
                    return Some(Head { end: self.skip_group(position)?.end, has_body: true, ..head });
                }
                Kind::OpenBrace => {
                    next = match std::mem::take(&mut body_keyword) {
                        sym::CBUFFER | sym::TBUFFER => {
                            return Some(Head { end: self.scan_buffer_members(next)?, is_annotated: true, ..head });
                        }
                        sym::ENUM => self.scan_enumerators(position)?,
                        sym::STRUCT | sym::CLASS | sym::INTERFACE => {
                            // The methods of a derived struct can implement an interface.
                            let has_no_base = !is_after_colon && self.get_identifier(start) == sym::STRUCT;
                            self.scan_struct_members(next, has_no_base && self.nesting_depth == 1)?
                        }
                        _ => return None,
                    };
                    (head.is_type, has_type_body, is_after_colon) = (true, true, false);
                }
                _ => {}
            }
            position = next;
        }
    }

    /// Returns whether the identifier at `position` can be the name that a declaration declares.
    fn can_be_declarator(&self, position: usize, is_template: bool) -> bool {
        match self.get_kind(position + 1) {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => true,
            Kind::Equal | Kind::Semicolon | Kind::Comma | Kind::Colon => true,
            // A specialization, or an out-of-line member of one. Otherwise it is the type of the declaration.
            Kind::Less if is_template => {
                self.skip_angle_brackets(position + 1).is_none_or(|end| self.get_kind(end) != Kind::Name)
            }
            _ => false,
        }
    }

    fn scan_buffer_members(&mut self, mut position: usize) -> Option<usize> {
        while self.get_kind(position) != Kind::CloseBrace {
            position = self.scan_declaration(position)?.end;
        }
        Some(position + 1)
    }

    fn scan_enumerators(&mut self, open: usize) -> Option<usize> {
        let end = self.skip_group(open)?.end;
        for pair in self.tokens[open..end].windows(2) {
            if matches!(pair[0].kind, Kind::OpenBrace | Kind::Comma | Kind::CloseBracket) && pair[1].kind == Kind::Name
            {
                self.outline.names.push(pair[1].text);
            }
        }
        Some(end)
    }

    /// Keeps the names of member types and member templates, because the parser classifies a name by all of its
    /// declarations in any scope. Other members are reached only through the struct.
    fn scan_struct_members(&mut self, mut position: usize, are_methods_removable: bool) -> Option<usize> {
        while self.get_kind(position) != Kind::CloseBrace {
            let first_name = self.outline.names.len();
            let head = self.scan_declaration(position)?;
            if !head.is_type && !head.is_template {
                // Further names of a method belong to its local types.
                let name_count = self.outline.names.len() - first_name;
                if !head.has_body {
                    self.outline.names.truncate(first_name);
                } else if name_count == 1 && !head.is_operator {
                    let name = self.outline.names.swap_remove(first_name);
                    if are_methods_removable && !head.is_annotated {
                        self.contents.methods.push((name, position..head.end));
                    }
                }
            }
            position = head.end;
        }
        Some(position + 1)
    }

    /// Skips the brackets that open at `open`, and appends the names of the types that are declared inside them.
    fn skip_group(&mut self, open: usize) -> Option<Group> {
        const TYPE_KEYWORDS: u64 = 1 << sym::TYPEDEF.index()
            | 1 << sym::USING.index()
            | 1 << sym::STRUCT.index()
            | 1 << sym::CLASS.index()
            | 1 << sym::INTERFACE.index()
            | 1 << sym::ENUM.index();
        let mut depth = 0;
        let mut group = Group { end: open, has_colon: false, has_equal: false };
        let mut has_cxx_attribute = false;
        let mut previous_kind = Kind::End;
        // Most tokens pass through this loop, so it has no branch that depends on their kind.
        loop {
            let Token { kind, text, .. } = *self.tokens.get(group.end)?;
            let is_type_keyword = TYPE_KEYWORDS >> text.index().min(63) & 1 != 0;
            if is_type_keyword && self.starts_local_type(group.end) {
                group.end = self.scan_declaration(group.end)?.end;
                continue;
            }
            depth += i32::from(DEPTH_CHANGES[kind as usize]);
            group.has_colon |= kind == Kind::Colon;
            group.has_equal |= kind == Kind::Equal;
            has_cxx_attribute |= (kind == Kind::OpenBracket) & (previous_kind == Kind::OpenBracket);
            previous_kind = kind;
            group.end += 1;
            if depth == 0 {
                self.contents.has_cxx_attribute |= has_cxx_attribute;
                return Some(group);
            }
        }
    }

    fn starts_local_type(&self, position: usize) -> bool {
        match self.tokens[position].text {
            sym::TYPEDEF | sym::USING => true,
            sym::STRUCT | sym::CLASS | sym::INTERFACE | sym::ENUM => {
                let is_named = self.get_kind(position + 1) == Kind::Name;
                let after_name = position + 1 + usize::from(is_named);
                matches!(self.get_kind(after_name), Kind::OpenBrace | Kind::Colon | Kind::Semicolon)
                    || matches!(self.get_identifier(position + 1), sym::CLASS | sym::STRUCT)
            }
            _ => false,
        }
    }

    fn skip_angle_brackets(&self, open: usize) -> Option<usize> {
        let mut angle_depth = 0;
        let mut bracket_depth = 0;
        for (offset, token) in self.tokens[open..].iter().enumerate() {
            match token.kind {
                Kind::OpenParen | Kind::OpenBracket => bracket_depth += 1,
                Kind::CloseParen | Kind::CloseBracket => bracket_depth -= 1,
                Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace => return None,
                _ if bracket_depth != 0 => {}
                Kind::Less => angle_depth += 1,
                Kind::Greater => angle_depth -= 1,
                Kind::ShiftRight => angle_depth -= 2,
                _ => {}
            }
            if angle_depth <= 0 {
                return Some(open + offset + 1);
            }
        }
        None
    }
}

/// The change of the bracket depth at each token kind.
const DEPTH_CHANGES: [i8; 256] = {
    let mut changes = [0; 256];
    changes[Kind::OpenParen as usize] = 1;
    changes[Kind::OpenBracket as usize] = 1;
    changes[Kind::OpenBrace as usize] = 1;
    changes[Kind::CloseParen as usize] = -1;
    changes[Kind::CloseBracket as usize] = -1;
    changes[Kind::CloseBrace as usize] = -1;
    changes
};

struct Group {
    end: usize,
    has_colon: bool,
    has_equal: bool,
}
