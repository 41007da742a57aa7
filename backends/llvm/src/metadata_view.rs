//! Navigation of metadata that may not have the expected structure.

use crate::{Field, Metadata, MetadataId, Module, TypeId, Value};

/// An optional metadata node. Accessors return an empty value or 0 if the node is missing or has a different kind.
#[derive(Clone, Copy)]
pub struct MetadataView<'a> {
    module: &'a Module,
    id: Option<MetadataId>,
}

impl Module {
    /// Returns the operands of the named metadata `name`, such as `dx.resources`.
    pub fn iter_named_operands<'a>(&'a self, name: &str) -> impl Iterator<Item = MetadataView<'a>> + use<'a> {
        let entry = self.named_metadata.iter().find(|(candidate, _)| candidate == name);
        entry.into_iter().flat_map(|(_, nodes)| nodes).map(|&id| MetadataView { module: self, id: Some(id) })
    }

    pub fn get_first_named_operand(&self, name: &str) -> MetadataView<'_> {
        self.iter_named_operands(name).next().unwrap_or(MetadataView { module: self, id: None })
    }
}

impl<'a> MetadataView<'a> {
    pub fn id(self) -> Option<MetadataId> {
        self.id
    }

    /// Returns `None` if the node is missing.
    pub fn to_option(self) -> Option<Self> {
        self.id.map(|_| self)
    }

    fn get_fields(self) -> &'a [Field] {
        self.id.map_or(&[], |id| self.module.get_metadata_fields(id))
    }

    pub fn get_operand(self, index: usize) -> Self {
        let id = if let Some(&Field::Node(id)) = self.get_fields().get(index) { id } else { None };
        Self { id, ..self }
    }

    pub fn iter_operands(self) -> impl Iterator<Item = Self> {
        (0..self.get_fields().len()).map(move |index| self.get_operand(index))
    }

    /// Iterates over consecutive operand pairs, beginning at index `start`.
    pub fn iter_pairs(self, start: usize) -> impl Iterator<Item = (Self, Self)> {
        (start..self.get_fields().len())
            .step_by(2)
            .map(move |index| (self.get_operand(index), self.get_operand(index + 1)))
    }

    /// Returns the value for `tag` in a list of tag-value pairs.
    pub fn find_tag(self, tag: u32) -> Self {
        self.iter_pairs(0).find(|pair| pair.0.as_u32() == tag).map_or(Self { id: None, ..self }, |pair| pair.1)
    }

    pub fn as_value(self) -> Option<Value> {
        if let Metadata::Value(value) = self.module.get_metadata(self.id?) { Some(value) } else { None }
    }

    /// Returns the type of the wrapped value.
    pub fn get_type(self) -> Option<TypeId> {
        self.as_value().map(|value| self.module.get_value_type(value))
    }

    pub fn as_u64(self) -> u64 {
        self.as_value().and_then(|value| self.module.get_constant_bits(value)).unwrap_or(0)
    }

    pub fn as_u32(self) -> u32 {
        self.as_u64() as u32
    }

    /// Returns the first `N` operands as integers.
    pub fn to_u32_array<const N: usize>(self) -> [u32; N] {
        std::array::from_fn(|index| self.get_operand(index).as_u32())
    }

    pub fn as_str(self) -> &'a str {
        match self.id.map(|id| self.module.get_metadata(id)) {
            Some(Metadata::String(text)) => str::from_utf8(self.module.get_metadata_text(text)).unwrap_or_default(),
            _ => "",
        }
    }
}
