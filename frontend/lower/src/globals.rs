//! Globals that always have memory or a binding: resources, constant buffers and `groupshared` variables.

use crate::Lowerer;
use crate::split_variable::{Step, Steps, StorageNode, StorageNodeId};
use hlslc_ir::{self as ir, Access, Binding, BufferForm, Object, ObjectKind, RegisterClass, Type};
use hlslc_sema::{self as sema, Annotations, AttributeKind, GlobalId, Storage, TypeKind};
use hlslc_support::{Result, Span, Symbol, bail, ensure};

/// Maximum resource count of one struct variable.
const MAX_SPLIT_RESOURCES: usize = 1 << 16;

/// A constant buffer whose members are being declared.
struct Block {
    global: ir::GlobalId,
    definition: hlslc_support::Id<ir::Struct>,
}

/// The state for splitting a variable's resources into separate globals.
pub(crate) struct ResourceSplit<'a> {
    id: GlobalId,
    annotations: &'a Annotations,
    span: Span,
    /// The constant buffer that contains the variable's non-resource data, and its member index in that buffer.
    data: Option<(ir::GlobalId, u32)>,
    /// The number of registers allocated so far, indexed by register class.
    pub register_counts: [u32; 4],
    pub resource_count: usize,
}

impl<'a> Lowerer<'a> {
    pub(crate) fn declare_globals(&mut self) -> Result<()> {
        let program = self.program;
        let mut blocks: Vec<Option<Block>> = std::iter::repeat_with(|| None).take(program.buffers.len()).collect();
        let mut globals_block = None;
        let mut deferred = Vec::new();
        // Resources declared inside a `cbuffer` are numbered before the buffer itself.
        let mut order: Vec<_> = program.globals.iter().collect();
        order.sort_by_key(|(id, global)| match global.buffer {
            Some(buffer) => (program.buffers[buffer].position, global.storage == Storage::Uniform),
            None => (id.index(), true),
        });
        for (id, global) in order {
            let variable = &global.variable;
            self.builder.span = variable.span;
            let is_bounded_array = matches!(program.types.get_kind(variable.ty), TypeKind::Array(_, Some(_)));
            let node = match global.storage {
                _ if variable.ty == sema::Type::STRING => continue,
                _ if self.is_spirv_variable(id) => self.declare_spirv_variable(variable)?,
                _ if self.find_attribute(variable, AttributeKind::VkConstantId).is_some() => {
                    self.declare_spec_constant(id)?
                }
                Storage::Private => continue,
                Storage::Workgroup => {
                    let ty = self.lower_type(variable.ty);
                    let global = self.create_named_global(id, ir::Storage::Workgroup, ty);
                    self.create_global_node(global, 0)
                }
                Storage::Resource
                    if !self.abi.splits_resource_arrays() || global.buffer.is_none() || !is_bounded_array =>
                {
                    self.declare_resource(id)?
                }
                Storage::Uniform if self.get_special_buffer_form(self.get_annotations(variable)).is_some() => {
                    self.declare_struct_buffer(id)?
                }
                Storage::Uniform | Storage::Resource => {
                    let block = global.buffer.map_or(&mut globals_block, |buffer| &mut blocks[buffer.index()]);
                    let split = self.declare_uniform(id, block)?;
                    if program.has_objects(variable.ty) && self.abi.defers_buffer_resources() {
                        deferred.push(split);
                        continue;
                    }
                    self.split_variable(split)?
                }
            };
            self.shared.global_storage[id.index()] = Some(node);
        }
        // The resources in `$Globals` precede those in other constant buffers.
        deferred.sort_by_key(|split| program.globals[split.id].buffer.map(|buffer| buffer.index()));
        for split in deferred {
            let id = split.id;
            self.shared.global_storage[id.index()] = Some(self.split_variable(split)?);
        }

        Ok(())
    }

    pub(crate) fn create_named_global(&mut self, id: GlobalId, storage: ir::Storage, ty: Type) -> ir::GlobalId {
        let global = &self.program.globals[id];
        let variable = &global.variable;
        let name = self.abi.get_global_name(self.program, &mut self.builder.module.names, global);
        let global = self.create_global(name, variable.span, storage, ty);
        self.builder.module.globals[global].decorations = self.lower_decorations(variable);
        global
    }

    /// Returns the `register` annotation for the current stage, preferring register class `letter`.
    fn find_register<'r>(&self, annotations: &'r Annotations, letter: char) -> Option<&'r sema::Register> {
        let prefix = self.options.stage.name().chars().next();
        let matches_stage = |profile: Symbol| self.get_name(profile).chars().next() == prefix;
        let registers = annotations.registers.iter().filter(|register| register.profile.is_none_or(matches_stage));
        registers.max_by_key(|register| (register.slot.map(|slot| slot.0 == letter), register.profile.is_some()))
    }

    pub(crate) fn lower_binding(
        &mut self,
        annotations: &Annotations,
        class: RegisterClass,
        form: BufferForm,
    ) -> Result<Binding> {
        let register = self.find_register(annotations, class.to_letter()).map(|register| ir::Register {
            letter: register.slot.map(|slot| slot.0),
            number: register.slot.map(|slot| slot.1),
            space: register
                .space
                .or_else(|| annotations.registers.iter().find_map(|other| other.slot.map_or(other.space, |_| None))),
            span: register.span,
        });
        let mut binding = Binding { register, form, ..Binding::default() };
        self.apply_vk_binding_attributes(annotations, class, &mut binding)?;
        Ok(binding)
    }

    fn declare_resource(&mut self, id: GlobalId) -> Result<StorageNodeId> {
        let global = &self.program.globals[id];
        let variable = &global.variable;
        let ty = self.lower_declared_type(&global.variable);
        let annotations = self.get_annotations(variable);
        let (storage, class) = self.classify_resource(ty, self.get_name(variable.name), variable.span)?;
        let global = self.create_named_global(id, storage, ty);
        self.builder.module.globals[global].binding = self.lower_binding(annotations, class, BufferForm::Template)?;
        Ok(self.create_global_node(global, 0))
    }

    pub(crate) fn classify_resource(&self, ty: Type, name: &str, span: Span) -> Result<(ir::Storage, RegisterClass)> {
        let types = &self.builder.module.types;
        let Some(object) = types.as_object(types.strip_arrays(ty).0).filter(|object| object.is_resource()) else {
            bail!(span, "a global variable of a non-resource object type must be 'static', but '{name}' is not")
        };
        ensure!(
            !self.contains_resource(object.element),
            span,
            "buffer element type cannot contain resources (buffer '{name}')"
        );
        let storage =
            if object.kind == ObjectKind::ConstantBuffer { ir::Storage::Uniform } else { ir::Storage::Resource };
        Ok((storage, object.get_register_class()))
    }

    /// Declares a `cbuffer`, a `tbuffer` or `$Globals`, with no members yet.
    fn declare_block(&mut self, buffer: Option<sema::BufferId>, first_member: Span) -> Result<Block> {
        let buffer = buffer.map(|id| &self.program.buffers[id]);
        let (name, span) =
            buffer.map_or_else(|| (self.intern_name("$Globals"), first_member), |buffer| (buffer.name, buffer.span));
        let kind = if buffer.is_some_and(|buffer| buffer.is_texture) {
            ObjectKind::TextureBuffer
        } else {
            ObjectKind::ConstantBuffer
        };
        let types = &mut self.builder.module.types;
        let block = if buffer.is_some() { ir::Block::Declared } else { ir::Block::Globals };
        let definition = types.structs.next_id();
        let contents = types.add_struct(ir::Struct { name, span, block, members: Vec::new() });
        let ty = types.intern_object(Object::new(kind, Access::Read, contents));
        let (storage, class) = self.classify_resource(ty, self.get_name(name), span)?;
        let global = self.create_global(name, span, storage, ty);
        self.builder.module.globals[global].binding = match buffer {
            Some(buffer) => {
                self.lower_binding(&self.program.annotations[buffer.annotations], class, BufferForm::Block)?
            }
            None => Binding { form: BufferForm::Globals, ..Binding::default() },
        };
        Ok(Block { global, definition })
    }

    /// Adds the non-resource data of global `id` to `block`, which is declared on first use.
    fn declare_uniform(&mut self, id: GlobalId, block: &mut Option<Block>) -> Result<ResourceSplit<'a>> {
        let global = &self.program.globals[id];
        let variable = &global.variable;
        let ty = self.lower_type(global.variable.ty);
        let annotations = self.get_annotations(variable);
        let mut split = ResourceSplit {
            id,
            annotations,
            span: variable.span,
            data: None,
            register_counts: [0; 4],
            resource_count: 0,
        };
        let is_bounded = self.builder.module.types.strip_arrays(ty).1 > 0;
        ensure!(
            is_bounded,
            variable.span,
            "an array in a constant buffer must have an explicit size, but '{}' is unsized",
            self.get_name(variable.name)
        );
        if let Some(attribute) = self.find_attribute(variable, AttributeKind::VkBinding) {
            ensure!(
                self.contains_resource(ty),
                attribute.span,
                "'vk::binding' is not allowed on a non-resource member of a constant buffer, found '{}'",
                self.get_name(variable.name)
            );
        }
        if let Some(data) = self.strip_resources(ty) {
            let block = match block {
                Some(block) => block,
                None => block.insert(self.declare_block(global.buffer, variable.span)?),
            };
            let slot =
                self.find_register(annotations, 'c').and_then(|register| register.slot).filter(|slot| slot.0 == 'c');
            let pack_offset = match global.buffer {
                Some(_) => annotations.pack_offset.map(|offset| offset.0),
                None => slot.map(|slot| slot.1.saturating_mul(16)),
            };
            let member = ir::Member { pack_offset, ..self.lower_member(variable, data) };
            let members = &mut self.builder.module.types.structs[block.definition].members;
            split.data = Some((block.global, members.len() as u32));
            members.push(member);
        }
        Ok(split)
    }

    fn split_variable(&mut self, mut split: ResourceSplit) -> Result<StorageNodeId> {
        let variable = &self.program.globals[split.id].variable;
        let ty = self.lower_declared_type(variable);
        let name = if self.contains_resource(ty) { self.get_name(variable.name).to_owned() } else { String::new() };
        let path = split.data.iter().map(|data| Step::Constant(data.1)).collect();
        self.split_type(&mut split, ty, name, path)
    }

    /// Returns `ty` with its resource members removed, or `None` if nothing remains.
    pub(crate) fn strip_resources(&mut self, ty: Type) -> Option<Type> {
        if !self.contains_resource(ty) {
            return Some(ty);
        }
        if let Some(&cached) = self.shared.types.stripped.get(&ty) {
            return cached;
        }
        let stripped = match self.builder.module.types.get_kind(ty) {
            ir::TypeKind::Array(element, length) => {
                self.strip_resources(element).map(|element| self.builder.module.types.intern_array(element, length))
            }
            ir::TypeKind::Struct(id) => {
                let mut definition = self.builder.module.types.structs[id].clone();
                definition.members.retain_mut(|member| {
                    let Some(stripped) = self.strip_resources(member.ty) else { return false };
                    member.ty = stripped;
                    true
                });
                if definition.members.is_empty() && !self.abi.keeps_empty_structs() {
                    None
                } else {
                    Some(self.builder.module.types.add_struct(definition))
                }
            }
            _ => None,
        };
        self.shared.types.stripped.insert(ty, stripped);
        stripped
    }

    /// Creates a global for each resource in `ty`. `path` is the access path to the type's non-resource data.
    fn split_type(&mut self, split: &mut ResourceSplit, ty: Type, name: String, path: Steps) -> Result<StorageNodeId> {
        if !self.contains_resource(ty) {
            let node = split.data.map(|(global, _)| StorageNode::Leaf { global, is_in_buffer: true, path });
            return Ok(self.shared.storage_nodes.add(node.unwrap_or(StorageNode::Aggregate(Vec::new()))));
        }
        let types = &self.builder.module.types;
        let (innermost, count) = types.strip_arrays(ty);
        let is_single_global = types.as_object(innermost).is_some()
            && (!self.abi.splits_resource_arrays() || innermost == ty || count == 0);
        if is_single_global {
            return self.split_resource(split, ty, &name);
        }
        let element_count = types.get_element_count(ty);
        let mut nodes = Vec::new();
        let mut position = 0;
        for index in 0..element_count {
            let types = &self.builder.module.types;
            let inner = types.get_element_type(ty, index);
            let member = types.as_struct(ty).map(|definition| &definition.members[index as usize]);
            let name = match member {
                Some(member) if member.is_base => name.clone(),
                Some(member) => format!("{name}.{}", self.get_name(member.name)),
                None => self.abi.format_element_name(&name, index, element_count),
            };
            let path = path.iter().copied().chain([Step::Constant(position)]).collect();
            let node = self.split_type(split, inner, name, path)?;
            if let Some((&format, global)) =
                self.shared.types.image_formats.get(&(ty, index)).zip(self.find_first_global(node))
            {
                self.builder.module.globals[global].binding.image_format = Some(format);
            }
            nodes.push(node);
            position += u32::from(self.strip_resources(inner).is_some());
        }
        Ok(self.shared.storage_nodes.add(StorageNode::Aggregate(nodes)))
    }

    fn split_resource(&mut self, split: &mut ResourceSplit, ty: Type, name: &str) -> Result<StorageNodeId> {
        ensure!(
            split.resource_count < MAX_SPLIT_RESOURCES,
            split.span,
            "variable exceeds the limit of {MAX_SPLIT_RESOURCES} resources at '{name}'"
        );
        let (storage, class) = self.classify_resource(ty, name, split.span)?;
        let declared_binding = self.lower_binding(split.annotations, class, BufferForm::Template)?;
        let binding = self.abi.bind_split_resource(split, class, declared_binding);
        split.register_counts[class as usize] += 1;
        split.resource_count += 1;
        let name = self.intern_name(name);
        let global = self.create_global(name, split.span, storage, ty);
        self.builder.module.globals[global].binding = binding;
        Ok(self.create_global_node(global, 0))
    }
}
