//! Finds the declarations that are reachable by name.

use super::outline::Outline;
use hlslc_preprocess::{Kind, Token, unescape_literal};
use hlslc_support::{Names, Symbol};
use std::ops::Range;

/// Returns, for each declaration, whether it is retained: because `is_checked` is not set for it, or because `entry` or a
/// retained token is one of its names.
pub(super) fn find_retained(
    tokens: &[Token],
    outline: &Outline,
    is_checked: &[bool],
    names: &mut Names,
    entry: &str,
) -> Vec<bool> {
    let entry = names.intern(entry);
    let mut reachability = Reachability {
        tokens,
        outline,
        is_checked,
        is_referenced: vec![false; names.symbol_count()],
        deferred_heads: vec![END_OF_LIST; names.symbol_count()],
        deferred_entries: Vec::with_capacity(outline.declarations.len()),
        is_retained: vec![false; outline.declarations.len()],
        worklist: Vec::new(),
    };
    reachability.mark_referenced(entry);
    reachability.scan_references(0..tokens.len(), 0..outline.declarations.len(), names);
    while let Some(index) = reachability.worklist.pop() {
        let declaration = &outline.declarations[index];
        let methods = index + 1..index + 1 + declaration.method_count;
        reachability.scan_references(declaration.tokens.clone(), methods, names);
    }
    reachability.is_retained
}

const END_OF_LIST: u32 = u32::MAX;

struct Reachability<'a> {
    tokens: &'a [Token],
    outline: &'a Outline,
    is_checked: &'a [bool],
    is_referenced: Vec<bool>,
    /// For each name, the first entry of a linked list of the declarations that are deferred until it is referenced.
    deferred_heads: Vec<u32>,
    /// A declaration index, and the index of the next entry.
    deferred_entries: Vec<(u32, u32)>,
    is_retained: Vec<bool>,
    worklist: Vec<usize>,
}

impl Reachability<'_> {
    fn retain_declaration(&mut self, index: usize) {
        if !self.is_retained[index] {
            self.is_retained[index] = true;
            self.worklist.push(index);
        }
    }

    #[inline]
    fn mark_referenced(&mut self, name: Symbol) {
        // A name that was interned after the tokens has no declaration.
        let Some(is_referenced @ false) = self.is_referenced.get_mut(name.index()) else { return };
        *is_referenced = true;
        let mut entry_index = self.deferred_heads[name.index()];
        while entry_index != END_OF_LIST {
            let (declaration_index, next_index) = self.deferred_entries[entry_index as usize];
            self.retain_declaration(declaration_index as usize);
            entry_index = next_index;
        }
    }

    /// Marks the names in the retained range `tokens`, except in the `nested` declarations. Each of those is retained or
    /// deferred.
    fn scan_references(&mut self, tokens: Range<usize>, nested: Range<usize>, names: &mut Names) {
        let mut position = tokens.start;
        let mut index = nested.start;
        while index < nested.end {
            let declaration = &self.outline.declarations[index];
            self.mark_tokens(position..declaration.tokens.start, names);
            let declared_names = self.outline.get_names(declaration);
            if !self.is_checked[index] || declared_names.iter().any(|name| self.is_referenced[name.index()]) {
                self.retain_declaration(index);
            } else {
                for name in declared_names {
                    self.deferred_entries.push((index as u32, self.deferred_heads[name.index()]));
                    self.deferred_heads[name.index()] = self.deferred_entries.len() as u32 - 1;
                }
            }
            position = declaration.tokens.end;
            index += 1 + declaration.method_count;
        }
        self.mark_tokens(position..tokens.end, names);
    }

    fn mark_tokens(&mut self, range: Range<usize>, names: &mut Names) {
        for token in &self.tokens[range] {
            match token.kind {
                Kind::Name => self.mark_referenced(token.text),
                // A string can reference a function, as in `[patchconstantfunc("name")]`.
                Kind::String => self.mark_referenced(names.intern(&unescape_literal(&names[token.text]))),
                _ => {}
            }
        }
    }
}
