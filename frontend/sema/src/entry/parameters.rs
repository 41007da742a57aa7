//! Entry point parameters: ordinary inputs and outputs, patches, streams, mesh arrays and payloads.

use super::{EntryChecker, EntryState, ParameterBinding, SignaturePoints};
use crate::{FunctionId, Modifiers, Object, Type, TypeKind, Variable, lower_numeric};
use hlslc_intrinsics::ObjectKind;
use hlslc_ir::{self as ir, InputPrimitive, MeshTopology, Scalar, SignaturePoint, Stage, StreamTopology};
use hlslc_support::{Result, Set, bail, ensure};

const PRIMITIVES: [(Modifiers, InputPrimitive); 5] = [
    (Modifiers::POINT, InputPrimitive::Point),
    (Modifiers::LINE, InputPrimitive::Line),
    (Modifiers::TRIANGLE, InputPrimitive::Triangle),
    (Modifiers::LINEADJ, InputPrimitive::LineAdjacency),
    (Modifiers::TRIANGLEADJ, InputPrimitive::TriangleAdjacency),
];

/// Maximum vertex count, and maximum primitive count, of a mesh shader.
const MAX_MESH_OUTPUTS: u32 = 256;

impl EntryChecker<'_> {
    /// Checks a parameter of `function` that has a stage-specific meaning. Returns `None` for an ordinary input or output.
    pub(super) fn check_special_parameter(
        &mut self,
        function: FunctionId,
        variable: &Variable,
        points: SignaturePoints,
        entry: &mut EntryState,
    ) -> Result<Option<ParameterBinding>> {
        let stage = entry.point.stage;
        let modifiers = variable.modifiers;
        Ok(Some(match self.program.types.get_object(variable.ty) {
            _ if stage.is_ray_tracing() => ParameterBinding::RayData,
            Some(object) if object.class.is_node() && stage == Stage::Node => {
                self.check_node_parameter(function, variable, object, &mut entry.point)?
            }
            Some(object) if object.class.is_stream() => self.check_stream_parameter(variable, object, entry)?,
            Some(object) if object.class.is_patch() => self.check_patch_parameter(variable, object, points, entry)?,
            _ if modifiers.intersects(Modifiers::PRIMITIVE) && stage == Stage::Geometry => {
                self.check_primitive_parameter(variable, entry)?
            }
            _ if modifiers.intersects(Modifiers::MESH) => self.check_mesh_parameter(variable, entry)?,
            _ => return Ok(None),
        }))
    }

    /// Declares the inputs or outputs of a per-vertex, per-control-point or per-primitive array.
    fn declare_arrayed_varyings(
        &mut self,
        variable: &Variable,
        point: SignaturePoint,
        entry: &mut EntryState,
    ) -> Result<ParameterBinding> {
        let (element, count) = self.get_parameter_array(variable)?;
        let node = self.declare_varyings(&mut entry.interface, variable, element, point, Some(count))?;
        Ok(ParameterBinding::Varyings(node))
    }

    /// Returns the element type and the length of an array or patch parameter.
    fn get_parameter_array(&self, variable: &Variable) -> Result<(Type, u32)> {
        match self.program.types.get_kind(variable.ty) {
            TypeKind::Array(element, Some(length @ 1..)) => Ok((element, length)),
            TypeKind::Object(object) if object.class.is_patch() => Ok((object.element, object.integer_argument)),
            _ => bail!(
                variable.span,
                "parameter '{}' must be an array of at least one element, found '{}'",
                self.get_name(variable.name),
                self.program.format_type(variable.ty, self.names)
            ),
        }
    }

    fn check_patch_parameter(
        &mut self,
        variable: &Variable,
        patch: Object,
        points: SignaturePoints,
        entry: &mut EntryState,
    ) -> Result<ParameterBinding> {
        let span = variable.span;
        let name = patch.class.name;
        let count = patch.integer_argument;
        let Some(point) = points.patches[usize::from(patch.class.kind == ObjectKind::OutputPatch)] else {
            bail!(span, "'{name}' parameter is not allowed in this shader stage ({})", entry.point.stage.name())
        };
        ensure!(!variable.modifiers.contains(Modifiers::OUT), span, "'{name}' parameter cannot be 'out' or 'inout'");
        ensure!((1..=32).contains(&count), span, "'{name}' control point count {count} is out of range [1, 32]");
        let tessellation = &mut entry.point.tessellation;
        let expected_count = match point {
            SignaturePoint::HullControlPointOut => Some(tessellation.output_points),
            _ if entry.interface.has_point(point) => Some(tessellation.input_points),
            _ => None,
        };
        if let Some(expected) = expected_count {
            ensure!(
                count == expected,
                span,
                "'{name}' has {count} control points, but the hull shader declares {expected}"
            );
        }
        match point {
            SignaturePoint::HullControlPointOut => {}
            SignaturePoint::GeometryVertexIn => entry.point.geometry.input = InputPrimitive::Patch(count),
            _ => tessellation.input_points = count,
        }
        self.declare_arrayed_varyings(variable, point, entry)
    }

    fn check_primitive_parameter(&mut self, variable: &Variable, entry: &mut EntryState) -> Result<ParameterBinding> {
        let matching = PRIMITIVES.into_iter().find(|&(modifier, _)| variable.modifiers.contains(modifier));
        let (_, primitive) = matching.expect("the parameter has a primitive type modifier");
        let span = variable.span;
        let is_consistent =
            !entry.interface.has_point(SignaturePoint::GeometryVertexIn) || entry.point.geometry.input == primitive;
        ensure!(
            is_consistent,
            span,
            "input primitive type conflicts with that of an earlier parameter (parameter '{}')",
            self.get_name(variable.name)
        );
        let vertices = primitive.get_vertex_count();
        ensure!(
            self.get_parameter_array(variable)?.1 == vertices,
            span,
            "array size must be {vertices} to match the vertex count of the input primitive type, found '{}'",
            self.program.format_type(variable.ty, self.names)
        );
        entry.point.geometry.input = primitive;
        self.declare_arrayed_varyings(variable, SignaturePoint::GeometryVertexIn, entry)
    }

    fn check_stream_parameter(
        &mut self,
        variable: &Variable,
        stream: Object,
        entry: &mut EntryState,
    ) -> Result<ParameterBinding> {
        let span = variable.span;
        let geometry = &mut entry.point.geometry;
        ensure!(
            entry.point.stage == Stage::Geometry,
            span,
            "stream-output parameters are only allowed in a geometry shader, not in a {} shader",
            entry.point.stage.name()
        );
        ensure!(
            variable.modifiers.contains(Modifiers::IN | Modifiers::OUT),
            span,
            "stream-output parameter must be 'inout' (parameter '{}')",
            self.get_name(variable.name)
        );
        let topology = match stream.class.kind {
            ObjectKind::PointStream => StreamTopology::Points,
            ObjectKind::LineStream => StreamTopology::LineStrip,
            _ => StreamTopology::TriangleStrip,
        };
        let stream_index = geometry.stream_count;
        ensure!(
            stream_index < 4,
            span,
            "a geometry shader cannot have more than 4 output streams (parameter '{}')",
            self.get_name(variable.name)
        );
        let are_points = topology == StreamTopology::Points && geometry.output == topology;
        ensure!(
            stream_index == 0 || are_points,
            entry.point.span,
            "multiple output streams must all be 'PointStream' (stream {stream_index} is '{}')",
            stream.class.name
        );
        geometry.stream_count += 1;
        geometry.output = topology;
        entry.interface.stream = stream_index;
        let node =
            self.declare_varyings(&mut entry.interface, variable, stream.element, SignaturePoint::GeometryOut, None)?;
        entry.interface.stream = 0;
        Ok(ParameterBinding::Stream(node))
    }

    fn check_mesh_parameter(&mut self, variable: &Variable, entry: &mut EntryState) -> Result<ParameterBinding> {
        let span = variable.span;
        let kind = variable.modifiers & Modifiers::MESH;
        ensure!(
            entry.point.stage == Stage::Mesh,
            span,
            "'{}' parameters are only allowed in a mesh shader",
            kind.to_keyword()
        );
        ensure!(
            !entry.interface.mesh_parameters.intersects(kind),
            span,
            "a mesh shader cannot have more than one '{}' parameter",
            kind.to_keyword()
        );
        entry.interface.mesh_parameters |= kind;
        let direction = if kind == Modifiers::PAYLOAD { Modifiers::IN } else { Modifiers::OUT };
        let has_direction = variable.modifiers & Modifiers::DIRECTION == direction;
        ensure!(has_direction, span, "'{}' parameter must be '{}'", kind.to_keyword(), direction.to_keyword());
        if kind == Modifiers::PAYLOAD {
            ensure!(
                !self.program.has_objects(variable.ty),
                span,
                "mesh payload type cannot contain a resource, found '{}'",
                self.program.format_type(variable.ty, self.names)
            );
            return Ok(ParameterBinding::MeshPayload);
        }
        let (element, count) = self.get_parameter_array(variable)?;
        let max_count = self.get_target_limit(MAX_MESH_OUTPUTS);
        ensure!(
            count <= max_count,
            span,
            "mesh output count {count} exceeds the maximum of {max_count} vertices or primitives"
        );
        let mesh = &mut entry.point.mesh;
        if kind == Modifiers::VERTICES {
            mesh.max_vertices = count;
            return self.declare_arrayed_varyings(variable, SignaturePoint::MeshVertexOut, entry);
        }
        let is_consistent = mesh.max_primitives == 0 || mesh.max_primitives == count;
        let error_span = if self.options.target.has_packed_signatures { span } else { entry.point.span };
        ensure!(
            is_consistent,
            error_span,
            "'indices' and 'primitives' arrays must have the same size, found {} and {count}",
            mesh.max_primitives
        );
        mesh.max_primitives = count;
        if kind == Modifiers::PRIMITIVES {
            return self.declare_arrayed_varyings(variable, SignaturePoint::MeshPrimitiveOut, entry);
        }
        let (vertex_count, name) = match mesh.topology {
            MeshTopology::Point => (1, "uint"),
            MeshTopology::Line => (2, "uint2"),
            MeshTopology::Triangle => (3, "uint3"),
        };
        // An undefined topology in DXIL uses triangle indices.
        let (vertex_count, name) = if vertex_count == 1 && !self.options.target.has_point_mesh_topology {
            (3, "uint3")
        } else {
            (vertex_count, name)
        };
        ensure!(
            self.program.get_numeric_type(element).map(lower_numeric)
                == Some(ir::Type::new_vector(Scalar::U32, vertex_count)),
            span,
            "'indices' element type must be '{name}' for this output topology, found '{}'",
            self.program.format_type(element, self.names)
        );
        Ok(ParameterBinding::MeshIndices)
    }

    /// Checks that function `id` has every parameter that its stage requires.
    pub(super) fn check_required_parameters(&self, id: FunctionId, entry: &EntryState) -> Result<()> {
        let span = entry.point.span;
        match entry.point.stage {
            Stage::Node => self.check_node(id, &entry.point)?,
            _ if !self.options.target.requires_primitive_declarations => {}
            Stage::Geometry => ensure!(
                entry.point.geometry.input != InputPrimitive::NONE,
                span,
                "a geometry shader requires a parameter with an input primitive type such as 'triangle'"
            ),
            Stage::Mesh => {
                let has_vertices = entry.interface.mesh_parameters.contains(Modifiers::VERTICES);
                let has_indices = entry.interface.mesh_parameters.contains(Modifiers::INDICES);
                ensure!(
                    has_vertices || !has_indices,
                    span,
                    "a mesh shader with 'indices' requires a 'vertices' parameter"
                );
                ensure!(
                    has_indices || !has_vertices,
                    span,
                    "a mesh shader with 'vertices' requires an 'indices' parameter"
                );
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn check_ray_parameters(&self, id: FunctionId, stage: Stage) -> Result<()> {
        let function = &self.program.functions[id];
        let span = function.result.span;
        let name = stage.name();
        let (count, expected) = match stage {
            Stage::AnyHit | Stage::ClosestHit => (2, "a payload parameter and a hit attributes parameter"),
            Stage::Miss | Stage::Callable => (1, "exactly one 'inout' struct parameter"),
            _ => (0, "no parameters"),
        };
        ensure!(
            function.result.ty == Type::VOID,
            span,
            "{name} shader must return 'void', found '{}'",
            self.program.format_type(function.result.ty, self.names)
        );
        ensure!(
            function.parameters.len() == count,
            span,
            "{name} shader must have {expected} (parameter count is {})",
            function.parameters.len()
        );
        for (position, &parameter) in self.program.local_lists[function.parameters].iter().enumerate() {
            let variable = &self.program.locals[parameter].variable;
            let (direction, keyword) = [(Modifiers::IN | Modifiers::OUT, "inout"), (Modifiers::IN, "in")][position];
            let parameter_name = self.get_name(variable.name);
            let has_direction = variable.modifiers & Modifiers::DIRECTION == direction;
            ensure!(has_direction, variable.span, "parameter '{parameter_name}' must be '{keyword}'");
            let is_struct = matches!(self.program.types.get_kind(variable.ty), TypeKind::Record(_));
            ensure!(
                is_struct && !self.contains_resource(variable.ty),
                variable.span,
                "parameter '{parameter_name}' must be a struct that contains only numeric types, found '{}'",
                self.program.format_type(variable.ty, self.names)
            );
            let has_data =
                self.options.target.allows_empty_ray_parameters || self.program.count_leaves(variable.ty) > 0;
            ensure!(has_data, span, "parameter '{parameter_name}' must not be an empty struct");
            if position == 0 && stage != Stage::Callable {
                self.check_payload(variable)?;
            }
        }
        Ok(())
    }

    fn contains_resource(&self, ty: Type) -> bool {
        let program = self.program;
        let mut worklist = vec![ty];
        let mut visited = Set::default();
        while let Some(ty) = worklist.pop() {
            match program.types.get_kind(program.types.strip_arrays(ty)) {
                TypeKind::Object(object) if object.class.is_resource() => return true,
                TypeKind::Record(record) if program.records[record].has_objects && visited.insert(record) => {
                    worklist.extend(program.records[record].fields.iter().map(|field| field.variable.ty));
                }
                _ => {}
            }
        }
        false
    }
}
