//! Builds the [`DxilModule`] of a translated IR module.

mod annotations;
mod entry;

use crate::bindings::RegisterRange;
use crate::container::{self, Binding, Location, Output};
use crate::debug::{self, Origins};
use crate::kinds::{self, ResourceKind};
use crate::metadata::Annotator;
use crate::module::{DxilModule, Resource, Subobject, SubobjectKind};
use crate::translate::LoweredModule;
use crate::types::TypeConverter;
use crate::{DebugOptions, Options, RootSignatureVersion};
use hlslc_container::root_signature::{RootSignature, Scope};
use hlslc_ir::{self as ir, Access, ObjectKind};
use hlslc_llvm::{self as llvm, MetadataId, TypeId};
use hlslc_support::{Diagnostic, Result, SourceMap, Span};

fn parse_root_signature(text: &str, span: Span, version: RootSignatureVersion, scope: Scope) -> Result<RootSignature> {
    RootSignature::parse(text, version, scope).map_err(|message| create_root_signature_error(span, &message))
}

fn create_root_signature_error(span: Span, message: &str) -> Box<Diagnostic> {
    Diagnostic::error(span, format!("root signature: {message}"))
}

/// Compiles the root signature `text` to a container, for the `rootsig_1_x` profiles.
pub fn compile_root_signature(text: &str, span: Span, version: RootSignatureVersion) -> Result<Vec<u8>> {
    Ok(parse_root_signature(text, span, version, Scope::Either)?.to_container())
}

/// Annotates an LLVM module from the IR that it was translated from.
struct IrAnnotator<'a> {
    module: &'a ir::Module,
    sources: &'a SourceMap,
    is_optimized: bool,
    types: TypeConverter,
    functions: Vec<(ir::FunctionId, llvm::FunctionId)>,
    origins: Origins,
    /// The variable of each of [`DxilModule::resources`].
    resource_globals: Vec<ir::GlobalId>,
}

impl Annotator for IrAnnotator<'_> {
    fn get_resource_type(&mut self, llvm: &mut llvm::Module, index: usize) -> TypeId {
        self.types.convert_resource_type(self.module, llvm, self.resource_globals[index])
    }

    fn build_payload_annotations(&mut self, llvm: &mut llvm::Module) -> Option<MetadataId> {
        annotations::build_payload_annotations(self.module, llvm, &mut self.types)
    }

    fn build_type_annotations(&mut self, llvm: &mut llvm::Module) -> Vec<MetadataId> {
        annotations::build_type_annotations(self.module, llvm, &self.types)
    }

    fn add_debug_info(&mut self, llvm: &mut llvm::Module, options: &DebugOptions) {
        debug::add_debug_info(
            self.module,
            llvm,
            &self.functions,
            &self.origins,
            self.sources,
            options,
            self.is_optimized,
        );
    }
}

/// Describes `lowered`, the translation of `module`, and writes its container.
pub fn write_lowered_module(
    module: &ir::Module,
    lowered: LoweredModule,
    options: &Options,
    sources: &SourceMap,
) -> Result<Output> {
    let LoweredModule { llvm, types, functions, signatures, resources, origins } = lowered;
    let mut resources: Vec<_> =
        resources.iter().filter_map(|range| Some((describe_resource(module, range)?, range.global))).collect();
    resources.sort_by_key(|(resource, _)| resource.get_sort_key());
    let (resources, resource_globals): (_, Vec<_>) = resources.into_iter().unzip();
    let mut dxil = DxilModule {
        stage: module.stage,
        minor_version: module.model.0,
        resources,
        is_link_only: options.is_link_only,
        auto_binding_space: options.auto_binding_space,
        validator_minor_version: options.validator_minor_version,
        ..DxilModule::default()
    };
    dxil.check_versions(module.entry_points.first().map_or(Span::NONE, |entry| entry.span))?;
    let function_ids = functions.iter().copied().collect();
    for (entry_point, signatures) in module.entry_points.iter().zip(signatures) {
        let mut entry = entry::describe_entry(module, &llvm, &function_ids, entry_point, signatures);
        entry.root_signature = resolve_root_signature(module, entry_point, &dxil, &resource_globals, options)?;
        dxil.entries.push(entry);
    }
    if dxil.is_library() {
        for subobject in &module.subobjects {
            dxil.subobjects.push(describe_subobject(module, subobject, options.container.root_signature_version)?);
        }
    }
    crate::validate::validate_module(&dxil, &llvm, &origins.locations)?;
    dxil.analyze_code(&llvm, options);

    let bindings = collect_bindings(&dxil, &resource_globals);
    let locations = collect_locations(module, &dxil);
    let is_optimized = !options.disable_optimizations;
    let mut annotator = IrAnnotator { module, sources, is_optimized, types, functions, origins, resource_globals };
    Ok(Output { bindings, locations, ..container::write_container(&dxil, llvm, &mut annotator, &options.container) })
}

fn count_components(types: &ir::Types, ty: ir::Type) -> u32 {
    let (leaf, count) = types.strip_arrays(ty);
    let members = types
        .as_struct(leaf)
        .map(|definition| definition.members.iter().map(|member| count_components(types, member.ty)).sum());
    count.saturating_mul(members.unwrap_or_else(|| leaf.get_width() * leaf.get_row_count()))
}

fn describe_resource(module: &ir::Module, range: &RegisterRange) -> Option<Resource> {
    let global = &module.globals[range.global];
    let object = module.types.as_object(module.types.strip_arrays(global.ty).0)?;
    let kind = ResourceKind::from_object(&object);
    let has_size = kinds::is_structured(&object) || kinds::has_cbuffer_layout(&object);
    Some(Resource {
        name: module.names[global.name].into(),
        span: global.span,
        class: object.get_register_class(),
        kind,
        id: range.id,
        space: range.space,
        register: range.register,
        count: range.count,
        symbol: range.symbol,
        component: kinds::get_element_component_type(&module.types, &object),
        component_count: if kind.has_texels() { count_components(&module.types, object.element) } else { 0 },
        size: if has_size { kinds::compute_buffer_size(module, &object) } else { 0 },
        sample_count: if kind.is_multisampled() { object.count } else { 0 },
        feedback_kind: if kind.is_feedback() { object.count } else { 0 },
        is_comparison_sampler: object.kind == ObjectKind::ComparisonSampler,
        is_globally_coherent: object.globally_coherent,
        is_reorder_coherent: object.reorder_coherent,
        is_rasterizer_ordered: object.access == Access::RasterizerOrdered,
        has_counter: range.has_counter,
        has_64_bit_atomics: false,
    })
}

/// Serializes the root signature of `entry_point` and, except in a library, checks that it binds every resource.
fn resolve_root_signature(
    module: &ir::Module,
    entry_point: &ir::EntryPoint,
    dxil: &DxilModule,
    resource_globals: &[ir::GlobalId],
    options: &Options,
) -> Result<Option<Vec<u8>>> {
    let (text, span) = match (&options.container.root_signature, entry_point.root_signature) {
        (Some((text, span)), _) if !dxil.is_library() => (text.as_str(), *span),
        (_, Some((text, span))) => (&module.names[text], span),
        _ => return Ok(None),
    };
    let signature = parse_root_signature(text, span, options.container.root_signature_version, Scope::Global)?;
    if !dxil.is_library()
        && let Some((index, message)) = dxil.find_unbound_resource(&signature)
    {
        let note = format!("'{}' is declared here", dxil.resources[index].name);
        return Err(
            create_root_signature_error(span, &message).with_note(module.globals[resource_globals[index]].span, note)
        );
    }
    Ok(Some(signature.to_bytes()))
}

fn describe_subobject(
    module: &ir::Module,
    subobject: &ir::Subobject,
    version: RootSignatureVersion,
) -> Result<Subobject> {
    let get_name = |name| module.names[name].to_owned();
    let kind = match subobject.kind {
        ir::SubobjectKind::StateObjectConfig { flags } => SubobjectKind::StateObjectConfig { flags },
        ir::SubobjectKind::RootSignature { text, is_local } => {
            let scope = if is_local { Scope::Local } else { Scope::Global };
            let bytes = parse_root_signature(&module.names[text], subobject.span, version, scope)?.to_bytes();
            SubobjectKind::RootSignature { bytes, is_local }
        }
        ir::SubobjectKind::Association { subobject, ref exports } => SubobjectKind::Association {
            subobject: get_name(subobject),
            exports: exports.iter().copied().map(get_name).collect(),
        },
        ir::SubobjectKind::ShaderConfig { payload_bytes, attribute_bytes } => {
            SubobjectKind::ShaderConfig { payload_bytes, attribute_bytes }
        }
        ir::SubobjectKind::PipelineConfig { recursion_depth, flags } => {
            SubobjectKind::PipelineConfig { recursion_depth, flags }
        }
        ir::SubobjectKind::HitGroup { any_hit, closest_hit, intersection } => SubobjectKind::HitGroup {
            any_hit: get_name(any_hit),
            closest_hit: get_name(closest_hit),
            intersection: intersection.map(get_name),
        },
    };
    Ok(Subobject { name: get_name(subobject.name), kind })
}

fn collect_bindings(dxil: &DxilModule, resource_globals: &[ir::GlobalId]) -> Vec<Binding> {
    let create_binding = |(&Resource { space, register, has_counter, .. }, global): (_, &ir::GlobalId)| Binding {
        global: global.index(),
        space,
        register,
        has_counter,
    };
    dxil.resources.iter().zip(resource_globals).map(create_binding).collect()
}

fn collect_locations(module: &ir::Module, dxil: &DxilModule) -> Vec<Location> {
    let mut locations = Vec::new();
    for (entry_point, entry) in module.entry_points.iter().zip(&dxil.entries) {
        for &global in &entry_point.interface {
            if let Some((location, component)) = entry.signatures.find_element(global).and_then(|element| element.start)
            {
                locations.push(Location { global: global.index(), location, component });
            }
        }
    }
    locations
}
