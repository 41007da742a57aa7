//! Translates a checked [`Program`] to the IR.
//!
//! Each root (an entry point, a patch constant function or an export) becomes one function with every call inlined. As
//! a result, constant arguments fold in their callees, `out` parameters and statics are SSA values from the start, and
//! branches that a constant condition disables are never lowered.

mod abi;
mod aggregate;
mod alias;
mod call;
mod debug;
mod entry;
mod expression;
mod globals;
mod inline_spirv;
mod intrinsic;
mod library;
mod mod_ref;
mod options;
mod place;
mod raw_buffer;
mod ray_query;
mod spin_wait;
mod split_variable;
mod statement;
mod statics;
mod switch;
mod types;
mod variable;

pub use options::Options;
pub use raw_buffer::DxcRawLayout;

use hlslc_ir::{self as ir, Builder, Module, Signature, Stage};
use hlslc_sema::{self as sema, Annotations, Attribute, AttributeKind, Program, Root, get_u32_argument};
use hlslc_support::{Arena, Diagnostics, Map, Names, Result, Set, Span, Symbol, Warning};
use place::Place;

/// Lowers `roots`, which [`sema::check_roots`] returned for `program`.
pub fn lower_program(
    program: &Program,
    roots: &[Root],
    names: Names,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Module> {
    let mut module = Module { names, stage: options.stage, model: options.model, ..Module::default() };
    module.types.packing = options.packing;
    let mut shared = SharedState {
        types: types::TypeCache::default(),
        summaries: mod_ref::ModRefAnalysis::new(program),
        storage_nodes: Arena::default(),
        global_storage: vec![None; program.globals.len()],
        imports: Map::default(),
        guards: Map::default(),
        locals: vec![None; program.locals.len()],
        aliases: Map::default(),
        warning_spans: Set::default(),
        has_coherent_objects: false,
        step_count: 0,
        has_uninitialized: false,
        debug_indices: debug::DebugIndices::default(),
    };
    let abi = abi::get_abi(&options.target);
    let mut unit = Unit { program, options, abi, module: &mut module, shared: &mut shared, diagnostics };
    unit.create_lowerer(Signature::default()).declare_globals()?;
    for root in roots {
        match root {
            Root::EntryPoint(entry) => unit.lower_entry_point(entry)?,
            &Root::Export { function, name } => unit.lower_export(function, name)?,
        }
    }
    if options.stage == Stage::Library {
        unit.lower_library_metadata();
    }
    if shared.has_coherent_objects {
        for index in 0..module.functions.len() {
            spin_wait::mark_spin_waits(&module.types, &mut module.functions[ir::FunctionId::new(index)]);
        }
    }
    Ok(module)
}

/// State shared by all roots of a translation unit.
struct SharedState {
    types: types::TypeCache,
    summaries: mod_ref::ModRefAnalysis,
    storage_nodes: Arena<split_variable::StorageNode>,
    /// The storage of each global that is in memory.
    global_storage: Vec<Option<split_variable::StorageNodeId>>,
    imports: Map<sema::FunctionId, ir::FunctionId>,
    /// The initialization guard of each static that a library's functions share.
    guards: Map<sema::GlobalId, ir::GlobalId>,
    /// The place bound to each local. Recursion is rejected, so one entry per local suffices.
    locals: Vec<Option<Place>>,
    /// The variable that `this` or a parameter refers to, if it was passed by reference.
    aliases: Map<mod_ref::VariableRef, mod_ref::VariableRef>,
    /// The locations that `report_warning_once` has reported.
    warning_spans: Set<Span>,
    has_coherent_objects: bool,
    /// The number of expressions lowered so far, which inlining can grow exponentially.
    step_count: usize,
    has_uninitialized: bool,
    debug_indices: debug::DebugIndices,
}

/// The state for lowering a translation unit.
struct Unit<'a> {
    program: &'a Program,
    options: &'a Options,
    abi: &'static dyn abi::Abi,
    module: &'a mut Module,
    shared: &'a mut SharedState,
    diagnostics: &'a mut Diagnostics,
}

impl Unit<'_> {
    fn create_lowerer(&mut self, signature: Signature) -> Lowerer<'_> {
        let mut builder = Builder::new(self.module, signature);
        builder.optimization_flags.optimize = !self.options.unoptimized;
        Lowerer {
            program: self.program,
            options: self.options,
            abi: self.abi,
            builder,
            stage: None,
            partitioning: None,
            shared: self.shared,
            diagnostics: self.diagnostics,
            statics: Map::default(),
            frame: call::Frame::default(),
            streams: Vec::new(),
            payload: None,
            placeholder_value: ir::Value::NONE,
            depth: 0,
            instruction_limit: hlslc_support::limits::MAX_INSTRUCTIONS,
        }
    }
}

/// The state for lowering one root function.
struct Lowerer<'a> {
    program: &'a Program,
    options: &'a Options,
    abi: &'static dyn abi::Abi,
    builder: Builder<'a>,
    shared: &'a mut SharedState,
    diagnostics: &'a mut Diagnostics,
    statics: Map<sema::GlobalId, statics::Static>,
    /// The function currently being inlined.
    frame: call::Frame,
    /// The outputs of each stream of a geometry shader.
    streams: Vec<split_variable::StorageNodeId>,
    /// A ray tracing shader's local payload copy, and the incoming payload that it is written back to on exit.
    payload: Option<(Place, Place)>,
    /// `None` if this root is a library export.
    stage: Option<Stage>,
    /// The tessellator partitioning, if this root belongs to a hull shader.
    partitioning: Option<ir::Partitioning>,
    /// The value substituted for the placeholder expression in an argument conversion.
    placeholder_value: ir::Value,
    /// The current nesting depth of expressions and statements, across inlined calls.
    depth: usize,
    /// The instruction count at which inlining fails.
    instruction_limit: usize,
}

impl<'a> Lowerer<'a> {
    fn get_annotations(&self, variable: &sema::Variable) -> &'a Annotations {
        &self.program.annotations[variable.annotations]
    }

    fn find_attribute(&self, variable: &sema::Variable, kind: AttributeKind) -> Option<&'a Attribute> {
        self.get_annotations(variable).find_attribute(kind)
    }

    /// Reports `warning` at the current location, unless an earlier inlining of the same code has reported one.
    fn report_warning_once(&mut self, warning: Warning, message: String) {
        if self.shared.warning_spans.insert(self.builder.span) {
            self.diagnostics.report_warning(warning, self.builder.span, message);
        }
    }

    fn get_name(&self, symbol: Symbol) -> &str {
        &self.builder.module.names[symbol]
    }

    fn intern_name(&mut self, text: &str) -> Symbol {
        self.builder.module.names.intern(text)
    }

    fn create_global(&mut self, name: Symbol, span: Span, storage: ir::Storage, ty: ir::Type) -> ir::GlobalId {
        let global = ir::Global::new(&mut self.builder.module.types, name, span, storage, ty);
        self.builder.module.globals.add(global)
    }
}
