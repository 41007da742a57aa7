//! LLVM types that preserve the structure of HLSL types, for resources, payloads and parameters.

use crate::kinds::{has_cbuffer_layout, is_structured};
use hlslc_ir::{Access, BufferForm, GlobalId, Module, Object, ObjectKind, Scalar, Type, TypeKind};
use hlslc_llvm::{self as llvm, TypeId, Types};
use hlslc_support::Map;

/// The HLSL entity that an LLVM struct represents, for reflection.
#[derive(Clone, Copy)]
pub enum StructSource {
    Struct(Type),
    /// The struct of a `cbuffer`, a `tbuffer` or `$Globals`.
    Block(GlobalId, Type),
    /// A struct whose only field is a buffer's element, with the variable if the buffer is a `ConstantBuffer<T>`.
    Element(Object, Option<GlobalId>),
}

/// The storage that a type is laid out for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StorageLayout {
    Native,
    /// In a buffer, a matrix is an array of vectors, and minimum-precision types have 32 bits.
    Buffer {
        row_major: bool,
    },
}

#[derive(Default)]
pub struct TypeConverter {
    /// The type of a resource in a parameter or variable, if the profile allows one there.
    pub handle_type: Option<TypeId>,
    /// The converted structs and objects, keyed by IR type and by whether they use the buffer layout.
    cache: Map<(Type, bool), TypeId>,
    resources: Map<GlobalId, TypeId>,
    pub struct_sources: Vec<(TypeId, StructSource)>,
}

fn get_scalar_name(scalar: Scalar) -> &'static str {
    #[rustfmt::skip]
    const NAMES: [&str; 13] = [
        "bool", "short", "unsigned short", "int", "unsigned int", "long long", "unsigned long long", "half", "float",
        "double", "min16int", "min16uint", "min16float",
    ];
    NAMES[scalar as usize]
}

fn convert_scalar_type(scalar: Scalar, layout: StorageLayout) -> TypeId {
    let bits = if scalar.is_min_precision() && layout == StorageLayout::Native { 16 } else { scalar.get_bit_width() };
    let widths =
        if scalar.is_float() { [Types::F16, Types::F32, Types::F64] } else { [Types::I16, Types::I32, Types::I64] };
    widths[bits as usize / 32]
}

/// Formats `name<arguments>`, with a space between closing angle brackets as in C++03.
fn format_template(name: &str, arguments: &str) -> String {
    format!("{name}<{arguments}{}>", if arguments.ends_with('>') { " " } else { "" })
}

/// Formats `ty` as a template argument.
pub fn format_type_name(module: &Module, ty: Type) -> String {
    match module.types.get_kind(ty) {
        TypeKind::Scalar(scalar) => get_scalar_name(scalar).into(),
        TypeKind::Vector(scalar, width) => format!("vector<{}, {width}>", get_scalar_name(scalar)),
        TypeKind::Matrix(scalar, rows, columns) => format!("matrix<{}, {rows}, {columns}>", get_scalar_name(scalar)),
        TypeKind::Array(element, length) => format!("{} [{length}]", format_type_name(module, element)),
        TypeKind::Struct(id) => module.names[module.types.structs[id].name].into(),
        _ => "void".into(),
    }
}

fn format_object_name(module: &Module, object: &Object) -> String {
    use ObjectKind::*;
    let prefix = match object.access {
        _ if matches!(object.kind, AppendBuffer | ConsumeBuffer | FeedbackTexture2D | FeedbackTexture2DArray) => "",
        Access::Read => "",
        Access::ReadWrite => "RW",
        Access::RasterizerOrdered => "RasterizerOrdered",
    };
    let element = format_type_name(module, object.element);
    let (name, arguments) = match object.kind {
        Sampler => return "struct.SamplerState".into(),
        ComparisonSampler => return "struct.SamplerComparisonState".into(),
        AccelerationStructure => return "struct.RaytracingAccelerationStructure".into(),
        ByteAddressBuffer => return format!("struct.{prefix}ByteAddressBuffer"),
        TypedBuffer => ("Buffer".into(), element),
        AppendBuffer => ("AppendStructuredBuffer".into(), element),
        ConsumeBuffer => ("ConsumeStructuredBuffer".into(), element),
        Texture2DMs => ("Texture2DMS".into(), format!("{element}, {}", object.count)),
        Texture2DMsArray => ("Texture2DMSArray".into(), format!("{element}, {}", object.count)),
        kind @ (FeedbackTexture2D | FeedbackTexture2DArray | RayQuery) => {
            (format!("{kind:?}"), object.count.to_string())
        }
        kind => (format!("{kind:?}"), element),
    };
    format_template(&format!("class.{prefix}{name}"), &arguments)
}

impl TypeConverter {
    /// Returns the LLVM type of `ty` in memory other than a buffer.
    pub fn convert_type(&mut self, module: &Module, llvm: &mut llvm::Module, ty: Type) -> TypeId {
        self.convert_type_with_layout(module, llvm, ty, StorageLayout::Native)
    }

    /// Returns the LLVM type of the resource variable `id`.
    pub fn convert_resource_type(&mut self, module: &Module, llvm: &mut llvm::Module, id: GlobalId) -> TypeId {
        if let Some(&cached) = self.resources.get(&id) {
            return cached;
        }
        let global = &module.globals[id];
        let (leaf, count) = module.types.strip_arrays(global.ty);
        let element_type = match module.types.as_object(leaf).filter(has_cbuffer_layout) {
            Some(object) => {
                let (fields, source) = match global.binding.form {
                    BufferForm::Block | BufferForm::Globals => (
                        self.convert_field_types(module, llvm, object.element, true),
                        StructSource::Block(id, object.element),
                    ),
                    _ => (
                        vec![self.convert_element_type(module, llvm, &object)],
                        StructSource::Element(object, Some(id)),
                    ),
                };
                self.add_struct(llvm, &module.names[global.name], &fields, Some(source))
            }
            None => self.get_record_type(module, llvm, leaf, false),
        };
        let ty = if leaf == global.ty { element_type } else { llvm.types.get_array_type(element_type, count) };
        self.resources.insert(id, ty);
        ty
    }

    fn add_struct(
        &mut self,
        llvm: &mut llvm::Module,
        name: &str,
        fields: &[TypeId],
        source: Option<StructSource>,
    ) -> TypeId {
        let ty = llvm.types.add_distinct_struct_type(name, fields);
        self.struct_sources.extend(source.map(|source| (ty, source)));
        ty
    }

    fn convert_element_type(&mut self, module: &Module, llvm: &mut llvm::Module, buffer: &Object) -> TypeId {
        self.convert_type_with_layout(
            module,
            llvm,
            buffer.element,
            StorageLayout::Buffer { row_major: buffer.row_major },
        )
    }

    fn convert_field_types(
        &mut self,
        module: &Module,
        llvm: &mut llvm::Module,
        ty: Type,
        in_buffer: bool,
    ) -> Vec<TypeId> {
        let members = module.types.as_struct(ty).map_or(&[][..], |definition| &definition.members);
        let layout = |row_major| if in_buffer { StorageLayout::Buffer { row_major } } else { StorageLayout::Native };
        members
            .iter()
            .map(|member| self.convert_type_with_layout(module, llvm, member.ty, layout(member.row_major)))
            .collect()
    }

    fn convert_type_with_layout(
        &mut self,
        module: &Module,
        llvm: &mut llvm::Module,
        ty: Type,
        layout: StorageLayout,
    ) -> TypeId {
        // Only modules that may have minimum-precision types use a separate buffer layout.
        let layout = if llvm.native_16_bit { StorageLayout::Native } else { layout };
        match module.types.get_kind(ty) {
            TypeKind::Void => Types::VOID,
            TypeKind::Scalar(scalar) => convert_scalar_type(scalar, layout),
            TypeKind::Vector(scalar, width) => llvm.types.get_vector_type(convert_scalar_type(scalar, layout), width),
            TypeKind::Matrix(scalar, rows, columns) => convert_matrix_type(llvm, scalar, rows, columns, layout),
            TypeKind::Array(element, length) => {
                let element = self.convert_type_with_layout(module, llvm, element, layout);
                llvm.types.get_array_type(element, length)
            }
            TypeKind::Pointer(pointee) => {
                let pointee = self.convert_type_with_layout(module, llvm, pointee, layout);
                llvm.types.get_pointer_type(pointee, 0)
            }
            TypeKind::Struct(_) | TypeKind::Object(_) => {
                if let Some((object, handle_type)) = module.types.as_object(ty).zip(self.handle_type) {
                    return if object.kind == ObjectKind::RayQuery { Types::I32 } else { handle_type };
                }
                let depends_on_layout =
                    |leaf: Type| leaf.is_matrix() || leaf.get_scalar().is_some_and(Scalar::is_min_precision);
                let in_buffer =
                    layout != StorageLayout::Native && module.types.has_leaf_matching(ty, &depends_on_layout);
                self.get_record_type(module, llvm, ty, in_buffer)
            }
        }
    }

    fn get_record_type(&mut self, module: &Module, llvm: &mut llvm::Module, ty: Type, in_buffer: bool) -> TypeId {
        if let Some(&cached) = self.cache.get(&(ty, in_buffer)) {
            return cached;
        }
        let converted = self.convert_record_type(module, llvm, ty, in_buffer);
        self.cache.insert((ty, in_buffer), converted);
        converted
    }

    /// Creates the LLVM struct for the struct or object type `ty`.
    fn convert_record_type(&mut self, module: &Module, llvm: &mut llvm::Module, ty: Type, in_buffer: bool) -> TypeId {
        let Some(object) = module.types.as_object(ty) else {
            let name = format!("{}struct.{}", if in_buffer { "hostlayout." } else { "" }, format_type_name(module, ty));
            let fields = self.convert_field_types(module, llvm, ty, in_buffer);
            return self.add_struct(llvm, &name, &fields, Some(StructSource::Struct(ty)));
        };
        let name = format_object_name(module, &object);
        if is_structured(&object) || has_cbuffer_layout(&object) {
            let element = self.convert_element_type(module, llvm, &object);
            return self.add_struct(llvm, &name, &[element], Some(StructSource::Element(object, None)));
        }
        let element =
            if object.element == Type::VOID { Types::I32 } else { self.convert_type(module, llvm, object.element) };
        llvm.types.get_struct_type(&name, &[element])
    }
}

fn convert_matrix_type(
    llvm: &mut llvm::Module,
    scalar: Scalar,
    rows: u32,
    columns: u32,
    layout: StorageLayout,
) -> TypeId {
    let (count, width) =
        if layout == (StorageLayout::Buffer { row_major: false }) { (columns, rows) } else { (rows, columns) };
    let vector = llvm.types.get_vector_type(convert_scalar_type(scalar, layout), width);
    if layout != StorageLayout::Native {
        return if count == 1 { vector } else { llvm.types.get_array_type(vector, count) };
    }
    let vectors = llvm.types.get_array_type(vector, count);
    let name =
        get_scalar_name(scalar).replace("unsigned ", "u").replace("long long", "int64_t").replace("short", "int16_t");
    llvm.types.get_struct_type(&format!("class.matrix.{name}.{rows}.{columns}"), &[vectors])
}
