//! `hlslc run`: compiles a compute or pixel shader and runs it through wgpu.

use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Duration;

use crate::kernel::names::split_index;
use crate::{Gpu, Kernel, PrintfOutput, Route};
use hlslc_driver::spirv::Shift;
use hlslc_driver::{Compiler, Emit, Options, Output, Profile, Source, Stage, Target};

use super::error::RunError;
use super::results::RunResults;
use super::textures::{TextureSpec, parse_sampler};
use super::values::BufferView;
use hlslc_cli::{self as cli, InputFiles};
use hlslc_driver::jobs::Command;
use pico_args::Arguments;

const USAGE: &str = "\
Compiles a compute or pixel shader, runs it through wgpu, and prints its outputs. A pixel shader is drawn on a
triangle that covers its render targets, which are the textures SV_Target0, SV_Target1 and so on.

Usage: hlslc run SHADER [FLAGS] [OPTIONS]

Options:
  --buffer NAME=VALUES   fill a buffer, a counter (NAME.counter), or one member of a constant buffer
  --texture NAME=SOURCE  bind a texture or a render target
  --sampler NAME=STATE   bind a sampler, such as linear or nearest,repeat or linear,less-equal
  --input NAME=VALUES    set the pixel shader input with this semantic; the default is u,v,0,1
  --groups X[,Y[,Z]]     the number of thread groups (default 1)
  --expect NAME=VALUES   fail unless the buffer or texture starts with these values afterwards
  --expect NAME=IMAGE    fail unless the texture matches this PNG or EXR file
  --tolerance T          the allowed float error: absolute up to magnitude 1, relative above (default 0; images 0.005)
  --save NAME=FILE       write a PNG or EXR file according to the extension, and otherwise the raw bytes
  --time                 print the GPU time, as the median of five executions
  --device NAME          use the adapter whose name contains NAME; see 'hlslc devices'
  --passthrough          pass the SPIR-V directly to the Vulkan driver, for features that naga does not support

VALUES is 1,2,3 or zeros:COUNT or range:COUNT or @TEXT_FILE or bytes:BINARY_FILE. Values are parsed as the types of the
buffer's members. A byte-address buffer contains uint, unless its name is followed by a type, as in data:float.
SOURCE is FILE[:SIZE][:FORMAT] or SIZE[:FORMAT]. SIZE is WIDTHxHEIGHT[xLAYERS], and FORMAT is a WebGPU name such as
rgba16float. An element of a resource array is NAME[INDEX].
The default profile is cs_6_6; override it with -T.
";

/// The options of a kernel run.
pub struct RunOptions {
    pub buffers: Vec<(String, String)>,
    textures: Vec<TextureSpec>,
    samplers: Vec<(String, String)>,
    inputs: Vec<(String, String)>,
    pub expected: Vec<(String, String)>,
    pub saved: Vec<(String, String)>,
    groups: Option<[u32; 3]>,
    pub tolerance: Option<f64>,
    measures_time: bool,
    device: Option<String>,
    passthrough: bool,
}

pub fn run_kernel_command(mut arguments: Arguments) -> cli::Result {
    if cli::handle_help_option(&mut arguments, USAGE)? {
        return Ok(ExitCode::SUCCESS);
    }
    let run_options = RunOptions::from_arguments(&mut arguments)?;
    let files = InputFiles::default();
    let invocation = Command::parse(cli::convert_arguments(arguments.finish())?, &files)?.invocation;
    let input = invocation.input.ok_or(cli::Error::MissingOperand("kernel file"))?;
    let options = run_options.build_compile_options(&invocation.options);
    let output = match Compiler::new().session_with_files(&files).compile(Source::path(input), &options) {
        Ok(output) => output,
        Err(error) => {
            cli::print_error(&format!("{}\n", error.to_string().trim_end()));
            return Ok(ExitCode::FAILURE);
        }
    };
    output.warnings.iter().for_each(|warning| cli::print_error(&warning.rendered));
    let (results, time) = run_options.run_kernel(&output, &files)?;
    print_messages(results.kernel.read_printf_output())?;
    results.check_and_save(Path::new(""))?;
    cli::print_output(results.format_outputs()?)?;
    if let Some(time) = time {
        cli::print_output(format!("GPU time: {:.3} ms\n", time.as_secs_f64() * 1000.0))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_messages(PrintfOutput { messages, dropped_count }: PrintfOutput) -> cli::Result<()> {
    let lines = messages.iter().flat_map(|message| [message.strip_suffix('\n').unwrap_or(message), "\n"]);
    cli::print_output(lines.collect::<String>())?;
    if dropped_count > 0 {
        cli::print_error(&format!("warning: the printf buffer is full; {dropped_count} messages were dropped\n"));
    }
    Ok(())
}

impl RunOptions {
    /// Removes the run options from `arguments`, leaving the compiler flags.
    pub fn from_arguments(arguments: &mut Arguments) -> cli::Result<Self> {
        let textures = arguments.values_from_fn("--texture", parse_assignment)?.into_iter();
        Ok(Self {
            textures: textures.map(|(name, text)| TextureSpec::parse(name, &text)).collect::<Result<_, _>>()?,
            samplers: arguments.values_from_fn("--sampler", parse_assignment)?,
            inputs: arguments.values_from_fn("--input", parse_assignment)?,
            measures_time: arguments.contains("--time"),
            buffers: arguments.values_from_fn("--buffer", parse_assignment)?,
            expected: arguments.values_from_fn("--expect", parse_assignment)?,
            saved: arguments.values_from_fn("--save", parse_assignment)?,
            groups: arguments.opt_value_from_fn("--groups", parse_group_counts)?,
            tolerance: arguments.opt_value_from_str("--tolerance")?,
            device: arguments.opt_value_from_str("--device")?,
            passthrough: arguments.contains("--passthrough"),
        })
    }

    /// Returns `options` adjusted for compiling a kernel to run.
    pub fn build_compile_options(&self, options: &Options) -> Options {
        let profile = options.profile.or(Some(Profile::new(Stage::Compute, 6)));
        let target = Target::Spirv;
        let emit = Emit::Binary;
        let wgpu = !self.passthrough;
        let mut options =
            Options { profile, target, emit, wgpu, reflect: true, printf_buffer: true, ..options.clone() };
        for TextureSpec { name, format, .. } in &self.textures {
            let name = split_index(name).map_or(name.as_str(), |(array_name, _)| array_name);
            if let Some(storage_name) = format.and_then(|format| format.storage_name) {
                options.image_formats.push((name.to_owned(), storage_name.to_owned()));
            }
        }
        let spirv = &mut options.spirv;
        // The generated vertex shader has one output per location.
        spirv.pack_locations = false;
        spirv.target_env = spirv.target_env.max(hlslc_driver::spirv::TargetEnv::Vulkan1_1);
        if self.passthrough && spirv.shifts.is_empty() && spirv.register_bindings.is_empty() {
            // Buffers are bound by name, so the binding numbers only need to be distinct.
            spirv.shifts = [('t', 1000), ('u', 2000), ('s', 3000)]
                .map(|(class, amount)| Shift { class, amount, space: None })
                .into();
        }
        options
    }

    /// Runs a kernel compiled with [`Self::build_compile_options`]. Returns its results, and its GPU time for `--time`.
    pub fn run_kernel<'a>(
        &'a self,
        output: &'a Output,
        files: &'a InputFiles,
    ) -> Result<(RunResults<'a>, Option<Duration>), RunError> {
        let mut kernel = Kernel::new(output, if self.passthrough { Route::Passthrough } else { Route::Naga })?;
        self.bind_resources(&mut kernel, files)?;
        let gpu = self.open_gpu()?;
        let time;
        if kernel.get_stage() == hlslc_reflect::Stage::Compute {
            let groups = self.groups.unwrap_or([1; 3]);
            time = self.measures_time.then(|| kernel.measure_run(&gpu, groups)).transpose()?;
            kernel.run(&gpu, groups)?;
        } else if self.groups.is_some() {
            return Err(RunError::GroupsInPixelShader);
        } else {
            time = self.measures_time.then(|| kernel.measure_draw(&gpu)).transpose()?;
            kernel.draw(&gpu)?;
        }
        Ok((RunResults { options: self, kernel, files }, time))
    }

    fn bind_resources(&self, kernel: &mut Kernel, files: &InputFiles) -> Result<(), RunError> {
        let mut contents = std::collections::BTreeMap::new();
        for (name, values) in &self.buffers {
            let buffer = BufferView::from_reflection(kernel.reflection(), name)?;
            buffer.write_values(contents.entry(buffer.name.clone()).or_default(), values, files)?;
        }
        contents.into_iter().try_for_each(|(name, bytes)| kernel.set(&name, bytes))?;
        for spec in &self.textures {
            let texture = spec.create_texture(kernel, files)?;
            kernel.set_texture(&spec.name, texture)?;
        }
        for (name, text) in &self.samplers {
            kernel.set_sampler(name, parse_sampler(name, text)?)?;
        }
        for (semantic, text) in &self.inputs {
            let parse_value = |value: &str| {
                value.trim().parse().map_err(|_| RunError::InvalidValue {
                    name: semantic.clone(),
                    scalar_type: "numeric",
                    value: value.to_owned(),
                })
            };
            kernel.set_input(semantic, &text.split(',').map(parse_value).collect::<Result<Vec<f64>, _>>()?)?;
        }
        Ok(())
    }

    /// Opens the selected adapter. The default adapter is opened once and shared by all kernels of a test run.
    fn open_gpu(&self) -> crate::Result<Gpu> {
        static DEFAULT: OnceLock<crate::Result<Gpu>> = OnceLock::new();
        match &self.device {
            Some(name) => Gpu::open(Some(name)),
            None => DEFAULT.get_or_init(|| Gpu::open(None)).clone(),
        }
    }
}

fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

fn parse_group_counts(text: &str) -> Result<[u32; 3], &'static str> {
    let counts: Result<Vec<u32>, _> = text.split(',').map(str::parse).collect();
    let counts = counts
        .ok()
        .filter(|counts| counts.len() <= 3)
        .ok_or("expected one to three comma-separated non-negative integers, such as 8,8")?;
    Ok(std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1)))
}
