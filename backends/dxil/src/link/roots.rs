//! Resolves function names, and selects the functions that the linked module defines.

use super::{Library, LinkError, LinkOptions, Result};
use crate::module::{Entry, get_unmangled_name};
use hlslc_ir::Stage;
use hlslc_llvm::{FunctionId, Linkage};
use hlslc_support::{Map, Set};

/// A function of the library at an index.
pub type FunctionReference = (usize, FunctionId);

/// A function that the linked module exports.
pub struct Root<'a> {
    pub function: FunctionReference,
    pub name: String,
    pub entry: Option<&'a Entry>,
}

/// Returns the definition of the function called `name`, which must be unique.
pub fn find_definition(libraries: &[&Library], name: &str) -> Result<Option<FunctionReference>> {
    let mut definitions =
        (0..).zip(libraries).filter_map(|(index, library)| Some((index, *library.exports.get(name)?)));
    let Some(first) = definitions.next() else { return Ok(None) };
    let is_external =
        |&(library, id): &FunctionReference| libraries[library].code.llvm.functions[id].linkage == Linkage::External;
    match definitions.find(is_external) {
        Some(second) if is_external(&first) => Err(LinkError::Redefinition {
            kind: "function",
            name: get_unmangled_name(name).into(),
            libraries: [first.0, second.0].map(|index| libraries[index].name.clone()),
        }),
        second => Ok(Some(second.unwrap_or(first))),
    }
}

fn find_entry_point<'a>(libraries: &[&'a Library], options: &LinkOptions) -> Result<Root<'a>> {
    let name = options.entry.clone();
    let function = find_definition(libraries, &name)?;
    let entry = function
        .and_then(|(library, id)| libraries[library].code.dxil.entries.iter().find(|entry| entry.function == id));
    match function.zip(entry) {
        Some((function, entry)) if entry.stage == options.stage => Ok(Root { function, name, entry: Some(entry) }),
        Some((_, entry)) => Err(LinkError::StageMismatch { name, actual: entry.stage, expected: options.stage }),
        None => Err(LinkError::UndefinedEntryPoint(name)),
    }
}

/// Parses `-exports` values of the form `name;alias,alias=name`. Returns the exported names of each function name.
fn parse_exports(values: &[String]) -> Map<&str, Vec<&str>> {
    let mut exports = Map::<_, Vec<_>>::default();
    for item in values.iter().flat_map(|value| value.split(';')).filter(|item| !item.is_empty()) {
        match item.split_once('=') {
            Some((aliases, name)) => exports.entry(name).or_default().extend(aliases.split(',')),
            None => item.split(',').for_each(|name| exports.entry(name).or_default().push(name)),
        }
    }
    exports
}

pub fn select_roots<'a>(libraries: &[&'a Library], options: &LinkOptions) -> Result<Vec<Root<'a>>> {
    if options.stage != Stage::Library {
        return Ok(vec![find_entry_point(libraries, options)?]);
    }
    let exports = parse_exports(&options.exports);
    let mut matched_names = Set::default();
    let mut roots = Vec::new();
    for (index, library) in libraries.iter().enumerate() {
        let entries = library.code.dxil.index_entries_by_function();
        for (id, function) in library.code.llvm.functions.iter() {
            let entry = entries.get(&id).copied();
            let unmangled = get_unmangled_name(&function.name);
            let is_selected = exports.is_empty() || exports.contains_key(unmangled);
            if !is_selected
                || options.export_shaders_only && entry.is_none()
                || library.exports.get(&function.name) != Some(&id)
                || find_definition(libraries, &function.name)? != Some((index, id))
            {
                continue;
            }
            matched_names.insert(unmangled);
            for alias in exports.get(unmangled).map_or(&[unmangled][..], Vec::as_slice) {
                roots.push(Root { function: (index, id), name: function.name.replacen(unmangled, alias, 1), entry });
            }
        }
    }
    match exports.keys().filter(|name| !matched_names.contains(*name)).min() {
        Some(&name) => Err(LinkError::UndefinedExport(name.into())),
        None => Ok(roots),
    }
}
