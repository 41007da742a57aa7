//! Lowers intrinsic calls to IR instructions.

use crate::pattern::{Kind, Role, ShapePattern};
use crate::term::Term;
use crate::{Direction, IntrinsicOverload, Object};
use hlslc_ir::{Builder, Flags, Op, Partitioning, Type, Value, Values};
use hlslc_support::{LanguageVersion, Result, ensure};
use smallvec::SmallVec;
use std::cell::RefCell;

/// Arguments of a formula. Omitted arguments are `Value::NONE`.
pub(crate) type Terms<'a> = [Term<'a>; 4];

pub(crate) type Operands = SmallVec<[Value; 12]>;

/// Lowering of an overload. The receiver of a method is the first operand of the instruction.
#[derive(Clone, Copy)]
pub(crate) enum Lowering {
    /// Emits a single instruction with the arguments as operands.
    Emit(Op),
    /// Emits a single instruction with the arguments and an immediate as operands.
    EmitWithImmediate(Op, u32),
    Formula(fn(Terms) -> Term),
    Expand(fn(&mut CallExpansion) -> Value),
    /// Calls an expansion function shared by several overloads, passing the opcode or immediate.
    ExpandOp(Op, fn(&mut CallExpansion, Op) -> Value),
    ExpandWithImmediate(u32, fn(&mut CallExpansion, u32) -> Value),
    /// Accesses the stage interface, so the lowering crate translates the call.
    Interface,
}

/// Operands and context of an intrinsic call, provided by lowering.
pub struct Invocation<'a> {
    /// Object type and handle of a method's receiver.
    pub object: Option<(Object, Value)>,
    /// Arguments converted to the parameter types; pointers for `InOut`, `Reference` and `Address`. An `Out` argument
    /// is a placeholder of the correct type, which [`expand_intrinsic`] replaces with the output.
    pub arguments: &'a mut [Value],
    /// Result type. For [`Category::Memory`](crate::Category), the pointee type of the result.
    pub result: Type,
    /// Partitioning mode of the enclosing hull shader, if any.
    pub partitioning: Option<Partitioning>,
    /// Whether the matrix or matrix array that a byte-address buffer loads or stores is row-major.
    pub row_major: bool,
    pub language: LanguageVersion,
}

/// State of the intrinsic call being expanded.
pub(crate) struct CallExpansion<'a, 'm> {
    pub builder: &'a mut Builder<'m>,
    overload: &'static IntrinsicOverload,
    pub object: Option<Object>,
    /// Handle of a method's receiver.
    pub receiver: Value,
    pub arguments: &'a [Value],
    pub result: Type,
    pub partitioning: Partitioning,
    pub row_major: bool,
    pub language: LanguageVersion,
    /// Values of the `out` parameters, in declaration order.
    outputs: Values,
}

/// Emits the IR for a call to `overload` and returns the result value.
pub fn expand_intrinsic(
    overload: &'static IntrinsicOverload,
    builder: &mut Builder,
    invocation: Invocation,
) -> Result<Value> {
    let Invocation { object, arguments, result, partitioning, row_major, language } = invocation;
    ensure!(
        !overload.needs_interface(),
        builder.span,
        "'{}' can only be called on an entry point parameter",
        overload.name
    );
    ensure!(
        partitioning.is_some() || !overload.needs_partitioning(),
        builder.span,
        "intrinsic '{}' is only available in hull shaders",
        overload.name
    );
    let receiver = object.map_or(Value::NONE, |(_, handle)| handle);
    let object = object.map(|(object, _)| object);
    let partitioning = partitioning.unwrap_or_default();
    let mut call = CallExpansion {
        builder,
        overload,
        object,
        receiver,
        arguments,
        result,
        partitioning,
        row_major,
        language,
        outputs: Values::new(),
    };
    let value = match call.get_split_row_count() {
        Some(row_count) => call.expand_per_row(row_count),
        None => call.expand_overload(),
    };
    let outputs = call.outputs;
    if !outputs.is_empty() {
        let out_arguments =
            overload.iter_parameters(object).zip(arguments).filter(|(pattern, _)| pattern.direction == Direction::Out);
        for ((_, argument), output) in out_arguments.zip(outputs) {
            *argument =
                builder.get_type(*argument).get_scalar().map_or(output, |scalar| builder.emit_convert(output, scalar));
        }
    }
    Ok(value)
}

impl CallExpansion<'_, '_> {
    /// Returns the row count if this is a component-wise call on matrices, which is expanded per row.
    fn get_split_row_count(&self) -> Option<u32> {
        let accepts_any_shape =
            matches!(self.overload.iter_parameters(self.object).next()?.kind, Kind::Numeric(_, ShapePattern::Any));
        let first = self.builder.get_type(*self.arguments.first()?);
        let is_component_wise =
            accepts_any_shape && first.is_matrix() && (self.result.is_matrix() || self.result == Type::VOID);
        if is_component_wise { Some(first.get_row_count()) } else { None }
    }

    fn expand_per_row(&mut self, row_count: u32) -> Value {
        let result = self.builder.module.types.get_element_type(self.result, 0);
        // For each matrix row: the result, followed by the `out` values.
        let mut row_results = SmallVec::<[Values; 4]>::new();
        for index in 0..row_count {
            let extract_row = |&argument: &Value| {
                if self.builder.get_type(argument).is_matrix() {
                    self.builder.emit_extract(argument, index)
                } else {
                    argument
                }
            };
            let arguments: Values = self.arguments.iter().map(extract_row).collect();
            let mut call =
                CallExpansion { builder: self.builder, arguments: &arguments, result, outputs: Values::new(), ..*self };
            let value = call.expand_overload();
            row_results.push([value].into_iter().chain(call.outputs).collect());
        }
        let mut matrices = (0..row_results[0].len()).map(|index| {
            let row_values: Values = row_results.iter().map(|row| row[index]).collect();
            let row = self.builder.get_type(row_values[0]);
            let matrix = row.get_scalar().map(|scalar| Type::new_matrix(scalar, row_count, row.get_width()));
            matrix.map_or(Value::NONE, |matrix| self.builder.emit_construct(matrix, &row_values))
        });
        let value = matrices.next().expect("each row has a result value");
        self.outputs = matrices.collect();
        value
    }

    fn expand_overload(&mut self) -> Value {
        match self.overload.lowering {
            Lowering::Emit(op) => self.emit_with_arguments(op, &[]),
            Lowering::EmitWithImmediate(op, tag) => self.emit_with_arguments(op, &[Value::from_immediate(tag)]),
            Lowering::Formula(formula) => self.emit_formula(formula),
            Lowering::Expand(expansion) => expansion(self),
            Lowering::ExpandOp(op, expansion) => expansion(self, op),
            Lowering::ExpandWithImmediate(tag, expansion) => expansion(self, tag),
            Lowering::Interface => Value::NONE,
        }
    }

    /// Emits `op` with the receiver, the arguments and `extra_operands` as operands.
    pub fn emit_with_arguments(&mut self, op: Op, extra_operands: &[Value]) -> Value {
        let call_operands = self.receiver.to_option().into_iter().chain(self.arguments.iter().copied());
        let operands: Operands = call_operands.chain(extra_operands.iter().copied()).collect();
        self.builder.emit_op(op, self.result, &operands)
    }

    pub fn emit_formula(&mut self, formula: impl FnOnce(Terms) -> Term) -> Value {
        let arguments: [Value; 4] = std::array::from_fn(|index| self.get_argument(index));
        let shared = RefCell::new(self);
        formula(arguments.map(|value| Term::new(&shared, value))).value
    }

    /// Returns the argument at `index`, or `Value::NONE` if the argument is omitted.
    pub fn get_argument(&self, index: usize) -> Value {
        self.arguments.get(index).copied().unwrap_or(Value::NONE)
    }

    /// Iterates over the arguments whose parameter has `role`.
    pub fn iter_arguments_by_role(&self, role: Role) -> impl Iterator<Item = Value> {
        let pairs = self.overload.iter_parameters(self.object).zip(self.arguments);
        pairs.filter(move |(pattern, _)| pattern.role == role).map(|(_, &argument)| argument)
    }

    /// Returns the first argument whose parameter has `role`, or `Value::NONE`.
    pub fn find_argument(&self, role: Role) -> Value {
        self.iter_arguments_by_role(role).next().unwrap_or(Value::NONE)
    }

    /// Emits `op` with a pointer to `ty` as the result type.
    pub fn emit_pointer_op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let pointer = self.builder.module.types.intern_pointer(ty);
        self.builder.emit_op(op, pointer, operands)
    }

    /// Records `value` for the next `out` parameter unless `value` is `Value::NONE`. Returns `Value::NONE`.
    pub fn push_output(&mut self, value: Value) -> Value {
        self.outputs.extend(value.to_option());
        Value::NONE
    }
}

/// Emits the resource read `op`. Returns the value and the residency status, which is `Value::NONE` if the call has no
/// status argument.
pub(crate) fn emit_read_with_status(call: &mut CallExpansion, op: Op, operands: &[Value]) -> (Value, Value) {
    if call.find_argument(Role::Status).is_none() {
        return (call.builder.emit_op(op, call.result, operands), Value::NONE);
    }
    let value = call.builder.emit_with_flags(op, Flags::STATUS, call.result, operands);
    (value, call.builder.emit_op(Op::Status, Type::U32, &[value]))
}

/// Emits the resource read `op` and outputs the residency status if the call has a status argument.
pub(crate) fn emit_read(call: &mut CallExpansion, op: Op, operands: &[Value]) -> Value {
    let (value, status) = emit_read_with_status(call, op, operands);
    call.push_output(status);
    value
}
