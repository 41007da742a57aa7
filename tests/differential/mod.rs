//! Tests that compare the compiler with a reference: a CPU implementation, or a fresh compiler.

mod job_lists;
mod pruning;
mod random;
mod shaders;

use std::ops::Range;

/// Returns the seeds that `HLSLC_SEEDS=START..END` selects, or else `default_range`.
pub fn get_seed_range(default_range: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("HLSLC_SEEDS") else { return default_range };
    let (start, end) = range.split_once("..").expect("HLSLC_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}
