//! Function lowering, and the calling convention for vectors and matrices in a library's exports and imports.

use super::aggregates::AggregatePointer;
use super::lvalue::LValue;
use super::{FunctionContext, ModuleWriter};
use crate::builder::{Builder, Components, Reuse, get_register_type};
use hlslc_ir::{self as ir, Stage, Type, TypeKind, view};
use hlslc_llvm::{self as llvm, Attributes, Op, TypeId, Types, Value};
use hlslc_support::{Result, ensure};

impl ModuleWriter<'_> {
    fn get_abi_type(&mut self, builder: &mut Builder, ty: Type) -> TypeId {
        match self.module.types.get_kind(ty) {
            TypeKind::Void => Types::VOID,
            TypeKind::Scalar(scalar) => get_register_type(scalar),
            TypeKind::Vector(scalar, width) => builder.module.types.get_vector_type(get_register_type(scalar), width),
            TypeKind::Pointer(pointee) => {
                let pointee = self.get_aggregate_type(builder, pointee, false);
                builder.module.types.get_pointer_type(pointee, 0)
            }
            _ => self.get_aggregate_type(builder, ty, false),
        }
    }

    pub(super) fn declare_function(
        &mut self,
        builder: &mut Builder,
        name: &str,
        signature: &ir::Signature,
    ) -> Result<llvm::FunctionId> {
        let types = &self.module.types;
        let mut signature_types = signature.parameters.iter().chain([&signature.result]);
        ensure!(
            self.options.is_link_only
                || !signature_types.any(|&ty| types.contains_object(types.get_pointee(ty).unwrap_or(ty))),
            signature.span,
            "exported or imported function '{}' cannot have a resource parameter or return type, except in 'lib_6_x'",
            &self.module.names[signature.name]
        );
        let parameters: Vec<TypeId> = signature.parameters.iter().map(|&ty| self.get_abi_type(builder, ty)).collect();
        let result = self.get_abi_type(builder, signature.result);
        let attributes = if self.module.stage == Stage::Library { Attributes::NOUNWIND } else { Attributes::empty() };
        Ok(builder.module.add_function(name, result, &parameters, attributes))
    }
}

impl FunctionContext<'_, '_> {
    /// Allocates a row-major temporary for a matrix argument. The validator allows element access only through memory.
    fn allocate_matrix_temporary(&mut self, ty: Type) -> (Value, LValue) {
        let llvm_type = self.get_aggregate_type(ty, false);
        let memory = self.builder.emit_alloca(llvm_type);
        (memory, LValue { row_major: true, ..AggregatePointer::create_lvalue(memory, ty, false) })
    }

    /// Returns the components of `value`, an argument or call result of type `ty`.
    fn unpack_abi_value(&mut self, ty: Type, value: Value) -> Result<Components> {
        match self.module.types.get_kind(ty) {
            TypeKind::Vector(..) => Ok(self.builder.unpack_vector(value)),
            TypeKind::Matrix(..) => {
                let (memory, lvalue) = self.allocate_matrix_temporary(ty);
                self.builder.emit_store(None, memory, value);
                self.load_lvalue(lvalue)
            }
            _ => Ok(Components::from_slice(&[value])),
        }
    }

    /// Converts `operand` to its calling-convention representation.
    fn pack_abi_value(&mut self, operand: ir::Value) -> Result<Value> {
        let ty = self.get_type(operand);
        let components = self.get_components(operand);
        Ok(match self.module.types.get_kind(ty) {
            TypeKind::Scalar(_) => components[0],
            TypeKind::Pointer(_) => self.lower_pointer_argument(operand)?,
            TypeKind::Vector(..) => self.builder.pack_vector(&components),
            _ => {
                let (memory, lvalue) = self.allocate_matrix_temporary(ty);
                self.store_path(lvalue, &[], &components)?;
                self.builder.emit_load(Reuse::Never, memory)
            }
        })
    }

    pub(super) fn lower_parameters(&mut self) -> Result<()> {
        for (index, &ty) in self.function.signature.parameters.iter().enumerate() {
            let components = self.unpack_abi_value(ty, Value::from_argument_index(index))?;
            self.results[index] = self.append_scalars(&components);
            self.pack_result(index);
        }
        Ok(())
    }

    pub(super) fn lower_return(&mut self, value: Option<ir::Value>) -> Result<()> {
        let returned = value.map(|value| self.pack_abi_value(value)).transpose()?;
        self.builder.emit_terminator(Op::Return, returned.as_slice());
        Ok(())
    }

    /// Returns from a block that never executes.
    pub(super) fn emit_null_return(&mut self) {
        let ty = self.writer.get_abi_type(self.builder, self.function.signature.result);
        let returned = if ty == Types::VOID { None } else { Some(self.builder.module.get_null_value(ty)) };
        self.builder.emit_terminator(Op::Return, returned.as_slice());
    }

    pub(super) fn lower_import_call(&mut self, ty: Type, call: view::Call) -> Result<Components> {
        let id = call.callee;
        let module = self.module;
        let signature = &module.functions[id].signature;
        let name = &module.names[signature.name];
        ensure!(
            module.stage == Stage::Library,
            self.builder.get_span(),
            "function '{name}' is declared but never defined"
        );
        // The argument would need an `alloca` of nested arrays, which the validator rejects.
        let is_nested_array = |ty| {
            matches!(module.types.get_kind(ty), TypeKind::Array(element, _)
                if matches!(module.types.get_kind(element), TypeKind::Array(..)))
        };
        ensure!(
            !signature.parameters.iter().filter_map(|&ty| module.types.get_pointee(ty)).any(is_nested_array),
            self.builder.get_span(),
            "imported function '{name}' cannot take or return a multidimensional array; wrap the array in a struct"
        );
        if !self.writer.imports.contains_key(&id) {
            let declared =
                self.writer.declare_function(self.builder, &module.names[signature.mangled_name], signature)?;
            self.writer.imports.insert(id, declared);
        }
        let callee = self.writer.imports[&id];
        let mut arguments = vec![callee.into()];
        for &operand in call.arguments {
            arguments.push(self.pack_abi_value(operand)?);
        }
        let call = self.builder.append_instruction(Op::Call, self.builder.module.functions[callee].result, &arguments);
        self.builder.record_fence();
        self.unpack_abi_value(ty, call)
    }
}
