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
    pub fn of(folders: &[HostFolder], disk: &Disk) -> Self {
        let mut lists = Vec::new();
        for folder in folders {
            for host in [FileKind::Agent, FileKind::Skill].into_iter().filter_map(|kind| folder.host.for_kind(kind)) {
                let files = disk.walk(host, &host.schema.layout.folder_in(&folder.path)).files;
                let names = parallel::map(files, |found| name_in(host, &found, disk));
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

fn name_in(from: Host, found: &Found, disk: &Disk) -> Option<String> {
    if from.schema.names.from_path {
        return from.name_at(&found.relative);
    }
    let (text, key) = (disk.read_item(from, &found.path).ok()?, &from.field(&Role::Name)?.key);
    let frontmatter = &text[Fences::find(&text).ok()?.frontmatter];
    let typed = frontmatter.lines().find(|line| key_of(line) == Some(key))?.split_once(':')?.1.trim();
    // Nearly all names are plain words, and a whole reading of every file would double the time of a run.
    let is_plain =
        typed.starts_with(char::is_alphabetic) && typed.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
    if is_plain { Some(typed.to_owned()) } else { Reading::new(from, &text).ok()?.item.name().map(str::to_owned) }
}
