//! Go to definition, references and rename.

use serde_json::json;

use super::{CURSOR, Editor};

const HEADER: &str = "\
struct Light { float range; };
#define GET_RANGE(light) light.range
float attenuate(Light light);
float attenuate(float range) { return range; }
template <typename T> T scale(T value, Light light) { return value * light.range; }
float attenuate(Light light) { return 1 / GET_RANGE(light); }
";

const FILES: [(&str, &str); 3] = [
    ("light.hlsli", HEADER),
    ("a.hlsl", "#include \"light.hlsli\"\nfloat shade(Light light) { return attenuate(light) + GET_RANGE(light); }\n"),
    (
        "b.hlsl",
        "// hlslc: -T lib_6_6 -D FAR={0,1}\n#include \"light.hlsli\"\n#if FAR\nfloat far(Light l) { return l.range; }\n#endif\n",
    ),
];

impl Editor {
    fn find_locations(&mut self, method: &str) -> Vec<String> {
        let locations = self.try_request(method, json!({ "context": { "includeDeclaration": true } })).unwrap();
        let locations = locations.as_array().unwrap().iter();
        locations.map(|location| self.format_location(location["uri"].as_str().unwrap(), &location["range"])).collect()
    }

    /// Renames the name at the cursor of the single-line document `text`. Returns the new text or the error message.
    fn rename_in_line(&mut self, text: &str, new_name: &str) -> String {
        let edit = match self.set_text("line.hlsl", text).try_request("rename", json!({ "newName": new_name })) {
            Ok(edit) => edit,
            Err(error) => return error.message,
        };
        let mut lines: Vec<_> = text.replace(CURSOR, "").lines().map(str::to_owned).collect();
        for edit in edit["changes"][self.get_uri("line.hlsl")].as_array().unwrap().iter().rev() {
            let get_number = |bound: &str, field: &str| edit["range"][bound][field].as_u64().unwrap() as usize;
            let columns = get_number("start", "character")..get_number("end", "character");
            lines[get_number("start", "line")].replace_range(columns, edit["newText"].as_str().unwrap());
        }
        lines.join("\n")
    }
}

#[test]
fn definitions_are_found_through_includes_macros_and_templates() {
    let mut editor = Editor::new(&FILES);
    for (file, target, expected) in [
        ("a.hlsl", "light.hlsli", "light.hlsli:1:1"),
        ("a.hlsl", "Light light", "light.hlsli:1:8"),
        ("a.hlsl", "attenuate", "light.hlsli:6:7"),
        ("a.hlsl", "GET_RANGE", "light.hlsli:2:9"),
        ("a.hlsl", "light); }", "a.hlsl:2:19"),
        ("light.hlsli", "range\n", "light.hlsli:1:22"),
        ("light.hlsli", "T value", "light.hlsli:5:20"),
        ("light.hlsli", "value *", "light.hlsli:5:33"),
    ] {
        assert_eq!(editor.open_at(file, target).find_locations("definition"), [expected], "{target}");
    }
}

#[test]
fn references_cover_other_shaders_and_permutations() {
    let mut editor = Editor::new(&FILES);
    let expected = ["b.hlsl:4:31", "light.hlsli:1:22", "light.hlsli:2:32", "light.hlsli:5:76"];
    assert_eq!(editor.open_at("light.hlsli", "range").find_locations("references"), expected);
    let expected = ["a.hlsl:2:35", "light.hlsli:3:7", "light.hlsli:6:7"];
    assert_eq!(editor.open_at("a.hlsl", "attenuate").find_locations("references"), expected);

    let edit = editor.try_request("rename", json!({ "newName": "falloff" })).unwrap();
    let count_edits = |name| edit["changes"][editor.get_uri(name)].as_array().map_or(0, Vec::len);
    assert_eq!(["a.hlsl", "b.hlsl", "light.hlsli"].map(count_edits), [1, 0, 2]);
}

#[test]
fn rename_changes_exactly_one_entity() {
    let mut editor = Editor::new(&[]);
    // `$0` and `@` mark the names that change.
    for text in [
        "namespace a { static const int $0@ = 1; } namespace b { static const int old = 1; } static int x[a::@ + b::old];",
        "void f() { const int $0@ = 1; { const int old = 1; int x = old; } int y = @; }",
        "struct A { typedef float $0@; @ x; }; struct B { typedef float old; old x; };",
        "struct @; struct @ { @ copy() { return this; } }; static $0@ value;",
        "enum E { $0@ }; static int x = @ + E::@;",
        "namespace @ { int f(); } namespace $0@ { int g(); } using namespace @;",
        "namespace n { int @(); } using n::@; int g() { return $0@(); }",
        "struct S { int @(); static int s; }; int S::$0@() { return 1; } int g(S s) { return s.@(); }",
        "template <typename T> struct $0@ { @ get(); }; template <> struct @<int> {}; static @<float> x;",
        "template <typename T> T @(T x); template <typename T> T @(T x) { return x; } template <> int @<int>(int x) { return 0; } float g() { return $0@(1.f); }",
        "struct A { int $0@; }; struct B { int @; }; template <typename T> int f(T t) { return t.@; } int g(A a, B b) { return f(a) + f(b); }",
        "template <typename T> struct S { T $0@; T get() { return @; } };",
        "#define $0@ 1\n#define TWO @ + @\n#if defined(@)\nstatic int x = TWO;\n#endif\n#undef @",
        "[patchconstantfunc(\"@\")] void hull() {} void $0@() {}",
    ] {
        let expected = text.replace(CURSOR, "").replace('@', "renamed");
        assert_eq!(editor.rename_in_line(&text.replace('@', "old"), "renamed"), expected);
    }
}

#[test]
fn rename_rejects_unsafe_edits() {
    let mut editor = Editor::new(&[]);
    for (text, new_name, expected) in [
        ("static int outer; int f(int $0x) { return x + outer; }", "outer", "conflicts with another declaration"),
        ("void f(int $0x, int y) {}", "y", "conflicts with another declaration"),
        ("void f(int $0x) {}", "while", "conflicts with another declaration"),
        ("void f(int $0x) {}", "a b", "not a valid identifier"),
        ("float f() { return $0abs(1); }", "magnitude", "no user-defined symbol"),
        ("#define JOIN(a) a##Count\nstatic int $0lightCount; static int x = JOIN(light);", "count", "token pasting"),
    ] {
        let message = editor.rename_in_line(text, new_name);
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn rename_warns_about_inactive_code() {
    let mut editor = Editor::new(&[]);
    editor.rename_in_line("static int $0count;\n#if 0\nstatic int x = count;\n#endif", "total");
    let warning = editor.client.wait_for_notification("window/showMessage", |_| true);
    assert!(warning["message"].as_str().unwrap().contains("occurs 1 more time"), "{warning}");
}
