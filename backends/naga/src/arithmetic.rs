//! Arithmetic, conversions, and composite construction and extraction.

use crate::function::{ExpressionHandle, FunctionContext};
use crate::types::{convert_scalar, convert_size, is_single_row};
use hlslc_ir::{Op, Scalar, Type, Value, view};
use hlslc_support::Result;
use naga::{BinaryOperator, Expression, Literal, MathFunction, RelationalFunction, SwizzleComponent, UnaryOperator};

fn find_binary_operator(op: Op, scalar: Scalar) -> Option<BinaryOperator> {
    use BinaryOperator::*;
    Some(match op {
        Op::Add => Add,
        Op::Sub => Subtract,
        Op::Mul => Multiply,
        Op::Div => Divide,
        Op::Rem => Modulo,
        Op::And => And,
        Op::Or => InclusiveOr,
        Op::Xor if scalar == Scalar::Bool => NotEqual,
        Op::Xor => ExclusiveOr,
        Op::Shl => ShiftLeft,
        Op::Shr => ShiftRight,
        Op::Eq => Equal,
        Op::Ne => NotEqual,
        Op::Lt => Less,
        Op::Le => LessEqual,
        Op::Gt => Greater,
        Op::Ge => GreaterEqual,
        _ => return None,
    })
}

fn find_math_function(op: Op) -> Option<MathFunction> {
    macro_rules! match_functions {
        ($($same:ident)*; $($op:ident => $function:ident,)*) => {
            match op {
                $(Op::$same => Some(MathFunction::$same),)*
                $(Op::$op => Some(MathFunction::$function),)*
                _ => None,
            }
        };
    }
    match_functions! {
        Min Max Clamp Abs Saturate Fma Floor Ceil Trunc Round Sqrt Exp2 Log2 Exp Log Pow Sin Cos Tan Asin Acos Atan Sinh
        Cosh Tanh Atan2 ReverseBits Dot Length Normalize Cross Transpose Determinant;
        Mad => Fma,
        Lerp => Mix,
        Frac => Fract,
        Rsqrt => InverseSqrt,
        CountBits => CountOneBits,
        FirstBitLow => FirstTrailingBit,
        FirstBitHigh => FirstLeadingBit,
    }
}

pub const COMPONENTS: [SwizzleComponent; 4] = SwizzleComponent::XYZW;

impl FunctionContext<'_, '_> {
    pub fn add_conversion(&mut self, value: ExpressionHandle, target: naga::Scalar) -> ExpressionHandle {
        self.add_expression(Expression::As { expr: value, target }, &[value])
    }

    pub fn add_binary(
        &mut self,
        op: BinaryOperator,
        left: ExpressionHandle,
        right: ExpressionHandle,
    ) -> ExpressionHandle {
        self.add_expression(Expression::Binary { op, left, right }, &[left, right])
    }

    fn add_math(&mut self, fun: MathFunction, arguments: &[ExpressionHandle]) -> ExpressionHandle {
        let [arg1, arg2] = [1, 2].map(|index| arguments.get(index).copied());
        self.add_expression(Expression::Math { fun, arg: arguments[0], arg1, arg2, arg3: None }, arguments)
    }

    pub fn add_compose(&mut self, ty: Type, components: &[ExpressionHandle]) -> Result<ExpressionHandle> {
        let expression = match *components {
            [only] if ty.is_numeric() => return Ok(only),
            [value, ..] if ty.is_vector() && components == [value].repeat(ty.get_width() as usize) => {
                Expression::Splat { size: convert_size(ty.get_width()), value }
            }
            _ => Expression::Compose { ty: self.writer.get_type(ty)?, components: components.to_vec() },
        };
        Ok(self.add_expression(expression, components))
    }

    /// Selects the `components` of `vector`.
    pub fn add_swizzle(&mut self, vector: ExpressionHandle, components: &[u32]) -> ExpressionHandle {
        if let &[index] = components {
            return self.add_extract(vector, index);
        }
        let pattern =
            std::array::from_fn(|index| COMPONENTS[components.get(index).map_or(0, |&number| number as usize)]);
        self.add_expression(
            Expression::Swizzle { size: convert_size(components.len() as u32), vector, pattern },
            &[vector],
        )
    }

    pub fn translate_composite_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<ExpressionHandle> {
        match op {
            Op::Construct => {
                let components = self.get_values(view::Construct::new(operands).elements)?;
                self.add_compose(ty, &components)
            }
            Op::Extract => {
                let view::Extract { composite, index } = view::Extract::new(operands);
                let base = self.get_value(composite)?;
                Ok(if is_single_row(self.get_type(composite)) { base } else { self.add_extract(base, index) })
            }
            Op::ExtractDynamic => {
                let view::ExtractDynamic { composite, index } = view::ExtractDynamic::new(operands);
                let base = self.get_value(composite)?;
                self.name_expression(base, "value");
                self.add_access(base, index)
            }
            _ => {
                let view::Shuffle { first, second, components } = view::Shuffle::new(operands);
                let numbers: Vec<u32> = components.iter().map(|component| component.as_u32()).collect();
                let vectors = [self.get_value(first)?, self.get_value(second.unwrap_or(first))?];
                if second.is_none() {
                    return Ok(self.add_swizzle(vectors[0], &numbers));
                }
                let components: Vec<_> =
                    numbers.iter().map(|&number| self.add_extract(vectors[number as usize / 4], number % 4)).collect();
                self.add_compose(ty, &components)
            }
        }
    }

    pub fn translate_arithmetic(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<ExpressionHandle> {
        let arguments = self.get_values(operands)?;
        let (Some(&first), Some(&first_operand)) = (arguments.first(), operands.first()) else {
            return Err(self.make_unsupported_error(op));
        };
        let from = self.get_type(first_operand);
        let scalar = self.get_scalar(from)?;
        if let Some(operator) = find_binary_operator(op, scalar) {
            // A shift count is always a `u32`.
            let converts_count = matches!(op, Op::Shl | Op::Shr) && scalar != Scalar::U32;
            let right =
                if converts_count { self.add_conversion(arguments[1], naga::Scalar::U32) } else { arguments[1] };
            return Ok(self.add_binary(operator, first, right));
        }
        if let Some(function) = find_math_function(op) {
            return Ok(self.add_math(function, &arguments));
        }
        let float2 = Type::new_vector(Scalar::F32, 2);
        let expression = match op {
            Op::Convert => Expression::As { expr: first, target: convert_scalar(self.get_scalar(ty)?) },
            Op::Bitcast => Expression::Bitcast { expr: first, ty: self.writer.get_type(ty)? },
            Op::Neg if scalar.is_integer() && !scalar.is_signed() => {
                let zero = Expression::ZeroValue(self.writer.get_type(ty)?);
                Expression::Binary { op: BinaryOperator::Subtract, left: self.declare_expression(zero), right: first }
            }
            Op::Neg => Expression::Unary { op: UnaryOperator::Negate, expr: first },
            Op::Not if scalar == Scalar::Bool => Expression::Unary { op: UnaryOperator::LogicalNot, expr: first },
            Op::Not => Expression::Unary { op: UnaryOperator::BitwiseNot, expr: first },
            Op::Any => Expression::Relational { fun: RelationalFunction::Any, argument: first },
            Op::All => Expression::Relational { fun: RelationalFunction::All, argument: first },
            Op::Select => Expression::Select { condition: first, accept: arguments[1], reject: arguments[2] },
            // naga's matrices are the transposes of HLSL matrices, so the operands are swapped.
            Op::MatrixMul => Expression::Binary { op: BinaryOperator::Multiply, left: arguments[1], right: first },
            Op::F16ToF32 => {
                let pair = self.add_math(MathFunction::Unpack2x16float, &[first]);
                return Ok(self.add_extract(pair, 0));
            }
            Op::F32ToF16 => {
                let zero = self.declare_expression(Expression::Literal(Literal::F32(0.0)));
                let pair = self.add_compose(float2, &[first, zero])?;
                return Ok(self.add_math(MathFunction::Pack2x16float, &[pair]));
            }
            _ => return Err(self.make_unsupported_error(op)),
        };
        Ok(self.add_expression(expression, &arguments))
    }

    pub fn make_unsupported_error(&self, op: Op) -> Box<hlslc_support::Diagnostic> {
        hlslc_support::Diagnostic::error(
            self.writer.span,
            format!("WebGPU does not support operation '{}'", op.info().name),
        )
    }
}
