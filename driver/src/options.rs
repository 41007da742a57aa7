//! Compile options.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::flags::OptionError;
use crate::{DefaultLinkage, Error, Invocation, LanguageVersion, Stage, WarningLevels, dxil, spirv};

/// A shader stage and shader model, as specified by `-T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    /// The stage, or [`Stage::Library`].
    pub stage: Stage,
    /// The `n` of shader model 6.`n`.
    pub minor: u8,
}

impl Profile {
    /// Each stage's profile prefix, and the minor version of the first shader model that supports the stage.
    const STAGES: [(&str, Stage, u8); 9] = [
        ("vs", Stage::Vertex, 0),
        ("ps", Stage::Pixel, 0),
        ("cs", Stage::Compute, 0),
        ("gs", Stage::Geometry, 0),
        ("hs", Stage::Hull, 0),
        ("ds", Stage::Domain, 0),
        ("ms", Stage::Mesh, 5),
        ("as", Stage::Amplification, 5),
        ("lib", Stage::Library, 1),
    ];
    const MAX_MINOR_VERSION: u8 = 9;

    /// Creates the profile of `stage` in shader model 6.`minor`.
    pub fn new(stage: Stage, minor: u8) -> Self {
        Self { stage, minor }
    }

    fn is_valid(self) -> bool {
        Self::STAGES.iter().any(|&(_, stage, min_minor)| {
            stage == self.stage && (min_minor..=Self::MAX_MINOR_VERSION).contains(&self.minor)
        })
    }
}

impl FromStr for Profile {
    type Err = ParseProfileError;

    /// Parses a profile `name` such as `ps_6_0`. As in DXC, shader models 4 and 5 are promoted to 6.0.
    fn from_str(name: &str) -> Result<Self, ParseProfileError> {
        let parse = || {
            let (prefix, model) = name.split_once('_')?;
            let stage = Self::STAGES.iter().find(|row| row.0 == prefix)?.1;
            let minor = match model {
                "4_0" | "4_1" | "5_0" | "5_1" => 0,
                _ => model.strip_prefix("6_")?.parse().ok()?,
            };
            Some(Self { stage, minor }).filter(|profile| profile.is_valid())
        };
        parse().ok_or_else(|| ParseProfileError { name: name.to_owned() })
    }
}

/// The error for an unknown profile name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseProfileError {
    name: String,
}

impl fmt::Display for ParseProfileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "unknown profile '{}'; expected vs, ps, cs, gs, hs, ds, ms, as or lib, followed by _6_0 to _6_{}",
            self.name,
            Profile::MAX_MINOR_VERSION
        )
    }
}

impl std::error::Error for ParseProfileError {}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let prefix = Self::STAGES.iter().find(|row| row.1 == self.stage).map_or("lib", |row| row.0);
        write!(formatter, "{prefix}_6_{}", self.minor)
    }
}

/// The binary format to generate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// A signed DXIL container, for Direct3D 12.
    #[default]
    Dxil,
    /// A SPIR-V module, for Vulkan and wgpu.
    Spirv,
}

/// Selects the contents of [`Output::code`](crate::Output::code).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Emit {
    /// The target's binary.
    #[default]
    Binary,
    /// The disassembly of the binary.
    Listing,
    /// The source after preprocessing.
    Preprocessed,
    /// No output: only the checks that do not require code generation are run.
    Nothing,
    /// The IR after lowering, before any pass has run.
    LoweredIr,
    /// The optimized IR that is passed to the back end.
    Ir,
    /// Reflection as JSON.
    Reflection,
    /// Rust host structs that match the shader's structs.
    Rust,
    /// C++ host structs that match the shader's structs.
    Cpp,
    /// WGSL, through naga.
    Wgsl,
    /// Metal Shading Language, through naga.
    Msl,
    /// A container with only the root signature defined by the macro [`Options::root_signature_macro`].
    RootSignature,
}

impl Emit {
    /// The values that `--emit` accepts.
    pub(crate) const NAMES: [(&str, Self); 10] = [
        ("binary", Self::Binary),
        ("listing", Self::Listing),
        ("preprocessed", Self::Preprocessed),
        ("lowered-ir", Self::LoweredIr),
        ("ir", Self::Ir),
        ("reflection", Self::Reflection),
        ("rust", Self::Rust),
        ("cpp", Self::Cpp),
        ("wgsl", Self::Wgsl),
        ("msl", Self::Msl),
    ];

    /// Returns whether this output kind is text.
    pub fn is_text(self) -> bool {
        !matches!(self, Self::Binary | Self::RootSignature)
    }
}

/// The options of a compile. Each field's documentation names the corresponding flag.
///
/// Some flags, such as `-Gis`, also have a field in [`spirv`](Self::spirv) or [`dxil`](Self::dxil). Setting either field
/// enables the flag for that target, and contradictory values are an error.
#[derive(Clone, Debug, Default, Hash)]
pub struct Options {
    /// `-T`. Required except for preprocessing and root signatures.
    pub profile: Option<Profile>,
    /// Whether `-T` named shader model 4 or 5, which was promoted to 6.0. The compile then reports a warning.
    pub is_profile_promoted: bool,
    /// `-E`. An empty string means `main`.
    pub entry: String,
    /// `-spirv`
    pub target: Target,
    /// `--wgpu`: generate naga-compatible SPIR-V with non-overlapping bindings.
    pub wgpu: bool,
    /// `--emit`
    pub emit: Emit,
    /// Whether to populate [`Output::reflection`](crate::Output::reflection).
    pub reflect: bool,
    /// `-Fc`: whether to populate [`Output::listing`](crate::Output::listing).
    pub listing: bool,
    /// `-ftime-report`: whether to populate [`Output::phases`](crate::Output::phases).
    pub time_phases: bool,

    /// `-D`: each is `NAME` or `NAME=body`.
    pub defines: Vec<String>,
    /// `-I`
    pub include_folders: Vec<String>,
    /// `-flegacy-macro-expansion`
    pub legacy_macro_expansion: bool,
    /// `-ignore-line-directives`
    pub ignore_line_directives: bool,
    /// `-rootsig-define`
    pub root_signature_macro: Option<String>,

    /// `-HV`
    pub language: LanguageVersion,
    /// `-enable-16bit-types`
    pub enable_16bit_types: bool,
    /// `-Zpr`
    pub row_major: bool,
    /// `-Gec`
    pub backward_compatible: bool,
    /// `-W…`, `-WX`, `-no-warnings`
    pub warnings: WarningLevels,
    /// `--color always`: rendered diagnostics contain ANSI color codes.
    pub colour: bool,

    /// `-Od`, `-O0`
    pub unoptimised: bool,
    /// `-Gis`
    pub ieee_strict: bool,
    /// `-Zi`
    pub debug_info: bool,
    /// `--keep-unused-resources`: permutations of a shader then share one binding layout.
    pub keep_unused_resources: bool,
    /// `-exports`
    pub exports: Vec<String>,
    /// `-export-shaders-only`
    pub export_shaders_only: bool,
    /// `-enable-payload-qualifiers` and `-disable-payload-qualifiers`. `None` enables them from shader model 6.7.
    pub payload_qualifiers: Option<bool>,
    /// `-default-linkage`
    pub default_linkage: Option<DefaultLinkage>,
    /// Makes `printf` write to a buffer, which needs no debug layer: see [`printf`](crate::printf).
    pub printf_buffer: bool,
    /// The name and the `[[vk::image_format]]` of writable textures. An attribute in the source takes precedence.
    pub image_formats: Vec<(String, String)>,

    /// SPIR-V-specific options.
    pub spirv: spirv::Options,
    /// DXIL-specific options.
    pub dxil: dxil::Options,
}

impl Options {
    /// Creates the options equivalent to `-T profile -E entry`, plus `-spirv` if `target` is SPIR-V.
    pub fn new(profile: Profile, entry: impl Into<String>, target: Target) -> Self {
        Self { profile: Some(profile), entry: entry.into(), target, ..Self::default() }
    }

    /// Parses DXC-style `arguments`. Input and output paths are ignored.
    pub fn parse(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        Ok(Invocation::parse(arguments)?.options)
    }

    /// Returns the entry point name: [`entry`](Self::entry), or `main` if it is empty.
    pub fn get_entry_name(&self) -> &str {
        if self.entry.is_empty() { "main" } else { &self.entry }
    }

    pub(crate) fn get_target_info(&self) -> hlslc_ir::TargetInfo {
        match self.target {
            Target::Dxil => {
                let minor = self.profile.map_or(0, |profile| profile.minor);
                hlslc_ir::TargetInfo::from_direct3d_model(hlslc_ir::ShaderModel(minor))
            }
            Target::Spirv if self.is_for_naga() => hlslc_ir::TargetInfo::WEBGPU,
            Target::Spirv => hlslc_ir::TargetInfo::VULKAN,
        }
    }

    /// Returns whether the SPIR-V must be compatible with naga.
    pub(crate) fn is_for_naga(&self) -> bool {
        self.wgpu || matches!(self.emit, Emit::Wgsl | Emit::Msl)
    }

    pub(crate) fn needs_reflection(&self) -> bool {
        self.reflect || matches!(self.emit, Emit::Reflection | Emit::Rust | Emit::Cpp)
    }

    pub(crate) fn needs_listing(&self) -> bool {
        self.listing || self.emit == Emit::Listing
    }

    /// Returns the validated options, in which each flag that a field of the target's options enables is also set in
    /// the target-independent field. The phases before the back end read only the latter.
    pub(crate) fn resolve(&self) -> Result<Cow<'_, Self>, OptionError> {
        type GetField = fn(&mut Options) -> &mut bool;
        let mut options = Cow::Borrowed(self);
        let mut enable = |is_requested: bool, is_enabled: bool, get_field: GetField| {
            if is_requested && !is_enabled {
                *get_field(options.to_mut()) = true;
            }
        };
        let Self { spirv, dxil, .. } = self;
        match self.target {
            Target::Spirv => {
                enable(spirv.ieee_strict, self.ieee_strict, |options| &mut options.ieee_strict);
                enable(spirv.wgpu, self.wgpu, |options| &mut options.wgpu);
                enable(spirv.debug != Default::default(), self.debug_info, |options| &mut options.debug_info);
            }
            Target::Dxil => {
                let container = &dxil.container;
                enable(dxil.ieee_strict, self.ieee_strict, |options| &mut options.ieee_strict);
                enable(dxil.disable_optimizations, self.unoptimised, |options| &mut options.unoptimised);
                enable(dxil.keep_unused_resources, self.keep_unused_resources, |options| {
                    &mut options.keep_unused_resources
                });
                enable(container.native_16_bit, self.enable_16bit_types, |options| &mut options.enable_16bit_types);
                enable(container.listing, self.listing, |options| &mut options.listing);
                enable(container.debug.is_some(), self.debug_info, |options| &mut options.debug_info);
            }
        }
        options.check_requirements()?;
        options.check_conflicts()?;
        Ok(options)
    }

    fn check_requirements(&self) -> Result<(), OptionError> {
        if matches!(self.emit, Emit::Preprocessed | Emit::RootSignature) {
            return Ok(());
        }
        let profile = self.profile.ok_or(OptionError::MissingProfile)?;
        let is_library = profile.stage == Stage::Library;
        if !profile.is_valid() {
            return Err(OptionError::UnsupportedStage(profile));
        }
        let (flag, requirement) = if self.is_for_naga() && self.target != Target::Spirv {
            ("--wgpu, --emit wgsl or --emit msl", "-spirv")
        } else if self.enable_16bit_types && profile.minor < 2 {
            ("-enable-16bit-types", "shader model 6.2 or later")
        } else if self.enable_16bit_types && self.language < LanguageVersion::V2018 {
            ("-enable-16bit-types", "-HV 2018 or later")
        } else if self.backward_compatible && self.language > LanguageVersion::V2016 {
            ("-Gec", "-HV 2016")
        } else if self.dxil.denormals != dxil::Denormals::Any && profile.minor < 2 {
            ("-denorm", "shader model 6.2 or later")
        } else if self.payload_qualifiers == Some(true) && profile.minor < 6 {
            ("-enable-payload-qualifiers", "shader model 6.6 or later")
        } else if !self.exports.is_empty() && !is_library {
            ("-exports", "a library profile")
        } else if self.default_linkage.is_some() && !is_library {
            ("-default-linkage", "a library profile")
        } else if !cfg!(feature = "naga") && matches!(self.emit, Emit::Wgsl | Emit::Msl) {
            ("--emit wgsl or --emit msl", "hlslc's 'naga' feature")
        } else {
            return Ok(());
        };
        Err(OptionError::new_unmet_requirement(flag, requirement))
    }

    fn check_conflicts(&self) -> Result<(), OptionError> {
        if !self.spirv.shifts.is_empty() && !self.spirv.register_bindings.is_empty() {
            return Err(OptionError::new_conflict("-fvk-bind-register", "register shifts (-fvk-*-shift)"));
        }
        if self.root_signature_macro.is_some() && self.dxil.container.root_signature.is_some() {
            return Err(OptionError::new_conflict("'root_signature_macro'", "'dxil.container.root_signature'"));
        }
        if let (dxil::Denormals::Preserve, Some(false)) | (dxil::Denormals::FlushToZero, Some(true)) =
            (self.dxil.denormals, self.spirv.preserve_denormals)
        {
            return Err(OptionError::new_conflict(
                format!("'dxil.denormals = {:?}'", self.dxil.denormals),
                format!("'spirv.preserve_denormals = {:?}'", self.spirv.preserve_denormals),
            ));
        }
        Ok(())
    }
}
