//! Lowers dynamic indexing of array and matrix values to a constant table, a spill to memory, or a chain of selects.

use super::context::Context;
use super::rewriter::{Pass, Rewriter};
use hlslc_ir::{Global, Op, Storage, Value, view};
use hlslc_support::{Map, Result, Set};

/// Maximum element count for which a chain of selects is cheaper than memory.
pub const MAX_SELECT_CHAIN_LENGTH: u32 = 4;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let Some(mut pass) = LowerDynamicIndexing::analyze_function(context) else { return Ok(false) };
    context.rewrite_function(&mut pass)
}

struct LowerDynamicIndexing {
    /// The instructions whose results are spilled to memory.
    spilled: Set<usize>,
    /// The storage location of each spilled result and each constant table.
    storage_locations: Map<Value, Value>,
}

impl LowerDynamicIndexing {
    /// Returns `None` if no aggregate value is dynamically indexed.
    fn analyze_function(context: &Context) -> Option<Self> {
        let Context { module, function, .. } = context;
        let extracts = context.iter_live(Op::ExtractDynamic);
        let indexed = extracts.map(|index| view::ExtractDynamic::new(function.get_operands(index)).composite);
        let aggregates: Vec<Value> = indexed
            .filter(|&value| module.types.is_indexed_in_memory(module.get_value_type(function, value)))
            .collect();
        if aggregates.is_empty() {
            return None;
        }
        let is_spilled = |aggregate: &&Value| {
            let ty = module.get_value_type(function, **aggregate);
            aggregate.is_inst()
                && module.types.get_element_count(ty) > MAX_SELECT_CHAIN_LENGTH
                && !module.types.contains_object(ty)
        };
        let spilled = aggregates.iter().filter(is_spilled).map(|aggregate| aggregate.index()).collect();
        let tables = module.globals.iter().filter(|(_, global)| global.storage == Storage::Constant);
        let storage_locations =
            tables.filter_map(|(id, global)| Some((global.initializer?, Value::from_global(id)))).collect();
        Some(Self { spilled, storage_locations })
    }

    fn get_constant_table(&mut self, rewriter: &mut Rewriter, contents: Value) -> Value {
        let span = rewriter.builder.span;
        let module = &mut *rewriter.builder.module;
        *self.storage_locations.entry(contents).or_insert_with(|| {
            let name = module.names.intern(&format!("table.{}", module.globals.len()));
            let global =
                Global::new(&mut module.types, name, span, Storage::Constant, module.constants.get_type(contents));
            Value::from_global(module.globals.add(Global { initializer: Some(contents), ..global }))
        })
    }

    fn lower_dynamic_extract(&mut self, rewriter: &mut Rewriter, source_aggregate: Value, index: Value) -> Value {
        let aggregate = rewriter.map_value(source_aggregate);
        let ty = rewriter.builder.get_type(aggregate);
        let types = &rewriter.builder.module.types;
        let pointer =
            if index.is_constant() || !types.is_indexed_in_memory(ty) || rewriter.builder.can_reload(aggregate) {
                return rewriter.builder.emit_extract_dynamic(aggregate, index);
            } else if aggregate.is_constant() && !types.contains_object(ty) {
                Some(self.get_constant_table(rewriter, aggregate))
            } else {
                self.storage_locations.get(&source_aggregate).copied()
            };
        let builder = &mut rewriter.builder;
        if let Some(pointer) = pointer {
            let element = builder.emit_access(pointer, index);
            return builder.emit_load(element);
        }
        let elements = builder.extract_elements(aggregate);
        let Some((&last, rest)) = elements.split_last() else { return builder.emit_extract(aggregate, 0) };
        rest.iter().enumerate().rev().fold(last, |otherwise, (position, &element)| {
            // If the handles refer to different resources, report the error where the array was constructed.
            if let Some((Op::Handle, _)) = builder.function().get_definition(otherwise) {
                builder.set_origin(builder.function().insts[otherwise.index()].get_origin());
            }
            let is_selected = builder.emit_equals(index, position as u32);
            builder.emit_select(is_selected, element, otherwise)
        })
    }
}

impl Pass for LowerDynamicIndexing {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let value = match (rewriter.source.insts[index].op, rewriter.source.get_operands(index)) {
            (Op::ExtractDynamic, &[aggregate, position]) => {
                self.lower_dynamic_extract(rewriter, aggregate, rewriter.map_value(position))
            }
            _ => rewriter.copy_instruction(index),
        };
        if self.spilled.contains(&index) && !value.is_constant() && !rewriter.builder.is_read_only_load(value) {
            let pointer = rewriter.builder.emit_local(rewriter.builder.get_type(value));
            rewriter.builder.emit_store(pointer, value);
            self.storage_locations.insert(Value::from_inst(index), pointer);
        }
        Ok(value)
    }
}
