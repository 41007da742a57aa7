//! Deserializes the `RTS0` part.

use super::{Parameter, Range, RangeType, RootSignature, StaticSampler, Version, Visibility};
use crate::read_word;

/// Reads `N` words at the byte `offset`.
fn read_words<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u32; N]> {
    let words: &[[u8; 4]; N] = bytes.get(offset..)?.as_chunks().0.first_chunk()?;
    Some(words.map(u32::from_le_bytes))
}

fn decode_visibility(code: u32) -> Option<Visibility> {
    use Visibility::*;
    [All, Vertex, Hull, Domain, Geometry, Pixel, Amplification, Mesh].get(code as usize).copied()
}

fn create_single_range(kind: RangeType, register: u32, space: u32, flags: u32) -> Range {
    Range { kind, count: 1, register, space, flags, offset: 0 }
}

struct Reader<'a> {
    bytes: &'a [u8],
    version: Version,
    /// The number of ranges that may still be read. Tables that overlap could otherwise exceed the input's size.
    remaining_range_count: usize,
}

impl Reader<'_> {
    /// Reads the flags at `offset`, which version 1.0 does not store.
    fn read_flags(&self, offset: usize) -> Option<u32> {
        if self.version == Version::V1_0 { Some(0) } else { read_word(self.bytes, offset) }
    }

    fn read_table(&mut self, offset: usize) -> Option<Vec<Range>> {
        let [count, start] = read_words(self.bytes, offset)?.map(|word| word as usize);
        self.remaining_range_count = self.remaining_range_count.checked_sub(count)?;
        let size = if self.version == Version::V1_0 { 20 } else { 24 };
        let read_range = |index| {
            let start = start + size * index;
            let [kind, count, register, space] = read_words(self.bytes, start)?;
            let kind = *[RangeType::Srv, RangeType::Uav, RangeType::Cbv, RangeType::Sampler].get(kind as usize)?;
            let offset = read_word(self.bytes, start + size - 4)?;
            Some(Range { kind, count, register, space, flags: self.read_flags(start + 16)?, offset })
        };
        (0..count).map(read_range).collect()
    }

    fn read_parameter(&mut self, header_offset: usize) -> Option<(Parameter, Visibility)> {
        let [kind, visibility, offset] = read_words(self.bytes, header_offset)?;
        let offset = offset as usize;
        let parameter = match kind {
            0 => Parameter::Table(self.read_table(offset)?),
            1 => {
                let [register, space, value_count] = read_words(self.bytes, offset)?;
                Parameter::Constants(create_single_range(RangeType::Cbv, register, space, 0), value_count)
            }
            _ => {
                let kind = *[RangeType::Cbv, RangeType::Srv, RangeType::Uav].get(kind as usize - 2)?;
                let [register, space] = read_words(self.bytes, offset)?;
                Parameter::Descriptor(create_single_range(kind, register, space, self.read_flags(offset + 8)?))
            }
        };
        Some((parameter, decode_visibility(visibility)?))
    }

    fn read_sampler(&self, offset: usize) -> Option<(StaticSampler, Visibility)> {
        let [state @ .., register, space, visibility] = read_words::<13>(self.bytes, offset)?;
        let range = create_single_range(RangeType::Sampler, register, space, 0);
        Some((StaticSampler { state, range }, decode_visibility(visibility)?))
    }
}

pub(super) fn read_root_signature(bytes: &[u8]) -> Option<RootSignature> {
    let [version, parameter_count, parameters, sampler_count, samplers, flags] = read_words(bytes, 0)?;
    let version = [Version::V1_0, Version::V1_1].into_iter().find(|&candidate| candidate as u32 == version)?;
    let mut reader = Reader { bytes, version, remaining_range_count: bytes.len() };
    let compute_offsets =
        |start: u32, count: u32, size| (0..count as usize).map(move |index| start as usize + size * index);
    Some(RootSignature {
        version,
        flags,
        parameters: compute_offsets(parameters, parameter_count, 12)
            .map(|offset| reader.read_parameter(offset))
            .collect::<Option<_>>()?,
        samplers: compute_offsets(samplers, sampler_count, 52)
            .map(|offset| reader.read_sampler(offset))
            .collect::<Option<_>>()?,
    })
}

#[cfg(test)]
mod tests {
    use super::super::Scope;
    use super::*;

    #[test]
    fn serialized_root_signatures_round_trip() {
        let text = "RootFlags(DENY_HULL_SHADER_ROOT_ACCESS), CBV(b1, space = 2), UAV(u3), StaticSampler(s4), \
            RootConstants(num32BitConstants = 3, b0), DescriptorTable(SRV(t0, numDescriptors = 5), UAV(u0, offset = 9))";
        for version in [Version::V1_0, Version::V1_1] {
            let bytes = RootSignature::parse(text, version, Scope::Global).unwrap().to_bytes();
            assert_eq!(RootSignature::from_bytes(&bytes).unwrap().to_bytes(), bytes);
            assert!((0..bytes.len()).all(|length| RootSignature::from_bytes(&bytes[..length]).is_err()));
        }
    }
}
