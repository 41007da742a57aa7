//! Prints metadata as LLVM assembly.

use super::{Printer, display_list, display_quoted, display_with};
use crate::numbering::Numbering;
use crate::{DebugKind, Field, Metadata, MetadataId, Module};
use std::fmt::{self, Display, Formatter};

/// Slot number of each tuple and debug node. Strings and values are printed inline and have no slot.
pub(super) struct MetadataSlots(Vec<Option<usize>>);

impl MetadataSlots {
    pub fn new(module: &Module, numbering: &Numbering) -> Self {
        let mut slots = vec![None; module.metadata.len()];
        let is_node =
            |node: &&MetadataId| matches!(module.get_metadata(**node), Metadata::Tuple { .. } | Metadata::Debug { .. });
        numbering.metadata.iter().filter(is_node).enumerate().for_each(|(slot, node)| slots[node.index()] = Some(slot));
        Self(slots)
    }
}

impl Printer<'_> {
    pub(super) fn display_node(&self, node: Option<MetadataId>) -> impl Display {
        display_with(move |f| match node.map(|node| (self.module.get_metadata(node), self.nodes.0[node.index()])) {
            Some((Metadata::String(text), _)) => write!(f, "!{}", display_quoted(self.module.get_metadata_text(text))),
            Some((Metadata::Value(value), _)) => self.display_typed_constant(value).fmt(f),
            Some((_, Some(slot))) => write!(f, "!{slot}"),
            _ => f.write_str("null"),
        })
    }

    fn display_field(&self, field: Field) -> impl Display {
        display_with(move |f| match field {
            Field::Number(number) => number.fmt(f),
            Field::Node(node) => self.display_node(node).fmt(f),
        })
    }

    pub(super) fn write_metadata(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f)?;
        for (name, nodes) in &self.module.named_metadata {
            writeln!(f, "!{name} = !{{{}}}", display_list(nodes.iter().map(|&node| self.display_node(Some(node)))))?;
        }
        writeln!(f)?;
        for &node in &self.numbering.metadata {
            let (kind, is_distinct) = match self.module.get_metadata(node) {
                Metadata::Tuple { is_distinct, .. } => (None, is_distinct),
                Metadata::Debug { kind, is_distinct, .. } => (Some(kind), is_distinct),
                _ => continue,
            };
            write!(f, "{} = {}", self.display_node(Some(node)), if is_distinct { "distinct " } else { "" })?;
            let fields = self.module.get_metadata_fields(node);
            let field_list = display_list(fields.iter().map(|&field| self.display_field(field)));
            match kind {
                None => writeln!(f, "!{{{field_list}}}")?,
                Some(DebugKind::Expression) => writeln!(f, "!DIExpression({field_list})")?,
                Some(kind) => {
                    let named = kind.get_field_names().split(' ').zip(fields);
                    let present = named.filter(|(_, field)| !matches!(field, Field::Number(0) | Field::Node(None)));
                    writeln!(
                        f,
                        "!DI{kind:?}({})",
                        display_list(present.map(|(name, &field)| format!("{name}: {}", self.display_field(field))))
                    )?;
                }
            }
        }
        Ok(())
    }
}
