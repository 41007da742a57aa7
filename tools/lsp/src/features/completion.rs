//! Completion. For a name, the shader is analyzed with a marker at the cursor, and the type checker lists what its
//! lookup of the marker could have found.

use super::describe::Category;
use crate::error::RequestResult;
use crate::files::Buffer;
use crate::project::{HEADER_EXTENSIONS, SHADER_EXTENSIONS, has_extension, parse_include_line};
use crate::snapshot::Snapshot;
use crate::tokens::{RawToken, find_word, iter_keywords, tokenize};
use crate::workspace::{View, Workspace};
use hlslc_intrinsics::{self as intrinsics, Namespace, Object};
use hlslc_ir::SystemValue;
use hlslc_preprocess::{DIRECTIVES, Kind};
use hlslc_sema::index::{NameContext, Referent};
use hlslc_sema::{Shape, Type, TypeKind};
use hlslc_support::{Set, Span};
use lsp_types::{CompletionItem, CompletionItemKind, CompletionParams, CompletionTextEdit, TextEdit, Uri};
use std::ops::Range;
use std::sync::Arc;

const COMPLETION_MARKER: &str = "hlslc_completion_marker";
/// The conventional user semantics, and the other annotations that follow a colon.
const COLON_ANNOTATIONS: [&str; 10] = [
    "POSITION",
    "NORMAL",
    "TANGENT",
    "BINORMAL",
    "TEXCOORD",
    "COLOR",
    "BLENDINDICES",
    "BLENDWEIGHT",
    "register",
    "packoffset",
];

/// The items so far, in order of relevance. The first item with a label hides later ones.
#[derive(Default)]
struct ItemList {
    items: Vec<CompletionItem>,
    labels: Set<String>,
}

impl ItemList {
    fn add_item(&mut self, label: &str, kind: CompletionItemKind, detail: Option<String>) {
        if self.labels.insert(label.to_owned()) {
            let sort_text = Some(format!("{:05}", self.items.len()));
            let label = label.to_owned();
            self.items.push(CompletionItem { label, kind: Some(kind), detail, sort_text, ..CompletionItem::default() });
        }
    }

    fn add_names<'a>(&mut self, names: impl IntoIterator<Item = &'a str>, kind: CompletionItemKind) {
        names.into_iter().for_each(|name| self.add_item(name, kind, None));
    }

    fn add_entity(&mut self, snapshot: &Snapshot, name: &str, referent: Referent) {
        // An overloaded operator or a subscript is not called by name.
        if self.labels.contains(name) || find_word(name, 0).len() != name.len() {
            return;
        }
        let kind = match snapshot.classify_referent(Some(referent)) {
            Category::Namespace | Category::Buffer => CompletionItemKind::MODULE,
            Category::Struct | Category::Type => CompletionItemKind::STRUCT,
            Category::Enum => CompletionItemKind::ENUM,
            Category::Parameter | Category::Variable => CompletionItemKind::VARIABLE,
            Category::Constant | Category::Macro => CompletionItemKind::CONSTANT,
            Category::Enumerator => CompletionItemKind::ENUM_MEMBER,
            Category::Field => CompletionItemKind::FIELD,
            Category::Function => CompletionItemKind::FUNCTION,
            Category::Method => CompletionItemKind::METHOD,
        };
        let declaration = snapshot.format_declaration(name, Span::NONE, referent);
        self.add_item(name, kind, declaration.lines().next().map(str::to_owned));
    }

    fn add_macros(&mut self, snapshot: &Snapshot) {
        let mut definitions: Vec<_> = snapshot.get_macros().definitions.iter().collect();
        definitions.sort_by_key(|definition| definition.0);
        for (_, definition) in definitions {
            let kind = if definition.parameters.is_some() {
                CompletionItemKind::FUNCTION
            } else {
                CompletionItemKind::CONSTANT
            };
            let detail = "#define ".chars().chain(definition.text.chars().take(100)).collect();
            self.add_item(snapshot.get_name(definition.name), kind, Some(detail));
        }
    }

    fn add_intrinsics(&mut self, snapshot: &Snapshot, namespace: Namespace) {
        for name in intrinsics::iter_function_names(namespace) {
            self.add_entity(snapshot, name, Referent::Intrinsic(namespace));
        }
        self.add_names(Object::iter_names(namespace), CompletionItemKind::STRUCT);
    }

    fn add_unqualified_built_ins(&mut self, snapshot: &Snapshot) {
        self.add_macros(snapshot);
        self.add_intrinsics(snapshot, Namespace::Global);
        self.add_names(
            hlslc_sema::collect_built_in_names(false).iter().map(String::as_str),
            CompletionItemKind::STRUCT,
        );
        self.add_names(intrinsics::STRUCTS.iter().map(|descriptor| descriptor.name), CompletionItemKind::STRUCT);
        self.add_names(["void", "vector", "matrix"], CompletionItemKind::STRUCT);
        self.add_names(["ResourceDescriptorHeap", "SamplerDescriptorHeap"], CompletionItemKind::VARIABLE);
        self.add_names(intrinsics::CONSTANTS.iter().map(|constant| constant.0), CompletionItemKind::CONSTANT);
        self.add_names(iter_keywords(&snapshot.analysis.unit.names), CompletionItemKind::KEYWORD);
    }

    /// Adds the methods or swizzles of `ty`. `prefix` is the part of the member that has been typed.
    fn add_built_in_members(&mut self, snapshot: &Snapshot, ty: Type, prefix: &str) {
        match snapshot.analysis.program.types.get_kind(ty) {
            TypeKind::Object(object) => {
                for name in intrinsics::iter_method_names(object.class) {
                    self.add_entity(snapshot, name, Referent::Method(object.class));
                }
            }
            TypeKind::Numeric(numeric) => {
                for (swizzle, length) in collect_swizzles(numeric.shape, prefix) {
                    let shape = if length == 1 { Shape::Scalar } else { Shape::Vector(length as u16) };
                    self.add_entity(
                        snapshot,
                        &swizzle,
                        Referent::Swizzle(Type::new(numeric.scalar.to_concrete(), shape)),
                    );
                }
            }
            _ => {}
        }
    }
}

/// Returns swizzles of `shape` with their component counts: the components, the runs such as `xyz`, and `prefix` with
/// each component appended.
fn collect_swizzles(shape: Shape, prefix: &str) -> Vec<(String, usize)> {
    let component_sets: Vec<Vec<String>> = match shape {
        Shape::Matrix(rows, columns) => {
            let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
            let zero_based = cells.clone().map(|(row, column)| format!("_m{row}{column}"));
            vec![zero_based.collect(), cells.map(|(row, column)| format!("_{}{}", row + 1, column + 1)).collect()]
        }
        _ => {
            let width = if shape.is_long_vector() { 0 } else { shape.count_components() as usize };
            let get_letters = |set: &str| set.chars().take(width).map(String::from).collect();
            vec![get_letters("xyzw"), get_letters("rgba")]
        }
    };
    let mut swizzles = Vec::new();
    for components in &component_sets {
        swizzles.extend(components.iter().map(|component| (component.clone(), 1)));
        if !shape.is_matrix() {
            swizzles.extend((2..=components.len()).map(|length| (components[..length].concat(), length)));
        }
        let typed = prefix.as_bytes().chunks(components[0].len());
        let length = typed.len();
        let is_valid = typed.into_iter().all(|chunk| components.iter().any(|component| component.as_bytes() == chunk));
        if is_valid && (1..=4).contains(&length) {
            swizzles.push((prefix.to_owned(), length));
            if length < 4 {
                swizzles.extend(components.iter().map(|component| (format!("{prefix}{component}"), length + 1)));
            }
        }
    }
    swizzles
}

pub fn complete_at(workspace: &mut Workspace, parameters: CompletionParams) -> RequestResult<Vec<CompletionItem>> {
    let position = parameters.text_document_position;
    let uri = &position.text_document.uri;
    let text = workspace.get_text(uri)?;
    let offset = text.to_offset(position.position);
    let line_start = text.get_line_range(text.find_line(offset)).start;
    if let Some((delimiter, path)) = parse_include_line(&text.as_str()[line_start..offset]) {
        return Ok(complete_include_path(&workspace.get_view(uri)?, delimiter, path, offset));
    }

    let word = find_word(text.as_str(), offset);
    let prefix = &text.as_str()[word.start..offset];
    // With the marker appended, its absence from the tokens shows that the cursor is in a comment or a number.
    let marked_text = [&text.as_str()[..word.start], COMPLETION_MARKER].concat();
    let mut tokens = tokenize(&marked_text);
    let marker = tokens.pop().filter(|token| token.text == COMPLETION_MARKER);
    let is_in_string =
        tokens.iter().rev().take_while(|token| token.range.start >= line_start).any(|token| token.text == "\"");
    let mut list = ItemList::default();
    let Some(marker) = marker else { return Ok(list.items) };
    let previous_kind = tokens.last().map(|token| token.kind);
    let is_triggered = parameters.context.is_some_and(|context| context.trigger_character.is_some());
    if is_in_string || prefix.starts_with(|character: char| character.is_ascii_digit()) {
        return Ok(list.items);
    } else if marker.is_in_directive && previous_kind == Some(Kind::Hash) {
        list.add_names(DIRECTIVES, CompletionItemKind::KEYWORD);
    } else if marker.is_in_directive {
        list.add_macros(&workspace.get_view(uri)?.snapshot);
    } else if expects_semantic(&tokens) {
        list.add_names(SystemValue::ALL.iter().map(|value| value.name()), CompletionItemKind::PROPERTY);
        list.add_names(COLON_ANNOTATIONS, CompletionItemKind::PROPERTY);
    } else if let Some(qualifier) = find_attribute_qualifier(&tokens) {
        let names = hlslc_sema::iter_attribute_names().filter_map(|name| name.strip_prefix(qualifier));
        list.add_names(names, CompletionItemKind::PROPERTY);
    } else if !is_triggered || matches!(previous_kind, Some(Kind::Dot | Kind::ColonColon)) {
        add_visible_names(&mut list, workspace, uri, word, prefix, tokens.last())?;
    }
    Ok(list.items)
}

fn add_visible_names(
    list: &mut ItemList,
    workspace: &mut Workspace,
    uri: &Uri,
    word: Range<usize>,
    prefix: &str,
    previous: Option<&RawToken>,
) -> RequestResult<()> {
    let configuration = workspace.get_configuration(uri)?;
    let text = Arc::new(workspace.get_text(uri)?.with_replacement(word, COMPLETION_MARKER));
    let mut buffers = workspace.buffers.clone();
    buffers.insert(workspace.get_document(uri)?.key.clone(), Buffer { uri: None, text });
    let snapshot = workspace.analyze_buffers(configuration, &buffers, Some(COMPLETION_MARKER))?;
    let Some(candidates) = &snapshot.analysis.index.completion else {
        // The marker is a declared name, a member of an invalid expression, or in code that was skipped.
        let is_keyword =
            |token: &RawToken| iter_keywords(&snapshot.analysis.unit.names).any(|keyword| keyword == token.text);
        let is_restricted = |token: &RawToken| match token.kind {
            Kind::Name => !token.is_in_directive && !is_keyword(token),
            kind => matches!(kind, Kind::Dot | Kind::ColonColon),
        };
        if !previous.is_some_and(is_restricted) {
            list.add_unqualified_built_ins(&snapshot);
        }
        return Ok(());
    };
    for &(name, referent) in &candidates.entries {
        list.add_entity(&snapshot, snapshot.get_name(name), referent);
    }
    match candidates.context {
        NameContext::Unqualified => list.add_unqualified_built_ins(&snapshot),
        NameContext::Qualified(hlslc_support::sym::VK) => list.add_intrinsics(&snapshot, Namespace::Vk),
        NameContext::Qualified(_) => {}
        NameContext::Member(ty) => list.add_built_in_members(&snapshot, ty, prefix),
    }
    Ok(())
}

/// Returns whether `tokens` end with the colon after a declarator.
fn expects_semantic(tokens: &[RawToken]) -> bool {
    let is_in_statement =
        |token: &&RawToken| !matches!(token.kind, Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace);
    let has_other_colon =
        |token: &RawToken| matches!(token.text, "?" | "case" | "default" | "struct" | "class" | "enum");
    tokens.last().is_some_and(|token| token.kind == Kind::Colon)
        && !tokens.iter().rev().take_while(is_in_statement).any(has_other_colon)
}

/// If `tokens` end at the start of an attribute name, returns the namespace prefix that has been typed.
fn find_attribute_qualifier(tokens: &[RawToken]) -> Option<&'static str> {
    let (tokens, qualifier) = match tokens {
        [rest @ .., RawToken { text: "vk", .. }, RawToken { kind: Kind::ColonColon, .. }] => (rest, "vk::"),
        _ => (tokens, ""),
    };
    let (bracket, tokens) = tokens.split_last()?;
    let starts_attribute = tokens.last().is_none_or(|token| {
        token.is_in_directive || matches!(token.text, ";" | "{" | "}" | "[" | "(" | "," | "else" | "struct")
    });
    if bracket.kind == Kind::OpenBracket && starts_attribute { Some(qualifier) } else { None }
}

/// Lists the files and directories that can continue `path`, the part of an `#include` operand before `offset`.
fn complete_include_path(view: &View, delimiter: char, path: &str, offset: usize) -> Vec<CompletionItem> {
    let mut list = ItemList::default();
    if path.contains(['"', '>']) {
        return list.items;
    }
    let (subdirectory, partial_name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |separator| separator + 1));
    let configuration = &view.snapshot.configuration;
    let mut directories: Vec<_> =
        configuration.options.include_folders.iter().map(|directory| configuration.directory.join(directory)).collect();
    if delimiter == '"' {
        directories.splice(0..0, view.file.path.parent().map(Into::into));
    }
    for directory in directories {
        let entries = std::fs::read_dir(directory.join(subdirectory.replace('\\', "/"))).into_iter().flatten();
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() && !name.starts_with('.') {
                list.add_item(&format!("{name}/"), CompletionItemKind::FOLDER, None);
            } else if has_extension(&path, &HEADER_EXTENSIONS) || has_extension(&path, &SHADER_EXTENSIONS) {
                list.add_item(&name, CompletionItemKind::FILE, None);
            }
        }
    }
    let range = view.file.get_text().to_range(offset - partial_name.len()..offset);
    for item in &mut list.items {
        item.text_edit = Some(CompletionTextEdit::Edit(TextEdit::new(range, item.label.clone())));
    }
    list.items
}
