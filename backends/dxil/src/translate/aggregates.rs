//! Aggregates that keep their type because they are externally visible: payloads, node records and parameters of
//! exports.

use super::lvalue::{Index, LValue, Memory, Offset};
use super::variables::get_storage_scalar;
use super::{FunctionContext, ModuleWriter};
use crate::builder::{Builder, Components, get_register_type};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Type, TypeKind};
use hlslc_llvm::{TypeId, Value};
use hlslc_support::{Result, bail};

#[derive(Clone)]
pub struct AggregatePointer {
    pointer: Value,
    indices: Components,
    /// Whether vectors and matrices are flattened to arrays of scalars, which is required outside libraries.
    pub is_flattened: bool,
    /// The vector or matrix type that contains the lvalue. The lvalue's offset is a scalar index into that type.
    containing_type: Option<Type>,
    is_out_of_bounds: bool,
}

impl AggregatePointer {
    pub fn create_lvalue(pointer: Value, ty: Type, is_flattened: bool) -> LValue {
        let aggregate =
            Self { pointer, indices: Components::new(), is_flattened, containing_type: None, is_out_of_bounds: false };
        LValue::new(Memory::Aggregate(aggregate), ty, false)
    }
}

impl ModuleWriter<'_> {
    /// Returns the LLVM type of an aggregate of type `ty`.
    pub(super) fn get_aggregate_type(&mut self, builder: &mut Builder, ty: Type, is_flattened: bool) -> TypeId {
        if !is_flattened {
            return self.type_converter.convert_type(self.module, &mut builder.module, ty);
        }
        let (element, length) = match self.module.types.get_kind(ty) {
            TypeKind::Array(element, length) => (self.get_aggregate_type(builder, element, true), length),
            TypeKind::Struct(id) => {
                let definition = &self.module.types.structs[id];
                let fields: Vec<TypeId> =
                    definition.members.iter().map(|member| self.get_aggregate_type(builder, member.ty, true)).collect();
                let name = format!("struct.{}", &self.module.names[definition.name]);
                return builder.module.types.get_struct_type(&name, &fields);
            }
            TypeKind::Scalar(scalar) => return get_register_type(get_storage_scalar(scalar)),
            TypeKind::Vector(scalar, _) | TypeKind::Matrix(scalar, ..) => {
                (get_register_type(get_storage_scalar(scalar)), ty.get_row_count() * ty.get_width())
            }
            TypeKind::Object(_) | TypeKind::Pointer(_) | TypeKind::Void => {
                return self.get_aggregate_type(builder, ty, false);
            }
        };
        builder.module.types.get_array_type(element, length)
    }
}

impl FunctionContext<'_, '_> {
    pub(super) fn get_aggregate_type(&mut self, ty: Type, is_flattened: bool) -> TypeId {
        self.writer.get_aggregate_type(self.builder, ty, is_flattened)
    }

    pub(super) fn lower_mesh_payload_lvalue(&mut self, ty: Type) -> LValue {
        let payload_type = self.get_aggregate_type(ty, true);
        let pointer = self.builder.module.types.get_pointer_type(payload_type, 0);
        // The validator allows only one `GetMeshPayload` call.
        let (result, operands) = self.builder.build_call_operands(DxOp::GetMeshPayload, pointer, &[]);
        let payload = *self
            .control_flow
            .mesh_payload
            .get_or_insert_with(|| self.builder.append_to_prologue(hlslc_llvm::Op::Call, result, &operands));
        AggregatePointer::create_lvalue(payload, ty, true)
    }

    pub(super) fn project_aggregate(&mut self, parent: &LValue, element: &mut LValue, index: Index) -> Option<()> {
        let Memory::Aggregate(aggregate) = &mut element.memory else { return None };
        if !parent.ty.is_numeric() {
            aggregate.indices.push(Offset::default().add_scaled_index(self.builder, index, 1).emit_value(self.builder));
            let count = self.module.types.get_element_count(parent.ty);
            aggregate.is_out_of_bounds |= matches!(index, Index::Constant(number) if number >= count);
            return Some(());
        }
        if matches!(index, Index::Dynamic(_)) && !aggregate.is_flattened {
            return None;
        }
        aggregate.containing_type.get_or_insert(parent.ty);
        let mut stride = parent.component_stride.unwrap_or(1);
        if parent.ty.is_matrix() {
            let (row_stride, column_stride) =
                if parent.row_major { (parent.ty.get_width(), 1) } else { (1, parent.ty.get_row_count()) };
            (stride, element.component_stride) = (row_stride, Some(column_stride));
        }
        element.offset = parent.offset.add_scaled_index(self.builder, index, stride);
        Some(())
    }

    /// Returns a pointer to `lvalue`, or `None` if a constant index in its access path is out of bounds.
    pub(super) fn emit_aggregate_address(&mut self, aggregate: &AggregatePointer, lvalue: &LValue) -> Option<Value> {
        let mut operands = Components::from_slice(&[aggregate.pointer, self.builder.get_i32(0)]);
        operands.extend_from_slice(&aggregate.indices);
        match aggregate.containing_type {
            // A matrix is a struct that contains an array of rows, regardless of its orientation.
            Some(matrix) if matrix.is_matrix() && !aggregate.is_flattened => {
                let scalar = lvalue.offset.constant;
                let width = matrix.get_width();
                operands.extend([0, scalar / width, scalar % width].map(|index| self.builder.get_i32(index)));
            }
            Some(_) => operands.push(lvalue.offset.emit_value(self.builder)),
            None => {}
        }
        let ty = self.get_aggregate_type(lvalue.ty, aggregate.is_flattened);
        if aggregate.is_out_of_bounds {
            return None;
        }
        let is_root = operands.len() == 2;
        Some(if is_root { aggregate.pointer } else { self.builder.emit_element_pointer(ty, &operands) })
    }

    /// Lowers `pointer` to an LLVM pointer argument for a `dx.op` or function call.
    pub(super) fn lower_pointer_argument(&mut self, pointer: ir::Value) -> Result<Value> {
        let (lvalue, path) = self.resolve_pointer(pointer)?;
        if let (lvalue, []) = self.project_path(lvalue, &path)
            && let Memory::Aggregate(aggregate) = &lvalue.memory
            && (aggregate.containing_type.is_none() || lvalue.ty.is_scalar())
            && let Some(pointer) = self.emit_aggregate_address(aggregate, &lvalue)
        {
            return Ok(pointer);
        }
        bail!(self.builder.get_span(), "argument passed by reference must be an addressable variable")
    }
}
