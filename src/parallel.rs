//! Work on many files at once.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use rayon::prelude::*;

/// As large as the main thread has it on most systems.
const MAIN_STACK: usize = 8 << 20;

/// Maps in parallel, unless starting the threads would take longer than the work.
pub(crate) fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < 8 { items.into_iter().map(work).collect() } else { items.into_par_iter().map(work).collect() }
}

/// Spares the first map the wait for its threads.
pub(crate) fn start_workers() {
    rayon::spawn(|| ());
}

/// Does `work`, and returns what another thread has made of `aside` meanwhile. None if no thread could be had.
pub(crate) fn meanwhile<T: Send>(work: impl FnOnce(), aside: impl FnOnce() -> T + Send) -> Option<T> {
    thread::scope(|scope| {
        let helper = thread::Builder::new().stack_size(MAIN_STACK).spawn_scoped(scope, aside);
        work();
        helper.ok()?.join().ok()
    })
}

/// What a thread that has panicked leaves behind is still of use here, so that is no reason for another panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
