//! The commands with which the user chooses the permutation of a document.

use crate::error::{RequestError, RequestResult};
use crate::project::MAX_PERMUTATIONS;
use crate::workspace::{Selection, Workspace};
use lsp_types::{ExecuteCommandParams, Uri};
use serde_json::{Value, from_value, json};

/// Takes a document URI. Returns a `description` and `isSelected` for each permutation.
pub const LIST_COMMAND: &str = "hlslc.listPermutations";
/// Takes a document URI and an index into the result of [`LIST_COMMAND`].
pub const SELECT_COMMAND: &str = "hlslc.selectPermutation";

pub fn execute_command(workspace: &mut Workspace, parameters: ExecuteCommandParams) -> RequestResult<Value> {
    let arguments = Value::Array(parameters.arguments);
    match parameters.command.as_str() {
        LIST_COMMAND => {
            let (uri,): (Uri,) = from_value(arguments)?;
            workspace.get_view(&uri)?;
            let selected = workspace.get_document(&uri)?.selection.clone();
            let describe = |(selection, description)| json!({ "description": description, "isSelected": Some(selection) == selected });
            Ok(list_permutations(workspace, &uri)?.into_iter().map(describe).collect())
        }
        SELECT_COMMAND => {
            let (uri, index): (Uri, usize) = from_value(arguments)?;
            let permutation = list_permutations(workspace, &uri)?.into_iter().nth(index);
            workspace.choose_configuration(&uri, permutation.ok_or(RequestError::InvalidPermutation(index))?.0)?;
            Ok(Value::Null)
        }
        _ => Err(RequestError::UnknownMethod(parameters.command)),
    }
}

/// Returns the configurations of the document `uri` and of the shaders that may include it, with their descriptions.
fn list_permutations(workspace: &mut Workspace, uri: &Uri) -> RequestResult<Vec<(Selection, String)>> {
    let path = workspace.get_document(uri)?.path.clone();
    let mut shaders = workspace.find_including_shaders(&path);
    let local_permutations = workspace.get_permutations(&path);
    let local_index = if local_permutations.has_jobs() { 0 } else { shaders.len() };
    shaders.insert(local_index, (path, local_permutations));
    let permutations = shaders.iter().flat_map(|(shader, permutations)| {
        (0..permutations.count_configurations()).map(|index| {
            (Selection { shader: shader.clone(), index }, permutations.get_configuration(index).description)
        })
    });
    Ok(permutations.take(MAX_PERMUTATIONS).collect())
}
