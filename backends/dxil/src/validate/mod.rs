//! The DXIL validator rules that source code can violate, checked on the final LLVM code to which they apply. Direct3D
//! trusts a signed container, so a module that violates a rule must not be emitted.

mod calls;
mod resources;
mod stages;

pub use resources::validate_buffer_layouts;

use crate::module::{DxilModule, Entry};
use crate::operations::{DxOp, get_dx_opcode};
use hlslc_ir::{Origin, Stage};
use hlslc_llvm::{self as llvm, BinaryOp, Block, Body, Op, Type, Value};
use hlslc_support::{Map, Result, Span, ensure};

/// A `dx.op` call.
struct Call<'a> {
    dx: DxOp,
    value: Value,
    block: Block,
    span: Span,
    /// The call arguments, excluding the opcode.
    arguments: &'a [Value],
}

/// Validation context for one function.
struct Validator<'a> {
    module: &'a DxilModule,
    llvm: &'a llvm::Module,
    locations: &'a [Origin],
    body: &'a Body,
    entry: Option<&'a Entry>,
    stage: Stage,
}

/// Validates the code in `llvm`. `locations` has the source origin of each instruction location index, if there is one.
pub fn validate_module(module: &DxilModule, llvm: &llvm::Module, locations: &[Origin]) -> Result<()> {
    resources::validate_resources(module)?;
    let mut owners = Map::default();
    for entry in module.entries.iter().rev() {
        owners.extend(
            [entry.function].into_iter().chain(entry.patch_constant_function).map(|function| (function, entry)),
        );
    }
    for (function, body) in llvm.iter_bodies() {
        let entry = owners.get(&function).copied();
        let stage = entry.map_or(Stage::Library, |entry| entry.stage);
        let validator = Validator { module, llvm, locations, body, entry, stage };
        let calls = validator.validate_instructions()?;
        stages::validate_coverage(&calls)?;
        if let Some(entry) = entry {
            validator.validate_group_shared_memory(entry)?;
            validator.validate_mesh_calls(entry, &calls)?;
            validator.validate_outputs(entry, function, &calls)?;
        }
    }
    Ok(())
}

impl<'a> Validator<'a> {
    fn get_span(&self, instruction: Value) -> Span {
        self.locations.get(self.body[instruction].location as usize).map_or(Span::NONE, |origin| origin.span)
    }

    fn has_shader_model(&self, minor: u8) -> bool {
        self.module.minor_version >= minor
    }

    /// Validates each instruction individually, and returns the `dx.op` calls that the entry point rules inspect.
    fn validate_instructions(&self) -> Result<Vec<Call<'a>>> {
        let mut calls = Vec::new();
        for &block in self.body.blocks() {
            for value in self.body.iter_block_instructions(block) {
                let instruction = &self.body[value];
                let operands = self.body.operands(value);
                match (instruction.op, &self.llvm.types[instruction.ty]) {
                    (Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv), Type::Int(_)) => {
                        ensure!(
                            self.llvm.get_constant_bits(operands[1]) != Some(0),
                            self.get_span(value),
                            "integer division by zero"
                        );
                    }
                    (Op::Phi | Op::Select, Type::Struct { name, .. }) if **name != *"dx.types.HitObject" => {
                        hlslc_support::bail!(
                            self.get_span(value),
                            "resource or node record handle must resolve to a single object at compile time (type \
                             '{name}')"
                        );
                    }
                    (Op::Call, _) => {
                        let Some(dx) = get_dx_opcode(self.llvm, self.body, value) else { continue };
                        let call = Call { dx, value, block, span: self.get_span(value), arguments: &operands[2..] };
                        self.validate_call(&call)?;
                        if instruction.ty == llvm::Types::VOID
                            || matches!(dx, DxOp::GetMeshPayload | DxOp::Coverage | DxOp::InnerCoverage)
                        {
                            calls.push(call);
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(calls)
    }
}
