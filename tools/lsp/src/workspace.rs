//! The open documents, and the cached analysis and compile of each.

use crate::configuration::{Configuration, Permutations, Settings};
use crate::error::{RequestError, RequestResult};
use crate::files::{Buffer, Buffers, FileKey, Overlay, convert_uri_to_path};
use crate::project::{Project, SHADER_EXTENSIONS, has_extension};
use crate::snapshot::{Snapshot, SourceFile};
use crate::text::{Encoding, IndexedText};
use hlslc_driver::jobs::read_text;
use hlslc_driver::reflect::Reflection;
use hlslc_driver::{Compiler, Diagnostic, Emit, Options, Profile, Severity, Source, Stage};
use lsp_types::{TextDocumentContentChangeEvent, Uri};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Maximum number of permutations of one shader, and of all shaders, that are analyzed to find one with a header.
const MAX_ATTEMPTS_PER_INCLUDER: usize = 8;
const MAX_INCLUDER_ATTEMPTS: usize = 32;
/// The entry point that is added to a shader without a job, to obtain its buffer layouts.
const PROBE_ENTRY: &str = "hlslc_layout_probe";

/// A shader and the index of one of its configurations.
#[derive(Clone, PartialEq)]
pub struct Selection {
    pub shader: PathBuf,
    pub index: usize,
}

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub path: PathBuf,
    pub key: FileKey,
    /// The configuration that the user has chosen.
    chosen: Option<Selection>,
    /// The configuration of `snapshot`.
    pub selection: Option<Selection>,
    snapshot: Option<Rc<Snapshot>>,
    /// The diagnostics of a complete compile of `snapshot`.
    pub compile_diagnostics: Option<Vec<Diagnostic>>,
    /// The result of the latest successful compile. It outlives edits that cause errors.
    pub reflection: Option<Reflection>,
    /// Whether `reflection` describes the current text and flags.
    pub is_reflection_current: bool,
}

/// An open document within the analysis of a shader.
pub struct View {
    pub snapshot: Rc<Snapshot>,
    pub file: Rc<SourceFile>,
}

#[derive(Default)]
pub struct Workspace {
    pub project: Project,
    pub settings: Settings,
    pub encoding: Encoding,
    pub buffers: Buffers,
    /// Keyed by URI.
    documents: BTreeMap<String, Document>,
    compiler: Compiler,
}

impl Document {
    fn invalidate(&mut self) {
        self.snapshot = None;
        self.compile_diagnostics = None;
        self.is_reflection_current = false;
    }
}

impl Workspace {
    pub fn get_document(&mut self, uri: &Uri) -> RequestResult<&mut Document> {
        self.documents.get_mut(uri.as_str()).ok_or_else(|| RequestError::DocumentNotOpen(uri.to_string()))
    }

    pub fn iter_documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.values()
    }

    /// Returns the documents that have no current analysis.
    pub fn collect_invalidated_uris(&self) -> Vec<Uri> {
        let invalidated = self.iter_documents().filter(|document| document.snapshot.is_none());
        invalidated.map(|document| document.uri.clone()).collect()
    }

    pub fn open_document(&mut self, uri: Uri, version: i32, text: String) {
        // A document such as `untitled:1` is treated as a file in the workspace root.
        let path = convert_uri_to_path(&uri).unwrap_or_else(|| {
            let root = self.project.roots.first().cloned().unwrap_or_else(|| "/".into());
            root.join(utf8_percent_encode(uri.as_str(), NON_ALPHANUMERIC).to_string())
        });
        let key = FileKey::new(&path);
        let text = Arc::new(IndexedText::new(text, self.encoding));
        self.buffers.insert(key.clone(), Buffer { uri: Some(uri.as_str().into()), text });
        self.project.add_file(path.clone());
        let document = Document {
            uri,
            version,
            path,
            key,
            chosen: None,
            selection: None,
            snapshot: None,
            compile_diagnostics: None,
            reflection: None,
            is_reflection_current: false,
        };
        self.documents.insert(document.uri.to_string(), document);
        self.invalidate_all();
    }

    pub fn change_document(
        &mut self,
        uri: &Uri,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) -> RequestResult<()> {
        let document = self.get_document(uri)?;
        document.version = version;
        let key = document.key.clone();
        let buffer = self.buffers.get_mut(&key).ok_or_else(|| RequestError::DocumentNotOpen(uri.to_string()))?;
        for change in changes {
            let range = change.range.map_or(0..buffer.text.as_str().len(), |range| buffer.text.to_byte_range(range));
            buffer.text = Arc::new(buffer.text.with_replacement(range, &change.text));
        }
        for document in self.documents.values_mut() {
            if document.snapshot.as_ref().is_some_and(|snapshot| snapshot.find_file(&key).is_some()) {
                document.invalidate();
            }
        }
        Ok(())
    }

    pub fn close_document(&mut self, uri: &Uri) {
        // Two URIs can name one file.
        if let Some(closed) = self.documents.remove(uri.as_str())
            && self.iter_documents().all(|document| document.key != closed.key)
        {
            self.buffers.remove(&closed.key);
        }
        self.invalidate_all();
    }

    /// Discards every analysis, because files or settings have changed.
    pub fn invalidate_all(&mut self) {
        for document in self.documents.values_mut() {
            document.invalidate();
            document.selection = document.chosen.clone();
        }
    }

    pub fn choose_configuration(&mut self, uri: &Uri, selection: Selection) -> RequestResult<()> {
        let document = self.get_document(uri)?;
        document.invalidate();
        document.reflection = None;
        document.chosen = Some(selection.clone());
        document.selection = Some(selection);
        Ok(())
    }

    pub fn get_permutations(&self, shader: &Path) -> Permutations {
        Permutations::new(shader, &self.project, &self.settings, &self.buffers)
    }

    pub fn analyze(&self, configuration: Configuration) -> RequestResult<Snapshot> {
        self.analyze_buffers(configuration, &self.buffers, None)
    }

    /// Analyzes `configuration` with `buffers` in place of the open documents.
    pub fn analyze_buffers(
        &self,
        mut configuration: Configuration,
        buffers: &Buffers,
        completion_marker: Option<&str>,
    ) -> RequestResult<Snapshot> {
        // An editor needs physical locations, and the type checker regardless of the job's output.
        configuration.options.ignore_line_directives = true;
        configuration.options.emit = Emit::Binary;
        configuration.options.profile.get_or_insert(Profile::new(Stage::Library, 8));
        Snapshot::new(&self.compiler, configuration, buffers, self.encoding, completion_marker)
    }

    /// Returns the shaders that may include the file at `path`: first those with a job.
    pub fn find_including_shaders(&mut self, path: &Path) -> Vec<(PathBuf, Permutations)> {
        let mut includers = self.project.find_includers(path);
        // An open document may include `path` in unsaved text, or through a macro.
        let key = FileKey::new(path);
        for document in self.documents.values().filter(|document| document.key != key) {
            let includes_path = document.snapshot.as_ref().is_none_or(|snapshot| snapshot.find_file(&key).is_some());
            if includes_path && !includers.contains(&document.path) {
                includers.push(document.path.clone());
            }
        }
        let mut shaders: Vec<_> = includers.into_iter().map(|path| (self.get_permutations(&path), path)).collect();
        shaders.retain(|(permutations, path)| permutations.has_jobs() || has_extension(path, &SHADER_EXTENSIONS));
        let is_open = |path: &PathBuf| self.iter_documents().any(|document| document.path == *path);
        shaders.sort_by_key(|(permutations, path)| (!permutations.has_jobs(), !is_open(path)));
        shaders.into_iter().map(|(permutations, path)| (path, permutations)).collect()
    }

    /// Returns the configuration of the latest analysis of the document `uri`, without updating the analysis.
    pub fn get_configuration(&mut self, uri: &Uri) -> RequestResult<Configuration> {
        match self.get_document(uri)?.selection.clone() {
            Some(Selection { shader, index }) => Ok(self.get_permutations(&shader).get_configuration(index)),
            None => Ok(self.get_view(uri)?.snapshot.configuration.clone()),
        }
    }

    pub fn get_text(&mut self, uri: &Uri) -> RequestResult<Arc<IndexedText>> {
        let key = self.get_document(uri)?.key.clone();
        Ok(self.buffers[&key].text.clone())
    }

    /// Returns the document `uri` within its current analysis.
    pub fn get_view(&mut self, uri: &Uri) -> RequestResult<View> {
        if self.get_document(uri)?.snapshot.is_none() {
            let (selection, snapshot) = self.select_and_analyze(uri)?;
            let document = self.get_document(uri)?;
            document.selection = Some(selection);
            document.snapshot = Some(Rc::new(snapshot));
        }
        let document = self.get_document(uri)?;
        let snapshot = document.snapshot.clone().expect("the snapshot was created above");
        let file = snapshot.find_file(&document.key).cloned();
        Ok(View { file: file.ok_or_else(|| RequestError::DocumentNotOpen(uri.to_string()))?, snapshot })
    }

    fn select_and_analyze(&mut self, uri: &Uri) -> RequestResult<(Selection, Snapshot)> {
        let document = self.get_document(uri)?;
        let key = document.key.clone();
        let path = document.path.clone();
        let previous = document.selection.clone();
        let is_chosen = previous == document.chosen;
        let local_permutations = self.get_permutations(&path);
        let try_configuration = |workspace: &Self, shader: &Path, permutations: &Permutations, index| {
            let snapshot = workspace.analyze(permutations.get_configuration(index)).ok()?;
            snapshot.find_file(&key)?;
            Some((Selection { shader: shader.to_owned(), index }, snapshot))
        };
        if let Some(Selection { shader, index }) = previous
            && (is_chosen || !local_permutations.has_jobs())
            && let Some(result) = try_configuration(self, &shader, &self.get_permutations(&shader), index)
        {
            return Ok(result);
        }
        if !local_permutations.has_jobs() {
            let shaders = self.find_including_shaders(&path);
            let attempts = shaders.iter().flat_map(|(shader, permutations)| {
                let count = permutations.count_configurations().min(MAX_ATTEMPTS_PER_INCLUDER);
                (0..count).map(move |index| (shader, permutations, index))
            });
            for (shader, permutations, index) in attempts.take(MAX_INCLUDER_ATTEMPTS) {
                if let Some(result) = try_configuration(self, shader, permutations, index) {
                    return Ok(result);
                }
            }
        }
        Ok((Selection { shader: path, index: 0 }, self.analyze(local_permutations.get_configuration(0))?))
    }

    /// Compiles the shader of the document `uri` completely, unless that is done or its analysis has errors.
    pub fn compile_document(&mut self, uri: &Uri) -> RequestResult<()> {
        let View { snapshot, .. } = self.get_view(uri)?;
        let has_errors = snapshot.analysis.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        if has_errors || self.get_document(uri)?.compile_diagnostics.is_some() {
            return Ok(());
        }
        let Configuration { directory, input, options, is_job, .. } = &snapshot.configuration;
        let overlay = Overlay { directory, buffers: &self.buffers };
        let mut options = Options { reflect: true, ..options.clone() };
        let mut source = Source::path(input);
        if !is_job {
            let text = read_text(&overlay, input.as_ref()).unwrap_or_default();
            source = Source::text(input, format!("{text}\n\n[numthreads(1, 1, 1)] void {PROBE_ENTRY}() {{}}\n"));
            options.profile = options.profile.map(|profile| Profile::new(Stage::Compute, profile.minor));
            options.entry = PROBE_ENTRY.into();
            options.keep_unused_resources = true;
        }
        let (diagnostics, reflection) = match self.compiler.session_with_files(&overlay).compile(source, &options) {
            Ok(output) => (output.warnings, output.reflection),
            Err(error) => (error.diagnostics, None),
        };
        let document = self.get_document(uri)?;
        document.compile_diagnostics = Some(if *is_job { diagnostics } else { snapshot.analysis.diagnostics.clone() });
        document.is_reflection_current = reflection.is_some();
        document.reflection = reflection.or(document.reflection.take());
        Ok(())
    }
}
