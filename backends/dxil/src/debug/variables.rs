//! Describes source variables with `llvm.dbg.value` calls, one per assignment, or with an `llvm.dbg.declare` call.

use super::fields;
use super::scopes::Scopes;
use super::types::DebugTypes;
use crate::metadata::build_tuple;
use hlslc_ir::{self as ir, Module, SourceVariable};
use hlslc_llvm::{self as llvm, Attributes, Block, Body, DebugKind, MetadataId, Op, Types, Value};
use hlslc_support::Map;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

mod dwarf {
    pub const LOCAL: u32 = 0x100;
    pub const PARAMETER: u32 = 0x101;
    pub const BIT_PIECE: u32 = 0x9d;
}

/// The part of a source variable that an [`Assignment`] describes.
#[derive(Clone, Debug)]
pub enum Piece {
    /// The value contains these components.
    Components(Range<u32>),
    /// The value is the address of an array with all scalars of one member, in every element of the enclosing arrays.
    /// The field has the member index in each enclosing struct.
    Storage(Vec<u32>),
}

/// A call of a debug intrinsic.
pub(super) struct DebugCall {
    pub operands: SmallVec<[Value; 5]>,
    pub location: u32,
    /// The `dx.dbg.varlayout` attachment.
    pub layout: Option<MetadataId>,
}

/// An assignment to a source variable. Stored outside the instruction stream, so `value` is not kept live.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub function: ir::FunctionId,
    /// Index into `Module::source_variables`.
    pub variable: usize,
    pub piece: Piece,
    pub value: Value,
    pub origin: ir::Origin,
    pub block: Block,
    /// The instruction count of the function when the assignment was recorded.
    pub position: usize,
}

pub(super) struct Variables<'a> {
    module: &'a Module,
    value_intrinsic: llvm::FunctionId,
    declare_intrinsic: llvm::FunctionId,
    types: DebugTypes<'a>,
    /// The bit offset of each leaf of an aggregate type.
    leaf_offsets: Map<ir::Type, Vec<u32>>,
    /// Keyed by variable index and scope, because a root function has a separate subprogram when it is also inlined.
    records: Map<(usize, MetadataId), MetadataId>,
}

/// Returns, for each of `instructions`, the minimum creation position of that instruction and all later ones in the
/// block.
pub(super) fn compute_positions(body: &Body, instructions: &[Value]) -> Vec<usize> {
    let mut min_position = usize::MAX;
    let position = |&value: &Value| {
        min_position = min_position.min(if body[value].op == Op::Phi { 0 } else { value.index() + 1 });
        if body[value].op.is_terminator() { usize::MAX } else { min_position }
    };
    let mut positions: Vec<_> = instructions.iter().rev().map(position).collect();
    positions.reverse();
    positions
}

impl<'a> Variables<'a> {
    pub fn new(module: &'a Module, llvm: &mut llvm::Module) -> Self {
        let attributes = Attributes::NOUNWIND | Attributes::READNONE;
        let parameters = [Types::METADATA, Types::I64, Types::METADATA, Types::METADATA];
        Self {
            module,
            value_intrinsic: llvm.add_function("llvm.dbg.value", Types::VOID, &parameters, attributes),
            declare_intrinsic: llvm.add_function("llvm.dbg.declare", Types::VOID, &[Types::METADATA; 3], attributes),
            types: DebugTypes::new(module),
            leaf_offsets: Map::default(),
            records: Map::default(),
        }
    }

    fn get_variable_record(
        &mut self,
        llvm: &mut llvm::Module,
        scopes: &mut Scopes,
        index: usize,
        scope: MetadataId,
    ) -> MetadataId {
        let SourceVariable { name, span, ty, parameter, .. } = self.module.source_variables[index];
        let ty = self.types.get_type(llvm, ty).record;
        *self.records.entry((index, scope)).or_insert_with(|| {
            let (file, line, _) = scopes.resolve_span(llvm, span);
            let name = llvm.add_metadata_string(&self.module.names[name]);
            let (tag, number) =
                parameter.map_or((dwarf::LOCAL, 0), |parameter_index| (dwarf::PARAMETER, parameter_index + 1));
            llvm.add_debug_node(DebugKind::LocalVariable, false, &fields![tag, scope, name, file, line, ty, number, 0])
        })
    }

    /// Returns the index of the declared variable that contains the variable `leaf`, and the bit offset in it.
    fn locate_leaf(&mut self, llvm: &mut llvm::Module, leaf: usize) -> (usize, u32) {
        let Some(aggregate) = self.module.source_variables[leaf].aggregate else { return (leaf, 0) };
        let aggregate = aggregate as usize;
        let ty = self.module.source_variables[aggregate].ty;
        let offsets = self.leaf_offsets.entry(ty).or_insert_with(|| {
            let mut offsets = Vec::new();
            self.types.append_leaf_offsets(llvm, ty, 0, &mut offsets);
            offsets
        });
        (aggregate, offsets[leaf - aggregate - 1])
    }

    /// Builds the intrinsic call that binds `value` for `assignment`.
    pub fn build_debug_call(
        &mut self,
        llvm: &mut llvm::Module,
        scopes: &mut Scopes,
        assignment: &Assignment,
        value: Value,
    ) -> Option<DebugCall> {
        let scope = scopes.get_scope(llvm, assignment.origin.call)?.record;
        let location = scopes.add_location(llvm, assignment.origin);
        llvm.locations[location as usize]?;
        let (variable, leaf_offset) = self.locate_leaf(llvm, assignment.variable);
        let record = self.get_variable_record(llvm, scopes, variable, scope).into();
        let value = llvm.get_metadata_value(value).into();
        let ty = self.module.source_variables[variable].ty;
        match &assignment.piece {
            Piece::Components(components) => {
                let bits = self.module.source_variables[assignment.variable].ty.get_scalar()?.get_bit_width();
                let start = leaf_offset + bits * components.start;
                let expression = self.build_piece_expression(llvm, ty, start, bits * components.len() as u32);
                let offset = llvm.get_null_value(Types::I64);
                let operands = smallvec![self.value_intrinsic.into(), value, offset, record, expression];
                Some(DebugCall { operands, location, layout: None })
            }
            Piece::Storage(member_path) => {
                let (start, dimensions) = self.types.compute_storage_layout(llvm, ty, member_path);
                let size = dimensions.iter().map(|&[_, count]| count).product::<u32>() * dimensions[0][0];
                let expression = self.build_piece_expression(llvm, ty, start, size);
                let layout = build_tuple(llvm, [start].into_iter().chain(dimensions.into_iter().flatten()));
                let operands = smallvec![self.declare_intrinsic.into(), value, record, expression];
                Some(DebugCall { operands, location, layout: Some(layout) })
            }
        }
    }

    /// Builds the expression for `size` bits at the bit offset `start` of a variable of type `ty`.
    fn build_piece_expression(&mut self, llvm: &mut llvm::Module, ty: ir::Type, start: u32, size: u32) -> Value {
        let piece = fields![dwarf::BIT_PIECE, start, size];
        let is_whole = size == self.types.get_type(llvm, ty).size;
        llvm.add_debug_node(DebugKind::Expression, false, if is_whole { &[] } else { &piece }).into()
    }
}
