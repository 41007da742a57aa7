//! A builder that compiles, validates and executes a compute shader on both targets.

use bytemuck::Pod;
use hlslc_gpu::Resource;

use super::{Buffers, Inputs, add_kernel_defaults, compile, execute_kernel, parse_options};

/// A compute shader and its inputs. By default, one thread group of `main` as `cs_6_6`.
#[derive(Clone)]
pub struct Kernel {
    source: String,
    flags: String,
    inputs: Inputs,
    uses_browser: bool,
}

impl Kernel {
    pub fn new(source: &str) -> Self {
        Self { source: source.to_owned(), flags: String::new(), inputs: Inputs::default(), uses_browser: false }
    }

    /// Adds flags. `-spirv`, `-fvk-…`, `-fspv-…`, `--wgpu` and `--emit wgsl` exclude DXIL.
    pub fn with_flags(mut self, flags: &str) -> Self {
        self.flags = format!("{} {flags}", self.flags);
        self
    }

    /// Compiles the kernel to WGSL and executes it in headless Chromium.
    pub fn with_browser(self) -> Self {
        Self { uses_browser: true, ..self.with_flags("--wgpu --emit wgsl") }
    }

    pub fn with_group_counts(mut self, group_counts: [u32; 3]) -> Self {
        self.inputs.group_counts = group_counts;
        self
    }

    pub fn with_buffer<T: Pod>(mut self, name: &str, contents: &[T]) -> Self {
        self.inputs.buffers.insert(name.to_owned(), bytemuck::cast_slice(contents).to_vec());
        self
    }

    pub fn with_zeroed_buffer<T: Pod>(self, name: &str, element_count: usize) -> Self {
        self.with_buffer(name, &vec![T::zeroed(); element_count])
    }

    /// Binds a texture, a sampler or an acceleration structure.
    pub fn with_resource(mut self, name: &str, resource: Resource) -> Self {
        self.inputs.resources.insert(name.to_owned(), resource);
        self
    }

    fn is_spirv_only(&self) -> bool {
        ["-fvk-", "-fspv-", "--wgpu", "--emit wgsl", "-spirv"].iter().any(|flag| self.flags.contains(flag))
    }

    /// Executes the SPIR-V and returns its results. The DXIL is only validated.
    #[track_caller]
    pub fn execute_spirv(&self) -> Buffers {
        if !self.is_spirv_only() {
            compile(&self.source, &add_kernel_defaults(&self.flags));
        }
        self.execute_with_flags(&format!("{} -spirv", self.flags))
    }

    /// Returns the error if the kernel has DXIL that dxil-spirv cannot translate to valid SPIR-V.
    #[track_caller]
    pub fn find_translation_error(&self) -> Option<String> {
        if self.is_spirv_only() {
            return None;
        }
        super::dxil::translate_to_spirv(&compile(&self.source, &add_kernel_defaults(&self.flags)).output).err()
    }

    /// Executes each target that the flags allow, and returns its name and its results.
    #[track_caller]
    pub fn execute_all_targets(&self) -> Vec<(&'static str, Buffers)> {
        let mut results = vec![("SPIR-V", self.execute_with_flags(&format!("{} -spirv", self.flags)))];
        if !self.is_spirv_only() {
            results.push(("DXIL", self.execute_with_flags(&self.flags)));
        }
        results
    }

    #[track_caller]
    fn execute_with_flags(&self, flags: &str) -> Buffers {
        let flags = add_kernel_defaults(flags);
        let module = compile(&self.source, &flags);
        let result = if self.uses_browser {
            super::browser::dispatch_in_browser(&module.output, &self.inputs).map(Buffers)
        } else {
            execute_kernel(&module.output, &parse_options(&flags), &self.inputs)
        };
        match result {
            Ok(buffers) => buffers,
            Err(error) => panic!("with {flags}:\n{error}\n{}", self.source),
        }
    }
}
