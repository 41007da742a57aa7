//! Argument passing for intrinsics and built-in methods. `hlslc_intrinsics` emits the instructions.

use crate::Lowerer;
use crate::call::{CopyOut, CopyOuts};
use crate::place::{Path, Place, Root, View};
use hlslc_intrinsics::{Category, Direction, Intrinsic, IntrinsicEffects, Invocation, Object};
use hlslc_ir::{Op, Type, Value};
use hlslc_sema::{self as sema, ExprId, Program};
use hlslc_support::{Result, bail, ensure};
use smallvec::SmallVec;

/// Returns the class of the receiver, if `overload` is a method.
pub fn get_receiver(program: &Program, overload: Intrinsic, arguments: &[ExprId]) -> Option<Object> {
    if !overload.is_method() {
        return None;
    }
    program.types.get_object(program.exprs[*arguments.first()?].ty).map(|object| object.class)
}

/// Returns the direction of argument `index`, where a method's receiver is argument 0.
pub fn get_argument_direction(overload: Intrinsic, object: Option<Object>, index: usize) -> Direction {
    index
        .checked_sub(usize::from(object.is_some()))
        .map_or(overload.receiver_direction, |index| overload.get_parameter_direction(object, index))
}

impl Lowerer<'_> {
    /// Lowers an intrinsic call. Returns its value, or a pointer for an overload of [`Category::Memory`].
    #[inline(never)]
    pub(crate) fn lower_intrinsic(
        &mut self,
        overload: Intrinsic,
        arguments: &[ExprId],
        result: sema::Type,
    ) -> Result<Value> {
        if overload.needs_interface() {
            return self.lower_stream_method(arguments);
        }
        if self.payload.is_some() && overload.get_effects().contains(IntrinsicEffects::TERMINATES_SHADER) {
            self.write_back_payload()?;
        }
        let object = get_receiver(self.program, overload, arguments);
        if let Some(class) = object.filter(|object| object.kind == hlslc_intrinsics::ObjectKind::RayQuery)
            && let sema::ExprKind::Index(array, index) = self.program.exprs[arguments[0]].kind
            && !self.options.target.has_ray_query_values
        {
            return self.lower_indexed_query_call(overload, class, [array, index], &arguments[1..], result);
        }
        let mut values = SmallVec::<[Value; 8]>::from_elem(Value::NONE, arguments.len());
        let mut copies = CopyOuts::new();
        let mut outputs = SmallVec::<[usize; 4]>::new();
        let mut deferred_copies = CopyOuts::new();
        let first = usize::from(object.is_some());
        for index in (0..first).chain(self.get_evaluation_order(first..arguments.len())) {
            let argument = arguments[index];
            values[index] = match get_argument_direction(overload, object, index) {
                Direction::In => self.lower_value(argument)?,
                Direction::InOut => self.pass_by_copy(argument, true, &mut copies)?,
                Direction::Reference => self.lower_atomic_destination(argument)?,
                Direction::Address => {
                    let place = self.lower_place(argument)?;
                    place.as_pointer().unwrap_or_else(|| {
                        let value = self.load_place(&place);
                        self.spill_value(value)
                    })
                }
                Direction::Out => {
                    let (to, conversions) = self.lower_out_argument(argument)?;
                    let ty = self.lower_type(self.program.exprs[argument].ty);
                    deferred_copies.push(CopyOut { from: to.clone(), to, conversion: conversions[1] });
                    outputs.push(index);
                    self.builder.make_zero(ty)
                }
            };
        }
        let language = self.options.language;
        let result = self.lower_type(result);
        // `MakeNop` emits no instruction that the final validation could reject.
        if let Some(stage) = self.stage
            && self.builder.module.types.is_hit_object(result)
        {
            let is_available = Op::HitObjectGet.info().stages.contains(stage);
            ensure!(is_available, self.builder.span, "'dx::HitObject' is not available in a {} shader", stage.name());
        }
        let is_raw_buffer = object.is_some_and(|object| object.kind == hlslc_intrinsics::ObjectKind::RawBuffer);
        let row_major = is_raw_buffer && {
            let is_load = result != Type::VOID;
            let ty = if is_load { result } else { self.builder.get_type(values[values.len() - 1]) };
            self.resolve_raw_buffer_orientation(arguments[0], ty, is_load)
        };
        let partitioning = self.partitioning;
        let object = object.map(|object| (object, values[0]));
        let arguments = &mut values[first..];
        let value = hlslc_intrinsics::expand_intrinsic(
            overload,
            &mut self.builder,
            Invocation { object, arguments, result, partitioning, row_major, language },
        )?;
        for (copy, index) in deferred_copies.into_iter().zip(outputs) {
            copies.push(CopyOut { from: self.create_temporary(values[index]), ..copy });
        }
        self.write_back_arguments(copies)?;
        Ok(value)
    }

    /// Lowers a subscript, or a method such as `Get`, to the place of the element.
    #[inline(never)]
    pub(crate) fn lower_intrinsic_place(
        &mut self,
        overload: Intrinsic,
        arguments: &[ExprId],
        ty: sema::Type,
    ) -> Result<Place> {
        match *arguments {
            [patch, index] if overload.needs_interface() => {
                let patch = self.lower_place(patch)?;
                let index = self.lower_index(index)?;
                Ok(self.project_index(patch, index))
            }
            [texture, ref levels @ .., coordinate]
                if overload.category == Category::Texel && self.is_writable(texture) =>
            {
                let handle = self.lower_value(texture)?;
                let dimension =
                    get_receiver(self.program, overload, arguments).and_then(|object| object.get_dimension());
                let sample = match levels.first() {
                    Some(&sample) => self.lower_index(sample)?,
                    None if dimension.is_some_and(|dimension| dimension.is_multisampled()) => self.builder.make_u32(0),
                    None => Value::NONE,
                };
                let coordinate = self.lower_value(coordinate)?;
                let ty = self.lower_type(ty);
                Ok(Place::new(Root::Texel([handle, coordinate, sample], ty), ty))
            }
            _ => {
                let result = self.lower_intrinsic(overload, arguments, ty)?;
                Ok(if overload.category == Category::Memory {
                    self.deref_pointer(result)
                } else {
                    self.create_temporary(result)
                })
            }
        }
    }

    fn is_writable(&self, object: ExprId) -> bool {
        self.program.types.get_object(self.program.exprs[object].ty).is_some_and(|object| object.class.is_writable())
    }

    fn lower_atomic_destination(&mut self, argument: ExprId) -> Result<Value> {
        let mut place = self.lower_place(argument)?;
        if let View::Components(components, ty) = place.view
            && ty.is_scalar()
        {
            place = self.project_scalar(&place, components.get(0));
        }
        let span = self.program.exprs[argument].span;
        ensure!(!matches!(place.view, View::Bits(..)), span, "atomic operation destination cannot be a bit-field");
        if let Root::Texel(operands, ty) = place.root {
            ensure!(
                ty.is_scalar(),
                span,
                "atomic operation requires a texture or typed buffer with a scalar element type, found {}",
                if ty.is_vector() {
                    format!("a vector of {} components", ty.get_width())
                } else {
                    "an aggregate".into()
                }
            );
            let pointer = self.builder.module.types.intern_pointer(ty);
            return Ok(self.builder.emit_op(Op::TexelPointer, pointer, &operands));
        }
        match place.as_pointer() {
            Some(pointer) if !self.is_private(pointer) => Ok(pointer),
            _ => bail!(span, "atomic operation destination must be groupshared memory or a UAV"),
        }
    }

    /// Whether `pointer` addresses thread-private memory.
    pub(crate) fn is_private(&self, pointer: Value) -> bool {
        let root = self.builder.function().find_pointer_root(pointer);
        let is_static = root
            .as_global()
            .is_some_and(|global| self.builder.module.globals[global].storage == hlslc_ir::Storage::Private);
        is_static || self.builder.function().match_op(Op::Local, root).is_some()
    }

    /// Lowers `Append(vertex)` or `RestartStrip()`.
    fn lower_stream_method(&mut self, arguments: &[ExprId]) -> Result<Value> {
        let stream = self.lower_value(arguments[0])?;
        let Some(&outputs) = self.builder.get_constant_index(stream).and_then(|index| self.streams.get(index as usize))
        else {
            bail!(
                self.builder.span,
                "stream-output object must statically resolve to a single geometry shader parameter"
            )
        };
        let Some(&vertex) = arguments.get(1) else {
            return Ok(self.builder.emit_op(Op::EndPrimitive, Type::VOID, &[stream]));
        };
        let value = self.lower_value(vertex)?;
        let value = self.mark_precise_fields(value, self.program.exprs[vertex].ty);
        let place = self.get_node_place(outputs, self.builder.get_type(value), Path::new());
        self.store_place(&place, value)?;
        Ok(self.builder.emit_op(Op::EmitVertex, Type::VOID, &[stream]))
    }
}
