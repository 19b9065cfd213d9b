//! Which files in a skill's folder belong to the skill.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::DirEntry;

use super::judging::BundledFile;
use crate::diagnostic::{Code, Diagnostic};
use crate::disk::{Disk, is_backup, is_own_name};
use crate::files::{Admission, MAX_ENTRIES, Problem, Tree, parent, real_path};
use crate::record::derived;

/// What tools leave behind in a folder.
const LITTER: [&str; 3] = [".git", "__pycache__", ".DS_Store"];

/// By their paths in the skill's folder.
pub(super) type Files = BTreeMap<PathBuf, BundledFile<'static>>;

/// The files beside `main`, and why others cannot be copied. A link may not lead out of the `project`, since anybody
/// can commit one that leads to a key. A folder that is too large to be seen whole fails, lest the rest pass for deleted.
pub(super) fn files_beside(main: &Path, project: Option<&Path>, disk: &Disk) -> Result<(Files, Vec<Problem>), Problem> {
    let folder = parent(main);
    let is_foreign = |target: &Path| {
        let mut bounds = [folder, parent(folder)].into_iter().chain(project);
        project.is_some() && !bounds.any(|bound| real_path(target).starts_with(real_path(bound)))
    };
    let foreign =
        || Diagnostic::new(Code::PartDropped, "was not copied, because it is a link that leads out of the project");
    let admit = |entry: &DirEntry| match entry.path() {
        _ if entry.depth() == 0 => Admission::Take,
        path if is_litter(path) => Admission::PassOver,
        path if entry.path_is_symlink() && is_foreign(path) => Admission::Refuse(foreign()),
        _ => Admission::Take,
    };
    let mut tree = if folder.is_dir() { Tree::below(folder, admit) } else { Tree::default() };
    if tree.is_cut_short {
        let message = format!("has more than {MAX_ENTRIES} files, so none of them was copied");
        return Err((folder.to_owned(), Diagnostic::new(Code::TooLarge, message)));
    }
    disk.update_listing(folder, &mut tree.files);

    let mut files = Files::new();
    for path in tree.files.iter().filter(|path| *path != main && !is_litter(path)) {
        let relative = path.strip_prefix(folder).unwrap_or(path).to_owned();
        if is_derived(&relative, path, disk) {
            continue;
        }
        match disk.target_of_plain_link(path) {
            Some(target) if is_foreign(&target) || !target.is_file() => tree.problems.push((path.clone(), foreign())),
            target => drop(files.insert(relative, BundledFile::copy_of(target.unwrap_or_else(|| path.clone()), path))),
        }
    }
    Ok((files, tree.problems))
}

fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_editors =
        matches!(name.as_encoded_bytes(), [b'.', .., b'.', b's', b'w', b'a'..=b'p'] | [b'.', b'#', ..] | [.., b'~']);
    is_editors || is_own_name(name) || is_backup(path) || LITTER.iter().any(|litter| name == *litter)
}

/// agentconv puts such a file into a subfolder, and it is about one host.
fn is_derived(relative: &Path, path: &Path, disk: &Disk) -> bool {
    const LARGEST: usize = 1024;
    let is_marked = |text: Option<String>| text.is_some_and(|text| derived::is_marked(&text));
    relative.iter().count() > 1
        && relative.extension() == Some("yaml".as_ref())
        && disk.read_up_to(path, LARGEST).is_ok_and(is_marked)
}
