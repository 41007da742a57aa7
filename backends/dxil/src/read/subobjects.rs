//! Reads a library's subobjects, which only its `RDAT` part stores.

use super::{ReadError, Result};
use crate::module::{Subobject, SubobjectKind};
use hlslc_container::runtime_data::{RuntimeData, Table};
use hlslc_container::{Container, read_word};

pub fn read_subobjects(container: &Container) -> Result<Vec<Subobject>> {
    let data = RuntimeData(container.get_part(*b"RDAT").unwrap_or_default());
    let subobjects = data.get_records(Table::Subobjects).into_iter().enumerate().map(|(index, record)| {
        read_subobject(data, record)
            .ok_or_else(|| ReadError::InvalidValue("subobject record", format!("index {index}")))
    });
    subobjects.collect()
}

fn read_subobject(data: RuntimeData, record: &[u8]) -> Option<Subobject> {
    let get_word = |index: usize| read_word(record, 4 * index);
    let decode_name = |offset| Some(data.get_string(offset)?.to_str().ok()?.to_owned());
    let get_name = |index| decode_name(get_word(index)?);
    let kind = match get_word(0)? {
        0 => SubobjectKind::StateObjectConfig { flags: get_word(2)? },
        code @ (1 | 2) => SubobjectKind::RootSignature {
            bytes: data.get_bytes(get_word(2)?, get_word(3)?)?.to_vec(),
            is_local: code == 2,
        },
        8 => SubobjectKind::Association {
            subobject: get_name(2)?,
            exports: data
                .get_array(get_word(3)?)
                .unwrap_or_default()
                .into_iter()
                .map(decode_name)
                .collect::<Option<_>>()?,
        },
        9 => SubobjectKind::ShaderConfig { payload_bytes: get_word(2)?, attribute_bytes: get_word(3)? },
        10 => SubobjectKind::PipelineConfig { recursion_depth: get_word(2)?, flags: None },
        11 => SubobjectKind::HitGroup {
            any_hit: get_name(3)?,
            closest_hit: get_name(4)?,
            intersection: if get_word(2)? == 0 { None } else { Some(get_name(5)?) },
        },
        12 => SubobjectKind::PipelineConfig { recursion_depth: get_word(2)?, flags: Some(get_word(3)?) },
        _ => return None,
    };
    Some(Subobject { name: get_name(1)?, kind })
}
