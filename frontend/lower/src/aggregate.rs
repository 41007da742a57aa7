//! Construction and decomposition of aggregates: initializer lists, flat casts, bit-fields and `precise`.

use crate::Lowerer;
use crate::types::get_storage_unit_type;
use hlslc_ir::{Op, Type, Value};
use hlslc_sema::{self as sema, BitField, Modifiers, TypeKind};
use smallvec::SmallVec;

type Elements = SmallVec<[Value; 16]>;

/// A stack of unconsumed initializer values; the next value is last.
pub type PendingValues = SmallVec<[(Value, sema::Type); 8]>;

/// The source of the leaves of an aggregate under construction.
pub enum LeafSource {
    List(PendingValues),
    /// One scalar for every leaf. It is assigned to whole bit-field storage units, not to individual fields.
    Splat(Value),
}

impl Lowerer<'_> {
    /// Builds a value of type `target` from the next leaves of `source`. Values of a matching type are not decomposed.
    pub(crate) fn build_aggregate(&mut self, target: sema::Type, source: &mut LeafSource) -> Value {
        let ty = self.lower_type(target);
        if self.program.count_leaves(target) == 0 {
            return self.builder.make_zero(ty);
        }
        if let Some(value) = self.pop_matching_value(target, ty, source) {
            return value;
        }
        let mut elements = Elements::new();
        match self.program.types.get_kind(target) {
            TypeKind::Array(element, length) => {
                for _ in 0..length.unwrap_or(0) {
                    elements.push(self.build_aggregate(element, source));
                }
            }
            TypeKind::Record(record) => {
                for field in &self.program.records[record].fields {
                    let mut element_value = self.build_aggregate(field.variable.ty, source);
                    if let (Some(bits), LeafSource::Splat(scalar)) = (field.bits, &source) {
                        if bits.offset == 0
                            && let Some(unit) = get_storage_unit_type(self.builder.get_type(element_value)).get_scalar()
                        {
                            elements.push(self.builder.emit_convert(*scalar, unit));
                        }
                        continue;
                    }
                    if let Some(bits) = field.bits {
                        let unit = if bits.offset == 0 { None } else { elements.pop() };
                        let unit = unit.unwrap_or_else(|| {
                            self.builder.make_zero(get_storage_unit_type(self.builder.get_type(element_value)))
                        });
                        element_value = self.insert_bit_field(unit, bits, element_value);
                    }
                    elements.push(element_value);
                }
            }
            TypeKind::Numeric(numeric) if !ty.is_scalar() => {
                let element = get_element_type(numeric);
                for _ in 0..self.builder.module.types.get_element_count(ty) {
                    elements.push(self.build_aggregate(element, source));
                }
            }
            _ => return self.build_default_value(ty),
        }
        self.builder.emit_construct(ty, &elements)
    }

    /// Warns about a cast of the struct in `pending` to `target` where DXC reads whole storage units instead of
    /// bit-fields, which it does if `target` has no more leaves than the struct has units.
    pub(crate) fn check_bit_field_cast(&mut self, target: sema::Type, pending: &PendingValues) {
        let &[(value, from)] = pending.as_slice() else { return };
        let ty = self.lower_type(target);
        if !self.contains_bit_field(self.builder.get_type(value)) || self.contains_bit_field(ty) {
            return;
        }
        let unit_count = self.builder.extract_components(value).len() as u64;
        if self.program.count_leaves(target) <= unit_count && unit_count < self.program.count_leaves(from) {
            let name = self.program.format_type(from, &self.builder.module.names);
            let message = format!("cast of '{name}' converts each bit-field, but DXC reads whole storage units");
            self.report_warning_once(hlslc_support::Warning::BitFieldCast, message);
        }
    }

    /// Pops the next value of `source` if it has the shape of `target`. Larger values are decomposed first.
    fn pop_matching_value(&mut self, target: sema::Type, ty: Type, source: &mut LeafSource) -> Option<Value> {
        let pending = match source {
            LeafSource::Splat(value) if self.builder.module.constants.is_zero(*value) => {
                return Some(self.build_default_value(ty));
            }
            LeafSource::Splat(value) => {
                let value = self.builder.emit_convert(*value, ty.get_scalar()?);
                return Some(self.builder.emit_splat(value, ty));
            }
            LeafSource::List(pending) => pending,
        };
        let target_leaves = self.program.count_leaves(target);
        loop {
            let &(value, from) = pending.last()?;
            let source_type = self.builder.get_type(value);
            let source_leaves = self.program.count_leaves(from);
            if let Some(scalar) =
                ty.get_scalar().filter(|&scalar| source_type.is_numeric() && source_type.with_scalar(scalar) == ty)
            {
                pending.pop();
                return Some(self.builder.emit_convert(value, scalar));
            }
            let types = &self.builder.module.types;
            let is_leaf = |ty: Type| ty.is_scalar() || types.as_object(ty).is_some();
            if from == target || is_leaf(source_type) && is_leaf(ty) {
                pending.pop();
                return Some(value);
            }
            if is_leaf(source_type)
                || (1..target_leaves).contains(&source_leaves)
                || source_leaves == target_leaves && !ty.is_numeric() && !is_leaf(ty)
            {
                return None;
            }
            pending.pop();
            self.push_elements(value, from, pending);
        }
    }

    /// Pushes the elements of the composite `value` onto `pending`.
    fn push_elements(&mut self, value: Value, from: sema::Type, pending: &mut PendingValues) {
        if let Some(record) = self.program.types.get_record(from) {
            for (index, field) in self.program.records[record].fields.iter().enumerate().rev() {
                let mut element_value =
                    self.builder.emit_extract(value, self.shared.types.get_member_index(record, index as u32));
                if let Some(bits) = field.bits {
                    let ty = self.lower_type(field.variable.ty);
                    element_value = self.extract_bit_field(element_value, bits, ty);
                }
                pending.push((element_value, field.variable.ty));
            }
        } else if let Some(element) =
            from.as_numeric().map(get_element_type).or(self.as_array(from).map(|array| array.0))
        {
            for index in (0..self.builder.module.types.get_element_count(self.builder.get_type(value))).rev() {
                pending.push((self.builder.emit_extract(value, index), element));
            }
        }
    }

    pub(crate) fn extract_bit_field(&mut self, unit: Value, bits: BitField, ty: Type) -> Value {
        let Some(scalar) = ty.get_scalar() else { return unit };
        // A `bool` field is treated as an integer until it has been extracted.
        let unit = if scalar.is_integer() { self.builder.emit_convert(unit, scalar) } else { unit };
        let unit_type = self.builder.get_type(unit);
        let offset = i64::from(bits.offset);
        let width = i64::from(bits.width);
        let field = if scalar.is_signed() {
            let unused_bits = i64::from(scalar.get_bit_width()) - width;
            let left_shift = self.builder.make_int(unit_type, unused_bits - offset);
            let right_shift = self.builder.make_int(unit_type, unused_bits);
            let shifted = self.builder.emit_binary(Op::Shl, unit, left_shift);
            self.builder.emit_binary(Op::Shr, shifted, right_shift)
        } else {
            let right_shift = self.builder.make_int(unit_type, offset);
            let mask = self.builder.make_int(unit_type, compute_field_mask(bits));
            let shifted = self.builder.emit_binary(Op::Shr, unit, right_shift);
            self.builder.emit_binary(Op::And, shifted, mask)
        };
        self.builder.emit_convert(field, scalar)
    }

    /// Returns `unit` with the bit-field `bits` set to `value`.
    pub(crate) fn insert_bit_field(&mut self, unit: Value, bits: BitField, value: Value) -> Value {
        let ty = self.builder.get_type(unit);
        let Some(scalar) = ty.get_scalar().filter(|scalar| scalar.is_integer()) else { return value };
        let value = self.builder.emit_convert(value, scalar);
        let field_mask = self.builder.make_int(ty, compute_field_mask(bits));
        let left_shift = self.builder.make_int(ty, bits.offset.into());
        let preserve_mask = self.builder.make_int(ty, !(compute_field_mask(bits) << bits.offset));
        let value = self.builder.emit_binary(Op::And, value, field_mask);
        let value = self.builder.emit_binary(Op::Shl, value, left_shift);
        let preserved = self.builder.emit_binary(Op::And, unit, preserve_mask);
        self.builder.emit_binary(Op::Or, preserved, value)
    }

    /// Marks every float in `value` as `precise`.
    pub(crate) fn mark_precise(&mut self, value: Value) -> Value {
        let ty = self.builder.get_type(value);
        if value.is_constant() || self.builder.module.types.as_object(ty).is_some() || ty == Type::VOID {
            value
        } else if self.builder.module.types.is_aggregate(ty) {
            self.map_elements(value, |this, element_value, _| this.mark_precise(element_value))
        } else {
            self.builder.emit_op(Op::Precise, ty, &[value])
        }
    }

    /// Marks the members of `value` that `ty` declares `precise`.
    pub(crate) fn mark_precise_fields(&mut self, value: Value, ty: sema::Type) -> Value {
        if value.is_constant() || !self.contains_precise_field(self.builder.get_type(value)) {
            return value;
        }
        if let Some((element, _)) = self.as_array(ty) {
            return self.map_elements(value, |this, element_value, _| this.mark_precise_fields(element_value, element));
        }
        let Some(record) = self.program.types.get_record(ty) else { return value };
        let fields = self.program.records[record].fields.iter();
        let mut fields = fields.filter(|field| field.bits.is_none_or(|bits| bits.offset == 0));
        self.map_elements(value, |this, element_value, _| match fields.next().map(|field| field.variable) {
            Some(field) if field.modifiers.contains(Modifiers::PRECISE) => this.mark_precise(element_value),
            Some(field) => this.mark_precise_fields(element_value, field.ty),
            None => element_value,
        })
    }

    /// Returns the value of an uninitialized variable of type `ty`: zero, with each `RayQuery` newly allocated.
    pub(crate) fn build_default_value(&mut self, ty: Type) -> Value {
        let zero = self.builder.make_zero(ty);
        if !self.contains_ray_query(ty) {
            zero
        } else if self.builder.module.types.is_aggregate(ty) {
            self.map_elements(zero, |this, _, ty| this.build_default_value(ty))
        } else {
            self.builder.emit_op(Op::AllocateRayQuery, ty, &[])
        }
    }

    fn map_elements(&mut self, value: Value, mut transform: impl FnMut(&mut Self, Value, Type) -> Value) -> Value {
        let ty = self.builder.get_type(value);
        let mut elements = Elements::new();
        for index in 0..self.builder.module.types.get_element_count(ty) {
            let element_value = self.builder.emit_extract(value, index);
            let ty = self.builder.module.types.get_element_type(ty, index);
            elements.push(transform(self, element_value, ty));
        }
        self.builder.emit_construct(ty, &elements)
    }
}

fn compute_field_mask(bits: BitField) -> i64 {
    u64::MAX.checked_shr(64 - u32::from(bits.width)).unwrap_or(0) as i64
}

/// Returns the row type of a matrix or the component type of a vector.
fn get_element_type(numeric: sema::Numeric) -> sema::Type {
    match numeric.shape {
        sema::Shape::Matrix(_, columns) => sema::Type::new(numeric.scalar, sema::Shape::Vector(columns.into())),
        _ => sema::Type::from_scalar(numeric.scalar),
    }
}
