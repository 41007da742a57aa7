//! Named views of an instruction's operand list.
//!
//! ```
//! # use hlslc_ir::{Value, view};
//! # let operands = [Value::from_inst(0), Value::from_inst(1)];
//! let view::Store { pointer, value } = view::Store::new(&operands);
//! ```
//!
//! A field's type determines how its operand is decoded: `Option` is an operand that may be [`Value::NONE`] or omitted,
//! a slice is the rest of the list, and any other type than [`Value`] is an immediate. [`Op`] documents the semantics.

use crate::{BarrierMode, Function, FunctionId, HitProperty, Op, PackMode, RayProperty, Reduction, Value};

/// A view of the operands of the operations in [`View::OPS`].
pub trait View<'a>: Sized {
    const OPS: &'static [Op];

    fn from_operands(operands: &'a [Value]) -> Self;
}

impl Function {
    /// Returns the operands of `value` if it is an instruction with one of the operations of the view `V`.
    #[inline]
    pub fn match_view<'a, V: View<'a>>(&'a self, value: Value) -> Option<V> {
        let (op, operands) = self.get_definition(value)?;
        V::OPS.contains(&op).then(|| V::from_operands(operands))
    }
}

/// The type of a view's field.
trait Field<'a> {
    /// Decodes the operand at `position`.
    fn decode(operands: &'a [Value], position: usize) -> Self;
}

impl<'a> Field<'a> for &'a [Value] {
    #[inline]
    fn decode(operands: &'a [Value], position: usize) -> Self {
        &operands[position..]
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    #[inline]
    fn decode(operands: &'a [Value], position: usize) -> Self {
        operands.get(position)?.to_option()?;
        Some(T::decode(operands, position))
    }
}

macro_rules! fields {
    ($($ty:ty => $decode:expr,)*) => {$(
        impl Field<'_> for $ty {
            #[inline]
            fn decode(operands: &[Value], position: usize) -> Self {
                $decode(operands[position])
            }
        }
    )*};
}

fields! {
    Value => std::convert::identity,
    u32 => Value::as_u32,
    // An index into a table or into `Function::insts`.
    usize => Value::index,
    bool => |immediate: Value| immediate.as_u32() != 0,
    FunctionId => |immediate: Value| FunctionId::new(immediate.index()),
    BarrierMode => BarrierMode::of,
    PackMode => PackMode::of,
    RayProperty => RayProperty::of,
    HitProperty => HitProperty::of,
    Reduction => Reduction::of,
}

macro_rules! views {
    ($($(#[$doc:meta])* $name:ident $(<$lifetime:lifetime>)? { $($field:ident: $ty:ty),* } for $($op:ident)|*;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("The operands of", $(" [`Op::", stringify!($op), "`]",)* ".")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name $(<$lifetime>)? { $(pub $field: $ty,)* }

        impl $(<$lifetime>)? $name $(<$lifetime>)? {
            #[inline]
            pub fn new(operands: &$($lifetime)? [Value]) -> Self {
                #[allow(non_camel_case_types)]
                enum Position { $($field,)* }
                Self { $($field: Field::decode(operands, Position::$field as usize),)* }
            }
        }

        impl<'operands $(: $lifetime, $lifetime)?> View<'operands> for $name $(<$lifetime>)? {
            const OPS: &'static [Op] = &[$(Op::$op),*];

            #[inline]
            fn from_operands(operands: &'operands [Value]) -> Self {
                Self::new(operands)
            }
        }
    )*};
}

views! {
    // Control flow. `Function::get_region_end` returns the `End` of a region header.
    Condition { condition: Value } for If | Repeat | Discard | WaveAny | WaveAll | WaveBallot | WaveCountBits
        | WavePrefixCountBits | QuadAny | QuadAll;
    Switch { selector: Value } for Switch;
    Case<'a> { labels: &'a [Value] } for Case;
    Loop { unroll_count: Option<u32> } for Loop;
    Edges<'a> { edges: &'a [Value] } for Continuing | End;
    Branch { header: usize } for Exit | Continue;
    Return { value: Option<Value> } for Return;
    Phi<'a> { values: &'a [Value] } for Phi;
    /// For a phi at the header of a loop.
    LoopPhi { initial: Value, next: Value } for Phi;
    Parameter { index: usize } for Parameter;
    DebugValue { variable: usize, value: Value, component: Option<u32> } for DebugValue;
    Call<'a> { callee: FunctionId, arguments: &'a [Value] } for Call;

    // Arithmetic.
    Unary { value: Value } for Bitcast | Length | Normalize | Transpose | Determinant | Any | All | Precise | NonUniform
        | IsFullyMapped | Convert | Neg | Not | Abs | Saturate | Floor | Ceil | Trunc | Round | Frac | Sqrt | Rsqrt | Exp2
        | Log2 | Exp | Log | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | IsNan | IsInf | ReverseBits
        | CountBits | FirstBitLow | FirstBitHigh | F16ToF32 | F32ToF16 | Ddx | Ddy | DdxCoarse | DdyCoarse | DdxFine
        | DdyFine | Unpack | WaveAllEqual | WaveReadFirst | WaveMatch | PointerCast;
    Binary { left: Value, right: Value } for Dot | Cross | MatrixMul | Add | Sub | Mul | Div | Rem | And | Or | Xor | Shl
        | Shr | Eq | Ne | Lt | Le | Gt | Ge | Min | Max | Pow | Atan2;
    MultiplyAdd { left: Value, right: Value, addend: Value } for Mad | Fma | Dot2Add | Dot4Add;
    Clamp { value: Value, low: Value, high: Value } for Clamp;
    Lerp { from: Value, to: Value, amount: Value } for Lerp;
    Msad { reference: Value, source: Value, sum: Value } for Msad;
    Select { condition: Value, if_true: Value, if_false: Value } for Select;
    Pack { vector: Value, mode: PackMode } for Pack;

    // Composites.
    Construct<'a> { elements: &'a [Value] } for Construct;
    Extract { composite: Value, index: u32 } for Extract;
    ExtractDynamic { composite: Value, index: Value } for ExtractDynamic;
    Shuffle<'a> { first: Value, second: Option<Value>, components: &'a [Value] } for Shuffle;

    // Memory.
    Local { variable: Option<usize> } for Local;
    /// For operations whose first operand is a pointer, without the other operands.
    Pointer { pointer: Value } for Access | Load | Store;
    Access { base: Value, index: Value } for Access;
    Load { pointer: Value } for Load;
    Store { pointer: Value, value: Value } for Store;
    Atomic { pointer: Value, value: Value } for AtomicAdd | AtomicAnd | AtomicOr | AtomicXor | AtomicMin | AtomicMax
        | AtomicExchange;
    AtomicCompareExchange { pointer: Value, compare: Value, value: Value } for AtomicCompareExchange;
    AddressPointer { address: Value, alignment: Value } for AddressPointer;
    Barrier { mode: BarrierMode } for Barrier;
    BarrierByType { memory_types: Value, semantics: Value } for BarrierByType;
    BarrierByHandle { handle: Value, semantics: Value } for BarrierByHandle;

    // Handles and buffers.
    Handle { global: Value, index: Option<Value> } for Handle;
    HeapHandle { index: Value } for HeapHandle;
    /// For operations whose first operand is a handle, without the other operands.
    Object { handle: Value } for Stride | LevelCount | SampleCount | IncrementCounter | DecrementCounter | BufferElement
        | BytePointer | TexelPointer | TexelLoad | TexelStore | Size | SamplePosition | SubpassLoad | RayQueryProceed
        | RayQueryAbort | RayQueryCommitTriangle | NodeRecordCount | NodeOutputIsValid | OutputComplete
        | FinishedCrossGroupSharing;
    BufferElement { handle: Value, index: Option<Value> } for BufferElement;
    BytePointer { handle: Value, offset: Value } for BytePointer;
    Size { handle: Value, level: Option<Value> } for Size;
    Status { read: Value } for Status;

    // Textures.
    TexelPointer { handle: Value, coordinate: Value, sample: Option<Value> } for TexelPointer;
    TexelLoad { handle: Value, coordinate: Value, level_or_sample: Option<Value>, offset: Option<Value> } for TexelLoad;
    TexelStore { handle: Value, coordinate: Value, sample: Option<Value>, value: Value } for TexelStore;
    /// The operands that all sampling operations share.
    Sampling {
        texture: Value, sampler: Option<Value>, coordinate: Value, offset: Option<Value>, compare: Option<Value>
    } for Sample | SampleLevel | SampleGrad | Gather | GatherRaw;
    Sample {
        texture: Value, sampler: Option<Value>, coordinate: Value, offset: Option<Value>, compare: Option<Value>,
        bias: Option<Value>, clamp: Option<Value>
    } for Sample;
    SampleLevel {
        texture: Value, sampler: Option<Value>, coordinate: Value, offset: Option<Value>, compare: Option<Value>,
        level: Value
    } for SampleLevel;
    SampleGrad {
        texture: Value, sampler: Option<Value>, coordinate: Value, offset: Option<Value>, compare: Option<Value>,
        ddx: Value, ddy: Value, clamp: Option<Value>
    } for SampleGrad;
    Gather {
        texture: Value, sampler: Option<Value>, coordinate: Value, offset: Option<Value>, compare: Option<Value>,
        channel: u32
    } for Gather;
    LevelOfDetail { texture: Value, sampler: Option<Value>, coordinate: Value, is_clamped: bool } for LevelOfDetail;
    SamplePosition { texture: Value, index: Value } for SamplePosition;
    RenderTargetSamplePosition { index: Value } for RenderTargetSamplePosition;
    SubpassLoad { handle: Value, sample: Option<Value> } for SubpassLoad;
    WriteFeedback {
        feedback: Value, texture: Value, sampler: Value, coordinate: Value, bias: Option<Value>, clamp: Option<Value>
    } for WriteFeedback;
    WriteFeedbackLevel {
        feedback: Value, texture: Value, sampler: Value, coordinate: Value, level: Value
    } for WriteFeedbackLevel;
    WriteFeedbackGrad {
        feedback: Value, texture: Value, sampler: Value, coordinate: Value, ddx: Value, ddy: Value, clamp: Option<Value>
    } for WriteFeedbackGrad;

    // Interpolation.
    /// `argument` is the sample, the offset or the vertex.
    Evaluate { input: Value, argument: Option<Value> } for EvaluateAtCentroid | EvaluateAtSample | EvaluateSnapped
        | AttributeAtVertex;

    // Waves and quads.
    ReadLane { value: Value, lane: Value } for WaveReadAt | QuadReadAt;
    WaveReduce { value: Value, reduction: Reduction } for WaveReduce | WavePrefix;
    WaveMultiPrefix { value: Value, mask: Value, reduction: Reduction } for WaveMultiPrefix;
    WaveMultiPrefixCountBits { condition: Value, mask: Value } for WaveMultiPrefixCountBits;
    QuadSwap { value: Value, direction: u32 } for QuadSwap;

    // Geometry and mesh shaders.
    Stream { stream: Value } for EmitVertex | EndPrimitive;
    SetMeshOutputCounts { vertex_count: Value, primitive_count: Value } for SetMeshOutputCounts;
    DispatchMesh { x: Value, y: Value, z: Value, payload: Value } for DispatchMesh;

    // Ray tracing.
    TraceRay {
        scene: Value, flags: Value, mask: Value, hit_offset: Value, hit_stride: Value, miss_index: Value, origin: Value,
        t_min: Value, direction: Value, t_max: Value, payload: Value
    } for TraceRay;
    CallShader { index: Value, payload: Value } for CallShader;
    ReportHit { t: Value, kind: Value, attributes: Value } for ReportHit;
    RayQueryTrace {
        query: Value, scene: Value, flags: Value, mask: Value, origin: Value, t_min: Value, direction: Value, t_max: Value
    } for RayQueryTrace;
    RayQueryCommitProcedural { query: Value, t: Value } for RayQueryCommitProcedural;
    RayQueryGet { query: Value, property: RayProperty, is_committed: bool } for RayQueryGet;
    HitObjectGet { hit: Value, property: HitProperty } for HitObjectGet;

    // Work graphs.
    NodeHandle { index: u32 } for NodeHandle;
    NodeElement { handle: Value, index: Value } for IndexNodeOutput | NodeRecord;
    NodeOutputCount { output: Value, count: Value, is_per_thread: bool } for AllocateNodeRecords | IncrementOutputCount;

    // Vulkan-only operations.
    ReadClock { scope: Value } for ReadClock;
    Printf<'a> { format: Value, arguments: &'a [Value] } for Printf;
    ExecutionMode<'a> { takes_ids: bool, mode: Value, arguments: &'a [Value] } for ExecutionMode;
    SpirvInstruction<'a> { declaration: usize, arguments: &'a [Value] } for SpirvInstruction;
}

impl Shuffle<'_> {
    /// Iterates over the source vector and the component index of each component of the result.
    pub fn iter_sources(self) -> impl Iterator<Item = (Value, u32)> {
        self.components.iter().map(move |component| match self.second {
            Some(second) if component.as_u32() >= 4 => (second, component.as_u32() - 4),
            _ => (self.first, component.as_u32()),
        })
    }
}
