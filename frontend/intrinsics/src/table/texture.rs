//! The methods of textures and typed buffers.

use super::{
    ANY_SAMPLER, BOOL, CallExpansion, Category, Components, ELEMENT, Emit, Expand, ExpandWithImmediate, FLOAT, INT,
    IntrinsicOverload, Kind, MIPS, ONLY_UNSIGNED, Object, Op, Operands, Pattern, Role, SAMPLE, STATUS, SUBSCRIPT,
    ShapePattern, Size, Type, UINT, VOID, Value, define_function, define_method, emit_read, emit_read_with_status,
    match_object,
};
use crate::Dimension::{self, *};
use crate::ObjectKind::{self, *};
use Role::{Bias, Clamp, Compare, Coordinate, Ddx, Ddy, Extent, Level, Offset, SampleIndex};
use hlslc_ir::Scalar::U32;

const SAMPLER: Pattern =
    match_object("SamplerState", |object, _| object.kind == ObjectKind::Sampler).with_role(Role::Sampler);
const COMPARISON_SAMPLER: Pattern =
    match_object("SamplerComparisonState", |object, _| object.kind == ComparisonSampler).with_role(Role::Sampler);
const COORDINATE: Pattern = FLOAT.with_vector_shape(Size::Coordinates(0)).with_role(Coordinate);
const LAYER_COORDINATE: Pattern = FLOAT.with_vector_shape(Size::Axes).with_role(Coordinate);
const TEXEL: Pattern = INT.with_vector_shape(Size::Coordinates(0)).with_role(Coordinate);
const INDEX: Pattern = UINT.with_vector_shape(Size::Coordinates(0)).with_role(Coordinate);
const COMPARE: Pattern = FLOAT.with_role(Compare);
const BIAS: Pattern = FLOAT.with_role(Bias);
const LEVEL: Pattern = FLOAT.with_role(Level);
const DDX: Pattern = FLOAT.with_vector_shape(Size::Axes).with_role(Ddx);
const DDY: Pattern = FLOAT.with_vector_shape(Size::Axes).with_role(Ddy);
/// One of the four offsets of a gather.
const REQUIRED_OFFSET: Pattern = INT.with_vector_shape(Size::Axes).with_role(Offset);
const OFFSET: Pattern = REQUIRED_OFFSET.into_optional();
const CLAMP: Pattern = FLOAT.with_role(Clamp).into_optional();
const GATHER_RESULT: Pattern = Pattern::new(Kind::Numeric(Components::Element, ShapePattern::Scalar)).with_width(4);
/// The sampled texture that is paired with a feedback texture.
const PAIRED_TEXTURE: Pattern = match_object("texture", |texture, receiver| {
    !texture.is_writable() && texture.get_dimension() == receiver.and_then(|receiver| receiver.get_dimension())
});

const fn match_extent(index: u8) -> Pattern {
    UINT.into_output().with_role(Extent(index))
}

const EXTENTS: &[Pattern] = &[match_extent(0), match_extent(1), match_extent(2), match_extent(3)];
const EXTENTS_OF_LEVEL: &[Pattern] =
    &[UINT.with_role(Level), match_extent(0), match_extent(1), match_extent(2), UINT.into_output()];
const GATHER: &[Pattern] = &[SAMPLER, COORDINATE, OFFSET, STATUS];
const GATHER_4: &[Pattern] =
    &[SAMPLER, COORDINATE, REQUIRED_OFFSET, REQUIRED_OFFSET, REQUIRED_OFFSET, REQUIRED_OFFSET, STATUS];
const GATHER_CMP: &[Pattern] = &[COMPARISON_SAMPLER, COORDINATE, COMPARE, OFFSET, STATUS];
const GATHER_CMP_4: &[Pattern] = &[
    COMPARISON_SAMPLER,
    COORDINATE,
    COMPARE,
    REQUIRED_OFFSET,
    REQUIRED_OFFSET,
    REQUIRED_OFFSET,
    REQUIRED_OFFSET,
    STATUS,
];

fn is_texture(object: Object, predicate: fn(Dimension) -> bool) -> bool {
    matches!(object.kind, Texture(dimension) | SampledTexture(dimension) if predicate(dimension))
}

fn supports_sample(object: Object) -> bool {
    !object.is_writable() && is_texture(object, |dimension| !dimension.is_multisampled())
}

fn supports_sample_compare(object: Object) -> bool {
    supports_sample(object) && object.get_dimension() != Some(D3)
}

fn supports_gather(object: Object) -> bool {
    supports_sample(object) && is_texture(object, |dimension| matches!(dimension, D2 | D2Array | Cube | CubeArray))
}

fn is_sampled_2d(object: Object) -> bool {
    supports_sample(object) && is_texture(object, |dimension| matches!(dimension, D2 | D2Array))
}

fn is_indexable(object: Object) -> bool {
    object.kind == TypedBuffer || is_texture(object, |dimension| !dimension.is_cube())
}

fn has_indexable_mips(object: Object) -> bool {
    supports_sample(object) && is_indexable(object)
}

fn is_indexable_without_mips(object: Object) -> bool {
    !supports_sample(object) && is_indexable(object)
}

fn is_multisampled(object: Object) -> bool {
    is_texture(object, Dimension::is_multisampled)
}

fn is_feedback_texture(object: Object) -> bool {
    matches!(object.kind, FeedbackTexture(_))
}

const fn define_gather(name: &'static str, parameters: &'static [Pattern], channel: u32) -> IntrinsicOverload {
    define_method(supports_gather, name, GATHER_RESULT, parameters, ExpandWithImmediate(channel, expand_gather))
}

const fn define_lod_query(name: &'static str, clamped: u32) -> IntrinsicOverload {
    let action = ExpandWithImmediate(clamped, |call, clamped| {
        let operands = [
            call.receiver,
            call.find_argument(Role::Sampler),
            call.find_argument(Coordinate),
            Value::from_immediate(clamped),
        ];
        call.builder.emit_op(Op::LevelOfDetail, call.result, &operands)
    });
    define_method(
        supports_sample,
        name,
        FLOAT,
        const { &[ANY_SAMPLER.with_role(Role::Sampler), LAYER_COORDINATE] },
        action,
    )
}

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_method(
        supports_sample,
        "Sample",
        ELEMENT,
        &[SAMPLER, COORDINATE, OFFSET, CLAMP, STATUS],
        Expand(expand_sample),
    ),
    define_method(
        supports_sample,
        "SampleBias",
        ELEMENT,
        &[SAMPLER, COORDINATE, BIAS, OFFSET, CLAMP, STATUS],
        Expand(expand_sample),
    ),
    define_method(
        supports_sample,
        "SampleLevel",
        ELEMENT,
        &[SAMPLER, COORDINATE, LEVEL, OFFSET, STATUS],
        Expand(expand_sample),
    ),
    define_method(
        supports_sample,
        "SampleGrad",
        ELEMENT,
        &[SAMPLER, COORDINATE, DDX, DDY, OFFSET, CLAMP, STATUS],
        Expand(expand_sample),
    ),
    define_method(
        supports_sample_compare,
        "SampleCmp",
        FLOAT,
        &[COMPARISON_SAMPLER, COORDINATE, COMPARE, OFFSET, CLAMP, STATUS],
        Expand(expand_sample),
    ),
    define_method(
        supports_sample_compare,
        "SampleCmpBias",
        FLOAT,
        &[COMPARISON_SAMPLER, COORDINATE, COMPARE, BIAS, OFFSET, CLAMP, STATUS],
        Expand(expand_sample),
    ),
    define_method(
        supports_sample_compare,
        "SampleCmpLevel",
        FLOAT,
        &[COMPARISON_SAMPLER, COORDINATE, COMPARE, LEVEL, OFFSET, STATUS],
        Expand(expand_sample),
    ),
    define_method(
        supports_sample_compare,
        "SampleCmpLevelZero",
        FLOAT,
        &[COMPARISON_SAMPLER, COORDINATE, COMPARE, OFFSET, STATUS],
        Expand(expand_sample_level_zero),
    ),
    define_method(
        supports_sample_compare,
        "SampleCmpGrad",
        FLOAT,
        &[COMPARISON_SAMPLER, COORDINATE, COMPARE, DDX, DDY, OFFSET, CLAMP, STATUS],
        Expand(expand_sample),
    ),
    define_lod_query("CalculateLevelOfDetail", 1),
    define_lod_query("CalculateLevelOfDetailUnclamped", 0),
    define_gather("Gather", GATHER, 0),
    define_gather("GatherRed", GATHER, 0),
    define_gather("GatherRed", GATHER_4, 0),
    define_gather("GatherGreen", GATHER, 1),
    define_gather("GatherGreen", GATHER_4, 1),
    define_gather("GatherBlue", GATHER, 2),
    define_gather("GatherBlue", GATHER_4, 2),
    define_gather("GatherAlpha", GATHER, 3),
    define_gather("GatherAlpha", GATHER_4, 3),
    define_gather("GatherCmp", GATHER_CMP, 0),
    define_gather("GatherCmpRed", GATHER_CMP, 0),
    define_gather("GatherCmpRed", GATHER_CMP_4, 0),
    define_gather("GatherCmpGreen", GATHER_CMP, 1),
    define_gather("GatherCmpGreen", GATHER_CMP_4, 1),
    define_gather("GatherCmpBlue", GATHER_CMP, 2),
    define_gather("GatherCmpBlue", GATHER_CMP_4, 2),
    define_gather("GatherCmpAlpha", GATHER_CMP, 3),
    define_gather("GatherCmpAlpha", GATHER_CMP_4, 3),
    define_method(is_sampled_2d, "GatherRaw", GATHER_RESULT, GATHER, Expand(expand_gather_raw)),
    define_method(
        has_indexable_mips,
        "Load",
        ELEMENT,
        &[INT.with_vector_shape(Size::Coordinates(1)), OFFSET, STATUS],
        Expand(expand_load_with_level),
    ),
    define_method(
        is_indexable_without_mips,
        "Load",
        ELEMENT,
        &[TEXEL, INT.with_role(SampleIndex), OFFSET, STATUS],
        Expand(expand_load),
    ),
    define_method(is_indexable, SUBSCRIPT, ELEMENT, &[INDEX], Expand(expand_load)).with_category(Category::Texel),
    define_method(has_indexable_mips, MIPS, ELEMENT, &[UINT.with_role(Level), INDEX], Expand(expand_load))
        .with_category(Category::Texel),
    define_method(is_multisampled, SAMPLE, ELEMENT, &[UINT.with_role(SampleIndex), INDEX], Expand(expand_load))
        .with_category(Category::Texel),
    define_method(
        |object| object.get_dimension().is_some() && !is_feedback_texture(object),
        "GetDimensions",
        VOID,
        EXTENTS,
        Expand(expand_get_dimensions),
    ),
    define_method(supports_sample, "GetDimensions", VOID, EXTENTS_OF_LEVEL, Expand(expand_get_dimensions)),
    define_method(is_multisampled, "GetSamplePosition", FLOAT.with_width(2), &[INT], Emit(Op::SamplePosition)),
    define_function("CheckAccessFullyMapped", BOOL, &[ONLY_UNSIGNED], Emit(Op::IsFullyMapped)),
    define_method(
        is_feedback_texture,
        "WriteSamplerFeedback",
        VOID,
        &[PAIRED_TEXTURE, SAMPLER, COORDINATE, CLAMP],
        Expand(expand_write_feedback),
    ),
    define_method(
        is_feedback_texture,
        "WriteSamplerFeedbackBias",
        VOID,
        &[PAIRED_TEXTURE, SAMPLER, COORDINATE, BIAS, CLAMP],
        Expand(expand_write_feedback),
    ),
    define_method(
        is_feedback_texture,
        "WriteSamplerFeedbackLevel",
        VOID,
        &[PAIRED_TEXTURE, SAMPLER, COORDINATE, LEVEL],
        Emit(Op::WriteFeedbackLevel),
    ),
    define_method(
        is_feedback_texture,
        "WriteSamplerFeedbackGrad",
        VOID,
        &[PAIRED_TEXTURE, SAMPLER, COORDINATE, DDX, DDY, CLAMP],
        Expand(expand_write_feedback),
    ),
    define_method(|object| object.kind == SubpassInput, "SubpassLoad", ELEMENT, &[], Expand(expand_subpass_load)),
    define_method(|object| object.kind == SubpassInputMs, "SubpassLoad", ELEMENT, &[INT], Expand(expand_subpass_load)),
];

/// Builds the operands common to all sampling instructions, followed by `extra_operands`.
fn build_sample_operands(call: &CallExpansion, extra_operands: &[Value]) -> Operands {
    let common = [Role::Sampler, Coordinate, Offset, Compare].map(|role| call.find_argument(role));
    [call.receiver].iter().chain(&common).chain(extra_operands).copied().collect()
}

fn expand_sample(call: &mut CallExpansion) -> Value {
    let [level, ddx, ddy, bias, clamp] = [Level, Ddx, Ddy, Bias, Clamp].map(|role| call.find_argument(role));
    let (op, extra_operands): (Op, &[Value]) = match (level.to_option(), ddx.to_option()) {
        (Some(_), _) => (Op::SampleLevel, &[level]),
        (_, Some(_)) => (Op::SampleGrad, &[ddx, ddy, clamp]),
        _ => (Op::Sample, &[bias, clamp]),
    };
    emit_read(call, op, &build_sample_operands(call, extra_operands))
}

fn expand_sample_level_zero(call: &mut CallExpansion) -> Value {
    let zero = call.builder.make_zero(Type::F32);
    emit_read(call, Op::SampleLevel, &build_sample_operands(call, &[zero]))
}

fn expand_gather(call: &mut CallExpansion, channel: u32) -> Value {
    let mut operands = build_sample_operands(call, &[Value::from_immediate(channel)]);
    let offsets: Operands = call.iter_arguments_by_role(Offset).collect();
    if offsets.len() < 4 {
        return emit_read(call, Op::Gather, &operands);
    }
    // Each component needs a separate gather. The status comes from the first gather that accesses unmapped memory.
    let mut components = Operands::new();
    let mut combined_status = Value::NONE;
    for (index, offset) in (0..).zip(offsets) {
        operands[3] = offset;
        let (texels, status) = emit_read_with_status(call, Op::Gather, &operands);
        components.push(call.builder.emit_extract(texels, index));
        combined_status = if combined_status.is_none() {
            status
        } else {
            let was_mapped = call.builder.emit_op(Op::IsFullyMapped, Type::BOOL, &[combined_status]);
            call.builder.emit_select(was_mapped, status, combined_status)
        };
    }
    call.push_output(combined_status);
    call.builder.emit_construct(call.result, &components)
}

fn expand_gather_raw(call: &mut CallExpansion) -> Value {
    emit_read(call, Op::GatherRaw, &build_sample_operands(call, &[])[..4])
}

fn expand_load_with_level(call: &mut CallExpansion) -> Value {
    let location = call.arguments[0];
    let size = call.builder.get_type(location).get_width() - 1;
    let coordinate = call.builder.emit_swizzle(location, &[0, 1, 2][..size as usize]);
    let level = call.builder.emit_extract(location, size);
    emit_read(call, Op::TexelLoad, &[call.receiver, coordinate, level, call.find_argument(Offset)])
}

/// Returns the explicit mip level argument, 0 if the argument is omitted, or `Value::NONE` if the object has no mips.
fn get_mip_level(call: &mut CallExpansion) -> Value {
    let level = call.find_argument(Level);
    if level.is_none() && call.object.is_some_and(supports_sample) { call.builder.make_u32(0) } else { level }
}

fn expand_load(call: &mut CallExpansion) -> Value {
    let level_or_sample = if call.object.is_some_and(is_multisampled) {
        call.find_argument(SampleIndex).to_option().unwrap_or_else(|| call.builder.make_u32(0))
    } else {
        get_mip_level(call)
    };
    emit_read(
        call,
        Op::TexelLoad,
        &[call.receiver, call.find_argument(Coordinate), level_or_sample, call.find_argument(Offset)],
    )
}

fn expand_get_dimensions(call: &mut CallExpansion) -> Value {
    let count_op = match call.find_argument(Level).to_option() {
        Some(_) => Some(Op::LevelCount),
        None if call.object.is_some_and(is_multisampled) => Some(Op::SampleCount),
        None => None,
    };
    let output_count = call.arguments.len() - call.iter_arguments_by_role(Level).count();
    let level = get_mip_level(call);
    let extent_count = output_count - usize::from(count_op.is_some());
    let size = call.builder.emit_op(Op::Size, Type::new_vector(U32, extent_count as u32), &[call.receiver, level]);
    let mut values = call.builder.extract_components(size);
    values.extend(count_op.map(|op| call.builder.emit_op(op, Type::U32, &[call.receiver])));
    for value in values {
        call.push_output(value);
    }
    Value::NONE
}

fn expand_write_feedback(call: &mut CallExpansion) -> Value {
    let [ddx, ddy, bias, clamp] = [Ddx, Ddy, Bias, Clamp].map(|role| call.find_argument(role));
    let (op, extra_operands): (Op, &[Value]) =
        if ddx.is_none() { (Op::WriteFeedback, &[bias, clamp]) } else { (Op::WriteFeedbackGrad, &[ddx, ddy, clamp]) };
    call.builder.emit_op(op, Type::VOID, &[&[call.receiver], &call.arguments[..3], extra_operands].concat())
}

fn expand_subpass_load(call: &mut CallExpansion) -> Value {
    call.builder.emit_op(Op::SubpassLoad, call.result, &[call.receiver, call.get_argument(0)])
}
