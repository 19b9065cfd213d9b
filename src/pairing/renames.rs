//! Finding out, before anything is converted, which agents and skills will have other names in the target.

use super::allocator::Allocator;
use crate::collections::HashSet;
use crate::discover::HostFolder;
use crate::disk::Disk;
use crate::document::{Fences, key_of};
use crate::files::Found;
use crate::host::{FileKind, Host};
use crate::item::name;
use crate::parallel;
use crate::read::Reading;
use crate::role::Role;
use crate::translate::Renames;

/// The names of the agents and the skills in some folders of one host, a list for each folder and kind.
pub(crate) struct Roster(Vec<(FileKind, Vec<String>)>);

impl Roster {
    pub fn of(folders: &[HostFolder], targets: &[Host], disk: &Disk) -> Self {
        let mut lists = Vec::new();
        for folder in folders {
            for host in [FileKind::Agent, FileKind::Skill].into_iter().filter_map(|kind| folder.host.for_kind(kind)) {
                let files = disk.walk(host, &host.schema.layout.folder_in(&folder.path)).files;
                let names = parallel::map(files, |found| name_in(host, targets, &found, disk));
                lists.push((host.schema.kind, names.into_iter().flatten().collect()));
            }
        }
        Self(lists)
    }

    /// Those that will be others in `to`.
    pub fn renames_in(&self, to: Host) -> Renames {
        let mut renames = Renames::default();
        for (kind, names) in &self.0 {
            for (old, new) in to.for_kind(*kind).map(|to| allotted(to, names.clone())).unwrap_or_default() {
                renames.add(*kind, &old, &new);
            }
        }
        renames
    }
}

/// Each name that changes, with its new form. As in a batch, those that can stay as they are come first.
fn allotted(to: Host, mut names: Vec<String>) -> Vec<(String, String)> {
    let (mut taken, mut seen) = (Allocator::new(to.schema.names.any_case), HashSet::default());
    names.retain(|name| seen.insert(name.clone()));
    names.sort_by_key(|name| name::objection(&to.schema.names, name).is_some());
    let allot = |old: String| {
        let legal = name::legal(to, &old);
        let new = taken.take(&[&legal], |number| name::with_suffix(to, &legal, &format!("-{number}")));
        (new != old).then_some((old, new))
    };
    names.into_iter().filter_map(allot).collect()
}

fn name_in(from: Host, targets: &[Host], found: &Found, disk: &Disk) -> Option<String> {
    if from.schema.names.from_path {
        return from.name_at(&found.relative);
    }
    let (text, key) = (disk.read_item(from, &found.path).ok()?, &from.field(&Role::Name)?.key);
    let is_kept = |typed: &&str| {
        let mut targets = targets.iter().filter_map(|to| to.for_kind(from.schema.kind));
        targets.all(|to| name::objection(&to.schema.names, typed).is_none())
    };
    // Nearly all names are plain words that stay, and a whole reading of every file would double the time of a run.
    match plain_word(&text[Fences::find(&text).ok()?.frontmatter], key).filter(is_kept) {
        Some(typed) => Some(typed.to_owned()),
        None => Reading::new(from, &text).ok()?.item.name().map(str::to_owned),
    }
}

/// The value of `key`, if it is stated once, as one word that does not go on in the next line.
fn plain_word<'f>(frontmatter: &'f str, key: &str) -> Option<&'f str> {
    let mut lines = frontmatter.lines().filter(|line| !line.trim().is_empty());
    let word = lines.find(|line| key_of(line) == Some(key))?.split_once(':')?.1.trim();
    let is_word =
        word.starts_with(char::is_alphabetic) && word.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
    let goes_on = lines.clone().next().is_some_and(|next| next.starts_with([' ', '\t']));
    (is_word && !goes_on && lines.all(|line| key_of(line) != Some(key))).then_some(word)
}
