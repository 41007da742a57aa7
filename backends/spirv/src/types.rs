//! The SPIR-V types of values, and of the contents of buffers.
//!
//! A row of an HLSL matrix is a column of the SPIR-V matrix. A matrix with one row or column is a vector, and a
//! non-float matrix is an array of vectors. A `bool` in a buffer is a `uint`.

use crate::binary::{Id, Words};
use crate::module_writer::{ModuleWriter, get_component_type};
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{GlobalId, Object, ObjectKind, Scalar, Type, TypeKind, Types};
use hlslc_support::{Map, Result, Set};
use rspirv::spirv::{Capability, Decoration, Op as Spv, StorageClass};

/// The kind of interface block that a struct is declared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockKind {
    Uniform,
    Storage {
        read_only: bool,
    },
    /// Accessed through a physical address.
    Physical,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LayoutKind {
    Contents {
        row_major: bool,
    },
    /// A block with the struct's members.
    Block(BlockKind),
    /// A block whose only member is a runtime array of the type.
    Elements {
        block: BlockKind,
        row_major: bool,
    },
    /// A block whose only member has the type.
    Wrapper,
}

#[derive(Default)]
pub struct TypeCache {
    values: Vec<Id>,
    layout_types: Map<(Type, LayoutRule, LayoutKind), Id>,
    layouts: Vec<Layouts>,
    /// The stack of structs whose layout is in progress, innermost last.
    struct_stack: Vec<Type>,
    /// Pointers that were declared before their pointee was complete.
    forward_pointers: Vec<(Type, Id)>,
    /// See [`ModuleWriter::has_members_in_matrix_padding`].
    pub has_arrays_of_rows: bool,
    /// The structs that were checked for straddling vectors, each with its offset modulo 16.
    pub straddle_checked: Set<(Type, u32)>,
    /// The ID of the counter block type, or zero if it is not declared yet.
    pub counter: Id,
    pub spec_constants: Map<GlobalId, Id>,
}

impl TypeCache {
    pub fn new(types: &Types) -> Self {
        Self { values: vec![0; types.get_index_bound()], ..Self::default() }
    }

    pub fn get_layouts(&mut self, rule: LayoutRule) -> &mut Layouts {
        let index = self.layouts.iter().position(|layouts| layouts.rule() == rule).unwrap_or_else(|| {
            self.layouts.push(Layouts::new(rule));
            self.layouts.len() - 1
        });
        &mut self.layouts[index]
    }
}

/// Whether `ty` is represented as an `OpTypeMatrix`.
fn is_native_matrix(ty: Type) -> bool {
    ty.is_matrix() && ty.is_float() && ty.get_row_count() > 1 && ty.get_width() > 1
}

/// Returns `ty` with `bool` components replaced by `uint`, as externally visible memory requires.
pub fn replace_bool_with_uint(ty: Type) -> Type {
    if ty.get_scalar() == Some(Scalar::Bool) { ty.with_scalar(Scalar::U32) } else { ty }
}

impl ModuleWriter<'_> {
    /// Returns the ID of `ty` for values and for memory without an explicit layout.
    #[inline]
    pub fn get_type_id(&mut self, ty: Type) -> Result<Id> {
        if self.types.values[ty.index()] == 0 {
            self.types.values[ty.index()] = self.declare_type(ty)?;
        }
        Ok(self.types.values[ty.index()])
    }

    /// Like [`Self::get_type_id`] for `void` and numeric types, whose declaration cannot fail.
    #[inline]
    pub fn get_numeric_type_id(&mut self, ty: Type) -> Id {
        if self.types.values[ty.index()] == 0 {
            self.types.values[ty.index()] = self.declare_numeric_type(ty);
        }
        self.types.values[ty.index()]
    }

    fn declare_numeric_type(&mut self, ty: Type) -> Id {
        if ty == Type::VOID {
            return self.binary.intern_type(Spv::TypeVoid, &[]);
        }
        let scalar = get_component_type(ty);
        let rows = ty.get_row_count();
        let columns = ty.get_width();
        if ty.is_scalar() {
            self.declare_scalar_type(scalar)
        } else if ty.is_vector() {
            let component = self.get_numeric_type_id(Type::from_scalar(scalar));
            self.binary.intern_type(Spv::TypeVector, &[component, columns])
        } else if rows == 1 || columns == 1 {
            self.get_numeric_type_id(ty.with_width(rows * columns))
        } else {
            let row = self.get_numeric_type_id(ty.with_width(columns));
            if scalar.is_float() {
                self.binary.intern_type(Spv::TypeMatrix, &[row, rows])
            } else {
                self.get_array_type(row, rows, None)
            }
        }
    }

    fn declare_type(&mut self, ty: Type) -> Result<Id> {
        match self.module.types.get_kind(ty) {
            TypeKind::Void | TypeKind::Scalar(_) | TypeKind::Vector(..) | TypeKind::Matrix(..) => {
                Ok(self.declare_numeric_type(ty))
            }
            TypeKind::Array(element, length) => {
                let element = self.get_type_id(element)?;
                Ok(self.get_array_type(element, length, None))
            }
            TypeKind::Struct(_) => self.declare_struct_type(ty, None, None),
            TypeKind::Pointer(pointee) => {
                let pointee = self.get_type_id(pointee)?;
                Ok(self.binary.intern_pointer_type(StorageClass::Function, pointee))
            }
            TypeKind::Object(object) => self.declare_object_type(object),
        }
    }

    fn declare_scalar_type(&mut self, scalar: Scalar) -> Id {
        let capability = match scalar {
            Scalar::Bool => return self.binary.intern_type(Spv::TypeBool, &[]),
            Scalar::I16 | Scalar::U16 => Capability::Int16,
            Scalar::I64 | Scalar::U64 => Capability::Int64,
            Scalar::F16 => Capability::Float16,
            Scalar::F64 => Capability::Float64,
            _ => Capability::Shader,
        };
        self.features.add_capability(capability as u32);
        if scalar.is_float() {
            self.binary.intern_type(Spv::TypeFloat, &[scalar.get_bit_width()])
        } else {
            self.binary.intern_type(Spv::TypeInt, &[scalar.get_bit_width(), scalar.is_signed().into()])
        }
    }

    fn declare_object_type(&mut self, object: Object) -> Result<Id> {
        match object.kind {
            ObjectKind::BufferPointer => self.get_physical_pointer_type(object.element),
            ObjectKind::Spirv => self.declare_inline_type(object.count),
            _ => Err(self.make_error(format!(
                "SPIR-V requires a statically known resource, but this resource is selected or stored at run \
                     time (resource type '{:?}')",
                object.kind
            ))),
        }
    }

    /// Returns an array type, which is a runtime array if `length` is zero.
    pub fn get_array_type(&mut self, element: Id, length: u32, stride: Option<u32>) -> Id {
        if length == 0 {
            return self.binary.intern_strided_type(Spv::TypeRuntimeArray as u32, &[element], stride);
        }
        let length = self.get_u32_constant(length);
        self.binary.intern_strided_type(Spv::TypeArray as u32, &[element, length], stride)
    }

    /// Returns `ty` with its component type replaced by `scalar`, and with matrices represented as arrays of rows.
    pub fn get_type_with_scalar(&mut self, ty: Type, scalar: Scalar) -> Result<Id> {
        match self.module.types.get_kind(ty) {
            TypeKind::Array(element, length) => {
                let element = self.get_type_with_scalar(element, scalar)?;
                Ok(self.get_array_type(element, length, None))
            }
            TypeKind::Matrix(_, rows, columns) if rows > 1 && columns > 1 => {
                let row = self.get_type_id(Type::new_vector(scalar, columns))?;
                Ok(self.get_array_type(row, rows, None))
            }
            _ if ty.is_numeric() => self.get_type_id(ty.with_scalar(scalar)),
            _ => self.get_type_id(ty),
        }
    }

    fn get_or_declare_layout_type(
        &mut self,
        key: (Type, LayoutRule, LayoutKind),
        declare: impl FnOnce(&mut Self) -> Result<Id>,
    ) -> Result<Id> {
        if let Some(&id) = self.types.layout_types.get(&key) {
            return Ok(id);
        }
        let id = declare(self)?;
        self.types.layout_types.insert(key, id);
        Ok(id)
    }

    /// Whether `ty` is an `OpTypeMatrix` inside a buffer.
    pub fn is_stored_as_matrix(&self, ty: Type, row_major: bool) -> bool {
        is_native_matrix(ty) && !(row_major && self.types.has_arrays_of_rows)
    }

    /// Returns the ID of `ty` with the explicit layout `rule`, for use inside a buffer.
    pub fn get_layout_type(&mut self, ty: Type, rule: LayoutRule, row_major: bool) -> Result<Id> {
        let types = &self.module.types;
        if ty.is_scalar() || ty.is_vector() || self.is_stored_as_matrix(ty, row_major) {
            return self.get_type_id(replace_bool_with_uint(ty));
        }
        let row_major = row_major && types.strip_arrays(ty).0.is_matrix();
        self.get_or_declare_layout_type((ty, rule, LayoutKind::Contents { row_major }), |this| {
            let stride = this.types.get_layouts(rule).get_layout(types, ty, row_major).stride;
            match types.get_kind(ty) {
                TypeKind::Matrix(..) => {
                    let (count, width) = rule.get_matrix_storage_shape(ty, row_major);
                    let vector = this.get_type_id(replace_bool_with_uint(ty.with_width(width)))?;
                    Ok(if count == 1 { vector } else { this.get_array_type(vector, count, Some(stride)) })
                }
                // SPIR-V forbids a zero stride, and the elements of such an array are never accessed.
                TypeKind::Array(element, _) if stride == 0 => this.get_layout_type(element, rule, row_major),
                TypeKind::Array(element, length) => {
                    let element = this.get_layout_type(element, rule, row_major)?;
                    Ok(this.get_array_type(element, length, Some(stride)))
                }
                TypeKind::Struct(_) => this.declare_struct_type(ty, Some(rule), None),
                TypeKind::Object(Object { kind: ObjectKind::BufferPointer | ObjectKind::Spirv, .. }) => {
                    this.get_type_id(ty)
                }
                _ => Ok(this.binary.intern_type(Spv::TypeStruct, &[])),
            }
        })
    }

    /// Returns a block type with the members of the struct `ty`.
    pub fn get_block_type(&mut self, ty: Type, rule: LayoutRule, block: BlockKind) -> Result<Id> {
        self.get_or_declare_layout_type((ty, rule, LayoutKind::Block(block)), |this| {
            this.declare_struct_type(ty, Some(rule), Some(block))
        })
    }

    /// Returns a block type that contains a runtime array of `element`.
    pub fn get_runtime_array_block_type(
        &mut self,
        element: Type,
        rule: LayoutRule,
        row_major: bool,
        block: BlockKind,
    ) -> Result<Id> {
        self.get_or_declare_layout_type((element, rule, LayoutKind::Elements { block, row_major }), |this| {
            let stride = this.types.get_layouts(rule).get_array_stride(&this.module.types, element, row_major).max(1);
            let element_type = this.get_layout_type(element, rule, row_major)?;
            let array = this.get_array_type(element_type, 0, Some(stride));
            let id = this.declare_single_member_block(array, block);
            this.decorate_matrix(id, 0, element, rule, row_major);
            Ok(id)
        })
    }

    pub fn declare_single_member_block(&mut self, member: Id, block: BlockKind) -> Id {
        let id = self.binary.allocate_id();
        self.binary.globals.push(Spv::TypeStruct, &[id, member]);
        self.binary.decorate_member(id, 0, Decoration::Offset, &[0]);
        self.decorate_block(id, 1, block);
        id
    }

    pub fn decorate_block(&mut self, id: Id, member_count: u32, block: BlockKind) {
        let is_buffer_block =
            matches!(block, BlockKind::Storage { .. }) && self.get_storage_buffer_class() == StorageClass::Uniform;
        self.binary.decorate(id, if is_buffer_block { Decoration::BufferBlock } else { Decoration::Block }, &[]);
        if block == (BlockKind::Storage { read_only: true }) {
            for member in 0..member_count {
                self.binary.decorate_member(id, member, Decoration::NonWritable, &[]);
            }
        }
    }

    /// Returns the storage class of storage buffers in the target SPIR-V version.
    pub fn get_storage_buffer_class(&self) -> StorageClass {
        if self.is_version_at_least(4) { StorageClass::StorageBuffer } else { StorageClass::Uniform }
    }

    fn decorate_matrix(&mut self, id: Id, member: u32, ty: Type, rule: LayoutRule, row_major: bool) {
        let matrix = self.module.types.strip_arrays(ty).0;
        if self.is_stored_as_matrix(matrix, row_major) {
            let stride = self.types.get_layouts(rule).get_layout(&self.module.types, matrix, row_major).stride;
            self.binary.decorate_member(id, member, Decoration::MatrixStride, &[stride]);
            let order = if row_major { Decoration::ColMajor } else { Decoration::RowMajor };
            self.binary.decorate_member(id, member, order, &[]);
        }
    }

    fn declare_struct_type(&mut self, ty: Type, rule: Option<LayoutRule>, block: Option<BlockKind>) -> Result<Id> {
        let Some(definition) = self.module.types.as_struct(ty) else {
            return Err(self.make_error("constant buffer element type must be a struct"));
        };
        if rule.is_some() {
            self.types.struct_stack.push(ty);
        }
        let mut members = Words::new();
        for member in &definition.members {
            members.push(match rule {
                Some(rule) => self.get_layout_type(member.ty, rule, member.row_major)?,
                None => self.get_type_id(member.ty)?,
            });
        }
        let id = self.binary.allocate_id();
        self.binary.globals.push_parts(Spv::TypeStruct, &[id], &members);
        match block {
            Some(_) => self.binary.set_name(id, &format!("type.{}", self.resolve_symbol(definition.name))),
            None => self.binary.set_name(id, self.resolve_symbol(definition.name)),
        }
        for (index, member) in (0..).zip(&definition.members) {
            let name = member.bit_fields.first().map_or(member.name, |field| field.name);
            self.binary.set_member_name(id, index, if member.is_base { "" } else { self.resolve_symbol(name) });
            self.decorate_inline(id, Some(index), &member.decorations)?;
        }
        if let Some(block) = block {
            self.decorate_block(id, members.len() as u32, block);
        }
        if let Some(rule) = rule {
            self.types.struct_stack.pop();
            self.lay_out_members(id, ty, rule)?;
            self.define_forward_pointer(ty, rule, id, block)?;
        }
        Ok(id)
    }

    fn lay_out_members(&mut self, id: Id, ty: Type, rule: LayoutRule) -> Result<()> {
        let types = &self.module.types;
        if let Some(member) = self.types.get_layouts(rule).find_overlapping_member(types, ty) {
            return Err(self.make_error_at(
                member.span,
                format!("member '{}' overlaps another member", self.resolve_symbol(member.name)),
            ));
        }
        for (index, member) in (0..).zip(types.as_struct(ty).map_or(&[][..], |definition| &definition.members)) {
            let offset = self.types.get_layouts(rule).get_member_offsets(types, ty)[index as usize];
            self.binary.decorate_member(id, index, Decoration::Offset, &[offset]);
            self.decorate_matrix(id, index, member.ty, rule, member.row_major);
            if rule == LayoutRule::RelaxedStd430 {
                self.check_straddles(member.ty, offset % 16)?;
            }
            // Vulkan validates the Direct3D layout under the scalar block layout rules.
            let checked = if rule == LayoutRule::DirectX { LayoutRule::Scalar } else { rule };
            let has_explicit_offset = member.vk_offset.or(member.pack_offset).is_some();
            if has_explicit_offset && !self.types.get_layouts(checked).is_valid_offset(types, member, offset) {
                let message = format!(
                    "offset {offset} of member '{}' violates the buffer layout rules",
                    self.resolve_symbol(member.name)
                );
                return Err(self.make_error_at(
                    member.span,
                    message + "; -fvk-use-scalar-layout relaxes the alignment requirements",
                ));
            }
        }
        Ok(())
    }

    /// Whether `pointee` is wrapped in a block, because matrix layout decorations apply only to struct members.
    pub fn needs_wrapper_block(&self, pointee: Type) -> bool {
        is_native_matrix(self.module.types.strip_arrays(pointee).0)
    }

    pub fn get_physical_pointer_type(&mut self, pointee: Type) -> Result<Id> {
        self.require_capability(Capability::PhysicalStorageBufferAddresses)?;
        self.require_16_bit_storage(pointee, Capability::StorageBuffer16BitAccess)?;
        let rule = self.options.get_storage_layout_rule();
        let class = StorageClass::PhysicalStorageBuffer;
        if let Some(&(_, id)) = self.types.forward_pointers.iter().find(|entry| entry.0 == pointee) {
            return Ok(id);
        }
        if self.types.struct_stack.contains(&pointee) {
            let id = self.binary.allocate_id();
            self.binary.globals.push(Spv::TypeForwardPointer, &[id, class as u32]);
            self.types.forward_pointers.push((pointee, id));
            return Ok(id);
        }
        let mut target = self.get_layout_type(pointee, rule, false)?;
        if self.needs_wrapper_block(pointee) {
            target = self.get_or_declare_layout_type((pointee, rule, LayoutKind::Wrapper), |this| {
                let id = this.declare_single_member_block(target, BlockKind::Physical);
                this.decorate_matrix(id, 0, pointee, rule, false);
                Ok(id)
            })?;
        }
        let forward = self.types.forward_pointers.iter().find(|entry| entry.0 == pointee).map(|entry| entry.1);
        Ok(forward.unwrap_or_else(|| self.binary.intern_pointer_type(class, target)))
    }

    /// Defines the forward-declared pointer to the struct `ty`, now that the struct is declared as `id`.
    fn define_forward_pointer(&mut self, ty: Type, rule: LayoutRule, id: Id, block: Option<BlockKind>) -> Result<()> {
        let Some(&(_, pointer)) = self.types.forward_pointers.iter().find(|entry| entry.0 == ty) else { return Ok(()) };
        let storage_rule = self.options.get_storage_layout_rule();
        if self.types.layout_types.contains_key(&(ty, storage_rule, LayoutKind::Contents { row_major: false })) {
            return Ok(());
        }
        if rule == storage_rule && block.is_none() {
            self.binary.globals.push(Spv::TypePointer, &[pointer, StorageClass::PhysicalStorageBuffer as u32, id]);
        } else {
            self.get_layout_type(ty, storage_rule, false)?;
        }
        Ok(())
    }

    pub fn require_16_bit_storage(&mut self, contents: Type, capability: Capability) -> Result<()> {
        if self
            .module
            .types
            .has_leaf_matching(contents, &|leaf| leaf.get_scalar().is_some_and(|scalar| scalar.get_bit_width() == 16))
        {
            self.require_capability(capability)?;
        }
        Ok(())
    }
}
