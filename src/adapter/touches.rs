//! The files and addresses that a shell line touches, as far as one host's rules follow it there.

use std::path::{Path, PathBuf};

use super::event::domain_of;
use crate::files::{lexically_absolute, real_path};
use crate::host::Host;
use crate::host::permissions::ShellReading;
use crate::item::policy::{Folders, invocations, is_listed};
use crate::shell::Line;

/// A name that only a pattern for all files of a folder matches.
const ANY_FILE: &str = "\u{1}";
/// How many changes of folder are followed in one line.
const MOST_FOLDERS: usize = 16;

pub(super) enum Touch {
    /// The path starts from the working folder.
    File {
        ability: &'static str,
        path: PathBuf,
    },
    Domain(String),
}

/// Which word is a file is not known for sure, so each that may be one counts as one.
pub(super) fn touches(line: &Line, host: Host, home: &Path) -> Vec<Touch> {
    let reading = &host.table.permissions.shell;
    let runners = [&reading.runners[..], &reading.runners_for_files].concat();
    let (folders, mut files, mut touches) = (folders_of(line, host, home), Vec::new(), Vec::new());
    for words in line.commands.iter().flat_map(|command| invocations(command, reading, &runners)) {
        for (ability, programs) in
            [("read", &reading.readers), ("edit", &reading.changers), ("write", &reading.changers)]
        {
            if is_listed(programs, &words) {
                files.extend(operands(&words, reading).map(|file| (ability, with_home(file, home))));
            }
        }
        if is_listed(&reading.fetchers, &words) {
            touches.extend(operands(&words, reading).map(|address| Touch::Domain(domain_of(address))));
        }
    }
    for redirection in &line.redirections {
        let abilities = if redirection.writes { &["edit", "write"][..] } else { &["read"] };
        files.extend(abilities.iter().map(|&ability| (ability, with_home(&redirection.file.text, home))));
    }
    for (ability, file) in files {
        touches.extend(folders.iter().map(|folder| Touch::File { ability, path: folder.join(&file) }));
    }
    touches
}

/// The working folder, and each that the line may change to.
pub(super) fn folders_of(line: &Line, host: Host, home: &Path) -> Vec<PathBuf> {
    let (reading, mut folders) = (&host.table.permissions.shell, vec![PathBuf::new()]);
    let runners = [&reading.runners[..], &reading.runners_for_files].concat();
    for words in line.commands.iter().flat_map(|command| invocations(command, reading, &runners)) {
        if words.first().is_some_and(|program| program == "cd") && folders.len() < MOST_FOLDERS {
            let last = folders.last().cloned().unwrap_or_default();
            folders.extend(operands(&words, reading).next().map(|folder| last.join(with_home(folder, home))));
        }
    }
    folders
}

/// What the shell makes of a `path` that may be a glob, if that is there.
pub(super) fn expanded(working_folder: &Path, path: &Path) -> Vec<PathBuf> {
    if !path.to_string_lossy().contains(['*', '?', '[']) || working_folder.join(path).exists() {
        return vec![path.to_owned()];
    }
    let pattern = Path::new(&glob::Pattern::escape(&working_folder.to_string_lossy())).join(path);
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let names_hidden = path.iter().any(|part| part.len() > 1 && part != ".." && part.as_encoded_bytes()[0] == b'.');
    let is_hidden = |found: &PathBuf| found.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    // To a shell, two stars are one.
    let mut characters = Vec::from_iter(pattern.to_string_lossy().chars());
    characters.dedup_by(|one, other| (*one, *other) == ('*', '*'));
    let pattern = String::from_iter(characters);
    let found = glob::glob_with(&pattern, options).into_iter().flatten().flatten();
    found.filter(|found| names_hidden || !is_hidden(found)).collect()
}

/// The arguments that are no options, and the values of the options.
fn operands<'w>(words: &'w [String], reading: &ShellReading) -> impl Iterator<Item = &'w str> {
    let arguments = words.get(1..).unwrap_or_default();
    let may_name_pattern =
        arguments.iter().any(|word| word.starts_with("--") || (word.starts_with('-') && word.contains(['e', 'f'])));
    let skipped = usize::from(is_listed(&reading.pattern_first, words) && !may_name_pattern);
    let values = arguments.iter().flat_map(|word| values_in(word));
    arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')).skip(skipped).chain(values)
}

/// What may be the value of an option, as in `--target=a`, `-ta` and `-rt.a`.
fn values_in(word: &str) -> impl Iterator<Item = &str> {
    let letters = word.strip_prefix('-').filter(|rest| !rest.starts_with('-')).unwrap_or_default();
    let attached = [letters.get(1..), Some(letters.trim_start_matches(|it: char| it.is_ascii_alphabetic()))];
    attached.into_iter().chain([word.split_once('=').map(|(_, value)| value)]).flatten().filter(|it| !it.is_empty())
}

fn with_home(word: &str, home: &Path) -> PathBuf {
    let rest = ["~", "$HOME", "${HOME}"].iter().find_map(|name| word.strip_prefix(name));
    match rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => home.join(rest.trim_start_matches('/')),
        None => word.into(),
    }
}

/// The paths that a rule may know a file by: as it was named, and where its links lead. A folder stands for its files too.
pub(super) fn spellings(path: &Path, Folders { project, home }: &Folders) -> Vec<PathBuf> {
    let named = lexically_absolute(project, path);
    // A file that is yet to be made lies where its nearest folder really is.
    let there = path.ancestors().find(|it| it.exists()).unwrap_or(path);
    let real = lexically_absolute(&real_path(there), path.strip_prefix(there).unwrap_or(Path::new("")));
    let from_anchor = |anchor: &PathBuf| Some(anchor.join(real.strip_prefix(real_path(anchor)).ok()?));
    let real = [project, home].into_iter().find_map(from_anchor).unwrap_or(real);
    let mut paths = vec![named, real];
    paths.dedup();
    if path.is_dir() {
        paths.extend(Vec::from_iter(paths.iter().map(|folder| folder.join(ANY_FILE))));
    }
    paths
}
