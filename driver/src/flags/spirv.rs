//! The flags that require `-spirv`.

use super::{
    Flag, Invocation, OptionError, ValueError, define_option, define_switch, parse_choice, parse_number, push_value,
    set_field, set_string_field,
};
use crate::spirv::{BufferLayout, RegisterBinding, Shift, Slot, TargetEnv};

pub(super) const FLAGS: &[Flag] = &[
    define_option(
        "fspv-target-env=NAME",
        "vulkan1.0 (the default) to vulkan1.3, vulkan1.1spirv1.4 or universal1.5",
        |invocation, values| {
            set_field(&mut invocation.options.spirv.target_env, parse_choice(values[0], &TargetEnv::NAMES)?)
        },
    ),
    define_option(
        "fspv-extension=NAME",
        "allow only the listed extensions; KHR allows all Khronos extensions",
        |invocation, values| {
            let names = hlslc_spirv::list_extension_names;
            let Some(name) = names().find(|name| name.eq_ignore_ascii_case(values[0])) else {
                let suggestion = hlslc_support::find_closest_match(values[0], names());
                return Err(ValueError::UnknownName { category: "extension", name: values[0].to_owned(), suggestion });
            };
            push_value(&mut invocation.options.spirv.extensions, name.to_owned())
        },
    ),
    define_option("fspv-entrypoint-name=NAME", "rename the entry point", |invocation, values| {
        set_string_field(&mut invocation.options.spirv.entry_point_name, values)
    }),
    define_switch("fvk-use-dx-layout", "use the Direct3D buffer layout", |invocation| {
        invocation.options.spirv.layout = BufferLayout::DirectX
    }),
    define_switch("fvk-use-gl-layout", "use the std140 and std430 buffer layouts", |invocation| {
        invocation.options.spirv.layout = BufferLayout::OpenGl
    }),
    define_switch("fvk-use-scalar-layout", "use the scalar buffer layout", |invocation| {
        invocation.options.spirv.layout = BufferLayout::Scalar
    }),
    define_option(
        "fvk-b-shift N SPACE",
        "add N to the bindings of b registers in SPACE, or in all spaces",
        |invocation, values| add_shift(invocation, 'b', values),
    ),
    define_option("fvk-t-shift N SPACE", "like -fvk-b-shift, for t registers", |invocation, values| {
        add_shift(invocation, 't', values)
    }),
    define_option("fvk-s-shift N SPACE", "like -fvk-b-shift, for s registers", |invocation, values| {
        add_shift(invocation, 's', values)
    }),
    define_option("fvk-u-shift N SPACE", "like -fvk-b-shift, for u registers", |invocation, values| {
        add_shift(invocation, 'u', values)
    }),
    define_switch("fvk-auto-shift-bindings", "also shift the bindings of resources without a register", |invocation| {
        invocation.options.spirv.auto_shift_bindings = true
    }),
    define_option(
        "fvk-bind-register|vkbr REGISTER SPACE BINDING SET",
        "assign a binding and set to one register",
        bind_register,
    ),
    define_option("fvk-bind-globals BINDING SET", "assign a binding and set to $Globals", |invocation, values| {
        set_field(&mut invocation.options.spirv.globals_slot, Some(parse_slot(values)?))
    }),
    define_option(
        "fvk-bind-resource-heap BINDING SET",
        "assign a binding and set to ResourceDescriptorHeap",
        |invocation, values| set_field(&mut invocation.options.spirv.resource_heap_slot, Some(parse_slot(values)?)),
    ),
    define_option(
        "fvk-bind-sampler-heap BINDING SET",
        "assign a binding and set to SamplerDescriptorHeap",
        |invocation, values| set_field(&mut invocation.options.spirv.sampler_heap_slot, Some(parse_slot(values)?)),
    ),
    define_option(
        "fvk-bind-counter-heap BINDING SET",
        "assign a binding and set to the counters of heap buffers",
        |invocation, values| set_field(&mut invocation.options.spirv.counter_heap_slot, Some(parse_slot(values)?)),
    ),
    define_switch(
        "fspv-flatten-resource-arrays",
        "assign a separate binding to each element of a resource array",
        |invocation| {
            invocation.options.spirv.flatten_resource_arrays = true;
        },
    ),
    define_switch("fspv-preserve-bindings", "keep unused resources", |invocation| {
        invocation.options.spirv.preserve_bindings = true
    }),
    define_switch("fspv-preserve-interface", "keep unused stage inputs", |invocation| {
        invocation.options.spirv.preserve_interface = true
    }),
    define_option(
        "fvk-stage-io-order=ORDER",
        "assign locations in declaration order (decl) or by semantic name (alpha)",
        |invocation, values| {
            set_field(
                &mut invocation.options.spirv.alphabetical_locations,
                parse_choice(values[0], &[("decl", false), ("alpha", true)])?,
            )
        },
    ),
    define_switch("fvk-invert-y", "negate the y component of SV_Position outputs", |invocation| {
        invocation.options.spirv.invert_y = true
    }),
    define_switch("fvk-use-dx-position-w", "provide w instead of 1/w in a pixel shader's SV_Position", |invocation| {
        invocation.options.spirv.dx_position_w = true
    }),
    define_switch("fvk-support-nonzero-base-instance", "subtract the base instance from SV_InstanceID", |invocation| {
        invocation.options.spirv.nonzero_base_instance = true;
    }),
    define_switch("fvk-support-nonzero-base-vertex", "subtract the base vertex from SV_VertexID", |invocation| {
        invocation.options.spirv.nonzero_base_vertex = true;
    }),
    define_switch(
        "fspv-use-legacy-buffer-matrix-order",
        "store matrices in raw buffers in row-major order",
        |invocation| {
            invocation.options.spirv.legacy_matrix_order = true;
        },
    ),
    define_switch("fspv-reflect", "record semantics, counters and HLSL types", |invocation| {
        invocation.options.spirv.reflect = true
    }),
    define_option(
        "fspv-debug=KIND",
        "debug information: file, source, line, tool, vulkan or vulkan-with-source",
        |invocation, values| {
            invocation.options.debug_info = true;
            // DXC's test suite appends `-test`, which only truncates the source in DXC's output.
            let is_known = invocation.options.spirv.debug.enable_category(values[0].trim_end_matches("-test"));
            if !is_known {
                let name = values[0].to_owned();
                return Err(ValueError::UnknownName { category: "debug information kind", name, suggestion: None });
            }
            Ok(())
        },
    ),
    define_switch("fspv-enable-maximal-reconvergence", "enable maximal reconvergence", |invocation| {
        invocation.options.spirv.maximal_reconvergence = true
    }),
    define_switch("fspv-use-vulkan-memory-model", "use the Vulkan memory model", |invocation| {
        invocation.options.spirv.vulkan_memory_model = true
    }),
    define_switch("fspv-use-unknown-image-format", "use the Unknown format for storage images", |invocation| {
        invocation.options.spirv.unknown_image_format = true;
    }),
    define_option("fspv-max-id HEX", "the maximum ID that the module may use", |invocation, values| {
        let limit = u32::from_str_radix(values[0].trim_start_matches("0x"), 16);
        set_field(
            &mut invocation.options.spirv.max_id,
            Some(limit.map_err(|_| ValueError::new_mismatch("a hexadecimal number", values[0]))?),
        )
    }),
];

/// The flags that require a DXIL container.
const DXIL_ONLY: [&str; 10] = [
    "Fd",
    "Fre",
    "Frs",
    "Fsh",
    "Gec",
    "setprivate",
    "getprivate",
    "extractrootsignature",
    "setrootsignature",
    "verifyrootsignature",
];

pub(super) fn finalize_options(invocation: &mut Invocation) -> Result<(), OptionError> {
    if let Some(name) = DXIL_ONLY.iter().find(|name| invocation.has_flag(name)) {
        return Err(OptionError::UnsupportedWithSpirv { flag: format!("-{name}") });
    }
    if invocation.options.debug_info {
        invocation.options.spirv.command_line = invocation.recorded_arguments.join(" ");
    }
    Ok(())
}

fn parse_slot(values: &[&str]) -> Result<Slot, ValueError> {
    Ok(Slot { binding: parse_number(values[0])?, set: parse_number(values[1])? })
}

fn add_shift(invocation: &mut Invocation, class: char, values: &[&str]) -> Result<(), ValueError> {
    let space = if values[1] == "all" { None } else { Some(parse_number(values[1])?) };
    let shifts = &mut invocation.options.spirv.shifts;
    if shifts.iter().any(|old| old.class == class && old.space.is_none() != space.is_none()) {
        return Err(ValueError::MixedShifts(class));
    }
    push_value(shifts, Shift { class, amount: parse_number(values[0])?, space })
}

fn bind_register(invocation: &mut Invocation, values: &[&str]) -> Result<(), ValueError> {
    let register = values[0].to_ascii_lowercase();
    let Some(class) = register.chars().next().filter(|class| "btsu".contains(*class)) else {
        return Err(ValueError::new_mismatch("a register such as t0", values[0]));
    };
    let binding = RegisterBinding {
        class,
        number: parse_number(&register[1..])?,
        space: parse_number(values[1])?,
        slot: parse_slot(&values[2..])?,
    };
    push_value(&mut invocation.options.spirv.register_bindings, binding)
}
