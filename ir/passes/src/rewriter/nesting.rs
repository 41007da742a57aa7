//! Rewrites early exits and small switches as nested `if`s. The builder can then flatten them, and drivers need no
//! flags or single-iteration loops to leave the region.
//!
//! ```text
//! Block { if (c) { a; Exit Block } b }    becomes    if (c) { a } else { b }
//! ```

use super::{Pass, Rewriter, Target};
use hlslc_ir::{Flags, Op, Value, Values, view};
use hlslc_support::Result;
use smallvec::SmallVec;

/// Maximum number of exits of a block, and of labels of a switch.
const MAX_BRANCH_COUNT: usize = 8;
/// Maximum instruction count of a switch. A larger one keeps its jump table.
const MAX_SWITCH_SIZE: usize = 100;
/// Maximum number of regions that the exits of a block leave, counted once for each exit.
const MAX_EXITED_REGIONS: usize = 24;
/// Maximum depth of the regions around a converted one. Limits the recursion of this and of later passes.
const MAX_REGION_DEPTH: usize = 12;

impl Rewriter<'_> {
    fn can_nest_branches(&self) -> bool {
        self.builder.optimization_flags.optimize && self.builder.get_region_depth() <= MAX_REGION_DEPTH
    }

    /// Returns true if only the terminators of its own blocks exit the region at `header`.
    fn has_only_direct_exits(&self, header: usize) -> bool {
        let edges = self.source.get_operands(self.source.get_region_end(header));
        edges.iter().all(|edge| self.liveness.get_parent(edge.index()) == Some(header))
    }

    /// Returns true if the switch at `header` has few labels and no `break` inside another region.
    fn is_simple_switch(&self, header: usize) -> bool {
        let source = self.source;
        source.get_region_end(header) - header <= MAX_SWITCH_SIZE
            && source.iter_cases(header).map(|case| source.get_operands(case).len()).sum::<usize>() <= MAX_BRANCH_COUNT
            && !source.insts[header].flags.contains(Flags::DONT_FLATTEN)
            && self.has_only_direct_exits(header)
    }

    /// Returns true if the code that follows the region at `header` can move into one of its branches.
    fn can_absorb_successor(&self, header: usize) -> bool {
        let has_one_exit = self.source.get_operands(self.source.get_region_end(header)).len() <= 1;
        match self.source.insts[header].op {
            Op::If => has_one_exit && self.has_only_direct_exits(header),
            Op::Switch => has_one_exit && self.is_simple_switch(header),
            _ => false,
        }
    }

    /// Tries to turn each edge into `merge` into a fallthrough, by selecting the regions between it and the block that
    /// starts at `first` to absorb their successors. Returns true on success.
    pub(super) fn nest_early_exits(&mut self, first: usize, merge: usize) -> bool {
        let edges = self.source.get_operands(merge);
        if !(2..=MAX_BRANCH_COUNT).contains(&edges.len()) || !self.can_nest_branches() {
            return false;
        }
        let mut headers: SmallVec<[usize; 8]> = SmallVec::new();
        for edge in edges {
            let mut inner = edge.index();
            while let Some(header) = self.liveness.get_parent(inner).filter(|&header| header >= first) {
                if headers.len() == MAX_EXITED_REGIONS || !self.can_absorb_successor(header) {
                    return false;
                }
                headers.push(header);
                inner = header;
            }
        }
        self.absorbing_regions.extend(headers.into_iter().map(|header| (header, merge)));
        true
    }

    /// Returns true if [`Self::nest_early_exits`] selected the region at `header` in the current copy of its block.
    pub(super) fn absorbs_successor(&self, header: usize) -> bool {
        self.absorbing_regions.get(&header).is_some_and(|merge| matches!(self.targets[merge], Target::Fallthrough))
    }

    /// Copies the region at `header` with the rest of its enclosing block inside the branch that exits the region.
    pub(super) fn copy_absorbing_region(&mut self, pass: &mut impl Pass, header: usize) -> Result<()> {
        let end = self.source.get_region_end(header);
        if let Some(edge) = self.source.get_operands(end).first() {
            self.edges.insert(edge.index(), (end, 0));
        }
        self.targets.insert(end, Target::Successor);
        if self.source.insts[header].op == Op::If {
            self.copy_if(pass, header)
        } else {
            self.copy_cases_as_ifs(pass, header)
        }
    }

    /// Copies the instructions from `end`, which has one incoming edge, to the end of their block.
    pub(super) fn copy_successor(&mut self, pass: &mut impl Pass, end: usize) -> Result<()> {
        for phi in self.source.get_phi_range(end) {
            self.values[phi] = self.map_value(self.source.get_operands(phi)[0]);
        }
        self.copy_block(pass, end + 1)
    }

    /// Copies the switch at `header` as nested `if`s if it is simple. Returns true on success.
    pub(super) fn try_nest_cases(&mut self, pass: &mut impl Pass, header: usize) -> Result<bool> {
        if !self.can_nest_branches() || !self.is_simple_switch(header) {
            return Ok(false);
        }
        self.targets.insert(self.source.get_region_end(header), Target::Fallthrough);
        self.copy_cases_as_ifs(pass, header)?;
        Ok(true)
    }

    fn copy_cases_as_ifs(&mut self, pass: &mut impl Pass, header: usize) -> Result<()> {
        let source = self.source;
        let selector = self.map_value(view::Switch::new(source.get_operands(header)).selector);
        let mut cases = self.collect_reachable_cases(header, selector);
        cases.sort_by_key(|(_, labels)| labels.contains(&Value::NONE));
        let Some(((default_case, _), labeled_cases)) = cases.split_last() else { return Ok(()) };
        for (case, labels) in labeled_cases {
            self.builder.set_origin(source.insts[header].get_origin());
            let condition = self.emit_label_test(selector, labels);
            self.builder.begin_if(condition, source.insts[header].flags);
            self.copy_block(pass, case + 1)?;
            self.builder.begin_else();
        }
        self.copy_block(pass, default_case + 1)?;
        labeled_cases.iter().for_each(|_| self.end_region(source.get_region_end(header)));
        Ok(())
    }

    /// Emits the condition that `selector` equals one of `labels`.
    fn emit_label_test(&mut self, selector: Value, labels: &Values) -> Value {
        let mut condition = self.builder.make_bool(false);
        for &label in labels {
            let is_equal = self.builder.emit_binary(Op::Eq, selector, label);
            condition = self.builder.emit_binary(Op::Or, condition, is_equal);
        }
        condition
    }
}
