//! Removes unreferenced declarations that an earlier compilation has already checked.
//!
//! Most tokens of a shader belong to header declarations that it never references. Checking such a declaration can only
//! produce diagnostics, so it is removed before parsing if it is known to produce none. That knowledge is keyed by
//! everything that the declaration depends on, so it holds across sources, include orders and macro definitions.

mod keys;
mod outline;
mod reachability;

pub use keys::SymbolHashes;

use hlslc_preprocess::{Token, Unit};
use hlslc_support::{Names, Set, Span, Symbol};
use keys::DeclarationKey;
use outline::{DeclarationKind, Outline};
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_128;

/// The keys of the declarations that produced no diagnostics.
#[derive(Default)]
pub struct CheckedDeclarations(Set<u128>);

impl CheckedDeclarations {
    /// The set is cleared when it exceeds this entry count.
    const MAX_ENTRIES: usize = 1 << 21;
}

/// The declarations of one translation unit.
pub struct Declarations<'a> {
    tokens: &'a [Token],
    outline: Outline,
    /// Parallel to the declarations of `outline`.
    keys: Vec<DeclarationKey>,
}

/// A translation unit after pruning.
pub struct PrunedUnit {
    pub tokens: Vec<Token>,
    /// The names of the removed declarations.
    pub removed_names: Vec<Symbol>,
    /// Whether a retained declaration could be removed once it is recorded as checked.
    pub has_unchecked_declarations: bool,
    /// Identifies the retained declarations, apart from their locations. `None` if some tokens were not recognized.
    pub declarations_hash: Option<u128>,
}

impl<'a> Declarations<'a> {
    /// Finds the declarations in `tokens`, which belong to `unit`. `options_hash` covers the options that affect
    /// parsing and type checking.
    pub fn new(tokens: &'a [Token], unit: &Unit, symbol_hashes: &mut SymbolHashes, options_hash: u128) -> Self {
        let outline = Outline::new(tokens);
        let keys = keys::compute_keys(tokens, &outline, unit, symbol_hashes, options_hash);
        Self { tokens, outline, keys }
    }

    /// Returns, for each declaration, whether `cache` records it as free of diagnostics.
    pub fn find_checked(&self, cache: &CheckedDeclarations) -> Vec<bool> {
        self.keys.iter().map(|key| key.is_removable && cache.0.contains(&key.hash)).collect()
    }

    /// Removes each declaration with `is_checked` set that is not reachable by name from `entry` or a retained token.
    pub fn prune_unreferenced(&self, is_checked: &[bool], names: &mut Names, entry: &str) -> PrunedUnit {
        let is_retained = reachability::find_retained(self.tokens, &self.outline, is_checked, names, entry);
        let has_unchecked_declarations =
            self.keys.iter().zip(is_checked).any(|(key, &is_checked)| key.is_removable && !is_checked);
        let mut tokens = Vec::with_capacity(self.tokens.len() / 4);
        let mut removed_names = Vec::new();
        let mut copied_end = 0;
        let mut retained_hashes = Vec::new();
        for (index, declaration) in self.outline.declarations.iter().enumerate() {
            if is_retained[index] {
                retained_hashes.push(self.keys[index].hash.to_le_bytes());
            } else if declaration.tokens.start >= copied_end {
                tokens.extend_from_slice(&self.tokens[copied_end..declaration.tokens.start]);
                removed_names.extend_from_slice(self.outline.get_names(declaration));
                copied_end = declaration.tokens.end;
            }
        }
        tokens.extend_from_slice(&self.tokens[copied_end..]);
        let declarations_hash = self.outline.is_complete.then(|| xxh3_128(retained_hashes.as_flattened()));
        PrunedUnit { tokens, removed_names, has_unchecked_declarations, declarations_hash }
    }

    /// Returns the keys of the declarations that contain none of `observable_spans`: the locations of warnings, and of
    /// anything else that affects the output without being referenced. Call only after a check without errors.
    pub fn list_clean_keys(&self, observable_spans: &Set<Span>) -> Vec<u128> {
        let mut token_indices = Vec::new();
        let mut matched_spans = Set::default();
        if !observable_spans.is_empty() {
            for (index, token) in self.tokens.iter().enumerate() {
                if observable_spans.contains(&token.span) {
                    token_indices.push(index);
                    matched_spans.insert(token.span);
                }
            }
        }
        // A span that matches no token can belong to any declaration.
        if matched_spans.len() < observable_spans.len() {
            return Vec::new();
        }
        let is_observable = |tokens: &Range<usize>| {
            let first = token_indices.partition_point(|&index| index < tokens.start);
            token_indices.get(first).is_some_and(|index| tokens.contains(index))
        };
        // A warning in a default argument is caused by any caller.
        if self.outline.default_arguments.iter().any(is_observable) {
            return Vec::new();
        }
        // A warning in a template is caused by whichever declaration instantiates the template.
        let declarations = &self.outline.declarations;
        let has_observable_template = declarations.iter().any(|declaration| {
            let is_template = declaration.contains_template || declaration.kind == DeclarationKind::Template;
            is_template && is_observable(&declaration.tokens)
        });
        let mut clean_keys = Vec::new();
        for (declaration, key) in declarations.iter().zip(&self.keys) {
            if key.is_removable
                && !(key.can_instantiate && has_observable_template)
                && !is_observable(&declaration.tokens)
            {
                clean_keys.push(key.hash);
            }
        }
        clean_keys
    }
}

impl Extend<u128> for CheckedDeclarations {
    fn extend<T: IntoIterator<Item = u128>>(&mut self, keys: T) {
        if self.0.len() > Self::MAX_ENTRIES {
            self.0.clear();
        }
        self.0.extend(keys);
    }
}
