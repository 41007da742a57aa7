//! Copies a body in reverse postorder while a [`Pass`] replaces its instructions. The copy has no branches on constants,
//! unreachable blocks, redundant phis or branches to blocks with a single predecessor.

use super::cfg::Cfg;
use crate::builder::Components;
use crate::link::{LinkError, Result};
use hlslc_llvm::{self as llvm, Attachment, Block, Body, MetadataId, Op, TypeId, Types, Value, ValueKind};
use hlslc_support::{Map, Set, limits};
use smallvec::{SmallVec, smallvec};

pub trait Pass: Sized {
    /// Returns the module and the body that instructions are appended to.
    fn get_output(&mut self) -> (&mut llvm::Module, &mut Body);

    /// Emits the replacement of `instruction`, which is not a phi, branch or switch, and returns its components.
    fn rewrite_instruction(&mut self, frame: &Frame, instruction: Value) -> Result<Components>;

    /// Maps a constant or global operand.
    fn map_constant(&mut self, value: Value) -> Result<Components> {
        Ok(smallvec![value])
    }

    fn map_node(&mut self, node: MetadataId) -> Result<Option<MetadataId>> {
        Ok(Some(node))
    }

    fn append(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.get_output().1.append_instruction(op, ty, operands)
    }

    /// Returns the type of `value`, an operand in the output.
    fn get_output_type(&mut self, value: Value) -> TypeId {
        let (module, body) = self.get_output();
        body.get_value_type(module, value)
    }

    /// Adds a local variable to the start of the entry block.
    fn add_alloca(&mut self, ty: TypeId) -> Value {
        let (module, body) = self.get_output();
        let op = Op::Alloca { alignment: module.get_alignment(ty) };
        body.insert_instruction(Body::ENTRY, None, op, module.types.get_pointer_type(ty, 0), &[module.get_i32(1)])
    }
}

/// The state of the copy of one body.
pub struct Frame<'a> {
    pub source: &'a Body,
    pub cfg: Cfg,
    /// The source block of the current instruction.
    pub block: Block,
    arguments: Vec<Components>,
    results: Vec<Option<Components>>,
    attachments: Map<Value, SmallVec<[(Attachment, MetadataId); 1]>>,
    /// The output block in which each source block starts, once an edge to it has been emitted.
    entries: Vec<Option<Block>>,
    /// For each emitted pair of a source block and its successor: the output block and the number of edges.
    edges: Map<(Block, Block), (Block, usize)>,
}

fn to_block(operand: Value) -> Block {
    Block(operand.index() as u32)
}

/// Appends a copy of `source` with `arguments` to the current block of the output of `pass`.
pub fn rewrite_body(pass: &mut impl Pass, source: &Body, arguments: Vec<Components>) -> Result<()> {
    let cfg = Cfg::new(source);
    if !cfg.is_reducible() {
        return Err(LinkError::Unsupported("irreducible control flow".into()));
    }
    let (instruction_bound, block_bound) = source.get_index_bounds();
    let mut frame = Frame {
        source,
        cfg,
        block: Body::ENTRY,
        arguments,
        results: vec![None; instruction_bound],
        attachments: Map::default(),
        entries: vec![None; block_bound],
        edges: Map::default(),
    };
    for &(instruction, kind, node) in &source.attachments {
        frame.attachments.entry(instruction).or_default().push((kind, node));
    }
    frame.entries[0] = Some(pass.get_output().1.current());
    let mut loop_phis = Vec::new();
    for index in 0..frame.cfg.order.len() {
        frame.block = frame.cfg.order[index];
        let Some(entry) = frame.entries[frame.block.0 as usize] else { continue };
        pass.get_output().1.switch_to_block(entry);
        for instruction in source.iter_block_instructions(frame.block) {
            let components = match source[instruction].op {
                Op::Phi => frame.rewrite_phi(pass, instruction, &mut loop_phis)?,
                Op::Branch | Op::Switch => frame.rewrite_branch(pass, instruction).map(|()| Components::new())?,
                _ => pass.rewrite_instruction(&frame, instruction)?,
            };
            frame.results[instruction.index()] = Some(components);
            if pass.get_output().1.get_index_bounds().0 > limits::MAX_INSTRUCTIONS {
                return Err(LinkError::LimitExceeded {
                    quantity: "instruction count",
                    actual: pass.get_output().1.get_index_bounds().0 as u64,
                    limit: limits::MAX_INSTRUCTIONS as u64,
                });
            }
        }
    }
    for (block, phi) in loop_phis {
        for (&copy, operands) in frame.map_operand(pass, phi)?.iter().zip(frame.collect_incoming(pass, block, phi)?) {
            pass.get_output().1.set_operands(copy, &operands);
        }
    }
    Ok(())
}

/// Returns a copy of `source` with the same parameters. The output of `pass` must be an empty body.
pub fn rewrite_function(mut pass: impl Pass, source: &Body) -> Result<Body> {
    let arguments = (0..source.parameters.len()).map(|index| smallvec![Value::from_argument_index(index)]).collect();
    rewrite_body(&mut pass, source, arguments)?;
    Ok(std::mem::replace(pass.get_output().1, Body::new(&[], 0)))
}

impl Frame<'_> {
    pub fn map_operand(&self, pass: &mut impl Pass, operand: Value) -> Result<Components> {
        match operand.kind() {
            ValueKind::Instruction => self.results[operand.index()].clone().ok_or_else(|| {
                LinkError::new_invalid_value("use before definition", format!("instruction {}", operand.index()))
            }),
            ValueKind::Argument => Ok(self.arguments[operand.index()].clone()),
            _ => pass.map_constant(operand),
        }
    }

    /// Maps an operand that has a single component.
    pub fn map_scalar(&self, pass: &mut impl Pass, operand: Value) -> Result<Value> {
        match self.map_operand(pass, operand)?[..] {
            [value] => Ok(value),
            ref components => Err(LinkError::new_invalid_value(
                "operand type",
                format!("expected 1 component, found {}", components.len()),
            )),
        }
    }

    pub fn map_scalars(&self, pass: &mut impl Pass, operands: &[Value]) -> Result<Components> {
        operands.iter().map(|&operand| self.map_scalar(pass, operand)).collect()
    }

    pub fn has_attachment(&self, instruction: Value, kind: Attachment) -> bool {
        self.attachments.get(&instruction).is_some_and(|list| list.iter().any(|attachment| attachment.0 == kind))
    }

    /// Appends an instruction with the opcode, flags and attachments of `instruction`.
    pub fn copy_instruction(
        &self,
        pass: &mut impl Pass,
        instruction: Value,
        ty: TypeId,
        operands: &[Value],
    ) -> Result<Value> {
        let original = self.source[instruction];
        let copy = pass.append(original.op, ty, operands);
        let output = &mut pass.get_output().1[copy];
        output.fast = original.fast;
        output.flags = original.flags;
        for &(kind, node) in self.attachments.get(&instruction).into_iter().flatten() {
            if let Some(node) = pass.map_node(node)? {
                pass.get_output().1.attach_metadata(copy, kind, node);
            }
        }
        Ok(copy)
    }

    /// Returns the phi operands of each component of `phi`, for the edges to `block` that have been emitted.
    fn collect_incoming(&self, pass: &mut impl Pass, block: Block, phi: Value) -> Result<Vec<Vec<Value>>> {
        let mut lists: Vec<Vec<Value>> = Vec::new();
        let mut visited = Set::default();
        for &[value, predecessor] in self.source.operands(phi).as_chunks().0 {
            if let Some(&(output_block, edge_count)) = self.edges.get(&(to_block(predecessor), block))
                && visited.insert(to_block(predecessor))
            {
                let components = self.map_operand(pass, value)?;
                lists.resize(lists.len().max(components.len()), Vec::new());
                for (list, component) in lists.iter_mut().zip(components) {
                    list.extend([component, output_block.into()].repeat(edge_count));
                }
            }
        }
        let is_missing =
            |predecessor: &Block| self.edges.contains_key(&(*predecessor, block)) && !visited.contains(predecessor);
        if visited.is_empty() || self.cfg.get_predecessors(block).iter().any(is_missing) {
            return Err(LinkError::new_invalid_value("phi", format!("missing incoming value in block {}", block.0)));
        }
        Ok(lists)
    }

    /// Emits the phis for `phi`. One whose back edges supply other values is added to `loop_phis`, to be completed later.
    fn rewrite_phi(&self, pass: &mut impl Pass, phi: Value, loop_phis: &mut Vec<(Block, Value)>) -> Result<Components> {
        let incoming = self.source.operands(phi).as_chunks().0;
        let is_forward = |block| !self.cfg.is_back_edge(to_block(block), self.block);
        let mut forward_values = incoming.iter().filter(|&&[_, block]| is_forward(block)).map(|&[value, _]| value);
        let first = forward_values.next();
        let has_back_edge = incoming.iter().any(|&[_, block]| !is_forward(block));
        let is_invariant = incoming.iter().all(|&[value, _]| value == phi || Some(value) == first);
        let is_incomplete = has_back_edge && !is_invariant;
        if is_incomplete {
            loop_phis.push((self.block, phi));
        }
        let mut components = Components::new();
        for operands in self.collect_incoming(pass, self.block, phi)? {
            let is_redundant = !is_incomplete && operands.iter().step_by(2).all(|&value| value == operands[0]);
            let ty = pass.get_output_type(operands[0]);
            components.push(if is_redundant { operands[0] } else { pass.append(Op::Phi, ty, &operands) });
        }
        Ok(components)
    }

    /// Records an edge from the current block to `successor`, and returns the output block of `successor`.
    fn add_edge(&mut self, output: &mut Body, successor: Block) -> Value {
        self.edges.entry((self.block, successor)).or_insert((output.current(), 0)).1 += 1;
        (*self.entries[successor.0 as usize].get_or_insert_with(|| output.add_block())).into()
    }

    fn rewrite_branch(&mut self, pass: &mut impl Pass, instruction: Value) -> Result<()> {
        let mut operands = self.source.operands(instruction).to_vec();
        for operand in operands.iter_mut().filter(|operand| operand.kind() != ValueKind::Block) {
            *operand = self.map_scalar(pass, *operand)?;
        }
        let (module, output) = pass.get_output();
        let only_target = match (self.source[instruction].op, &operands[..], module.get_constant_bits(operands[0])) {
            (Op::Branch, &[target], _) => Some(target),
            (Op::Branch, &[_, if_true, if_false], Some(bits)) => Some(if bits != 0 { if_true } else { if_false }),
            (Op::Switch, [selector, default, cases @ ..], Some(_)) => Some(
                cases.as_chunks().0.iter().find(|[label, _]| label == selector).map_or(*default, |&[_, target]| target),
            ),
            _ => None,
        };
        match only_target.map(to_block) {
            Some(target) if self.cfg.get_predecessors(target).len() == 1 => {
                self.entries[target.0 as usize] = Some(output.current());
                self.add_edge(output, target);
            }
            Some(target) if operands.len() > 1 => {
                let target = self.add_edge(output, target);
                pass.append(Op::Branch, Types::VOID, &[target]);
            }
            _ => {
                for operand in operands.iter_mut().filter(|operand| operand.kind() == ValueKind::Block) {
                    *operand = self.add_edge(output, to_block(*operand));
                }
                self.copy_instruction(pass, instruction, Types::VOID, &operands)?;
            }
        }
        Ok(())
    }
}
