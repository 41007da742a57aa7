//! Atomic operations on resources, `groupshared` memory and node records.

use super::lvalue::Memory;
use super::{FunctionContext, LoweringResult, wrap_scalar_result};
use crate::builder::{Components, get_register_type};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Op, Scalar, Type, view};
use hlslc_llvm::{self as llvm, AtomicOp, Types, Value};
use hlslc_support::{Result, bail, ensure};

/// The `atomicrmw` operation for memory and the `AtomicBinOp` code for resources. `None` for a compare-exchange.
type AtomicKind = Option<(AtomicOp, u32)>;

impl FunctionContext<'_, '_> {
    fn emit_resource_atomic(&mut self, kind: AtomicKind, mut arguments: Components, values: &[Value]) -> Value {
        arguments.resize(4, self.builder.get_undef());
        if let Some((_, code)) = kind {
            arguments.insert(1, self.builder.get_i32(code));
        }
        arguments.extend_from_slice(values);
        let dx = if kind.is_some() { DxOp::AtomicBinOp } else { DxOp::AtomicCompareExchange };
        self.builder.emit_call(dx, self.builder.get_type(values[0]), &arguments)
    }

    fn emit_atomic(&mut self, kind: AtomicKind, pointer: ir::Value, values: &[Value]) -> Result<Value> {
        let span = self.builder.get_span();
        let ty = self.builder.get_type(values[0]);
        ensure!(
            ty != Types::I16,
            span,
            "atomic operations require 32-bit or 64-bit operands, but the operand has 16 bits"
        );
        ensure!(
            ty != Types::I64 || self.supports_shader_model(6),
            span,
            "64-bit atomic operations require shader model 6.6 or later"
        );
        if let Some(texel) = self.function.match_view::<view::TexelPointer>(self.function.find_pointer_root(pointer)) {
            let is_scalar = self.get_object_type(texel.handle)?.element.is_scalar();
            ensure!(
                is_scalar,
                span,
                "atomic operations on a texture or typed buffer require a scalar element type, found '{}'",
                crate::types::format_type_name(self.module, self.get_object_type(texel.handle)?.element)
            );
            ensure!(
                texel.sample.is_none(),
                span,
                "atomic operations on multisampled textures are not supported in DXIL"
            );
            let mut arguments = self.get_components_as(Scalar::U32, texel.coordinate);
            arguments.insert(0, self.get_handle(texel.handle)?);
            return Ok(self.emit_resource_atomic(kind, arguments, values));
        }
        let (lvalue, path) = self.resolve_pointer(pointer)?;
        let (lvalue, rest) = self.project_path(lvalue, &path);
        if let (Memory::Buffer(buffer), []) = (&lvalue.memory, rest) {
            let arguments = self.emit_atomic_coordinates(buffer, &lvalue)?;
            return Ok(self.emit_resource_atomic(kind, arguments, values));
        }
        let is_addressable = matches!(lvalue.memory, Memory::Variable(_) | Memory::Aggregate(_)) && rest.is_empty();
        let address = if is_addressable { self.emit_address(&lvalue)? } else { None };
        let is_shared = |pointer| {
            !matches!(self.builder.module.types[self.builder.get_type(pointer)], llvm::Type::Pointer { space: 0, .. })
        };
        let Some((pointer, array)) = address.filter(|address| is_shared(address.0)) else {
            bail!(span, "atomic operation destination must be in a UAV, a groupshared variable or a node record");
        };
        self.builder.record_write(array);
        let mut operands = Components::from_slice(values);
        operands.insert(0, self.builder.cast_pointer(pointer, ty));
        Ok(match kind {
            Some((op, _)) => self.builder.append_instruction(llvm::Op::Atomic(op), ty, &operands),
            None => {
                let pair = self.builder.module.types.get_struct_type("", &[ty, Types::I1]);
                let result = self.builder.append_instruction(llvm::Op::CompareExchange, pair, &operands);
                self.builder.extract_field(result, 0)
            }
        })
    }

    pub(super) fn lower_atomic_op(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> LoweringResult {
        let kind = match (op, ty.get_scalar().is_some_and(Scalar::is_signed)) {
            (Op::AtomicAdd, _) => Some((AtomicOp::Add, 0)),
            (Op::AtomicAnd, _) => Some((AtomicOp::And, 1)),
            (Op::AtomicOr, _) => Some((AtomicOp::Or, 2)),
            (Op::AtomicXor, _) => Some((AtomicOp::Xor, 3)),
            (Op::AtomicMin, true) => Some((AtomicOp::Min, 4)),
            (Op::AtomicMax, true) => Some((AtomicOp::Max, 5)),
            (Op::AtomicMin, false) => Some((AtomicOp::UMin, 6)),
            (Op::AtomicMax, false) => Some((AtomicOp::UMax, 7)),
            (Op::AtomicExchange, _) => Some((AtomicOp::Xchg, 8)),
            (Op::AtomicCompareExchange, _) => None,
            _ => return Ok(None),
        };
        let scalar = self.expect_scalar(ty)?;
        let is_exchange = matches!(op, Op::AtomicExchange | Op::AtomicCompareExchange);
        let is_allowed = scalar.is_integer() || is_exchange && scalar == Scalar::F32;
        ensure!(
            is_allowed,
            self.builder.get_span(),
            "atomic operation '{}' on type '{}' is not supported in DXIL",
            op.info().name,
            scalar.name()
        );
        let operand_scalar = if get_register_type(scalar) == Types::F32 { Scalar::U32 } else { scalar };
        let (pointer, values) = if op == Op::AtomicCompareExchange {
            let view::AtomicCompareExchange { pointer, compare, value } = view::AtomicCompareExchange::new(operands);
            (pointer, self.concatenate_components(&[compare, value]))
        } else {
            let view::Atomic { pointer, value } = view::Atomic::new(operands);
            (pointer, self.get_components(value))
        };
        let values: Components =
            values.iter().map(|&value| self.builder.reinterpret_bits(operand_scalar, value)).collect();
        let original_value = self.emit_atomic(kind, pointer, &values)?;
        wrap_scalar_result(self.builder.reinterpret_bits(scalar, original_value))
    }
}
