//! Executes compiled compute shaders of either target on the test device.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bytemuck::Pod;
use hlslc::{Emit, Options, Output, Target};
use hlslc_gpu::{Gpu, Resource, Route};

use super::tools::{get_driver_variable, get_vulkan_path};

/// Gives `b0`, `t0`, `u0` and `s0` distinct bindings.
const REGISTER_SHIFTS: &str = "-fvk-t-shift 100 all -fvk-u-shift 200 all -fvk-s-shift 300 all";

/// Returns the device that all tests share: lavapipe, unless `VK_DRIVER_FILES` names another driver.
pub fn get_device() -> &'static Gpu {
    static DEVICE: LazyLock<Gpu> = LazyLock::new(|| {
        let (variable, driver) = get_driver_variable();
        // SAFETY: the only C code here that reads the environment is the loader and the driver, which start after this.
        // The loader's initializer has no preconditions. Once it is loaded, wgpu finds it by its name.
        #[allow(unsafe_code)]
        unsafe {
            std::env::set_var(variable, driver);
            std::mem::forget(libloading::Library::new(get_vulkan_path("lib/libvulkan.so.1")).unwrap());
        }
        Gpu::open(None).unwrap_or_else(|error| panic!("{error}"))
    });
    &DEVICE
}

/// The resources of a dispatch, by name.
#[derive(Clone)]
pub struct Inputs {
    pub group_counts: [u32; 3],
    /// Buffers, constant buffers, `$Globals`, push constants and counters (`NAME.counter`).
    pub buffers: BTreeMap<String, Vec<u8>>,
    /// Textures, samplers and acceleration structures.
    pub resources: BTreeMap<String, Resource>,
}

impl Default for Inputs {
    fn default() -> Self {
        Self { group_counts: [1; 3], buffers: BTreeMap::new(), resources: BTreeMap::new() }
    }
}

/// The contents of the buffers and textures after a dispatch, by name.
#[derive(Debug, PartialEq, Eq)]
pub struct Buffers(pub(super) BTreeMap<String, Vec<u8>>);

impl Buffers {
    pub fn get_bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(Vec::as_slice)
    }

    #[track_caller]
    pub fn get_values<T: Pod>(&self, name: &str) -> Vec<T> {
        let Some(bytes) = self.get_bytes(name) else { panic!("the kernel has no buffer '{name}'") };
        bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }
}

/// Adds a profile, a Vulkan version and register shifts to `flags`, unless it specifies them.
pub fn add_kernel_defaults(flags: &str) -> String {
    let mut result = flags.to_owned();
    if !flags.contains("-T") {
        result += " -T cs_6_6";
    }
    if flags.contains("--wgpu") || flags.contains("--emit wgsl") {
        result += " -spirv";
    } else if flags.contains("-spirv") {
        if !flags.contains("-fspv-target-env") {
            result += " -fspv-target-env=vulkan1.2";
        }
        if !flags.contains("-shift") {
            result += &format!(" {REGISTER_SHIFTS}");
        }
    }
    result
}

/// Dispatches the compute shader `output`, which was compiled with `options` and with reflection.
pub fn execute_kernel(output: &Output, options: &Options, inputs: &Inputs) -> Result<Buffers, String> {
    match options.target {
        Target::Dxil => dispatch_spirv(&super::dxil::translate_to_spirv(output)?, Route::Passthrough, inputs),
        Target::Spirv if options.emit == Emit::Wgsl => {
            let text = String::from_utf8_lossy(&output.code);
            let mut parsed = output.clone();
            parsed.naga =
                Some(naga::front::wgsl::parse_str(&text).map_err(|error| error.emit_to_string(&text))?.into());
            dispatch_spirv(&parsed, Route::Naga, inputs)
        }
        Target::Spirv if options.wgpu => dispatch_both_naga_modules(output, inputs),
        Target::Spirv => dispatch_spirv(output, Route::Passthrough, inputs),
    }
}

/// Dispatches the naga module of `output` and the one that naga reads from its SPIR-V, which must agree.
fn dispatch_both_naga_modules(output: &Output, inputs: &Inputs) -> Result<Buffers, String> {
    let direct = dispatch_spirv(output, Route::Naga, inputs)?;
    let mut without_module = output.clone();
    without_module.naga = None;
    let parsed = dispatch_spirv(&without_module, Route::Naga, inputs)?;
    if direct != parsed {
        return Err(format!("the naga module and the SPIR-V compute different values:\n{direct:?}\n{parsed:?}"));
    }
    Ok(direct)
}

fn dispatch_spirv(output: &Output, route: Route, inputs: &Inputs) -> Result<Buffers, String> {
    run_kernel(output, route, inputs).map_err(|error| error.to_string())
}

fn run_kernel(output: &Output, route: Route, inputs: &Inputs) -> Result<Buffers, hlslc::host::KernelError> {
    let mut kernel = hlslc::host::Kernel::new(output, route)?;
    for (name, bytes) in &inputs.buffers {
        kernel.set(name, bytes.clone())?;
    }
    for (name, resource) in &inputs.resources {
        kernel.set_resource(name, resource.clone())?;
    }
    kernel.run(get_device(), inputs.group_counts)?;
    let mut contents = BTreeMap::new();
    for name in inputs.buffers.keys().chain(inputs.resources.keys()) {
        if let Ok(bytes) = kernel.get(name) {
            contents.insert(name.clone(), bytes.to_vec());
        }
    }
    Ok(Buffers(contents))
}
