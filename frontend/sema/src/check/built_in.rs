//! Built-in identifiers. Each identifier is resolved by its spelling on first use and then cached.

use super::Checker;
use super::symbol_table::Entity;
use crate::{Field, Modifiers, Name, Program, Scalar, Shape, Type, Variable};
use hlslc_ast::NameClass;
use hlslc_intrinsics::{self as intrinsics, Namespace};
use hlslc_support::{LanguageVersion, Span, Symbol, sym};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BuiltIn {
    Vector,
    Matrix,
    Object(intrinsics::Object),
    Intrinsic(Namespace),
    Namespace(Namespace),
    Heap {
        is_sampler: bool,
    },
    /// An index into [`intrinsics::SUBOBJECTS`].
    Subobject(u8),
    SpirvType {
        is_opaque: bool,
    },
    IntegralConstant,
    Literal,
    ResultId,
    ExtType,
    Auto,
    /// The namespace `std`, whose only member is `is_same`.
    Std,
    IsSame,
    /// A legacy effect-syntax type. Variables of this type are ignored.
    Effect,
}

impl BuiltIn {
    pub fn is_type(self) -> bool {
        !matches!(self, Self::Intrinsic(_) | Self::Namespace(_) | Self::Std | Self::Heap { .. })
    }
}

/// Each scalar type name, with the resolved type without and with `-enable-16bit-types`.
const SCALAR_TYPES: [(&str, Option<Scalar>, Scalar); 23] = {
    use Scalar::*;
    [
        ("float", Some(Float), Float),
        ("uint", Some(Uint), Uint),
        ("int", Some(Int), Int),
        ("bool", Some(Bool), Bool),
        ("half", Some(WideHalf), Half),
        ("double", Some(Double), Double),
        ("dword", Some(Uint), Uint),
        ("min16float", Some(Min16Float), Half),
        ("min10float", Some(Min16Float), Half),
        ("min16int", Some(Min16Int), Int16),
        ("min12int", Some(Min16Int), Int16),
        ("min16uint", Some(Min16Uint), Uint16),
        ("float16_t", None, Half),
        ("float32_t", Some(Float), Float),
        ("float64_t", Some(Double), Double),
        ("int16_t", None, Int16),
        ("int32_t", Some(Int), Int),
        ("int64_t", Some(Int64), Int64),
        ("uint16_t", None, Uint16),
        ("uint32_t", Some(Uint), Uint),
        ("uint64_t", Some(Uint64), Uint64),
        ("int8_t4_packed", Some(PackedInt8), PackedInt8),
        ("uint8_t4_packed", Some(PackedUint8), PackedUint8),
    ]
};

const EFFECT_TYPES: &str = "texture Texture pixelshader PixelShader vertexshader VertexShader pixelfragment vertexfragment \
    ComputeShader DomainShader GeometryShader HullShader BlendState DepthStencilState DepthStencilView RasterizerState \
    RenderTargetView";

/// Parses a type name such as `float3x4` into an index into [`SCALAR_TYPES`] and a shape.
fn parse_numeric_type_name(name: &str) -> Option<(usize, Shape)> {
    let (stem, shape) = match *name.as_bytes() {
        [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (name.len() - 3, Shape::Matrix(rows - b'0', columns - b'0'))
        }
        [.., length @ b'1'..=b'4'] => (name.len() - 1, Shape::Vector((length - b'0').into())),
        _ => (name.len(), Shape::Scalar),
    };
    Some((SCALAR_TYPES.iter().position(|entry| entry.0 == &name[..stem])?, shape))
}

/// Returns the flag that enables the numeric type `name`, if `options` do not.
pub(super) fn find_type_requirement(name: &str, options: &crate::Options) -> Option<&'static str> {
    let (stem, default_scalar, _) = SCALAR_TYPES[parse_numeric_type_name(name)?.0];
    if default_scalar.is_none() && !options.enable_16bit_types {
        return Some("-enable-16bit-types");
    }
    let requires_hlsl_2018 = stem.ends_with("_t") && !stem.ends_with("int64_t");
    (requires_hlsl_2018 && options.language < LanguageVersion::V2018).then_some("-HV 2018 or later")
}

/// Looks up a built-in type or template that is neither numeric nor a struct.
fn find_non_numeric_type(namespace: Namespace, name: &str) -> Option<Entity> {
    let built_in = match (namespace, name) {
        (Namespace::Global, "void") => return Some(Entity::Type(Type::VOID.into())),
        (Namespace::Global, "string") => return Some(Entity::Type(Type::STRING.into())),
        (Namespace::Global, "vector") => BuiltIn::Vector,
        (Namespace::Global, "matrix") => BuiltIn::Matrix,
        (Namespace::Vk, "SpirvType") => BuiltIn::SpirvType { is_opaque: false },
        (Namespace::Vk, "SpirvOpaqueType") => BuiltIn::SpirvType { is_opaque: true },
        (Namespace::Vk, "integral_constant") => BuiltIn::IntegralConstant,
        (Namespace::Vk, "ext_result_id") => BuiltIn::ResultId,
        (Namespace::Vk, "ext_type") => BuiltIn::ExtType,
        (Namespace::Vk, "Literal") => BuiltIn::Literal,
        (Namespace::Global, _) if intrinsics::ENUMS.contains(&name) => return Some(Entity::Type(Type::UINT.into())),
        _ => BuiltIn::Object(intrinsics::Object::from_name(namespace, name)?),
    };
    Some(Entity::BuiltIn(built_in))
}

/// Classifies the built-in identifier `name` as a type, a template or neither, for the parser.
pub fn classify_name(name: &str) -> NameClass {
    if parse_numeric_type_name(name).is_some() || intrinsics::STRUCTS.iter().any(|descriptor| descriptor.name == name) {
        return NameClass::TYPE;
    }
    let namespaces = [Namespace::Global, Namespace::Vk, Namespace::Dx];
    match namespaces.into_iter().find_map(|namespace| find_non_numeric_type(namespace, name)) {
        Some(Entity::BuiltIn(BuiltIn::Object(object)))
            if object.get_template_parameters() == intrinsics::Template::None =>
        {
            NameClass::TYPE
        }
        Some(Entity::BuiltIn(_)) => NameClass { is_type: true, is_template: true },
        Some(_) => NameClass::TYPE,
        None if name == "is_same" => NameClass { is_type: true, is_template: true },
        None => NameClass {
            is_type: false,
            is_template: intrinsics::find_function_overloads(Namespace::Vk, name).next().is_some(),
        },
    }
}

/// Returns the names of the built-in types, and of the built-in constants if `includes_constants` is set.
pub fn collect_built_in_names(includes_constants: bool) -> Vec<String> {
    let shapes = ["", "2", "3", "4", "2x2", "3x3", "3x4", "4x3", "4x4"];
    let mut candidates: Vec<String> =
        SCALAR_TYPES.iter().flat_map(|entry| shapes.map(|shape| [entry.0, shape].concat())).collect();
    candidates.extend(intrinsics::Object::iter_names(Namespace::Global).map(String::from));
    if includes_constants {
        candidates.extend(intrinsics::CONSTANTS.iter().map(|constant| String::from(constant.0)));
    }
    candidates
}

impl Checker<'_> {
    #[inline]
    pub(super) fn lookup_built_in(&mut self, symbol: Symbol) -> Option<Entity> {
        self.symbols.get_cached_built_in(symbol).or_else(|| {
            let entity = self.find_built_in(symbol)?;
            self.symbols.cache_built_in(symbol, entity);
            Some(entity)
        })
    }

    /// Looks up the built-in member `symbol` of the namespace or enum `qualifier`. User code may declare additional
    /// members in these scopes.
    pub(super) fn lookup_built_in_member(&mut self, qualifier: Symbol, symbol: Symbol) -> Option<Entity> {
        if let Some(namespace) = self.find_target_namespace(qualifier) {
            return self.lookup_in_built_in_namespace(namespace, symbol);
        }
        match &self.names[qualifier] {
            "std" => (&self.names[symbol] == "is_same").then_some(Entity::BuiltIn(BuiltIn::IsSame)),
            name if name == "hlsl" || intrinsics::ENUMS.contains(&name) => self.lookup_built_in(symbol),
            _ => None,
        }
    }

    /// Returns the built-in namespace `name`, which is `vk` or `dx`, if the target has it.
    pub(super) fn find_target_namespace(&self, name: Symbol) -> Option<Namespace> {
        match name {
            sym::VK if self.options.target.has_vk_namespace => Some(Namespace::Vk),
            sym::DX if self.options.target.has_dx_extensions => Some(Namespace::Dx),
            _ => None,
        }
    }

    /// Looks up the static method `symbol` of `qualifier`, if that is a built-in object type.
    pub(super) fn lookup_static_method(&self, qualifier: Entity, symbol: Symbol) -> Option<Entity> {
        let class = match qualifier {
            Entity::BuiltIn(BuiltIn::Object(class)) => class,
            Entity::Type(qualified) => self.program.types.get_object(qualified.ty)?.class,
            _ => return None,
        };
        if class.kind != intrinsics::ObjectKind::HitObject {
            return None;
        }
        self.lookup_in_built_in_namespace(Namespace::HitObject, symbol)
    }

    fn lookup_in_built_in_namespace(&self, namespace: Namespace, symbol: Symbol) -> Option<Entity> {
        let name = &self.names[symbol];
        let function = intrinsics::find_function_overloads(namespace, name)
            .next()
            .map(|_| Entity::BuiltIn(BuiltIn::Intrinsic(namespace)));
        let constant = || Some(Entity::Constant(Type::UINT, intrinsics::find_constant(namespace, name)?.into()));
        function.or_else(|| find_non_numeric_type(namespace, name)).or_else(constant)
    }

    fn find_built_in(&mut self, symbol: Symbol) -> Option<Entity> {
        let name = &self.names[symbol];
        if let Some((scalar_index, shape)) = parse_numeric_type_name(name) {
            let (stem, default_scalar, native_16bit_scalar) = SCALAR_TYPES[scalar_index];
            if find_type_requirement(name, self.options).is_some() {
                return None;
            }
            let scalar = if self.options.enable_16bit_types { native_16bit_scalar } else { default_scalar? };
            let is_narrowest = matches!(stem, "min10float" | "min12int");
            let variant =
                if is_narrowest { 2 } else { u8::from(stem.starts_with("min") && !scalar.is_min_precision()) };
            return Some(Entity::Type(Type::new(scalar, shape).with_variant(variant).into()));
        }
        if let Some(descriptor) = intrinsics::STRUCTS.iter().find(|descriptor| descriptor.name == name) {
            return Some(Entity::Type(self.declare_built_in_struct(symbol, descriptor).into()));
        }
        if let Some(namespace) = self.find_target_namespace(symbol) {
            return Some(Entity::BuiltIn(BuiltIn::Namespace(namespace)));
        }
        let built_in = match name {
            "hlsl" => BuiltIn::Namespace(Namespace::Global),
            "ResourceDescriptorHeap" => BuiltIn::Heap { is_sampler: false },
            "SamplerDescriptorHeap" => BuiltIn::Heap { is_sampler: true },
            "SubpassInput" | "SubpassInputMS" if self.options.target.has_vk_namespace => {
                return find_non_numeric_type(Namespace::Vk, name);
            }
            _ if EFFECT_TYPES.split(' ').any(|effect_type| effect_type == name) => BuiltIn::Effect,
            "std" => BuiltIn::Std,
            "auto" => BuiltIn::Auto,
            _ => match intrinsics::SUBOBJECTS.iter().position(|subobject| subobject.name == name) {
                Some(index) => BuiltIn::Subobject(index as u8),
                None => return self.lookup_in_built_in_namespace(Namespace::Global, symbol),
            },
        };
        Some(Entity::BuiltIn(built_in))
    }

    fn declare_built_in_struct(&mut self, symbol: Symbol, descriptor: &intrinsics::BuiltInStruct) -> Type {
        let record = self.create_record(Name { symbol, span: Span::NONE }, Program::GLOBAL_SCOPE);
        for &(name, ty) in descriptor.fields {
            let intrinsics::Type::Numeric(scalar, shape) = ty else { continue };
            let name = self.intern_name(name);
            let ty = Type::new(scalar, shape);
            let modifiers = Modifiers::empty();
            let variable = Variable { name, ty, modifiers, annotations: Program::NO_ANNOTATIONS, span: Span::NONE };
            let result = self.add_field(record, Field { variable, is_base: false, bits: None });
            self.recover_from_error(result);
        }
        self.program.records[record].built_in = descriptor.id;
        self.program.records[record].is_complete = true;
        self.get_record_type(record)
    }
}
