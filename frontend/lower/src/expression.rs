//! Lowering of expressions to values (rvalues) and places (lvalues).

use crate::Lowerer;
use crate::aggregate::{LeafSource, PendingValues};
use crate::place::{Place, View};
use hlslc_intrinsics::Category;
use hlslc_ir::{Flags, Op, Scalar, Type, Value};
use hlslc_sema::{self as sema, BinaryOp, Expr, ExprId, ExprKind, Modifiers};
use hlslc_support::{Result, bail, ensure, limits};

impl Lowerer<'_> {
    /// Calls `lower` with the nesting depth incremented and `span` as the current source location.
    #[inline]
    pub(crate) fn with_span<T>(
        &mut self,
        span: hlslc_support::Span,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        ensure!(
            self.depth < 2 * limits::MAX_EXPRESSION_DEPTH,
            span,
            "expression nesting exceeds the maximum depth of {} after inlining",
            2 * limits::MAX_EXPRESSION_DEPTH
        );
        self.shared.step_count += 1;
        self.depth += 1;
        let outer = std::mem::replace(&mut self.builder.span, span);
        let result = lower(self);
        self.builder.span = outer;
        self.depth -= 1;
        result
    }

    pub(crate) fn lower_value(&mut self, id: ExprId) -> Result<Value> {
        let expr = &self.program.exprs[id];
        ensure!(
            !self.is_unsized_array(expr.ty),
            expr.span,
            "an unsized array can only be indexed or passed as an argument, found a value of type '{}'",
            self.program.format_type(expr.ty, &self.builder.module.names)
        );
        self.with_span(expr.span, |this| this.lower_value_kind(id, expr))
    }

    fn lower_value_kind(&mut self, id: ExprId, expr: &Expr) -> Result<Value> {
        Ok(match expr.kind {
            ExprKind::Constant(bits) => {
                let scalar = self.lower_scalar_type(expr.ty);
                self.builder.module.constants.intern_scalar(scalar, bits)
            }
            ExprKind::String(text) => self.builder.module.constants.intern_string(text),
            ExprKind::Placeholder => self.placeholder_value,
            ExprKind::Convert(operand) => {
                let value = self.lower_value(operand)?;
                let ty = self.lower_type(expr.ty);
                match ty.get_scalar() {
                    Some(scalar) if self.builder.get_type(value).is_numeric() => {
                        self.builder.emit_convert(value, scalar)
                    }
                    _ => self.builder.emit_op(Op::PointerCast, ty, &[value]),
                }
            }
            ExprKind::Negate(operand) | ExprKind::Not(operand) => {
                let value = self.lower_value(operand)?;
                self.builder.emit_unary(if matches!(expr.kind, ExprKind::Not(_)) { Op::Not } else { Op::Neg }, value)
            }
            ExprKind::Binary(op, left, right) => {
                self.record_division_by_zero(op, right);
                let left = self.lower_value(left)?;
                let right = self.lower_value(right)?;
                self.lower_binary(op, left, right)
            }
            ExprKind::Comma(first, second) => {
                self.discard_value(first)?;
                self.lower_value(second)?
            }
            ExprKind::Ignore(operand) => {
                self.discard_value(operand)?;
                Value::NONE
            }
            ExprKind::Call(function, arguments) => self.lower_call(function, &self.program.expr_lists[arguments])?,
            ExprKind::Intrinsic(overload, arguments) if overload.category == Category::Value => {
                self.lower_intrinsic(overload, &self.program.expr_lists[arguments], expr.ty)?
            }
            _ => self.lower_uncommon_value(id, expr)?,
        })
    }

    /// Separate from `lower_value_kind`, which recurses on long operator chains and needs a small stack frame.
    #[inline(never)]
    fn lower_uncommon_value(&mut self, id: ExprId, expr: &Expr) -> Result<Value> {
        Ok(match expr.kind {
            ExprKind::Construct(operands) => {
                let mut pending = PendingValues::new();
                for &operand in &self.program.expr_lists[operands] {
                    pending.push((self.lower_value(operand)?, self.program.exprs[operand].ty));
                }
                pending.reverse();
                self.check_bit_field_cast(expr.ty, &pending);
                self.build_aggregate(expr.ty, &mut LeafSource::List(pending))
            }
            ExprKind::AggregateSplat(operand) => {
                let scalar = self.lower_value(operand)?;
                self.build_aggregate(expr.ty, &mut LeafSource::Splat(scalar))
            }
            ExprKind::HeapEntry(index) => {
                let index = self.lower_index(index)?;
                let ty = self.lower_type(expr.ty);
                self.builder.emit_op(Op::HeapHandle, ty, &[index])
            }
            ExprKind::Conditional(condition, then_operand, else_operand) => {
                self.lower_conditional(condition, [then_operand, else_operand], expr.ty)?
            }
            ExprKind::Select(condition, then_operand, else_operand) => {
                let condition = self.lower_value(condition)?;
                let then_operand = self.lower_value(then_operand)?;
                let else_operand = self.lower_value(else_operand)?;
                if expr.ty == sema::Type::VOID {
                    Value::NONE
                } else {
                    self.builder.emit_select(condition, then_operand, else_operand)
                }
            }
            ExprKind::Assign(target, source) => {
                let value = self.lower_value(source)?;
                let value = match expr.ty.as_numeric() {
                    Some(_) => value,
                    None => {
                        let value = self.apply_coherence(value, self.program.get_declared_modifiers(target));
                        self.mark_precise_fields(value, expr.ty)
                    }
                };
                let place = self.lower_place(target)?;
                self.lower_assignment(&place, value)?
            }
            ExprKind::Update { op, target, operand, returns_old_value: yields_old } => {
                self.record_division_by_zero(op, operand);
                let operand = self.lower_value(operand)?;
                let place = self.lower_place(target)?;
                let old = self.load_place(&place);
                let widened = self.builder.emit_convert(
                    old,
                    self.builder.get_type(operand).get_scalar().expect("a compound assignment has a numeric operand"),
                );
                let new = self.lower_binary(op, widened, operand);
                let scalar = self.lower_scalar_type(expr.ty);
                let new = self.builder.emit_convert(new, scalar);
                let new = self.lower_assignment(&place, new)?;
                if yields_old { old } else { new }
            }
            ExprKind::ConvertedOutArgument { .. } => {
                bail!(expr.span, "an 'out' or 'inout' conversion is only valid as a call argument")
            }
            _ => {
                let place = self.lower_place_kind(id, expr)?;
                self.load_place(&place)
            }
        })
    }

    /// Lowers expression `id` for its side effects only.
    pub(crate) fn discard_value(&mut self, id: ExprId) -> Result<()> {
        self.lower_place(id).map(drop)
    }

    /// Stores `value` to `place` and returns the stored value, truncated if `place` is a bit-field.
    fn lower_assignment(&mut self, place: &Place, value: Value) -> Result<Value> {
        self.store_place(place, value)?;
        let (View::Bits(bits, ty), false) = (place.view, place.get_view_type() == Type::BOOL) else { return Ok(value) };
        Ok(self.extract_bit_field(value, sema::BitField { offset: 0, ..bits }, ty))
    }

    fn lower_scalar_type(&mut self, ty: sema::Type) -> Scalar {
        self.lower_type(ty).get_scalar().expect("the type is numeric or an enum")
    }

    /// Records the current location if `op` is an integer division and `divisor` is the constant zero.
    fn record_division_by_zero(&mut self, op: BinaryOp, mut divisor: ExprId) {
        if op != BinaryOp::Divide || !self.options.target.rejects_source_division_by_zero {
            return;
        }
        let is_integer = self.lower_scalar_type(self.program.exprs[divisor].ty).is_integer();
        while let ExprKind::Swizzle(operand, _) | ExprKind::Convert(operand) = self.program.exprs[divisor].kind {
            divisor = operand;
        }
        if is_integer && matches!(self.program.exprs[divisor].kind, ExprKind::Constant(0)) {
            self.builder.module.invalid_source_spans.insert(self.builder.span);
        }
    }

    fn lower_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let op = match op {
            BinaryOp::Add => Op::Add,
            BinaryOp::Subtract => Op::Sub,
            BinaryOp::Multiply => Op::Mul,
            BinaryOp::Divide => Op::Div,
            BinaryOp::Remainder => Op::Rem,
            BinaryOp::ShiftLeft => return self.builder.emit_shift(Op::Shl, left, right),
            BinaryOp::ShiftRight => return self.builder.emit_shift(Op::Shr, left, right),
            BinaryOp::BitAnd | BinaryOp::And => Op::And,
            BinaryOp::BitOr | BinaryOp::Or => Op::Or,
            BinaryOp::BitXor => Op::Xor,
            BinaryOp::Less => Op::Lt,
            BinaryOp::Greater => Op::Gt,
            BinaryOp::LessEqual => Op::Le,
            BinaryOp::GreaterEqual => Op::Ge,
            BinaryOp::Equal => Op::Eq,
            BinaryOp::NotEqual => Op::Ne,
        };
        self.builder.emit_binary(op, left, right)
    }

    fn lower_conditional(&mut self, condition: ExprId, operands: [ExprId; 2], ty: sema::Type) -> Result<Value> {
        let condition = self.lower_value(condition)?;
        let ty = self.lower_type(ty);
        if let Some(bits) = self.builder.module.constants.get_scalar_bits(condition) {
            return self.lower_value(operands[usize::from(bits == 0)]);
        }
        let result = if ty == Type::VOID { None } else { Some(self.create_variable(ty)) };
        self.builder.begin_if(condition, Flags::empty());
        for (index, operand) in operands.into_iter().enumerate() {
            if index == 1 {
                self.builder.begin_else();
            }
            let value = self.lower_value(operand)?;
            if let Some(result) = result {
                self.builder.write_variable(result, value);
            }
        }
        self.builder.end_region();
        Ok(result.map_or(Value::NONE, |result| self.builder.read_variable(result)))
    }

    /// Lowers the subscript `id` and converts it to `u32`.
    pub(crate) fn lower_index(&mut self, id: ExprId) -> Result<Value> {
        let index = self.lower_value(id)?;
        Ok(self.builder.emit_convert(index, Scalar::U32))
    }

    /// Lowers expression `id` to a place. An rvalue is wrapped in a temporary.
    pub(crate) fn lower_place(&mut self, id: ExprId) -> Result<Place> {
        let expr = &self.program.exprs[id];
        self.with_span(expr.span, |this| this.lower_place_kind(id, expr))
    }

    fn lower_place_kind(&mut self, id: ExprId, expr: &Expr) -> Result<Place> {
        Ok(match expr.kind {
            ExprKind::Local(local) => match &self.shared.locals[local.index()] {
                Some(place) => place.clone(),
                None => self.allocate_uninitialized(local)?,
            },
            ExprKind::Global(global) => self.get_global_place(global)?,
            ExprKind::This => match &self.frame.this {
                Some(place) => place.clone(),
                None => bail!(expr.span, "invalid use of 'this' outside of a non-static member function"),
            },
            ExprKind::Field(base, field) if self.is_stripped(base) && !self.program.has_objects(expr.ty) => {
                self.lower_stripped_field(base, field)?
            }
            ExprKind::Field(base, field) => {
                let place = self.lower_place(base)?;
                self.project_field(place, self.program.exprs[base].ty, field)
            }
            ExprKind::Index(base, index) => {
                let place = self.lower_place(base)?;
                let index = self.lower_index(index)?;
                if self.builder.module.types.as_struct(place.ty).is_some() {
                    // The array is zero-length, so the access is out of bounds if it executes.
                    let ty = self.lower_type(expr.ty);
                    let pointer = self.builder.emit_local(ty);
                    return Ok(self.deref_pointer(pointer));
                }
                // Inside a branch or a loop, a guard may skip the access, so the program may be valid.
                if place.ty.is_vector()
                    && self.builder.get_region_depth() == 0
                    && self.builder.get_constant_index(index).is_some_and(|index| index >= place.ty.get_width())
                {
                    self.builder.module.invalid_source_spans.insert(expr.span);
                }
                if self.builder.get_constant_index(index).is_some_and(|index| index > i32::MAX as u32)
                    && self.builder.get_region_depth() == 0
                    && self.contains_resource(place.ty)
                {
                    self.builder.module.invalid_source_spans.insert(expr.span);
                }
                self.project_index(place, index)
            }
            ExprKind::Swizzle(base, components) => {
                let mut place = self.lower_place(base)?;
                if let View::Bits(..) = place.view {
                    let value = self.load_place(&place);
                    place = self.create_temporary(value);
                }
                place.with_swizzle(components, self.lower_type(expr.ty))
            }
            ExprKind::BufferContents(buffer) => {
                ensure!(
                    !self.is_stripped(id),
                    expr.span,
                    "cannot read a resource member of a constant buffer's struct, found a read of type '{}'",
                    self.program.format_type(expr.ty, &self.builder.module.names)
                );
                self.lower_buffer_contents(buffer)?
            }
            ExprKind::Intrinsic(overload, arguments) if overload.category != Category::Value => {
                self.lower_intrinsic_place(overload, &self.program.expr_lists[arguments], expr.ty)?
            }
            ExprKind::Comma(first, second) => {
                self.discard_value(first)?;
                self.lower_place(second)?
            }
            _ => {
                let value = self.lower_value_kind(id, expr)?;
                self.create_temporary(value)
            }
        })
    }

    fn lower_buffer_contents(&mut self, buffer: ExprId) -> Result<Place> {
        let handle = self.lower_value(buffer)?;
        let contents = self
            .builder
            .module
            .types
            .as_object(self.builder.get_type(handle))
            .expect("the operand of `BufferContents` is a buffer")
            .element;
        let ty = self.builder.module.types.intern_pointer(contents);
        let pointer = self.builder.emit_op(Op::BufferElement, ty, &[handle, Value::NONE]);
        Ok(self.deref_pointer(pointer))
    }

    /// Whether expression `id` is the contents of a buffer whose struct had its resource members stripped.
    fn is_stripped(&mut self, id: ExprId) -> bool {
        let Expr { kind: ExprKind::BufferContents(_), ty, .. } = self.program.exprs[id] else { return false };
        let ty = self.lower_type(ty);
        self.contains_resource(ty)
    }

    fn lower_stripped_field(&mut self, contents: ExprId, index: u32) -> Result<Place> {
        let Expr { kind, ty, span } = self.program.exprs[contents];
        let field =
            self.program.types.get_record(ty).map(|record| &self.program.records[record].fields[index as usize]);
        let (ExprKind::BufferContents(buffer), Some(sema::Field { variable, bits: None, is_base: false })) =
            (kind, field)
        else {
            bail!(
                span,
                "cannot read a bit-field or base class member of a buffer whose struct contains resources, found \
                 member {index} of '{}'",
                self.program.format_type(ty, &self.builder.module.names)
            )
        };
        let place = self.lower_buffer_contents(buffer)?;
        let members = self.builder.module.types.as_struct(place.ty).map_or(&[][..], |definition| &definition.members);
        let position = members.iter().position(|member| member.name == variable.name).unwrap_or(0);
        Ok(self.project_constant_index(place, position as u32))
    }

    fn project_field(&mut self, place: Place, ty: sema::Type, index: u32) -> Place {
        let Some(record) = self.program.types.get_record(ty) else { return place };
        self.lower_type(ty);
        let field = &self.program.records[record].fields[index as usize];
        let mut place = self.project_constant_index(place, self.shared.types.get_member_index(record, index));
        place.is_precise |= field.variable.modifiers.contains(Modifiers::PRECISE);
        if let Some(bits) = field.bits {
            place.view = View::Bits(bits, self.lower_type(field.variable.ty));
        }
        place
    }
}
