//! Validation rules that apply to an entire entry point.

use super::{Call, Validator};
use crate::module::Entry;
use crate::operations::DxOp;
use crate::signature::SignatureKind;
use hlslc_ir::{Interpretation, Stage};
use hlslc_llvm::{Block, Body, FunctionId, Op, Type, Value, ValueKind};
use hlslc_support::{Map, Result, Set, bail, ensure};

const MAX_GROUP_SHARED_BYTES: u64 = 32_768;
const MAX_MESH_GROUP_SHARED_BYTES: u64 = 28_672;
const MAX_PAYLOAD_BYTES: u64 = 16_384;

pub(super) fn validate_coverage(calls: &[Call]) -> Result<()> {
    match [DxOp::Coverage, DxOp::InnerCoverage].map(|dx| calls.iter().find(|call| call.dx == dx)) {
        [Some(_), Some(inner)] => bail!(inner.span, "SV_Coverage and SV_InnerCoverage inputs are mutually exclusive"),
        _ => Ok(()),
    }
}

impl Validator<'_> {
    fn get_pointee_size(&self, pointer: Value) -> u64 {
        let pointee = self.llvm.types.get_element_type(self.body.get_value_type(self.llvm, pointer));
        self.llvm.types.compute_size_and_alignment(pointee, self.llvm.native_16_bit).0
    }

    pub(super) fn validate_group_shared_memory(&self, entry: &Entry) -> Result<()> {
        let is_shared = |ty| matches!(self.llvm.types[ty], Type::Pointer { space: 3, .. });
        if !self.llvm.globals.values().iter().any(|global| is_shared(global.pointer_type)) {
            return Ok(());
        }
        let limit = if entry.stage == Stage::Mesh { MAX_MESH_GROUP_SHARED_BYTES } else { MAX_GROUP_SHARED_BYTES };
        let mut seen = Set::default();
        let mut size = 0;
        for instruction in self.body.iter_instructions() {
            for &operand in self.body.operands(instruction) {
                let global = self.llvm.find_base_constant(operand);
                if global.kind() == ValueKind::Global
                    && is_shared(self.llvm.get_value_type(global))
                    && seen.insert(global)
                {
                    let span = self.get_span(instruction);
                    ensure!(
                        self.has_thread_group(),
                        span,
                        "groupshared memory requires a shader stage with a thread group, but is used in {}",
                        self.format_stage_and_launch()
                    );
                    size += self.get_pointee_size(global);
                    ensure!(
                        size <= limit,
                        span,
                        "total groupshared memory size is {size} bytes, which exceeds the maximum of {limit}"
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns, for each block, whether it is reachable from the entry block without passing through `excluded`.
    fn compute_reachability(&self, excluded: Block) -> Vec<bool> {
        let mut is_reached = vec![false; self.body.get_index_bounds().1];
        let mut worklist = vec![Body::ENTRY];
        while let Some(block) = worklist.pop() {
            if block != excluded && !std::mem::replace(&mut is_reached[block.0 as usize], true) {
                worklist.extend(self.body.iter_successors(block));
            }
        }
        is_reached
    }

    pub(super) fn validate_mesh_calls(&self, entry: &Entry, calls: &[Call]) -> Result<()> {
        let dx = match entry.stage {
            Stage::Mesh => DxOp::SetMeshOutputCounts,
            Stage::Amplification => DxOp::DispatchMesh,
            _ => return Ok(()),
        };
        let mut call_indices = (0..calls.len()).filter(|&index| calls[index].dx == dx);
        let call_index = call_indices.next();
        if let Some(second) = call_indices.next() {
            bail!(calls[second].span, "'{dx:?}' must not have more than one call site");
        }
        let is_reached =
            call_index.map(|call_index| self.compute_reachability(calls[call_index].block)).unwrap_or_default();
        for call in calls {
            match call.dx {
                DxOp::StoreVertexOutput | DxOp::StorePrimitiveOutput | DxOp::EmitIndices => {
                    let is_dominated = call_index.is_some() && !is_reached[call.block.0 as usize];
                    ensure!(
                        is_dominated,
                        call.span,
                        "'{dx:?}' must be called on every control flow path before a mesh output is written"
                    );
                }
                DxOp::GetMeshPayload | DxOp::DispatchMesh => {
                    let size = self.get_pointee_size(call.arguments.last().copied().unwrap_or(call.value));
                    let span = if call.dx == dx { call.span } else { entry.span };
                    ensure!(size > 0 || call.dx != dx, span, "DispatchMesh payload type must not be empty");
                    ensure!(
                        size <= MAX_PAYLOAD_BYTES,
                        span,
                        "mesh payload size is {size} bytes, which exceeds the maximum of {MAX_PAYLOAD_BYTES}"
                    );
                }
                _ => {}
            }
        }
        if dx == DxOp::DispatchMesh {
            let Some(call_index) = call_index else { bail!(entry.span, "amplification shader must call DispatchMesh") };
            let returns = |&block: &Block| {
                self.body.get_last_instruction(block).is_some_and(|last| self.body[last].op == Op::Return)
            };
            let is_skipped = self.body.blocks().iter().any(|block| is_reached[block.0 as usize] && returns(block));
            ensure!(!is_skipped, calls[call_index].span, "DispatchMesh must be called on every control flow path");
        }
        Ok(())
    }

    /// Checks that every column of each system-value output has at least one store.
    pub(super) fn validate_outputs(&self, entry: &Entry, function: FunctionId, calls: &[Call]) -> Result<()> {
        let is_patch_constant = entry.patch_constant_function == Some(function);
        if entry.stage == Stage::Hull && !is_patch_constant {
            return Ok(());
        }
        let mut columns: Map<u64, u32> = Map::default();
        for call in calls
            .iter()
            .filter(|call| matches!(call.dx, DxOp::StoreOutput | DxOp::StoreVertexOutput | DxOp::StorePatchConstant))
        {
            if let (Some(id), Some(column)) =
                (self.llvm.get_constant_bits(call.arguments[0]), self.llvm.get_constant_bits(call.arguments[2]))
            {
                *columns.entry(id).or_default() |= 1 << (column % 32);
            }
        }
        let kind = if is_patch_constant { SignatureKind::Patch } else { SignatureKind::Output };
        for element in entry.signatures.get_elements(kind) {
            if !matches!(element.interpretation, Interpretation::Arbitrary | Interpretation::Target) {
                let written = columns.get(&u64::from(element.id)).map_or(0, |mask| mask.count_ones());
                ensure!(
                    written >= element.columns,
                    element.span,
                    "not all components of output '{}' are written ({written} of {})",
                    element.name,
                    element.columns
                );
            }
        }
        Ok(())
    }
}
