//! The state that the passes share while they optimize one function.

use crate::Options;
use crate::liveness::Liveness;
use crate::propagate_flags::has_precise_values;
use crate::rewriter::{Pass, Rewriter};
use crate::rotate_loops::LoopTest;
use crate::schedule::Schedule;
use hlslc_ir::{Function, Module, OptimizationFlags, Value};
use hlslc_support::{Map, Result};

pub struct Context<'a> {
    pub module: &'a mut Module,
    pub options: &'a Options,
    pub function: Function,
    pub liveness: Liveness,
    pub optimization_flags: OptimizationFlags,
    pub has_precise_values: bool,
    /// True if no other function can observe this function's stores to private globals.
    pub owns_globals: bool,
    /// True if another rewrite is likely to simplify further, such as by flattening branches after dead code is
    /// removed.
    pub needs_simplification: bool,
    /// The exit test of each loop that the next rewrite rotates, by the index of the loop's header.
    pub rotated_loops: Map<usize, LoopTest>,
    /// The code motion that the next rewrite applies.
    pub schedule: Schedule,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a mut Module, function: Function, options: &'a Options, has_exports: bool) -> Self {
        let optimize = !options.disable_optimizations;
        let has_precise_values = options.strict || has_precise_values(module, &function);
        Self {
            module,
            options,
            liveness: Liveness::from_function(&function),
            function,
            // Until `precise` has been propagated, any instruction may require precise semantics.
            optimization_flags: OptimizationFlags {
                optimize,
                fold_identities: optimize || options.target.always_folds_float_identities,
                fast_math: !has_precise_values,
            },
            has_precise_values,
            owns_globals: optimize && !has_exports,
            needs_simplification: true,
            rotated_loops: Map::default(),
            schedule: Schedule::default(),
        }
    }

    /// Copies the live instructions through the builder with the hooks of `pass`. Returns true, the result of a pass
    /// that changed the function.
    pub fn rewrite_function(&mut self, pass: &mut impl Pass) -> Result<bool> {
        let mut rewriter = Rewriter::new(self.module, &self.function, &self.liveness, self.optimization_flags);
        rewriter.schedule = std::mem::take(&mut self.schedule);
        rewriter.rotated_loops = std::mem::take(&mut self.rotated_loops);
        self.function = rewriter.run_pass(pass)?;
        self.liveness = Liveness::from_function(&self.function);
        self.needs_simplification = false;
        Ok(true)
    }

    /// Replaces the uses of each instruction index in `replacements` in place, which is much cheaper than a rewrite.
    /// Returns true if `replacements` is not empty.
    pub fn replace_uses(&mut self, replacements: &Map<usize, Value>) -> bool {
        if replacements.is_empty() {
            return false;
        }
        let Function { insts, pool, .. } = &mut self.function;
        let mut values: Vec<Value> = (0..insts.len()).map(Value::from_inst).collect();
        for (&index, &value) in replacements {
            values[index] = value;
        }
        for inst in insts {
            for operand in pool[inst.operands].iter_mut().filter(|operand| operand.is_inst()) {
                *operand = values[operand.index()];
            }
        }
        // Replacing an instruction without operands does not affect the liveness of other instructions.
        if replacements.keys().all(|&index| self.function.get_operands(index).is_empty()) {
            replacements.keys().for_each(|&index| self.liveness.mark_dead(index));
        } else {
            self.liveness = Liveness::from_function(&self.function);
        }
        self.needs_simplification = true;
        true
    }

    /// Iterates over the indices of the live instructions with the operation `op`.
    pub fn iter_live(&self, op: hlslc_ir::Op) -> impl Iterator<Item = usize> {
        let count = if self.function.ops.contains(op) { self.function.insts.len() } else { 0 };
        (0..count).filter(move |&index| self.function.insts[index].op == op && self.liveness.is_live(index))
    }
}
