//! Source encodings and include resolution.

use crate::common::Project;

#[test]
fn source_encoding_does_not_affect_output() {
    let clean =
        "// caf\u{e9}\n#define TWICE(x) \\\n  (x * 2)\nfloat4 main(float4 c : C) : SV_Target { return TWICE(c); }\n";
    let project = Project::new(&[("a.hlsl", clean)]);
    let expected = project.compile("-T ps_6_0 a.hlsl");
    let marked = format!("\u{FEFF}{clean}");
    let variants: [Vec<u8>; 9] = [
        marked.replace('\n', "\r").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        clean.chars().map(|character| character as u8).collect(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end().into(),
        clean.replace('\\', "\\ \t").into(),
    ];
    for (index, bytes) in variants.iter().enumerate() {
        project.write("a.hlsl", bytes);
        assert_eq!(project.compile("-T ps_6_0 a.hlsl"), expected, "variant {index}");
    }
}

/// Returns the tokens of `source` after preprocessing, with `files` as its includes.
fn preprocess_source(files: &[(&str, &str)], source: &str) -> String {
    let project = Project::new(files);
    project.write("src/a.hlsl", source);
    let text = project.succeed("--emit preprocessed -I first -I second src/a.hlsl").stdout;
    text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[test]
fn include_search_order() {
    let files =
        [("src/a.h", "beside"), ("first/a.h", "first"), ("second/a.h", "second"), ("second/b.h", "#include \"a.h\"")];
    assert_eq!(preprocess_source(&files, "#include \"a.h\"\n#include <a.h>\n#include \"b.h\""), "beside first second");
}

#[test]
fn windows_include_paths_are_accepted() {
    let files = [("src/Common/Lights.h", "#pragma once\nlights")];
    let source = "#include \"common\\LIGHTS.H\"\n#include \"../src/Common/Lights.h\"";
    assert_eq!(preprocess_source(&files, source), "lights");
}

#[cfg(target_os = "linux")]
#[test]
fn case_insensitive_include_must_be_unambiguous() {
    assert_eq!(preprocess_source(&[("src/A.h", "inexact"), ("second/a.h", "exact")], "#include \"a.h\""), "exact");
    let project = Project::new(&[("a.hlsl", "#include \"name.h\""), ("Name.h", ""), ("NAME.h", "")]);
    project
        .fail("-P a.hlsl")
        .assert_contains("a.hlsl:1:10: error:")
        .assert_contains("'NAME.h'")
        .assert_contains("'Name.h'");
}

#[test]
fn preprocessor_conforms_to_c() {
    let cases = [
        ("#define f(x) x f\nf(1)(2)", "1 f(2)"),
        ("#define s(x) #x\n#define t(x) s(x)\ns(__LINE__) t(__LINE__)", "\"__LINE__\" \"3\""),
        ("#define j(a, b) a##b\nj(x, 1) j(, y) j(<, <)", "x1 y <<"),
        ("#define v(a, ...) g(a, ##__VA_ARGS__)\nv(1) v(1, 2, 3)", "g(1) g(1,2, 3)"),
        ("#if -1 < 0u || (1 ? 0 : 1 / 0)\nno\n#elif defined X || 'a' == 97\nyes\n#endif", "yes"),
        ("__BASE_FILE__ __INCLUDE_LEVEL__", "\"src/a.hlsl\" 0"),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"),
        ("#if __has_include(\"none.h\") || __has_feature(none)\nno\n#endif\n__COUNTER__ __COUNTER__", "0 1"),
    ];
    for (source, expected) in cases {
        assert_eq!(preprocess_source(&[], source), expected, "{source}");
    }
}

#[test]
fn predefined_macros_describe_the_target() {
    let names = "__SHADER_TARGET_STAGE __SHADER_TARGET_MINOR __HLSL_VERSION __HLSL_ENABLE_16_BIT __SPIRV_MINOR_VERSION__ __FLT_MAX__";
    let project = Project::new(&[("a.hlsl", names)]);
    project
        .succeed("--emit preprocessed a.hlsl -T ms_6_5")
        .assert_contains("13 5 2021 __HLSL_ENABLE_16_BIT __SPIRV_MINOR_VERSION__ 3.40282347e+38F");
    let flags = "-T cs_6_2 -HV 2018 -enable-16bit-types -spirv -fspv-target-env=vulkan1.2";
    project.succeed(&format!("--emit preprocessed a.hlsl {flags}")).assert_contains("5 2 2018 1 5 ");
}
