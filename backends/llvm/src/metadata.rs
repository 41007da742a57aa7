//! Metadata: strings, wrapped values, tuples and the records of debug information.

use crate::{Module, Value};
use hlslc_support::{Id, List, Pool};

pub type MetadataId = Id<Metadata>;

#[derive(Clone, Copy, Debug)]
pub enum Metadata {
    String(List<u8>),
    /// A constant or global; or, as an argument of a debug intrinsic, a value of the calling function.
    Value(Value),
    Tuple {
        operands: List<Field>,
        is_distinct: bool,
    },
    /// `fields` are the operands of the bitcode record for `kind`, excluding the leading distinct flag.
    Debug {
        kind: DebugKind,
        fields: List<Field>,
        is_distinct: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Number(u32),
    Node(Option<MetadataId>),
}

impl From<u32> for Field {
    fn from(number: u32) -> Self {
        Self::Number(number)
    }
}

impl From<MetadataId> for Field {
    fn from(node: MetadataId) -> Self {
        Self::Node(Some(node))
    }
}

/// Debug info node kinds. The discriminants are the bitcode record codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugKind {
    Location = 7,
    Subrange = 13,
    Enumerator = 14,
    BasicType = 15,
    File = 16,
    DerivedType = 17,
    CompositeType = 18,
    SubroutineType = 19,
    CompileUnit = 20,
    Subprogram = 21,
    LexicalBlock = 22,
    LexicalBlockFile = 23,
    Namespace = 24,
    TemplateTypeParameter = 25,
    TemplateValueParameter = 26,
    GlobalVariable = 27,
    LocalVariable = 28,
    Expression = 29,
    ImportedEntity = 31,
}

impl DebugKind {
    pub(crate) fn from_code(code: u64) -> Option<Self> {
        use DebugKind::*;
        #[rustfmt::skip]
        const ALL: [DebugKind; 19] = [
            Location, Subrange, Enumerator, BasicType, File, DerivedType, CompositeType, SubroutineType, CompileUnit,
            Subprogram, LexicalBlock, LexicalBlockFile, Namespace, TemplateTypeParameter, TemplateValueParameter,
            GlobalVariable, LocalVariable, Expression, ImportedEntity,
        ];
        ALL.into_iter().find(|&kind| kind as u64 == code)
    }

    /// Returns the names of the fields, separated by spaces.
    pub(crate) fn get_field_names(self) -> &'static str {
        match self {
            Self::Location => "line column scope inlinedAt",
            Self::Subrange => "count lowerBound",
            Self::BasicType => "tag name size align encoding",
            Self::File => "filename directory",
            Self::DerivedType => "tag name file line scope baseType size align offset flags extraData",
            Self::CompositeType => {
                "tag name file line scope baseType size align offset flags elements runtimeLang vtableHolder \
                 templateParams identifier"
            }
            Self::SubroutineType => "flags types",
            Self::CompileUnit => {
                "language file producer isOptimized flags runtimeVersion splitDebugFilename emissionKind enums \
                 retainedTypes subprograms globals imports dwoId"
            }
            Self::Subprogram => {
                "scope name linkageName file line type isLocal isDefinition scopeLine containingType virtuality \
                 virtualIndex flags isOptimized function templateParams declaration variables"
            }
            Self::LexicalBlock => "scope file line column",
            Self::LexicalBlockFile => "scope file discriminator",
            Self::GlobalVariable => "scope name linkageName file line type isLocal isDefinition variable declaration",
            Self::LocalVariable => "tag scope name file line type arg flags",
            Self::Enumerator => "value name",
            Self::Namespace => "scope file name line",
            Self::TemplateTypeParameter => "name type",
            Self::TemplateValueParameter => "tag name type value",
            Self::ImportedEntity => "tag scope entity line name",
            Self::Expression => "",
        }
    }

    /// Returns whether the field called `name` refers to a node, rather than being a number.
    pub(crate) fn is_node_field(self, name: &str) -> bool {
        const NUMBERS: &str = "line column count lowerBound tag size align encoding offset runtimeLang language \
            isOptimized runtimeVersion emissionKind dwoId isLocal isDefinition scopeLine virtuality virtualIndex \
            discriminator arg";
        match name {
            "" => false,
            "flags" => self == Self::CompileUnit,
            "value" => self == Self::TemplateValueParameter,
            _ => !NUMBERS.split(' ').any(|number| number == name),
        }
    }
}

/// Kinds of metadata that can be attached to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attachment {
    Precise,
    NonUniform,
    ControlFlowHints,
    Loop,
    VariableLayout,
}

impl Attachment {
    pub const NAMES: [&str; 5] =
        ["dx.precise", "dx.nonuniform", "dx.controlflow.hints", "llvm.loop", "dx.dbg.varlayout"];

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let all = [Self::Precise, Self::NonUniform, Self::ControlFlowHints, Self::Loop, Self::VariableLayout];
        all.into_iter().find(|&kind| Self::NAMES[kind as usize] == name)
    }
}

/// Source location of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: MetadataId,
    pub inlined_at: Option<MetadataId>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MetadataPools {
    text: Pool<u8>,
    fields: Pool<Field>,
    /// Cached `Metadata::Value` node of each constant, indexed by constant index.
    wrappers: Vec<Option<MetadataId>>,
}

impl Module {
    pub fn add_metadata_string(&mut self, text: &str) -> MetadataId {
        self.metadata.add(Metadata::String(self.metadata_pools.text.add(text.as_bytes())))
    }

    pub fn get_metadata_value(&mut self, value: Value) -> MetadataId {
        if !value.is_constant() {
            return self.metadata.add(Metadata::Value(value));
        }
        let wrappers = &mut self.metadata_pools.wrappers;
        wrappers.resize(self.constants.len(), None);
        *wrappers[value.index()].get_or_insert_with(|| self.metadata.add(Metadata::Value(value)))
    }

    pub fn get_metadata_i32(&mut self, number: u32) -> MetadataId {
        let value = self.get_i32(number);
        self.get_metadata_value(value)
    }

    /// Adds a non-distinct tuple. Bitcode readers unique tuples with equal operands.
    pub fn add_metadata_tuple<T: Into<Option<MetadataId>>>(
        &mut self,
        operands: impl IntoIterator<Item = T>,
    ) -> MetadataId {
        let operands = self.add_fields(operands.into_iter().map(|operand| Field::Node(operand.into())));
        self.metadata.add(Metadata::Tuple { operands, is_distinct: false })
    }

    /// Adds a distinct tuple that references itself and then `rest`, as branch and loop hints require.
    pub fn add_self_referential_tuple(&mut self, rest: &[MetadataId]) -> MetadataId {
        let nodes = [self.metadata.next_id()].into_iter().chain(rest.iter().copied());
        let operands = self.add_fields(nodes.map(|node| Field::Node(Some(node))));
        self.metadata.add(Metadata::Tuple { operands, is_distinct: true })
    }

    pub fn add_debug_node(&mut self, kind: DebugKind, is_distinct: bool, fields: &[Field]) -> MetadataId {
        let fields = self.metadata_pools.fields.add(fields);
        self.metadata.add(Metadata::Debug { kind, fields, is_distinct })
    }

    pub(crate) fn add_fields(&mut self, fields: impl Iterator<Item = Field>) -> List<Field> {
        let pool = &mut self.metadata_pools.fields;
        let mark = pool.begin_list();
        for field in fields {
            pool.push(field);
        }
        pool.finish_list(mark)
    }

    /// Sets field `index` of the tuple or debug node `node`. Used to create cyclic references.
    pub fn set_field(&mut self, node: MetadataId, index: usize, field: Field) {
        if let Metadata::Tuple { operands: list, .. } | Metadata::Debug { fields: list, .. } = self.metadata[node] {
            self.metadata_pools.fields[list][index] = field;
        }
    }

    pub fn get_metadata(&self, node: MetadataId) -> Metadata {
        self.metadata[node]
    }

    /// Returns the fields of a tuple or debug node, or an empty slice for other metadata.
    pub fn get_metadata_fields(&self, node: MetadataId) -> &[Field] {
        match self.metadata[node] {
            Metadata::Tuple { operands: list, .. } | Metadata::Debug { fields: list, .. } => {
                &self.metadata_pools.fields[list]
            }
            _ => &[],
        }
    }

    pub fn get_metadata_text(&self, text: List<u8>) -> &[u8] {
        &self.metadata_pools.text[text]
    }
}
