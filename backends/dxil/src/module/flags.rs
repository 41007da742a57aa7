//! Computes the shader flags for the optional features that a module uses. The validator recomputes them and requires
//! the same bits.

use super::{DxilModule, Entry, Resource};
use crate::Options;
use crate::kinds::ResourceKind;
use crate::operations::{DxOp, GROUPS, REORDER_SCOPE, get_dx_opcode};
use crate::signature::SignatureKind;
use hlslc_ir::{self as ir, RegisterClass, Stage, Stages, SystemValue};
use hlslc_llvm::{self as llvm, BinaryOp, Body, CastOp, Constant, Op, Type, TypeId, Types, Value, ValueKind};
use hlslc_support::Map;

macro_rules! flags {
    ($($name:ident $bit:literal $(=> $feature:literal)?,)*) => {
        bitflags::bitflags! {
            /// The shader flags in the entry point metadata.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct Flags: u64 { $(const $name = 1 << $bit;)* }
        }

        /// The bit of the `SFI0` part that each flag sets.
        const FEATURES: &[(Flags, u8)] = &[$($((Flags::$name, $feature),)?)*];
    };
}

flags! {
    DISABLE_OPTIMIZATIONS 0,
    DOUBLES 2 => 0,
    EARLY_DEPTH_STENCIL 3,
    RAW_BUFFERS 4,
    LOW_PRECISION 5,
    DOUBLE_EXTENSIONS 6 => 5,
    MSAD 7 => 6,
    ALL_RESOURCES_BOUND 8,
    ARRAY_INDEX_FROM_ANY_STAGE 9 => 13,
    INNER_COVERAGE 10 => 10,
    STENCIL_REF 11 => 9,
    TILED_RESOURCES 12 => 8,
    TYPED_UAV_LOADS 13 => 11,
    MANY_UAVS 15 => 3,
    UAVS_AT_EVERY_STAGE 16 => 2,
    RASTERIZER_ORDERED_VIEWS 18 => 12,
    WAVE_OPERATIONS 19 => 14,
    INT64 20 => 15,
    VIEW_ID 21 => 16,
    BARYCENTRICS 22 => 17,
    NATIVE_16_BIT 23,
    SHADING_RATE 24 => 19,
    RAYTRACING_1_1 25 => 20,
    ATOMIC_64_TYPED 27 => 22,
    ATOMIC_64_GROUP_SHARED 28 => 23,
    DERIVATIVES_IN_MESH_STAGES 29 => 24,
    RESOURCE_HEAP 30 => 25,
    SAMPLER_HEAP 31 => 26,
    ATOMIC_64_HEAP 32 => 28,
    RESOURCES_DO_NOT_ALIAS 33,
    ADVANCED_TEXTURE_OPERATIONS 34 => 29,
    WRITABLE_MULTISAMPLED 35 => 30,
    COMPARE_WITH_GRADIENT_OR_BIAS 37 => 31,
    EXTENDED_COMMAND_INFO 38 => 32,
    USES_DERIVATIVES 39 => 40,
    REQUIRES_GROUP 40 => 41,
}

impl Flags {
    /// Flags that apply only to a library's functions, never to a module.
    const FUNCTION_ONLY: Self = Self::USES_DERIVATIVES.union(Self::REQUIRES_GROUP);

    /// Returns the feature bits of the `SFI0` part.
    pub fn to_feature_bits(self) -> u64 {
        let precision = if self.contains(Self::NATIVE_16_BIT) { 18 } else { 4 };
        let all = FEATURES.iter().copied().chain([(Self::LOW_PRECISION, precision)]);
        all.filter(|&(flag, _)| self.contains(flag)).map(|(_, bit)| 1 << bit).sum()
    }

    /// Returns the minor version of the first shader model 6.x that supports these features.
    fn compute_min_minor_version(self) -> u8 {
        let atomics = Self::ATOMIC_64_TYPED | Self::ATOMIC_64_GROUP_SHARED | Self::ATOMIC_64_HEAP;
        let has_16_bit = self.contains(Self::LOW_PRECISION | Self::NATIVE_16_BIT);
        let flags_by_version = [
            (8, Self::COMPARE_WITH_GRADIENT_OR_BIAS | Self::EXTENDED_COMMAND_INFO),
            (7, Self::ADVANCED_TEXTURE_OPERATIONS | Self::WRITABLE_MULTISAMPLED),
            (6, atomics | Self::RESOURCE_HEAP | Self::SAMPLER_HEAP),
            (5, Self::RAYTRACING_1_1),
            (4, Self::SHADING_RATE),
            (2, if has_16_bit { Self::LOW_PRECISION } else { Self::empty() }),
            (1, Self::VIEW_ID | Self::BARYCENTRICS),
        ];
        flags_by_version.into_iter().find(|&(_, flags)| self.intersects(flags)).map_or(0, |(minor, _)| minor)
    }
}

/// The requirements of a function on the shader that it is linked into.
#[derive(Clone, Copy)]
pub struct Requirements {
    pub flags: Flags,
    /// The minimum minor version of shader model 6.x.
    pub min_minor_version: u8,
    pub stages: Stages,
}

/// The properties of the resource that a handle refers to.
struct ResourceView {
    is_writable: bool,
    kind: ResourceKind,
    component_count: u32,
}

/// The ways in which a handle creation call identifies a resource.
#[derive(PartialEq, Eq, Hash)]
enum ResourceKey {
    Range(u32),
    Register { register: u32, space: u32 },
    Symbol(Value),
}

/// Maps the keys of each unordered-access view to its index in `resources`.
fn build_uav_index(resources: &[Resource]) -> Map<ResourceKey, usize> {
    let writable = resources.iter().zip(0..).filter(|(resource, _)| resource.class == RegisterClass::UnorderedAccess);
    let get_keys = |(&Resource { id, register, space, symbol, .. }, index)| {
        let symbol = symbol.map(|symbol| ResourceKey::Symbol(symbol.into()));
        [ResourceKey::Range(id), ResourceKey::Register { register, space }]
            .into_iter()
            .chain(symbol)
            .map(move |origin| (origin, index))
    };
    writable.flat_map(get_keys).collect()
}

struct FlagCollector<'a> {
    resources: &'a mut [Resource],
    instruction_count: &'a mut u32,
    llvm: &'a llvm::Module,
    body: &'a Body,
    /// The flags that a value of each type sets.
    type_flags: &'a [Flags],
    uav_indices: &'a Map<ResourceKey, usize>,
    is_before_validator_1_8: bool,
    requirements: Requirements,
}

fn get_type_flags(ty: &Type) -> Flags {
    match ty {
        Type::Float(64) => Flags::DOUBLES,
        Type::Int(64) => Flags::INT64,
        Type::Float(16) | Type::Int(16) => Flags::LOW_PRECISION,
        Type::Pointer { space: 3, .. } => Flags::REQUIRES_GROUP,
        _ => Flags::empty(),
    }
}

fn select_flags(condition: bool, flags: Flags) -> Flags {
    if condition { flags } else { Flags::empty() }
}

/// Computes the shader flags of `module`, the requirements of its functions, and the 64-bit atomic use of its
/// resources.
pub(super) fn collect_flags(module: &mut DxilModule, llvm: &llvm::Module, options: &Options) {
    let entries: Map<_, _> = module.entries.iter().map(|entry| (entry.function, entry)).collect();
    let type_flags: Vec<_> = llvm.types.as_slice().iter().map(get_type_flags).collect();
    let flags = select_flags(llvm.native_16_bit, Flags::NATIVE_16_BIT)
        | select_flags(options.disable_optimizations, Flags::DISABLE_OPTIMIZATIONS)
        | select_flags(options.all_resources_bound, Flags::ALL_RESOURCES_BOUND);
    let is_before_validator_1_8 = module.get_validator_minor_version() < 8;
    let flags = flags | select_flags(is_before_validator_1_8, compute_validator_1_7_flags(module));
    let writable = build_uav_index(&module.resources);
    for (function, body) in llvm.iter_bodies() {
        let mut collector = FlagCollector {
            resources: &mut module.resources,
            instruction_count: &mut module.instruction_count,
            llvm,
            body,
            type_flags: &type_flags,
            uav_indices: &writable,
            is_before_validator_1_8,
            requirements: Requirements { flags, min_minor_version: 0, stages: Stages::ALL },
        };
        body.iter_instructions().for_each(|value| collector.visit_instruction(value));
        let mut requirements = collector.requirements;
        if let Some(entry) = entries.get(&function) {
            add_entry_requirements(entry, &mut requirements);
        }
        requirements.flags &=
            !select_flags(module.minor_version < 7 || options.resources_may_alias, Flags::RESOURCES_DO_NOT_ALIAS);
        requirements.min_minor_version =
            requirements.min_minor_version.max(requirements.flags.compute_min_minor_version());
        module.flags |= requirements.flags - Flags::FUNCTION_ONLY;
        module.requirements.insert(function, requirements);
    }
    let has_early_depth_stencil = module.get_shader_entry().is_some_and(|entry| entry.early_depth_stencil);
    module.flags |= compute_resource_flags(&module.resources, module.stage)
        | select_flags(has_early_depth_stencil, Flags::EARLY_DEPTH_STENCIL);
}

/// Returns the flags that validators before 1.8 derive from the presence of a UAV rather than from its uses.
fn compute_validator_1_7_flags(module: &DxilModule) -> Flags {
    let uavs = module.resources.iter().filter(|resource| resource.class == RegisterClass::UnorderedAccess);
    uavs.fold(Flags::empty(), |flags, uav| {
        flags
            | Flags::RESOURCES_DO_NOT_ALIAS
            | select_flags(!matches!(module.stage, Stage::Compute | Stage::Pixel), Flags::UAVS_AT_EVERY_STAGE)
            | select_flags(uav.kind.is_multisampled(), Flags::WRITABLE_MULTISAMPLED)
    })
}

fn compute_resource_flags(resources: &[Resource], stage: Stage) -> Flags {
    let writable = resources.iter().filter(|resource| resource.class == RegisterClass::UnorderedAccess);
    let count: u64 = writable.map(|resource| u64::from(resource.count)).sum();
    let feeds_rasterizer = matches!(stage, Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Geometry);
    select_flags(count > 8, Flags::MANY_UAVS)
        | select_flags(count > 0 && feeds_rasterizer, Flags::UAVS_AT_EVERY_STAGE)
        | select_flags(resources.iter().any(|resource| resource.is_rasterizer_ordered), Flags::RASTERIZER_ORDERED_VIEWS)
        | select_flags(resources.iter().any(|resource| resource.kind.is_raw_or_structured()), Flags::RAW_BUFFERS)
}

fn add_entry_requirements(entry: &Entry, requirements: &mut Requirements) {
    use Stage::*;
    let has = |side, values: &[SystemValue]| entry.signatures.has_any_system_value(side, values);
    let stage = entry.stage;
    let array_indices = [SystemValue::ViewportArrayIndex, SystemValue::RenderTargetArrayIndex];
    let passes_array_index = matches!(stage, Hull | Domain | Geometry) && has(SignatureKind::Input, &array_indices)
        || matches!(stage, Vertex | Hull | Domain) && has(SignatureKind::Output, &array_indices);
    let has_rate = has(SignatureKind::Input, &[SystemValue::ShadingRate])
        || has(SignatureKind::Output, &[SystemValue::ShadingRate]);
    let has_derivatives = requirements.flags.contains(Flags::USES_DERIVATIVES);
    requirements.flags |= select_flags(passes_array_index, Flags::ARRAY_INDEX_FROM_ANY_STAGE)
        | select_flags(has_rate, Flags::SHADING_RATE)
        | select_flags(has(SignatureKind::Input, &[SystemValue::Barycentrics]), Flags::BARYCENTRICS)
        | select_flags(has(SignatureKind::Output, &[SystemValue::StencilRef]), Flags::STENCIL_REF)
        | select_flags(has_derivatives && matches!(stage, Mesh | Amplification), Flags::DERIVATIVES_IN_MESH_STAGES);
    let minor = match (stage, entry.wave_size) {
        (Node, _) | (_, Some(ir::WaveSize { max: 1.., .. })) => 8,
        (_, Some(_)) => 6,
        (Compute | Mesh | Amplification, _) if has_derivatives => 6,
        (Mesh | Amplification, _) => 5,
        _ if stage.is_ray_tracing() => 3,
        _ => 0,
    };
    requirements.min_minor_version = requirements.min_minor_version.max(minor);
    requirements.stages.0 &= Stages::from_slice(&[stage]).0;
}

impl FlagCollector<'_> {
    fn visit_instruction(&mut self, value: Value) {
        let llvm = self.llvm;
        let body = self.body;
        let instruction = body[value];
        let dx_op = get_dx_opcode(llvm, body, value);
        *self.instruction_count += 1;
        if matches!(instruction.op, Op::ExtractElement | Op::InsertElement)
            || instruction.op == Op::Call && dx_op.is_none()
        {
            return;
        }
        let get_flags = |ty: TypeId| self.type_flags[ty.index()];
        let flags = body
            .operands(value)
            .iter()
            .fold(get_flags(instruction.ty), |all, &operand| all | get_flags(body.get_value_type(llvm, operand)));
        self.requirements.flags |= flags;
        match (instruction.op, dx_op) {
            (_, Some(dx_op)) => self.visit_dx_call(dx_op, value),
            (
                Op::Binary(BinaryOp::SDiv)
                | Op::Cast(CastOp::UiToFp | CastOp::SiToFp | CastOp::FpToUi | CastOp::FpToSi),
                _,
            ) => {
                self.requirements.flags |= select_flags(flags.contains(Flags::DOUBLES), Flags::DOUBLE_EXTENSIONS);
            }
            (Op::Atomic(_) | Op::CompareExchange, _) => {
                self.requirements.flags |= select_flags(flags.contains(Flags::INT64), Flags::ATOMIC_64_GROUP_SHARED);
            }
            _ => {}
        }
    }

    fn visit_dx_call(&mut self, dx_op: DxOp, call: Value) {
        use DxOp::*;
        let arguments = &self.body.operands(call)[2..];
        let info = dx_op.info();
        // The linker rewrites these operations for older shader models.
        let is_rewritten = matches!(
            dx_op,
            RawBufferLoad
                | RawBufferStore
                | CreateHandleForLib
                | AnnotateHandle
                | CreateHandleFromBinding
                | QuadVote
                | BarrierByMemoryType
        );
        // The validator's table has no minimum version for these.
        let is_unversioned = matches!(dx_op, VectorReduceAnd | VectorReduceOr | FDot);
        if !is_rewritten && !is_unversioned {
            self.requirements.min_minor_version = self.requirements.min_minor_version.max(info.minor);
        }
        self.requirements.stages.0 &= info.stages.0;
        let flags = match dx_op {
            CheckAccessFullyMapped => Flags::TILED_RESOURCES,
            Msad => Flags::MSAD,
            Fma => select_flags(self.body[call].ty == Types::F64, Flags::DOUBLE_EXTENSIONS),
            InnerCoverage => Flags::INNER_COVERAGE,
            ViewID => Flags::VIEW_ID,
            AllocateRayQuery | AllocateRayQuery2 | GeometryIndex => Flags::RAYTRACING_1_1,
            AttributeAtVertex => Flags::BARYCENTRICS,
            StartVertexLocation | StartInstanceLocation => Flags::EXTENDED_COMMAND_INFO,
            TextureStoreSample => Flags::WRITABLE_MULTISAMPLED | Flags::ADVANCED_TEXTURE_OPERATIONS,
            SampleCmpLevel | TextureGatherRaw => Flags::ADVANCED_TEXTURE_OPERATIONS,
            DerivCoarseX | DerivCoarseY | DerivFineX | DerivFineY | CalculateLOD => Flags::USES_DERIVATIVES,
            CreateHandleFromHeap if self.llvm.get_constant_bits(arguments[1]) == Some(0) => Flags::RESOURCE_HEAP,
            CreateHandleFromHeap => Flags::SAMPLER_HEAP,
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCmp | SampleCmpLevelZero | SampleCmpGrad
            | SampleCmpBias => self.compute_sample_flags(dx_op, arguments),
            TextureLoad | BufferLoad => {
                let is_wide =
                    |view: ResourceView| view.is_writable && view.kind.has_texels() && view.component_count > 1;
                select_flags(self.get_resource_view(arguments[0]).is_some_and(is_wide), Flags::TYPED_UAV_LOADS)
                    | compute_offset_flags(arguments.get(5..8).unwrap_or_default())
            }
            CreateHandle | CreateHandleForLib | AnnotateHandle => match self.get_resource_view(call) {
                Some(ResourceView { is_writable: true, kind, .. }) => {
                    Flags::RESOURCES_DO_NOT_ALIAS | select_flags(kind.is_multisampled(), Flags::WRITABLE_MULTISAMPLED)
                }
                _ => Flags::empty(),
            },
            AtomicBinOp | AtomicCompareExchange if self.body[call].ty == Types::I64 => {
                self.compute_atomic64_flags(arguments[0])
            }
            Barrier | BarrierByMemoryType | BarrierByMemoryHandle | BarrierByNodeRecordHandle => {
                self.compute_barrier_flags(dx_op, arguments)
            }
            _ => select_flags(dx_op.is_wave(), Flags::WAVE_OPERATIONS),
        };
        self.requirements.flags |= flags;
    }

    fn compute_sample_flags(&mut self, dx_op: DxOp, arguments: &[Value]) -> Flags {
        let offsets = compute_offset_flags(&arguments[6..9]);
        if matches!(dx_op, DxOp::SampleLevel | DxOp::SampleCmpLevelZero) {
            return offsets;
        }
        // The validator derives this flag from only the last such sample operation in a function.
        self.requirements
            .flags
            .set(Flags::COMPARE_WITH_GRADIENT_OR_BIAS, matches!(dx_op, DxOp::SampleCmpGrad | DxOp::SampleCmpBias));
        let clamp = self.llvm.get_constant(arguments[arguments.len() - 1]);
        let is_clamped = !matches!(clamp, Some(Constant::Undef | Constant::Scalar(0 | 0x8000_0000)));
        offsets
            | select_flags(is_clamped && !self.is_before_validator_1_8, Flags::TILED_RESOURCES)
            | select_flags(dx_op.is_gradient(), Flags::USES_DERIVATIVES)
    }

    fn compute_atomic64_flags(&mut self, handle: Value) -> Flags {
        self.requirements.min_minor_version = self.requirements.min_minor_version.max(6);
        let typed = select_flags(
            self.get_resource_view(handle).is_some_and(|view| view.kind.has_texels()),
            Flags::ATOMIC_64_TYPED,
        );
        let annotated = self.find_handle_creation(handle).filter(|&(dx_op, _)| dx_op == DxOp::AnnotateHandle);
        match annotated.and_then(|(_, call)| self.find_uav_index(self.body.operands(call)[2])) {
            Some(index) => self.resources[index].has_64_bit_atomics = true,
            None => return typed | Flags::ATOMIC_64_HEAP,
        }
        typed
    }

    fn compute_barrier_flags(&mut self, dx_op: DxOp, arguments: &[Value]) -> Flags {
        const DEVICE_FENCE: u64 = 2;
        const ALL_MEMORY: u64 = 0xf;
        const GROUP_MEMORY: u64 = 0x2;
        const NODE_MEMORY: u64 = 0xc;
        const GROUP_SEMANTICS: u64 = 0x3;
        const DEVICE_SEMANTICS: u64 = 0x4;
        let [first, semantics] = [0, 1]
            .map(|index| arguments.get(index).and_then(|&argument| self.llvm.get_constant_bits(argument)).unwrap_or(0));
        // `ALL_MEMORY` covers only the memory types that the stage supports.
        let memory = if dx_op == DxOp::BarrierByMemoryType && first != ALL_MEMORY { first } else { 0 };
        let needs_group = memory & GROUP_MEMORY != 0
            || semantics & GROUP_SEMANTICS != 0
            || dx_op == DxOp::Barrier && first != DEVICE_FENCE;
        let needs_node = memory & NODE_MEMORY != 0 || dx_op == DxOp::BarrierByNodeRecordHandle;
        let has_legacy_equivalent = !needs_node
            && (first & GROUP_MEMORY != 0
                || semantics & 1 != 0
                || first & 1 != 0 && semantics & (DEVICE_SEMANTICS | 2) != 0);
        if dx_op == DxOp::BarrierByMemoryType && !has_legacy_equivalent {
            self.requirements.min_minor_version = self.requirements.min_minor_version.max(8);
        }
        let stages = if semantics & REORDER_SCOPE != 0 {
            self.requirements.min_minor_version = 9;
            Stages::from_slice(&[Stage::RayGeneration])
        } else if needs_node {
            Stages::from_slice(&[Stage::Node])
        } else if needs_group {
            GROUPS
        } else {
            Stages::ALL
        };
        self.requirements.stages.0 &= stages.0 | Stages::from_slice(&[Stage::Library]).0;
        select_flags(needs_group, Flags::REQUIRES_GROUP)
    }

    /// Returns the call that creates `handle`, following the first operand of each phi and select.
    fn find_handle_creation(&self, mut handle: Value) -> Option<(DxOp, Value)> {
        for _ in 0..self.body.get_index_bounds().0 {
            handle = match handle.is_instruction().then(|| self.body[handle].op)? {
                Op::Phi => self.body.operands(handle)[0],
                Op::Select => self.body.operands(handle)[1],
                _ => return Some((get_dx_opcode(self.llvm, self.body, handle)?, handle)),
            };
        }
        None
    }

    /// Returns the resource index of the unordered-access view that `handle` was created from.
    fn find_uav_index(&self, handle: Value) -> Option<usize> {
        const WRITABLE: u32 = RegisterClass::UnorderedAccess as u32;
        let llvm = self.llvm;
        let (dx_op, call) = self.find_handle_creation(handle)?;
        let arguments = &self.body.operands(call)[2..];
        let get_constant = |values: &[Value], index: usize| {
            values.get(index).and_then(|&value| llvm.get_constant_bits(value)).unwrap_or(0) as u32
        };
        let origin = match (dx_op, llvm.get_constant_operands(arguments[0])) {
            (DxOp::CreateHandle, _) if get_constant(arguments, 0) == WRITABLE => {
                ResourceKey::Range(get_constant(arguments, 1))
            }
            (DxOp::CreateHandleFromBinding, binding) if get_constant(binding, 3) == WRITABLE => {
                ResourceKey::Register { register: get_constant(binding, 0), space: get_constant(binding, 2) }
            }
            (DxOp::CreateHandleForLib, _) if arguments[0].is_instruction() => {
                ResourceKey::Symbol(*self.body.operands(arguments[0]).first()?)
            }
            _ => return None,
        };
        self.uav_indices.get(&origin).copied()
    }

    fn get_resource_view(&self, handle: Value) -> Option<ResourceView> {
        if let (DxOp::AnnotateHandle, call) = self.find_handle_creation(handle)? {
            let properties = self.llvm.get_constant_operands(self.body.operands(call)[3]);
            let [basic, typed] = [0, 1].map(|index| {
                properties.get(index).and_then(|&field| self.llvm.get_constant_bits(field)).unwrap_or(0) as u32
            });
            return Some(ResourceView {
                is_writable: basic >> 12 & 1 != 0,
                kind: ResourceKind::from_code(basic & 0xff),
                component_count: typed >> 8 & 0xff,
            });
        }
        let resource = &self.resources[self.find_uav_index(handle)?];
        Some(ResourceView { is_writable: true, kind: resource.kind, component_count: resource.component_count })
    }
}

fn compute_offset_flags(offsets: &[Value]) -> Flags {
    select_flags(offsets.iter().any(|offset| offset.kind() != ValueKind::Constant), Flags::ADVANCED_TEXTURE_OPERATIONS)
}
