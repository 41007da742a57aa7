//! Keyword tables of the root signature grammar.

use super::Visibility;

/// A common keyword prefix and the `(suffix, value)` pairs that follow it.
pub(super) struct KeywordTable<T: 'static = u32>(pub &'static str, pub &'static [(&'static str, T)]);

impl<T: Copy> KeywordTable<T> {
    pub fn find_value(&self, keyword: &str) -> Option<T> {
        let suffix = strip_prefix(keyword, self.0)?;
        self.1.iter().find(|(name, _)| name.eq_ignore_ascii_case(suffix)).map(|&(_, value)| value)
    }
}

/// Strips `prefix` from `word`, ignoring case because keywords are case-insensitive.
pub(super) fn strip_prefix<'a>(word: &'a str, prefix: &str) -> Option<&'a str> {
    word.split_at_checked(prefix.len()).filter(|(head, _)| head.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

pub(super) const ROOT_FLAGS: KeywordTable = KeywordTable(
    "",
    &[
        ("ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", 0x1),
        ("DENY_VERTEX_SHADER_ROOT_ACCESS", 0x2),
        ("DENY_HULL_SHADER_ROOT_ACCESS", 0x4),
        ("DENY_DOMAIN_SHADER_ROOT_ACCESS", 0x8),
        ("DENY_GEOMETRY_SHADER_ROOT_ACCESS", 0x10),
        ("DENY_PIXEL_SHADER_ROOT_ACCESS", 0x20),
        ("ALLOW_STREAM_OUTPUT", 0x40),
        ("LOCAL_ROOT_SIGNATURE", super::LOCAL_FLAG),
        ("DENY_AMPLIFICATION_SHADER_ROOT_ACCESS", 0x100),
        ("DENY_MESH_SHADER_ROOT_ACCESS", 0x200),
        ("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", 0x400),
        ("SAMPLER_HEAP_DIRECTLY_INDEXED", 0x800),
    ],
);

/// The root flag that denies access, indexed by [`Visibility`].
pub(super) const DENY_FLAGS: [u32; 8] = [0, 0x2, 0x4, 0x8, 0x10, 0x20, 0x100, 0x200];

pub(super) const DESCRIPTORS_VOLATILE: u32 = 0x1;
pub(super) const DATA_STATIC: u32 = 0x8;
pub(super) const DATA_FLAGS: u32 = 0xe;

pub(super) const RANGE_FLAGS: KeywordTable = KeywordTable(
    "",
    &[
        ("DATA_VOLATILE", 0x2),
        ("DATA_STATIC_WHILE_SET_AT_EXECUTE", 0x4),
        ("DATA_STATIC", DATA_STATIC),
        ("DESCRIPTORS_VOLATILE", DESCRIPTORS_VOLATILE),
        ("DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS", 0x10000),
    ],
);

pub(super) const DESCRIPTOR_FLAGS: KeywordTable = KeywordTable("", RANGE_FLAGS.1.split_at(3).0);

pub(super) const VISIBILITIES: KeywordTable<Visibility> = KeywordTable(
    "SHADER_VISIBILITY_",
    &[
        ("ALL", Visibility::All),
        ("VERTEX", Visibility::Vertex),
        ("HULL", Visibility::Hull),
        ("DOMAIN", Visibility::Domain),
        ("GEOMETRY", Visibility::Geometry),
        ("PIXEL", Visibility::Pixel),
        ("AMPLIFICATION", Visibility::Amplification),
        ("MESH", Visibility::Mesh),
    ],
);

pub(super) const ADDRESS_MODES: KeywordTable =
    KeywordTable("TEXTURE_ADDRESS_", &[("WRAP", 1), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRROR_ONCE", 5)]);

pub(super) const COMPARISONS: KeywordTable = KeywordTable(
    "COMPARISON_",
    &[
        ("NEVER", 1),
        ("LESS", 2),
        ("EQUAL", 3),
        ("LESS_EQUAL", 4),
        ("GREATER", 5),
        ("NOT_EQUAL", 6),
        ("GREATER_EQUAL", 7),
        ("ALWAYS", 8),
    ],
);

pub(super) const BORDER_COLORS: KeywordTable = KeywordTable(
    "STATIC_BORDER_COLOR_",
    &[
        ("TRANSPARENT_BLACK", 0),
        ("OPAQUE_BLACK", 1),
        ("OPAQUE_WHITE", 2),
        ("OPAQUE_BLACK_UINT", 3),
        ("OPAQUE_WHITE_UINT", 4),
    ],
);

/// Filter keyword suffixes. A full keyword starts with a reduction type.
const FILTERS: KeywordTable = KeywordTable(
    "",
    &[
        ("MIN_MAG_MIP_POINT", 0),
        ("MIN_MAG_POINT_MIP_LINEAR", 0x1),
        ("MIN_POINT_MAG_LINEAR_MIP_POINT", 0x4),
        ("MIN_POINT_MAG_MIP_LINEAR", 0x5),
        ("MIN_LINEAR_MAG_MIP_POINT", 0x10),
        ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x11),
        ("MIN_MAG_LINEAR_MIP_POINT", 0x14),
        ("MIN_MAG_MIP_LINEAR", 0x15),
        ("ANISOTROPIC", 0x55),
    ],
);

pub(super) fn parse_filter(keyword: &str) -> Option<u32> {
    let reductions = ["FILTER_", "FILTER_COMPARISON_", "FILTER_MINIMUM_", "FILTER_MAXIMUM_"];
    reductions
        .into_iter()
        .zip(0..)
        .find_map(|(prefix, index)| Some(index << 7 | FILTERS.find_value(strip_prefix(keyword, prefix)?)?))
}
