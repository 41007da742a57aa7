//! Generates a project of headers, sources and jobs whose declarations interact through macros, pragmas and templates.

use fastrand::Rng;

const HEADER_COUNT: usize = 4;
const SOURCE_COUNT: usize = 4;
const JOB_COUNT: usize = 24;

pub struct RandomProject {
    pub files: Vec<(String, String)>,
    /// The source and the flags of each job.
    pub jobs: Vec<(String, String)>,
}

/// A group of declarations. `#` is replaced by a number that makes its names unique.
struct Feature {
    /// Stored in a header.
    declarations: &'static str,
    /// An expression that references the declarations.
    usage: &'static str,
    /// Text that changes the meaning or the validity of the declarations when a source has it before the header.
    prefixes: &'static [&'static str],
    /// The same, after the header.
    suffixes: &'static [&'static str],
}

const FEATURES: &[Feature] = &[
    Feature {
        declarations: "float scale#(REAL x) { return x * #; } float twice#(float x) { return scale#(x) * 2; }",
        usage: "twice#(x)",
        prefixes: &["int scale#;", "float scale#(int x) { return 7; }"],
        suffixes: &["float twice#(float x) { return 0; }", "float twice#(int x) { return 1; }"],
    },
    Feature {
        declarations: "float2 narrow#(VECTOR v) { return v; }",
        usage: "narrow#(x).y",
        prefixes: &["#pragma dxc diagnostic ignored \"-Wconversion\"", "#pragma dxc diagnostic error \"-Wconversion\""],
        suffixes: &[],
    },
    Feature {
        declarations: "float2 quiet#(float4 v) {\n#if MODE == 1\n#pragma dxc diagnostic push\n\
            #pragma dxc diagnostic ignored \"-Wconversion\"\n#endif\nreturn v;\n\
            #if MODE == 1\n#pragma dxc diagnostic pop\n#endif\n}",
        usage: "quiet#(x).x",
        prefixes: &[],
        suffixes: &[],
    },
    Feature {
        declarations: "template <typename T> struct Box# { T value; }; int open#() { Box#<int> box = {1}; return box.value; }",
        usage: "open#()",
        prefixes: &[],
        suffixes: &[
            "template <> struct Box#<int> { float other; };",
            "template <> struct Box#<uint> { float other; };",
        ],
    },
    Feature {
        declarations: "template <typename T> struct Rank# { static const int value = 1; };\n\
            int early#() { return Rank#<int[2]>::value; }",
        usage: "Rank#<int[2]>::value",
        prefixes: &[],
        suffixes: &["template <typename T> struct Rank#<T[2]> { static const int value = 2; };"],
    },
    Feature {
        declarations: "template <typename T> float2 shrink#(T v) { return v; } float2 call#(VECTOR v) { return shrink#(v); }",
        usage: "shrink#(float2(x, 1)).x",
        prefixes: &[],
        suffixes: &["template <> float2 shrink#<float4>(float4 v) { return v.zw; }"],
    },
    Feature {
        declarations: "struct Tag# { int a; }; template <typename T> int visit#(T t) { return handle#(t); }\n\
            #if MODE < 2\nint handle#(Tag# t) { return t.a; }\n#endif\nint drive#() { Tag# t = {3}; return visit#(t); }",
        usage: "drive#()",
        prefixes: &[],
        suffixes: &["int handle#(Tag# t) { return 9; }"],
    },
    Feature {
        declarations: "float2 fallback#(float2 v = (VECTOR)1) { return v; } float2 omit#() { return fallback#(); }",
        usage: "fallback#(x).x",
        prefixes: &[],
        suffixes: &[],
    },
    Feature {
        declarations: "namespace space# { static const float bias# = 3, other# = 4; }\n\
            static const float bias# = 5; float biased#() { return bias#; }",
        usage: "space#::other#",
        prefixes: &["namespace space# {} using namespace space#;"],
        suffixes: &["using namespace space#;"],
    },
    Feature {
        declarations: "struct Shape# { REAL size; float area#() { return size * side#(); } float side#() { return size; }\n\
            float2 corner#(VECTOR v) { return v; } float operator[](uint i) { return i; } };",
        usage: "((Shape#)x).area#() + ((Shape#)x)[1]",
        prefixes: &["typedef int Shape#;"],
        suffixes: &["struct Derived# : Shape# { int extra; };"],
    },
    Feature {
        declarations: "RWStructuredBuffer<uint> log#; uint count#() { log#[0] = 1; return 2; }\n\
            #if MODE == 1\nstatic const uint counted# = count#();\n#endif",
        usage: "count#()",
        prefixes: &[],
        suffixes: &[],
    },
    Feature {
        declarations: "float next#() { static float total = #; return total++; } static const float table#[] = { 1, MODE, 3 };",
        usage: "next#() + table#[(uint)x]",
        prefixes: &[],
        suffixes: &[],
    },
    Feature {
        declarations: "typedef float2x3 Matrix#; cbuffer Block# { Matrix# transform#; REAL gain#; };\n\
            float2 gained#() { return (VECTOR)gain#; }",
        usage: "transform#[1][2]",
        prefixes: &["#pragma pack_matrix(row_major)"],
        suffixes: &[],
    },
    Feature {
        declarations: "enum Kind# { First#, Second# = MODE + 1 }; int pick#() { int values[Second#]; values[0] = 1; return 4 / (Second# - 2); }",
        usage: "Second#",
        prefixes: &["static const int First# = 0;"],
        suffixes: &[],
    },
    Feature {
        declarations: "struct Outer# { typedef int inner#; }; struct Other# { static const int inner# = 4; };",
        usage: "(Other#::inner#) - 1",
        prefixes: &[],
        suffixes: &[],
    },
    Feature {
        declarations: "float later#(float x);\n#if MODE != 2\nfloat later#(float x) { return x + 1; }\n#endif",
        usage: "later#(x)",
        prefixes: &[],
        suffixes: &["float later#(float x) { return 2; }"],
    },
    Feature {
        declarations: "#ifndef GAIN#\n#define GAIN#(v) ((v) * (MODE + __LINE__))\n#endif\n#undef OFFSET\n#define OFFSET # \n\
            float amplify#(float x) { return GAIN#(x) + OFFSET; }",
        usage: "amplify#(x) + OFFSET",
        prefixes: &[
            "#define GAIN#(v) (v)",
            "#define GAIN#(v)   (v)",
            "#define GAIN#(v) float2(v, v)",
            "#define OFFSET 0",
        ],
        suffixes: &["#define OFFSET 1"],
    },
    Feature {
        declarations: "#if defined(__spirv__) || __has_include(\"absent.h\")\n#define SIGN# -1\n#else\n\
            #define SIGN# __SHADER_TARGET_MINOR\n#endif\nstatic const int shadowed# = SIGN#;",
        usage: "shadowed#",
        prefixes: &["#define shadowed# renamed#", "#include \"padding.h\""],
        suffixes: &["#undef SIGN#"],
    },
    Feature {
        declarations: "#pragma push_macro(\"MODE\")\n#undef MODE\n#pragma pop_macro(\"MODE\")\nstatic const int serial# = __COUNTER__;",
        usage: "serial# + __COUNTER__",
        prefixes: &["static const int first# = __COUNTER__;"],
        suffixes: &[],
    },
];

const FLAGS: &[&[&str]] = &[
    &["-T ps_6_0", "-T ps_6_0", "-T ps_6_2 -E second", "-T lib_6_3"],
    &["", "", "-spirv"],
    &["", "", "", "", "", "-WX", "-Wno-conversion", "-Zpr", "-Od", "-Zi", "--emit reflection", "-Od --emit reflection"],
    &["-D MODE=0", "-D MODE=0", "-D MODE=1", "-D MODE=2"],
    &["-D VECTOR=float2", "-D VECTOR=float2", "-D VECTOR=float4"],
    &["-D REAL=float", "-D REAL=float", "-D REAL=int"],
    &["", "-D UNREAD=1", "-D UNREAD=2"],
];

/// Replaces each `#` in `text` by `number`, except where it starts a directive.
fn instantiate_text(text: &str, number: usize) -> String {
    let mut result = String::new();
    for line in text.lines() {
        let (directive_prefix, rest) = line.split_at(usize::from(line.starts_with('#')));
        result += &format!("{directive_prefix}{}\n", rest.replace('#', &number.to_string()));
    }
    result
}

pub fn generate_project(seed: u64) -> RandomProject {
    let mut rng = Rng::with_seed(seed);
    // Work is shared only for headers and translation units of a minimum size.
    let padding = format!("#pragma once\nstatic const int padding[] = {{ {} }};\n", "0, ".repeat(1000));
    let mut files = vec![("padding.h".to_owned(), padding)];
    let mut headers = Vec::new();
    for header_index in 0..HEADER_COUNT {
        let mut text = format!("#include \"padding.h\"\n#define PADDING{header_index} {}\n", "0 ".repeat(200));
        let mut features = Vec::new();
        for feature_index in 0..rng.usize(1..4) {
            let feature = &FEATURES[rng.usize(..FEATURES.len())];
            let number = header_index * 10 + feature_index + 1;
            text += &instantiate_text(feature.declarations, number);
            features.push((feature, number));
        }
        files.push((format!("header{header_index}.h"), text));
        headers.push((header_index, features));
    }
    for source_index in 0..SOURCE_COUNT {
        rng.shuffle(&mut headers);
        let included_count = rng.usize(2..=HEADER_COUNT);
        files.push((format!("source{source_index}.hlsl"), generate_source(&mut rng, &headers[..included_count])));
    }
    let mut jobs = Vec::new();
    for _ in 0..JOB_COUNT {
        let flags: Vec<_> = FLAGS.iter().map(|choices| choices[rng.usize(..choices.len())]).collect();
        jobs.push((format!("source{}.hlsl", rng.usize(..SOURCE_COUNT)), flags.join(" ")));
    }
    RandomProject { files, jobs }
}

fn generate_source(rng: &mut Rng, headers: &[(usize, Vec<(&Feature, usize)>)]) -> String {
    let mut text = String::new();
    let mut sums = ["x".to_owned(), "1".to_owned()];
    for (header_index, features) in headers {
        let mut suffix = String::new();
        for &(feature, number) in features {
            for (choices, destination) in [(feature.prefixes, &mut text), (feature.suffixes, &mut suffix)] {
                if let Some(choice) = rng.choice(choices)
                    && rng.u8(..5) == 0
                {
                    *destination += &instantiate_text(choice, number);
                }
            }
            if let Some(sum) = sums.get_mut(rng.usize(..5)) {
                *sum += &format!(" + {}", instantiate_text(feature.usage, number));
            }
        }
        text += &format!("#include \"header{header_index}.h\"\n{suffix}");
    }
    for (name, sum) in ["main", "second"].iter().zip(sums) {
        text += &format!("[shader(\"pixel\")] float {name}(float x : X) : SV_Target {{ return {sum}; }}\n");
    }
    text
}
