//! Validation that must run on the final IR, because constant folding may remove the invalid code.

use super::Options;
use hlslc_ir::{Constant, Flags, Function, Module, ObjectKind, Op, Stage, Storage, Value, view};
use hlslc_support::{Diagnostics, Result, Warning, bail, ensure};

/// Validates `function` for `stage`, which is `None` for a library export.
pub fn validate_function(
    module: &Module,
    function: &Function,
    stage: Option<Stage>,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let mut may_have_returned = false;
    for (index, inst) in function.insts.iter().enumerate() {
        may_have_returned |= inst.op == Op::Return;
        let info = inst.op.info();
        let operands = function.get_operands(index);
        if let Some(stage) = stage.filter(|&stage| !info.stages.contains(stage)) {
            bail!(inst.span, "operation '{}' is not available in a {} shader", info.name, stage.name());
        }
        if options.target.enforces_shader_model && module.model < info.model {
            bail!(
                inst.span,
                "operation '{}' requires shader model 6.{} or later, found 6.{}",
                info.name,
                info.model.0,
                module.model.0
            );
        }
        match inst.op {
            Op::Phi | Op::Select | Op::Construct => {}
            Op::Access
                if options.target.checks_constant_buffer_indices
                    && !may_have_returned
                    && module.invalid_source_spans.contains(&inst.span) =>
            {
                check_constant_buffer_index(module, function, index)?
            }
            Op::Handle
                if options.target.checks_constant_buffer_indices
                    && !may_have_returned
                    && module.invalid_source_spans.contains(&inst.span) =>
            {
                let index =
                    operands.last().and_then(|&index| module.constants.get_scalar_bits(index)).unwrap_or(0) as i32;
                ensure!(index >= 0, inst.span, "resource array index {index} is negative");
            }
            Op::Div => {
                ensure!(!module.invalid_source_spans.contains(&inst.span), inst.span, "integer division by zero");
            }
            Op::Loop
                if options.target.requires_constant_unroll_bound
                    && inst.flags.contains(Flags::UNROLL)
                    && has_runtime_bound(module, function, index) =>
            {
                let message =
                    "could not unroll loop: loop bound is not a compile-time constant; use [unroll(n)] or [loop]";
                ensure!(options.allows_failed_unroll, inst.span, "{message}");
                diagnostics.report_warning(Warning::Unroll, inst.span, message);
            }
            _ => {
                let is_uninitialized = operands.iter().any(|&operand| is_uninitialized_resource(module, operand));
                ensure!(!is_uninitialized, inst.span, "use of uninitialized resource in operation '{}'", info.name);
            }
        }
    }
    Ok(())
}

fn is_uninitialized_resource(module: &Module, value: Value) -> bool {
    let is_resource = |kind| !matches!(kind, ObjectKind::Spirv | ObjectKind::BufferPointer | ObjectKind::HitObject);
    module.constants.get(value) == Some(Constant::Zero)
        && module.types.as_object(module.constants.get_type(value)).is_some_and(|object| is_resource(object.kind))
}

/// Rejects an out-of-bounds constant vector index in a constant buffer. Out-of-bounds array indices are allowed.
fn check_constant_buffer_index(module: &Module, function: &Function, access: usize) -> Result<()> {
    let &[pointer, index] = function.get_operands(access) else { return Ok(()) };
    if let Some(index) = module.constants.get_scalar_bits(index)
        && let Some(vector) =
            module.types.get_pointee(module.get_value_type(function, pointer)).filter(|ty| ty.is_vector())
        && index >= vector.get_width().into()
        && function
            .match_op(Op::BufferElement, function.find_pointer_root(pointer))
            .is_some_and(|operands| view::BufferElement::new(operands).index.is_none())
    {
        bail!(
            function.insts[access].span,
            "vector index {index} is out of bounds for a vector of {} components",
            vector.get_width()
        );
    }
    Ok(())
}

/// Returns true if the loop at `header` has no unroll count and a single exit that compares its counter with an input
/// or a buffer value. Any other loop that could not be unrolled is accepted, because DXC may be able to unroll it.
fn has_runtime_bound(module: &Module, function: &Function, header: usize) -> bool {
    let strip_conversions = |mut value: Value| loop {
        match function.get_definition(value) {
            Some((Op::Convert | Op::Extract | Op::Not, &[operand, ..])) => value = operand,
            _ => return value,
        }
    };
    let continuing = function.find_block_end(header + 1);
    let first_test = (header..continuing).find(|&index| function.insts[index].op == Op::If);
    let test = first_test.and_then(|test| function.get_definition(strip_conversions(function.get_condition(test))));
    let Some((Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Eq | Op::Ne, &[a, b])) = test else { return false };
    let is_counter = |value: Value| {
        let value = strip_conversions(value);
        value.is_inst()
            && function.get_phi_range(header).contains(&value.index())
            && view::LoopPhi::new(function.get_operands(value.index())).initial.is_constant()
    };
    let is_external = |root: Value| match root.as_global() {
        Some(id) => module.globals[id].storage == Storage::Input,
        None => function.match_op(Op::BufferElement, root).is_some(),
    };
    let is_read = |value| {
        function
            .match_view::<view::Load>(strip_conversions(value))
            .is_some_and(|load| is_external(function.find_pointer_root(load.pointer)))
    };
    view::Loop::new(function.get_operands(header)).unroll_count.is_none()
        && function.get_operands(function.get_region_end(header)).len() == 1
        && (is_counter(a) && is_read(b) || is_counter(b) && is_read(a))
}
