//! Immediate operands that select a variant of an operation.

use crate::Value;

macro_rules! immediates {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            /// Decodes an operand.
            pub fn of(immediate: Value) -> Self {
                const ALL: &[$name] = &[$($name::$variant),*];
                ALL[immediate.index() % ALL.len()]
            }
        }
    )*};
}

immediates! {
    /// The operator of a wave reduction. The signedness of `Min` and `Max` comes from the operand type.
    Reduction { Sum, Product, Min, Max, And, Or, Xor, }

    /// How `Pack` handles a value outside the byte range. The order matches DXIL.
    PackMode { Truncate, ClampUnsigned, ClampSigned, }

    /// The property that `HitObjectGet` reads.
    HitProperty {
        IsMiss, IsHit, IsNop, RayFlags, RayTMin, RayTCurrent, WorldRayOrigin, WorldRayDirection, ObjectRayOrigin,
        ObjectRayDirection,
        /// A 3x4 matrix, as is `WorldToObject`.
        ObjectToWorld,
        WorldToObject, GeometryIndex, InstanceIndex, InstanceId, PrimitiveIndex, HitKind, ShaderTableIndex,
    }

    /// The property that `RayQueryGet` reads.
    RayProperty {
        /// A `COMMITTED_` or `CANDIDATE_` constant.
        Kind,
        T,
        InstanceIndex,
        InstanceId,
        /// The instance's contribution to the hit group's index.
        HitGroupOffset,
        GeometryIndex,
        PrimitiveIndex,
        Barycentrics,
        IsFrontFace,
        /// Valid only for the candidate hit.
        IsProceduralNonOpaque,
        ObjectRayOrigin,
        ObjectRayDirection,
        /// A 3x4 matrix, as is `WorldToObject`.
        ObjectToWorld,
        WorldToObject,
        /// This variant and the following variants are properties of the ray rather than of a hit.
        Flags,
        TMin,
        WorldRayOrigin,
        WorldRayDirection,
    }
}

bitflags::bitflags! {
    /// The mode flags of a `Barrier`. The values match DXIL.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct BarrierMode: u32 {
        /// Synchronizes all threads of the group.
        const SYNC = 1;
        /// Orders resource accesses at device scope.
        const DEVICE_MEMORY = 2;
        /// Orders resource accesses at group scope.
        const GROUP_RESOURCES = 4;
        /// Orders accesses to `groupshared` memory.
        const GROUP_MEMORY = 8;
    }
}

impl BarrierMode {
    /// HLSL's `UAV_MEMORY`, which is also the memory type of a barrier on a resource.
    pub const UAV_MEMORY_TYPE: u32 = 1;

    /// Converts the constant arguments of HLSL's `Barrier`.
    pub fn from_hlsl_flags(memory_types: u32, semantics: u32) -> Self {
        const GROUP_SHARED_MEMORY_TYPE: u32 = 2;
        const GROUP_SYNC: u32 = 1;
        const GROUP_SCOPE: u32 = 2;
        const DEVICE_SCOPE: u32 = 4;
        let has_resources = memory_types & Self::UAV_MEMORY_TYPE != 0;
        let has_group_memory = memory_types & GROUP_SHARED_MEMORY_TYPE != 0;
        let mut mode = Self::empty();
        mode.set(Self::SYNC, semantics & GROUP_SYNC != 0);
        mode.set(Self::DEVICE_MEMORY, has_resources && semantics & DEVICE_SCOPE != 0);
        mode.set(Self::GROUP_RESOURCES, has_resources && semantics & GROUP_SCOPE != 0);
        mode.set(Self::GROUP_MEMORY, has_group_memory && semantics & (GROUP_SCOPE | DEVICE_SCOPE) != 0);
        mode
    }

    /// Decodes an operand.
    pub fn of(immediate: Value) -> Self {
        Self::from_bits_truncate(immediate.as_u32())
    }
}
