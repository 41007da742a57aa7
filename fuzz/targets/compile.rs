//! The whole compiler, for both targets, with the flags in the source's `// hlslc:` comments.
#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    for flags in String::from_utf8_lossy(source).lines().take(3).filter_map(|line| line.strip_prefix("// hlslc: ")) {
        hlslc_fuzz::compile(source, flags);
        hlslc_fuzz::compile(source, &format!("{flags} -spirv -fspv-target-env=vulkan1.2"));
    }
});
