//! Document symbols. The names come from the reference index, and their ranges from bracket matching.

use super::describe::Category;
use crate::error::RequestResult;
use crate::tokens::{RawToken, get_depth_change, tokenize};
use crate::workspace::{View, Workspace};
use hlslc_preprocess::Kind;
use hlslc_sema::index::{Referent, Role};
use hlslc_support::Map;
use lsp_types::{DocumentSymbol, DocumentSymbolParams, SymbolKind};

/// Maximum nesting depth of symbols. JSON parsers limit their recursion.
const MAX_SYMBOL_DEPTH: usize = 32;

pub fn list_symbols(workspace: &mut Workspace, parameters: DocumentSymbolParams) -> RequestResult<Vec<DocumentSymbol>> {
    let View { snapshot, file } = workspace.get_view(&parameters.text_document.uri)?;
    let text = file.get_text();
    let mut declarations = Map::default();
    for occurrence in snapshot.iter_occurrences().filter(|occurrence| occurrence.role == Role::Declaration) {
        if !matches!(occurrence.referent, Some(Referent::Local(_)))
            && let Some(offset) = snapshot.find_offset_in_file(occurrence.span, &file.key)
        {
            declarations.entry(offset).or_insert(occurrence);
        }
    }

    let tokens = tokenize(text.as_str());
    let mut tree = SymbolTree::default();
    let mut statement_start = 0;
    let mut template_depth = 0;
    // The end of the latest function, whose local declarations are not listed.
    let mut function_end = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            _ if token.is_in_directive && statement_start == index => statement_start = index + 1,
            _ if token.is_in_directive => {}
            Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace => (statement_start, template_depth) = (index + 1, 0),
            Kind::Less if template_depth > 0 || index > 0 && tokens[index - 1].text == "template" => {
                template_depth += 1
            }
            Kind::Greater => template_depth = 0.max(template_depth - 1),
            Kind::ShiftRight => template_depth = 0.max(template_depth - 2),
            _ => {}
        }
        let Some(occurrence) = declarations.get(&token.range.start) else { continue };
        let category = snapshot.classify_referent(occurrence.referent);
        let is_in_macro_body = token.is_in_directive && category != Category::Macro;
        if template_depth > 0 || token.range.start < function_end || is_in_macro_body {
            continue;
        }
        let bytes = match category {
            Category::Macro | Category::Enumerator | Category::Constant => token.range.clone(),
            _ => tokens[statement_start].range.start..find_declaration_end(&tokens[index..]),
        };
        let kind = get_symbol_kind(category);
        if matches!(category, Category::Function | Category::Method) {
            function_end = bytes.end;
        }
        let name = snapshot.get_name(occurrence.symbol);
        let detail =
            occurrence.referent.map(|referent| snapshot.format_declaration(name, occurrence.declaration, referent));
        #[allow(deprecated, reason = "the field `deprecated` has no default")]
        tree.add_symbol(DocumentSymbol {
            name: name.to_owned(),
            detail,
            kind,
            tags: None,
            deprecated: None,
            range: text.to_range(bytes),
            selection_range: text.to_range(token.range.clone()),
            children: None,
        });
    }
    Ok(tree.into_roots())
}

fn get_symbol_kind(category: Category) -> SymbolKind {
    match category {
        Category::Namespace => SymbolKind::NAMESPACE,
        Category::Struct | Category::Buffer => SymbolKind::STRUCT,
        Category::Enum => SymbolKind::ENUM,
        Category::Type => SymbolKind::CLASS,
        Category::Parameter | Category::Variable => SymbolKind::VARIABLE,
        Category::Constant | Category::Macro => SymbolKind::CONSTANT,
        Category::Enumerator => SymbolKind::ENUM_MEMBER,
        Category::Field => SymbolKind::FIELD,
        Category::Function => SymbolKind::FUNCTION,
        Category::Method => SymbolKind::METHOD,
    }
}

/// Returns the offset after the declaration whose name starts `tokens`.
fn find_declaration_end(tokens: &[RawToken]) -> usize {
    let mut end = tokens[0].range.end;
    let mut depth = 0;
    let mut has_initializer = false;
    let mut has_base_list = false;
    for token in tokens.iter().filter(|token| !token.is_in_directive) {
        depth += get_depth_change(token.kind);
        if depth < 0 || depth == 0 && token.kind == Kind::Comma && !has_base_list {
            break;
        }
        end = token.range.end;
        has_initializer |= depth == 0 && token.kind == Kind::Equal;
        has_base_list |= depth == 0 && token.kind == Kind::Colon;
        if depth == 0 && (token.kind == Kind::Semicolon || token.kind == Kind::CloseBrace && !has_initializer) {
            break;
        }
    }
    end
}

/// Nests symbols, added in source order, by their ranges.
#[derive(Default)]
struct SymbolTree {
    roots: Vec<DocumentSymbol>,
    /// The latest symbol and its ancestors, outermost first.
    open_symbols: Vec<DocumentSymbol>,
}

impl SymbolTree {
    fn add_symbol(&mut self, symbol: DocumentSymbol) {
        while let Some(parent) = self.open_symbols.last() {
            if symbol.range.end <= parent.range.end && self.open_symbols.len() < MAX_SYMBOL_DEPTH {
                break;
            }
            self.close_symbol();
        }
        self.open_symbols.push(symbol);
    }

    fn close_symbol(&mut self) {
        let symbol = self.open_symbols.pop();
        match self.open_symbols.last_mut() {
            Some(parent) => parent.children.get_or_insert_default().extend(symbol),
            None => self.roots.extend(symbol),
        }
    }

    fn into_roots(mut self) -> Vec<DocumentSymbol> {
        while !self.open_symbols.is_empty() {
            self.close_symbol();
        }
        self.roots
    }
}
