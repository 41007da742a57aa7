//! Indexes template definitions without instantiating them, so that unused templates have references too.

use super::Pattern;
use crate::Name;
use crate::check::Checker;
use crate::check::decl::FunctionSource;
use crate::check::symbol_table::Entity;
use crate::index::{Referent, Role};
use hlslc_ast as ast;
use hlslc_support::{Id, Set, Symbol};

impl Checker<'_> {
    /// Checks each template definition once with its parameters poisoned. This resolves the names that do not depend
    /// on a template parameter. The diagnostics must be muted.
    pub(in crate::check) fn index_template_definitions(&mut self) {
        let mut visited_declarations = Set::default();
        let mut template_index = 0;
        // The member templates of a struct template are appended during the loop.
        while template_index < self.templates.len() && !self.recursion.is_past_node_limit() {
            let template = &self.templates[Id::new(template_index)];
            let name = template.name;
            let others = template.partial_specializations.iter().chain(&template.out_of_line_members);
            let patterns: Vec<Pattern> = [template.primary].into_iter().chain(others.map(|entry| entry.0)).collect();
            for pattern in patterns {
                if visited_declarations.insert(pattern.declaration) {
                    self.index_pattern(name, pattern);
                }
            }
            template_index += 1;
        }
    }

    fn index_pattern(&mut self, name: Name, pattern: Pattern) {
        let scope = self.create_scope(Symbol::default(), pattern.scope);
        for parameter in &self.ast.parameters[pattern.parameters] {
            let name = self.ast.get_unqualified_name(parameter.declarator.name);
            if parameter.ty.is_none() {
                self.index_reference(name, name.span, Referent::UnresolvedType, Role::Declaration);
            }
            let declared = self.declare_in_scope(scope, name, Entity::Poisoned);
            self.recover_from_error(declared);
        }
        if let Some(syntax) = self.get_declared_function(pattern.declaration) {
            let function = self.add_invalid_function(FunctionSource { syntax, scope }, pattern.scope);
            self.check_function_body(function);
        } else if let Some(syntax) = self.get_declared_record(pattern.declaration) {
            let record = self.create_record(name, scope);
            self.define_record(record, syntax, false);
        } else if !matches!(self.ast.decls[pattern.declaration].kind, ast::DeclKind::Template(..)) {
            let result = self.with_scope(scope, false, |this| this.check_declaration(pattern.declaration));
            self.recover_from_error(result);
        }
    }
}
