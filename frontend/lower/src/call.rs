//! Lowering of function calls, which are always inlined.
//!
//! An `out` or `inout` argument is copied in and out unless the calling thread cannot observe the copy, in which case
//! the parameter aliases the argument's place. That also preserves other threads' writes to shared memory.

use crate::Lowerer;
use crate::alias::Argument;
use crate::mod_ref::VariableRef;
use crate::place::{Place, Root};
use crate::statement::{JumpTargets, ReturnShape};
use hlslc_ir::{Access, EvaluationOrder, Op, Region, Type, Value, Variable};
use hlslc_sema::{ExprId, ExprKind, FunctionId, LocalId, Modifiers, Program};
use hlslc_support::{Result, Warning, ensure, limits};
use smallvec::SmallVec;
use std::ops::Range;

/// How a `return` exits its function.
#[derive(Clone, Copy, Default)]
pub enum ReturnStrategy {
    /// No branch is needed, because the `return` is in tail position.
    #[default]
    Tail,
    Exit(Region),
    /// Returns from the root function, which has no code after this call.
    Return,
}

/// The state of one inlined call.
#[derive(Default)]
pub struct Frame {
    pub this: Option<Place>,
    pub result: Option<Variable>,
    /// The modifiers of the return type.
    pub modifiers: Modifiers,
    /// The builder depth at which a `return` is the only reachable one, if the function returns in tail position.
    pub depth: Option<usize>,
    /// The value of a `return` at `depth`, which bypasses the `result` variable.
    pub direct_result: Option<Value>,
    pub return_strategy: ReturnStrategy,
    pub targets: JumpTargets,
    /// The function's index in the debug information.
    pub debug_function: Option<u32>,
    pub body: Option<hlslc_sema::StmtId>,
}

/// A write-back to an argument after the call returns.
pub struct CopyOut {
    pub from: Place,
    pub to: Place,
    /// The expression that converts the value.
    pub conversion: Option<ExprId>,
}

pub type CopyOuts = SmallVec<[CopyOut; 2]>;

/// Whether writes to `parameter` are visible to the caller.
pub fn is_by_reference(program: &Program, parameter: LocalId) -> bool {
    let variable = &program.locals[parameter].variable;
    variable.modifiers.intersects(Modifiers::OUT | Modifiers::GROUPSHARED)
        || crate::inline_spirv::is_reference(program, variable)
}

impl Lowerer<'_> {
    #[inline(never)]
    pub(crate) fn lower_call(&mut self, id: FunctionId, arguments: &[ExprId]) -> Result<Value> {
        let function = &self.program.functions[id];
        if function.body.is_none() {
            return self.lower_external_call(id, arguments);
        }
        self.check_instruction_limit()?;
        let lowered_arguments = self.lower_arguments(id, arguments)?;
        let mut copies = CopyOuts::new();
        let mut bindings = SmallVec::<[(Place, Option<VariableRef>); 4]>::new();
        for argument in &lowered_arguments {
            let copy = match argument.parameter.as_local() {
                Some(parameter) if argument.is_lvalue => {
                    self.copy_in_argument(id, parameter, argument, &lowered_arguments, &mut copies)?
                }
                _ => None,
            };
            let is_alias = argument.is_lvalue && copy.is_none();
            let aliased_variable = if is_alias { self.resolve_variable(argument.expr) } else { None };
            bindings.push((copy.unwrap_or_else(|| argument.place.clone()), aliased_variable));
        }
        // An argument may call the same function, so the parameters are bound after all arguments are evaluated.
        let caller_object = self.shared.aliases.get(&VariableRef::This).copied();
        let mut this = None;
        for (argument, (place, aliased_variable)) in lowered_arguments.iter().zip(bindings) {
            if argument.is_lvalue {
                self.set_alias(argument.parameter, aliased_variable);
            }
            match argument.parameter.as_local() {
                Some(parameter) => self.shared.locals[parameter.index()] = Some(place),
                None => this = Some(place),
            }
        }
        let result = self.inline_function(id, this, false)?;
        if function.this.is_some() {
            self.set_alias(VariableRef::This, caller_object);
        }
        self.write_back_arguments(copies)?;
        Ok(result)
    }

    /// Evaluates the object and the `arguments` of `callee`, and returns them in evaluation order.
    fn lower_arguments(&mut self, callee: FunctionId, arguments: &[ExprId]) -> Result<SmallVec<[Argument; 4]>> {
        let function = &self.program.functions[callee];
        let parameters = &self.program.local_lists[function.parameters];
        let mut lowered_arguments = SmallVec::new();
        if function.this.is_some() {
            let place = self.lower_this_argument(callee, arguments[0])?;
            lowered_arguments.push(Argument {
                parameter: VariableRef::This,
                expr: arguments[0],
                place,
                is_lvalue: true,
            });
        }
        for index in self.get_evaluation_order(0..parameters.len()) {
            let parameter = parameters[index];
            let variable = &self.program.locals[parameter].variable;
            let expr = arguments[index + usize::from(function.this.is_some())];
            let is_lvalue = is_by_reference(self.program, parameter);
            let place = if is_lvalue {
                let (mut place, _) = self.lower_out_argument(expr)?;
                if let (ExprKind::Construct(_), Root::Value(_)) = (self.program.exprs[expr].kind, place.root) {
                    place = self.copy_to_variable(&place);
                }
                place.is_precise |= variable.modifiers.contains(Modifiers::PRECISE);
                place
            } else if self.is_unsized_array(variable.ty) {
                let array = self.lower_place(expr)?;
                self.copy_unsized_array(&array)
            } else {
                self.bind_local(parameter, expr, |this| this.is_unmodified_by_call(callee, arguments, expr))?
            };
            lowered_arguments.push(Argument { parameter: VariableRef::from_local(parameter), expr, place, is_lvalue });
        }
        Ok(lowered_arguments)
    }

    fn set_alias(&mut self, parameter: VariableRef, variable: Option<VariableRef>) {
        match variable {
            Some(variable) => self.shared.aliases.insert(parameter, variable),
            None => self.shared.aliases.remove(&parameter),
        };
    }

    /// Returns the argument `indices` in evaluation order.
    pub(crate) fn get_evaluation_order(&self, indices: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let is_left_to_right = self.options.target.argument_evaluation_order == EvaluationOrder::LeftToRight;
        indices
            .clone()
            .zip(indices.rev())
            .map(move |(forwards, backwards)| if is_left_to_right { forwards } else { backwards })
    }

    pub(crate) fn check_instruction_limit(&self) -> Result<()> {
        let size = self.builder.function().insts.len().max(self.shared.step_count / 4);
        ensure!(
            size < self.instruction_limit,
            self.builder.span,
            "function is too large: exceeds the limit of {} instructions after inlining",
            self.instruction_limit
        );
        Ok(())
    }

    /// Creates a builder variable of type `ty` and counts its slots against the instruction limit.
    pub(crate) fn create_variable(&mut self, ty: Type) -> Variable {
        if !ty.is_numeric() {
            self.shared.step_count += self.builder.count_slots(ty) as usize;
        }
        self.builder.declare_variable(ty)
    }

    /// Inlines the body of function `id`, whose parameters are already bound. `is_tail_call` is true if the root has no
    /// code after the call.
    pub(crate) fn inline_function(&mut self, id: FunctionId, this: Option<Place>, is_tail_call: bool) -> Result<Value> {
        let function = &self.program.functions[id];
        self.record_spirv_requirements(self.get_annotations(&function.result));
        let ty = self.lower_type(function.result.ty);
        let summary = self.shared.summaries.analyze_function(self.program, id);
        let returns = summary.returns;
        if summary.expanded_size > limits::EXPONENTIAL_EXPANSION_SIZE {
            self.instruction_limit = limits::MAX_EXPONENTIAL_INSTRUCTIONS;
        }
        let result =
            if ty != Type::VOID && returns != ReturnShape::Once { Some(self.create_variable(ty)) } else { None };
        let return_strategy = match returns {
            ReturnShape::Once | ReturnShape::InTail => ReturnStrategy::Tail,
            ReturnShape::Anywhere if is_tail_call && result.is_none() => ReturnStrategy::Return,
            ReturnShape::Anywhere => ReturnStrategy::Exit(self.builder.begin_block()),
        };
        let depth = matches!(return_strategy, ReturnStrategy::Tail).then(|| self.builder.get_region_depth());
        let caller = self.builder.call;
        let debug_function = self.begin_debug_function(id);
        let modifiers = function.result.modifiers;
        let caller_frame = std::mem::replace(
            &mut self.frame,
            Frame {
                this,
                result,
                modifiers,
                depth,
                return_strategy,
                debug_function,
                body: function.body,
                ..Frame::default()
            },
        );
        match returns {
            ReturnShape::InTail => self.lower_tail_statements(function.body.as_slice())?,
            _ => self.lower_statements(function.body.as_slice())?,
        }
        let direct_result = std::mem::replace(&mut self.frame, caller_frame).direct_result;
        self.builder.call = caller;
        if let ReturnStrategy::Exit(_) = return_strategy {
            self.builder.end_region();
        }
        let value = match (direct_result, result) {
            _ if ty == Type::VOID => return Ok(Value::NONE),
            (Some(value), _) => value,
            (None, Some(result)) => self.builder.read_variable(result),
            (None, None) => self.builder.make_zero(ty),
        };
        Ok(if modifiers.contains(Modifiers::PRECISE) {
            self.mark_precise(value)
        } else {
            self.mark_precise_fields(value, function.result.ty)
        })
    }

    /// Lowers the `this` argument of `callee`. A read-only object is copied if the method writes to it.
    fn lower_this_argument(&mut self, callee: FunctionId, argument: ExprId) -> Result<Place> {
        let place = self.lower_place(argument)?;
        if !self.shared.summaries.analyze_function(self.program, callee).may_write(VariableRef::This)
            || !self.is_read_only(&place)
        {
            return Ok(place);
        }
        if !matches!(place.root, Root::Value(_)) {
            let name = self.get_name(self.program.functions[callee].result.name);
            let message = format!("method '{name}' modifies an object in read-only memory");
            let span = self.program.exprs[argument].span;
            ensure!(self.options.target.copies_read_only_objects, span, "{message}");
            self.report_warning_once(Warning::DiscardedOutput, format!("{message}; the writes are discarded"));
        }
        Ok(self.copy_to_variable(&place))
    }

    fn copy_to_variable(&mut self, place: &Place) -> Place {
        let value = self.load_place(place);
        let copy = self.create_variable(place.ty);
        self.builder.write_variable(copy, value);
        Place::new(Root::Variable(copy), place.ty)
    }

    /// Whether `place` is invariant for the duration of the root function.
    pub(crate) fn is_read_only(&self, place: &Place) -> bool {
        match place.root {
            Root::Value(_) => true,
            Root::Pointer(pointer) => {
                let function = self.builder.function();
                let module = &self.builder.module;
                let root = function.find_pointer_root(pointer);
                let buffer = function
                    .match_op(Op::BufferElement, root)
                    .and_then(|operands| module.types.as_object(self.builder.get_type(operands[0])));
                buffer.is_some_and(|buffer| buffer.access == Access::Read)
                    || root.as_global().is_some_and(|global| module.globals[global].storage.is_read_only())
            }
            Root::Split(node) => self
                .find_first_global(node)
                .is_none_or(|global| self.builder.module.globals[global].storage.is_read_only()),
            Root::Variable(_) | Root::Texel(..) => false,
        }
    }

    /// Returns a copy of the lvalue `argument` for `parameter` and schedules its write-back in `copies`, or returns
    /// `None` to pass `argument` by reference.
    fn copy_in_argument(
        &mut self,
        callee: FunctionId,
        parameter: LocalId,
        argument: &Argument,
        arguments: &[Argument],
        copies: &mut CopyOuts,
    ) -> Result<Option<Place>> {
        let variable = &self.program.locals[parameter].variable;
        let target = &argument.place;
        let summary = self.shared.summaries.analyze_function(self.program, callee);
        let is_read = summary.may_read(argument.parameter);
        let is_written = summary.may_write(argument.parameter);
        let is_addressed = summary.takes_address(argument.parameter);
        let (copy_in, copy_out) = match self.program.exprs[argument.expr].kind {
            ExprKind::ConvertedOutArgument { copy_in, copy_out, .. } => (copy_in, Some(copy_out)),
            _ => (None, None),
        };
        let is_converted = copy_out.is_some();
        let is_output = self.is_output(target);
        let is_unsized = self.is_unsized_array(variable.ty);
        let is_by_reference = if is_converted || is_unsized && !self.is_shared_memory(target) {
            false
        } else if is_output {
            // An output is write-only, so a callee that reads the parameter gets a copy.
            !is_read || self.as_array(variable.ty).is_some() && matches!(target.root, Root::Split(_))
        } else {
            is_addressed
                || self.is_aliased(variable)
                || variable.modifiers.contains(Modifiers::GROUPSHARED)
                || self.can_elide_copy(callee, argument, arguments)
        };
        if is_by_reference {
            // The self-copy emits a debug value for the argument after the call.
            if target.debug_index.is_some() && is_written {
                copies.push(CopyOut { from: target.clone(), to: target.clone(), conversion: None });
            }
            return Ok(None);
        }
        let is_inout = variable.modifiers.contains(Modifiers::IN);
        let copy = if is_unsized {
            self.copy_unsized_array(target)
        } else {
            // When no load is needed, an `out` parameter starts with the argument's old value, as it does when aliased.
            let starts_with_old = is_inout || !is_converted && matches!(target.root, Root::Variable(_));
            let value = if starts_with_old { Some(self.load_converted(target, copy_in)?) } else { None };
            self.allocate_local(variable, self.get_local_usage(parameter), value)?
        };
        // Copying out an unmodified parameter still overwrites the callee's other writes to the argument.
        let may_be_overwritten = !matches!(target.root, Root::Texel(..))
            || self.shared.summaries.get_function_info(callee).has_effects
            || arguments.iter().filter(|other| matches!(other.place.root, Root::Texel(..))).count() > 1;
        let is_restored = is_inout && may_be_overwritten && !is_output && !self.is_read_only(target);
        if is_written || is_converted || is_restored {
            copies.push(CopyOut { from: copy.clone(), to: target.clone(), conversion: copy_out });
        }
        Ok(Some(copy))
    }

    /// Copies `array` for an unsized parameter such as `float values[]`, which takes the argument's length.
    fn copy_unsized_array(&mut self, array: &Place) -> Place {
        let value = if self.is_output(array) { self.builder.make_zero(array.ty) } else { self.load_place(array) };
        let pointer = self.spill_value(value);
        self.deref_pointer(pointer)
    }

    fn is_output(&self, place: &Place) -> bool {
        let global = match place.root {
            Root::Pointer(pointer) => self.builder.function().find_pointer_root(pointer).as_global(),
            Root::Split(node) => self.find_first_global(node),
            _ => None,
        };
        global.is_some_and(|global| self.builder.module.globals[global].storage == hlslc_ir::Storage::Output)
    }

    /// Returns the place of an `out` or `inout` argument, and its copy-in and copy-out conversions.
    pub(crate) fn lower_out_argument(&mut self, argument: ExprId) -> Result<(Place, [Option<ExprId>; 2])> {
        Ok(match self.program.exprs[argument].kind {
            ExprKind::ConvertedOutArgument { lvalue: place, copy_in, copy_out } => {
                (self.lower_place(place)?, [copy_in, Some(copy_out)])
            }
            _ => (self.lower_place(argument)?, [None; 2]),
        })
    }

    pub(crate) fn load_converted(&mut self, from: &Place, conversion: Option<ExprId>) -> Result<Value> {
        self.placeholder_value = self.load_place(from);
        conversion.map_or(Ok(self.placeholder_value), |conversion| self.lower_value(conversion))
    }

    /// Writes back `copies` from left to right, regardless of the evaluation order.
    pub(crate) fn write_back_arguments(&mut self, mut copies: CopyOuts) -> Result<()> {
        if self.options.target.argument_evaluation_order == EvaluationOrder::RightToLeft {
            copies.reverse();
        }
        for CopyOut { from, to, conversion } in copies {
            let value = self.load_converted(&from, conversion)?;
            self.store_place(&to, value)?;
        }
        Ok(())
    }

    /// Passes `argument` through a temporary local and returns the pointer to it.
    pub(crate) fn pass_by_copy(&mut self, argument: ExprId, is_read: bool, copies: &mut CopyOuts) -> Result<Value> {
        let (to, conversions) = self.lower_out_argument(argument)?;
        let ty = self.lower_type(self.program.exprs[argument].ty);
        let pointer = self.builder.emit_local(ty);
        let from = self.deref_pointer(pointer);
        if is_read {
            let value = self.load_converted(&to, conversions[0])?;
            self.store_place(&from, value)?;
        }
        copies.push(CopyOut { from, to, conversion: conversions[1] });
        Ok(pointer)
    }

    /// Stores `value` in a new local and returns the pointer to it.
    pub(crate) fn spill_value(&mut self, value: Value) -> Value {
        let pointer = self.builder.emit_local(self.builder.get_type(value));
        self.builder.emit_store(pointer, value);
        pointer
    }
}
