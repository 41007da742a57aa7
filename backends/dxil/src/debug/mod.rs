//! Debug information: the source files, and the source location of each instruction and variable.
//!
//! Debug information is added after the stripped module has been serialized, so it cannot affect the generated code.

mod scopes;
mod types;
mod variables;

pub use variables::{Assignment, Piece};

use crate::DebugOptions;
use crate::metadata::{build_tuple, items};
use hlslc_ir as ir;
use hlslc_llvm::{self as llvm, Body, DebugKind, Field, MetadataId, Op, Types, Value};
use hlslc_support::{File, Map, Set, SourceMap};
use scopes::Scopes;
use variables::Variables;

const LANGUAGE_CPP: u32 = 4;

/// Builds the [`Field`] array of a metadata record from integers and nodes.
macro_rules! fields {
    ($($field:expr),* $(,)?) => { [$(hlslc_llvm::Field::from($field)),*] };
}
use fields;

const NULL: Field = Field::Node(None);

/// Returns the distinct source files, main file first. Excludes the synthetic file of command-line macro definitions.
fn collect_source_files(sources: &SourceMap) -> Vec<&File> {
    let mut seen = Set::default();
    sources.files.values().iter().filter(|file| !file.name.starts_with('<') && seen.insert(&file.name)).collect()
}

/// Maps the generated code back to the source.
#[derive(Default)]
pub struct Origins {
    /// The source origin of each instruction location index.
    pub locations: Vec<ir::Origin>,
    pub assignments: Vec<Assignment>,
}

/// Sets the debug location of each instruction in `body`, and inserts a debug intrinsic call for each of
/// `assignments`.
fn annotate_body<'a>(
    llvm: &mut llvm::Module,
    scopes: &mut Scopes,
    variables: &mut Variables,
    body: &mut Body,
    locations: &[ir::Origin],
    assignments: impl Iterator<Item = &'a Assignment>,
) {
    let mut by_block = Map::<_, Vec<_>>::default();
    assignments.for_each(|assignment| by_block.entry(assignment.block).or_default().push(assignment));
    let mut is_live = vec![false; body.get_index_bounds().0];
    body.iter_instructions().for_each(|value| is_live[value.index()] = true);
    for block in body.blocks().to_vec() {
        let instructions: Vec<Value> = body.iter_block_instructions(block).collect();
        let mut pending = by_block.remove(&block).unwrap_or_default().into_iter().peekable();
        let mut previous = None;
        for (position, &instruction) in variables::compute_positions(body, &instructions).into_iter().zip(&instructions)
        {
            while let Some(assignment) = pending.next_if(|assignment| assignment.position < position) {
                let value = match assignment.value {
                    removed if removed.is_instruction() && !is_live[removed.index()] => {
                        llvm.get_undef(body[removed].ty)
                    }
                    value => value,
                };
                if let Some(call) = variables.build_debug_call(llvm, scopes, assignment, value) {
                    body.location = call.location;
                    let inserted = body.insert_instruction(block, previous, Op::Call, Types::VOID, &call.operands);
                    if let Some(layout) = call.layout {
                        body.attach_metadata(inserted, llvm::Attachment::VariableLayout, layout);
                    }
                    previous = Some(inserted);
                }
            }
            body[instruction].location = scopes.add_location(llvm, locations[body[instruction].location as usize]);
            previous = Some(instruction);
        }
    }
}

/// Adds debug locations to `functions` and the debug records to the named metadata of `llvm`.
pub fn add_debug_info(
    module: &ir::Module,
    llvm: &mut llvm::Module,
    functions: &[(ir::FunctionId, llvm::FunctionId)],
    origins: &Origins,
    sources: &SourceMap,
    options: &DebugOptions,
    is_optimized: bool,
) {
    let files = collect_source_files(sources);
    let main_name = files.first().map_or("", |file| &file.name);
    let mut scopes = Scopes::new(module, llvm, sources);
    let mut variables = Variables::new(module, llvm);
    for &(original, function) in functions {
        let Some(mut body) = llvm.functions[function].body.take() else { continue };
        scopes.begin_function(llvm, original, function);
        let assignments = origins.assignments.iter().filter(|assignment| assignment.function == original);
        annotate_body(llvm, &mut scopes, &mut variables, &mut body, &origins.locations, assignments);
        llvm.functions[function].body = Some(body);
    }

    let file = scopes.get_file_record(llvm, main_name);
    let producer = llvm.add_metadata_string(crate::metadata::PRODUCER);
    let subprograms = build_tuple(llvm, scopes.subprograms);
    let unit = fields![
        LANGUAGE_CPP,
        file,
        producer,
        u32::from(is_optimized),
        NULL,
        0,
        NULL,
        1,
        NULL,
        NULL,
        subprograms,
        NULL,
        NULL,
        0
    ];
    let versions = [("Dwarf Version", 4), ("Debug Info Version", 3u32)];
    let named_metadata: [(_, Vec<MetadataId>); 6] = [
        ("llvm.dbg.cu", vec![llvm.add_debug_node(DebugKind::CompileUnit, true, &unit)]),
        ("llvm.module.flags", versions.map(|(name, version)| build_tuple(llvm, items![2u32, name, version])).into()),
        (
            "dx.source.contents",
            files.iter().map(|file| build_tuple(llvm, [&file.name, file.text.original()])).collect(),
        ),
        ("dx.source.defines", vec![build_tuple(llvm, options.defines.iter().map(String::as_str))]),
        ("dx.source.mainFileName", vec![build_tuple(llvm, [main_name])]),
        ("dx.source.args", vec![build_tuple(llvm, options.arguments.iter().map(String::as_str))]),
    ];
    llvm.named_metadata.splice(0..0, named_metadata.map(|(name, nodes)| (name.into(), nodes)));
}
