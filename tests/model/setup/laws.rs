//! What has to hold of each run on a set-up, going by the labels in the files before and after it.

use std::collections::BTreeSet;

use super::thing::{Host, Kind, SECRET, Sightings};
use super::wish::{Privacy, Wish, Wishes};
use crate::project::{Run, Tree};

pub fn nothing_private_is_shared(tree: &Tree, shared: &BTreeSet<String>) {
    for path in shared {
        assert!(!tree.text(path).contains(SECRET), "a private word is shared: in {path}");
    }
}

/// A teammate would lack such a file.
pub fn no_shared_file_is_hidden(after: &Sightings, wishes: &Wishes, shared: &BTreeSet<String>) {
    for seen in &after.0 {
        if wishes.get(&seen.id).is_some_and(|wish| wish.kind.is_file() && wish.privacy == Privacy::Shared) {
            assert!(shared.contains(&seen.path), "a shared file is hidden from git: {}", seen.path);
        }
    }
}

pub fn no_word_is_lost(before: &Sightings, after: &Sightings, wishes: &Wishes, prunes: bool) {
    for seen in &before.0 {
        let Some(wish) = wishes.get(&seen.id) else { continue };
        if wish.value.as_ref() == Some(&seen.value) || (wish.leaves_orphans() && !prunes) {
            assert!(after.has(&seen.id, seen.host, &seen.value), "a word is lost: {} of {}", seen.label(), seen.path);
        }
    }
}

/// A host gains nothing but the latest value of a thing that is still wanted.
pub fn nothing_is_back(before: &Sightings, after: &Sightings, wishes: &Wishes) {
    for seen in &after.0 {
        let Some(wish) = wishes.get(&seen.id) else { continue };
        if wish.value.as_ref() != Some(&seen.value) && !before.has(&seen.id, seen.host, &seen.value) {
            let what = if wish.kind == Kind::Allow { "a revoked allow rule" } else { "something old" };
            panic!("{what} is back: {} in {}", seen.label(), seen.path);
        }
    }
}

pub fn nothing_is_doubled(after: &Sightings) {
    for seen in &after.0 {
        let mut alike = after.of(&seen.id, seen.host);
        // One deny rule may take several in the other host.
        if seen.id.starts_with("deny") {
            alike.retain(|other| other.text == seen.text);
        }
        assert!(alike.len() == 1, "something is doubled: {} in {}", seen.id, seen.path);
    }
}

pub fn no_import_is_doubled(tree: &Tree) {
    for (path, text) in &tree.0 {
        let mut lines = BTreeSet::new();
        for line in text.lines().filter(|line| line.starts_with('@')) {
            assert!(lines.insert(line), "an import is doubled: {line} in {path}");
        }
    }
    assert!(imports(tree) < 2, "the context files import each other");
}

/// How many of the two context files import the other.
pub fn imports(tree: &Tree) -> usize {
    let imports_other = |host: &Host| tree.text(host.context()).contains(&format!("@{}", host.other().context()));
    Host::BOTH.into_iter().filter(imports_other).count()
}

/// After a sync that passed, each host has each thing as it was last typed, and nothing that was deleted.
pub fn hosts_agree(run: &Run, wishes: &Wishes, prunes: bool) {
    let after = Sightings::new(&run.after);
    for (id, wish) in wishes {
        for host in Host::BOTH {
            host_agrees(run, &after, id, wish, host, prunes);
        }
    }
    for (path, text) in &run.after.0 {
        assert!(!text.contains("<<<<<<<"), "conflict markers remain: in {path}");
    }
}

fn host_agrees(run: &Run, after: &Sightings, id: &str, wish: &Wish, host: Host, prunes: bool) {
    let (found, is_away) = (after.of(id, host), wish.home == Some(host.other()));
    let Some(value) = &wish.value else {
        if wish.leaves_orphans() && is_away && !prunes {
            assert!(found.is_empty() || run.says("orphan"), "an orphan is not reported: {id}");
        } else {
            assert!(found.is_empty(), "the hosts disagree: {host:?} still has {id}");
        }
        return;
    };
    if is_away && wish.kind == Kind::Note {
        if wish.privacy == Privacy::Shared {
            assert!(imports(&run.after) == 1, "the hosts disagree: no context file imports the other");
        }
        return;
    }
    if is_away && wish.privacy == Privacy::KeptPrivate && !after.has(id, host, value) {
        assert!(run.says("kept-private"), "something is kept private in silence: {id}");
        return;
    }
    assert!(!found.is_empty(), "the hosts disagree: {host:?} lacks {id}");
    for seen in found {
        assert!(seen.value == *value, "the hosts disagree: {host:?} has {}, not {value}", seen.label());
        if let Some(file) = &wish.file {
            assert!(seen.path.ends_with(file), "the hosts disagree: {} should be at {file}", seen.path);
        }
    }
}
