//! Skips header declarations that a shader does not reference, if an earlier compile has already checked them.

use std::hash::Hash;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};

use hlslc_preprocess::{Token, Unit};
use hlslc_sema::Program;
use hlslc_support::{Diagnostics, Set, Span, Symbol};
use hlslc_syntax::prune::{CheckedDeclarations, Declarations, SymbolHashes};
use xxhash_rust::xxh3::Xxh3Default;

/// Minimum token count at which pruning is profitable.
const MIN_TOKEN_COUNT: usize = 300;

#[derive(Default)]
pub(crate) struct Pruner {
    checked_declarations: RwLock<CheckedDeclarations>,
    /// Pruning starts with the second compile, so that a single-compile process does not pay for populating the cache.
    has_compiled: AtomicBool,
}

impl Pruner {
    /// Runs `check` on the subset of the tokens of `unit` that is required for `entry`, or on all tokens if `entry` is
    /// `None`. `check` also receives a hash of those declarations, if one is available. Returns the result of `check` and
    /// the names of the removed declarations.
    pub fn check_with_pruning(
        &self,
        unit: &mut Unit,
        symbol_hashes: &mut SymbolHashes,
        entry: Option<&str>,
        options: &hlslc_sema::Options,
        diagnostics: &mut Diagnostics,
        check: impl FnOnce(&[Token], Option<u128>, &mut Unit, &mut Diagnostics) -> Option<Program>,
    ) -> (Option<Program>, Vec<Symbol>) {
        let tokens = std::mem::take(&mut unit.tokens);
        let is_profitable = tokens.len() >= MIN_TOKEN_COUNT && self.has_compiled.swap(true, Ordering::Relaxed);
        let (Some(entry), true) = (entry, is_profitable) else {
            return (check(&tokens, None, unit, diagnostics), Vec::new());
        };

        let mut hasher = Xxh3Default::new();
        (options, unit.pragmas.get_initial_state()).hash(&mut hasher);
        let declarations = Declarations::new(&tokens, unit, symbol_hashes, hasher.digest128());
        let is_checked =
            declarations.find_checked(&self.checked_declarations.read().unwrap_or_else(PoisonError::into_inner));
        let pruned = declarations.prune_unreferenced(&is_checked, &mut unit.names, entry);
        let first_diagnostic = diagnostics.list.len();
        let program = check(&pruned.tokens, pruned.declarations_hash, unit, diagnostics);
        if let Some(program) = &program
            && pruned.has_unchecked_declarations
        {
            let mut observable_spans: Set<Span> = program.list_dynamic_initializers().collect();
            for diagnostic in &diagnostics.list[first_diagnostic..] {
                let levels = unit.pragmas.get_state_at(diagnostic.span, &unit.map).warnings;
                if diagnostic.warning.is_none_or(|warning| levels.severity(warning).is_some()) {
                    observable_spans.insert(diagnostic.span);
                }
            }
            let clean_keys = declarations.list_clean_keys(&observable_spans);
            self.checked_declarations.write().unwrap_or_else(PoisonError::into_inner).extend(clean_keys);
        }
        (program, pruned.removed_names)
    }
}
