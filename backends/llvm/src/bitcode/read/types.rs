//! Reads the type table.

use super::stream::BlockScope;
use super::{ErrorKind, Reader, Result, decode_string, require};
use crate::{Type, TypeId, Types};
use hlslc_support::{Map, limits};

/// The size of a type or constant when its shared operands are expanded. Limiting it bounds recursive traversals.
#[derive(Clone, Copy)]
pub(super) struct TreeSize {
    node_count: u64,
    depth: usize,
}

impl TreeSize {
    pub const LEAF: Self = Self { node_count: 1, depth: 1 };

    /// Returns the size of a node with `children`, or an error if it has more than `max_node_count` nodes.
    pub fn from_children(children: impl Iterator<Item = Self>, max_node_count: u64) -> Result<Self> {
        let mut size = Self::LEAF;
        for child in children {
            size.node_count += child.node_count;
            size.depth = size.depth.max(child.depth + 1);
        }
        require(size.node_count <= max_node_count && size.depth <= limits::MAX_NESTING_DEPTH, "type or constant size")?;
        Ok(size)
    }
}

impl Reader<'_> {
    pub(super) fn read_types(&mut self, scope: BlockScope) -> Result<()> {
        const COUNT: u64 = 1;
        const STRUCT_NAME: u64 = 19;
        require(self.types.is_empty(), "type table")?;
        let mut name = String::new();
        let mut sizes = Map::<TypeId, TreeSize>::default();
        self.read_records(scope, |this, code, operands| {
            match code {
                COUNT => {}
                STRUCT_NAME => name = decode_string(operands),
                _ => {
                    let ty = this.read_type(code, operands, &mut name)?;
                    let types = &this.module.types;
                    let inner = match types[ty] {
                        Type::Function { result, .. } => result,
                        _ => types.get_element_type(ty),
                    };
                    let children = types.get_member_types(ty).iter().chain([&inner]);
                    let children = children.filter_map(|child| sizes.get(child).copied());
                    sizes.insert(ty, TreeSize::from_children(children, limits::MAX_INITIALIZER_SCALARS)?);
                    this.types.push(ty);
                }
            }
            Ok(())
        })
    }

    /// Reads one type. `name` is the pending name of a struct.
    fn read_type(&mut self, code: u64, operands: &[u64], name: &mut String) -> Result<TypeId> {
        let to_length = |length: u64| u32::try_from(length).map_err(|_| ErrorKind::Malformed("array length"));
        Ok(match (code, operands) {
            (2, _) => Types::VOID,
            (10, _) => Types::F16,
            (3, _) => Types::F32,
            (4, _) => Types::F64,
            (5, _) => Types::LABEL,
            (16, _) => Types::METADATA,
            (7, &[width @ 1..=64]) => self.module.types.get_integer_type(width as u8),
            (8, &[pointee, space @ ..256]) => {
                let pointee = self.get_type(pointee)?;
                self.module.types.get_pointer_type(pointee, space as u8)
            }
            (11, &[length, element]) => {
                let element = self.get_value_type(element)?;
                self.module.types.get_array_type(element, to_length(length)?)
            }
            (12, &[length @ 1..=0x10000, element]) => {
                let element = self.get_type(element)?;
                require(matches!(self.module.types[element], Type::Int(_) | Type::Float(_)), "vector element type")?;
                self.module.types.get_vector_type(element, to_length(length)?)
            }
            // A literal, named or opaque struct. The first operand says whether it is packed.
            (18 | 20 | 6, [_, fields @ ..]) => {
                let fields: Vec<_> = fields.iter().map(|&field| self.get_value_type(field)).collect::<Result<_>>()?;
                match std::mem::take(name).as_str() {
                    _ if code == 18 => self.module.types.get_struct_type("", &fields),
                    "" => self.module.types.add_distinct_struct_type("unnamed", &fields),
                    name => self.module.types.add_distinct_struct_type(name, &fields),
                }
            }
            (21, &[_is_variadic, result, ref parameters @ ..]) => {
                let result =
                    if self.get_type(result)? == Types::VOID { Types::VOID } else { self.get_value_type(result)? };
                let get_parameter = |&index: &u64| match self.get_type(index)? {
                    ty if ty == Types::METADATA => Ok(ty),
                    _ => self.get_value_type(index),
                };
                let parameters: Vec<_> = parameters.iter().map(get_parameter).collect::<Result<_>>()?;
                self.module.types.get_function_type(result, &parameters)
            }
            _ => return Err(ErrorKind::Unsupported("type", code)),
        })
    }
}
