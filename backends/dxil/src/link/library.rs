//! A library that has been read for linking.

use super::{LinkError, Result};
use crate::module::{Flags, Resource};
use crate::read::{DecodedModule, read_subobjects};
use hlslc_container::Container;
use hlslc_llvm::{Contents, FunctionId, GlobalId, Linkage, MetadataView, TypeId};
use hlslc_support::Map;
use std::fmt;

/// The name of the array of functions that initialize a library's static variables.
pub(super) const CONSTRUCTORS: &str = "llvm.global_ctors";

/// A compiled library. It can take part in any number of links.
pub struct Library {
    pub(super) name: String,
    pub(super) code: DecodedModule,
    reflection: Option<DecodedModule>,
    /// The index in `code.dxil.resources` of each resource variable.
    pub(super) resource_indices: Map<GlobalId, usize>,
    /// The defined functions that other libraries can call, by mangled name.
    pub(super) exports: Map<String, FunctionId>,
    pub(super) constructors: Vec<FunctionId>,
}

impl Library {
    /// Reads the library `container`. `name` appears in errors.
    pub fn read(name: &str, container: &[u8]) -> Result<Self> {
        let container = Container::parse(container).map_err(crate::ReadError::from)?;
        let mut code = DecodedModule::from_container(&container, *b"DXIL", Contents::Full)?;
        if !code.dxil.is_library() {
            return Err(LinkError::NotALibrary(code.dxil.stage));
        }
        code.dxil.subobjects = read_subobjects(&container)?;
        let llvm = &code.llvm;
        let definitions = llvm.iter_bodies().map(|(id, _)| (id, &llvm.functions[id]));
        let exports =
            definitions.filter(|(_, function)| matches!(function.linkage, Linkage::External | Linkage::LinkOnceOdr));
        let list = llvm
            .globals
            .values()
            .iter()
            .find(|global| global.name == CONSTRUCTORS)
            .and_then(|global| global.initializer);
        let records = list.map_or(&[][..], |list| llvm.get_constant_operands(list));
        let has_same_resources = |reflection: &DecodedModule| {
            reflection.dxil.resources.iter().map(Resource::get_sort_key).eq(code
                .dxil
                .resources
                .iter()
                .map(Resource::get_sort_key))
        };
        Ok(Self {
            name: name.into(),
            reflection: DecodedModule::from_reflection_part(&container)?.filter(has_same_resources),
            resource_indices: code
                .dxil
                .resources
                .iter()
                .zip(0..)
                .filter_map(|(resource, index)| Some((resource.symbol?, index)))
                .collect(),
            exports: exports.map(|(id, function)| (function.name.clone(), id)).collect(),
            constructors: records
                .iter()
                .filter_map(|&record| llvm.get_constant_operands(record).get(1)?.as_function())
                .collect(),
            code,
        })
    }

    /// Returns the module that has the type annotations. Its resources are in the same order as those of `code`.
    pub(super) fn get_reflection(&self) -> &DecodedModule {
        self.reflection.as_ref().unwrap_or(&self.code)
    }

    /// Returns the annotation of each struct type of the reflection module.
    pub(super) fn index_annotations(&self) -> Map<TypeId, MetadataView<'_>> {
        crate::metadata::index_struct_annotations(&self.get_reflection().llvm, "dx.typeAnnotations")
    }

    pub(super) fn uses_16_bit_types(&self) -> bool {
        self.code.dxil.flags.contains(Flags::LOW_PRECISION)
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Library").field("name", &self.name).finish_non_exhaustive()
    }
}
