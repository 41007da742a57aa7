//! The output of the SPIR-V backend.

use crate::Slot;

/// A SPIR-V module with its assigned bindings and locations.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The SPIR-V module.
    pub words: Vec<u32>,
    /// Every declared resource that takes a descriptor, used or not, in declaration order.
    pub bindings: Vec<Binding>,
    /// Every stage input and output that has a location.
    pub locations: Vec<Location>,
}

impl Output {
    /// Returns the module in the byte format of a `.spv` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

/// The descriptor binding of a resource.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// The index of the resource among the IR module's globals.
    pub global: usize,
    pub slot: Slot,
    /// The slot of the structured buffer's counter, if it has a counter.
    pub counter: Option<Slot>,
    /// Whether the shader uses the resource.
    pub used: bool,
    /// The image format, if known, in the spelling of `[[vk::image_format]]`.
    pub format: Option<&'static str>,
}

/// The location of a stage input or output.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The index of the variable among the IR module's globals.
    pub global: usize,
    pub location: u32,
    pub component: u32,
}
