//! Debug information, as DXC's library reads it.

use super::read_part_words;
use crate::common::{compile, parse_job_flags, read_shaders, read_with_dxc};

const SOURCE: &str = "RWBuffer<float> data;
float square(float side) {
    return side * side;
}
[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {
    float2 pair = float2(data[id], data[id + 1]) * 3;
    data[id] = square(pair.x) + pair.y;
}
";

#[test]
fn pdb_contains_source() {
    let output = compile(SOURCE, "-T cs_6_0 -Zi -Fd symbols/").output;
    let (pdb, name) = (output.parts.debug.unwrap(), output.parts.debug_name.unwrap());
    assert!(read_with_dxc(&pdb).contains(&format!("test.hlsl: {SOURCE}")));
    let hash: String = output.parts.hash.unwrap()[4..].iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(name, format!("{hash}.pdb"));
    let inner = hlslc_container::pdb::read_container(&pdb).unwrap();
    assert_eq!(read_part_words(&inner, b"HASH"), read_part_words(&output.code, b"HASH"));
}

#[test]
fn the_hash_covers_the_source_only_on_request() {
    let hash = |source: &str, flags| read_part_words(&compile(source, flags).output.code, b"HASH");
    let commented = format!("// A comment.\n{SOURCE}");
    assert_eq!(hash(SOURCE, "-T cs_6_0 -Zi"), hash(&commented, "-T cs_6_0 -Zi"));
    assert_ne!(hash(SOURCE, "-T cs_6_0 -Zi -Zss"), hash(&commented, "-T cs_6_0 -Zi -Zss"));
}

#[test]
fn debug_info_does_not_affect_code() {
    for (name, source) in read_shaders("shaders") {
        for flags in parse_job_flags(&source).filter(|flags| !flags.contains("-spirv")) {
            let code =
                |extra| read_part_words(&compile(&source, &format!("{flags} -I shaders {extra}")).output.code, b"DXIL");
            assert!(code("") == code("-Zi"), "{name} with {flags}");
        }
    }
}

#[test]
fn inlined_instruction_has_inlined_at_chain() {
    let source = "float inner(float x) { return sin(x); }
        float outer(float x) { return inner(x); }
        float main(float x : X) : SV_Target { return outer(x); }";
    let text = compile(source, "-T ps_6_0 -Zi -Qembed_debug").text;
    let node_after = |line: &&str, key: &str| {
        let number: String = line.split(key).nth(1)?.chars().take_while(char::is_ascii_digit).collect();
        text.lines().find(|line| line.starts_with(&format!("!{number} = ")))
    };
    let first = node_after(&text.lines().find(|line| line.contains("Sin(value)")).unwrap(), "!dbg !");
    let chain = std::iter::successors(first, |node| node_after(node, "inlinedAt: !"));
    let lines: Vec<&str> = chain.map(|node| &node.split("line: ").nth(1).unwrap()[..1]).collect();
    assert_eq!(lines, ["1", "2", "3"]);
}
