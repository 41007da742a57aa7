//! Translates scalarized IR to LLVM instructions. Each IR value becomes a range of scalars. A pointer emits no instruction
//! until it is loaded from or stored to.

mod aggregates;
mod atomics;
mod buffers;
mod control;
mod counts;
mod debug;
mod functions;
mod handles;
mod lvalue;
mod math;
mod nodes;
mod rays;
mod textures;
mod usage;
mod variables;
mod varyings;
mod vectors;
mod waves;
mod writer;

pub use writer::{LoweredModule, translate_module};

use crate::Options;
use crate::builder::{Builder, Components};
use counts::CountUnit;
use hlslc_ir::{self as ir, Constant, Effect, Flags, Op, Scalar, Type, TypeKind, view};
use hlslc_llvm::Value;
use hlslc_support::{Diagnostic, Map, Result, bail, ensure, limits};
use std::ops::Range;
use writer::ModuleWriter;

/// The range of a value's components in [`ModuleWriter::scalars`].
#[derive(Clone, Copy, Default)]
struct ScalarRange {
    start: u32,
    length: u32,
}

impl ScalarRange {
    fn to_range(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

/// The state of the translation of one function.
struct FunctionContext<'w, 'a> {
    writer: &'w mut ModuleWriter<'a>,
    builder: &'w mut Builder,
    module: &'a ir::Module,
    options: &'a Options,
    function_id: ir::FunctionId,
    function: &'a ir::Function,
    /// The index of the entry point that the function belongs to.
    entry_index: Option<usize>,
    results: Vec<ScalarRange>,
    /// The LLVM vector of each instruction whose result is a native vector.
    vectors: Map<usize, Value>,
    handles: handles::Handles,
    control_flow: control::ControlFlowState,
    /// The `dx.op` call of each read whose status is requested.
    status_calls: Map<usize, Value>,
    nop_hit_object: Option<Value>,
    /// The index of the current instruction.
    inst_index: usize,
}

impl<'a> FunctionContext<'_, 'a> {
    fn get_type(&self, value: ir::Value) -> Type {
        self.module.get_value_type(self.function, value)
    }

    /// Creates the error for IR that violates an invariant of the verifier.
    fn create_internal_error(&self, message: &str) -> Box<Diagnostic> {
        Diagnostic::error(self.builder.get_span(), format!("internal compiler error: {message}"))
    }

    /// Returns the component type of the scalar, vector or matrix type `ty`.
    fn expect_scalar(&self, ty: Type) -> Result<Scalar> {
        ty.get_scalar().ok_or_else(|| self.create_internal_error("expected a scalar, vector or matrix type"))
    }

    /// Returns the component type of the scalar, vector or matrix `value`.
    fn get_scalar_type(&self, value: ir::Value) -> Result<Scalar> {
        self.expect_scalar(self.get_type(value))
    }

    fn get_entry_point(&self) -> Option<&'a ir::EntryPoint> {
        self.entry_index.map(|index| &self.module.entry_points[index])
    }

    fn supports_shader_model(&self, minor: u8) -> bool {
        self.module.model.0 >= minor
    }

    fn count_scalars(&mut self, ty: Type) -> u32 {
        self.writer.leaf_counter.count_leaves(ty, CountUnit::Scalars)
    }

    fn append_scalars(&mut self, scalars: &[Value]) -> ScalarRange {
        self.writer.scalars.extend_from_slice(scalars);
        ScalarRange { start: (self.writer.scalars.len() - scalars.len()) as u32, length: scalars.len() as u32 }
    }

    /// Appends the scalars of `constant`, or zeros if it is `None`.
    fn flatten_constant(&mut self, ty: Type, constant: Option<ir::Value>) {
        let types = &self.module.types;
        let constant = constant.and_then(|value| self.module.constants.get(value));
        if let TypeKind::Scalar(scalar) = types.get_kind(ty) {
            let bits = if let Some(Constant::Scalar(bits)) = constant { bits } else { 0 };
            let narrow = crate::builder::get_arithmetic_scalar(scalar);
            let bits = if narrow == scalar { bits } else { ir::fold::convert_scalar(scalar, narrow, bits) };
            self.writer.scalars.push(self.builder.get_constant(scalar, bits));
        } else if types.is_hit_object(ty) {
            let hit = self.get_nop_hit_object();
            self.writer.scalars.push(hit);
        } else if types.as_object(ty).is_some() {
            self.writer.scalars.push(self.builder.get_undef());
        }
        let elements = if let Some(Constant::Composite(elements)) = constant { elements } else { &[] };
        for index in 0..types.get_element_count(ty) {
            self.flatten_constant(types.get_element_type(ty, index), elements.get(index as usize).copied());
        }
    }

    fn get_scalar_range(&mut self, value: ir::Value) -> ScalarRange {
        if value.is_inst() {
            return self.results[value.index()];
        }
        if !value.is_constant() {
            return ScalarRange::default();
        }
        if self.writer.constants[value.index()].length == 0 {
            let start = self.writer.scalars.len() as u32;
            self.flatten_constant(self.module.constants.get_type(value), Some(value));
            self.writer.constants[value.index()] =
                ScalarRange { start, length: self.writer.scalars.len() as u32 - start };
        }
        self.writer.constants[value.index()]
    }

    /// Returns the components of `value`, which are empty for an omitted operand.
    fn get_components(&mut self, value: ir::Value) -> Components {
        let range = self.get_scalar_range(value);
        Components::from_slice(&self.writer.scalars[range.to_range()])
    }

    /// Returns the first component of `value`, or `undef` for an omitted operand.
    fn get_first_component(&mut self, value: ir::Value) -> Value {
        let range = self.get_scalar_range(value);
        if range.length == 0 { self.builder.get_undef() } else { self.writer.scalars[range.start as usize] }
    }

    /// Returns the components of `value`, converted to type `to`. An omitted operand has no type to convert from.
    fn get_components_as(&mut self, to: Scalar, value: ir::Value) -> Components {
        let Some(from) = self.get_type(value).get_scalar() else { return self.get_components(value) };
        self.get_components(value)
            .into_iter()
            .map(|component| self.builder.emit_conversion(from, to, component))
            .collect()
    }

    /// Returns the scalar or immediate operand `value` as a 32-bit integer.
    fn get_u32_operand(&mut self, value: ir::Value) -> Value {
        match value.get_kind() {
            ir::ValueKind::Immediate(number) => self.builder.get_i32(number),
            ir::ValueKind::None => self.builder.get_undef(),
            _ => self.get_components_as(Scalar::U32, value)[0],
        }
    }

    /// Returns the optional operand `value` as a 32-bit integer, or zero if it is omitted.
    fn get_u32_operand_or_zero(&mut self, value: Option<ir::Value>) -> Value {
        match value {
            Some(value) => self.get_u32_operand(value),
            None => self.builder.get_i32(0),
        }
    }

    /// Returns the concatenated components of `operands`.
    fn concatenate_components(&mut self, operands: &[ir::Value]) -> Components {
        operands.iter().flat_map(|&operand| self.get_components(operand)).collect()
    }

    /// Translates the instruction at `index`, which must not be a control-flow instruction.
    fn translate_instruction(&mut self, index: usize) -> Result<()> {
        let inst = &self.function.insts[index];
        let operands = self.function.get_operands(index);
        self.builder.precise = self.options.ieee_strict || inst.flags.contains(Flags::PRECISE);
        self.inst_index = index;
        let op = inst.op;
        let ty = inst.ty;
        let components = match op {
            Op::Access | Op::BufferElement | Op::BytePointer | Op::TexelPointer | Op::NodeRecord | Op::Local => {
                return Ok(());
            }
            Op::Extract => {
                let view::Extract { composite, index: element_index } = view::Extract::new(operands);
                let aggregate = self.get_scalar_range(composite);
                let start = aggregate.start
                    + self.writer.leaf_counter.count_leaves_before(
                        self.get_type(composite),
                        element_index,
                        CountUnit::Scalars,
                    );
                self.results[index] = ScalarRange { start, length: self.count_scalars(ty) };
                self.pack_result(index);
                return Ok(());
            }
            Op::Construct => self.concatenate_components(operands),
            Op::Precise | Op::NonUniform => self.get_components(view::Unary::new(operands).value),
            Op::Load => self.lower_load(view::Load::new(operands))?,
            Op::Store => self.lower_store(view::Store::new(operands)).map(|()| Components::new())?,
            Op::Call => self.lower_import_call(ty, view::Call::new(operands))?,
            _ => self.lower_op(op, ty, operands)?,
        };
        self.results[index] = self.append_scalars(&components);
        self.pack_result(index);
        let is_within_limits =
            self.builder.body.get_index_bounds().0.max(self.writer.scalars.len() / 8) <= limits::MAX_INSTRUCTIONS;
        ensure!(
            is_within_limits,
            inst.span,
            "shader exceeds the limit of {} instructions after scalarization",
            limits::MAX_INSTRUCTIONS
        );
        Ok(())
    }

    /// Lowers `op` with the first handler that supports it.
    fn lower_op(&mut self, op: Op, ty: Type, operands: &'a [ir::Value]) -> Result<Components> {
        if self.supports_shader_model(9)
            && let Some(components) = self.lower_native_vector_op(op, ty, operands)?
        {
            return Ok(components);
        }
        if op.effect() == Effect::PerComponent {
            return self.lower_component_wise_op(op, ty, operands);
        }
        let handlers = [
            Self::lower_vector_op,
            Self::lower_handle_op,
            Self::lower_texture_op,
            Self::lower_wave_op,
            Self::lower_atomic_op,
            Self::lower_stage_op,
            Self::lower_ray_op,
            Self::lower_node_op,
        ];
        for handler in handlers {
            if let Some(components) = handler(self, op, ty, operands)? {
                return Ok(components);
            }
        }
        bail!(self.builder.get_span(), "operation '{}' is not supported in DXIL", op.info().name)
    }
}

/// The result of an operation handler: `None` if the handler does not support the operation.
type LoweringResult = Result<Option<Components>>;

fn wrap_scalar_result(value: Value) -> LoweringResult {
    Ok(Some(Components::from_slice(&[value])))
}
