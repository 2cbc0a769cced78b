//! Locking that never panics.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic elsewhere in the host must not take picking down with it, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
