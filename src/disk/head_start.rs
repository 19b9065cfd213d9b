//! Git at work before a run needs it. A run on a whole project is sure to ask about the work tree.

use std::{env, thread};

use super::privacy::Locations;
use crate::parallel;

/// What it learns holds for one run only, since the index may change before the next.
pub(crate) struct HeadStart(pub(super) Locations);

impl HeadStart {
    /// Has git read the work tree around the working directory, on another thread.
    pub fn new() -> Self {
        let locations = Locations::default();
        if let Some(repository) = env::current_dir().ok().and_then(|it| locations.of_folder(&it).repository) {
            drop(thread::Builder::new().spawn(move || {
                parallel::start_workers();
                repository.prepare();
            }));
        }
        Self(locations)
    }
}
