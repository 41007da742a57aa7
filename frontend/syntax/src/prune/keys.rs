//! Computes the key of each declaration: a hash of everything that can affect its diagnostics.
//!
//! Each name has a state: the hash of its spelling and of the keys of all its preceding declarations, in any scope. A key
//! hashes the states of the declaration's tokens, so it covers the declarations that they can resolve to, transitively.
//! It also covers the options, the pragma state, the enclosing namespaces and the preceding ambient declarations.

use super::outline::{Declaration, DeclarationKind, Outline};
use hlslc_preprocess::{Kind, PragmaState, Token, Unit};
use hlslc_support::{Names, Set, sym};
use std::hash::Hash;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

#[derive(Clone, Copy)]
pub(super) struct DeclarationKey {
    pub hash: u128,
    /// Whether the declaration can be removed if it is unreferenced and known to produce no diagnostics.
    pub is_removable: bool,
    /// Whether checking the declaration can instantiate a template.
    pub can_instantiate: bool,
    /// Whether that template can be a class template.
    can_instantiate_class: bool,
}

impl DeclarationKey {
    fn from_hash(hash: u128) -> Self {
        Self { hash, is_removable: false, can_instantiate: false, can_instantiate_class: false }
    }
}

/// The hash of each symbol's spelling. It is valid for as long as the [`Names`] that it was computed from only grow.
#[derive(Default)]
pub struct SymbolHashes(Vec<u128>);

impl SymbolHashes {
    fn update_hashes(&mut self, names: &Names) -> &[u128] {
        let new_symbols = names.iter_symbols().skip(self.0.len());
        self.0.extend(new_symbols.map(|symbol| xxh3_128(names[symbol].as_bytes())));
        &self.0
    }
}

/// Symbol flag: a declaration of the name is a template or depends on one.
const DEPENDS_ON_TEMPLATE: u8 = 1;
/// Symbol flag: the same for a class template.
const DEPENDS_ON_CLASS_TEMPLATE: u8 = 2;
/// Symbol flag: a preceding template contains the name.
const OCCURS_IN_TEMPLATE: u8 = 4;

struct KeyBuilder<'a> {
    tokens: &'a [Token],
    unit: &'a Unit,
    /// The state of each symbol.
    states: Vec<u128>,
    flags: Vec<u8>,
    /// Covers the options and the preceding ambient declarations.
    ambient_hash: u128,
    /// The `DEPENDS_ON` flags of the non-member operators, which any expression can call.
    operator_flags: u8,
    /// The hash of the path of each enclosing namespace.
    namespace_stack: Vec<u128>,
    declared_namespaces: Set<u128>,
    /// Covers the functions and types that follow a template which contains their name. An instantiation can find them.
    template_context_hash: u128,
    /// The index of the last of those declarations.
    last_template_context_index: usize,
    /// The input of the current key.
    buffer: Vec<[u8; 16]>,
}

/// Returns the key of each declaration of `outline`.
pub(super) fn compute_keys(
    tokens: &[Token],
    outline: &Outline,
    unit: &Unit,
    symbol_hashes: &mut SymbolHashes,
    options_hash: u128,
) -> Vec<DeclarationKey> {
    let states = symbol_hashes.update_hashes(&unit.names).to_vec();
    let mut builder = KeyBuilder {
        tokens,
        unit,
        flags: vec![0; states.len()],
        states,
        ambient_hash: options_hash,
        operator_flags: 0,
        namespace_stack: Vec::new(),
        declared_namespaces: Set::default(),
        template_context_hash: 0,
        last_template_context_index: 0,
        buffer: Vec::new(),
    };
    let mut keys = Vec::with_capacity(outline.declarations.len());
    let mut struct_key = DeclarationKey::from_hash(0);
    let mut struct_start = 0;
    for (index, declaration) in outline.declarations.iter().enumerate() {
        let key = if declaration.kind == DeclarationKind::Method {
            let offset = declaration.tokens.start - struct_start;
            DeclarationKey { hash: combine_hashes(struct_key.hash, offset as u128), ..struct_key }
        } else {
            struct_key = builder.add_declaration(index, declaration, outline);
            struct_start = declaration.tokens.start;
            struct_key
        };
        keys.push(key);
    }

    // Function templates are instantiated at the end of the translation unit, where later declarations are visible.
    // Class templates are instantiated at their first use, so removing that use must not move the instantiation past a
    // declaration that the template can find.
    let context_hash = combine_hashes(builder.template_context_hash, builder.ambient_hash);
    for (index, key) in keys.iter_mut().enumerate().filter(|(_, key)| key.can_instantiate) {
        key.hash = combine_hashes(key.hash, context_hash);
        let precedes_context = key.can_instantiate_class && index < builder.last_template_context_index;
        key.is_removable &= outline.is_complete && !precedes_context;
    }
    keys
}

fn combine_hashes(first: u128, second: u128) -> u128 {
    xxh3_128([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

impl KeyBuilder<'_> {
    /// Computes the key of `declaration` and updates the states of its names.
    fn add_declaration(&mut self, index: usize, declaration: &Declaration, outline: &Outline) -> DeclarationKey {
        let names = outline.get_names(declaration);
        let namespace_hash = self.namespace_stack.last().copied().unwrap_or_default();
        match declaration.kind {
            DeclarationKind::NamespaceBegin => {
                let mut path_hash = namespace_hash;
                for &name in names {
                    path_hash = combine_hashes(path_hash, xxh3_128(self.unit.names[name].as_bytes()));
                    // Reopening a namespace declares nothing.
                    if self.declared_namespaces.insert(path_hash) {
                        self.states[name.index()] = combine_hashes(self.states[name.index()], path_hash);
                    }
                }
                self.namespace_stack.push(path_hash);
                return DeclarationKey::from_hash(path_hash);
            }
            DeclarationKind::NamespaceEnd => {
                self.namespace_stack.pop();
                return DeclarationKey::from_hash(namespace_hash);
            }
            _ => {}
        }

        let tokens = &self.tokens[declaration.tokens.clone()];
        self.buffer.clear();
        self.buffer.extend([self.ambient_hash, namespace_hash].map(u128::to_le_bytes));
        self.append_pragma_state(declaration);
        let mut token_flags = 0;
        self.buffer.extend(tokens.iter().map(|token| {
            token_flags |= self.flags[token.text.index()];
            // A warning can depend on whether its token comes from a macro.
            let tag = token.kind as u128 | u128::from(token.span.is_in_expansion()) << 8;
            (self.states[token.text.index()] ^ tag).to_le_bytes()
        }));
        let hash = xxh3_128(self.buffer.as_flattened());

        let is_template = declaration.kind == DeclarationKind::Template;
        let defines_template = is_template || declaration.contains_template;
        let mut dependency_flags = token_flags & !OCCURS_IN_TEMPLATE | self.operator_flags;
        if defines_template {
            dependency_flags |= DEPENDS_ON_TEMPLATE;
            // Like a class template, `__decltype` in a function template's signature is resolved at its first use.
            if declaration.has_class_template || tokens.iter().any(|token| token.text == sym::DECLTYPE) {
                dependency_flags |= DEPENDS_ON_CLASS_TEMPLATE;
            }
        }
        let mut is_template_context = false;
        for name in names {
            self.states[name.index()] = combine_hashes(self.states[name.index()], hash);
            is_template_context |= self.flags[name.index()] & OCCURS_IN_TEMPLATE != 0;
            self.flags[name.index()] |= dependency_flags;
        }
        if declaration.kind == DeclarationKind::Ambient {
            self.ambient_hash = hash;
            let is_operator = tokens[0].text != sym::USING;
            if is_operator {
                self.operator_flags = dependency_flags;
            }
            is_template_context = is_operator;
        }
        // A template binds the name of a variable at its own definition, so it cannot find a later one.
        if is_template_context && declaration.kind != DeclarationKind::Variable {
            self.template_context_hash = combine_hashes(self.template_context_hash, hash);
            self.last_template_context_index = index;
        }
        if defines_template {
            for token in tokens.iter().filter(|token| token.kind == Kind::Name) {
                self.flags[token.text.index()] |= OCCURS_IN_TEMPLATE;
            }
        }
        DeclarationKey {
            hash,
            is_removable: declaration.is_removable,
            can_instantiate: !is_template && dependency_flags & DEPENDS_ON_TEMPLATE != 0,
            can_instantiate_class: !is_template && dependency_flags & DEPENDS_ON_CLASS_TEMPLATE != 0,
        }
    }

    fn append_pragma_state(&mut self, declaration: &Declaration) {
        let pragmas = &self.unit.pragmas;
        if !pragmas.has_changes() {
            return;
        }
        let tokens = &self.tokens[declaration.tokens.clone()];
        let get_state = |token: &Token| -> PragmaState { pragmas.get_state_at(token.span, &self.unit.map) };
        let mut hasher = Xxh3Default::new();
        let first_state = get_state(&tokens[0]);
        if pragmas.changes_between(declaration.tokens.clone()) || first_state != get_state(&tokens[tokens.len() - 1]) {
            tokens.iter().for_each(|token| get_state(token).hash(&mut hasher));
        } else if first_state == pragmas.get_initial_state() {
            return;
        } else {
            first_state.hash(&mut hasher);
        }
        self.buffer.push(hasher.digest128().to_le_bytes());
    }
}
