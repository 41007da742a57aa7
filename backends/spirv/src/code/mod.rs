//! Emits a function body in a single pass over its instructions.

mod bits;
mod control;
mod flattened;
mod image;
mod inline;
mod math;
mod peephole;
mod ray;
mod stage;
mod wave;

use crate::Options;
use crate::binary::{Id, Section, Words};
use crate::entry::EntryPointState;
use crate::module_writer::{ModuleWriter, try_map};
use hlslc_ir::{Effect, Flags, Function, Inst, Linkage, Module, Op, Scalar, Type, Value, ValueKind, view};
use hlslc_support::{Map, Result};
use rspirv::spirv::{
    Decoration, GlslStd450Op as Glsl, NonsemanticShaderDebuginfo100Op as Info, Op as Spv, StorageClass,
};

/// Writes one function. Types, constants and variables are declared through `writer`.
pub struct FunctionContext<'a, 'm> {
    pub writer: &'a mut ModuleWriter<'m>,
    pub module: &'m Module,
    pub options: &'m Options,
    pub function: &'m Function,
    pub id: Id,
    pub entry: EntryPointState,
    /// The result ID of each instruction. Pointers and handles have no ID: they are resolved at each use.
    results: Vec<Id>,
    /// The residency code of each sparse read, by instruction index.
    statuses: Map<usize, Id>,
    locals: Section,
    pub code: Section,
    flow: control::ControlFlow,
    /// Handles into flattened arrays, each with the currently selected element index.
    selected_elements: Vec<(Value, u32)>,
    /// The results of [`Self::emit_cached_op`], each with the scope that defines it.
    cached_results: Map<Words, (Id, control::BlockScope)>,
    /// The index and the flags of the current instruction.
    pub inst_index: usize,
    flags: Flags,
}

impl ModuleWriter<'_> {
    pub fn report_unsupported_op(&mut self, op: Op) -> Result<Id> {
        Err(self.make_error(format!("operation '{}' is not supported in SPIR-V", op.info().name)))
    }

    /// Returns the pointee type of `pointer`, which must be a pointer type.
    pub fn get_pointee(&self, pointer: Type) -> Result<Type> {
        match self.module.types.get_pointee(pointer) {
            Some(pointee) => Ok(pointee),
            None => Err(self.make_internal_error("operand must have a pointer type")),
        }
    }

    /// Returns the constant `value`, or an error that names `description` if it is not constant.
    pub fn expect_constant(&mut self, value: Value, description: &str) -> Result<u32> {
        match self.module.constants.get_scalar_bits(value) {
            Some(bits) => Ok(bits as u32),
            None => Err(self.make_error(format!("{description} must be a constant expression"))),
        }
    }
}

impl<'a, 'm> FunctionContext<'a, 'm> {
    pub fn new(writer: &'a mut ModuleWriter<'m>, id: Id, function: &'m Function) -> Self {
        writer.variables.begin_function();
        Self {
            module: writer.module,
            options: writer.options,
            writer,
            function,
            id,
            entry: EntryPointState::default(),
            results: vec![0; function.insts.len()],
            statuses: Map::default(),
            locals: Section::default(),
            code: Section::default(),
            flow: control::ControlFlow::default(),
            selected_elements: Vec::new(),
            cached_results: Map::default(),
            inst_index: 0,
            flags: Flags::empty(),
        }
    }

    pub fn write_function(&mut self) -> Result<()> {
        let function = self.function;
        let id = self.id;
        let signature = &function.signature;
        let types: Words = [signature.result]
            .iter()
            .chain(&signature.parameters)
            .map(|&ty| self.writer.get_type_id(ty))
            .collect::<Result<_>>()?;
        let function_type = self.writer.binary.intern_type(Spv::TypeFunction, &types);
        self.writer.binary.functions.push(Spv::Function, &[types[0], id, 0, function_type]);
        for (index, &ty) in types[1..].iter().enumerate() {
            let parameter = self.writer.binary.allocate_id();
            self.writer.binary.functions.push(Spv::FunctionParameter, &[ty, parameter]);
            if let Some(result) = self.results.get_mut(index) {
                *result = parameter;
            }
        }
        if signature.linkage != Linkage::Import {
            let label = self.writer.binary.allocate_id();
            self.flow = control::ControlFlow::new(function, label);
            self.emit_debug_function();
            self.begin_interlock();
            self.write_instructions()?;
            self.writer.binary.functions.push(Spv::Label, &[label]);
            self.writer.binary.functions.append(&mut self.locals);
            self.writer.binary.functions.append(&mut self.code);
        }
        self.writer.binary.functions.push(Spv::FunctionEnd, &[]);
        Ok(())
    }

    fn write_instructions(&mut self) -> Result<()> {
        let function = self.function;
        let is_skipped = peephole::find_bypassed_instructions(function);
        for (index, inst) in function.insts.iter().enumerate().filter(|&(index, _)| !is_skipped[index]) {
            self.writer.check_id_limit()?;
            self.writer.span = inst.span;
            self.inst_index = index;
            self.flags = inst.flags;
            if self.options.debug.line {
                self.emit_debug_location(inst);
            }
            let operands = function.get_operands(index);
            if inst.op.effect() == Effect::Control {
                self.emit_control_flow(inst, operands)?;
            } else if let Some(peephole) = peephole::match_peephole(function, index) {
                self.results[index] = self.emit_peephole(peephole, inst.ty)?;
            } else if self.options.flatten_resource_arrays {
                self.results[index] = self.emit_instruction_per_element(inst, operands)?;
            } else {
                self.results[index] = self.emit_instruction(inst, operands)?;
            }
        }
        Ok(())
    }

    fn emit_instruction(&mut self, inst: &Inst, operands: &'m [Value]) -> Result<Id> {
        use Op::*;
        let ty = inst.ty;

        match inst.op {
            op if op.effect() == Effect::PerComponent => self.emit_componentwise_operation(op, ty, operands),
            Access | Handle | HeapHandle | BufferElement | BytePointer | TexelPointer | AddressPointer => Ok(0),
            Precise | NonUniform => self.get_value_id(view::Unary::new(operands).value),
            Construct | Extract | ExtractDynamic | Shuffle | Select | Bitcast => {
                self.emit_composite_operation(inst.op, ty, operands)
            }
            Dot | Length | Normalize | Cross | MatrixMul | Transpose | Determinant | Any | All | Dot2Add => {
                self.emit_linear_algebra(inst.op, ty, operands)
            }
            Dot4Add | Pack | Unpack => self.emit_packed_operation(inst.op, ty, operands),
            Local => self.declare_local(ty, view::Local::new(operands).variable),
            Load => self.emit_load(view::Load::new(operands).pointer),
            Store => self.emit_store(view::Store::new(operands)),
            AtomicAdd
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicMin
            | AtomicMax
            | AtomicExchange
            | AtomicCompareExchange => self.emit_atomic(inst.op, ty, operands),
            IncrementCounter | DecrementCounter => {
                self.emit_counter_update(ty, view::Object::new(operands).handle, inst.op == IncrementCounter)
            }
            Stride => self.emit_buffer_stride(view::Object::new(operands).handle),
            PointerCast => self.emit_pointer_cast(ty, view::Unary::new(operands).value),
            Sample | SampleLevel | SampleGrad | Gather => self.emit_image_sample(inst.op, ty, operands),
            TexelLoad | TexelStore | SubpassLoad | Size | LevelCount | SampleCount | LevelOfDetail | SamplePosition
            | Status | IsFullyMapped => self.emit_image_operation(inst.op, ty, operands),
            WaveLaneCount
            | WaveLaneIndex
            | WaveIsFirstLane
            | WaveAny
            | WaveAll
            | WaveBallot
            | WaveCountBits
            | WavePrefixCountBits
            | WaveAllEqual
            | WaveReadFirst
            | WaveReadAt
            | WaveReduce
            | WavePrefix
            | WaveMatch
            | WaveMultiPrefix
            | WaveMultiPrefixCountBits
            | QuadReadAt
            | QuadSwap
            | QuadAny
            | QuadAll => self.emit_wave_operation(inst.op, ty, operands),
            Ddx | Ddy | DdxCoarse | DdyCoarse | DdxFine | DdyFine => {
                self.emit_derivative(inst.op, ty, view::Unary::new(operands).value)
            }
            EvaluateAtCentroid | EvaluateAtSample | EvaluateSnapped | AttributeAtVertex => {
                self.emit_attribute_evaluation(inst.op, ty, operands)
            }
            Barrier | BarrierByType | BarrierByHandle => self.emit_barrier_operation(inst.op, operands),
            Discard | IsHelperLane | EmitVertex | EndPrimitive | SetMeshOutputCounts | DispatchMesh => {
                self.emit_stage_operation(inst.op, operands)
            }
            TraceRay | CallShader | ReportHit | IgnoreHit | AcceptHitAndEndSearch => {
                self.emit_ray_call(inst.op, operands)
            }
            AllocateRayQuery
            | RayQueryTrace
            | RayQueryProceed
            | RayQueryAbort
            | RayQueryCommitTriangle
            | RayQueryCommitProcedural
            | RayQueryGet => self.emit_ray_query_operation(inst.op, ty, operands),
            Call | ReadClock | Printf | ExecutionMode | SpirvInstruction => {
                self.emit_external_operation(inst.op, ty, operands)
            }
            op => self.load_ray_built_in(op, ty),
        }
    }

    fn declare_local(&mut self, pointer: Type, name: Option<usize>) -> Result<Id> {
        let ty = self.writer.get_type_id(pointer)?;
        let id = self.writer.binary.allocate_id();
        self.locals.push(Spv::Variable, &[ty, id, StorageClass::Function as u32]);
        let pointee = self.writer.get_pointee(pointer)?;
        self.writer.decorate_aliasing(id, pointee);
        if self.options.debug.vulkan
            && let Some(variable) = name
        {
            self.emit_debug_variable(Info::DebugDeclare, variable, id);
        }
        Ok(id)
    }

    /// Returns the ID of `value`, which must not be a pointer or a handle.
    #[inline]
    pub fn get_value_id(&mut self, value: Value) -> Result<Id> {
        match value.get_kind() {
            ValueKind::Inst(index) if self.results[index] != 0 => Ok(self.results[index]),

            ValueKind::Constant(_) => self.writer.get_constant(value),
            _ => Err(self.writer.make_error(
                "SPIR-V requires a statically known resource or variable, but this operand is selected at run time",
            )),
        }
    }

    /// Whether `value` is a numeric result that no peephole eliminated, or a constant that requires no capability.
    fn has_id(&self, value: Value) -> bool {
        self.get_value_type(value).get_scalar().is_some_and(|scalar| {
            if value.is_inst() { self.results[value.index()] != 0 } else { scalar.get_bit_width() == 32 }
        })
    }

    pub fn get_value_ids(&mut self, values: &[Value]) -> Result<Words> {
        values.iter().map(|&value| self.get_value_id(value)).collect::<Result<_>>()
    }

    /// Returns the ID of `value` with its components converted to `scalar`.
    pub fn get_value_id_as(&mut self, value: Value, scalar: Scalar) -> Result<Id> {
        let ty = self.get_value_type(value);
        match self.module.constants.get_splat_bits(value) {
            Some(bits @ 0..0x8000) if bits == 0 || !ty.is_float() && !scalar.is_float() => {
                Ok(self.writer.get_splat_constant(ty.with_scalar(scalar), bits))
            }
            _ => {
                let id = self.get_value_id(value)?;
                self.emit_conversion(id, ty, scalar)
            }
        }
    }

    #[inline]
    pub fn get_value_type(&self, value: Value) -> Type {
        self.module.get_value_type(self.function, value)
    }

    /// Emits an instruction with result type `ty` and returns its result ID.
    #[inline]
    pub fn emit_op(&mut self, op: Spv, ty: Type, operands: &[u32]) -> Result<Id> {
        let ty = self.writer.get_type_id(ty)?;
        Ok(self.emit_op_with_type_id(op, ty, operands))
    }

    #[inline]
    pub fn emit_op_with_type_id(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.writer.binary.allocate_id();
        self.code.push_parts(op, &[ty, id], operands);
        id
    }

    /// Like [`Self::emit_op_with_type_id`], but reuses the result of an identical dominating instruction. Used for
    /// addresses and descriptors, which are implicit in the IR and so are not covered by its value numbering.
    pub fn emit_cached_op(&mut self, op: Spv, ty: Id, operands: &[u32], is_non_uniform: bool) -> Id {
        let mut key = Words::from_slice(&[op as u32 | u32::from(is_non_uniform) << 16, ty]);
        key.extend_from_slice(operands);
        if let Some(&(id, _)) = self.cached_results.get(&key).filter(|cached| self.flow.is_scope_active(cached.1)) {
            return id;
        }
        let id = self.emit_op_with_type_id(op, ty, operands);
        self.cached_results.insert(key, (id, self.flow.get_current_scope()));
        self.writer.mark_non_uniform(id, is_non_uniform)
    }

    /// Emits an instruction without a result.
    #[inline]
    pub fn emit_void_op(&mut self, op: Spv, operands: &[u32]) -> Id {
        self.code.push(op, operands);
        0
    }

    /// Emits an arithmetic instruction with the precision decorations of the current IR instruction.
    fn emit_arithmetic(&mut self, op: Spv, ty: Type, operands: &[u32]) -> Id {
        let type_id = self.writer.get_numeric_type_id(ty);
        let id = self.emit_op_with_type_id(op, type_id, operands);
        self.decorate_precision(id, ty)
    }

    fn decorate_precision(&mut self, id: Id, ty: Type) -> Id {
        if self.flags.contains(Flags::PRECISE) {
            self.writer.binary.decorate(id, Decoration::NoContraction, &[]);
        } else if ty.get_scalar().is_some_and(|scalar| scalar.is_min_precision()) {
            self.writer.binary.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
        id
    }

    pub fn emit_glsl_op(&mut self, op: Glsl, ty: Type, operands: &[u32]) -> Id {
        if self.writer.glsl_set == 0 {
            self.writer.glsl_set = self.writer.binary.import_instruction_set("GLSL.std.450");
        }
        let set = self.writer.glsl_set;
        let ty = self.writer.get_numeric_type_id(ty);
        let id = self.writer.binary.allocate_id();
        self.code.push_parts(Spv::ExtInst, &[ty, id, set, op as u32], operands);
        id
    }

    /// Calls `emit_component` for each component of `operands`, which have the same width as the result type `ty`.
    pub fn map_components<const N: usize>(
        &mut self,
        ty: Type,
        operands: [(Id, Type); N],
        mut emit_component: impl FnMut(&mut Self, [Id; N]) -> Result<Id>,
    ) -> Result<Id> {
        let mut results = Words::new();
        for index in 0..ty.get_width() {
            let components = try_map(operands, |(id, ty)| self.emit_extract(id, ty, index))?;
            results.push(emit_component(self, components)?);
        }
        self.emit_construct(ty, &results)
    }
}
