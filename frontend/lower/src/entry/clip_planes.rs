//! `[clipplanes]`: a vertex shader's clip distances, computed from its position.

use crate::Lowerer;
use crate::place::{Place, Root};
use hlslc_ir::{GlobalId, Op, Scalar, SignaturePoint, Storage, SystemValue, Type, Value, Varying};
use hlslc_sema::{Argument, Attribute};
use hlslc_support::{Result, bail, ensure};

impl Lowerer<'_> {
    /// Emits a clip distance for each of `planes`, if `value`, which was stored to `output`, contains the position.
    pub(super) fn emit_clip_distances(
        &mut self,
        planes: &Attribute,
        output: Place,
        value: Value,
        interface: &mut Vec<GlobalId>,
    ) -> Result<()> {
        let Some(position) = self.find_position(output, value) else { return Ok(()) };
        let span = planes.span;
        let position = self.builder.emit_convert(position, Scalar::F32);
        let has_distances = interface.iter().any(|&global| self.is_system_value(global, SystemValue::ClipDistance));
        ensure!(!has_distances, span, "'clipplanes' cannot be combined with an 'SV_ClipDistance' output");
        for (index, &argument) in planes.arguments.iter().enumerate() {
            let plane = match argument {
                Argument::Global(global) => self.get_global_place(global)?,
                Argument::Value(expr) => self.lower_place(expr)?,
                _ => bail!(
                    span,
                    "'clipplanes' argument must be a 'float4' variable, but argument {} is not a variable",
                    index + 1
                ),
            };
            ensure!(
                plane.get_view_type() == self.builder.get_type(position),
                span,
                "'clipplanes' argument must be a 'float4' variable, but argument {} has a different type",
                index + 1
            );
            let plane = self.load_place(&plane);
            let distance = self.builder.emit_op(Op::Dot, Type::F32, &[position, plane]);
            let name = SystemValue::ClipDistance.name();
            let spelling = self.intern_name(&format!("{name}{index}"));
            let name = self.intern_name(name);
            let varying = Varying::new(SignaturePoint::VertexOut, name, Some(SystemValue::ClipDistance));
            let global = self.create_global(spelling, span, Storage::Output, Type::F32);
            self.builder.module.globals[global].varying =
                Some(Varying { spelling, indices: vec![index as u32], ..varying });
            interface.push(global);
            self.builder.emit_store(Value::from_global(global), distance);
        }
        Ok(())
    }

    pub(super) fn is_system_value(&self, global: GlobalId, value: SystemValue) -> bool {
        self.builder.module.globals[global].varying.as_ref().is_some_and(|varying| varying.system_value == Some(value))
    }

    fn find_position(&mut self, output: Place, value: Value) -> Option<Value> {
        match output.root {
            Root::Pointer(pointer) => {
                self.is_system_value(pointer.as_global()?, SystemValue::Position).then_some(value)
            }
            _ => (0..self.builder.module.types.get_element_count(output.ty)).find_map(|index| {
                let element = self.project_constant_index(output.clone(), index);
                let value = self.builder.emit_extract(value, index);
                self.find_position(element, value)
            }),
        }
    }
}
