//! The front end as an editor needs it: error-tolerant, unpruned, and with a reference index.

use hlslc_preprocess::Unit;
use hlslc_sema::Program;
use hlslc_sema::index::ReferenceIndex;
use hlslc_support::{Diagnostics, limits};

use crate::frontend::{FrontendSettings, open_main_file};
use crate::include::IncludeResolver;
use crate::{Diagnostic, Error, ErrorKind, Options, Session, Source, diagnostic, stack};

/// The result of [`analyze_source`]. After an error, each part describes what could be recovered.
#[allow(missing_debug_implementations, reason = "the arenas have no useful debug form")]
pub struct Analysis {
    /// The tokens, the source map and the macro index.
    pub unit: Unit,
    /// The declarations that `index` refers to.
    pub program: Program,
    /// The declaration and the meaning of each name.
    pub index: ReferenceIndex,
    /// The errors and warnings, excluding those that depend on the entry point.
    pub diagnostics: Vec<Diagnostic>,
}

/// Preprocesses, parses and checks `source`. With a `completion_marker`, the index lists the names that are valid in
/// place of that identifier, and there are no diagnostics. Fails only if `source` is unreadable or `options` are invalid.
pub fn analyze_source(
    session: &Session,
    source: &Source,
    options: &Options,
    completion_marker: Option<&str>,
) -> Result<Analysis, Error> {
    let options = &*options.resolve()?;
    let settings = FrontendSettings::new(options);
    let Some(sema_options) = &settings.sema else {
        return Err(Error::with_kind(
            ErrorKind::Other,
            "analysis requires a target profile (-T) and an output that is type-checked, unlike -P",
        ));
    };
    let mut host = IncludeResolver::new(session, options);
    let main = open_main_file(&mut host, source)?;
    stack::run_on_large_stack(|| {
        let mut diagnostics = Diagnostics::with_error_limit(limits::MAX_EDITOR_ERRORS);
        diagnostics.is_muted = completion_marker.is_some();
        let preprocess_options =
            hlslc_preprocess::Options { build_index: true, ..settings.to_preprocess_options(&options.defines) };
        let mut unit = hlslc_preprocess::preprocess(main, None, &mut host, &preprocess_options, &mut diagnostics);
        let marker = completion_marker.map(|marker| unit.names.intern(marker));
        let ast = hlslc_syntax::parse_translation_unit(
            &unit.tokens,
            &mut unit.names,
            hlslc_sema::classify_name,
            &mut diagnostics,
        );
        let packing = |span| unit.pragmas.get_state_at(span, &unit.map).row_major;
        let (program, index) =
            hlslc_sema::index_translation_unit(&ast, &mut unit.names, &packing, sema_options, marker, &mut diagnostics);
        let diagnostics = diagnostic::resolve_diagnostics(&diagnostics.list, &unit, false);
        Ok(Analysis { unit, program, index, diagnostics })
    })
}
