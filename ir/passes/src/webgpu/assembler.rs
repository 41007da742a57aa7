//! Builds a function instruction by instruction, without the folding and the SSA construction of the IR's builder.

use hlslc_ir::{Flags, Function, Inst, Module, Op, Origin, Type, Value, Values};

pub struct Assembler<'a> {
    pub module: &'a mut Module,
    pub function: Function,
    /// The source location of subsequently appended instructions.
    pub origin: Origin,
    /// The replacement of each instruction of the source function.
    pub values: Vec<Value>,
}

impl<'a> Assembler<'a> {
    pub fn new(module: &'a mut Module, source: &Function) -> Self {
        let function = Function { signature: source.signature.clone(), ..Function::default() };
        let origin = Origin { span: source.signature.span, ..Origin::default() };
        Self { module, function, origin, values: vec![Value::NONE; source.insts.len()] }
    }

    pub fn append_with_flags(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let operands = self.function.pool.add(operands);
        let Origin { span, call } = self.origin;
        self.function.insts.push(Inst { op, flags, ty, span, call, operands });
        self.function.ops.insert(op);
        Value::from_inst(self.function.insts.len() - 1)
    }

    pub fn append(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.append_with_flags(op, Flags::empty(), ty, operands)
    }

    /// Declares a local of type `ty`. `variable` is its source variable immediate, or `Value::NONE`.
    pub fn append_local(&mut self, ty: Type, variable: Value) -> Value {
        let pointer = self.module.types.intern_pointer(ty);
        self.append(Op::Local, pointer, &[variable])
    }

    pub fn append_store(&mut self, pointer: Value, value: Value) {
        self.append(Op::Store, Type::VOID, &[pointer, value]);
    }

    /// Appends the `End` of the region at `header`, which has the incoming `edges`.
    pub fn append_end(&mut self, header: Value, edges: &[Value]) {
        let end = self.append(Op::End, Type::VOID, edges);
        let operands = self.function.insts[header.index()].operands;
        if let Some(last) = self.function.pool[operands].last_mut() {
            *last = Value::from_immediate(end.as_u32());
        }
    }

    pub fn map_value(&self, value: Value) -> Value {
        if value.is_inst() { self.values[value.index()] } else { value }
    }

    pub fn map_operands(&self, operands: &[Value]) -> Values {
        operands.iter().map(|&operand| self.map_value(operand)).collect()
    }
}
