//! Runs the compiler on a stack that is large enough for any input, regardless of the caller's stack size.

/// Runs `operation` on a stack of [`STACK_BYTES`](hlslc_support::limits::STACK_BYTES). Pages are committed on first use.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
pub(crate) fn run_on_large_stack<T>(operation: impl FnOnce() -> T) -> T {
    use corosensei::stack::DefaultStack;
    thread_local! {
        /// Cached for the thread's next compile, which avoids the page faults of a new stack.
        static CACHED_STACK: std::cell::Cell<Option<DefaultStack>> = const { std::cell::Cell::new(None) };
    }
    let cached = CACHED_STACK.try_with(|cached| cached.take()).ok().flatten();
    let Ok(mut stack) = cached.map_or_else(|| DefaultStack::new(hlslc_support::limits::STACK_BYTES), Ok) else {
        return operation();
    };
    let result = corosensei::on_stack(&mut stack, operation);
    _ = CACHED_STACK.try_with(|cached| cached.set(Some(stack)));
    result
}

/// Other architectures switch stacks with `stacker`, which has a higher startup cost. WebAssembly cannot switch stacks.
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", unix))))]
pub(crate) fn run_on_large_stack<T>(operation: impl FnOnce() -> T) -> T {
    #[cfg(not(target_family = "wasm"))]
    return stacker::grow(hlslc_support::limits::STACK_BYTES, operation);
    #[cfg(target_family = "wasm")]
    operation()
}
