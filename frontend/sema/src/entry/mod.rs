//! The checks that depend on the entry point and the profile: stage attributes, parameters, semantics and recursion.
//!
//! They only read the [`Program`], so one checked program serves several entry points.

mod attributes;
mod model;
mod node;
mod parameters;
mod payload;
mod recursion;
mod roots;
mod semantics;
mod signature;

pub use model::{
    CheckedEntryPoint, DefaultLinkage, EntryOptions, EntryParameter, InterfaceNode, ParameterBinding, Root,
    SignatureElement, StageFunction,
};

use crate::{Annotations, Attribute, AttributeKind, FunctionId, Modifiers, Program, Type, Variable};
use hlslc_ir::{self as ir, EntryPoint, SignaturePoint, Stage};
use hlslc_support::{Diagnostics, Names, Result, Symbol, bail};
use recursion::CallGraphWalker;
use semantics::Interface;

/// Selects and checks the entry point that `options` names, or all entry points and exports of a library.
pub fn check_roots(
    program: &Program,
    names: &mut Names,
    options: &EntryOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Root>> {
    let mut checker = EntryChecker { program, names, options, diagnostics, call_graph: CallGraphWalker::new(program) };
    match options.stage {
        Stage::Library => checker.check_library(),
        _ => Ok(vec![checker.check_named_entry_point()?]),
    }
}

struct EntryChecker<'a> {
    program: &'a Program,
    names: &'a mut Names,
    options: &'a EntryOptions,
    diagnostics: &'a mut Diagnostics,
    call_graph: CallGraphWalker<'a>,
}

/// An entry point that is being checked.
struct EntryState {
    point: EntryPoint,
    interface: Interface,
}

/// The signature points of one function.
#[derive(Clone, Copy)]
struct SignaturePoints {
    input: Option<SignaturePoint>,
    output: Option<SignaturePoint>,
    /// The signature points of an `InputPatch` and an `OutputPatch`.
    patches: [Option<SignaturePoint>; 2],
}

impl SignaturePoints {
    const PATCH_CONSTANTS: Self = Self {
        input: Some(SignaturePoint::PatchConstantIn),
        output: Some(SignaturePoint::PatchConstantOut),
        patches: [Some(SignaturePoint::HullControlPointIn), Some(SignaturePoint::HullControlPointOut)],
    };

    fn from_stage(stage: Stage) -> Self {
        use SignaturePoint::*;
        let (input, output, patches) = match stage {
            Stage::Vertex => (Some(VertexIn), Some(VertexOut), [None; 2]),
            Stage::Hull => (Some(HullIn), Some(HullControlPointOut), [Some(HullControlPointIn), None]),
            Stage::Domain => (Some(DomainIn), Some(DomainOut), [None, Some(DomainControlPointIn)]),
            Stage::Geometry => (Some(GeometryIn), None, [Some(GeometryVertexIn), None]),
            Stage::Pixel => (Some(PixelIn), Some(PixelOut), [None; 2]),
            Stage::Compute | Stage::Node => (Some(ComputeIn), None, [None; 2]),
            Stage::Mesh => (Some(MeshIn), None, [None; 2]),
            Stage::Amplification => (Some(AmplificationIn), None, [None; 2]),
            _ => (None, None, [None; 2]),
        };
        Self { input, output, patches }
    }
}

impl<'a> EntryChecker<'a> {
    fn check_entry_point(&mut self, id: FunctionId, stage: Stage, name: Symbol) -> Result<Root> {
        let span = self.program.functions[id].result.span;
        let point = EntryPoint::new(name, span, stage, ir::FunctionId::new(0));
        let mut entry = EntryState { point, interface: Interface::default() };
        let patch_function = self.apply_entry_attributes(id, &mut entry.point)?;
        if stage.is_ray_tracing() {
            self.check_ray_parameters(id, stage)?;
        }
        self.call_graph.add_mutable_statics();
        for function in [id].into_iter().chain(patch_function) {
            self.call_graph.check_root(function, self.names)?;
        }

        let main = self.check_stage_function(id, SignaturePoints::from_stage(stage), &mut entry)?;
        let patch_constant_function = match patch_function {
            Some(id) => Some(self.check_stage_function(id, SignaturePoints::PATCH_CONSTANTS, &mut entry)?),
            None => None,
        };
        let elements = entry.interface.elements;
        if self.options.target.has_packed_signatures {
            signature::check_signatures(&elements, &entry.point)?;
        }
        let checked = CheckedEntryPoint { point: entry.point, main, patch_constant_function, elements };
        Ok(Root::EntryPoint(Box::new(checked)))
    }

    /// Checks the parameters of function `id`, then its return value and its `out` parameters.
    fn check_stage_function(
        &mut self,
        id: FunctionId,
        points: SignaturePoints,
        entry: &mut EntryState,
    ) -> Result<StageFunction> {
        let program = self.program;
        let function = &program.functions[id];
        entry.interface.is_patch_constant_function = points.input == Some(SignaturePoint::PatchConstantIn);
        entry.interface.function_span = function.result.span;
        let declared = program.local_lists[function.parameters].iter().map(|&local| &program.locals[local].variable);
        for variable in declared.chain([&function.result]) {
            program.check_interface_type(variable.ty, "a shader's inputs or outputs", variable.span, self.names)?;
        }
        let mut parameters = Vec::new();
        let mut output_indices = Vec::new();
        for &local in &program.local_lists[function.parameters] {
            let variable = &program.locals[local].variable;
            let binding = match self.check_special_parameter(id, variable, points, entry)? {
                Some(binding) => binding,
                None => {
                    if variable.modifiers.contains(Modifiers::OUT) {
                        output_indices.push(parameters.len());
                    }
                    self.check_input(variable, points, entry)?
                }
            };
            parameters.push(EntryParameter { local, binding, output: None });
        }
        let mut result = None;
        if function.result.ty != Type::VOID {
            result = Some(self.check_output(&function.result, points, entry)?);
        }
        for index in output_indices {
            let variable = &program.locals[parameters[index].local].variable;
            parameters[index].output = Some(self.check_output(variable, points, entry)?);
        }
        self.check_required_parameters(id, entry)?;
        Ok(StageFunction { id, parameters, result })
    }

    fn check_input(
        &mut self,
        variable: &Variable,
        points: SignaturePoints,
        entry: &mut EntryState,
    ) -> Result<ParameterBinding> {
        match points.input {
            Some(point) if variable.modifiers.contains(Modifiers::IN) => {
                let node = self.declare_varyings(&mut entry.interface, variable, variable.ty, point, None)?;
                Ok(ParameterBinding::Varyings(node))
            }
            _ => Ok(ParameterBinding::Uninitialized),
        }
    }

    /// Declares the outputs for an `out` parameter or the return value.
    fn check_output(
        &mut self,
        variable: &Variable,
        points: SignaturePoints,
        entry: &mut EntryState,
    ) -> Result<InterfaceNode> {
        let Some(point) = points.output else {
            let stage = entry.point.stage.name();
            bail!(
                variable.span,
                "a {stage} shader must return 'void' and cannot have 'out' parameters, found output '{}'",
                self.get_name(variable.name)
            )
        };
        let count = point.is_arrayed().then_some(entry.point.tessellation.output_points);
        self.declare_varyings(&mut entry.interface, variable, variable.ty, point, count)
    }

    fn get_annotations(&self, variable: &Variable) -> &'a Annotations {
        &self.program.annotations[variable.annotations]
    }

    fn find_attribute(&self, variable: &Variable, kind: AttributeKind) -> Option<&'a Attribute> {
        self.get_annotations(variable).find_attribute(kind)
    }

    fn get_name(&self, symbol: Symbol) -> &str {
        &self.names[symbol]
    }

    /// Returns the IR type of the innermost element of `ty`, if that is numeric or an enum.
    fn get_element_type(&self, ty: Type) -> Option<ir::Type> {
        self.program.get_numeric_type(self.program.types.strip_arrays(ty)).map(crate::lower_numeric)
    }
}
