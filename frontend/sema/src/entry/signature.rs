//! Validation of semantics and their types for each stage.

use super::SignatureElement;
use hlslc_ir::{self as ir, Domain, EntryPoint, Interpolation, Interpretation, ShaderModel, SignaturePoint};
use hlslc_ir::{Stage, SystemValue, TargetInfo, Type, ValueClass, Varying};
use hlslc_support::{Names, Result, Span, bail, ensure};

pub fn is_in_class(class: ValueClass, scalar: ir::Scalar) -> bool {
    scalar.get_bit_width() <= 32
        && match class {
            ValueClass::Float => scalar.is_float(),
            ValueClass::Integer => scalar.is_integer(),
            ValueClass::Bool => !scalar.is_float(),
            ValueClass::Any => true,
        }
}

/// Returns the system value of `varying`, unless its signature point treats the semantic as arbitrary.
fn get_effective_system_value(varying: &Varying) -> Option<SystemValue> {
    if varying.get_interpretation() == Interpretation::Arbitrary { None } else { varying.system_value }
}

pub fn check_semantic(names: &Names, model: ShaderModel, varying: &Varying, span: Span) -> Result<()> {
    let point = varying.point;
    let text = &names[varying.spelling];
    let rule = varying
        .system_value
        .map_or(point.get_user_semantic_interpretation().map(|interpretation| (interpretation, 0)), |value| {
            value.find_rule(point)
        });
    let Some((_, min_model)) = rule else { bail!(span, "semantic '{text}' is invalid as {}", point.get_description()) };
    ensure!(model.0 >= min_model, span, "semantic '{text}' requires shader model 6.{min_model} or later");
    Ok(())
}

pub fn check_semantic_index(varying: &Varying, span: Span) -> Result<()> {
    let Some((name, count)) = get_effective_system_value(varying).map(|value| (value.name(), value.shape().indices))
    else {
        return Ok(());
    };
    ensure!(
        varying.indices.iter().all(|&index| index < count),
        span,
        "semantic index of '{name}' exceeds the maximum of {}",
        count - 1
    );
    Ok(())
}

/// Checks that the per-vertex type of `declared` is valid for its semantic.
pub fn check_semantic_type(names: &Names, target: &TargetInfo, declared: &SignatureElement, span: Span) -> Result<()> {
    let varying = &declared.varying;
    let element = declared.element_type;
    let is_array = declared.lengths.len() > usize::from(varying.point.is_arrayed());
    let text = &names[varying.spelling];
    let scalar = element.get_scalar().expect("a signature element is numeric");
    ensure!(
        !target.has_packed_signatures || scalar.get_bit_width() <= 32,
        span,
        "semantic '{text}' has a 64-bit type, which is not allowed in a shader signature"
    );
    ensure!(
        !target.has_packed_signatures || names[varying.name].len() <= 64,
        span,
        "name of semantic '{text}' exceeds the limit of 64 characters, found {}",
        names[varying.name].len()
    );
    let Some(value) = get_effective_system_value(varying)
        .filter(|&value| target.has_packed_signatures || value != SystemValue::Target)
    else {
        return Ok(());
    };
    let shape = value.shape();
    let widths = u32::from(shape.min_components)..=shape.max_components.into();
    let has_rows = matches!(
        varying.get_interpretation(),
        Interpretation::Target | Interpretation::ClipCull | Interpretation::TessFactor
    );
    let is_packed = matches!(varying.get_interpretation(), Interpretation::SystemValue | Interpretation::Generated);
    let has_shape = has_rows || !element.is_matrix() && (!is_array || is_packed && target.has_packed_signatures);
    let is_narrow_mask = value == SystemValue::Coverage && !matches!(element, Type::U32 | Type::I32);
    let has_scalars = is_in_class(shape.class, scalar) && widths.contains(&element.get_width()) && !is_narrow_mask;
    ensure!(has_shape && has_scalars, span, "invalid type for semantic '{text}'");
    Ok(())
}

pub fn check_interpolation(
    names: &Names,
    target: &TargetInfo,
    varying: &Varying,
    element: Type,
    span: Span,
) -> Result<()> {
    let point = varying.point;
    let text = &names[varying.spelling];
    let is_interpolated = !matches!(varying.interpolation, Interpolation::Undefined | Interpolation::Constant);
    let is_checked = point == SignaturePoint::PixelIn || point.is_interpolated() && target.has_packed_signatures;
    ensure!(
        !is_interpolated || !is_checked || element.is_float(),
        span,
        "semantic '{text}' has a non-floating-point type and cannot be interpolated"
    );
    ensure!(
        !is_interpolated || point != SignaturePoint::MeshPrimitiveOut || !target.has_packed_signatures,
        span,
        "per-primitive output '{text}' cannot be interpolated"
    );
    let is_flat = get_effective_system_value(varying) == Some(SystemValue::Barycentrics)
        && varying.interpolation == Interpolation::Constant;
    ensure!(!is_flat, span, "'{text}' cannot be 'nointerpolation'");
    Ok(())
}

/// Checks Direct3D's constraints on the combination of system values in `entry`.
pub fn check_signatures(elements: &[SignatureElement], entry: &EntryPoint) -> Result<()> {
    use SystemValue::*;
    let find_elements = |values: &'static [SystemValue]| {
        elements.iter().filter(move |element| element.varying.system_value.is_some_and(|value| values.contains(&value)))
    };
    if find_elements(&[Depth, DepthLessEqual, DepthGreaterEqual]).count() > 1 {
        bail!(
            entry.span,
            "a pixel shader cannot have more than one depth output semantic, found {}",
            find_elements(&[Depth, DepthLessEqual, DepthGreaterEqual]).count()
        );
    }
    if find_elements(&[Coverage, InnerCoverage]).filter(|element| !element.varying.point.is_output()).count() > 1 {
        bail!(entry.span, "pixel shader inputs 'SV_Coverage' and 'SV_InnerCoverage' are mutually exclusive");
    }
    if !matches!(entry.stage, Stage::Hull | Stage::Domain) {
        return Ok(());
    }
    let tessellation = entry.tessellation;
    let (domain_name, edges, inside, axes) = match tessellation.domain {
        Domain::Isoline => ("isoline", 2, 0, 2),
        Domain::Triangle => ("tri", 3, 1, 3),
        Domain::Quad => ("quad", 4, 2, 2),
    };
    for (value, count) in [(&[TessFactor], edges), (&[InsideTessFactor], inside)] {
        let name = value[0].name();
        let mut factors = find_elements(value).peekable();
        ensure!(
            factors.peek().is_some() || count == 0 || entry.stage == Stage::Domain,
            entry.span,
            "the tessellation domain requires a '{name}' output (domain '{domain_name}')"
        );
        for factor in factors {
            let is_array = factor.varying.indices.len() == count && factor.element_type.is_scalar();
            ensure!(
                is_array,
                entry.span,
                "'{name}' must be an array of {count} scalars for this tessellation domain ('{domain_name}')"
            );
        }
    }
    for location in find_elements(&[DomainLocation]) {
        ensure!(
            location.element_type.get_width() <= axes,
            entry.span,
            "'SV_DomainLocation' cannot have more than {axes} components for this tessellation domain ('{domain_name}'), found {}",
            location.element_type.get_width()
        );
    }
    let matches_domain = match tessellation.output {
        ir::TessellatorOutput::Point => true,
        output => (output == ir::TessellatorOutput::Line) == (tessellation.domain == Domain::Isoline),
    };
    ensure!(
        matches_domain,
        entry.span,
        "'outputtopology' is incompatible with the tessellation domain '{domain_name}'"
    );
    Ok(())
}
