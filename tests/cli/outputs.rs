//! The files that a compile writes.

use super::SHADER;
use crate::common::Project;

#[test]
fn failure_preserves_existing_outputs() {
    let project =
        Project::new(&[("good.hlsl", SHADER), ("bad.hlsl", "float4 main("), ("out", "old"), ("directory/x", "")]);
    project.fail("-T ps_6_0 bad.hlsl -Fo out");
    project.fail("-T ps_6_0 good.hlsl -Fo out -Fh directory").assert_contains("cannot write 'directory'");
    project.fail("-T ps_6_0 good.hlsl -Fo out -Frs root").assert_contains("no root signature");
    assert_eq!(project.text("out"), "old");
    assert_eq!(project.list(""), ["bad.hlsl", "directory", "good.hlsl", "out"]);
}

#[cfg(unix)]
#[test]
fn pipes_and_links_are_written_through() {
    let project = Project::new(&[("a.hlsl", SHADER), ("target", "old")]);
    let expected = project.compile("-T ps_6_0 a.hlsl");
    assert_eq!(project.command("-T ps_6_0 a.hlsl -Fo /dev/stdout").output().unwrap().stdout, expected);
    std::os::unix::fs::symlink("target", project.path("link")).unwrap();
    project.succeed("-T ps_6_0 a.hlsl -Fo link");
    assert!(project.path("link").is_symlink());
    assert_eq!(project.read("target"), expected);
}

#[test]
fn c_header_contains_binary() {
    let project = Project::new(&[("a.hlsl", SHADER)]);
    let binary = project.compile("-T ps_6_0 a.hlsl -Fh a.h -Vn shader_bytes");
    let header = project.text("a.h");
    assert!(header.starts_with("const unsigned char shader_bytes[] = {"), "{header}");
    let bytes: Vec<_> = header.split("0x").skip(1).map(|rest| u8::from_str_radix(&rest[..2], 16).unwrap()).collect();
    assert_eq!(bytes, binary);
    for name in ["a.b", "1st", "''"] {
        project.fail(&format!("-T ps_6_0 a.hlsl -Fh a.h -Vn {name}")).assert_contains("not a valid C identifier");
    }
}

#[test]
fn without_an_output_file_the_listing_is_printed() {
    let project = Project::new(&[("a.hlsl", SHADER)]);
    for (flags, instruction) in [("", "@dx.op.storeOutput"), ("-spirv", "OpEntryPoint")] {
        let listing = project.succeed(&format!("-T ps_6_0 a.hlsl {flags}")).assert_contains(instruction).stdout.clone();
        project.compile(&format!("-T ps_6_0 a.hlsl {flags} -Fc listing"));
        assert_eq!(project.text("listing"), listing);
    }
    project.succeed("-dumpbin compiled").assert_contains("OpEntryPoint");
}

#[test]
fn root_signatures_come_from_macros_and_attributes() {
    let source =
        format!("#define ROOT \"CBV(b0),\" \"UAV(u1)\"\n#ifdef ATTRIBUTE\n[RootSignature(ROOT)]\n#endif\n{SHADER}");
    let project = Project::new(&[("a.hlsl", &source)]);
    let alone = project.compile("-T rootsig_1_1 -E ROOT a.hlsl");
    for flags in ["-D ATTRIBUTE", "-rootsig-define ROOT"] {
        project.compile(&format!("-T ps_6_0 a.hlsl {flags} -Frs root"));
        assert_eq!(project.read("root"), alone);
    }
    assert_ne!(project.compile("-T rootsig_1_0 -E ROOT a.hlsl"), alone);
    project.fail("-T rootsig_1_1 -E OTHER a.hlsl -Fo root").assert_contains("OTHER");
}

#[test]
fn debug_directory_uses_name_from_container() {
    let project = Project::new(&[("a.hlsl", SHADER)]);
    let container = project.compile("-T ps_6_0 a.hlsl -Zi -Fd symbols/");
    let [name] = &project.list("symbols")[..] else { panic!() };
    assert!(name.ends_with(".pdb") && container.windows(name.len()).any(|window| window == name.as_bytes()));
    project.fail("-T ps_6_0 a.hlsl -Fd a.pdb").assert_contains("-Zi");
}

#[test]
fn depfile_escapes_special_characters() {
    let source = format!("#include \"my #1 $file.h\"\n{SHADER}");
    let project = Project::new(&[("a.hlsl", &source), ("my #1 $file.h", "")]);
    let rule = "out\\ put.dxil: a.hlsl \\\n  my\\ \\#1\\ $$file.h\n";
    assert_eq!(project.succeed("-T ps_6_0 a.hlsl -Fo 'out put.dxil' -M").stdout, rule);
    assert!(!project.path("out put.dxil").exists());
    project.succeed("-T ps_6_0 a.hlsl -Fo 'out put.dxil' -MD");
    assert_eq!(project.text("out put.d"), rule);
    assert!(project.path("out put.dxil").exists());
}

#[test]
fn depfile_lists_response_files_and_private_data() {
    let project = Project::new(&[("a.hlsl", SHADER), ("a.rsp", "-T ps_6_0"), ("data", "")]);
    let depfile = project.succeed("@a.rsp a.hlsl -setprivate data -Fo out -M").stdout;
    assert_eq!(depfile, "out: a.hlsl \\\n  a.rsp \\\n  data\n");
}

#[test]
fn preprocessed_text_compiles_to_the_same_bytes() {
    let source =
        "#include \"b.h\"\nfloat4x2 m;\nfloat2 main(float4 c : C) : SV_Target { return mul(c, m) * -NEGATE(1); }";
    let project = Project::new(&[("a.hlsl", source), ("b.h", "#pragma pack_matrix(row_major)\n#define NEGATE(x) -x")]);
    project.succeed("-P a.hlsl");
    project.succeed("-P a.hlsl -Fi second.i");
    project.succeed("-P third.i a.hlsl");
    assert_eq!([project.text("second.i"), project.text("third.i")], [project.text("a.i"), project.text("a.i")]);
    assert_eq!(project.compile("-T ps_6_0 a.i"), project.compile("-T ps_6_0 a.hlsl"));
}
