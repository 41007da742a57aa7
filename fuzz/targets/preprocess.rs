//! The preprocessor alone.
#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| hlslc_fuzz::compile(source, "--emit preprocessed"));
