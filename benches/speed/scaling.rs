//! Generates shaders that each scale in one dimension. Compile time is expected to be linear in the input size.

use crate::{generate_lines, measure_min_time, to_milliseconds};
use hlslc::{Compiler, Options, Source};

/// A case's name, its full size, and a generator of the declarations and the body of `main` for a given size.
type ScalingCase = (&'static str, usize, fn(usize) -> (String, String));

fn generate_body(count: usize, line: impl Fn(usize) -> String) -> (String, String) {
    (String::new(), generate_lines(count, line))
}

/// Declares the struct `S` with `count` members, followed by `declarations`. `main` runs `body` on a local `s` of that
/// type and stores every member.
fn generate_struct_case(count: usize, declarations: &str, body: &str) -> (String, String) {
    let members = generate_lines(count, |i| format!("uint m{i};"));
    let stores = generate_lines(count, |i| format!("data[{i}] = s.m{i};"));
    (format!("struct S {{ {members} }};\n{declarations}"), format!("S s = (S)x; {body} {stores}"))
}

/// Like `generate_struct_case`, with `count` functions whose signature and body `define` returns, each called once.
fn generate_call_case(count: usize, arguments: &str, define: impl Fn(usize) -> String) -> (String, String) {
    let functions = generate_lines(count, |i| format!("void f{i}{}", define(i)));
    generate_struct_case(count, &functions, &generate_lines(count, |i| format!("f{i}({arguments});")))
}

const CASES: [ScalingCase; 21] = [
    ("statements", 40_000, |n| generate_body(n, |i| format!("x = x * y + {i};"))),
    ("locals", 20_000, |n| generate_body(n, |i| format!("uint v{i} = x ^ {i}; x += v{i} * y;"))),
    ("branches", 5_000, |n| generate_body(n, |i| format!("if (x > {i}) {{ data[{i}] = x; x += y; }}"))),
    ("else-ifs", 5_000, |n| {
        generate_body(n, |i| format!("{}if (y == {i}) data[{i}] = x++;", if i > 0 { "else " } else { "" }))
    }),
    ("early returns", 900, |n| {
        let returns = generate_lines(n, |i| format!("if (data[{i}] == x) return x + {i};"));
        (format!("uint find(uint x) {{ {returns} return 0; }}"), "x = find(x);".into())
    }),
    ("functions", 10_000, |n| {
        (
            generate_lines(n, |i| format!("uint f{i}(uint a, uint b) {{ return a * b + {i}; }}")),
            generate_lines(n, |i| format!("x = f{i}(x, y);")),
        )
    }),
    ("switch cases", 10_000, |n| {
        (String::new(), format!("switch (y) {{ {} }}", generate_lines(n, |i| format!("case {i}: x *= {i}; break;"))))
    }),
    ("overloads", 2_000, |n| {
        let overload = |i| format!("struct S{i} {{ uint a; }}; uint f(S{i} s) {{ return s.a * {i}; }}");
        (generate_lines(n, overload), generate_lines(n, |i| format!("x += f((S{i})x);")))
    }),
    ("macros", 50_000, |n| {
        (
            generate_lines(n, |i| format!("#define M{i}(a) (a + {i})")),
            generate_lines(n / 10, |i| format!("x = M{i}(x) * y;")),
        )
    }),
    ("table", 60_000, |n| {
        (
            format!("static const uint table[] = {{ {} }};", generate_lines(n, |i| format!("{i},"))),
            "x = table[y];".into(),
        )
    }),
    ("unrolled array", 1_000, |n| {
        let each = format!("[unroll] for (uint i = 0; i < {n}; i++)");
        (String::new(), format!("uint a[{n}]; {each} a[i] = x * i + y; {each} x = x * y + a[{n} - 1 - i];"))
    }),
    ("members", 4_000, |n| {
        let members = generate_lines(n, |i| format!("uint m{i};"));
        (
            format!("struct S {{ {members} }}; ConstantBuffer<S> s;"),
            generate_lines(n, |i| format!("x = x * y + s.m{i};")),
        )
    }),
    ("resources", 4_000, |n| {
        (generate_lines(n, |i| format!("Buffer<uint> b{i};")), generate_lines(n, |i| format!("x += b{i}[x];")))
    }),
    ("inout calls", 6_000, |n| generate_call_case(n, "s", |i| format!("(inout S s) {{ s.m{i} += data[{i}]; }}"))),
    ("inout loops", 6_000, |n| {
        generate_call_case(n, "s", |i| format!("(inout S s) {{ while (s.m{i} < data[{i}]) s.m{i} *= 3; }}"))
    }),
    // The arguments overlap, so each call copies every member. This case is quadratic.
    ("inout copies", 1_000, |n| {
        generate_call_case(n, "s, s.m0", |i| format!("(inout S s, inout uint a) {{ s.m{i} += a + data[{i}]; }}"))
    }),
    ("return members", 6_000, |n| {
        let returns = generate_lines(n, |i| format!("if (data[{i}] == 0) return; s.m{i} = data[{i}];"));
        generate_struct_case(n, &format!("void f(inout S s) {{ {returns} }}"), "f(s);")
    }),
    ("case locals", 6_000, |n| {
        let locals = generate_lines(n, |i| format!("uint v{i} = x;"));
        let cases = generate_lines(n, |i| format!("case {i}: v{i} = data[{i}]; break;"));
        let stores = generate_lines(n, |i| format!("data[{i}] = v{i};"));
        (String::new(), format!("{locals} switch (y) {{ {cases} }} {stores}"))
    }),
    ("return statics", 6_000, |n| {
        let statics = generate_lines(n, |i| format!("static uint v{i};"));
        let returns = generate_lines(n, |i| format!("if (data[{i}] == 0) return; v{i} = data[{i}];"));
        let stores = generate_lines(n, |i| format!("data[{i}] = v{i};"));
        (format!("{statics} void f() {{ {returns} }}"), format!("f(); {stores}"))
    }),
    ("unrolled breaks", 2_000, |n| {
        let header = format!("[unroll] for (uint i = 0; i < {n}; i++)");
        let fill = format!("{header} {{ if (data[i] == x) break; a[i] = data[i]; }}");
        (String::new(), format!("uint a[{n}] = (uint[{n}])0; {fill} {header} x = x * y + a[i];"))
    }),
    ("using directives", 10_000, |n| {
        let namespace = |i| format!("namespace n{i} {{ static const uint v{i} = {i}; }} using namespace n{i};");
        (generate_lines(n, namespace), generate_lines(n, |i| format!("x = x * y + v{i};")))
    }),
];

pub fn run_benchmark(filter: &str) {
    println!("{:16}{:>8}{:>24}{:>24}", "", "size", "DXIL: ms, × a tenth", "SPIR-V: ms, × a tenth");
    for (name, size, generate) in CASES.into_iter().filter(|case| case.0.contains(filter)) {
        print!("{name:16}{size:8}");
        for flag in ["", "-spirv"] {
            let options = Options::parse(["-T", "cs_6_0", flag]).unwrap();
            let [tenth, full] = [size / 10, size].map(|size| {
                let (declarations, body) = generate(size);
                let text = format!(
                    "RWStructuredBuffer<uint> data;\n{declarations}
                    [numthreads(1, 1, 1)] void main() {{ uint x = data[0], y = data[1];\n{body} data[0] = x; }}"
                );
                let compile = || Compiler::new().compile(Source::text("large.hlsl", &*text), &options);
                to_milliseconds(measure_min_time(3, || {
                    drop(compile().unwrap_or_else(|error| panic!("{name}: {error}")))
                }))
            });
            print!("{full:17.1}{:7.1}", full / tenth);
        }
        println!();
    }
}
