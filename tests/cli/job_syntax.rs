//! The syntax of job lists and response files.

use super::SHADER;
use crate::common::Project;

/// Returns the arguments of each job in `list`, separated by `|`.
fn expand_list(list: &str) -> Vec<String> {
    let project = Project::new(&[("jobs.txt", list)]);
    let format_job = |line| {
        let arguments = hlslc_driver::split_arguments(line).unwrap();
        arguments.into_iter().map(|argument| argument.text).collect::<Vec<_>>().join("|")
    };
    project.succeed("build jobs.txt --print-jobs").stdout.lines().map(format_job).collect()
}

#[test]
fn backslash_is_a_separator_unless_it_can_be_an_escape() {
    let cases = [
        (r"-I \\host\share -I\\?\C:\x", r"-I|\\host\share|-I\\?\C:\x"),
        (r#"-I "\\host\my share" -I \\\\host\\share"#, r"-I|\\host\my share|-I|\\host\share"),
        (r"-I C:\include\ -Zi -I inc\  /Od -I last\", r"-I|C:\include\|-Zi|-I|inc\|/Od|-I|last\"),
        (r#"-I "C:\my include\" -I "b\""#, r"-I|C:\my include\|-I|b\"),
        (r"-D N={7} -Fo bin\{N}\x", r"-D|N=7|-Fo|bin\7\x"),
        (r"-I my\ include -I a\ -\ b -D X=a\ -Zi", "-I|my include|-I|a - b|-D|X=a -Zi"),
        (r#"-D X=\{1,2\} -D Y=\{a} -D "Z=\"a\"" -I \#x"#, r#"-D|X={1,2}|-D|Y={a}|-D|Z="a"|-I|#x"#),
    ];
    for (line, expected) in cases {
        assert_eq!(expand_list(&format!("a.hlsl {line}")), [format!("a.hlsl|{expected}")]);
    }
}

#[test]
fn lines_can_be_continued() {
    let list =
        "a.hlsl \\\r\n  # -Od \\\r\n  -D A={0,1} \\  \r\n  -Zi\r\nb.hlsl # Not continued. \\\rc.hlsl -I inc\\\nd.hlsl";
    assert_eq!(expand_list(list), ["a.hlsl|-D|A=0|-Zi", "a.hlsl|-D|A=1|-Zi", "b.hlsl", r"c.hlsl|-I|inc\", "d.hlsl"]);
}

#[test]
fn job_comments_are_found_outside_block_comments() {
    let source = "/* License.\n// hlslc: -E disabled\n*/\n#pragma once\n#define PATTERN \"/*\"
        // hlslc: -E first \\\n//   -Zi\n/* Note. */ // hlslc: -E second\n";
    let project = Project::new(&[("s/a.HLSL", source)]);
    assert_eq!(project.succeed("build s --print-jobs").stdout, "-E first -Zi a.HLSL\n-E second a.HLSL\n");
}

#[test]
fn response_files_follow_windows_rules() {
    let flags = r#"-I \\host\share\ -I "C:\my include\\" -I it's -D "A=\"x\" y" -D B=\\\" -I #1"#;
    let project = Project::new(&[("jobs.txt", "a.hlsl @flags.rsp"), ("flags.rsp", &format!("# Comment.\r\n{flags}"))]);
    let expected = r#"a.hlsl -I '\\host\share\' -I 'C:\my include\' -I 'it'\''s' -D 'A="x" y' -D 'B=\"' -I '#1'"#;
    assert_eq!(project.succeed("build jobs.txt --print-jobs").stdout.trim_end(), expected);
}

#[test]
fn windows_paths_work_on_every_system() {
    let list = r"@flags\ps.rsp src\a.hlsl -D N={1} -Fo out\{N}.dxil";
    let project = Project::new(&[("jobs.txt", list), ("flags/ps.rsp", "-T ps_6_0"), ("src/a.hlsl", SHADER)]);
    project.succeed("build jobs.txt");
    assert_eq!(project.read("out/1.dxil"), project.compile("-T ps_6_0 src/a.hlsl"));
}
