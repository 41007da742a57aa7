//! Argument checking for the built-in templates: vectors, matrices, objects and inline SPIR-V types.

use crate::check::built_in::BuiltIn;
use crate::check::template::TemplateArgument;
use crate::check::{Checker, QualifiedType};
use crate::{
    Argument, Attribute, AttributeKind, Expr, ExprId, LocalId, Modifiers, Name, Numeric, Object, Scalar, Shape,
    SpirvType, Transient, Type, TypeKind,
};
use hlslc_intrinsics::{self as intrinsics, ObjectKind, Template};
use hlslc_support::{Result, Span, bail, ensure, limits};
use std::ops::RangeInclusive;

const FLOAT4: Type = Type::new(Scalar::Float, Shape::Vector(4));
const RAY_FLAG_FORCE_OMM_2_STATE: u32 = 0x400;
const U32_RANGE: RangeInclusive<i64> = 0..=u32::MAX as i64;

/// A cursor over the arguments of a built-in template.
struct ArgumentReader<'a, 'n> {
    remaining: &'a [TemplateArgument],
    name: &'n str,
    span: Span,
}

impl ArgumentReader<'_, '_> {
    fn read_type(&mut self, default: Option<Type>) -> Result<QualifiedType> {
        match (self.remaining.split_off_first(), default) {
            (Some(&TemplateArgument::Type(qualified)), _) => Ok(qualified),
            (None, Some(default)) => Ok(default.into()),
            (Some(TemplateArgument::Value(value)), _) => {
                bail!(self.span, "template '{}' requires a type argument, found the value {value}", self.name)
            }
            _ => bail!(self.span, "template '{}' requires a type argument", self.name),
        }
    }

    fn read_integer(&mut self, default: Option<u32>, range: RangeInclusive<i64>) -> Result<u32> {
        match (self.remaining.split_off_first(), default) {
            (Some(TemplateArgument::Value(value)), _) if range.contains(value) => Ok(*value as u32),
            (None, Some(default)) => Ok(default),
            (Some(TemplateArgument::Value(value)), _) => bail!(
                self.span,
                "template '{}' requires an integer argument in the range {} to {}, found {value}",
                self.name,
                range.start(),
                range.end()
            ),
            _ => bail!(
                self.span,
                "template '{}' requires an integer argument in the range {} to {}",
                self.name,
                range.start(),
                range.end()
            ),
        }
    }

    fn expect_end(self) -> Result<()> {
        ensure!(
            self.remaining.is_empty(),
            self.span,
            "too many template arguments for '{}': {} more than expected",
            self.name,
            self.remaining.len()
        );
        Ok(())
    }
}

impl Checker<'_> {
    pub(in crate::check) fn instantiate_built_in_type(
        &mut self,
        built_in: BuiltIn,
        arguments: &[TemplateArgument],
        name: Name,
    ) -> Result<QualifiedType> {
        let span = name.span;
        let mut reader = ArgumentReader { remaining: arguments, name: &self.names[name.symbol], span };
        let kind = match built_in {
            BuiltIn::Vector | BuiltIn::Matrix => {
                let QualifiedType { ty, modifiers } = reader.read_type(Some(Type::FLOAT))?;
                let Some(Numeric { scalar, shape: Shape::Scalar }) = self.program.get_numeric_type(ty) else {
                    bail!(span, "{} element type must be a scalar, not '{}'", reader.name, self.format_type(ty))
                };
                let shape = if built_in == BuiltIn::Vector {
                    Shape::Vector(reader.read_integer(Some(4), 1..=limits::MAX_VECTOR_WIDTH.into())? as u16)
                } else {
                    Shape::Matrix(
                        reader.read_integer(Some(4), 1..=4)? as u8,
                        reader.read_integer(Some(4), 1..=4)? as u8,
                    )
                };
                reader.expect_end()?;
                if shape.is_long_vector() {
                    self.require_shader_model_6_9("a vector of more than 4 components", span)?;
                }
                return Ok(QualifiedType { ty: Type::new(scalar, shape), modifiers: modifiers & Modifiers::NORM });
            }
            BuiltIn::Object(class) if class.kind == ObjectKind::RayQuery => {
                let ray_flags = reader.read_integer(None, U32_RANGE)?;
                let query_flags = reader.read_integer(Some(0), 0..=1)? as u8;
                reader.expect_end()?;
                if query_flags != 0 {
                    self.require_shader_model_6_9("'RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS'", span)?;
                }
                ensure!(
                    ray_flags & RAY_FLAG_FORCE_OMM_2_STATE == 0 || query_flags != 0,
                    span,
                    "'RAY_FLAG_FORCE_OMM_2_STATE' requires the query flag 'RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS'"
                );
                let modifiers = Modifiers::empty();
                TypeKind::Object(Object {
                    class,
                    element: Type::VOID,
                    modifiers,
                    integer_argument: ray_flags,
                    query_flags,
                })
            }
            BuiltIn::Object(class) => {
                if class.kind == ObjectKind::HitObject {
                    self.require_shader_model_6_9("'dx::HitObject'", span)?;
                }
                let (element, number) = read_object_arguments(class, &mut reader)?;
                reader.expect_end()?;
                return self.build_object_type(class, element, number, span).map(QualifiedType::from);
            }
            BuiltIn::SpirvType { is_opaque } => {
                let mut read_integer = || reader.read_integer(None, U32_RANGE);
                let opcode = read_integer()?;
                let size_and_alignment = if is_opaque { None } else { Some((read_integer()?, read_integer()?)) };
                let operands = reader.remaining;
                let operands = operands
                    .iter()
                    .map(|&operand| self.convert_spirv_type_operand(operand, span))
                    .collect::<Result<Vec<_>>>()?;
                let nesting = self.compute_instance_nesting_depth(&operands, span)?;
                self.program.types.intern_spirv_type(SpirvType {
                    opcode,
                    size_and_alignment,
                    operands,
                    nesting_depth: nesting,
                    ..SpirvType::default()
                })
            }
            BuiltIn::IsSame => {
                let value = (reader.read_type(None)?.ty == reader.read_type(None)?.ty).into();
                TypeKind::Transient(Transient::IntegralConstant { ty: Type::BOOL, value, is_literal: false })
            }
            BuiltIn::ResultId => return reader.read_type(None),
            BuiltIn::ExtType => {
                let id = Some(reader.read_integer(None, U32_RANGE)?);
                self.program.types.intern_spirv_type(SpirvType { id, ..SpirvType::default() })
            }
            BuiltIn::Auto => bail!(span, "'auto' is only allowed as the type of a variable with an initializer"),
            BuiltIn::IntegralConstant => match *arguments {
                [TemplateArgument::Type(QualifiedType { ty, .. }), TemplateArgument::Value(value)] => {
                    TypeKind::Transient(Transient::IntegralConstant {
                        ty,
                        value: self.encode_integer(ty, value, span)?,
                        is_literal: false,
                    })
                }
                _ => bail!(span, "'vk::integral_constant' requires a type argument and a value argument"),
            },
            BuiltIn::Literal => match self.get_type_kind(reader.read_type(None)?.ty) {
                TypeKind::Transient(Transient::IntegralConstant { ty, value, .. }) => {
                    TypeKind::Transient(Transient::IntegralConstant { ty, value, is_literal: true })
                }
                _ => bail!(span, "template argument of 'vk::Literal' must be a 'vk::integral_constant'"),
            },
            _ => bail!(span, "type '{}' is only allowed for a global variable", reader.name),
        };
        Ok(self.program.types.intern_type(kind).into())
    }

    /// Defines a `vk::ext_type` from a call to a `vk::ext_type_def` function. The call has no other effect.
    pub(in crate::check) fn define_spirv_type(
        &mut self,
        definition: &Attribute,
        arguments: &[ExprId],
        parameters: hlslc_support::List<LocalId>,
    ) -> Result<()> {
        let mut operands = Vec::new();
        for (&argument, &parameter) in arguments.iter().zip(&self.program.local_lists[parameters]) {
            let Expr { ty, span, .. } = self.program.exprs[argument];
            let annotations = &self.program.annotations[self.program.locals[parameter].variable.annotations];
            operands.push(match self.program.get_folded_bits(argument) {
                Some(bits) if annotations.find_attribute(AttributeKind::VkExtLiteral).is_some() => {
                    Argument::Int(bits as i64)
                }
                Some(bits) => Argument::Constant(ty, bits),
                None if matches!(self.get_type_kind(ty), TypeKind::Spirv(_)) => Argument::Type(ty),
                None => bail!(span, "SPIR-V type operand must be a constant or a 'vk::ext_type', found a non-constant expression of type '{}'", self.format_type(ty)),
            });
        }
        let [id, opcode] = [0, 1].map(|index| definition.get_int_argument(index).unwrap_or(0) as u32);
        if let TypeKind::Spirv(index) =
            self.program.types.intern_spirv_type(SpirvType { id: Some(id), ..SpirvType::default() })
        {
            let is_defined = |operand: &Argument| match *operand {
                Argument::Type(ty) => {
                    matches!(self.get_type_kind(ty), TypeKind::Spirv(index) if self.program.types.spirv[index as usize].opcode != 0)
                }
                _ => true,
            };
            let is_new = self.program.types.spirv[index as usize].opcode == 0;
            ensure!(
                operands.iter().all(is_defined),
                definition.span,
                "'vk::ext_type' operand is used before its definition"
            );
            if is_new {
                let spirv_type = &mut self.program.types.spirv[index as usize];
                (spirv_type.opcode, spirv_type.operands) = (opcode, operands);
            }
        }
        Ok(())
    }

    fn convert_spirv_type_operand(&mut self, operand: TemplateArgument, span: Span) -> Result<Argument> {
        let TemplateArgument::Type(QualifiedType { ty, .. }) = operand else {
            bail!(span, "SPIR-V type operand must be a type, a 'vk::integral_constant' or a 'vk::Literal'")
        };
        Ok(match self.get_type_kind(ty) {
            TypeKind::Transient(Transient::IntegralConstant { value, is_literal: true, .. }) => {
                Argument::Int(value as i64)
            }
            TypeKind::Transient(Transient::IntegralConstant { ty, value, .. }) => Argument::Constant(ty, value),
            TypeKind::Void => Argument::Type(ty),
            _ => self.require_complete_type(ty, span).map(|()| Argument::Type(ty))?,
        })
    }

    pub(in crate::check) fn build_object_type(
        &mut self,
        class: intrinsics::Object,
        element: QualifiedType,
        number: u32,
        span: Span,
    ) -> Result<Type> {
        if !matches!(class.get_template_parameters(), Template::None | Template::FeedbackKind | Template::RayFlags) {
            self.check_element_type(class, element.ty, span)?;
        }
        let modifiers = self.apply_default_orientation(element, span) & (Modifiers::ORIENTATION | Modifiers::NORM);
        Ok(self.program.types.intern_type(TypeKind::Object(Object {
            class,
            element: element.ty,
            modifiers,
            integer_argument: number,
            query_flags: 0,
        })))
    }

    fn check_element_type(&mut self, class: intrinsics::Object, element: Type, span: Span) -> Result<()> {
        self.check_nesting_limit(self.compute_nesting_depth(element) + 1, span)?;
        let record = self.program.types.get_record(element);
        // The pointee may be incomplete, so that a struct can contain a pointer to itself.
        if class.kind == ObjectKind::BufferPointer && record.is_some() {
            return Ok(());
        }
        self.require_sized_type(element, span)?;
        if !matches!(class.kind, ObjectKind::StructuredBuffer | ObjectKind::AppendBuffer | ObjectKind::ConsumeBuffer) {
            self.program.check_interface_type(element, class.name, span, self.names)?;
        }
        let is_constant_buffer = matches!(class.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer);
        let expected = match class.get_template_parameters() {
            Template::Texel | Template::TexelAndSamples if !self.is_texel_type(element) => {
                "a scalar or a vector of at most 16 bytes"
            }
            _ if (is_constant_buffer || class.is_node()) && record.is_none() => "a struct",
            _ if class.is_node() && self.program.count_leaves(element) == 0 => "a non-empty struct",
            _ if !is_constant_buffer
                && self.compute_size_and_alignment(element).is_none()
                && self.program.has_objects(element) =>
            {
                "a type that contains no objects"
            }
            _ => return Ok(()),
        };
        bail!(span, "element type of '{}' must be {expected}, not '{}'", class.name, self.format_type(element))
    }

    fn is_texel_type(&self, ty: Type) -> bool {
        let is_vector = self.program.get_numeric_type(ty).is_some_and(|numeric| !numeric.shape.is_matrix());
        is_vector && self.compute_size_and_alignment(ty).is_some_and(|(size, _)| size <= 16)
    }
}

fn read_object_arguments(class: intrinsics::Object, reader: &mut ArgumentReader) -> Result<(QualifiedType, u32)> {
    let no_element = Type::VOID.into();
    Ok(match class.get_template_parameters() {
        Template::None | Template::RayFlags => (no_element, 0),
        Template::Texel => (reader.read_type((!class.is_writable()).then_some(FLOAT4))?, 0),
        Template::TexelAndSamples => (
            reader.read_type((class.get_namespace() == intrinsics::Namespace::Vk).then_some(FLOAT4))?,
            reader.read_integer(Some(0), i64::MIN..=i64::MAX)?,
        ),
        Template::Element => (reader.read_type(None)?, 0),
        Template::ElementAndCount => (reader.read_type(None)?, reader.read_integer(None, 1..=32)?),
        Template::ElementAndAlignment => (reader.read_type(None)?, reader.read_integer(Some(0), U32_RANGE)?),
        Template::FeedbackKind => (no_element, reader.read_integer(None, 0..=1)?),
    })
}
