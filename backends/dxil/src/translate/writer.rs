//! The module-level state of a translation: declarations, variables and caches that all functions share.

use super::counts::LeafCounter;
use super::handles::HandleSite;
use super::usage::UsageAnalysis;
use super::variables::Variables;
use super::{FunctionContext, ScalarRange};
use crate::builder::Builder;
use crate::debug::{Assignment, Origins};
use crate::signature::{self, Signatures};
use crate::types::TypeConverter;
use crate::{Denormals, Options, bindings};
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{self as ir, Stage};
use hlslc_llvm::{self as llvm, Body, Value};
use hlslc_support::{Map, Result, Set, Symbol};

/// A lowered LLVM module, with the signatures and resource bindings assigned during lowering.
pub struct LoweredModule {
    pub llvm: llvm::Module,
    pub types: TypeConverter,
    /// The functions that have bodies.
    pub functions: Vec<(ir::FunctionId, llvm::FunctionId)>,
    /// The signatures of each entry point.
    pub signatures: Vec<Signatures>,
    pub resources: Vec<bindings::RegisterRange>,
    pub origins: Origins,
}

pub(super) struct ModuleWriter<'a> {
    pub module: &'a ir::Module,
    pub options: &'a Options,
    pub type_converter: TypeConverter,
    /// The signatures of each entry point.
    pub signatures: Vec<Signatures>,
    pub usage: UsageAnalysis,
    pub cbuffer_layouts: Layouts,
    pub buffer_layouts: Layouts,
    pub leaf_counter: LeafCounter<'a>,
    /// The components of all translated constants and instruction results.
    pub scalars: Vec<Value>,
    pub constants: Vec<ScalarRange>,
    pub variables: Variables,
    /// A library's variable for each resource.
    pub resource_symbols: Map<ir::GlobalId, llvm::GlobalId>,
    pub imports: Map<ir::FunctionId, llvm::FunctionId>,
    defined_names: Set<Symbol>,
    /// The variable `dx.break.cond`.
    pub break_condition: Option<Value>,
    pub assignments: Vec<Assignment>,
}

/// A translated function whose handles are not yet bound to registers.
struct TranslatedFunction {
    source: ir::FunctionId,
    id: llvm::FunctionId,
    body: Body,
    handle_sites: Vec<HandleSite>,
}

/// Translates each root of a module.
pub fn translate_module(module: &ir::Module, options: &Options) -> Result<LoweredModule> {
    let roots = module.collect_roots();
    let mut writer = ModuleWriter::new(module, options, &roots)?;
    let mut builder = Builder::new(options.container.native_16_bit);
    if options.is_link_only {
        writer.type_converter.handle_type = Some(builder.get_signature_type(b'H', llvm::Types::VOID));
    }

    // The validator requires every resource of a library to be used.
    let mut is_used = vec![options.keep_unused_resources && module.stage != Stage::Library; module.globals.len()];
    let mut translated = Vec::with_capacity(roots.len());
    for &root in &roots {
        let function = writer.translate_function(&mut builder, root)?;
        for site in &function.handle_sites {
            is_used[site.global.index()] = true;
        }
        translated.push(function);
    }

    let mut resources = bindings::assign_registers(module, options, &is_used)?;
    writer.finalize_resources(&mut builder, &mut resources);
    let by_global = resources.iter().map(|resource| (resource.global, resource)).collect();
    let mut functions = Vec::with_capacity(roots.len());
    for mut function in translated {
        writer.bind_handles(&mut builder, &mut function.body, &function.handle_sites, &by_global);
        builder.module.define_function(function.id, function.body);
        functions.push((function.source, function.id));
    }
    Ok(LoweredModule {
        llvm: builder.module,
        types: writer.type_converter,
        functions,
        signatures: writer.signatures,
        resources,
        origins: Origins { locations: builder.locations, assignments: writer.assignments },
    })
}

impl<'a> ModuleWriter<'a> {
    fn new(module: &'a ir::Module, options: &'a Options, roots: &[ir::FunctionId]) -> Result<Self> {
        let build_signatures = |entry| signature::build_signatures(module, entry, &options.container);
        Ok(Self {
            module,
            options,
            type_converter: TypeConverter::default(),
            signatures: module.entry_points.iter().map(build_signatures).collect::<Result<_>>()?,
            usage: UsageAnalysis::new(module, roots)?,
            cbuffer_layouts: Layouts::new(LayoutRule::ConstantBuffer),
            buffer_layouts: Layouts::new(LayoutRule::Structured),
            leaf_counter: LeafCounter::new(&module.types),
            scalars: Vec::new(),
            constants: vec![ScalarRange::default(); module.constants.get_index_bound()],
            variables: Variables::default(),
            resource_symbols: Map::default(),
            imports: Map::default(),
            defined_names: Set::default(),
            break_condition: None,
            assignments: Vec::new(),
        })
    }

    /// Declares the root function `id`, which belongs to the entry point at `entry_index`, if any.
    fn declare_root_function(
        &mut self,
        builder: &mut Builder,
        id: ir::FunctionId,
        entry_index: Option<usize>,
    ) -> Result<llvm::FunctionId> {
        let module = self.module;
        let signature = &module.functions[id].signature;
        let name = match entry_index.map(|index| &module.entry_points[index]) {
            Some(entry) if entry.function == id && !entry.stage.is_ray_tracing() => entry.name,
            _ if module.names[signature.mangled_name].is_empty() => signature.name,
            _ => signature.mangled_name,
        };
        let declared = self.declare_function(builder, &module.names[name], signature)?;
        let function = &mut builder.module.functions[declared];
        // Each hull shader has a copy of its patch-constant function.
        if !self.defined_names.insert(name) {
            function.name = format!("{}.{}", function.name, id.index());
            function.linkage = llvm::Linkage::Internal;
        }
        match self.options.denormals {
            Denormals::Any => {}
            Denormals::Preserve => function.string_attributes.push(("fp32-denorm-mode".into(), "preserve".into())),
            Denormals::FlushToZero => function.string_attributes.push(("fp32-denorm-mode".into(), "ftz".into())),
        }
        Ok(declared)
    }

    fn translate_function(&mut self, builder: &mut Builder, source: ir::FunctionId) -> Result<TranslatedFunction> {
        let module = self.module;
        let function = &module.functions[source];
        let uses_function =
            |entry: &ir::EntryPoint| entry.function == source || entry.patch_constant_function == Some(source);
        let entry_index = module.entry_points.iter().position(uses_function);
        let id = self.declare_root_function(builder, source, entry_index)?;

        let parameters = builder.module.types.get_member_types(builder.module.functions[id].ty).to_vec();
        builder.begin_function(&parameters, function.insts.len() * 2);
        builder.set_origin(ir::Origin { span: function.signature.span, ..Default::default() });
        self.scalars.reserve(function.insts.len() * 2);
        let mut context = FunctionContext {
            options: self.options,
            writer: self,
            builder,
            module,
            function_id: source,
            function,
            entry_index,
            results: vec![ScalarRange::default(); function.insts.len()],
            vectors: Map::default(),
            handles: Default::default(),
            control_flow: Default::default(),
            status_calls: Map::default(),
            nop_hit_object: None,
            inst_index: 0,
        };
        context.lower_parameters()?;
        context.translate_body()?;
        // The cached constants may refer to this function's instruction.
        if context.nop_hit_object.is_some() {
            context.writer.constants.fill(ScalarRange::default());
        }
        let body = context.builder.finish_function(module.stage == Stage::Library);
        let handle_sites = context.collect_live_handles(&body);
        Ok(TranslatedFunction { source, id, body, handle_sites })
    }
}
