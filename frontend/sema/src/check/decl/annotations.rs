//! Evaluates attributes and parses colon annotations: semantics, registers, pack offsets and payload access qualifiers.

use crate::attribute::{ATTRIBUTES, AttributeTarget};
use crate::check::Checker;
use crate::{
    Annotations, Argument, Attribute, AttributeKind, ExprKind, Name, PayloadAccess, Program, Register, Scalar,
};
use hlslc_ast as ast;
use hlslc_support::{Id, Result, Span, Symbol, Warning, bail, ensure};

/// The stages of [`PayloadAccess`], each with the mask of the stages that can read its writes.
const PAYLOAD_STAGES: [(&str, u8); 4] = [("caller", 0b1111), ("closesthit", 1), ("miss", 1), ("anyhit", 0b1111)];

/// Checks that every stage in `write` has a later reader and every stage in `read` has an earlier writer.
fn check_payload_access(PayloadAccess { read, write }: PayloadAccess, span: Span) -> Result<()> {
    let stages = |mask: u8| (0..).zip(PAYLOAD_STAGES).filter(move |(bit, _)| mask >> bit & 1 != 0);
    let mut reachable_readers = 0;
    for (_, (stage, readers)) in stages(write) {
        ensure!(
            read & readers != 0,
            span,
            "payload field is qualified 'write' for stage '{stage}' but is not qualified 'read' for any later stage"
        );
        reachable_readers |= readers;
    }
    match stages(read & !reachable_readers).next() {
        Some((_, (stage, _))) => bail!(
            span,
            "payload field is qualified 'read' for stage '{stage}' but is not qualified 'write' for any earlier stage"
        ),
        None => Ok(()),
    }
}

/// Parses the number that follows `prefix` in `text`, as in `t12` and `space3`.
fn parse_prefixed_number(text: &str, prefix: &str) -> Option<u32> {
    let (start, digits) = text.split_at_checked(prefix.len())?;
    if start.eq_ignore_ascii_case(prefix) { digits.parse().ok() } else { None }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn check_annotations(
        &mut self,
        attributes: ast::Exprs,
        colon_annotations: ast::Exprs,
        target: AttributeTarget,
    ) -> Result<Id<Annotations>> {
        if attributes.is_empty() && colon_annotations.is_empty() {
            return Ok(Program::NO_ANNOTATIONS);
        }
        let mut annotations = Annotations::default();
        for &attribute in &self.ast.expr_lists[attributes] {
            let checked = self.check_attribute(attribute, target);
            annotations.attributes.extend(self.recover_from_error(checked).flatten());
        }
        for &annotation in &self.ast.expr_lists[colon_annotations] {
            self.check_colon_annotation(annotation, target, &mut annotations)?;
        }
        if let Some(access) = annotations.payload_access {
            check_payload_access(access, self.get_span(self.ast.expr_lists[colon_annotations][0]))?;
        }
        Ok(self.program.annotations.add(annotations))
    }

    /// Merges the annotations `new` of a definition with the annotations `old` of its previous declaration. `new` takes
    /// precedence.
    pub(super) fn merge_annotations(&mut self, old: Id<Annotations>, new: Id<Annotations>) -> Id<Annotations> {
        if old == Program::NO_ANNOTATIONS {
            return new;
        }
        let old = &self.program.annotations[old];
        let mut merged = self.program.annotations[new].clone();
        let missing: Vec<_> = old
            .attributes
            .iter()
            .filter(|attribute| merged.find_attribute(attribute.kind).is_none())
            .cloned()
            .collect();
        merged.attributes.extend(missing);
        merged.semantic = merged.semantic.or(old.semantic);
        self.program.annotations.add(merged)
    }

    /// Checks the argument-free attributes of a struct template, which cannot depend on template parameters.
    pub(in crate::check) fn check_non_dependent_attributes(&mut self, attributes: ast::Exprs) -> Result<()> {
        let ast = self.ast;
        let mut non_dependent =
            ast.expr_lists[attributes].iter().filter(|&&attribute| ast.as_call(attribute).1.is_empty());
        non_dependent.try_for_each(|&attribute| self.check_attribute(attribute, AttributeTarget::RECORD).map(drop))
    }

    pub(in crate::check) fn get_attribute_name(&self, path: ast::ExprId) -> Result<Name> {
        let name = self.ast.get_unqualified_name(path);
        ensure!(name.symbol != Symbol::default(), name.span, "expected attribute name");
        Ok(name)
    }

    fn check_attribute(&mut self, syntax: ast::ExprId, target: AttributeTarget) -> Result<Option<Attribute>> {
        let (path, arguments) = self.ast.as_call(syntax);
        let Name { symbol, span } = self.get_attribute_name(path)?;
        let name = match self.ast.exprs[path].kind {
            ast::ExprKind::Scoped(Some(outer), _) => {
                [&self.names[self.ast.get_unqualified_name(outer).symbol], &self.names[symbol]].join("::")
            }
            _ => self.names[symbol].to_owned(),
        };
        ensure!(name != "payload", span, "unknown attribute 'payload'; did you mean 'raypayload'?");
        let Some(&(kind, name, pattern, valid_targets)) =
            ATTRIBUTES.iter().find(|entry| entry.1.eq_ignore_ascii_case(&name))
        else {
            let suggestion = hlslc_support::find_closest_match(&name, ATTRIBUTES.iter().map(|entry| entry.1))
                .map(|candidate| format!("; did you mean '{candidate}'?"));
            let message = format!("unknown attribute '{name}' ignored{}", suggestion.unwrap_or_default());
            self.diagnostics.report_warning(Warning::UnknownAttributes, span, message);
            return Ok(None);
        };
        let is_vulkan = name.starts_with("vk::");
        if is_vulkan && !self.options.target.has_vk_namespace {
            self.diagnostics.report_warning(
                Warning::IgnoredAttributes,
                span,
                format!("'{name}' attribute ignored; it requires -spirv"),
            );
            return Ok(None);
        }
        if !valid_targets.intersects(target) {
            ensure!(!is_vulkan, span, "'{name}' attribute cannot be applied to this kind of declaration");
            self.diagnostics.report_warning(
                Warning::IgnoredAttributes,
                span,
                format!("'{name}' attribute ignored; it cannot be applied to this kind of declaration"),
            );
            return Ok(None);
        }
        let argument_kinds: Vec<u8> = pattern.bytes().filter(u8::is_ascii_alphabetic).collect();
        let min_count = pattern.find('?').unwrap_or(argument_kinds.len());
        let max_count = argument_kinds.len();
        let count = arguments.len();
        ensure!(
            count >= min_count,
            span,
            "too few arguments to '{name}' attribute: expected {min_count}, have {count}"
        );
        ensure!(
            count <= max_count || pattern.ends_with('*'),
            span,
            "too many arguments to '{name}' attribute: expected at most {max_count}, have {count}"
        );
        if kind == AttributeKind::PatchConstantFunc {
            self.index_function_string(arguments[0]);
        }
        let evaluate = |(index, &argument): (usize, _)| {
            self.evaluate_attribute_argument(argument, argument_kinds[index.min(argument_kinds.len() - 1)], name)
        };
        let arguments = arguments.iter().enumerate().map(evaluate).collect::<Result<_>>()?;
        Ok(Some(Attribute { kind, arguments, span }))
    }

    fn evaluate_attribute_argument(
        &mut self,
        syntax: ast::ExprId,
        argument_kind: u8,
        attribute: &str,
    ) -> Result<Argument> {
        if let (b'n', ast::ExprKind::Name(name)) = (argument_kind, self.ast.exprs[syntax].kind) {
            return Ok(Argument::String(name));
        }
        let span = self.get_span(syntax);
        let value = self.check_expr(syntax)?;
        let (argument, expected) = match argument_kind {
            b'i' => {
                let is_float = self.get_expr_type(value).as_numeric().is_some_and(|numeric| numeric.scalar.is_float());
                let bits = self.evaluate_scalar_as(value, Scalar::Int64);
                if let Some(bits) = bits
                    && is_float
                    && !attribute.starts_with("vk::")
                {
                    let message = format!("'{attribute}' attribute expects an integer argument; using {}", bits as i64);
                    self.diagnostics.report_warning(Warning::AttributeType, span, message);
                }
                (bits.map(|bits| Argument::Int(bits as i64)), "an integer constant")
            }
            b'f' => (
                self.evaluate_scalar_as(value, Scalar::Double).map(|bits| Argument::Float(f64::from_bits(bits))),
                "a numeric constant",
            ),
            b's' => (self.get_string_literal(value).ok().map(Argument::String), "a string literal"),
            b'v' => {
                let value = self.concretize_literal(value);
                let argument = match self.program.exprs[value].kind {
                    ExprKind::Constant(bits) => Argument::Constant(self.get_expr_type(value), bits),
                    ExprKind::Global(global) => Argument::Global(global),
                    _ => Argument::Value(value),
                };
                return Ok(argument);
            }
            _ => (None, "an identifier"),
        };
        let Some(argument) = argument else {
            bail!(span, "'{attribute}' attribute requires {expected} as its argument")
        };
        Ok(argument)
    }

    fn check_colon_annotation(
        &mut self,
        syntax: ast::ExprId,
        target: AttributeTarget,
        annotations: &mut Annotations,
    ) -> Result<()> {
        let (path, arguments) = self.ast.as_call(syntax);
        let name @ Name { symbol, span } = self.ast.get_unqualified_name(path);
        let is_semantic = matches!(self.ast.exprs[syntax].kind, ast::ExprKind::Name(_));
        let (description, valid_targets) = match &self.names[symbol] {
            _ if is_semantic => ("a semantic", !(AttributeTarget::TYPEDEF | AttributeTarget::LOCAL)),
            "register" => (
                "'register'",
                AttributeTarget::RESOURCE
                    | AttributeTarget::PARAMETER
                    | AttributeTarget::FIELD
                    | AttributeTarget::LOCAL,
            ),
            "packoffset" => ("'packoffset'", AttributeTarget::GLOBAL),
            "read" | "write" => ("a payload access qualifier", AttributeTarget::FIELD),
            _ => bail!(
                span,
                "expected a semantic, 'register' or 'packoffset' after ':', found '{}'",
                &self.names[symbol]
            ),
        };
        ensure!(
            valid_targets.intersects(target),
            span,
            "{description} is not allowed on this kind of declaration, found '{}'",
            &self.names[symbol]
        );
        match &self.names[symbol] {
            text if is_semantic => {
                if let Some(8..) = parse_prefixed_number(text, "SV_Target") {
                    bail!(span, "semantic index of 'SV_Target' exceeds the maximum of 7, found '{text}'");
                }
                annotations.semantic = annotations.semantic.or(Some(name));
            }
            "register" => {
                let register = self.parse_register(arguments, span)?;
                let conflicts = |old: &Register| {
                    let slots = old.slot.zip(register.slot);
                    old.profile == register.profile
                        && slots.is_some_and(|(a, b)| a.0 == b.0 && (a, old.space) != (b, register.space))
                };
                ensure!(
                    !annotations.registers.iter().any(conflicts),
                    span,
                    "'register' binding conflicts with a previous binding of the same register class"
                );
                ensure!(
                    register.profile.is_none() || target != AttributeTarget::BUFFER,
                    span,
                    "profile-specific 'register' binding is not allowed on a constant buffer"
                );
                annotations.registers.push(register);
            }
            "packoffset" => annotations.pack_offset = Some((self.parse_pack_offset(arguments, span)?, span)),
            qualifier => {
                let stages = self.parse_payload_stages(arguments)?;
                let access = annotations.payload_access.get_or_insert_default();
                let stage_mask = if qualifier == "read" { &mut access.read } else { &mut access.write };
                ensure!(
                    std::mem::replace(stage_mask, stages) == 0,
                    span,
                    "duplicate payload access qualifier '{qualifier}'"
                );
            }
        }
        Ok(())
    }

    fn get_identifier_text(&self, syntax: ast::ExprId) -> &str {
        &self.names[self.ast.get_unqualified_name(syntax).symbol]
    }

    fn parse_register(&mut self, arguments: &[ast::ExprId], span: Span) -> Result<Register> {
        let mut register = Register { profile: None, slot: None, space: None, span };
        for (position, &argument) in arguments.iter().enumerate() {
            let (name, offset) = match self.ast.exprs[argument].kind {
                ast::ExprKind::Index(name, Some(index)) => {
                    (name, self.evaluate_integer_constant(index, "register offset")?)
                }
                _ => (argument, 0),
            };
            let text = self.get_identifier_text(name);
            let slot = "btcsui"
                .chars()
                .find_map(|letter| Some((letter, parse_prefixed_number(text, letter.encode_utf8(&mut [0; 4]))?)));
            match (slot, parse_prefixed_number(text, "space")) {
                (Some((letter, number)), _) if register.slot.is_none() && register.space.is_none() => {
                    let Ok(number) = u32::try_from(i64::from(number).saturating_add(offset)) else {
                        bail!(self.get_span(argument), "register '{text}' with offset {offset} is out of range")
                    };
                    register.slot = Some((letter, number));
                }
                (_, Some(space)) if register.space.is_none() => register.space = Some(space),
                _ if position == 0 && arguments.len() > 1 && text.get(1..2) == Some("s") => {
                    register.profile = Some(self.ast.get_unqualified_name(name).symbol);
                }
                _ => bail!(
                    self.get_span(argument),
                    "invalid register specification; expected a register such as 't0' or a space such as 'space1', found '{text}'"
                ),
            }
        }
        ensure!(!arguments.is_empty(), span, "missing register specification; expected a register such as 't0'");
        Ok(register)
    }

    /// Checks that the register bindings in `annotations` are valid for `class`. Some class mismatches are accepted for
    /// compatibility with legacy shaders.
    pub(super) fn check_registers(&self, annotations: Id<Annotations>, class: char) -> Result<()> {
        let allowed = match class {
            't' | 's' => "ts",
            'c' => "bci",
            'b' => "b",
            _ => "u",
        };
        let registers = &self.program.annotations[annotations].registers;
        if let Some(invalid) =
            registers.iter().find(|register| class == 'c' && register.space.is_some_and(|space| space > 0))
        {
            bail!(
                invalid.span,
                "register space cannot be specified on a global constant; specify it on the constant buffer (found 'space{}')",
                invalid.space.unwrap_or(0)
            );
        }
        match registers.iter().find(|register| register.slot.is_some_and(|(letter, _)| !allowed.contains(letter))) {
            Some(invalid) => bail!(invalid.span, "invalid register specification, expected '{class}' binding"),
            None => Ok(()),
        }
    }

    fn parse_pack_offset(&self, arguments: &[ast::ExprId], span: Span) -> Result<u32> {
        let offset = || {
            let &[argument] = arguments else { return None };
            let (register, component) = match self.ast.exprs[argument].kind {
                ast::ExprKind::Member(register, component) => (register, self.get_identifier_text(component)),
                _ => (argument, "x"),
            };
            let component =
                ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&letter| letter == component)? as u32 % 4;
            Some(parse_prefixed_number(self.get_identifier_text(register), "c")?.checked_mul(16)? + component * 4)
        };
        let Some(offset) = offset() else {
            bail!(span, "invalid 'packoffset' argument; expected a register offset such as 'c1' or 'c1.y'")
        };
        Ok(offset)
    }

    fn parse_payload_stages(&self, arguments: &[ast::ExprId]) -> Result<u8> {
        arguments.iter().try_fold(0, |stages, &argument| {
            match PAYLOAD_STAGES.iter().position(|stage| stage.0 == self.get_identifier_text(argument)) {
                Some(bit) => Ok(stages | 1 << bit),
                None => bail!(
                    self.get_span(argument),
                    "invalid payload access stage; expected 'caller', 'closesthit', 'miss' or 'anyhit', found '{}'",
                    self.get_identifier_text(argument)
                ),
            }
        })
    }
}
