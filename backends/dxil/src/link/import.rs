//! Copies types, constants, variables and metadata from the libraries into the linked module.

use super::resources::LinkedResources;
use super::{Library, LinkError, Result};
use crate::builder::Builder;
use crate::module::get_unmangled_name;
use hlslc_llvm::{
    self as llvm, Constant, Field, FunctionId, GlobalId, Linkage, Metadata, MetadataId, Type, TypeId, Value,
};
use hlslc_support::{Map, Set, limits};

const GROUP_SHARED_SPACE: u8 = 3;

/// One of the modules of a library.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Code(usize),
    Reflection(usize),
}

/// The linked module, and the entities that have been imported into it.
pub struct Importer<'a> {
    pub libraries: &'a [&'a Library],
    /// Owns the linked module and its `dx.op` declarations.
    pub builder: Builder,
    pub resources: LinkedResources,
    types: Map<(Source, TypeId), TypeId>,
    values: Map<(Source, Value), Value>,
    nodes: Map<(Source, MetadataId), Option<MetadataId>>,
    /// Variables whose names start with `dx.`, and the functions that no library defines.
    shared_symbols: Map<&'a str, Value>,
    /// The library that defines each `groupshared` variable.
    group_shared_owners: Map<&'a str, usize>,
    used_names: Set<String>,
}

impl<'a> Importer<'a> {
    pub fn new(libraries: &'a [&'a Library], native_16_bit: bool) -> Self {
        Self {
            libraries,
            builder: Builder::new(native_16_bit),
            resources: LinkedResources::default(),
            types: Map::default(),
            values: Map::default(),
            nodes: Map::default(),
            shared_symbols: Map::default(),
            group_shared_owners: Map::default(),
            used_names: Set::default(),
        }
    }

    pub fn get_source_module(&self, source: Source) -> &'a llvm::Module {
        match source {
            Source::Code(library) => &self.libraries[library].code.llvm,
            Source::Reflection(library) => &self.libraries[library].get_reflection().llvm,
        }
    }

    /// Returns `name`, with a numeric suffix if a symbol already has that name.
    pub fn create_unique_name(&mut self, name: &str) -> String {
        let mut unique = name.to_owned();
        while !self.used_names.insert(unique.clone()) {
            unique = format!("{unique}.{}", self.used_names.len());
        }
        unique
    }

    /// Imports `ty`. Structs with the same name and fields become one type.
    pub fn import_type(&mut self, source: Source, ty: TypeId) -> TypeId {
        if let Some(&cached) = self.types.get(&(source, ty)) {
            return cached;
        }
        let source_types = &self.get_source_module(source).types;
        let members: Vec<_> =
            source_types.get_member_types(ty).iter().map(|&member| self.import_type(source, member)).collect();
        let inner = match source_types[ty] {
            Type::Function { result: inner, .. }
            | Type::Pointer { pointee: inner, .. }
            | Type::Array { element: inner, .. }
            | Type::Vector { element: inner, .. } => self.import_type(source, inner),
            _ => ty,
        };
        let types = &mut self.builder.module.types;
        let imported = match source_types[ty] {
            Type::Int(width) => types.get_integer_type(width),
            Type::Pointer { space, .. } => types.get_pointer_type(inner, space),
            Type::Array { length, .. } => types.get_array_type(inner, length),
            Type::Vector { length, .. } => types.get_vector_type(inner, length),
            Type::Struct { ref name, .. } => types.get_struct_type(name, &members),
            Type::Function { .. } => types.get_function_type(inner, &members),
            // These have the same ID in every module.
            Type::Void | Type::Float(_) | Type::Label | Type::Metadata => ty,
        };
        self.types.insert((source, ty), imported);
        imported
    }

    /// Imports a constant or a global variable.
    pub fn import_value(&mut self, source: Source, value: Value) -> Result<Value> {
        if let Some(&cached) = self.values.get(&(source, value)) {
            return Ok(cached);
        }
        let module = self.get_source_module(source);
        let imported = match (module.get_constant(value), value.as_global(), source) {
            (Some(constant), ..) => {
                let ty = self.import_type(source, module.get_value_type(value));
                let operands =
                    module.get_constant_operands(value).iter().map(|&operand| self.import_value(source, operand));
                let operands: Vec<_> = operands.collect::<Result<_>>()?;
                let output = &mut self.builder.module;
                match constant {
                    Constant::Undef => output.get_undef(ty),
                    Constant::Null => output.get_null_value(ty),
                    Constant::Scalar(bits) => output.get_scalar_constant(ty, bits),
                    Constant::Aggregate(_) => output.add_constant_aggregate(ty, &operands),
                    Constant::ElementPointer(_) => output.add_constant_gep(ty, &operands),
                    Constant::Cast(op, _) => output.add_constant_cast(op, ty, operands[0]),
                }
            }
            (_, Some(global), Source::Code(library)) => self.import_global(library, global)?,
            _ => return Err(LinkError::Unsupported("the address of a function as an operand".into())),
        };
        self.values.insert((source, value), imported);
        Ok(imported)
    }

    fn import_global(&mut self, library: usize, id: GlobalId) -> Result<Value> {
        let source = Source::Code(library);
        let module = self.get_source_module(source);
        let global = &module.globals[id];
        let ty = self.import_type(source, global.ty);
        let space = module.types.get_address_space(global.pointer_type);
        if let Some(&index) = self.libraries[library].resource_indices.get(&id) {
            let placeholder = self.builder.module.add_global("", ty, space);
            self.resources.add_declaration(self.libraries, library, index, placeholder)?;
            return Ok(placeholder.into());
        }
        let pointer_type = self.import_type(source, global.pointer_type);
        if let Some(&shared) = self.shared_symbols.get(global.name.as_str())
            && self.builder.module.get_value_type(shared) == pointer_type
        {
            return Ok(shared);
        }
        if space == GROUP_SHARED_SPACE {
            self.claim_group_shared_name(library, &global.name)?;
        }
        let initializer = match global.initializer {
            Some(value) if has_address(module, value) => {
                return Err(LinkError::Unsupported(format!(
                    "the address in the initializer of '{}'",
                    get_unmangled_name(&global.name)
                )));
            }
            Some(value) => self.import_value(source, value)?,
            None if space == GROUP_SHARED_SPACE => self.builder.module.get_undef(ty),
            None => {
                return Err(LinkError::Unsupported(format!(
                    "the external variable '{}'",
                    get_unmangled_name(&global.name)
                )));
            }
        };
        let name = self.create_unique_name(&global.name);
        let imported = self.builder.module.globals.add(llvm::Global {
            name,
            ty,
            pointer_type,
            initializer: Some(initializer),
            linkage: Linkage::Internal,
            ..*global
        });
        if global.name.starts_with("dx.") {
            self.shared_symbols.insert(&global.name, imported.into());
        }
        Ok(imported.into())
    }

    /// Rejects a `groupshared` variable that two libraries use, because each has its own layout of it.
    fn claim_group_shared_name(&mut self, library: usize, mangled_name: &'a str) -> Result<()> {
        let name = get_unmangled_name(mangled_name).split('.').next().unwrap_or_default();
        let owner = *self.group_shared_owners.entry(name).or_insert(library);
        if owner == library {
            return Ok(());
        }
        let libraries = [owner, library].map(|index| self.libraries[index].name.clone());
        Err(LinkError::Redefinition { kind: "groupshared variable", name: name.into(), libraries })
    }

    /// Adds a declaration called `name` with the signature of `function`.
    pub fn declare_function(
        &mut self,
        library: usize,
        function: FunctionId,
        name: String,
        attributes: llvm::Attributes,
    ) -> FunctionId {
        let source = Source::Code(library);
        let function = &self.get_source_module(source).functions[function];
        let result = self.import_type(source, function.result);
        let ty = self.import_type(source, function.ty);
        let parameters = self.builder.module.types.get_member_types(ty).to_vec();
        self.builder.module.add_function(name, result, &parameters, attributes)
    }

    /// Returns the declaration of `function`, which no library defines.
    pub fn import_undefined_function(&mut self, library: usize, function: FunctionId) -> Result<FunctionId> {
        let name = &self.libraries[library].code.llvm.functions[function].name;
        if let Some(&shared) = self.shared_symbols.get(name.as_str()) {
            return shared
                .as_function()
                .ok_or_else(|| LinkError::new_invalid_value("symbol name", format!("'{name}' is not a function")));
        }
        let declared = self.declare_function(library, function, name.clone(), llvm::Attributes::NOUNWIND);
        self.shared_symbols.insert(name, declared.into());
        Ok(declared)
    }

    /// Imports the metadata `node`. Returns `None` for debug information.
    pub fn import_node(&mut self, source: Source, node: MetadataId) -> Result<Option<MetadataId>> {
        self.import_nested_node(source, node, 0)
    }

    fn import_nested_node(&mut self, source: Source, node: MetadataId, depth: usize) -> Result<Option<MetadataId>> {
        if let Some(&cached) = self.nodes.get(&(source, node)) {
            return Ok(cached);
        }
        if depth > limits::MAX_NESTING_DEPTH {
            return Err(LinkError::LimitExceeded {
                quantity: "nesting depth of metadata",
                actual: depth as u64,
                limit: limits::MAX_NESTING_DEPTH as u64,
            });
        }
        let module = self.get_source_module(source);
        let imported = match module.get_metadata(node) {
            Metadata::String(text) => {
                Some(self.builder.module.add_metadata_string(&String::from_utf8_lossy(module.get_metadata_text(text))))
            }
            Metadata::Value(value) => {
                let value = self.import_value(source, value)?;
                Some(self.builder.module.get_metadata_value(value))
            }
            Metadata::Tuple { .. } => {
                let fields = module.get_metadata_fields(node);
                let rest = fields.strip_prefix(&[node.into()]);
                let mut operands = Vec::new();
                for &field in rest.unwrap_or(fields) {
                    operands.push(match field {
                        Field::Node(Some(operand)) => self.import_nested_node(source, operand, depth + 1)?,
                        _ => None,
                    });
                }
                Some(match rest {
                    Some(_) => self
                        .builder
                        .module
                        .add_self_referential_tuple(&operands.into_iter().flatten().collect::<Vec<_>>()),
                    None => self.builder.module.add_metadata_tuple(operands),
                })
            }
            Metadata::Debug { .. } => None,
        };
        self.nodes.insert((source, node), imported);
        Ok(imported)
    }
}

/// Returns whether the constant `value` refers to a variable or function.
fn has_address(module: &llvm::Module, value: Value) -> bool {
    !value.is_constant() || module.get_constant_operands(value).iter().any(|&operand| has_address(module, operand))
}
