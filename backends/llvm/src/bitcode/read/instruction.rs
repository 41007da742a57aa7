//! Decodes instruction records.

use super::function::FunctionReader;
use super::{ErrorKind, Result, decode_alignment, decode_signed, get_entry, require};
use crate::{AtomicOp, BinaryOp, CastOp, InstructionFlags, Op, Predicate, Type, TypeId, Types, Value};
use hlslc_support::limits;

/// The operands of a record that have not been decoded yet.
struct Operands<'a>(&'a [u64]);

impl Operands<'_> {
    fn read_optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    fn read_number(&mut self) -> Result<u64> {
        self.read_optional().ok_or(ErrorKind::Malformed("instruction operand count"))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Whether the fast-math flags `flags` include `fast`.
fn is_fast(flags: Option<u64>) -> bool {
    flags.is_some_and(|flags| flags & 1 != 0)
}

impl FunctionReader<'_, '_> {
    fn get_types(&self) -> &Types {
        &self.reader.module.types
    }

    fn read_relative_number(&self, operands: &mut Operands) -> Result<u64> {
        Ok((self.reader.values.len() as u32).wrapping_sub(operands.read_number()? as u32).into())
    }

    /// Reads a relative operand whose type is implied to be `ty`.
    fn read_value(&mut self, operands: &mut Operands, ty: TypeId) -> Result<Value> {
        self.get_typed_value(self.read_relative_number(operands)?, ty)
    }

    /// Reads a relative operand, which is followed by its type if it is a forward reference.
    fn read_typed_value(&mut self, operands: &mut Operands) -> Result<(Value, TypeId)> {
        let number = self.read_relative_number(operands)?;
        if let Ok(value) = self.reader.get_value(number) {
            return Ok((value, self.body.get_value_type(&self.reader.module, value)));
        }
        let ty = self.reader.get_value_type(operands.read_number()?)?;
        Ok((self.get_typed_value(number, ty)?, ty))
    }

    /// Reads a pointer operand and returns it with its pointee type.
    fn read_pointer(&mut self, operands: &mut Operands) -> Result<(Value, TypeId)> {
        let (pointer, ty) = self.read_typed_value(operands)?;
        match self.get_types()[ty] {
            Type::Pointer { pointee, .. } => Ok((pointer, pointee)),
            _ => Err(ErrorKind::Malformed("pointer operand")),
        }
    }

    /// Reads a vector operand and returns it with its type.
    fn read_vector(&mut self, operands: &mut Operands) -> Result<(Value, TypeId)> {
        let (vector, ty) = self.read_typed_value(operands)?;
        require(matches!(self.get_types()[ty], Type::Vector { .. }), "vector operand")?;
        Ok((vector, ty))
    }

    fn read_index(&mut self, operands: &mut Operands) -> Result<Value> {
        let (index, ty) = self.read_typed_value(operands)?;
        require(matches!(self.get_types()[ty], Type::Int(_)), "index operand")?;
        Ok(index)
    }

    /// Returns `element`, or a vector of it if `shape` is a vector type.
    fn get_type_with_shape(&mut self, element: TypeId, shape: TypeId) -> TypeId {
        match self.get_types()[shape] {
            Type::Vector { length, .. } => self.reader.module.types.get_vector_type(element, length),
            _ => element,
        }
    }

    fn append(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Result<Value> {
        Ok(self.body.append_instruction(op, ty, operands))
    }

    pub(super) fn read_instruction(&mut self, code: u64, operands: &[u64]) -> Result<Value> {
        let operands = &mut Operands(operands);
        match code {
            2 => self.read_binary(operands),
            3 => {
                let (value, _) = self.read_typed_value(operands)?;
                let ty = self.reader.get_value_type(operands.read_number()?)?;
                self.append(Op::Cast(get_entry(&CastOp::ALL, operands.read_number()?, "cast")?), ty, &[value])
            }
            6..=8 => self.read_vector_instruction(code, operands),
            9 | 28 => {
                let (left, ty) = self.read_typed_value(operands)?;
                let right = self.read_value(operands, ty)?;
                let predicate =
                    Predicate::from_code(operands.read_number()?).ok_or(ErrorKind::Malformed("predicate"))?;
                let result_type = self.get_type_with_shape(Types::I1, ty);
                let comparison = self.append(Op::Compare(predicate), result_type, &[left, right])?;
                self.body[comparison].fast = is_fast(operands.read_optional());
                Ok(comparison)
            }
            10 | 11 | 12 | 15 => self.read_terminator(code, operands),
            16 => {
                let ty = self.reader.get_value_type(operands.read_number()?)?;
                let mut incoming = Vec::new();
                while let Some(distance) = operands.read_optional() {
                    let number = (self.reader.values.len() as u64).wrapping_sub(decode_signed(distance));
                    incoming.extend([self.get_typed_value(number, ty)?, self.get_block(operands.read_number()?)?]);
                }
                self.append(Op::Phi, ty, &incoming)
            }
            19 | 20 | 38 | 43 | 44 | 46 => self.read_memory_instruction(code, operands),
            26 => {
                let (aggregate, ty) = self.read_typed_value(operands)?;
                let (&last, outer) = operands.0.split_last().ok_or(ErrorKind::Malformed("extractvalue"))?;
                let (aggregate, ty) = outer
                    .iter()
                    .try_fold((aggregate, ty), |(value, ty), &index| self.append_extract(value, ty, index))?;
                Ok(self.append_extract(aggregate, ty, last)?.0)
            }
            27 => {
                let (aggregate, ty) = self.read_typed_value(operands)?;
                let member = self.read_typed_value(operands)?;
                require((1..=limits::MAX_NESTING_DEPTH).contains(&operands.0.len()), "insertvalue")?;
                self.append_insert(aggregate, ty, member, operands.0)
            }
            29 => {
                let (if_true, ty) = self.read_typed_value(operands)?;
                let if_false = self.read_value(operands, ty)?;
                let (condition, condition_type) = self.read_typed_value(operands)?;
                require(
                    condition_type == Types::I1 || condition_type == self.get_type_with_shape(Types::I1, ty),
                    "select",
                )?;
                self.append(Op::Select, ty, &[condition, if_true, if_false])
            }
            34 => self.read_call(operands),
            _ => Err(ErrorKind::Unsupported("instruction", code)),
        }
    }

    fn read_binary(&mut self, operands: &mut Operands) -> Result<Value> {
        let (left, ty) = self.read_typed_value(operands)?;
        let right = self.read_value(operands, ty)?;
        let op = get_entry(&BinaryOp::ALL, operands.read_number()?, "binary operator")?;
        let flags = operands.read_optional();
        let value = self.append(Op::Binary(op), ty, &[left, right])?;
        let scalar = if let Type::Vector { element, .. } = self.get_types()[ty] { element } else { ty };
        match (&self.get_types()[scalar], op) {
            (Type::Float(_), _) => self.body[value].fast = is_fast(flags),
            (Type::Int(_), BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) => {
                self.body[value].flags = InstructionFlags::from_bits_truncate(flags.unwrap_or(0) as u8 & 3);
            }
            (Type::Int(_), _) => self.body[value].flags.set(InstructionFlags::EXACT, flags == Some(1)),
            _ => return Err(ErrorKind::Malformed("arithmetic operand")),
        }
        Ok(value)
    }

    fn read_vector_instruction(&mut self, code: u64, operands: &mut Operands) -> Result<Value> {
        let (vector, ty) = self.read_vector(operands)?;
        let element = self.get_types().get_element_type(ty);
        match code {
            6 => {
                let index = self.read_index(operands)?;
                self.append(Op::ExtractElement, element, &[vector, index])
            }
            7 => {
                let operands = [vector, self.read_value(operands, element)?, self.read_index(operands)?];
                self.append(Op::InsertElement, ty, &operands)
            }
            _ => {
                let second = self.read_value(operands, ty)?;
                let (mask, mask_type) = self.read_vector(operands)?;
                require(mask.is_constant(), "shufflevector mask")?;
                let result_type = self.get_type_with_shape(element, mask_type);
                self.append(Op::ShuffleVector, result_type, &[vector, second, mask])
            }
        }
    }

    /// Returns `index` and the type of that member of the aggregate type `ty`.
    fn get_member(&self, ty: TypeId, index: u64) -> Result<(u16, TypeId)> {
        let find = |index: u16| Some((index, self.get_types().get_member_type(ty, index.into())?));
        u16::try_from(index).ok().and_then(find).ok_or_else(|| {
            let length = self.get_types().count_members(ty).unwrap_or(0).min(1 << u16::BITS) as usize;
            ErrorKind::IndexOutOfRange { construct: "member index", index, length }
        })
    }

    fn append_extract(&mut self, aggregate: Value, ty: TypeId, index: u64) -> Result<(Value, TypeId)> {
        let (index, member_type) = self.get_member(ty, index)?;
        Ok((self.append(Op::ExtractValue(index), member_type, &[aggregate])?, member_type))
    }

    /// Appends an `insertvalue` with several `indices` as a sequence of instructions with one index each.
    fn append_insert(
        &mut self,
        aggregate: Value,
        ty: TypeId,
        member: (Value, TypeId),
        indices: &[u64],
    ) -> Result<Value> {
        let (index, member_type) = self.get_member(ty, indices[0])?;
        let inserted = if indices.len() == 1 {
            require(member.1 == member_type, "insertvalue")?;
            member.0
        } else {
            let (inner, _) = self.append_extract(aggregate, ty, indices[0])?;
            self.append_insert(inner, member_type, member, &indices[1..])?
        };
        self.append(Op::InsertValue(index), ty, &[aggregate, inserted])
    }

    fn read_memory_instruction(&mut self, code: u64, operands: &mut Operands) -> Result<Value> {
        let mut flags = InstructionFlags::empty();
        let value = match code {
            19 => {
                const EXPLICIT_TYPE: u64 = 1 << 6;
                let &[ty, _, count, alignment] = operands.0 else { return Err(ErrorKind::Malformed("alloca")) };
                let mut ty = self.reader.get_value_type(ty)?;
                if alignment & EXPLICIT_TYPE == 0 {
                    ty = self.get_types().get_element_type(ty);
                }
                let count = self.reader.get_value(count)?;
                require(self.reader.module.get_constant_bits(count) == Some(1), "alloca count")?;
                let pointer_type = self.reader.module.types.get_pointer_type(ty, 0);
                self.append(Op::Alloca { alignment: decode_alignment(alignment & 0x1f) }, pointer_type, &[count])?
            }
            20 => {
                let (pointer, pointee) = self.read_pointer(operands)?;
                let &[ty, alignment, is_volatile] = operands.0 else { return Err(ErrorKind::Malformed("load")) };
                require(self.reader.get_value_type(ty)? == pointee, "load")?;
                flags.set(InstructionFlags::VOLATILE, is_volatile != 0);
                self.append(Op::Load { alignment: decode_alignment(alignment) }, pointee, &[pointer])?
            }
            44 => {
                let (pointer, pointee) = self.read_pointer(operands)?;
                let (value, ty) = self.read_typed_value(operands)?;
                require(ty == pointee, "store")?;
                let alignment = decode_alignment(operands.read_number()?);
                flags.set(InstructionFlags::VOLATILE, operands.read_number()? != 0);
                self.append(Op::Store { alignment }, Types::VOID, &[pointer, value])?
            }
            38 => {
                let (pointer, pointee) = self.read_pointer(operands)?;
                let value = self.read_value(operands, pointee)?;
                require(matches!(self.get_types()[pointee], Type::Int(_)), "atomicrmw")?;
                let op = get_entry(&AtomicOp::ALL, operands.read_number()?, "atomicrmw")?;
                self.append(Op::Atomic(op), pointee, &[pointer, value])?
            }
            46 => {
                let (pointer, pointee) = self.read_pointer(operands)?;
                let (expected, ty) = self.read_typed_value(operands)?;
                require(ty == pointee && matches!(self.get_types()[ty], Type::Int(_)), "cmpxchg")?;
                let replacement = self.read_value(operands, ty)?;
                let pair = self.reader.module.types.get_struct_type("", &[ty, Types::I1]);
                self.append(Op::CompareExchange, pair, &[pointer, expected, replacement])?
            }
            _ => {
                flags.set(InstructionFlags::MAY_BE_OUT_OF_BOUNDS, operands.read_number()? == 0);
                let _pointee_type = operands.read_number()?;
                let (base, base_type) = self.read_typed_value(operands)?;
                let mut values = vec![base];
                while !operands.is_empty() {
                    values.push(self.read_index(operands)?);
                }
                let ty = self.reader.module.get_indexed_pointer_type(base_type, &values[1..]);
                self.append(Op::ElementPointer, ty.ok_or(ErrorKind::Malformed("getelementptr"))?, &values)?
            }
        };
        self.body[value].flags = flags;
        Ok(value)
    }

    fn read_call(&mut self, operands: &mut Operands) -> Result<Value> {
        const EXPLICIT_TYPE: u64 = 1 << 15;
        let _attributes = operands.read_number()?;
        if operands.read_number()? & EXPLICIT_TYPE != 0 {
            operands.read_number()?;
        }
        let (callee, function_type) = self.read_pointer(operands)?;
        let Type::Function { result, parameters } = self.get_types()[function_type].clone() else {
            return Err(ErrorKind::Malformed("callee"));
        };
        let mut values = vec![callee];
        for &ty in &parameters {
            values.push(self.read_value(operands, ty)?);
        }
        require(operands.is_empty(), "argument count")?;
        self.append(Op::Call, result, &values)
    }

    fn read_terminator(&mut self, code: u64, operands: &mut Operands) -> Result<Value> {
        match (code, operands.0) {
            (10, []) => {
                require(self.result_type == Types::VOID, "return value")?;
                self.append(Op::Return, Types::VOID, &[])
            }
            (10, _) => {
                let (value, ty) = self.read_typed_value(operands)?;
                require(ty == self.result_type, "return value")?;
                self.append(Op::Return, Types::VOID, &[value])
            }
            (11, &[target]) => self.append(Op::Branch, Types::VOID, &[self.get_block(target)?]),
            (11, &[if_true, if_false, condition]) => {
                let condition = self.read_value(&mut Operands(&[condition]), Types::I1)?;
                self.append(Op::Branch, Types::VOID, &[condition, self.get_block(if_true)?, self.get_block(if_false)?])
            }
            (12, _) => {
                let ty = self.reader.get_type(operands.read_number()?)?;
                require(matches!(self.get_types()[ty], Type::Int(_)), "switch selector")?;
                let mut values = vec![self.read_value(operands, ty)?, self.get_block(operands.read_number()?)?];
                while let Some(number) = operands.read_optional() {
                    let label = self.get_typed_value(number, ty)?;
                    require(label.is_constant(), "switch label")?;
                    values.extend([label, self.get_block(operands.read_number()?)?]);
                }
                self.append(Op::Switch, Types::VOID, &values)
            }
            (15, _) => self.append(Op::Unreachable, Types::VOID, &[]),
            _ => Err(ErrorKind::Malformed("branch")),
        }
    }
}
