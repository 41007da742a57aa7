//! The HLSL parser. A token classifier resolves context-sensitive syntax so that the grammar is LR(1).

mod classify;
mod errors;
mod names;
pub mod prune;
mod recovery;
mod tree;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_imports)]
    grammar
);

use errors::SyntaxError;
use hlslc_ast::{Ast, NameClass};
use hlslc_preprocess::Token;
use hlslc_support::{Diagnostics, Names, Symbol};
use names::NameTable;
use std::cell::RefCell;

/// Parses a translation unit. `classify_builtin` classifies predeclared names. After a syntax error, the AST contains
/// error nodes: names with the symbol `sym::ERROR`.
pub fn parse_translation_unit(
    tokens: &[Token],
    names: &mut Names,
    classify_builtin: fn(&str) -> NameClass,
    diagnostics: &mut Diagnostics,
) -> Ast {
    if tokens.is_empty() {
        return Ast::default();
    }
    let mut parser = Parser::new(names, classify_builtin);
    let error = match parser.parse_tokens(tokens, diagnostics) {
        Ok(ast) => return ast,
        Err(error) => error,
    };
    let repaired = recovery::Recovery::new(&mut parser, tokens, diagnostics).repair_tokens(error);
    Parser::new(names, classify_builtin).parse_tokens(&repaired, diagnostics).unwrap_or_else(|error| {
        // A trial parse can classify a name differently, because it also sees the declarations of earlier trials.
        diagnostics.report_error(error.diagnostic);
        Ast::default()
    })
}

/// Parses sequences of top-level declarations. The declared names persist from one sequence to the next.
struct Parser<'a> {
    names: &'a mut Names,
    declared: RefCell<NameTable>,
    classify_builtin: fn(&str) -> NameClass,
}

impl<'a> Parser<'a> {
    fn new(names: &'a mut Names, classify_builtin: fn(&str) -> NameClass) -> Self {
        Self { declared: RefCell::new(NameTable::new(names.symbol_count())), names, classify_builtin }
    }

    /// Parses `tokens` up to the first syntax error. The AST is empty if the nesting limit is exceeded.
    fn parse_tokens(&mut self, tokens: &[Token], diagnostics: &mut Diagnostics) -> Result<Ast, SyntaxError> {
        self.declared.borrow_mut().reset_scope();
        let mut builder = tree::AstBuilder::new(&self.declared, tokens.len());
        let mut classifier =
            classify::Classifier::new(tokens, self.names, &self.declared, self.classify_builtin, diagnostics);
        let parsed = grammar::UnitParser::new().parse(&mut builder, &mut classifier);
        let Some(token_index) = classifier.into_last_index() else { return Ok(Ast::default()) };
        match parsed {
            Ok(top_level) => Ok(Ast { top_level, ..builder.ast }),
            Err(error) => Err(errors::convert_parse_error(error, tokens, token_index, self.names)),
        }
    }

    /// Returns the first syntax error in `tokens`, without reporting anything.
    fn find_error(&mut self, tokens: &[Token]) -> Option<SyntaxError> {
        self.parse_tokens(tokens, &mut Diagnostics::default()).err()
    }

    fn is_built_in_type(&self, name: Symbol) -> bool {
        (self.classify_builtin)(&self.names[name]).is_type
    }
}
