//! `ID3D12LibraryReflection` and `ID3D12FunctionReflection`, from a library's runtime data.

use std::ffi::{CString, c_char, c_void};
use std::ptr::null;

use hlslc_container::read_word;
use hlslc_container::runtime_data::{RuntimeData, Table};

use super::resources::{
    HasResources, Resource, Resources, get_constant_buffer_by_index, get_constant_buffer_by_name,
    get_resource_binding_desc, get_resource_binding_desc_by_name, get_variable_by_name,
};
use super::vtables::{FunctionVtable, LibraryVtable, Parameter, ParameterVtable};
use super::{Child, Description, get_desc};
use crate::com::{Bool, Class, E_FAIL, Guid, Implementation, Out, Status, This, UnknownVtable, run_method};

const REFLECTION: Guid = Guid::new(0x8e349d19_54db_4a56_9dc9_119d87bdb804);

/// The bits of a function's feature flags that the API does not report as requirements.
const OPTIONAL_FEATURES: u64 = 0xFF << 40 | 2;

pub struct Library {
    creator: CString,
    /// Sorted by name.
    functions: Vec<Child<Function>>,
}

pub struct Function {
    name: CString,
    version: u32,
    requirements: u64,
    resources: Resources,
}

impl Library {
    pub fn from_runtime_data(data: &[u8], version: u32, creator: CString, all_resources: Resources) -> Option<Self> {
        let data = RuntimeData(data);
        let records = data.get_records(Table::Resources);
        let function = |row: &[u8]| {
            let [name, list, kind, low, high] = [0, 8, 16, 28, 32].map(|offset| read_word(row, offset));
            let used =
                data.get_array(list?).unwrap_or_default().into_iter().filter_map(|index| records.get(index as usize));
            let used: Vec<_> = used.map(|record| (read_word(record, 0), read_word(record, 8))).collect();
            let is_used =
                |resource: &&std::sync::Arc<Resource>| used.contains(&(Some(resource.class), Some(resource.get_id())));
            Some(Function {
                name: data.get_string(name?)?.into(),
                version: kind? << 16 | version & 0xFFFF,
                requirements: (u64::from(high?) << 32 | u64::from(low?)) & !OPTIONAL_FEATURES,
                resources: Resources::new(all_resources.bindings.iter().filter(is_used).cloned().collect()),
            })
        };
        let mut functions = data.get_records(Table::Functions).into_iter().map(function).collect::<Option<Vec<_>>>()?;
        functions.sort_by(|a, b| a.name.cmp(&b.name));
        Some(Self { creator, functions: functions.into_iter().map(Child::new).collect() })
    }
}

impl Class for Library {
    const INTERFACES: &[Implementation<Self>] = &[Implementation::new(
        &[REFLECTION],
        &LibraryVtable { base: UnknownVtable::METHODS, get_desc: get_library_desc, get_function_by_index },
    )];
}

/// A `D3D12_LIBRARY_DESC`: creator, flags and function count.
#[repr(C)]
pub struct LibraryDescription(*const c_char, u32, u32);

extern "system-unwind" fn get_library_desc(this: This<Library>, out: Out<LibraryDescription>) -> Status {
    run_method(|| out.write_value(LibraryDescription(this.creator.as_ptr(), 0, this.functions.len() as u32)))
}

extern "system-unwind" fn get_function_by_index(this: This<Library>, index: i32) -> *const Child<Function> {
    Child::unwrap_or_sentinel(this.functions.get(index as usize))
}

/// A `D3D12_FUNCTION_DESC`. DXIL records no statistics or parameters for it.
#[repr(C)]
pub struct FunctionDescription {
    version: u32,
    creator: *const c_char,
    flags: u32,
    counts: [u32; 2],
    statistics: [u32; 22],
    requirements: u64,
    name: *const c_char,
    parameter_count: i32,
    /// `HasReturn`, `Has10Level9VertexShader` and `Has10Level9PixelShader`.
    properties: [Bool; 3],
}

const _: () = assert!(size_of::<FunctionDescription>() == if cfg!(windows) { 152 } else { 144 });

type Receiver<'a> = &'a Child<Function>;

impl Description for Function {
    type Raw = FunctionDescription;
    type Vtable = FunctionVtable<&'static Child<Self>>;
    const VTABLE: &Self::Vtable = &FunctionVtable {
        get_desc,
        get_constant_buffer_by_index,
        get_constant_buffer_by_name,
        get_resource_binding_desc,
        get_variable_by_name,
        get_resource_binding_desc_by_name,
        get_function_parameter,
    };

    fn to_raw(&self) -> FunctionDescription {
        FunctionDescription {
            version: self.version,
            creator: null(),
            flags: 0,
            counts: self.resources.get_counts(),
            statistics: [0; 22],
            requirements: self.requirements,
            name: self.name.as_ptr(),
            parameter_count: 0,
            properties: [0; 3],
        }
    }
}

impl HasResources for Child<Function> {
    fn get_resources(&self) -> Option<&Resources> {
        self.value.as_ref().map(|function| &function.resources)
    }
}

/// Returns an `ID3D12FunctionParameterReflection` whose only method returns `E_FAIL`, as in DXC.
extern "system-unwind" fn get_function_parameter(_: Receiver, _index: i32) -> &'static Parameter {
    extern "system-unwind" fn get_parameter_desc(_: *const c_void, _out: *mut c_void) -> Status {
        E_FAIL
    }
    const PARAMETER: Parameter = &ParameterVtable { get_desc: get_parameter_desc };
    &PARAMETER
}
