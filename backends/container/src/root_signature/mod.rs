//! Root signature parsing, validation and serialization as the `RTS0` part.

mod check;
mod names;
mod parse;
mod read;

use crate::WriteWords;
pub use check::ShaderBinding;

/// A result whose error is a diagnostic message.
pub type Result<T> = std::result::Result<T, String>;

/// The descriptor count of an unbounded range.
pub const UNBOUNDED: u32 = u32::MAX;
/// `DESCRIPTOR_RANGE_OFFSET_APPEND`: the range directly follows the previous range.
const APPEND: u32 = u32::MAX;
const LOCAL_FLAG: u32 = 0x80;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Version {
    V1_0 = 1,
    #[default]
    V1_1 = 2,
}

/// Whether a root signature is global or local. Only a local (ray tracing) one may set `LOCAL_ROOT_SIGNATURE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    Local,
    /// Determined by the `LOCAL_ROOT_SIGNATURE` flag.
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RangeType {
    Srv,
    Uav,
    Cbv,
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    All,
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Amplification,
    Mesh,
}

/// A contiguous register range.
#[derive(Clone, Copy, Debug)]
struct Range {
    kind: RangeType,
    count: u32,
    register: u32,
    space: u32,
    flags: u32,
    offset: u32,
}

#[derive(Clone, Debug)]
enum Parameter {
    Table(Vec<Range>),
    /// Root constants: the register and the number of 32-bit values.
    Constants(Range, u32),
    Descriptor(Range),
}

#[derive(Clone, Debug)]
struct StaticSampler {
    /// The fields of `D3D12_STATIC_SAMPLER_DESC` from `Filter` to `MaxLOD`.
    state: [u32; 10],
    range: Range,
}

#[derive(Clone, Debug, Default)]
pub struct RootSignature {
    version: Version,
    flags: u32,
    parameters: Vec<(Parameter, Visibility)>,
    samplers: Vec<(StaticSampler, Visibility)>,
}

impl RootSignature {
    /// Parses and validates the `text` of a `[RootSignature]` attribute.
    pub fn parse(text: &str, version: Version, scope: Scope) -> Result<Self> {
        let mut signature = parse::parse_root_signature(text, version)?;
        match scope {
            Scope::Local => signature.flags |= LOCAL_FLAG,
            Scope::Global if signature.flags & LOCAL_FLAG != 0 => {
                return Err("LOCAL_ROOT_SIGNATURE is not allowed in a global root signature".into());
            }
            _ => {}
        }
        signature.validate_layout()?;
        Ok(signature)
    }

    /// Deserializes and validates `bytes`, the contents of an `RTS0` part.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let signature = read::read_root_signature(bytes).ok_or_else(|| {
            format!("the data is not a serialized root signature of version 1.0 or 1.1 ({} bytes)", bytes.len())
        })?;
        signature.validate_layout()?;
        Ok(signature)
    }

    /// Serializes the root signature as an `RTS0` part.
    pub fn to_bytes(&self) -> Vec<u8> {
        const HEADER_SIZE: usize = 24;
        const SAMPLERS_OFFSET: usize = 16;
        let mut bytes = Vec::with_capacity(256);
        let counts = [self.parameters.len() as u32, self.samplers.len() as u32];
        bytes.write_words(&[self.version as u32, counts[0], HEADER_SIZE as u32, counts[1], 0, self.flags]);
        for (parameter, visibility) in &self.parameters {
            let kind = match parameter {
                Parameter::Table(_) => 0,
                Parameter::Constants(..) => 1,
                Parameter::Descriptor(range) => [3, 4, 2][range.kind as usize],
            };
            bytes.write_words(&[kind, *visibility as u32, 0]);
        }
        let flag_count = usize::from(self.version != Version::V1_0);
        for (index, (parameter, _)) in self.parameters.iter().enumerate() {
            let offset = bytes.len() as u32;
            bytes.set_word(HEADER_SIZE + 12 * index + 8, offset);
            match parameter {
                Parameter::Constants(range, values) => bytes.write_words(&[range.register, range.space, *values]),
                Parameter::Descriptor(range) => {
                    bytes.write_words(&[range.register, range.space, range.flags][..2 + flag_count])
                }
                Parameter::Table(ranges) => {
                    bytes.write_words(&[ranges.len() as u32, offset + 8]);
                    for &Range { kind, count, register, space, flags, offset } in ranges {
                        bytes.write_words(&[kind as u32, count, register, space, flags][..4 + flag_count]);
                        bytes.write_words(&[offset]);
                    }
                }
            }
        }
        bytes.set_word(SAMPLERS_OFFSET, bytes.len() as u32);
        for (sampler, visibility) in &self.samplers {
            bytes.write_words(&sampler.state);
            bytes.write_words(&[sampler.range.register, sampler.range.space, *visibility as u32]);
        }
        bytes
    }

    /// Returns a container with only the `RTS0` part, the output of the `rootsig_1_x` profiles.
    pub fn to_container(&self) -> Vec<u8> {
        crate::write_container(&[(*b"RTS0", self.to_bytes())])
    }
}
