//! Usage analysis of variables and buffers, which must run before their first use is translated.

use hlslc_ir::{self as ir, FunctionId, Op, Storage, Value, view};
use hlslc_support::{Map, Result, Set, ensure};

/// Identifies a global, or an instruction of a specific function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RootKey(Option<FunctionId>, Value);

impl RootKey {
    pub fn new(function: FunctionId, value: Value) -> Self {
        Self(value.is_inst().then_some(function), value)
    }

    pub fn from_global(global: ir::GlobalId) -> Self {
        Self(None, Value::from_global(global))
    }
}

#[derive(Default)]
pub struct UsageAnalysis {
    /// Variables that contain a dynamically indexed vector or matrix.
    pub dynamically_indexed: Set<RootKey>,
    /// Variables whose address is passed to an operation or function, and which therefore are not split. The value is
    /// true for a mesh payload.
    pub address_taken: Map<RootKey, bool>,
    /// Buffers with a counter, and the operation that updates the counter.
    pub counter_ops: Map<RootKey, Op>,
}

/// Returns the global that `handle` was created from, or else `handle`.
pub fn get_handle_source(function: &ir::Function, handle: Value) -> Value {
    function.match_view::<view::Handle>(handle).map_or(handle, |creation| creation.global)
}

impl UsageAnalysis {
    /// Returns whether the buffer `root` of type `object` has a counter.
    pub fn has_counter(&self, object: &ir::Object, root: RootKey) -> bool {
        self.counter_ops.contains_key(&root) && object.access != ir::Access::Read
    }

    pub fn new(module: &ir::Module, roots: &[FunctionId]) -> Result<Self> {
        let mut usage = Self::default();
        for &id in roots {
            let function = &module.functions[id];
            let pointee = |value| module.types.get_pointee(module.get_value_type(function, value));
            for (index, inst) in function.insts.iter().enumerate() {
                let operands = || function.get_operands(index);
                match inst.op {
                    Op::Access => {
                        let view::Access { base, index } = view::Access::new(operands());
                        if index.is_inst() && pointee(base).is_some_and(ir::Type::is_numeric) {
                            usage.dynamically_indexed.insert(RootKey::new(id, function.find_pointer_root(base)));
                        }
                    }
                    Op::Call
                    | Op::TraceRay
                    | Op::CallShader
                    | Op::ReportHit
                    | Op::DispatchMesh
                    | Op::HitObjectTrace
                    | Op::HitObjectInvoke
                    | Op::HitObjectAttributes
                    | Op::HitObjectFromQueryWithAttributes => {
                        let roots = operands().iter().filter(|&&operand| pointee(operand).is_some());
                        usage.address_taken.extend(roots.map(|&pointer| {
                            (RootKey::new(id, function.find_pointer_root(pointer)), inst.op == Op::DispatchMesh)
                        }));
                    }
                    Op::IncrementCounter | Op::DecrementCounter => {
                        let source = get_handle_source(function, view::Object::new(operands()).handle);
                        let first = *usage.counter_ops.entry(RootKey::new(id, source)).or_insert(inst.op);
                        let is_global = source
                            .as_global()
                            .is_some_and(|global| module.globals[global].storage == Storage::Resource);
                        ensure!(
                            first == inst.op || !is_global,
                            inst.span,
                            "a shader cannot use both 'IncrementCounter' and 'DecrementCounter' on the same buffer"
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(usage)
    }
}
