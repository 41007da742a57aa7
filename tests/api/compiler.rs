//! The library's API.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use hlslc::{Compiler, Disk, Files, MemoryFiles, Options, Profile, Severity, Source, Stage, Target};

use crate::common::Project;
use crate::common::{self, parse_options};

const PAIR: &str = "#include \"common/scale.h\"
float4 vertex(float4 p : POSITION) : SV_Position { return p * SCALE; }
float4 pixel() : SV_Target { return SCALE; }";

fn create_files(header: &str) -> MemoryFiles {
    [("shaders/pair.hlsl", PAIR), ("shaders/Common/scale.h", header)].into_iter().collect()
}

fn get_pair_source() -> Source {
    Source::path("shaders/pair.hlsl")
}

fn create_all_options() -> Vec<Options> {
    let stages = [(Stage::Vertex, "vertex"), (Stage::Pixel, "pixel")];
    let both = |(stage, entry)| {
        [Target::Dxil, Target::Spirv].map(|target| Options::new(Profile::new(stage, 0), entry, target))
    };
    stages.into_iter().flat_map(both).map(|options| Options { time_phases: true, ..options }).collect()
}

#[test]
fn parse_is_shared_only_if_queried_macros_are_equal() {
    for (header, expected_parses) in [("#define SCALE 2", 2), ("#define SCALE (__SHADER_TARGET_STAGE + 2)", 4)] {
        let (compiler, all) = (Compiler::with_files(create_files(header)), create_all_options());
        let mut parses = 0;
        for (output, options) in compiler.compile_all(get_pair_source(), &all).into_iter().map(Result::unwrap).zip(&all)
        {
            common::validate_module(&output.code, options).unwrap();
            assert_eq!(output.code, compiler.compile(get_pair_source(), options).unwrap().code);
            assert_eq!(output.files, ["shaders/pair.hlsl", "shaders/Common/scale.h"].map(Path::new));
            parses += output.phases.iter().filter(|phase| phase.0 == "parse").count();
        }
        assert_eq!(parses, expected_parses);
    }
}

#[test]
fn modified_file_invalidates_cache() {
    let project = Project::new(&[("shaders/pair.hlsl", PAIR)]);
    let (compiler, options) =
        (Compiler::with_files(Disk::with_root(project.path(""))), parse_options("-T ps_6_0 -E pixel"));
    let error = compiler.compile(get_pair_source(), &options).unwrap_err();
    assert_eq!(error.missing_files, [Path::new("shaders/common/scale.h")]);
    for header in ["#define SCALE 1", "#define SCALE 2", "#define SCALE 1"] {
        project.write("shaders/common/scale.h", header);
        let fresh = Compiler::with_files(create_files(header)).compile(get_pair_source(), &options).unwrap();
        assert_eq!(compiler.compile(get_pair_source(), &options).unwrap().code, fresh.code);
    }
}

struct CountingFiles(MemoryFiles, AtomicUsize);

impl Files for CountingFiles {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.read(path)
    }
}

#[test]
fn threads_with_small_stacks_share_a_session() {
    let header = format!("#define SCALE {}1{}", "(".repeat(200), ")".repeat(200));
    let files = CountingFiles(
        [("shaders/pair.hlsl", PAIR), ("shaders/common/scale.h", &header)].into_iter().collect(),
        0.into(),
    );
    let (compiler, options) = (Compiler::new(), parse_options("-T ps_6_0 -E pixel"));
    let session = compiler.session_with_files(&files);
    let codes = std::thread::scope(|scope| {
        let compile = || session.compile(get_pair_source(), &options).unwrap().code;
        let threads =
            [(); 4].map(|()| std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, compile).unwrap());
        threads.map(|thread| thread.join().unwrap())
    });
    assert!(codes.iter().all(|code| *code == codes[0]));
    assert_eq!(files.1.load(Ordering::Relaxed), 2);
}

#[test]
fn diagnostics_have_structured_locations() {
    let compiler = Compiler::with_files(create_files("#warning careful\n#define SCALE missing"));
    let error = compiler.compile(get_pair_source(), &parse_options("-T ps_6_0 -E pixel")).unwrap_err();
    assert_eq!((error.diagnostics[0].severity, error.diagnostics[0].warning), (Severity::Warning, Some("#warnings")));
    let first = error.get_first_error().unwrap();
    let (location, in_macro) = (first.location.as_ref().unwrap(), first.notes[0].location.as_ref().unwrap());
    assert_eq!((location.file.as_str(), location.line, location.column), ("shaders/pair.hlsl", 2, 63));
    assert_eq!((in_macro.file.as_str(), in_macro.line), ("shaders/Common/scale.h", 2));
    assert_eq!(error.files.len(), 2);
}

#[test]
fn compiler_is_usable_after_panic() {
    struct PanickingFiles;
    impl Files for PanickingFiles {
        fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
            panic!("the archive is closed")
        }
    }
    let (compiler, options) = (Compiler::with_files(PanickingFiles), parse_options("-T ps_6_0"));
    assert!(compiler.compile(get_pair_source(), &options).unwrap_err().to_string().contains("the archive is closed"));
    compiler.compile(Source::text("a.hlsl", "float main() : SV_Target { return 0; }"), &options).unwrap();
}
