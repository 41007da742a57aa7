//! Alias analysis for call arguments: whether a callee can observe that an argument is not copied.

use crate::Lowerer;
use crate::call::is_by_reference;
use crate::mod_ref::VariableRef;
use crate::place::{Path, Place, Root};
use crate::split_variable::{StorageNode, StorageNodeId};
use crate::variable::MAX_SSA_STRUCT_SCALARS;
use hlslc_ir::{self as ir, Access, ObjectKind, Op, Value};
use hlslc_sema::{ExprId, FunctionId, Storage};

/// A lowered argument of an inlined call, or its object.
pub struct Argument {
    /// The parameter, or [`VariableRef::This`].
    pub parameter: VariableRef,
    pub expr: ExprId,
    pub place: Place,
    /// Whether `place` is the caller's lvalue rather than the parameter's own storage.
    pub is_lvalue: bool,
}

/// Memory that other threads can write.
#[derive(Clone, Copy, PartialEq)]
enum SharedMemory {
    Workgroup(ir::GlobalId),
    /// The contents of a global resource, or of an element of a global resource array.
    Resource(ir::GlobalId),
    /// The contents of a descriptor heap entry, a buffer pointer or a node record.
    Unnamed,
    /// The contents of a resource whose handle is not resolved yet.
    AnyResource,
}

impl SharedMemory {
    fn may_alias(self, other: Self) -> bool {
        match (self, other) {
            (Self::Workgroup(_), _) | (_, Self::Workgroup(_)) => self == other,
            (Self::AnyResource, _) | (_, Self::AnyResource) => true,
            _ => self == other,
        }
    }
}

impl Lowerer<'_> {
    /// Returns the variable that contains the lvalue `expr`, looking through `this` and by-reference parameters.
    pub(crate) fn resolve_variable(&self, expr: ExprId) -> Option<VariableRef> {
        let name = VariableRef::from_place(self.program, expr)?;
        Some(self.shared.aliases.get(&name).copied().unwrap_or(name))
    }

    /// Whether `place` is in `groupshared` memory or in a writable resource.
    pub(crate) fn is_shared_memory(&self, place: &Place) -> bool {
        self.classify_shared_memory(place).is_some()
    }

    /// Whether passing `argument`, one of `arguments`, by reference gives the calling thread the same values as
    /// copy-in, copy-out.
    pub(crate) fn can_elide_copy(&mut self, callee: FunctionId, argument: &Argument, arguments: &[Argument]) -> bool {
        self.shared.summaries.analyze_function(self.program, callee);
        let summary = self.shared.summaries.get_function_info(callee);
        let is_written = summary.may_write(argument.parameter);
        let mut other_arguments = arguments.iter().filter(|other| other.parameter != argument.parameter);
        let has_conflicting_argument = other_arguments.any(|other| {
            other.is_lvalue && (is_written || summary.may_write(other.parameter)) && self.may_overlap(argument, other)
        });
        if has_conflicting_argument {
            return false;
        }
        match self.classify_shared_memory(&argument.place) {
            Some(SharedMemory::Workgroup(global)) => {
                !self.has_workgroup_conflict(callee, &argument.place, global, is_written)
            }
            Some(_) if !self.is_directly_accessible(&argument.place) => false,
            Some(_) if !is_written && !summary.has_effects => true,
            Some(memory) => !self.may_access_resource(callee, memory, arguments),
            None => self
                .resolve_variable(argument.expr)
                .is_some_and(|variable| !self.has_private_conflict(callee, variable, is_written)),
        }
    }

    /// Whether `source`, one of the `arguments` of `callee`, is a private variable that neither the call nor the
    /// evaluation of its arguments modifies.
    pub(crate) fn is_unmodified_by_call(&mut self, callee: FunctionId, arguments: &[ExprId], source: ExprId) -> bool {
        let program = self.program;
        let Some(variable) = self.resolve_variable(source) else { return false };
        for &argument in arguments {
            let written = self.shared.summaries.analyze_expression(program, argument).written;
            if written.iter().any(|name| *self.shared.aliases.get(name).unwrap_or(name) == variable) {
                return false;
            }
        }
        let function = &program.functions[callee];
        let parameters = program.local_lists[function.parameters].iter();
        let is_lvalue =
            function.this.map(|_| true).into_iter().chain(parameters.map(|&local| is_by_reference(program, local)));
        let is_passed_by_reference = is_lvalue
            .zip(arguments)
            .any(|(is_lvalue, &argument)| is_lvalue && self.resolve_variable(argument) == Some(variable));
        self.shared.summaries.analyze_function(program, callee);
        !is_passed_by_reference && !self.has_private_conflict(callee, variable, false)
    }

    /// Whether `callee` writes the thread-private `variable` by its name, or reads it while an alias `is_written`.
    fn has_private_conflict(&self, callee: FunctionId, variable: VariableRef, is_written: bool) -> bool {
        let Some(global) = variable.as_global() else { return false };
        let summary = self.shared.summaries.get_function_info(callee);
        // Reads of the uniforms that `-Gec` makes writable are not tracked.
        self.program.globals[global].storage != Storage::Private
            || summary.may_write(variable)
            || is_written && summary.may_read(variable)
    }

    /// Like `has_private_conflict`, for a `place` in the `groupshared` variable `global`.
    fn has_workgroup_conflict(
        &self,
        callee: FunctionId,
        place: &Place,
        global: ir::GlobalId,
        is_written: bool,
    ) -> bool {
        let summary = self.shared.summaries.get_function_info(callee);
        let (_, path) = self.get_shared_access_path(place);
        let member = path.first().and_then(|&index| self.builder.get_constant_index(index));
        summary.shared_accesses.iter().any(|access| {
            let id = access.get_global();
            let record = self.program.types.get_record(self.program.globals[id].variable.ty);
            let is_other_member = match (record, access.field, member) {
                (Some(record), Some(field), Some(member)) => {
                    self.shared.types.get_member_index(record, field) != member
                }
                _ => false,
            };
            (is_written || access.is_write) && !is_other_member && self.is_stored_in(id, global)
        })
    }

    /// Whether `callee` can access the resource `memory` through a global or through a handle in `arguments`.
    fn may_access_resource(&mut self, callee: FunctionId, memory: SharedMemory, arguments: &[Argument]) -> bool {
        let program = self.program;
        let summary = self.shared.summaries.get_function_info(callee);
        let mut globals = summary.shared_accesses.iter().map(|access| access.get_global());
        let is_named = match memory {
            SharedMemory::Resource(global) => globals.any(|id| self.is_stored_in(id, global)),
            SharedMemory::AnyResource => globals.any(|id| program.globals[id].storage != Storage::Workgroup),
            _ => false,
        };
        if is_named || !summary.has_indirect_resource_access {
            return is_named;
        }
        let uses_static_handle = summary.iter_globals().any(|id| {
            program.globals[id].storage == Storage::Private && program.has_objects(program.globals[id].variable.ty)
        });
        uses_static_handle
            || !matches!(memory, SharedMemory::Resource(_))
            || arguments.iter().any(|argument| self.may_contain_handle(&argument.place, memory))
    }

    fn may_contain_handle(&mut self, place: &Place, memory: SharedMemory) -> bool {
        if !self.contains_resource(place.ty) {
            return false;
        }
        if self.contains_array(place.ty) {
            return true;
        }
        let value = self.load_place(place);
        let components = self.builder.extract_components(value);
        components.iter().any(|&handle| self.classify_handle(handle).is_some_and(|other| other.may_alias(memory)))
    }

    /// Whether the IR `global` stores all or part of the source variable `id`.
    fn is_stored_in(&self, id: hlslc_sema::GlobalId, global: ir::GlobalId) -> bool {
        self.shared.global_storage[id.index()].is_some_and(|node| self.node_contains_global(node, global))
    }

    fn node_contains_global(&self, node: StorageNodeId, global: ir::GlobalId) -> bool {
        match &self.shared.storage_nodes[node] {
            StorageNode::Leaf { global: leaf, .. } => *leaf == global,
            StorageNode::Aggregate(nodes) => nodes.iter().any(|&node| self.node_contains_global(node, global)),
            StorageNode::Array(element) => self.node_contains_global(*element, global),
        }
    }

    /// Whether a callee can use the resource element `place` as a variable. A store to a texel writes all components
    /// and may convert their format, so only the scalar elements of a typed buffer qualify among texels.
    fn is_directly_accessible(&self, place: &Place) -> bool {
        let Root::Texel([handle, ..], ty) = place.root else { return true };
        let object = self.builder.module.types.as_object(self.builder.get_type(handle));
        ty.is_scalar() && object.is_some_and(|object| object.kind == ObjectKind::TypedBuffer)
    }

    fn may_overlap(&self, first: &Argument, second: &Argument) -> bool {
        match [first, second].map(|argument| self.classify_shared_memory(&argument.place)) {
            [None, None] if self.resolve_variable(first.expr) != self.resolve_variable(second.expr) => false,
            [None, None] => {
                // The copy of a small argument costs nothing once it is in SSA form.
                let is_large = |argument: &Argument| {
                    self.program.count_leaves(self.program.exprs[argument.expr].ty) > MAX_SSA_STRUCT_SCALARS
                };
                !((is_large(first) || is_large(second)) && self.has_disjoint_paths(&first.place, &second.place))
            }
            [Some(first_memory), Some(second_memory)] => {
                first_memory.may_alias(second_memory) && !self.has_disjoint_paths(&first.place, &second.place)
            }
            _ => false,
        }
    }

    /// Whether the places `first` and `second` are in memory, with the same base and different constant indices.
    fn has_disjoint_paths(&self, first: &Place, second: &Place) -> bool {
        let (first_base, first_path) = self.get_shared_access_path(first);
        let (second_base, second_path) = self.get_shared_access_path(second);
        first_base == second_base
            && first_path.iter().zip(&second_path).any(|(&first_index, &second_index)| {
                let indices = [first_index, second_index].map(|index| self.builder.get_constant_index(index));
                matches!(indices, [Some(left), Some(right)] if left != right)
            })
    }

    /// Returns the global or the handle that the shared `place` is based on, and the indices from there.
    fn get_shared_access_path(&self, place: &Place) -> (Value, Path) {
        let function = self.builder.function();
        match place.root {
            Root::Texel([handle, coordinate, _], _) => (handle, Path::from_slice(&[coordinate])),
            Root::Pointer(pointer) => {
                let (root, mut path) = function.get_access_path(pointer);
                let Some((Op::BufferElement | Op::NodeRecord, &[handle, index])) = function.get_definition(root) else {
                    return (root, path);
                };
                path.insert_many(0, index.to_option());
                (handle, path)
            }
            _ => (Value::NONE, Path::new()),
        }
    }

    fn classify_shared_memory(&self, place: &Place) -> Option<SharedMemory> {
        let base = self.get_shared_access_path(place).0.to_option()?;
        match base.as_global() {
            Some(global) if self.builder.module.globals[global].storage == ir::Storage::Workgroup => {
                Some(SharedMemory::Workgroup(global))
            }
            Some(_) => None,
            None => self.classify_handle(base),
        }
    }

    /// Returns the memory that `handle` refers to, or `None` if `handle` is not a writable object.
    fn classify_handle(&self, handle: Value) -> Option<SharedMemory> {
        let object = self.builder.module.types.as_object(self.builder.get_type(handle))?;
        if object.access == Access::Read && object.kind != ObjectKind::BufferPointer {
            return None;
        }
        Some(match self.builder.function().get_definition(handle) {
            Some((Op::Handle, &[global, _])) => {
                global.as_global().map_or(SharedMemory::AnyResource, SharedMemory::Resource)
            }
            Some((Op::HeapHandle, _)) => SharedMemory::Unnamed,
            _ if object.is_resource() => SharedMemory::AnyResource,
            _ => SharedMemory::Unnamed,
        })
    }
}
