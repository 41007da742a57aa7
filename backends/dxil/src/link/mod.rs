//! The linker: combines compiled libraries, from hlslc or from DXC, into a shader or another library.
//!
//! A library is a control-flow graph, which the structured IR cannot represent, so `passes` work on LLVM code. They only
//! do what inlining makes necessary or possible, because the code of each function is already optimized.

mod annotations;
mod error;
mod import;
mod library;
mod passes;
mod resources;
mod roots;

pub use error::LinkError;
pub use library::Library;

use crate::module::{DxilModule, Entry, Subobject, get_unmangled_name};
use crate::operations::{find_dx_calls, get_overload_type};
use crate::{Options, Output, container, validate};
use annotations::LinkAnnotator;
use hlslc_ir::Stage;
use hlslc_llvm::{Attributes, Body, FunctionId, Linkage, Type, Types};
use hlslc_support::{Map, Set};
use import::Importer;
use roots::FunctionReference;

type Result<T> = std::result::Result<T, LinkError>;

/// The target of a link.
#[derive(Clone, Debug)]
pub struct LinkOptions {
    pub stage: Stage,
    /// The `x` of shader model 6.x.
    pub minor_version: u8,
    /// The name of the entry point, unless the target is a library.
    pub entry: String,
    /// `-exports`
    pub exports: Vec<String>,
    /// `-export-shaders-only`
    pub export_shaders_only: bool,
}

struct Linker<'a> {
    importer: Importer<'a>,
    target: &'a LinkOptions,
    /// The functions of the linked module, whose bodies are added when all passes have run.
    functions: Vec<(FunctionId, Body)>,
    /// The patch-constant function that each source function has become.
    patch_constant_functions: Map<FunctionReference, FunctionId>,
}

/// Links `libraries` into a signed container.
pub fn link(libraries: &[&Library], target: &LinkOptions, options: &Options) -> Result<Output> {
    if options.container.debug.is_some() {
        return Err(LinkError::Unsupported("debug information (-Zi, -Zs)".into()));
    }
    let importer = Importer::new(libraries, uses_native_16_bit_types(libraries)?);
    let mut linker = Linker { importer, target, functions: Vec::new(), patch_constant_functions: Map::default() };
    let entries = linker.add_roots()?;
    let Linker { mut importer, mut functions, .. } = linker;
    let is_library = target.stage == Stage::Library;
    passes::optimize_functions(&mut importer, &mut functions, target, options)?;
    for (function, body) in functions {
        importer.builder.module.define_function(function, body);
    }

    let resources = &importer.resources.list;
    let mut used: Vec<_> = (0..resources.len()).filter(|&index| resources[index].is_used).collect();
    used.sort_by_key(|&index| resources[index].resource.get_sort_key());
    let mut module = DxilModule {
        stage: target.stage,
        minor_version: target.minor_version,
        entries,
        resources: used.iter().map(|&index| resources[index].resource.clone()).collect(),
        subobjects: if is_library { merge_subobjects(libraries)? } else { Vec::new() },
        auto_binding_space: options.auto_binding_space,
        validator_minor_version: options.validator_minor_version,
        is_link_only: options.is_link_only,
        ..DxilModule::default()
    };
    let mut annotator = LinkAnnotator::new(&mut importer, &used)?;
    if is_library && target.minor_version >= 6 {
        annotator.import_payload_annotations(&mut importer)?;
    }
    let llvm = importer.builder.module;
    let validation =
        module.check_versions(hlslc_support::Span::NONE).and_then(|()| validate::validate_module(&module, &llvm, &[]));
    validation.map_err(|error| LinkError::Validation(error.message))?;
    module.analyze_code(&llvm, options);
    for (id, body) in llvm.iter_bodies() {
        let function = &llvm.functions[id];
        let attribute_versions = function.string_attributes.iter().map(|(key, _)| match &key[..] {
            "fp32-denorm-mode" => 2,
            "waveops-include-helper-lanes" => 7,
            _ => 0,
        });
        let vector_version = has_vector_overload(&llvm, body).then_some(9);
        let minor_version =
            attribute_versions.chain(vector_version).fold(module.requirements[&id].min_minor_version, u8::max);
        if minor_version > target.minor_version {
            return Err(LinkError::ShaderModelTooLow {
                name: get_unmangled_name(&function.name).into(),
                minor_version,
                target_minor_version: target.minor_version,
            });
        }
    }
    if let Some(root_signature) = module.get_shader_entry().and_then(|entry| entry.root_signature.as_ref()) {
        module.verify_root_signature(root_signature)?;
    }
    Ok(container::write_container(&module, llvm, &mut annotator, &options.container))
}

/// Returns whether `body` calls a vector overload of a DXIL operation, which requires shader model 6.9.
fn has_vector_overload(llvm: &hlslc_llvm::Module, body: &Body) -> bool {
    find_dx_calls(llvm, body)
        .filter_map(|(call, dx_op)| get_overload_type(llvm, body, call, dx_op))
        .any(|overload| matches!(llvm.types[overload], Type::Vector { .. }))
}

/// Returns whether the libraries' 16-bit types are native, rather than minimum-precision types.
fn uses_native_16_bit_types(libraries: &[&Library]) -> Result<bool> {
    let find_user = |is_native| {
        libraries.iter().find(|library| library.uses_16_bit_types() && library.code.llvm.native_16_bit == is_native)
    };
    match (find_user(true), find_user(false)) {
        (Some(native), Some(minimum)) => {
            Err(LinkError::IncompatiblePrecision([native.name.clone(), minimum.name.clone()]))
        }
        (_, minimum) => Ok(minimum.is_none() && libraries.iter().any(|library| library.code.llvm.native_16_bit)),
    }
}

fn merge_subobjects(libraries: &[&Library]) -> Result<Vec<Subobject>> {
    let mut merged = Vec::new();
    let mut definitions = Map::default();
    for library in libraries {
        for subobject in &library.code.dxil.subobjects {
            match definitions.insert(&subobject.name, (&library.name, subobject)) {
                None => merged.push(subobject.clone()),
                Some((_, previous)) if previous == subobject => {}
                Some((other, _)) => {
                    let libraries = [other.clone(), library.name.clone()];
                    return Err(LinkError::Redefinition { kind: "subobject", name: subobject.name.clone(), libraries });
                }
            }
        }
    }
    Ok(merged)
}

impl Linker<'_> {
    fn is_library(&self) -> bool {
        self.target.stage == Stage::Library
    }

    /// Adds the functions that the module defines, and returns its entry points.
    fn add_roots(&mut self) -> Result<Vec<Entry>> {
        let libraries = self.importer.libraries;
        let mut roots = roots::select_roots(libraries, self.target)?;
        // A patch-constant function is added with its hull shader.
        let patch_constant_functions: Set<_> =
            roots.iter().filter_map(|root| Some((root.function.0, root.entry?.patch_constant_function?))).collect();
        roots.retain(|root| root.entry.is_some() || !patch_constant_functions.contains(&root.function));
        // Exported names are reserved first, so that internal symbols get the suffixes.
        for root in &roots {
            if self.importer.create_unique_name(&root.name) != root.name {
                return Err(LinkError::Validation(format!(
                    "several functions are exported as '{}'",
                    get_unmangled_name(&root.name)
                )));
            }
        }
        let mut entries = Vec::new();
        let mut exports_functions = false;
        for root in roots {
            let function = self.add_function(root.function, root.name, root.entry.is_some())?;
            let Some(source) = root.entry else {
                exports_functions = true;
                continue;
            };
            let mut entry = Entry { function, ..source.clone() };
            if let Some(id) = source.patch_constant_function {
                entry.patch_constant_function = Some(self.add_patch_constant_function((root.function.0, id))?);
            }
            for element in entry.signatures.elements.iter_mut().flatten() {
                element.usage_mask = 0;
                element.dynamic_index_mask = 0;
            }
            entries.push(entry);
        }
        if exports_functions {
            self.add_constructors()?;
        }
        Ok(entries)
    }

    /// Adds a copy of `source` called `name`, with all calls inlined.
    fn add_function(&mut self, source: FunctionReference, name: String, is_entry: bool) -> Result<FunctionId> {
        let attributes = if self.is_library() { Attributes::NOUNWIND } else { Attributes::empty() };
        let id = self.importer.declare_function(source.0, source.1, name, attributes);
        let string_attributes = &self.importer.libraries[source.0].code.llvm.functions[source.1].string_attributes;
        let function = &mut self.importer.builder.module.functions[id];
        function.string_attributes = string_attributes.iter().filter(|(_, value)| value != "any").cloned().collect();
        let allows_imports = self.is_library();
        self.functions.push((id, passes::inline_calls(&mut self.importer, source, is_entry, allows_imports)?));
        Ok(id)
    }

    fn add_patch_constant_function(&mut self, source: FunctionReference) -> Result<FunctionId> {
        if let Some(&cached) = self.patch_constant_functions.get(&source) {
            return Ok(cached);
        }
        let name =
            self.importer.create_unique_name(&self.importer.libraries[source.0].code.llvm.functions[source.1].name);
        let id = self.add_function(source, name, true)?;
        self.patch_constant_functions.insert(source, id);
        Ok(id)
    }

    /// Adds the libraries' static initializers, which must run before an exported function is called.
    fn add_constructors(&mut self) -> Result<()> {
        const DEFAULT_PRIORITY: u32 = 65_535;
        let mut constructors = Vec::new();
        for (index, library) in self.importer.libraries.iter().enumerate() {
            for &constructor in &library.constructors {
                let name = self.importer.create_unique_name(&library.code.llvm.functions[constructor].name);
                constructors.push(self.add_function((index, constructor), name, false)?);
            }
        }
        let Some(&first) = constructors.first() else { return Ok(()) };
        let llvm = &mut self.importer.builder.module;
        let data_type = llvm.types.get_pointer_type(Types::I8, 0);
        let record_type = llvm.types.get_struct_type("", &[Types::I32, llvm.functions[first].pointer_type, data_type]);
        let mut records = Vec::new();
        for constructor in constructors {
            llvm.functions[constructor].linkage = Linkage::Internal;
            let fields = [llvm.get_i32(DEFAULT_PRIORITY), constructor.into(), llvm.get_null_value(data_type)];
            records.push(llvm.add_constant_aggregate(record_type, &fields));
        }
        let list_type = llvm.types.get_array_type(record_type, records.len() as u32);
        let list = llvm.add_global(library::CONSTRUCTORS, list_type, 0);
        llvm.globals[list].initializer = Some(llvm.add_constant_aggregate(list_type, &records));
        llvm.globals[list].linkage = Linkage::Appending;
        Ok(())
    }
}
