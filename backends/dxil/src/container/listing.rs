//! The disassembly listing: interface tables in comments, followed by LLVM assembly.

use crate::kinds::ComponentType;
use crate::module::{DxilModule, Flags, Resource};
use crate::operations::DxOp;
use crate::signature::Element;
use hlslc_ir::RegisterClass;

/// Formats `rows` as a table in a comment, with each column sized to its contents. Returns an empty string if there are
/// no rows.
fn format_table<const N: usize>(title: &str, headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let format_row = |row: &[String; N]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, width)| format!(" {cell}{} ", " ".repeat(width - cell.len()))).collect();
        format!(";{}\n", cells.trim_end())
    };
    match &rows[..] {
        [] | [_] => String::new(),
        [headings, rest @ ..] => {
            let body: String = rest.iter().map(format_row).collect();
            format!(
                "; {title}:\n;\n{}{}{body};\n",
                format_row(headings),
                format_row(&widths.map(|width| "-".repeat(width)))
            )
        }
    }
}

fn format_lowercase(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn format_element_rows(element: &Element) -> Vec<[String; 7]> {
    let format_mask = |mask: u32| {
        (0..4)
            .map(
                |column| {
                    if mask << element.get_start_column() >> column & 1 != 0 { &"xyzw"[column..=column] } else { " " }
                },
            )
            .collect()
    };
    let row = |(row, index): (u32, &u32)| {
        let register = element.start.map_or("none".into(), |(top, _)| (top + row).to_string());
        let name = element.name.clone();
        let mask = format_mask((1 << element.columns) - 1);
        let used = format_mask(element.usage_mask.into());
        [
            name,
            index.to_string(),
            mask,
            register,
            format_lowercase(element.component),
            format_lowercase(element.interpolation),
            used,
        ]
    };
    (0..).zip(&element.indices).map(row).collect()
}

fn format_resource_row(resource: &Resource) -> [String; 6] {
    let prefix = match resource.class {
        _ if resource.is_rasterizer_ordered => "RasterizerOrdered",
        _ if resource.is_comparison_sampler => "Comparison",
        RegisterClass::UnorderedAccess => "RW",
        _ => "",
    };
    let kind = format!("{prefix}{:?}{}", resource.kind, if resource.has_counter { " with counter" } else { "" });
    let format =
        if resource.component == ComponentType::Invalid { String::new() } else { format_lowercase(resource.component) };
    let binding = if resource.register == u32::MAX {
        "none".into()
    } else {
        format!("{}{},space{}", resource.class.to_letter(), resource.register, resource.space)
    };
    let count = if resource.count == u32::MAX { "unbounded".into() } else { resource.count.to_string() };
    [resource.name.clone(), kind, format, resource.id.to_string(), binding, count]
}

pub fn write_listing(module: &DxilModule, llvm: &hlslc_llvm::Module, contents: hlslc_llvm::Contents) -> String {
    let features = module
        .flags
        .iter_names()
        .filter(|&(_, flag)| flag.to_feature_bits() != 0 || flag == Flags::EARLY_DEPTH_STENCIL);
    let mut text =
        format_table("Features", ["Name"], features.map(|(name, _)| [name.to_lowercase().replace('_', " ")]));
    let sides = module.get_shader_entry().into_iter().flat_map(|entry| &entry.signatures.elements);
    for (title, elements) in
        ["Input signature", "Output signature", "Patch or primitive signature"].into_iter().zip(sides)
    {
        let headings = ["Name", "Index", "Mask", "Register", "Format", "Interpolation", "Used"];
        text += &format_table(title, headings, elements.iter().flat_map(format_element_rows));
    }
    let resources = module.resources.iter().map(format_resource_row);
    text += &format_table("Resource bindings", ["Name", "Type", "Format", "ID", "Register", "Count"], resources);
    let comment = |callee: &str, opcode: Option<u64>| {
        if !callee.starts_with("dx.op.") {
            return None;
        }
        DxOp::from_opcode(opcode?).map(|dx_op| format!("{dx_op:?}"))
    };
    text + &llvm.to_text(contents, &comment)
}
