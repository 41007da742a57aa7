//! The headers that users include as `<vk/…>`.

/// Returns the contents of the built-in header with the `#include` path `path`.
pub fn find_builtin_header(path: &str) -> Option<&'static str> {
    match path {
        "vk/spirv.h" => Some(include_str!("../include/vk/spirv.h")),
        "vk/opcode_selector.h" => Some(include_str!("../include/vk/opcode_selector.h")),
        "vk/khr/cooperative_matrix.h" => Some(include_str!("../include/vk/khr/cooperative_matrix.h")),
        _ => None,
    }
}
