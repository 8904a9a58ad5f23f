//! 32-bit typed handles, and dense side tables keyed by them.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// An index into an arena.
pub trait Handle: Copy {
    /// The handle of the arena's `index`th entry.
    fn from_index(index: usize) -> Self;
    /// The zero-based index in the arena.
    fn index(self) -> usize;
}

macro_rules! define_handles {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) NonZeroU32);

        impl Handle for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(NonZeroU32::new((index as u32).wrapping_add(1)).expect("an arena has fewer than 2^32 entries"))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.index())
            }
        }
    )*};
}

define_handles! {
    /// An instruction of one function.
    Instr "instr";
    /// A basic block of one function.
    Block "block";
    /// Any module-level declaration.
    Decl "decl";
    /// A type. Equal handles are the same type.
    Type "type";
    /// A constant, a specialization constant or an undef.
    Const "const";
    /// A variable, global or local.
    Var "var";
    /// A function.
    Func "func";
    /// A declaration without run-time meaning: a string, an imported instruction set or debug information.
    Meta "meta";
    /// A literal string.
    Text "text";
    /// A source location.
    Loc "loc";
}

macro_rules! impl_into_decl {
    ($($name:ident)*) => {$(
        impl From<$name> for Decl {
            #[inline]
            fn from(handle: $name) -> Self {
                Self(handle.0)
            }
        }
    )*};
}

impl_into_decl!(Type Const Var Func Meta);

/// One `T` for each handle of an arena.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<H, T> {
    entries: Vec<T>,
    key: PhantomData<fn(H)>,
}

impl<H, T> Default for Table<H, T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            key: PhantomData,
        }
    }
}

impl<H: Handle, T: Clone> Table<H, T> {
    /// A table with `value` for each of the first `count` handles.
    pub fn with_value(count: usize, value: T) -> Self {
        Self {
            entries: vec![value; count],
            key: PhantomData,
        }
    }

    /// The entry of `handle`, or `None` if the handle is newer than the table.
    #[inline]
    pub fn get(&self, handle: H) -> Option<&T> {
        self.entries.get(handle.index())
    }

    /// The entry of `handle`, growing the table with defaults if the handle is newer.
    #[inline]
    pub fn entry(&mut self, handle: H) -> &mut T
    where
        T: Default,
    {
        if handle.index() >= self.entries.len() {
            self.entries
                .resize((handle.index() + 1).next_multiple_of(32), T::default());
        }
        &mut self.entries[handle.index()]
    }

    /// A copy of the entry of `handle`, or the default if the handle is newer than the table.
    #[inline]
    pub fn get_or_default(&self, handle: H) -> T
    where
        T: Default,
    {
        self.get(handle).cloned().unwrap_or_default()
    }
}

impl<H, T> Table<H, T> {
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut()
    }
}

impl<H: Handle, T> Index<H> for Table<H, T> {
    type Output = T;

    #[inline]
    fn index(&self, handle: H) -> &T {
        &self.entries[handle.index()]
    }
}

impl<H: Handle, T> IndexMut<H> for Table<H, T> {
    #[inline]
    fn index_mut(&mut self, handle: H) -> &mut T {
        &mut self.entries[handle.index()]
    }
}

/// A contiguous range of entries in a pool.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl Span {
    #[inline]
    pub(crate) fn append_to_pool<T: Copy>(pool: &mut Vec<T>, entries: &[T]) -> Self {
        let start = pool.len() as u32;
        // Most spans have one or two words, for which calling `memcpy` costs more than the copy
        // itself.
        entries.iter().for_each(|&entry| pool.push(entry));
        Self {
            start,
            len: entries.len() as u32,
        }
    }

    #[inline]
    pub(crate) fn to_range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}
