//! Reads module-level metadata.

use super::stream::BlockScope;
use super::{ErrorKind, Reader, Result, decode_string, require};
use crate::{Attachment, DebugKind, Field, Metadata, MetadataId};

impl Reader<'_> {
    pub(super) fn read_metadata(&mut self, scope: BlockScope) -> Result<()> {
        // Function-local nodes take the IDs after the module-level nodes.
        require(self.module.metadata.len() == self.metadata_count, "metadata block order")?;
        let mut name = String::new();
        // The number of nodes that references require, including forward references.
        let mut required_count = 0;
        self.read_records(scope, |this, code, operands| {
            let mut decode_node = |number: u64| {
                required_count = required_count.max(number.saturating_add(1));
                MetadataId::new(number as usize)
            };
            let mut decode_field = |encoded: u64| Field::Node(encoded.checked_sub(1).map(&mut decode_node));
            match (code, operands) {
                (1, _) => _ = this.module.add_metadata_string(&decode_string(operands)),
                (2, &[_, number]) => _ = this.module.metadata.add(Metadata::Value(this.get_value(number)?)),
                (3 | 5, _) => {
                    let operands = this.module.add_fields(operands.iter().copied().map(decode_field));
                    this.module.metadata.add(Metadata::Tuple { operands, is_distinct: code == 5 });
                }
                (4, _) => name = decode_string(operands),
                (10, _) => {
                    let nodes = operands.iter().copied().map(decode_node).collect();
                    this.module.named_metadata.push((std::mem::take(&mut name).into(), nodes));
                }
                (6, &[id, ref name @ ..]) => {
                    this.attachment_kinds.extend(Attachment::from_name(&decode_string(name)).map(|kind| (id, kind)));
                }
                (_, &[flags, ref operands @ ..]) => {
                    let kind = DebugKind::from_code(code).ok_or(ErrorKind::Unsupported("metadata", code))?;
                    let mut names = kind.get_field_names().split(' ');
                    let mut fields = Vec::with_capacity(operands.len());
                    for &operand in operands {
                        fields.push(match names.next() {
                            // The scope of a location is mandatory, so its number has no offset.
                            Some("scope") if kind == DebugKind::Location => decode_field(operand.saturating_add(1)),
                            Some(name) if kind.is_node_field(name) => decode_field(operand),
                            _ => Field::Number(operand as u32),
                        });
                    }
                    require(kind != DebugKind::Location || fields.len() == 4, "debug location")?;
                    this.module.add_debug_node(kind, flags & 1 != 0, &fields);
                }
                _ => return Err(ErrorKind::Malformed("metadata record")),
            }
            Ok(())
        })?;
        self.metadata_count = self.module.metadata.len();
        require(required_count <= self.metadata_count as u64, "metadata index")
    }

    /// Returns the module-level node with `number`.
    pub(super) fn get_node(&self, number: u64) -> Result<MetadataId> {
        require(number < self.metadata_count as u64, "metadata index")?;
        Ok(MetadataId::new(number as usize))
    }
}
