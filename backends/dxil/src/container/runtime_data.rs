//! The `RDAT` part, which lists a library's resources, functions and subobjects.
//!
//! The validator rebuilds the part and compares bytes, so strings and records are added in the validator's order.

mod shader_info;

use crate::module::{DxilModule, Entry, NodeId, NodePort, Requirements, Resource, Subobject, SubobjectKind};
use hlslc_container::WriteWords;
use hlslc_ir::Stage;
use hlslc_llvm::{self as llvm, FunctionId, Type, Value, ValueKind};
use hlslc_support::{Map, Set};

const VERSION: u32 = 0x10;
const NONE: u32 = u32::MAX;

/// The sections, in their order in the part.
#[derive(Clone, Copy)]
enum Section {
    Strings,
    Resources,
    Functions,
    Arrays,
    RawBytes,
    Subobjects,
    NodeIds,
    NodeAttributes,
    PortAttributes,
    Ports,
    Nodes,
    SignatureElements,
    VertexShaders,
    PixelShaders,
    HullShaders,
    DomainShaders,
    GeometryShaders,
    ComputeShaders,
    MeshShaders,
    AmplificationShaders,
}

/// The type code of each section, and its record size if it is a table.
#[rustfmt::skip]
const SECTIONS: [(u32, u32); 20] = [
    (1, 0), (3, 32), (4, 52), (2, 0), (5, 0), (6, 24), (7, 8), (9, 8), (8, 8), (10, 8), (11, 20),
    (13, 16), (14, 16), (15, 8), (16, 48), (17, 40), (18, 28), (19, 8), (20, 48), (21, 12),
];

/// A section's bytes, and the offset of each interned entry.
type SectionData = (Vec<u8>, Map<Vec<u8>, u32>);

struct Writer<'a> {
    entries: Map<FunctionId, &'a Entry>,
    has_shader_info: bool,
    sections: [SectionData; SECTIONS.len()],
}

/// Returns the global variables and functions that `function` refers to.
fn collect_used_symbols(llvm: &llvm::Module, function: FunctionId) -> Set<Value> {
    let bodies = llvm.functions[function].body.iter();
    let operands = bodies.flat_map(|body| body.iter_instructions().flat_map(|value| body.operands(value)));
    operands
        .map(|&operand| llvm.find_base_constant(operand))
        .filter(|value| matches!(value.kind(), ValueKind::Global | ValueKind::Function))
        .collect()
}

pub(super) fn compute_group_shared_size(llvm: &llvm::Module, function: FunctionId) -> u32 {
    let globals =
        collect_used_symbols(llvm, function).into_iter().filter_map(Value::as_global).map(|id| &llvm.globals[id]);
    let shared = globals.filter(|global| matches!(llvm.types[global.pointer_type], Type::Pointer { space: 3, .. }));
    shared.map(|global| llvm.types.compute_size_and_alignment(global.ty, llvm.native_16_bit).0).sum::<u64>() as u32
}

pub(super) fn write_runtime_data(module: &DxilModule, llvm: &llvm::Module) -> Vec<u8> {
    let mut writer = Writer {
        entries: module.index_entries_by_function(),
        has_shader_info: module.get_validator_minor_version() >= 9,
        sections: Default::default(),
    };
    writer.intern_string("");
    module.resources.iter().for_each(|resource| writer.add_resource(resource));
    let functions: Vec<_> =
        llvm.iter_bodies().map(|(function, _)| (function, collect_used_symbols(llvm, function))).collect();
    let is_import = |function: &llvm::Function| {
        function.body.is_none() && !function.name.starts_with("dx.op.") && !function.name.starts_with("llvm.")
    };
    let called: Set<Value> = functions.iter().flat_map(|(_, used)| used).copied().collect();
    // The index of each resource and the name offset of each import, as used in function records. Both increase in
    // listing order.
    let mut symbol_ids: Map<Value, u32> = module
        .resources
        .iter()
        .zip(0..)
        .filter_map(|(resource, index)| Some((resource.symbol?.into(), index)))
        .collect();
    for (id, function) in
        llvm.functions.iter().filter(|&(id, function)| is_import(function) && called.contains(&id.into()))
    {
        symbol_ids.insert(id.into(), writer.intern_string(&function.name));
    }
    functions.iter().for_each(|(function, used)| {
        writer.add_function(llvm, *function, module.requirements[function], used, &symbol_ids)
    });
    module.subobjects.iter().for_each(|subobject| writer.add_subobject(subobject));
    writer.into_bytes()
}

impl Writer<'_> {
    /// Adds `entry` to `section` unless it is already present, and returns its offset.
    fn intern_bytes(&mut self, section: Section, entry: Vec<u8>) -> u32 {
        let (bytes, offsets) = &mut self.sections[section as usize];
        *offsets.entry(entry).or_insert_with_key(|entry| {
            bytes.extend(entry);
            (bytes.len() - entry.len()) as u32
        })
    }

    fn intern_string(&mut self, text: &str) -> u32 {
        self.intern_bytes(Section::Strings, text.bytes().chain([0]).collect())
    }

    fn intern_array(&mut self, words: &[u32]) -> u32 {
        let mut entry = Vec::new();
        entry.write_words(&[words.len() as u32]);
        entry.write_words(words);
        self.intern_bytes(Section::Arrays, entry) / 4
    }

    /// Adds a record, padded to its table's size, and returns its index.
    fn add_record(&mut self, table: Section, words: &[u32]) -> u32 {
        let mut entry = Vec::new();
        let size = SECTIONS[table as usize].1;
        entry.write_words(words);
        entry.resize(size as usize, 0);
        self.intern_bytes(table, entry) / size
    }

    fn add_resource(&mut self, resource: &Resource) {
        let name = self.intern_string(&resource.name);
        let flags = [
            resource.is_globally_coherent,
            resource.has_counter,
            resource.is_rasterizer_ordered,
            false,
            resource.has_64_bit_atomics,
            resource.is_reorder_coherent,
        ];
        let flags = flags.into_iter().rev().fold(0, |bits, flag| bits << 1 | u32::from(flag));
        let &Resource { class, kind, id, space, register, .. } = resource;
        let last = resource.compute_last_register();
        self.add_record(Section::Resources, &[class as u32, kind as u32, id, space, register, last, name, flags]);
    }

    fn add_function(
        &mut self,
        llvm: &llvm::Module,
        function: FunctionId,
        requirements: Requirements,
        used: &Set<Value>,
        symbol_ids: &Map<Value, u32>,
    ) {
        let mangled = &llvm.functions[function].name;
        let unmangled = crate::module::get_unmangled_name(mangled);
        let mut record = vec![self.intern_string(mangled), self.intern_string(unmangled)];

        for kind in [ValueKind::Global, ValueKind::Function] {
            let mut list: Vec<_> = used
                .iter()
                .filter(|symbol| symbol.kind() == kind)
                .filter_map(|symbol| symbol_ids.get(symbol))
                .copied()
                .collect();
            list.sort_unstable();
            record.push(if list.is_empty() { NONE } else { self.intern_array(&list) });
        }

        let entry = self.entries.get(&function).copied();
        let stage = entry.map_or(Stage::Library, |entry| entry.stage);
        let sizes = match entry {
            Some(entry) if stage.is_ray_tracing() => [entry.payload_size, entry.attribute_size],
            _ => [0; 2],
        };
        let features = requirements.flags.to_feature_bits();
        let target = (stage as u32) << 16 | 6 << 4 | u32::from(requirements.min_minor_version);
        record.extend([
            stage as u32,
            sizes[0],
            sizes[1],
            features as u32,
            (features >> 32) as u32,
            requirements.stages.0.into(),
            target,
        ]);

        let wave_sizes =
            entry.and_then(|entry| entry.wave_size).map_or(0, |size| size.min | size.max.max(size.min) << 8);
        record.extend(match entry {
            Some(entry) if stage == Stage::Node => {
                [wave_sizes | u32::from(entry.node.is_program_entry) << 16, self.add_node(llvm, entry)]
            }
            Some(entry) if self.has_shader_info && !stage.is_ray_tracing() => {
                let flags = shader_info::compute_shader_flags(entry, requirements.flags);
                [wave_sizes | flags << 16, self.add_shader_info(llvm, entry)]
            }
            _ => [wave_sizes, NONE],
        });
        self.add_record(Section::Functions, &record);
    }

    fn add_node_id(&mut self, id: &NodeId) -> u32 {
        let name = self.intern_string(&id.name);
        self.add_record(Section::NodeIds, &[name, id.index])
    }

    /// Adds a record to `table` for each of the `(kind, value)` `attributes` that has a value, and returns the index of
    /// their array.
    fn add_attributes(&mut self, table: Section, attributes: &[(u32, Option<u32>)]) -> u32 {
        let records: Vec<_> =
            attributes.iter().filter_map(|&(kind, value)| Some(self.add_record(table, &[kind, value?]))).collect();
        self.intern_array(&records)
    }

    fn add_node(&mut self, llvm: &llvm::Module, entry: &Entry) -> u32 {
        let node = &entry.node;
        let attributes = [
            (1, Some(self.add_node_id(&node.id))),
            (2, Some(self.intern_array(&entry.threads))),
            (6, node.local_root_arguments_index),
            (3, node.shares_input_of.as_ref().map(|id| self.add_node_id(id))),
            (4, node.dispatch_grid.map(|grid| self.intern_array(&grid))),
            (5, Some(node.max_recursion_depth).filter(|&depth| depth > 0)),
            (7, node.max_dispatch_grid.map(|grid| self.intern_array(&grid))),
        ];
        let attributes = self.add_attributes(Section::NodeAttributes, &attributes);
        let [inputs, outputs] = [&node.inputs, &node.outputs].map(|ports| {
            let records: Vec<_> = ports.iter().map(|port| self.add_port(port)).collect();
            self.intern_array(&records)
        });
        self.add_record(
            Section::Nodes,
            &[node.launch, compute_group_shared_size(llvm, entry.function), attributes, outputs, inputs],
        )
    }

    fn add_port(&mut self, port: &NodePort) -> u32 {
        let is_output = port.target.is_some();
        let has_record = port.record_size > 0;
        let attributes = [
            (1, port.target.as_ref().map(|target| self.add_node_id(target))),
            (6, is_output.then_some(port.array_size)),
            (2, Some(port.max_records).filter(|&count| count > 0)),
            (3, if port.max_records == 0 { port.max_records_shared_with } else { None }),
            (7, port.allows_sparse_nodes.then_some(1)),
            (4, has_record.then_some(port.record_size)),
            (5, port.dispatch_grid.map(|[offset, component, width]| offset & 0xffff | (width | component << 2) << 16)),
            (8, has_record.then_some(port.record_alignment)),
        ];
        let attributes = self.add_attributes(Section::PortAttributes, &attributes);
        self.add_record(Section::Ports, &[port.flags, attributes])
    }

    fn add_subobject(&mut self, subobject: &Subobject) {
        let name = self.intern_string(&subobject.name);
        let record: &[u32] = match subobject.kind {
            SubobjectKind::StateObjectConfig { flags } => &[0, name, flags],
            SubobjectKind::RootSignature { ref bytes, is_local } => {
                let size = bytes.len() as u32;
                &[1 + u32::from(is_local), name, self.intern_bytes(Section::RawBytes, bytes.clone()), size]
            }
            SubobjectKind::Association { ref subobject, ref exports } => {
                let subobject = self.intern_string(subobject);
                let exports: Vec<_> = exports.iter().map(|export| self.intern_string(export)).collect();
                &[8, name, subobject, self.intern_array(&exports)]
            }
            SubobjectKind::ShaderConfig { payload_bytes, attribute_bytes } => {
                &[9, name, payload_bytes, attribute_bytes]
            }
            SubobjectKind::PipelineConfig { recursion_depth, flags: None } => &[10, name, recursion_depth],
            SubobjectKind::PipelineConfig { recursion_depth, flags: Some(flags) } => {
                &[12, name, recursion_depth, flags]
            }
            SubobjectKind::HitGroup { ref any_hit, ref closest_hit, ref intersection } => {
                let [any_hit, closest_hit] = [any_hit, closest_hit].map(|name| self.intern_string(name));
                &[
                    11,
                    name,
                    intersection.is_some().into(),
                    any_hit,
                    closest_hit,
                    intersection.as_ref().map_or(0, |shader| self.intern_string(shader)),
                ]
            }
        };
        self.add_record(Section::Subobjects, record);
    }

    fn into_bytes(self) -> Vec<u8> {
        let present = self.sections.iter().zip(SECTIONS).filter(|((bytes, _), _)| !bytes.is_empty());
        let mut part = Vec::new();
        part.write_words(&[VERSION, present.clone().count() as u32]);
        present.clone().for_each(|_| part.write_words(&[0]));
        for (index, ((bytes, _), (code, record_size))) in present.enumerate() {
            part.set_word(8 + 4 * index, part.len() as u32);
            let size = bytes.len().next_multiple_of(4) as u32;
            match record_size {
                0 => part.write_words(&[code, size]),
                _ => part.write_words(&[code, size + 8, size / record_size, record_size]),
            }
            part.extend(bytes);
            part.pad_to_word();
        }
        part
    }
}
