//! Direct3D's signature packing rules. Stages link only if they use the same packing.

use super::{Element, MAX_ROWS};
use crate::ContainerOptions;
use hlslc_ir::{Interpolation, Interpretation};
use std::cmp::Reverse;
use std::ops::Range;

/// Clip and cull distances share at most two rows.
const MAX_CLIP_CULL_ROWS: u32 = 2;

const INDEXED_UP: u8 = 1;
const INDEXED_DOWN: u8 = 2;

/// The properties of an element that affect packing.
#[derive(Clone, Copy)]
struct PackElement {
    kind: Interpretation,
    rows: u32,
    columns: u32,
    /// The interpolation mode and whether components are 16-bit. Elements share a row only if both match.
    format: (Interpolation, bool),
}

impl PackElement {
    fn from_element(element: &Element, options: &ContainerOptions) -> Self {
        let format = (element.interpolation, options.native_16_bit && element.component.is_16_bit());
        Self { kind: element.interpretation, rows: element.rows, columns: element.columns, format }
    }

    /// Returns the ordering rank. Ranks are non-decreasing from left to right in a row.
    fn get_rank(self) -> u8 {
        match self.kind {
            Interpretation::Arbitrary => 0,
            Interpretation::Generated => 2,
            _ => 1,
        }
    }

    fn forbids_indexed_rows(self) -> bool {
        matches!(self.kind, Interpretation::SystemValue | Interpretation::Generated)
    }

    /// Returns flags that indicate whether `row` forms an indexed range with the rows above and below.
    fn get_index_flags(self, row: u32) -> u8 {
        (if row > 0 { INDEXED_UP } else { 0 }) | if row + 1 < self.rows { INDEXED_DOWN } else { 0 }
    }
}

#[derive(Clone, Copy, Default)]
struct PackedRow {
    ranks: [Option<u8>; 4],
    format: Option<(Interpolation, bool)>,
    index_flags: u8,
    /// Whether `index_flags` is final, so that no array may extend the row's indexed range.
    has_fixed_index_flags: bool,
}

impl PackedRow {
    fn can_allocate(&self, pack_element: PackElement, index_flags: u8, column: u32) -> bool {
        let (left, rest) = self.ranks.split_at(column as usize);
        let (target, right) = rest.split_at(pack_element.columns as usize);
        let are_flags_compatible = (self.index_flags == 0 || !pack_element.forbids_indexed_rows())
            && (!self.has_fixed_index_flags || index_flags & !self.index_flags == 0)
            && (pack_element.kind != Interpretation::TessFactor || self.index_flags & !index_flags == 0);
        target.iter().all(Option::is_none)
            && are_flags_compatible
            && self.format.is_none_or(|format| format == pack_element.format)
            && left.iter().flatten().all(|&rank| rank <= pack_element.get_rank())
            && right.iter().flatten().all(|&rank| rank >= pack_element.get_rank())
    }
}

#[derive(Clone, Default)]
struct RowAllocator([PackedRow; MAX_ROWS as usize]);

impl RowAllocator {
    /// Allocates `pack_element` at the first compatible position within `rows`. Returns the start row and column.
    fn allocate(&mut self, pack_element: PackElement, rows: Range<u32>) -> Option<(u32, u32)> {
        // Tessellation factor arrays are restricted to the last column.
        let first_column = if pack_element.kind == Interpretation::TessFactor && pack_element.rows > 1 {
            4 - pack_element.columns
        } else {
            0
        };
        let start_rows = rows.start..(rows.end.min(MAX_ROWS) + 1).saturating_sub(pack_element.rows);
        let mut candidates =
            start_rows.flat_map(|top| (first_column..=4 - pack_element.columns).map(move |column| (top, column)));
        let (top, column) = candidates.find(|&(top, column)| {
            (0..pack_element.rows).all(|row| {
                self.0[(top + row) as usize].can_allocate(pack_element, pack_element.get_index_flags(row), column)
            })
        })?;
        for offset in 0..pack_element.rows {
            let row = &mut self.0[(top + offset) as usize];
            row.ranks[column as usize..][..pack_element.columns as usize].fill(Some(pack_element.get_rank()));
            row.format = Some(pack_element.format);
            row.index_flags |= pack_element.get_index_flags(offset);
            row.has_fixed_index_flags |=
                pack_element.forbids_indexed_rows() || pack_element.kind == Interpretation::TessFactor;
        }
        Some((top, column))
    }

    /// Allocates `elements` in order. Returns whether every allocation succeeded.
    fn allocate_all(&mut self, elements: &mut [&mut Element], rows: Range<u32>, options: &ContainerOptions) -> bool {
        elements.iter_mut().for_each(|element| {
            element.start = self.allocate(PackElement::from_element(element, options), rows.clone())
        });
        elements.iter().all(|element| element.start.is_some())
    }
}

/// Allocates separate rows for each element, as the input assembler requires.
pub(super) fn pack_vertex_inputs(elements: &mut [&mut Element]) {
    let mut next = 0u32;
    for element in elements {
        let row = next;
        next = next.saturating_add(element.rows);
        element.start = (next <= MAX_ROWS).then_some((row, 0));
    }
}

/// Allocates the elements of one stream. `start` remains `None` for elements that cannot be allocated.
pub(super) fn pack_elements(elements: &mut [&mut Element], options: &ContainerOptions) {
    if options.pack_optimized { pack_optimized(elements, options) } else { pack_prefix_stable(elements, options) }
}

/// Prefix-stable packing: an element's position depends only on preceding elements, so a stage may omit trailing
/// elements.
fn pack_prefix_stable(elements: &mut [&mut Element], options: &ContainerOptions) {
    let mut allocator = RowAllocator::default();
    let mut distances = RowAllocator::default();
    let mut distance_rows = Vec::new();
    for element in elements {
        let pack_element = PackElement::from_element(element, options);
        element.start = match pack_element.kind {
            Interpretation::ClipCull => {
                distances.allocate(pack_element, 0..MAX_CLIP_CULL_ROWS).and_then(|(row, column)| {
                    reserve_distance_rows(&mut allocator, &mut distance_rows, pack_element, row)?;
                    Some((distance_rows[row as usize], column))
                })
            }
            _ => allocator.allocate(pack_element, 0..MAX_ROWS),
        };
    }
}

/// Reserves full rows for clip and cull distances on first use. An array requires two adjacent rows.
fn reserve_distance_rows(
    allocator: &mut RowAllocator,
    reserved: &mut Vec<u32>,
    pack_element: PackElement,
    row: u32,
) -> Option<()> {
    let missing = (row + pack_element.rows).saturating_sub(reserved.len() as u32);
    if missing > 0 {
        let within = match reserved.first() {
            Some(&first) if pack_element.rows > 1 => first + 1..first + 2,
            _ => 0..MAX_ROWS,
        };
        let (top, _) = allocator.allocate(PackElement { rows: missing, columns: 4, ..pack_element }, within)?;
        reserved.extend(top..top + missing);
    }
    (pack_element.rows == 1 || reserved[0] + 1 == reserved[1]).then_some(())
}

/// Packs elements grouped by interpretation, in descending order of size within each group.
fn pack_optimized(elements: &mut [&mut Element], options: &ContainerOptions) {
    let get_group_order = |element: &Element| match element.interpretation {
        Interpretation::Arbitrary | Interpretation::SystemValue if element.columns == 4 => 0,
        Interpretation::TessFactor if element.rows > 1 => 1,
        Interpretation::Arbitrary => 2,
        Interpretation::ClipCull => 4,
        Interpretation::Generated => 5,
        _ => 3,
    };
    elements.sort_by_key(|element| {
        (get_group_order(element), element.interpolation as u8, Reverse((element.rows, element.columns)))
    });
    let mut allocator = RowAllocator::default();
    for group in elements.chunk_by_mut(|left, right| get_group_order(left) == get_group_order(right)) {
        match group[0].interpretation {
            Interpretation::ClipCull if group.iter().all(|element| element.rows == 1) => {
                allocate_clip_cull_distances(&mut allocator, group, options)
            }
            Interpretation::ClipCull => {
                let mut pairs = (0..MAX_ROWS).map(|top| (top..top + MAX_CLIP_CULL_ROWS, allocator.clone()));
                let filled =
                    pairs.find_map(|(rows, mut trial)| trial.allocate_all(group, rows, options).then_some(trial));
                allocator = filled.unwrap_or(allocator);
            }
            _ => drop(allocator.allocate_all(group, 0..MAX_ROWS, options)),
        }
    }
}

/// Packs `distances` into two temporary rows, then allocates the contents of each row as a unit.
fn allocate_clip_cull_distances(
    allocator: &mut RowAllocator,
    distances: &mut [&mut Element],
    options: &ContainerOptions,
) {
    RowAllocator::default().allocate_all(distances, 0..MAX_CLIP_CULL_ROWS, options);
    distances.sort_by_key(|element| element.start);
    let row = |element: &Element| element.start.map(|(row, _)| row);
    for row_elements in
        distances.chunk_by_mut(|left, right| row(left) == row(right)).filter(|chunk| chunk[0].start.is_some())
    {
        let pack_element = PackElement {
            columns: row_elements.iter().map(|element| element.columns).sum(),
            ..PackElement::from_element(row_elements[0], options)
        };
        let start = allocator.allocate(pack_element, 0..MAX_ROWS);
        row_elements
            .iter_mut()
            .for_each(|element| element.start = start.map(|(row, column)| (row, column + element.get_start_column())));
    }
}
