//! Carries the libraries' type annotations over to the linked module, for reflection.

use super::Result;
use super::import::{Importer, Source};
use crate::metadata::{Annotator, Item, build_tuple, field_tag, index_struct_annotations, items};
use hlslc_llvm::{self as llvm, MetadataId, MetadataView, TypeId};
use hlslc_support::{Map, Set};

/// Struct types and their annotations, without duplicate types.
#[derive(Default)]
struct AnnotationList {
    entries: Vec<(TypeId, MetadataId)>,
    types: Set<TypeId>,
}

impl AnnotationList {
    fn add_annotation(&mut self, ty: TypeId, annotation: Option<MetadataId>) {
        if let Some(annotation) = annotation
            && self.types.insert(ty)
        {
            self.entries.push((ty, annotation));
        }
    }

    fn to_metadata(&self, llvm: &mut llvm::Module) -> Option<MetadataId> {
        const STRUCTS: u32 = 0;
        let mut operands = vec![Item::I32(STRUCTS)];
        for &(ty, annotation) in &self.entries {
            operands.extend(items![llvm.get_undef(ty), annotation]);
        }
        (!self.entries.is_empty()).then(|| build_tuple(llvm, operands))
    }
}

#[derive(Default)]
pub struct LinkAnnotator {
    resource_types: Vec<TypeId>,
    structs: AnnotationList,
    payloads: AnnotationList,
}

fn import_view(importer: &mut Importer, source: Source, view: MetadataView) -> Result<Option<MetadataId>> {
    view.id().map_or(Ok(None), |node| importer.import_node(source, node))
}

impl LinkAnnotator {
    /// Imports the types of the linked resources at `indices`, and the annotations of the structs in them.
    pub fn new(importer: &mut Importer, indices: &[usize]) -> Result<Self> {
        let libraries = importer.libraries;
        let annotations: Vec<_> = libraries.iter().map(|library| library.index_annotations()).collect();
        let mut this = Self::default();
        let mut visited = Set::default();
        for &index in indices {
            let declarations = importer.resources.list[index].declarations.iter();
            let types: Vec<_> = declarations
                .map(|&(library, index)| (library, libraries[library].get_reflection().resource_types[index]))
                .collect();
            this.merge_usage_flags(importer, &annotations, &types)?;
            let (library, ty) = types[0];
            let source = Source::Reflection(library);
            let declared_type = importer.import_type(source, ty);
            let llvm = &importer.builder.module;
            // Unless a library's variable is a handle, the validator requires its exact type, which has one dimension.
            let symbol_type = importer.resources.list[index].resource.symbol.map(|symbol| llvm.globals[symbol].ty);
            let has_declared_element =
                |&ty: &TypeId| llvm.types.strip_arrays(ty) == llvm.types.strip_arrays(declared_type);
            this.resource_types.push(symbol_type.filter(has_declared_element).unwrap_or(declared_type));
            let source_types = &importer.get_source_module(source).types;
            let mut worklist = vec![ty];
            while let Some(ty) = worklist.pop().map(|ty| source_types.strip_arrays(ty)) {
                if visited.insert((library, ty)) {
                    worklist.extend(source_types.get_member_types(ty));
                    if let Some(&annotation) = annotations[library].get(&ty) {
                        this.structs.add_annotation(
                            importer.import_type(source, ty),
                            import_view(importer, source, annotation)?,
                        );
                    }
                }
            }
        }
        Ok(this)
    }

    /// Annotates the type of a resource that several libraries declare. A member is used if any of them uses it.
    fn merge_usage_flags(
        &mut self,
        importer: &mut Importer,
        annotations: &[Map<TypeId, MetadataView>],
        types: &[(usize, TypeId)],
    ) -> Result<()> {
        let mut candidates = Vec::new();
        for &(library, ty) in types {
            let source = Source::Reflection(library);
            let ty = importer.get_source_module(source).types.strip_arrays(ty);
            candidates.push(annotations[library].get(&ty).map(|&annotation| (source, ty, annotation)));
        }
        let [Some((first_source, ty, first)), _, ..] = candidates[..] else { return Ok(()) };
        let mut fields = Vec::new();
        for (index, field) in first.iter_operands().enumerate() {
            let mut alternatives =
                candidates.iter().flatten().map(|&(source, _, annotation)| (source, annotation.get_operand(index)));
            let used = alternatives.find(|(_, field)| field.find_tag(field_tag::USED).as_u32() != 0);
            let (source, field) = used.unwrap_or((first_source, field));
            fields.push(import_view(importer, source, field)?);
        }
        let annotation = importer.builder.module.add_metadata_tuple(fields);
        self.structs.add_annotation(importer.import_type(first_source, ty), Some(annotation));
        Ok(())
    }

    /// Imports the access qualifiers of all ray payload types.
    pub fn import_payload_annotations(&mut self, importer: &mut Importer) -> Result<()> {
        for source in (0..importer.libraries.len()).map(Source::Code) {
            let mut payloads: Vec<_> =
                index_struct_annotations(importer.get_source_module(source), "dx.dxrPayloadAnnotations")
                    .into_iter()
                    .collect();
            payloads.sort_by_key(|(ty, _)| ty.index());
            for (ty, annotation) in payloads {
                self.payloads
                    .add_annotation(importer.import_type(source, ty), import_view(importer, source, annotation)?);
            }
        }
        Ok(())
    }
}

impl Annotator for LinkAnnotator {
    fn get_resource_type(&mut self, _: &mut llvm::Module, index: usize) -> TypeId {
        self.resource_types[index]
    }

    fn build_payload_annotations(&mut self, llvm: &mut llvm::Module) -> Option<MetadataId> {
        self.payloads.to_metadata(llvm)
    }

    fn build_type_annotations(&mut self, llvm: &mut llvm::Module) -> Vec<MetadataId> {
        self.structs.to_metadata(llvm).into_iter().collect()
    }

    fn add_debug_info(&mut self, _: &mut llvm::Module, _: &crate::DebugOptions) {
        unreachable!("`link` rejects debug options")
    }
}
