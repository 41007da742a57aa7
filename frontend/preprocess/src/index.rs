//! The macro references, includes and inactive regions of a translation unit, recorded on request for editors.

use crate::expand::Macro;
use crate::token::format_tokens;
use crate::{Preprocessor, Token};
use hlslc_support::{Map, Span, Symbol};
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct MacroIndex {
    /// Every `#define`, keyed by the span of its name.
    pub definitions: Map<Span, MacroDefinition>,
    pub references: Vec<MacroReference>,
    /// The span of each `#include` operand, and the path that it resolved to.
    pub includes: Vec<(Span, Arc<str>)>,
    /// Each skipped group, from its first token to the `#` of the directive that ends it.
    pub inactive_regions: Vec<Range<Span>>,
}

pub struct MacroDefinition {
    pub name: Symbol,
    /// The text after `#define`.
    pub text: String,
    /// `None` for an object-like macro.
    pub parameters: Option<Vec<Symbol>>,
}

pub struct MacroReference {
    pub name: Symbol,
    pub span: Span,
    /// The key in [`MacroIndex::definitions`], or [`Span::NONE`] for a predefined macro.
    pub definition: Span,
}

impl Preprocessor<'_> {
    /// Records the `#define` whose tokens are `line`. `parameters` maps each parameter name to its index.
    pub(crate) fn index_definition(&mut self, line: &[Token], definition: Macro, parameters: &Map<Symbol, u16>) {
        let Some(index) = &mut self.unit.index else { return };
        let mut names: Vec<_> = parameters.keys().copied().collect();
        names.sort_by_key(|name| parameters[name]);
        let entry = MacroDefinition {
            name: line[0].text,
            text: format_tokens(line, &self.unit.names),
            parameters: definition.parameter_count.map(|_| names),
        };
        index.definitions.insert(definition.span, entry);
        self.index_reference(line[0]);
    }

    /// Records `name` as a reference, if it is the name of a macro.
    #[inline]
    pub(crate) fn index_reference(&mut self, name: Token) {
        if self.unit.index.is_some()
            && let Some(definition) = self.find_macro(name.text)
            && let Some(index) = &mut self.unit.index
        {
            index.references.push(MacroReference { name: name.text, span: name.span, definition: definition.span });
        }
    }

    /// Records the tokens of the current file from its cursor to index `end` as inactive.
    pub(crate) fn index_inactive_region(&mut self, end: usize) {
        if let Some(index) = &mut self.unit.index
            && let Some(file) = self.files.last()
        {
            let get_span = |token_index: usize| file.start.with_offset(file.source.lexed.tokens[token_index].offset);
            index.inactive_regions.push(get_span(file.cursor)..get_span(end));
        }
    }
}
