//! Executes WGSL compute shaders in headless Chromium.

use std::collections::BTreeMap;

use hlslc::Output;
use hlslc::reflect::Binding;
use hlslc_gpu::{Resource, TexelFormat};
use serde_json::{Value, json};

use super::Inputs;
use super::tools::{capture_text, create_browser_command};

/// Dispatches `output`, which is WGSL with reflection, and returns the contents of its resources by name.
pub fn dispatch_in_browser(output: &Output, inputs: &Inputs) -> Result<BTreeMap<String, Vec<u8>>, String> {
    let bindings = output.reflection.iter().flat_map(|reflection| &reflection.bindings).filter(|binding| binding.used);
    let request = json!({
        "code": String::from_utf8_lossy(&output.code),
        "groupCounts": inputs.group_counts,
        "bindings": bindings.map(|binding| describe_binding(binding, inputs)).collect::<Vec<_>>(),
    });
    let response = capture_text(&mut create_browser_command(), request.to_string().as_bytes())?;
    Ok(serde_json::from_str(&response).unwrap())
}

fn describe_binding(binding: &Binding, inputs: &Inputs) -> Value {
    let mut description = match inputs.resources.get(&binding.name) {
        Some(resource @ (Resource::Texture(texture) | Resource::StorageTexture(texture, _))) => json!({
            "kind": "texture",
            "bytes": texture.texels,
            "size": texture.size,
            "format": TexelFormat::from_wgpu(texture.format).unwrap().name,
            "isStorage": matches!(resource, Resource::StorageTexture(..)),
        }),
        Some(Resource::Sampler(sampler)) => {
            json!({ "kind": "sampler", "filter": format!("{:?}", sampler.filter).to_lowercase() })
        }
        _ => {
            let mut bytes = inputs.buffers[&binding.name].clone();
            if binding.register_class() == 'b' {
                bytes.resize(bytes.len().next_multiple_of(16), 0);
            }
            json!({ "kind": "buffer", "bytes": bytes })
        }
    };
    let slot = binding.slot.unwrap();
    description["name"] = json!(binding.name);
    description["group"] = json!(slot.set);
    description["binding"] = json!(slot.binding);
    description
}
