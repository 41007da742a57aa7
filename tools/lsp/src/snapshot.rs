//! The analysis of one configuration of a shader, with the conversions from its spans to document locations.

use crate::configuration::Configuration;
use crate::error::{RequestError, RequestResult};
use crate::files::{Buffers, FileKey, Overlay, convert_path_to_uri};
use crate::text::{Encoding, IndexedText};
use hlslc_driver::analysis::{Analysis, analyze_source};
use hlslc_driver::{Compiler, Source, normalize_path};
use hlslc_preprocess::MacroIndex;
use hlslc_sema::index::{Referent, Role};
use hlslc_support::{FileId, Map, SourceText, Span, Symbol};
use lsp_types::{Location, Uri};
use std::cell::OnceCell;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// A file that the analysis has read.
pub struct SourceFile {
    pub path: PathBuf,
    pub key: FileKey,
    pub source: Arc<SourceText>,
    /// The first inclusion of the file.
    pub id: FileId,
    open_uri: Option<Arc<str>>,
    indexed_text: OnceCell<Arc<IndexedText>>,
    encoding: Encoding,
}

impl SourceFile {
    pub fn get_text(&self) -> &Arc<IndexedText> {
        self.indexed_text.get_or_init(|| Arc::new(IndexedText::new(self.source.original().to_owned(), self.encoding)))
    }

    /// Returns `None` for a built-in header and for the `-D` flags.
    pub fn get_uri(&self) -> Option<Uri> {
        match &self.open_uri {
            Some(uri) => uri.parse().ok(),
            None if self.path.is_file() => convert_path_to_uri(&self.path),
            None => None,
        }
    }

    pub fn to_location(&self, bytes: Range<usize>) -> Option<Location> {
        Some(Location::new(self.get_uri()?, self.get_text().to_range(bytes)))
    }
}

/// A name in the source that refers to a macro or to a declared entity.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub symbol: Symbol,
    pub span: Span,
    /// [`Span::NONE`] for a built-in.
    pub declaration: Span,
    /// `None` for a macro.
    pub referent: Option<Referent>,
    pub role: Role,
}

pub struct Snapshot {
    pub configuration: Configuration,
    pub analysis: Analysis,
    /// Indexed by [`FileId`].
    files: Vec<Rc<SourceFile>>,
    files_by_name: Map<Arc<str>, Rc<SourceFile>>,
}

impl Snapshot {
    pub fn new(
        compiler: &Compiler,
        configuration: Configuration,
        buffers: &Buffers,
        encoding: Encoding,
        completion_marker: Option<&str>,
    ) -> RequestResult<Self> {
        let overlay = Overlay { directory: &configuration.directory, buffers };
        let session = compiler.session_with_files(&overlay);
        let source = Source::path(&configuration.input);
        let analysis = analyze_source(&session, &source, &configuration.options, completion_marker)
            .map_err(RequestError::Analysis)?;
        let mut files_by_name: Map<Arc<str>, Rc<SourceFile>> = Map::default();
        let mut files = Vec::new();
        for (id, file) in analysis.unit.map.files.iter() {
            let create_file = || {
                let path = configuration.directory.join(&*file.name);
                let key = FileKey::new(&path);
                let buffer = buffers.get(&key);
                Rc::new(SourceFile {
                    path: normalize_path(&path),
                    source: file.text.clone(),
                    id,
                    open_uri: buffer.and_then(|buffer| buffer.uri.clone()),
                    indexed_text: buffer.map_or_else(OnceCell::new, |buffer| buffer.text.clone().into()),
                    key,
                    encoding,
                })
            };
            files.push(files_by_name.entry(file.name.clone()).or_insert_with(create_file).clone());
        }
        Ok(Self { configuration, analysis, files, files_by_name })
    }

    pub fn get_file(&self, id: FileId) -> &Rc<SourceFile> {
        &self.files[id.index()]
    }

    pub fn find_file(&self, key: &FileKey) -> Option<&Rc<SourceFile>> {
        self.files.iter().find(|file| file.key == *key)
    }

    pub fn find_file_by_name(&self, name: &str) -> Option<&Rc<SourceFile>> {
        self.files_by_name.get(name)
    }

    pub fn get_name(&self, symbol: Symbol) -> &str {
        &self.analysis.unit.names[symbol]
    }

    pub fn get_macros(&self) -> &MacroIndex {
        self.analysis.unit.index.as_ref().expect("an analysis records the macro index")
    }

    /// Returns the file and the byte offset where the token at `span` is written.
    pub fn locate_span(&self, span: Span) -> Option<(&Rc<SourceFile>, usize)> {
        let map = &self.analysis.unit.map;
        let (id, offset) = map.find_file_offset(map.get_spelling_span(span))?;
        Some((self.get_file(id), map.files[id].text.to_original_offset(offset)))
    }

    /// Returns the byte offset of `span` if the token is written in the file `key`.
    pub fn find_offset_in_file(&self, span: Span, key: &FileKey) -> Option<usize> {
        let (file, offset) = self.locate_span(span)?;
        if file.key == *key { Some(offset) } else { None }
    }

    pub fn iter_occurrences(&self) -> impl Iterator<Item = Occurrence> {
        let macros = self.get_macros().references.iter().map(|reference| Occurrence {
            symbol: reference.name,
            span: reference.span,
            declaration: reference.definition,
            referent: None,
            role: if reference.span == reference.definition { Role::Declaration } else { Role::Use },
        });
        macros.chain(self.analysis.index.references.iter().map(|reference| Occurrence {
            symbol: reference.name.symbol,
            span: reference.name.span,
            declaration: reference.declaration,
            referent: Some(reference.referent),
            role: reference.role,
        }))
    }

    pub fn iter_occurrences_of(&self, name: &str) -> impl Iterator<Item = Occurrence> {
        let symbol = self.analysis.unit.names.iter_symbols().find(|&symbol| self.get_name(symbol) == name);
        self.iter_occurrences().filter(move |occurrence| Some(occurrence.symbol) == symbol)
    }

    /// Returns the occurrences of the identifier at `word` in `file`, most specific first.
    pub fn find_occurrences_at(&self, file: &SourceFile, word: Range<usize>) -> Vec<Occurrence> {
        let is_at_word =
            |occurrence: &Occurrence| self.find_offset_in_file(occurrence.span, &file.key) == Some(word.start);
        let mut occurrences: Vec<_> =
            self.iter_occurrences_of(&file.get_text().as_str()[word.clone()]).filter(is_at_word).collect();
        occurrences.sort_by_key(|occurrence| occurrence.role);
        occurrences
    }

    /// Iterates over the byte ranges of `file` that conditional directives exclude from its first inclusion.
    pub fn iter_inactive_ranges(&self, file: &SourceFile) -> impl Iterator<Item = Range<usize>> {
        self.get_macros().inactive_regions.iter().filter_map(|region| {
            let (id, start) = self.analysis.unit.map.find_file_offset(region.start)?;
            let end = start + (region.end.0 - region.start.0);
            (id == file.id).then(|| file.source.to_original_offset(start)..file.source.to_original_offset(end))
        })
    }

    /// Iterates over the files, each once.
    pub fn iter_files(&self) -> impl Iterator<Item = &Rc<SourceFile>> {
        self.files_by_name.values()
    }
}
