//! Enum declarations.

use crate::check::symbol_table::Entity;
use crate::check::{Checker, QualifiedType};
use crate::{Enum, EnumId, Name, Numeric, Scalar, Shape, Type, TypeKind};
use hlslc_ast as ast;
use hlslc_support::{Id, LanguageVersion, Result, Span, bail, ensure};

impl Checker<'_> {
    pub(in crate::check) fn check_enum(&mut self, syntax: Id<ast::Enum>, span: Span) -> Result<Type> {
        self.require_version(LanguageVersion::V2017, "enums", span)?;
        let ast::Enum { name, is_scoped, underlying, values } = self.ast.enums[syntax];
        if let (Some(path), None, None) = (name, underlying, values) {
            let ty = self.resolve_type_expr(path)?.ty;
            ensure!(
                matches!(self.get_type_kind(ty), TypeKind::Enum(_)),
                span,
                "'{}' is not an enum type",
                self.format_type(ty)
            );
            return Ok(ty);
        }
        let name = name.map_or(Name { span, ..Name::default() }, |name| self.ast.get_unqualified_name(name));
        let previous = self.lookup_type_in_current_scope(name.symbol);
        let id = match previous.map(|entity| (entity, self.get_enum_id(entity))) {
            Some((_, Some(id))) if values.is_none() || self.program.enums[id].enumerators.is_empty() => id,
            Some((entity, _)) => return Err(self.build_redefinition_error(name, entity)),
            None => self.declare_enum(name, is_scoped, underlying)?,
        };
        let ty = self.program.types.intern_type(TypeKind::Enum(id));
        let scope = self.program.enums[id].scope;
        let outer_scope = self.context.scope;
        let mut next_value = 0i64;

        for declarator in &self.ast.declarators[values.unwrap_or_default()] {
            let name = self.ast.get_unqualified_name(declarator.name);
            if let Some(value) = declarator.initializer {
                self.context.scope = scope;
                let value = self.evaluate_integer_constant(value, "enumerator value");
                self.context.scope = outer_scope;
                next_value = self.recover_from_error(value).unwrap_or(next_value);
            }
            let scalar = &mut self.program.enums[id].underlying;
            if underlying.is_none() && !is_scoped && next_value > i32::MAX.into() {
                *scalar = Scalar::Uint;
            }
            let is_representable = matches!(next_value.checked_shr(scalar.get_bit_width()), None | Some(0 | -1));
            ensure!(
                is_representable,
                name.span,
                "enumerator value {next_value} is not representable in the underlying type '{}'",
                scalar.as_str()
            );
            let underlying_type = Type::from_scalar(*scalar);
            let bits = self.encode_integer(ty, next_value, name.span)?;
            let constant = Entity::Constant(ty, bits);
            // Before the closing brace, an enumerator has the underlying integer type.
            self.declare_in_scope(scope, name, Entity::Constant(underlying_type, bits))?;
            self.program.enums[id].enumerators.push((name.symbol, bits));
            if !is_scoped {
                self.declare_name(name, constant)?;
            }
            next_value = next_value.wrapping_add(1);
        }
        for &(name, bits) in &self.program.enums[id].enumerators {
            self.symbols.insert_entity(scope, name, Entity::Constant(ty, bits));
        }
        Ok(ty)
    }

    fn get_enum_id(&self, entity: Entity) -> Option<EnumId> {
        let Entity::Type(QualifiedType { ty, .. }) = entity else { return None };
        if let TypeKind::Enum(id) = self.get_type_kind(ty) { Some(id) } else { None }
    }

    fn declare_enum(&mut self, name: Name, is_scoped: bool, underlying: Option<ast::TypeId>) -> Result<EnumId> {
        let base =
            underlying.map_or(Ok(Type::INT), |spec| self.resolve_type_spec(spec).map(|qualified| qualified.ty))?;
        let underlying = match base.as_numeric() {
            Some(Numeric { scalar, shape: Shape::Scalar }) if !scalar.is_float() => scalar,
            _ => bail!(
                name.span,
                "non-integral type '{}' is an invalid underlying type for an enum",
                self.format_type(base)
            ),
        };
        let scope = self.create_scope(name.symbol, self.context.scope);
        let id =
            self.program.enums.add(Enum { name: name.symbol, scope, underlying, is_scoped, enumerators: Vec::new() });
        let ty = self.program.types.intern_type(TypeKind::Enum(id));
        self.declare_name(name, Entity::Type(ty.into())).map(|()| id)
    }
}
