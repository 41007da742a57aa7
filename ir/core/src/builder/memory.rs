//! Alias analysis in the builder: load reuse and store-to-load forwarding.

use super::Builder;
use crate::{Access, Effect, ObjectKind, Op, Scalar, Storage, Type, Value, view};
use hlslc_support::Map;

/// An alias class. A write to one class cannot modify another class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AliasClass {
    ReadOnly,
    /// A `Local`, or a global with `Private` or `Workgroup` storage.
    Variable(Value),
    Resources,
    /// May alias anything except a `Local`.
    Unknown,
}

/// For each alias class, the index of the first instruction after the most recent write.
#[derive(Default)]
pub(super) struct Writes {
    variables: Map<Value, usize>,
    resources: usize,
    unknown: usize,
    any: usize,
    /// The most recent loop header: writes later in the loop body precede the next iteration.
    everything: usize,
    /// The most recent change of the active lane mask.
    pub(super) lanes: usize,
}

impl Builder<'_> {
    fn get_alias_class(&self, pointer_or_handle: Value) -> AliasClass {
        let root = self.function.find_pointer_root(pointer_or_handle);
        if let Some(id) = root.as_global() {
            return match self.module.globals[id].storage {
                storage if storage.is_read_only() => AliasClass::ReadOnly,
                Storage::Private | Storage::Workgroup => AliasClass::Variable(root),
                _ => AliasClass::Unknown,
            };
        }
        let handle = match self.function.get_definition(root) {
            Some((Op::Local, _)) => return AliasClass::Variable(root),
            Some((Op::BufferElement | Op::BytePointer | Op::TexelPointer, operands)) => {
                view::Object::new(operands).handle
            }
            _ => root,
        };
        match self.module.types.as_object(self.get_type(handle)) {
            Some(object) if object.kind == ObjectKind::RayQuery => AliasClass::Unknown,
            Some(object) if object.access == Access::Read => AliasClass::ReadOnly,
            Some(_) => AliasClass::Resources,
            None => AliasClass::Unknown,
        }
    }

    fn find_last_write(&self, alias_class: AliasClass) -> usize {
        let writes = &self.writes;
        let latest = match alias_class {
            AliasClass::ReadOnly => return 0,
            AliasClass::Variable(root) => {
                let last_write = writes.variables.get(&root).copied().unwrap_or(0);
                if root.is_inst() { last_write } else { last_write.max(writes.unknown) }
            }
            AliasClass::Resources => writes.resources.max(writes.unknown),
            AliasClass::Unknown => writes.any,
        };
        latest.max(writes.everything)
    }

    /// Returns the minimum index of an instruction that can be reused for `op` with `operands` at the insertion point.
    #[inline]
    pub(super) fn get_min_reusable_index(&self, op: Op, operands: &[Value]) -> usize {
        match op.effect() {
            Effect::Read => self.find_last_write(
                operands.first().map_or(AliasClass::Unknown, |&pointer| self.get_alias_class(pointer)),
            ),
            Effect::Convergent => self.writes.lanes,
            _ => 0,
        }
    }

    pub(super) fn record_write(&mut self, op: Op, operands: &[Value]) {
        let next = self.function.insts.len();
        self.writes.any = next;
        if op.effect() == Effect::Fence {
            (self.writes.unknown, self.writes.lanes) = (next, next);
        }
        for &operand in if op == Op::Store { &operands[..1] } else { operands } {
            let ty = self.get_type(operand);
            if ty.is_numeric() || ty == Type::VOID {
                continue;
            }
            match self.get_alias_class(operand) {
                AliasClass::ReadOnly => {}
                AliasClass::Variable(root) => drop(self.writes.variables.insert(root, next)),
                AliasClass::Resources => self.writes.resources = next,
                AliasClass::Unknown => self.writes.unknown = next,
            }
        }
    }

    pub(super) fn record_marker(&mut self, op: Op) {
        self.writes.lanes = self.function.insts.len();
        if op == Op::Loop {
            self.writes.everything = self.function.insts.len();
        }
    }

    pub(super) fn simplify_load(&mut self, ty: Type, pointer: Value) -> Option<Value> {
        let root = self.function.find_pointer_root(pointer);
        match root.as_global().map(|id| &self.module.globals[id]) {
            Some(global) if global.storage.is_handle_storage() => self.load_handle(ty, pointer),
            Some(global) if global.storage == Storage::Constant => {
                let table = global.initializer?;
                let (_, path) = self.function.get_access_path(pointer);
                let is_static = path.iter().all(|index| index.is_constant());
                if !is_static {
                    return None;
                }
                Some(path.iter().fold(table, |element, &index| self.emit_extract_dynamic(element, index)))
            }
            _ => self.find_stored_value(pointer),
        }
    }

    /// Returns the stored value if the most recent write to the variable was a store to exactly `pointer`.
    fn find_stored_value(&self, pointer: Value) -> Option<Value> {
        let memory @ AliasClass::Variable(root) = self.get_alias_class(pointer) else { return None };
        let store = Value::from_inst(self.find_last_write(memory).checked_sub(1)?);
        let [target, value] = self.match_operands(Op::Store, store)?;
        let is_precise = match root.as_global() {
            Some(id) => self.module.globals[id].precise,
            None => self.function.insts[root.index()].flags.contains(crate::Flags::PRECISE),
        };
        (target == pointer && self.control.is_visible(store) && !is_precise).then_some(value)
    }

    pub(super) fn simplify_store(&mut self, view::Store { pointer, value }: view::Store) -> Option<Value> {
        let ty = self.get_type(value);
        let is_redundant = self.match_operands(Op::Load, value) == Some([pointer])
            && matches!(self.get_alias_class(pointer), AliasClass::Variable(root) if root.is_inst())
            && self.can_reload(value);
        (is_redundant || !ty.is_numeric() && self.module.types.is_empty(ty)).then_some(Value::NONE)
    }

    /// Returns true if `value` is a load whose memory is unmodified at the insertion point.
    pub fn can_reload(&self, value: Value) -> bool {
        self.function
            .match_op(Op::Load, value)
            .is_some_and(|operands| value.index() >= self.get_min_reusable_index(Op::Load, operands))
    }

    pub fn is_read_only_load(&self, value: Value) -> bool {
        self.match_operands(Op::Load, value)
            .is_some_and(|[pointer]| self.get_alias_class(pointer) == AliasClass::ReadOnly)
    }

    /// Replaces an extract from the loaded `aggregate` with a load of element `index`, if memory is unmodified.
    pub(super) fn narrow_load(&mut self, aggregate: Value, index: Value) -> Option<Value> {
        if !self.can_reload(aggregate) {
            return None;
        }
        let [pointer] = self.match_operands(Op::Load, aggregate)?;
        let element = self.emit_access(pointer, index);
        Some(self.emit_load(element))
    }

    fn load_handle(&mut self, ty: Type, pointer: Value) -> Option<Value> {
        self.module.types.as_object(ty)?;
        let (global, path) = self.function.get_access_path(pointer);
        let mut array = self.get_pointee_type(global);
        let mut flat_index = Value::NONE;
        for index in path {
            let index = self.emit_convert(index, Scalar::U32);
            flat_index = if flat_index.is_none() {
                index
            } else {
                let length = self.make_u32(self.module.types.get_element_count(array));
                let scaled = self.emit_binary(Op::Mul, flat_index, length);
                self.emit_binary(Op::Add, scaled, index)
            };
            array = self.module.types.get_element_type(array, 0);
        }
        Some(self.emit_op(Op::Handle, ty, &[global, flat_index]))
    }
}
