//! The intermediate representation: typed SSA with structured regions, its builder and its passes.

mod builder;
pub mod fold;
mod function;
pub mod layout;
mod module;
mod op;
mod stage;
mod system_value;
mod target;
mod text;
mod types;
mod value;
mod verify;
pub mod view;

pub use builder::{Builder, IntegerRange, OptimizationFlags, Region, Values, Variable, get_speculation_cost};
pub use function::*;
pub use module::*;
pub use op::*;
pub use stage::*;
pub use system_value::*;
pub use target::{AbiKind, EvaluationOrder, TargetInfo};
pub use text::format_function;
pub use types::*;
pub use value::*;
pub use verify::verify_function;
