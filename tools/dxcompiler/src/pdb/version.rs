//! `IDxcVersionInfo` for the compiler that wrote a PDB.

use super::contents::CompilerVersion;
use crate::com::{Class, Implementation, Out, Status, This, UnknownVtable, copy_to_task_memory, run_method};
use crate::compiler::{VERSION, VERSION_2, VERSION_3};
use crate::vtables::{VersionInfo2Vtable, VersionInfo3Vtable, VersionInfoVtable};

impl Class for CompilerVersion {
    const INTERFACES: &[Implementation<Self>] = &[
        Implementation::new(
            &[VERSION, VERSION_2],
            &VersionInfo2Vtable {
                base: VersionInfoVtable { base: UnknownVtable::METHODS, get_version, get_flags },
                get_commit_info,
            },
        ),
        Implementation::new(
            &[VERSION_3],
            &VersionInfo3Vtable { base: UnknownVtable::METHODS, get_custom_version_string },
        ),
    ];
}

extern "system-unwind" fn get_version(this: This<CompilerVersion>, major: Out<u32>, minor: Out<u32>) -> Status {
    run_method(|| major.write_value(this.major).and(minor.write_value(this.minor)))
}

extern "system-unwind" fn get_flags(this: This<CompilerVersion>, flags: Out<u32>) -> Status {
    run_method(|| flags.write_value(this.flags))
}

extern "system-unwind" fn get_commit_info(this: This<CompilerVersion>, count: Out<u32>, hash: Out<*mut u8>) -> Status {
    run_method(|| {
        count.write_value(this.commit_count)?;
        hash.write_value(copy_to_task_memory(this.commit_hash.as_bytes_with_nul())?)
    })
}

extern "system-unwind" fn get_custom_version_string(this: This<CompilerVersion>, out: Out<*mut u8>) -> Status {
    run_method(|| out.write_value(copy_to_task_memory(this.description.as_bytes_with_nul())?))
}
