//! Computes the values reachable from a module's roots and numbers them in output order.

use crate::{
    Body, Constant, Field, Function, FunctionId, GlobalId, Linkage, Metadata, MetadataId, Module, Op, Type, Types,
    Value, ValueKind,
};
use hlslc_support::Id;

/// Selects the subset of a module to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// The external definitions, the named metadata, and the values that they reference.
    Full,
    /// Also the variables and functions that nothing references.
    Unpruned,
    /// Only the named metadata and declarations of the functions that the metadata references.
    Declarations,
}

const UNUSED: u32 = u32::MAX;

pub(crate) struct Numbering<'a> {
    module: &'a Module,
    contents: Contents,
    pub globals: Vec<GlobalId>,
    pub functions: Vec<FunctionId>,
    pub constants: Vec<Value>,
    pub metadata: Vec<MetadataId>,
    /// Unique attribute sets, each represented by the first function with that set.
    pub attribute_sets: Vec<&'a Function>,
    /// Number of each constant, global, function and metadata node, indexed by `get_slot`.
    numbers: Vec<u32>,
    kind_offsets: [u32; 8],
    worklist: Vec<Value>,
    has_local_constants: bool,
}

impl<'a> Numbering<'a> {
    pub fn new(module: &'a Module, contents: Contents) -> Self {
        let mut kind_offsets = [0; 8];
        let mut total = 0;
        for (kind, count) in [
            (ValueKind::Constant, module.constants.len()),
            (ValueKind::Global, module.globals.len()),
            (ValueKind::Function, module.functions.len()),
            (ValueKind::Metadata, module.metadata.len()),
        ] {
            kind_offsets[kind as usize] = total as u32;
            total += count;
        }
        let mut this = Self {
            module,
            contents,
            globals: Vec::new(),
            functions: Vec::new(),
            constants: Vec::with_capacity(module.constants.len()),
            metadata: Vec::with_capacity(module.metadata.len()),
            attribute_sets: Vec::new(),
            numbers: vec![UNUSED; total],
            kind_offsets,
            worklist: Vec::with_capacity(128),
            has_local_constants: false,
        };
        this.mark_from_roots();
        this.assign_numbers();
        this
    }

    /// Returns the body of `function`, or `None` if the function is written as a declaration.
    pub fn get_body(&self, function: FunctionId) -> Option<&'a Body> {
        match self.contents {
            Contents::Full | Contents::Unpruned => self.module.functions[function].body.as_ref(),
            Contents::Declarations => None,
        }
    }

    #[inline]
    fn get_slot(&self, value: Value) -> usize {
        self.kind_offsets[value.kind() as usize] as usize + value.index()
    }

    /// Returns the number of a constant, global, function or metadata node.
    #[inline]
    pub fn get_number(&self, value: impl Into<Value>) -> u32 {
        self.numbers[self.get_slot(value.into())]
    }

    pub fn set_number(&mut self, value: Value, number: usize) {
        let slot = self.get_slot(value);
        self.numbers[slot] = number as u32;
    }

    pub fn count_values(&self) -> u32 {
        (self.globals.len() + self.functions.len() + self.constants.len()) as u32
    }

    pub fn find_attribute_set(&self, function: &Function) -> Option<usize> {
        let has_same_attributes = |other: &&Function| {
            other.attributes == function.attributes && other.string_attributes == function.string_attributes
        };
        self.attribute_sets.iter().position(has_same_attributes)
    }

    #[inline]
    fn mark_value(&mut self, value: Value) {
        if matches!(value.kind(), ValueKind::Instruction | ValueKind::Argument | ValueKind::Block) {
            return;
        }
        let slot = self.get_slot(value);
        if std::mem::replace(&mut self.numbers[slot], 0) == UNUSED {
            self.worklist.push(value);
        }
    }

    fn mark_from_roots(&mut self) {
        let module = self.module;
        module.named_metadata.iter().flat_map(|(_, nodes)| nodes).for_each(|&node| self.mark_value(node.into()));
        for (id, _) in module.iter_bodies().filter(|&(id, _)| module.functions[id].linkage == Linkage::External) {
            self.mark_value(id.into());
        }
        for (id, global) in module.globals.iter() {
            if self.contents == Contents::Unpruned
                || self.contents == Contents::Full && global.linkage == Linkage::Appending
            {
                self.mark_value(id.into());
            }
        }
        if self.contents == Contents::Unpruned {
            module.functions.ids().for_each(|id| self.mark_value(id.into()));
        }
        while let Some(value) = self.worklist.pop() {
            match value.kind() {
                ValueKind::Constant => {
                    self.constants.push(value);
                    if !is_data_array(module, value) {
                        module.get_constant_operands(value).iter().for_each(|&operand| self.mark_value(operand));
                    }
                }
                ValueKind::Global => {
                    if let Some(initializer) = module.globals[Id::new(value.index())].initializer {
                        self.mark_value(initializer);
                    }
                }
                ValueKind::Function => {
                    if let Some(body) = self.get_body(Id::new(value.index())) {
                        self.mark_body(body);
                    }
                }
                _ => self.mark_metadata(Id::new(value.index())),
            }
        }
    }

    /// Marks the module-level values that `operand` requires. A constant expression is local to its function.
    #[inline]
    fn mark_operand(&mut self, operand: Value) {
        if is_constant_expression(self.module, operand) {
            self.has_local_constants = true;
            self.module.get_constant_operands(operand).iter().for_each(|&inner| self.mark_operand(inner));
        } else {
            self.mark_value(operand);
        }
    }

    /// Numbers the constant expressions in `body` from `first_number`, and returns them in that order. vkd3d reads a
    /// constant `getelementptr` only from a function's constants block.
    pub fn number_local_constants(&mut self, body: &Body, first_number: u32) -> Vec<Value> {
        let mut constants = Vec::new();
        if self.has_local_constants {
            for instruction in body.iter_instructions() {
                for &operand in body.operands(instruction) {
                    self.number_local_constant(operand, first_number, &mut constants);
                }
            }
        }
        constants
    }

    fn number_local_constant(&mut self, value: Value, first_number: u32, constants: &mut Vec<Value>) {
        if !is_constant_expression(self.module, value) || self.get_number(value) != UNUSED {
            return;
        }
        for &operand in self.module.get_constant_operands(value) {
            self.number_local_constant(operand, first_number, constants);
        }
        self.set_number(value, first_number as usize + constants.len());
        constants.push(value);
    }

    /// Clears the numbers of `constants` at the end of their function.
    pub fn clear_local_constants(&mut self, constants: &[Value]) {
        constants.iter().for_each(|&value| self.set_number(value, UNUSED as usize));
    }

    fn mark_body(&mut self, body: &Body) {
        for instruction in body.iter_instructions() {
            body.operands(instruction).iter().for_each(|&operand| self.mark_operand(operand));
            if let Some(&Some(location)) = self.module.locations.get(body[instruction].location as usize) {
                [location.scope].into_iter().chain(location.inlined_at).for_each(|node| self.mark_value(node.into()));
            }
        }
        body.attachments.iter().for_each(|&(_, _, node)| self.mark_value(node.into()));
    }

    fn mark_metadata(&mut self, node: MetadataId) {
        if let Metadata::Value(value) = self.module.get_metadata(node) {
            self.mark_value(value);
        }
        for &field in self.module.get_metadata_fields(node) {
            if let Field::Node(Some(operand)) = field {
                self.mark_value(operand.into());
            }
        }
    }

    fn assign_numbers(&mut self) {
        let module = self.module;
        self.globals = module.globals.ids().filter(|&id| self.get_number(id) != UNUSED).collect();
        self.functions = module.functions.ids().filter(|&id| self.get_number(id) != UNUSED).collect();
        // Constants are in first-use order but grouped by type, because each type change emits a `SET_TYPE` record.
        // Constants with operands come last.
        let used_constants = std::mem::take(&mut self.constants);
        let mut groups: [Vec<Value>; 4] = std::array::from_fn(|_| Vec::with_capacity(used_constants.len()));
        for value in used_constants {
            let group_index = match module.constants[value.index()] {
                (_, Constant::Aggregate(_) | Constant::ElementPointer(_) | Constant::Cast(..)) => 3,
                (ty, _) if ty == Types::I32 => 0,
                (ty, _) if ty == Types::F32 => 1,
                _ => 2,
            };
            groups[group_index].push(value);
        }
        groups[3].sort_unstable();
        self.constants = groups.concat();
        let values = self.globals.iter().map(|&id| id.into()).chain(self.functions.iter().map(|&id| id.into()));
        for (number, value) in values.chain(self.constants.iter().copied()).enumerate() {
            self.numbers[self.kind_offsets[value.kind() as usize] as usize + value.index()] = number as u32;
        }
        for node in module.metadata.ids() {
            if self.get_number(node) != UNUSED && find_wrapped_local(module, node.into()).is_none() {
                self.set_number(node.into(), self.metadata.len());
                self.metadata.push(node);
            }
        }
        for index in 0..self.functions.len() {
            let function = &module.functions[self.functions[index]];
            let has_attributes = !function.attributes.is_empty() || !function.string_attributes.is_empty();
            if has_attributes && self.find_attribute_set(function).is_none() {
                self.attribute_sets.push(function);
            }
        }
    }
}

#[inline]
fn is_constant_expression(module: &Module, value: Value) -> bool {
    value.is_constant() && matches!(module.constants[value.index()].1, Constant::ElementPointer(_) | Constant::Cast(..))
}

/// Returns whether constant `value` is an array of `i32` or `float` scalars, which is encoded as one data record.
pub(crate) fn is_data_array(module: &Module, value: Value) -> bool {
    let (ty, constant) = module.constants[value.index()];
    matches!(constant, Constant::Aggregate(_))
        && matches!(module.types[ty], Type::Array { element, .. } if element == Types::I32 || element == Types::F32)
        && module.get_constant_operands(value).iter().all(|&element| module.get_constant_bits(element).is_some())
}

/// Returns the instruction or argument wrapped by the metadata `operand`, if any.
pub(crate) fn find_wrapped_local(module: &Module, operand: Value) -> Option<Value> {
    if operand.kind() != ValueKind::Metadata {
        return None;
    }
    match module.get_metadata(Id::new(operand.index())) {
        Metadata::Value(value) if value.is_local() => Some(value),
        _ => None,
    }
}

/// Iterates over the function-local metadata operands of the calls in `body`, as (wrapper, wrapped value) pairs.
pub(crate) fn iter_local_metadata(module: &Module, body: &Body) -> impl Iterator<Item = (Value, Value)> {
    let calls = body.iter_instructions().filter(|&value| body[value].op == Op::Call);
    calls.filter_map(|call| {
        body.operands(call).get(1).and_then(|&first| Some((first, find_wrapped_local(module, first)?)))
    })
}
