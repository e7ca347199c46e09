//! Turns errors and panics into a status and a thread's last message.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
};

use speleo::Error;

use crate::SpeleoStatus;

/// It changes with any incompatible change to a function or a struct.
pub const SPELEO_ABI_VERSION: u32 = 1;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub status: SpeleoStatus,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { status: classify_error(&error), message: error.to_string() }
    }
}

fn classify_error(error: &Error) -> SpeleoStatus {
    match error {
        Error::Line { cause, .. } | Error::File { cause, .. } => classify_error(cause),
        Error::UnknownKey { .. }
        | Error::InvalidValue { .. }
        | Error::Syntax(_)
        | Error::Survey(_)
        | Error::Stamp(_) => SpeleoStatus::InvalidValue,
        Error::Io(_) => SpeleoStatus::Io,
        Error::TooLarge(_) => SpeleoStatus::TooLarge,
        Error::NoRoom(_) | Error::Pin(_) => SpeleoStatus::Unsatisfiable,
        Error::Unplayable(_) | Error::Disconnected(_) => SpeleoStatus::Unplayable,
        Error::NoAdapter | Error::Device(_) | Error::Shader(_) => SpeleoStatus::Device,
        Error::InvalidState(_) => SpeleoStatus::InvalidState,
        _ => SpeleoStatus::Internal,
    }
}

/// C strings cannot contain NUL, so each becomes U+FFFD.
pub(crate) fn to_c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Runs the body of an exported function. No panic leaves it.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> SpeleoStatus {
    guard_status(|| body().map(|()| SpeleoStatus::Ok))
}

/// [`guard`], for a body that selects its successful status.
pub(crate) fn guard_status(body: impl FnOnce() -> Result<SpeleoStatus>) -> SpeleoStatus {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::Internal(format!("panic: {message}")).into())
    });
    result.unwrap_or_else(|failure| {
        // The access fails only while the thread's storage is being destroyed.
        _ = LAST_ERROR.try_with(|message| message.replace(to_c_string(&failure.message)));
        failure.status
    })
}

/// The message of the last call on this thread that returned an error, or "" if none has. It is never null.
///
/// Ownership: the library's, until the next error on this thread or the thread's end.
/// Threading: any thread; each has its own message.
#[unsafe(no_mangle)]
pub extern "C" fn speleo_get_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's `SPELEO_ABI_VERSION`. Make no other call if it differs from the header's.
///
/// Ownership: nothing is allocated.
/// Threading: any thread.
#[unsafe(no_mangle)]
pub extern "C" fn speleo_get_abi_version() -> u32 {
    SPELEO_ABI_VERSION
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_message() -> String {
        LAST_ERROR.with_borrow(|message| message.to_str().unwrap().to_owned())
    }

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(guard(|| panic!("literal")), SpeleoStatus::Internal);
        assert_eq!(get_message(), "internal error: panic: literal");
        let index = std::hint::black_box(7);
        assert_eq!(guard(|| panic!("index\0{index}")), SpeleoStatus::Internal);
        assert_eq!(get_message(), "internal error: panic: index\u{fffd}7");
    }
}
