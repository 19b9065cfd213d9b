//! Work on many files at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

/// Maps in parallel, unless starting the threads would take longer than the work.
pub(crate) fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < 8 { items.into_iter().map(work).collect() } else { items.into_par_iter().map(work).collect() }
}

/// What a thread that has panicked leaves behind is still of use here, so that is no reason for another panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
