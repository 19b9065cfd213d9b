//! Finding an earlier version of a file by its checksum: among those that this run has seen, or in git.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::collections::{HashMap, IndexSet};
use crate::files::git;
use crate::record::Sum;

/// How many versions of other files in the folder are searched, in case the file had another name.
const MOST_OTHERS: usize = 2000;

#[derive(Debug, Default)]
pub(crate) struct History(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    texts: HashMap<Sum, String>,
    /// For each folder that git was asked about, the ids and paths of the versions that have not been read.
    unread: HashMap<PathBuf, Vec<(String, PathBuf)>>,
}

impl History {
    pub fn remember(&self, text: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).texts.insert(Sum::of(text), text.to_owned());
    }

    /// The version with this checksum of the file at `path` below `root`. Without git, only this run is known.
    pub fn find(&self, sum: Sum, root: &Path, path: &Path) -> Option<String> {
        let Known { texts, unread } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for only_own in [true, false] {
            if texts.contains_key(&sum) {
                break;
            }
            let unread = unread.entry(root.to_owned()).or_insert_with(|| git::versions_in(root));
            let is_wanted = |(_, other): &mut (String, PathBuf)| !only_own || other.file_name() == path.file_name();
            let wanted: IndexSet<_> = unread.extract_if(.., is_wanted).take(MOST_OTHERS).map(|(id, _)| id).collect();
            let ids: Vec<_> = wanted.iter().map(String::as_str).collect();
            let contents = if ids.is_empty() { Vec::new() } else { git::contents(root, &ids).unwrap_or_default() };
            texts.extend(
                contents
                    .into_iter()
                    .filter_map(|bytes| String::from_utf8(bytes).ok())
                    .map(|text| (Sum::of(&text), text)),
            );
        }
        texts.get(&sum).cloned()
    }
}
