//! Operations on compiled DXIL: linking libraries, and editing a container.

use std::path::Path;

use hlslc_dxil::{Container, LinkError, LinkOptions, ReadError};

use crate::compiler::run_guarded;
use crate::flags::OptionError;
use crate::{Emit, Error, ErrorKind, Files, Invocation, Options, Output, Parts, Target, Task, backend};

/// A compiled DXIL library, from hlslc or from DXC. It is read once and can take part in any number of links.
#[derive(Debug)]
pub struct Library(hlslc_dxil::Library);

impl Library {
    /// Reads the library `container`. `name` appears in errors.
    pub fn new(name: &str, container: &[u8]) -> Result<Self, Error> {
        run_guarded(|| {
            hlslc_dxil::Library::read(name, container).map(Self).map_err(|error| create_binary_error(name, error))
        })
    }
}

fn create_binary_error(name: &str, error: impl std::fmt::Display) -> Error {
    Error::with_kind(ErrorKind::InvalidBinary, format!("{name}: {error}"))
}

/// Links `libraries` into the shader [`Options::entry`], or into a library, depending on [`Options::profile`].
pub fn link(libraries: &[&Library], options: &Options) -> Result<Output, Error> {
    run_guarded(|| {
        let options = &*options.resolve()?;
        let profile = options.profile.ok_or(OptionError::MissingProfile)?;
        let conflicts = [
            ("-spirv", options.target != Target::Dxil),
            ("--emit", !matches!(options.emit, Emit::Binary | Emit::Listing)),
            ("--reflection", options.reflect),
            ("--keep-unused-resources", options.keep_unused_resources),
            ("-rootsig-define", options.root_signature_macro.is_some()),
        ];
        if let Some((flag, _)) = conflicts.into_iter().find(|conflict| conflict.1) {
            return Err(OptionError::new_conflict("-link", flag).into());
        }
        let target = LinkOptions {
            stage: profile.stage,
            minor_version: profile.minor,
            entry: options.get_entry_name().to_owned(),
            exports: options.exports.clone(),
            export_shaders_only: options.export_shaders_only,
        };
        let libraries: Vec<_> = libraries.iter().map(|library| &library.0).collect();
        let linked = hlslc_dxil::link(&libraries, &target, &backend::build_dxil_options(options));
        let mut output = backend::convert_dxil_output(
            linked.map_err(|error: LinkError| Error::with_kind(ErrorKind::Link, error.to_string()))?,
            false,
        );
        if options.emit == Emit::Listing {
            output.code = output.listing.clone().unwrap_or_default().into_bytes();
        }
        Ok(output)
    })
}

fn read_file(files: &dyn Files, path: &str) -> Result<Vec<u8>, Error> {
    files
        .read(Path::new(path))
        .map_err(|error| Error::with_kind(ErrorKind::Io, format!("cannot read '{path}': {error}")))
}

/// Returns the `RTS0` part of the container at `path`.
fn read_root_signature(files: &dyn Files, path: &str) -> Result<Vec<u8>, Error> {
    let container = Container::parse(&read_file(files, path)?).map_err(|error| create_binary_error(path, error))?;
    let part =
        container.get_part(*b"RTS0").ok_or_else(|| create_binary_error(path, ReadError::MissingPart(*b"RTS0")))?;
    Ok(part.to_vec())
}

impl Invocation {
    /// Runs [`Task::Link`] or [`Task::Disassemble`] on `input`, which is read through `files`, and applies the flags
    /// that edit a container.
    pub fn process_binary(&self, input: &str, files: &dyn Files) -> Result<Output, Error> {
        let mut output = if self.task == Task::Link {
            let paths = input.split(';').filter(|path| !path.is_empty());
            let libraries: Vec<_> =
                paths.clone().map(|path| Library::new(path, &read_file(files, path)?)).collect::<Result<_, _>>()?;
            Output {
                files: paths.map(Into::into).collect(),
                ..link(&libraries.iter().collect::<Vec<_>>(), &self.options)?
            }
        } else {
            let code = read_file(files, input)?;
            let listing = self.options.listing.then(|| crate::disassemble(&code)).transpose();
            let listing = listing.map_err(|error| create_binary_error(input, error))?;
            Output { code, listing, files: vec![input.into()], ..Output::default() }
        };
        let has_edits = self
            .specified_flags
            .iter()
            .any(|name| name.starts_with("Qstrip_") || name.starts_with("set") || name.starts_with("verify"));
        if has_edits || output.code.starts_with(b"DXBC") {
            self.edit_container(input, &mut output, files)?;
        }
        Ok(output)
    }

    /// Extracts the parts of the container in `output`, and then replaces them as the flags specify.
    fn edit_container(&self, name: &str, output: &mut Output, files: &dyn Files) -> Result<(), Error> {
        let mut container = Container::parse(&output.code).map_err(|error| create_binary_error(name, error))?;
        let copy_part = |name: &[u8; 4]| container.get_part(*name).map(<[u8]>::to_vec);
        let parts = std::mem::take(&mut output.parts);
        output.parts = Parts {
            debug: copy_part(b"ILDB"),
            debug_name: hlslc_dxil::read_debug_name(&container),
            reflection: parts.reflection.or_else(|| hlslc_dxil::extract_reflection(&container)),
            root_signature: parts.root_signature.or_else(|| hlslc_dxil::extract_root_signature(&container)),
            hash: copy_part(b"HASH"),
            private_data: copy_part(b"PRIV"),
        };

        let mut is_modified = false;
        for (flag, part) in [
            ("Qstrip_debug", b"ILDB"),
            ("Qstrip_reflect", b"STAT"),
            ("Qstrip_rootsignature", b"RTS0"),
            ("Qstrip_priv", b"PRIV"),
        ] {
            is_modified |= self.has_flag(flag) && container.remove_part(*part);
        }
        if let Some(path) = &self.private_data {
            container.set_part(*b"PRIV", read_file(files, path)?);
            is_modified = true;
        }
        for (path, is_stored) in [(&self.verified_root_signature, false), (&self.new_root_signature, true)] {
            let Some(path) = path else { continue };
            let root_signature = read_root_signature(files, path)?;
            hlslc_dxil::verify_root_signature(&container, &root_signature)
                .map_err(|error| create_binary_error(name, error))?;
            if is_stored {
                container.set_part(*b"RTS0", root_signature);
                is_modified = true;
            }
        }
        if is_modified {
            output.code = container.to_bytes();
        }
        Ok(())
    }
}
