//! A temporary directory of files, in which tests run the command line.

use std::path::PathBuf;
use std::process::Command;

pub struct Project {
    directory: tempfile::TempDir,
    has_device: bool,
}

/// The standard output and standard error of a command.
pub struct CommandOutput {
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { directory: tempfile::tempdir().unwrap(), has_device: false };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// Creates a project whose commands can run shaders, which requires the installed Vulkan driver.
    pub fn with_device(files: &[(&str, &str)]) -> Self {
        Self { has_device: true, ..Self::new(files) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Returns the file names in `directory`, sorted.
    pub fn list(&self, directory: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(directory)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `hlslc` with the arguments of a shell line.
    pub fn command(&self, line: &str) -> Command {
        let mut command =
            if self.has_device { super::create_hlslc_command() } else { Command::new(env!("CARGO_BIN_EXE_hlslc")) };
        command
            .args(hlslc_driver::split_arguments(line).unwrap().into_iter().map(|word| word.text))
            .current_dir(self.path(""));
        command
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> CommandOutput {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(output.status.code(), Some(status), "hlslc {line}\n{stdout}{stderr}");
        CommandOutput { stdout, stderr }
    }

    #[track_caller]
    pub fn succeed(&self, line: &str) -> CommandOutput {
        self.run(line, 0)
    }

    #[track_caller]
    pub fn fail(&self, line: &str) -> CommandOutput {
        self.run(line, 1)
    }

    /// Compiles, and returns the output file.
    #[track_caller]
    pub fn compile(&self, line: &str) -> Vec<u8> {
        self.succeed(&format!("{line} -Fo compiled"));
        self.read("compiled")
    }
}

impl CommandOutput {
    /// Asserts that standard output or standard error contains `text`.
    #[track_caller]
    pub fn assert_contains(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}
