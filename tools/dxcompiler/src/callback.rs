//! Calls the include handler on the caller's stack, so that its C++ exceptions reach the caller.
//!
//! Rust aborts when a foreign exception reaches `catch_unwind`, which every compile uses. The compile therefore runs in a
//! coroutine that suspends for each file, and no frame of the compile is between the handler and the caller.

use crate::blob::Blob;
use crate::com::Result;
use crate::include::IncludeHandler;

/// Returns the file that the include handler provides for a name.
pub type LoadFile<'a> = &'a dyn Fn(String) -> Option<Blob>;

/// Runs `operation` with a function that loads files through `handler`. `operation` must not panic.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
pub fn run_with_handler<T: 'static>(
    handler: &IncludeHandler,
    operation: impl FnOnce(LoadFile) -> Result<T> + 'static,
) -> Result<T> {
    use corosensei::stack::DefaultStack;
    use corosensei::{Coroutine, CoroutineResult};

    /// The compiler switches to a larger stack of its own.
    const STACK_BYTES: usize = 1 << 20;

    struct Task<T>(Coroutine<Option<Blob>, String, T>);

    impl<T> Drop for Task<T> {
        /// After an exception, runs the compile to its end without files, which releases its memory and locks.
        fn drop(&mut self) {
            while !self.0.done() {
                self.0.resume(None);
            }
        }
    }

    let stack = DefaultStack::new(STACK_BYTES).map_err(|_| crate::com::E_FAIL)?;
    let mut task = Task(Coroutine::with_stack(stack, |yielder, _| operation(&|name| yielder.suspend(name))));
    let mut file = None;
    loop {
        match task.0.resume(file) {
            CoroutineResult::Yield(name) => file = handler.load_source(&name),
            CoroutineResult::Return(result) => return result,
        }
    }
}

/// Coroutines are unavailable on other platforms, where `handler` must not throw.
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", unix))))]
pub fn run_with_handler<T>(handler: &IncludeHandler, operation: impl FnOnce(LoadFile) -> Result<T>) -> Result<T> {
    operation(&|name| handler.load_source(&name))
}
