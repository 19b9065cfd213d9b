//! The files in several hosts that stand for one agent, though no record ties them.

use std::cmp::Reverse;

use super::lineage::Lineage;
use super::shelf::Tie;
use crate::collections::HashMap;
use crate::disk::Disk;
use crate::parallel;
use crate::read::Reading;

/// An original, and at most one other file on each further shelf.
pub(crate) struct Namesakes {
    pub original: usize,
    pub copies: Vec<usize>,
}

struct Candidate {
    file: usize,
    /// Its path without the ending, and the name that it states.
    keys: Vec<Key>,
    runs: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Path(std::path::PathBuf),
    Name(String),
}

impl Lineage<'_> {
    /// Among the originals that are `usable`. The one on the shelf `preferred` is the original, if it runs.
    pub fn namesakes(&self, disk: &Disk, preferred: Option<usize>, usable: impl Fn(usize) -> bool) -> Vec<Namesakes> {
        let is_candidate =
            |&file: &usize| self.ties[file] == Tie::Original && self.files[file].fault.is_none() && usable(file);
        let files: Vec<_> = (0..self.files.len()).filter(is_candidate).collect();
        // There is no need to read them if all lie on one shelf.
        if files.iter().all(|&file| self.files[file].shelf == self.files[files[0]].shelf) {
            return Vec::new();
        }
        let candidates = parallel::map(files, |file| self.candidate(file, disk));
        let mut running = vec![0; self.shelves.len()];
        for candidate in candidates.iter().filter(|candidate| candidate.runs) {
            running[self.files[candidate.file].shelf] += 1;
        }
        let rank = |&&Candidate { file, runs, .. }: &&Candidate| {
            let shelf = self.files[file].shelf;
            Reverse((self.has_results(file), runs, Some(shelf) == preferred, running[shelf]))
        };
        let mut all = Vec::new();
        for mut group in self.groups(&candidates) {
            group.sort_by_key(rank);
            if let [original, copies @ ..] = &group[..]
                && !copies.is_empty()
            {
                all.push(Namesakes { original: original.file, copies: copies.iter().map(|it| it.file).collect() });
            }
        }
        all
    }

    pub fn has_results(&self, original: usize) -> bool {
        (0..self.shelves.len()).any(|shelf| self.result_on(shelf, original).is_some())
    }

    fn candidate(&self, file: usize, disk: &Disk) -> Candidate {
        let (host, text) = (self.host(file), self.read(file, disk).unwrap_or_default());
        let reading = Reading::new(host, &text).ok();
        let name = reading.as_ref().and_then(|it| it.item.name()).map(|name| Key::Name(name.to_owned()));
        let path = Key::Path(host.schema.layout.stem_of(&self.files[file].relative));
        let runs = reading.as_ref().is_some_and(|it| it.findings.failure().is_none());
        // A page such as a README is no copy of anything.
        let is_item = runs || reading.as_ref().is_none_or(|it| !it.is_other_kind() && !it.document.fences.are_absent());
        Candidate { file, keys: if is_item { name.into_iter().chain([path]).collect() } else { Vec::new() }, runs }
    }

    fn groups<'c>(&self, candidates: &'c [Candidate]) -> Vec<Vec<&'c Candidate>> {
        let (mut groups, mut by_key) = (Vec::<Vec<&Candidate>>::new(), HashMap::<_, usize>::default());
        for candidate in candidates {
            let shelf = self.files[candidate.file].shelf;
            let is_apart = |other: &&Candidate| {
                let others_shelf = self.files[other.file].shelf;
                others_shelf != shelf
                    && self.result_on(shelf, other.file).is_none()
                    && self.result_on(others_shelf, candidate.file).is_none()
            };
            let mut known = candidate.keys.iter().filter_map(|key| by_key.get(key).copied());
            let group = known.find(|&group| groups[group].iter().all(is_apart)).unwrap_or_else(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[group].push(candidate);
            for key in &candidate.keys {
                by_key.entry(key).or_insert(group);
            }
        }
        groups
    }
}
