//! The order of signature records with equal sort keys, such as two `TEXCOORD`s in one register.
//!
//! The validator rebuilds each signature part with an unstable sort and compares the bytes, so the sort of its C++
//! library is part of the format. This module yields the permutation of Microsoft's build for Windows.

use std::cmp::Ordering::{Greater, Less};
use std::ops::Range;

/// The validator sorts a range of at most this length stably.
const MAX_STABLE_LENGTH: usize = 32;
/// In a longer range, the pivot is the median of three medians instead of the median of three records.
const MAX_SINGLE_MEDIAN_LENGTH: usize = 41;

pub(super) fn sort_like_validator<T, K: Ord>(records: &mut [T], get_key: impl Fn(&T) -> K + Copy) {
    if records.len() <= MAX_STABLE_LENGTH {
        return records.sort_by_key(get_key);
    }
    move_median_to_middle(records, get_key);
    let equal = partition_around_middle(records, get_key);
    sort_like_validator(&mut records[..equal.start], get_key);
    sort_like_validator(&mut records[equal.end..], get_key);
}

fn move_median_to_middle<T, K: Ord>(records: &mut [T], get_key: impl Fn(&T) -> K) {
    let length = records.len();
    let middle = length / 2;
    let last = length - 1;
    let step = length / 8;
    let triples: &[[usize; 3]] = if length <= MAX_SINGLE_MEDIAN_LENGTH {
        &[[0, middle, last]]
    } else {
        &[
            [0, step, 2 * step],
            [middle - step, middle, middle + step],
            [last - 2 * step, last - step, last],
            [step, middle, last - step],
        ]
    };
    for &[a, b, c] in triples {
        for (lower, upper) in [(a, b), (b, c), (a, b)] {
            if get_key(&records[upper]) < get_key(&records[lower]) {
                records.swap(lower, upper);
            }
        }
    }
}

/// Partitions `records` three ways, scanning outwards from the middle. Returns the range that equals the pivot.
fn partition_around_middle<T, K: Ord>(records: &mut [T], get_key: impl Fn(&T) -> K) -> Range<usize> {
    let length = records.len();
    let pivot = get_key(&records[length / 2]);
    let mut equal = length / 2..length / 2;
    let mut scanned = equal.clone();
    loop {
        while scanned.end < length {
            match get_key(&records[scanned.end]).cmp(&pivot) {
                Less => break,
                Greater => {}
                _ => {
                    records.swap(equal.end, scanned.end);
                    equal.end += 1;
                }
            }
            scanned.end += 1;
        }
        while scanned.start > 0 {
            match get_key(&records[scanned.start - 1]).cmp(&pivot) {
                Greater => break,
                Less => {}
                _ => {
                    equal.start -= 1;
                    records.swap(equal.start, scanned.start - 1);
                }
            }
            scanned.start -= 1;
        }
        // A misplaced record is exchanged with one on the other side, or else the equal range moves by one.
        match (scanned.start > 0, scanned.end < length) {
            (false, false) => return equal,
            (true, true) => {
                scanned = scanned.start - 1..scanned.end + 1;
                records.swap(scanned.start, scanned.end - 1);
            }
            (false, true) => {
                if equal.end != scanned.end {
                    records.swap(equal.start, equal.end);
                }
                records.swap(equal.start, scanned.end);
                equal = equal.start + 1..equal.end + 1;
                scanned.end += 1;
            }
            (true, false) => {
                scanned.start -= 1;
                equal = equal.start - 1..equal.end - 1;
                records.swap(scanned.start, equal.start);
                records.swap(equal.start, equal.end);
            }
        }
    }
}
