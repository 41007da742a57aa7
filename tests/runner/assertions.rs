//! The host side of `EXPECT(actual, expected)`, which `tests/filetests/include/expect.hlsli` defines.

use hlslc::{Compiler, Emit, Options, Source};
use regex_lite::Regex;

use crate::common::{Buffers, Inputs};

const LOG_BUFFER: &str = "expect_log";
const MAX_RECORD_COUNT: usize = 4096;

pub fn has_assertions(source: &str) -> bool {
    source.contains("expect.hlsli") && source.contains("EXPECT(")
}

/// Returns the line number of each `EXPECT` that remains after preprocessing `source` with `options`.
pub fn find_assertion_lines(source: Source, options: &Options) -> Result<Vec<usize>, String> {
    let mut options = options.clone();
    options.emit = Emit::Preprocessed;
    options.reflect = false;
    let output = Compiler::new().compile(source, &options).map_err(|error| error.to_string())?;
    let text = String::from_utf8_lossy(&output.code);
    let call = Regex::new(r"record_assertion\s*\(\s*(\d+)").unwrap();
    Ok(call.captures_iter(&text).map(|captures| captures[1].parse().unwrap()).collect())
}

/// Adds the buffers that `expect.hlsli` declares.
pub fn add_buffers(inputs: &mut Inputs) {
    inputs.buffers.insert(LOG_BUFFER.to_owned(), vec![0; 4 + 12 * MAX_RECORD_COUNT]);
    inputs.buffers.insert("expect_zero".to_owned(), vec![0; 4]);
}

/// Returns one failure for each assertion that failed or was never executed.
pub fn check_log(assertion_lines: &[usize], buffers: &Buffers) -> Vec<String> {
    let log = buffers.get_values::<i32>(LOG_BUFFER);
    let Some(records) = log[1..].as_chunks::<3>().0.get(..log[0] as usize) else {
        return vec![format!("EXPECT was executed {} times; the limit is {MAX_RECORD_COUNT}", log[0])];
    };
    let mut failures = Vec::new();
    for [line_number, actual, expected] in records {
        if actual != expected {
            failures.push(format!("line {line_number}: the value is {actual}, expected {expected}"));
        }
    }
    for &line_number in assertion_lines {
        if !records.iter().any(|record| record[0] as usize == line_number) {
            failures.push(format!("line {line_number}: EXPECT was never executed"));
        }
    }
    failures
}
