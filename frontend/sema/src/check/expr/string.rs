//! String literals as arrays of character codes, which shader `printf` libraries index.

use crate::check::{Checker, Exprs};
use crate::{Expr, ExprId, ExprKind, Type};
use hlslc_support::Result;

impl Checker<'_> {
    /// If `value` is a string literal, returns an `int` array of its UTF-8 bytes with a terminating zero.
    pub(super) fn decode_string(&mut self, value: ExprId) -> Result<ExprId> {
        let Expr { kind: ExprKind::String(text), span, .. } = self.program.exprs[value] else { return Ok(value) };
        let bytes = [self.names[text].as_bytes(), &[0]].concat();
        self.check_initializer_size_limit(bytes.len() as u64, span)?;
        let ty = self.build_array_type(Type::INT, Some(bytes.len() as u64), span)?;
        // A character is signed.
        let to_code = |byte: u8| ExprKind::Constant(u64::from(i32::from(byte as i8) as u32));
        let codes: Exprs = bytes.into_iter().map(|byte| self.add_expr(to_code(byte), Type::INT, span)).collect();
        let codes = self.program.expr_lists.add(&codes);
        Ok(self.add_expr(ExprKind::Construct(codes), ty, span))
    }

    /// Returns `arguments` with their string literals decoded, or `None` if they have no string literal.
    pub(super) fn decode_string_arguments(&mut self, arguments: &[ExprId]) -> Result<Option<Exprs>> {
        if arguments.iter().all(|&argument| self.get_expr_type(argument) != Type::STRING) {
            return Ok(None);
        }
        arguments.iter().map(|&argument| self.decode_string(argument)).collect::<Result<_>>().map(Some)
    }
}
