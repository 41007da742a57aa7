//! Replaces each `printf` with stores to a buffer that the host decodes.
//!
//! The buffer is an array of [`BUFFER_WORD_COUNT`] zero-initialized 32-bit words: a header, then one record per message.
//! A record is the 1-based index of its [`PrintfCall`], followed by the components of the arguments. A 64-bit component
//! has two words, low word first.

use crate::liveness::Liveness;
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{
    Access, Builder, Constant, Flags, Global, GlobalId, Module, Object, ObjectKind, Op, OptimizationFlags, Scalar,
    Storage, Type, Value, view,
};
use hlslc_support::{Result, Span, bail};

/// The name of the `RWStructuredBuffer<uint>` in the reflection data.
pub const BUFFER_NAME: &str = "$Printf";
pub const BUFFER_WORD_COUNT: u32 = 1 << 20;
pub const HEADER_WORD_COUNT: u32 = 2;
/// The index of the header word that counts the allocated record words.
const CURSOR_INDEX: u32 = 0;
/// The index of the header word that counts the messages that did not fit.
pub const DROPPED_COUNT_INDEX: u32 = 1;

/// A `printf` call in a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintfCall {
    pub format: String,
    /// The stored type (a 32-bit or 64-bit number) and the component count of each argument.
    pub arguments: Vec<(Scalar, u32)>,
}

/// Lowers the `printf` calls of `module` and returns them. The buffer is declared only if there are any.
pub fn lower_printf(module: &mut Module) -> Result<Vec<PrintfCall>> {
    let mut pass = LowerPrintf { buffer: None, calls: Vec::new() };
    for root in module.collect_roots() {
        if module.functions[root].insts.iter().any(|inst| inst.op == Op::Printf) {
            let source = std::mem::take(&mut module.functions[root]);
            let liveness = Liveness::from_function(&source);
            let rewriter = Rewriter::new(module, &source, &liveness, OptimizationFlags::default());
            module.functions[root] = rewriter.run_pass(&mut pass)?;
        }
    }
    Ok(pass.calls)
}

struct LowerPrintf {
    buffer: Option<GlobalId>,
    calls: Vec<PrintfCall>,
}

impl Pass for LowerPrintf {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let source = rewriter.source;
        let inst = source.insts[index];
        if inst.op != Op::Printf {
            return Ok(rewriter.copy_instruction(index));
        }
        let view::Printf { format, arguments } = view::Printf::new(source.get_operands(index));
        let Some(Constant::String(format)) = rewriter.builder.module.constants.get(format) else {
            bail!(inst.span, "the format of 'printf' must be a string literal");
        };
        let mut call = PrintfCall { format: rewriter.builder.module.names[format].to_owned(), arguments: Vec::new() };
        let mut words = vec![rewriter.builder.make_u32(self.calls.len() as u32 + 1)];
        for (argument_index, &argument) in arguments.iter().enumerate() {
            let argument = rewriter.map_value(argument);
            let builder = &mut rewriter.builder;
            let Some(scalar) = builder.get_type(argument).get_scalar().map(select_stored_type) else {
                bail!(
                    inst.span,
                    "the arguments of 'printf' must be scalars, vectors or matrices, but argument {} is not",
                    argument_index + 2
                );
            };
            let components = builder.extract_components(argument);
            for &component in &components {
                append_words(builder, component, scalar, &mut words);
            }
            call.arguments.push((scalar, components.len() as u32));
        }
        self.calls.push(call);
        let buffer = *self.buffer.get_or_insert_with(|| declare_buffer(rewriter.builder.module, inst.span));
        emit_record(&mut rewriter.builder, buffer, &words);
        Ok(Value::NONE)
    }
}

fn declare_buffer(module: &mut Module, span: Span) -> GlobalId {
    let ty = module.types.intern_object(Object::new(ObjectKind::StructuredBuffer, Access::ReadWrite, Type::U32));
    let name = module.names.intern(BUFFER_NAME);
    module.globals.add(Global::new(&mut module.types, name, span, Storage::Resource, ty))
}

fn select_stored_type(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::I64 | Scalar::U64 | Scalar::F64 => scalar,
        _ if scalar.is_float() => Scalar::F32,
        _ if scalar.is_signed() => Scalar::I32,
        _ => Scalar::U32,
    }
}

/// Converts `component` to `scalar` and appends its bits to `words`.
fn append_words(builder: &mut Builder, component: Value, scalar: Scalar, words: &mut Vec<Value>) {
    let value = builder.emit_convert(component, scalar);
    match scalar {
        Scalar::F32 => words.push(builder.emit_bitcast(value, Type::U32)),
        Scalar::F64 => {
            let pair = builder.emit_bitcast(value, Type::U32.with_width(2));
            words.extend(builder.extract_elements(pair));
        }
        Scalar::I64 | Scalar::U64 => {
            let count = builder.make_u32(32);
            let high = builder.emit_shift(Op::Shr, value, count);
            words.extend([value, high].map(|half| builder.emit_convert(half, Scalar::U32)));
        }
        _ => words.push(builder.emit_convert(value, Scalar::U32)),
    }
}

fn emit_record(builder: &mut Builder, buffer: GlobalId, words: &[Value]) {
    const CAPACITY: u32 = BUFFER_WORD_COUNT - HEADER_WORD_COUNT;
    let word_count = words.len() as u32;
    let cursor = emit_header_atomic(builder, buffer, Op::AtomicAdd, CURSOR_INDEX, word_count);
    let max_cursor = builder.make_u32(CAPACITY.saturating_sub(word_count));
    let has_space = builder.emit_binary(Op::Lt, cursor, max_cursor);
    builder.begin_if(has_space, Flags::empty());
    for (offset, &word) in (HEADER_WORD_COUNT..).zip(words) {
        let offset = builder.make_u32(offset);
        let index = builder.emit_binary(Op::Add, cursor, offset);
        let pointer = emit_word_pointer(builder, buffer, index);
        builder.emit_store(pointer, word);
    }
    builder.begin_else();
    // Without this clamp the cursor could wrap around, and later records would overwrite earlier ones.
    emit_header_atomic(builder, buffer, Op::AtomicMin, CURSOR_INDEX, CAPACITY);
    emit_header_atomic(builder, buffer, Op::AtomicAdd, DROPPED_COUNT_INDEX, 1);
    builder.end_region();
}

fn emit_header_atomic(builder: &mut Builder, buffer: GlobalId, op: Op, index: u32, operand: u32) -> Value {
    let [index, operand] = [index, operand].map(|number| builder.make_u32(number));
    let pointer = emit_word_pointer(builder, buffer, index);
    builder.emit_op(op, Type::U32, &[pointer, operand])
}

fn emit_word_pointer(builder: &mut Builder, buffer: GlobalId, index: Value) -> Value {
    let handle_type = builder.module.globals[buffer].ty;
    let handle = builder.emit_op(Op::Handle, handle_type, &[Value::from_global(buffer), Value::NONE]);
    let pointer_type = builder.module.types.intern_pointer(Type::U32);
    builder.emit_op(Op::BufferElement, pointer_type, &[handle, index])
}
