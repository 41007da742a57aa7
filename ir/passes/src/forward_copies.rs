//! Copy forwarding: a dynamic index into an array whose elements were copied from consecutive positions of a read-only
//! buffer reads the buffer instead, so that the copy is dead.

use crate::context::Context;
use crate::lower_dynamic_indexing::MAX_SELECT_CHAIN_LENGTH;
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{Access, Function, Module, Op, Scalar, Type, Value, Values, view};
use hlslc_support::{Map, Result};
use smallvec::SmallVec;

/// Maximum nesting depth of the constructors and conversions between an array and its loads.
const MAX_DEPTH: u32 = 8;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let matcher = Matcher { module: context.module, function: &context.function };
    let mut arrays: Map<Value, Option<Gather>> = Map::default();
    for index in context.iter_live(Op::ExtractDynamic) {
        let array = view::ExtractDynamic::new(context.function.get_operands(index)).composite;
        if let Some(elements) = context.function.match_op(Op::Construct, array)
            && elements.len() > MAX_SELECT_CHAIN_LENGTH as usize
        {
            arrays.entry(array).or_insert_with(|| matcher.match_elements(elements, MAX_DEPTH));
        }
    }
    if arrays.values().all(Option::is_none) {
        return Ok(false);
    }
    context.rewrite_function(&mut ForwardCopies { arrays })
}

/// The element of an array as a function of its index.
enum Gather {
    /// The same value in every element.
    Invariant(Value),
    /// A load from `root` at the constant `path`, in which the indices of `dimensions` are replaced by the digits of
    /// the array index plus `first_index`.
    Load { root: Value, path: Path, dimensions: Vec<Dimension>, first_index: u32 },
    /// The same constructor or conversion in every element.
    Operation(Op, Type, Vec<Gather>),
}

/// Constant member, element, row and component indices.
type Path = SmallVec<[u32; 6]>;

/// A position of a [`Path`] at which the array elements differ, and the length of the array or vector there.
struct Dimension {
    position: usize,
    length: u32,
}

struct Matcher<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl Matcher<'_> {
    fn match_elements(&self, elements: &[Value], depth: u32) -> Option<Gather> {
        let first = *elements.first()?;
        if elements.iter().all(|&element| element == first) {
            return Some(Gather::Invariant(first));
        }
        let (op, operands) = self.function.get_definition(first)?;
        if !matches!(op, Op::Construct | Op::Convert | Op::Bitcast) {
            return self.match_loads(elements);
        }
        let ty = self.function.insts[first.index()].ty;
        if elements.iter().any(|&element| self.module.get_value_type(self.function, element) != ty) {
            return None;
        }
        let mut gathers = Vec::new();
        for position in 0..operands.len() {
            let get_operand = |&element: &Value| self.function.match_op(op, element)?.get(position).copied();
            let column: Vec<Value> = elements.iter().map(get_operand).collect::<Option<_>>()?;
            gathers.push(self.match_elements(&column, depth.checked_sub(1)?)?);
        }
        Some(Gather::Operation(op, ty, gathers))
    }

    /// Returns the pointer and the constant path below it from which `value` was loaded.
    fn trace_load(&self, mut value: Value) -> Option<(Value, Path)> {
        let mut path = Path::new();
        while let Some(view::Extract { composite, index }) = self.function.match_view(value) {
            path.push(index);
            value = composite;
        }
        let view::Load { mut pointer } = self.function.match_view(value)?;
        while let Some(view::Access { base, index }) = self.function.match_view(pointer)
            && let Some(bits) = self.module.constants.get_scalar_bits(index)
        {
            path.push(bits.try_into().ok()?);
            pointer = base;
        }
        path.reverse();
        Some((pointer, path))
    }

    fn is_read_only_buffer(&self, pointer: Value) -> bool {
        let Some(view::BufferElement { handle, .. }) =
            self.function.match_view(self.function.find_pointer_root(pointer))
        else {
            return false;
        };
        let object = self.module.types.as_object(self.module.get_value_type(self.function, handle));
        object.is_some_and(|object| object.is_resource() && object.access == Access::Read)
    }

    fn match_loads(&self, elements: &[Value]) -> Option<Gather> {
        let loads: Vec<(Value, Path)> =
            elements.iter().map(|&element| self.trace_load(element)).collect::<Option<_>>()?;
        let (root, path) = loads.first()?.clone();
        if !self.is_read_only_buffer(root) || loads.iter().any(|load| load.0 != root || load.1.len() != path.len()) {
            return None;
        }
        let types = &self.module.types;
        let mut ty = types.get_pointee(self.module.get_value_type(self.function, root))?;
        let mut dimensions = Vec::new();
        for (position, &index) in path.iter().enumerate() {
            if loads.iter().any(|(_, other)| other[position] != index) {
                if types.as_struct(ty).is_some() {
                    return None;
                }
                dimensions.push(Dimension { position, length: types.get_element_count(ty) });
            }
            ty = types.get_element_type(ty, index);
        }
        let flatten_path = |path: &Path| {
            dimensions.iter().try_fold(0u32, |flat_index, dimension| {
                let index = path[dimension.position];
                if index < dimension.length {
                    flat_index.checked_mul(dimension.length)?.checked_add(index)
                } else {
                    None
                }
            })
        };
        let first_index = flatten_path(&path)?;
        let is_consecutive =
            loads.iter().zip(first_index..).all(|((_, path), index)| flatten_path(path) == Some(index));
        is_consecutive.then_some(Gather::Load { root, path, dimensions, first_index })
    }
}

impl Gather {
    /// Emits the array element at the `u32` value `index`.
    fn emit_element(&self, rewriter: &mut Rewriter, index: Value) -> Value {
        match self {
            Self::Invariant(value) => rewriter.map_value(*value),
            Self::Operation(op, ty, gathers) => {
                let operands: Values = gathers.iter().map(|gather| gather.emit_element(rewriter, index)).collect();
                rewriter.builder.emit_op(*op, *ty, &operands)
            }
            Self::Load { root, path, dimensions, first_index } => {
                let root = rewriter.map_value(*root);
                let builder = &mut rewriter.builder;
                let mut indices: Values = path.iter().map(|&index| builder.make_u32(index)).collect();
                let first_index = builder.make_u32(*first_index);
                let mut quotient = builder.emit_binary(Op::Add, index, first_index);
                for (level, dimension) in dimensions.iter().enumerate().rev() {
                    indices[dimension.position] = quotient;
                    if level > 0 {
                        let length = builder.make_u32(dimension.length);
                        indices[dimension.position] = builder.emit_binary(Op::Rem, quotient, length);
                        quotient = builder.emit_binary(Op::Div, quotient, length);
                    }
                }
                let pointer = indices.iter().fold(root, |pointer, &index| builder.emit_access(pointer, index));
                builder.emit_load(pointer)
            }
        }
    }
}

struct ForwardCopies {
    /// For each dynamically indexed array, its elements if they can be forwarded.
    arrays: Map<Value, Option<Gather>>,
}

impl Pass for ForwardCopies {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        if let Some(extract) = rewriter.source.match_view::<view::ExtractDynamic>(Value::from_inst(index))
            && let Some(Some(gather)) = self.arrays.get(&extract.composite)
            && !rewriter.map_value(extract.index).is_constant()
        {
            let element_index = rewriter.builder.emit_convert(rewriter.map_value(extract.index), Scalar::U32);
            return Ok(gather.emit_element(rewriter, element_index));
        }
        Ok(rewriter.copy_instruction(index))
    }
}
