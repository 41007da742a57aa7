//! Tracks which names denote types and templates at the current parser position.

use hlslc_ast::NameClass;
use hlslc_support::Symbol;

/// Symbol table that the grammar actions write and the classifier reads.
pub(crate) struct NameTable {
    /// The innermost visible declaration of each symbol.
    visible: Vec<Option<NameClass>>,
    /// Union of the classes of all preceding declarations of each symbol. Approximates member lookup in namespaces and
    /// structs.
    any_scope: Vec<NameClass>,
    /// Undo log: the class that each visible declaration shadows, and the brace depth of the declaration's scope.
    shadowed: Vec<(Symbol, Option<NameClass>, u32)>,
    /// Brace depth before the lookahead token.
    pub depth: u32,
    /// Whether the next declared name is a template.
    pub after_template_head: bool,
    /// Whether the lookahead `{` opens an effect state block, which the classifier skips.
    pub skip_block: bool,
}

impl NameTable {
    pub fn new(symbol_count: usize) -> Self {
        let visible = vec![None; symbol_count];
        let any_scope = vec![NameClass::VALUE; symbol_count];
        Self { visible, any_scope, shadowed: Vec::new(), depth: 0, after_template_head: false, skip_block: false }
    }

    /// Resets to global scope after a syntax error.
    pub fn reset_scope(&mut self) {
        self.exit_scopes(0);
        (self.depth, self.after_template_head, self.skip_block) = (0, false, false);
    }

    fn bind_name(&mut self, name: Symbol, class: NameClass, depth: u32) {
        if let Some(slot) = self.visible.get_mut(name.index()) {
            let old = slot.replace(class);
            if depth > 0 && old != Some(class) {
                self.shadowed.push((name, old, depth));
            }
        }
    }

    /// Declares `name` in the current scope. If `is_overloadable` is set, a name that is already a template remains a
    /// template.
    pub fn declare_name(&mut self, name: Symbol, mut class: NameClass, is_overloadable: bool) {
        class.is_template = std::mem::take(&mut self.after_template_head);
        if let Some(merged_class) = self.any_scope.get_mut(name.index()) {
            class.is_template |= is_overloadable && merged_class.is_template;
            *merged_class = merged_class.union_with(class);
        }
        self.bind_name(name, class, self.depth);
    }

    /// Declares a parameter or `for` variable, whose scope ends with the next block or `;`.
    pub fn declare_parameter(&mut self, name: Symbol, class: NameClass) {
        self.bind_name(name, class, self.depth + 1);
    }

    /// Removes the declarations whose scope is deeper than `depth`.
    #[inline]
    pub fn exit_scopes(&mut self, depth: u32) {
        while let Some((name, old, _)) = self.shadowed.pop_if(|entry| entry.2 > depth) {
            self.visible[name.index()] = old;
        }
    }

    pub fn lookup_visible(&self, name: Symbol) -> Option<NameClass> {
        self.visible.get(name.index()).copied().flatten()
    }

    pub fn lookup_in_any_scope(&self, name: Symbol) -> NameClass {
        self.any_scope.get(name.index()).copied().unwrap_or_default()
    }
}
