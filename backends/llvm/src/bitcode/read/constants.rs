//! Reads blocks of constants.

use super::stream::BlockScope;
use super::types::TreeSize;
use super::{ErrorKind, Reader, Result, decode_signed, get_entry, require};
use crate::{CastOp, Type, TypeId, Types, Value};
use hlslc_support::limits;

const INVALID: ErrorKind = ErrorKind::Malformed("constant");

struct ConstantRecord {
    ty: TypeId,
    code: u64,
    operands: Vec<u64>,
}

/// The constants of a block. They are created on demand, because a constant may refer to a later one.
struct ConstantBlock<'a> {
    records: &'a [ConstantRecord],
    values: Vec<Option<Value>>,
    depth: usize,
}

impl Reader<'_> {
    pub(super) fn read_constants(&mut self, scope: BlockScope) -> Result<()> {
        const SET_TYPE: u64 = 1;
        let mut ty = Types::I32;
        let mut records = Vec::new();
        self.read_records(scope, |this, code, operands| {
            match (code, operands) {
                (SET_TYPE, &[index]) => ty = this.get_value_type(index)?,
                _ => records.push(ConstantRecord { ty, code, operands: operands.to_vec() }),
            }
            Ok(())
        })?;
        let mut block = ConstantBlock { records: &records, values: vec![None; records.len()], depth: 0 };
        let numbers = self.values.len() as u64..(self.values.len() + records.len()) as u64;
        let values: Vec<_> = numbers.map(|number| self.resolve_constant(&mut block, number)).collect::<Result<_>>()?;
        self.values.extend(values);
        Ok(())
    }

    /// Returns the constant or global value with `number`.
    fn resolve_constant(&mut self, block: &mut ConstantBlock, number: u64) -> Result<Value> {
        let Some(index) = number.checked_sub(self.values.len() as u64) else {
            let value = self.get_value(number)?;
            return if value.is_local() { Err(INVALID) } else { Ok(value) };
        };
        if let Some(value) = get_entry(&block.values, index, "constant index")? {
            return Ok(value);
        }
        // A cycle also exceeds the depth.
        block.depth += 1;
        require(block.depth <= limits::MAX_NESTING_DEPTH, "constant nesting depth")?;
        let records = block.records;
        let value = self.create_constant(block, &records[index as usize])?;
        block.depth -= 1;
        block.values[index as usize] = Some(value);

        let operands = self.module.get_constant_operands(value);
        if !operands.is_empty() {
            let sizes =
                operands.iter().map(|operand| self.constant_sizes.get(operand).copied().unwrap_or(TreeSize::LEAF));
            self.constant_sizes.insert(value, TreeSize::from_children(sizes, limits::MAX_TYPE_SCALARS)?);
        }
        Ok(value)
    }

    fn create_constant(&mut self, block: &mut ConstantBlock, record: &ConstantRecord) -> Result<Value> {
        let ty = record.ty;
        let element_type = self.module.types.get_element_type(ty);
        match (record.code, &record.operands[..], &self.module.types[ty]) {
            (2, ..) => Ok(self.module.get_null_value(ty)),
            (3, ..) => Ok(self.module.get_undef(ty)),
            (4, &[encoded], Type::Int(_)) => Ok(self.module.get_scalar_constant(ty, decode_signed(encoded))),
            (6, &[bits], Type::Float(_)) => Ok(self.module.get_scalar_constant(ty, bits)),
            (7, numbers, _) => {
                let elements = numbers.iter().map(|&number| self.resolve_constant(block, number));
                let elements: Vec<_> = elements.collect::<Result<_>>()?;
                self.create_aggregate(ty, &elements)
            }
            // A string, a null-terminated string, or an array of scalars.
            (code @ (8 | 9 | 22), elements, _) => {
                require(matches!(self.module.types[element_type], Type::Int(_) | Type::Float(_)), "data array")?;
                let elements = elements.iter().copied().chain((code == 9).then_some(0));
                let elements: Vec<_> =
                    elements.map(|bits| self.module.get_scalar_constant(element_type, bits)).collect();
                self.create_aggregate(ty, &elements)
            }
            (11, &[op, _, number], _) => {
                let operand = self.resolve_constant(block, number)?;
                Ok(self.module.add_constant_cast(get_entry(&CastOp::ALL, op, "cast")?, ty, operand))
            }
            // A `getelementptr`: optionally the pointee type, followed by pairs of a type and a value.
            (12 | 20, operands, _) => {
                let numbers = operands.iter().skip(operands.len() % 2 + 1).step_by(2);
                let operands: Vec<_> =
                    numbers.map(|&number| self.resolve_constant(block, number)).collect::<Result<_>>()?;
                let (&base, indices) = operands.split_first().ok_or(INVALID)?;
                require(
                    self.module.get_indexed_pointer_type(self.module.get_value_type(base), indices) == Some(ty),
                    "getelementptr",
                )?;
                Ok(self.module.add_constant_gep(ty, &operands))
            }
            (4 | 6 | 11, ..) => Err(INVALID),
            (code, ..) => Err(ErrorKind::Unsupported("constant", code)),
        }
    }

    fn create_aggregate(&mut self, ty: TypeId, elements: &[Value]) -> Result<Value> {
        let types = &self.module.types;
        let has_member_type =
            |(index, &element)| types.get_member_type(ty, index) == Some(self.module.get_value_type(element));
        let is_valid =
            types.count_members(ty) == Some(elements.len() as u32) && (0..).zip(elements).all(has_member_type);
        require(is_valid, "aggregate constant")?;
        Ok(self.module.add_constant_aggregate(ty, elements))
    }
}
