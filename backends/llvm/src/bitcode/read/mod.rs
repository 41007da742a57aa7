//! Reads LLVM 3.7 bitcode. Every index and operand type is checked, so that damaged input is an error.
//!
//! What [`Module`] cannot represent and does not affect the semantics is dropped: the names of local values, parameter
//! attributes, and instruction metadata other than an [`Attachment`].

mod constants;
mod function;
mod instruction;
mod metadata;
mod stream;
mod types;

use super::block;
use crate::{
    Attachment, Attributes, Contents, FunctionId, GlobalId, Linkage, Module, StringAttribute, Type, TypeId, Value,
};
use hlslc_support::Map;
use std::collections::VecDeque;
use std::fmt;
use stream::{BitstreamReader, BlockScope, Entry, EntryLocation};

/// The reason why bitcode cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ErrorKind {
    Truncated,
    /// The named construct is invalid.
    Malformed(&'static str),
    /// A kind of record, and a code of that kind that DXIL does not use.
    Unsupported(&'static str, u64),
    /// `index` is not less than `length`, the size of the table that `construct` refers to.
    IndexOutOfRange {
        construct: &'static str,
        index: u64,
        length: usize,
    },
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Truncated => f.write_str("unexpected end of bitcode"),
            Self::Malformed(construct) => write!(f, "invalid {construct} in bitcode"),
            Self::Unsupported(kind, code) => write!(f, "unsupported {kind} code {code} in bitcode"),
            Self::IndexOutOfRange { construct, index, length } => {
                write!(f, "invalid {construct} in bitcode: expected a value less than {length}, found {index}")
            }
        }
    }
}

/// An error in bitcode, and its location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadError {
    kind: ErrorKind,
    /// `None` if the error is in the bitcode header.
    location: Option<EntryLocation>,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        let Some(EntryLocation { block_id, record_code, bit_offset }) = self.location else { return Ok(()) };
        write!(f, " at bit offset {bit_offset} (block ID {block_id}")?;
        if let Some(code) = record_code {
            write!(f, ", record code {code}")?;
        }
        f.write_str(")")
    }
}

impl std::error::Error for ReadError {}

type Result<T> = std::result::Result<T, ErrorKind>;

/// Returns an error about `construct` unless `condition` is true.
fn require(condition: bool, construct: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(ErrorKind::Malformed(construct)) }
}

/// Returns the element of `table` at the untrusted `index`.
fn get_entry<T: Copy>(table: &[T], index: u64, construct: &'static str) -> Result<T> {
    let entry = usize::try_from(index).ok().and_then(|index| table.get(index).copied());
    entry.ok_or(ErrorKind::IndexOutOfRange { construct, index, length: table.len() })
}

fn decode_string(operands: &[u64]) -> String {
    String::from_utf8_lossy(&operands.iter().map(|&byte| byte as u8).collect::<Vec<_>>()).into_owned()
}

fn decode_signed(encoded: u64) -> u64 {
    match encoded {
        1 => 1 << 63,
        _ if encoded & 1 == 0 => encoded >> 1,
        _ => (encoded >> 1).wrapping_neg(),
    }
}

/// Decodes `log2(bytes) + 1`. Alignments above 128 bytes are reduced to 128.
fn decode_alignment(encoded: u64) -> u8 {
    encoded.checked_sub(1).map_or(0, |log| 1 << log.min(7))
}

fn decode_linkage(code: u64) -> Result<Linkage> {
    match code {
        0 => Ok(Linkage::External),
        2 => Ok(Linkage::Appending),
        3 => Ok(Linkage::Internal),
        9 => Ok(Linkage::Private),
        11 | 19 => Ok(Linkage::LinkOnceOdr),
        _ => Err(ErrorKind::Unsupported("linkage", code)),
    }
}

/// The function attributes of an attribute group.
type AttributeGroup = (Attributes, Vec<StringAttribute>);

struct Reader<'a> {
    stream: BitstreamReader<'a>,
    module: Module,
    /// The tables that records refer to by index.
    types: Vec<TypeId>,
    values: Vec<Value>,
    attribute_groups: Map<u64, AttributeGroup>,
    /// The group of function attributes in each attribute list.
    attribute_lists: Vec<Option<u64>>,
    attachment_kinds: Map<u64, Attachment>,
    /// The number of module-level metadata nodes. Their IDs equal their numbers in the bitcode.
    metadata_count: usize,
    /// The expanded size and nesting depth of each aggregate or expression constant.
    constant_sizes: Map<Value, types::TreeSize>,
    initializers: Vec<(GlobalId, u64)>,
    /// The functions whose bodies have not been read yet, in order.
    pending_definitions: VecDeque<FunctionId>,
}

impl Module {
    /// Reads a module. With [`Contents::Declarations`], function bodies are skipped.
    pub fn read_bitcode(bitcode: &[u8], contents: Contents) -> std::result::Result<Self, ReadError> {
        let (stream, scope) = BitstreamReader::open(bitcode).map_err(|kind| ReadError { kind, location: None })?;
        let mut reader = Reader {
            stream,
            module: Module::new(false),
            types: Vec::new(),
            values: Vec::new(),
            attribute_groups: Map::default(),
            attribute_lists: Vec::new(),
            attachment_kinds: Map::default(),
            metadata_count: 0,
            constant_sizes: Map::default(),
            initializers: Vec::new(),
            pending_definitions: VecDeque::new(),
        };
        match reader.read_module(scope, contents) {
            Ok(()) => Ok(reader.module),
            Err(kind) => Err(ReadError { kind, location: Some(reader.stream.location) }),
        }
    }
}

impl Reader<'_> {
    fn read_module(&mut self, mut scope: BlockScope, contents: Contents) -> Result<()> {
        require(scope.id() == block::MODULE, "top-level block")?;
        let mut operands = Vec::new();
        while let Some(entry) = self.stream.read_entry(&mut scope, &mut operands)? {
            match entry {
                Entry::Record(code) => self.read_module_record(code, &operands)?,
                Entry::Block(nested) => self.read_module_block(nested, contents)?,
            }
        }
        self.finish_module()
    }

    /// Calls `read` with the code and operands of each record of `scope`. Nested blocks are skipped.
    fn read_records(
        &mut self,
        mut scope: BlockScope,
        mut read: impl FnMut(&mut Self, u64, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let mut operands = Vec::new();
        while let Some(entry) = self.stream.read_entry(&mut scope, &mut operands)? {
            match entry {
                Entry::Record(code) => read(self, code, &operands)?,
                Entry::Block(nested) => self.stream.skip_block(nested),
            }
        }
        Ok(())
    }

    fn get_type(&self, index: u64) -> Result<TypeId> {
        get_entry(&self.types, index, "type index")
    }

    /// Returns the type at `index`, which must be one that a value can have.
    fn get_value_type(&self, index: u64) -> Result<TypeId> {
        let ty = self.get_type(index)?;
        let is_value_type =
            !matches!(self.module.types[ty], Type::Void | Type::Label | Type::Metadata | Type::Function { .. });
        require(is_value_type, "value type").map(|()| ty)
    }

    fn get_value(&self, index: u64) -> Result<Value> {
        get_entry(&self.values, index, "value index")
    }

    fn read_module_block(&mut self, scope: BlockScope, contents: Contents) -> Result<()> {
        match scope.id() {
            block::ATTRIBUTE_GROUPS => self.read_records(scope, Self::read_attribute_group),
            block::ATTRIBUTES => self.read_records(scope, |this, _, groups| {
                let group = groups.iter().copied().find(|group| this.attribute_groups.contains_key(group));
                this.attribute_lists.push(group);
                Ok(())
            }),
            block::TYPES => self.read_types(scope),
            block::CONSTANTS => self.read_constants(scope),
            block::METADATA => self.read_metadata(scope),
            block::SYMBOLS => self.read_records(scope, Self::read_symbol),
            block::FUNCTION => {
                let function = self.pending_definitions.pop_front().ok_or(ErrorKind::Malformed("function block"))?;
                if contents == Contents::Declarations {
                    self.stream.skip_block(scope);
                    return Ok(());
                }
                self.read_function(function, scope)
            }
            _ => {
                self.stream.skip_block(scope);
                Ok(())
            }
        }
    }

    fn read_module_record(&mut self, code: u64, operands: &[u64]) -> Result<()> {
        match (code, operands) {
            (1, _) => require(operands == [1], "module version")?,
            (3, _) => self.module.native_16_bit = decode_string(operands).contains("-i16:16"),
            (7, &[ty, flags, initializer, linkage, alignment, ..]) => {
                const EXPLICIT_TYPE: u64 = 2;
                let ty = self.get_value_type(ty)?;
                let (ty, space) = match self.module.types[ty] {
                    Type::Pointer { pointee, space } if flags & EXPLICIT_TYPE == 0 => (pointee, space),
                    _ => (ty, (flags >> 2) as u8),
                };
                let id = self.module.add_global("", ty, space);
                let global = &mut self.module.globals[id];
                global.is_constant = flags & 1 != 0;
                global.linkage = decode_linkage(linkage)?;
                global.alignment = decode_alignment(alignment);
                self.initializers.extend(initializer.checked_sub(1).map(|index| (id, index)));
                self.values.push(id.into());
            }
            (8, &[ty, _, is_declaration, linkage, attributes, ..]) => {
                let ty = self.module.types.get_element_type(self.get_type(ty)?);
                let Type::Function { result, parameters } = self.module.types[ty].clone() else {
                    return Err(ErrorKind::Malformed("function type"));
                };
                let group = match attributes.checked_sub(1) {
                    Some(index) => get_entry(&self.attribute_lists, index, "attribute list index")?,
                    None => None,
                };
                let (attributes, string_attributes) =
                    group.map(|group| self.attribute_groups[&group].clone()).unwrap_or_default();
                let id = self.module.add_function("", result, &parameters, attributes);
                self.module.functions[id].linkage = decode_linkage(linkage)?;
                self.module.functions[id].string_attributes = string_attributes;
                if is_declaration == 0 {
                    self.pending_definitions.push_back(id);
                }
                self.values.push(id.into());
            }
            (7 | 8, _) => return Err(ErrorKind::Malformed("global value")),
            // Aliases.
            (9 | 14, _) => return Err(ErrorKind::Unsupported("module record", code)),
            _ => {}
        }
        Ok(())
    }

    fn read_attribute_group(&mut self, _code: u64, operands: &[u64]) -> Result<()> {
        const FUNCTION_INDEX: u64 = u32::MAX as u64;
        let &[id, FUNCTION_INDEX, ref attributes @ ..] = operands else { return Ok(()) };
        let mut group = AttributeGroup::default();
        let mut rest = attributes.iter().copied();
        while let Some(kind) = rest.next() {
            let mut read_string = || decode_string(&rest.by_ref().take_while(|&byte| byte != 0).collect::<Vec<_>>());
            match kind {
                0 => {
                    group.0 |=
                        Attributes::from_bits_truncate(rest.next().filter(|&bit| bit < 32).map_or(0, |bit| 1 << bit))
                }
                // An attribute with an integer argument.
                1 => _ = rest.nth(1),
                3 => group.1.push((read_string().into(), "".into())),
                4 => group.1.push((read_string().into(), read_string().into())),
                _ => return Err(ErrorKind::Unsupported("attribute", kind)),
            }
        }
        self.attribute_groups.insert(id, group);
        Ok(())
    }

    fn read_symbol(&mut self, _code: u64, operands: &[u64]) -> Result<()> {
        let (&index, name) = operands.split_first().ok_or(ErrorKind::Malformed("symbol"))?;
        let value = self.get_value(index)?;
        match (value.as_global(), value.as_function()) {
            (Some(global), _) => self.module.globals[global].name = decode_string(name),
            (_, Some(function)) => self.module.functions[function].name = decode_string(name),
            _ => return Err(ErrorKind::Malformed("symbol")),
        }
        Ok(())
    }

    fn finish_module(&mut self) -> Result<()> {
        require(self.pending_definitions.is_empty(), "function definition")?;
        for &(global, index) in &self.initializers {
            let initializer = self.get_value(index)?;
            require(self.module.get_value_type(initializer) == self.module.globals[global].ty, "initializer")?;
            self.module.globals[global].initializer = Some(initializer);
        }
        Ok(())
    }
}
