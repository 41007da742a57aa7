//! Inline SPIR-V: the `vk::ext_` attributes and `vk::SpirvType`.

use crate::call::CopyOuts;
use crate::mod_ref::VariableRef;
use crate::split_variable::StorageNodeId;
use crate::{Lowerer, get_u32_argument};
use hlslc_ir::{self as ir, Decoration, ObjectKind, Op, SpirvOperand, Storage, Type, Value};
use hlslc_sema::{Annotations, Argument, Attribute, AttributeKind, ExprId, FunctionId, GlobalId, Modifiers};
use hlslc_sema::{Program, Variable};
use hlslc_support::{Result, ensure};

/// SPIR-V `StorageClass` values.
const INPUT: u32 = 1;
const OUTPUT: u32 = 3;
const FUNCTION: u32 = 7;

/// SPIR-V `Decoration` values.
const BUILT_IN: u32 = 11;
const ALIASED: u32 = 20;

/// Whether `parameter` has `vk::ext_reference` and so is passed as a pointer to its argument.
pub fn is_reference(program: &Program, parameter: &Variable) -> bool {
    program.annotations[parameter.annotations].find_attribute(AttributeKind::VkExtReference).is_some()
}

impl Lowerer<'_> {
    /// Records the SPIR-V capabilities and extensions that `annotations` require.
    pub(crate) fn record_spirv_requirements(&mut self, annotations: &Annotations) {
        let required = &mut self.builder.module.inline_spirv;
        for attribute in &annotations.attributes {
            match (attribute.kind, get_u32_argument(attribute, 0), attribute.get_string_argument(0)) {
                (AttributeKind::VkExtCapability, Some(capability), _)
                    if !required.capabilities.contains(&capability) =>
                {
                    required.capabilities.push(capability)
                }
                (AttributeKind::VkExtExtension, _, Some(extension)) if !required.extensions.contains(&extension) => {
                    required.extensions.push(extension)
                }
                _ => {}
            }
        }
    }

    fn lower_spirv_operand(&mut self, argument: Argument, is_id: bool) -> SpirvOperand {
        match argument {
            Argument::Int(value) if is_id => SpirvOperand::Id(self.builder.make_i32(value as i32)),
            Argument::Int(value) => SpirvOperand::Literal(value as u32),
            Argument::Float(value) if is_id => SpirvOperand::Id(self.builder.make_float(Type::F32, value)),
            Argument::Float(value) => SpirvOperand::Literal((value as f32).to_bits()),
            Argument::String(text) => SpirvOperand::String(text),
            Argument::Type(ty) => SpirvOperand::Type(self.lower_type(ty)),
            Argument::Constant(ty, bits) => {
                let scalar = self.lower_type(ty).get_scalar().expect("a constant argument is a scalar");
                SpirvOperand::Id(self.builder.module.constants.intern_scalar(scalar, bits))
            }
            Argument::Value(expr) => {
                let value = self.lower_value(expr).ok().filter(|value| value.is_constant());
                SpirvOperand::Id(value.unwrap_or_else(|| self.builder.make_u32(0)))
            }
            Argument::Global(id) => {
                let global = self.shared.global_storage[id.index()].and_then(|node| self.find_first_global(node));
                SpirvOperand::Id(global.map_or_else(|| self.builder.make_u32(0), Value::from_global))
            }
        }
    }

    /// Returns the decorations of `variable` and records its required capabilities and extensions.
    pub(crate) fn lower_decorations(&mut self, variable: &Variable) -> Vec<Decoration> {
        let annotations = self.get_annotations(variable);
        self.record_spirv_requirements(annotations);
        let mut decorations = Vec::new();
        for attribute in &annotations.attributes {
            use AttributeKind::*;
            if let (VkExtDecorate | VkExtDecorateId | VkExtDecorateString, Some(number)) =
                (attribute.kind, get_u32_argument(attribute, 0))
            {
                let operands = attribute.arguments[1..].iter();
                let operands = operands
                    .map(|&operand| self.lower_spirv_operand(operand, attribute.kind == VkExtDecorateId))
                    .collect();
                decorations.push(Decoration { number, operands });
            }
        }
        decorations
    }

    pub(crate) fn lower_spirv_type(&mut self, index: u32) -> Type {
        let source = &self.program.types.spirv[index as usize];
        let operands = source.operands.iter().map(|&operand| self.lower_spirv_operand(operand, false)).collect();
        let types = &mut self.builder.module.types;
        let count = types.spirv.len() as u32;
        types.spirv.push(ir::SpirvType {
            opcode: source.opcode,
            size_and_alignment: source.size_and_alignment,
            operands,
        });
        types.intern_object(ir::Object { count, ..ir::Object::new(ObjectKind::Spirv, ir::Access::Read, Type::VOID) })
    }

    /// Whether `parameter` has SPIR-V's `Aliased` decoration and so aliases its argument instead of copying it.
    pub(crate) fn is_aliased(&self, parameter: &Variable) -> bool {
        let mut decorations = self
            .get_annotations(parameter)
            .attributes
            .iter()
            .filter(|attribute| attribute.kind == AttributeKind::VkExtDecorate);
        decorations.any(|attribute| get_u32_argument(attribute, 0) == Some(ALIASED))
    }

    /// Returns the storage class that `[[vk::ext_storage_class]]` specifies for `variable`.
    pub(crate) fn get_spirv_storage(&self, variable: &Variable) -> Option<Storage> {
        let class = get_u32_argument(self.find_attribute(variable, AttributeKind::VkExtStorageClass)?, 0)?;
        (class != FUNCTION).then_some(Storage::Spirv(class))
    }

    /// Whether an inline SPIR-V attribute overrides the declared storage of global `id`.
    pub(crate) fn is_spirv_variable(&self, id: GlobalId) -> bool {
        let variable = &self.program.globals[id].variable;
        self.get_spirv_storage(variable).is_some() || self.get_built_in_attributes(variable).iter().any(Option::is_some)
    }

    fn get_built_in_attributes(&self, variable: &Variable) -> [Option<&Attribute>; 2] {
        [AttributeKind::VkExtBuiltinInput, AttributeKind::VkExtBuiltinOutput]
            .map(|kind| self.find_attribute(variable, kind))
    }

    pub(crate) fn declare_spirv_variable(&mut self, variable: &Variable) -> Result<StorageNodeId> {
        let span = variable.span;
        let modifiers = variable.modifiers;
        let [input, output] = self.get_built_in_attributes(variable).map(|attribute| get_u32_argument(attribute?, 0));
        ensure!(
            input.is_none() || output.is_none(),
            span,
            "'vk::ext_builtin_input' and 'vk::ext_builtin_output' are mutually exclusive, but '{}' has both",
            self.get_name(variable.name)
        );
        ensure!(
            input.or(output).is_none() || modifiers.contains(Modifiers::STATIC),
            span,
            "an inline SPIR-V built-in variable must be 'static', but '{}' is not",
            self.get_name(variable.name)
        );
        ensure!(
            input.is_none() || modifiers.contains(Modifiers::CONST),
            span,
            "a 'vk::ext_builtin_input' variable must be 'const', but '{}' is not",
            self.get_name(variable.name)
        );
        let class = Storage::Spirv(if input.is_some() { INPUT } else { OUTPUT });
        let storage = self.get_spirv_storage(variable).unwrap_or(class);
        let ty = self.lower_type(variable.ty);
        let global = self.create_global(variable.name, span, storage, ty);
        let mut decorations = self.lower_decorations(variable);
        if let Some(built_in) = input.or(output) {
            decorations.push(Decoration { number: BUILT_IN, operands: vec![SpirvOperand::Literal(built_in)] });
        }
        self.builder.module.globals[global].decorations = decorations;
        Ok(self.create_global_node(global, 0))
    }

    /// Lowers a call to function `id`, which has the `[[vk::ext_instruction]]` attribute.
    pub(crate) fn lower_spirv_instruction(
        &mut self,
        id: FunctionId,
        attribute: &Attribute,
        arguments: &[ExprId],
    ) -> Result<Value> {
        let function = &self.program.functions[id];
        let parameters = &self.program.local_lists[function.parameters];
        let mut operands = vec![Value::NONE];
        let mut literals = 0;
        let mut copies = CopyOuts::new();
        for (index, (&parameter, &argument)) in
            parameters.iter().zip(&arguments[arguments.len() - parameters.len()..]).enumerate()
        {
            let variable = &self.program.locals[parameter].variable;
            let span = self.program.exprs[argument].span;
            self.record_spirv_requirements(self.get_annotations(variable));
            operands.push(if is_reference(self.program, variable) {
                let place = self.lower_out_argument(argument)?.0;
                let is_named = VariableRef::from_place(self.program, argument).is_some();
                ensure!(
                    is_named || place.as_pointer().is_some(),
                    span,
                    "argument for a 'vk::ext_reference' parameter must be an lvalue (argument {}, parameter '{}')",
                    index + 1,
                    self.get_name(variable.name)
                );
                match place.as_pointer() {
                    Some(pointer) => pointer,
                    None => self.pass_by_copy(argument, true, &mut copies)?,
                }
            } else {
                self.lower_value(argument)?
            });
            if self.find_attribute(variable, AttributeKind::VkExtLiteral).is_some() {
                let is_literal = operands[index + 1].is_constant() && index < 64;
                ensure!(
                    is_literal,
                    span,
                    "argument for a 'vk::ext_literal' parameter must be a constant expression (argument {}, \
                     parameter '{}')",
                    index + 1,
                    self.get_name(variable.name)
                );
                literals |= 1 << index;
            }
        }
        let opcode = get_u32_argument(attribute, 0).unwrap_or(0);
        let set = attribute.get_string_argument(1);
        let set = set.filter(|&set| !self.get_name(set).is_empty());
        let decorations = self.lower_decorations(&function.result);
        let instructions = &mut self.builder.module.inline_spirv.instructions;
        operands[0] = Value::from_immediate(instructions.len() as u32);
        instructions.push(ir::SpirvInstruction { opcode, set, literals, decorations });
        let ty = self.lower_type(function.result.ty);
        let result = self.builder.emit_op(Op::SpirvInstruction, ty, &operands);
        copies.retain(|copy| !matches!(copy.to.root, crate::place::Root::Value(_)));
        self.write_back_arguments(copies)?;
        Ok(result)
    }
}
