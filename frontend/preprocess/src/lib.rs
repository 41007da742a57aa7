//! The C preprocessor. Each file is lexed once, and its tokens are shared between compilations.

mod condition;
mod directive;
mod expand;
mod header_cache;
mod index;
mod lexer;
mod pragma;
mod print;
mod range;
mod reader;
mod recovery;
mod token;

pub use condition::parse_integer;
pub use directive::DIRECTIVES;
pub use index::{MacroDefinition, MacroIndex, MacroReference};
pub use lexer::LexedFile;
pub use pragma::{PragmaState, Pragmas};
pub use print::print_unit;
pub use range::{iter_raw_tokens, resolve_range};
pub use token::{Kind, Token, format_tokens, unescape_literal};

use expand::{Macro, MacroBinding};
use header_cache::{HeaderCache, Recorder};
use hlslc_support::{Diagnostics, Map, Names, Pool, Result, Set, SourceMap, SourceText, Span, Symbol, WarningLevels};
use reader::OpenFile;
use std::sync::Arc;

/// A resolved and lexed source file.
#[derive(Clone)]
pub struct IncludedFile {
    /// The path that the file was resolved to.
    pub name: Arc<str>,
    /// Unique file ID, equal for all paths to the same file. Used by `#pragma once`.
    pub identity: u64,
    pub lexed: Arc<LexedFile>,
}

/// The reason why the host did not resolve an include.
pub type IncludeError = Box<dyn std::error::Error>;

/// Callbacks for include resolution and predefined macros.
pub trait Host {
    /// Resolves the `#include` operand `name`. `includers` is the include stack, innermost first.
    fn resolve_include(
        &mut self,
        name: &str,
        angled: bool,
        includers: &mut dyn Iterator<Item = &str>,
    ) -> std::result::Result<IncludedFile, IncludeError>;

    /// Returns the body of the predefined macro `name`. Called once per identifier that starts with `__`.
    fn get_predefined_macro(&mut self, name: &str) -> Option<String>;
}

#[derive(Default)]
pub struct Options<'a> {
    /// Macro definitions in `-D` syntax: `NAME` or `NAME=body`.
    pub defines: &'a [String],
    pub warnings: WarningLevels,
    /// Expand the operands of `##` before pasting them, as FXC did.
    pub legacy_macro_expansion: bool,
    /// Ignore `#line` directives.
    pub ignore_line_directives: bool,
    /// Keep `#pragma` directives in the output, for [`print_unit`].
    pub keep_pragmas: bool,
    /// Name of a macro to expand at the end of the translation unit, such as the root signature macro.
    pub requested_macro: Option<&'a str>,
    /// Fill [`Unit::index`].
    pub build_index: bool,
}

/// A preprocessed translation unit.
pub struct Unit {
    /// Empty if preprocessing stopped at a limit. Otherwise it ends with [`Kind::End`].
    pub tokens: Vec<Token>,
    pub index: Option<Box<MacroIndex>>,
    pub names: Names,
    pub map: SourceMap,
    pub pragmas: Pragmas,
    /// Unquoted expansion of [`Options::requested_macro`], and the span of the macro definition.
    pub requested_macro_text: Option<(String, Span)>,
    /// The macros of [`Options::defines`] that were never expanded or tested.
    pub unread_macros: Vec<Symbol>,
    /// Cache of interned token symbols, keyed by the address of the `LexedFile`, which the entry keeps alive. `None` in
    /// the first unit, because most compilations preprocess only one unit.
    symbol_cache: Option<Map<usize, FileSymbols>>,
    header_cache: HeaderCache,
    /// Original length of `tokens`, used as the capacity hint for the next unit.
    token_count: usize,
}

type FileSymbols = (Arc<LexedFile>, Vec<Symbol>);

struct Preprocessor<'a> {
    host: &'a mut dyn Host,
    options: &'a Options<'a>,
    diagnostics: &'a mut Diagnostics,
    unit: Unit,
    files: Vec<OpenFile>,
    /// Stack of tokens to read before the next file token.
    pending: Vec<Token>,
    /// Macro binding of each identifier, indexed by symbol.
    bindings: Vec<MacroBinding>,
    macros: Vec<Macro>,
    bodies: Pool<Token>,
    /// Bindings saved by `#pragma push_macro`.
    saved_macros: Map<Symbol, Vec<MacroBinding>>,
    included_once: Set<u64>,
    /// Pool of empty token buffers, reused across macro invocations.
    buffer_pool: Vec<Vec<Token>>,
    argument_depth: usize,
    include_count: usize,
    token_count: usize,
    counter: u32,
    has_exceeded_limit: bool,
    /// Whether the operands of a macro are being read.
    is_in_invocation: bool,
    /// `None` if headers are not cached.
    recorder: Option<Recorder>,
}

/// Preprocesses `main` and its includes.
///
/// Symbols of `previous_unit` remain valid in the returned unit, and files that both units include reuse cached
/// symbols and tokens.
pub fn preprocess(
    main: IncludedFile,
    mut previous_unit: Option<Unit>,
    host: &mut dyn Host,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Unit {
    let option_flags = [options.legacy_macro_expansion, options.ignore_line_directives, options.keep_pragmas];
    let header_cache = previous_unit.as_mut().map(|previous_unit| std::mem::take(&mut previous_unit.header_cache));
    // A cached header has no macro index.
    let recorder =
        if options.build_index { None } else { header_cache.map(|cache| Recorder::new(cache, option_flags)) };
    let capacity = previous_unit.as_ref().map_or(0, |previous_unit| previous_unit.token_count);
    let (names, symbols) = previous_unit
        .map(|previous_unit| (previous_unit.names, previous_unit.symbol_cache.unwrap_or_default()))
        .unzip();
    let unit = Unit {
        tokens: Vec::with_capacity(capacity),
        index: options.build_index.then(Box::default),
        names: names.unwrap_or_default(),
        map: SourceMap::default(),
        pragmas: Pragmas::new(options.warnings),
        requested_macro_text: None,
        unread_macros: Vec::new(),
        symbol_cache: symbols,
        header_cache: HeaderCache::default(),
        token_count: 0,
    };
    let mut preprocessor = Preprocessor {
        host,
        options,
        diagnostics,
        unit,
        files: Vec::new(),
        pending: Vec::new(),
        bindings: Vec::new(),
        macros: Vec::new(),
        bodies: Pool::default(),
        saved_macros: Map::default(),
        included_once: Set::default(),
        buffer_pool: Vec::new(),
        argument_depth: 0,
        include_count: 0,
        token_count: 0,
        counter: 0,
        has_exceeded_limit: false,
        is_in_invocation: false,
        recorder,
    };
    if let Err(error) = preprocessor.process_main_file(main) {
        preprocessor.diagnostics.report_error(error);
        preprocessor.unit.tokens.clear();
    }
    while !preprocessor.files.is_empty() {
        preprocessor.exit_file();
    }
    preprocessor.collect_unread_macros();
    preprocessor.unit.token_count = preprocessor.unit.tokens.len();
    preprocessor.unit.pragmas.sort_changes();
    preprocessor.unit.header_cache = preprocessor.recorder.map(Recorder::into_cache).unwrap_or_default();
    preprocessor.unit
}

impl Preprocessor<'_> {
    fn process_main_file(&mut self, main: IncludedFile) -> Result<()> {
        self.enter_file(main, Span::NONE)?;
        if !self.options.defines.is_empty() {
            self.enter_file(build_command_line_file(self.options.defines), Span::NONE)?;
        }
        loop {
            self.copy_non_macro_tokens();
            let token = self.read_expanded_token().or_else(|error| self.recover_from_invocation(error))?;
            self.unit.tokens.push(token);
            if token.kind == Kind::End {
                return self.expand_requested_macro();
            }
        }
    }

    fn collect_unread_macros(&mut self) {
        for define in self.options.defines {
            let name = self.unit.names.intern(define.split('=').next().unwrap_or_default());
            if let Some(&MacroBinding::Macro(index)) = self.bindings.get(name.index())
                && !self.macros[index as usize].is_read
            {
                self.unit.unread_macros.push(name);
            }
        }
    }

    fn expand_requested_macro(&mut self) -> Result<()> {
        let Some(name) = self.options.requested_macro.map(|name| self.unit.names.intern(name)) else { return Ok(()) };
        let Some(span) = self.find_macro(name).map(|definition| definition.span) else { return Ok(()) };
        let mut tokens = Vec::new();
        self.expand_tokens(&[Token::new(Kind::Name, name, span)], &mut tokens)?;
        let names = &self.unit.names;
        let text = |token: &Token| match token.kind {
            Kind::String => unescape_literal(&names[token.text]),
            _ => format!("{}{}", if token.has_leading_space() { " " } else { "" }, token.get_spelling(names)),
        };
        self.unit.requested_macro_text = Some((tokens.iter().map(text).collect(), span));
        Ok(())
    }
}

/// Builds a virtual file with a `#define` for each entry of `defines`, so that `-D` errors have a source location.
fn build_command_line_file(defines: &[String]) -> IncludedFile {
    let mut text = String::new();
    for define in defines.iter().filter(|define| !define.trim().is_empty()) {
        let (name, body) = define.split_once('=').unwrap_or((define, "1"));
        // The trailing `//` prevents a final backslash in `body` from becoming a line continuation.
        text.extend(["#define ", name.lines().next().unwrap_or(""), " ", body.lines().next().unwrap_or(""), " //\n"]);
    }
    IncludedFile { name: "<command line>".into(), identity: 0, lexed: Arc::new(LexedFile::new(SourceText::new(text))) }
}
