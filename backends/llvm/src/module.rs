//! A module: its constants, global variables and functions.

use crate::{Body, CastOp, Location, Metadata, MetadataId, Type, TypeId, Types, Value, ValueKind};
use hlslc_support::{Arena, Id, List, Map, Pool};
use std::borrow::Cow;

const SMALL_INTEGER_CACHE_SIZE: usize = 256;

pub type GlobalId = Id<Global>;
pub type FunctionId = Id<Function>;
/// The key and the value of a function attribute.
pub type StringAttribute = (Cow<'static, str>, Cow<'static, str>);

#[derive(Clone, Copy, Debug)]
pub enum Constant {
    Undef,
    /// `zeroinitializer` or `null`.
    Null,
    /// An integer, zero-extended, or the bits of a float of the type's width.
    Scalar(u64),
    Aggregate(List<Value>),
    /// An in-bounds `getelementptr`: the pointer, then the indices.
    ElementPointer(List<Value>),
    Cast(CastOp, Value),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External = 0,
    Appending = 2,
    Internal = 3,
    Private = 9,
    LinkOnceOdr = 19,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    /// Type of the stored value.
    pub ty: TypeId,
    /// Pointer type that the global has as an operand.
    pub pointer_type: TypeId,
    pub initializer: Option<Value>,
    pub linkage: Linkage,
    pub is_constant: bool,
    /// Alignment in bytes; 0 means unspecified.
    pub alignment: u8,
}

bitflags::bitflags! {
    /// Attributes of a function. Each bit's position is the attribute's code in bitcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Attributes: u32 {
        const ALWAYSINLINE = 1 << 2;
        const NODUPLICATE = 1 << 12;
        const NOINLINE = 1 << 14;
        const NORETURN = 1 << 17;
        const NOUNWIND = 1 << 18;
        const READNONE = 1 << 20;
        const READONLY = 1 << 21;
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// The function type.
    pub ty: TypeId,
    /// Pointer type that the function has as an operand.
    pub pointer_type: TypeId,
    pub result: TypeId,
    pub linkage: Linkage,
    pub attributes: Attributes,
    /// String attributes such as `"fp32-denorm-mode"="ftz"`. An empty value is omitted.
    pub string_attributes: Vec<StringAttribute>,
    /// `None` for a declaration.
    pub body: Option<Body>,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Whether 16-bit types occupy 2 bytes. Minimum-precision types occupy 4 bytes.
    pub native_16_bit: bool,
    pub types: Types,
    pub globals: Arena<Global>,
    pub functions: Arena<Function>,
    /// The roots of the metadata, such as `dx.entryPoints`.
    pub named_metadata: Vec<(Cow<'static, str>, Vec<MetadataId>)>,
    /// Source locations indexed by [`Instruction::location`](crate::Instruction::location). Empty without debug
    /// information.
    pub locations: Vec<Option<Location>>,
    pub(crate) constants: Vec<(TypeId, Constant)>,
    pub(crate) elements: Pool<Value>,
    /// Interned constants by type and bit pattern. The bit pattern is `None` for `undef`.
    scalars: Map<(TypeId, Option<u64>), Value>,
    /// Cache of small `i32` constants indexed by value. Opcodes, indices and tags are the most frequent constants.
    small_integers: Vec<Option<Value>>,
    pub(crate) metadata: Arena<Metadata>,
    pub(crate) metadata_pools: crate::metadata::MetadataPools,
}

impl Module {
    /// Creates an empty module with capacity preallocated for a small shader.
    pub fn new(native_16_bit: bool) -> Self {
        Self {
            native_16_bit,
            constants: Vec::with_capacity(224),
            scalars: Map::with_capacity_and_hasher(224, Default::default()),
            metadata: Arena::with_capacity(256),
            ..Self::default()
        }
    }

    pub const TRIPLE: &str = "dxil-ms-dx";

    pub fn get_data_layout(&self) -> &'static str {
        if self.native_16_bit {
            "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
        } else {
            "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
        }
    }

    fn add_constant(&mut self, ty: TypeId, constant: Constant) -> Value {
        self.constants.push((ty, constant));
        Value::new(ValueKind::Constant, self.constants.len() - 1)
    }

    #[inline]
    fn intern_constant(&mut self, ty: TypeId, bits: Option<u64>, constant: Constant) -> Value {
        *self.scalars.entry((ty, bits)).or_insert_with(|| {
            self.constants.push((ty, constant));
            Value::new(ValueKind::Constant, self.constants.len() - 1)
        })
    }

    /// Returns the integer or float constant with the bit pattern `bits`, truncated to the width of `ty`.
    #[inline]
    pub fn get_scalar_constant(&mut self, ty: TypeId, bits: u64) -> Value {
        match self.small_integers.get(bits as u32 as usize) {
            Some(&Some(cached)) if ty == Types::I32 => cached,
            _ => self.intern_scalar(ty, bits),
        }
    }

    fn intern_scalar(&mut self, ty: TypeId, bits: u64) -> Value {
        let bits = match self.types[ty] {
            Type::Int(width) | Type::Float(width) => bits & u64::MAX >> (64 - width),
            _ => bits,
        };
        let value = self.intern_constant(ty, Some(bits), Constant::Scalar(bits));
        if ty == Types::I32 && bits < SMALL_INTEGER_CACHE_SIZE as u64 {
            self.small_integers.resize(SMALL_INTEGER_CACHE_SIZE, None);
            self.small_integers[bits as usize] = Some(value);
        }
        value
    }

    pub fn get_i1(&mut self, value: bool) -> Value {
        self.get_scalar_constant(Types::I1, value.into())
    }

    pub fn get_i8(&mut self, value: u8) -> Value {
        self.get_scalar_constant(Types::I8, value.into())
    }

    #[inline]
    pub fn get_i32(&mut self, value: u32) -> Value {
        self.get_scalar_constant(Types::I32, value.into())
    }

    pub fn get_f32(&mut self, value: f32) -> Value {
        self.get_scalar_constant(Types::F32, value.to_bits().into())
    }

    pub fn get_undef(&mut self, ty: TypeId) -> Value {
        self.intern_constant(ty, None, Constant::Undef)
    }

    /// Returns the zero value of `ty`.
    pub fn get_null_value(&mut self, ty: TypeId) -> Value {
        let is_scalar = matches!(self.types[ty], Type::Int(_) | Type::Float(_));
        self.intern_constant(ty, Some(0), if is_scalar { Constant::Scalar(0) } else { Constant::Null })
    }

    /// Adds a constant array, vector or struct. Non-zero aggregates are not interned.
    pub fn add_constant_aggregate(&mut self, ty: TypeId, elements: &[Value]) -> Value {
        if elements
            .iter()
            .all(|&element| matches!(self.get_constant(element), Some(Constant::Null | Constant::Scalar(0))))
        {
            return self.get_null_value(ty);
        }
        let elements = self.elements.add(elements);
        self.add_constant(ty, Constant::Aggregate(elements))
    }

    /// Adds a constant `getelementptr` with result type `ty`. `operands` are a global and constant indices.
    pub fn add_constant_gep(&mut self, ty: TypeId, operands: &[Value]) -> Value {
        let operands = self.elements.add(operands);
        self.add_constant(ty, Constant::ElementPointer(operands))
    }

    /// Returns the result type of a `getelementptr` on a `pointer` type with `indices`, or `None` if they do not match.
    pub fn get_indexed_pointer_type(&mut self, pointer: TypeId, indices: &[Value]) -> Option<TypeId> {
        let Type::Pointer { mut pointee, space } = self.types[pointer] else { return None };
        for &index in indices.iter().skip(1) {
            pointee = match self.types[pointee] {
                Type::Array { element, .. } | Type::Vector { element, .. } => element,
                _ => self.types.get_member_type(pointee, self.get_constant_bits(index)?.try_into().ok()?)?,
            };
        }
        Some(self.types.get_pointer_type(pointee, space))
    }

    pub fn add_constant_cast(&mut self, op: CastOp, ty: TypeId, operand: Value) -> Value {
        self.add_constant(ty, Constant::Cast(op, operand))
    }

    #[inline]
    pub fn get_constant(&self, value: Value) -> Option<Constant> {
        if value.is_constant() { Some(self.constants[value.index()].1) } else { None }
    }

    /// Returns the bit pattern of `value` if it is an integer or float constant.
    #[inline]
    pub fn get_constant_bits(&self, value: Value) -> Option<u64> {
        match self.get_constant(value)? {
            Constant::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self.get_constant(value), Some(Constant::Undef))
    }

    /// Returns the operands of an aggregate, `getelementptr` or cast constant.
    pub fn get_constant_operands(&self, value: Value) -> &[Value] {
        if !value.is_constant() {
            return &[];
        }
        match &self.constants[value.index()].1 {
            &(Constant::Aggregate(list) | Constant::ElementPointer(list)) => &self.elements[list],
            Constant::Cast(_, operand) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    /// Returns the value that the constant casts and `getelementptr`s of `value` start from.
    pub fn find_base_constant(&self, mut value: Value) -> Value {
        while let Some(&operand) = self.get_constant_operands(value).first() {
            value = operand;
        }
        value
    }

    /// Returns the alignment of `ty` in bytes.
    pub fn get_alignment(&self, ty: TypeId) -> u8 {
        self.types.compute_size_and_alignment(ty, self.native_16_bit).1 as u8
    }

    /// Returns the type of a module-level `value`. [`Body::get_value_type`] also handles instructions and arguments.
    #[inline]
    pub fn get_value_type(&self, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Constant => self.constants[value.index()].0,
            ValueKind::Global => self.globals.values()[value.index()].pointer_type,
            ValueKind::Function => self.functions.values()[value.index()].pointer_type,
            ValueKind::Block => Types::LABEL,
            ValueKind::Metadata => Types::METADATA,
            ValueKind::Instruction | ValueKind::Argument => Types::VOID,
        }
    }

    /// Adds an external variable without an initializer; the caller may change the other `Global` fields.
    pub fn add_global(&mut self, name: impl Into<String>, ty: TypeId, space: u8) -> GlobalId {
        let name = name.into();
        let pointer = self.types.get_pointer_type(ty, space);
        let linkage = Linkage::External;
        self.globals.add(Global {
            name,
            ty,
            pointer_type: pointer,
            initializer: None,
            linkage,
            is_constant: false,
            alignment: 0,
        })
    }

    /// Adds an external function declaration. `define_function` turns the declaration into a definition.
    pub fn add_function(
        &mut self,
        name: impl Into<String>,
        result: TypeId,
        parameters: &[TypeId],
        attributes: Attributes,
    ) -> FunctionId {
        let ty = self.types.get_function_type(result, parameters);
        let name = name.into();
        let pointer = self.types.get_pointer_type(ty, 0);
        let linkage = Linkage::External;
        self.functions.add(Function {
            name,
            ty,
            pointer_type: pointer,
            result,
            linkage,
            attributes,
            string_attributes: vec![],
            body: None,
        })
    }

    pub fn define_function(&mut self, function: FunctionId, body: Body) {
        self.functions[function].body = Some(body);
    }

    pub fn iter_bodies(&self) -> impl Iterator<Item = (FunctionId, &Body)> {
        self.functions.iter().filter_map(|(id, function)| Some((id, function.body.as_ref()?)))
    }
}
