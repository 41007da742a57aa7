//! Inline SPIR-V and calls to external functions.

use crate::binary::{Id, Words, encode_string};
use crate::code::FunctionContext;
use crate::features::Extension;
use crate::module_writer::{ModuleWriter, encode_literal, get_component_type};
use crate::resources::ResourceView;
use hlslc_ir::{Constant, Decoration, ObjectKind, Op, SpirvOperand, Storage, Type, Value, view};
use hlslc_support::Result;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{BuiltIn, Capability, Decoration as SpvDecoration, Op as Spv};

impl ModuleWriter<'_> {
    pub fn declare_inline_features(&mut self) {
        // These capabilities are added only when a type that requires them is declared.
        let type_capabilities = [Capability::Int16, Capability::Int64, Capability::Float16, Capability::Float64]
            .map(|capability| capability as u32);
        for &capability in
            self.module.inline_spirv.capabilities.iter().filter(|capability| !type_capabilities.contains(capability))
        {
            self.features.add_capability(capability);
        }
        if self.module.types.spirv.iter().any(|definition| definition.opcode == Spv::TypeCooperativeMatrixKHR as u32) {
            self.features.add_capability(Capability::VulkanMemoryModel as u32);
        }
        for &name in &self.module.inline_spirv.extensions {
            self.features.add_named_extension(self.resolve_symbol(name));
        }
        for capability in [Capability::VulkanMemoryModel, Capability::PhysicalStorageBufferAddresses] {
            if self.features.has_capability(capability)
                && let Some(extension) = Extension::from_capability(capability)
            {
                self.features.add_extension(extension);
            }
        }
    }

    /// Adds the first of the alternative `capabilities`, unless the module already declares any of them.
    fn require_any_capability(&mut self, capabilities: &[Capability]) {
        if capabilities.iter().any(|&capability| self.features.has_capability(capability)) {
            return;
        }
        let Some(&first) = capabilities.first() else { return };
        self.features.add_capability(first as u32);
        if let Some(extension) = Extension::from_capability(first) {
            self.features.add_extension(extension);
        }
    }

    fn require_opcode_capabilities(&mut self, opcode: u32) {
        if let Some(grammar) = INSTRUCTION_TABLE.lookup_opcode(opcode) {
            self.require_any_capability(grammar.capabilities);
        }
    }

    pub fn encode_inline_operands(&mut self, operands: &[SpirvOperand]) -> Result<Words> {
        let mut words = Words::new();
        for operand in operands {
            match *operand {
                SpirvOperand::Literal(word) => words.push(word),
                SpirvOperand::String(string) => words.extend(encode_string(self.resolve_symbol(string))),
                SpirvOperand::Id(value) => words.push(self.get_inline_operand_id(value)?),
                SpirvOperand::Type(ty) => words.push(self.get_type_id(ty)?),
            }
        }
        Ok(words)
    }

    fn get_inline_operand_id(&mut self, value: Value) -> Result<Id> {
        match value.as_global() {
            Some(id) if self.module.globals[id].storage == Storage::SpecConstant => self.get_spec_constant(id),
            Some(id) => Ok(self.get_global_variable(id)?.id),
            None => self.get_constant(value),
        }
    }

    pub fn declare_inline_type(&mut self, index: u32) -> Result<Id> {
        let definition = &self.module.types.spirv[index as usize];
        let operands = self.encode_inline_operands(&definition.operands)?;
        self.require_opcode_capabilities(definition.opcode);
        match (Spv::from_u32(definition.opcode), operands.first()) {
            (Some(Spv::TypeInt), Some(8)) => self.require_capability(Capability::Int8)?,
            (Some(Spv::TypeInt), Some(16)) => self.require_capability(Capability::Int16)?,
            (Some(Spv::TypeInt), Some(64)) => self.require_capability(Capability::Int64)?,
            (Some(Spv::TypeFloat), Some(16)) if operands.len() == 1 => self.require_capability(Capability::Float16)?,
            (Some(Spv::TypeFloat), Some(64)) => self.require_capability(Capability::Float64)?,
            _ => {}
        }
        Ok(self.binary.intern_strided_type(definition.opcode, &operands, None))
    }

    /// Applies user-specified `decorations` to `target`, or to its `member` if it is a struct.
    pub fn decorate_inline(&mut self, target: Id, member: Option<u32>, decorations: &[Decoration]) -> Result<()> {
        for decoration in decorations {
            let op = match (decoration.operands.first(), member) {
                (Some(SpirvOperand::String(_)), None) => Spv::DecorateString,
                (Some(SpirvOperand::String(_)), Some(_)) => Spv::MemberDecorateString,
                (Some(SpirvOperand::Id(_)), None) => Spv::DecorateId,
                (_, None) => Spv::Decorate,
                (_, Some(_)) => Spv::MemberDecorate,
            };
            if matches!(op, Spv::DecorateString | Spv::MemberDecorateString) && !self.is_version_at_least(4) {
                self.features.add_named_extension("SPV_GOOGLE_decorate_string");
            }
            match (SpvDecoration::from_u32(decoration.number), decoration.operands.first()) {
                (Some(SpvDecoration::BuiltIn), Some(&SpirvOperand::Literal(number))) => {
                    if let Some(built_in) = BuiltIn::from_u32(number) {
                        self.require_built_in(built_in)?;
                    }
                }
                (Some(SpvDecoration::UserSemantic), _) => self.features.add_extension(Extension::HlslFunctionality),
                _ => {}
            }
            let head: Words = [target].into_iter().chain(member).chain([decoration.number]).collect();
            let operands = self.encode_inline_operands(&decoration.operands)?;
            self.binary.decorations.push_parts(op, &head, &operands);
            self.binary.has_inline_decorations = true;
        }
        Ok(())
    }
}

impl FunctionContext<'_, '_> {
    /// Returns the ID of a call argument, which may be a value, a pointer or a resource.
    fn emit_argument(&mut self, value: Value) -> Result<Id> {
        let types = &self.module.types;
        let ty = self.get_value_type(value);
        if types.get_pointee(ty).is_some() {
            if let Some(id) = value.as_global().filter(|&id| self.module.globals[id].storage == Storage::SpecConstant) {
                return self.writer.get_spec_constant(id);
            }
            if let Some(resource) = value.as_global().and_then(|id| self.writer.get_global_resource(id)) {
                return Ok(self.writer.get_resource_variable(&resource, 0, ResourceView::Primary)?.id);
            }
            let address = self.resolve_address(value)?;
            return self.emit_pointer(&address);
        }
        match types.as_object(ty).map(|object| object.kind) {
            None | Some(ObjectKind::Spirv | ObjectKind::BufferPointer | ObjectKind::RayQuery) => {
                self.get_value_id(value)
            }
            Some(_) => match self.resolve_resource(value)? {
                resource if resource.is_buffer() => Ok(self.emit_descriptor_pointer(&resource)?.0),
                resource => self.load_descriptor(&resource),
            },
        }
    }

    fn encode_literal_argument(&mut self, value: Value) -> Result<Words> {
        match self.module.constants.get(value) {
            Some(Constant::Scalar(bits)) => Ok(encode_literal(get_component_type(self.get_value_type(value)), bits)),
            Some(Constant::String(string)) => Ok(encode_string(self.writer.resolve_symbol(string))),
            Some(Constant::Composite(parts)) => {
                let mut words = Words::new();
                for &part in parts {
                    words.extend(self.encode_literal_argument(part)?);
                }
                Ok(words)
            }
            _ => Err(self
                .writer
                .make_error("literal operand of an inline SPIR-V instruction must be a constant expression")),
        }
    }

    pub(super) fn emit_external_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        match op {
            Op::ReadClock => {
                self.writer.require_capability(Capability::ShaderClockKHR)?;
                let scope = self.writer.expect_constant(view::ReadClock::new(operands).scope, "clock scope")?;
                let scope = self.writer.get_u32_constant(scope);
                self.emit_op(Spv::ReadClockKHR, ty, &[scope])
            }
            Op::Printf => {
                self.writer.require_extension(Extension::NonSemantic)?;
                let head = [self.writer.binary.import_instruction_set("NonSemantic.DebugPrintf"), 1];
                let arguments = self.get_value_ids(operands)?;
                self.emit_op(Spv::ExtInst, Type::VOID, &[&head[..], &arguments].concat())?;
                Ok(if ty.is_numeric() { self.writer.get_splat_constant(ty, 0) } else { 0 })
            }
            Op::ExecutionMode => {
                let view::ExecutionMode { takes_ids, mode, arguments } = view::ExecutionMode::new(operands);
                let mode = self.writer.expect_constant(mode, "execution mode")?;
                let mut words = Words::new();
                for &value in arguments {
                    if takes_ids {
                        words.push(self.get_value_id(value)?)
                    } else {
                        words.extend(self.encode_literal_argument(value)?)
                    }
                }
                self.add_requested_mode(mode, &words, takes_ids)?;
                Ok(0)
            }
            Op::SpirvInstruction => {
                let view::SpirvInstruction { declaration, arguments } = view::SpirvInstruction::new(operands);
                self.emit_inline_instruction(ty, declaration, arguments)
            }
            _ => {
                let view::Call { callee, arguments } = view::Call::new(operands);
                let Some(&function) = self.writer.functions.get(&callee) else {
                    let name = self.writer.resolve_symbol(self.module.functions[callee].signature.name);
                    return Err(self
                        .writer
                        .make_error(format!("function '{name}' is not defined, and Vulkan does not support linking")));
                };
                let mut operands = Words::from_slice(&[function]);
                for &argument in arguments {
                    operands.push(self.emit_argument(argument)?);
                }
                self.emit_op(Spv::FunctionCall, ty, &operands)
            }
        }
    }

    fn emit_inline_instruction(&mut self, ty: Type, index: usize, arguments: &[Value]) -> Result<Id> {
        let instruction = &self.module.inline_spirv.instructions[index];
        let has_result = ty != Type::VOID || instruction.set.is_some();
        let mut words = Words::new();
        words.extend(instruction.set.iter().flat_map(|&set| {
            [self.writer.binary.import_instruction_set(self.writer.resolve_symbol(set)), instruction.opcode]
        }));
        for (argument_index, &value) in (0..).zip(arguments) {
            if instruction.literals.checked_shr(argument_index).is_some_and(|bits| bits & 1 != 0) {
                words.extend(self.encode_literal_argument(value)?);
            } else if instruction.set.is_none() && instruction.opcode == Spv::CooperativeMatrixLengthKHR as u32 {
                // The operand is a type, which HLSL expresses by passing a value of that type.
                words.push(self.writer.get_type_id(self.get_value_type(value))?);
            } else {
                words.push(self.emit_argument(value)?);
            }
        }
        let opcode = if instruction.set.is_some() { Spv::ExtInst as u32 } else { instruction.opcode };
        self.writer.require_opcode_capabilities(opcode);
        if let Some(grammar) = INSTRUCTION_TABLE.lookup_opcode(opcode)
            && grammar.operands.iter().any(|operand| operand.kind == OperandKind::IdResult) != has_result
        {
            let requirement = if has_result {
                "no result, so its function must return"
            } else {
                "a result, so its function must not return"
            };
            return Err(self.writer.make_error(format!("Op{} has {requirement} 'void'", grammar.opname)));
        }
        if !has_result {
            self.code.push_raw(opcode, &words, &[]);
            return Ok(0);
        }
        let ty = self.writer.get_type_id(ty)?;
        let id = self.writer.binary.allocate_id();
        self.code.push_raw(opcode, &[ty, id], &words);
        self.writer.decorate_inline(id, None, &instruction.decorations)?;
        Ok(id)
    }
}
