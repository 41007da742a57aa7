//! Lvalues, which pointers resolve to, and the load and store logic that all kinds of memory share.

use super::FunctionContext;
use super::aggregates::AggregatePointer;
use super::buffers::Buffer;
use super::variables::Variable;
use super::varyings::Varying;
use crate::builder::{Builder, Components};
use hlslc_ir::{self as ir, Op, Scalar, Storage, Type, view};
use hlslc_llvm::Value;
use hlslc_support::{Result, bail, ensure, limits};
use smallvec::SmallVec;

/// The size of a constant buffer row in bytes. Offsets in signatures use the same row size.
pub const ROW_BYTES: u32 = 16;

/// An offset of the form `dynamic * scale + constant`. The multiplication is deferred so that adjacent accesses share
/// it.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    pub dynamic: Option<Value>,
    scale: u32,
    pub constant: u32,
}

impl Offset {
    pub fn scale_by(self, factor: u32) -> Self {
        Self { scale: self.scale.wrapping_mul(factor), constant: self.constant.wrapping_mul(factor), ..self }
    }

    pub fn add_constant(self, constant: u32) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }

    pub fn add_scaled_index(self, builder: &mut Builder, index: Index, stride: u32) -> Self {
        let (dynamic, constant) = match index {
            Index::Constant(number) => (None, number),
            Index::Dynamic(value) => builder.split_constant_addend(value),
        };
        let sum = self.add_constant(constant.wrapping_mul(stride));
        match (self.dynamic, dynamic) {
            (_, None) => sum,
            (None, _) => Self { dynamic, scale: stride, ..sum },
            (Some(first), Some(second)) => {
                let scale = compute_gcd(self.scale, stride).max(1);
                let terms = [(first, self.scale), (second, stride)]
                    .map(|(term, factor)| builder.emit_index_op(Op::Mul, term, factor / scale));
                Self { dynamic: Some(builder.emit_op(Op::Add, Scalar::U32, &terms)), scale, ..sum }
            }
        }
    }

    pub fn emit_value(self, builder: &mut Builder) -> Value {
        let Some(dynamic) = self.dynamic else { return builder.get_i32(self.constant) };
        let scaled = builder.emit_index_op(Op::Mul, dynamic, self.scale);
        builder.emit_index_op(Op::Add, scaled, self.constant)
    }

    /// Returns the row index and the byte offset within the row. The dynamic term must be a multiple of the row size.
    pub fn emit_row_and_byte_offset(self, builder: &mut Builder) -> (Value, u32) {
        let row = (self.constant as i32).div_euclid(ROW_BYTES as i32) as u32;
        (Self { scale: self.scale / ROW_BYTES, constant: row, ..self }.emit_value(builder), self.constant % ROW_BYTES)
    }
}

fn compute_gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}

#[derive(Clone, Copy)]
pub enum Index {
    Constant(u32),
    Dynamic(Value),
}

#[derive(Clone)]
pub enum Memory {
    Variable(Variable),
    Aggregate(AggregatePointer),
    Buffer(Buffer),
    Varying(Varying),
}

/// A typed location in memory.
#[derive(Clone)]
pub struct LValue {
    pub memory: Memory,
    pub ty: Type,
    pub offset: Offset,
    pub row_major: bool,
    /// The stride between consecutive components of a matrix row.
    pub component_stride: Option<u32>,
}

impl LValue {
    pub fn new(memory: Memory, ty: Type, row_major: bool) -> Self {
        Self { memory, ty, offset: Offset::default(), row_major, component_stride: None }
    }
}

/// The indices from an lvalue to one of its subobjects.
pub type AccessPath = SmallVec<[Index; 4]>;

impl FunctionContext<'_, '_> {
    /// Returns the type that represents `ty` in memory. A ray query is stored as its `u32` handle.
    fn get_memory_type(&self, ty: Type) -> Type {
        if self.module.types.as_object(ty).is_some_and(|object| object.kind == ir::ObjectKind::RayQuery) {
            Type::U32
        } else {
            ty
        }
    }

    /// Returns the root of `pointer` as an lvalue, and the access path from the root.
    pub(super) fn resolve_pointer(&mut self, pointer: ir::Value) -> Result<(LValue, AccessPath)> {
        let (root, steps) = self.function.get_access_path(pointer);
        let Some(pointee) = self.module.types.get_pointee(self.get_type(root)) else {
            return Err(self.create_internal_error("the root of an access path is not a pointer"));
        };
        let ty = self.get_memory_type(pointee);
        let storage = root.as_global().map(|global| (global, self.module.globals[global].storage));
        let lvalue = match (storage, self.function.get_definition(root)) {
            (Some((global, Storage::Input | Storage::Output)), _) => self.lower_varying_lvalue(global)?,
            (Some((_, Storage::TaskPayload)), _) => self.lower_mesh_payload_lvalue(ty),
            (Some((_, Storage::Private | Storage::Constant | Storage::Workgroup | Storage::SpecConstant)), _)
            | (_, Some((Op::Local, _))) => self.lower_variable_lvalue(root, ty)?,
            (_, Some((op @ (Op::BufferElement | Op::BytePointer), operands))) => {
                self.lower_buffer_lvalue(op, ty, operands)?
            }
            (_, Some((Op::Parameter, _))) => AggregatePointer::create_lvalue(self.get_first_component(root), ty, false),
            (_, Some((Op::NodeRecord, operands))) => {
                self.lower_node_record_lvalue(ty, view::NodeElement::new(operands))?
            }
            _ => bail!(self.builder.get_span(), "pointer refers to storage that is not addressable in DXIL"),
        };
        Ok((lvalue, steps.iter().map(|&step| self.lower_index(step)).collect()))
    }

    pub(super) fn lower_index(&mut self, index: ir::Value) -> Index {
        let value = self.get_u32_operand(index);
        self.builder.get_constant_bits(value).map_or(Index::Dynamic(value), |bits| Index::Constant(bits as u32))
    }

    /// Returns the element, member, row or component of `lvalue` at `index`, or `None` if the memory requires a
    /// constant index.
    pub(super) fn project_element(&mut self, lvalue: &LValue, index: Index) -> Option<LValue> {
        let types = &self.module.types;
        let number = if let Index::Constant(number) = index { number } else { 0 };
        let member = types.as_struct(lvalue.ty).map(|definition| &definition.members[number as usize]);
        let mut element = LValue {
            ty: self.get_memory_type(types.get_element_type(lvalue.ty, number)),
            row_major: member.map_or(lvalue.row_major, |member| member.row_major),
            ..lvalue.clone()
        };
        // Wrap an out-of-bounds vector or matrix index, which would otherwise address other arrays or rows.
        let index = match index {
            Index::Constant(number) if lvalue.ty.is_numeric() => {
                Index::Constant(number % types.get_element_count(lvalue.ty).max(1))
            }
            _ => index,
        };
        match lvalue.memory {
            Memory::Variable(_) => self.project_variable(lvalue, &mut element, index),
            Memory::Aggregate(_) => self.project_aggregate(lvalue, &mut element, index),
            Memory::Buffer(_) => self.project_buffer(lvalue, &mut element, index),
            Memory::Varying(_) => self.project_varying(lvalue, &mut element, index),
        }?;
        Some(element)
    }

    /// Applies the longest prefix of `path` that the memory supports, and returns the lvalue and the remaining indices.
    pub(super) fn project_path<'p>(&mut self, mut lvalue: LValue, mut path: &'p [Index]) -> (LValue, &'p [Index]) {
        while let Some(element) = path.first().and_then(|&index| self.project_element(&lvalue, index)) {
            (lvalue, path) = (element, &path[1..]);
        }
        (lvalue, path)
    }

    /// Appends the lvalue of each scalar in `lvalue` to `list`.
    fn append_scalar_lvalues(&mut self, lvalue: LValue, list: &mut SmallVec<[LValue; 4]>) {
        let count = self.module.types.get_element_count(lvalue.ty);
        for number in 0..count {
            if let Some(element) = self.project_element(&lvalue, Index::Constant(number)) {
                self.append_scalar_lvalues(element, list);
            }
        }
        if lvalue.ty.is_scalar() || self.module.types.as_object(lvalue.ty).is_some() {
            list.push(lvalue);
        }
    }

    fn check_copy_size(&mut self, ty: Type) -> Result<()> {
        let count = self.count_scalars(ty);
        let limit = limits::MAX_INITIALIZER_SCALARS;
        ensure!(
            u64::from(count) <= limit,
            self.builder.get_span(),
            "aggregate copy of {count} scalars exceeds the limit of {limit}"
        );
        Ok(())
    }

    pub(super) fn collect_scalar_lvalues(&mut self, lvalue: LValue) -> Result<SmallVec<[LValue; 4]>> {
        self.check_copy_size(lvalue.ty)?;
        let mut list = SmallVec::new();
        self.append_scalar_lvalues(lvalue, &mut list);
        let can_store_handle =
            |lvalue: &LValue| self.options.is_link_only && matches!(lvalue.memory, Memory::Aggregate(_));
        if list.iter().any(|lvalue| !lvalue.ty.is_scalar() && !can_store_handle(lvalue)) {
            bail!(
                self.builder.get_span(),
                "resource cannot be stored in memory in DXIL; a local resource must map to a unique global resource"
            );
        }
        Ok(list)
    }

    pub(super) fn lower_load(&mut self, view::Load { pointer }: view::Load) -> Result<Components> {
        let (lvalue, path) = self.resolve_pointer(pointer)?;
        self.load_path(lvalue, &path, &mut Self::load_lvalue)
    }

    /// Loads `path` of `lvalue` with `read`. If the memory does not support a dynamic index, loads every element and
    /// selects.
    pub(super) fn load_path(
        &mut self,
        lvalue: LValue,
        path: &[Index],
        read: &mut dyn FnMut(&mut Self, LValue) -> Result<Components>,
    ) -> Result<Components> {
        // The components of a vector in a buffer share one load call.
        if let ([prefix @ .., Index::Constant(component)], Memory::Buffer(_)) = (path, &lvalue.memory)
            && let (vector, []) = self.project_path(lvalue.clone(), prefix)
            && vector.ty.is_short_vector()
        {
            let components = read(self, vector)?;
            return Ok(Components::from_slice(&[components[*component as usize % components.len()]]));
        }
        let (lvalue, [Index::Dynamic(index), rest @ ..]) = (match self.project_path(lvalue, path) {
            (lvalue, []) => return read(self, lvalue),
            unresolved => unresolved,
        }) else {
            bail!(self.builder.get_span(), "access path is not addressable in DXIL");
        };
        let mut choices = Vec::new();
        for number in 0..self.module.types.get_element_count(lvalue.ty) {
            let path: AccessPath = [Index::Constant(number)].iter().chain(rest).copied().collect();
            choices.push(self.load_path(lvalue.clone(), &path, read)?);
        }
        let count = choices.first().map_or(0, Components::len);
        Ok((0..count)
            .map(|component| self.emit_select_chain(*index, choices.iter().map(|choice| choice[component])))
            .collect())
    }

    pub(super) fn load_lvalue(&mut self, lvalue: LValue) -> Result<Components> {
        if self.has_vector_accesses(&lvalue) {
            self.check_copy_size(lvalue.ty)?;
            return self.load_vectors(&lvalue);
        }
        let scalars = self.collect_scalar_lvalues(lvalue)?;
        if let Some(Memory::Buffer(buffer)) = scalars.first().map(|lvalue| &lvalue.memory) {
            return Ok(self.load_buffer(buffer, &scalars));
        }
        let load = |lvalue: &LValue| match &lvalue.memory {
            Memory::Varying(varying) => self.load_varying(varying, lvalue),
            _ => self.load_scalar(lvalue),
        };
        scalars.iter().map(load).collect()
    }

    pub(super) fn lower_store(&mut self, view::Store { pointer, value }: view::Store) -> Result<()> {
        let (lvalue, path) = self.resolve_pointer(pointer)?;
        let components = self.get_components(value);
        self.store_path(lvalue, &path, &components)
    }

    /// Stores `components` to `path` of `lvalue`. If the memory does not support a dynamic index, emits a conditional
    /// store for each element.
    pub(super) fn store_path(&mut self, lvalue: LValue, path: &[Index], components: &[Value]) -> Result<()> {
        let (lvalue, path) = self.project_path(lvalue, path);
        if let [Index::Dynamic(index), rest @ ..] = path {
            for number in 0..self.module.types.get_element_count(lvalue.ty) {
                let path: AccessPath = [Index::Constant(number)].iter().chain(rest).copied().collect();
                let is_match = self.builder.emit_index_op(Op::Eq, *index, number);
                let merge = self.builder.begin_guard(is_match);
                self.store_path(lvalue.clone(), &path, components)?;
                self.builder.end_guard(merge);
            }
            return Ok(());
        }
        if self.has_vector_accesses(&lvalue) {
            return self.store_vectors(&lvalue, components);
        }
        let scalars = self.collect_scalar_lvalues(lvalue)?;
        match scalars.first().map(|lvalue| &lvalue.memory) {
            Some(Memory::Buffer(buffer)) => self.store_buffer(buffer, &scalars, components),
            Some(Memory::Varying(_)) => self.store_varyings(&scalars, components),
            _ => {
                scalars.iter().zip(components).try_for_each(|(lvalue, &component)| self.store_value(lvalue, component))
            }
        }
    }
}
