//! Lints: analyses of the typed tree that only emit warnings.

mod control_flow;
mod conversion;
mod declaration;
mod precedence;
mod reachability;
mod uninitialized;
mod unused;

use crate::{Function, FunctionId, Program, StmtId, Type};
use conversion::ConversionLint;
use hlslc_support::{Diagnostics, Names, Warning};
use reachability::ReachabilityAnalysis;
use uninitialized::UninitializedLint;

/// The lints that keep state between nodes.
#[derive(Default)]
pub(crate) struct Lints {
    pub conversion: ConversionLint,
    pub uninitialized: UninitializedLint,
}

/// What a lint reads, and where it reports.
pub(crate) struct LintContext<'a> {
    pub program: &'a Program,
    pub names: &'a Names,
    pub diagnostics: &'a mut Diagnostics,
}

impl LintContext<'_> {
    /// Warns if `function` returns a value and control can reach the end of its `body`.
    pub fn check_missing_return(&mut self, function: FunctionId, body: StmtId) {
        let Function { result, end, .. } = self.program.functions[function];
        let analysis = ReachabilityAnalysis { program: self.program };
        if result.ty != Type::VOID && analysis.can_reach_end(body) {
            let name = &self.names[result.name];
            let message = format!("control may reach the end of non-void function '{name}' without returning a value");
            self.diagnostics.report_warning(Warning::ReturnType, end, message);
        }
    }
}
