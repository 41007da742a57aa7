//! Reuses the result of preprocessing a header in a later translation unit, if the macros that it read are unchanged.
//!
//! The preprocessor logs the macros that it reads and writes. When a header ends, its part of each log and of the output
//! becomes a [`CachedHeader`]. Including the header again under the same conditions appends those parts.

use crate::expand::{Macro, MacroBinding};
use crate::pragma::{PragmaMark, PragmaSlice};
use crate::{IncludedFile, Kind, LexedFile, Preprocessor, Token};
use hlslc_support::{Map, SourceMapMark, SourceMapSlice, Span, Symbol, limits};
use std::sync::Arc;

/// A header that takes fewer tokens to preprocess is not cached.
const MIN_TOKEN_COUNT: usize = 200;
/// Maximum number of cached results of one file.
const MAX_VARIANT_COUNT: usize = 8;
/// The cache is cleared when it stores more tokens than this.
const MAX_CACHED_TOKEN_COUNT: usize = 1 << 21;

#[derive(Default)]
pub(crate) struct HeaderCache {
    /// Keyed by the address of the `LexedFile`, which each variant keeps alive.
    files: Map<usize, CachedFile>,
    token_count: usize,
    /// The options that the entries depend on.
    option_flags: [bool; 3],
}

#[derive(Default)]
struct CachedFile {
    variants: Vec<Arc<CachedHeader>>,
    hit_count: usize,
    recording_count: usize,
}

struct CachedHeader {
    file: IncludedFile,
    /// For each symbol, whether the header read its macro binding.
    is_read: Vec<bool>,
    /// The symbols that are set in `is_read`.
    read_names: Vec<Symbol>,
    /// The binding at the start of the header of each read name that was a macro or can be predefined.
    inputs: Map<Symbol, Option<OwnedMacro>>,
    includes: Vec<IncludeRecord>,
    /// The binding at the end of the header of each name that it defined or undefined.
    outputs: Vec<(Symbol, Option<OwnedMacro>)>,
    once_identities: Vec<u64>,
    tokens: Vec<Token>,
    source_map: SourceMapSlice,
    pragmas: PragmaSlice,
    processed_token_count: usize,
}

struct OwnedMacro {
    definition: Macro,
    body: Vec<Token>,
}

/// One lookup of an `#include` or `__has_include` operand.
#[derive(Clone)]
pub(crate) struct IncludeRecord {
    pub name: String,
    pub is_angled: bool,
    /// The include stack, innermost first.
    pub includers: Vec<Arc<str>>,
    pub file: Option<IncludedFile>,
    /// Whether `#pragma once` excluded the file.
    pub is_excluded: bool,
}

/// The events of one translation unit that determine its cached headers.
#[derive(Default)]
pub(crate) struct Recorder {
    cache: HeaderCache,
    /// The headers that are being recorded, outermost first.
    recordings: Vec<Recording>,
    read_names: Vec<Symbol>,
    /// Each name that a directive bound, with its previous binding.
    pub written_names: Vec<(Symbol, MacroBinding)>,
    pub includes: Vec<IncludeRecord>,
    pub once_identities: Vec<u64>,
}

/// The length of each log and output at the start of a header.
struct Recording {
    include_depth: usize,
    read_count: usize,
    write_count: usize,
    include_count: usize,
    once_count: usize,
    output_token_count: usize,
    processed_token_count: usize,
    diagnostic_count: usize,
    source_map: SourceMapMark,
    pragmas: PragmaMark,
}

impl Recorder {
    pub fn new(mut cache: HeaderCache, option_flags: [bool; 3]) -> Self {
        if cache.option_flags != option_flags || cache.token_count > MAX_CACHED_TOKEN_COUNT {
            cache = HeaderCache { option_flags, ..HeaderCache::default() };
        }
        Self { cache, ..Self::default() }
    }

    pub fn into_cache(self) -> HeaderCache {
        self.cache
    }

    pub fn is_recording(&self) -> bool {
        !self.recordings.is_empty()
    }

    #[inline]
    pub fn record_read(&mut self, name: Symbol) {
        if self.is_recording() {
            self.read_names.push(name);
        }
    }
}

fn get_cache_key(lexed: &Arc<LexedFile>) -> usize {
    Arc::as_ptr(lexed).addr()
}

fn is_same_file(first: &IncludedFile, second: &IncludedFile) -> bool {
    Arc::ptr_eq(&first.lexed, &second.lexed) && first.identity == second.identity && first.name == second.name
}

impl Preprocessor<'_> {
    /// Discards the recordings in progress, because the output depends on state that they do not capture.
    pub(crate) fn cancel_recordings(&mut self) {
        if let Some(recorder) = &mut self.recorder {
            recorder.recordings.clear();
        }
    }

    /// Appends a cached result of `file` and returns true. If none applies, starts recording the file.
    pub(crate) fn reuse_or_record_header(&mut self, file: &IncludedFile, include_span: Span) -> bool {
        let Some(recorder) = &mut self.recorder else { return false };
        if self.is_in_invocation {
            return false;
        }
        let key = get_cache_key(&file.lexed);
        let variants = recorder.cache.files.get(&key).map_or(Vec::new(), |cached| cached.variants.clone());
        let header = variants.iter().rev().find(|header| self.is_header_reusable(header, file));
        if let Some(header) = header {
            self.append_header(header, include_span);
        }

        let Some(recorder) = &mut self.recorder else { return false };
        let cached = recorder.cache.files.entry(key).or_default();
        cached.hit_count += usize::from(header.is_some());
        // Recording a file whose macros differ in each unit only costs time.
        if header.is_none() && cached.recording_count < MAX_VARIANT_COUNT / 2 + cached.hit_count {
            recorder.recordings.push(Recording {
                include_depth: self.files.len(),
                read_count: recorder.read_names.len(),
                write_count: recorder.written_names.len(),
                include_count: recorder.includes.len(),
                once_count: recorder.once_identities.len(),
                output_token_count: self.unit.tokens.len(),
                processed_token_count: self.token_count,
                diagnostic_count: self.diagnostics.list.len(),
                source_map: self.unit.map.get_mark(),
                pragmas: self.unit.pragmas.get_mark(),
            });
        }
        header.is_some()
    }

    fn is_header_reusable(&mut self, header: &CachedHeader, file: &IncludedFile) -> bool {
        let max_depth = header.includes.iter().map(|include| include.includers.len()).max().unwrap_or_default();
        let is_within_limits = self.token_count + header.processed_token_count < limits::BASE_TOKEN_LIMIT
            && self.include_count + header.includes.len() <= limits::MAX_INCLUDES
            && self.files.len() + max_depth + 1 < limits::MAX_INCLUDE_DEPTH
            && self.unit.map.can_append(&header.source_map);
        // The includes are resolved last and in order, so that the host sees only lookups that preprocessing repeats.
        is_within_limits
            && is_same_file(&header.file, file)
            && self.unit.pragmas.can_append(&header.pragmas)
            && self.has_same_macros(header)
            && header.includes.iter().all(|include| self.resolves_equally(include))
    }

    fn has_same_macros(&mut self, header: &CachedHeader) -> bool {
        let Some(recorder) = &self.recorder else { return false };
        for &(name, _) in recorder.written_names.iter().rev() {
            let was_read = header.is_read.get(name.index()) == Some(&true);
            // A read name that is not an input was undefined, or was a built-in macro such as `__LINE__`.
            if was_read
                && !header.inputs.contains_key(&name)
                && (self.bindings[name.index()] != MacroBinding::Undefined || self.unit.names[name].starts_with('_'))
            {
                return false;
            }
        }
        header.inputs.iter().all(|(&name, expected)| match (self.resolve_binding(name), expected) {
            (MacroBinding::Macro(index), Some(expected)) => self.is_same_macro(self.macros[index as usize], expected),
            (MacroBinding::Undefined, None) => true,
            _ => false,
        })
    }

    /// The offsets of the tokens are compared too, because they determine the spans of an expansion.
    fn is_same_macro(&self, actual: Macro, expected: &OwnedMacro) -> bool {
        fn describe_tokens(body: &[Token]) -> impl Iterator<Item = (Kind, u8, u16, Symbol, u32)> {
            body.iter().map(|token| {
                (token.kind, token.flags, token.parameter_index, token.text, token.span.0 - body[0].span.0)
            })
        }
        actual.parameter_count == expected.definition.parameter_count
            && actual.is_variadic == expected.definition.is_variadic
            && describe_tokens(&self.bodies[actual.body]).eq(describe_tokens(&expected.body))
    }

    fn resolves_equally(&mut self, include: &IncludeRecord) -> bool {
        let outer_includers = self.files.iter().rev().map(|file| &file.source.name);
        let mut includers = include.includers.iter().chain(outer_includers).map(|name| &**name);
        match (self.host.resolve_include(&include.name, include.is_angled, &mut includers), &include.file) {
            (Ok(actual), Some(expected)) => {
                is_same_file(&actual, expected) && self.included_once.contains(&actual.identity) == include.is_excluded
            }
            (actual, expected) => actual.is_err() && expected.is_none(),
        }
    }

    fn append_header(&mut self, header: &CachedHeader, include_span: Span) {
        let get_body_span = |name: Symbol| match self.bindings[name.index()] {
            MacroBinding::Macro(index) => self.bodies[self.macros[index as usize].body][0].span,
            _ => unreachable!("a macro that the header expanded but did not define is one of its inputs"),
        };
        let relocation = self.unit.map.append_slice(&header.source_map, include_span, get_body_span);
        let relocate_token = |token: &Token| Token { span: relocation.apply(token.span), ..*token };
        self.unit.pragmas.append_slice(&header.pragmas, relocation, self.unit.tokens.len());
        self.unit.tokens.extend(header.tokens.iter().map(relocate_token));
        for (name, output) in &header.outputs {
            let mut binding = MacroBinding::Undefined;
            if let Some(OwnedMacro { definition, body }) = output {
                let mark = self.bodies.begin_list();
                for token in body {
                    self.bodies.push(relocate_token(token));
                }
                binding = MacroBinding::Macro(self.macros.len() as u32);
                let body = self.bodies.finish_list(mark);
                self.macros.push(Macro { span: relocation.apply(definition.span), body, ..*definition });
            }
            self.bind_macro(*name, binding);
        }
        self.included_once.extend(&header.once_identities);
        self.token_count += header.processed_token_count;
        self.include_count += header.includes.len();
        self.resume_file();

        // An enclosing header depends on everything that this one does.
        if let Some(recorder) = &mut self.recorder
            && recorder.is_recording()
        {
            recorder.read_names.extend_from_slice(&header.read_names);
            recorder.once_identities.extend(&header.once_identities);
            for include in &header.includes {
                let mut include = include.clone();
                include.includers.extend(self.files.iter().rev().map(|file| file.source.name.clone()));
                recorder.includes.push(include);
            }
        }
    }

    /// Caches `file`, which has just left the include stack, if it was being recorded.
    pub(crate) fn finish_recording(&mut self, file: IncludedFile) {
        let Some(mut recorder) = self.recorder.take() else { return };
        if let Some(recording) = recorder.recordings.pop_if(|recording| recording.include_depth == self.files.len())
            && !self.is_in_invocation
            && self.diagnostics.list.len() == recording.diagnostic_count
            && !self.diagnostics.has_errors()
            && self.token_count - recording.processed_token_count >= MIN_TOKEN_COUNT
        {
            let header = self.build_cached_header(file, &recorder, recording);
            recorder.cache.token_count += header.processed_token_count + header.is_read.len() / size_of::<Token>();
            let cached = recorder.cache.files.entry(get_cache_key(&header.file.lexed)).or_default();
            if cached.variants.len() == MAX_VARIANT_COUNT {
                cached.variants.remove(0);
            }
            cached.variants.push(Arc::new(header));
            cached.recording_count += 1;
        }
        if !recorder.is_recording() {
            recorder.read_names.clear();
            recorder.includes.clear();
        }
        self.recorder = Some(recorder);
    }

    fn build_cached_header(&self, file: IncludedFile, recorder: &Recorder, recording: Recording) -> CachedHeader {
        let tokens = self.unit.tokens[recording.output_token_count..].to_vec();
        let mut is_read = vec![false; self.unit.names.symbol_count()];
        // An identifier that is copied to the output was read, and was not a macro.
        for token in &tokens {
            is_read[token.text.index()] = true;
        }
        for name in &recorder.read_names[recording.read_count..] {
            is_read[name.index()] = true;
        }
        let mut read_names = Vec::new();
        for name in self.unit.names.iter_symbols() {
            if is_read[name.index()] {
                read_names.push(name);
            }
        }

        let mut initial_bindings = Map::default();
        let mut outputs = Vec::new();
        for &(name, previous_binding) in &recorder.written_names[recording.write_count..] {
            initial_bindings.entry(name).or_insert_with(|| {
                outputs.push((name, self.copy_macro(self.bindings[name.index()])));
                previous_binding
            });
        }
        let mut inputs = Map::default();
        for &name in &read_names {
            let current_binding = self.bindings.get(name.index());
            match initial_bindings.get(&name).or(current_binding) {
                Some(&binding @ MacroBinding::Macro(_)) => _ = inputs.insert(name, self.copy_macro(binding)),
                // The name can be predefined for another target.
                Some(MacroBinding::Undefined) if self.unit.names[name].starts_with("__") => {
                    _ = inputs.insert(name, None)
                }
                _ => {}
            }
        }

        let once_identities = recorder.once_identities[recording.once_count..].to_vec();
        let mut includes = recorder.includes[recording.include_count..].to_vec();
        for include in &mut includes {
            include.includers.truncate(include.includers.len() - recording.include_depth);
            // Only an exclusion from outside the header is a condition for reusing it.
            include.is_excluded &= include.file.as_ref().is_some_and(|file| !once_identities.contains(&file.identity));
        }
        CachedHeader {
            file,
            is_read,
            read_names,
            inputs,
            includes,
            outputs,
            once_identities,
            tokens,
            source_map: self.unit.map.copy_slice(recording.source_map),
            pragmas: self.unit.pragmas.copy_slice(recording.pragmas, recording.output_token_count),
            processed_token_count: self.token_count - recording.processed_token_count,
        }
    }

    fn copy_macro(&self, binding: MacroBinding) -> Option<OwnedMacro> {
        let MacroBinding::Macro(index) = binding else { return None };
        let definition = self.macros[index as usize];
        Some(OwnedMacro { definition, body: self.bodies[definition.body].to_vec() })
    }
}
