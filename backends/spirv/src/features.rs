//! Tracks the capabilities and extensions that a module requires, and the extensions that it may use.

use crate::binary::{Section, encode_string};
use crate::{Options, TargetEnv};
use rspirv::spirv::{Capability, Op};

/// The core version of extensions that are not part of any SPIR-V version.
const NEVER: u32 = u32::MAX;

macro_rules! extensions {
    ($($variant:ident $name:literal $core:tt [$($capability:ident)*],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Extension { $($variant),* }

        impl Extension {
            const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => concat!("SPV_", $name)),* }
            }

            /// Returns the first SPIR-V minor version that includes this extension in core.
            fn get_core_version(self) -> u32 {
                match self { $(Self::$variant => $core),* }
            }

            /// Returns the extension that provides `capability`.
            pub fn from_capability(capability: Capability) -> Option<Self> {
                match capability {
                    $($(Capability::$capability => Some(Self::$variant),)*)*
                    _ => None,
                }
            }
        }
    };
}

extensions! {
    Storage16 "KHR_16bit_storage" 3
        [StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16],
    DeviceGroup "KHR_device_group" 3 [DeviceGroup],
    Multiview "KHR_multiview" 3 [MultiView],
    DrawParameters "KHR_shader_draw_parameters" 3 [DrawParameters],
    FloatControls "KHR_float_controls" 4 [DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve],
    PhysicalStorageBuffer "KHR_physical_storage_buffer" 5 [PhysicalStorageBufferAddresses],
    MemoryModel "KHR_vulkan_memory_model" 5 [VulkanMemoryModel VulkanMemoryModelDeviceScope],
    DescriptorIndexing "EXT_descriptor_indexing" 5 [
        ShaderNonUniform RuntimeDescriptorArray UniformBufferArrayNonUniformIndexing
        SampledImageArrayNonUniformIndexing StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing
        InputAttachmentArrayNonUniformIndexing UniformTexelBufferArrayNonUniformIndexing
        StorageTexelBufferArrayNonUniformIndexing
    ],
    NonSemantic "KHR_non_semantic_info" 6 [],
    Demote "EXT_demote_to_helper_invocation" 6 [DemoteToHelperInvocation],
    RayTracing "KHR_ray_tracing" NEVER [RayTracingKHR],
    RayQuery "KHR_ray_query" NEVER [RayQueryKHR],
    OpacityMicromap "EXT_opacity_micromap" NEVER [RayTracingOpacityMicromapEXT],
    RayTracingNv "NV_ray_tracing" NEVER [RayTracingNV],
    Mesh "EXT_mesh_shader" NEVER [MeshShadingEXT],
    MeshNv "NV_mesh_shader" NEVER [MeshShadingNV],
    FullyCovered "EXT_fragment_fully_covered" NEVER [FragmentFullyCoveredEXT],
    Interlock "EXT_fragment_shader_interlock" NEVER
        [FragmentShaderSampleInterlockEXT FragmentShaderPixelInterlockEXT FragmentShaderShadingRateInterlockEXT],
    StencilExport "EXT_shader_stencil_export" NEVER [StencilExportEXT],
    ViewportIndexLayer "EXT_shader_viewport_index_layer" NEVER [ShaderViewportIndexLayerEXT],
    EarlyAndLateTests "AMD_shader_early_and_late_fragment_tests" NEVER [],
    HlslFunctionality "GOOGLE_hlsl_functionality1" NEVER [],
    UserType "GOOGLE_user_type" NEVER [],
    PostDepthCoverage "KHR_post_depth_coverage" NEVER [SampleMaskPostDepthCoverage],
    Clock "KHR_shader_clock" NEVER [ShaderClockKHR],
    ShadingRate "KHR_fragment_shading_rate" NEVER [FragmentShadingRateKHR],
    ImageInt64 "EXT_shader_image_int64" NEVER [Int64ImageEXT],
    ComputeDerivatives "KHR_compute_shader_derivatives" NEVER [],
    ComputeDerivativesNv "NV_compute_shader_derivatives" NEVER [],
    Barycentrics "KHR_fragment_shader_barycentric" NEVER [FragmentBarycentricKHR],
    MaximalReconvergence "KHR_maximal_reconvergence" NEVER [],
    Partitioned "NV_shader_subgroup_partitioned" NEVER [GroupNonUniformPartitionedEXT],
    QuadControl "KHR_quad_control" NEVER [QuadControlKHR],
    AtomicFloatAdd "EXT_shader_atomic_float_add" NEVER [AtomicFloat32AddEXT],
    CooperativeMatrix "KHR_cooperative_matrix" NEVER [CooperativeMatrixKHR],
    ViewportMask "NV_viewport_array2" NEVER [ShaderViewportMaskNV],
    // Accepted because build scripts specify them, although the backend never requires them.
    InvocationDensity "EXT_fragment_invocation_density" NEVER [],
    Enqueue "AMDX_shader_enqueue" NEVER [],
    DescriptorHeap "EXT_descriptor_heap" NEVER [],
    UntypedPointers "KHR_untyped_pointers" NEVER [],
}

/// Returns the names that `-fspv-extension=` accepts.
pub fn list_extension_names() -> impl Iterator<Item = &'static str> {
    Extension::ALL.iter().map(|extension| extension.name()).chain(["KHR"])
}

pub struct Features {
    target_env: TargetEnv,
    /// A bit for each [`Extension`].
    allowed: u64,
    capabilities: Vec<u32>,
    extensions: Vec<String>,
}

impl Features {
    pub fn new(options: &Options) -> Self {
        let is_allowed = |extension: Extension| match extension {
            Extension::MemoryModel if options.vulkan_memory_model => true,
            Extension::HlslFunctionality | Extension::UserType if options.reflect => true,
            Extension::NonSemantic if options.debug.vulkan => true,
            _ if !options.extensions.is_empty() => {
                let name = extension.name();
                options
                    .extensions
                    .iter()
                    .any(|allowed_name| allowed_name == name || allowed_name == "KHR" && name.starts_with("SPV_KHR"))
            }
            // These replace more widely supported features, so they must be enabled explicitly.
            Extension::RayTracingNv | Extension::Demote => false,
            Extension::Mesh => options.target_env.minor_version() >= 4,
            _ => true,
        };
        let allowed = Extension::ALL
            .iter()
            .filter(|extension| is_allowed(**extension))
            .map(|&extension| 1 << extension as u64)
            .sum();
        Self { target_env: options.target_env, allowed, capabilities: Vec::new(), extensions: Vec::new() }
    }

    /// Whether `extension` is core in the target SPIR-V version or enabled by the options.
    pub fn is_extension_allowed(&self, extension: Extension) -> bool {
        self.is_core(extension) || self.allowed >> extension as u64 & 1 != 0
    }

    fn is_core(&self, extension: Extension) -> bool {
        extension.get_core_version() <= self.target_env.minor_version()
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    /// Returns whether the capability is new.
    pub fn add_capability(&mut self, capability: u32) -> bool {
        let is_new = !self.capabilities.contains(&capability);
        if is_new {
            self.capabilities.push(capability);
        }
        is_new
    }

    pub fn add_extension(&mut self, extension: Extension) {
        if !self.is_core(extension) {
            self.add_named_extension(extension.name());
        }
    }

    pub fn add_named_extension(&mut self, name: &str) {
        if !self.extensions.iter().any(|old| old == name) {
            self.extensions.push(name.into());
        }
    }

    pub fn write_declarations(&mut self, section: &mut Section) {
        self.capabilities.sort_unstable();
        self.extensions.sort_unstable();
        for &capability in &self.capabilities {
            section.push(Op::Capability, &[capability]);
        }
        for name in &self.extensions {
            section.push(Op::Extension, &encode_string(name));
        }
    }
}
