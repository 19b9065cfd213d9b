//! Asking the user's git: for a clone, for the earlier versions of files, and for what it ignores.

use std::io;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::diagnostic::ticked;
use crate::document::MAX_BYTES;

/// A clone of `url`, or git's reason why there is none. `protocols` limits where it may come from.
pub(crate) fn clone(url: &str, revision: Option<&str>, protocols: Option<&str>) -> Result<TempDir, String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let git = |arguments: &[&str]| run(folder.path(), arguments, protocols);
    match revision {
        None => git(&["clone", "--quiet", "--depth=1", "--", url, "."])?,
        Some(revision) if revision.starts_with('-') => return Err(format!("{} is not a revision", ticked(revision))),
        Some(revision) => {
            git(&["clone", "--quiet", "--", url, "."])?;
            git(&["checkout", "--quiet", revision, "--"])?;
        }
    }
    Ok(folder)
}

/// Fetches the submodules of a clone, if it has any.
pub(crate) fn add_submodules(clone: &Path, protocols: &str) -> Result<(), String> {
    let update = || run(clone, &["submodule", "--quiet", "update", "--init", "--recursive"], Some(protocols));
    if clone.join(".gitmodules").exists() { update() } else { Ok(()) }
}

/// The id and the path of every version that git knows of the files in `folder`, the newest first.
pub(crate) fn versions_in(folder: &Path) -> Vec<(String, PathBuf)> {
    let listing = |arguments: &str| {
        let output = git(folder).args(arguments.split(' ')).output();
        String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default()).into_owned()
    };
    let staged = listing("ls-files --stage -z .");
    let staged = staged.split('\0').filter_map(|entry| {
        let (header, path) = entry.split_once('\t')?;
        Some((header.split(' ').nth(1)?.to_owned(), path.into()))
    });
    let log = listing(
        "log --all --reflog --full-history --root -m --raw --no-abbrev --no-renames --no-show-signature --format= -z .",
    );
    let fields: Vec<_> = log.split('\0').map(str::trim_start).filter(|field| !field.is_empty()).collect();
    let committed =
        fields.chunks_exact(2).filter_map(|pair| Some((pair[0].split(' ').nth(3)?.to_owned(), pair[1].into())));
    staged.chain(committed).collect()
}

/// The content of each version with one of these ids, up to the size of an agent file.
pub(crate) fn contents(folder: &Path, ids: &[&str]) -> io::Result<Vec<Vec<u8>>> {
    let mut request = tempfile::tempfile()?;
    request.write_all((ids.join("\n") + "\n").as_bytes())?;
    request.rewind()?;
    let output = git(folder).args(["cat-file", "--batch"]).stdin(request).output()?.stdout;
    let (mut rest, mut contents) = (&output[..], Vec::new());
    // Each answer is a line that ends in the size, and then the content. An unknown id has no size.
    while let Some(end) = memchr::memchr(b'\n', rest) {
        let size = String::from_utf8_lossy(&rest[..end]).rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
        rest = &rest[end + 1..];
        if let Some((content, after)) = size.and_then(|size| rest.split_at_checked(size)) {
            contents.extend((content.len() <= MAX_BYTES).then(|| content.to_owned()));
            rest = after.get(1..).unwrap_or_default();
        }
    }
    Ok(contents)
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(["-c", "core.autocrlf=false"]).stdin(Stdio::null());
    // A git hook that runs agentconv passes these on, and they hold only at the root of the user's repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    command
}

fn run(folder: &Path, arguments: &[&str], protocols: Option<&str>) -> Result<(), String> {
    let mut command = git(folder);
    let output = command.args(arguments).envs(protocols.map(|list| ("GIT_ALLOW_PROTOCOL", list))).output();
    let output = output.map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned())
}

/// Whether git would commit a copy at `destination`, though it leaves out the `source`.
pub(crate) fn would_expose(source: &Path, destination: &Path) -> bool {
    let is_ignored = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
        git(folder).args(["check-ignore", "--quiet", "--"]).arg(&path).output().ok()?.status.code()
    };
    is_ignored(source) == Some(0) && is_ignored(destination) == Some(1)
}

/// The files below `folder` that git has under this name, as paths from there.
pub(crate) fn files_named(folder: &Path, name: &str) -> Vec<PathBuf> {
    let output = git(folder).args(["ls-files", "-z", "--", &format!("*/{name}")]).output();
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).split_terminator('\0').map(PathBuf::from).collect()
}
