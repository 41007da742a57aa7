//! A small structured language, with a generator of random programs, a reference evaluator and a lowering to the IR.

use crate::random::Random;
use hlslc_ir::{
    Builder, EntryPoint, Flags, Global, Member, Module, Op, Region, Scalar, Signature, Storage, Struct, Type, Value,
    Variable, fold,
};

/// The scalars are the two components of a builder variable, another builder variable, a member of a local struct and a
/// private global. One array is a local, and the other is a member of the struct.
const SCALAR_COUNT: usize = 5;
const ARRAY_LENGTH: usize = 8;
const ARITHMETIC_OPS: [Op; 8] = [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Min, Op::Max];
const COMPARISONS: [Op; 4] = [Op::Eq, Op::Ne, Op::Lt, Op::Ge];

enum Expr {
    Constant(u32),
    Input,
    /// The counter of the enclosing loop at this depth.
    Counter(usize),
    Load(Box<LValue>),
    Binary(Op, Box<[Expr; 2]>),
}

enum LValue {
    Scalar(usize),
    /// An array number and an index.
    Element(usize, Expr),
}

enum Stmt {
    Assign(LValue, Expr),
    /// Swaps the components of the vector and adds a value to both.
    UpdateVector(Expr),
    /// Copies the array with this number to the other array.
    CopyArray(usize),
    If(Expr, [Vec<Stmt>; 2]),
    Switch(Expr, [Vec<Stmt>; 3]),
    Block(Vec<Stmt>),
    Loop {
        bound: Expr,
        is_post_test: bool,
        has_unroll_hint: bool,
        body: Vec<Stmt>,
    },
    Jump(Jump),
    Return,
}

/// Exits the region at `depth`, or continues it if it is a loop and `is_continue` is true.
#[derive(Clone, Copy)]
struct Jump {
    depth: usize,
    is_continue: bool,
}

pub struct Program(Vec<Stmt>);

struct Generator {
    random: Random,
    /// For each open block, switch or loop, whether it is a loop.
    regions: Vec<bool>,
}

impl Generator {
    fn generate_masked_expr(&mut self, mask: usize) -> Expr {
        let depth = self.random.generate_below(2);
        Expr::Binary(Op::And, Box::new([self.generate_expr(depth), Expr::Constant(mask as u32)]))
    }

    fn generate_lvalue(&mut self) -> LValue {
        if self.random.generate_below(4) > 0 {
            LValue::Scalar(self.random.generate_below(SCALAR_COUNT))
        } else {
            LValue::Element(self.random.generate_below(2), self.generate_masked_expr(ARRAY_LENGTH - 1))
        }
    }

    fn generate_expr(&mut self, depth: usize) -> Expr {
        let loop_count = self.regions.iter().filter(|&&is_loop| is_loop).count();
        let ops: &[Op] = match self.random.generate_below(if depth == 0 { 5 } else { 10 }) {
            0 | 1 if loop_count > 0 => return Expr::Counter(self.random.generate_below(loop_count)),
            0 | 2 => return Expr::Constant(self.random.generate_below(5) as u32),
            1 => return Expr::Input,
            3 | 4 => return Expr::Load(Box::new(self.generate_lvalue())),
            5 => &COMPARISONS,
            _ => &ARITHMETIC_OPS,
        };
        Expr::Binary(self.random.choose_item(ops), Box::new([(); 2].map(|()| self.generate_expr(depth - 1))))
    }

    fn generate_region(&mut self, is_loop: bool, depth: usize) -> Vec<Stmt> {
        self.regions.push(is_loop);
        let body = self.generate_statements(depth);
        self.regions.pop();
        body
    }

    fn generate_statements(&mut self, depth: usize) -> Vec<Stmt> {
        (0..self.random.generate_below(4) + depth / 2).map(|_| self.generate_statement(depth)).collect()
    }

    fn generate_statement(&mut self, depth: usize) -> Stmt {
        match self.random.generate_below(if depth == 0 { 8 } else { 16 }) {
            0 if !self.regions.is_empty() => Stmt::Jump(Jump {
                depth: self.random.generate_below(self.regions.len()),
                is_continue: self.random.generate_below(2) == 0,
            }),
            1 if depth < 2 && self.random.generate_below(4) == 0 => Stmt::Return,
            2 if self.random.generate_below(4) == 0 => Stmt::CopyArray(self.random.generate_below(2)),
            3 if self.random.generate_below(2) == 0 => Stmt::UpdateVector(self.generate_expr(1)),
            0..8 => Stmt::Assign(self.generate_lvalue(), self.generate_expr(2)),
            8..11 => Stmt::If(self.generate_expr(1), [(); 2].map(|()| self.generate_statements(depth - 1))),
            11 => {
                let mask = 1 + self.random.generate_below(3);
                Stmt::Switch(self.generate_masked_expr(mask), [(); 3].map(|()| self.generate_region(false, depth - 1)))
            }
            12 => Stmt::Block(self.generate_region(false, depth - 1)),
            _ => Stmt::Loop {
                bound: if self.random.generate_below(2) == 0 {
                    self.generate_masked_expr(3)
                } else {
                    Expr::Constant(self.random.generate_below(4) as u32)
                },
                is_post_test: self.random.generate_below(3) == 0,
                has_unroll_hint: self.random.generate_below(2) == 0,
                body: self.generate_region(true, depth - 1),
            },
        }
    }
}

struct Evaluator {
    input: u32,
    /// The scalars, followed by the elements of both arrays.
    memory: [u32; SCALAR_COUNT + 2 * ARRAY_LENGTH],
    counters: Vec<u32>,
}

impl Evaluator {
    fn compute_address(&self, lvalue: &LValue) -> usize {
        match lvalue {
            LValue::Scalar(index) => *index,
            LValue::Element(array, index) => SCALAR_COUNT + array * ARRAY_LENGTH + self.evaluate_expr(index) as usize,
        }
    }

    fn evaluate_expr(&self, expr: &Expr) -> u32 {
        match expr {
            Expr::Constant(number) => *number,
            Expr::Input => self.input,
            Expr::Counter(depth) => self.counters[*depth],
            Expr::Load(lvalue) => self.memory[self.compute_address(lvalue)],
            Expr::Binary(op, operands) => {
                let operands = operands.each_ref().map(|operand| self.evaluate_expr(operand).into());
                fold::evaluate_op(*op, Scalar::U32, &operands).unwrap() as u32
            }
        }
    }

    /// Executes `body` as the region at `depth`. Returns true unless it exits the region with a jump.
    fn execute_region(&mut self, body: &[Stmt], depth: usize) -> Result<bool, Jump> {
        match self.execute_statements(body, depth + 1) {
            Err(jump) if jump.depth == depth => Ok(jump.is_continue),
            result => result.map(|()| true),
        }
    }

    fn execute_statements(&mut self, body: &[Stmt], depth: usize) -> Result<(), Jump> {
        for statement in body {
            match statement {
                Stmt::Assign(lvalue, value) => self.memory[self.compute_address(lvalue)] = self.evaluate_expr(value),
                Stmt::UpdateVector(addend) => {
                    let addend = self.evaluate_expr(addend);
                    self.memory.swap(0, 1);
                    self.memory[..2].iter_mut().for_each(|component| *component = component.wrapping_add(addend));
                }
                Stmt::CopyArray(source) => {
                    let start = SCALAR_COUNT + source * ARRAY_LENGTH;
                    self.memory.copy_within(start..start + ARRAY_LENGTH, SCALAR_COUNT + (1 - source) * ARRAY_LENGTH);
                }
                Stmt::If(condition, blocks) => {
                    self.execute_statements(&blocks[usize::from(self.evaluate_expr(condition) == 0)], depth)?
                }
                Stmt::Switch(selector, cases) => {
                    self.execute_region(&cases[self.evaluate_expr(selector).min(2) as usize], depth)?;
                }
                Stmt::Block(body) => _ = self.execute_region(body, depth)?,
                Stmt::Loop { bound, is_post_test, body, .. } => {
                    for counter in 0..self.evaluate_expr(bound).max((*is_post_test).into()) {
                        self.counters.push(counter);
                        let should_repeat = self.execute_region(body, depth);
                        self.counters.pop();
                        if !should_repeat? {
                            break;
                        }
                    }
                }
                Stmt::Jump(jump) => return Err(*jump),
                Stmt::Return => return Err(Jump { depth: usize::MAX, is_continue: false }),
            }
        }
        Ok(())
    }
}

struct Lowerer<'m> {
    builder: Builder<'m>,
    vector: Variable,
    scalar: Variable,
    scalar_pointers: [Value; 2],
    array_pointers: [Value; 2],
    counters: Vec<Variable>,
    /// Each open region, and whether it is a loop.
    regions: Vec<(Region, bool)>,
}

impl Lowerer<'_> {
    fn lower_pointer(&mut self, lvalue: &LValue) -> Value {
        match lvalue {
            LValue::Scalar(index) => self.scalar_pointers[index - 3],
            LValue::Element(array, index) => {
                let index = self.lower_expr(index);
                self.builder.emit_access(self.array_pointers[*array], index)
            }
        }
    }

    fn lower_load(&mut self, lvalue: &LValue) -> Value {
        match lvalue {
            &LValue::Scalar(index @ 0..2) => {
                let vector = self.builder.read_variable(self.vector);
                self.builder.emit_extract(vector, index as u32)
            }
            LValue::Scalar(2) => self.builder.read_variable(self.scalar),
            _ => {
                let pointer = self.lower_pointer(lvalue);
                self.builder.emit_load(pointer)
            }
        }
    }

    fn lower_store(&mut self, lvalue: &LValue, value: Value) {
        match lvalue {
            &LValue::Scalar(index @ 0..2) => {
                let old_vector = self.builder.read_variable(self.vector);
                let new_vector = self.builder.emit_insert(old_vector, index as u32, value);
                self.builder.write_variable(self.vector, new_vector);
            }
            LValue::Scalar(2) => self.builder.write_variable(self.scalar, value),
            _ => {
                let pointer = self.lower_pointer(lvalue);
                self.builder.emit_store(pointer, value);
            }
        }
    }

    fn lower_expr(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Constant(number) => self.builder.make_u32(*number),
            Expr::Input => self.builder.get_parameter(0),
            Expr::Counter(depth) => self.builder.read_variable(self.counters[*depth]),
            Expr::Load(lvalue) => self.lower_load(lvalue),
            Expr::Binary(op, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.lower_expr(operand));
                let result = self.builder.emit_binary(*op, left, right);
                self.builder.emit_convert(result, Scalar::U32)
            }
        }
    }

    fn lower_statements(&mut self, body: &[Stmt]) {
        body.iter().for_each(|statement| self.lower_statement(statement));
    }

    fn lower_region(&mut self, region: Region, is_loop: bool, body: &[Stmt]) {
        self.regions.push((region, is_loop));
        self.lower_statements(body);
        self.regions.pop();
    }

    fn lower_loop(&mut self, bound: Value, is_post_test: bool, flags: Flags, body: &[Stmt]) {
        let counter = self.builder.declare_variable(Type::U32);
        let region = self.builder.begin_loop(&[counter, self.vector, self.scalar], flags, None);
        let count = self.builder.read_variable(counter);
        let one = self.builder.make_u32(1);
        if !is_post_test {
            let is_done = self.builder.emit_binary(Op::Ge, count, bound);
            self.builder.begin_if(is_done, Flags::empty());
            self.builder.exit_region(region);
            self.builder.end_region();
        }
        self.counters.push(counter);
        self.lower_region(region, true, body);
        self.counters.pop();
        self.builder.begin_continuing();
        let next = self.builder.emit_binary(Op::Add, count, one);
        self.builder.write_variable(counter, next);
        let should_repeat =
            if is_post_test { self.builder.emit_binary(Op::Lt, next, bound) } else { self.builder.make_bool(true) };
        self.builder.end_loop(should_repeat);
    }

    fn lower_statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Assign(lvalue, value) => {
                let value = self.lower_expr(value);
                self.lower_store(lvalue, value);
            }
            Stmt::UpdateVector(addend) => {
                let addend = self.lower_expr(addend);
                let addend = self.builder.emit_splat(addend, self.vector.ty);
                let vector = self.builder.read_variable(self.vector);
                let swapped = self.builder.emit_swizzle(vector, &[1, 0]);
                let sum = self.builder.emit_binary(Op::Add, swapped, addend);
                self.builder.write_variable(self.vector, sum);
            }
            Stmt::CopyArray(source) => {
                let array = self.builder.emit_load(self.array_pointers[*source]);
                self.builder.emit_store(self.array_pointers[1 - source], array);
            }
            Stmt::If(condition, [then_block, else_block]) => {
                let condition = self.lower_expr(condition);
                let condition = self.builder.emit_convert(condition, Scalar::Bool);
                self.builder.begin_if(condition, Flags::empty());
                self.lower_statements(then_block);
                if !else_block.is_empty() {
                    self.builder.begin_else();
                    self.lower_statements(else_block);
                }
                self.builder.end_region();
            }
            Stmt::Switch(selector, cases) => {
                let selector = self.lower_expr(selector);
                let region = self.builder.begin_switch(selector, Flags::empty());
                let labels = [self.builder.make_u32(0), self.builder.make_u32(1), Value::NONE];
                for (label, body) in labels.into_iter().zip(cases).rev() {
                    self.builder.begin_case(&[label]);
                    self.lower_region(region, false, body);
                }
                self.builder.end_region();
            }
            Stmt::Block(body) => {
                let region = self.builder.begin_block();
                self.lower_region(region, false, body);
                self.builder.end_region();
            }
            Stmt::Loop { bound, is_post_test, has_unroll_hint, body } => {
                let bound = self.lower_expr(bound);
                self.lower_loop(
                    bound,
                    *is_post_test,
                    if *has_unroll_hint { Flags::UNROLL } else { Flags::empty() },
                    body,
                );
            }
            Stmt::Jump(jump) => match self.regions[jump.depth] {
                (region, true) if jump.is_continue => self.builder.continue_loop(region),
                (region, _) => self.builder.exit_region(region),
            },
            Stmt::Return => {
                let mut hash = self.builder.make_u32(0);
                for lvalue in iter_hashed_lvalues() {
                    let factor = self.builder.make_u32(31);
                    let value = self.lower_load(&lvalue);
                    hash = self.builder.emit_ternary(Op::Mad, hash, factor, value);
                }
                self.builder.emit_return(hash);
            }
        }
    }
}

/// Iterates over the lvalues that the result depends on. It omits a scalar and most elements, so some code is dead.
fn iter_hashed_lvalues() -> impl Iterator<Item = LValue> {
    let elements = [LValue::Element(0, Expr::Constant(1)), LValue::Element(1, Expr::Constant(2))];
    (1..SCALAR_COUNT).map(LValue::Scalar).chain(elements)
}

impl Program {
    pub fn generate(seed: u64) -> Self {
        Self(Generator { random: Random::new(seed), regions: Vec::new() }.generate_statements(2 + seed as usize % 3))
    }

    pub fn evaluate_result(&self, input: u32) -> u32 {
        let mut evaluator = Evaluator { input, memory: Default::default(), counters: Vec::new() };
        evaluator.execute_statements(&self.0, 0).ok();
        let values = iter_hashed_lvalues().map(|lvalue| evaluator.memory[evaluator.compute_address(&lvalue)]);
        values.fold(0, |hash: u32, value| hash.wrapping_mul(31).wrapping_add(value))
    }

    pub fn build_module(&self, optimize: bool) -> Module {
        let mut module = Module::default();
        let name = module.names.intern("main");
        let array_type = module.types.intern_array(Type::U32, ARRAY_LENGTH as u32);
        let members = [Type::U32, array_type].map(|ty| Member::new(name, ty, Default::default())).into();
        let struct_type = module.types.add_struct(Struct { name, members, ..Default::default() });
        let global = Global::new(&mut module.types, name, Default::default(), Storage::Private, Type::U32);
        let global = Value::from_global(module.globals.add(global));
        let signature = Signature { name, parameters: vec![Type::U32], result: Type::U32, ..Default::default() };
        let mut builder = Builder::new(&mut module, signature);
        builder.optimization_flags.optimize = optimize;
        let local_struct = builder.emit_local(struct_type);
        let local_array = builder.emit_local(array_type);
        for pointer in [global, local_struct, local_array] {
            let zero = builder.make_zero(builder.get_pointee_type(pointer));
            builder.emit_store(pointer, zero);
        }
        let [scalar_member, array_member] = [0, 1].map(|member| {
            let index = builder.make_u32(member);
            builder.emit_access(local_struct, index)
        });
        let mut lowerer = Lowerer {
            vector: builder.declare_variable(Type::U32.with_width(2)),
            scalar: builder.declare_variable(Type::U32),
            builder,
            scalar_pointers: [scalar_member, global],
            array_pointers: [local_array, array_member],
            counters: Vec::new(),
            regions: Vec::new(),
        };
        lowerer.lower_statements(&self.0);
        lowerer.lower_statement(&Stmt::Return);
        let function = lowerer.builder.finish_function();
        let function = module.functions.add(function);
        module.entry_points.push(EntryPoint::new(name, Default::default(), Default::default(), function));
        module
    }
}
