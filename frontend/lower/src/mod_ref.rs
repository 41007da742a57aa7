//! Interprocedural mod/ref analysis: the variables that a function, loop or initializer reads and writes.

use crate::statement::ReturnShape;
use hlslc_intrinsics::{Direction, Intrinsic, IntrinsicEffects};
use hlslc_ir::MAX_DENSE_MERGE_SIZE;
use hlslc_sema::{ExprId, ExprKind, FunctionId, GlobalId, Modifiers, Program, StmtId, StmtKind, Storage};
use hlslc_support::{Diagnostic, Map, Result, Set, limits};

/// A reference to a variable, by arena index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VariableRef {
    Global(u32),
    Local(u32),
    This,
}

impl VariableRef {
    pub fn from_global(id: GlobalId) -> Self {
        Self::Global(id.index() as u32)
    }

    pub fn from_local(id: hlslc_sema::LocalId) -> Self {
        Self::Local(id.index() as u32)
    }

    pub fn as_global(self) -> Option<GlobalId> {
        if let Self::Global(index) = self { Some(GlobalId::new(index as usize)) } else { None }
    }

    pub fn as_local(self) -> Option<hlslc_sema::LocalId> {
        if let Self::Local(index) = self { Some(hlslc_sema::LocalId::new(index as usize)) } else { None }
    }

    /// Returns the base variable of the lvalue expression `place`.
    pub fn from_place(program: &Program, mut place: ExprId) -> Option<Self> {
        loop {
            place = match program.exprs[place].kind {
                ExprKind::Local(local) => return Some(Self::from_local(local)),
                ExprKind::Global(global) => return Some(Self::from_global(global)),
                ExprKind::This => return Some(Self::This),
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => base,
                ExprKind::Comma(_, base) | ExprKind::ConvertedOutArgument { lvalue: base, .. } => base,
                _ => return None,
            }
        }
    }
}

/// A use of a `groupshared` variable, or of a global that is or contains a writable resource.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedAccess {
    global_index: u32,
    /// The field of a `groupshared` struct, if only one is accessed.
    pub field: Option<u32>,
    /// Whether a `groupshared` variable is written.
    pub is_write: bool,
}

impl SharedAccess {
    pub fn get_global(self) -> GlobalId {
        GlobalId::new(self.global_index as usize)
    }
}

/// The effects of a function, statement or expression. The lists are sorted and exclude variables declared inside it.
/// `read` contains only statics, `this` and by-reference parameters.
#[derive(Clone, Default)]
pub struct ModRefInfo {
    pub read: Vec<VariableRef>,
    pub written: Vec<VariableRef>,
    /// Address-taken variables, such as the destinations of atomics.
    pub addressed: Vec<VariableRef>,
    pub shared_accesses: Vec<SharedAccess>,
    /// Whether the code accesses a writable object that it does not name as a global resource.
    pub has_indirect_resource_access: bool,
    /// Whether the code has a side effect other than a write to a variable, such as a store to a resource or `discard`.
    pub has_effects: bool,
    pub calls_import: bool,
    /// Whether the code reads mutable state other than statics: locals, memory or other lanes.
    pub reads_mutable_state: bool,
    pub returns: ReturnShape,
    /// The saturated expression count after inlining every call, including calls that constant conditions disable.
    pub expanded_size: u64,
}

impl ModRefInfo {
    pub fn may_read(&self, name: VariableRef) -> bool {
        self.read.binary_search(&name).is_ok()
    }

    pub fn may_write(&self, name: VariableRef) -> bool {
        self.written.binary_search(&name).is_ok()
    }

    pub fn takes_address(&self, name: VariableRef) -> bool {
        self.addressed.binary_search(&name).is_ok()
    }

    /// Iterates over the globals in `read` and `written`.
    pub fn iter_globals(&self) -> impl Iterator<Item = GlobalId> {
        [&self.read, &self.written].into_iter().flat_map(|names| names.iter().map_while(|name| name.as_global()))
    }
}

pub struct ModRefAnalysis {
    functions: Vec<Option<Box<ModRefInfo>>>,
    loops: Map<StmtId, Vec<VariableRef>>,
    /// The number of functions currently being analyzed.
    call_depth: usize,
    error: Option<Box<Diagnostic>>,
    /// The use of each local of the analyzed functions.
    locals: Vec<Use>,
    /// The variables of functions in which both the assigned variables and the edges of one merge point exceed
    /// [`MAX_DENSE_MERGE_SIZE`].
    memory_variables: Set<VariableRef>,
}

impl ModRefAnalysis {
    pub fn new(program: &Program) -> Self {
        let functions = vec![None; program.functions.len()];
        let locals = vec![Use::READ; program.locals.len()];
        Self { functions, locals, loops: Map::default(), call_depth: 0, error: None, memory_variables: Set::default() }
    }

    pub fn get_local_use(&self, local: hlslc_sema::LocalId) -> Use {
        self.locals[local.index()]
    }

    /// Whether the phis of `variable` could contribute to a quadratic operand count.
    pub fn prefers_memory(&self, variable: VariableRef) -> bool {
        self.memory_variables.contains(&variable)
    }

    /// Returns the pending error if an analyzed function has calls that cannot be inlined.
    pub fn check_call_graph(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }

    pub fn analyze_function(&mut self, program: &Program, id: FunctionId) -> &ModRefInfo {
        if self.functions[id.index()].is_none() {
            let function = &program.functions[id];
            let error = if self.call_depth >= limits::MAX_CALL_DEPTH {
                Some(format!("call nesting exceeds the maximum depth of {}", limits::MAX_CALL_DEPTH))
            } else {
                None
            };
            if let Some(message) = &error {
                self.error.get_or_insert_with(|| Diagnostic::error(function.result.span, message));
            }
            self.call_depth += 1;
            let mut scan = ModRefVisitor::new(program, self);
            match function.body {
                Some(body) if error.is_none() => {
                    scan.visit_statement(body);
                    scan.select_memory_variables();
                    scan.info.returns = ReturnShape::from_body(program, body);
                }
                _ => scan.assume_unknown_effects(id),
            }
            self.functions[id.index()] = Some(Box::new(scan.into_info()));
            self.call_depth -= 1;
        }
        self.functions[id.index()].get_or_insert_default()
    }

    /// Returns the result of an earlier `analyze_function` for function `id`.
    pub fn get_function_info(&self, id: FunctionId) -> &ModRefInfo {
        self.functions[id.index()].as_ref().expect("the function has been analyzed")
    }

    pub fn analyze_expression(&mut self, program: &Program, id: ExprId) -> ModRefInfo {
        let mut scan = ModRefVisitor::new(program, self);
        scan.visit_expression(id, Use::READ);
        scan.info.reads_mutable_state |= scan.references_local;
        scan.into_info()
    }

    pub fn find_loop_writes(&mut self, program: &Program, id: StmtId) -> &[VariableRef] {
        if !self.loops.contains_key(&id) {
            let mut scan = ModRefVisitor::new(program, self);
            scan.visit_statement(id);
            let written = scan.into_info().written;
            self.loops.insert(id, written);
        }
        &self.loops[&id]
    }
}

/// How a place is accessed.
#[derive(Clone, Copy)]
pub struct Use {
    reads: bool,
    pub writes: bool,
    pub addresses: bool,
}

impl Use {
    const READ: Self = Self { reads: true, writes: false, addresses: false };
    const WRITE: Self = Self { reads: false, writes: true, addresses: false };
    const UPDATE: Self = Self { reads: true, writes: true, addresses: false };
}

struct ModRefVisitor<'a> {
    program: &'a Program,
    summaries: &'a mut ModRefAnalysis,
    info: ModRefInfo,
    declared: Vec<VariableRef>,
    references_local: bool,
    return_count: usize,
    /// The number of `case` labels and of `break` and `continue` statements in the innermost loop or `switch`.
    jump_count: usize,
    /// The maximum `jump_count`, and the maximum length of an `else if` chain.
    max_edge_count: usize,
    /// Expressions still to be visited. Operator chains are too deep to recurse on across all calls.
    worklist: Vec<(ExprId, Use)>,
}

impl<'a> ModRefVisitor<'a> {
    fn new(program: &'a Program, summaries: &'a mut ModRefAnalysis) -> Self {
        Self {
            program,
            summaries,
            info: ModRefInfo::default(),
            declared: Vec::new(),
            references_local: false,
            return_count: 0,
            jump_count: 0,
            max_edge_count: 0,
            worklist: Vec::new(),
        }
    }

    fn into_info(mut self) -> ModRefInfo {
        self.declared.sort_unstable();
        for names in [&mut self.info.read, &mut self.info.written, &mut self.info.addressed] {
            names.retain(|name| self.declared.binary_search(name).is_err());
            names.sort_unstable();
            names.dedup();
        }
        self.info.shared_accesses.sort_unstable();
        self.info.shared_accesses.dedup();
        self.info
    }

    /// Adds the assigned variables of the visited function to `memory_variables` if it may have too many phi operands.
    fn select_memory_variables(&mut self) {
        if self.max_edge_count.max(self.return_count) <= MAX_DENSE_MERGE_SIZE {
            return;
        }
        let assigned: Set<VariableRef> = self.info.written.iter().copied().collect();
        if assigned.len() > MAX_DENSE_MERGE_SIZE {
            self.summaries.memory_variables.extend(assigned);
        }
    }

    /// An import or an inline SPIR-V instruction is assumed to have every effect that its parameters allow.
    fn assume_unknown_effects(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        (self.info.has_effects, self.info.calls_import) = (true, true);
        self.record_use(VariableRef::This, Use::UPDATE);
        for &parameter in &self.program.local_lists[function.parameters] {
            let variable = &self.program.locals[parameter].variable;
            let addresses = crate::inline_spirv::is_reference(self.program, variable);
            let writes = addresses || variable.modifiers.contains(Modifiers::OUT);
            self.record_use(VariableRef::from_local(parameter), Use { reads: true, writes, addresses });
        }
    }

    fn record_use(&mut self, name: VariableRef, usage: Use) {
        let is_tracked = match name {
            VariableRef::Local(local) => {
                self.program.locals.values()[local as usize].variable.modifiers.contains(Modifiers::OUT)
            }
            VariableRef::Global(global) => {
                let storage = self.program.globals.values()[global as usize].storage;
                self.info.reads_mutable_state |= storage == Storage::Workgroup;
                storage == Storage::Private
            }
            VariableRef::This => true,
        };
        if let VariableRef::Local(local) = name {
            self.references_local = true;
            let local_use = &mut self.summaries.locals[local as usize];
            (local_use.writes, local_use.addresses) =
                (local_use.writes | usage.writes, local_use.addresses | usage.addresses);
        }
        let info = &mut self.info;
        for (applies, names) in [
            (usage.reads && is_tracked, &mut info.read),
            (usage.writes, &mut info.written),
            (usage.addresses, &mut info.addressed),
        ] {
            if applies && names.last() != Some(&name) {
                names.push(name);
            }
        }
    }

    /// Records a `usage` of `global`, or only of its `field`.
    fn record_global_use(&mut self, global: GlobalId, field: Option<u32>, usage: Use) {
        let program = self.program;
        let ty = program.globals[global].variable.ty;
        let is_shared = match program.globals[global].storage {
            Storage::Workgroup => true,
            Storage::Resource => program
                .types
                .get_object(program.types.strip_arrays(ty))
                .is_some_and(|object| object.class.is_writable()),
            Storage::Uniform => program.has_objects(ty),
            Storage::Private => false,
        };
        if is_shared {
            let access = SharedAccess { global_index: global.index() as u32, field, is_write: usage.writes };
            self.info.shared_accesses.push(access);
        }
        self.record_use(VariableRef::from_global(global), usage);
    }

    fn visit_statement(&mut self, first: StmtId) {
        let program = self.program;
        let mut next = Some(first);
        let mut chain_length = 0;
        while let Some(id) = next.take() {
            chain_length += 1;
            self.max_edge_count = self.max_edge_count.max(chain_length);
            let (expressions, inner): ([Option<ExprId>; 2], &[StmtId]) = match &program.stmts[id].kind {
                &StmtKind::Expr(expr) => ([Some(expr), None], &[]),
                &StmtKind::Return(result) => {
                    self.return_count += 1;
                    ([result, None], &[])
                }
                &StmtKind::Declare(local, initializer) => {
                    self.declared.push(VariableRef::from_local(local));
                    ([initializer, None], &[])
                }
                &StmtKind::DeclareStatic(global) => {
                    let initializer = program.globals[global].initializer;
                    let is_lazy =
                        initializer.is_some_and(|initializer| !self.summaries.is_invariant(program, initializer));
                    self.record_use(VariableRef::from_global(global), if is_lazy { Use::UPDATE } else { Use::READ });
                    ([if is_lazy { initializer } else { None }, None], &[])
                }
                &StmtKind::Block(list) => ([None; 2], &program.stmt_lists[list]),
                StmtKind::If { condition, then_branch, else_branch, .. } => {
                    next = *else_branch;
                    ([Some(*condition), None], std::slice::from_ref(then_branch))
                }
                StmtKind::Loop { condition, step, body, .. } => ([*condition, *step], std::slice::from_ref(body)),
                &StmtKind::Switch { selector, body, .. } => ([Some(selector), None], &program.stmt_lists[body]),
                StmtKind::Discard => {
                    self.info.has_effects = true;
                    continue;
                }
                StmtKind::Case(_) | StmtKind::Break | StmtKind::Continue => {
                    self.jump_count += 1;
                    self.max_edge_count = self.max_edge_count.max(self.jump_count);
                    continue;
                }
            };
            expressions.into_iter().flatten().for_each(|expr| self.visit_expression(expr, Use::READ));
            let is_jump_target = matches!(program.stmts[id].kind, StmtKind::Loop { .. } | StmtKind::Switch { .. });
            let outer_jump_count = is_jump_target.then(|| std::mem::take(&mut self.jump_count));
            inner.iter().for_each(|&inner| self.visit_statement(inner));
            self.jump_count = outer_jump_count.unwrap_or(self.jump_count);
        }
    }

    fn visit_expression(&mut self, first: ExprId, usage: Use) {
        self.worklist.push((first, usage));
        while let Some((id, usage)) = self.worklist.pop() {
            self.info.expanded_size = self.info.expanded_size.saturating_add(1);
            let read = |operand| (operand, Use::READ);
            match self.program.exprs[id].kind {
                ExprKind::Constant(_) | ExprKind::String(_) | ExprKind::Placeholder => {}
                ExprKind::Local(local) => self.record_use(VariableRef::from_local(local), usage),
                ExprKind::Global(global) => self.record_global_use(global, None, usage),
                ExprKind::This => self.record_use(VariableRef::This, usage),
                ExprKind::Field(base, field) => match self.program.exprs[base].kind {
                    ExprKind::Global(global) => self.record_global_use(global, Some(field), usage),
                    _ => self.worklist.push((base, usage)),
                },
                ExprKind::Swizzle(base, _) => self.worklist.push((base, usage)),
                ExprKind::Comma(first, second) => self.worklist.extend([(second, usage), read(first)]),
                ExprKind::Index(base, index) => self.worklist.extend([(base, usage), read(index)]),
                ExprKind::ConvertedOutArgument { lvalue: place, .. } => self.worklist.push((place, Use::UPDATE)),
                ExprKind::BufferContents(a)
                | ExprKind::HeapEntry(a)
                | ExprKind::Convert(a)
                | ExprKind::AggregateSplat(a) => self.worklist.push(read(a)),
                ExprKind::Negate(a) | ExprKind::Not(a) | ExprKind::Ignore(a) => self.worklist.push(read(a)),
                ExprKind::Binary(_, a, b) => self.worklist.extend([a, b].map(read)),
                ExprKind::Conditional(a, b, c) | ExprKind::Select(a, b, c) => self.worklist.extend([a, b, c].map(read)),
                ExprKind::Construct(list) => {
                    self.worklist.extend(self.program.expr_lists[list].iter().copied().map(read))
                }
                ExprKind::Assign(target, value) => self.worklist.extend([(target, Use::WRITE), read(value)]),
                ExprKind::Update { target, operand, .. } => {
                    self.worklist.extend([(target, Use::UPDATE), read(operand)])
                }
                ExprKind::Call(function, arguments) => self.visit_call(function, &self.program.expr_lists[arguments]),
                ExprKind::Intrinsic(overload, arguments) => {
                    // A write to the result of a subscript or of `Get` is a store to the object's memory.
                    self.info.has_effects |= usage.writes;
                    self.visit_intrinsic(overload, &self.program.expr_lists[arguments])
                }
            }
        }
    }

    fn visit_call(&mut self, id: FunctionId, arguments: &[ExprId]) {
        let program = self.program;
        let function = &program.functions[id];
        let callee = self.summaries.analyze_function(program, id);
        let this = function.this.map(|_| (VariableRef::This, true));
        let parameters = program.local_lists[function.parameters].iter();
        let parameters = parameters
            .map(|&parameter| (VariableRef::from_local(parameter), crate::call::is_by_reference(program, parameter)));
        for ((name, is_passed_back), &argument) in this.into_iter().chain(parameters).zip(arguments) {
            let usage = Use {
                reads: callee.may_read(name),
                writes: callee.may_write(name),
                addresses: callee.takes_address(name),
            };
            // A static that is passed but never accessed must still be declared.
            let usage = Use { reads: usage.reads || !usage.writes, ..usage };
            self.worklist.push((argument, if is_passed_back { usage } else { Use::READ }));
        }
        let globals = |names: &[VariableRef]| names.partition_point(|name| name.as_global().is_some());
        self.info.read.extend(&callee.read[..globals(&callee.read)]);
        self.info.written.extend(&callee.written[..globals(&callee.written)]);
        self.info.addressed.extend(&callee.addressed[..globals(&callee.addressed)]);
        self.info.shared_accesses.extend(&callee.shared_accesses);
        self.info.has_indirect_resource_access |= callee.has_indirect_resource_access;
        self.info.has_effects |= callee.has_effects;
        self.info.calls_import |= callee.calls_import;
        self.info.expanded_size = self.info.expanded_size.saturating_add(callee.expanded_size);
        self.info.reads_mutable_state |= callee.reads_mutable_state;
    }

    fn visit_intrinsic(&mut self, overload: Intrinsic, arguments: &[ExprId]) {
        let object = crate::intrinsic::get_receiver(self.program, overload, arguments);
        let effects = overload.get_effects();
        self.info.has_effects |= effects.contains(IntrinsicEffects::HAS_SIDE_EFFECTS);
        self.info.reads_mutable_state |=
            effects.intersects(IntrinsicEffects::READS_STATE | IntrinsicEffects::CONVERGENT);
        if object.is_some_and(|object| object.is_writable()) {
            let global = VariableRef::from_place(self.program, arguments[0]).and_then(VariableRef::as_global);
            self.info.has_indirect_resource_access |=
                global.is_none_or(|global| self.program.globals[global].storage != Storage::Resource);
        }
        for (index, &argument) in arguments.iter().enumerate() {
            let usage = match crate::intrinsic::get_argument_direction(overload, object, index) {
                Direction::In => Use::READ,
                Direction::Out | Direction::InOut => Use::UPDATE,
                Direction::Reference => Use { addresses: true, ..Use::UPDATE },
                Direction::Address => Use { addresses: true, ..Use::READ },
            };
            self.info.has_effects |= usage.addresses;
            self.worklist.push((argument, usage));
        }
    }
}

impl ModRefAnalysis {
    /// Whether `initializer` has no side effects and evaluates to the same value at any time.
    pub fn is_invariant(&mut self, program: &Program, initializer: ExprId) -> bool {
        let summary = self.analyze_expression(program, initializer);
        let is_constant = |name: &VariableRef| {
            name.as_global().map(|id| &program.globals[id]).is_some_and(|global| {
                global.variable.modifiers.contains(Modifiers::CONST)
                    && (global.function.is_none() || global.initializer.is_none_or(|value| is_literal(program, value)))
            })
        };
        !summary.has_effects
            && !summary.reads_mutable_state
            && summary.written.is_empty()
            && summary.read.iter().all(is_constant)
    }
}

/// Whether expression `id` is a constant or an initializer list of constants.
pub fn is_literal(program: &Program, id: ExprId) -> bool {
    match program.exprs[id].kind {
        ExprKind::Constant(_) => true,
        ExprKind::Construct(list) => program.expr_lists[list].iter().all(|&element| is_literal(program, element)),
        ExprKind::Convert(operand) | ExprKind::Swizzle(operand, _) => is_literal(program, operand),
        _ => false,
    }
}
