//! Implementation limits. `docs/diagnostics.md` lists the same limits for users.

/// Maximum size of one file, in bytes.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// Maximum `#include` nesting depth.
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// Maximum number of `#include` directives processed in one compilation.
pub const MAX_INCLUDES: usize = 200_000;
/// Maximum nesting depth of macro invocations in macro arguments.
pub const MAX_MACRO_DEPTH: usize = 256;
/// Base limit on the tokens that the preprocessor reads or produces.
pub const BASE_TOKEN_LIMIT: usize = 16_000_000;
/// Additional tokens allowed per source byte, up to `MAX_TOKENS`, because macro libraries need far more than the base
/// limit.
pub const TOKENS_PER_BYTE: usize = 32;
pub const MAX_TOKENS: usize = 64_000_000;
/// Maximum nesting depth of brackets, statements, namespaces and types.
pub const MAX_NESTING_DEPTH: usize = 256;
/// Maximum depth of one expression. Each operator of a chain such as `a + b + c` counts as one level.
pub const MAX_EXPRESSION_DEPTH: usize = 5_000;
/// Maximum depth of nested template instantiations.
pub const MAX_TEMPLATE_DEPTH: usize = 256;
/// Maximum number of template instantiations in one compilation.
pub const MAX_INSTANTIATIONS: usize = 500_000;
/// Maximum number of operations, statements and declarations checked in one compilation, counting each instantiation of
/// a template or default argument.
pub const MAX_CHECKED_NODES: usize = 6_000_000;
/// Maximum depth of the call graph.
pub const MAX_CALL_DEPTH: usize = 1_024;
/// Maximum nesting depth of branches and loops after inlining. SPIR-V's own limit is 1,023.
pub const MAX_CONTROL_DEPTH: usize = 900;
/// Maximum number of instructions that one pass emits for one function, including inlining and unrolling.
pub const MAX_INSTRUCTIONS: usize = 4_000_000;
/// Replaces `MAX_INSTRUCTIONS` during inlining if a call graph expands to more than `EXPONENTIAL_EXPANSION_SIZE`
/// expressions when every branch is counted. Such a program compiles only if constant conditions disable most calls.
pub const MAX_EXPONENTIAL_INSTRUCTIONS: usize = 500_000;
pub const EXPONENTIAL_EXPANSION_SIZE: u64 = 1 << 30;
/// Maximum trip count of an unrolled loop.
pub const MAX_UNROLL_COUNT: usize = 4_096;
/// Maximum component count of a vector, from shader model 6.9.
pub const MAX_VECTOR_WIDTH: u32 = 1_024;
/// Maximum scalar count of one type.
pub const MAX_TYPE_SCALARS: u64 = 1 << 28;
/// Maximum scalar count of a modifiable variable or a function result. Larger types can only describe buffer contents.
pub const MAX_VARIABLE_SCALARS: u64 = 1 << 24;
/// Maximum scalar count of one initializer list or flat cast.
pub const MAX_INITIALIZER_SCALARS: u64 = 1 << 20;
/// Maximum number of errors reported in one compilation.
pub const MAX_ERRORS: usize = 20;
/// Maximum number of errors reported to an editor. Checking stops there, and so does the reference index.
pub const MAX_EDITOR_ERRORS: usize = 1_000;
/// Maximum number of syntax errors repaired in one compilation. The source after the last repair is not checked.
pub const MAX_SYNTAX_REPAIRS: usize = 100;
/// Maximum number of warnings reported in one compilation.
pub const MAX_WARNINGS: usize = 1_000;
/// The stack size, in bytes, needed to compile an input at these limits.
pub const STACK_BYTES: usize = 32 << 20;
