//! The `dx.*` metadata that describes a module's entry points, signatures and resources.

mod entry;
mod node;
mod resources;

pub use entry::{element_tag, tag};
pub use node::{port_tag, tag as node_tag};
pub use resources::tag as resource_tag;

use crate::module::DxilModule;
use hlslc_ir::Stage;
use hlslc_llvm::{self as llvm, MetadataId, TypeId, Types, Value};
use std::borrow::Cow;

pub const PRODUCER: &str = concat!("hlslc ", env!("CARGO_PKG_VERSION"));

/// The tags of the annotation of a struct member.
pub mod field_tag {
    pub const MATRIX: u32 = 2;
    pub const OFFSET: u32 = 3;
    pub const NAME: u32 = 6;
    pub const COMPONENT: u32 = 7;
    pub const USED: u32 = 9;
    pub const BIT_FIELDS: u32 = 11;
    pub const BIT_WIDTH: u32 = 12;
    pub const VECTOR_SIZE: u32 = 13;
}

/// Returns the annotation of each struct type in the named metadata `name`, such as `dx.typeAnnotations`.
pub fn index_struct_annotations<'a>(
    llvm: &'a llvm::Module,
    name: &str,
) -> hlslc_support::Map<TypeId, llvm::MetadataView<'a>> {
    let lists = llvm.iter_named_operands(name).filter(|list| list.get_operand(0).as_u32() == 0);
    lists
        .flat_map(|list| list.iter_pairs(1))
        .filter_map(|(value, annotation)| Some((value.get_type()?, annotation)))
        .collect()
}

/// An operand of a metadata tuple.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Bool(bool),
    I8(u8),
    I32(u32),
    I64(u64),
    Text(&'a str),
    Value(Value),
    Node(Option<MetadataId>),
}

macro_rules! item_from {
    ($($variant:ident($ty:ty))*) => {$(
        impl<'a> From<$ty> for Item<'a> {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

item_from!(Bool(bool) I8(u8) I32(u32) I64(u64) Text(&'a str) Value(Value) Node(Option<MetadataId>) Node(MetadataId));

/// Builds an array of [`Item`]s from values of mixed types.
macro_rules! items {
    ($($item:expr),* $(,)?) => { [$($crate::metadata::Item::from($item)),*] };
}
pub(crate) use items;

pub fn build_tuple<'a>(llvm: &mut llvm::Module, items: impl IntoIterator<Item = impl Into<Item<'a>>>) -> MetadataId {
    let node = |item| {
        let value = match item {
            Item::Text(text) => return Some(llvm.add_metadata_string(text)),
            Item::Node(node) => return node,
            Item::Bool(value) => llvm.get_i1(value),
            Item::I8(value) => llvm.get_i8(value),
            Item::I32(value) => llvm.get_i32(value),
            Item::I64(value) => llvm.get_scalar_constant(Types::I64, value),
            Item::Value(value) => value,
        };
        Some(llvm.get_metadata_value(value))
    };
    let nodes: smallvec::SmallVec<[_; 16]> = items.into_iter().map(Into::into).map(node).collect();
    llvm.add_metadata_tuple(nodes)
}

/// Builds a tuple of `items`, or returns `None` (`null`) if `items` is empty.
pub fn build_optional_tuple<'a>(llvm: &mut llvm::Module, items: &[impl Into<Item<'a>> + Copy]) -> Option<MetadataId> {
    (!items.is_empty()).then(|| build_tuple(llvm, items.iter().copied()))
}

/// A property list of alternating tags and values.
#[derive(Default)]
pub struct TagList<'a>(smallvec::SmallVec<[Item<'a>; 12]>);

impl<'a> TagList<'a> {
    pub fn add_tag(&mut self, tag: u32, value: impl Into<Item<'a>>) {
        self.0.extend([tag.into(), value.into()]);
    }

    pub fn add_optional_tag(&mut self, tag: u32, value: Option<impl Into<Item<'a>>>) {
        if let Some(value) = value {
            self.add_tag(tag, value);
        }
    }

    pub fn add_nonzero_tag(&mut self, tag: u32, value: u32) {
        if value != 0 {
            self.add_tag(tag, value);
        }
    }

    pub fn to_metadata(&self, llvm: &mut llvm::Module) -> Option<MetadataId> {
        build_optional_tuple(llvm, &self.0)
    }
}

/// Builds a tuple that contains one constant array of `numbers`.
fn build_array_tuple(llvm: &mut llvm::Module, element: llvm::TypeId, numbers: impl Iterator<Item = u32>) -> MetadataId {
    let elements: Vec<_> = numbers.map(|number| llvm.get_scalar_constant(element, number.into())).collect();
    let ty = llvm.types.get_array_type(element, elements.len() as u32);
    let array = llvm.add_constant_aggregate(ty, &elements);
    build_tuple(llvm, [array])
}

/// The source of the types and metadata that describe a module in terms of HLSL. They are built on demand, because
/// most of them are not needed for every container.
pub trait Annotator {
    /// Returns the type of the resource at `index` in [`DxilModule::resources`].
    fn get_resource_type(&mut self, llvm: &mut llvm::Module, index: usize) -> TypeId;

    /// Builds the operand of `dx.dxrPayloadAnnotations`.
    fn build_payload_annotations(&mut self, llvm: &mut llvm::Module) -> Option<MetadataId>;

    /// Builds the operands of `dx.typeAnnotations`.
    fn build_type_annotations(&mut self, llvm: &mut llvm::Module) -> Vec<MetadataId>;

    /// Adds debug locations and records to `llvm`.
    fn add_debug_info(&mut self, llvm: &mut llvm::Module, options: &crate::DebugOptions);
}

/// The metadata that the program part and the reflection part share.
pub struct SharedMetadata {
    named: Vec<(&'static str, Vec<MetadataId>)>,
    /// The function, name, signatures and properties of each entry point. A library's first record describes the
    /// library.
    entries: Vec<[Option<MetadataId>; 4]>,
}

impl SharedMetadata {
    pub fn new(module: &DxilModule, llvm: &mut llvm::Module, annotator: &mut dyn Annotator) -> Self {
        let minor = u32::from(module.minor_version);
        let validator_version =
            if module.is_link_only { [0_u32, 0] } else { [1, module.get_validator_minor_version().into()] };
        let mut named = vec![
            ("llvm.ident", vec![build_tuple(llvm, [PRODUCER])]),
            ("dx.version", vec![build_tuple(llvm, [1, minor])]),
            ("dx.valver", vec![build_tuple(llvm, validator_version)]),
            (
                "dx.shaderModel",
                vec![build_tuple(
                    llvm,
                    items![get_profile_prefix(module.stage), 6u32, module.get_profile_minor_version()],
                )],
            ),
        ];
        if let Some(dependencies) =
            module.dependencies.as_ref().filter(|dependencies| dependencies.serialize_words().any(|word| word != 0))
        {
            named.push(("dx.viewIdState", vec![build_array_tuple(llvm, Types::I32, dependencies.serialize_words())]));
        }
        if let Some(payloads) = annotator.build_payload_annotations(llvm) {
            named.push(("dx.dxrPayloadAnnotations", vec![payloads]));
        }
        Self { named, entries: entry::build_entry_records(module, llvm) }
    }

    /// Builds the module's named metadata. With `for_reflection`, includes resource names and buffer layouts.
    pub fn build_named_metadata(
        &self,
        module: &DxilModule,
        llvm: &mut llvm::Module,
        annotator: &mut dyn Annotator,
        for_reflection: bool,
    ) -> Vec<(Cow<'static, str>, Vec<MetadataId>)> {
        let mut named = self.named.clone();
        let mut resources =
            resources::build_resource_lists(module, llvm, annotator, for_reflection || module.is_library());
        named.extend(resources.map(|resources| ("dx.resources", vec![resources])));
        if for_reflection {
            named.push(("dx.typeAnnotations", annotator.build_type_annotations(llvm)));
            named.push(("dx.counters", vec![build_tuple(llvm, items!["insts", module.instruction_count])]));
        }
        let entry = |&[function, name, signatures, properties]: &[_; 4]| {
            llvm.add_metadata_tuple([function, name, signatures, resources.take(), properties])
        };
        named.push(("dx.entryPoints", self.entries.iter().map(entry).collect()));
        named.into_iter().filter(|(_, nodes)| !nodes.is_empty()).map(|(name, nodes)| (name.into(), nodes)).collect()
    }
}

/// Returns the profile prefix of `stage`, such as `ps`.
pub fn get_profile_prefix(stage: Stage) -> &'static str {
    match stage {
        Stage::Mesh => "ms",
        Stage::Amplification => "as",
        _ => ["ps", "vs", "gs", "hs", "ds", "cs"].get(stage as usize).unwrap_or(&"lib"),
    }
}
