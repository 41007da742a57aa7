//! `IDxcResult` and `IDxcOperationResult`.

use crate::blob::Blob;
use crate::com::{
    BoolResult, Class, E_FAIL, E_INVALIDARG, Guid, Implementation, Interface, InterfaceOut, Out, S_OK, Status, This,
    UnknownVtable, run_method,
};
use crate::vtables::{OperationResultVtable, ResultVtable};

const OPERATION_RESULT: Guid = Guid::new(0xcedb484a_d4e9_445a_b991_ca21ca157dc2);
const RESULT: Guid = Guid::new(0x58346cda_dde7_4497_9461_6f87af5e0659);

/// A `DXC_OUT_KIND`.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    Object = 1,
    Errors = 2,
    Pdb = 3,
    ShaderHash = 4,
    Disassembly = 5,
    Hlsl = 6,
    Text = 7,
    Reflection = 8,
    RootSignature = 9,
    Remarks = 11,
    TimeReport = 12,
}

pub struct ResultOutput {
    kind: OutputKind,
    pub blob: Blob,
    /// The file name that the command line would write this output to.
    pub name: Option<String>,
}

pub struct OperationResult {
    status: Status,
    primary: OutputKind,
    outputs: Vec<ResultOutput>,
}

impl OperationResult {
    /// Creates a successful result with an empty error output.
    pub fn from_output(primary: OutputKind, blob: Blob) -> Self {
        let mut result = Self { status: S_OK, primary, outputs: Vec::new() };
        result.set_output(primary, blob, None);
        result.set_output(OutputKind::Errors, Blob::from_text(""), None);
        result
    }

    /// Creates a failed result. As in DXC, it still has an object output, which is empty.
    pub fn from_errors(errors: &str) -> Self {
        let mut result = Self { status: E_FAIL, ..Self::from_output(OutputKind::Object, Blob::new([], 0)) };
        result.set_output(OutputKind::Errors, Blob::from_text(errors), None);
        result
    }

    /// Adds or replaces the output of `kind`.
    pub fn set_output(&mut self, kind: OutputKind, blob: Blob, name: Option<String>) {
        let output = ResultOutput { kind, blob, name };
        match self.outputs.iter_mut().find(|output| output.kind == kind) {
            Some(previous) => *previous = output,
            None => self.outputs.push(output),
        }
    }

    pub fn find_output(&self, kind: u32) -> Option<&ResultOutput> {
        self.outputs.iter().find(|item| item.kind as u32 == kind)
    }

    fn get_output_blob(&self, kind: OutputKind) -> Option<Interface> {
        self.find_output(kind as u32).map(|item| item.blob.clone().into_interface())
    }
}

impl Class for OperationResult {
    const INTERFACES: &[Implementation<Self>] = &[Implementation::new(
        &[OPERATION_RESULT, RESULT],
        &ResultVtable {
            base: OperationResultVtable { base: UnknownVtable::METHODS, get_status, get_result, get_error_buffer },
            has_output,
            get_output,
            get_num_outputs,
            get_output_by_index,
            get_primary_output,
        },
    )];
}

extern "system-unwind" fn get_status(this: This<OperationResult>, out: Out<Status>) -> Status {
    run_method(|| out.write_value(this.status))
}

extern "system-unwind" fn get_result(this: This<OperationResult>, out: InterfaceOut) -> Status {
    run_method(|| out.write_value(this.get_output_blob(this.primary)))
}

extern "system-unwind" fn get_error_buffer(this: This<OperationResult>, out: InterfaceOut) -> Status {
    run_method(|| out.write_value(this.get_output_blob(OutputKind::Errors)))
}

extern "system-unwind" fn has_output(this: This<OperationResult>, kind: u32) -> BoolResult {
    this.find_output(kind).is_some().into()
}

extern "system-unwind" fn get_output(
    this: This<OperationResult>,
    kind: u32,
    id: Option<&Guid>,
    out: InterfaceOut,
    name: InterfaceOut,
) -> Status {
    run_method(|| {
        name.write_optional(None);
        out.write_value(None)?;
        let item = this.find_output(kind).ok_or(E_INVALIDARG)?;
        out.write_interface(item.blob.clone().into_interface().query_interface(id)?)?;
        name.write_optional(item.name.as_deref().map(|name| Blob::from_wide_text(name).into_interface()));
        Ok(())
    })
}

extern "system-unwind" fn get_num_outputs(this: This<OperationResult>) -> u32 {
    this.outputs.len() as u32
}

extern "system-unwind" fn get_output_by_index(this: This<OperationResult>, index: u32) -> u32 {
    this.outputs.get(index as usize).map_or(0, |item| item.kind as u32)
}

extern "system-unwind" fn get_primary_output(this: This<OperationResult>) -> u32 {
    this.primary as u32
}
