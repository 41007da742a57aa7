//! Payload access qualifiers: which stages may read and write each field of a `[raypayload]` struct.

use super::EntryChecker;
use crate::{AttributeKind, Program, Record, Type, Variable};
use hlslc_support::{Result, ensure};

impl Program {
    pub fn is_ray_payload(&self, record: &Record) -> bool {
        self.annotations[record.annotations].find_attribute(AttributeKind::RayPayload).is_some()
    }
}

impl EntryChecker<'_> {
    fn get_payload_record(&self, ty: Type) -> Option<&Record> {
        self.program
            .types
            .get_record(ty)
            .map(|id| &self.program.records[id])
            .filter(|record| self.program.is_ray_payload(record))
    }

    /// When payload qualifiers are enabled, the driver preserves only qualified fields, so every field of `payload`
    /// must be qualified.
    pub(super) fn check_payload(&self, payload: &Variable) -> Result<()> {
        if !self.options.payload_qualifiers {
            return Ok(());
        }
        let record = self.get_payload_record(payload.ty);
        ensure!(
            record.is_some(),
            payload.span,
            "payload type requires the '[raypayload]' attribute, or compile with -disable-payload-qualifiers (type '{}')",
            self.program.format_type(payload.ty, self.names)
        );
        for field in record.into_iter().flat_map(|record| &record.fields).filter(|field| !field.is_base) {
            let name = self.get_name(field.variable.name);
            let span = field.variable.span;
            let has_qualifiers = self.get_annotations(&field.variable).payload_access.is_some();
            match self.get_payload_record(field.variable.ty) {
                Some(_) => ensure!(
                    !has_qualifiers,
                    span,
                    "field '{name}' has a '[raypayload]' type and cannot have payload access qualifiers"
                ),
                None => ensure!(
                    has_qualifiers,
                    span,
                    "payload field '{name}' requires 'read' and 'write' access qualifiers"
                ),
            }
        }
        Ok(())
    }
}
