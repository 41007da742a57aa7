//! Go to definition, and the search for references across shaders and permutations.

use crate::error::{RequestError, RequestResult};
use crate::files::FileKey;
use crate::snapshot::{Occurrence, Snapshot, SourceFile};
use crate::tokens::{find_word, tokenize};
use crate::workspace::{View, Workspace};
use hlslc_sema::index::{Referent, Role};
use hlslc_support::{Map, Set, Span};
use lsp_types::{GotoDefinitionParams, Location, ReferenceParams, TextDocumentPositionParams};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

/// The file and byte offset of a name. Unlike a span, it is the same in every analysis.
type Site = (FileKey, usize);

/// The occurrences of the name at a position.
pub struct Target {
    pub view: View,
    pub word: Range<usize>,
    /// The occurrences that have a declaration in the source, with the most specific role.
    pub occurrences: Vec<Occurrence>,
}

impl Target {
    pub fn new(workspace: &mut Workspace, position: &TextDocumentPositionParams) -> RequestResult<Self> {
        let view = workspace.get_view(&position.text_document.uri)?;
        let text = view.file.get_text();
        let word = find_word(text.as_str(), text.to_offset(position.position));
        let mut occurrences = view.snapshot.find_occurrences_at(&view.file, word.clone());
        if occurrences.iter().any(|occurrence| occurrence.role != Role::Candidate) {
            occurrences.retain(|occurrence| occurrence.role != Role::Candidate);
        }
        occurrences.retain(|occurrence| occurrence.declaration != Span::NONE);
        Ok(Self { view, word, occurrences })
    }

    pub fn get_name(&self) -> &str {
        &self.view.file.get_text().as_str()[self.word.clone()]
    }
}

fn to_word_location(file: &SourceFile, offset: usize) -> Option<Location> {
    file.to_location(offset..find_word(file.get_text().as_str(), offset).end)
}

pub fn find_definitions(workspace: &mut Workspace, parameters: GotoDefinitionParams) -> RequestResult<Vec<Location>> {
    let position = parameters.text_document_position_params;
    let Target { view: View { snapshot, file }, occurrences, .. } = Target::new(workspace, &position)?;
    let is_on_line = |span| {
        let offset = snapshot.find_offset_in_file(span, &file.key);
        offset.is_some_and(|offset| file.get_text().find_line(offset) == position.position.line as usize)
    };
    if occurrences.is_empty() {
        let include = snapshot.get_macros().includes.iter().find(|include| is_on_line(include.0));
        return Ok(include
            .and_then(|include| snapshot.find_file_by_name(&include.1)?.to_location(0..0))
            .into_iter()
            .collect());
    }
    let program = &snapshot.analysis.program;
    let mut locations = Vec::new();
    let mut seen_spans = Set::default();
    for occurrence in occurrences {
        // The first declaration of a function or a struct may be a forward declaration.
        let span = match occurrence.referent {
            Some(Referent::Function(function)) => program.functions[function].result.span,
            Some(Referent::Type(ty)) => {
                let record = program.types.get_record(ty).map(|record| &program.records[record]);
                let is_named =
                    |record: &&hlslc_sema::Record| record.name == occurrence.symbol && record.span != Span::NONE;
                record.filter(is_named).map_or(occurrence.declaration, |record| record.span)
            }
            _ => occurrence.declaration,
        };
        if seen_spans.insert(span) {
            locations.extend(snapshot.locate_span(span).and_then(|(file, offset)| to_word_location(file, offset)));
        }
    }
    Ok(locations)
}

pub fn find_references(workspace: &mut Workspace, parameters: ReferenceParams) -> RequestResult<Vec<Location>> {
    let target = Target::new(workspace, &parameters.text_document_position)?;
    let references = match search_references(workspace, &target) {
        Err(RequestError::NoDeclaredName) => return Ok(Vec::new()),
        result => result?.references,
    };
    let is_requested =
        |reference: &&ResolvedReference| parameters.context.include_declaration || !reference.is_declaration;
    Ok(references
        .iter()
        .filter(is_requested)
        .filter_map(|reference| to_word_location(&reference.file, reference.offset))
        .collect())
}

pub struct ResolvedReference {
    pub file: Rc<SourceFile>,
    pub offset: usize,
    is_declaration: bool,
}

pub struct SearchResult {
    /// Sorted by file and offset.
    pub references: Vec<ResolvedReference>,
    /// The number of identifiers with the same spelling that every searched permutation excludes.
    pub inactive_count: usize,
}

/// The occurrences of one spelling in several analyses, each linked to its declaration.
#[derive(Default)]
struct ReferenceGraph {
    nodes: BTreeMap<Site, ResolvedReference>,
    edges: Map<Site, Set<Site>>,
    /// For each file, the offsets of the name that have been inactive in every analysis so far.
    inactive_offsets: Map<FileKey, Set<usize>>,
}

impl ReferenceGraph {
    fn add_snapshot(&mut self, snapshot: &Snapshot, name: &str) {
        let occurrences: Vec<_> = snapshot.iter_occurrences_of(name).collect();
        let is_resolved = |occurrence: &&Occurrence| occurrence.role != Role::Candidate;
        let resolved_spans: Set<Span> =
            occurrences.iter().filter(is_resolved).map(|occurrence| occurrence.span).collect();
        for occurrence in &occurrences {
            if (is_resolved(&occurrence) || !resolved_spans.contains(&occurrence.span))
                && let Some(site) = self.add_node(snapshot, occurrence.span, occurrence.role == Role::Declaration)
                && let Some(declaration) = self.add_node(snapshot, occurrence.declaration, true)
            {
                self.edges.entry(site.clone()).or_default().insert(declaration.clone());
                self.edges.entry(declaration).or_default().insert(site);
            }
        }
        for file in snapshot.iter_files() {
            let mut offsets = Set::default();
            for range in snapshot.iter_inactive_ranges(file) {
                let text = &file.source.original()[range.clone()];
                if text.contains(name) {
                    let tokens = tokenize(text).into_iter().filter(|token| token.text == name);
                    offsets.extend(tokens.map(|token| range.start + token.range.start));
                }
            }
            let entry = self.inactive_offsets.entry(file.key.clone());
            entry.and_modify(|old| old.retain(|offset| offsets.contains(offset))).or_insert(offsets);
        }
    }

    fn add_node(&mut self, snapshot: &Snapshot, span: Span, is_declaration: bool) -> Option<Site> {
        let (file, offset) = snapshot.locate_span(span)?;
        let site = (file.key.clone(), offset);
        let node =
            self.nodes.entry(site.clone()).or_insert(ResolvedReference { file: file.clone(), offset, is_declaration });
        node.is_declaration |= is_declaration;
        Some(site)
    }

    fn has_inactive_offsets(&self, snapshot: &Snapshot) -> bool {
        snapshot.iter_files().any(|file| !self.inactive_offsets[&file.key].is_empty())
    }

    /// Returns the sites that are linked to `start`. A name in a macro or a template links every entity that it denotes.
    fn collect_connected_sites(&self, start: Site) -> BTreeSet<Site> {
        let mut connected = BTreeSet::new();
        let mut worklist = vec![start];
        while let Some(site) = worklist.pop() {
            if connected.insert(site.clone()) {
                worklist.extend(self.edges.get(&site).into_iter().flatten().cloned());
            }
        }
        connected
    }
}

/// Finds the references to `target` in every shader that includes its declaration.
pub fn search_references(workspace: &mut Workspace, target: &Target) -> RequestResult<SearchResult> {
    let View { snapshot, file } = &target.view;
    let name = target.get_name();
    let first = target.occurrences.first().ok_or(RequestError::NoDeclaredName)?;
    let (declaring_file, _) = snapshot.locate_span(first.declaration).ok_or(RequestError::NoDeclaredName)?;
    let mut graph = ReferenceGraph::default();
    graph.add_snapshot(snapshot, name);

    let mut shaders = Vec::new();
    let is_local = matches!(first.referent, Some(Referent::Local(_)));
    if !is_local || graph.has_inactive_offsets(snapshot) {
        let local_permutations = workspace.get_permutations(&declaring_file.path);
        shaders = workspace.find_including_shaders(&declaring_file.path);
        shaders.push((declaring_file.path.clone(), local_permutations));
    }
    for (_, permutations) in shaders {
        for index in 0..permutations.count_configurations() {
            let Ok(other) = workspace.analyze(permutations.get_configuration(index)) else { continue };
            graph.add_snapshot(&other, name);
            // Another permutation matters only if it can activate more occurrences.
            if other.find_file(&declaring_file.key).is_some() && !graph.has_inactive_offsets(&other) {
                break;
            }
        }
    }
    let sites = graph.collect_connected_sites((file.key.clone(), target.word.start));
    let referencing_files: Set<&FileKey> = sites.iter().map(|site| &site.0).collect();
    let inactive_offsets =
        graph.inactive_offsets.iter().filter(|(key, _)| !is_local || referencing_files.contains(key));
    let inactive_count = inactive_offsets.map(|(_, offsets)| offsets.len()).sum();
    Ok(SearchResult { references: sites.iter().filter_map(|site| graph.nodes.remove(site)).collect(), inactive_count })
}
