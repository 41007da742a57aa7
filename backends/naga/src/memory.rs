//! Pointers, loads, stores, atomics and barriers.

use crate::function::{ExpressionHandle, FunctionContext};
use crate::types::{convert_scalar, is_single_row};
use hlslc_ir::{BarrierMode, Op, Storage, Type, Value, view};
use hlslc_support::Result;
use naga::{AtomicFunction, Barrier, BinaryOperator, Block, Expression, PredeclaredType, Statement};

impl FunctionContext<'_, '_> {
    /// Emits element `index` of `base`, which is a pointer, a binding array or a value.
    pub fn add_access(&mut self, base: ExpressionHandle, index: Value) -> Result<ExpressionHandle> {
        if let Some(number) = self.module.constants.get_scalar_bits(index) {
            return Ok(self.add_expression(Expression::AccessIndex { base, index: number as u32 }, &[]));
        }
        let index = self.get_value(index)?;
        // naga repeats an access at each of its uses, including an unnamed index.
        self.name_expression(index, "index");
        Ok(self.add_expression(Expression::Access { base, index }, &[]))
    }

    pub fn translate_pointer(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<ExpressionHandle> {
        let types = &self.module.types;
        let (base, index) = match op {
            Op::Local => {
                let name = view::Local::new(operands).variable.and_then(|variable| self.get_variable_name(variable));
                let pointee = types
                    .get_pointee(ty)
                    .ok_or_else(|| self.writer.make_internal_error("a local must be a pointer"))?;
                let pointee = self.writer.get_type(pointee)?;
                return Ok(self.add_local(name.as_deref().unwrap_or("local"), pointee));
            }
            Op::Access => {
                let view::Access { base, index } = view::Access::new(operands);
                let is_only_row = types.get_pointee(self.get_type(base)).is_some_and(is_single_row);
                (base, if is_only_row { None } else { Some(index) })
            }
            Op::Handle => {
                let view::Handle { global, index } = view::Handle::new(operands);
                (global, index)
            }
            _ => {
                let view::BufferElement { handle, index } = view::BufferElement::new(operands);
                (handle, index)
            }
        };
        let base = self.get_value(base)?;
        index.map_or(Ok(base), |index| self.add_access(base, index))
    }

    /// Translates the load at `index`.
    pub fn translate_load(&mut self, index: usize, ty: Type, pointer: Value) -> Result<ExpressionHandle> {
        let root = self.source.find_pointer_root(pointer).as_global();
        let mut pointer = self.get_value(pointer)?;
        match root.map(|id| self.module.globals[id].storage) {
            // These globals are values in naga.
            Some(Storage::Input | Storage::Constant) => return Ok(pointer),
            // As a run-time value, a specialization constant cannot cause errors in pipeline creation.
            Some(Storage::SpecConstant) => {
                let value = pointer;
                let ty = self.writer.get_type(ty)?;
                pointer = self.add_local("specialized", ty);
                self.add_statement(Statement::Store { pointer, value });
            }
            _ if self.uniform_loads.contains(&index) => {
                let result = Expression::WorkGroupUniformLoadResult { ty: self.writer.get_type(ty)? };
                let result = self.declare_expression(result);
                self.add_statement(Statement::WorkGroupUniformLoad { pointer, result });
                return Ok(result);
            }
            _ => {}
        }
        Ok(self.add_expression(Expression::Load { pointer }, &[]))
    }

    pub fn write_store(&mut self, view::Store { pointer, value }: view::Store) -> Result<()> {
        let store = Statement::Store { pointer: self.get_value(pointer)?, value: self.get_value(value)? };
        self.add_statement(store);
        Ok(())
    }

    pub fn translate_atomic(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<ExpressionHandle> {
        let fun = match op {
            Op::AtomicAdd => AtomicFunction::Add,
            Op::AtomicAnd => AtomicFunction::And,
            Op::AtomicOr => AtomicFunction::InclusiveOr,
            Op::AtomicXor => AtomicFunction::ExclusiveOr,
            Op::AtomicMin => AtomicFunction::Min,
            Op::AtomicMax => AtomicFunction::Max,
            Op::AtomicExchange => AtomicFunction::Exchange { compare: None },
            _ => return self.translate_compare_exchange(ty, view::AtomicCompareExchange::new(operands)),
        };
        let view::Atomic { pointer, value } = view::Atomic::new(operands);
        let pointer = self.get_value(pointer)?;
        let value = self.get_value(value)?;
        let result = Expression::AtomicResult { ty: self.writer.get_type(ty)?, comparison: false };
        let result = self.declare_expression(result);
        self.add_statement(Statement::Atomic { pointer, fun, value, result: Some(result) });
        Ok(result)
    }

    /// WGSL's compare-exchange may fail spuriously, so it is repeated until it succeeds or the values differ.
    fn translate_compare_exchange(
        &mut self,
        ty: Type,
        atomic: view::AtomicCompareExchange,
    ) -> Result<ExpressionHandle> {
        let pointer = self.get_value(atomic.pointer)?;
        let compare = self.get_value(atomic.compare)?;
        let value = self.get_value(atomic.value)?;
        let original = self.writer.get_type(ty)?;
        let original = self.add_local("original", original);
        let result_type = PredeclaredType::AtomicCompareExchangeWeakResult(convert_scalar(self.get_scalar(ty)?));
        let result_type = self.writer.output.generate_predeclared_type(result_type);
        let (body, ()) = self.build_block(4, |this| {
            let result = this.declare_expression(Expression::AtomicResult { ty: result_type, comparison: true });
            let fun = AtomicFunction::Exchange { compare: Some(compare) };
            this.add_statement(Statement::Atomic { pointer, fun, value, result: Some(result) });
            let [old_value, is_exchanged] = [0, 1].map(|member| this.add_extract(result, member));
            this.add_statement(Statement::Store { pointer: original, value: old_value });
            let is_different = this.add_binary(BinaryOperator::NotEqual, old_value, compare);
            let condition = this.add_binary(BinaryOperator::InclusiveOr, is_exchanged, is_different);
            this.add_statement(Statement::If {
                condition,
                accept: Block::from_vec(vec![Statement::Break]),
                reject: Block::new(),
            });
            Ok(())
        })?;
        self.add_statement(Statement::Loop { body, continuing: Block::new(), break_if: None });
        Ok(self.add_expression(Expression::Load { pointer: original }, &[]))
    }

    pub fn write_barrier(&mut self, mode: BarrierMode) {
        let orders_resources = mode.intersects(BarrierMode::DEVICE_MEMORY | BarrierMode::GROUP_RESOURCES);
        let is_synchronizing = mode.contains(BarrierMode::SYNC);
        let mut flags = Barrier::empty();
        flags.set(Barrier::STORAGE, orders_resources);
        flags.set(Barrier::TEXTURE, orders_resources && self.source.ops.contains(Op::TexelStore));
        // WGSL has no barrier that only synchronizes.
        flags.set(
            Barrier::WORK_GROUP,
            mode.contains(BarrierMode::GROUP_MEMORY) || is_synchronizing && !orders_resources,
        );
        self.add_statement(if is_synchronizing {
            Statement::ControlBarrier(flags)
        } else {
            Statement::MemoryBarrier(flags)
        });
    }
}
