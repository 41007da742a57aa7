//! Restricts control flow to WGSL's: variables instead of phis, and branches that target the innermost region, exit the
//! innermost loop or switch, or continue the innermost loop.
//!
//! An `If` or a `Block` that is exited from a nested region is wrapped in a switch with one case. A branch across
//! several loops or switches sets a flag, exits the innermost one, and is repeated after it if the flag is set.

use super::assembler::Assembler;
use hlslc_ir::{Flags, Function, Module, Op, Type, Value, view};
use hlslc_support::{Map, Set};

/// An `Exit` or a `Continue` with the index of its target's header in the source function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Branch {
    op: Op,
    target: usize,
}

struct Region {
    /// The index of the header in the source function.
    source: usize,
    /// The `Loop` or `Switch` that `break` exits, or else the `If` or `Block`.
    header: Value,
    /// The `If` inside a wrapping switch.
    wrapped_if: Option<Value>,
    is_breakable: bool,
    exits: Vec<Value>,
    continues: Vec<Value>,
    /// The branches to outer regions that exit this region with their flag set.
    forwarded: Vec<Branch>,
}

struct Legalizer<'a> {
    assembler: Assembler<'a>,
    source: &'a Function,
    has_nested_exit: Set<usize>,
    /// The marker that each edge leads to, and the edge's position among the marker's edges.
    edges: Map<usize, (usize, usize)>,
    phi_locals: Map<usize, Value>,
    flags: Map<Branch, Value>,
    regions: Vec<Region>,
}

pub fn legalize_control_flow(module: &mut Module, source: &Function) -> Function {
    let mut legalizer = Legalizer {
        assembler: Assembler::new(module, source),
        source,
        has_nested_exit: Set::default(),
        edges: Map::default(),
        phi_locals: Map::default(),
        flags: Map::default(),
        regions: Vec::new(),
    };
    legalizer.declare_flags();
    legalizer.declare_phi_locals();
    for index in 0..source.insts.len() {
        legalizer.copy_instruction(index);
    }
    legalizer.assembler.function
}

/// Calls `visit` with each branch of `function` and the headers of the regions between it and its target.
fn visit_branches(function: &Function, mut visit: impl FnMut(Branch, &[usize])) {
    let mut headers = Vec::new();
    for (index, inst) in function.insts.iter().enumerate() {
        match inst.op {
            op if op.is_region_header() => headers.push(index),
            Op::End => drop(headers.pop()),
            op @ (Op::Exit | Op::Continue) => {
                let target = view::Branch::new(function.get_operands(index)).header;
                visit(Branch { op, target }, &headers[headers.partition_point(|&header| header <= target)..]);
            }
            _ => {}
        }
    }
}

impl Legalizer<'_> {
    fn is_breakable(&self, header: usize) -> bool {
        matches!(self.source.insts[header].op, Op::Loop | Op::Switch) || self.has_nested_exit.contains(&header)
    }

    /// Whether the region at `header` would capture the `break` or `continue` for `branch`.
    fn captures_branch(&self, header: usize, branch: Branch) -> bool {
        if branch.op == Op::Continue { self.source.insts[header].op == Op::Loop } else { self.is_breakable(header) }
    }

    fn declare_flags(&mut self) {
        visit_branches(self.source, |branch, crossed| {
            if !crossed.is_empty() {
                self.has_nested_exit.insert(branch.target);
            }
        });
        visit_branches(self.source, |branch, crossed| {
            if !self.flags.contains_key(&branch) && crossed.iter().any(|&header| self.captures_branch(header, branch)) {
                self.flags.insert(branch, self.assembler.append_local(Type::BOOL, Value::NONE));
            }
        });
    }

    fn declare_phi_locals(&mut self) {
        let source = self.source;
        let mut variables = Map::default();
        for (index, inst) in source.insts.iter().enumerate() {
            let operands = source.get_operands(index);
            if inst.op == Op::DebugValue {
                let view::DebugValue { variable, value, .. } = view::DebugValue::new(operands);
                variables.entry(value).or_insert(Value::from_immediate(variable as u32));
            } else if matches!(inst.op, Op::End | Op::Continuing) {
                self.edges
                    .extend(operands.iter().enumerate().map(|(position, edge)| (edge.index(), (index, position))));
            }
        }
        for (index, inst) in source.insts.iter().enumerate().filter(|(_, inst)| inst.op == Op::Phi) {
            // A phi without a source variable is named after an incoming value, or after an earlier phi.
            let phi = Value::from_inst(index);
            let mut candidates = [&phi].into_iter().chain(source.get_operands(index)).filter(|value| value.is_inst());
            let variable = candidates.find_map(|value| variables.get(value).copied()).unwrap_or(Value::NONE);
            variables.insert(phi, variable);
            self.phi_locals.insert(index, self.assembler.append_local(inst.ty, variable));
        }
    }

    /// Stores operand `position` of each phi after `marker` to its local.
    fn store_phis(&mut self, marker: usize, position: usize) {
        for phi in self.source.get_phi_range(marker) {
            let value = self.assembler.map_value(self.source.get_operands(phi)[position]);
            self.assembler.append_store(self.phi_locals[&phi], value);
        }
    }

    fn load_phis(&mut self, marker: usize) {
        for phi in self.source.get_phi_range(marker) {
            self.assembler.values[phi] =
                self.assembler.append(Op::Load, self.source.insts[phi].ty, &[self.phi_locals[&phi]]);
        }
    }

    fn set_flag(&mut self, branch: Branch, value: bool) {
        if let Some(&flag) = self.flags.get(&branch) {
            let value = self.assembler.module.constants.intern_splat(Type::BOOL, value.into());
            self.assembler.append_store(flag, value);
        }
    }

    fn get_innermost_region(&mut self) -> &mut Region {
        self.regions.last_mut().expect("a region marker must be inside a region")
    }

    fn copy_instruction(&mut self, index: usize) {
        let inst = self.source.insts[index];
        let operands = self.source.get_operands(index);
        self.assembler.origin = inst.get_origin();
        match inst.op {
            op if op.is_region_header() => self.begin_region(index),
            Op::End => self.end_region(index),
            Op::Continuing => {
                let region = self.get_innermost_region();
                let header = region.source;
                let edges = std::mem::take(&mut region.continues);
                self.assembler.append(Op::Continuing, Type::VOID, &edges);
                // The loads at the start of the body are not visible here.
                self.load_phis(header);
                self.load_phis(index);
            }
            Op::Repeat => {
                let header = self.get_innermost_region().source;
                self.store_phis(header, 1);
                let exit = self.edges.get(&index).copied();
                if let Some((marker, position)) = exit {
                    self.store_phis(marker, position);
                }
                let repeat = self.assembler.append(Op::Repeat, Type::VOID, &self.assembler.map_operands(operands));
                self.get_innermost_region().exits.extend(exit.map(|_| repeat));
            }
            op @ (Op::Exit | Op::Continue) => {
                let (marker, position) = self.edges[&index];
                self.store_phis(marker, position);
                self.append_branch(Branch { op, target: view::Branch::new(operands).header }, false);
            }
            Op::Phi => {}
            // The phi's local carries the variable.
            Op::DebugValue if self.source.match_op(Op::Phi, view::DebugValue::new(operands).value).is_some() => {}
            op => {
                let operands = self.assembler.map_operands(operands);
                self.assembler.values[index] = self.assembler.append_with_flags(op, inst.flags, inst.ty, &operands);
            }
        }
    }

    fn begin_region(&mut self, index: usize) {
        let inst = self.source.insts[index];
        let operands = self.assembler.map_operands(self.source.get_operands(index));
        let is_breakable = self.is_breakable(index);
        self.set_flag(Branch { op: Op::Exit, target: index }, false);
        if inst.op == Op::Loop {
            self.store_phis(index, 0);
        }
        let mut wrapped_if = None;
        let header = if is_breakable && matches!(inst.op, Op::If | Op::Block) {
            let zero = self.assembler.module.constants.intern_zero(Type::U32);
            let switch = self.assembler.append(Op::Switch, Type::VOID, &[zero, Value::NONE]);
            self.assembler.append(Op::Case, Type::VOID, &[Value::NONE]);
            if inst.op == Op::If {
                wrapped_if = Some(self.assembler.append_with_flags(Op::If, inst.flags, Type::VOID, &operands));
            }
            switch
        } else {
            self.assembler.append_with_flags(inst.op, inst.flags, Type::VOID, &operands)
        };
        if inst.op == Op::Loop {
            self.load_phis(index);
            self.set_flag(Branch { op: Op::Continue, target: index }, false);
        }
        self.regions.push(Region {
            source: index,
            header,
            wrapped_if,
            is_breakable,
            exits: Vec::new(),
            continues: Vec::new(),
            forwarded: Vec::new(),
        });
    }

    fn end_region(&mut self, end: usize) {
        let region = self.regions.pop().expect("an `End` marker must have a matching region");
        if let Some(header) = region.wrapped_if {
            self.assembler.append_end(header, &[]);
            self.assembler.append(Op::Unreachable, Type::VOID, &[]);
        }
        self.assembler.append_end(region.header, &region.exits);
        for branch in region.forwarded {
            let flag = self.assembler.append(Op::Load, Type::BOOL, &[self.flags[&branch]]);
            let header = self.assembler.append_with_flags(Op::If, Flags::empty(), Type::VOID, &[flag, Value::NONE]);
            self.append_branch(branch, true);
            self.assembler.append(Op::Else, Type::VOID, &[]);
            let exit = self.assembler.append(Op::Exit, Type::VOID, &[header]);
            self.assembler.append_end(header, &[exit]);
        }
        self.load_phis(end);
    }

    /// Appends `branch`, or the exit from the innermost loop or switch between it and its target.
    fn append_branch(&mut self, branch: Branch, is_flag_set: bool) {
        let target = self.regions.partition_point(|region| region.source < branch.target);
        let crossed = &self.regions[target + 1..];
        let is_captured = crossed.iter().any(|region| self.captures_branch(region.source, branch));
        let innermost = crossed.iter().rposition(|region| region.is_breakable);
        let (op, index) = match innermost {
            Some(position) if is_captured => (Op::Exit, target + 1 + position),
            _ => (branch.op, target),
        };
        if is_captured && !is_flag_set {
            self.set_flag(branch, true);
        }
        let region = &mut self.regions[index];
        let edge = self.assembler.append(op, Type::VOID, &[region.header]);
        if op == Op::Exit {
            region.exits.push(edge)
        } else {
            region.continues.push(edge)
        }
        if is_captured && !region.forwarded.contains(&branch) {
            region.forwarded.push(branch);
        }
    }
}
