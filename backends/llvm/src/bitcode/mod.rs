//! Writes a module as LLVM 3.7 bitcode, which `read` reads. Record codes and layouts are those of that version's
//! `LLVMBitCodes.h`.

mod function;
mod read;
mod stream;

pub use read::ReadError;

use crate::numbering::{Numbering, is_data_array};
use crate::{Attachment, Constant, Contents, DebugKind, Field, Metadata, MetadataId, Module, Type, TypeId, Value};
use stream::BitstreamWriter;

mod block {
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTES: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const SYMBOLS: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
}

const METADATA_VALUE: u32 = 2;
/// First custom metadata kind ID. Lower IDs are reserved by LLVM.
const FIRST_ATTACHMENT: u32 = 16;

impl Module {
    /// Appends the module's bitcode to `bytes`. The appended size is a multiple of 4 bytes.
    pub fn write_bitcode(&self, contents: Contents, bytes: &mut Vec<u8>) {
        let numbering = Numbering::new(self, contents);
        Writer { module: self, numbering, stream: BitstreamWriter::new(bytes), record: Vec::with_capacity(32) }
            .write_module();
    }
}

struct Writer<'a> {
    module: &'a Module,
    numbering: Numbering<'a>,
    stream: BitstreamWriter<'a>,
    /// Operands of the record under construction.
    record: Vec<u64>,
}

fn encode_type(ty: TypeId) -> u64 {
    ty.index() as u64
}

/// Encodes an alignment as `log2(bytes) + 1`, or 0 if `bytes` is 0.
fn encode_alignment(bytes: u8) -> u64 {
    bytes.checked_ilog2().map_or(0, |log| log + 1).into()
}

/// Encodes `value` as its magnitude shifted left by 1, with the sign in bit 0.
fn encode_signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

impl Writer<'_> {
    #[inline]
    fn flush_record(&mut self, code: u32) {
        self.stream.write_record(code, &self.record);
        self.record.clear();
    }

    fn write_block(&mut self, id: u32, write: impl FnOnce(&mut Self)) {
        let block = self.stream.enter_block(id);
        write(self);
        self.stream.exit_block(block);
    }

    fn write_module(&mut self) {
        const VERSION: u32 = 1;
        const TRIPLE: u32 = 2;
        const DATA_LAYOUT: u32 = 3;
        self.write_block(block::MODULE, |this| {
            this.stream.write_record(VERSION, &[1u32]);
            if !this.numbering.attribute_sets.is_empty() {
                this.write_block(block::ATTRIBUTE_GROUPS, Self::write_attribute_groups);
                this.write_block(block::ATTRIBUTES, Self::write_attribute_lists);
            }
            this.write_block(block::TYPES, Self::write_types);
            this.stream.write_record(TRIPLE, Module::TRIPLE.as_bytes());
            this.stream.write_record(DATA_LAYOUT, this.module.get_data_layout().as_bytes());
            this.write_declarations();
            let constants = std::mem::take(&mut this.numbering.constants);
            this.write_constants(&constants);
            this.numbering.constants = constants;
            this.write_block(block::METADATA, Self::write_metadata);
            this.write_block(block::METADATA, Self::write_attachment_kinds);
            this.write_block(block::SYMBOLS, Self::write_symbol_table);
            for index in 0..this.numbering.functions.len() {
                if let Some(body) = this.numbering.get_body(this.numbering.functions[index]) {
                    this.write_block(block::FUNCTION, |this| this.write_function(body));
                }
            }
        });
    }

    fn write_attribute_groups(&mut self) {
        const GROUP: u32 = 3;
        const FUNCTION_INDEX: u64 = u32::MAX as u64;
        for index in 0..self.numbering.attribute_sets.len() {
            let function = self.numbering.attribute_sets[index];
            self.record.extend([index as u64 + 1, FUNCTION_INDEX]);
            self.record.extend(function.attributes.iter().flat_map(|flag| [0, flag.bits().ilog2().into()]));
            for (key, value) in &function.string_attributes {
                self.record.push(if value.is_empty() { 3 } else { 4 });
                for text in [key, value].into_iter().filter(|text| !text.is_empty()) {
                    self.record.extend(text.bytes().chain([0]).map(u64::from));
                }
            }
            self.flush_record(GROUP);
        }
    }

    fn write_attribute_lists(&mut self) {
        const LIST: u32 = 2;
        (1..=self.numbering.attribute_sets.len() as u32).for_each(|group| self.stream.write_record(LIST, &[group]));
    }

    fn write_types(&mut self) {
        const COUNT: u32 = 1;
        const STRUCT_NAME: u32 = 19;
        let types = self.module.types.as_slice();
        self.stream.define_text_abbreviation(false);
        self.stream.write_record(COUNT, &[types.len() as u32]);
        for ty in types {
            let (code, operands, members): (u32, &[u64], &[TypeId]) = match *ty {
                Type::Void => (2, &[], &[]),
                Type::Float(16) => (10, &[], &[]),
                Type::Float(32) => (3, &[], &[]),
                Type::Float(_) => (4, &[], &[]),
                Type::Label => (5, &[], &[]),
                Type::Metadata => (16, &[], &[]),
                Type::Int(width) => (7, &[width.into()], &[]),
                Type::Pointer { pointee, space } => (8, &[encode_type(pointee), space.into()], &[]),
                Type::Array { element, length } => (11, &[length.into()], &[element]),
                Type::Vector { element, length } => (12, &[length.into()], &[element]),
                Type::Struct { ref name, ref fields } if name.is_empty() => (18, &[0], fields),
                Type::Struct { ref name, ref fields } => {
                    self.stream.write_text_record(STRUCT_NAME, None, name.as_bytes());
                    (20, &[0], fields)
                }
                Type::Function { result, ref parameters } => (21, &[0, encode_type(result)], parameters),
            };
            self.record.extend(operands.iter().copied().chain(members.iter().map(|&member| encode_type(member))));
            self.flush_record(code);
        }
    }

    fn write_declarations(&mut self) {
        const GLOBAL: u32 = 7;
        const FUNCTION: u32 = 8;
        const EXPLICIT_TYPE: u64 = 2;
        let Self { module, numbering, stream, .. } = self;
        for global in numbering.globals.iter().map(|&id| &module.globals[id]) {
            let space = module.types.get_address_space(global.pointer_type);
            let flags = u64::from(space) << 2 | EXPLICIT_TYPE | u64::from(global.is_constant);
            let initializer = global.initializer.map_or(0, |value| numbering.get_number(value) + 1).into();
            let alignment = encode_alignment(global.alignment);
            stream.write_record(
                GLOBAL,
                &[encode_type(global.ty), flags, initializer, global.linkage as u64, alignment, 0],
            );
        }
        for &id in &numbering.functions {
            let function = &module.functions[id];
            let is_declaration = numbering.get_body(id).is_none();
            let linkage = if is_declaration { 0 } else { function.linkage as u64 };
            let attributes = numbering.find_attribute_set(function).map_or(0, |set| set as u64 + 1);
            let mut record = [0; 15];
            record[..5].copy_from_slice(&[encode_type(function.ty), 0, is_declaration.into(), linkage, attributes]);
            stream.write_record(FUNCTION, &record);
        }
    }

    fn write_constants(&mut self, constants: &[Value]) {
        const SET_TYPE: u32 = 1;
        let block = self.stream.enter_block(block::CONSTANTS);
        let mut current_type = None;
        for &value in constants {
            let ty = self.module.get_value_type(value);
            if current_type.replace(ty) != Some(ty) {
                self.stream.write_record(SET_TYPE, &[encode_type(ty)]);
            }
            let code = self.encode_constant(value);
            self.flush_record(code);
        }
        self.stream.exit_block(block);
    }

    /// Appends the operands of constant `value` to `self.record` and returns the record code.
    fn encode_constant(&mut self, value: Value) -> u32 {
        let Self { module, numbering, record, .. } = self;
        let (ty, constant) = module.constants[value.index()];
        let operands = module.get_constant_operands(value);
        let typed_operands = operands
            .iter()
            .flat_map(|&operand| [encode_type(module.get_value_type(operand)), numbering.get_number(operand).into()]);
        match (constant, &module.types[ty]) {
            (Constant::Null | Constant::Scalar(0), _) => 2,
            (Constant::Undef, _) => 3,
            (Constant::Scalar(bits), &Type::Int(width)) => {
                record.push(encode_signed((bits << (64 - width)) as i64 >> (64 - width)));
                4
            }
            (Constant::Scalar(bits), _) => {
                record.push(bits);
                6
            }
            (Constant::Aggregate(_), _) if is_data_array(module, value) => {
                record.extend(operands.iter().filter_map(|&operand| module.get_constant_bits(operand)));
                22
            }
            (Constant::Aggregate(_), _) => {
                record.extend(operands.iter().map(|&operand| u64::from(numbering.get_number(operand))));
                7
            }
            (Constant::Cast(op, _), _) => {
                record.extend([op as u64].into_iter().chain(typed_operands));
                11
            }
            (Constant::ElementPointer(_), _) => {
                record.extend(
                    [encode_type(module.types.get_element_type(module.get_value_type(operands[0])))]
                        .into_iter()
                        .chain(typed_operands),
                );
                20
            }
        }
    }

    /// Encodes `node` as its number plus 1, or 0 for `None`.
    fn encode_optional_node(&self, node: Option<MetadataId>) -> u64 {
        node.map_or(0, |node| self.numbering.get_number(node) + 1).into()
    }

    fn write_metadata(&mut self) {
        const STRING: u32 = 1;
        const TUPLE: u32 = 3;
        const NAME: u32 = 4;
        const DISTINCT_TUPLE: u32 = 5;
        const NAMED_TUPLE: u32 = 10;
        let module = self.module;
        self.stream.define_text_abbreviation(false);
        for index in 0..self.numbering.metadata.len() {
            let node = self.numbering.metadata[index];
            let code = match module.get_metadata(node) {
                Metadata::String(text) => {
                    self.stream.write_text_record(STRING, None, module.get_metadata_text(text));
                    continue;
                }
                Metadata::Value(value) => {
                    self.record
                        .extend([encode_type(module.get_value_type(value)), self.numbering.get_number(value).into()]);
                    METADATA_VALUE
                }
                Metadata::Tuple { is_distinct: true, .. } => DISTINCT_TUPLE,
                Metadata::Tuple { .. } => TUPLE,
                Metadata::Debug { kind, is_distinct, .. } => {
                    self.record.push(is_distinct.into());
                    kind as u32
                }
            };
            for &field in module.get_metadata_fields(node) {
                self.record.push(match field {
                    Field::Number(number) => number.into(),
                    Field::Node(node) => self.encode_optional_node(node),
                });
            }
            if code == DebugKind::Location as u32 {
                // The scope of a `DILocation` is mandatory, so its number is encoded without the offset of 1.
                self.record[3] -= 1;
            }
            self.flush_record(code);
        }
        for (name, nodes) in &module.named_metadata {
            self.stream.write_text_record(NAME, None, name.as_bytes());
            self.record.extend(nodes.iter().map(|&node| u64::from(self.numbering.get_number(node))));
            self.flush_record(NAMED_TUPLE);
        }
    }

    fn write_attachment_kinds(&mut self) {
        const KIND: u32 = 6;
        self.stream.define_text_abbreviation(true);
        for (number, name) in (FIRST_ATTACHMENT..).zip(Attachment::NAMES) {
            self.stream.write_text_record(KIND, Some(number), name.as_bytes());
        }
    }

    fn write_symbol_table(&mut self) {
        const ENTRY: u32 = 1;
        let Self { module, numbering, stream, .. } = self;
        stream.define_text_abbreviation(true);
        let globals = numbering.globals.iter().map(|&id| &module.globals[id].name);
        let names = globals.chain(numbering.functions.iter().map(|&id| &module.functions[id].name));
        for (number, name) in (0..).zip(names).filter(|(_, name)| !name.is_empty()) {
            stream.write_text_record(ENTRY, Some(number), name.as_bytes());
        }
    }
}
