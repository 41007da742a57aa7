//! Interned names.

use crate::widen_hash;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;
use std::hash::Hasher;
use std::ops::Index;

/// A name or the spelling of a literal, interned in [`Names`]. The default is the empty name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// A dense index, for tables with one entry per symbol.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }

        /// Predefined symbols that the compiler matches by name.
        pub mod sym {
            $(pub const $name: super::Symbol = super::Symbol(super::Known::$name as u32);)*
        }

        const KNOWN: &[&str] = &[$($text),*];
    };
}

known_symbols! {
    EMPTY ""
    // Keywords.
    BREAK "break" CASE "case" CBUFFER "cbuffer" CLASS "class" CONTINUE "continue" DEFAULT "default" DISCARD "discard"
    DO "do" ELSE "else" ENUM "enum" FALSE "false" FOR "for" IF "if" INTERFACE "interface" NAMESPACE "namespace"
    OPERATOR "operator" RETURN "return" SIZEOF "sizeof" STRUCT "struct" SWITCH "switch" TBUFFER "tbuffer"
    TEMPLATE "template" THIS "this" TRUE "true" TYPEDEF "typedef" TYPENAME "typename" USING "using" WHILE "while"
    STATIC_ASSERT "_Static_assert" STATIC_ASSERT_202X "static_assert" DECLTYPE "__decltype"
    // Modifiers.
    CENTER "center" CENTROID "centroid" COLUMN_MAJOR "column_major" CONST "const" EXPORT "export" EXTERN "extern"
    GLOBALLYCOHERENT "globallycoherent" GROUPSHARED "groupshared" IN "in" INDICES "indices" INLINE "inline"
    INOUT "inout" LINE "line" LINEADJ "lineadj" LINEAR "linear" NOINTERPOLATION "nointerpolation"
    NOPERSPECTIVE "noperspective" OUT "out" PAYLOAD "payload" POINT "point" PRECISE "precise" PRIMITIVES "primitives"
    REORDERCOHERENT "reordercoherent"
    ROW_MAJOR "row_major" SAMPLE "sample" SHARED "shared" SNORM "snorm" STATIC "static" TRIANGLE "triangle"
    TRIANGLEADJ "triangleadj" UNIFORM "uniform" UNORM "unorm" UNSIGNED "unsigned" VERTICES "vertices"
    VOLATILE "volatile"
    // The legacy effect syntax.
    TECHNIQUE "technique" TECHNIQUE10 "technique10" TECHNIQUE11 "technique11" SAMPLER_STATE "sampler_state"
    // Reserved C++ keywords. They are tested as a range, from the first to the last.
    CATCH "catch" CHAR "char" CONST_CAST "const_cast" DELETE "delete" DYNAMIC_CAST "dynamic_cast" EXPLICIT "explicit"
    FRIEND "friend" GOTO "goto" LONG "long" MUTABLE "mutable" NEW "new" PRIVATE "private" PROTECTED "protected"
    PUBLIC "public" REINTERPRET_CAST "reinterpret_cast" SHORT "short" SIGNED "signed" STATIC_CAST "static_cast"
    THROW "throw" TRY "try" UNION "union" VIRTUAL "virtual"
    // Other identifiers. The parser treats only symbols before `DEFINED` as keywords.
    DEFINED "defined" VA_ARGS "__VA_ARGS__" PRAGMA "_Pragma" UINT "uint" REGISTER "register" PACKOFFSET "packoffset"
    VA_OPT "__VA_OPT__" VK "vk" DX "dx" LOAD "Load" STORE "Store" BOOL "bool" DOUBLE "double" FLOAT "float" INT "int"
    VOID "void"
    // The error node: a name that stands in for tokens that are missing or invalid.
    ERROR "<error>"
}

/// The text of each [`Symbol`].
#[derive(Clone)]
pub struct Names {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// Each entry caches its hash, so that rehashing does not read `text`.
    table: HashTable<(Symbol, u32)>,
}

impl Default for Names {
    fn default() -> Self {
        let mut bounds = Vec::with_capacity(1024);
        bounds.push(0);
        let mut names = Self { text: String::with_capacity(8192), bounds, table: HashTable::with_capacity(896) };
        for name in KNOWN {
            names.intern(name);
        }
        names
    }
}

impl Names {
    #[inline]
    pub fn intern(&mut self, name: &str) -> Symbol {
        let mut hasher = FxHasher::default();
        hasher.write(name.as_bytes());
        let hash = hasher.finish() as u32;
        let text = self.text.as_bytes();
        let bounds = &self.bounds;
        let matches = |&(Symbol(n), stored_hash): &(Symbol, u32)| {
            stored_hash == hash
                && &text[bounds[n as usize] as usize..bounds[n as usize + 1] as usize] == name.as_bytes()
        };
        match self.table.entry(widen_hash(hash), matches, |entry| widen_hash(entry.1)) {
            Entry::Occupied(entry) => entry.get().0,
            Entry::Vacant(entry) => {
                let symbol = Symbol(self.bounds.len() as u32 - 1);
                self.text.push_str(name);
                self.bounds.push(self.text.len() as u32);
                entry.insert((symbol, hash));
                symbol
            }
        }
    }

    /// The number of interned symbols: one more than the largest [`Symbol::index`].
    pub fn symbol_count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn iter_symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.symbol_count() as u32).map(Symbol)
    }
}

impl Index<Symbol> for Names {
    type Output = str;
    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        &self.text[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }
}
