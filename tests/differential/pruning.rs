//! A reused compiler prunes declarations. Its results must equal those of a fresh compiler.

use hlslc::{Compiler, Options, Source};

const DECLARATIONS: &str = r#"
struct Base { float weight; float scaled(float x) { return x * weight; } float spare() { return helper(); } float helper() { return 2; } };
struct Derived : Base { float operator[](uint i) { return scaled(i); } };
struct Unused { int a; } instance;
namespace space { static const float bias = 3, other = 4; float twice(float x) { return 2 * x; } int twice(int x) { return x; } }
template<typename T> T square(T x) { return x * x; }
static const float table[] = { 1, 2, 3 };
float later(float x);
float later(float x) { return x + table[(uint)x]; }
Texture2D spare_texture;
float4 spare_read() { return spare_texture[uint2(0, 0)]; }
float2 truncating(float4 x) { return x; }
void quiet() {}
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors() { return (Factors)2; }
"#;

const PIXEL: &str = "float main(float x : X) : SV_Target { Derived d; d.weight = x; return square(d[2]) + space::twice(space::other) + later(x); }";
const PAYLOAD: &str = "struct [raypayload] Unreferenced { float distance : read(caller) : write(miss); };";
const HULL: &str = r#"[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
    [patchconstantfunc("factors")] float main() : X { return 1; }"#;

/// The code and the warnings, or the errors.
fn compile_job(compiler: &Compiler, before: &str, after: &str, flags: &str) -> Result<(Vec<u8>, Vec<String>), String> {
    let filler: String = (0..300).map(|n| format!("float filler{n}(float x) {{ return x + {n}; }}\n")).collect();
    let source = Source::text("shader.hlsl", format!("{before}\n{DECLARATIONS}{filler}{after}"));
    let output =
        compiler.compile(source, &Options::parse(flags.split(' ')).unwrap()).map_err(|error| error.to_string())?;
    Ok((output.code, output.warnings.into_iter().map(|warning| warning.message).collect()))
}

#[test]
fn reused_compiler_matches_fresh_compiler() {
    let warm = Compiler::new();
    let jobs = [
        ("", PIXEL, "-T ps_6_0 -Wno-conversion", Some(0)),
        ("", PIXEL, "-T ps_6_0", Some(1)),
        ("", PIXEL, "-T ps_6_0 -spirv", Some(1)),
        ("", PIXEL, "-T ps_6_0 -spirv --emit reflection", Some(1)),
        ("", HULL, "-T hs_6_0", Some(1)),
        ("", "", "-T vs_6_0 -E quiet", Some(1)),
        (PAYLOAD, "[shader(\"raygeneration\")] void generate() {}", "-T lib_6_7", Some(1)),
        ("", "", "-T lib_6_3 -default-linkage external", Some(1)),
        ("", "float main() : SV_Target { return filer7(1); }", "-T ps_6_0", None),
        ("", "float filler7(float x) { return 0; } void main() {}", "-T vs_6_0", None),
        ("#define helper() missing()\n#define missing() 1 +", PIXEL, "-T ps_6_0", None),
        ("int filler7;", PIXEL, "-T ps_6_0", None),
    ];
    for (before, after, flags, warnings) in jobs {
        let fresh = compile_job(&Compiler::new(), before, after, flags);
        assert_eq!(fresh.as_ref().ok().map(|(_, actual)| actual.len()), warnings, "{flags}: {fresh:?}");
        for _ in 0..3 {
            assert_eq!(compile_job(&warm, before, after, flags), fresh, "{before} {after} {flags}");
        }
    }
}
