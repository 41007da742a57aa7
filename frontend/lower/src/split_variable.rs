//! Variables that are split across several globals: stage interfaces, constant buffer members, and structs that contain
//! resources.

use crate::Lowerer;
use crate::place::{Path, Place, Root};
use hlslc_ir::{GlobalId, Op, Type, Value};
use hlslc_support::Id;
use smallvec::SmallVec;

pub type StorageNodeId = Id<StorageNode>;

pub enum StorageNode {
    /// The memory at `path` in `global`, or in the contents of the buffer that `global` binds if `is_in_buffer`.
    Leaf { global: GlobalId, is_in_buffer: bool, path: Steps },
    /// A struct or array with one node per member or element.
    Aggregate(Vec<StorageNodeId>),
    /// An array whose elements share one node. The index is deferred to a leaf's [`Step::Index`].
    Array(StorageNodeId),
}

pub type Steps = SmallVec<[Step; 2]>;

#[derive(Clone, Copy)]
pub enum Step {
    Constant(u32),
    Index,
}

impl Lowerer<'_> {
    /// Creates a leaf node for `global`, with one array dimension per enclosing [`StorageNode::Array`].
    pub(crate) fn create_global_node(&mut self, global: GlobalId, dimensions: usize) -> StorageNodeId {
        let path = std::iter::repeat_n(Step::Index, dimensions).collect();
        self.shared.storage_nodes.add(StorageNode::Leaf { global, is_in_buffer: false, path })
    }

    /// Returns the global of the first leaf of `node`. All leaves have the same storage class.
    pub(crate) fn find_first_global(&self, node: StorageNodeId) -> Option<GlobalId> {
        match &self.shared.storage_nodes[node] {
            StorageNode::Leaf { global, .. } => Some(*global),
            StorageNode::Aggregate(children) => children.iter().find_map(|&node_id| self.find_first_global(node_id)),
            StorageNode::Array(element) => self.find_first_global(*element),
        }
    }

    /// Returns the place of `node`, given the `indices` of its enclosing arrays.
    pub(crate) fn get_node_place(&mut self, node_id: StorageNodeId, ty: Type, indices: Path) -> Place {
        let StorageNode::Leaf { global, is_in_buffer, ref path } = self.shared.storage_nodes[node_id] else {
            return Place { path: indices, ..Place::new(Root::Split(node_id), ty) };
        };
        let mut pointer = Value::from_global(global);
        if is_in_buffer {
            let handle = self.builder.emit_load(pointer);
            let types = &mut self.builder.module.types;
            let contents = types.as_object(self.builder.module.globals[global].ty).map_or(ty, |buffer| buffer.element);
            let contents = types.intern_pointer(contents);
            pointer = self.builder.emit_op(Op::BufferElement, contents, &[handle, Value::NONE]);
        }
        let mut indices = indices.into_iter();
        for step in path {
            let index = match *step {
                Step::Constant(index) => self.builder.make_u32(index),
                Step::Index => indices.next().unwrap_or_else(|| self.builder.make_u32(0)),
            };
            pointer = self.builder.emit_access(pointer, index);
        }
        self.deref_pointer(pointer)
    }

    /// Returns member or element `index` of a split `place`, or `None` if the elements are separate nodes and `index`
    /// is not constant.
    pub(crate) fn project_split_element(
        &mut self,
        node: StorageNodeId,
        place: &Place,
        ty: Type,
        index: Value,
    ) -> Option<Place> {
        let mut indices = place.path.clone();
        let inner = match &self.shared.storage_nodes[node] {
            StorageNode::Aggregate(children) => {
                *children.get(self.builder.module.constants.get_scalar_bits(index)? as usize)?
            }
            StorageNode::Array(element) => {
                indices.push(index);
                *element
            }
            StorageNode::Leaf { .. } => return None,
        };
        Some(self.get_node_place(inner, ty, indices))
    }
}
