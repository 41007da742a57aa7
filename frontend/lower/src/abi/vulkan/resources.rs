//! The resources and bindings that `vk::` attributes declare. Semantic analysis discards these attributes for Direct3D.

use crate::split_variable::{Steps, StorageNode, StorageNodeId};
use crate::{Lowerer, get_u32_argument};
use hlslc_ir::{self as ir, Access, Binding, BufferForm, Object, ObjectKind, RegisterClass};
use hlslc_sema::{Annotations, AttributeKind, GlobalId, Storage, TypeKind};
use hlslc_support::{Result, Span, bail, ensure};

impl Lowerer<'_> {
    pub(crate) fn declare_spec_constant(&mut self, id: GlobalId) -> Result<StorageNodeId> {
        let global = &self.program.globals[id];
        let variable = &global.variable;
        let ty = self.lower_type(global.variable.ty);
        let span = variable.span;
        ensure!(
            global.storage == Storage::Uniform,
            span,
            "a specialization constant cannot be static or a resource, found '{}'",
            self.get_name(variable.name)
        );
        let is_word = ty.is_scalar() && ty.get_scalar().is_some_and(|scalar| scalar.get_bit_width() <= 32);
        ensure!(
            is_word,
            span,
            "a specialization constant must be a scalar of at most 32 bits, but '{}' has type '{}'",
            self.get_name(variable.name),
            self.program.format_type(variable.ty, &self.builder.module.names)
        );
        let Some(initializer) = global.initializer else {
            bail!(
                span,
                "a specialization constant requires a default value, but '{}' has no initializer",
                self.get_name(variable.name)
            )
        };
        let value = self.lower_value(initializer).ok().filter(|value| value.is_constant());
        ensure!(
            value.is_some(),
            span,
            "the default value of a specialization constant must be a constant expression, but the initializer of \
             '{}' is not constant",
            self.get_name(variable.name)
        );
        let constant_id = self
            .find_attribute(variable, AttributeKind::VkConstantId)
            .and_then(|attribute| get_u32_argument(attribute, 0));
        let global = self.create_named_global(id, ir::Storage::SpecConstant, ty);
        self.builder.module.globals[global].initializer = value;
        self.builder.module.globals[global].binding.constant_id = constant_id;
        Ok(self.create_global_node(global, 0))
    }

    /// Returns the form of a Vulkan buffer that has no descriptor binding, and the span of the attribute that selects
    /// it.
    pub(crate) fn get_special_buffer_form(&self, annotations: &Annotations) -> Option<(BufferForm, Span)> {
        annotations.attributes.iter().find_map(|attribute| match attribute.kind {
            AttributeKind::VkPushConstant => Some((BufferForm::PushConstant, attribute.span)),
            AttributeKind::VkShaderRecordExt => Some((BufferForm::ShaderRecord, attribute.span)),
            AttributeKind::VkShaderRecordNv => Some((BufferForm::ShaderRecordNv, attribute.span)),
            _ => None,
        })
    }

    /// Declares a struct variable that forms its own buffer, such as a push constant block.
    pub(crate) fn declare_struct_buffer(&mut self, id: GlobalId) -> Result<StorageNodeId> {
        let variable = &self.program.globals[id].variable;
        let is_struct = matches!(self.program.types.get_kind(variable.ty), TypeKind::Record(_));
        let span = self.get_special_buffer_form(self.get_annotations(variable)).map_or(variable.span, |(_, span)| span);
        ensure!(
            is_struct,
            span,
            "push constant and shader record attributes require a constant buffer or a struct, but '{}' has type '{}'",
            self.get_name(variable.name),
            self.program.format_type(variable.ty, &self.builder.module.names)
        );
        let contents = self.lower_type(variable.ty);
        let ty =
            self.builder.module.types.intern_object(Object::new(ObjectKind::ConstantBuffer, Access::Read, contents));
        self.classify_resource(ty, self.get_name(variable.name), variable.span)?;
        let global = self.create_named_global(id, ir::Storage::Uniform, ty);
        let binding =
            self.lower_binding(self.get_annotations(variable), RegisterClass::ConstantBuffer, BufferForm::Template)?;
        self.builder.module.globals[global].binding = binding;
        Ok(self.shared.storage_nodes.add(StorageNode::Leaf { global, is_in_buffer: true, path: Steps::new() }))
    }

    pub(crate) fn apply_vk_binding_attributes(
        &self,
        annotations: &Annotations,
        class: RegisterClass,
        binding: &mut Binding,
    ) -> Result<()> {
        for attribute in &annotations.attributes {
            let first = get_u32_argument(attribute, 0);
            let span = attribute.span;
            match attribute.kind {
                AttributeKind::VkBinding => {
                    binding.vk =
                        first.map(|binding| ir::VkBinding { binding, set: get_u32_argument(attribute, 1), span })
                }
                AttributeKind::VkCounterBinding => binding.counter = first,
                AttributeKind::VkInputAttachmentIndex => binding.input_attachment = first,
                AttributeKind::VkCombinedImageSampler => binding.combined_image_sampler = true,
                AttributeKind::VkImageFormat => {
                    binding.image_format = attribute.get_string_argument(0).map(|text| (text, span))
                }
                _ => {}
            }
        }
        if let Some((form, span)) = self.get_special_buffer_form(annotations) {
            ensure!(
                class == RegisterClass::ConstantBuffer,
                span,
                "push constant and shader record attributes require a constant buffer or a struct, found a \
                 resource of register class {class:?}"
            );
            ensure!(
                binding.vk.is_none(),
                span,
                "push constant and shader record attributes cannot be combined with 'vk::binding'"
            );
            if form == BufferForm::PushConstant
                && let Some(previous) =
                    self.builder.module.globals.values().iter().find(|global| global.binding.form == form)
            {
                bail!(
                    span,
                    "cannot have more than one push constant block; '{}' is already declared",
                    self.get_name(previous.name)
                );
            }
            binding.form = form;
        }
        Ok(())
    }
}
