//! The phases that are independent of the entry point: preprocessing, parsing and semantic analysis.

use std::sync::Arc;

use hlslc_preprocess::{IncludedFile, Token, Unit};
use hlslc_sema::Program;
use hlslc_support::{Diagnostics, Symbol, WarningLevels};
use hlslc_syntax::prune::SymbolHashes;

use crate::include::{FileDependencies, IncludeResolver, LoadError};
use crate::output_cache::compute_output_key;
use crate::pipeline::PhaseTimer;
use crate::{Emit, Error, ErrorKind, Options, Output, Session, Source, Stage, files, predefined};

/// A batch discards its name table at this size, because some per-compile tables have one entry per interned name.
const MAX_REUSED_NAMES: usize = 1 << 15;

/// A type-checked program and the inputs that produced it.
pub(crate) struct FrontendResult {
    pub unit: Unit,
    /// `None` after an error, or if only preprocessing was requested.
    pub program: Option<Program>,
    /// The output of an equivalent job. If it is present, the source was not parsed.
    pub cached_output: Option<Arc<Output>>,
    /// Identifies `program`, if the session can share outputs of it.
    pub declarations_hash: Option<u128>,
    pub diagnostics: Diagnostics,
    pub dependencies: FileDependencies,
    source: Source,
    settings: FrontendSettings,
    defines: Vec<String>,
    /// Each predefined macro that the source queried, with its body.
    queried_macros: Vec<(String, Option<String>)>,
    /// The declarations that were pruned because they are unreferenced.
    pruned_names: Vec<Symbol>,
    symbol_hashes: SymbolHashes,
}

/// The options that affect these phases, excluding macro definitions.
#[derive(PartialEq)]
pub(crate) struct FrontendSettings {
    include_directories: Vec<String>,
    root_signature_macro: Option<String>,
    legacy_macro_expansion: bool,
    ignore_line_directives: bool,
    warnings: WarningLevels,
    /// `None` if only preprocessing is requested.
    pub sema: Option<hlslc_sema::Options>,
}

impl FrontendSettings {
    pub fn new(options: &Options) -> Self {
        let needs_sema = options.profile.is_some() && !matches!(options.emit, Emit::Preprocessed | Emit::RootSignature);
        Self {
            include_directories: options.include_folders.clone(),
            root_signature_macro: options.root_signature_macro.clone(),
            legacy_macro_expansion: options.legacy_macro_expansion,
            ignore_line_directives: options.ignore_line_directives,
            warnings: options.warnings,
            sema: needs_sema.then_some(hlslc_sema::Options {
                language: options.language,
                enable_16bit_types: options.enable_16bit_types,
                row_major: options.row_major,
                target: options.get_target_info(),
                has_shader_model_6_9: options.get_target_info().has_dx_extensions
                    && options.profile.is_some_and(|profile| profile.minor >= 9),
                backwards_compatible: options.backward_compatible,
            }),
        }
    }

    pub fn to_preprocess_options<'a>(&'a self, defines: &'a [String]) -> hlslc_preprocess::Options<'a> {
        hlslc_preprocess::Options {
            defines,
            warnings: self.warnings,
            legacy_macro_expansion: self.legacy_macro_expansion,
            ignore_line_directives: self.ignore_line_directives,
            keep_pragmas: self.sema.is_none(),
            requested_macro: self.root_signature_macro.as_deref(),
            build_index: false,
        }
    }
}

pub(crate) fn open_main_file(host: &mut IncludeResolver, source: &Source) -> Result<IncludedFile, Error> {
    let main = match &source.contents {
        Some(bytes) => host.session.lex_file(
            &source.name,
            bytes.clone(),
            files::compute_file_id(files::normalize_path(source.name.as_ref())),
        ),
        None => host
            .open_file(&source.name)
            .and_then(|file| file.ok_or_else(|| LoadError::SourceNotFound { path: source.name.clone() })),
    };
    main.map_err(|error| Error {
        missing_files: vec![source.name.clone().into()],
        ..Error::with_kind(ErrorKind::Io, error.to_string())
    })
}

impl FrontendResult {
    /// Runs the front-end phases on `source`, reusing the interned names of the `previous` result. Unless
    /// `allows_pruning` is set, every declaration is checked.
    pub fn new(
        session: &Session,
        source: &Source,
        options: &Options,
        previous: Option<Self>,
        allows_pruning: bool,
        timer: &mut PhaseTimer,
    ) -> Result<Self, Error> {
        let (previous, mut symbol_hashes) = match previous {
            Some(previous) if previous.unit.names.symbol_count() < MAX_REUSED_NAMES => {
                (Some(previous.unit), previous.symbol_hashes)
            }
            _ => (None, SymbolHashes::default()),
        };
        let mut host = IncludeResolver::new(session, options);
        let main = open_main_file(&mut host, source)?;
        let settings = FrontendSettings::new(options);
        let preprocess_options = settings.to_preprocess_options(&options.defines);
        let mut diagnostics = Diagnostics::default();
        let mut unit = hlslc_preprocess::preprocess(main, previous, &mut host, &preprocess_options, &mut diagnostics);
        timer.record_phase("preprocess");
        let allows_pruning = allows_pruning && !diagnostics.has_errors();
        let mut cached_output = None;
        let mut declarations_hash = None;
        let (program, pruned_names) = settings.sema.as_ref().map_or_else(Default::default, |sema| {
            let check = |tokens: &[Token], hash: Option<u128>, unit: &mut Unit, phase_diagnostics: &mut Diagnostics| {
                declarations_hash = hash;
                let output_key = hash.and_then(|hash| compute_output_key(hash, unit, options));
                cached_output = output_key.and_then(|key| session.output_cache.find_output(key));
                if cached_output.is_some() {
                    return None;
                }
                parse_and_check(tokens, unit, sema, phase_diagnostics, timer)
            };
            session.get_pruner().check_with_pruning(
                &mut unit,
                &mut symbol_hashes,
                if allows_pruning { get_root_name(options) } else { None },
                sema,
                &mut diagnostics,
                check,
            )
        });
        let IncludeResolver { dependencies, queried_macros, .. } = host;
        Ok(Self {
            unit,
            program,
            cached_output,
            declarations_hash,
            diagnostics,
            dependencies,
            source: source.clone(),
            settings,
            defines: options.defines.clone(),
            queried_macros,
            pruned_names,
            symbol_hashes,
        })
    }

    pub fn is_pruned(&self) -> bool {
        !self.pruned_names.is_empty()
    }

    /// Returns whether running the front end on `source` with `options` would reproduce this result.
    pub fn is_reusable_for(&self, source: &Source, options: &Options) -> bool {
        self.cached_output.is_none()
            && self.source == *source
            && self.defines == options.defines
            && self.settings == FrontendSettings::new(options)
            && self.queried_macros.iter().all(|(name, body)| predefined::get_macro_body(name, options) == *body)
            && self
                .pruned_names
                .iter()
                .all(|&name| get_root_name(options).is_some_and(|entry| *entry != self.unit.names[name]))
    }
}

/// Returns the entry point name, or `None` for a library. A library also describes declarations that no function
/// references, such as ray payloads, so nothing is removed from it.
fn get_root_name(options: &Options) -> Option<&str> {
    let is_library = options.profile.is_some_and(|profile| profile.stage == Stage::Library);
    if is_library { None } else { Some(options.get_entry_name()) }
}

fn parse_and_check(
    tokens: &[Token],
    unit: &mut Unit,
    options: &hlslc_sema::Options,
    diagnostics: &mut Diagnostics,
    timer: &mut PhaseTimer,
) -> Option<Program> {
    let ast = hlslc_syntax::parse_translation_unit(tokens, &mut unit.names, hlslc_sema::classify_name, diagnostics);

    timer.record_phase("parse");
    let packing = |span| unit.pragmas.get_state_at(span, &unit.map).row_major;
    let program = hlslc_sema::check_translation_unit(&ast, &mut unit.names, &packing, options, diagnostics);
    timer.record_phase("check");
    (!diagnostics.has_errors()).then_some(program)
}
