//! The `ISG1`, `OSG1` and `PSG1` parts: a record for each row of each element, followed by the semantic names.

use super::signature_order::sort_like_validator;
use crate::module::{DxilModule, Entry};
use crate::signature::{Element, SignatureKind};
use hlslc_container::WriteWords;
use hlslc_ir::{Domain, Stage, SystemValue};

const HEADER_SIZE: u32 = 8;
const RECORD_SIZE: u32 = 32;

/// Returns the `D3D_NAME` of `row` of `element`.
fn get_d3d_name(element: &Element, domain: u32, row: u32) -> u32 {
    use SystemValue::*;
    #[rustfmt::skip]
    const NAMES: &[(SystemValue, u32)] = &[
        (Position, 1), (ClipDistance, 2), (CullDistance, 3), (RenderTargetArrayIndex, 4), (ViewportArrayIndex, 5),
        (VertexId, 6), (PrimitiveId, 7), (InstanceId, 8), (IsFrontFace, 9), (SampleIndex, 10), (Barycentrics, 23),
        (ShadingRate, 24), (CullPrimitive, 25), (Target, 64), (Depth, 65), (Coverage, 66), (DepthGreaterEqual, 67),
        (DepthLessEqual, 68), (StencilRef, 69), (InnerCoverage, 70),
    ];
    let domain = [Domain::Isoline, Domain::Triangle, Domain::Quad].into_iter().find(|&kind| kind as u32 == domain);
    match (element.system_value, domain) {
        (Some(TessFactor), Some(Domain::Quad)) => 11,
        (Some(InsideTessFactor), Some(Domain::Quad)) => 12,
        (Some(TessFactor), Some(Domain::Triangle)) => 13,
        (Some(InsideTessFactor), Some(Domain::Triangle)) => 14,
        (Some(TessFactor), Some(Domain::Isoline)) => 16 - row.min(1),
        (value, _) => NAMES.iter().find(|&&(candidate, _)| Some(candidate) == value).map_or(0, |&(_, name)| name),
    }
}

type Record = [u32; RECORD_SIZE as usize / 4];

fn get_sort_key(&[stream, name, _, _, _, register, ..]: &Record) -> (u32, u32, u32) {
    (stream, register, name)
}

pub(super) fn write_signature(module: &DxilModule, entry: &Entry, side: SignatureKind, native_16_bit: bool) -> Vec<u8> {
    let elements = entry.signatures.get_elements(side);
    let is_input = side == SignatureKind::Input || side == SignatureKind::Patch && entry.stage == Stage::Domain;
    let count: u32 = elements.iter().map(|element| element.rows).sum();
    let mut records = Vec::new();
    let mut text = Vec::new();
    let mut names = Vec::<(&str, u32)>::new();
    for element in elements {
        let name = element.name.as_str();
        // Validator 1.6 shares only the names of system values.
        let is_shared = module.get_validator_minor_version() >= 7 || element.system_value.is_some();
        let existing_offset = names.iter().find(|&&(other, _)| is_shared && other == name).map(|&(_, offset)| offset);
        let offset = existing_offset.unwrap_or_else(|| {
            names.push((name, HEADER_SIZE + count * RECORD_SIZE + text.len() as u32));
            text.extend(name.bytes().chain([0]));
            names[names.len() - 1].1
        });
        let mask = ((1 << element.columns) - 1) << element.get_start_column();
        let used = u32::from(element.usage_mask) << element.get_start_column();
        let masks = mask | (if is_input { used } else { !used & 0xf }) << 8;
        let component = element.component.to_register_component_type().into();
        let precision = if native_16_bit { 0 } else { element.component.to_min_precision() };
        for (row, &index) in (0..).zip(&element.indices) {
            let d3d_name = get_d3d_name(element, entry.tessellation.domain, row);
            let register = element.start.map_or(u32::MAX, |(top, _)| top + row);
            records.push([element.stream, offset, index, d3d_name, component, register, masks, precision]);
        }
    }
    sort_like_validator(&mut records, get_sort_key);
    let mut part = Vec::new();
    part.write_words(&[count, HEADER_SIZE]);
    part.write_words(records.as_flattened());
    part.extend(text);
    part
}
