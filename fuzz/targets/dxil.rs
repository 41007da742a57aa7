#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hlslc_fuzz::fuzz_dxil_reader(input));
