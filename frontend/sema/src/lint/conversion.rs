//! Warnings for implicit conversions that lose data.

use super::LintContext;
use crate::constant::convert_bits;
use crate::{ExprId, Numeric, Scalar};
use hlslc_support::{Span, Warning};

#[derive(Default)]
pub(crate) struct ConversionLint {
    /// The most recent numeric literal, used to distinguish source literals from folded constants.
    last_literal: Option<ExprId>,
}

impl ConversionLint {
    #[inline]
    pub fn record_literal(&mut self, literal: ExprId) {
        self.last_literal = Some(literal);
    }

    /// Warns if the scalar type of `to` cannot represent `value`, which has type `from`.
    pub fn check_precision(&self, context: &mut LintContext, value: ExprId, from: Numeric, to: Numeric, span: Span) {
        if to.scalar == Scalar::Bool {
            return;
        }
        let Some(bits) = context.program.get_folded_bits(value) else {
            let is_same_kind = !from.scalar.is_literal() && from.scalar.is_float() == to.scalar.is_float();
            if is_same_kind && to.scalar.get_bit_width() < from.scalar.get_bit_width() {
                let message =
                    format!("conversion from larger type '{from}' to smaller type '{to}', possible loss of data");
                context.diagnostics.report_warning(Warning::Conversion, span, message);
            }
            return;
        };
        if !to.scalar.is_integer() {
            return;
        }
        let number = f64::from_bits(bits);
        if from.scalar == Scalar::LiteralFloat && number.fract() != 0.0 && self.last_literal == Some(value) {
            let message = format!("implicit conversion to '{to}' changes value from {number} to {}", number.trunc());
            context.diagnostics.report_warning(Warning::LiteralConversion, span, message);
        }
        let is_representable = matches!((bits as i64).checked_shr(to.scalar.get_bit_width()), None | Some(0 | -1));
        if from.scalar == Scalar::LiteralInt && !is_representable {
            let message = format!("implicit conversion to '{to}' changes the value of constant {}", bits as i64);
            context.diagnostics.report_warning(Warning::ConstantConversion, span, message);
        }
    }
}

impl LintContext<'_> {
    /// Warns if `target` is a bit-field that cannot represent the constant `value`.
    pub fn check_bit_field_value(&mut self, target: ExprId, value: ExprId, span: Span) {
        if let Some(bits) = self.program.get_folded_bits(value)
            && let Some(field) = self.program.get_bit_field(target)
            && let Some(scalar) =
                self.program.get_scalar_type(self.program.exprs[value].ty).filter(|scalar| scalar.is_integer())
        {
            let number = convert_bits(scalar, Scalar::Int64, bits) as i64;
            if !matches!(number.checked_shr(field.width.into()), None | Some(0 | -1)) {
                let message =
                    format!("implicit truncation of {number} to a bit-field of {} bits changes its value", field.width);
                self.diagnostics.report_warning(Warning::BitFieldConversion, span, message);
            }
        }
    }

    pub fn warn_truncation(&mut self, from: Numeric, to: Numeric, span: Span) {
        let message = format!("implicit truncation of '{from}' to '{to}'");
        self.diagnostics.report_warning(Warning::Conversion, span, message);
    }
}
