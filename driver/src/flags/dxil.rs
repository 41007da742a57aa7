//! The flags that apply only to DXIL. As in DXC, they are ignored with `-spirv`.

use super::{
    Flag, Invocation, OptionError, Task, ValueError, define_option, define_switch, parse_choice, set_field,
    set_string_field,
};
use crate::dxil::{DebugOptions, Denormals, RootSignatureVersion};

pub(super) const FLAGS: &[Flag] = &[
    define_option("rootsig-define NAME", "read the root signature from the macro NAME", |invocation, values| {
        set_string_field(&mut invocation.options.root_signature_macro, values)
    }),
    define_option(
        "force-rootsig-ver|force_rootsig_ver VERSION",
        "rootsig_1_0 or rootsig_1_1 (the default)",
        set_root_signature_version,
    ),
    define_switch("all-resources-bound|all_resources_bound", "assume that every resource is bound", |invocation| {
        invocation.options.dxil.all_resources_bound = true;
    }),
    define_switch("res-may-alias|res_may_alias", "assume that resources may alias", |invocation| {
        invocation.options.dxil.resources_may_alias = true
    }),
    define_switch("flegacy-resource-reservation", "reserve the registers of unused resources", |invocation| {
        invocation.options.dxil.legacy_resource_reservation = true;
    }),
    define_switch(
        "enable-payload-qualifiers",
        "emit payload access qualifiers (the default from shader model 6.7)",
        |invocation| {
            invocation.options.payload_qualifiers = Some(true);
        },
    ),
    define_switch("disable-payload-qualifiers", "omit payload access qualifiers", |invocation| {
        invocation.options.payload_qualifiers = Some(false)
    }),
    define_switch("Gfa", "prefer flattening to flow control", |invocation| {
        invocation.options.dxil.prefer_flow_control = Some(false)
    }),
    define_switch("Gfp", "prefer flow control to flattening", |invocation| {
        invocation.options.dxil.prefer_flow_control = Some(true)
    }),
    define_option(
        "denorm MODE",
        "the float denormal mode: any, preserve or ftz; also applies to SPIR-V",
        |invocation, values| {
            let modes = [("any", Denormals::Any), ("preserve", Denormals::Preserve), ("ftz", Denormals::FlushToZero)];
            set_field(&mut invocation.options.dxil.denormals, parse_choice(values[0], &modes)?)
        },
    ),
    define_switch(
        "pack-prefix-stable|pack_prefix_stable",
        "pack signatures in declaration order (the default)",
        |_| {},
    ),
    define_switch("pack-optimized|pack_optimized", "pack signatures optimally; also applies to SPIR-V", |invocation| {
        (invocation.options.dxil.container.pack_optimized, invocation.options.spirv.pack_locations) = (true, true);
    }),
    define_option(
        "validator-version VERSION",
        "write the container formats of validator 1.6 to 1.9 (default 1.8, or 1.9 for shader model 6.9)",
        |invocation, values| {
            let minor = parse_choice(values[0], &[("1.6", 6), ("1.7", 7), ("1.8", 8), ("1.9", 9)])?;
            set_field(&mut invocation.options.dxil.validator_minor_version, Some(minor))
        },
    ),
    define_switch("Zs", "like -Zi, but write debug information only to the debug file", |invocation| {
        invocation.options.debug_info = true
    }),
    define_switch("Zss", "compute the shader hash from the sources", |_| {}),
    define_switch("Zsb", "compute the shader hash from the binary (the default)", |_| {}),
    define_switch("Qembed_debug", "embed debug information in the container; implied by -Zi without -Fd", |_| {}),
    define_switch("Qstrip_debug", "strip debug information from the container", |_| {}),
    define_switch("Qstrip_reflect", "strip reflection data from the container", |invocation| {
        invocation.options.dxil.container.strip_reflection = true
    }),
    define_switch("Qstrip_rootsignature", "strip the root signature from the container", |invocation| {
        invocation.options.dxil.container.strip_root_signature = true
    }),
    define_option("setprivate FILE", "embed FILE in the container as private data", |invocation, values| {
        set_string_field(&mut invocation.private_data, values)
    }),
    define_switch("Qstrip_priv", "strip private data from the container (the default)", |_| {}),
    define_switch("link", "link the libraries in the input, a list separated by semicolons", |invocation| {
        invocation.task = Task::Link
    }),
    define_switch("extractrootsignature", "write only the root signature to the file of -Fo", |_| {}),
    define_option(
        "setrootsignature FILE",
        "with -dumpbin or -link: store the root signature of FILE",
        |invocation, values| set_string_field(&mut invocation.new_root_signature, values),
    ),
    define_option(
        "verifyrootsignature FILE",
        "with -dumpbin or -link: check the shader against the root signature of FILE",
        |invocation, values| set_string_field(&mut invocation.verified_root_signature, values),
    ),
    define_option("getprivate FILE", "with -dumpbin: write the private data to FILE", |invocation, values| {
        set_string_field(&mut invocation.outputs.private_data, values)
    }),
];

pub(super) fn set_root_signature_version(invocation: &mut Invocation, values: &[&str]) -> Result<(), ValueError> {
    let versions = [("rootsig_1_0", RootSignatureVersion::V1_0), ("rootsig_1_1", RootSignatureVersion::V1_1)];
    set_field(&mut invocation.options.dxil.container.root_signature_version, parse_choice(values[0], &versions)?)
}

pub(super) fn finalize_options(invocation: &mut Invocation) -> Result<(), OptionError> {
    if let Some(name) =
        invocation.specified_flags.iter().find(|name| name.starts_with("fvk-") && name.ends_with("shift"))
    {
        return Err(OptionError::new_unmet_requirement(format!("-{name}"), "-spirv"));
    }
    if let Some(name) = ["Qembed_debug", "Zss"]
        .iter()
        .find(|name| invocation.has_flag(name) && !invocation.has_flag("Zi") && !invocation.has_flag("Zs"))
    {
        return Err(OptionError::new_unmet_requirement(format!("-{name}"), "-Zi or -Zs"));
    }
    invocation.options.dxil.legacy_resource_reservation |= invocation.has_legacy_profile;
    if let Some(name) =
        ["setrootsignature", "verifyrootsignature", "getprivate"].iter().find(|name| invocation.has_flag(name))
        && !matches!(invocation.task, Task::Disassemble | Task::Link)
    {
        return Err(OptionError::new_unmet_requirement(format!("-{name}"), "-dumpbin or -link"));
    }
    if invocation.has_flag("extractrootsignature") {
        let path =
            invocation.outputs.code.take().ok_or(OptionError::new_unmet_requirement("-extractrootsignature", "-Fo"))?;
        if invocation.outputs.root_signature.replace(path).is_some() {
            return Err(OptionError::new_conflict("-extractrootsignature", "-Frs"));
        }
    }
    if invocation.options.dxil.is_link_only {
        invocation.options.default_linkage.get_or_insert(crate::DefaultLinkage::External);
    }
    invocation.options.debug_info = invocation.has_flag("Zi") || invocation.has_flag("Zs");
    invocation.options.dxil.container.separate_reflection = invocation.has_flag("Fre");
    invocation.options.dxil.container.debug = invocation.options.debug_info.then(|| DebugOptions {
        embed: !invocation.has_flag("Qstrip_debug")
            && (invocation.has_flag("Qembed_debug") || invocation.has_flag("Zi") && !invocation.has_flag("Fd")),
        pdb: invocation.has_flag("Fd"),
        hash_sources: invocation.has_flag("Zss"),
        name: invocation.outputs.debug.clone().filter(|path| !path.ends_with(['/', '\\'])),
        arguments: invocation.recorded_arguments.clone(),
        ..DebugOptions::default()
    });
    Ok(())
}
