//! Computes which output components depend on which input components and on `SV_ViewID`. Drivers use the result to
//! share work between views.
//!
//! The analysis is conservative: it may report false dependencies, but never omits a real dependency.

use super::usage::ElementAccess;
use super::{SignatureKind, Signatures};
use crate::operations::{DxOp, get_dx_opcode};
use hlslc_ir::Stage;
use hlslc_llvm::{Body, Module, Op, Value, ValueKind};
use hlslc_support::Map;

/// A bit set of signature components.
type ComponentSet = u128;

/// Maximum number of fixed-point iterations per function. Beyond it, every output is assumed to depend on every input.
const MAX_ITERATIONS: usize = 8;
const STREAM_COUNT: usize = 4;

/// The dependencies of one signature, as masks over its components.
pub struct DependencyTable {
    /// The signature component count that precedes the table in metadata.
    pub declared_count: u32,
    /// Mask of the outputs that depend on `SV_ViewID`. Empty unless the shader reads `SV_ViewID`.
    pub view_id_mask: Vec<u32>,
    /// One output mask per input component.
    pub input_masks: Vec<u32>,
    pub input_count: u32,
    pub mask_word_count: u32,
}

pub struct Dependencies {
    pub input_count: u32,
    /// One table per output stream, followed by the patch constant or primitive table if the stage has that signature.
    pub tables: Vec<DependencyTable>,
}

/// The source of the dependencies that one analysis run tracks.
#[derive(Clone, Copy, PartialEq)]
enum DependencySource {
    Signature(SignatureKind),
    ViewId,
}

struct DataflowAnalysis<'a> {
    module: &'a Module,
    signatures: &'a Signatures,
    origin: DependencySource,
    /// The dependencies of each output component, per stream and then for the patch signature.
    outputs: [Vec<ComponentSet>; STREAM_COUNT + 1],
    memory: Map<Value, ComponentSet>,
    /// Whether a set changed after the current iteration read it, so that another iteration is required.
    has_changed: bool,
}

impl Dependencies {
    /// Computes the dependency tables. `bodies` contains the entry point's body, then the patch constant function's
    /// body.
    pub fn compute(
        module: &Module,
        bodies: &[&Body],
        signatures: &Signatures,
        stage: Stage,
        uses_view_id: bool,
    ) -> Self {
        let analyze = |origin| {
            let outputs = std::array::from_fn(|table| vec![0; get_output_count(signatures, table) as usize]);
            let mut analysis =
                DataflowAnalysis { module, signatures, origin, outputs, memory: Map::default(), has_changed: false };
            bodies.iter().for_each(|body| analysis.analyze_function(body));
            analysis.outputs
        };
        let input_count = signatures.count_scalars(SignatureKind::Input, 0);
        let inputs = analyze(DependencySource::Signature(SignatureKind::Input));
        let view = uses_view_id.then(|| analyze(DependencySource::ViewId));
        let build_table = |index: usize| {
            DependencyTable::new(&inputs[index], input_count, view.as_ref().map(|outputs| &outputs[index][..]))
        };
        let stream_count = if stage == Stage::Geometry { STREAM_COUNT } else { 1 };
        let mut tables: Vec<_> = (0..stream_count).map(build_table).collect();
        match stage {
            Stage::Hull | Stage::Mesh => tables.push(build_table(STREAM_COUNT)),
            Stage::Domain => {
                let count = signatures.count_scalars(SignatureKind::Patch, 0);
                let outputs = analyze(DependencySource::Signature(SignatureKind::Patch));
                tables
                    .push(DependencyTable { declared_count: count, ..DependencyTable::new(&outputs[0], count, None) });
            }
            _ => {}
        }
        Self { input_count, tables }
    }

    /// Serializes the tables as the contents of `dx.viewIdState`.
    pub fn serialize_words(&self) -> impl Iterator<Item = u32> {
        let serialize_table =
            |table: &DependencyTable| [&[table.declared_count], &table.view_id_mask[..], &table.input_masks].concat();
        [self.input_count].into_iter().chain(self.tables.iter().flat_map(serialize_table))
    }
}

fn get_output_count(signatures: &Signatures, table_index: usize) -> u32 {
    if table_index == STREAM_COUNT {
        signatures.count_scalars(SignatureKind::Patch, 0)
    } else {
        signatures.count_scalars(SignatureKind::Output, table_index as u32)
    }
}

impl DependencyTable {
    fn new(outputs: &[ComponentSet], input_count: u32, view: Option<&[ComponentSet]>) -> Self {
        fn compute_mask_words(outputs: &[ComponentSet], source: u32) -> impl Iterator<Item = u32> {
            outputs
                .chunks(32)
                .map(move |word| word.iter().rev().fold(0, |mask, set| mask << 1 | (set >> source) as u32 & 1))
        }
        Self {
            declared_count: outputs.len() as u32,
            view_id_mask: view.map_or(Vec::new(), |outputs| compute_mask_words(outputs, 0).collect()),
            input_masks: (0..input_count).flat_map(|input| compute_mask_words(outputs, input)).collect(),
            input_count,
            mask_word_count: outputs.len().div_ceil(32) as u32,
        }
    }
}

/// Stack of the branches that have not reconverged: each entry has the reconvergence position and the accumulated
/// control dependencies.
#[derive(Default)]
struct ControlDependenceStack(Vec<(usize, ComponentSet)>);

impl ControlDependenceStack {
    fn get_dependencies(&self) -> ComponentSet {
        self.0.last().map_or(0, |&(_, sources)| sources)
    }

    fn pop_reconverged(&mut self, position: usize) {
        while self.0.pop_if(|(end, _)| *end <= position).is_some() {}
    }

    /// Records a jump. All branches that it exits stay active until `farthest_target`.
    fn push_jump(&mut self, farthest_target: usize, sources: ComponentSet) {
        self.pop_reconverged(farthest_target);
        self.0.push((farthest_target, sources));
    }
}

impl DataflowAnalysis<'_> {
    fn analyze_function(&mut self, body: &Body) {
        let (instruction_bound, block_bound) = body.get_index_bounds();
        let mut values = vec![0; instruction_bound];
        let mut exits = vec![0; block_bound];
        let mut positions = vec![0; block_bound];
        body.blocks().iter().enumerate().for_each(|(position, block)| positions[block.0 as usize] = position);
        for _ in 0..MAX_ITERATIONS {
            self.has_changed = false;
            self.run_iteration(body, &positions, &mut values, &mut exits);
            if !self.has_changed {
                return;
            }
        }
        self.outputs.iter_mut().for_each(|table| table.fill(ComponentSet::MAX));
    }

    /// Runs one iteration over the blocks. Block order follows source nesting, so the blocks that are control dependent
    /// on a branch are between the branch and the last target of its paths.
    fn run_iteration(
        &mut self,
        body: &Body,
        positions: &[usize],
        values: &mut [ComponentSet],
        exits: &mut [ComponentSet],
    ) {
        let mut branch_stack = ControlDependenceStack::default();
        for (position, &block) in body.blocks().iter().enumerate() {
            branch_stack.pop_reconverged(position);
            let control = branch_stack.get_dependencies();
            for value in body.iter_block_instructions(block) {
                let sources = self.analyze_instruction(
                    body,
                    value,
                    control,
                    collect_operand_dependencies(body, value, values, exits),
                );
                values[value.index()] = sources;
            }
            let exit = control | body.get_last_instruction(block).map_or(0, |last| values[last.index()]);
            exits[block.0 as usize] = exit;
            let targets = body.iter_successors(block).map(|target| positions[target.0 as usize]);
            branch_stack.push_jump(targets.max().unwrap_or(usize::MAX), exit);
            for header in body.iter_successors(block).filter(|target| positions[target.0 as usize] <= position) {
                let mut phis = body.iter_block_instructions(header).take_while(|&value| body[value].op == Op::Phi);
                self.has_changed |=
                    phis.any(|phi| collect_operand_dependencies(body, phi, values, exits) != values[phi.index()]);
            }
        }
    }

    /// Returns the dependencies of the result of `value`, given the dependencies `sources` of its operands.
    fn analyze_instruction(
        &mut self,
        body: &Body,
        value: Value,
        control: ComponentSet,
        sources: ComponentSet,
    ) -> ComponentSet {
        let operands = body.operands(value);
        match body[value].op {
            Op::Load { .. } => sources | *self.memory.entry(self.find_base_pointer(body, operands[0])).or_default(),
            Op::Store { .. } | Op::Atomic(_) | Op::CompareExchange => {
                let root = self.find_base_pointer(body, operands[0]);
                let before = self.memory.get(&root).copied();
                let after = before.unwrap_or(0) | sources | control;
                self.has_changed |= before.is_some_and(|before| before != after);
                self.memory.insert(root, after);
                after
            }
            Op::Call => match get_dx_opcode(self.module, body, value) {
                Some(DxOp::ViewID) => ComponentSet::from(self.origin == DependencySource::ViewId),
                Some(dx) => {
                    sources
                        | ElementAccess::from_call(self.module, dx, operands)
                            .map_or(0, |access| self.analyze_access(&access, sources | control))
                }
                None => sources,
            },
            _ => sources,
        }
    }

    /// For a store, adds `stored` to the output's dependencies. For a load, returns the loaded value's dependencies.
    fn analyze_access(&mut self, access: &ElementAccess, stored: ComponentSet) -> ComponentSet {
        let Some(element) = self.signatures.get_elements(access.side).get(access.id) else { return 0 };
        let scalars = access.compute_component_mask(element);
        if !access.is_store && access.side != SignatureKind::Output {
            return if self.origin == DependencySource::Signature(access.side) { scalars } else { 0 };
        }
        let table =
            &mut self.outputs[if access.side == SignatureKind::Patch { STREAM_COUNT } else { element.stream as usize }];
        let accessed = table.iter_mut().enumerate().filter(|(scalar, _)| scalars >> scalar & 1 != 0);
        accessed.fold(0, |all, (_, sources)| {
            *sources |= if access.is_store { stored } else { 0 };
            all | *sources
        })
    }

    /// Returns the base variable of `pointer`.
    fn find_base_pointer(&self, body: &Body, mut pointer: Value) -> Value {
        loop {
            pointer = match pointer.kind() {
                ValueKind::Instruction if matches!(body[pointer].op, Op::ElementPointer | Op::Cast(_)) => {
                    body.operands(pointer)[0]
                }
                _ => match self.module.get_constant_operands(pointer) {
                    [base, ..] => *base,
                    [] => return pointer,
                },
            };
        }
    }
}

/// Returns the union of the operands' dependencies. A phi also has the control dependencies of its incoming edges.
#[inline]
fn collect_operand_dependencies(
    body: &Body,
    value: Value,
    values: &[ComponentSet],
    exits: &[ComponentSet],
) -> ComponentSet {
    let is_phi = body[value].op == Op::Phi;
    body.operands(value).iter().fold(0, |all, operand| match operand.kind() {
        ValueKind::Instruction => all | values[operand.index()],
        ValueKind::Block if is_phi => all | exits[operand.index()],
        _ => all,
    })
}
