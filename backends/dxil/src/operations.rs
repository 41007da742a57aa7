//! The table of `dx.op` operations.

use hlslc_ir::Stages;
use hlslc_llvm::{Body, Module, Op, TypeId, Value};

/// The stage sets of the table. `Library` represents a library's non-entry functions.
mod stages {
    use hlslc_ir::Stage::*;
    use hlslc_ir::Stages;

    macro_rules! sets {
        ($($name:ident [$($stage:ident)*])*) => { $(pub const $name: Stages = Stages::from_slice(&[$($stage),*]);)* };
    }

    pub const ALL: Stages = Stages::ALL;
    sets! {
        PIXEL [Pixel] VERTEX [Vertex] GEOMETRY [Geometry] HULL [Hull] DOMAIN [Domain] ANY_HIT [AnyHit]
        MESH [Mesh] AMPLIFICATION [Amplification] NODE [Node]
        GROUPS [Compute Mesh Amplification Node]
        QUADS [Library Pixel Compute Mesh Amplification Node]
        FEEDBACK [Library Pixel]
        PATCHES [Hull Domain]
        PRIMITIVES [Hull Domain Geometry]
        GRAPHICS [Vertex Hull Domain Geometry Pixel Mesh]
        REPORTERS [Library Intersection]
        HITS [Library Intersection AnyHit ClosestHit]
        TRAVERSAL [Library Intersection AnyHit ClosestHit Miss]
        TRACERS [Library RayGeneration ClosestHit Miss]
        REORDERERS [Library RayGeneration]
        CALLERS [Library RayGeneration ClosestHit Miss Callable]
        RAYS [Library RayGeneration Intersection AnyHit ClosestHit Miss Callable]
    }
}

pub use stages::GROUPS;

/// The semantic flag of a barrier that orders accesses across thread reordering.
pub const REORDER_SCOPE: u64 = 8;

/// The LLVM function attribute of an operation's declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// LLVM's `readnone`.
    Pure,
    /// LLVM's `readonly`.
    Reads,
    Writes,
    /// LLVM's `noduplicate`.
    Barrier,
    /// LLVM's `noreturn`.
    Ends,
}

/// The properties of one `dx.op` operation.
pub struct Info {
    /// Operations of one class share the function `dx.op.<class>`.
    pub class: &'static str,
    /// The result, a colon, and the parameters after the opcode, one letter each:
    ///
    /// - `o` the overload, `v` void, `1` i1, `b` i8, `i` i32, `h` half, `f` float
    /// - `H` handle, `N` node handle, `E` record handle, `B` binding, `P`, `n` and `e` the properties of those handles
    /// - `O` hit object, `s` the component type of a vector overload, `W` a vector and a status
    /// - `R` four values and a status, `C` a cbuffer row, `D` dimensions, `S` a sample position, `V` four of the
    ///   overload, `4` four i32, `2` a split double
    pub signature: &'static str,
    pub attribute: Attribute,
    /// `1` i1, `w` i16, `i` i32, `l` i64, `h` half, `f` float, `d` double, `o` any struct. Empty if not overloaded.
    pub overloads: &'static str,
    /// The minor version of the first shader model 6.x that supports the operation.
    pub minor: u8,
    pub stages: Stages,
}

macro_rules! operations {
    ($($class:literal $signature:literal $attribute:ident {
        $($name:ident $opcode:literal $overloads:literal $minor:literal $stages:ident,)*
    })*) => {
        /// An operation, with its opcode as the discriminant.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum DxOp { $($($name = $opcode,)*)* }

        impl DxOp {
            pub const fn from_opcode(opcode: u64) -> Option<Self> {
                match opcode {
                    $($($opcode => Some(Self::$name),)*)*
                    _ => None,
                }
            }

            pub const fn info(self) -> Info {
                match self {
                    $($(Self::$name => Info {
                        class: $class,
                        signature: $signature,
                        attribute: Attribute::$attribute,
                        overloads: $overloads,
                        minor: $minor,
                        stages: stages::$stages,
                    },)*)*
                }
            }
        }
    };
}

operations! {
    "loadInput" "o:iibi" Pure { LoadInput 4 "hfwi" 0 ALL, }
    "storeOutput" "v:iibo" Writes { StoreOutput 5 "hfwi" 0 ALL, }
    "unary" "o:o" Pure {
        FAbs 6 "hfd" 0 ALL, Saturate 7 "hfd" 0 ALL, Cos 12 "hf" 0 ALL, Sin 13 "hf" 0 ALL, Tan 14 "hf" 0 ALL,
        Acos 15 "hf" 0 ALL, Asin 16 "hf" 0 ALL, Atan 17 "hf" 0 ALL, Hcos 18 "hf" 0 ALL, Hsin 19 "hf" 0 ALL,
        Htan 20 "hf" 0 ALL, Exp 21 "hf" 0 ALL, Frc 22 "hf" 0 ALL, Log 23 "hf" 0 ALL, Sqrt 24 "hf" 0 ALL,
        Rsqrt 25 "hf" 0 ALL, RoundEven 26 "hf" 0 ALL, RoundDown 27 "hf" 0 ALL, RoundUp 28 "hf" 0 ALL,
        RoundToZero 29 "hf" 0 ALL, Bfrev 30 "wil" 0 ALL, DerivCoarseX 83 "hf" 0 QUADS, DerivCoarseY 84 "hf" 0 QUADS,
        DerivFineX 85 "hf" 0 QUADS, DerivFineY 86 "hf" 0 QUADS,
    }
    "isSpecialFloat" "1:o" Pure {
        IsNaN 8 "hf" 0 ALL, IsInf 9 "hf" 0 ALL, IsFinite 10 "hf" 0 ALL, IsNormal 11 "hf" 0 ALL,
    }
    "unaryBits" "i:o" Pure {
        Countbits 31 "wil" 0 ALL, FirstbitLo 32 "wil" 0 ALL, FirstbitHi 33 "wil" 0 ALL, FirstbitSHi 34 "wil" 0 ALL,
    }
    "binary" "o:oo" Pure {
        FMax 35 "hfd" 0 ALL, FMin 36 "hfd" 0 ALL, IMax 37 "wil" 0 ALL, IMin 38 "wil" 0 ALL, UMax 39 "wil" 0 ALL,
        UMin 40 "wil" 0 ALL,
    }
    "tertiary" "o:ooo" Pure {
        FMad 46 "hfd" 0 ALL, Fma 47 "d" 0 ALL, IMad 48 "wil" 0 ALL, UMad 49 "wil" 0 ALL, Msad 50 "i" 0 ALL,
    }
    "dot2" "o:oooo" Pure { Dot2 54 "hf" 0 ALL, }
    "dot3" "o:oooooo" Pure { Dot3 55 "hf" 0 ALL, }
    "dot4" "o:oooooooo" Pure { Dot4 56 "hf" 0 ALL, }
    "createHandle" "H:bii1" Reads { CreateHandle 57 "" 0 ALL, }
    "cbufferLoadLegacy" "C:Hi" Reads { CBufferLoadLegacy 59 "hfdwil" 0 ALL, }
    "sample" "R:HHffffiiif" Reads { Sample 60 "hfwi" 0 QUADS, }
    "sampleBias" "R:HHffffiiiff" Reads { SampleBias 61 "hfwi" 0 QUADS, }
    "sampleLevel" "R:HHffffiiif" Reads { SampleLevel 62 "hfwi" 0 ALL, }
    "sampleGrad" "R:HHffffiiifffffff" Reads { SampleGrad 63 "hfwi" 0 ALL, }
    "sampleCmp" "R:HHffffiiiff" Reads { SampleCmp 64 "hf" 0 QUADS, }
    "sampleCmpLevelZero" "R:HHffffiiif" Reads { SampleCmpLevelZero 65 "hf" 0 ALL, }
    "textureLoad" "R:Hiiiiiii" Reads { TextureLoad 66 "hfwi" 0 ALL, }
    "textureStore" "v:Hiiioooob" Writes { TextureStore 67 "hfwi" 0 ALL, }
    "bufferLoad" "R:Hii" Reads { BufferLoad 68 "hfwi" 0 ALL, }
    "bufferStore" "v:Hiioooob" Writes { BufferStore 69 "hfwi" 0 ALL, }
    "bufferUpdateCounter" "i:Hb" Writes { BufferUpdateCounter 70 "" 0 ALL, }
    "checkAccessFullyMapped" "1:o" Reads { CheckAccessFullyMapped 71 "i" 0 ALL, }
    "getDimensions" "D:Hi" Reads { GetDimensions 72 "" 0 ALL, }
    "textureGather" "R:HHffffiii" Reads { TextureGather 73 "hfwi" 0 ALL, }
    "textureGatherCmp" "R:HHffffiiif" Reads { TextureGatherCmp 74 "hfwi" 0 ALL, }
    "texture2DMSGetSamplePosition" "S:Hi" Reads { Texture2DMSGetSamplePosition 75 "" 0 ALL, }
    "renderTargetGetSamplePosition" "S:i" Reads { RenderTargetGetSamplePosition 76 "" 0 PIXEL, }
    "renderTargetGetSampleCount" "i:" Reads { RenderTargetGetSampleCount 77 "" 0 PIXEL, }
    "atomicBinOp" "o:Hiiiio" Writes { AtomicBinOp 78 "li" 0 ALL, }
    "atomicCompareExchange" "o:Hiiioo" Writes { AtomicCompareExchange 79 "li" 0 ALL, }
    "barrier" "v:i" Barrier { Barrier 80 "" 0 ALL, }
    "calculateLOD" "f:HHooo1" Reads { CalculateLOD 81 "f" 0 QUADS, }
    "discard" "v:1" Writes { Discard 82 "" 0 PIXEL, }
    "evalSnapped" "o:iibii" Pure { EvalSnapped 87 "hf" 0 PIXEL, }
    "evalSampleIndex" "o:iibi" Pure { EvalSampleIndex 88 "hf" 0 PIXEL, }
    "evalCentroid" "o:iib" Pure { EvalCentroid 89 "hf" 0 PIXEL, }
    "sampleIndex" "o:" Pure { SampleIndex 90 "i" 0 PIXEL, }
    "coverage" "o:" Pure { Coverage 91 "i" 0 PIXEL, }
    "innerCoverage" "o:" Pure { InnerCoverage 92 "i" 0 PIXEL, }
    "threadId" "o:i" Pure { ThreadId 93 "i" 0 GROUPS, }
    "groupId" "o:i" Pure { GroupId 94 "i" 0 GROUPS, }
    "threadIdInGroup" "o:i" Pure { ThreadIdInGroup 95 "i" 0 GROUPS, }
    "flattenedThreadIdInGroup" "o:" Pure { FlattenedThreadIdInGroup 96 "i" 0 GROUPS, }
    "emitStream" "v:b" Writes { EmitStream 97 "" 0 GEOMETRY, }
    "cutStream" "v:b" Writes { CutStream 98 "" 0 GEOMETRY, }
    "gsInstanceID" "o:" Pure { GSInstanceID 100 "i" 0 GEOMETRY, }
    "makeDouble" "o:ii" Pure { MakeDouble 101 "d" 0 ALL, }
    "splitDouble" "2:o" Pure { SplitDouble 102 "d" 0 ALL, }
    "loadOutputControlPoint" "o:iibi" Pure { LoadOutputControlPoint 103 "hfwi" 0 PATCHES, }
    "loadPatchConstant" "o:iib" Pure { LoadPatchConstant 104 "hfwi" 0 PATCHES, }
    "domainLocation" "o:b" Pure { DomainLocation 105 "f" 0 DOMAIN, }
    "storePatchConstant" "v:iibo" Writes { StorePatchConstant 106 "hfwi" 0 HULL, }
    "outputControlPointID" "o:" Pure { OutputControlPointID 107 "i" 0 HULL, }
    "primitiveID" "o:" Pure { PrimitiveID 108 "i" 0 PRIMITIVES, }
    "waveIsFirstLane" "1:" Writes { WaveIsFirstLane 110 "" 0 ALL, }
    "waveGetLaneIndex" "i:" Reads { WaveGetLaneIndex 111 "" 0 ALL, }
    "waveGetLaneCount" "i:" Pure { WaveGetLaneCount 112 "" 0 ALL, }
    "waveAnyTrue" "1:1" Writes { WaveAnyTrue 113 "" 0 ALL, }
    "waveAllTrue" "1:1" Writes { WaveAllTrue 114 "" 0 ALL, }
    "waveActiveAllEqual" "1:o" Writes { WaveActiveAllEqual 115 "hfd1wil" 0 ALL, }
    "waveActiveBallot" "4:1" Writes { WaveActiveBallot 116 "" 0 ALL, }
    "waveReadLaneAt" "o:oi" Writes { WaveReadLaneAt 117 "hfd1wil" 0 ALL, }
    "waveReadLaneFirst" "o:o" Writes { WaveReadLaneFirst 118 "hfd1wil" 0 ALL, }
    "waveActiveOp" "o:obb" Writes { WaveActiveOp 119 "hfd1wil" 0 ALL, }
    "waveActiveBit" "o:ob" Writes { WaveActiveBit 120 "wil" 0 ALL, }
    "wavePrefixOp" "o:obb" Writes { WavePrefixOp 121 "hfdwil" 0 ALL, }
    "quadReadLaneAt" "o:oi" Writes { QuadReadLaneAt 122 "hfd1wil" 0 QUADS, }
    "quadOp" "o:ob" Writes { QuadOp 123 "hfdwil" 0 QUADS, }
    "legacyF32ToF16" "i:f" Pure { LegacyF32ToF16 130 "" 0 ALL, }
    "legacyF16ToF32" "f:i" Pure { LegacyF16ToF32 131 "" 0 ALL, }
    "waveAllOp" "i:1" Writes { WaveAllBitCount 135 "" 0 ALL, }
    "wavePrefixOp" "i:1" Writes { WavePrefixBitCount 136 "" 0 ALL, }
    "attributeAtVertex" "o:iibb" Pure { AttributeAtVertex 137 "hfiw" 1 PIXEL, }
    "viewID" "o:" Pure { ViewID 138 "i" 1 GRAPHICS, }
    "rawBufferLoad" "R:Hiibi" Reads { RawBufferLoad 139 "hfwidl" 2 ALL, }
    "rawBufferStore" "v:Hiioooobi" Writes { RawBufferStore 140 "hfwidl" 2 ALL, }
    "instanceID" "o:" Pure { InstanceID 141 "i" 3 HITS, }
    "instanceIndex" "o:" Pure { InstanceIndex 142 "i" 3 HITS, }
    "hitKind" "o:" Pure { HitKind 143 "i" 3 HITS, }
    "rayFlags" "o:" Pure { RayFlags 144 "i" 3 TRAVERSAL, }
    "dispatchRaysIndex" "o:b" Pure { DispatchRaysIndex 145 "i" 3 RAYS, }
    "dispatchRaysDimensions" "o:b" Pure { DispatchRaysDimensions 146 "i" 3 RAYS, }
    "worldRayOrigin" "o:b" Pure { WorldRayOrigin 147 "f" 3 TRAVERSAL, }
    "worldRayDirection" "o:b" Pure { WorldRayDirection 148 "f" 3 TRAVERSAL, }
    "objectRayOrigin" "o:b" Pure { ObjectRayOrigin 149 "f" 3 HITS, }
    "objectRayDirection" "o:b" Pure { ObjectRayDirection 150 "f" 3 HITS, }
    "objectToWorld" "o:ib" Pure { ObjectToWorld 151 "f" 3 HITS, }
    "worldToObject" "o:ib" Pure { WorldToObject 152 "f" 3 HITS, }
    "rayTMin" "o:" Pure { RayTMin 153 "f" 3 TRAVERSAL, }
    "rayTCurrent" "o:" Reads { RayTCurrent 154 "f" 3 TRAVERSAL, }
    "ignoreHit" "v:" Ends { IgnoreHit 155 "" 3 ANY_HIT, }
    "acceptHitAndEndSearch" "v:" Ends { AcceptHitAndEndSearch 156 "" 3 ANY_HIT, }
    "traceRay" "v:Hiiiiiffffffffo" Writes { TraceRay 157 "o" 3 TRACERS, }
    "reportHit" "1:fio" Writes { ReportHit 158 "o" 3 REPORTERS, }
    "callShader" "v:io" Writes { CallShader 159 "o" 3 CALLERS, }
    "createHandleForLib" "H:o" Reads { CreateHandleForLib 160 "o" 3 ALL, }
    "primitiveIndex" "o:" Pure { PrimitiveIndex 161 "i" 3 HITS, }
    "dot2AddHalf" "o:ohhhh" Pure { Dot2AddHalf 162 "f" 4 ALL, }
    "dot4AddPacked" "o:oii" Pure { Dot4AddI8Packed 163 "i" 4 ALL, Dot4AddU8Packed 164 "i" 4 ALL, }
    "waveMatch" "4:o" Writes { WaveMatch 165 "hfdwil" 5 ALL, }
    "waveMultiPrefixOp" "o:oiiiibb" Writes { WaveMultiPrefixOp 166 "hfdwil" 5 ALL, }
    "waveMultiPrefixBitCount" "i:1iiii" Writes { WaveMultiPrefixBitCount 167 "" 5 ALL, }
    "setMeshOutputCounts" "v:ii" Writes { SetMeshOutputCounts 168 "" 5 MESH, }
    "emitIndices" "v:iiii" Writes { EmitIndices 169 "" 5 MESH, }
    "getMeshPayload" "o:" Reads { GetMeshPayload 170 "o" 5 MESH, }
    "storeVertexOutput" "v:iiboi" Writes { StoreVertexOutput 171 "hfwi" 5 MESH, }
    "storePrimitiveOutput" "v:iiboi" Writes { StorePrimitiveOutput 172 "hfwi" 5 MESH, }
    "dispatchMesh" "v:iiio" Writes { DispatchMesh 173 "o" 5 AMPLIFICATION, }
    "writeSamplerFeedback" "v:HHHfffff" Writes { WriteSamplerFeedback 174 "" 5 FEEDBACK, }
    "writeSamplerFeedbackBias" "v:HHHffffff" Writes { WriteSamplerFeedbackBias 175 "" 5 FEEDBACK, }
    "writeSamplerFeedbackLevel" "v:HHHfffff" Writes { WriteSamplerFeedbackLevel 176 "" 5 ALL, }
    "writeSamplerFeedbackGrad" "v:HHHfffffffffff" Writes { WriteSamplerFeedbackGrad 177 "" 5 ALL, }
    "allocateRayQuery" "i:i" Writes { AllocateRayQuery 178 "" 5 ALL, }
    "rayQuery_TraceRayInline" "v:iHiiffffffff" Writes { QueryTraceRayInline 179 "" 5 ALL, }
    "rayQuery_Proceed" "o:i" Writes { QueryProceed 180 "1" 5 ALL, }
    "rayQuery_Abort" "v:i" Writes { QueryAbort 181 "" 5 ALL, }
    "rayQuery_CommitNonOpaqueTriangleHit" "v:i" Writes { QueryCommitNonOpaqueTriangleHit 182 "" 5 ALL, }
    "rayQuery_CommitProceduralPrimitiveHit" "v:if" Writes { QueryCommitProceduralPrimitiveHit 183 "" 5 ALL, }
    "rayQuery_StateScalar" "o:i" Reads {
        QueryCommittedStatus 184 "i" 5 ALL, QueryCandidateType 185 "i" 5 ALL,
        QueryCandidateProceduralPrimitiveNonOpaque 190 "1" 5 ALL, QueryCandidateTriangleFrontFace 191 "1" 5 ALL,
        QueryCommittedTriangleFrontFace 192 "1" 5 ALL, QueryRayFlags 195 "i" 5 ALL, QueryRayTMin 198 "f" 5 ALL,
        QueryCandidateTriangleRayT 199 "f" 5 ALL, QueryCommittedRayT 200 "f" 5 ALL,
        QueryCandidateInstanceIndex 201 "i" 5 ALL, QueryCandidateInstanceID 202 "i" 5 ALL,
        QueryCandidateGeometryIndex 203 "i" 5 ALL, QueryCandidatePrimitiveIndex 204 "i" 5 ALL,
        QueryCommittedInstanceIndex 207 "i" 5 ALL, QueryCommittedInstanceID 208 "i" 5 ALL,
        QueryCommittedGeometryIndex 209 "i" 5 ALL, QueryCommittedPrimitiveIndex 210 "i" 5 ALL,
        QueryCandidateInstanceContributionToHitGroupIndex 214 "i" 5 ALL,
        QueryCommittedInstanceContributionToHitGroupIndex 215 "i" 5 ALL,
    }
    "rayQuery_StateMatrix" "o:iib" Reads {
        QueryCandidateObjectToWorld3x4 186 "f" 5 ALL, QueryCandidateWorldToObject3x4 187 "f" 5 ALL,
        QueryCommittedObjectToWorld3x4 188 "f" 5 ALL, QueryCommittedWorldToObject3x4 189 "f" 5 ALL,
    }
    "rayQuery_StateVector" "o:ib" Reads {
        QueryCandidateTriangleBarycentrics 193 "f" 5 ALL, QueryCommittedTriangleBarycentrics 194 "f" 5 ALL,
        QueryWorldRayOrigin 196 "f" 5 ALL, QueryWorldRayDirection 197 "f" 5 ALL,
        QueryCandidateObjectRayOrigin 205 "f" 5 ALL, QueryCandidateObjectRayDirection 206 "f" 5 ALL,
        QueryCommittedObjectRayOrigin 211 "f" 5 ALL, QueryCommittedObjectRayDirection 212 "f" 5 ALL,
    }
    "geometryIndex" "o:" Pure { GeometryIndex 213 "i" 5 HITS, }
    "annotateHandle" "H:HP" Pure { AnnotateHandle 216 "" 6 ALL, }
    "createHandleFromBinding" "H:Bi1" Pure { CreateHandleFromBinding 217 "" 6 ALL, }
    "createHandleFromHeap" "H:i11" Pure { CreateHandleFromHeap 218 "" 6 ALL, }
    "unpack4x8" "V:bi" Pure { Unpack4x8 219 "iw" 6 ALL, }
    "pack4x8" "i:boooo" Pure { Pack4x8 220 "iw" 6 ALL, }
    "isHelperLane" "o:" Reads { IsHelperLane 221 "1" 6 ALL, }
    "quadVote" "1:1b" Writes { QuadVote 222 "1" 7 QUADS, }
    "textureGatherRaw" "R:HHffffii" Reads { TextureGatherRaw 223 "wil" 7 ALL, }
    "sampleCmpLevel" "R:HHffffiiiff" Reads { SampleCmpLevel 224 "hf" 7 ALL, }
    "textureStoreSample" "v:Hiiioooobi" Writes { TextureStoreSample 225 "hfwi" 7 ALL, }
    "allocateNodeOutputRecords" "E:Ni1" Writes { AllocateNodeOutputRecords 238 "" 8 NODE, }
    "getNodeRecordPtr" "o:Ei" Pure { GetNodeRecordPtr 239 "o" 8 NODE, }
    "incrementOutputCount" "v:Ni1" Writes { IncrementOutputCount 240 "" 8 NODE, }
    "outputComplete" "v:E" Writes { OutputComplete 241 "" 8 NODE, }
    "getInputRecordCount" "i:E" Reads { GetInputRecordCount 242 "" 8 NODE, }
    "finishedCrossGroupSharing" "1:E" Writes { FinishedCrossGroupSharing 243 "" 8 NODE, }
    "barrierByMemoryType" "v:ii" Barrier { BarrierByMemoryType 244 "" 8 ALL, }
    "barrierByMemoryHandle" "v:Hi" Barrier { BarrierByMemoryHandle 245 "" 8 ALL, }
    "barrierByNodeRecordHandle" "v:Ei" Barrier { BarrierByNodeRecordHandle 246 "" 8 NODE, }
    "createNodeOutputHandle" "N:i" Pure { CreateNodeOutputHandle 247 "" 8 NODE, }
    "indexNodeHandle" "N:Ni" Pure { IndexNodeHandle 248 "" 8 NODE, }
    "annotateNodeHandle" "N:Nn" Pure { AnnotateNodeHandle 249 "" 8 NODE, }
    "createNodeInputRecordHandle" "E:i" Pure { CreateNodeInputRecordHandle 250 "" 8 NODE, }
    "annotateNodeRecordHandle" "E:Ee" Pure { AnnotateNodeRecordHandle 251 "" 8 NODE, }
    "nodeOutputIsValid" "1:N" Reads { NodeOutputIsValid 252 "" 8 NODE, }
    "getRemainingRecursionLevels" "i:" Reads { GetRemainingRecursionLevels 253 "" 8 NODE, }
    "sampleCmpGrad" "R:HHffffiiiffffffff" Reads { SampleCmpGrad 254 "hf" 8 ALL, }
    "sampleCmpBias" "R:HHffffiiifff" Reads { SampleCmpBias 255 "hf" 8 QUADS, }
    "startVertexLocation" "o:" Pure { StartVertexLocation 256 "i" 8 VERTEX, }
    "startInstanceLocation" "o:" Pure { StartInstanceLocation 257 "i" 8 VERTEX, }
    "allocateRayQuery2" "i:ii" Writes { AllocateRayQuery2 258 "" 9 ALL, }
    "hitObject_TraceRay" "O:Hiiiiiffffffffo" Writes { HitTraceRay 262 "o" 9 TRACERS, }
    "hitObject_FromRayQuery" "O:i" Reads { HitFromRayQuery 263 "" 9 TRACERS, }
    "hitObject_FromRayQueryWithAttrs" "O:iio" Reads { HitFromRayQueryWithAttributes 264 "o" 9 TRACERS, }
    "hitObject_MakeMiss" "O:iiffffffff" Pure { HitMakeMiss 265 "" 9 TRACERS, }
    "hitObject_MakeNop" "O:" Pure { HitMakeNop 266 "" 9 TRACERS, }
    "hitObject_Invoke" "v:Oo" Writes { HitInvoke 267 "o" 9 TRACERS, }
    "maybeReorderThread" "v:Oii" Writes { MaybeReorderThread 268 "" 9 REORDERERS, }
    "hitObject_StateScalar" "o:O" Pure {
        HitIsMiss 269 "1" 9 TRACERS, HitIsHit 270 "1" 9 TRACERS, HitIsNop 271 "1" 9 TRACERS,
        HitRayFlags 272 "i" 9 TRACERS, HitRayTMin 273 "f" 9 TRACERS, HitRayTCurrent 274 "f" 9 TRACERS,
        HitGeometryIndex 281 "i" 9 TRACERS, HitInstanceIndex 282 "i" 9 TRACERS, HitInstanceID 283 "i" 9 TRACERS,
        HitPrimitiveIndex 284 "i" 9 TRACERS, HitHitKind 285 "i" 9 TRACERS, HitShaderTableIndex 286 "i" 9 TRACERS,
    }
    "hitObject_StateVector" "o:Oi" Pure {
        HitWorldRayOrigin 275 "f" 9 TRACERS, HitWorldRayDirection 276 "f" 9 TRACERS,
        HitObjectRayOrigin 277 "f" 9 TRACERS, HitObjectRayDirection 278 "f" 9 TRACERS,
    }
    "hitObject_StateMatrix" "o:Oii" Pure { HitObjectToWorld3x4 279 "f" 9 TRACERS, HitWorldToObject3x4 280 "f" 9 TRACERS, }
    "hitObject_SetShaderTableIndex" "O:Oi" Pure { HitSetShaderTableIndex 287 "" 9 TRACERS, }
    "hitObject_LoadLocalRootTableConstant" "i:Oi" Reads { HitLoadLocalRootTableConstant 288 "" 9 TRACERS, }
    "hitObject_Attributes" "v:Oo" Writes { HitAttributes 289 "o" 9 TRACERS, }
    "rawBufferVectorLoad" "W:Hiii" Reads { RawBufferVectorLoad 303 "hfwidl" 9 ALL, }
    "rawBufferVectorStore" "v:Hiioi" Writes { RawBufferVectorStore 304 "hfwidl" 9 ALL, }
    "vectorReduce" "s:o" Pure { VectorReduceAnd 309 "1wil" 9 ALL, VectorReduceOr 310 "1wil" 9 ALL, }
    "dot" "s:oo" Pure { FDot 311 "hf" 9 ALL, }
}

impl DxOp {
    pub fn is_wave(self) -> bool {
        matches!(self as u16, 110..=123 | 135 | 136 | 165..=167 | 222)
    }

    /// Returns whether the operation computes derivatives across the lanes of a quad.
    pub fn is_gradient(self) -> bool {
        matches!(self as u16, 60 | 61 | 64 | 81 | 83..=86 | 174 | 175 | 255)
    }
}

/// Returns the opcode of `instruction` if it is a `dx.op` call.
pub fn get_dx_opcode(module: &Module, body: &Body, instruction: Value) -> Option<DxOp> {
    if !instruction.is_instruction() || body[instruction].op != Op::Call {
        return None;
    }
    let [callee, first, ..] = *body.operands(instruction) else { return None };
    let opcode = module.get_constant_bits(first)?;
    if !module.functions[callee.as_function()?].name.starts_with("dx.op.") {
        return None;
    }
    DxOp::from_opcode(opcode)
}

/// Returns the `dx.op` calls in `body`.
pub fn find_dx_calls(module: &Module, body: &Body) -> impl Iterator<Item = (Value, DxOp)> {
    body.iter_instructions().filter_map(|value| Some((value, get_dx_opcode(module, body, value)?)))
}

/// Returns the overload of `call`, a call of `dx_op`, or `None` if the operation's signature does not contain it.
pub fn get_overload_type(module: &Module, body: &Body, call: Value, dx_op: DxOp) -> Option<TypeId> {
    let signature = dx_op.info().signature;
    match signature.find(['o', 'R', 'C', 'V', 'W'])? {
        0 if signature.starts_with('o') => Some(body[call].ty),
        0 => module.types.get_member_type(body[call].ty, 0),
        // The result and the colon correspond to the callee and the opcode.
        position => Some(body.get_value_type(module, *body.operands(call).get(position)?)),
    }
}
