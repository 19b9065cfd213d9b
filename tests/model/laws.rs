//! What has to hold of each run, going by the files before and after it and by its report.

use std::collections::BTreeSet;

use crate::file::{Fact, File, HOSTS};
use crate::project::{Run, Tree};

/// What people have said of each agent, and nobody has taken back.
pub type Wishes = BTreeSet<(String, Fact)>;

/// The wishes that a host's file met before the run, and none of that host's meets after it.
pub fn broken_wishes(run: &Run, wishes: &Wishes) -> Vec<(File, Fact)> {
    let mut broken = Vec::new();
    for file in run.before.files() {
        let heirs = run.after.files_like(&file);
        let is_wished = |fact: &Fact| wishes.contains(&(file.agent().to_owned(), fact.clone()));
        // A pruned file brings no tool back, and its name alone is no reason to keep it.
        let is_kept = |fact: &Fact| match fact {
            Fact::Lacks(_) | Fact::FileName(_) if heirs.is_empty() => true,
            _ => heirs.iter().any(|heir| heir.facts().contains(fact)),
        };
        let lost = file.facts().into_iter().filter(|fact| is_wished(fact) && !is_kept(fact));
        broken.extend(lost.map(|fact| (file.clone(), fact)));
    }
    broken
}

pub fn no_edit_is_lost(run: &Run, wishes: &Wishes) {
    if let Some((file, fact)) = broken_wishes(run, wishes).first() {
        panic!("an edit is lost or reverted: {fact:?} of {}", file.path);
    }
}

pub fn forced_losses_have_backups(run: &Run, wishes: &Wishes) {
    for (file, fact) in broken_wishes(run, wishes) {
        let is_backup = |(path, text): (&String, &String)| !path.ends_with(".md") && text.contains(file.agent());
        assert!(run.after.0.iter().any(is_backup), "no backup has {fact:?} of {}", file.path);
    }
}

pub fn only_pruning_removes(run: &Run, prunes: bool) {
    for file in run.before.files().iter().filter(|file| run.after.files_like(file).is_empty()) {
        assert!(prunes && run.says_of(&file.path, "removed"), "{} is gone", file.path);
        assert!(!file.is_original(), "the original {} is pruned", file.path);
    }
}

/// `split` holds the agents of whose doubles this run or an earlier one has warned.
pub fn nothing_doubles_unreported(run: &Run, split: &BTreeSet<String>) {
    for file in run.after.files().iter().filter(|file| !split.contains(file.agent())) {
        let allowed = run.before.files_like(file).len().max(1);
        assert!(run.after.files_like(file).len() <= allowed, "{} is doubled in silence", file.path);
    }
}

/// The originals of `deleted` agents that the run has brought back.
pub fn returned(run: &Run, deleted: &BTreeSet<String>) -> Vec<File> {
    let was_gone = |file: &File| deleted.contains(file.agent()) && !run.before.has_original(file.agent());
    run.after.files().into_iter().filter(|file| file.is_original() && was_gone(file)).collect()
}

/// After a sync, each host has each agent once, and as its original says, unless the report warns.
pub fn hosts_agree(run: &Run, split: &BTreeSet<String>) {
    let files = run.after.files();
    let (warned, quiet): (Vec<_>, Vec<_>) = files.iter().partition(|file| run.warns_of(file));
    for file in &quiet {
        let is_whole = !split.contains(file.agent());
        for other in quiet.iter().filter(|other| other.path != file.path) {
            let (is_same_agent, paths) =
                (is_whole && other.agent() == file.agent(), format!("{} and {}", file.path, other.path));
            if other.host().id == file.host().id {
                assert!(!is_same_agent && other.name() != file.name(), "{paths} both load, unreported");
            } else if is_same_agent {
                assert_eq!(file.facts(), other.facts(), "one of {paths} is stale, unreported");
            }
        }
        if is_whole && warned.iter().all(|other| other.agent() != file.agent()) {
            let family = run.after.files_of(file.agent());
            assert_eq!(family.len(), HOSTS.len(), "a host lacks {}, unreported", file.path);
            assert_eq!(family.iter().filter(|file| file.is_original()).count(), 1, "originals of {}", file.path);
        }
    }
}

pub fn conflicts_fail(run: &Run) {
    assert_eq!(run.code, i32::from(run.says("conflict") || run.says("conflict-markers")), "the exit code");
}

pub fn check_foretells(check: &Run, sync: &Run) {
    assert!(!check.wrote(), "--check wrote");
    assert_eq!(changes(check), changes(sync), "--check foretold something else");
    let has_orphans = sync.after.files().iter().any(|file| sync.says_of(&file.path, "orphan"));
    let is_in_step = sync.before == sync.after && sync.code == 0 && !has_orphans;
    assert_eq!(check.code, i32::from(!is_in_step), "the exit code of --check");
}

pub fn nothing_is_left_to_do(first: &Run, second: &Run) {
    let writes = ["created", "updated", "removed"].iter().any(|status| second.says(status));
    assert!(!second.wrote() && !writes, "a second sync wrote: {:#?}", changes(second));
    assert_eq!(first.code, second.code, "the exit code of a second sync: {:#?}", changes(second));
}

pub fn markers_stop_a_file(run: &Run) {
    for file in run.before.files().iter().filter(|file| file.has_markers_outside_record()) {
        assert!(run.code == 1 && run.says_of(&file.path, "conflict-markers"), "{} passes with markers", file.path);
        assert_eq!(run.after.0.get(&file.path), Some(&file.text), "a file with markers is touched");
    }
    let marked = |tree: &Tree| tree.files().into_iter().filter(File::has_markers_outside_record).count();
    assert_eq!(marked(&run.before), marked(&run.after), "markers have spread");
}

fn changes(run: &Run) -> Vec<(&str, &[String])> {
    let entries = run.entries.iter().filter(|entry| !entry.says("unchanged"));
    entries.map(|entry| (entry.words[0].as_str(), &entry.paths[..])).collect()
}
