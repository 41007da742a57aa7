//! Selects the functions to compile: the named entry point, or the entry points and exports of a library.

use super::{DefaultLinkage, EntryChecker, Root};
use crate::{AttributeKind, Function, FunctionId, Modifiers, Program, mangle_function};
use hlslc_ir::Stage;
use hlslc_support::{Diagnostic, Result, Set, Span, Symbol, bail, ensure};

/// One item of `-exports`.
struct ExportItem<'a> {
    function_name: &'a str,
    aliases: Vec<&'a str>,
    is_found: bool,
}

fn parse_export_list(arguments: &[String]) -> Vec<ExportItem<'_>> {
    let mut items = Vec::new();
    for item in arguments.iter().flat_map(|argument| argument.split(';')).map(str::trim) {
        if !item.is_empty() {
            let (aliases, function_name) = item.split_once('=').unwrap_or((item, item));
            items.push(ExportItem { function_name, aliases: aliases.split(',').collect(), is_found: false });
        }
    }
    items
}

/// Returns the non-template function definitions called `name` in the global scope.
pub(super) fn find_definitions(program: &Program, name: Symbol) -> impl Iterator<Item = FunctionId> {
    let is_named =
        move |function: &Function| function.result.name == name && function.body.is_some() && !function.is_instance;
    program
        .functions
        .iter()
        .filter(move |(_, function)| is_named(function) && function.scope == Program::GLOBAL_SCOPE)
        .map(|(id, _)| id)
}

impl EntryChecker<'_> {
    /// Checks the function that `-E` names.
    pub(super) fn check_named_entry_point(&mut self) -> Result<Root> {
        let program = self.program;
        let text = self.options.entry.as_str();
        let name = self.names.intern(text);
        for id in program.functions.ids() {
            // Entry points that are not being compiled are validated too.
            if let Some(stage) = self.get_declared_stage(id)?
                && program.functions[id].result.name != name
            {
                super::attributes::check_stage_attributes(program, id, stage, &self.options.target)?;
            }
        }
        let mut candidates = find_definitions(program, name);
        let Some(id) = candidates.next() else {
            let names = program.functions.values().iter().map(|function| &self.names[function.result.name]);
            return Err(
                Diagnostic::error(Span::NONE, format!("missing entry point '{text}'")).with_suggestion(text, names)
            );
        };
        if let Some(other) = candidates.next() {
            bail!(program.functions[other].result.span, "entry point '{text}' is ambiguous because it is overloaded");
        }
        let stage = self.options.stage;
        let function = &program.functions[id];
        if let Some(declared) = self.get_declared_stage(id)?.filter(|&declared| declared != stage) {
            let attribute = program.annotations[function.result.annotations].find_attribute(AttributeKind::Shader);
            let span = attribute.map_or(function.result.span, |attribute| attribute.span);
            bail!(
                span,
                "'{text}' is declared as a {} shader, but the profile is for a {} shader",
                declared.name(),
                stage.name()
            );
        }
        self.check_entry_point(id, stage, name)
    }

    /// Returns the stage in the `[shader]` attribute of function `id`.
    fn get_declared_stage(&self, id: FunctionId) -> Result<Option<Stage>> {
        let attributes = &self.program.annotations[self.program.functions[id].result.annotations].attributes;
        let mut declared: Option<(Option<Stage>, Span)> = None;
        for attribute in attributes.iter().filter(|attribute| attribute.kind == AttributeKind::Shader) {
            let name = &self.names[attribute.get_string_argument(0).unwrap_or_default()];
            let stage = Stage::ALL.into_iter().find(|&stage| stage != Stage::Library && stage.name() == name);
            ensure!(stage.is_some(), attribute.span, "invalid shader stage '{name}'");
            if let Some((_, first)) = declared.filter(|previous| previous.0 != stage) {
                bail!(first, "conflicting 'shader' attributes: stage '{name}' differs from an earlier stage");
            }
            declared = Some((stage, attribute.span));
        }
        Ok(declared.and_then(|declared| declared.0))
    }

    /// Infers the stage from a stage-specific attribute, which replaces `[shader]` in a DXIL library.
    fn infer_stage(&self, id: FunctionId) -> Option<Stage> {
        const IMPLIED: [(AttributeKind, Stage); 5] = [
            (AttributeKind::MaxVertexCount, Stage::Geometry),
            (AttributeKind::PatchConstantFunc, Stage::Hull),
            (AttributeKind::Domain, Stage::Domain),
            (AttributeKind::EarlyDepthStencil, Stage::Pixel),
            (AttributeKind::ClipPlanes, Stage::Vertex),
        ];
        let annotations = &self.program.annotations[self.program.functions[id].result.annotations];
        if !self.options.target.infers_stage_from_attributes {
            return None;
        }
        IMPLIED.iter().find(|(kind, _)| annotations.find_attribute(*kind).is_some()).map(|&(_, stage)| stage)
    }

    pub(super) fn check_library(&mut self) -> Result<Vec<Root>> {
        let program = self.program;
        let options = self.options;
        let mut export_list = parse_export_list(&options.exports);
        let mut entry_names = Set::default();
        let mut roots = Vec::new();
        for (id, function) in program.functions.iter().filter(|(_, function)| function.body.is_some()) {
            let stage = self.get_declared_stage(id)?.or_else(|| self.infer_stage(id));
            let is_external = (options.default_linkage == Some(DefaultLinkage::External) || !export_list.is_empty())
                && !function.result.modifiers.intersects(Modifiers::STATIC | Modifiers::INLINE)
                && !function.is_instance
                && program.scopes[function.scope].record.is_none()
                && !self.has_interface_parameter(id);
            let is_export = is_external || function.result.modifiers.contains(Modifiers::EXPORT);
            if stage.is_none() && (!is_export || options.export_shaders_only) {
                continue;
            }
            for name in self.resolve_export_names(id, &mut export_list) {
                if let Some(stage) = stage {
                    let is_new = entry_names.insert((function.scope, name));
                    ensure!(is_new, function.result.span, "redefinition of entry point '{}'", self.get_name(name));
                    roots.push(self.check_entry_point(id, stage, name)?);
                }
                if stage.is_none_or(|stage| self.is_exported_as_function(stage)) {
                    self.call_graph.check_root(id, self.names)?;
                    roots.push(Root::Export { function: id, name });
                }
            }
        }
        if let Some(ExportItem { function_name, .. }) = export_list.iter().find(|item| !item.is_found) {
            bail!(Span::NONE, "function '{function_name}' in '-exports' is not an exportable function of the library");
        }
        Ok(roots)
    }

    /// Whether a shader of `stage` is also exported as an ordinary function.
    fn is_exported_as_function(&self, stage: Stage) -> bool {
        self.options.target.exports_shaders_as_functions
            && !self.options.exports.is_empty()
            && !self.options.export_shaders_only
            && matches!(stage, Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Pixel | Stage::Compute)
    }

    fn has_interface_parameter(&self, id: FunctionId) -> bool {
        let program = self.program;
        let parameters = program.local_lists[program.functions[id].parameters].iter();
        let mut objects =
            parameters.filter_map(|&parameter| program.types.get_object(program.locals[parameter].variable.ty));
        objects.any(|object| object.class.is_patch() || object.class.is_stream())
    }

    fn resolve_export_names(&mut self, id: FunctionId, list: &mut [ExportItem]) -> Vec<Symbol> {
        let declared_name = self.program.functions[id].result.name;
        if list.is_empty() {
            return vec![declared_name];
        }
        let mangled = mangle_function(self.program, self.names, id, declared_name);
        let mut names = Vec::new();
        for ExportItem { function_name: name, aliases, is_found } in list {
            let is_mangled = name.trim_start_matches("\\01") == &mangled[1..];
            if is_mangled || *name == &self.names[declared_name] {
                *is_found = true;
                names.extend(
                    aliases.iter().map(|alias| if alias == name { declared_name } else { self.names.intern(alias) }),
                );
            }
        }
        names
    }
}
