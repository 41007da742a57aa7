//! Node shaders: their launch attributes, and their inputs and outputs.

use super::attributes::get_argument_in_range;
use super::{EntryChecker, ParameterBinding};
use crate::{Attribute, AttributeKind, FunctionId, Object, RecordId, Type, Variable, get_u32_argument};
use hlslc_intrinsics::{Access, ObjectKind};
use hlslc_ir::{self as ir, EntryPoint, NodeId, NodeLaunch, NodePort, Scalar};
use hlslc_support::{Result, Span, ensure};

const LAUNCHES: &[(&str, NodeLaunch)] = &[
    ("broadcasting", NodeLaunch::Broadcasting),
    ("coalescing", NodeLaunch::Coalescing),
    ("thread", NodeLaunch::Thread),
];

/// Maximum thread group count of a dispatch grid, per axis and in total.
const MAX_GRID_AXIS: u32 = 65_535;
const MAX_GRID_GROUPS: u64 = (1 << 24) - 1;

fn get_launch_name(launch: NodeLaunch) -> &'static str {
    LAUNCHES.iter().find(|entry| entry.1 == launch).map_or("", |entry| entry.0)
}

fn parse_node_id(attribute: &Attribute) -> NodeId {
    NodeId {
        name: attribute.get_string_argument(0).unwrap_or_default(),
        index: get_u32_argument(attribute, 1).unwrap_or(0),
    }
}

fn parse_dispatch_grid(attribute: &Attribute, launch: NodeLaunch) -> Result<Option<[u32; 3]>> {
    let span = attribute.span;
    let name = attribute.kind.name();
    ensure!(
        launch == NodeLaunch::Broadcasting,
        span,
        "'{name}' requires a node with broadcasting launch, found '{}'",
        get_launch_name(launch)
    );
    let [x, y, z] = [0, 1, 2].map(|axis| get_argument_in_range(attribute, axis, 1, MAX_GRID_AXIS));
    let grid = [x?, y?, z?];
    let groups: u64 = grid.iter().map(|&size| u64::from(size)).product();
    ensure!(
        groups <= MAX_GRID_GROUPS,
        span,
        "'{name}' thread group count {groups} exceeds the maximum of {MAX_GRID_GROUPS}"
    );
    Ok(Some(grid))
}

/// Returns the launch type that an input of `kind` requires, or `None` for an output.
fn get_required_launch(kind: ObjectKind) -> Option<NodeLaunch> {
    match kind {
        ObjectKind::DispatchNodeInputRecord => Some(NodeLaunch::Broadcasting),
        ObjectKind::GroupNodeInputRecords | ObjectKind::EmptyNodeInput => Some(NodeLaunch::Coalescing),
        ObjectKind::ThreadNodeInputRecord => Some(NodeLaunch::Thread),
        _ => None,
    }
}

impl EntryChecker<'_> {
    pub(super) fn apply_node_attributes(&self, id: FunctionId, entry: &mut EntryPoint) -> Result<()> {
        let function = &self.program.functions[id].result;
        let node = &mut entry.node;
        let find = |kind| self.find_attribute(function, kind);
        node.launch = find(AttributeKind::NodeLaunch)
            .map_or(Ok(node.launch), |attribute| self.parse_enum_argument(attribute, LAUNCHES))?;
        match find(AttributeKind::NumThreads) {
            Some(attribute) => {
                let is_valid = node.launch != NodeLaunch::Thread || entry.threads == [1; 3];
                ensure!(
                    is_valid,
                    attribute.span,
                    "a thread launch node must have 'numthreads(1, 1, 1)', found {:?}",
                    entry.threads
                );
            }
            None => ensure!(
                node.launch == NodeLaunch::Thread,
                function.span,
                "a broadcasting or coalescing node requires the 'numthreads' attribute"
            ),
        }
        for attribute in &self.get_annotations(function).attributes {
            match attribute.kind {
                AttributeKind::NodeIsProgramEntry => node.is_program_entry = true,
                AttributeKind::NodeId => node.id = parse_node_id(attribute),
                AttributeKind::NodeShareInputOf => node.shares_input_of = Some(parse_node_id(attribute)),
                AttributeKind::NodeLocalRootArgumentsTableIndex => {
                    node.local_root_arguments_index = Some(get_argument_in_range(attribute, 0, 0, i32::MAX as u32)?)
                }
                AttributeKind::NodeMaxRecursionDepth => {
                    node.max_recursion_depth = get_argument_in_range(attribute, 0, 0, 32)?
                }
                AttributeKind::NodeDispatchGrid => node.dispatch_grid = parse_dispatch_grid(attribute, node.launch)?,
                AttributeKind::NodeMaxDispatchGrid => {
                    let has_no_conflict = find(AttributeKind::NodeDispatchGrid).is_none();
                    ensure!(
                        has_no_conflict,
                        attribute.span,
                        "'NodeDispatchGrid' and 'NodeMaxDispatchGrid' are mutually exclusive"
                    );
                    node.max_dispatch_grid = parse_dispatch_grid(attribute, node.launch)?;
                }
                _ => {}
            }
        }
        let has_grid =
            node.launch != NodeLaunch::Broadcasting || node.dispatch_grid.or(node.max_dispatch_grid).is_some();
        ensure!(has_grid, function.span, "a broadcasting node requires 'NodeDispatchGrid' or 'NodeMaxDispatchGrid'");
        Ok(())
    }

    fn iter_node_outputs(&self, id: FunctionId) -> impl Iterator<Item = &Variable> {
        let program = self.program;
        let parameters = program.local_lists[program.functions[id].parameters]
            .iter()
            .map(|&parameter| &program.locals[parameter].variable);
        parameters.filter(|parameter| {
            let object = program.types.get_object(parameter.ty);
            object.is_some_and(|object| object.class.is_node() && get_required_launch(object.class.kind).is_none())
        })
    }

    pub(super) fn check_node_parameter(
        &self,
        id: FunctionId,
        variable: &Variable,
        object: Object,
        entry: &mut EntryPoint,
    ) -> Result<ParameterBinding> {
        let span = variable.span;
        let class = object.class;
        let launch = get_required_launch(object.class.kind);
        ensure!(
            launch.is_some() || !class.is_node_record(),
            span,
            "'{}' is not a valid node shader parameter type",
            class.name
        );
        let mut port = NodePort {
            ty: ir::Type::VOID,
            span,
            id: NodeId { name: variable.name, index: 0 },
            max_records: 0,
            max_records_shared_with: None,
            array_size: 0,
            allows_sparse_nodes: false,
            tracks_sharing: false,
            dispatch_grid: Vec::new(),
        };
        if let Some(record) = self.program.types.get_record(object.element) {
            let annotations = &self.program.annotations[self.program.records[record].annotations];
            port.tracks_sharing = annotations.find_attribute(AttributeKind::NodeTrackRwInputSharing).is_some();
            self.find_dispatch_grid(record, &mut Vec::new(), &mut port.dispatch_grid)?;
        }
        self.apply_port_attributes(id, variable, class.kind, &mut port)?;
        let node = &mut entry.node;
        let index = node.outputs.len() as u32;
        if let Some(launch) = launch {
            ensure!(
                launch == node.launch,
                span,
                "'{}' is incompatible with the node's launch type '{}'",
                class.name,
                get_launch_name(node.launch)
            );
            ensure!(
                node.input.is_none(),
                span,
                "a node shader cannot have more than one input record parameter, found second parameter '{}'",
                self.get_name(variable.name)
            );
            let can_share = class.kind == ObjectKind::DispatchNodeInputRecord && class.access == Access::Write;
            ensure!(
                can_share || !port.tracks_sharing,
                span,
                "'NodeTrackRWInputSharing' requires 'RWDispatchNodeInputRecord', found '{}'",
                class.name
            );
            node.input = Some(port);
            return Ok(ParameterBinding::NodeInput);
        }
        node.outputs.push(port);
        Ok(ParameterBinding::NodeOutput(index))
    }

    fn apply_port_attributes(
        &self,
        id: FunctionId,
        variable: &Variable,
        kind: ObjectKind,
        port: &mut NodePort,
    ) -> Result<()> {
        let launch = get_required_launch(kind);
        let is_array = matches!(kind, ObjectKind::NodeOutputArray | ObjectKind::EmptyNodeOutputArray);
        for attribute in &self.get_annotations(variable).attributes {
            let span = attribute.span;
            let name = attribute.kind.name();
            let applies = match attribute.kind {
                AttributeKind::MaxRecords => launch.is_none_or(|launch| launch == NodeLaunch::Coalescing),
                AttributeKind::NodeArraySize | AttributeKind::UnboundedSparseNodes => is_array,
                AttributeKind::MaxRecordsSharedWith | AttributeKind::AllowSparseNodes => launch.is_none(),
                _ => true,
            };
            ensure!(
                applies,
                span,
                "attribute '{name}' is not allowed on this parameter type ('{}')",
                self.program.format_type(variable.ty, self.names)
            );
            match attribute.kind {
                AttributeKind::NodeId => port.id = parse_node_id(attribute),
                AttributeKind::MaxRecords => port.max_records = get_u32_argument(attribute, 0).unwrap_or(0),
                AttributeKind::AllowSparseNodes => port.allows_sparse_nodes = true,
                AttributeKind::UnboundedSparseNodes => {
                    port.allows_sparse_nodes = true;
                    port.array_size = u32::MAX;
                }
                AttributeKind::NodeArraySize => {
                    port.array_size = get_u32_argument(attribute, 0).unwrap_or(0);
                    let is_bounded = self.find_attribute(variable, AttributeKind::UnboundedSparseNodes).is_none();
                    ensure!(
                        is_bounded || port.array_size == u32::MAX,
                        span,
                        "'{name}' conflicts with 'UnboundedSparseNodes'"
                    );
                }
                AttributeKind::MaxRecordsSharedWith => {
                    let has_no_conflict = self.find_attribute(variable, AttributeKind::MaxRecords).is_none();
                    ensure!(has_no_conflict, span, "'MaxRecords' and '{name}' are mutually exclusive");
                    let other = attribute.get_string_argument(0).filter(|&other| other != variable.name);
                    let position = self.iter_node_outputs(id).position(|output| Some(output.name) == other);
                    ensure!(
                        position.is_some(),
                        span,
                        "'{name}' must name another output parameter of the node, found '{}'",
                        self.get_name(attribute.get_string_argument(0).unwrap_or_default())
                    );
                    port.max_records_shared_with = position.map(|position| position as u32);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Searches `record`, located at member `path`, for the `SV_DispatchGrid` field and stores its path in `grid_path`.
    fn find_dispatch_grid(&self, record: RecordId, path: &mut Vec<u32>, grid_path: &mut Vec<u32>) -> Result<()> {
        let mut member_count = 0;
        for field in &self.program.records[record].fields {
            let variable = &field.variable;
            member_count += u32::from(field.starts_storage_unit());
            path.push(member_count.saturating_sub(1));
            let semantic = self.get_annotations(variable).semantic;
            if let Some(semantic) =
                semantic.filter(|semantic| self.get_name(semantic.symbol).eq_ignore_ascii_case("SV_DispatchGrid"))
            {
                ensure!(
                    grid_path.is_empty(),
                    semantic.span,
                    "a record cannot have more than one 'SV_DispatchGrid' field, found second field '{}'",
                    self.get_name(variable.name)
                );
                self.check_grid_type(variable.ty, semantic.span)?;
                grid_path.clone_from(path);
            } else if let Some(inner) = self.program.types.get_record(variable.ty) {
                self.find_dispatch_grid(inner, path, grid_path)?;
            }
            path.pop();
        }
        Ok(())
    }

    fn check_grid_type(&self, ty: Type, span: Span) -> Result<()> {
        let is_unsigned = self.get_element_type(ty).is_some_and(|element| {
            !element.is_matrix() && matches!(element.get_scalar(), Some(Scalar::U32 | Scalar::U16))
        });
        ensure!(
            is_unsigned && self.program.count_leaves(ty) <= 3,
            span,
            "'SV_DispatchGrid' must be 1 to 3 unsigned 16-bit or 32-bit integers, found '{}'",
            self.program.format_type(ty, self.names)
        );
        Ok(())
    }

    pub(super) fn check_node(&self, id: FunctionId, entry: &EntryPoint) -> Result<()> {
        let node = &entry.node;
        let program = self.program;
        let has_grid = node.input.as_ref().is_some_and(|input| !input.dispatch_grid.is_empty());
        let needs_grid = node.max_dispatch_grid.is_some();
        ensure!(
            has_grid || !needs_grid,
            entry.span,
            "'NodeMaxDispatchGrid' requires an input record with an 'SV_DispatchGrid' field"
        );
        for &parameter in &program.local_lists[program.functions[id].parameters] {
            let variable = &program.locals[parameter].variable;
            let Some(semantic) = self.get_annotations(variable).semantic else { continue };
            let text = self.get_name(semantic.symbol);
            let is_in_group = ["SV_GroupIndex", "SV_GroupThreadID"].iter().any(|name| name.eq_ignore_ascii_case(text));
            let is_available =
                node.launch == NodeLaunch::Broadcasting || node.launch == NodeLaunch::Coalescing && is_in_group;
            ensure!(is_available, variable.span, "system value '{text}' is invalid for the node's launch type");
        }
        Ok(())
    }
}
