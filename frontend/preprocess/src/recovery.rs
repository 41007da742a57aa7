//! Error recovery. An invalid directive is ignored, and an invalid macro invocation becomes an error node.

use crate::{Kind, Preprocessor, Token};
use hlslc_support::{Diagnostic, Result, Span, sym};

impl Preprocessor<'_> {
    /// Returns the error for an exceeded limit, which ends preprocessing.
    #[cold]
    pub(crate) fn build_limit_error(&mut self, span: Span, message: String) -> Box<Diagnostic> {
        self.has_exceeded_limit = true;
        Diagnostic::error(span, message)
    }

    /// Reports `error` and abandons the unfinished macro expansions. Returns `error` if preprocessing cannot continue.
    #[cold]
    pub(crate) fn recover_from_error(&mut self, error: Box<Diagnostic>) -> Result<()> {
        if self.has_exceeded_limit || self.diagnostics.is_at_error_limit() {
            return Err(error);
        }
        self.diagnostics.report_error(error);
        for token in self.pending.drain(..).filter(|token| token.kind == Kind::MacroEnd) {
            self.macros[token.span.0 as usize].is_expanding = false;
        }
        self.argument_depth = 0;
        Ok(())
    }

    /// Recovers from `error` in a macro invocation, and returns the error node that replaces the expansion.
    #[cold]
    pub(crate) fn recover_from_invocation(&mut self, error: Box<Diagnostic>) -> Result<Token> {
        let span = self.unit.map.get_expansion_span(error.span);
        self.recover_from_error(error)?;
        self.mark_source_missing();
        Ok(Token::new(Kind::Name, sym::ERROR, span))
    }

    /// Suppresses the errors that follow from lost tokens: undeclared names, and an unexpected end of file.
    pub(crate) fn mark_source_missing(&mut self) {
        self.diagnostics.recovery.has_missing_source = true;
    }
}
