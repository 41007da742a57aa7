//! The control-flow graph of a body and its dominator tree.

use hlslc_llvm::{Block, Body};
use std::ops::Range;

const UNREACHABLE: u32 = u32::MAX;

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    nodes: Vec<Node>,
}

#[derive(Clone)]
struct Node {
    /// The index in `order`.
    position: u32,
    /// The source of each edge from a reachable block.
    predecessors: Vec<Block>,
    immediate_dominator: Option<Block>,
    /// The preorder numbers of the blocks that this block dominates, starting with its own.
    dominated: Range<u32>,
}

fn compute_reverse_postorder(body: &Body) -> Vec<Block> {
    let mut is_visited = vec![false; body.get_index_bounds().1];
    let mut order = Vec::new();
    let mut stack = vec![(Body::ENTRY, false)];
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            order.push(block);
        } else if !std::mem::replace(&mut is_visited[block.0 as usize], true) {
            stack.push((block, true));
            stack.extend(body.iter_successors(block).map(|successor| (successor, false)));
        }
    }
    order.reverse();
    order
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let order = compute_reverse_postorder(body);
        let unreachable =
            Node { position: UNREACHABLE, predecessors: Vec::new(), immediate_dominator: None, dominated: 0..1 };
        let mut nodes = vec![unreachable; body.get_index_bounds().1];
        for (position, &block) in (0..).zip(&order) {
            nodes[block.0 as usize].position = position;
            body.iter_successors(block).for_each(|successor| nodes[successor.0 as usize].predecessors.push(block));
        }
        let mut cfg = Self { order, nodes };
        cfg.compute_dominators();
        cfg
    }

    fn get_node(&self, block: Block) -> &Node {
        &self.nodes[block.0 as usize]
    }

    /// Computes the dominator tree from the forward edges. That is exact for a reducible graph, which DXIL requires.
    fn compute_dominators(&mut self) {
        for index in 1..self.order.len() {
            let block = self.order[index];
            let forward =
                self.get_predecessors(block).iter().copied().filter(|&source| !self.is_back_edge(source, block));
            self.nodes[block.0 as usize].immediate_dominator =
                forward.rev().reduce(|first, second| self.find_common_dominator(first, second));
        }
        let mut sizes = vec![1; self.nodes.len()];
        for &block in self.order.iter().rev() {
            if let Some(parent) = self.get_immediate_dominator(block) {
                sizes[parent.0 as usize] += sizes[block.0 as usize];
            }
        }
        let mut next_numbers = vec![0; self.nodes.len()];
        for &block in &self.order {
            let index = block.0 as usize;
            let mut start = 0;
            if let Some(parent) = self.nodes[index].immediate_dominator {
                start = next_numbers[parent.0 as usize];
                next_numbers[parent.0 as usize] += sizes[index];
            }
            next_numbers[index] = start + 1;
            self.nodes[index].dominated = start..start + sizes[index];
        }
    }

    fn find_common_dominator(&self, mut first: Block, mut second: Block) -> Block {
        while first != second {
            let later = if self.is_back_edge(first, second) { &mut first } else { &mut second };
            *later = self.get_immediate_dominator(*later).unwrap_or(Body::ENTRY);
        }
        first
    }

    pub fn get_predecessors(&self, block: Block) -> &[Block] {
        &self.get_node(block).predecessors
    }

    pub fn get_immediate_dominator(&self, block: Block) -> Option<Block> {
        self.get_node(block).immediate_dominator
    }

    pub fn is_back_edge(&self, source: Block, target: Block) -> bool {
        self.get_node(source).position >= self.get_node(target).position
    }

    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.get_node(dominator).dominated.contains(&self.get_node(block).dominated.start)
    }

    /// Returns whether every loop has a single entry, and the entry block has no predecessor.
    pub fn is_reducible(&self) -> bool {
        let has_single_entry = |&block: &Block| {
            self.get_predecessors(block)
                .iter()
                .all(|&source| !self.is_back_edge(source, block) || self.dominates(block, source))
        };
        self.get_predecessors(Body::ENTRY).is_empty() && self.order.iter().all(has_single_entry)
    }

    /// Returns the dominance frontier of each block.
    pub fn compute_frontiers(&self) -> Vec<Vec<Block>> {
        let mut frontiers = vec![Vec::new(); self.nodes.len()];
        for &block in &self.order {
            for &predecessor in self.get_predecessors(block) {
                let mut runner = Some(predecessor);
                while let Some(current) = runner
                    && runner != self.get_immediate_dominator(block)
                    && frontiers[current.0 as usize].last() != Some(&block)
                {
                    frontiers[current.0 as usize].push(block);
                    runner = self.get_immediate_dominator(current);
                }
            }
        }
        frontiers
    }
}

/// Returns whether `body` has a block from which no path leaves the function.
pub fn has_infinite_loop(body: &Body) -> bool {
    let cfg = Cfg::new(body);
    let mut can_exit = vec![false; body.get_index_bounds().1];
    let mut worklist: Vec<_> =
        cfg.order.iter().copied().filter(|&block| body.iter_successors(block).next().is_none()).collect();
    while let Some(block) = worklist.pop() {
        if !std::mem::replace(&mut can_exit[block.0 as usize], true) {
            worklist.extend(cfg.get_predecessors(block));
        }
    }
    cfg.order.iter().any(|block| !can_exit[block.0 as usize])
}
