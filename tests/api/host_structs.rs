//! Host structs, proven on the device: a Rust and a C++ program fill each field by name, and a kernel reads it back.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::common::{self, Kernel};

const TYPES: &str = "
struct Inner { float2 uv; int id; };
struct Empty {};
struct Data {
    float a; float3 b; uint type; float2 c; float weights[3]; float after; float3x3 turn; float Inner_; Empty nothing;
    row_major float2x3 wide; double precise_value; Inner inner; float z; Inner many[2]; float4 end; bool near;
};
RWStructuredBuffer<float> output;";

/// A field in HLSL, and on the host if it is spelled differently there. `$` marks a keyword's underscore in Rust, `#` in C++.
const FIELDS: [(&str, &str); 22] = [
    ("a", ""),
    ("b[0]", ""),
    ("b[2]", ""),
    ("type", "type$"),
    ("c[1]", ""),
    ("weights[0]", ""),
    ("weights[2]", ""),
    ("after", ""),
    ("turn[1][0]", "turn[0][1]"),
    ("turn[0][2]", "turn[2][0]"),
    ("turn[2][2]", ""),
    ("Inner_", ""),
    ("wide[0][2]", ""),
    ("wide[1][0]", ""),
    ("precise_value", ""),
    ("inner.uv[1]", ""),
    ("inner.id", ""),
    ("z", ""),
    ("many[0].id", ""),
    ("many[1].uv[0]", ""),
    ("end[3]", ""),
    ("near", "near#"),
];

/// How fields are reached where array elements are padded to 16 bytes.
const PADDED: &[(&str, &str)] = &[("weights[0]", "weights[0].value"), ("weights[2]", "weights[2].value")];
/// The same, where the next member is stored in the padding of the last element.
const TIGHT: &[(&str, &str)] = &[
    ("weights[0]", "weights.first[0].value"),
    ("weights[2]", "weights.last"),
    ("turn[0]", "turn.first[0]"),
    ("turn[2]", "turn.last"),
];

struct Case {
    name: String,
    source: String,
    flags: &'static str,
    respellings: &'static [(&'static str, &'static str)],
    /// The number of `Data` elements in the buffer. The last one is read.
    count: usize,
}

fn create_cases() -> Vec<Case> {
    let constant = ("ConstantBuffer<Data> input;", "input", 1);
    let structured = ("StructuredBuffer<Data> input;", "input[1]", 2);
    let pushed = ("[[vk::push_constant]] ConstantBuffer<Data> input;", "input", 1);
    let rules = [
        ("-spirv", PADDED),
        ("-fvk-use-gl-layout", PADDED),
        ("-fvk-use-dx-layout", TIGHT),
        ("-fvk-use-scalar-layout", &[]),
    ];
    let uses =
        rules.into_iter().flat_map(|(flags, respellings)| [(flags, respellings, constant), (flags, &[], structured)]);
    let uses = uses.chain([("-fvk-use-scalar-layout", &[][..], pushed)]).enumerate();
    uses.map(|(index, (flags, respellings, (declaration, value, count)))| {
        let reads: String = FIELDS
            .iter()
            .enumerate()
            .map(|(at, field)| format!("output[{at}] = float({value}.{});", field.0))
            .collect();
        let source = format!("{TYPES} {declaration} [numthreads(1, 1, 1)] void main() {{ {reads} }}");
        Case { name: format!("case{index}"), source, flags, respellings, count }
    })
    .collect()
}

/// What the field at `index` is set to. The last is the `bool`.
fn get_field_value(index: usize) -> usize {
    FIELDS.len() - index
}

impl Case {
    fn reflection(&self) -> hlslc::reflect::Reflection {
        common::compile(&self.source, &format!("-T cs_6_0 -spirv {}", self.flags)).reflection().clone()
    }

    /// Statements that fill `data`. `marks` are those of this language and of the other.
    fn assignments(&self, [mine, other]: [char; 2], cast: &str) -> String {
        let assign = |(index, &(hlsl, host)): (usize, &(&str, &str))| {
            let path = if host.is_empty() { hlsl } else { host }.replace(mine, "_").replace(other, "");
            let path = self.respellings.iter().fold(path, |path, (plain, respelled)| path.replace(plain, respelled));
            format!("data.{path} = {}{cast};\n", get_field_value(index))
        };
        FIELDS.iter().enumerate().map(assign).collect()
    }

    /// Reads back the bytes that the host program has written to the file of this case's name.
    fn check(&self, directory: &Path) {
        let bytes = fs::read(directory.join(&self.name)).unwrap().repeat(self.count);
        let results = Kernel::new(&self.source)
            .with_flags(self.flags)
            .with_buffer("input", &bytes)
            .with_zeroed_buffer::<f32>("output", FIELDS.len())
            .execute_spirv();
        let expected: Vec<_> = (0..FIELDS.len()).map(|index| get_field_value(index) as f32).collect();
        assert_eq!(results.get_values::<f32>("output"), expected, "{} {}", self.flags, self.source);
    }
}

#[track_caller]
pub fn assert_success(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
}

/// Builds and runs `main.rs` in `directory` as a crate whose only dependency is bytemuck, with warnings denied.
pub fn run_crate(directory: &Path, main: &str) {
    let manifest = "package = { name = 'host_structs', edition = '2021' }\nbin = [{ name = 'host_structs', path = 'main.rs' }]\n\
                    dependencies = { bytemuck = '1' }\nworkspace = {}";
    fs::write(directory.join("Cargo.toml"), manifest).unwrap();
    fs::write(directory.join("main.rs"), format!("#![deny(warnings, unsafe_code)]\n{main}")).unwrap();
    assert_success(
        Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--target-dir", "target"])
            .current_dir(directory),
    );
}

#[test]
fn rust_structs_match_every_layout() {
    let (directory, cases) = (tempfile::tempdir().unwrap(), create_cases());
    let (mut modules, mut body) = (String::new(), String::new());
    for case @ Case { name, .. } in &cases {
        modules += &format!("mod {name} {{\n{}}}\n", case.reflection().to_rust());
        body += &format!("let mut data = {name}::Data::default();\n{}", case.assignments(['$', '#'], " as _"));
        body += &format!("std::fs::write({name:?}, bytemuck::bytes_of(&data)).unwrap();\n");
    }
    run_crate(directory.path(), &format!("{modules}fn main() {{\n{body}}}"));
    cases.iter().for_each(|case| case.check(directory.path()));
}

#[test]
fn cpp_structs_match_every_layout() {
    let (directory, cases) = (tempfile::tempdir().unwrap(), create_cases());
    let (mut includes, mut body) = (String::from("#include <cstdio>\n"), String::new());
    for case @ Case { name, .. } in &cases {
        fs::write(directory.path().join(format!("{name}.h")), case.reflection().to_cpp(name)).unwrap();
        includes += &format!("#include \"{name}.h\"\n");
        body += &format!("{{ {name}::Data data{{}};\n{}", case.assignments(['#', '$'], ""));
        body += &format!("std::fwrite(&data, sizeof data, 1, std::fopen({name:?}, \"wb\")); }}\n");
    }
    fs::write(directory.path().join("main.cpp"), format!("{includes}int main() {{\n{body}}}")).unwrap();
    assert_success(
        Command::new("c++")
            .args(["-std=c++17", "-Wall", "-Werror", "main.cpp", "-o", "host_structs"])
            .current_dir(&directory),
    );
    assert_success(Command::new(directory.path().join("host_structs")).current_dir(&directory));
    cases.iter().for_each(|case| case.check(directory.path()));
}

#[test]
fn reserved_names_and_unaligned_packings_compile() {
    let source = "
        namespace fx { template <typename T> struct Pair { T self; T self_; }; }
        struct u32 { double wide; float narrow; };
        struct Base { uint low : 3; uint high : 5; };
        struct Self : Base { fx::Pair<int> fn; fx::Pair<float16_t> _pad0; };
        cbuffer crate { u32 tight; float follows; Self match; float3 cells[2][2]; float last; };
        cbuffer Crate { float x : packoffset(c2.y); float y : packoffset(c0); };
        RWStructuredBuffer<float> o;
        [numthreads(8, 4, 1)] void main() { o[0] = follows + match.fn.self + x; }";
    let reflection = common::compile(source, "-T cs_6_2 -enable-16bit-types").reflection().clone();
    let checks = "assert_eq!(THREAD_GROUP_SIZE, [8, 4, 1]); assert_eq!((CRATE_BINDING, CRATE_BINDING_2), (0, 1));
        assert_eq!(std::mem::offset_of!(Crate, x), 36); assert_eq!(crate_::default().match_.fn_.self__2, 0);";
    let directory = tempfile::tempdir().unwrap();
    run_crate(directory.path(), &format!("{}fn main() {{ {checks} }}", reflection.to_rust()));
    fs::write(directory.path().join("host_structs.cpp"), reflection.to_cpp("2 odd").replace("#pragma once", ""))
        .unwrap();
    assert_success(
        Command::new("c++")
            .args(["-std=c++17", "-Wall", "-Werror", "-fsyntax-only", "host_structs.cpp"])
            .current_dir(&directory),
    );
}
