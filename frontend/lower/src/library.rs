//! Library exports, imports and subobjects.
//!
//! Across libraries, arrays, structs, resources and `out` and `inout` parameters are passed by pointer. Such a value is
//! returned through a pointer that follows `this` and precedes the other parameters.

use crate::call::{CopyOuts, is_by_reference};
use crate::{Lowerer, Unit};
use hlslc_ir::{self as ir, Linkage, Signature, Stage, Type, Value};
use hlslc_sema::{self as sema, Argument, AttributeKind, ExprId, FunctionId, Modifiers, SubobjectKind};
use hlslc_support::{Diagnostic, Result, Symbol, ensure};

impl Unit<'_> {
    /// Records the subobjects and payload access qualifiers of a library.
    pub(crate) fn lower_library_metadata(&mut self) {
        let program = self.program;
        self.module.subobjects = program.subobjects.iter().map(|subobject| self.lower_subobject(subobject)).collect();
        if self.options.payload_qualifiers {
            self.create_lowerer(Signature::default()).record_payload_qualifiers();
        }
    }

    pub(crate) fn lower_export(&mut self, id: FunctionId, name: Symbol) -> Result<()> {
        let signature = self.create_lowerer(Signature::default()).build_signature(id, name, Linkage::Export)?;
        let mut lowerer = self.create_lowerer(signature);
        lowerer.lower_export_body(id)?;
        let function = lowerer.builder.finish_function();
        self.module.functions.add(function);
        Ok(())
    }

    fn lower_subobject(&mut self, subobject: &sema::Subobject) -> ir::Subobject {
        use ir::SubobjectKind as Kind;
        let argument = |index: usize| subobject.arguments.get(index).copied();
        let number = |index| if let Some(Argument::Int(value)) = argument(index) { value as u32 } else { 0 };
        let text = |index| if let Some(Argument::String(text)) = argument(index) { text } else { Symbol::default() };
        let kind = match subobject.kind {
            SubobjectKind::StateObjectConfig => Kind::StateObjectConfig { flags: number(0) },
            SubobjectKind::GlobalRootSignature => Kind::RootSignature { text: text(0), is_local: false },
            SubobjectKind::LocalRootSignature => Kind::RootSignature { text: text(0), is_local: true },
            SubobjectKind::SubobjectToExportsAssociation => {
                let list = self.module.names[text(1)].to_owned();
                let exports = list.split(';').map(str::trim).filter(|name| !name.is_empty());
                Kind::Association {
                    subobject: text(0),
                    exports: exports.map(|name| self.module.names.intern(name)).collect(),
                }
            }
            SubobjectKind::RaytracingShaderConfig => {
                Kind::ShaderConfig { payload_bytes: number(0), attribute_bytes: number(1) }
            }
            SubobjectKind::RaytracingPipelineConfig => Kind::PipelineConfig { recursion_depth: number(0), flags: None },
            SubobjectKind::RaytracingPipelineConfig1 => {
                Kind::PipelineConfig { recursion_depth: number(0), flags: Some(number(1)) }
            }
            SubobjectKind::TriangleHitGroup => {
                Kind::HitGroup { any_hit: text(0), closest_hit: text(1), intersection: None }
            }
            SubobjectKind::ProceduralPrimitiveHitGroup => {
                Kind::HitGroup { any_hit: text(0), closest_hit: text(1), intersection: Some(text(2)) }
            }
        };
        ir::Subobject { name: subobject.name, span: subobject.span, kind }
    }
}

impl Lowerer<'_> {
    fn record_payload_qualifiers(&mut self) {
        for record in self.program.records.values() {
            if !self.program.is_ray_payload(record) {
                continue;
            }
            let ty = self.lower_type(record.ty);
            let fields = record.fields.iter().filter(|field| field.starts_storage_unit());
            let access = fields.map(|field| self.get_annotations(&field.variable).payload_access.unwrap_or_default());
            let members = access.map(|access| (access.read, access.write)).collect();
            self.builder.module.payload_qualifiers.push(ir::PayloadQualifiers { ty, members });
        }
    }

    fn is_passed_by_pointer(&self, ty: Type) -> bool {
        let types = &self.builder.module.types;
        !ty.is_numeric() && types.is_aggregate(ty)
            || self.options.allows_resource_parameters && types.as_object(ty).is_some()
    }

    pub(crate) fn build_signature(&mut self, id: FunctionId, name: Symbol, linkage: Linkage) -> Result<Signature> {
        let function = &self.program.functions[id];
        let span = function.result.span;
        let mut result = self.lower_type(function.result.ty);
        let mut parameters = Vec::new();
        if let Some(this) = function.this {
            let this = self.lower_type(self.program.records[this].ty);
            parameters.push((this, true));
        }
        if self.is_passed_by_pointer(result) {
            parameters.push((std::mem::replace(&mut result, Type::VOID), true));
        }
        for &parameter in &self.program.local_lists[function.parameters] {
            let ty = self.lower_type(self.program.locals[parameter].variable.ty);
            parameters.push((ty, self.is_passed_by_pointer(ty) || is_by_reference(self.program, parameter)));
        }
        let has_resource =
            parameters.iter().any(|parameter| self.contains_resource(parameter.0)) || self.contains_resource(result);
        ensure!(
            !has_resource || self.options.allows_resource_parameters,
            span,
            "an exported or imported library function cannot have resource parameters or return a resource, except \
             in 'lib_6_x'; found function '{}'",
            self.get_name(function.result.name)
        );
        let types = &mut self.builder.module.types;
        let parameters =
            parameters.iter().map(|&(ty, by_pointer)| if by_pointer { types.intern_pointer(ty) } else { ty }).collect();
        let mangled_name = sema::mangle_function(self.program, &self.builder.module.names, id, name);
        Ok(Signature { name, mangled_name: self.intern_name(&mangled_name), span, linkage, parameters, result })
    }

    fn lower_export_body(&mut self, id: FunctionId) -> Result<()> {
        let function = &self.program.functions[id];
        self.builder.span = function.result.span;
        self.initialize_statics(&[id], true)?;
        let mut parameter_count = 0;
        let mut next_parameter = || {
            parameter_count += 1;
            Value::from_inst(parameter_count - 1)
        };
        let this = function.this.map(|_| self.deref_pointer(next_parameter()));
        let result = self.lower_type(function.result.ty);
        let result = if self.is_passed_by_pointer(result) { Some(next_parameter()) } else { None };
        for &parameter in &self.program.local_lists[function.parameters] {
            let local = &self.program.locals[parameter];
            let value = next_parameter();
            let is_pointer = self.builder.module.types.get_pointee(self.builder.get_type(value)).is_some();
            let may_change = self.get_local_usage(parameter).may_change;
            let place = if is_pointer && (is_by_reference(self.program, parameter) || !may_change) {
                self.deref_pointer(value)
            } else {
                let value = if is_pointer { self.builder.emit_load(value) } else { value };
                self.allocate_local(&local.variable, self.get_local_usage(parameter), Some(value))?
            };
            self.shared.locals[parameter.index()] = Some(place);
        }
        let value = self.inline_function(id, this, true)?;
        self.builder.span = function.end;
        match result {
            Some(pointer) => self.builder.emit_store(pointer, value),
            None => self.builder.emit_return(value),
        }
        Ok(())
    }

    /// Lowers a call to function `id`, which is declared but not defined.
    pub(crate) fn lower_external_call(&mut self, id: FunctionId, arguments: &[ExprId]) -> Result<Value> {
        let function = &self.program.functions[id];
        if let Some(attribute) = self.find_attribute(&function.result, AttributeKind::VkExtInstruction) {
            return self.lower_spirv_instruction(id, attribute, arguments);
        }
        if self.options.stage != Stage::Library
            || function.result.modifiers.contains(Modifiers::STATIC)
                && function.this.is_none()
                && self.program.scopes[function.scope].record.is_none()
        {
            let message = format!("call to undefined function '{}'", self.get_name(function.result.name));
            return Err(Diagnostic::error(self.builder.span, message).with_note(function.result.span, "declared here"));
        }
        let import = match self.shared.imports.get(&id) {
            Some(&cached) => cached,
            None => {
                let signature = self.build_signature(id, function.result.name, Linkage::Import)?;
                self.builder.module.functions.add(ir::Function { signature, ..ir::Function::default() })
            }
        };
        self.shared.imports.insert(id, import);
        let mut values = Vec::new();
        let mut copies = CopyOuts::new();
        if let Some(&object) = function.this.and(arguments.first()) {
            values.push(self.pass_by_copy(object, true, &mut copies)?);
            copies.retain(|copy| !self.is_read_only(&copy.to));
        }
        let ty = self.lower_type(function.result.ty);
        let result = if self.is_passed_by_pointer(ty) { Some(self.builder.emit_local(ty)) } else { None };
        values.extend(result);
        let parameters = &self.program.local_lists[function.parameters];
        let first = values.len();
        values.resize(first + parameters.len(), Value::NONE);
        for index in self.get_evaluation_order(0..parameters.len()) {
            let parameter = parameters[index];
            let argument = arguments[arguments.len() - parameters.len() + index];
            let is_read = self.program.locals[parameter].variable.modifiers.contains(Modifiers::IN);
            values[first + index] = if is_by_reference(self.program, parameter) {
                self.pass_by_copy(argument, is_read, &mut copies)?
            } else {
                let value = self.lower_value(argument)?;
                if self.is_passed_by_pointer(self.builder.get_type(value)) { self.spill_value(value) } else { value }
            };
        }
        let value = self.builder.emit_call(import, if result.is_some() { Type::VOID } else { ty }, &values);
        self.write_back_arguments(copies)?;
        Ok(result.map_or(value, |pointer| self.builder.emit_load(pointer)))
    }
}
