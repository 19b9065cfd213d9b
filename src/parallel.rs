//! Work on many files at once.

use rayon::prelude::*;

/// Maps in parallel, unless starting the threads would take longer than the work.
pub(crate) fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < 16 { items.into_iter().map(work).collect() } else { items.into_par_iter().map(work).collect() }
}
