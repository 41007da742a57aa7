//! Isolates the compiler from the floating-point mode of the calling thread.
//!
//! Engines enable flush-to-zero, other rounding modes and traps. Constant folding and literal parsing require IEEE 754
//! defaults.

use std::hint::black_box;

/// Runs `operation` with round-to-nearest, denormals and masked exceptions, then restores the thread's mode.
pub(crate) fn run_in_default_mode<T>(operation: impl FnOnce() -> T) -> T {
    let _saved = SavedMode(register::replace_control(register::DEFAULT));
    // `black_box` prevents the optimizer from moving floating-point arithmetic across the mode changes.
    black_box(black_box(operation)())
}

struct SavedMode(register::Control);

impl Drop for SavedMode {
    fn drop(&mut self) {
        register::replace_control(self.0);
    }
}

#[cfg(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse")))]
#[allow(unsafe_code, reason = "MXCSR is accessible only from assembly")]
mod register {
    pub type Control = u32;
    pub const DEFAULT: Control = 0x1F80;

    pub fn replace_control(control: Control) -> Control {
        let mut previous: Control = 0;
        // SAFETY: both pointers refer to locals, and `control` is the default or a value that was read from MXCSR.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut previous, in(reg) &raw const control);
        }
        previous
    }
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code, reason = "FPCR is accessible only from assembly")]
mod register {
    pub type Control = u64;
    pub const DEFAULT: Control = 0;

    pub fn replace_control(control: Control) -> Control {
        let previous;
        // SAFETY: `control` is the default or a value that was read from FPCR.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) previous, in(reg) control) };
        previous
    }
}

/// On other architectures the mode is not changed. WebAssembly has only the default mode.
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse"), target_arch = "aarch64")))]
mod register {
    pub type Control = u32;
    pub const DEFAULT: Control = 0;

    pub fn replace_control(control: Control) -> Control {
        control
    }
}
