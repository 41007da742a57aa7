//! Compiles a case once for each run, and checks the diagnostics, the output text and the computed values.

use hlslc::{Compiler, Emit, Options, Output, Source};

use crate::case::{Case, Directive, Run};
use crate::diagnostics::{self, Message};
use crate::{assertions, check, common, values};

const INCLUDE_DIRECTORY: &str = "tests/filetests/include";

/// What one run produced, for blessing.
#[derive(Default)]
pub struct Observation {
    pub messages: Vec<Message>,
    /// The text that checks are matched against. `None` if the compile failed.
    pub text: Option<String>,
    /// Each failed `CHECK-BUFFER`, with the text that would make it pass.
    pub value_mismatches: Vec<(Directive, String)>,
}

pub struct CaseResult {
    /// One for each of the case's runs.
    pub observations: Vec<Observation>,
    pub failures: Vec<String>,
}

impl CaseResult {
    pub fn into_verdict(self) -> Result<(), String> {
        if self.failures.is_empty() { Ok(()) } else { Err(self.failures.join("\n")) }
    }
}

struct Runner<'a> {
    case: &'a Case,
    run: &'a Run,
    observation: Observation,
    failures: Vec<String>,
}

impl<'a> Runner<'a> {
    fn select_checks(&self, is_value_check: bool) -> Vec<&'a Directive> {
        let checks = self.case.checks.iter().filter(|check| self.run.has_prefix(&check.keyword));
        checks.filter(|check| (check.suffix == "BUFFER") == is_value_check).collect()
    }

    fn create_source(&self) -> Source {
        Source::text(self.case.path.to_string_lossy(), self.case.source.as_str())
    }

    fn check_text(&mut self, text: String) {
        if let Err(error) = check::check_output(&self.select_checks(false), &text) {
            let listing: Vec<_> = text.lines().zip(1..).map(|(line, number)| format!("{number:5} | {line}")).collect();
            self.failures.push(format!("{error}\n{}", listing.join("\n")));
        }
        self.observation.text = Some(text);
    }

    fn check_diagnostics(&mut self, actual: &[hlslc::Diagnostic]) {
        let all_expectations = &self.case.expectations;
        let include_notes = all_expectations.iter().any(|expectation| expectation.severity == "note");
        let messages = diagnostics::collect_messages(actual, &self.case.path.to_string_lossy(), include_notes);
        let expectations: Vec<_> =
            all_expectations.iter().filter(|expectation| self.run.has_prefix(&expectation.prefix)).collect();
        self.failures.extend(diagnostics::compare_messages(&expectations, &messages));
        self.observation.messages = messages;
    }

    fn check_error(&mut self, error: &hlslc::Error, should_execute: bool) -> Result<(), String> {
        if common::is_internal_error(error) {
            return Err(error.to_string());
        }
        self.check_diagnostics(&error.diagnostics);
        if should_execute || !self.select_checks(false).is_empty() {
            self.failures.push("the compile failed, so its checks cannot be evaluated".to_owned());
        }
        Ok(())
    }

    fn check_values(&mut self, output: &Output, options: &Options) -> Result<(), String> {
        let checks = self.select_checks(true);
        let mut inputs = values::parse_inputs(&self.case.inputs, &checks)?;
        if self.case.source.contains("expect.hlsli") {
            assertions::add_buffers(&mut inputs);
        }
        let buffers = common::execute_kernel(output, options, &inputs)?;
        if assertions::has_assertions(&self.case.source) {
            let assertion_lines = assertions::find_assertion_lines(self.create_source(), options)?;
            self.failures.extend(assertions::check_log(&assertion_lines, &buffers));
        }
        self.observation.value_mismatches = values::compare_buffers(&checks, &buffers)?;
        for (check, actual_text) in &self.observation.value_mismatches {
            let message = format!("values differ\n  expected: {}\n  actual:   {actual_text}", check.text);
            self.failures.push(check.format_error(&message));
        }
        Ok(())
    }

    fn run_hlsl(&mut self) -> Result<(), String> {
        let should_execute = assertions::has_assertions(&self.case.source) || !self.select_checks(true).is_empty();
        let mut flags = self.run.flags.clone();
        if should_execute {
            flags = common::add_kernel_defaults(&flags);
        }
        let mut arguments = vec!["-I".to_owned(), INCLUDE_DIRECTORY.to_owned()];
        arguments.extend(
            hlslc_driver::split_arguments(&flags)
                .map_err(|error| error.to_string())?
                .into_iter()
                .map(|argument| argument.text),
        );
        let mut options = match Options::parse(arguments) {
            Ok(options) => options,
            Err(error) => return self.check_error(&error, should_execute),
        };
        options.reflect |= should_execute || options.emit == Emit::Binary;

        let output = match Compiler::new().compile(self.create_source(), &options) {
            Ok(output) => output,
            Err(error) => return self.check_error(&error, should_execute),
        };
        self.check_diagnostics(&output.warnings);
        let text = match options.emit {
            Emit::Binary | Emit::Wgsl => common::validate_module(&output.code, &options)
                .map_err(|error| format!("the module is invalid:\n{error}"))?,
            Emit::RootSignature => format_words(&output.code),
            _ => String::from_utf8_lossy(&output.code).into_owned(),
        };
        self.check_text(text);
        if should_execute {
            self.check_values(&output, &options)?;
        }
        Ok(())
    }

    fn run_ir(&mut self) -> Result<(), String> {
        let mut options = hlslc_passes::Options::default();
        let mut passes: Vec<hlslc_passes::PassInfo> = Vec::new();
        for argument in self.run.flags.split_whitespace() {
            match argument {
                "optimize" => passes.extend(hlslc_passes::PIPELINE),
                "-Od" => options.disable_optimizations = true,
                "-Gis" => options.strict = true,
                "-dxil" => options.target = hlslc_ir::TargetInfo::DIRECT3D,
                name => {
                    let pass = hlslc_passes::PIPELINE.iter().find(|pass| pass.name == name);
                    passes.push(*pass.ok_or_else(|| format!("unknown pass or argument '{name}' for an IR file"))?);
                }
            }
        }
        let code_lines: Vec<_> = self.case.source.lines().map(|line| line.split("//").next().unwrap()).collect();
        let mut module: hlslc_ir::Module = code_lines.join("\n").parse()?;
        hlslc_passes::run_passes(&mut module, &passes, &options, &mut Default::default())
            .map_err(|_| "the passes reported an error")?;
        self.check_text(module.to_string());
        Ok(())
    }
}

/// Formats `bytes` as one line of hexadecimal 32-bit words.
fn format_words(bytes: &[u8]) -> String {
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| format!("{:x}", u32::from_le_bytes(word))).collect();
    words.join(" ")
}

fn format_failure(case: &Case, run: &Run, failure: &str) -> String {
    format!("{} with `{}`: {failure}", case.path.display(), run.flags.trim())
}

/// Returns `Err` for a failure that blessing must not accept, such as an invalid module or an internal error.
pub fn run_case(case: &Case) -> Result<CaseResult, String> {
    let mut result = CaseResult { observations: Vec::new(), failures: Vec::new() };
    for run in &case.runs {
        let mut runner = Runner { case, run, observation: Observation::default(), failures: Vec::new() };
        let status = if case.is_ir() { runner.run_ir() } else { runner.run_hlsl() };
        status.map_err(|error| format_failure(case, run, &error))?;
        result.failures.extend(runner.failures.iter().map(|failure| format_failure(case, run, failure)));
        result.observations.push(runner.observation);
    }
    Ok(result)
}
