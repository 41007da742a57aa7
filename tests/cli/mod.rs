//! The command-line programs. Only `external_tools`, `run` and `run_images` may use the installed test tools.

mod build;
mod containers;
mod delegation;
mod external_tools;
mod file_safety;
mod flags;
mod golden;
mod job_syntax;
mod outputs;
mod pipelines;
mod run;
mod run_images;
mod sources;
#[cfg(windows)]
mod windows;

const SHADER: &str = "float4 main(float4 c : COLOR) : SV_Target { return c * 2; }\n";

const LIT: &str = "#include \"tint.h\"
float4 main(float4 c : COLOR) : SV_Target {
#if MODE == 2
    return missing;
#endif
    return c * TINT * GAIN + MODE;
}
float4 vertex(float4 p : POSITION) : SV_Position { return p; }
";
