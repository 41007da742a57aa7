//! An interpreter for the IR's arithmetic, control flow and memory operations.

use hlslc_ir::{Constant, Effect, Function, Module, Op, Scalar, Storage, Type, Value, fold, view};
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub enum RuntimeValue {
    Scalar(Scalar, u64),
    Composite(Vec<RuntimeValue>),
    /// A variable and the indices below it. A handle points to the contents of its buffer.
    Pointer(Value, Vec<usize>),
}

impl RuntimeValue {
    /// Creates a value of type `ty` whose scalars are the successive results of `generate`.
    pub fn generate(module: &Module, ty: Type, generate: &mut impl FnMut(Scalar) -> u64) -> Self {
        if ty.is_scalar() {
            let scalar = ty.get_component_type();
            return Self::Scalar(scalar, fold::truncate_bits(scalar, generate(scalar)));
        }
        let element_types =
            (0..module.types.get_element_count(ty)).map(|index| module.types.get_element_type(ty, index));
        Self::Composite(element_types.map(|element| Self::generate(module, element, generate)).collect())
    }

    /// Returns the scalars in row and member order.
    pub fn collect_scalars(&self) -> Vec<(Scalar, u64)> {
        match self {
            &Self::Scalar(scalar, bits) => vec![(scalar, bits)],
            Self::Composite(elements) => elements.iter().flat_map(Self::collect_scalars).collect(),
            Self::Pointer(..) => panic!("a pointer is used as data"),
        }
    }

    fn get_element_mut(&mut self, index: usize) -> &mut Self {
        let Self::Composite(elements) = self else { panic!("{self:?} has no elements") };
        &mut elements[index]
    }
}

struct Interpreter<'a> {
    module: &'a Module,
    function: &'a Function,
    values: Vec<RuntimeValue>,
    memory: HashMap<Value, RuntimeValue>,
}

/// Computes the determinant of the row-major square `matrix`.
fn compute_determinant(matrix: &[f64]) -> f64 {
    let size = matrix.len().isqrt();
    let compute_term = |row: usize| {
        let indices = (0..matrix.len()).filter(|index| index / size != row && index % size != 0);
        let minor: Vec<f64> = indices.map(|index| matrix[index]).collect();
        (-1f64).powi(row as i32) * matrix[row * size] * compute_determinant(&minor)
    };
    if size == 0 { 1.0 } else { (0..size).map(compute_term).sum() }
}

/// Evaluates `op` on the components `a` and `b` of its operands. `width` is the column count of the first operand.
fn evaluate_linear_algebra(op: Op, width: usize, a: &[f64], b: &[f64]) -> Vec<f64> {
    let length = a.iter().map(|component| component * component).sum::<f64>().sqrt();
    let row_count = a.len() / width;
    let column_count = b.len() / width;
    match op {
        Op::Length => vec![length],
        Op::Normalize => a.iter().map(|component| component / length).collect(),
        Op::Determinant => vec![compute_determinant(a)],
        Op::Transpose => (0..a.len()).map(|index| a[index % row_count * width + index / row_count]).collect(),
        Op::Cross => vec![a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]],
        Op::Dot | Op::MatrixMul => {
            let compute_component = |index: usize| {
                (0..width)
                    .map(|k| a[index / column_count * width + k] * b[k * column_count + index % column_count])
                    .sum()
            };
            (0..row_count * column_count).map(compute_component).collect()
        }
        _ => panic!("the interpreter does not support {op:?}"),
    }
}

impl Interpreter<'_> {
    fn get_value(&self, value: Value) -> RuntimeValue {
        let constants = &self.module.constants;
        match constants.get(value) {
            Some(Constant::Scalar(bits)) => RuntimeValue::Scalar(constants.get_type(value).get_component_type(), bits),
            Some(Constant::Composite(elements)) => {
                RuntimeValue::Composite(elements.iter().map(|&element| self.get_value(element)).collect())
            }
            Some(_) => RuntimeValue::generate(self.module, constants.get_type(value), &mut |_| 0),
            None if value.is_inst() => self.values[value.index()].clone(),
            None => RuntimeValue::Pointer(value, Vec::new()),
        }
    }

    fn get_components(&self, value: Value) -> Vec<u64> {
        self.get_value(value).collect_scalars().into_iter().map(|(_, bits)| bits).collect()
    }

    fn get_bits(&self, scalar: Value) -> u64 {
        self.get_components(scalar)[0]
    }

    fn get_type(&self, value: Value) -> Type {
        self.module.get_value_type(self.function, value)
    }

    /// Returns the initial contents of the variable `root`. Each scalar of a buffer has a distinct value.
    fn get_initial_contents(&self, root: Value) -> RuntimeValue {
        let ty = self.module.types.get_pointee(self.get_type(root)).unwrap();
        match root.as_global().map(|id| &self.module.globals[id]) {
            Some(global) if matches!(global.storage, Storage::Uniform | Storage::Resource) => {
                let mut numbers = 1000 * root.index() as u32..;
                let contents = self.module.types.as_object(ty).unwrap().element;
                RuntimeValue::generate(self.module, contents, &mut |scalar| {
                    fold::from_float(scalar, numbers.next().unwrap().into())
                })
            }
            Some(&hlslc_ir::Global { initializer: Some(initializer), .. }) => self.get_value(initializer),
            _ => RuntimeValue::generate(self.module, ty, &mut |_| 0),
        }
    }

    fn resolve_pointer(&mut self, pointer: Value) -> &mut RuntimeValue {
        let RuntimeValue::Pointer(root, path) = self.get_value(pointer) else { panic!("data is used as a pointer") };
        if !self.memory.contains_key(&root) {
            self.memory.insert(root, self.get_initial_contents(root));
        }
        path.into_iter().fold(self.memory.get_mut(&root).unwrap(), RuntimeValue::get_element_mut)
    }

    /// Assigns the phis after `marker` their operands at `position`, and returns the index after the phis.
    fn enter_marker(&mut self, marker: usize, position: usize) -> usize {
        let phis = self.function.get_phi_range(marker);
        let incoming: Vec<RuntimeValue> =
            phis.clone().map(|phi| self.get_value(self.function.get_operands(phi)[position])).collect();
        self.values[phis.clone()].clone_from_slice(&incoming);
        phis.end
    }

    fn follow_edge(&mut self, edge: usize, marker: usize) -> usize {
        let position = self.function.get_operands(marker).iter().position(|operand| operand.index() == edge);
        self.enter_marker(marker, position.unwrap())
    }

    fn evaluate_instruction(&mut self, index: usize) -> RuntimeValue {
        let inst = self.function.insts[index];
        match (inst.op, self.function.get_operands(index)) {
            (Op::Undef, _) => RuntimeValue::generate(self.module, inst.ty, &mut |_| 0),
            (Op::Local, _) => RuntimeValue::Pointer(Value::from_inst(index), Vec::new()),
            (Op::Handle | Op::BufferElement | Op::Precise | Op::NonUniform, &[value, ..]) => self.get_value(value),
            (Op::Access, &[base, index]) => {
                let RuntimeValue::Pointer(root, mut path) = self.get_value(base) else {
                    panic!("data is used as a pointer")
                };
                path.push(self.get_bits(index) as usize);
                RuntimeValue::Pointer(root, path)
            }
            (Op::Load, &[pointer]) => self.resolve_pointer(pointer).clone(),
            (Op::Store, &[pointer, value]) => {
                *self.resolve_pointer(pointer) = self.get_value(value);
                RuntimeValue::Composite(Vec::new())
            }
            (Op::Construct, elements) => {
                RuntimeValue::Composite(elements.iter().map(|&element| self.get_value(element)).collect())
            }
            (Op::Extract, &[composite, index]) => self.get_value(composite).get_element_mut(index.index()).clone(),
            (Op::ExtractDynamic, &[composite, index]) => {
                self.get_value(composite).get_element_mut(self.get_bits(index) as usize).clone()
            }
            (Op::Select, &[condition, if_true, if_false]) if self.get_type(condition).is_scalar() => {
                self.get_value(if self.get_bits(condition) != 0 { if_true } else { if_false })
            }
            (op, operands) => {
                let mut components = self.evaluate_arithmetic(op, inst.ty.get_component_type(), operands).into_iter();
                RuntimeValue::generate(self.module, inst.ty, &mut |_| components.next().unwrap())
            }
        }
    }

    /// Returns the components, of type `result`, of `op` on `operands`.
    fn evaluate_arithmetic(&self, op: Op, result: Scalar, operands: &[Value]) -> Vec<u64> {
        if op == Op::Shuffle {
            let sources = view::Shuffle::new(operands).iter_sources();
            return sources.map(|(vector, index)| self.get_components(vector)[index as usize]).collect();
        }
        let ty = self.get_type(view::Unary::new(operands).value);
        let scalar = ty.get_component_type();
        let inputs: Vec<Vec<u64>> = operands.iter().map(|&operand| self.get_components(operand)).collect();
        let first = &inputs[0];
        match op {
            Op::Bitcast => first.clone(),
            Op::Convert => first.iter().map(|&bits| fold::convert_scalar(scalar, result, bits)).collect(),
            Op::Select => (0..first.len()).map(|index| inputs[2 - first[index] as usize][index]).collect(),
            Op::Any => vec![first.contains(&1).into()],
            Op::All => vec![(!first.contains(&0)).into()],
            _ if op.effect() == Effect::PerComponent => {
                let get_column = |index: usize| inputs.iter().map(|input| input[index]).collect::<Vec<u64>>();
                (0..first.len()).map(|index| fold::evaluate_op(op, scalar, &get_column(index)).unwrap()).collect()
            }
            _ => {
                let to_floats =
                    |input: &[u64]| input.iter().map(|&bits| fold::to_float(scalar, bits)).collect::<Vec<f64>>();
                let last = &inputs[inputs.len() - 1];
                let numbers = evaluate_linear_algebra(op, ty.get_width() as usize, &to_floats(first), &to_floats(last));
                numbers.into_iter().map(|number| fold::from_float(result, number)).collect()
            }
        }
    }
}

/// Returns the result of the first function of `module` for `arguments`.
pub fn run_function(module: &Module, arguments: &[RuntimeValue]) -> RuntimeValue {
    let function = &module.functions.values()[0];
    let mut values = arguments.to_vec();
    values.resize(function.insts.len(), RuntimeValue::Composite(Vec::new()));
    let mut interpreter = Interpreter { module, function, values, memory: HashMap::new() };
    let mut index = 0;
    let mut loop_headers = HashMap::new();
    loop {
        let operands = function.get_operands(index);
        index = match (function.insts[index].op, operands) {
            (Op::If, &[condition, _]) if interpreter.get_bits(condition) == 0 => function.find_block_end(index + 1) + 1,
            (Op::If | Op::Block | Op::Nop | Op::Parameter | Op::DebugValue, _) => index + 1,
            (Op::Switch, &[selector, _]) => {
                let find_case = |bits| {
                    let is_match = |&label: &Value| module.constants.get_scalar_bits(label) == bits;
                    function.iter_cases(index).find(|&case| function.get_operands(case).iter().any(is_match))
                };
                find_case(Some(interpreter.get_bits(selector))).or(find_case(None)).unwrap() + 1
            }
            (Op::Loop, _) => {
                loop_headers.insert(function.get_region_end(index) - 1, index);
                interpreter.enter_marker(index, 0)
            }
            (Op::Repeat, &[condition]) if interpreter.get_bits(condition) != 0 => {
                interpreter.enter_marker(loop_headers[&index], 1)
            }
            (Op::Repeat, _) => interpreter.follow_edge(index, index + 1),
            (Op::Exit, &[header]) => interpreter.follow_edge(index, function.get_region_end(header.index())),
            (Op::Continue, &[header]) => interpreter.follow_edge(index, function.find_block_end(header.index() + 1)),
            (Op::Return, &[value]) => return interpreter.get_value(value),
            (Op::Unreachable, _) => panic!("the Unreachable at %{index} was executed\n{module}"),
            _ => {
                interpreter.values[index] = interpreter.evaluate_instruction(index);
                index + 1
            }
        };
    }
}
