//! Copies a function from its library into the linked module, and inlines every call that has a definition.

use super::rewrite::{Frame, Pass, rewrite_body};
use crate::builder::Components;
use crate::link::import::{Importer, Source};
use crate::link::roots::{FunctionReference, find_definition};
use crate::link::{LinkError, Result};
use crate::module::get_unmangled_name;
use crate::operations::{DxOp, get_dx_opcode, get_overload_type};
use hlslc_llvm::{self as llvm, Block, Body, CastOp, MetadataId, Op, Type, TypeId, Types, Value};
use hlslc_support::limits;
use smallvec::smallvec;

/// A function that is being copied.
struct ActiveCall {
    function: FunctionReference,
    /// The block that a return branches to, or `None` for the root function.
    continuation: Option<Block>,
    /// The phi operands of the result.
    returned: Vec<Value>,
}

struct Inliner<'i, 'a> {
    importer: &'i mut Importer<'a>,
    body: Body,
    stack: Vec<ActiveCall>,
    allows_imports: bool,
}

/// Returns the body of `root` in the linked module. An entry point first runs the static initializers of the other
/// libraries; it already contains those of its own library.
pub fn inline_calls(
    importer: &mut Importer,
    root: FunctionReference,
    is_entry: bool,
    allows_imports: bool,
) -> Result<Body> {
    let libraries = importer.libraries;
    let source = Source::Code(root.0);
    let ty = importer.import_type(source, importer.get_source_module(source).functions[root.1].ty);
    let body = Body::new(importer.builder.module.types.get_member_types(ty), 0);
    let arguments: Vec<_> = (0..body.parameters.len()).map(Value::from_argument_index).collect();
    let mut inliner = Inliner { importer, body, stack: Vec::new(), allows_imports };
    if is_entry {
        for (index, library) in libraries.iter().enumerate().filter(|&(index, _)| index != root.0) {
            for &constructor in &library.constructors {
                inliner.inline_call((index, constructor), &[], Types::VOID)?;
            }
        }
    }
    inliner.copy_function(root, &arguments, None)?;
    Ok(inliner.body)
}

impl<'a> Inliner<'_, 'a> {
    fn get_library_index(&self) -> usize {
        self.stack[self.stack.len() - 1].function.0
    }

    fn get_source(&self) -> Source {
        Source::Code(self.get_library_index())
    }

    fn get_function(&self, (library, id): FunctionReference) -> &'a llvm::Function {
        &self.importer.libraries[library].code.llvm.functions[id]
    }

    /// Copies the body of `function`, and returns the phi operands of its result.
    fn copy_function(
        &mut self,
        function: FunctionReference,
        arguments: &[Value],
        continuation: Option<Block>,
    ) -> Result<Vec<Value>> {
        let definition = self.get_function(function);
        let name = || get_unmangled_name(&definition.name).to_owned();
        let body = definition.body.as_ref().ok_or_else(|| LinkError::UndefinedFunction(name()))?;
        if self.stack.iter().any(|call| call.function == function) {
            return Err(LinkError::Recursion(name()));
        }
        if self.stack.len() > limits::MAX_CALL_DEPTH {
            return Err(LinkError::LimitExceeded {
                quantity: "call depth",
                actual: self.stack.len() as u64,
                limit: limits::MAX_CALL_DEPTH as u64,
            });
        }
        self.stack.push(ActiveCall { function, continuation, returned: Vec::new() });
        rewrite_body(self, body, arguments.iter().map(|&argument| smallvec![argument]).collect())?;
        Ok(self.stack.pop().map(|call| call.returned).unwrap_or_default())
    }

    /// Converts `arguments` to the parameter types of the function type `ty`. Two compilers may name a struct
    /// differently, so pointers are cast. Returns `None` if other types differ.
    fn convert_arguments(&mut self, ty: TypeId, arguments: &[Value], result: TypeId) -> Option<Components> {
        let Type::Function { result: actual_result, parameters } = self.importer.builder.module.types[ty].clone()
        else {
            return None;
        };
        if actual_result != result || parameters.len() != arguments.len() {
            return None;
        }
        let convert = |(&argument, &parameter): (&Value, &TypeId)| {
            let actual = self.get_output_type(argument);
            let module = &mut self.importer.builder.module;
            match (&module.types[actual], &module.types[parameter]) {
                // The validator rejects most uses of `undef`.
                _ if actual == parameter && module.is_undef(argument) => Some(module.get_null_value(actual)),
                _ if actual == parameter => Some(argument),
                (Type::Pointer { .. }, Type::Pointer { .. }) => {
                    Some(self.append(Op::Cast(CastOp::Bitcast), parameter, &[argument]))
                }
                _ => None,
            }
        };
        arguments.iter().zip(&parameters).map(convert).collect()
    }

    fn inline_call(&mut self, callee: FunctionReference, arguments: &[Value], result: TypeId) -> Result<Components> {
        let definition = self.get_function(callee);
        let ty = self.importer.import_type(Source::Code(callee.0), definition.ty);
        let arguments =
            self.convert_arguments(ty, arguments, result).ok_or_else(|| create_signature_error(definition))?;
        let continuation = self.body.add_block();
        let returned = self.copy_function(callee, &arguments, Some(continuation))?;
        self.body.switch_to_block(continuation);
        Ok(match returned[..] {
            _ if result == Types::VOID => Components::new(),
            [] => smallvec![self.importer.builder.module.get_null_value(result)],
            [value, _] => smallvec![value],
            _ => smallvec![self.append(Op::Phi, result, &returned)],
        })
    }

    fn rewrite_call(&mut self, frame: &Frame, call: Value, result: TypeId) -> Result<Components> {
        let library = self.get_library_index();
        let operands = frame.source.operands(call);
        let id = operands[0].as_function().ok_or_else(|| LinkError::Unsupported("indirect calls".into()))?;
        let callee = self.get_function((library, id));
        if callee.name.starts_with("llvm.dbg.") || callee.name.starts_with("llvm.lifetime.") {
            return Ok(Components::new());
        }
        let arguments = frame.map_scalars(self, &operands[1..])?;
        let operands = if callee.name.starts_with("dx.") || callee.name.starts_with("llvm.") {
            let operands = self.build_dx_call(frame, call, &arguments, result);
            operands.ok_or_else(|| LinkError::Unsupported(format!("this call of '{}'", callee.name)))?
        } else if callee.body.is_some() {
            return self.inline_call((library, id), &arguments, result);
        } else if let Some(definition) = find_definition(self.importer.libraries, &callee.name)? {
            return self.inline_call(definition, &arguments, result);
        } else if self.allows_imports {
            let declared = self.importer.import_undefined_function(library, id)?;
            let converted =
                self.convert_arguments(self.importer.builder.module.functions[declared].ty, &arguments, result);
            [declared.into()].into_iter().chain(converted.ok_or_else(|| create_signature_error(callee))?).collect()
        } else {
            return Err(LinkError::UndefinedFunction(get_unmangled_name(&callee.name).into()));
        };
        Ok(smallvec![frame.copy_instruction(self, call, result, &operands)?])
    }

    /// Returns the operands for the `dx.op` `call`, or `None` if it does not match the operation's signature. Later
    /// passes rely on that check.
    fn build_dx_call(&mut self, frame: &Frame, call: Value, arguments: &[Value], result: TypeId) -> Option<Components> {
        let source = self.get_source();
        let module = self.importer.get_source_module(source);
        let dx_op = get_dx_opcode(module, frame.source, call)?;
        // These identify a resource by its binding, which a library cannot do.
        if matches!(dx_op, DxOp::CreateHandle | DxOp::CreateHandleFromBinding) {
            return None;
        }
        let overload = get_overload_type(module, frame.source, call, dx_op)
            .map_or(result, |ty| self.importer.import_type(source, ty));
        if overload == Types::VOID && !dx_op.info().overloads.is_empty() {
            return None;
        }
        let (expected_result, operands) = self.importer.builder.build_call_operands(dx_op, overload, &arguments[1..]);
        let module = &self.importer.builder.module;
        let parameters = module.types.get_member_types(module.functions[operands[0].as_function()?].ty);
        let argument_types = arguments.iter().map(|&argument| self.body.get_value_type(module, argument));
        (expected_result == result && argument_types.eq(parameters.iter().copied()))
            .then(|| Components::from_slice(&operands))
    }
}

fn create_signature_error(function: &llvm::Function) -> LinkError {
    LinkError::IncompatibleSignature(get_unmangled_name(&function.name).into())
}

impl Pass for Inliner<'_, '_> {
    fn get_output(&mut self) -> (&mut llvm::Module, &mut Body) {
        (&mut self.importer.builder.module, &mut self.body)
    }

    fn map_constant(&mut self, value: Value) -> Result<Components> {
        Ok(smallvec![self.importer.import_value(self.get_source(), value)?])
    }

    fn map_node(&mut self, node: MetadataId) -> Result<Option<MetadataId>> {
        self.importer.import_node(self.get_source(), node)
    }

    fn rewrite_instruction(&mut self, frame: &Frame, instruction: Value) -> Result<Components> {
        let ty = self.importer.import_type(self.get_source(), frame.source[instruction].ty);
        let op = frame.source[instruction].op;
        match op {
            Op::Call => return self.rewrite_call(frame, instruction, ty),
            Op::Alloca { .. } => {
                return Ok(smallvec![self.add_alloca(self.importer.builder.module.types.get_element_type(ty))]);
            }
            _ => {}
        }
        let operands = frame.map_scalars(self, frame.source.operands(instruction))?;
        if op == Op::Return
            && let Some(ActiveCall { continuation: Some(continuation), returned, .. }) = self.stack.last_mut()
        {
            returned.extend(operands.iter().flat_map(|&value| [value, self.body.current().into()]));
            self.body.append_branch(*continuation);
            return Ok(Components::new());
        }
        Ok(smallvec![frame.copy_instruction(self, instruction, ty, &operands)?])
    }
}
