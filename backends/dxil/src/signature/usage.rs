//! Finds the components of signature elements that code reads and writes.

use super::{Element, SignatureKind, Signatures};
use crate::operations::{DxOp, find_dx_calls};
use hlslc_llvm::{Body, Module, Value};

/// A call that reads or writes one component of an element.
pub(super) struct ElementAccess {
    pub side: SignatureKind,
    pub id: usize,
    /// `None` if the row index is dynamic.
    pub row: Option<u32>,
    pub column: u32,
    pub is_store: bool,
}

impl ElementAccess {
    pub fn from_call(module: &Module, dx: DxOp, operands: &[Value]) -> Option<Self> {
        let (side, is_store) = match dx {
            DxOp::LoadInput
            | DxOp::EvalSnapped
            | DxOp::EvalSampleIndex
            | DxOp::EvalCentroid
            | DxOp::AttributeAtVertex => (SignatureKind::Input, false),
            DxOp::LoadOutputControlPoint => (SignatureKind::Output, false),
            DxOp::LoadPatchConstant => (SignatureKind::Patch, false),
            DxOp::StoreOutput | DxOp::StoreVertexOutput => (SignatureKind::Output, true),
            DxOp::StorePatchConstant | DxOp::StorePrimitiveOutput => (SignatureKind::Patch, true),
            _ => return None,
        };
        let [id, row, column] =
            [2, 3, 4].map(|index| module.get_constant_bits(operands[index]).map(|bits| bits as u32));
        Some(Self { side, id: id? as usize, row, column: column?, is_store })
    }

    /// Returns the mask of signature components that this access may read or write.
    pub fn compute_component_mask(&self, element: &Element) -> u128 {
        let Some((top, left)) = element.start else { return 0 };
        let rows = (0..element.rows).filter(|&row| self.row.is_none_or(|only| only == row));
        rows.map(|row| 1 << (((top + row) * 4 + left + self.column) % 128)).fold(0, |all, bit: u128| all | bit)
    }
}

impl Signatures {
    /// Updates the usage masks with the element accesses in `body`.
    pub fn record_uses(&mut self, module: &Module, body: &Body) {
        for (call, dx) in find_dx_calls(module, body) {
            let Some(access) = ElementAccess::from_call(module, dx, body.operands(call)) else { continue };
            // A load from an output does not mark the output as written.
            if let Some(element) = self.elements[access.side as usize].get_mut(access.id)
                && (access.is_store || access.side != SignatureKind::Output)
            {
                element.usage_mask |= 1 << access.column;
                element.dynamic_index_mask |= u8::from(access.row.is_none()) << access.column;
            }
        }
    }
}
