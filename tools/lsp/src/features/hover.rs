//! Hover: a declaration with its value, expansion, buffer offset or binding.

use crate::error::RequestResult;
use crate::snapshot::{Occurrence, Snapshot};
use crate::tokens::{find_word, get_depth_change};
use crate::workspace::{View, Workspace};
use hlslc_driver::reflect::{Binding, Layout, Member, Reflection, Shape, Target};
use hlslc_preprocess::{Kind, Token, format_tokens, iter_raw_tokens};
use hlslc_sema::Storage;
use hlslc_sema::index::Referent;
use hlslc_support::Span;
use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

/// Maximum number of tokens shown of a macro expansion.
const MAX_EXPANSION_TOKENS: usize = 500;
const MAX_COMMENT_LINES: usize = 20;

pub fn build_hover(workspace: &mut Workspace, parameters: HoverParams) -> RequestResult<Option<Hover>> {
    let position = parameters.text_document_position_params;
    let uri = &position.text_document.uri;
    let View { snapshot, file } = workspace.get_view(uri)?;
    let text = file.get_text();
    let word = find_word(text.as_str(), text.to_offset(position.position));
    let Some(&occurrence) = snapshot.find_occurrences_at(&file, word.clone()).first() else { return Ok(None) };
    let comment = read_leading_comment(&snapshot, occurrence.declaration);
    let mut sections = Vec::new();
    match occurrence.referent {
        Some(referent) => {
            let name = snapshot.get_name(occurrence.symbol);
            let declaration = snapshot.format_declaration(name, occurrence.declaration, referent);
            sections.push(format_code_block(&(comment + &declaration)));
            if matches!(referent, Referent::Global(_) | Referent::Field(..) | Referent::Buffer(_)) {
                workspace.compile_document(uri)?;
                let document = workspace.get_document(uri)?;
                if let Some(reflection) = &document.reflection {
                    let suffix = if document.is_reflection_current { "" } else { " (at the last successful compile)" };
                    sections.extend(
                        describe_storage(&snapshot, reflection, referent).into_iter().map(|line| line + suffix),
                    );
                }
            }
        }
        None => {
            let definition = snapshot.get_macros().definitions.get(&occurrence.declaration);
            sections.extend(
                definition.map(|definition| format_code_block(&format!("{comment}#define {}", definition.text))),
            );
            let is_function_like = definition.is_some_and(|definition| definition.parameters.is_some());
            let expansion = format_expansion(&snapshot, occurrence, is_function_like);
            sections.extend(expansion.map(|expansion| format!("Expands to\n{}", format_code_block(&expansion))));
        }
    }
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: sections.join("\n\n") });
    Ok(Some(Hover { contents, range: Some(text.to_range(word)) }))
}

/// Formats `code` as Markdown, with a fence that `code` cannot close.
fn format_code_block(code: &str) -> String {
    let max_run_length = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(max_run_length + 1));
    format!("{fence}hlsl\n{code}\n{fence}")
}

/// Returns the `//` comment lines directly above `declaration`, each with a newline.
fn read_leading_comment(snapshot: &Snapshot, declaration: Span) -> String {
    let Some((file, offset)) = snapshot.locate_span(declaration) else { return String::new() };
    let text = file.get_text();
    let earlier_lines = (0..text.find_line(offset)).rev().map(|line| text.as_str()[text.get_line_range(line)].trim());
    let is_documentation = |line: &&str| line.starts_with("//") && !line.contains("hlslc:");
    let lines: Vec<_> = earlier_lines.take(MAX_COMMENT_LINES).take_while(is_documentation).collect();
    lines.into_iter().rev().flat_map(|line| [line, "\n"]).collect()
}

/// Returns the preprocessed tokens of the macro invocation `occurrence`, or `None` if it has none of its own.
fn format_expansion(snapshot: &Snapshot, occurrence: Occurrence, is_function_like: bool) -> Option<String> {
    let unit = &snapshot.analysis.unit;
    if unit.map.find_expansion(occurrence.span).is_some() || occurrence.span == occurrence.declaration {
        return None;
    }
    let (file, offset) = unit.map.find_file_offset(occurrence.span)?;
    let source = &unit.map.files[file].text;
    let mut end = source.to_original_offset(offset);
    if is_function_like {
        let mut depth = 0;
        let is_last = |(kind, _): &(Kind, _)| {
            depth += get_depth_change(*kind);
            depth == 0 && *kind != Kind::Newline
        };
        end = iter_raw_tokens(source, offset).skip(1).find(is_last)?.1.start;
    }
    let is_in_invocation = |token: &&Token| {
        unit.map.find_file_offset(token.span).is_some_and(|(token_file, token_offset)| {
            token_file == file && token_offset >= offset && source.to_original_offset(token_offset) <= end
        })
    };
    let tokens = unit.tokens.iter().filter(is_in_invocation).filter(|token| token.kind != Kind::End);
    let tokens: Vec<_> = tokens.take(MAX_EXPANSION_TOKENS).copied().collect();
    let ellipsis = if tokens.len() == MAX_EXPANSION_TOKENS { " …" } else { "" };
    if tokens.is_empty() { None } else { Some(format_tokens(&tokens, &unit.names) + ellipsis) }
}

/// Returns a line for the binding of `referent`, and for its offset in each buffer that contains it.
fn describe_storage(snapshot: &Snapshot, reflection: &Reflection, referent: Referent) -> Vec<String> {
    let program = &snapshot.analysis.program;
    let bindings = reflection.bindings.iter().filter_map(|binding| Some((&binding.name, binding.element.as_ref()?)));
    let blocks = reflection.push_constants.iter().chain(&reflection.shader_records);
    let buffers = bindings.chain(blocks.map(|block| (&block.name, &block.layout)));
    let describe_binding = |name| reflection.binding(name).map(|binding| format_binding(binding, reflection.target));
    let mut lines = Vec::new();
    match referent {
        Referent::Buffer(buffer) => lines.extend(describe_binding(snapshot.get_name(program.buffers[buffer].name))),
        Referent::Global(global) => {
            let global = &program.globals[global];
            let name = snapshot.get_name(global.variable.name);
            let buffer_name =
                global.buffer.map_or("$Globals", |buffer| snapshot.get_name(program.buffers[buffer].name));
            if global.storage == Storage::Resource {
                let qualified_name =
                    program.format_qualified_name(global.scope, global.variable.name, &snapshot.analysis.unit.names);
                let binding = reflection.binding(&qualified_name).or(reflection.binding(name));
                lines.extend(binding.map(|binding| format_binding(binding, reflection.target)));
            } else if global.storage == Storage::Uniform
                && let Some(Layout { shape: Shape::Struct { members, .. }, .. }) =
                    reflection.binding(buffer_name).and_then(|binding| binding.element.as_ref())
            {
                lines.extend(format_member(members, name, &format!("`{buffer_name}`")));
            }
        }
        Referent::Field(record, index) => {
            let record = &program.records[record];
            let name = snapshot.get_name(record.fields[index as usize].variable.name);
            let type_name = snapshot.format_type(record.ty);
            for (buffer_name, layout) in buffers {
                if let Some(members) = find_struct_members(layout, [&type_name, snapshot.get_name(record.name)]) {
                    lines.extend(format_member(members, name, &format!("`{type_name}` in `{buffer_name}`")));
                }
            }
        }
        _ => {}
    }
    lines
}

fn format_binding(binding: &Binding, target: Target) -> String {
    let mut text = match (binding.slot, target) {
        (None, _) => "No binding: the entry point does not use it".to_owned(),
        (Some(slot), Target::Spirv) => format!("Descriptor set {}, binding {}", slot.set, slot.binding),
        (Some(slot), Target::Dxil) => {
            format!("Register {}{}, space {}", binding.register_class(), slot.binding, slot.set)
        }
    };
    match (binding.stride, &binding.element) {
        (Some(stride), _) => text += &format!("; stride {stride} bytes"),
        (None, Some(layout)) if matches!(layout.shape, Shape::Struct { .. }) => {
            text += &format!("; size {} bytes", layout.size)
        }
        _ => {}
    }
    text
}

/// Finds the first struct in `layout` that has one of `type_names`.
fn find_struct_members<'a>(layout: &'a Layout, type_names: [&str; 2]) -> Option<&'a [Member]> {
    match &layout.shape {
        Shape::Struct { name, members } if type_names.contains(&name.as_str()) => Some(members),
        Shape::Struct { members, .. } => {
            members.iter().find_map(|member| find_struct_members(&member.layout, type_names))
        }
        Shape::Array { element, .. } => find_struct_members(element, type_names),
        _ => None,
    }
}

fn format_member(members: &[Member], name: &str, container: &str) -> Option<String> {
    members.iter().find_map(|member| {
        let size = match member.bit_fields.iter().find(|field| field.name == name) {
            Some(field) => format!("{} bits from bit {}", field.bits, field.first_bit),
            None if member.name == name => format!("size {} bytes", member.layout.size),
            None => return None,
        };
        Some(format!("Offset {} of {container}; {size}", member.offset))
    })
}
