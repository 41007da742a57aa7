//! Shares one compile between the jobs of a session that have the same declarations after preprocessing and pruning,
//! such as permutations that differ only in a macro that the source never reads.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use hlslc_preprocess::Unit;
use hlslc_support::Map;
use xxhash_rust::xxh3::Xxh3Default;

use crate::compiler::lock_ignoring_poison;
use crate::{Options, Output};

/// The cache is cleared when its outputs exceed this size.
const MAX_CACHED_BYTES: usize = 16 << 20;
/// The size that an entry counts in addition to its code.
const ENTRY_OVERHEAD_BYTES: usize = 1024;

#[derive(Default)]
pub(crate) struct OutputCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    outputs: Map<u128, Arc<Output>>,
    byte_count: usize,
}

/// Returns the key of the output for `options` and the declarations of `unit` with the hash `declarations_hash`. Returns
/// `None` if the output also depends on source locations, or is much larger than its code.
pub(crate) fn compute_output_key(declarations_hash: u128, unit: &Unit, options: &Options) -> Option<u128> {
    if options.debug_info || options.listing {
        return None;
    }
    let mut hasher = Xxh3Default::new();
    declarations_hash.hash(&mut hasher);
    Options { defines: Vec::new(), include_folders: Vec::new(), ..options.clone() }.hash(&mut hasher);
    // Host code is named after the source file.
    unit.map.files.values().first().map(|file| &file.name).hash(&mut hasher);
    unit.requested_macro_text.as_ref().map(|(text, _)| text).hash(&mut hasher);
    Some(hasher.digest128())
}

impl OutputCache {
    pub fn find_output(&self, key: u128) -> Option<Arc<Output>> {
        lock_ignoring_poison(&self.0).outputs.get(&key).cloned()
    }

    /// Stores `output`, unless it has warnings, whose locations can differ between jobs.
    pub fn insert_output(&self, key: u128, output: &Output) {
        if !output.warnings.is_empty() {
            return;
        }
        let output = Arc::new(Output {
            code: output.code.clone(),
            reflection: output.reflection.clone(),
            parts: output.parts.clone(),
            ..Output::default()
        });
        let mut entries = lock_ignoring_poison(&self.0);
        if entries.byte_count > MAX_CACHED_BYTES {
            *entries = Entries::default();
        }
        entries.byte_count += output.code.len() + ENTRY_OVERHEAD_BYTES;
        entries.outputs.insert(key, output);
    }
}
