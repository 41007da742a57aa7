//! Storage addressed by typed 32-bit handles.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut, Range};

/// The handle of a `T` in an [`Arena`]. `Option<Id<T>>` is also four bytes.
pub struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32), PhantomData)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

// Implemented manually because deriving would add the same bounds on `T`.
impl<T> Copy for Id<T> {}
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Eq for Id<T> {}
impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{}", self.index())
    }
}

/// An append-only collection of `T`s, each with a stable [`Id`].
#[derive(Clone, Debug)]
pub struct Arena<T>(Vec<T>);

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Arena<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    #[inline]
    pub fn add(&mut self, item: T) -> Id<T> {
        self.0.push(item);
        Id::new(self.0.len() - 1)
    }

    /// Returns the handle that the next call to `add` will return.
    pub fn next_id(&self) -> Id<T> {
        Id::new(self.0.len())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id<T>> + use<T> {
        (0..self.0.len()).map(Id::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Id<T>, &T)> + Clone {
        self.0.iter().enumerate().map(|(index, item)| (Id::new(index), item))
    }

    pub fn values(&self) -> &[T] {
        &self.0
    }
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;
    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.index()]
    }
}

impl<T> IndexMut<Id<T>> for Arena<T> {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// A contiguous range of `T`s in a [`Pool`].
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> List<T> {
    pub const EMPTY: Self = Self { start: 0, len: 0, item: PhantomData };

    #[inline]
    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline]
    fn to_range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl<T> Copy for List<T> {}
impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}
impl<T> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_range().fmt(f)
    }
}

/// Storage for many short lists in one allocation.
#[derive(Clone, Debug)]
pub struct Pool<T> {
    items: Vec<T>,
    /// The items of unfinished lists, innermost last.
    pending: Vec<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), pending: Vec::new() }
    }
}

impl<T: Copy> Pool<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), pending: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, items: &[T]) -> List<T> {
        let start = self.items.len() as u32;
        self.items.extend_from_slice(items);
        List { start, len: items.len() as u32, item: PhantomData }
    }

    /// Begins a list that is built with [`push`](Self::push), and returns its start marker. Lists may nest.
    #[inline]
    pub fn begin_list(&self) -> u32 {
        self.pending.len() as u32
    }

    /// Appends `item` to the innermost unfinished list and returns the marker of a list that starts with `item`.
    #[inline]
    pub fn push(&mut self, item: T) -> u32 {
        self.pending.push(item);
        self.pending.len() as u32 - 1
    }

    /// Finishes the list that begins at `mark`.
    #[inline]
    pub fn finish_list(&mut self, mark: u32) -> List<T> {
        let start = self.items.len() as u32;
        let mark = self.pending.len().min(mark as usize);
        self.items.extend_from_slice(&self.pending[mark..]);
        self.pending.truncate(mark);
        List { start, len: self.items.len() as u32 - start, item: PhantomData }
    }
}

impl<T> Index<List<T>> for Pool<T> {
    type Output = [T];
    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &self.items[list.to_range()]
    }
}

impl<T> IndexMut<List<T>> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut self.items[list.to_range()]
    }
}
