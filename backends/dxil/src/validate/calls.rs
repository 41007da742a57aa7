//! Validation of individual `dx.op` calls.

use super::{Call, Validator};
use crate::operations::{DxOp, GROUPS, REORDER_SCOPE, get_overload_type};
use hlslc_ir::{BarrierMode, Domain, NodeLaunch, Scalar, Stage, fold};
use hlslc_llvm::{TypeId, Types, Value};
use hlslc_support::{Result, bail, ensure};

/// The type and HLSL type name for each letter of [`Info::overloads`](crate::operations::Info::overloads).
const OVERLOADS: [(char, TypeId, &str); 7] = [
    ('1', Types::I1, "bool"),
    ('w', Types::I16, "16-bit integer"),
    ('i', Types::I32, "32-bit integer"),
    ('l', Types::I64, "64-bit integer"),
    ('h', Types::F16, "half"),
    ('f', Types::F32, "float"),
    ('d', Types::F64, "double"),
];

impl Validator<'_> {
    /// Returns the numeric value of `value` if it is a float constant.
    fn get_float_constant(&self, value: Value) -> Option<f64> {
        let scalar = if self.body.get_value_type(self.llvm, value) == Types::F16 { Scalar::F16 } else { Scalar::F32 };
        self.llvm.get_constant_bits(value).map(|bits| fold::to_float(scalar, bits))
    }

    pub(super) fn validate_call(&self, call: &Call) -> Result<()> {
        let &Call { dx, span, arguments, .. } = call;
        let info = call.dx.info();
        ensure!(
            dx != DxOp::CreateHandleFromHeap || self.has_shader_model(info.minor),
            span,
            "'ResourceDescriptorHeap' and 'SamplerDescriptorHeap' require shader model 6.6 or later, but the target \
             is 6.{minor}",
            minor = self.module.minor_version
        );
        ensure!(
            self.has_shader_model(info.minor),
            span,
            "DXIL operation '{dx:?}' requires shader model 6.{} or later, but the target is 6.{minor}",
            info.minor,
            minor = self.module.minor_version
        );
        ensure!(
            info.stages.contains(self.stage),
            span,
            "DXIL operation '{dx:?}' is not available in {}",
            self.describe_stage()
        );
        let overload = get_overload_type(self.llvm, self.body, call.value, dx).map(|ty| match self.llvm.types[ty] {
            hlslc_llvm::Type::Vector { element, .. } => element,
            _ => ty,
        });
        if let Some((letter, _, name)) = OVERLOADS.iter().find(|entry| Some(entry.1) == overload) {
            ensure!(
                info.overloads.contains(*letter),
                span,
                "DXIL operation '{dx:?}' has no overload for {name} operands"
            );
        }
        if dx.is_gradient() {
            self.validate_derivative(call)?;
        }
        match dx {
            DxOp::Log
            | DxOp::Asin
            | DxOp::Acos
            | DxOp::DerivCoarseX
            | DxOp::DerivCoarseY
            | DxOp::DerivFineX
            | DxOp::DerivFineY => {
                let is_infinite = self.get_float_constant(arguments[0]).is_some_and(f64::is_infinite);
                ensure!(!is_infinite, span, "operand of DXIL operation '{dx:?}' must not be an infinite constant");
            }
            DxOp::TextureLoad => self.validate_texel_offsets(call, &arguments[5..8])?,
            _ if info.class.starts_with("sample") && info.signature.starts_with('R') => {
                self.validate_sample(call, overload)?
            }
            DxOp::Barrier
            | DxOp::BarrierByMemoryType
            | DxOp::BarrierByMemoryHandle
            | DxOp::BarrierByNodeRecordHandle => {
                self.validate_barrier(call)?;
            }
            DxOp::LoadOutputControlPoint => {
                ensure!(
                    self.module.stage != Stage::Library,
                    span,
                    "reading a hull shader's OutputPatch is not supported in a DXIL library"
                );
            }
            DxOp::DomainLocation => {
                let is_triangle = self.entry.is_some_and(|entry| entry.tessellation.domain == Domain::Triangle as u32);
                ensure!(
                    is_triangle || self.llvm.get_constant_bits(arguments[0]) < Some(2),
                    span,
                    "SV_DomainLocation component index must be 0 or 1 for the 'quad' and 'isoline' domains, found {}",
                    self.format_integer_operand(arguments[0])
                );
            }
            DxOp::EmitStream | DxOp::CutStream => {
                let streams = self.entry.map_or(0, |entry| entry.geometry.stream_mask.trailing_ones()).into();
                ensure!(
                    self.llvm.get_constant_bits(arguments[0]).is_some_and(|stream_index| stream_index < streams),
                    span,
                    "stream index of '{dx:?}' must be a compile-time constant less than {streams}, found {}",
                    self.format_integer_operand(arguments[0])
                );
            }
            DxOp::AttributeAtVertex => {
                let is_valid = self.llvm.get_constant_bits(arguments[3]).is_some_and(|vertex| vertex < 3);
                ensure!(
                    is_valid,
                    span,
                    "vertex index of GetAttributeAtVertex must be the constant 0, 1 or 2, found {}",
                    self.format_integer_operand(arguments[3])
                );
            }
            DxOp::ThreadId | DxOp::GroupId | DxOp::ThreadIdInGroup | DxOp::FlattenedThreadIdInGroup => {
                let needs_grid = matches!(dx, DxOp::ThreadId | DxOp::GroupId);
                let is_valid = self.get_node_launch().is_none_or(|launch| {
                    launch == NodeLaunch::Broadcasting || launch == NodeLaunch::Coalescing && !needs_grid
                });
                ensure!(
                    is_valid,
                    span,
                    "system value '{dx:?}' is not available for this node launch type ({})",
                    self.format_stage_and_launch()
                );
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn describe_stage(&self) -> String {
        match self.stage {
            Stage::Library => "exported library functions".into(),
            stage => format!("{} shaders", stage.name()),
        }
    }

    /// Formats the stage and, for a node shader, its launch type.
    pub(super) fn format_stage_and_launch(&self) -> String {
        match self.get_node_launch() {
            Some(launch) => format!("node shaders with the '{}' launch type", format!("{launch:?}").to_lowercase()),
            None => self.describe_stage(),
        }
    }

    fn format_integer_operand(&self, operand: Value) -> String {
        match self.llvm.get_constant_bits(operand) {
            Some(bits) => (bits as i32).to_string(),
            None => "a non-constant value".into(),
        }
    }

    fn get_node_launch(&self) -> Option<NodeLaunch> {
        self.entry.filter(|entry| entry.stage == Stage::Node).and_then(|entry| {
            let launches = [NodeLaunch::Broadcasting, NodeLaunch::Coalescing, NodeLaunch::Thread];
            launches.into_iter().find(|&launch| launch as u32 == entry.node.launch)
        })
    }

    /// Returns true if the function executes in a thread group.
    pub(super) fn has_thread_group(&self) -> bool {
        GROUPS.contains(self.stage) && self.get_node_launch() != Some(NodeLaunch::Thread)
    }

    fn validate_derivative(&self, &Call { dx, span, .. }: &Call) -> Result<()> {
        let Some(entry) = self.entry.filter(|entry| GROUPS.contains(entry.stage)) else { return Ok(()) };
        ensure!(
            self.has_shader_model(6),
            span,
            "derivative operation '{dx:?}' in {} requires shader model 6.6 or later, but the target is 6.{minor}",
            self.describe_stage(),
            minor = self.module.minor_version
        );
        let is_broadcasting = self.get_node_launch().is_none_or(|launch| launch == NodeLaunch::Broadcasting);
        ensure!(
            is_broadcasting,
            span,
            "derivative operation '{dx:?}' in a node shader requires the 'broadcasting' launch type, but is used in {}",
            self.format_stage_and_launch()
        );
        let has_quads = match entry.threads {
            [x, 1, 1] => x % 4 == 0,
            [x, y, _] => x % 2 == 0 && y % 2 == 0,
        };
        ensure!(
            has_quads,
            span,
            "derivative operation '{dx:?}' requires numthreads(X, 1, 1) with X a multiple of 4, or even X and Y, \
             found numthreads({}, {}, {})",
            entry.threads[0],
            entry.threads[1],
            entry.threads[2]
        );
        Ok(())
    }

    fn validate_texel_offsets(&self, call: &Call, offsets: &[Value]) -> Result<()> {
        let is_in_range = |&offset: &Value| {
            self.llvm.is_undef(offset)
                || self.llvm.get_constant_bits(offset).is_some_and(|bits| (-8..8).contains(&(bits as i32)))
        };
        let is_valid = self.has_shader_model(7) || offsets.iter().all(is_in_range);
        ensure!(
            is_valid,
            call.span,
            "texel offset must be a constant in the range [-8, 7] before shader model 6.7, found {}",
            offsets
                .iter()
                .copied()
                .find(|offset| !is_in_range(offset))
                .map(|offset| self.format_integer_operand(offset))
                .unwrap_or_default()
        );
        Ok(())
    }

    fn validate_sample(&self, call: &Call, overload: Option<TypeId>) -> Result<()> {
        let is_float = overload == Some(Types::F16) || overload == Some(Types::F32);
        ensure!(
            is_float || self.has_shader_model(7),
            call.span,
            "sampling an integer texture requires shader model 6.7 or later, but the target is 6.{minor}",
            minor = self.module.minor_version
        );
        self.validate_texel_offsets(call, &call.arguments[6..9])
    }

    fn validate_barrier(&self, &Call { dx, span, arguments, .. }: &Call) -> Result<()> {
        const ALL_MEMORY: u64 = 0b1111;
        const GROUP_SHARED_MEMORY: u64 = 0b10;
        const NODE_MEMORY: u64 = 0b1100;
        const ALL_SEMANTICS: u64 = 0b1111;
        const GROUP_SEMANTICS: u64 = 0b11;
        let get_flags = |value| match self.llvm.get_constant_bits(value) {
            Some(bits) => Ok(bits),
            None => {
                bail!(span, "barrier flags must be compile-time constants, but an operand of '{dx:?}' is not constant")
            }
        };
        let semantic_flags = get_flags(arguments[arguments.len() - 1])?;
        let memory_flags = if dx == DxOp::BarrierByMemoryType { get_flags(arguments[0])? } else { 0 };
        let (needs_group, needs_node) = if dx == DxOp::Barrier {
            (semantic_flags != u64::from(BarrierMode::DEVICE_MEMORY.bits()), false)
        } else {
            ensure!(
                memory_flags <= ALL_MEMORY && semantic_flags <= ALL_SEMANTICS,
                span,
                "invalid barrier flags: memory types {memory_flags:#x}, semantics {semantic_flags:#x}"
            );
            if semantic_flags & REORDER_SCOPE != 0 {
                ensure!(
                    self.has_shader_model(9) && matches!(self.stage, Stage::RayGeneration | Stage::Library),
                    span,
                    "'REORDER_SCOPE' requires a ray generation shader and shader model 6.9 or later, but is used in \
                     {} with shader model 6.{}",
                    self.describe_stage(),
                    self.module.minor_version
                );
            }
            // `ALL_MEMORY` covers only the memory types that the stage supports.
            let explicit_memory_flags = if memory_flags == ALL_MEMORY { 0 } else { memory_flags };
            (
                explicit_memory_flags & GROUP_SHARED_MEMORY != 0 || semantic_flags & GROUP_SEMANTICS != 0,
                explicit_memory_flags & NODE_MEMORY != 0,
            )
        };
        if self.stage != Stage::Library {
            ensure!(
                !needs_group || self.has_thread_group(),
                span,
                "group barrier requires a shader stage with a thread group, but is used in {}",
                self.format_stage_and_launch()
            );
            ensure!(
                !needs_node || self.stage == Stage::Node,
                span,
                "barrier on node input or output memory requires a node shader, but is used in {}",
                self.describe_stage()
            );
        }
        Ok(())
    }
}
