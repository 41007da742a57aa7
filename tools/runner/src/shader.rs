//! Shader module creation, through naga or by SPIR-V passthrough.

use crate::{Error, Gpu, Resources, Result};
use std::borrow::Cow;
use std::collections::HashMap;

/// Selects how a SPIR-V module is passed to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// naga validates and translates the module, as in any wgpu program. Requires compiling with `--wgpu`.
    Naga,
    /// The Vulkan driver receives the SPIR-V unvalidated. The module must be valid, match the bound resources, and not
    /// access them out of bounds.
    Passthrough,
}

/// An entry point of a SPIR-V module.
#[derive(Clone, Copy, Debug)]
pub struct Shader<'a> {
    pub spirv: &'a [u8],
    /// The module for [`Route::Naga`]. If it is `None`, naga parses `spirv`.
    pub naga: Option<&'a naga::Module>,
    pub entry: &'a str,
    pub route: Route,
}

impl<'a> Shader<'a> {
    /// Returns the entry point `entry` of the compiled `output`.
    pub fn from_output(output: &'a hlslc_driver::Output, entry: &'a str, route: Route) -> Self {
        Self { spirv: &output.code, naga: output.naga.as_deref(), entry, route }
    }
}

impl Gpu {
    pub(crate) fn create_shader_module(&self, shader: Shader<'_>, resources: &Resources) -> Result<wgpu::ShaderModule> {
        if shader.route == Route::Naga {
            let module = match shader.naga {
                Some(module) => module.clone(),
                None => hlslc_driver::host::to_naga(shader.spirv).map_err(|error| Error::Shader(error.to_string()))?.0,
            };
            let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
            return self.capture_errors(|| {
                Ok(self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }))
            });
        }
        self.require_feature(wgpu::Features::PASSTHROUGH_SHADERS, "SPIR-V pass-through")?;
        // `workgroup_size` is used only by Metal; a SPIR-V module declares its own.
        let entry = wgpu::PassthroughShaderEntryPoint { name: shader.entry.into(), workgroup_size: (1, 1, 1) };
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            entry_points: vec![entry].into(),
            spirv: Some(compact_bindings(shader.spirv, resources)?.into()),
            ..Default::default()
        };
        // SAFETY: by selecting `Route::Passthrough`, the caller guarantees that the module is valid.
        #[allow(unsafe_code)]
        self.capture_errors(|| Ok(unsafe { self.device.create_shader_module_passthrough(descriptor) }))
    }
}

/// Renumbers the `Binding` decorations of `spirv` to match wgpu, which numbers the descriptors of each Vulkan set
/// consecutively from zero. The rest of the module is unchanged.
fn compact_bindings(spirv: &[u8], resources: &Resources) -> Result<Vec<u32>> {
    const MAGIC: u32 = 0x0723_0203;
    const HEADER_WORDS: usize = 5;
    const DECORATE_WITH_ONE_OPERAND: u32 = 4 << 16 | 71;
    const BINDING: u32 = 33;
    const DESCRIPTOR_SET: u32 = 34;

    let malformed = || Error::Shader("invalid SPIR-V module: malformed header or instruction".to_owned());
    let (chunks, rest) = spirv.as_chunks();
    let mut words: Vec<u32> = chunks.iter().copied().map(u32::from_le_bytes).collect();
    if !rest.is_empty() || words.len() < HEADER_WORDS || words[0] != MAGIC {
        return Err(malformed());
    }
    let mut sets = HashMap::new();
    let mut bindings = Vec::new();
    let mut word_index = HEADER_WORDS;
    while let Some(first) = words.get(word_index) {
        let length = (first >> 16) as usize;
        match *words.get(word_index..word_index + length).ok_or_else(malformed)? {
            [] => return Err(malformed()),
            [DECORATE_WITH_ONE_OPERAND, variable, DESCRIPTOR_SET, set] => drop(sets.insert(variable, set)),
            [DECORATE_WITH_ONE_OPERAND, variable, BINDING, _] => bindings.push((variable, word_index + 3)),
            _ => {}
        }
        word_index += length;
    }
    for (variable, word_index) in bindings {
        let set = sets.get(&variable).copied().unwrap_or(0);
        words[word_index] = resources.bindings.range((set, 0)..(set, words[word_index])).count() as u32;
    }
    Ok(words)
}
