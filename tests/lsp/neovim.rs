//! Runs `neovim.lua` in Neovim with the plugin in `integrations/neovim`.

use std::process::Command;

use crate::common::{Project, get_neovim_path, resolve_path};

#[test]
fn neovim_plugin_drives_the_server() {
    let project = Project::new(&[
        ("jobs.txt", "-T ps_6_0 lit.hlsl -D LIGHTS={1,4}\n"),
        ("light.hlsli", "struct Light { float3 color; float range; };\n"),
        (
            "lit.hlsl",
            "#include \"light.hlsli\"\nstatic const int count = LIGHTS;\nConstantBuffer<Light> sun;\n\
             float3 main() : SV_Target {\n    /* é😀 */ return sun.color * count\n}\n",
        ),
    ]);
    let server_directory = std::path::Path::new(env!("CARGO_BIN_EXE_hlslc")).parent().unwrap();
    let output = Command::new(get_neovim_path())
        .args(["--clean", "--headless", "-n", "--cmd", "lua vim.opt.runtimepath:prepend(vim.env.HLSLC_PLUGIN)", "-l"])
        .arg(resolve_path("tests/lsp/neovim.lua"))
        .env("HLSLC_PLUGIN", resolve_path("integrations/neovim"))
        .env("PATH", server_directory)
        .env("XDG_STATE_HOME", project.path(".state"))
        .current_dir(project.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(project.text("lit.hlsl").lines().nth(4), Some("    /* é😀 */ return sun.tint * count;"));
    assert_eq!(project.text("light.hlsli"), "struct Light { float3 tint; float range; };\n");
}
