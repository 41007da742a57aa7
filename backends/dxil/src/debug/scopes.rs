//! Debug metadata for files, subprograms, lexical blocks and locations.

use super::{NULL, fields};
use crate::metadata::build_tuple;
use hlslc_ir::{self as ir, CallId, Module, Origin, SourceFunction};
use hlslc_llvm::{self as llvm, DebugKind, Field, Location, MetadataId};
use hlslc_support::{Map, SourceMap, Span};

const PROTOTYPED: u32 = 1 << 8;

/// A `DISubprogram` or `DILexicalBlock` record, and the `DIFile` record of its source file.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub record: MetadataId,
    file: MetadataId,
}

pub(super) struct Scopes<'a> {
    module: &'a Module,
    sources: &'a SourceMap,
    files: Map<&'a str, MetadataId>,
    /// Subprograms of inlined functions, keyed by index into `Module::source_functions`.
    inlined: Map<u32, Scope>,
    /// Lexical blocks, keyed by the enclosing scope and the block's number.
    blocks: Map<(MetadataId, u32), Scope>,
    /// The `DILocation` record of each inlined call site.
    calls: Map<CallId, MetadataId>,
    /// `DILexicalBlockFile` scopes for code outside its function's file, keyed by scope and file.
    lexical_block_files: Map<(MetadataId, MetadataId), MetadataId>,
    signature: MetadataId,
    /// The function that is currently being annotated.
    root: Option<Scope>,
    last_origin: Option<Origin>,
    pub subprograms: Vec<MetadataId>,
}

impl<'a> Scopes<'a> {
    pub fn new(module: &'a Module, llvm: &mut llvm::Module, sources: &'a SourceMap) -> Self {
        let no_result = build_tuple(llvm, [None]);
        Self {
            module,
            sources,
            calls: Map::default(),
            files: Map::default(),
            inlined: Map::default(),
            blocks: Map::default(),
            lexical_block_files: Map::default(),
            signature: llvm.add_debug_node(DebugKind::SubroutineType, false, &fields![0, no_result]),
            root: None,
            last_origin: None,
            subprograms: Vec::new(),
        }
    }

    pub fn get_file_record(&mut self, llvm: &mut llvm::Module, name: &'a str) -> MetadataId {
        *self.files.entry(name).or_insert_with(|| {
            let record = fields![llvm.add_metadata_string(name), NULL];
            llvm.add_debug_node(DebugKind::File, false, &record)
        })
    }

    /// Returns the file record, line and column of `span`.
    pub fn resolve_span(&mut self, llvm: &mut llvm::Module, span: Span) -> (MetadataId, u32, u32) {
        let (name, line, column) = self
            .sources
            .resolve_position(span)
            .map_or(("", 0, 0), |position| (position.name, position.line, position.column));
        (self.get_file_record(llvm, name), line, column)
    }

    fn create_subprogram(
        &mut self,
        llvm: &mut llvm::Module,
        source_function: SourceFunction,
        function: Option<llvm::FunctionId>,
    ) -> Scope {
        let (file, line, _) = self.resolve_span(llvm, source_function.span);
        let name = llvm.add_metadata_string(&self.module.names[source_function.name]);
        let function = Field::Node(function.map(|function| llvm.get_metadata_value(function.into())));
        let fields = fields![
            file,
            name,
            NULL,
            file,
            line,
            self.signature,
            0,
            1,
            line,
            NULL,
            0,
            0,
            PROTOTYPED,
            0,
            function,
            NULL,
            NULL,
            NULL
        ];
        // The instances of a template have equal fields, so a reader would merge records that are not distinct.
        let record = llvm.add_debug_node(DebugKind::Subprogram, true, &fields);
        self.subprograms.push(record);
        Scope { record, file }
    }

    /// Creates the subprogram of `function` and makes it the current root scope.
    pub fn begin_function(&mut self, llvm: &mut llvm::Module, original: ir::FunctionId, function: llvm::FunctionId) {
        let ir::Signature { name, span, .. } = self.module.functions[original].signature;
        (self.root, self.last_origin) =
            (Some(self.create_subprogram(llvm, SourceFunction { name, span }, Some(function))), None);
    }

    /// Returns the lexical block or the callee's subprogram that `call` identifies, or else the root subprogram.
    pub fn get_scope(&mut self, llvm: &mut llvm::Module, call: CallId) -> Option<Scope> {
        let Some(ir::SourceCall { function, call_site, block }) = self.module.get_source_call(call) else {
            return self.root;
        };
        if let Some(block) = block {
            let parent = self.get_scope(llvm, call_site.call)?.record;
            if !self.blocks.contains_key(&(parent, block)) {
                let (file, line, column) = self.resolve_span(llvm, call_site.span);
                let record = llvm.add_debug_node(DebugKind::LexicalBlock, true, &fields![parent, file, line, column]);
                self.blocks.insert((parent, block), Scope { record, file });
            }
            return Some(self.blocks[&(parent, block)]);
        }
        if !self.inlined.contains_key(&function) {
            let subprogram = self.create_subprogram(llvm, self.module.source_functions[function as usize], None);
            self.inlined.insert(function, subprogram);
        }
        Some(self.inlined[&function])
    }

    /// Returns the `inlinedAt` location record of `call`, or `None` for code that is not inlined.
    fn get_inlined_at(&mut self, llvm: &mut llvm::Module, call: CallId) -> Option<MetadataId> {
        if !self.calls.contains_key(&call) {
            let source_call = self.module.get_source_call(call)?;
            if source_call.block.is_some() {
                return self.get_inlined_at(llvm, source_call.call_site.call);
            }
            let call_site = self.build_location(llvm, source_call.call_site)?;
            let record = fields![call_site.line, call_site.column, call_site.scope, Field::Node(call_site.inlined_at)];
            self.calls.insert(call, llvm.add_debug_node(DebugKind::Location, true, &record));
        }
        Some(self.calls[&call])
    }

    fn build_location(&mut self, llvm: &mut llvm::Module, origin: Origin) -> Option<Location> {
        let (file, line, column) = self.resolve_span(llvm, origin.span);
        let enclosing = self.get_scope(llvm, origin.call)?;
        let create_scope =
            || llvm.add_debug_node(DebugKind::LexicalBlockFile, false, &fields![enclosing.record, file, 0]);
        let scope = if file == enclosing.file {
            enclosing.record
        } else {
            *self.lexical_block_files.entry((enclosing.record, file)).or_insert_with(create_scope)
        };
        Some(Location { line, column, scope, inlined_at: self.get_inlined_at(llvm, origin.call) })
    }

    /// Returns the index into `llvm.locations` for `origin`, appending an entry unless `origin` equals the previous
    /// origin.
    pub fn add_location(&mut self, llvm: &mut llvm::Module, origin: Origin) -> u32 {
        if self.last_origin.replace(origin) != Some(origin) {
            let location = self.sources.resolve_position(origin.span).and_then(|_| self.build_location(llvm, origin));
            llvm.locations.push(location);
        }
        llvm.locations.len() as u32 - 1
    }
}
