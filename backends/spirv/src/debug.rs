//! Debug information: source text and lines, in core SPIR-V or in `NonSemantic.Shader.DebugInfo.100`.

use crate::binary::{Id, MAX_STRING_BYTES, Words, encode_string};
use crate::code::FunctionContext;
use crate::features::Extension;
use crate::formats::format_type_name;
use crate::module_writer::{ModuleWriter, get_component_type};
use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{CallId, GlobalId, Inst, Op, Scalar, Type, TypeKind};
use hlslc_support::{Map, Result, Span, Symbol};
use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as Info, Op as Spv, SourceLanguage};

pub const DEBUG_INFO_SET: &str = "NonSemantic.Shader.DebugInfo.100";

// Flag and enumeration values of the extended instruction set.
const PUBLIC: u32 = 3;
const LOCAL: u32 = 4;
const DEFINITION: u32 = 8;
const STRUCTURE: u32 = 1;
const VERSION: u32 = 100;
const DWARF_VERSION: u32 = 4;

#[derive(Default)]
pub struct DebugState {
    /// The `OpString` or `DebugSource` of each file, by file name.
    files: Map<String, Id>,
    types: Map<(Type, LayoutRule), Id>,
    unit: Id,
    /// The callee's `DebugFunction` and the `DebugInlinedAt` of each call.
    calls: Map<CallId, [Id; 2]>,
    /// The `DebugFunction` of the function being emitted.
    function: Id,
    /// The file and the line that apply to the next instruction, and its scope.
    line: (Id, u32),
    scope: Option<CallId>,
}

impl DebugState {
    /// Clears the current line and scope, which do not extend past the end of a block.
    pub fn reset_location(&mut self) {
        (self.line, self.scope) = ((0, 0), None);
    }
}

/// Splits `text` into chunks that each fit in one instruction.
fn split_text(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end =
            (0..=text.len().min(MAX_STRING_BYTES)).rfind(|&end| text.is_char_boundary(end)).filter(|&end| end > 0)?;
        let chunk;
        (chunk, text) = text.split_at(end);
        Some(chunk)
    })
}

impl ModuleWriter<'_> {
    pub fn emit_debug_sources(&mut self) -> Result<()> {
        let debug_options = self.options.debug;
        let language = [SourceLanguage::HLSL as u32, 600 + 10 * u32::from(self.module.model.0)];
        if debug_options.vulkan {
            self.require_extension(Extension::NonSemantic)?;
        }
        let mut main_file = None;
        // Skip pseudo-files, such as the file that contains the `-D` definitions.
        for file in self.sources.files.values().iter().filter(|file| debug_options.file && !file.name.starts_with('<'))
        {
            if !self.debug.files.contains_key(&*file.name) {
                let id = self.emit_debug_file(
                    &file.name,
                    if debug_options.source { file.text.original() } else { "" },
                    language,
                );
                main_file.get_or_insert(id);
            }
        }
        if main_file.is_none() || debug_options.vulkan {
            self.binary.sources.push(Spv::Source, &language);
        }
        if debug_options.vulkan {
            let source = main_file.unwrap_or_else(|| self.get_debug_file(""));
            let operands = [
                self.get_u32_constant(VERSION),
                self.get_u32_constant(DWARF_VERSION),
                source,
                self.get_u32_constant(language[0]),
            ];
            self.debug.unit = self.declare_debug_info(Info::DebugCompilationUnit, &operands);
        } else if debug_options.tool && self.is_version_at_least(1) {
            let tool = format!("hlslc {} {}", env!("CARGO_PKG_VERSION"), self.options.command_line);
            for chunk in split_text(tool.trim_end()) {
                self.binary.processes.push(Spv::ModuleProcessed, &encode_string(chunk));
            }
        }
        Ok(())
    }

    fn emit_debug_file(&mut self, name: &str, contents: &str, language: [u32; 2]) -> Id {
        let mut id = self.binary.intern_string(name);
        let mut chunks = split_text(contents);
        if self.options.debug.vulkan {
            let operands: Words =
                [id].into_iter().chain(chunks.next().map(|chunk| self.binary.intern_string(chunk))).collect();
            id = self.declare_debug_info(Info::DebugSource, &operands);
            for chunk in chunks {
                // Bypass interning, because identical chunks must not be deduplicated.
                let operands = [
                    self.get_numeric_type_id(Type::VOID),
                    self.binary.allocate_id(),
                    self.binary.import_instruction_set(DEBUG_INFO_SET),
                    Info::DebugSourceContinued as u32,
                ];
                let chunk = self.binary.intern_string(chunk);
                self.binary.globals.push_parts(Spv::ExtInst, &operands, &[chunk]);
            }
        } else {
            let first = chunks.next().map(encode_string).unwrap_or_default();
            self.binary.sources.push_parts(Spv::Source, &[language[0], language[1], id], &first);
            chunks.for_each(|chunk| self.binary.sources.push(Spv::SourceContinued, &encode_string(chunk)));
        }
        self.debug.files.insert(name.into(), id);
        id
    }

    /// Returns the ID of the file `name`, which may come from `#line` and have no source text.
    fn get_debug_file(&mut self, name: &str) -> Id {
        match self.debug.files.get(name) {
            Some(&id) => id,
            None if self.options.debug.vulkan => self.emit_debug_file(name, "", [0; 2]),
            None => self.binary.intern_string(name),
        }
    }

    fn declare_debug_info(&mut self, op: Info, operands: &[Id]) -> Id {
        let void = self.get_numeric_type_id(Type::VOID);
        let head = [self.binary.import_instruction_set(DEBUG_INFO_SET), op as u32];
        self.binary.intern_constant(Spv::ExtInst, void, &[&head, operands].concat())
    }

    /// Returns the IDs of the file, line and column of `span`.
    fn get_debug_location(&mut self, span: Span) -> [Id; 3] {
        let (name, line, column) = self
            .sources
            .resolve_position(span)
            .map_or(("", 0, 0), |position| (position.name, position.line, position.column));
        [self.get_debug_file(name), self.get_u32_constant(line), self.get_u32_constant(column)]
    }

    fn declare_debug_function(&mut self, name: Symbol, span: Span) -> Id {
        let name = self.binary.intern_string(self.resolve_symbol(name));
        let flags = self.get_u32_constant(PUBLIC);
        let void = self.get_numeric_type_id(Type::VOID);
        let ty = self.declare_debug_info(Info::DebugTypeFunction, &[flags, void]);
        let [file, line, column] = self.get_debug_location(span);
        self.declare_debug_info(
            Info::DebugFunction,
            &[name, ty, file, line, column, self.debug.unit, name, flags, line],
        )
    }

    /// Returns the `DebugScope` operands for the call `id`: the function and, if it is inlined, its call site.
    fn get_debug_scope(&mut self, id: CallId) -> Words {
        let Some(call) = self.module.get_source_call(id) else { return Words::from_slice(&[self.debug.function]) };
        if !self.debug.calls.contains_key(&id) {
            let [_, line, _] = self.get_debug_location(call.call_site.span);
            let callee = self.module.source_functions[call.function as usize];
            let operands: Words = [line].into_iter().chain(self.get_debug_scope(call.call_site.call)).collect();
            let scope = [
                self.declare_debug_function(callee.name, callee.span),
                self.declare_debug_info(Info::DebugInlinedAt, &operands),
            ];
            self.debug.calls.insert(id, scope);
        }
        Words::from_slice(&self.debug.calls[&id])
    }

    fn get_debug_type(&mut self, ty: Type, rule: LayoutRule) -> Id {
        if let Some(&id) = self.debug.types.get(&(ty, rule)) {
            return id;
        }
        let types = &self.module.types;
        let id = match types.get_kind(ty) {
            TypeKind::Scalar(scalar) => {
                let encoding = match scalar {
                    Scalar::Bool => 2,
                    _ if scalar.is_float() => 3,
                    _ if scalar.is_signed() => 4,
                    _ => 6,
                };
                let name = self.binary.intern_string(&format_type_name(self.module, ty));
                let operands = [
                    name,
                    self.get_u32_constant(scalar.get_bit_width()),
                    self.get_u32_constant(encoding),
                    self.get_u32_constant(0),
                ];
                self.declare_debug_info(Info::DebugTypeBasic, &operands)
            }
            TypeKind::Matrix(_, rows, columns) if rows == 1 || columns == 1 => {
                self.get_debug_type(ty.with_width(rows * columns), rule)
            }
            TypeKind::Vector(_, count) | TypeKind::Matrix(_, count, _) | TypeKind::Array(_, count) => {
                let mut operands = Words::from_slice(&[
                    self.get_debug_type(types.get_element_type(ty, 0), rule),
                    self.get_u32_constant(count),
                ]);
                let is_matrix = ty.is_matrix() && get_component_type(ty).is_float();
                if is_matrix {
                    operands.push(self.get_splat_constant(Type::BOOL, 1));
                }
                let op = if is_matrix { Info::DebugTypeMatrix } else { Info::DebugTypeArray };
                self.declare_debug_info(if ty.is_vector() { Info::DebugTypeVector } else { op }, &operands)
            }
            _ => self.declare_debug_composite(ty, rule),
        };
        self.debug.types.insert((ty, rule), id);
        id
    }

    /// Declares the debug type of a struct. An object is described as a struct without members.
    fn declare_debug_composite(&mut self, ty: Type, rule: LayoutRule) -> Id {
        let types = &self.module.types;
        let flags = self.get_u32_constant(PUBLIC);
        let definition = types.as_struct(ty);
        let name = types
            .as_object(ty)
            .map_or_else(|| format_type_name(self.module, ty), |object| format!("@{:?}", object.kind));
        let name = self.binary.intern_string(&name);
        let [file, line, column] = self.get_debug_location(definition.map_or(self.span, |definition| definition.span));
        let bits = self.types.get_layouts(rule).get_layout(types, ty, false).size.saturating_mul(8);
        let mut operands = vec![
            name,
            self.get_u32_constant(STRUCTURE),
            file,
            line,
            column,
            self.debug.unit,
            name,
            self.get_u32_constant(bits),
            flags,
        ];
        for (index, member) in definition.iter().flat_map(|definition| definition.members.iter().enumerate()) {
            let layouts = self.types.get_layouts(rule);
            let bytes = [
                layouts.get_member_offsets(types, ty)[index],
                layouts.get_layout(types, member.ty, member.row_major).size,
            ];
            let [offset, size] = bytes.map(|bytes| self.get_u32_constant(bytes.saturating_mul(8)));
            let name = self.binary.intern_string(self.resolve_symbol(member.name));
            let ty = self.get_debug_type(member.ty, rule);
            let [file, line, column] = self.get_debug_location(member.span);
            operands.push(
                self.declare_debug_info(Info::DebugTypeMember, &[name, ty, file, line, column, offset, size, flags]),
            );
        }
        self.declare_debug_info(Info::DebugTypeComposite, &operands)
    }

    pub fn emit_debug_global(&mut self, variable: Id, id: GlobalId) {
        if !self.options.debug.vulkan {
            return;
        }
        let types = &self.module.types;
        let global = &self.module.globals[id];
        let ty = match types.as_object(global.ty) {
            Some(object) if object.kind == hlslc_ir::ObjectKind::ConstantBuffer => {
                self.get_debug_type(object.element, self.options.get_layout_rule(types, global))
            }
            _ => self.get_debug_type(global.ty, LayoutRule::Structured),
        };
        let name = self.binary.intern_string(self.resolve_symbol(global.name));
        let [file, line, column] = self.get_debug_location(global.span);
        let operands =
            [name, ty, file, line, column, self.debug.unit, name, variable, self.get_u32_constant(DEFINITION)];
        self.declare_debug_info(Info::DebugGlobalVariable, &operands);
    }
}

impl FunctionContext<'_, '_> {
    fn emit_debug_instruction(&mut self, op: Info, operands: &[Id]) {
        let head = [self.writer.binary.import_instruction_set(DEBUG_INFO_SET), op as u32];
        let void = self.writer.get_numeric_type_id(Type::VOID);
        self.emit_op_with_type_id(Spv::ExtInst, void, &[&head, operands].concat());
    }

    pub fn emit_debug_function(&mut self) {
        self.writer.debug.reset_location();
        if !self.options.debug.vulkan {
            return;
        }
        let signature = &self.function.signature;
        let (name, span) =
            self.writer.entry_point.map_or((signature.name, signature.span), |entry| (entry.name, entry.span));
        self.writer.debug.function = self.writer.declare_debug_function(name, span);
        self.emit_debug_instruction(Info::DebugFunctionDefinition, &[self.writer.debug.function, self.id]);
        if self.writer.entry_point.is_some() {
            let compiler = self.writer.binary.intern_string(concat!("hlslc ", env!("CARGO_PKG_VERSION")));
            let arguments =
                self.writer.binary.intern_string(split_text(&self.options.command_line).next().unwrap_or_default());
            self.writer.declare_debug_info(
                Info::DebugEntryPoint,
                &[self.writer.debug.function, self.writer.debug.unit, compiler, arguments],
            );
        }
    }

    fn enter_scope(&mut self, call: CallId) {
        if self.writer.debug.scope.replace(call) != Some(call) {
            let scope = self.writer.get_debug_scope(call);
            self.emit_debug_instruction(Info::DebugScope, &scope);
        }
    }

    /// Emits the source location and scope of `inst`, if they differ from the current location and scope.
    pub fn emit_debug_location(&mut self, inst: &Inst) {
        let is_marker = matches!(inst.op, Op::Else | Op::Case | Op::Continuing | Op::End | Op::Phi | Op::Parameter);
        if is_marker || !self.is_in_block() {
            return;
        }
        let Some(position) = self.writer.sources.resolve_position(inst.span) else { return };
        let file = self.writer.get_debug_file(position.name);
        if self.options.debug.vulkan {
            self.enter_scope(inst.call);
        }
        if std::mem::replace(&mut self.writer.debug.line, (file, position.line)) == (file, position.line) {
            return;
        }
        if self.options.debug.vulkan {
            let line = self.writer.get_u32_constant(position.line);
            let column = self.writer.get_u32_constant(position.column);
            self.emit_debug_instruction(Info::DebugLine, &[file, line, line, column, column]);
        } else {
            self.emit_void_op(Spv::Line, &[file, position.line, position.column]);
        }
    }

    /// Emits a `DebugValue` that assigns `id` to the source `variable`, or a `DebugDeclare` with `id` as its address.
    pub fn emit_debug_variable(&mut self, op: Info, variable: usize, id: Id) {
        let Some(variable) = self.module.source_variables.get(variable) else { return };
        let call = self.function.insts[self.inst_index].call;
        let scope = self.writer.get_debug_scope(call)[0];
        let ty = self.writer.get_debug_type(variable.ty, LayoutRule::Structured);
        let name = self.writer.binary.intern_string(self.writer.resolve_symbol(variable.name));
        let [file, line, column] = self.writer.get_debug_location(variable.span);
        let mut operands =
            Words::from_slice(&[name, ty, file, line, column, scope, self.writer.get_u32_constant(LOCAL)]);
        operands.extend(variable.parameter.map(|parameter_index| self.writer.get_u32_constant(parameter_index + 1)));
        let operands = [
            self.writer.declare_debug_info(Info::DebugLocalVariable, &operands),
            id,
            self.writer.declare_debug_info(Info::DebugExpression, &[]),
        ];
        self.enter_scope(call);
        self.emit_debug_instruction(op, &operands);
    }
}
