//! A table-driven parser for DXC's command line.

mod arguments;
mod common;
mod dxil;
mod error;
mod help;
mod spirv;
mod unsupported;

pub use arguments::{Argument, UnterminatedQuote, split_arguments};
pub(crate) use arguments::{split_job_arguments, split_response_file};
pub(crate) use error::{OptionError, ValueError};
pub use help::{format_flag_reference, format_help};

use std::str::FromStr;

use crate::{Emit, Error, LanguageVersion, Options, Target};

/// A parsed command line: the compile options and the driver settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Invocation {
    /// The compile options.
    pub options: Options,
    /// The action to perform.
    pub task: Task,
    /// The source file.
    pub input: Option<String>,
    /// The output file paths.
    pub outputs: OutputPaths,
    /// `-Vn`: the name of the array in the header.
    pub variable_name: Option<String>,
    /// `-H`: list the included files.
    pub show_includes: bool,
    /// `--diagnostics`
    pub diagnostics: DiagnosticFormat,
    /// `--color`; `None` enables color only on a terminal.
    pub color: Option<bool>,
    /// `-encoding wide`: the `dxcompiler` library returns text as `wchar_t` strings.
    pub wide_text: bool,
    /// `-setprivate`: the file to embed in the container as private data.
    pub private_data: Option<String>,
    /// `-setrootsignature`: the container whose root signature is stored in the output.
    pub new_root_signature: Option<String>,
    /// `-verifyrootsignature`: the container whose root signature must bind the resources of the shader.
    pub verified_root_signature: Option<String>,
    /// Whether `-T` names a shader model before 5.1, which implies `-flegacy-resource-reservation`.
    has_legacy_profile: bool,
    /// The arguments that affect code generation, verbatim. Input and output paths are excluded.
    pub recorded_arguments: Vec<String>,
    /// The flags that were specified, each by its first name in `--help`.
    pub specified_flags: Vec<&'static str>,
}

/// The action that a command line requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// Compile or preprocess.
    #[default]
    Compile,
    /// `-M`: print the source's dependencies.
    Dependencies,
    /// `-dumpbin`: disassemble or edit the input binary.
    Disassemble,
    /// `-link`: link the libraries in the input, a list separated by semicolons.
    Link,
    /// `--help`
    Help,
    /// `--version`
    Version,
}

/// The output format of diagnostics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiagnosticFormat {
    /// `file:line:column: error: message`, followed by a source excerpt.
    #[default]
    Text,
    /// `file(line,column): error: message`, the format that Visual Studio parses.
    Msvc,
    /// One JSON object per line.
    Json,
}

/// The output file paths specified on a command line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OutputPaths {
    /// `-Fo`, or `-Fi` with `-P`.
    pub code: Option<String>,
    /// `-Fc`
    pub listing: Option<String>,
    /// `-Fh`
    pub header: Option<String>,
    /// `-Fe`
    pub diagnostics: Option<String>,
    /// `-Fd`: a file, or a directory if the path ends with a separator.
    pub debug: Option<String>,
    /// `-Fre`
    pub reflection: Option<String>,
    /// `--reflection`
    pub reflection_json: Option<String>,
    /// `-Frs`
    pub root_signature: Option<String>,
    /// `-getprivate`
    pub private_data: Option<String>,
    /// `-Fsh`
    pub hash: Option<String>,
    /// `-MF`, or the name that `-MD` implies.
    pub depfile: Option<String>,
}

impl OutputPaths {
    /// Iterates over the specified paths.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let Self {
            code,
            listing,
            header,
            diagnostics,
            debug,
            reflection,
            reflection_json,
            root_signature,
            hash,
            private_data,
            depfile,
        } = self;
        let all = [
            code,
            header,
            listing,
            reflection,
            reflection_json,
            root_signature,
            hash,
            private_data,
            debug,
            depfile,
            diagnostics,
        ];
        all.into_iter().filter_map(Option::as_deref)
    }
}

type Setter = fn(&mut Invocation, &[&str]) -> Result<(), ValueError>;

#[derive(Clone, Copy)]
enum FlagAction {
    /// A flag without values.
    Switch(fn(&mut Invocation)),
    Set(Setter),
    /// The flag is accepted and ignored. Its help text gives the reason.
    Ignore,
    /// The flag is rejected. Its help text gives the reason.
    Reject,
}

struct Flag {
    /// The flag's names separated by `|`, followed by its values as displayed by `--help`. A value after `=` or in `<>`
    /// is joined to the name; a value after a space is either the next argument or the rest of the same argument.
    usage: &'static str,
    help: &'static str,
    action: FlagAction,
    /// The union of [`compute_initial_mask`] over the names, which excludes most flags without parsing `usage`.
    initial_mask: u64,
    /// The byte offset in `usage` at which the names end.
    names_end: usize,
    /// Whether the flag has more than one name.
    has_aliases: bool,
}

const fn compute_initial_mask(letter: u8) -> u64 {
    1 << (letter % 64)
}

const fn define_flag(usage: &'static str, help: &'static str, action: FlagAction) -> Flag {
    let bytes = usage.as_bytes();
    let mut initials = compute_initial_mask(bytes[0]);
    let mut has_aliases = false;
    let mut index = 1;
    while index < bytes.len() && !matches!(bytes[index], b' ' | b'=' | b'<') {
        if bytes[index - 1] == b'|' {
            initials |= compute_initial_mask(bytes[index]);
            has_aliases = true;
        }
        index += 1;
    }
    Flag { usage, help, action, initial_mask: initials, names_end: index, has_aliases }
}

const fn define_switch(usage: &'static str, help: &'static str, set: fn(&mut Invocation)) -> Flag {
    define_flag(usage, help, FlagAction::Switch(set))
}

const fn define_option(usage: &'static str, help: &'static str, set: Setter) -> Flag {
    define_flag(usage, help, FlagAction::Set(set))
}

const fn define_ignored(usage: &'static str, help: &'static str) -> Flag {
    define_flag(usage, help, FlagAction::Ignore)
}

const fn define_unsupported(usage: &'static str, help: &'static str) -> Flag {
    define_flag(usage, help, FlagAction::Reject)
}

struct FlagGroup {
    title: &'static str,
    flags: &'static [Flag],
}

/// The first `UNRECORDED_GROUPS` groups control only paths and presentation, and are not recorded in the output.
static GROUPS: [FlagGroup; 10] = [
    FlagGroup { title: "Outputs", flags: common::OUTPUTS },
    FlagGroup { title: "Information", flags: common::INFORMATION },
    FlagGroup { title: "Diagnostics", flags: common::DIAGNOSTICS },
    FlagGroup { title: "Input and target", flags: common::SOURCE },
    FlagGroup { title: "Language", flags: common::LANGUAGE },
    FlagGroup { title: "Code generation", flags: common::CODE },
    FlagGroup { title: "DXIL", flags: dxil::FLAGS },
    FlagGroup { title: "SPIR-V", flags: spirv::FLAGS },
    FlagGroup { title: "Ignored", flags: unsupported::IGNORED },
    FlagGroup { title: "Unsupported", flags: unsupported::UNSUPPORTED },
];
const UNRECORDED_GROUPS: usize = 3;

/// Pairs of mutually exclusive flags.
const CONFLICTS: [(&str, &str); 10] = [
    ("Zpr", "Zpc"),
    ("Gfa", "Gfp"),
    ("pack-prefix-stable", "pack-optimized"),
    ("Zi", "Zs"),
    ("Zss", "Zsb"),
    ("Qstrip_priv", "setprivate"),
    ("Qstrip_rootsignature", "setrootsignature"),
    ("dumpbin", "link"),
    ("fvk-use-gl-layout", "fvk-use-dx-layout"),
    ("enable-payload-qualifiers", "disable-payload-qualifiers"),
];

impl Flag {
    fn split_usage(&self) -> (&'static str, &'static str) {
        self.usage.split_at(self.names_end)
    }

    fn iter_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        // For strings this short, a per-character test is faster than a substring search.
        self.split_usage().0.split(['|'])
    }

    fn get_primary_name(&self) -> &'static str {
        self.iter_names().next().unwrap_or_default()
    }

    /// Returns the number of values that the flag takes.
    fn count_values(&self) -> usize {
        let values = self.split_usage().1;
        values.matches(' ').count().max(usize::from(!values.is_empty()))
    }

    /// If `argument` starts with one of the flag's names, returns that name's length and the joined value, if any.
    fn match_argument<'a>(&self, argument: &'a str) -> Option<(usize, Option<&'a str>)> {
        if !self.has_aliases && !argument.as_bytes().starts_with(&self.usage.as_bytes()[..self.names_end]) {
            return None;
        }
        let form = self.split_usage().1.as_bytes().first();
        self.iter_names().find_map(|name| {
            let rest = argument.strip_prefix(name)?;
            let value = match form {
                None | Some(b' ') if rest.is_empty() => None,
                Some(b'=') => Some(rest.strip_prefix('=')?),
                Some(b'<') => Some(rest),
                // Long names require a space or `=` before the value, so that a misspelled flag is not parsed as a
                // value.
                Some(b' ') if name.len() > 3 => Some(rest.strip_prefix([' ', '='])?),
                Some(b' ') => Some(rest.trim_start()),
                _ => return None,
            };
            Some((name.len(), value))
        })
    }
}

/// Returns the group index, flag and joined value for the longest flag name that matches `argument`.
fn find_flag(argument: &str) -> Option<(usize, &'static Flag, Option<&str>)> {
    if is_absolute_path(argument) {
        return None;
    }
    let argument = strip_flag_prefix(argument)?;
    let initial_mask = compute_initial_mask(*argument.as_bytes().first()?);
    let flags = GROUPS.iter().enumerate().flat_map(|(index, group)| group.flags.iter().map(move |flag| (index, flag)));
    let flags = flags.filter(|(_, flag)| flag.initial_mask & initial_mask != 0);
    let candidates = flags.filter_map(|(group, flag)| {
        flag.match_argument(argument).map(|(length, value)| (length, (group, flag, value)))
    });
    candidates.max_by_key(|candidate| candidate.0).map(|candidate| candidate.1)
}

fn strip_flag_prefix(argument: &str) -> Option<&str> {
    argument.strip_prefix("--").or(argument.strip_prefix(['-', '/']))
}

fn create_unknown_flag_error(argument: &str) -> OptionError {
    let name = strip_flag_prefix(argument).and_then(|text| text.split('=').next()).unwrap_or_default();
    let names = GROUPS.iter().flat_map(|group| group.flags).flat_map(Flag::iter_names);
    let suggestion = hlslc_support::find_closest_match(name, names);
    OptionError::UnknownFlag { argument: argument.to_owned(), suggestion }
}

/// Returns `arguments` without the flag whose first name in `--help` is `name`, and without that flag's values.
pub fn remove_flag(arguments: Vec<String>, name: &str) -> Vec<String> {
    partition_arguments(arguments, |flag_name| flag_name == Some(name)).1
}

/// Returns each flag in `arguments` as its name, without a dash, and its values. Other arguments have an empty name.
pub fn pair_arguments<'a>(mut arguments: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    while let Some(argument) = arguments.next() {
        let Some((_, flag, joined)) = find_flag(argument) else {
            pairs.push((String::new(), argument.to_owned()));
            continue;
        };
        let values: Vec<_> = joined.into_iter().chain(&mut arguments).take(flag.count_values()).collect();
        let name = strip_flag_prefix(&argument[..argument.len() - joined.map_or(0, str::len)]).unwrap_or_default();
        pairs.push((name.trim_end().to_owned(), values.join(" ")));
    }
    pairs
}

/// Splits `arguments` into those for which `is_selected` returns true and the others. It receives a flag's first name in
/// `--help`, or `None` for an argument that is not a flag. A flag's values stay with the flag.
pub fn partition_arguments(
    arguments: Vec<String>,
    is_selected: impl Fn(Option<&str>) -> bool,
) -> (Vec<String>, Vec<String>) {
    let mut selected = Vec::new();
    let mut others = Vec::new();
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let flag = find_flag(&argument);
        let value_count = flag.map_or(0, |(_, flag, joined)| flag.count_values() - usize::from(joined.is_some()));
        let is_selected = is_selected(flag.map(|(_, flag, _)| flag.get_primary_name()));
        let list = if is_selected { &mut selected } else { &mut others };
        list.push(argument);
        list.extend(arguments.by_ref().take(value_count));
    }
    (selected, others)
}

impl Invocation {
    /// Parses `arguments`, which exclude the program name. Performs no I/O, so response files are not expanded.
    pub fn parse(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let arguments: Vec<_> = arguments.into_iter().collect();
        let mut invocation = Self::default();
        let inputs = invocation.apply_flags(&mut arguments.iter().map(AsRef::as_ref))?;
        invocation.finalize_options(inputs)?;
        Ok(invocation)
    }

    /// Returns whether the flag whose first name in `--help` is `name` was specified.
    pub fn has_flag(&self, name: &str) -> bool {
        self.specified_flags.contains(&name)
    }

    /// Applies each flag in `arguments`. Returns the positional arguments, each with whether it directly follows `-P`.
    fn apply_flags<'a>(
        &mut self,
        arguments: &mut dyn Iterator<Item = &'a str>,
    ) -> Result<Vec<(&'a str, bool)>, OptionError> {
        let mut inputs = Vec::new();
        let mut values = Vec::new();
        let mut after_p = false;
        while let Some(argument) = arguments.next() {
            let Some((group, flag, joined)) = find_flag(argument) else {
                if argument.starts_with('-') && argument != "-" {
                    return Err(create_unknown_flag_error(argument));
                }
                if !argument.is_empty() {
                    inputs.push((argument, std::mem::take(&mut after_p)));
                }
                continue;
            };
            values.clear();
            values.extend(joined);
            let name = flag.get_primary_name();
            let separate_from = values.len();
            values.extend((&mut *arguments).take(flag.count_values() - separate_from));
            if values.len() < flag.count_values() {
                return Err(OptionError::MissingValue {
                    argument: argument.to_owned(),
                    usage: help::format_usage(flag),
                });
            }
            match flag.action {
                FlagAction::Switch(set) => set(self),
                FlagAction::Set(set) => set(self, &values)
                    .map_err(|error| OptionError::InvalidValue { flag: help::format_flag_name(name), error })?,
                FlagAction::Ignore => {}
                FlagAction::Reject => {
                    return Err(OptionError::UnsupportedFlag { argument: argument.to_owned(), reason: flag.help });
                }
            }
            if group >= UNRECORDED_GROUPS {
                self.recorded_arguments
                    .extend([argument].iter().chain(&values[separate_from..]).map(|text| text.to_string()));
            }
            self.specified_flags.push(name);
            after_p = name == "P";
        }
        Ok(inputs)
    }

    /// Validates flag combinations and derives the settings that depend on multiple flags.
    fn finalize_options(&mut self, mut inputs: Vec<(&str, bool)>) -> Result<(), OptionError> {
        if let Some((first, second)) = CONFLICTS.iter().find(|pair| self.has_flag(pair.0) && self.has_flag(pair.1)) {
            return Err(OptionError::new_conflict(format!("-{first}"), format!("-{second}")));
        }
        // FXC and older DXC versions take the preprocessor output path directly after `-P`.
        if inputs.len() > 1
            && let Some(index) = inputs.iter().position(|input| input.1)
        {
            self.outputs.code.get_or_insert(inputs.remove(index).0.to_owned());
        }
        // Some build scripts pass the source file twice.
        inputs.dedup_by_key(|input| input.0);
        if let [(first, _), (second, _), ..] = inputs[..] {
            // `/name` is also a valid path, so it is reported as a flag only if there is another input.
            return Err(match inputs.iter().find(|input| is_slash_flag(input.0)) {
                Some((argument, _)) => create_unknown_flag_error(argument),
                None => OptionError::MultipleInputs(first.to_owned(), second.to_owned()),
            });
        }
        self.input = inputs.first().map(|input| input.0.to_owned());

        let stem = |path: &str| {
            path.rsplit_once('.')
                .filter(|(_, extension)| !extension.contains(['/', '\\']))
                .map_or(path, |(stem, _)| stem)
                .to_owned()
        };
        if self.has_flag("P") {
            self.options.emit = Emit::Preprocessed;
            self.outputs.code = self.outputs.code.take().or(self.input.as_deref().map(|input| stem(input) + ".i"));
        }
        if self.has_flag("MD") && self.outputs.depfile.is_none() {
            self.outputs.depfile = self.outputs.code.as_deref().or(self.input.as_deref()).map(|path| stem(path) + ".d");
        }
        if self.task == Task::Dependencies {
            self.options.emit = Emit::Preprocessed;
        }
        if self.options.emit == Emit::RootSignature {
            let entry = self.options.entry.clone();
            self.options.root_signature_macro.get_or_insert(entry);
        }
        if self.has_flag("Gec") && !self.has_flag("HV") {
            self.options.language = LanguageVersion::V2016;
        }
        if self.options.is_for_naga() {
            self.options.target = Target::Spirv;
        }
        self.options.colour = self.color == Some(true);
        self.options.reflect = self.outputs.reflection_json.is_some();
        self.options.listing = self.outputs.listing.is_some();
        match self.options.target {
            Target::Spirv => spirv::finalize_options(self),
            Target::Dxil => dxil::finalize_options(self),
        }
    }
}

/// Distinguishes a path such as `/Data/a.hlsl` from flags such as `/DNAME=a/b` and `/Ishaders/common`.
fn is_absolute_path(argument: &str) -> bool {
    let is_source = [".hlsl", ".hlsli", ".fx", ".usf", ".h"].iter().any(|extension| argument.ends_with(extension));
    argument.strip_prefix('/').is_some_and(|rest| is_source && !rest.contains('=') && !rest.starts_with("Fh"))
}

/// Returns whether `argument` has the form `/name` or `/name=value`, with no directory and no file extension.
fn is_slash_flag(argument: &str) -> bool {
    let name = argument.split('=').next().unwrap_or_default();
    name.strip_prefix('/').is_some_and(|name| !name.contains(['/', '\\', '.']))
}

fn parse_number<T: FromStr>(text: &str) -> Result<T, ValueError> {
    text.parse().map_err(|_| ValueError::new_mismatch("a non-negative integer", text))
}

/// Returns the value in `choices` whose name equals `name`, ignoring case.
fn parse_choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<T, ValueError> {
    let found = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(name));
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        ValueError::new_mismatch(format!("one of {}", names.join(", ")), name)
    })
}

fn set_field<T>(field: &mut T, value: T) -> Result<(), ValueError> {
    *field = value;
    Ok(())
}

fn push_value<T>(list: &mut Vec<T>, value: T) -> Result<(), ValueError> {
    list.push(value);
    Ok(())
}

fn set_string_field(field: &mut Option<String>, values: &[&str]) -> Result<(), ValueError> {
    set_field(field, Some(values[0].to_owned()))
}
