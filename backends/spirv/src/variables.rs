//! The module-scope variables that have been declared, and the subset that the current function uses.

use crate::binary::Id;
use hlslc_ir::{GlobalId, Type};
use hlslc_support::Map;
use rspirv::spirv::StorageClass;

/// Identifies a module-scope variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VariableKey {
    /// A global and a part index, which is nonzero only if the global is split into several variables.
    Global(GlobalId, u32),
    /// The counter of a global's part.
    Counter(GlobalId, u32),
    /// An alias of a byte-address buffer as 64-bit words, for atomics.
    Alias64(GlobalId, u32),
    /// A descriptor heap, declared as an array of one resource type.
    Heap(Type),
    CounterHeap,
    HeapAlias64,
    /// A built-in variable, keyed by entry point function ID, built-in number and storage class.
    BuiltIn(Id, u32, StorageClass),
    /// The variable that passes a payload of this type to another shader.
    Payload(StorageClass, Type),

    SamplePositions,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// The `Variables::function_index` of the last function that used the variable.
    last_user: u32,
}

#[derive(Default)]
pub struct Variables {
    by_key: Map<VariableKey, Variable>,
    /// The keys of `by_key`, in the order of first use.
    pub declared: Vec<VariableKey>,
    /// The variables that the current function uses, which form an entry point's interface.
    pub used: Vec<Variable>,
    function_index: u32,
}

impl Variables {
    pub fn begin_function(&mut self) {
        self.function_index += 1;
        self.used.clear();
    }

    pub fn find_variable(&self, key: VariableKey) -> Option<Variable> {
        self.by_key.get(&key).copied()
    }

    /// Adds the variable for `key` to the current function's uses. Returns `None` if it has not been declared.
    pub fn mark_used(&mut self, key: VariableKey) -> Option<Variable> {
        let variable = self.by_key.get_mut(&key)?;
        if variable.last_user != self.function_index {
            variable.last_user = self.function_index;
            self.used.push(*variable);
        }
        Some(*variable)
    }

    /// Records a new variable that the current function uses.
    pub fn add_variable(&mut self, key: VariableKey, id: Id, class: StorageClass) -> Variable {
        let variable = Variable { id, class, last_user: self.function_index };
        self.by_key.insert(key, variable);
        self.declared.push(key);
        self.used.push(variable);
        variable
    }

    /// Returns the ID of the variable for `key`, which must have been declared.
    pub fn get_id(&self, key: VariableKey) -> Id {
        self.by_key[&key].id
    }
}
