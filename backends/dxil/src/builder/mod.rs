//! A builder of scalar LLVM instructions. The IR is already optimized, so constant folding and value numbering serve
//! only what translation adds: address arithmetic, conversions, and the loads that several IR values share.

mod arithmetic;
mod blocks;
mod calls;
mod convert;
mod dead_code;
mod merges;
mod vectors;

pub use arithmetic::get_result_scalar;

use blocks::{BlockInfo, Region, RegionId};
use hashbrown::HashTable;
use hlslc_ir::{Origin, Scalar};
use hlslc_llvm::{Block, Body, FunctionId, Module, Op, TypeId, Types, Value};
use hlslc_support::{Map, Set, Span};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// The scalar components of one value.
pub type Components = smallvec::SmallVec<[Value; 4]>;

/// Returns the LLVM type of `scalar` as an SSA value.
pub fn get_register_type(scalar: Scalar) -> TypeId {
    match scalar {
        Scalar::Bool => Types::I1,
        Scalar::I16 | Scalar::U16 | Scalar::MinI16 | Scalar::MinU16 => Types::I16,
        Scalar::I32 | Scalar::U32 => Types::I32,
        Scalar::I64 | Scalar::U64 => Types::I64,
        Scalar::F16 | Scalar::MinF16 => Types::F16,
        Scalar::F32 => Types::F32,
        Scalar::F64 => Types::F64,
    }
}

/// Returns the 16-bit type that DXIL uses for a minimum-precision `scalar`, or else `scalar`.
pub fn get_arithmetic_scalar(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::MinI16 => Scalar::I16,
        Scalar::MinU16 => Scalar::U16,
        Scalar::MinF16 => Scalar::F16,
        _ => scalar,
    }
}

/// Returns the type that represents `scalar` in a buffer.
pub fn get_buffer_scalar(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::MinI16 => Scalar::I32,
        Scalar::MinU16 | Scalar::Bool => Scalar::U32,
        Scalar::MinF16 => Scalar::F32,
        _ => scalar,
    }
}

/// The scope in which value numbering may reuse an instruction for a later one with the same operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reuse {
    Always,
    /// While memory has this version.
    AtMemoryVersion(u32),
    /// Within the block, where the set of active lanes is constant.
    InBlock,
    Never,
}

struct ValueNumberEntry {
    instruction: Value,
    hash: u64,
    version: u32,
}

pub struct Builder {
    pub module: Module,
    pub body: Body,
    /// Whether floating-point arithmetic is `precise`, and therefore has no `fast` flag.
    pub precise: bool,
    /// The source origin for each instruction location index.
    pub locations: Vec<Origin>,
    declarations: Map<(&'static str, TypeId), FunctionId>,
    constant_expressions: Map<(TypeId, Components), Value>,
    value_numbers: HashTable<ValueNumberEntry>,
    instruction_blocks: Vec<Block>,
    blocks: Vec<BlockInfo>,
    regions: Vec<Region>,
    region: RegionId,
    /// The last instruction of the entry block's prologue, which depends on no instruction outside the prologue.
    prologue_end: Option<Value>,
    precise_calls: Set<Value>,
    /// Incremented by each memory write or fence, so that each has a unique version.
    memory_version: u32,
    /// The memory version at the last loop entry or fence, which invalidates all earlier reads.
    last_fence: u32,
    /// The memory version at the last write to each variable. All resources share the key `None`.
    last_writes: Map<Option<Value>, u32>,
}

impl Builder {
    pub fn new(native_16_bit: bool) -> Self {
        Self {
            module: Module::new(native_16_bit),
            body: Body::new(&[], 0),
            precise: false,
            locations: vec![Origin::default()],
            declarations: Map::default(),
            constant_expressions: Map::default(),
            value_numbers: HashTable::new(),
            instruction_blocks: Vec::new(),
            blocks: Vec::new(),
            regions: Vec::new(),
            region: RegionId::FUNCTION,
            prologue_end: None,
            precise_calls: Set::default(),
            memory_version: 0,
            last_fence: 0,
            last_writes: Map::default(),
        }
    }

    /// Starts a function and reserves space for about `capacity` instructions.
    pub fn begin_function(&mut self, parameters: &[TypeId], capacity: usize) {
        self.body = Body::new(parameters, capacity);
        self.value_numbers = HashTable::with_capacity(capacity / 2);
        self.instruction_blocks = Vec::with_capacity(capacity);
        self.blocks = vec![BlockInfo::ENTRY];
        self.regions = vec![Region::FUNCTION];
        self.region = RegionId::FUNCTION;
        self.prologue_end = None;
        self.precise_calls.clear();
    }

    /// Sets the source origin of subsequent instructions.
    pub fn set_origin(&mut self, origin: Origin) {
        if self.locations.last() != Some(&origin) {
            self.locations.push(origin);
        }
        self.body.location = self.locations.len() as u32 - 1;
    }

    pub fn get_span(&self) -> Span {
        self.locations[self.body.location as usize].span
    }

    pub fn get_i32(&mut self, number: u32) -> Value {
        self.module.get_i32(number)
    }

    pub fn get_constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.module.get_scalar_constant(get_register_type(scalar), bits)
    }

    /// Returns `number` as a constant of type `scalar`.
    pub fn get_numeric_constant(&mut self, scalar: Scalar, number: f64) -> Value {
        self.get_constant(scalar, hlslc_ir::fold::from_float(get_arithmetic_scalar(scalar), number))
    }

    /// Returns an `undef` argument for a `dx.op` call. The call converts it to the parameter type.
    pub fn get_undef(&mut self) -> Value {
        self.module.get_undef(Types::I32)
    }

    #[inline]
    pub fn get_constant_bits(&self, value: Value) -> Option<u64> {
        self.module.get_constant_bits(value)
    }

    #[inline]
    pub fn get_type(&self, value: Value) -> TypeId {
        self.body.get_value_type(&self.module, value)
    }

    /// Returns the opcode and operands of `value` if it is an instruction.
    #[inline]
    fn get_definition(&self, value: Value) -> Option<(Op, &[Value])> {
        value.is_instruction().then(|| (self.body[value].op, self.body.operands(value)))
    }

    /// Appends an instruction without value numbering.
    pub fn append_instruction(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.instruction_blocks.push(self.body.current());
        self.body.append_instruction(op, ty, operands)
    }

    /// Appends an instruction to the prologue of the entry block.
    pub fn append_to_prologue(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.instruction_blocks.push(Body::ENTRY);
        let value = self.body.insert_instruction(Body::ENTRY, self.prologue_end, op, ty, operands);
        self.prologue_end = Some(value);
        value
    }

    fn get_memory_version(&self, reuse: Reuse) -> u32 {
        match reuse {
            Reuse::AtMemoryVersion(version) => version,
            Reuse::InBlock => self.memory_version,
            Reuse::Always | Reuse::Never => 0,
        }
    }

    /// Emits an instruction, or returns an equivalent instruction that dominates the insertion point.
    pub fn emit_numbered(&mut self, reuse: Reuse, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        if reuse == Reuse::Never {
            return self.append_instruction(op, ty, operands);
        }
        let version = self.get_memory_version(reuse);
        let hash = FxBuildHasher.hash_one((op, operands, version));
        let body = &self.body;
        let current = self.body.current();
        let is_equal = |old: &ValueNumberEntry| {
            let instruction = &body[old.instruction];
            old.hash == hash
                && old.version == version
                && instruction.op == op
                && instruction.ty == ty
                && body.operands(old.instruction) == operands
        };
        let Some(old) = self.value_numbers.find_mut(hash, is_equal) else {
            let instruction = self.append_instruction(op, ty, operands);
            self.value_numbers.insert_unique(hash, ValueNumberEntry { instruction, hash, version }, |entry| entry.hash);
            return instruction;
        };
        let block = self.instruction_blocks[old.instruction.index()];
        if block == current || reuse != Reuse::InBlock && self.blocks[block.0 as usize].dominates_current {
            return old.instruction;
        }
        self.instruction_blocks.push(current);
        old.instruction = self.body.append_instruction(op, ty, operands);
        old.instruction
    }

    pub fn emit_pure(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.emit_numbered(Reuse::Always, op, ty, operands)
    }

    /// Extracts field `index` of `aggregate`, the result of a call.
    pub fn extract_field(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self.module.types.get_member_types(self.get_type(aggregate))[index as usize];
        self.emit_pure(Op::ExtractValue(index as u16), ty, &[aggregate])
    }

    pub fn extract_fields(&mut self, aggregate: Value, count: u32) -> Components {
        (0..count).map(|index| self.extract_field(aggregate, index)).collect()
    }

    /// Returns the reuse scope of a read of `variable`, or for `None` of a resource or other memory that may be
    /// aliased.
    pub fn get_read_reuse(&self, variable: Option<Value>) -> Reuse {
        Reuse::AtMemoryVersion(
            self.last_writes.get(&variable).map_or(self.last_fence, |&version| version.max(self.last_fence)),
        )
    }

    pub fn record_write(&mut self, variable: Option<Value>) {
        self.memory_version += 1;
        self.last_writes.insert(variable, self.memory_version);
    }

    /// Invalidates all cached memory reads.
    pub fn record_fence(&mut self) {
        self.memory_version += 1;
        self.last_fence = self.memory_version;
    }

    pub fn get_alignment(&self, ty: TypeId) -> u8 {
        self.module.types.compute_size_and_alignment(ty, self.module.native_16_bit).1 as u8
    }

    pub fn emit_alloca(&mut self, ty: TypeId) -> Value {
        let pointer = self.module.types.get_pointer_type(ty, 0);
        let one = self.get_i32(1);
        self.append_to_prologue(Op::Alloca { alignment: self.get_alignment(ty) }, pointer, &[one])
    }

    /// Emits a pointer to an element of type `ty`. `operands` are the base pointer and the indices, including the
    /// leading zero.
    pub fn emit_element_pointer(&mut self, ty: TypeId, operands: &[Value]) -> Value {
        let pointer = self.get_pointer_type_in_same_space(operands[0], ty);
        if operands.iter().all(|operand| operand.is_constant() || operand.as_global().is_some()) {
            return self
                .intern_constant_expression(pointer, operands, |module| module.add_constant_gep(pointer, operands));
        }
        self.emit_pure(Op::ElementPointer, pointer, operands)
    }

    /// Casts the pointer `value` to a pointer to `pointee` in the same address space.
    pub fn cast_pointer(&mut self, value: Value, pointee: TypeId) -> Value {
        let pointer = self.get_pointer_type_in_same_space(value, pointee);
        let op = hlslc_llvm::CastOp::Bitcast;
        if pointer == self.get_type(value) {
            value
        } else if value.is_constant() || value.as_global().is_some() {
            self.intern_constant_expression(pointer, &[value], |module| module.add_constant_cast(op, pointer, value))
        } else {
            self.emit_pure(Op::Cast(op), pointer, &[value])
        }
    }

    /// Interns a constant expression, so that loads through a constant pointer can be value-numbered.
    fn intern_constant_expression(
        &mut self,
        ty: TypeId,
        operands: &[Value],
        create: impl FnOnce(&mut Module) -> Value,
    ) -> Value {
        let module = &mut self.module;
        *self.constant_expressions.entry((ty, Components::from_slice(operands))).or_insert_with(|| create(module))
    }

    fn get_pointer_type_in_same_space(&mut self, pointer: Value, pointee: TypeId) -> TypeId {
        let space = match self.module.types[self.get_type(pointer)] {
            hlslc_llvm::Type::Pointer { space, .. } => space,
            _ => 0,
        };
        self.module.types.get_pointer_type(pointee, space)
    }

    pub fn emit_load(&mut self, reuse: Reuse, pointer: Value) -> Value {
        let ty = self.module.types.get_element_type(self.get_type(pointer));
        self.emit_numbered(reuse, Op::Load { alignment: self.get_alignment(ty) }, ty, &[pointer])
    }

    /// Stores `value` through `pointer` into `variable`.
    pub fn emit_store(&mut self, variable: Option<Value>, pointer: Value, value: Value) {
        let alignment = self.get_alignment(self.get_type(value));
        self.append_instruction(Op::Store { alignment }, Types::VOID, &[pointer, value]);
        self.record_write(variable);
    }
}
