//! Constant propagation and value numbering.

use super::fold::fold_instruction;
use super::handles;
use super::rewrite::{Frame, Pass, rewrite_function};
use crate::builder::Components;
use crate::link::Result;
use crate::link::import::Importer;
use crate::operations::{Attribute, DxOp, get_dx_opcode};
use hlslc_llvm::{self as llvm, Attachment, Block, Body, Constant, InstructionFlags, Op, Type, TypeId, Value};
use hlslc_support::Map;
use smallvec::smallvec;

/// Everything that determines the result of a pure instruction.
#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    ty: TypeId,
    operands: Components,
    flags: InstructionFlags,
    is_fast: bool,
    is_precise: bool,
}

struct Simplifier<'s, 'a> {
    importer: &'s mut Importer<'a>,
    body: Body,
    /// The last instruction that computes each expression, and its source block.
    values: Map<Expression, (Value, Block)>,
}

pub fn simplify_body(importer: &mut Importer, source: &Body) -> Result<Body> {
    let body = Body::new(&source.parameters, source.get_index_bounds().0);
    rewrite_function(Simplifier { importer, body, values: Map::default() }, source)
}

impl Simplifier<'_, '_> {
    /// Returns the array and the index if `pointer` points to an array element at a constant index, and whether that
    /// index is in bounds.
    fn match_constant_element(&self, pointer: Value) -> Option<(Value, u64, bool)> {
        let module = &self.importer.builder.module;
        if !pointer.is_instruction() || self.body[pointer].op != Op::ElementPointer {
            return None;
        }
        let &[array, first, index] = self.body.operands(pointer) else { return None };
        let Type::Array { length, .. } =
            module.types[module.types.get_element_type(self.body.get_value_type(module, array))]
        else {
            return None;
        };
        let index = module.get_constant_bits(index)?;
        (module.get_constant_bits(first) == Some(0)).then_some((array, index, index < length.into()))
    }

    /// Folds a load of type `ty` from a constant array, or from an index that the validator rejects as out of bounds.
    fn fold_load(&mut self, pointer: Value, ty: TypeId) -> Option<Value> {
        let (array, index, is_in_bounds) = self.match_constant_element(pointer)?;
        let module = &mut self.importer.builder.module;
        if !is_in_bounds {
            return Some(module.get_null_value(ty));
        }
        let global = &module.globals[array.as_global()?];
        // The load of `dx.break.cond` is meant to be opaque.
        if !global.is_constant || global.name.starts_with("dx.") {
            return None;
        }
        let initializer = global.initializer?;
        match module.get_constant(initializer)? {
            Constant::Null => Some(module.get_null_value(ty)),
            Constant::Aggregate(_) => module.get_constant_operands(initializer).get(index as usize).copied(),
            _ => None,
        }
    }
}

impl Pass for Simplifier<'_, '_> {
    fn get_output(&mut self) -> (&mut llvm::Module, &mut Body) {
        (&mut self.importer.builder.module, &mut self.body)
    }

    fn rewrite_instruction(&mut self, frame: &Frame, instruction: Value) -> Result<Components> {
        let original = frame.source[instruction];
        let llvm::Instruction { op, ty, flags, fast: is_fast, .. } = original;
        let operands = frame.map_scalars(self, frame.source.operands(instruction))?;
        let dx_op = get_dx_opcode(&self.importer.builder.module, frame.source, instruction);
        let folded = match (op, dx_op) {
            (Op::Store { .. }, _) if matches!(self.match_constant_element(operands[0]), Some((_, _, false))) => {
                return Ok(Components::new());
            }
            (Op::Load { .. }, _) => self.fold_load(operands[0], ty),
            (_, Some(dx_op)) => handles::fold_call(self.importer, &self.body, dx_op, ty, &operands[2..]),
            _ => fold_instruction(&mut self.importer.builder.module, &original, &operands),
        };
        if let Some(value) = folded {
            return Ok(smallvec![value]);
        }
        let is_pure = match dx_op {
            Some(DxOp::CreateHandle | DxOp::CBufferLoadLegacy) => true,
            Some(dx_op) => dx_op.info().attribute == Attribute::Pure && !dx_op.is_gradient(),
            None => matches!(
                op,
                Op::Binary(_) | Op::Compare(_) | Op::Cast(_) | Op::Select | Op::ExtractValue(_) | Op::ElementPointer
            ),
        };
        if !is_pure {
            return Ok(smallvec![frame.copy_instruction(self, instruction, ty, &operands)?]);
        }
        let expression = Expression {
            op,
            ty,
            operands,
            flags,
            is_fast,
            is_precise: frame.has_attachment(instruction, Attachment::Precise),
        };
        if let Some(&(value, block)) = self.values.get(&expression)
            && frame.cfg.dominates(block, frame.block)
        {
            return Ok(smallvec![value]);
        }
        let copy = frame.copy_instruction(self, instruction, ty, &expression.operands)?;
        self.values.insert(expression, (copy, frame.block));
        Ok(smallvec![copy])
    }
}
