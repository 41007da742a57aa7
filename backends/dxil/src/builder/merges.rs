//! Bypasses blocks that contain only phis and an unconditional branch, such as the merge blocks of an else-if chain.

use hlslc_llvm::{Block, Body, Op, Value};
use smallvec::SmallVec;

/// Maximum edge count for a bypass. Each bypass copies the operands of the target's phis, which is too slow above this.
const MAX_EDGE_COUNT: usize = 128;

type Edges = SmallVec<[Value; 2]>;

struct ControlFlowGraph<'a> {
    body: &'a mut Body,
    /// The predecessor of each incoming edge, indexed by block.
    predecessors: Vec<Edges>,
    /// An upper bound on the use count of each instruction.
    use_counts: Vec<u32>,
}

fn collect_phis(body: &Body, block: Block) -> SmallVec<[Value; 8]> {
    body.iter_block_instructions(block).take_while(|&value| body[value].op == Op::Phi).collect()
}

fn as_block(value: Value) -> Block {
    Block(value.index() as u32)
}

/// Returns the successor of `block` if `block` contains only phis and an unconditional branch.
fn get_forwarding_target(body: &Body, block: Block) -> Option<Block> {
    let first = body.iter_block_instructions(block).find(|&value| body[value].op != Op::Phi)?;
    if let (Op::Branch, &[target]) = (body[first].op, body.operands(first)) { Some(as_block(target)) } else { None }
}

/// Removes the forwarding blocks of `body`. `get_loop_merge` returns the merge block of the loop with the given header.
pub fn bypass_empty_blocks(body: &mut Body, get_loop_merge: impl Fn(Block) -> Block) {
    let (instruction_count, block_count) = body.get_index_bounds();
    let blocks = body.blocks().to_vec();
    let mut is_kept = vec![false; block_count];
    let mut is_header = vec![false; block_count];
    // The position of each block in the body, and for each loop header the position of the loop's last block.
    let mut positions = vec![0; block_count];
    let mut loop_ends = vec![0; block_count];
    let mut predecessors = vec![Edges::new(); block_count];
    let mut uses = vec![0; instruction_count];
    for (position, &block) in blocks.iter().enumerate() {
        (is_kept[block.0 as usize], positions[block.0 as usize]) = (true, position);
        for next in body.iter_successors(block).map(|next| next.0 as usize) {
            if is_kept[next] {
                (is_header[next], loop_ends[next]) = (true, position);
            }
            predecessors[next].push(block.into());
        }
    }
    for &operand in
        body.iter_instructions().flat_map(|value| body.operands(value)).filter(|operand| operand.is_instruction())
    {
        uses[operand.index()] += 1;
    }
    let mut graph = ControlFlowGraph { body, predecessors, use_counts: uses };
    // Each loop keeps a dedicated entry, back edge and merge block, from which drivers recover its structure.
    let mut is_required = is_header.clone();
    for &header in blocks.iter().filter(|block| is_header[block.0 as usize]) {
        is_required[get_loop_merge(header).0 as usize] = true;
    }
    let mut loop_stack: Vec<Block> = Vec::new();
    for (position, &block) in blocks.iter().enumerate().skip(1) {
        while loop_stack.pop_if(|header| loop_ends[header.0 as usize] < position).is_some() {}
        if is_header[block.0 as usize] {
            loop_stack.push(block);
        }
        // A branch past a loop's merge block also keeps its block. Otherwise vkd3d-proton swaps the values of the two
        // exits.
        let skips_loop_merge = |target: Block| {
            loop_stack.last().is_some_and(|&header| {
                positions[target.0 as usize] > loop_ends[header.0 as usize] && target != get_loop_merge(header)
            })
        };
        if !is_required[block.0 as usize]
            && let Some(target) = get_forwarding_target(graph.body, block)
            && !is_header[target.0 as usize]
            && !skips_loop_merge(target)
        {
            is_kept[block.0 as usize] = graph.bypass_block(block, target).is_none();
        }
    }
    body.retain_blocks(|block| is_kept[block.0 as usize]);
}

impl ControlFlowGraph<'_> {
    fn bypass_block(&mut self, block: Block, target: Block) -> Option<()> {
        let body = &mut *self.body;
        let sources = &self.predecessors[block.0 as usize];
        let others = &self.predecessors[target.0 as usize];
        if sources.len() + others.len() > MAX_EDGE_COUNT || sources.iter().any(|source| others.contains(source)) {
            return None;
        }
        let block_phis = collect_phis(body, block);
        let target_phis = collect_phis(body, target);
        let find_incoming_index = |body: &Body, phi| {
            body.operands(phi).iter().position(|&operand| operand == block.into()).map_or(0, |index| index - 1)
        };
        let is_block_phi = |value: &Value| block_phis.binary_search(value).is_ok();
        let forwarded_count = target_phis
            .iter()
            .filter(|&&phi| is_block_phi(&body.operands(phi)[find_incoming_index(body, phi)]))
            .count();
        if forwarded_count != block_phis.iter().map(|phi| self.use_counts[phi.index()] as usize).sum::<usize>() {
            return None;
        }
        let sources = std::mem::take(&mut self.predecessors[block.0 as usize]);
        for phi in target_phis {
            let index = find_incoming_index(body, phi);
            let mut operands = body.operands(phi).to_vec();
            let value = operands[index];
            let (edges, use_count): (Vec<Value>, _) = if is_block_phi(&value) {
                (body.operands(value).to_vec(), self.use_counts[value.index()] as usize)
            } else {
                (sources.iter().flat_map(|&source| [value, source]).collect(), sources.len())
            };
            if use_count > 1 {
                for operand in edges.iter().filter(|operand| operand.is_instruction()) {
                    self.use_counts[operand.index()] += 1;
                }
            }
            operands.splice(index..index + 2, edges);
            body.set_operands(phi, &operands);
        }
        for &source in &sources {
            let terminator = body.get_last_instruction(as_block(source))?;
            for operand in body.operands_mut(terminator) {
                if *operand == block.into() {
                    *operand = target.into();
                }
            }
        }
        let others = &mut self.predecessors[target.0 as usize];
        others.retain(|source| *source != block.into());
        others.extend(sources);
        Some(())
    }
}
