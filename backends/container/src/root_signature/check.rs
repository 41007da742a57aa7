//! Validation of a root signature, both in isolation and against a shader's bindings.

use super::names::{DATA_FLAGS, DATA_STATIC, DENY_FLAGS, DESCRIPTORS_VOLATILE};
use super::{APPEND, Parameter, Range, RangeType, Result, RootSignature, UNBOUNDED, Visibility};
use std::fmt;

const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

/// A register range that a shader binds.
#[derive(Clone, Copy, Debug)]
pub struct ShaderBinding {
    pub kind: RangeType,
    pub space: u32,
    pub register: u32,
    pub count: u32,
    /// Whether the resource is typed or has a counter, which a root descriptor does not support.
    pub needs_table: bool,
}

fn ensure_range(condition: bool, range: &Range, message: impl fmt::Display) -> Result<()> {
    if condition { Ok(()) } else { Err(format!("{range} {message}")) }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "register {}{} of space {}", ['t', 'u', 'b', 's'][self.kind as usize], self.register, self.space)
    }
}

impl Range {
    /// Returns the exclusive upper bound of the range's registers.
    fn get_end_register(&self) -> u64 {
        if self.count == UNBOUNDED { 1 << 32 } else { u64::from(self.register) + u64::from(self.count) }
    }

    fn validate_range(&self) -> Result<()> {
        let data_flags = self.flags & DATA_FLAGS;
        let conflicting_flags = DATA_STATIC | DESCRIPTORS_VOLATILE;
        ensure_range(self.count > 0, self, "must have 'numDescriptors' greater than 0")?;
        ensure_range(
            self.get_end_register() <= 1 << 32,
            self,
            format_args!("has a descriptor count that overflows the 32-bit register range, found {}", self.count),
        )?;
        ensure_range(self.space < FIRST_RESERVED_SPACE, self, "is in a system-reserved register space")?;
        ensure_range(
            data_flags == 0 || self.kind != RangeType::Sampler,
            self,
            format_args!("is a sampler and cannot specify DATA_* flags, found {data_flags:#x}"),
        )?;
        ensure_range(
            data_flags.count_ones() <= 1,
            self,
            format_args!("cannot specify more than one DATA_* flag, found {data_flags:#x}"),
        )?;
        ensure_range(
            self.flags & conflicting_flags != conflicting_flags,
            self,
            "cannot specify both DESCRIPTORS_VOLATILE and DATA_STATIC",
        )
    }
}

fn validate_table(ranges: &[Range]) -> Result<()> {
    let mut next_offset = 0;
    for range in ranges {
        let is_same_heap_type = (range.kind == RangeType::Sampler) == (ranges[0].kind == RangeType::Sampler);
        ensure_range(is_same_heap_type, range, "mixes sampler and non-sampler descriptors in one descriptor table")?;
        let start = if range.offset == APPEND { next_offset } else { range.offset.into() };
        ensure_range(start < 1 << 32, range, "cannot be appended after an unbounded descriptor range")?;
        next_offset = if range.count == UNBOUNDED { 1 << 32 } else { start + u64::from(range.count) };
        ensure_range(
            next_offset <= 1 << 32,
            range,
            format_args!(
                "overflows the 32-bit offset range of its descriptor table (offset {start}, descriptor count {})",
                range.count
            ),
        )?;
    }
    Ok(())
}

impl RootSignature {
    /// Iterates over all ranges as `(range, visibility, is_root_descriptor)`.
    fn iter_ranges(&self) -> impl Iterator<Item = (&Range, Visibility, bool)> {
        let parameters = self.parameters.iter().flat_map(|(parameter, visibility)| {
            let ranges = match parameter {
                Parameter::Table(ranges) => ranges,
                Parameter::Constants(range, _) | Parameter::Descriptor(range) => std::slice::from_ref(range),
            };
            ranges.iter().map(move |range| (range, *visibility, matches!(parameter, Parameter::Descriptor(_))))
        });
        parameters.chain(self.samplers.iter().map(|(sampler, visibility)| (&sampler.range, *visibility, false)))
    }

    pub(super) fn validate_layout(&self) -> Result<()> {
        for (parameter, _) in &self.parameters {
            if let Parameter::Table(ranges) = parameter {
                validate_table(ranges)?;
            }
        }
        for (sampler, _) in &self.samplers {
            let [_, _, _, _, bias, anisotropy, ..] = sampler.state;
            ensure_range(
                (-16.0..=15.99).contains(&f32::from_bits(bias)),
                &sampler.range,
                format_args!("must have 'mipLODBias' in the range [-16, 15.99], found {}", f32::from_bits(bias)),
            )?;
            ensure_range(
                anisotropy <= 16,
                &sampler.range,
                format_args!("must have 'maxAnisotropy' of at most 16, found {anisotropy}"),
            )?;
        }
        let mut ranges: Vec<_> = self.iter_ranges().collect();
        ranges.sort_by_key(|(range, ..)| (range.kind, range.space, range.register));
        for group in ranges.chunk_by(|(left, ..), (right, ..)| (left.kind, left.space) == (right.kind, right.space)) {
            // The end register of the preceding ranges, indexed by visibility.
            let mut ends = [0; DENY_FLAGS.len()];
            for &(range, visibility, _) in group {
                range.validate_range()?;
                let conflicting_ends =
                    if visibility == Visibility::All { &ends[..] } else { &[ends[0], ends[visibility as usize]] };
                ensure_range(
                    conflicting_ends.iter().all(|&end| end <= range.register.into()),
                    range,
                    format_args!("overlaps another register range (shader visibility {visibility:?})"),
                )?;
                ends[visibility as usize] = range.get_end_register();
            }
        }
        Ok(())
    }

    /// Checks that `binding` is accessible to shaders of `stage`.
    pub fn check_binding(&self, stage: Visibility, binding: ShaderBinding) -> Result<()> {
        let ShaderBinding { kind, space, register, count, needs_table } = binding;
        let count = if count == UNBOUNDED { 1 } else { count };
        let used = Range { kind, count, register, space, flags: 0, offset: 0 };
        ensure_range(
            self.flags & DENY_FLAGS[stage as usize] == 0,
            &used,
            format_args!("is used by a shader stage that a DENY_*_ROOT_ACCESS root flag excludes ({stage:?})"),
        )?;
        let covering = self.iter_ranges().find(|&(range, visibility, _)| {
            let is_visible = visibility == Visibility::All || visibility == stage;
            is_visible
                && (range.kind, range.space) == (kind, space)
                && range.register <= register
                && used.get_end_register() <= range.get_end_register()
        });
        ensure_range(
            covering.is_some(),
            &used,
            format_args!(
                "is not fully bound in the root signature (descriptor count {count}, shader visibility {stage:?})"
            ),
        )?;
        let is_root_descriptor = covering.is_some_and(|(_, _, is_root_descriptor)| is_root_descriptor);
        ensure_range(
            !(needs_table && is_root_descriptor),
            &used,
            "is a root descriptor, which cannot bind a typed resource or a UAV with a counter",
        )
    }
}
