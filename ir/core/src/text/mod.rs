//! The textual IR format, for `--emit ir` and for pass tests.
//!
//! ```text
//! struct Light { color: f32x3 }
//! Private @table: [u32; 2] = [u32; 2]{1u32, 2u32}
//! entry compute main #0
//!
//! function main() -> void {
//!   %0: *u32 = Access @table, 0u32
//!   %1: u32 = Load %0 !precise
//!   %2 = Return _
//! }
//! ```
//!
//! `%` prefixes an instruction, `@` a global and `#` an immediate, which in an `entry` line is a function index. `!`
//! prefixes a flag, and `_` is an absent operand. A name that is not an identifier is quoted. The format omits data
//! that only the back ends read, such as bindings, semantics and matrix orientation.

mod parse;
mod print;

pub use print::format_function;

use crate::{Access, Object, ObjectKind, Scalar, Type};

/// The type name prefix for each access mode.
const ACCESS_PREFIXES: [(&str, Access); 3] =
    [("", Access::Read), ("RW", Access::ReadWrite), ("RasterizerOrdered", Access::RasterizerOrdered)];

/// Parses `word` as void or a numeric type, such as `u32` or `f32x3x4`.
fn parse_primitive_type(word: &str) -> Option<Type> {
    if word == "void" {
        return Some(Type::VOID);
    }
    let mut parts = word.split('x');
    let name = parts.next()?;
    let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)?;
    let sizes =
        parts.map(|size| size.parse().ok().filter(|size| (1..=hlslc_support::limits::MAX_VECTOR_WIDTH).contains(size)));
    match sizes.collect::<Option<Vec<u32>>>()?[..] {
        [] => Some(Type::from_scalar(scalar)),
        [width] => Some(Type::new_vector(scalar, width)),
        [rows @ ..=4, columns @ ..=4] => Some(Type::new_matrix(scalar, rows, columns)),
        _ => None,
    }
}

/// Parses `word` as an object type name, such as `RWTexture2D`. The element type is void.
fn parse_object_name(word: &str) -> Option<Object> {
    ACCESS_PREFIXES.into_iter().find_map(|(prefix, access)| {
        let name = word.strip_prefix(prefix)?;
        let (_, kind) = ObjectKind::NAMED.iter().find(|kind| kind.0 == name)?;
        Some(Object::new(*kind, access, Type::VOID))
    })
}
