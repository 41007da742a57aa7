//! The subset of COM that DXC's API requires.
//!
//! The pointer types in this module are constructed only by the foreign caller, who guarantees that they are null or
//! valid. This invariant makes their methods safe and keeps the rest of the crate almost free of `unsafe`.

use std::ffi::{c_ulong, c_void};
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

/// An `HRESULT`.
pub type Status = u32;
pub type Result<T = ()> = std::result::Result<T, Status>;

/// A `BOOL` in memory. Outside Windows, DXC's `WinAdapter.h` defines it as the one-byte `bool` of C++.
#[cfg(windows)]
pub type Bool = i32;
#[cfg(not(windows))]
pub type Bool = u8;

/// A `BOOL` return value. It fills a 32-bit register, so it is valid for either size of `BOOL`.
pub type BoolResult = u32;

pub const S_OK: Status = 0;
pub const S_FALSE: Status = 1;
pub const E_NOTIMPL: Status = 0x8000_4001;
pub const E_NOINTERFACE: Status = 0x8000_4002;
pub const E_POINTER: Status = 0x8000_4003;
pub const E_FAIL: Status = 0x8000_4005;
pub const E_BOUNDS: Status = 0x8000_000B;
pub const E_FILE_NOT_FOUND: Status = 0x8007_0002;
pub const E_INVALIDARG: Status = 0x8007_0057;
pub const E_NOT_FOUND: Status = 0x8007_0490;

/// Runs the `body` of a COM method and converts its result to an `HRESULT`. A panic becomes `E_FAIL`.
pub fn run_method(body: impl FnOnce() -> Result) -> Status {
    to_status(catch_panic(body))
}

/// Runs `body`, and converts a panic to `E_FAIL`. A C++ exception must not unwind through `body`.
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(E_FAIL))
}

pub fn to_status(result: Result) -> Status {
    result.err().unwrap_or(S_OK)
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    const UNKNOWN: Guid = Guid::new(0x00000000_0000_0000_c000_000000000046);

    pub const fn new(digits: u128) -> Self {
        Self((digits >> 96) as u32, (digits >> 80) as u16, (digits >> 64) as u16, (digits as u64).to_be_bytes())
    }
}

/// An output parameter. Its previous value is neither read nor dropped.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    /// Creates the argument of a foreign call that writes to `destination`.
    ///
    /// # Safety
    /// The result must not be used after `destination` is freed.
    pub unsafe fn new(destination: *mut T) -> Self {
        Self(destination)
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Writes `value` unless the pointer is null, which marks an optional output that the caller omitted.
    pub fn write_optional(&self, value: T) {
        _ = self.write_value(value);
    }

    pub fn write_value(&self, value: T) -> Result {
        let pointer = NonNull::new(self.0).ok_or(E_POINTER)?;
        // SAFETY: the caller guarantees that a non-null pointer is valid (see the module documentation).
        unsafe { pointer.write(value) };
        Ok(())
    }
}

pub type InterfaceOut = Out<Option<Interface>>;

impl InterfaceOut {
    pub fn write_interface(&self, interface: Interface) -> Result {
        self.write_value(Some(interface))
    }
}

/// A pointer to the first element of a caller-owned array.
#[repr(transparent)]
pub struct Array<T>(pub(super) *const T);

impl<T> Array<T> {
    pub fn as_slice(&self, count: usize) -> &[T] {
        // SAFETY: the caller guarantees that a non-null pointer is valid for `count` elements.
        if self.0.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.0, count) } }
    }
}

impl<T: Copy + Default + PartialEq> Array<T> {
    /// Returns the elements before the null terminator, or `None` for a null pointer.
    pub fn as_null_terminated(&self) -> Option<&[T]> {
        let start = NonNull::new(self.0.cast_mut())?;
        // SAFETY: the caller guarantees that a non-null pointer refers to a null-terminated array.
        let length = (0..).find(|&index| unsafe { start.add(index).read() } == T::default())?;
        Some(self.as_slice(length))
    }
}

/// The method table of a C++ interface.
pub trait Vtable: 'static {
    /// The type of the `this` parameter.
    type Receiver;
}

/// Declares the vtable struct of each interface, generic over the type of `this`. The methods are in the order of the
/// C++ declaration, after those of the base interface. A C++ exception may unwind through any of them.
macro_rules! declare_vtables {
    ($(
        $(#[$attribute:meta])*
        $name:ident $(: $base:ident)? {
            $(fn $method:ident($($parameter:ident: $ty:ty),* $(,)?) $(-> $result:ty)?;)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[repr(C)]
        #[allow(clippy::type_complexity, reason = "the signatures are those of the C++ headers")]
        pub struct $name<R> {
            $(pub base: $base<R>,)?
            $(pub $method: extern "system-unwind" fn(this: R, $($parameter: $ty),*) $(-> $result)?,)*
        }

        impl<R: 'static> $crate::com::Vtable for $name<R> {
            type Receiver = R;
        }
    )*};
}
pub(crate) use declare_vtables;

declare_vtables! {
    /// `IUnknown`
    UnknownVtable {
        fn query_interface(id: Option<&Guid>, out: InterfaceOut) -> Status;
        fn add_ref() -> c_ulong;
        fn release() -> c_ulong;
    }

    /// `IMalloc`, up to the one method that this library calls.
    MallocVtable: UnknownVtable {
        fn allocate(size: usize) -> *mut c_void;
        fn reallocate(memory: *mut c_void, size: usize) -> *mut c_void;
        fn free(memory: *const c_void);
    }
}

impl<T: Class> UnknownVtable<This<T>> {
    pub const METHODS: Self = Self { query_interface, add_ref, release };
}

/// One vtable of the class `T`, with the IDs of its interface and of that interface's base interfaces.
pub struct Implementation<T> {
    ids: &'static [Guid],
    vtable: *const c_void,
    class: PhantomData<fn(T)>,
}

impl<T> Implementation<T> {
    pub const fn new<V: Vtable<Receiver = This<T>>>(ids: &'static [Guid], vtable: &'static V) -> Self {
        Self { ids, vtable: std::ptr::from_ref(vtable).cast(), class: PhantomData }
    }
}

/// A type whose values are exposed as COM objects.
pub trait Class: Sized + Send + Sync + 'static {
    const INTERFACES: &'static [Implementation<Self>];

    /// Returns whether this instance supports the interface `_id`, which other instances of its class may lack.
    fn supports_interface(&self, _id: Guid) -> bool {
        true
    }
}

const MAX_VTABLES: usize = 4;

/// The pointee of an interface pointer.
#[repr(C)]
struct VtablePointer<T> {
    vtable: *const c_void,
    object: *mut Object<T>,
}

struct Object<T> {
    vtable_pointers: [VtablePointer<T>; MAX_VTABLES],
    reference_count: AtomicU32,
    value: T,
}

/// The `this` pointer of a COM method.
#[repr(transparent)]
pub struct This<T>(NonNull<VtablePointer<T>>);

impl<T> This<T> {
    fn get_object_pointer(&self) -> *mut Object<T> {
        // SAFETY: the caller holds a reference to the object.
        unsafe { self.0.as_ref().object }
    }

    fn get_object(&self) -> &Object<T> {
        // SAFETY: the caller's reference keeps the object alive.
        unsafe { &*self.get_object_pointer() }
    }
}

impl<T> Deref for This<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.get_object().value
    }
}

extern "system-unwind" fn query_interface<T: Class>(
    this: This<T>,
    id: Option<&Guid>,
    out: Out<Option<Interface>>,
) -> Status {
    run_method(|| {
        out.write_value(None)?;
        let id = *id.ok_or(E_POINTER)?;
        let index = T::INTERFACES
            .iter()
            .position(|interface| id == Guid::UNKNOWN || interface.ids.contains(&id) && this.supports_interface(id));
        let vtable_pointer = &this.get_object().vtable_pointers[index.ok_or(E_NOINTERFACE)?];
        this.get_object().reference_count.fetch_add(1, Ordering::Relaxed);
        out.write_interface(Interface(Borrowed(NonNull::from(vtable_pointer).cast())))
    })
}

extern "system-unwind" fn add_ref<T>(this: This<T>) -> c_ulong {
    (this.get_object().reference_count.fetch_add(1, Ordering::Relaxed) + 1).into()
}

extern "system-unwind" fn release<T>(this: This<T>) -> c_ulong {
    let remaining_count = this.get_object().reference_count.fetch_sub(1, Ordering::AcqRel) - 1;
    if remaining_count == 0 {
        // SAFETY: `Interface::new` allocated the box, and this was the last reference to it.
        drop(unsafe { Box::from_raw(this.get_object_pointer()) });
    }
    remaining_count.into()
}

/// A non-owning interface pointer to any COM object, including objects implemented by the caller.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Borrowed(NonNull<*const c_void>);

// SAFETY: this library's objects are `Sync`, and a caller's are used only on the thread that passed them in.
unsafe impl Send for Borrowed {}
unsafe impl Sync for Borrowed {}

impl Borrowed {
    /// # Safety
    /// The object must implement the interface of `V`.
    pub unsafe fn get_vtable<V: Vtable<Receiver = Self>>(&self) -> &V {
        unsafe { &*self.0.as_ref().cast() }
    }

    fn get_unknown_vtable(&self) -> &UnknownVtable<Self> {
        // SAFETY: every interface derives from `IUnknown`.
        unsafe { self.get_vtable() }
    }

    /// Calls `IUnknown::QueryInterface` for the interface `id`.
    pub fn query_interface(self, id: Option<&Guid>) -> Result<Interface> {
        let id = id.ok_or(E_POINTER)?;
        let mut result = None;
        // SAFETY: `result` outlives the call.
        (self.get_unknown_vtable().query_interface)(self, Some(id), unsafe { Out::new(&raw mut result) });
        result.ok_or(E_NOINTERFACE)
    }

    /// Calls `IMalloc::Free`.
    pub fn free(self, memory: *const c_void) {
        // SAFETY: the caller passed this interface as an `IMalloc`.
        let vtable: &MallocVtable<Self> = unsafe { self.get_vtable() };
        (vtable.free)(self, memory);
    }
}

/// An owning, reference-counted interface pointer.
#[repr(transparent)]
pub struct Interface(Borrowed);

impl Interface {
    /// Allocates a COM object for `value` and returns its first interface.
    pub fn new<T: Class>(value: T) -> Self {
        const { assert!(T::INTERFACES.len() <= MAX_VTABLES) };
        let vtable_pointers = std::array::from_fn(|index| VtablePointer {
            vtable: T::INTERFACES.get(index).map_or(std::ptr::null(), |interface| interface.vtable),
            object: std::ptr::null_mut(),
        });
        let object = Box::into_raw(Box::new(Object { vtable_pointers, reference_count: AtomicU32::new(1), value }));
        // SAFETY: no other pointer to the new object exists yet.
        unsafe {
            (*object).vtable_pointers.iter_mut().for_each(|vtable_pointer| vtable_pointer.object = object);
            Self(Borrowed(NonNull::new_unchecked(&raw mut (*object).vtable_pointers).cast()))
        }
    }
}

impl Deref for Interface {
    type Target = Borrowed;

    fn deref(&self) -> &Borrowed {
        &self.0
    }
}

impl Drop for Interface {
    fn drop(&mut self) {
        (self.0.get_unknown_vtable().release)(self.0);
    }
}

#[cfg(not(windows))]
unsafe extern "C" {
    #[link_name = "malloc"]
    safe fn allocate(size: usize) -> *mut c_void;
    pub fn free(memory: *const c_void);
}

#[cfg(windows)]
#[link(name = "ole32")]
unsafe extern "system" {
    #[link_name = "CoTaskMemAlloc"]
    safe fn allocate(size: usize) -> *mut c_void;
    #[link_name = "CoTaskMemFree"]
    pub fn free(memory: *const c_void);
}

/// Copies `elements` into an allocation that the caller frees with `CoTaskMemFree`.
pub fn copy_to_task_memory<T: Copy>(elements: &[T]) -> Result<*mut T> {
    let memory = NonNull::new(allocate(size_of_val(elements)).cast::<T>()).ok_or(E_FAIL)?.as_ptr();
    // SAFETY: the allocation is fresh, large enough for `elements`, and aligned for any scalar type.
    unsafe { memory.copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
    Ok(memory)
}

/// Copies `text`, which ends with a null terminator, into a `BSTR` that the caller frees with `SysFreeString`.
#[cfg(windows)]
pub fn allocate_bstr(text: &[crate::wide::Unit]) -> Result<*mut crate::wide::Unit> {
    #[link(name = "oleaut32", kind = "raw-dylib")]
    unsafe extern "system" {
        fn SysAllocStringLen(text: *const u16, length: u32) -> *mut u16;
    }
    // SAFETY: `text` has more than that many elements.
    Ok(NonNull::new(unsafe { SysAllocStringLen(text.as_ptr(), text.len() as u32 - 1) }).ok_or(E_FAIL)?.as_ptr())
}

/// Copies `text`, which ends with a null terminator, into a `BSTR`: an allocation that starts with the size in bytes.
#[cfg(not(windows))]
pub fn allocate_bstr(text: &[crate::wide::Unit]) -> Result<*mut crate::wide::Unit> {
    let size = size_of_val(&text[1..]) as u32;
    Ok(copy_to_task_memory(&[&[size], text].concat())?.wrapping_add(1))
}
