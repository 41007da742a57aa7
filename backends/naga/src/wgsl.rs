//! Writes WGSL, with the directives and literals that browsers require but naga omits.

use crate::TranslateError;
use naga::valid::ModuleInfo;
use naga::{Block, Expression, Module, SampleLevel, Statement};

/// Writes the validated `module` as WGSL.
pub fn write_wgsl(module: &Module, info: &ModuleInfo) -> Result<String, TranslateError> {
    let text = naga::back::wgsl::write_string(module, info, naga::back::wgsl::WriterFlags::empty())
        .map_err(|error| TranslateError::Wgsl(error.into()))?;
    let entry_functions = module.entry_points.iter().map(|entry| &entry.function);
    let functions: Vec<_> = module.functions.iter().map(|(_, function)| function).chain(entry_functions).collect();
    let mut directives = String::new();
    // HLSL allows wave operations and derivatives in divergent control flow.
    if functions.iter().any(|function| uses_subgroups(&function.body)) || text.contains("@builtin(subgroup_") {
        directives += "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n";
    }
    if functions
        .iter()
        .flat_map(|function| function.expressions.iter())
        .any(|(_, expression)| is_derivative(expression))
    {
        directives += "diagnostic(off, derivative_uniformity);\n";
    }
    if !directives.is_empty() && !text.starts_with("enable") {
        directives += "\n";
    }
    // The shortest decimal that rounds to the largest float exceeds it, which WGSL rejects.
    Ok(directives + &text.replace(&format!("{}f", f32::MAX), "0x1.fffffep+127f"))
}

fn is_derivative(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Derivative { .. } | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. }
    )
}

fn uses_subgroups(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Block(block) => uses_subgroups(block),
        Statement::If { accept, reject, .. } => uses_subgroups(accept) || uses_subgroups(reject),
        Statement::Switch { cases, .. } => cases.iter().any(|case| uses_subgroups(&case.body)),
        Statement::Loop { body, continuing, .. } => uses_subgroups(body) || uses_subgroups(continuing),
        Statement::SubgroupBallot { .. }
        | Statement::SubgroupGather { .. }
        | Statement::SubgroupCollectiveOperation { .. } => true,
        _ => false,
    })
}
