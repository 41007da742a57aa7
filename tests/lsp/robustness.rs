//! Requests at random positions of truncated and mutated shaders. `HLSLC_SEEDS=0..5000` runs more seeds, and
//! `HLSLC_SHADERS` names another directory of shaders.

use fastrand::Rng;
use serde_json::json;

use super::{CURSOR, Editor};
use crate::common::read_shaders;
use crate::differential::get_seed_range;

const INTERNAL_ERROR_CODE: i32 = -32603;

const FRAGMENTS: &str = "( ) { } [ ] < > ; , . : :: = ? \" ' /* // \\ # ## é 😀 \u{FEFF} \r \n \0 struct enum template typename \
    namespace using operator for do else case return static const auto cbuffer Texture2D float3 vk sizeof this 0x 1e \
    \n#if \n#else\n \n#endif\n \n#define\tA( \n#include\t< \n#line\t7\n";

fn pick_offset(text: &str, random: &mut Rng) -> usize {
    let offset = random.usize(..=text.len());
    (0..=offset).rfind(|&offset| text.is_char_boundary(offset)).unwrap()
}

fn mutate_text(text: &mut String, random: &mut Rng) {
    let offset = pick_offset(text, random);
    let end = text[offset..].char_indices().nth(random.usize(..40)).map_or(text.len(), |(length, _)| offset + length);
    match random.u8(..8) {
        0 => text.truncate(offset),
        1 | 2 => text.replace_range(offset..end, ""),
        3 => {
            let copy = text[offset..end].to_owned();
            text.insert_str(pick_offset(text, random), &copy);
        }
        _ => text.insert_str(offset, random.choice(FRAGMENTS.split(' ').collect::<Vec<_>>()).unwrap()),
    }
}

#[test]
fn broken_documents_cause_no_internal_error() {
    let directories = match std::env::var("HLSLC_SHADERS") {
        Ok(directory) => vec![directory],
        Err(_) => ["shaders", "tests/fuzz/seeds", "tests/filetests/sema"].map(String::from).to_vec(),
    };
    let shaders: Vec<_> = directories.iter().flat_map(|directory| read_shaders(directory)).collect();
    let mut editor = Editor::new(&[]);
    let mut answer_count = 0;
    for seed in get_seed_range(0..150) {
        let random = &mut Rng::with_seed(seed);
        let (name, mut text) = random.choice(&shaders).unwrap().clone();
        for _ in 0..random.usize(1..=4) {
            mutate_text(&mut text, random);
        }
        text.insert_str(pick_offset(&text, random), CURSOR);
        editor.set_text("mutant.hlsl", &text).wait_for_diagnostics("mutant.hlsl");
        let position = &editor.cursor["position"];
        let parameters = json!({
            "newName": "renamed",
            "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
        });
        let methods =
            "completion hover signatureHelp definition references rename documentSymbol semanticTokens/full codeAction";
        for method in methods.split(' ') {
            match editor.try_request(method, parameters.clone()) {
                Ok(result) => answer_count += usize::from(method == "hover" && !result.is_null()),
                Err(error) => assert!(
                    method == "rename" && error.code != INTERNAL_ERROR_CODE,
                    "seed {seed} of {name}: {method}: {}\n{text}",
                    error.message
                ),
            }
        }
    }
    assert!(answer_count > 0, "no hover request had a result");
    editor.client.shut_down();
}
