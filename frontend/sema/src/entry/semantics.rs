//! Flattens parameters and return values into one input or output per semantic, and validates each.

use super::signature::{check_interpolation, check_semantic, check_semantic_index, check_semantic_type, is_in_class};
use super::{EntryChecker, InterfaceNode, SignatureElement};
use crate::{AttributeKind, Modifiers, Name, Numeric, Shape, Type, TypeKind, Variable, get_norm, get_u32_argument};
use hlslc_ir::{
    self as ir, Interpolation, Interpretation, SignaturePoint, SystemValue, ValueClass, Varying, VkBuiltIn,
};
use hlslc_support::{Diagnostic, Map, Result, Span, Symbol, bail, ensure};
use smallvec::SmallVec;

/// Maximum leaf count of one parameter, far above the capacity of any signature.
const MAX_PARAMETER_LEAVES: u64 = 1 << 14;

/// A `[[vk::builtin]]` name, its value, its scalar class and a predicate for its valid signature points.
type BuiltIn = (&'static str, VkBuiltIn, ValueClass, fn(SignaturePoint) -> bool);
const BUILT_INS: &[BuiltIn] = {
    use SignaturePoint::*;
    &[
        ("PointSize", VkBuiltIn::PointSize, ValueClass::Float, |point| {
            point.is_interpolated() && point != MeshPrimitiveOut
        }),
        ("HelperInvocation", VkBuiltIn::HelperInvocation, ValueClass::Bool, |point| point == PixelIn),
        ("BaseVertex", VkBuiltIn::BaseVertex, ValueClass::Integer, |point| point == VertexIn),
        ("BaseInstance", VkBuiltIn::BaseInstance, ValueClass::Integer, |point| point == VertexIn),
        ("DrawIndex", VkBuiltIn::DrawIndex, ValueClass::Integer, |point| {
            matches!(point, VertexIn | MeshIn | AmplificationIn)
        }),
        ("DeviceIndex", VkBuiltIn::DeviceIndex, ValueClass::Integer, |point| !point.is_output()),
        ("ViewportMaskNV", VkBuiltIn::ViewportMask, ValueClass::Integer, |point| point == MeshPrimitiveOut),
    ]
};

/// Direct3D 9's names for system values.
const LEGACY_SEMANTICS: &[(SignaturePoint, &str, SystemValue)] = &[
    (SignaturePoint::PixelOut, "COLOR", SystemValue::Target),
    (SignaturePoint::PixelOut, "DEPTH", SystemValue::Depth),
    (SignaturePoint::VertexOut, "POSITION", SystemValue::Position),
    (SignaturePoint::PixelIn, "VPOS", SystemValue::Position),
];

/// The inputs and outputs of an entry point declared so far.
#[derive(Default)]
pub struct Interface {
    /// The location of the name of the function being checked.
    pub function_span: Span,
    pub elements: Vec<SignatureElement>,
    /// Indices into `elements`, keyed by signature point, stream, uppercase semantic name and semantic index.
    elements_by_semantic: Map<(SignaturePoint, u32, Symbol, u32), usize>,
    /// A bit set of the signature points used by a parameter or return value.
    used_points: u32,
    /// Whether the function being checked is a patch constant function, which shares the hull shader's elements.
    pub is_patch_constant_function: bool,
    /// The index of the stream whose vertex type is being flattened.
    pub stream: u32,
    pub mesh_parameters: Modifiers,
}

impl Interface {
    fn add_element(&mut self, element: SignatureElement) -> usize {
        self.elements.push(element);
        self.elements.len() - 1
    }

    fn relocate_to_entry_point(&self, error: &Diagnostic) -> Box<Diagnostic> {
        Diagnostic::error(self.function_span, &error.message).with_note(error.span, "declared here")
    }

    pub fn has_point(&self, point: SignaturePoint) -> bool {
        self.used_points >> point as u32 & 1 != 0
    }
}

#[derive(Clone)]
struct Semantic {
    name: Symbol,
    spelling: Symbol,
    span: Span,
    system_value: Option<SystemValue>,
    /// The semantic index as written in the source.
    first_index: u32,
    /// The next semantic index, for each element of the enclosing arrays of structs.
    next_indices: SmallVec<[u32; 1]>,
}

/// The state that fields inherit from their enclosing declaration.
#[derive(Clone)]
struct ParentContext {
    point: SignaturePoint,
    /// The lengths of the enclosing arrays, outermost first, including the array of an arrayed signature point.
    lengths: SmallVec<[u32; 2]>,
    interpolation: Modifiers,
    is_precise: bool,
    is_field: bool,
}

/// The semantic and location, which advance from one leaf to the next.
#[derive(Default)]
struct Counters {
    semantic: Option<Semantic>,
    location: Option<(u32, Span)>,
}

/// Whether a system value of three components is declared with a fourth, which reads as zero.
fn is_padded(numeric: Numeric, parent: &ParentContext, counters: &Counters) -> bool {
    let value = counters.semantic.as_ref().and_then(|semantic| semantic.system_value);
    let is_outside_signature =
        |value: SystemValue| value.get_interpretation(parent.point) == Some(Interpretation::NotInSignature);
    numeric.shape == Shape::Vector(4)
        && parent.lengths.is_empty()
        && value.is_some_and(|value| is_outside_signature(value) && value.shape().max_components == 3)
}

fn get_interpolation_mode(modifiers: Modifiers) -> Interpolation {
    let has = |modifier| modifiers.contains(modifier);
    match (has(Modifiers::NOPERSPECTIVE), has(Modifiers::SAMPLE), has(Modifiers::CENTROID)) {
        _ if modifiers.is_empty() => Interpolation::Undefined,
        _ if has(Modifiers::NOINTERPOLATION) => Interpolation::Constant,
        (false, false, false) => Interpolation::Linear,
        (false, false, true) => Interpolation::LinearCentroid,
        (false, true, _) => Interpolation::LinearSample,
        (true, false, false) => Interpolation::LinearNoPerspective,
        (true, false, true) => Interpolation::LinearNoPerspectiveCentroid,
        (true, true, _) => Interpolation::LinearNoPerspectiveSample,
    }
}

impl EntryChecker<'_> {
    /// Declares the inputs or outputs of a value of type `ty`, or of an array of `count` such values.
    pub(super) fn declare_varyings(
        &mut self,
        interface: &mut Interface,
        variable: &Variable,
        ty: Type,
        point: SignaturePoint,
        count: Option<u32>,
    ) -> Result<InterfaceNode> {
        ensure!(
            self.program.count_leaves(ty) <= MAX_PARAMETER_LEAVES,
            variable.span,
            "type is too large for a shader signature: exceeds the limit of {MAX_PARAMETER_LEAVES} components, found {}",
            self.program.count_leaves(ty)
        );
        let lengths = count.into_iter().collect();
        let parent =
            ParentContext { point, lengths, interpolation: Modifiers::empty(), is_precise: false, is_field: false };
        let node =
            self.flatten_declaration(interface, &Variable { ty, ..*variable }, parent, &mut Counters::default())?;
        interface.used_points |= 1 << point as u32;
        Ok(if count.is_some() { InterfaceNode::Array(Box::new(node)) } else { node })
    }

    /// Returns the number of semantic indices that `ty` occupies.
    fn count_rows(&self, ty: Type, modifiers: Modifiers) -> u32 {
        match self.program.types.get_kind(ty) {
            TypeKind::Array(element, length) => self.count_rows(element, modifiers).saturating_mul(length.unwrap_or(0)),
            TypeKind::Record(record) => {
                let fields = self.program.records[record].fields.iter();
                fields.map(|field| self.count_rows(field.variable.ty, field.variable.modifiers)).sum()
            }
            TypeKind::Numeric(Numeric { shape: Shape::Matrix(rows, columns), .. }) => {
                u32::from(if modifiers.contains(Modifiers::ROW_MAJOR) { rows } else { columns })
            }
            _ => 1,
        }
    }

    fn parse_semantic(&mut self, variable: &Variable, parent: &ParentContext) -> Result<Option<Semantic>> {
        let Some(Name { symbol: mut spelling, span }) = self.get_annotations(variable).semantic else {
            return Ok(None);
        };
        let text = self.get_name(spelling).to_owned();
        let mut name = text.trim_end_matches(|character: char| character.is_ascii_digit());
        let digits = &text[name.len()..];
        let Some(first) =
            (if digits.is_empty() { Some(0) } else { digits.parse::<u32>().ok().filter(|&index| index < 1 << 30) })
        else {
            bail!(span, "index of semantic '{text}' is too large: the maximum is {}", (1u32 << 30) - 1)
        };
        let legacy =
            LEGACY_SEMANTICS.iter().find(|entry| entry.0 == parent.point && entry.1.eq_ignore_ascii_case(name));
        if self.options.backward_compatible
            && let Some(&(.., value)) = legacy
        {
            name = value.name();
            spelling = self.names.intern(&format!("{name}{digits}"));
        }
        let system_value = SystemValue::from_name(name);
        if system_value.is_none() && name.get(..3).is_some_and(|prefix| prefix.eq_ignore_ascii_case("SV_")) {
            let error = Diagnostic::error(span, format!("unknown system value semantic '{text}'"));
            return Err(error.with_suggestion(name, SystemValue::ALL.iter().map(|value| value.name())));
        }
        let elements: u32 = parent.lengths[usize::from(parent.point.is_arrayed())..].iter().product();
        let rows = self.count_rows(variable.ty, variable.modifiers);
        let next = (0..elements).map(|element| first + element * rows).collect();
        Ok(Some(Semantic {
            name: self.names.intern(name),
            spelling,
            span,
            system_value,
            first_index: first,
            next_indices: next,
        }))
    }

    /// Flattens a parameter, return value or field. An enclosing semantic or location overrides that of `variable`.
    fn flatten_declaration(
        &mut self,
        interface: &mut Interface,
        variable: &Variable,
        mut parent: ParentContext,
        counters: &mut Counters,
    ) -> Result<InterfaceNode> {
        let interpolation_modifiers = variable.modifiers & Modifiers::INTERPOLATION;
        let conflicts = interpolation_modifiers.contains(Modifiers::NOINTERPOLATION)
            && interpolation_modifiers != Modifiers::NOINTERPOLATION;
        ensure!(
            !conflicts,
            variable.span,
            "'nointerpolation' cannot be combined with another interpolation mode on '{}'",
            self.get_name(variable.name)
        );
        if !interpolation_modifiers.is_empty() {
            parent.interpolation = interpolation_modifiers;
        }
        parent.is_precise |= variable.modifiers.contains(Modifiers::PRECISE);
        let has_semantic = counters.semantic.is_some();
        let has_location = counters.location.is_some();
        if !has_semantic {
            counters.semantic = self.parse_semantic(variable, &parent)?;
        }
        if !has_location && let Some(attribute) = self.find_attribute(variable, AttributeKind::VkLocation) {
            counters.location = get_u32_argument(attribute, 0).map(|location| (location, attribute.span));
        }
        let node = self.flatten_type(interface, variable, variable.ty, parent, counters)?;
        if !has_semantic {
            counters.semantic = None;
        }
        if !has_location {
            counters.location = None;
        }
        Ok(node)
    }

    fn flatten_type(
        &mut self,
        interface: &mut Interface,
        variable: &Variable,
        ty: Type,
        mut parent: ParentContext,
        counters: &mut Counters,
    ) -> Result<InterfaceNode> {
        let program = self.program;
        let node = match program.types.get_kind(ty) {
            TypeKind::Record(record) => {
                parent.is_field = true;
                let fields = program.records[record].fields.iter().filter(|field| field.starts_storage_unit());
                let nodes =
                    fields.map(|field| self.flatten_declaration(interface, &field.variable, parent.clone(), counters));
                InterfaceNode::Struct(nodes.collect::<Result<_>>()?)
            }
            TypeKind::Array(element, Some(length @ 1..))
                if program.types.get_record(program.types.strip_arrays(ty)).is_some() =>
            {
                let rows = self.count_rows(element, variable.modifiers);
                let saved_semantic = counters.semantic.clone();
                if let Some(semantic) = &mut counters.semantic {
                    semantic.next_indices = semantic
                        .next_indices
                        .iter()
                        .flat_map(|&first| (0..length).map(move |index| first + index * rows))
                        .collect();
                }
                parent.lengths.push(length);
                let inner = self.flatten_type(interface, variable, element, parent, counters)?;
                counters.semantic = saved_semantic;
                counters
                    .semantic
                    .iter_mut()
                    .flat_map(|semantic| &mut semantic.next_indices)
                    .for_each(|next| *next += rows * length);
                InterfaceNode::Array(Box::new(inner))
            }
            TypeKind::Numeric(numeric) if is_padded(numeric, &parent, counters) => {
                let unpadded = Variable { ty: Type::new(numeric.scalar, Shape::Vector(3)), ..*variable };
                InterfaceNode::PaddedElement { index: self.declare_element(interface, &unpadded, &parent, counters)? }
            }
            _ => {
                let index = self.declare_element(interface, variable, &parent, counters)?;
                InterfaceNode::Element { index, array_depth: parent.lengths.len() }
            }
        };
        Ok(node)
    }

    /// Declares `variable`, which is not a struct, and returns its index in the elements of `interface`.
    fn declare_element(
        &mut self,
        interface: &mut Interface,
        variable: &Variable,
        parent: &ParentContext,
        counters: &mut Counters,
    ) -> Result<usize> {
        let point = parent.point;
        let span = variable.span;
        let mut lengths = parent.lengths.clone();
        let mut count = 1u32;
        let mut inner_type = variable.ty;
        while let TypeKind::Array(element, Some(length @ 1..)) = self.program.types.get_kind(inner_type) {
            lengths.push(length);
            count = count.saturating_mul(length);
            inner_type = element;
        }
        let Some(element_type) = self.program.get_numeric_type(inner_type).map(crate::lower_numeric) else {
            let message =
                format!("'{}' has a type that is invalid as {}", self.get_name(variable.name), point.get_description());
            return Err(self.locate_signature_error(interface, Diagnostic::error(span, message)));
        };
        let Some(semantic) = &mut counters.semantic else {
            let message = format!(
                "semantic must be defined for '{}', which is {}",
                self.get_name(variable.name),
                point.get_description()
            );
            return Err(self.locate_signature_error(interface, Diagnostic::error(span, message)));
        };
        // Outside a packed signature a semantic is only a name, so an array occupies a single semantic index.
        let is_name = !self.options.target.has_packed_signatures && semantic.system_value != Some(SystemValue::Target);
        let rows = if is_name { 1 } else { self.count_rows(variable.ty, variable.modifiers) };
        let indices: Vec<u32> = semantic.next_indices.iter().flat_map(|&first| first..first + rows).collect();
        semantic.next_indices.iter_mut().for_each(|next| *next += rows);
        let spelling = match indices.first() {
            Some(&index) if index != semantic.first_index => {
                let text = format!("{}{index}", self.get_name(semantic.name));
                self.names.intern(&text)
            }
            _ => semantic.spelling,
        };
        let mut varying = Varying {
            spelling,
            indices,
            interpolation: get_interpolation_mode(parent.interpolation),
            row_major: variable.modifiers.contains(Modifiers::ROW_MAJOR),
            norm: get_norm(variable.modifiers),
            stream: interface.stream,
            is_parameter: variable.modifiers.contains(Modifiers::OUT) && !parent.is_field,
            location: counters.location,
            ..Varying::new(point, semantic.name, semantic.system_value)
        };
        let semantic_span = semantic.span;
        if let Some((location, _)) = &mut counters.location {
            let is_wide =
                element_type.get_scalar().is_some_and(|scalar| scalar.get_bit_width() * element_type.get_width() > 128);
            *location = location.saturating_add(count * element_type.get_row_count() * (1 + u32::from(is_wide)));
        }
        self.apply_vulkan_attributes(variable, element_type, &mut varying)?;
        // `SV_CullPrimitive` is false for every primitive that reaches the pixel shader.
        let is_constant_zero =
            point == SignaturePoint::PixelIn && varying.system_value == Some(SystemValue::CullPrimitive);
        let is_precise = parent.is_precise;
        let element =
            SignatureElement { variable: *variable, varying, element_type, lengths, is_precise, is_constant_zero };
        if element.varying.built_in.is_none() {
            let target = &self.options.target;
            check_semantic(self.names, self.options.model, &element.varying, semantic_span)
                .map_err(|error| if parent.is_field { self.locate_signature_error(interface, error) } else { error })?;
            check_semantic_index(&element.varying, semantic_span)?;
            check_semantic_type(self.names, target, &element, semantic_span)
                .and_then(|()| check_interpolation(self.names, target, &element.varying, element_type, span))
                .map_err(|error| self.locate_signature_error(interface, error))?;
        }
        if is_constant_zero {
            return Ok(interface.add_element(element));
        }
        self.add_to_interface(interface, element, semantic_span)
    }

    /// Adds `element` to `interface` and returns its index, or that of an equivalent element that is already declared.
    fn add_to_interface(
        &mut self,
        interface: &mut Interface,
        element: SignatureElement,
        semantic_span: Span,
    ) -> Result<usize> {
        let varying = &element.varying;
        let point = varying.point;
        let spelling = varying.spelling;
        let span = element.variable.span;
        let has_same_type =
            |other: &SignatureElement| other.element_type == element.element_type && other.lengths == element.lengths;
        let uppercase_name = self.get_name(varying.name).to_ascii_uppercase();
        let uppercase_name = self.names.intern(&uppercase_name);
        let group = if point == SignaturePoint::PatchConstantIn { SignaturePoint::HullIn } else { point };
        let key = |&index: &u32| (group, varying.stream, uppercase_name, index);
        let is_shared = interface.is_patch_constant_function && point != SignaturePoint::PatchConstantOut;
        let may_repeat = (!self.options.target.has_packed_signatures
            || is_shared
            || point.get_user_semantic_interpretation().is_none()
                && varying.get_interpretation() != Interpretation::Shadow)
            && matches!(varying.get_interpretation(), Interpretation::NotInSignature | Interpretation::Shadow);
        let text = self.get_name(spelling);
        match varying.indices.iter().find_map(|index| interface.elements_by_semantic.get(&key(index))) {
            Some(&existing) if (is_shared || may_repeat) && has_same_type(&interface.elements[existing]) => {
                return Ok(existing);
            }
            Some(_) if may_repeat => {}
            Some(_) if is_shared => {
                bail!(span, "type of semantic '{text}' does not match its declaration in the hull shader")
            }
            Some(_) => {
                let error = Diagnostic::error(semantic_span, format!("semantic '{text}' is used more than once"));
                return Err(self.locate_signature_error(interface, error));
            }
            None => {
                let is_missing = is_shared && point == SignaturePoint::HullControlPointOut;
                ensure!(!is_missing, span, "semantic '{text}' is not an output of the hull shader");
            }
        }
        let element_index = interface.elements.len();
        interface.elements_by_semantic.extend(varying.indices.iter().map(|index| (key(index), element_index)));
        Ok(interface.add_element(element))
    }

    fn apply_vulkan_attributes(&self, variable: &Variable, element: ir::Type, varying: &mut Varying) -> Result<()> {
        if let Some(attribute) = self.find_attribute(variable, AttributeKind::VkIndex) {
            let span = attribute.span;
            ensure!(
                varying.point == SignaturePoint::PixelOut,
                span,
                "'vk::index' is only allowed on pixel shader outputs, found on '{}'",
                self.get_name(variable.name)
            );
            let (location, location_span) = varying.location.unwrap_or((u32::MAX, span));
            ensure!(
                location == 0,
                location_span,
                "'vk::index' (dual-source blending) requires 'vk::location(0)' on '{}'",
                self.get_name(variable.name)
            );
            varying.blend_index = Some(super::attributes::get_argument_in_range(attribute, 0, 0, 1)?);
        }
        if let Some(attribute) = self.find_attribute(variable, AttributeKind::VkBuiltIn) {
            let span = attribute.span;
            let text = self.get_name(attribute.get_string_argument(0).unwrap_or_default());
            let Some(&(_, built_in, class, is_valid_at)) = BUILT_INS.iter().find(|entry| entry.0 == text) else {
                let error = Diagnostic::error(span, format!("unknown 'vk::builtin' name '{text}'"));
                return Err(error.with_suggestion(text, BUILT_INS.iter().map(|entry| entry.0)));
            };
            ensure!(
                varying.location.is_none(),
                span,
                "'vk::builtin' and 'vk::location' are mutually exclusive on '{}'",
                self.get_name(variable.name)
            );
            ensure!(
                is_valid_at(varying.point),
                span,
                "built-in '{text}' cannot be {}",
                varying.point.get_description()
            );
            let has_type = element.is_scalar() && element.get_scalar().is_some_and(|scalar| is_in_class(class, scalar));
            ensure!(
                has_type && (class != ValueClass::Bool || element == ir::Type::BOOL),
                span,
                "invalid type for built-in '{text}'"
            );
            varying.built_in = Some(built_in);
        }
        Ok(())
    }

    /// Reports an `error` in a packed signature at the entry point, as DXC does.
    fn locate_signature_error(&self, interface: &Interface, error: Box<Diagnostic>) -> Box<Diagnostic> {
        if self.options.target.has_packed_signatures { interface.relocate_to_entry_point(&error) } else { error }
    }
}
