//! The table of IR operations.
//!
//! In the operand lists, `name?` may be [`Value::NONE`](crate::Value::NONE) and `#name` is an immediate. The
//! [`view`](crate::view) module decodes them by name.

use crate::{ShaderModel, Stage, Stages};

mod immediates;

pub use immediates::*;

/// The side effects of an operation, which determine the legal transformations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Pure and component-wise. All operands have the result's shape. The builder splits matrices into rows, so back
    /// ends receive only scalars and vectors.
    PerComponent,
    /// May be removed, merged and moved.
    Pure,
    /// Reads memory through its first operand, a pointer or a handle. May be removed, and merged if there is no
    /// intervening aliasing write, but must not be speculated.
    Read,
    /// Depends on the set of active lanes. May be removed, and merged within straight-line code.
    Convergent,
    /// May be removed but not merged: each instance has a distinct result.
    Unique,
    /// Must not be removed or reordered. May write through any pointer or handle operand.
    Write,
    /// Must not be removed. May write or publish any memory that is accessible to other lanes or shaders.
    Fence,
    /// Part of the control flow structure.
    Control,
}

pub struct OpInfo {
    pub name: &'static str,
    pub effect: Effect,
    /// The minimum shader model, checked on the final IR when targeting DXIL.
    pub model: ShaderModel,
    /// The stages that allow the operation, checked on the final IR.
    pub stages: Stages,
}

impl Stages {
    const GEOMETRY: Stages = Stages::from_slice(&[Stage::Geometry]);
    const MESH: Stages = Stages::from_slice(&[Stage::Mesh]);
    const AMPLIFICATION: Stages = Stages::from_slice(&[Stage::Amplification]);
    const NODE: Stages = Stages::from_slice(&[Stage::Node]);
    const RAY_GENERATION: Stages = Stages::from_slice(&[Stage::RayGeneration]);
    const INTERSECTION: Stages = Stages::from_slice(&[Stage::Intersection]);
    const ANY_HIT: Stages = Stages::from_slice(&[Stage::AnyHit]);
    const HIT: Stages = Stages::from_slice(&[Stage::Intersection, Stage::AnyHit, Stage::ClosestHit]);
    const HIT_OR_MISS: Stages = Stages(Stages::HIT.0 | Stages::from_slice(&[Stage::Miss]).0);
    const TRACING: Stages = Stages::from_slice(&[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss]);
    const CALLING: Stages = Stages(Stages::TRACING.0 | Stages::from_slice(&[Stage::Callable]).0);
    const RAY_TRACING: Stages = Stages(Stages::CALLING.0 | Stages::HIT.0);
}

macro_rules! operations {
    ($($effect:ident $minor:literal $stages:ident { $($(#[$doc:meta])* $name:ident,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($($(#[$doc])* $name,)*)* }

        impl Op {
            pub const ALL: &[Op] = &[$($(Op::$name,)*)*];

            #[inline]
            pub fn effect(self) -> Effect {
                const EFFECTS: &[Effect] = &[$($({ let _ = Op::$name; Effect::$effect },)*)*];
                EFFECTS[self as usize]
            }

            pub fn info(self) -> OpInfo {
                let (name, minor, stages) = match self { $($(Op::$name => (stringify!($name), $minor, Stages::$stages),)*)* };
                OpInfo { name, effect: self.effect(), model: ShaderModel(minor), stages }
            }
        }
    };
}

operations! {
    Control 0 ALL {
        /// `condition, #end`
        If,
        Else,
        /// `selector, #end`
        Switch,
        /// `constants…`, where `NONE` denotes the default case.
        Case,
        /// `#end`
        Block,
        /// `#count?, #end`, with the count of `[unroll(count)]`.
        Loop,
        /// `edges…`
        Continuing,
        /// `condition`: takes the back edge if true, and exits the loop otherwise.
        Repeat,
        /// `edges…`
        End,
        /// `header`
        Exit,
        /// `header`
        Continue,
        /// `value?`
        Return,
        Unreachable,
        /// `values…`, one for each edge.
        Phi,
        /// `#index`
        Parameter,
        /// `#variable, value, #component?`: binds a source variable, or one component of it, to `value` from this point
        /// on. Does not keep `value` live.
        /// If `value` is a `Local`, it is the storage of the variable.
        DebugValue,
        /// Placeholder for an erased marker. Removed by optimization.
        Nop,
    }
    Fence 0 ALL {
        /// `#function, arguments…`
        Call,
    }
    Pure 0 ALL {
        /// The value of an uninitialized variable. Optimization replaces it with zero.
        Undef,
        /// `elements…`: the vector components, matrix rows, array elements or struct members.
        Construct,
        /// `composite, #index`
        Extract,
        /// `composite, index`. After optimization `composite` is a vector.
        ExtractDynamic,
        /// `first, second?, #components…`. The components of `second` are numbered from 4. No long vectors.
        Shuffle,
        /// `condition, if_true, if_false`. `condition` is a scalar or a vector of the result's width. After
        /// optimization `if_true` and `if_false` are scalars or vectors.
        Select,
        /// `value`: reinterprets the bits as another scalar or vector type of the same size.
        Bitcast,
        /// `a, b`, two float vectors.
        Dot,
        /// `vector`
        Length,
        /// `vector`
        Normalize,
        /// `a, b`
        Cross,
        /// `a, b`: HLSL's `mul` of a float matrix with a matrix or a vector, in either order. Every dimension is at
        /// least 2.
        MatrixMul,
        /// `matrix` of floats, with both dimensions two or more.
        Transpose,
        /// `matrix` of floats, with both dimensions two or more.
        Determinant,
        /// `vector` of bools.
        Any,
        /// `vector` of bools.
        All,
        /// `value`: returns the operand. Removed by optimization, which sets `Flags::PRECISE` on its dependencies.
        Precise,
        /// `index`: returns the operand. Removed by optimization, which sets `Flags::NON_UNIFORM` on handles.
        NonUniform,
        /// `pointer, index`: a pointer to a component, row, element or member. A member's index is a constant.
        Access,
        /// `global, index?`: a resource handle. `index` is the flattened index into a resource array.
        Handle,
        /// `index`: an entry of the resource heap or, if the result is a sampler, of the sampler heap.
        HeapHandle,
        /// `handle, index?`: a pointer to an element of a structured buffer, or, without an index, to the contents of
        /// a constant buffer, a texture buffer or a `vk::BufferPointer`.
        BufferElement,
        /// `handle, offset`: a pointer to a value of any numeric, array or struct type in a byte-address buffer.
        BytePointer,
        /// `handle, coordinate, sample?`: a pointer to a texel, used only by atomics.
        TexelPointer,
        /// `read`: the residency code of a read that has `Flags::STATUS`.
        Status,
        /// `status`
        IsFullyMapped,
        /// `handle`: the element stride of a structured buffer, in bytes.
        Stride,
        WaveLaneCount,
    }
    PerComponent 0 ALL {
        /// `value`: numeric conversion to the result's scalar type.
        Convert,
        Neg,
        /// Logical for bools and bitwise for integers, as are `And`, `Or` and `Xor`.
        Not,
        Add, Sub, Mul, Div,
        /// The result has the sign of the dividend.
        Rem,
        And, Or, Xor,
        /// Both operands have the same type. The count is less than the bit width: `Builder::emit_shift` masks it.
        Shl,
        /// Arithmetic for signed types.
        Shr,
        Eq,
        /// True if either operand is NaN, in which case all other comparisons are false.
        Ne,
        Lt, Le, Gt, Ge,
        Min, Max,
        /// `value, low, high`
        Clamp,
        Abs, Saturate,
        /// `a, b, c`: `a * b + c`, fused or not.
        Mad,
        /// `a, b, c`: `a * b + c`, fused.
        Fma,
        /// `from, to, amount`
        Lerp,
        Floor, Ceil, Trunc,
        /// Rounds to nearest, ties to even.
        Round,
        Frac, Sqrt, Rsqrt, Exp2, Log2, Exp, Log, Pow,
        Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh,
        /// `y, x`
        Atan2,
        IsNan, IsInf,
        ReverseBits,
        /// Returns `u32` components for any operand width, as do `FirstBitLow` and `FirstBitHigh`.
        CountBits,
        /// Returns the bit index from the least significant bit, or `u32::MAX` if no bit is set. `FirstBitHigh` uses
        /// the same convention, and searches for a zero bit in a negative operand.
        FirstBitLow,
        FirstBitHigh,
        /// Converts the low 16 bits of a `u32`.
        F16ToF32,
        F32ToF16,
        /// `reference, source, sum`, all `u32`: adds to `sum` the absolute byte differences where the `reference` byte
        /// is nonzero.
        Msad,
    }
    Unique 0 ALL {
        /// `#name?`: a pointer to uninitialized per-invocation memory. May appear anywhere in a function. With
        /// `Flags::PRECISE`, every stored value is precise.
        Local,
    }
    Read 0 ALL {
        /// `pointer`
        Load,
        /// `handle, coordinate, level_or_sample?, offset?`, for textures and typed buffers. The coordinate of any
        /// texture operation ends with the array layer, and the result has the element's components.
        TexelLoad,
        /// `texture, sampler?, coordinate, offset?, compare?, level`. Only a combined texture has no sampler. With
        /// `compare` the result of sampling is one float.
        SampleLevel,
        /// `texture, sampler?, coordinate, offset?, compare?, ddx, ddy, clamp?`
        SampleGrad,
        /// `texture, sampler?, coordinate, offset?, compare?, #channel`
        Gather,
        /// `handle, level?`: the extents and then the layers of a texture, the elements of a typed or structured buffer,
        /// or the bytes of a byte-address buffer.
        Size,
        /// `texture`
        LevelCount,
        /// `texture`
        SampleCount,
    }
    Write 0 ALL {
        /// `pointer, value`
        Store,
        /// `handle, coordinate, sample?, value`
        TexelStore,
        /// `pointer, value`. Every atomic returns the original value.
        AtomicAdd,
        AtomicAnd, AtomicOr, AtomicXor, AtomicMin, AtomicMax, AtomicExchange,
        /// `pointer, compare, value`
        AtomicCompareExchange,
        /// `handle`: returns the counter value before the increment.
        IncrementCounter,
        /// `handle`: returns the counter value after the decrement.
        DecrementCounter,
    }
    Fence 0 ALL {
        /// `#flags`, a [`BarrierMode`].
        Barrier,
    }
    Fence 0 PIXEL {
        /// `condition`. Not a terminator: the lane continues as a helper lane.
        Discard,
    }
    Convergent 0 DERIVATIVES {
        Ddx, Ddy, DdxCoarse, DdyCoarse, DdxFine, DdyFine,
        /// `texture, sampler?, coordinate, offset?, compare?, bias?, clamp?`
        Sample,
        /// `texture, sampler?, coordinate, #clamped`
        LevelOfDetail,
    }
    Read 0 ALL {
        /// `texture, index`: two floats.
        SamplePosition,
    }
    Read 7 ALL {
        /// `texture, sampler?, coordinate, offset?`: four unsigned integers.
        GatherRaw,
    }
    Pure 0 PIXEL {
        RenderTargetSampleCount,
        /// `index`: two floats.
        RenderTargetSamplePosition,
        /// `input`. Lowering passes a scalar or vector value loaded from an input. After optimization the operand is a
        /// pointer to that type in an `Input` global.
        EvaluateAtCentroid,
        /// `input, sample`
        EvaluateAtSample,
        /// `input, offset`: two `i32`s whose low four bits are the offset in 1/16 pixel units.
        EvaluateSnapped,
    }
    Pure 1 PIXEL {
        /// `input, vertex`
        AttributeAtVertex,
    }
    Pure 4 ALL {
        /// `a, b, sum`: two vectors of two halves, and an `f32`.
        Dot2Add,
        /// `a, b, sum`: two `u32`s of four packed bytes each, which are signed if `sum` and the result are signed.
        Dot4Add,
    }
    Pure 6 ALL {
        /// `vector, #mode`: packs four 16-bit or 32-bit integers into a `u32`. `mode` is a [`PackMode`].
        Pack,
        /// `packed`: unpacks the bytes of a `u32` into four integers, sign-extended if the result is signed.
        Unpack,
    }
    Write 5 DERIVATIVES {
        /// `feedback, texture, sampler, coordinate, bias?, clamp?`
        WriteFeedback,
    }
    Write 5 ALL {
        /// `feedback, texture, sampler, coordinate, level`
        WriteFeedbackLevel,
        /// `feedback, texture, sampler, coordinate, ddx, ddy, clamp?`
        WriteFeedbackGrad,
    }

    // Wave operations. Values are scalars or vectors, and a mask is four `u32`s.
    Convergent 0 ALL {
        WaveLaneIndex, WaveIsFirstLane,
        /// `condition`
        WaveAny, WaveAll, WaveBallot, WaveCountBits, WavePrefixCountBits,
        /// `value`: one bool for each component.
        WaveAllEqual,
        /// `value`
        WaveReadFirst,
        /// `value, lane`
        WaveReadAt,
        /// `value, #reduction`, a [`Reduction`].
        WaveReduce,
        /// `value, #reduction`, over the lanes with a lower index.
        WavePrefix,
    }
    Convergent 5 ALL {
        /// `scalar`: the mask of lanes with the same value.
        WaveMatch,
        /// `value, mask, #reduction`
        WaveMultiPrefix,
        /// `condition, mask`
        WaveMultiPrefixCountBits,
    }
    Convergent 0 DERIVATIVES {
        /// `value, lane`
        QuadReadAt,
        /// `value, #direction`: 0 is across x, 1 across y and 2 across the diagonal.
        QuadSwap,
    }
    Convergent 7 DERIVATIVES {
        /// `condition`
        QuadAny, QuadAll,
    }
    Unique 0 ALL {
        IsHelperLane,
    }

    // Geometry and mesh shaders.
    Fence 0 GEOMETRY {
        /// `stream`, a constant after optimization. Emits the current values of the stream's outputs.
        EmitVertex,
        /// `stream`
        EndPrimitive,
    }
    Fence 5 MESH {
        /// `vertices, primitives`
        SetMeshOutputCounts,
    }
    Fence 5 AMPLIFICATION {
        /// `x, y, z, payload`, a pointer to a `Workgroup` global or to a `Local`.
        DispatchMesh,
    }

    // Ray-tracing pipelines. Payloads and attributes are pointers to structs.
    Fence 3 TRACING {
        /// `scene, flags, mask, hit_offset, hit_stride, miss_index, origin, t_min, direction, t_max, payload`
        TraceRay,
    }
    Fence 3 CALLING {
        /// `index, payload`
        CallShader,
    }
    Fence 3 INTERSECTION {
        /// `t, kind, attributes`: returns true if the hit was accepted.
        ReportHit,
    }
    Fence 3 ANY_HIT {
        /// Terminates the shader, as does `AcceptHitAndEndSearch`. Followed by `Unreachable`.
        IgnoreHit,
        AcceptHitAndEndSearch,
    }
    Pure 3 RAY_TRACING {
        DispatchRaysIndex, DispatchRaysDimensions,
    }
    Pure 3 HIT_OR_MISS {
        WorldRayOrigin, WorldRayDirection, RayTMin, RayFlags,
    }
    Unique 3 HIT_OR_MISS {
        /// Not pure, because `ReportHit` modifies the value.
        RayTCurrent,
    }
    Pure 3 HIT {
        ObjectRayOrigin, ObjectRayDirection, PrimitiveIndex, InstanceId, InstanceIndex, HitKind,
        /// A 3x4 matrix, as is `WorldToObject`.
        ObjectToWorld,
        WorldToObject,
    }
    Pure 5 HIT {
        GeometryIndex,
    }

    // Ray queries.
    Unique 5 ALL {
        /// Returns a new query handle whose type contains the ray flags. Emitted for each `RayQuery` declaration.
        AllocateRayQuery,
    }
    Write 5 ALL {
        /// `query, scene, flags, mask, origin, t_min, direction, t_max`. The flags of the query's type apply too.
        RayQueryTrace,
        /// `query`
        RayQueryProceed, RayQueryAbort, RayQueryCommitTriangle,
        /// `query, t`
        RayQueryCommitProcedural,
    }
    Read 5 ALL {
        /// `query, #property, #committed`: a [`RayProperty`] of the committed hit if `committed`, otherwise of the
        /// candidate.
        RayQueryGet,
    }

    // Hit objects and shader execution reordering.
    Fence 9 TRACING {
        /// The operands of `TraceRay`. Returns the hit object instead of invoking a closest-hit or miss shader.
        HitObjectTrace,
        /// `hit, payload`
        HitObjectInvoke,
    }
    Read 9 TRACING {
        /// `query`
        HitObjectFromQuery,
    }
    Write 9 TRACING {
        /// `query, hit_kind, attributes`
        HitObjectFromQueryWithAttributes,
        /// `hit, attributes`: stores the hit attributes.
        HitObjectAttributes,
    }
    Pure 9 TRACING {
        /// `flags, miss_index, origin, t_min, direction, t_max`
        HitObjectMakeMiss,
        /// `hit, index`: returns a copy of `hit` with this shader table index.
        HitObjectWithTableIndex,
        /// `hit, #property`, a [`HitProperty`].
        HitObjectGet,
    }
    Unique 9 TRACING {
        /// `hit, offset`: a `u32` of the local root table. Must not be speculated.
        HitObjectRootConstant,
    }
    Fence 9 RAY_GENERATION {
        /// `hit, hint?, hint_bit_count`
        ReorderThread,
    }

    // Work graphs.
    Fence 8 ALL {
        /// `memory_types, semantics`: the flags of HLSL's `Barrier`, constants after optimization.
        BarrierByType,
        /// `handle, semantics`, for a writable resource or a node's records.
        BarrierByHandle,
    }
    Pure 8 NODE {
        /// `#index`: the entry point's input, or its output `index`, depending on the result type.
        NodeHandle,
        /// `handle, index`: an element of a node output array.
        IndexNodeOutput,
        /// `records, index`: a pointer to one record.
        NodeRecord,
        /// `input`
        NodeRecordCount,
        /// `output`
        NodeOutputIsValid,
        RemainingRecursionLevels,
    }
    Fence 8 NODE {
        /// `output, count, #per_thread`: returns the records handle.
        AllocateNodeRecords,
        /// `output, count, #per_thread`
        IncrementOutputCount,
        /// `records`
        OutputComplete,
        /// `input`: whether this group is the last to finish.
        FinishedCrossGroupSharing,
    }

    // Vulkan-only operations.
    Read 0 PIXEL {
        /// `handle, sample?`
        SubpassLoad,
    }
    Pure 0 ALL {
        /// `address, alignment`: a pointer to a value of any type at a `u64` address. `alignment` is a constant after
        /// optimization.
        AddressPointer,
        /// `value`: casts between a `u64` and a `vk::BufferPointer`, or between two `vk::BufferPointer` types.
        PointerCast,
    }
    Write 0 ALL {
        /// `scope`: returns a `u64`.
        ReadClock,
        /// `format, arguments…`
        Printf,
        /// `#takes_ids, mode, operands…`, all constants after optimization. Applies to the entry point.
        ExecutionMode,
        /// `#declaration, arguments…`: a call of a function that has `vk::ext_instruction`.
        SpirvInstruction,
    }
}
