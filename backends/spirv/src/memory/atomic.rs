//! Atomic operations and the counters of structured buffers.

use super::Representation;
use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::formats::format_type_name;
use crate::module_writer::{ModuleWriter, get_component_type};
use hlslc_ir::{Op, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{Capability, Op as Spv, Scope, StorageClass};

fn get_atomic_opcode(op: Op, is_signed: bool, is_float: bool) -> Spv {
    match op {
        Op::AtomicExchange => Spv::AtomicExchange,
        Op::AtomicAdd if is_float => Spv::AtomicFAddEXT,
        Op::AtomicAdd => Spv::AtomicIAdd,
        Op::AtomicAnd => Spv::AtomicAnd,
        Op::AtomicOr => Spv::AtomicOr,
        Op::AtomicXor => Spv::AtomicXor,
        Op::AtomicMin if is_signed => Spv::AtomicSMin,
        Op::AtomicMin => Spv::AtomicUMin,
        Op::AtomicMax if is_signed => Spv::AtomicSMax,
        Op::AtomicMax => Spv::AtomicUMax,
        _ => Spv::AtomicCompareExchange,
    }
}

impl ModuleWriter<'_> {
    /// Requires the capabilities for the atomic `instruction` on memory of type `stored` with result type `result`.
    fn require_atomic_capabilities(&mut self, instruction: Spv, stored: Type, result: Type) -> Result<()> {
        let scalar = get_component_type(stored);

        let message = match (instruction, scalar.get_bit_width()) {
            (_, bits) if bits != get_component_type(result).get_bit_width() => {
                "atomic operand and destination must have the same bit width"
            }
            (_, 16) => "16-bit atomic operations are not supported in SPIR-V",
            (Spv::AtomicFAddEXT, 32) => return self.require_capability(Capability::AtomicFloat32AddEXT),
            (Spv::AtomicExchange, 32) => return Ok(()),
            _ if scalar.is_float() => "this atomic operation requires an integer destination in SPIR-V",

            (_, 64) => return self.require_capability(Capability::Int64Atomics),
            _ => return Ok(()),
        };
        Err(self.make_error(format!(
            "{message}, found operand type '{}' and destination type '{}'",
            format_type_name(self.module, result),
            format_type_name(self.module, stored)
        )))
    }
}

impl FunctionContext<'_, '_> {
    pub fn emit_atomic(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        let (pointer, compare, value) = if op == Op::AtomicCompareExchange {
            let view::AtomicCompareExchange { pointer, compare, value } = view::AtomicCompareExchange::new(operands);
            (pointer, Some(compare), value)
        } else {
            let view::Atomic { pointer, value } = view::Atomic::new(operands);
            (pointer, None, value)
        };
        let (pointer, class, stored) = self.resolve_atomic_destination(pointer)?;
        let is_signed = get_component_type(self.get_value_type(compare.unwrap_or(value))).is_signed();
        let instruction = get_atomic_opcode(op, is_signed, stored.is_float());
        self.writer.require_atomic_capabilities(instruction, stored, ty)?;
        let scope = match class {
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => Scope::Workgroup,
            StorageClass::Function | StorageClass::Private | StorageClass::Input | StorageClass::Output => {
                return Err(self.writer.make_error(format!(
                    "atomic operation requires a UAV or groupshared destination, found storage class {class:?}"
                )));
            }
            _ => Scope::Device,
        };
        let scope = self.writer.get_scope_id(scope);
        let relaxed = self.writer.get_u32_constant(0);
        let mut operands = Words::from_slice(&[pointer, scope, relaxed]);
        if compare.is_some() {
            operands.push(relaxed);
        }
        for argument in [value].into_iter().chain(compare) {
            let id = self.get_value_id(argument)?;
            operands.push(self.emit_bitcast(id, self.get_value_type(argument), stored)?);
        }
        let old = self.emit_op(instruction, stored, &operands)?;
        self.emit_bitcast(old, stored, ty)
    }

    /// Returns the pointer ID, storage class and pointee type for the atomic destination `pointer`.
    fn resolve_atomic_destination(&mut self, pointer: Value) -> Result<(Id, StorageClass, Type)> {
        let function = self.function;
        if let Some(texel_pointer) = function.match_view(function.find_pointer_root(pointer)) {
            let (pointer, texel) = self.emit_texel_pointer(texel_pointer)?;
            return Ok((pointer, StorageClass::Image, texel));
        }
        let pointee = self.writer.get_pointee(self.get_value_type(pointer))?;
        let is_64_bit = pointee.get_scalar().is_some_and(|scalar| scalar.get_bit_width() == 64);
        let address = match function.match_view(pointer) {
            Some(view::BytePointer { handle, offset }) if is_64_bit => self.get_word64_address(handle, offset)?,
            _ => self.resolve_address(pointer)?,
        };
        let stored = match self.writer.get_stored_type(&address) {
            _ if matches!(address.representation, Representation::Raw(_)) => Type::U32,
            Some(stored) if stored.is_numeric() => stored,
            _ => return Err(self.writer.make_internal_error("atomic destination must be a scalar")),
        };
        Ok((self.emit_pointer(&address)?, address.class, stored))
    }

    pub fn emit_counter_update(&mut self, ty: Type, buffer: Value, is_increment: bool) -> Result<Id> {
        let address = self.get_counter_address(buffer)?;
        let step = self.writer.get_splat_constant(Type::I32, if is_increment { 1 } else { u32::MAX.into() });
        let operands = [
            self.emit_pointer(&address)?,
            self.writer.get_scope_id(Scope::Device),
            self.writer.get_u32_constant(0),
            step,
        ];
        let old = self.emit_op(Spv::AtomicIAdd, Type::I32, &operands)?;
        let count = if is_increment { old } else { self.emit_op(Spv::IAdd, Type::I32, &[old, step])? };
        self.emit_conversion(count, Type::I32, get_component_type(ty))
    }
}
