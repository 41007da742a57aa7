//! Error and warning diagnostics.

use crate::{Set, Span, Symbol, limits, sym};

/// The severity of a diagnostic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// Compilation continues.
    Warning,
    /// Compilation fails and produces no output.
    Error,
}

macro_rules! warnings {
    ($($variant:ident $name:literal $($group:literal)*,)*) => {
        /// A kind of warning that `-W` flags and pragmas can name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning { $($variant),* }

        /// For each warning, its name followed by the names of the groups that contain it.
        const WARNING_NAMES: &[&[&str]] = &[$(&[$name, $($group),*]),*];
    };
}

// Every warning that DXC does not report by default belongs to the group `extra`.
warnings! {
    Conversion "conversion",
    LiteralConversion "literal-conversion" "conversion",
    ConstantConversion "constant-conversion" "conversion",
    Uninitialized "uninitialized" "extra",
    ParameterUsage "parameter-usage" "extra",
    ReturnType "return-type",
    MacroRedefined "macro-redefined",
    Directive "#warnings",
    PragmaMessage "#pragma-messages",
    EffectsSyntax "effects-syntax",
    ForRedefinition "for-redefinition",
    UnknownAttributes "unknown-attributes" "attributes",
    IgnoredAttributes "ignored-attributes" "attributes",
    AmbiguousLiteralShift "ambig-lit-shift",
    CommaInInit "comma-in-init",
    Unroll "unroll",
    UnusedPermutation "unused-permutation",
    ArrayBounds "array-bounds",
    InnerArrayBounds "inner-array-bounds" "array-bounds" "extra",
    RawBufferLayout "raw-buffer-layout" "extra",
    BitFieldCast "bit-field-cast" "extra",
    UnusedResult "unused-result" "unused-value" "unused",
    UnusedValue "unused-value" "unused",
    UnusedComparison "unused-comparison" "unused-value" "unused",
    Parentheses "parentheses",
    ShiftParentheses "shift-op-parentheses" "parentheses",

    Switch "switch",
    BitFieldConversion "bitfield-constant-conversion" "constant-conversion" "conversion",
    AttributeType "attribute-type",
    PackOffset "hlsl-packoffset",
    BufferInitializer "hlsl-buffer-initializer",
    CoherenceMismatch "hlsl-coherence" "extra",
    GroupSharedInitializer "hlsl-groupshared-initializer",
    DiscardedOutput "discarded-output" "extra",
    IgnoredWaveSize "ignored-wave-size" "ignored-attributes" "attributes" "extra",
    UnrollCount "unroll-count" "extra",
}

impl Warning {
    pub fn name(self) -> &'static str {
        WARNING_NAMES[self as usize][0]
    }
}

/// Bit sets of the warnings that are suppressed and of those treated as errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WarningLevels {
    suppressed: u64,
    fatal: u64,
}

impl WarningLevels {
    fn get_mask(name: &str) -> u64 {
        let matching = WARNING_NAMES.iter().enumerate().filter(|(_, names)| names.contains(&name));
        if name == "everything" { !0 } else { matching.map(|(bit, _)| 1 << bit).sum() }
    }

    /// Enables or disables the warning or group `name`, or `everything`. Names that only DXC defines are ignored.
    pub fn enable(&mut self, name: &str, enabled: bool) {
        // A missing return value stays an error unless `return-type` is disabled by name.
        let exempt = if name == "everything" { 1 << Warning::ReturnType as u64 } else { 0 };
        self.suppressed =
            self.suppressed & !Self::get_mask(name) | if enabled { 0 } else { Self::get_mask(name) & !exempt };
    }

    /// Sets whether the warning or group `name`, or `everything`, is treated as an error.
    pub fn make_fatal(&mut self, name: &str, fatal: bool) {
        // DXC does not report the `extra` group by default, so `-WX` alone must not make those warnings errors.
        let exempt = if name == "everything" { Self::get_mask("extra") } else { 0 };
        self.fatal = self.fatal & !Self::get_mask(name) | if fatal { Self::get_mask(name) & !exempt } else { 0 };
    }

    /// Returns the severity of `warning`, or `None` if it is suppressed.
    pub fn severity(self, warning: Warning) -> Option<Severity> {
        let bit = 1 << warning as u64;
        let is_fatal = self.fatal & bit != 0 && warning != Warning::PragmaMessage || warning == Warning::ReturnType;
        if self.suppressed & bit != 0 {
            return None;
        }
        Some(if is_fatal { Severity::Error } else { Severity::Warning })
    }
}

#[derive(Clone, Debug)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

/// The tokens that a diagnostic underlines. Syntax nodes store one token each, so ranges are derived only on a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The token at the span. The type checker widens it to the expression that has this span.
    Unspecified,
    /// Exactly the token at the span.
    Token,
    /// The tokens from `first` to `last`, with the brackets that balance them.
    Expression { first: Span, last: Span },
}

/// A source edit that resolves a diagnostic.
#[derive(Clone, Debug)]
pub struct Fix {
    pub span: Span,
    pub kind: FixKind,
    pub text: String,
    /// False for a guess, such as a spelling correction.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixKind {
    ReplaceToken,
    InsertAfterToken,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub span: Span,
    pub extent: Extent,
    pub fix: Option<Fix>,
    pub message: String,
    /// `None` for an error. [`WarningLevels`] determines the severity of a warning.
    pub warning: Option<Warning>,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    fn new(span: Span, message: String, warning: Option<Warning>) -> Self {
        Self { span, extent: Extent::Unspecified, fix: None, message, warning, notes: Vec::new() }
    }

    #[cold]
    pub fn error(span: Span, message: impl Into<String>) -> Box<Self> {
        Box::new(Self::new(span, message.into(), None))
    }

    /// A cascading error caused by an error that was already reported. It is not displayed.
    #[cold]
    pub fn new_cascading_error() -> Box<Self> {
        Self::error(Span::NONE, "")
    }

    /// Adds a note, with a source excerpt unless `span` is [`Span::NONE`].
    pub fn with_note(mut self: Box<Self>, span: Span, message: impl Into<String>) -> Box<Self> {
        self.notes.push(Note { span, message: message.into() });
        self
    }

    pub fn with_extent(mut self: Box<Self>, extent: Extent) -> Box<Self> {
        self.extent = extent;
        self
    }

    /// Adds the certain fix that inserts `text` after the token at `span`.
    pub fn with_insertion(mut self: Box<Self>, span: Span, text: &str) -> Box<Self> {
        self.fix = Some(Fix { span, kind: FixKind::InsertAfterToken, text: text.into(), is_certain: true });
        self
    }

    /// Underlines only the token `name`, and appends "did you mean" if one of `candidates` is a close spelling of it.
    pub fn with_suggestion<'a>(
        mut self: Box<Self>,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Box<Self> {
        if let Some(suggestion) = find_closest_match(name, candidates) {
            self.message += &format!("; did you mean '{suggestion}'?");
            let text = suggestion.into();
            self.fix = Some(Fix { span: self.span, kind: FixKind::ReplaceToken, text, is_certain: false });
        }
        self.with_extent(Extent::Token)
    }
}

/// Returns the candidate with the smallest edit distance to `name`, if it is close enough to be a typo.
pub fn find_closest_match<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lowercase = name.to_lowercase();
    let max_distance = name.len().div_ceil(3).min(4);
    candidates
        .into_iter()
        .filter(|&candidate| candidate != name && candidate.len().abs_diff(name.len()) <= max_distance)
        .filter(|candidate| candidate.len() < 200)
        .map(|candidate| (strsim::osa_distance(&lowercase, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= max_distance && distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// What error recovery has skipped or repaired. Later phases use it to suppress cascading diagnostics.
#[derive(Clone, Default)]
pub struct RecoveryState {
    /// Whether source text that may declare any name is missing, such as an included file.
    pub has_missing_source: bool,
    /// The identifiers among the tokens that the parser skipped.
    pub skipped_names: Set<Symbol>,
    /// The tokens of each statement whose repair was a guess. No diagnostic is reported at them.
    pub repaired_spans: Set<Span>,
}

impl RecoveryState {
    /// Returns whether an earlier error may have hidden a declaration of `name`.
    pub fn may_hide_declaration(&self, name: Symbol) -> bool {
        self.has_missing_source || name == sym::ERROR || self.skipped_names.contains(&name)
    }
}

/// The diagnostics of one compilation, in the order reported.
#[derive(Clone)]
pub struct Diagnostics {
    pub list: Vec<Diagnostic>,
    pub recovery: RecoveryState,
    /// Whether reports are discarded.
    pub is_muted: bool,
    error_count: usize,
    max_error_count: usize,
}

impl Default for Diagnostics {
    fn default() -> Self {
        Self::with_error_limit(limits::MAX_ERRORS)
    }
}

impl Diagnostics {
    pub fn with_error_limit(max_error_count: usize) -> Self {
        Self { list: Vec::new(), recovery: RecoveryState::default(), is_muted: false, error_count: 0, max_error_count }
    }

    fn is_suppressed(&self, span: Span) -> bool {
        self.is_muted || self.recovery.repaired_spans.contains(&span)
    }

    #[allow(clippy::boxed_local, reason = "errors are boxed to keep `Result` small")]
    pub fn report_error(&mut self, error: Box<Diagnostic>) {
        if error.message.is_empty() || self.is_at_error_limit() || self.is_suppressed(error.span) {
            return;
        }
        // A template or macro can trigger the same error many times.
        if !self.list.iter().any(|old| old.span == error.span && old.message == error.message) {
            self.error_count += 1;
            self.list.push(*error);
        }
    }

    pub fn report_warning(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        if self.list.len() < limits::MAX_WARNINGS * 100 && !self.is_suppressed(span) {
            self.list.push(Diagnostic::new(span, message.into(), Some(warning)));
        }
    }

    /// Discards the warnings from index `start` on, for code that will be checked again.
    pub fn discard_warnings(&mut self, start: usize) {
        let later = self.list.split_off(start);
        self.list.extend(later.into_iter().filter(|diagnostic| diagnostic.warning.is_none()));
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    /// Whether the error count has reached its limit.
    pub fn is_at_error_limit(&self) -> bool {
        self.error_count >= self.max_error_count
    }
}
