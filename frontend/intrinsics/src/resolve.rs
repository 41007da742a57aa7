//! Overload resolution for intrinsic calls.

use crate::pattern::{Components, Kind, Pattern, ScalarClass, ShapePattern, Size};
use crate::{Access, Category, Direction, IntrinsicOverload, Object, ObjectKind, ResolvedType, Type};
use hlslc_ast::{Scalar, Shape};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub ty: Type,
    /// Value of a constant integer literal. Determines the signedness and width of the literal.
    pub literal: Option<i64>,
}

/// Receiver and argument types of a call expression.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallSite<'a> {
    /// Object type of a method's receiver, and the type of its first template argument.
    pub object: Option<(Object, Type)>,
    /// Whether the call has an explicit template argument, as in `Load<T>`.
    pub has_template_argument: bool,
    pub arguments: &'a [Argument],
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Type that the argument is converted to, or from for an output.
    pub ty: ResolvedType,
    pub direction: Direction,
}

/// The overload selected for a call.
#[derive(Clone, Debug)]
pub struct ResolvedOverload {
    pub overload: &'static IntrinsicOverload,
    /// One parameter per argument.
    pub parameters: SmallVec<[Parameter; 6]>,
    pub result: ResolvedType,
    /// Whether only literal arguments determined the result's component type, so the result is typed as a literal.
    pub result_is_literal: bool,
}

/// Reason that a candidate overload is not viable.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Index of the mismatched argument, or `None` for an arity or template argument mismatch.
    pub argument: Option<usize>,
    pub message: String,
}

/// Returns the first of `overloads` that matches `site`, or a `Mismatch` for each candidate.
pub fn resolve_overload(
    overloads: impl Iterator<Item = &'static IntrinsicOverload> + Clone,
    site: &CallSite,
) -> Result<ResolvedOverload, Vec<Mismatch>> {
    match overloads.clone().find_map(|overload| match_overload(overload, site).ok()) {
        Some(resolved) => Ok(resolved),
        None => Err(overloads
            .filter_map(|overload| Some(match_overload(overload, site).err()?.into_mismatch(overload, site)))
            .collect()),
    }
}

enum MatchError {
    ArgumentCount,
    MissingTemplateArgument,
    InvalidElementType,
    Argument(usize, &'static Pattern),
}

fn match_overload(overload: &'static IntrinsicOverload, site: &CallSite) -> Result<ResolvedOverload, MatchError> {
    let mut patterns = overload.iter_parameters(site.object.map(|(object, _)| object)).peekable();
    let mut matched = SmallVec::<[&Pattern; 12]>::new();
    for _ in site.arguments {
        let pattern = *patterns.peek().ok_or(MatchError::ArgumentCount)?;
        patterns.next_if(|pattern| !matches!(pattern.kind, Kind::Variadic));
        matched.push(pattern);
    }
    if patterns.next().is_some_and(|next| !next.is_optional) {
        return Err(MatchError::ArgumentCount);
    }
    let mut unifier =
        Unifier { site, overload, component: None, literal_type: Scalar::Int, sizes: [None; 3], any_shape: None };
    for (index, (pattern, argument)) in matched.iter().zip(site.arguments).enumerate() {
        if !unifier.unify_argument(pattern, argument) {
            return Err(MatchError::Argument(index, pattern));
        }
    }
    let mut parameters = SmallVec::new();
    for (index, pattern) in matched.iter().enumerate() {
        parameters.push(Parameter { ty: unifier.resolve_type(pattern, Some(index))?, direction: pattern.direction });
    }
    let result = unifier.resolve_type(&overload.result, None)?;
    // An integer literal that is converted to floating point yields a non-literal float, as in `sqrt(2)`.
    let is_float = matches!(result, ResolvedType::Numeric(scalar, _) if scalar.is_float());
    let stays_literal = |component: Scalar| component.is_literal() && component.is_float() == is_float;
    let result_is_literal =
        unifier.component.is_some_and(stays_literal) && get_scalar_class(&overload.result).is_some();
    Ok(ResolvedOverload { overload, parameters, result, result_is_literal })
}

fn get_scalar_class(pattern: &Pattern) -> Option<&'static ScalarClass> {
    match pattern.kind {
        Kind::Numeric(Components::Class(class), _) => Some(class),
        _ => None,
    }
}

/// Bindings of a signature's type and size variables, deduced from the arguments processed so far.
struct Unifier<'a> {
    site: &'a CallSite<'a>,
    overload: &'static IntrinsicOverload,
    /// Unified component type of the class-typed parameters.
    component: Option<Scalar>,
    /// Type that can represent all integer literal arguments of class-typed parameters.
    literal_type: Scalar,
    sizes: [Option<u16>; 3],
    /// Unified shape of the `ShapePattern::Any` parameters.
    any_shape: Option<Shape>,
}

impl Unifier<'_> {
    fn unify_argument(&mut self, pattern: &Pattern, argument: &Argument) -> bool {
        match (pattern.kind, argument.ty) {
            (Kind::Numeric(_, form), Type::Numeric(component, shape)) => {
                self.unify_shape(form, shape)
                    && get_scalar_class(pattern)
                        .is_none_or(|class| self.unify_component(class, pattern, component, argument))
            }
            (Kind::Object(_, predicate), Type::Object(object)) => {
                predicate(object, self.site.object.map(|(receiver, _)| receiver))
            }
            (Kind::Argument(index), ty) => self.site.arguments[index].ty == ty,
            (Kind::Struct, Type::Struct | Type::RayDesc) | (Kind::RayDesc, Type::RayDesc) => true,
            (Kind::String, Type::String) | (Kind::Element | Kind::Template | Kind::Variadic, _) => true,
            _ => false,
        }
    }

    fn unify_component(
        &mut self,
        class: &ScalarClass,
        pattern: &Pattern,
        mut actual: Scalar,
        argument: &Argument,
    ) -> bool {
        // The destination determines the operation type; the other arguments are converted to that type.
        if pattern.direction != Direction::Reference && self.overload.has_reference() {
            return true;
        }
        let is_accepted = |component| class.members.contains(&component);
        if class.is_exact
            && !is_accepted(actual)
            && !(actual == Scalar::LiteralInt && is_accepted(Scalar::LiteralFloat))
        {
            return false;
        }
        let decides_result = get_scalar_class(&self.overload.result).is_some();
        if actual == Scalar::LiteralInt {
            let required = get_literal_type(argument.literal, decides_result);
            if !decides_result {
                actual = [required, Scalar::Int]
                    .into_iter()
                    .find(|&candidate| is_accepted(candidate))
                    .unwrap_or(class.members[0]);
            } else if required != Scalar::Int && self.literal_type != Scalar::Int64 {
                self.literal_type = required;
            }
        }
        self.component = Some(self.component.map_or(actual, |current| current.get_common_type(actual)));
        true
    }

    fn unify_shape(&mut self, form: ShapePattern, shape: Shape) -> bool {
        match (form, shape) {
            (ShapePattern::Scalar | ShapePattern::Vector(_), Shape::Matrix(1, 1)) => {
                self.unify_shape(form, Shape::Scalar)
            }
            (ShapePattern::Vector(size), Shape::Scalar) if self.overload.category != Category::Value => {
                self.resolve_size(size) == 1
            }
            (_, Shape::Scalar) => true,
            (ShapePattern::Vector(size), Shape::Vector(actual)) => self.unify_size(size, actual),
            (ShapePattern::Matrix(rows, columns), Shape::Matrix(actual_rows, actual_columns)) => {
                self.unify_size(rows, actual_rows.into()) && self.unify_size(columns, actual_columns.into())
            }
            (ShapePattern::Any, _) => {
                self.any_shape = match (self.any_shape.unwrap_or(shape), shape) {
                    (Shape::Vector(a), Shape::Vector(b)) => Some(Shape::Vector(a.min(b))),
                    (Shape::Matrix(a, b), Shape::Matrix(c, d)) => Some(Shape::Matrix(a.min(c), b.min(d))),
                    _ => return false,
                };
                true
            }
            _ => false,
        }
    }

    fn unify_size(&mut self, size: Size, actual: u16) -> bool {
        if let Size::Variable(index) = size {
            let min_size = &mut self.sizes[index as usize];
            *min_size = Some(min_size.map_or(actual, |current| current.min(actual)));
        }
        // A subscript index is never truncated.
        let is_exact = matches!(size, Size::Exactly(_)) || self.overload.category != Category::Value;
        if is_exact { actual == self.resolve_size(size) } else { actual >= self.resolve_size(size) }
    }

    fn resolve_size(&self, size: Size) -> u16 {
        match size {
            Size::Variable(index) => self.sizes[index as usize].unwrap_or(1),
            _ => get_fixed_size(size, self.site).unwrap_or(1).into(),
        }
    }

    /// Resolves the type of the parameter at index `position`, or the result type if `position` is `None`.
    fn resolve_type(&self, pattern: &Pattern, position: Option<usize>) -> Result<ResolvedType, MatchError> {
        Ok(match (pattern.kind, position) {
            (Kind::Numeric(components, form), _) => {
                ResolvedType::Numeric(self.resolve_component(components)?, self.resolve_shape(form))
            }
            (Kind::Element, _) => ResolvedType::Element,
            (Kind::Argument(index), _) => ResolvedType::Argument(index),
            (Kind::New(kind), _) => {
                let access = if kind == ObjectKind::HitObject { Access::Read } else { Access::Write };
                ResolvedType::Object(Object::from_kind(kind, access).ok_or(MatchError::InvalidElementType)?)
            }
            (Kind::Template, _) if self.site.has_template_argument => ResolvedType::Template,
            (Kind::BufferPointer, _) if self.site.has_template_argument => ResolvedType::BufferPointer,
            (Kind::Template, None) => ResolvedType::Numeric(Scalar::Uint, Shape::Scalar),
            (Kind::BufferPointer, _) => return Err(MatchError::MissingTemplateArgument),
            (_, None) => ResolvedType::Void,
            (kind, Some(index)) => match self.site.arguments[index].ty {
                Type::Numeric(Scalar::LiteralFloat, shape) => ResolvedType::Numeric(Scalar::Float, shape),
                Type::Numeric(Scalar::LiteralInt, shape) if matches!(kind, Kind::Variadic) => {
                    ResolvedType::Numeric(get_literal_type(self.site.arguments[index].literal, true), shape)
                }
                Type::Numeric(Scalar::LiteralInt, shape) => ResolvedType::Numeric(Scalar::Uint, shape),
                _ => ResolvedType::Argument(index),
            },
        })
    }

    fn resolve_component(&self, components: Components) -> Result<Scalar, MatchError> {
        match (components, self.site.object) {
            (Components::Fixed(component), _) => Ok(component),
            (Components::Class(class), _) => {
                let combined =
                    self.component.map(|scalar| if scalar == Scalar::LiteralInt { self.literal_type } else { scalar });
                Ok(combined
                    .filter(|scalar| !scalar.is_literal() && class.members.contains(scalar))
                    .unwrap_or(class.members[0]))
            }
            (Components::Element, Some((_, Type::Numeric(component, _)))) => Ok(component),
            (Components::Element, _) => Err(MatchError::InvalidElementType),
        }
    }

    fn resolve_shape(&self, form: ShapePattern) -> Shape {
        match form {
            ShapePattern::Scalar => Shape::Scalar,
            ShapePattern::Vector(size) => Shape::Vector(self.resolve_size(size)),
            ShapePattern::Matrix(rows, columns) => {
                let [rows, columns] = [rows, columns].map(|size| self.resolve_size(size).min(4) as u8);
                Shape::Matrix(rows, columns)
            }
            ShapePattern::Any => self.any_shape.unwrap_or(Shape::Scalar),
        }
    }
}

/// Returns the narrowest integer type that can represent the literal `value`.
fn get_literal_type(value: Option<i64>, prefer_signed: bool) -> Scalar {
    let value = value.unwrap_or(-1);
    match (i32::try_from(value).is_ok(), u32::try_from(value).is_ok()) {
        (true, true) if prefer_signed => Scalar::Int,
        (_, true) => Scalar::Uint,
        (true, false) => Scalar::Int,
        _ if value < 0 || prefer_signed => Scalar::Int64,
        _ => Scalar::Uint64,
    }
}

/// Returns the value of `size`, or `None` if `size` depends on the arguments.
fn get_fixed_size(size: Size, site: &CallSite) -> Option<u8> {
    let dimension = site.object.and_then(|(object, _)| object.get_dimension());
    match size {
        Size::AtLeast(size) | Size::Exactly(size) => Some(size),
        Size::Variable(_) => None,
        Size::Axes => Some(dimension.map_or(1, |dimension| dimension.get_axis_count())),
        Size::Coordinates(extra_count) => {
            Some(dimension.map_or(1, |dimension| dimension.get_coordinate_count()) + extra_count)
        }
    }
}

impl MatchError {
    #[cold]
    fn into_mismatch(self, overload: &'static IntrinsicOverload, site: &CallSite) -> Mismatch {
        let (_, parameters) = format_signature(overload, site.object.map(|(object, _)| object));
        let (argument, reason) = match self {
            MatchError::ArgumentCount => (None, format!("does not accept {} arguments", site.arguments.len())),
            MatchError::MissingTemplateArgument => (None, "requires an explicit template type argument".to_owned()),
            MatchError::InvalidElementType => {
                (None, "requires an object with a scalar or vector element type".to_owned())
            }
            MatchError::Argument(index, pattern) => {
                (Some(index), format!("requires type '{}' for argument {}", format_pattern(pattern, site), index + 1))
            }
        };
        Mismatch { argument, message: format!("'{}({})' {reason}", overload.name, parameters.join(", ")) }
    }
}

/// Formats the result type and the parameter types of `overload`, a function or a method of `object`.
pub fn format_signature(overload: &IntrinsicOverload, object: Option<Object>) -> (String, Vec<String>) {
    let site =
        CallSite { object: object.map(|object| (object, Type::Other)), has_template_argument: false, arguments: &[] };
    let parameters = overload.iter_parameters(object).map(|pattern| format_pattern(pattern, &site));
    (format_pattern(&overload.result, &site), parameters.collect())
}

fn format_pattern(pattern: &Pattern, site: &CallSite) -> String {
    let size = |size| get_fixed_size(size, site).map_or("N".to_owned(), |count| count.to_string());
    let ty = match pattern.kind {
        Kind::Numeric(components, form) => {
            let name = match components {
                Components::Fixed(component) => component.as_str(),
                Components::Class(class) => class.description,
                Components::Element => "T",
            };
            match form {
                ShapePattern::Scalar | ShapePattern::Any => name.to_owned(),
                ShapePattern::Vector(length) => format!("{name}{}", size(length)),
                ShapePattern::Matrix(rows, columns) => format!("{name}{}x{}", size(rows), size(columns)),
            }
        }
        Kind::Object(name, _) => name.to_owned(),
        Kind::Struct => "struct".to_owned(),
        Kind::RayDesc => "RayDesc".to_owned(),
        Kind::String => "string".to_owned(),
        Kind::Void => "void".to_owned(),
        Kind::Variadic => return "...".to_owned(),
        _ => "T".to_owned(),
    };
    let direction = match pattern.direction {
        Direction::In | Direction::Address => "",
        Direction::Out => "out ",
        Direction::InOut | Direction::Reference => "inout ",
    };
    if pattern.is_optional { format!("[{direction}{ty}]") } else { format!("{direction}{ty}") }
}
