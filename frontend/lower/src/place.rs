//! Places (lvalues): the storage that an expression refers to, before any load or store.

use crate::Lowerer;
use crate::split_variable::StorageNodeId;
use hlslc_ir::{Op, Type, Value, Variable};
use hlslc_sema::{BitField, Components};
use hlslc_support::{Result, bail};
use smallvec::SmallVec;

/// An access path: one index per level of a composite.
pub type Path = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    /// A read-only SSA value.
    Value(Value),
    Variable(Variable),
    Pointer(Value),
    /// An element of a texture or a typed buffer: the operands of a `TexelLoad`, and its type.
    Texel([Value; 3], Type),
    Split(StorageNodeId),
}

/// The projection applied to the value at a place's root and path.
#[derive(Clone, Copy)]
pub enum View {
    Whole,
    /// A swizzle of the value's components, with its result type.
    Components(Components, Type),
    Bits(BitField, Type),
}

#[derive(Clone)]
pub struct Place {
    pub root: Root,
    /// The access path from a variable or texel root, or the pending array indices of a split variable. For other
    /// roots, indexing replaces the root instead.
    pub path: Path,
    /// The type at the end of the path.
    pub ty: Type,
    pub view: View,
    /// Whether values stored to this place are `precise`.
    pub is_precise: bool,
    /// The index of the root's first debug variable, if the root gets debug values.
    pub debug_index: Option<u32>,
}

impl Place {
    pub fn new(root: Root, ty: Type) -> Self {
        Self { root, path: Path::new(), ty, view: View::Whole, is_precise: false, debug_index: None }
    }

    /// Returns the type of loads and stores, after applying `view`.
    pub fn get_view_type(&self) -> Type {
        match self.view {
            View::Whole => self.ty,
            View::Components(_, ty) | View::Bits(_, ty) => ty,
        }
    }

    pub fn as_pointer(&self) -> Option<Value> {
        if let (Root::Pointer(pointer), View::Whole) = (self.root, self.view) { Some(pointer) } else { None }
    }

    /// Swizzles a numeric place to `components`, with result type `ty`.
    pub fn with_swizzle(mut self, components: Components, ty: Type) -> Self {
        let indices = components.iter_indices(count_scalars(ty));
        let components = match self.view {
            View::Components(first, _) => Components::new(indices.map(|index| first.get(index))),
            _ => components,
        };
        let is_whole = ty == self.ty && components.iter_indices(count_scalars(ty)).eq(0..count_scalars(ty));
        self.view = if is_whole { View::Whole } else { View::Components(components, ty) };
        self
    }
}

fn count_scalars(numeric: Type) -> u32 {
    numeric.get_row_count() * numeric.get_width()
}

impl Lowerer<'_> {
    pub(crate) fn create_temporary(&mut self, value: Value) -> Place {
        Place::new(Root::Value(value), self.builder.get_type(value))
    }

    pub(crate) fn deref_pointer(&mut self, pointer: Value) -> Place {
        let ty = self.builder.get_type(pointer);
        Place::new(Root::Pointer(pointer), self.builder.module.types.get_pointee(ty).unwrap_or(ty))
    }

    pub(crate) fn project_constant_index(&mut self, place: Place, index: u32) -> Place {
        let index = self.builder.make_u32(index);
        self.project_index(place, index)
    }

    /// Returns the component, row, element or member `index` of `place`.
    pub(crate) fn project_index(&mut self, mut place: Place, index: Value) -> Place {
        if place.get_view_type().is_scalar() {
            return place;
        }
        if let View::Components(components, view_type) = place.view {
            return self.project_swizzle_index(place, components, view_type, index);
        }
        let ty =
            self.builder.module.types.get_element_type(place.ty, self.builder.get_constant_index(index).unwrap_or(0));
        let inner = match place.root {
            Root::Value(value) => {
                let element = self.builder.emit_extract_dynamic(value, index);
                self.create_temporary(element)
            }
            Root::Pointer(pointer) => {
                let pointer = self.builder.emit_access(pointer, index);
                self.deref_pointer(pointer)
            }
            Root::Variable(variable) if place.path.is_empty() && self.is_slot(place.ty, index) => {
                let index = self.builder.get_constant_index(index).unwrap_or(0);
                let debug_index = place.debug_index.map(|first| first + self.builder.get_slot_offset(place.ty, index));
                Place {
                    debug_index,
                    ..Place::new(Root::Variable(self.builder.get_variable_element(variable, index)), ty)
                }
            }
            Root::Variable(_) | Root::Texel(..) => {
                place.path.push(index);
                return Place { ty, ..place };
            }
            Root::Split(node) => self.project_split_element(node, &place, ty, index).unwrap_or_else(|| {
                let composite = self.load_place(&place);
                let element = self.builder.emit_extract_dynamic(composite, index);
                self.create_temporary(element)
            }),
        };
        Place { is_precise: place.is_precise, ..inner }
    }

    /// Whether element `index` of a variable of type `ty` is a separate builder variable.
    fn is_slot(&self, ty: Type, index: Value) -> bool {
        let types = &self.builder.module.types;
        types.is_aggregate(ty)
            && self.builder.get_constant_index(index).is_some_and(|index| index < types.get_element_count(ty))
    }

    fn project_swizzle_index(
        &mut self,
        mut place: Place,
        components: Components,
        view_type: Type,
        index: Value,
    ) -> Place {
        let ty = self.builder.module.types.get_element_type(view_type, 0);
        if view_type.is_long_vector() && place.ty.is_long_vector() && components.get(1) == 1 {
            // The view is a truncation, which preserves indices.
            place.view = View::Whole;
            return self.project_index(place, index);
        }
        if let Some(index) = self.builder.get_constant_index(index) {
            let first = index.min(15) * ty.get_width();
            return place.with_swizzle(
                Components::new((first..).take(ty.get_width() as usize).map(|component| component % 16)),
                ty,
            );
        }
        if view_type.is_matrix() {
            let matrix = self.load_place(&place);
            let row = self.builder.emit_extract_dynamic(matrix, index);
            return self.create_temporary(row);
        }
        let indices: Path = components
            .iter_indices(count_scalars(view_type))
            .map(|component| self.builder.make_u32(component))
            .collect();
        let index_vector = self.builder.emit_construct(Type::U32.with_width(view_type.get_width()), &indices);
        let mut index = self.builder.emit_extract_dynamic(index_vector, index);
        place.view = View::Whole;
        if place.ty.is_matrix() {
            let columns = self.builder.make_u32(place.ty.get_width());
            let row = self.builder.emit_binary(Op::Div, index, columns);
            index = self.builder.emit_binary(Op::Rem, index, columns);
            place = self.project_index(place, row);
        }
        self.project_index(place, index)
    }

    /// Returns scalar `component` of a numeric `place` in row-major order, ignoring its view.
    pub(crate) fn project_scalar(&mut self, place: &Place, component: u32) -> Place {
        let columns = place.ty.get_width();
        let mut place = Place { view: View::Whole, ..place.clone() };
        if place.ty.is_matrix() {
            place = self.project_constant_index(place, component / columns);
        }
        self.project_constant_index(place, component % columns)
    }

    pub(crate) fn load_place(&mut self, place: &Place) -> Value {
        let value = self.load_with_view(place);
        // Marking the stored values does not reach a phi of them, whose branch conditions must be precise too.
        if place.is_precise && place.get_view_type().is_numeric() { self.mark_precise(value) } else { value }
    }

    fn load_with_view(&mut self, place: &Place) -> Value {
        match place.view {
            View::Whole => self.load_without_view(place),
            View::Bits(bits, ty) => {
                let unit = self.load_without_view(place);
                self.extract_bit_field(unit, bits, ty)
            }
            View::Components(components, ty)
                if place.ty.is_matrix() || ty.is_scalar() && matches!(place.root, Root::Pointer(_)) =>
            {
                let mut values = SmallVec::<[Value; 16]>::new();
                for component in components.iter_indices(count_scalars(ty)) {
                    let scalar = self.project_scalar(place, component);
                    values.push(self.load_without_view(&scalar));
                }
                self.builder.construct_from_components(ty, &values)
            }
            View::Components(components, ty) => {
                let vector = self.load_without_view(place);
                self.emit_swizzle(vector, components, ty)
            }
        }
    }

    /// Extracts `components` of the scalar or vector `source` as a value of type `ty`.
    fn emit_swizzle(&mut self, source: Value, components: Components, ty: Type) -> Value {
        if self.builder.get_type(source).is_scalar() {
            return self.builder.emit_splat(source, ty);
        }
        let indices: SmallVec<[u32; 16]> = components.iter_indices(count_scalars(ty)).collect();
        if !ty.is_matrix() {
            return self.builder.emit_swizzle(source, &indices);
        }
        let rows: Path =
            indices.chunks(ty.get_width() as usize).map(|row| self.builder.emit_swizzle(source, row)).collect();
        self.builder.emit_construct(ty, &rows)
    }

    fn load_root(&mut self, place: &Place) -> Value {
        match place.root {
            Root::Value(value) => value,
            Root::Variable(variable) => self.builder.read_variable(variable),
            Root::Pointer(_) if !place.ty.is_numeric() && self.builder.module.types.is_empty(place.ty) => {
                self.builder.make_zero(place.ty)
            }
            Root::Pointer(pointer) => self.builder.emit_load(pointer),
            Root::Texel([handle, coordinate, level], ty) => {
                self.builder.emit_op(Op::TexelLoad, ty, &[handle, coordinate, level, Value::NONE])
            }
            Root::Split(_) => {
                let mut elements = SmallVec::<[Value; 16]>::new();
                for index in 0..self.builder.module.types.get_element_count(place.ty) {
                    let element = self.project_constant_index(place.clone(), index);
                    elements.push(self.load_without_view(&element));
                }
                self.builder.emit_construct(place.ty, &elements)
            }
        }
    }

    fn load_without_view(&mut self, place: &Place) -> Value {
        let root = self.load_root(place);
        match place.root {
            Root::Split(_) => root,
            _ => place.path.iter().fold(root, |value, &index| self.builder.emit_extract_dynamic(value, index)),
        }
    }

    pub(crate) fn store_place(&mut self, place: &Place, mut value: Value) -> Result<()> {
        if place.is_precise {
            value = self.mark_precise(value);
        }
        match place.view {
            View::Whole => {}
            View::Bits(bits, _) => {
                let unit = self.load_without_view(place);
                value = self.insert_bit_field(unit, bits, value);
            }
            // Store each component separately, because other threads may write the remaining components.
            View::Components(components, ty) if matches!(place.root, Root::Pointer(_)) => {
                for (component, component_value) in
                    components.iter_indices(count_scalars(ty)).zip(self.builder.extract_components(value))
                {
                    let scalar = self.project_scalar(place, component);
                    self.store_without_view(&scalar, component_value)?;
                }
                return Ok(());
            }
            View::Components(components, ty) => {
                let covers_all = count_scalars(ty) == count_scalars(place.ty);
                let old = if covers_all { self.builder.make_zero(place.ty) } else { self.load_without_view(place) };
                let mut component_values = self.builder.extract_components(old);
                for (component, component_value) in
                    components.iter_indices(count_scalars(ty)).zip(self.builder.extract_components(value))
                {
                    component_values[component as usize] = component_value;
                }
                value = self.builder.construct_from_components(place.ty, &component_values);
            }
        }
        self.store_without_view(place, value)
    }

    fn store_without_view(&mut self, place: &Place, mut value: Value) -> Result<()> {
        if !place.path.is_empty() && !matches!(place.root, Root::Split(_)) {
            let old = self.load_root(place);
            value = self.insert_at_path(old, &place.path, value);
        }
        match place.root {
            Root::Value(_) => bail!(self.builder.span, "this cannot be written to"),
            Root::Variable(variable) => {
                self.builder.write_variable(variable, value);
                if let Some(first) = place.debug_index {
                    self.emit_debug_values(variable, first);
                }
            }
            Root::Pointer(pointer) => self.builder.emit_store(pointer, value),
            Root::Texel([handle, coordinate, sample], _) => {
                self.builder.emit_op(Op::TexelStore, Type::VOID, &[handle, coordinate, sample, value]);
            }
            Root::Split(_) => {
                for index in 0..self.builder.module.types.get_element_count(place.ty) {
                    let element = self.project_constant_index(place.clone(), index);
                    let value = self.builder.emit_extract(value, index);
                    self.store_without_view(&element, value)?;
                }
            }
        }
        Ok(())
    }

    /// Returns `composite` with the element at `path` replaced by `value`.
    fn insert_at_path(&mut self, composite: Value, path: &[Value], value: Value) -> Value {
        let Some((&index, rest)) = path.split_first() else { return value };
        let element = if rest.is_empty() {
            value
        } else {
            let old = self.builder.emit_extract_dynamic(composite, index);
            self.insert_at_path(old, rest, value)
        };
        self.builder.emit_insert_dynamic(composite, index, element)
    }
}
