//! The state of the function being built, and the dispatch over its instructions.

use crate::module_writer::{ModuleWriter, NO_SPAN};
use hlslc_ir::{Effect, EntryPoint, Function, GlobalId, Inst, Op, Scalar, Type, Value, ValueKind, view};
use hlslc_support::{Map, Result, Set};
use naga::{Block, Expression, Handle, Statement};

pub type ExpressionHandle = Handle<Expression>;

/// The maximum nesting depth of an expression in the text. Deeper operands get a `let`, because parsers limit recursion.
const MAX_EXPRESSION_DEPTH: u8 = 5;

pub struct FunctionContext<'a, 'm> {
    pub writer: &'a mut ModuleWriter<'m>,
    pub module: &'m hlslc_ir::Module,
    pub entry: &'m EntryPoint,
    pub source: &'m Function,
    pub function: naga::Function,
    /// The block that statements are appended to.
    pub block: Block,
    /// The number of statements and blocks that enclose `block`.
    pub nesting_depth: u32,
    /// The expression of each instruction.
    values: Vec<Option<ExpressionHandle>>,
    /// The depth of each expression in the text, by handle index.
    depths: Vec<u8>,
    /// The value of each input, and the pointer to each output and other global.
    pub globals: Map<GlobalId, ExpressionHandle>,
    /// The variable that contains the outputs.
    pub outputs: Option<ExpressionHandle>,
    /// The loads whose result must be uniform.
    pub uniform_loads: Set<usize>,
}

impl<'a, 'm> FunctionContext<'a, 'm> {
    pub fn new(writer: &'a mut ModuleWriter<'m>, entry: &'m EntryPoint) -> Self {
        let module = writer.module;
        let source = &module.functions[entry.function];
        Self {
            writer,
            module,
            entry,
            source,
            function: naga::Function::default(),
            block: Block::new(),
            nesting_depth: 0,
            values: vec![None; source.insts.len()],
            depths: Vec::new(),
            globals: Map::default(),
            outputs: None,
            uniform_loads: Set::default(),
        }
    }

    pub fn add_statement(&mut self, statement: Statement) {
        self.block.push(statement, NO_SPAN);
    }

    /// Appends `expression` without evaluating it: a variable, or the result of a statement.
    pub fn declare_expression(&mut self, expression: Expression) -> ExpressionHandle {
        self.function.expressions.append(expression, NO_SPAN)
    }

    /// Evaluates `expression`, whose operands are `operands`, at the current position.
    pub fn add_expression(&mut self, expression: Expression, operands: &[ExpressionHandle]) -> ExpressionHandle {
        let is_always_named = matches!(
            expression,
            Expression::Load { .. } | Expression::ImageSample { .. } | Expression::ImageLoad { .. }
        );
        let mut depth = 0;
        for &operand in operands {
            if self.get_depth(operand) >= MAX_EXPRESSION_DEPTH {
                self.name_expression(operand, "value");
            }
            depth = depth.max(self.get_depth(operand) + 1);
        }
        let handle = self.declare_expression(expression);
        self.add_statement(Statement::Emit(naga::Range::new_from_bounds(handle, handle)));
        self.depths.resize(handle.index() + 1, 0);
        self.depths[handle.index()] = if is_always_named { 0 } else { depth };
        handle
    }

    fn get_depth(&self, expression: ExpressionHandle) -> u8 {
        self.depths.get(expression.index()).copied().unwrap_or(0)
    }

    /// Gives `expression` a `let` declaration, unless it is a variable, a constant or already has one.
    pub fn name_expression(&mut self, expression: ExpressionHandle, default_name: &str) {
        if self.get_depth(expression) > 0 {
            self.function.named_expressions.entry(expression).or_insert_with(|| default_name.to_owned());
            self.depths[expression.index()] = 0;
        }
    }

    /// Emits the member, element or component `index` of a value.
    pub fn add_extract(&mut self, base: ExpressionHandle, index: u32) -> ExpressionHandle {
        // naga repeats an access at each of its uses, including an unnamed base.
        self.name_expression(base, "value");
        self.add_expression(Expression::AccessIndex { base, index }, &[])
    }

    pub fn add_local(&mut self, name: &str, ty: Handle<naga::Type>) -> ExpressionHandle {
        let local = naga::LocalVariable { name: Some(name.to_owned()), ty, init: None };
        let local = self.function.local_variables.append(local, NO_SPAN);
        self.declare_expression(Expression::LocalVariable(local))
    }

    pub fn get_type(&self, value: Value) -> Type {
        self.module.get_value_type(self.source, value)
    }

    /// Returns the component type of `ty`, which must be numeric.
    pub fn get_scalar(&self, ty: Type) -> Result<Scalar> {
        ty.get_scalar().ok_or_else(|| self.writer.make_internal_error("operand must have a numeric type"))
    }

    pub fn get_value(&mut self, value: Value) -> Result<ExpressionHandle> {
        match value.get_kind() {
            ValueKind::Inst(index) => {
                self.values[index].ok_or_else(|| self.writer.make_internal_error("operand has no value"))
            }
            ValueKind::Constant(_) => self.add_constant(value),
            ValueKind::Global(id) => {
                if let Some(&cached) = self.globals.get(&id) {
                    return Ok(cached);
                }
                let expression = self.writer.get_global(id)?;
                let handle = self.declare_expression(expression);
                self.globals.insert(id, handle);
                Ok(handle)
            }
            _ => Err(self.writer.make_internal_error("a required operand is missing")),
        }
    }

    pub fn get_values(&mut self, values: &[Value]) -> Result<Vec<ExpressionHandle>> {
        values.iter().map(|&value| self.get_value(value)).collect()
    }

    pub fn get_optional_value(&mut self, value: Option<Value>) -> Result<Option<ExpressionHandle>> {
        value.map(|value| self.get_value(value)).transpose()
    }

    fn add_constant(&mut self, value: Value) -> Result<ExpressionHandle> {
        if !self.get_type(value).is_numeric() && !self.module.constants.is_zero(value) {
            let constant = self.writer.get_aggregate_constant(value)?;
            return Ok(self.declare_expression(Expression::Constant(constant)));
        }
        let mut emit = |handle| self.block.push(Statement::Emit(naga::Range::new_from_bounds(handle, handle)), NO_SPAN);
        self.writer.append_constant(&mut self.function.expressions, value, &mut emit)
    }

    /// Translates the instruction at `index`, which is not part of the control flow structure.
    pub fn write_instruction(&mut self, index: usize) -> Result<()> {
        let inst = &self.source.insts[index];
        if inst.ty.is_numeric() {
            // naga enables `f16` only if the module declares that type.
            self.writer.get_type(inst.ty)?;
        }
        self.values[index] = self.translate_instruction(index, inst, self.source.get_operands(index))?;
        Ok(())
    }

    fn translate_instruction(
        &mut self,
        index: usize,
        inst: &Inst,
        operands: &[Value],
    ) -> Result<Option<ExpressionHandle>> {
        use Op::*;
        let Inst { op, ty, .. } = *inst;
        let result = match op {
            DebugValue => return self.name_value(view::DebugValue::new(operands)).map(|()| None),
            Store => return self.write_store(view::Store::new(operands)).map(|()| None),
            TexelStore => return self.write_texel_store(view::TexelStore::new(operands)).map(|()| None),
            Discard => return self.write_discard(view::Condition::new(operands).condition).map(|()| None),
            Barrier => {
                self.write_barrier(view::Barrier::new(operands).mode);
                return Ok(None);
            }
            Construct | Extract | ExtractDynamic | Shuffle => self.translate_composite_operation(op, ty, operands),
            Local | Access | Handle | BufferElement => self.translate_pointer(op, ty, operands),
            Load => self.translate_load(index, ty, view::Load::new(operands).pointer),
            _ if op.is_atomic() => self.translate_atomic(op, ty, operands),
            Sample | SampleLevel | SampleGrad | Gather => self.translate_sample(op, operands),
            TexelLoad => self.translate_texel_load(view::TexelLoad::new(operands)),
            Size | LevelCount | SampleCount => self.translate_query(op, ty, operands),
            Ddx | Ddy | DdxCoarse | DdyCoarse | DdxFine | DdyFine => self.translate_derivative(op, operands),
            _ if op == WaveLaneCount || op.effect() == Effect::Convergent => {
                self.translate_wave_operation(op, ty, operands)
            }
            _ => self.translate_arithmetic(op, ty, operands),
        };
        result.map(Some)
    }

    pub fn get_variable_name(&self, variable: usize) -> Option<String> {
        self.module.source_variables.get(variable).map(|variable| self.writer.format_name(variable.name))
    }

    /// Names an expression after the first source variable that it is assigned to.
    fn name_value(&mut self, view::DebugValue { variable, value, component }: view::DebugValue) -> Result<()> {
        if component.is_some() || !value.is_inst() || !self.get_type(value).is_numeric() {
            return Ok(());
        }
        let expression = self.get_value(value)?;
        let is_emitted =
            !self.function.expressions[expression].needs_pre_emit() && expression.index() < self.depths.len();
        let is_unnamed = !self.function.named_expressions.contains_key(&expression);
        if let Some(name) = self.get_variable_name(variable)
            && is_emitted
            && is_unnamed
        {
            self.function.named_expressions.insert(expression, name);
            self.depths[expression.index()] = 0;
        }
        Ok(())
    }
}
