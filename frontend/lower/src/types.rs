//! Lowering of semantic types to IR types.

use crate::{Lowerer, get_u32_argument};
use hlslc_intrinsics::{Access, Dimension, ObjectKind as Class};
use hlslc_ir::{self as ir, Member, ObjectKind, Type};
use hlslc_sema::{
    self as sema, AttributeKind, Modifiers, RecordId, TypeKind, Variable, get_norm, lower_numeric, lower_scalar,
};
use hlslc_support::{Map, Span, Symbol};

bitflags::bitflags! {
    /// The kinds of type that a type is or transitively contains.
    #[derive(Clone, Copy)]
    struct TypeContents: u8 {
        /// An array or a long vector.
        const ARRAY = 1;
        const OBJECT = 2;
        const RESOURCE = 4;
        const QUERY = 8;
        const BIT_FIELD = 16;
        const PRECISE_FIELD = 32;
    }
}

#[derive(Default)]
pub struct TypeCache {
    /// The contents of each IR struct that was lowered from a record.
    struct_contents: Vec<Option<TypeContents>>,
    /// The IR type of each non-numeric type lowered so far.
    lowered: Map<sema::Type, Type>,
    /// For a record with bit-fields, the index of the member that stores each field.
    member_indices: Map<RecordId, Vec<u32>>,
    /// Each type that contains resources, with those resources removed.
    pub stripped: Map<Type, Option<Type>>,
    /// The `[[vk::image_format]]` of struct members, keyed by struct type and member index.
    pub image_formats: Map<(Type, u32), (Symbol, Span)>,
}

impl TypeCache {
    /// Returns the index of the IR member that stores `field` of the already lowered `record`.
    pub fn get_member_index(&self, record: RecordId, field: u32) -> u32 {
        self.member_indices.get(&record).map_or(field, |units| units[field as usize])
    }
}

/// Returns the storage unit type of a bit-field group whose first field has type `first`.
pub fn get_storage_unit_type(first: Type) -> Type {
    if first == Type::BOOL { Type::U32 } else { first }
}

fn get_texture_kind(dimension: Dimension) -> ObjectKind {
    match dimension {
        Dimension::D1 => ObjectKind::Texture1D,
        Dimension::D1Array => ObjectKind::Texture1DArray,
        Dimension::D2 => ObjectKind::Texture2D,
        Dimension::D2Array => ObjectKind::Texture2DArray,
        Dimension::D2Ms => ObjectKind::Texture2DMs,
        Dimension::D2MsArray => ObjectKind::Texture2DMsArray,
        Dimension::D3 => ObjectKind::Texture3D,
        Dimension::Cube => ObjectKind::TextureCube,
        Dimension::CubeArray => ObjectKind::TextureCubeArray,
    }
}

/// Returns `None` for streams and patches, which are not objects in the IR.
fn lower_object_kind(class: Class) -> Option<ObjectKind> {
    macro_rules! kinds {
        ($($same:ident)*) => {
            match class {
                $(Class::$same => ObjectKind::$same,)*
                Class::Texture(dimension) | Class::SampledTexture(dimension) => get_texture_kind(dimension),
                Class::FeedbackTexture(Dimension::D2) => ObjectKind::FeedbackTexture2D,
                Class::FeedbackTexture(_) => ObjectKind::FeedbackTexture2DArray,
                Class::RawBuffer => ObjectKind::ByteAddressBuffer,
                Class::PointStream | Class::LineStream | Class::TriangleStream => return None,
                Class::InputPatch | Class::OutputPatch => return None,
            }
        };
    }
    Some(kinds! {
        TypedBuffer StructuredBuffer AppendBuffer ConsumeBuffer ConstantBuffer TextureBuffer Sampler ComparisonSampler
        AccelerationStructure SubpassInput SubpassInputMs BufferPointer RayQuery HitObject EmptyNodeInput DispatchNodeInputRecord
        GroupNodeInputRecords ThreadNodeInputRecord NodeOutput EmptyNodeOutput NodeOutputArray EmptyNodeOutputArray
        ThreadNodeOutputRecords GroupNodeOutputRecords
    })
}

impl Lowerer<'_> {
    #[inline]
    pub(crate) fn lower_type(&mut self, ty: sema::Type) -> Type {
        match ty.as_numeric() {
            Some(numeric_type) => lower_numeric(numeric_type),
            None => self.lower_non_numeric_type(ty),
        }
    }

    fn lower_non_numeric_type(&mut self, ty: sema::Type) -> Type {
        if let Some(&cached) = self.shared.types.lowered.get(&ty) {
            return cached;
        }
        let lowered = match self.program.types.get_kind(ty) {
            TypeKind::Void | TypeKind::String | TypeKind::Transient(_) => Type::VOID,
            TypeKind::Numeric(numeric_type) => lower_numeric(numeric_type),
            TypeKind::Enum(id) => Type::from_scalar(lower_scalar(self.program.enums[id].underlying)),
            // Neither SPIR-V nor DXIL has zero-length arrays.
            TypeKind::Array(_, Some(0)) => {
                let name = self.intern_name("empty_array");
                self.builder.module.types.add_struct(ir::Struct { name, ..ir::Struct::default() })
            }
            TypeKind::Array(element, length) => {
                let element = self.lower_type(element);
                self.builder.module.types.intern_array(element, length.unwrap_or(0))
            }
            TypeKind::Record(record) => self.lower_record_type(ty, record),
            TypeKind::Object(object) => self.lower_object_type(object),
            TypeKind::Spirv(index) => self.lower_spirv_type(index),
        };
        self.shared.types.lowered.insert(ty, lowered);
        lowered
    }

    /// Lowers the type of `variable`, applying its coherence modifiers.
    pub(crate) fn lower_declared_type(&mut self, variable: &Variable) -> Type {
        let ty = self.lower_type(variable.ty);
        if variable.modifiers.intersects(Modifiers::COHERENCE) {
            self.make_coherent(ty, variable.modifiers)
        } else {
            ty
        }
    }

    /// Applies the coherence `modifiers` to `ty`. `globallycoherent` subsumes `reordercoherent`.
    pub(crate) fn make_coherent(&mut self, ty: Type, modifiers: Modifiers) -> Type {
        match self.builder.module.types.get_kind(ty) {
            ir::TypeKind::Array(element, length) => {
                let element = self.make_coherent(element, modifiers);
                self.builder.module.types.intern_array(element, length)
            }
            ir::TypeKind::Object(object) => {
                self.shared.has_coherent_objects = true;
                let globally_coherent = object.globally_coherent || modifiers.contains(Modifiers::GLOBALLYCOHERENT);
                let reorder_coherent = !globally_coherent;
                self.builder.module.types.intern_object(ir::Object { globally_coherent, reorder_coherent, ..object })
            }
            _ => ty,
        }
    }

    /// Lowers an object type. A stream becomes its `u32` index and a patch becomes an array.
    fn lower_object_type(&mut self, object: sema::Object) -> Type {
        let element = self.lower_type(object.element);
        let Some(kind) = lower_object_kind(object.class.kind) else {
            return if object.class.is_patch() {
                self.builder.module.types.intern_array(element, object.integer_argument)
            } else {
                Type::U32
            };
        };
        // A constant buffer's struct may declare resources, but they cannot be read, so they are stripped.
        let is_constant_buffer = kind == ObjectKind::ConstantBuffer;
        let element = if is_constant_buffer { self.strip_resources(element).unwrap_or(element) } else { element };
        let access = match object.class.access {
            Access::Read => ir::Access::Read,
            Access::Write => ir::Access::ReadWrite,
            Access::RasterOrdered => ir::Access::RasterizerOrdered,
        };
        self.builder.module.types.intern_object(ir::Object {
            count: object.integer_argument,
            query_flags: object.query_flags,
            norm: get_norm(object.modifiers),
            row_major: object.modifiers.contains(Modifiers::ROW_MAJOR),
            is_wide_half: object.element.as_numeric().is_some_and(|numeric| numeric.scalar == sema::Scalar::WideHalf),
            has_sampler: matches!(object.class.kind, Class::SampledTexture(_)),
            ..ir::Object::new(kind, access, element)
        })
    }

    pub(crate) fn lower_member(&mut self, variable: &Variable, ty: Type) -> Member {
        Member {
            row_major: variable.modifiers.contains(Modifiers::ROW_MAJOR),
            norm: get_norm(variable.modifiers),
            vk_offset: self
                .find_attribute(variable, AttributeKind::VkOffset)
                .and_then(|attribute| get_u32_argument(attribute, 0)),
            decorations: self.lower_decorations(variable),
            ..Member::new(variable.name, ty, variable.span)
        }
    }

    fn lower_record_type(&mut self, ty: sema::Type, id: RecordId) -> Type {
        let record = &self.program.records[id];
        let name = self.program.format_type(ty, &self.builder.module.names);
        let name = self.intern_name(&name);
        // A `vk::BufferPointer` member may refer to this struct, so it is registered before its members are lowered.
        let definition = self.builder.module.types.structs.next_id();
        let lowered =
            self.builder.module.types.add_struct(ir::Struct { name, span: record.span, ..ir::Struct::default() });
        self.shared.types.lowered.insert(ty, lowered);
        self.record_spirv_requirements(&self.program.annotations[record.annotations]);

        let mut members: Vec<Member> = Vec::with_capacity(record.fields.len());
        let mut units = Vec::new();
        let mut direct_contents = TypeContents::empty();
        for field in &record.fields {
            let variable = &field.variable;
            let ty = self.lower_declared_type(variable);
            if field.starts_storage_unit() {
                let ty = if field.bits.is_some() { get_storage_unit_type(ty) } else { ty };
                members.push(Member { is_base: field.is_base, ..self.lower_member(variable, ty) });
            }
            if let (Some(bits), Some(scalar), Some(unit)) = (field.bits, ty.get_scalar(), members.last_mut()) {
                let first_bit = bits.offset.into();
                let bits = bits.width.into();
                direct_contents |= TypeContents::BIT_FIELD;
                unit.bit_fields.push(ir::BitField { name: variable.name, scalar, first_bit, bits });
            }
            let member = members.len().saturating_sub(1) as u32;
            units.push(member);
            if let Some(format) = self.find_attribute(variable, AttributeKind::VkImageFormat) {
                self.shared
                    .types
                    .image_formats
                    .insert((lowered, member), (format.get_string_argument(0).unwrap_or_default(), format.span));
            }
            if variable.modifiers.contains(Modifiers::PRECISE) {
                direct_contents |= TypeContents::PRECISE_FIELD;
            }
        }
        if members.len() != units.len() {
            self.shared.types.member_indices.insert(id, units);
        }
        self.builder.module.types.structs[definition].members = members;
        self.shared.types.struct_contents.resize(self.builder.module.types.structs.len(), None);
        self.shared.types.struct_contents[definition.index()] = Some(direct_contents | self.get_contents(lowered));
        lowered
    }

    /// Whether `ty` is an unsized array of non-object elements, which is valid for a parameter.
    pub(crate) fn is_unsized_array(&self, ty: sema::Type) -> bool {
        matches!(self.program.types.get_kind(ty), TypeKind::Array(element, None) if !self.program.has_objects(element))
    }

    /// Returns the element type and length of an array or patch.
    pub(crate) fn as_array(&self, ty: sema::Type) -> Option<(sema::Type, u32)> {
        match self.program.types.get_kind(ty) {
            TypeKind::Array(element, length) => Some((element, length.unwrap_or(0))),
            TypeKind::Object(object) if object.class.is_patch() => Some((object.element, object.integer_argument)),
            _ => None,
        }
    }

    #[inline]
    fn get_contents(&self, ty: Type) -> TypeContents {
        if ty.is_long_vector() {
            TypeContents::ARRAY
        } else if ty.is_numeric() {
            TypeContents::empty()
        } else {
            self.compute_composite_contents(ty)
        }
    }

    fn compute_composite_contents(&self, ty: Type) -> TypeContents {
        let types = &self.builder.module.types;
        match types.get_kind(ty) {
            ir::TypeKind::Array(element, _) => TypeContents::ARRAY | self.get_contents(element),
            ir::TypeKind::Struct(id) => {
                let cached = self.shared.types.struct_contents.get(id.index()).copied().flatten();
                cached.unwrap_or_else(|| {
                    types.structs[id].members.iter().map(|member| self.get_contents(member.ty)).collect()
                })
            }
            ir::TypeKind::Object(object) if object.is_resource() => TypeContents::OBJECT | TypeContents::RESOURCE,
            ir::TypeKind::Object(object) if object.kind == ObjectKind::RayQuery => {
                TypeContents::OBJECT | TypeContents::QUERY
            }
            ir::TypeKind::Object(_) => TypeContents::OBJECT,
            _ => TypeContents::empty(),
        }
    }

    pub(crate) fn contains_array(&self, ty: Type) -> bool {
        self.get_contents(ty).contains(TypeContents::ARRAY)
    }

    pub(crate) fn contains_object(&self, ty: Type) -> bool {
        self.get_contents(ty).contains(TypeContents::OBJECT)
    }

    pub(crate) fn contains_resource(&self, ty: Type) -> bool {
        self.get_contents(ty).contains(TypeContents::RESOURCE)
    }

    pub(crate) fn contains_bit_field(&self, ty: Type) -> bool {
        self.get_contents(ty).contains(TypeContents::BIT_FIELD)
    }

    pub(crate) fn contains_precise_field(&self, ty: Type) -> bool {
        self.get_contents(ty).contains(TypeContents::PRECISE_FIELD)
    }

    pub(crate) fn contains_ray_query(&self, ty: Type) -> bool {
        self.get_contents(ty).contains(TypeContents::QUERY)
    }
}
