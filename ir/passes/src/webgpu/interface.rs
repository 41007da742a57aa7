//! Gives each stage variable a type that WGSL allows at a location or prescribes for its built-in.
//!
//! A variable of another type is replaced by a local, which is copied from its inputs at the start of the function or
//! to its outputs before each return.

use super::bits::{get_32_bit_scalar, get_component_type};
use super::{Format, Options, clone_global, collect_used_globals, rewrite_function};
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{
    Builder, Global, GlobalId, Interpolation, Module, Op, Scalar, SignaturePoint, Stage, Storage, SystemValue, Type,
    Value, Values, Varying, VkBuiltIn,
};
use hlslc_support::{Map, Result, bail, ensure};

const MAX_CLIP_DISTANCES: u32 = 8;

pub fn legalize_interface(module: &mut Module, options: &Options) -> Result<()> {
    let used = collect_used_globals(module);
    for entry in 0..module.entry_points.len() {
        let mut variables = std::mem::take(&mut module.entry_points[entry].interface);
        variables.retain(|id| module.globals[*id].storage == Storage::Output || used.contains(id));
        let mut pass = LegalizeInterface::default();
        let (mut distances, variables): (Vec<_>, Vec<_>) =
            variables.into_iter().partition(|&id| is_clip_distance_output(&module.globals[id]));
        for id in variables {
            pass.legalize_variable(module, id, options)?;
        }
        distances.sort_by_key(|&id| module.globals[id].varying.as_ref().map(Varying::get_semantic_index));
        pass.merge_clip_distances(module, distances)?;
        legalize_blend_indices(module, &pass.interface)?;

        let has_position = pass.interface.iter().filter_map(|&id| module.globals[id].varying.as_ref()).any(|varying| {
            varying.point == SignaturePoint::VertexOut && varying.system_value == Some(SystemValue::Position)
        });
        let entry = &mut module.entry_points[entry];
        ensure!(
            entry.stage != Stage::Vertex || has_position,
            entry.span,
            "WebGPU requires a vertex shader to write SV_Position, but '{}' does not",
            &module.names[entry.name]
        );
        entry.interface = std::mem::take(&mut pass.interface);
        let function = entry.function;
        if !pass.replacements.is_empty() {
            rewrite_function(module, function, &mut pass)?;
        }
    }
    Ok(())
}

/// Adds an input for `system_value` to the entry point at index `entry`. The back ends merge duplicate built-ins.
pub fn add_built_in_input(
    module: &mut Module,
    entry: usize,
    point: SignaturePoint,
    system_value: SystemValue,
    ty: Type,
) -> GlobalId {
    let name = module.names.intern(system_value.name());
    let global = Global::new(&mut module.types, name, module.entry_points[entry].span, Storage::Input, ty);
    let id = module.globals.add(Global { varying: Some(Varying::new(point, name, Some(system_value))), ..global });
    module.entry_points[entry].interface.push(id);
    id
}

fn is_clip_distance_output(global: &Global) -> bool {
    let system_value = global.varying.as_ref().and_then(|varying| varying.system_value);
    global.storage == Storage::Output && system_value == Some(SystemValue::ClipDistance)
}

fn count_components(module: &Module, ty: Type) -> u32 {
    let (element, count) = module.types.strip_arrays(ty);
    count * element.get_row_count() * element.get_width()
}

/// Returns the type of the built-in for `varying`, or `None` if WebGPU lacks that built-in.
fn get_built_in_type(varying: &Varying, options: &Options) -> Option<Type> {
    use SystemValue::*;
    let is_native = options.format != Format::Wgsl;
    if let Some(built_in) = varying.built_in {
        return (built_in == VkBuiltIn::PointSize && is_native && varying.point.is_output()).then_some(Type::F32);
    }
    Some(match varying.system_value? {
        VertexId if !options.nonzero_base_vertex => Type::U32,
        InstanceId if !options.nonzero_base_instance => Type::U32,
        SampleIndex | PrimitiveId | GroupIndex => Type::U32,
        // naga's SPIR-V reader rejects the array that SPIR-V requires.
        Coverage if options.format != Format::Spirv => Type::U32,
        ViewId if is_native => Type::U32,
        Barycentrics if is_native => Type::new_vector(Scalar::F32, 3),
        Position => Type::new_vector(Scalar::F32, 4),
        IsFrontFace => Type::BOOL,
        Depth | DepthLessEqual | DepthGreaterEqual => Type::F32,
        DispatchThreadId | GroupId | GroupThreadId => Type::new_vector(Scalar::U32, 3),
        _ => return None,
    })
}

/// WGSL has blend indices only for dual-source blending, which requires exactly two outputs of the same type.
fn legalize_blend_indices(module: &mut Module, interface: &[GlobalId]) -> Result<()> {
    let get_target = |&id: &GlobalId| {
        let varying =
            module.globals[id].varying.as_ref().filter(|varying| varying.point == SignaturePoint::PixelOut)?;
        Some((varying.blend_index.unwrap_or(0), varying.location?.0, module.globals[id].ty, id))
    };
    let mut targets: Vec<_> = interface.iter().filter_map(get_target).collect();
    targets.sort_by_key(|&(blend_index, ..)| blend_index);
    let is_dual_source = match targets[..] {
        [(0, 0, first, _), (1, 0, second, _)] if first == second => true,
        [] | [.., (0, ..)] => false,
        [.., (.., id)] => bail!(
            module.globals[id].span,
            "WebGPU requires dual-source blending to have two outputs of the same type at location 0, with indices \
             0 and 1; found output '{}'",
            &module.names[module.globals[id].name]
        ),
    };
    for (blend_index, _, _, id) in targets {
        if let Some(varying) = &mut module.globals[id].varying {
            varying.blend_index = is_dual_source.then_some(blend_index);
        }
    }
    Ok(())
}

/// The conversion between the Direct3D and WebGPU values of `SV_Position` that a flag requests.
#[derive(Clone, Copy)]
enum Correction {
    NegateY,
    InvertW,
}

/// Source variables whose components are stored consecutively in other variables.
struct Replacement {
    sources: Vec<GlobalId>,
    variables: Vec<GlobalId>,
    correction: Option<Correction>,
}

#[derive(Default)]
struct LegalizeInterface {
    interface: Vec<GlobalId>,
    replacements: Vec<Replacement>,
    locals: Map<GlobalId, Value>,
}

impl LegalizeInterface {
    fn legalize_variable(&mut self, module: &mut Module, id: GlobalId, options: &Options) -> Result<()> {
        let global = module.globals[id].clone();
        let Some(mut varying) = global.varying else {
            bail!(global.span, "WebGPU does not support this stage variable: '{}'", &module.names[global.name])
        };
        let semantic = &module.names[varying.spelling];
        let element = module.types.strip_arrays(global.ty).0;
        let Some(scalar) = element.get_scalar().filter(|scalar| scalar.get_bit_width() < 64) else {
            bail!(global.span, "WebGPU does not support the type of the stage variable '{semantic}'");
        };
        let (ty, count) = if varying.location.is_some() {
            let is_single_row = element.get_row_count() == 1 || element.get_width() == 1;
            let width = if is_single_row { element.get_row_count() * element.get_width() } else { element.get_width() };
            varying.system_value = None;
            if !scalar.is_float() && varying.point.is_interpolated() {
                varying.interpolation = Interpolation::Constant;
            }
            (Type::new_vector(get_32_bit_scalar(scalar), width), count_components(module, global.ty) / width)
        } else if let Some(ty) = get_built_in_type(&varying, options) {
            (ty, 1)
        } else {
            let name = varying.built_in.map_or_else(|| semantic.to_owned(), |built_in| format!("{built_in:?}"));
            let has_base_flag = matches!(varying.system_value, Some(SystemValue::VertexId | SystemValue::InstanceId));
            let context = if has_base_flag { " with -fvk-support-nonzero-base-*" } else { "" };
            bail!(global.span, "WebGPU does not support '{name}' as {}{context}", varying.point.get_description());
        };
        let correction = match (varying.system_value, varying.point) {
            (Some(SystemValue::Position), SignaturePoint::VertexOut) if options.invert_y => Some(Correction::NegateY),
            (Some(SystemValue::Position), SignaturePoint::PixelIn) if options.dx_position_w => {
                Some(Correction::InvertW)
            }
            _ => None,
        };
        module.globals[id].varying = Some(varying.clone());
        if ty == global.ty && correction.is_none() {
            self.interface.push(id);
            return Ok(());
        }
        let mut variables = Vec::new();
        for index in 0..count {
            let variable = clone_global(module, id, &if count > 1 { format!("_{index}") } else { String::new() }, ty);
            let location = varying.location.map(|(first, span)| (first.wrapping_add(index), span));
            module.globals[variable].varying = Some(Varying { location, ..varying.clone() });
            variables.push(variable);
        }
        self.interface.extend(&variables);
        self.replacements.push(Replacement { sources: vec![id], variables, correction });
        Ok(())
    }

    /// Replaces the clip distance outputs `sources` with one array.
    fn merge_clip_distances(&mut self, module: &mut Module, sources: Vec<GlobalId>) -> Result<()> {
        let Some(&first) = sources.first() else { return Ok(()) };
        let count: u32 = sources.iter().map(|&id| count_components(module, module.globals[id].ty)).sum();
        ensure!(
            count <= MAX_CLIP_DISTANCES,
            module.globals[first].span,
            "clip distance count {count} exceeds the WebGPU limit of {MAX_CLIP_DISTANCES}"
        );
        let ty = module.types.intern_array(Type::F32, count);
        let variable = clone_global(module, first, "", ty);
        self.interface.push(variable);
        self.replacements.push(Replacement { sources, variables: vec![variable], correction: None });
        Ok(())
    }
}

impl Replacement {
    /// Copies the components of the variables that `sources` point to into those that `destinations` point to.
    fn copy_components(&self, builder: &mut Builder, sources: &[Value], destinations: &[Value]) {
        let mut components = Values::new();
        for &source in sources {
            let value = builder.emit_load(source);
            components.extend(builder.extract_components(value));
        }
        match self.correction {
            Some(Correction::NegateY) => components[1] = builder.emit_unary(Op::Neg, components[1]),
            Some(Correction::InvertW) => {
                let one = builder.make_float(Type::F32, 1.0);
                components[3] = builder.emit_binary(Op::Div, one, components[3]);
            }
            None => {}
        }
        let mut components = components.into_iter();
        for &destination in destinations {
            let ty = builder.get_pointee_type(destination);
            let scalar = get_component_type(builder.module.types.strip_arrays(ty).0);
            let count = count_components(builder.module, ty) as usize;
            let converted: Values =
                components.by_ref().take(count).map(|value| builder.emit_convert(value, scalar)).collect();
            let value = builder.construct_from_components(ty, &converted);
            builder.emit_store(destination, value);
        }
    }
}

impl LegalizeInterface {
    fn copy_variables(&self, builder: &mut Builder, storage: Storage) {
        for replacement in &self.replacements {
            let locals: Values = replacement.sources.iter().map(|id| self.locals[id]).collect();
            let variables: Values = replacement.variables.iter().map(|&id| Value::from_global(id)).collect();
            match builder.module.globals[replacement.sources[0]].storage {
                actual if actual != storage => {}
                Storage::Input => replacement.copy_components(builder, &variables, &locals),
                _ => replacement.copy_components(builder, &locals, &variables),
            }
        }
    }
}

impl Pass for LegalizeInterface {
    fn begin_function(&mut self, rewriter: &mut Rewriter) {
        let builder = &mut rewriter.builder;
        for &id in self.replacements.iter().flat_map(|replacement| &replacement.sources) {
            self.locals.insert(id, builder.emit_local(builder.module.globals[id].ty));
        }
        self.copy_variables(builder, Storage::Input);
    }

    fn prepare_return(&mut self, rewriter: &mut Rewriter) {
        self.copy_variables(&mut rewriter.builder, Storage::Output);
    }

    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let inst = rewriter.source.insts[index];
        let map_operand = |&operand: &Value| match operand.as_global().and_then(|id| self.locals.get(&id)) {
            Some(&local) => local,
            None => rewriter.map_value(operand),
        };
        let operands: Values = rewriter.source.get_operands(index).iter().map(map_operand).collect();
        Ok(rewriter.builder.emit_with_flags(inst.op, inst.flags, inst.ty, &operands))
    }
}
