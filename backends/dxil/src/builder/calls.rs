//! Calls of `dx.op` functions, which are declared when first used.

use super::{Builder, Reuse};
use crate::operations::{Attribute, DxOp, get_dx_opcode};
use hlslc_llvm::{Attributes, FunctionId, Op, Type, TypeId, Types, Value};
use smallvec::SmallVec;

impl Builder {
    fn format_overload_name(&self, ty: TypeId) -> String {
        match &self.module.types[ty] {
            Type::Int(bits) => format!("i{bits}"),
            Type::Float(bits) => format!("f{bits}"),
            Type::Vector { element, length } => format!("v{length}{}", self.format_overload_name(*element)),
            Type::Pointer { pointee, .. } => self.format_overload_name(*pointee),
            Type::Struct { name, .. } => name.to_string(),
            _ => String::new(),
        }
    }

    /// Returns the type that `letter` encodes in [`Info::signature`](crate::operations::Info::signature).
    pub fn get_signature_type(&mut self, letter: u8, overload: TypeId) -> TypeId {
        const I32: TypeId = Types::I32;
        let structure = |name: &str, fields: &[TypeId]| (format!("dx.types.{name}"), fields.to_vec());
        let (name, fields) = match letter {
            b'o' => return overload,
            b's' => return self.module.types.get_element_type(overload),
            b'1' => return Types::I1,
            b'b' => return Types::I8,
            b'i' => return I32,
            b'h' => return Types::F16,
            b'f' => return Types::F32,
            b'H' => structure("Handle", &[self.module.types.get_pointer_type(Types::I8, 0)]),
            b'N' => structure("NodeHandle", &[self.module.types.get_pointer_type(Types::I8, 0)]),
            b'E' => structure("NodeRecordHandle", &[self.module.types.get_pointer_type(Types::I8, 0)]),
            b'O' => structure("HitObject", &[self.module.types.get_pointer_type(Types::I8, 0)]),
            b'B' => structure("ResBind", &[I32, I32, I32, Types::I8]),
            b'P' => structure("ResourceProperties", &[I32; 2]),
            b'n' => structure("NodeInfo", &[I32; 2]),
            b'e' => structure("NodeRecordInfo", &[I32; 2]),
            b'D' => structure("Dimensions", &[I32; 4]),
            b'S' => structure("SamplePos", &[Types::F32; 2]),
            b'2' => structure("splitdouble", &[I32; 2]),
            b'4' => structure("fouri32", &[I32; 4]),
            b'V' => structure(&format!("four{}", self.format_overload_name(overload)), &[overload; 4]),
            b'R' => {
                let name = format!("ResRet.{}", self.format_overload_name(overload));
                structure(&name, &[overload, overload, overload, overload, I32])
            }
            b'W' => structure(&format!("ResRet.{}", self.format_overload_name(overload)), &[overload, I32]),
            b'C' => {
                let count = 16 / usize::from(self.get_alignment(overload));
                let name =
                    format!("CBufRet.{}{}", self.format_overload_name(overload), if count == 8 { ".8" } else { "" });
                structure(&name, &[overload; 8][..count])
            }
            _ => return Types::VOID,
        };
        self.module.types.get_struct_type(&name, &fields)
    }

    /// Returns a constant with the integer fields `numbers`, of the struct type that `letter` encodes for
    /// [`get_signature_type`](Self::get_signature_type).
    pub fn get_struct_constant(&mut self, letter: u8, numbers: &[u32]) -> Value {
        let ty = self.get_signature_type(letter, Types::VOID);
        let field = |(index, &number): (usize, &u32)| {
            self.module.get_scalar_constant(self.module.types.get_member_types(ty)[index], number.into())
        };
        let fields: super::Components = numbers.iter().enumerate().map(field).collect();
        self.intern_constant_expression(ty, &fields, |module| module.add_constant_aggregate(ty, &fields))
    }

    fn get_or_declare_function(&mut self, dx_op: DxOp, overload: TypeId) -> FunctionId {
        let info = dx_op.info();
        let overload = if info.overloads.is_empty() { Types::VOID } else { overload };
        if let Some(&cached) = self.declarations.get(&(info.class, overload)) {
            return cached;
        }
        let letters = info.signature.as_bytes();
        let mut result = self.get_signature_type(letters[0], overload);
        if let (b'1' | b'i', &Type::Vector { length, .. }) = (letters[0], &self.module.types[overload]) {
            result = self.module.types.get_vector_type(result, length);
        }
        let parameters: SmallVec<[TypeId; 20]> =
            b"i".iter().chain(&letters[2..]).map(|&letter| self.get_signature_type(letter, overload)).collect();
        let separator = if overload == Types::VOID { "" } else { "." };
        let name = ["dx.op.", info.class, separator, &self.format_overload_name(overload)].concat();
        let attributes = match info.attribute {
            Attribute::Pure => Attributes::READNONE,
            Attribute::Reads => Attributes::READONLY,
            Attribute::Writes => Attributes::empty(),
            Attribute::Barrier => Attributes::NODUPLICATE,
            Attribute::Ends => Attributes::NORETURN,
        };
        let function = self.module.add_function(name, result, &parameters, attributes | Attributes::NOUNWIND);
        self.declarations.insert((info.class, overload), function);
        function
    }

    /// Returns the result type and operands of a call of `dx_op`. Constant `arguments` take their parameter types, and
    /// missing arguments are `undef`.
    pub fn build_call_operands(
        &mut self,
        dx_op: DxOp,
        overload: TypeId,
        arguments: &[Value],
    ) -> (TypeId, SmallVec<[Value; 20]>) {
        let function = self.get_or_declare_function(dx_op, overload);
        let ty = self.module.functions[function].ty;
        let result = self.module.functions[function].result;
        let mut operands: SmallVec<[Value; 20]> = SmallVec::from_slice(&[function.into(), self.get_i32(dx_op as u32)]);
        for index in 1..self.module.types.get_member_types(ty).len() {
            let expected_type = self.module.types.get_member_types(ty)[index];
            operands.push(match arguments.get(index - 1) {
                Some(&argument) if !argument.is_constant() || self.module.get_value_type(argument) == expected_type => {
                    argument
                }
                given => match given.and_then(|&given| self.get_constant_bits(given)) {
                    Some(bits) => self.module.get_scalar_constant(expected_type, bits),
                    None => self.module.get_undef(expected_type),
                },
            });
        }
        (result, operands)
    }

    pub fn emit_call_with_reuse(&mut self, reuse: Reuse, dx_op: DxOp, overload: TypeId, arguments: &[Value]) -> Value {
        let (result, operands) = self.build_call_operands(dx_op, overload, arguments);
        let call = self.emit_numbered(reuse, Op::Call, result, &operands);
        // vkd3d crashes on `dx.precise` on a call without a result.
        if self.precise && result != Types::VOID {
            self.precise_calls.insert(call);
        }
        call
    }

    /// Emits a call of `dx_op`, or reuses an identical call if the function's attribute allows it.
    pub fn emit_call(&mut self, dx_op: DxOp, overload: TypeId, arguments: &[Value]) -> Value {
        let reuse = match dx_op.info().attribute {
            _ if dx_op.is_wave() => Reuse::InBlock,
            Attribute::Pure => Reuse::Always,
            Attribute::Reads => self.get_read_reuse(None),
            _ => {
                self.record_write(None);
                Reuse::Never
            }
        };
        self.emit_call_with_reuse(reuse, dx_op, overload, arguments)
    }

    /// Emits a call of `dx_op` with the type of `arguments[0]` as its overload.
    pub fn emit_overloaded_call(&mut self, dx_op: DxOp, arguments: &[Value]) -> Value {
        self.emit_call(dx_op, self.get_type(arguments[0]), arguments)
    }

    /// Returns the arguments of `value` if it is a call of `dx_op`.
    pub fn match_call(&self, dx_op: DxOp, value: Value) -> Option<&[Value]> {
        (get_dx_opcode(&self.module, &self.body, value) == Some(dx_op)).then(|| &self.body.operands(value)[2..])
    }
}
