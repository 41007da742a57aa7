//! Reads the bitcode block of a function body.

use super::stream::{BlockScope, Entry};
use super::{ErrorKind, Reader, Result, get_entry, require};
use crate::bitcode::block;
use crate::{Block, Body, FunctionId, Location, Metadata, MetadataId, TypeId, Types, Value, ValueKind};
use hlslc_support::limits;

pub(super) struct FunctionReader<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub body: Body,
    pub result_type: TypeId,
    block_count: u32,
    /// The number of blocks that have their terminator.
    terminated_count: u32,
    /// The instruction of each record, which attachments refer to by index.
    instructions: Vec<Value>,
    /// The number and expected type of each value that is used before its definition.
    forward_references: Vec<(u64, TypeId)>,
    /// The function-local metadata: each node and the number of the value that it wraps.
    local_metadata: Vec<(MetadataId, u64)>,
}

impl Reader<'_> {
    pub(super) fn read_function(&mut self, function: FunctionId, mut scope: BlockScope) -> Result<()> {
        let module_value_count = self.values.len();
        let declaration = &self.module.functions[function];
        let body = Body::new(self.module.types.get_member_types(declaration.ty), 0);
        self.values.extend((0..body.parameters.len()).map(Value::from_argument_index));
        let mut this = FunctionReader {
            result_type: declaration.result,
            reader: self,
            body,
            block_count: 0,
            terminated_count: 0,
            instructions: Vec::new(),
            forward_references: Vec::new(),
            local_metadata: Vec::new(),
        };
        let mut operands = Vec::new();
        while let Some(entry) = this.reader.stream.read_entry(&mut scope, &mut operands)? {
            match entry {
                Entry::Record(code) => this.read_record(code, &operands)?,
                Entry::Block(nested) => this.read_block(nested)?,
            }
        }
        let body = this.finish_body()?;
        self.module.define_function(function, body);
        self.values.truncate(module_value_count);
        Ok(())
    }
}

impl FunctionReader<'_, '_> {
    fn read_block(&mut self, scope: BlockScope) -> Result<()> {
        match scope.id() {
            block::CONSTANTS => self.reader.read_constants(scope),
            block::METADATA => self.reader.read_records(scope, |reader, code, operands| {
                let (2, &[_, number]) = (code, operands) else { return Err(ErrorKind::Malformed("local metadata")) };
                // `finish_body` sets the wrapped value.
                let node = reader.module.metadata.add(Metadata::Value(Value::from_argument_index(0)));
                self.local_metadata.push((node, number));
                Ok(())
            }),
            block::ATTACHMENTS => self.reader.read_records(scope, |reader, _, operands| {
                // A record with an even operand count applies to the function.
                if operands.len() % 2 == 1 {
                    let instruction = get_entry(&self.instructions, operands[0], "instruction index")?;
                    for &[kind, node] in operands[1..].as_chunks().0 {
                        if let Some(&kind) = reader.attachment_kinds.get(&kind) {
                            self.body.attach_metadata(instruction, kind, reader.get_node(node)?);
                        }
                    }
                }
                Ok(())
            }),
            _ => {
                self.reader.stream.skip_block(scope);
                Ok(())
            }
        }
    }

    fn read_record(&mut self, code: u64, operands: &[u64]) -> Result<()> {
        const DECLARE_BLOCKS: u64 = 1;
        const DEBUG_LOC_AGAIN: u64 = 33;
        const DEBUG_LOC: u64 = 35;
        match (code, operands) {
            (DECLARE_BLOCKS, &[count]) => {
                require(self.block_count == 0 && count <= limits::MAX_INSTRUCTIONS as u64, "block count")?;
                self.block_count = count as u32;
                Ok(())
            }
            (DEBUG_LOC, &[line, column, scope, inlined_at]) => {
                let scope = self.reader.get_node(scope.wrapping_sub(1))?;
                let inlined_at = inlined_at.checked_sub(1).map(|number| self.reader.get_node(number)).transpose()?;
                let locations = &mut self.reader.module.locations;
                // Instructions without a location have index 0.
                locations.resize(locations.len().max(1), None);
                locations.push(Some(Location { line: line as u32, column: column as u32, scope, inlined_at }));
                self.apply_last_location()
            }
            (DEBUG_LOC_AGAIN, _) => self.apply_last_location(),
            _ => {
                require(self.terminated_count < self.block_count, "block count")?;
                let instruction = self.read_instruction(code, operands)?;
                self.instructions.push(instruction);
                if self.body[instruction].ty != Types::VOID {
                    self.reader.values.push(instruction);
                }
                if self.body[instruction].op.is_terminator() {
                    self.terminated_count += 1;
                    if self.terminated_count < self.block_count {
                        let next = self.body.add_block();
                        self.body.switch_to_block(next);
                    }
                }
                Ok(())
            }
        }
    }

    fn apply_last_location(&mut self) -> Result<()> {
        let &instruction = self.instructions.last().ok_or(ErrorKind::Malformed("debug location"))?;
        self.body[instruction].location = self.reader.module.locations.len().saturating_sub(1) as u32;
        Ok(())
    }

    pub fn get_block(&self, number: u64) -> Result<Value> {
        require(number < self.block_count.into(), "block index")?;
        Ok(Block(number as u32).into())
    }

    /// Returns the value with `number`, which must have type `ty`. A forward reference is represented by an argument
    /// with an index beyond the parameters.
    pub fn get_typed_value(&mut self, number: u64, ty: TypeId) -> Result<Value> {
        if ty == Types::METADATA {
            return Ok(match number.checked_sub(self.reader.metadata_count as u64) {
                Some(index) => get_entry(&self.local_metadata, index, "metadata index")?.0.into(),
                None => self.reader.get_node(number)?.into(),
            });
        }
        if number >= self.reader.values.len() as u64 {
            self.forward_references.push((number, ty));
            return Ok(Value::from_argument_index(self.body.parameters.len() + self.forward_references.len() - 1));
        }
        let value = self.reader.get_value(number)?;
        require(self.body.get_value_type(&self.reader.module, value) == ty, "operand type")?;
        Ok(value)
    }

    fn finish_body(mut self) -> Result<Body> {
        require(self.block_count > 0 && self.terminated_count == self.block_count, "block count")?;
        let mut definitions = Vec::new();
        for (number, ty) in std::mem::take(&mut self.forward_references) {
            self.reader.get_value(number)?;
            definitions.push(self.get_typed_value(number, ty)?);
        }
        let parameter_count = self.body.parameters.len();
        self.body.map_operands(|operand| match operand.index().checked_sub(parameter_count) {
            Some(index) if operand.kind() == ValueKind::Argument => definitions[index],
            _ => operand,
        });
        for (node, number) in self.local_metadata {
            self.reader.module.metadata[node] = Metadata::Value(self.reader.get_value(number)?);
        }
        Ok(self.body)
    }
}
