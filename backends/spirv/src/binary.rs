//! A SPIR-V module as words: one buffer for each section, with types and constants interned.

use hlslc_support::Map;
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op, StorageClass};
use smallvec::SmallVec;

/// A result ID. Zero means no ID.
pub type Id = u32;
pub type Words = SmallVec<[u32; 8]>;

/// The maximum word count of an instruction.
const MAX_WORDS: usize = 0xffff;
/// The maximum length in bytes of a string that fits in an instruction with a few other operands.
pub const MAX_STRING_BYTES: usize = (MAX_WORDS - 8) * 4;

/// Encodes `string` as the words of a literal string operand.
pub fn encode_string(string: &str) -> Words {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    let bytes = string.as_bytes();
    let bytes = &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())];
    let mut words: Words = bytes.chunks(4).map(word).collect();
    if bytes.len().is_multiple_of(4) {
        words.push(0);
    }
    words
}

#[derive(Default)]
pub struct Section {
    pub words: Vec<u32>,
    /// Whether any instruction exceeded `MAX_WORDS`.
    overflowed: bool,
}

impl Section {
    #[inline]
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.push_raw(op as u32, operands, &[]);
    }

    #[inline]
    pub fn push_parts(&mut self, op: Op, head: &[u32], tail: &[u32]) {
        self.push_raw(op as u32, head, tail);
    }

    #[inline]
    pub fn push_raw(&mut self, opcode: u32, head: &[u32], tail: &[u32]) {
        let count = 1 + head.len() + tail.len();
        self.overflowed |= count > MAX_WORDS;
        self.words.reserve(count);
        self.words.push((count as u32) << 16 | opcode & 0xffff);
        self.words.extend_from_slice(head);
        self.words.extend_from_slice(tail);
    }

    /// Removes each instruction that equals an earlier one.
    fn remove_duplicates(&mut self) {
        let words = std::mem::take(&mut self.words);
        let mut seen = hlslc_support::Set::default();
        let mut remaining = &words[..];
        while let Some(&first_word) = remaining.first() {
            let (instruction, rest) = remaining.split_at(first_word as usize >> 16);
            if seen.insert(instruction) {
                self.words.extend_from_slice(instruction);
            }
            remaining = rest;
        }
    }

    /// Moves the instructions of `other` to the end of this section.
    pub fn append(&mut self, other: &mut Section) {
        self.overflowed |= other.overflowed;
        self.words.append(&mut other.words);
    }
}

#[derive(Default)]
pub struct Binary {
    last_id: Id,
    /// Capabilities and extensions.
    pub features: Section,
    imports: Section,
    pub memory_model: Section,
    pub entry_points: Section,
    pub modes: Section,
    /// Strings and source text.
    pub sources: Section,
    names: Section,
    pub processes: Section,
    pub decorations: Section,
    /// Whether the source spells out a decoration, which may repeat an implicit one.
    pub has_inline_decorations: bool,
    /// Types, constants and global variables.
    pub globals: Section,
    pub functions: Section,
    interned: Map<Words, Id>,
}

impl Binary {
    #[inline]
    pub fn allocate_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn get_id_bound(&self) -> u32 {
        self.last_id + 1
    }

    /// Returns the ID for the key formed by `head` and `operands`, and whether the ID is newly allocated.
    fn intern(&mut self, head: [u32; 2], operands: &[u32]) -> (Id, bool) {
        let mut key = Words::from_slice(&head);
        key.extend_from_slice(operands);
        let id = *self.interned.entry(key).or_insert(self.last_id + 1);
        let is_new = id > self.last_id;
        self.last_id += u32::from(is_new);
        (id, is_new)
    }

    pub fn intern_type(&mut self, op: Op, operands: &[u32]) -> Id {
        self.intern_strided_type(op as u32, operands, None)
    }

    /// Interns a type. Types that differ only in their `ArrayStride` get distinct IDs.
    pub fn intern_strided_type(&mut self, opcode: u32, operands: &[u32], stride: Option<u32>) -> Id {
        let (id, is_new) = self.intern([opcode, stride.unwrap_or(0)], operands);
        if is_new {
            self.globals.push_raw(opcode, &[id], operands);
            if let Some(stride) = stride {
                self.decorate(id, Decoration::ArrayStride, &[stride]);
            }
        }
        id
    }

    pub fn intern_pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.intern_type(Op::TypePointer, &[class as u32, pointee])
    }

    /// Interns a constant, or another module-scope instruction that is identified by its operands.
    pub fn intern_constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let (id, is_new) = self.intern([op as u32, ty], operands);
        if is_new {
            self.globals.push_parts(op, &[ty, id], operands);
        }
        id
    }

    pub fn intern_string(&mut self, string: &str) -> Id {
        let words = encode_string(string);
        let (id, is_new) = self.intern([Op::String as u32, 0], &words);
        if is_new {
            self.sources.push_parts(Op::String, &[id], &words);
        }
        id
    }

    /// Imports the extended instruction set `name`.
    pub fn import_instruction_set(&mut self, name: &str) -> Id {
        let words = encode_string(name);
        let (id, is_new) = self.intern([Op::ExtInstImport as u32, 0], &words);
        if is_new {
            self.imports.push_parts(Op::ExtInstImport, &[id], &words);
        }
        id
    }

    pub fn set_name(&mut self, target: Id, name: &str) {
        if !name.is_empty() {
            self.names.push_parts(Op::Name, &[target], &encode_string(name));
        }
    }

    pub fn set_member_name(&mut self, target: Id, member: u32, name: &str) {
        if !name.is_empty() {
            self.names.push_parts(Op::MemberName, &[target, member], &encode_string(name));
        }
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.push_parts(Op::Decorate, &[target, decoration as u32], operands);
    }

    pub fn decorate_member(&mut self, target: Id, member: u32, decoration: Decoration, operands: &[u32]) {
        self.decorations.push_parts(Op::MemberDecorate, &[target, member, decoration as u32], operands);
    }

    /// Returns the words of a SPIR-V 1.`minor_version` module, or `None` if an instruction exceeds `MAX_WORDS`.
    pub fn into_words(mut self, minor_version: u32) -> Option<Vec<u32>> {
        if self.has_inline_decorations && !self.decorations.overflowed {
            self.decorations.remove_duplicates();
        }
        let sections = [
            &self.features,
            &self.imports,
            &self.memory_model,
            &self.entry_points,
            &self.modes,
            &self.sources,
            &self.names,
            &self.processes,
            &self.decorations,
            &self.globals,
            &self.functions,
        ];
        let mut words = Vec::with_capacity(5 + sections.iter().map(|section| section.words.len()).sum::<usize>());
        words.extend([MAGIC_NUMBER, 1 << 16 | minor_version << 8, 0, self.get_id_bound(), 0]);
        for section in sections {
            words.extend_from_slice(&section.words);
        }
        sections.iter().all(|section| !section.overflowed).then_some(words)
    }
}
