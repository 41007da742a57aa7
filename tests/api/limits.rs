//! Input that exceeds a limit gets an error at a source line, even on a thread with a small stack, and long input compiles.

use crate::common::{expect_error, try_compile};

const FLAGS: &str = "-T cs_6_0";

fn format_kernel(declarations: &str, body: &str) -> String {
    format!(
        "RWBuffer<int> data;\n{declarations}\n[numthreads(1, 1, 1)] void main() {{ int x = data[0]; {body} data[0] = x; }}"
    )
}

/// Repeats `text` for each index below `count`, replacing `$` with the index and `@` with the next index.
fn repeat_numbered(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('$', &n.to_string()).replace('@', &(n + 1).to_string()) + "\n").collect()
}

fn run_with_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn exceeded_limits_are_errors_with_locations() {
    let repeat = |text: &str| text.repeat(20_000);
    let cases = [
        ("bracket nesting", format_kernel("", &format!("x = {}x{};", repeat("("), repeat(")")))),
        ("bracket nesting", format_kernel("", &format!("{}{}", repeat("{"), repeat("}")))),
        ("nesting depth exceeds", format_kernel("", &format!("x = x{};", repeat(" + x")))),
        ("nesting depth exceeds", format_kernel("", &format!("x = {}x;", repeat("- ")))),
        ("nesting depth exceeds", format_kernel("", &format!("x = {}x;", repeat("x ? x : ")))),
        ("nesting depth exceeds", format_kernel("", &format!("x = x{};", repeat(".x")))),
        ("nesting depth exceeds", format_kernel("", &format!("{}x++;", repeat("if (x) ")))),
        ("nesting depth exceeds", format_kernel("", &format!("x = a{};", repeat("::a")))),
        ("type nesting depth", format_kernel(&format!("static int a{};", repeat("[1]")), "")),
        (
            "type nesting depth",
            format_kernel(&format!("struct S0 {{ int a; }};{}", repeat_numbered(300, "struct S@ { S$ a; };")), ""),
        ),
        (
            "scalars",
            format_kernel(&format!("struct S0 {{ int a; }};{}", repeat_numbered(40, "struct S@ { S$ a, b; };")), ""),
        ),
        (
            "type nesting depth",
            format_kernel(
                &format!(
                    "template <class A> struct P {{}}; typedef int T0;{}",
                    repeat_numbered(300, "typedef P<T$> T@;")
                ),
                "",
            ),
        ),
        (
            "operations",
            format_kernel(
                &format!(
                    "int f0() {{ return 1; }}{}",
                    repeat_numbered(60, "int f@(int a = f$() + f$()) { return a; }")
                ),
                "x = f60();",
            ),
        ),
        ("scalars", format_kernel("struct Empty {};", "Empty a[100000][100000];")),
        ("scalars", format_kernel("", "int a[4000][4000] = (int[4000][4000])0;")),
        ("depth", format_kernel("template <int N> struct A { static const int v = A<N + 1>::v; };", "x = A<0>::v;")),
        ("depth", format_kernel("template <int N> int f() { return f<N + 1>(); }", "x = f<0>();")),
        (
            "number of template instantiations",
            format_kernel("template <int N> int f() { return f<N * 2>() + f<N * 2 + 1>(); }", "x = f<1>();"),
        ),
        (
            "limit of 500000 instructions",
            format_kernel(&format!("void f0() {{}}{}", repeat_numbered(50, "void f@() { f$(); f$(); }")), "f50();"),
        ),
        ("depth", format_kernel("int f(int a = f()) { return a; }", "x = f();")),
        (
            "depth",
            format_kernel(
                &format!("int f0() {{ return 1; }}{}", repeat_numbered(1100, "int f@() { return f$(); }")),
                "x = f1100();",
            ),
        ),
    ];
    run_with_small_stack(move || {
        for (index, (expected, source)) in cases.iter().enumerate() {
            let first = expect_error(source, FLAGS).diagnostics.remove(0);
            assert!(first.message.contains(expected) && first.location.is_some(), "case {index}: {}", first.message);
        }
    });
}

#[test]
fn error_count_is_limited_to_twenty() {
    assert_eq!(expect_error(&format_kernel("", &repeat_numbered(100, "x = missing$;")), FLAGS).diagnostics.len(), 20);
}

#[test]
fn long_programs_compile() {
    let cases = [
        format_kernel("", &format!("x = x{};", " * 3 + x".repeat(2_000))),
        format_kernel("", &format!("int a0 = x; {} x = a5000;", repeat_numbered(5_000, "int a@ = a$ * x + $;"))),
        format_kernel("", &format!("{} x = 0;", repeat_numbered(2_000, "if (x == $) data[$] = 1; else"))),
        format_kernel("", &format!("switch (x) {{ {} }}", repeat_numbered(2_000, "case $: x = data[$]; break;"))),
        format_kernel(&repeat_numbered(500, "struct S$ { int a; }; int f(S$ s) { return $; }"), "x = f((S499)x);"),
        format_kernel(&format!("static const int table[] = {{ {} }};", repeat_numbered(20_000, "$,")), "x = table[x];"),
        format_kernel(&format!("cbuffer C {{ {} }}", repeat_numbered(4_000, "int m$;")), "x = m3999;"),
        // A constant condition disables one of the two calls at each level.
        format_kernel(
            &format!(
                "int f0(bool b) {{ return data[1]; }}{}",
                repeat_numbered(50, "int f@(bool b) { if (b) return f$(!b) + 1; return f$(!b) * 3; }")
            ),
            "x = f50(true);",
        ),
    ];
    run_with_small_stack(move || {
        for (index, source) in cases.iter().enumerate() {
            for target in ["", "-spirv"] {
                let result = try_compile(source, &format!("{FLAGS} {target}"));
                assert!(
                    result.is_ok(),
                    "case {index} {target}: {:?}",
                    result.err().map(|error| error.diagnostics[0].message.clone())
                );
            }
        }
    });
}
