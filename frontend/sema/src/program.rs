//! The checked program: its declarations and the arenas that store the typed tree.

use crate::{Annotations, Argument, Expr, ExprId, ExprKind, Stmt, StmtId, Type, TypeKind, Types};
use hlslc_ast::{Modifiers, Numeric, Scalar, Shape};
use hlslc_support::{Arena, Id, List, Names, Pool, Span, Symbol};

pub type FunctionId = Id<Function>;
pub type GlobalId = Id<Global>;
pub type LocalId = Id<Local>;
pub type RecordId = Id<Record>;
pub type EnumId = Id<Enum>;
pub type BufferId = Id<Buffer>;
pub type ScopeId = Id<Scope>;

/// A checked translation unit, with declarations in source order. It is complete only if no error was reported.
#[derive(Default)]
pub struct Program {
    pub types: Types,
    pub functions: Arena<Function>,
    pub globals: Arena<Global>,
    /// The locals and parameters of all functions.
    pub locals: Arena<Local>,
    pub records: Arena<Record>,
    pub enums: Arena<Enum>,
    pub buffers: Arena<Buffer>,
    pub subobjects: Vec<Subobject>,
    /// Index 0 is the global scope.
    pub scopes: Arena<Scope>,
    /// Index 0 is the empty set, shared by all declarations without annotations.
    pub annotations: Arena<Annotations>,
    pub exprs: Arena<Expr>,
    pub stmts: Arena<Stmt>,
    pub expr_lists: Pool<ExprId>,
    pub stmt_lists: Pool<StmtId>,
    pub local_lists: Pool<LocalId>,
    pub argument_lists: Pool<Argument>,
    /// The receivers of the byte-address `Load` and `Store` calls that move a row-major matrix or matrix array.
    pub row_major_receivers: hlslc_support::Set<ExprId>,
}

/// The data common to globals, locals, parameters, fields and function return values.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub name: Symbol,
    pub ty: Type,
    /// The modifiers of the declaration and of its typedef. A matrix or matrix array has exactly one orientation. A
    /// parameter has `IN`, `OUT` or both, and never `INOUT`. A `GROUPSHARED` parameter has both and is passed by
    /// reference.
    pub modifiers: Modifiers,
    pub annotations: Id<Annotations>,
    pub span: Span,
}

/// The declaration scope of a namespace or struct.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub name: Symbol,
    pub parent: Option<ScopeId>,
    pub record: Option<RecordId>,
    /// Whether this is the global scope or a namespace.
    pub is_namespace: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The function's name, result type, modifiers (`export`, `static`, `precise`…), attributes and semantic.
    pub result: Variable,
    pub scope: ScopeId,
    pub parameters: List<LocalId>,
    /// The struct type of `this`, for a non-static method.
    pub this: Option<RecordId>,
    /// `None` if the function has no definition. The body may be recursive, which is an error only if the function is
    /// used.
    pub body: Option<StmtId>,
    /// The span of the closing brace.
    pub end: Span,
    /// Whether the function is a template instance.
    pub is_instance: bool,
    pub template_arguments: List<Argument>,
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub variable: Variable,
    /// Whether the local or any subobject is assigned to, excluding the initializer.
    pub is_written: bool,
    /// Whether the local or any subobject is an array that is indexed by a non-`Constant` expression.
    pub is_indexed: bool,
    /// Whether the local or any subobject is the object of a method call, or an `out`, `inout` or by-reference
    /// argument.
    pub is_referenced: bool,
    pub(crate) starts_uninitialized: bool,
    pub(crate) is_used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A `static` variable in any scope. It is zero-initialized if it has no initializer.
    Private,
    /// A member of [`Global::buffer`], or otherwise of `$Globals`. The type may be a struct that also contains
    /// resources. `vk::push_constant` and `vk::constant_id` override the storage location.
    Uniform,
    Workgroup,
    /// An object, including `ConstantBuffer<T>`, or an array of objects.
    Resource,
}

#[derive(Clone, Copy, Debug)]
pub struct Global {
    pub variable: Variable,
    pub scope: ScopeId,
    pub storage: Storage,
    /// The enclosing `cbuffer` or `tbuffer`.
    pub buffer: Option<BufferId>,
    /// The initializer, converted to the variable's type. For `Uniform` storage, it is used only as the default value
    /// of a specialization constant.
    pub initializer: Option<ExprId>,
    /// The enclosing function of a `static` local.
    pub function: Option<FunctionId>,
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: Symbol,
    pub scope: ScopeId,
    pub is_texture: bool,
    pub annotations: Id<Annotations>,
    /// The members with `Uniform` storage. May be empty.
    pub members: Vec<GlobalId>,
    /// The number of globals declared before this buffer.
    pub position: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// The empty symbol for an anonymous struct.
    pub name: Symbol,
    pub ty: Type,
    /// Whether the record is declared with the `class` keyword.
    pub is_class: bool,
    pub built_in: Option<hlslc_intrinsics::StructId>,
    /// The scope that declares the members.
    pub scope: ScopeId,
    /// The fields, starting with the base struct if there is one. Interfaces are not included.
    pub fields: Vec<Field>,
    pub annotations: Id<Annotations>,
    /// The template arguments, if the record is a template instance.
    pub arguments: Vec<Argument>,
    pub is_complete: bool,
    /// The total number of scalars and objects in all fields, recursively.
    pub leaf_count: u64,
    /// The index of each field's first leaf.
    pub(crate) field_leaf_offsets: Vec<u64>,
    pub has_objects: bool,
    /// The result of [`Program::find_non_interface_type`] for the fields.
    pub non_interface_type: Option<Type>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub variable: Variable,
    pub is_base: bool,
    pub bits: Option<BitField>,
}

impl Field {
    /// Whether the field has its own storage, as opposed to sharing that of the preceding bit-field.
    pub fn starts_storage_unit(&self) -> bool {
        self.bits.is_none_or(|bits| bits.offset == 0)
    }
}

/// A bit-field at offset 0 starts a new storage unit of its type's size; any other bit-field shares the unit of the
/// preceding field. An unnamed bit-field is padding and may have zero width.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    pub offset: u8,
    pub width: u8,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: Symbol,
    pub scope: ScopeId,
    pub underlying: Scalar,
    pub is_scoped: bool,
    /// The name and the bit pattern of each enumerator.
    pub enumerators: Vec<(Symbol, u64)>,
}

/// A ray tracing state subobject, such as `TriangleHitGroup group = { "any", "closest" };`.
#[derive(Clone, Debug)]
pub struct Subobject {
    pub name: Symbol,
    pub kind: SubobjectKind,
    /// One string or integer for each field of `kind`.
    pub arguments: Vec<Argument>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubobjectKind {
    StateObjectConfig,
    GlobalRootSignature,
    LocalRootSignature,
    SubobjectToExportsAssociation,
    RaytracingShaderConfig,
    RaytracingPipelineConfig,
    RaytracingPipelineConfig1,
    TriangleHitGroup,
    ProceduralPrimitiveHitGroup,
}

impl Program {
    pub const GLOBAL_SCOPE: ScopeId = Id::new(0);
    pub const NO_ANNOTATIONS: Id<Annotations> = Id::new(0);

    /// Like [`Type::as_numeric`], but maps an enum to its underlying scalar type.
    #[inline]
    pub fn get_numeric_type(&self, ty: Type) -> Option<Numeric> {
        match self.types.get_kind(ty) {
            TypeKind::Numeric(numeric) => Some(numeric),
            TypeKind::Enum(id) => Some(Numeric { scalar: self.enums[id].underlying, shape: Shape::Scalar }),
            _ => None,
        }
    }

    /// Returns the number of scalars and objects in a flattened value of type `ty`.
    pub fn count_leaves(&self, ty: Type) -> u64 {
        match self.types.get_kind(ty) {
            TypeKind::Void => 0,
            TypeKind::Numeric(numeric) => numeric.shape.count_components().into(),
            TypeKind::Array(element, length) => self.count_leaves(element).saturating_mul(length.unwrap_or(0).into()),
            TypeKind::Record(record) => self.records[record].leaf_count,
            _ => 1,
        }
    }

    /// Returns the modifiers of the variable or field that expression `id` refers to or is an element of.
    pub fn get_declared_modifiers(&self, id: ExprId) -> Modifiers {
        match self.exprs[id].kind {
            ExprKind::Local(local) => self.locals[local].variable.modifiers,
            ExprKind::Global(global) => self.globals[global].variable.modifiers,
            ExprKind::Index(base, _) => self.get_declared_modifiers(base),
            ExprKind::Field(base, field) => {
                let record = self.types.get_record(self.exprs[base].ty).map(|record| &self.records[record]);
                record.map_or(Modifiers::empty(), |record| record.fields[field as usize].variable.modifiers)
            }
            _ => Modifiers::empty(),
        }
    }

    /// Returns a long vector or `dx::HitObject` type in `ty`. Constant buffers, signatures, payloads and node records
    /// cannot contain these.
    pub fn find_non_interface_type(&self, ty: Type) -> Option<Type> {
        let innermost = self.types.strip_arrays(ty);
        match self.types.get_kind(innermost) {
            TypeKind::Record(record) => self.records[record].non_interface_type,
            TypeKind::Numeric(numeric) if numeric.shape.is_long_vector() => Some(innermost),
            TypeKind::Object(object) if object.class.kind == hlslc_intrinsics::ObjectKind::HitObject => Some(innermost),
            _ => None,
        }
    }

    /// Rejects a `ty` that contains a long vector or a `dx::HitObject`. `context` names the declaration in the error.
    pub(crate) fn check_interface_type(
        &self,
        ty: Type,
        context: &str,
        span: Span,
        names: &Names,
    ) -> hlslc_support::Result<()> {
        match self.find_non_interface_type(ty) {
            Some(member) => {
                hlslc_support::bail!(span, "type '{}' is not allowed in {context}", self.format_type(member, names))
            }
            None => Ok(()),
        }
    }

    pub fn has_objects(&self, ty: Type) -> bool {
        match self.types.get_kind(self.types.strip_arrays(ty)) {
            TypeKind::Record(record) => self.records[record].has_objects,
            kind => matches!(kind, TypeKind::Object(_)),
        }
    }

    /// Returns the type of the scalar or object at `leaf_index` among the leaves of `ty`.
    pub(crate) fn get_leaf_type(&self, ty: Type, leaf_index: u64) -> Type {
        match self.types.get_kind(ty) {
            TypeKind::Numeric(numeric) => Type::from_scalar(numeric.scalar),
            TypeKind::Array(element, _) => self.get_leaf_type(element, leaf_index % self.count_leaves(element).max(1)),
            TypeKind::Record(record) => {
                let offsets = &self.records[record].field_leaf_offsets;
                let Some(index) = offsets.partition_point(|&start| start <= leaf_index).checked_sub(1) else {
                    return ty;
                };
                self.get_leaf_type(self.records[record].fields[index].variable.ty, leaf_index - offsets[index])
            }
            _ => ty,
        }
    }

    pub(crate) fn get_bit_field(&self, expr: ExprId) -> Option<BitField> {
        let ExprKind::Field(base, index) = self.exprs[expr].kind else { return None };
        self.records[self.types.get_record(self.exprs[base].ty)?].fields[index as usize].bits
    }

    pub(crate) fn is_bit_field(&self, expr: ExprId) -> bool {
        self.get_bit_field(expr).is_some()
    }

    /// Returns the bit pattern of `expr` if it is a folded scalar constant.
    #[inline]
    pub(crate) fn get_folded_bits(&self, expr: ExprId) -> Option<u64> {
        if let ExprKind::Constant(bits) = self.exprs[expr].kind { Some(bits) } else { None }
    }

    pub(crate) fn get_scalar_type(&self, ty: Type) -> Option<Scalar> {
        self.get_numeric_type(ty).map(|numeric| numeric.scalar)
    }

    /// Formats `name` qualified by the namespaces and structs of `scope`, as in `a::b::name`.
    pub fn format_qualified_name(&self, scope: ScopeId, name: Symbol, names: &Names) -> String {
        let scopes = std::iter::successors(Some(self.scopes[scope]), |scope| Some(self.scopes[scope.parent?]));
        let mut segments: Vec<&str> = scopes.map(|scope| &names[scope.name]).filter(|name| !name.is_empty()).collect();
        segments.reverse();
        segments.push(&names[name]);
        segments.join("::")
    }

    /// Returns the location of each global whose initializer is more than arithmetic on constants. Such an initializer
    /// can have an effect even if the global is unreferenced.
    pub fn list_dynamic_initializers(&self) -> impl Iterator<Item = Span> {
        let is_dynamic = |global: &&Global| {
            global.function.is_none() && global.initializer.is_some_and(|root| !self.is_plain_arithmetic(root))
        };
        self.globals.values().iter().filter(is_dynamic).map(|global| global.variable.span)
    }

    fn is_plain_arithmetic(&self, root: ExprId) -> bool {
        let mut worklist = smallvec::SmallVec::<[ExprId; 16]>::from_slice(&[root]);
        while let Some(expr) = worklist.pop() {
            match self.exprs[expr].kind {
                ExprKind::Constant(_) | ExprKind::Global(_) => {}
                ExprKind::Convert(operand)
                | ExprKind::Negate(operand)
                | ExprKind::Not(operand)
                | ExprKind::Swizzle(operand, _)
                | ExprKind::Field(operand, _)
                | ExprKind::AggregateSplat(operand) => worklist.push(operand),
                ExprKind::Binary(_, left, right) | ExprKind::Index(left, right) => worklist.extend([left, right]),
                ExprKind::Construct(operands) => worklist.extend_from_slice(&self.expr_lists[operands]),
                _ => return false,
            }
        }
        true
    }

    /// Formats `ty` in HLSL source syntax.
    pub fn format_type(&self, ty: Type, names: &Names) -> String {
        match self.types.get_kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::String => "string".into(),
            TypeKind::Numeric(numeric) => numeric.to_string(),
            TypeKind::Enum(id) => names[self.enums[id].name].into(),
            TypeKind::Array(..) => {
                let mut inner = ty;
                let mut dimensions = String::new();
                while let TypeKind::Array(element, length) = self.types.get_kind(inner) {
                    dimensions += &length.map_or("[]".into(), |length| format!("[{length}]"));
                    inner = element;
                }
                self.format_type(inner, names) + &dimensions
            }
            TypeKind::Record(id) => self.format_record_name(&self.records[id], names),
            TypeKind::Object(object) if object.element == Type::VOID => object.class.name.into(),
            TypeKind::Object(object) => format!("{}<{}>", object.class.name, self.format_type(object.element, names)),
            TypeKind::Spirv(_) => "vk::SpirvType".into(),
            _ if ty == Type::ERROR => "<error>".into(),
            TypeKind::Transient(_) => "built-in type".into(),
        }
    }

    fn format_record_name(&self, record: &Record, names: &Names) -> String {
        let parent_scope = self.scopes[record.scope].parent.expect("a record scope has a parent scope");
        let mut name = self.format_qualified_name(parent_scope, record.name, names);
        for (index, argument) in record.arguments.iter().enumerate() {
            name += if index == 0 { "<" } else { ", " };
            name += &match *argument {
                // Truncate, because nested templates can double the name length at each level.
                _ if name.len() > 200 => "…".into(),
                Argument::Type(ty) => self.format_type(ty, names),
                Argument::Int(value) => value.to_string(),
                _ => "…".into(),
            };
        }
        name + if record.arguments.is_empty() { "" } else { ">" }
    }
}
