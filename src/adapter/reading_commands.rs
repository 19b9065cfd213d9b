//! The shell lines that can neither write nor start another program. In doubt, a line can.

use std::path::Path;

use regex_lite::Regex;

use super::side::Side;
use crate::collections::{HashSet, IndexSet};
use crate::host::protocol::ReadingCommand;
use crate::item::policy::invocations;
use crate::shell::{Line, SimpleCommand, Word};

/// Those that an agent with these `abilities` may run.
fn open_to<'c>(commands: &'c [ReadingCommand], abilities: &HashSet<&str>) -> Vec<&'c ReadingCommand> {
    let has = |command: &ReadingCommand| command.ability.as_deref().is_some_and(|it| abilities.contains(it));
    let can_read = commands.iter().any(has);
    commands.iter().filter(|command| has(command) || (can_read && command.ability.is_none())).collect()
}

pub(super) fn programs_for<'c>(commands: &'c [ReadingCommand], abilities: &HashSet<&str>) -> IndexSet<&'c String> {
    open_to(commands, abilities).into_iter().flat_map(|command| &command.programs).collect()
}

pub(super) fn only_reads(commands: &[ReadingCommand], abilities: &HashSet<&str>, line: &Line) -> bool {
    let open = open_to(commands, abilities);
    // The shell opens a connection for some paths below `/dev`, so not even reading is redirected.
    let is_tame = line.is_plain && line.redirections.iter().all(|it| it.file.typed == "/dev/null");
    is_tame
        && !line.commands.is_empty()
        && !line.sets_variables()
        && line.commands.iter().all(|command| open.iter().any(|row| fits(row, command)))
}

fn fits(row: &ReadingCommand, command: &SimpleCommand) -> bool {
    let Some((program, arguments)) = command.words.split_first() else { return false };
    // What braces and classes turn into is not worked out.
    let is_opaque = |word: &Word| word.find_active(&["{", "["]).is_some();
    if !command.assignments.is_empty() || !row.programs.contains(&program.typed) || arguments.iter().any(is_opaque) {
        return false;
    }
    let Some(further) = &row.further else { return true };
    let patterns = row.first.iter().chain(std::iter::repeat(further));
    // A glob could turn into the name of a file that looks like an option.
    arguments.len() >= row.first.len()
        && arguments.iter().zip(patterns).all(|(word, pattern)| {
            let starts_with_glob = word.find_active(&["*", "?"]).is_some() && word.text.starts_with(['*', '?', '-']);
            word.is_literal
                && !starts_with_glob
                && Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|regex| regex.is_match(&word.text))
        })
}

/// A folder whose files a line searches.
pub(super) struct Search {
    pub folder: String,
    /// A regular expression that matches at least the lines which it shows. It is empty for all lines.
    pub pattern: String,
}

/// Which word is the pattern is not known for sure, so each that may be counts.
pub(super) fn searches(line: &Line, running: Side, working_folder: &Path) -> Vec<Search> {
    let rows = running.protocol.reading_commands.iter().filter(|row| row.ability.as_deref() == Some("grep"));
    let (programs, reading) =
        (Vec::from_iter(rows.flat_map(|row| &row.programs)), &running.host.table.permissions.shell);
    let mut searches = Vec::new();
    for words in line.commands.iter().flat_map(|command| invocations(command, reading, &reading.runners)) {
        let Some((_, arguments)) = words.split_first().filter(|(program, _)| programs.contains(program)) else {
            continue;
        };
        let (options, operands): (Vec<_>, Vec<_>) = arguments.iter().partition(|word| word.starts_with('-'));
        let (paths, patterns): (Vec<_>, Vec<_>) =
            operands.into_iter().partition(|word| working_folder.join(word).exists());
        // These take the pattern from elsewhere, change its syntax, or show the lines that do not match.
        let changes_pattern = |option: &&String| option.starts_with("--") || option.contains(['e', 'f', 'F', 'v', 'L']);
        let is_known = !options.iter().any(changes_pattern);
        let pattern =
            if is_known { Vec::from_iter(patterns.iter().map(|it| it.as_str())).join("|") } else { String::new() };
        let names_paths = !paths.is_empty() && !patterns.is_empty();
        let mut folders = Vec::from_iter(paths.into_iter().filter(|path| working_folder.join(path).is_dir()).cloned());
        let goes_down = reading.searchers.contains(&words[0]) || options.iter().any(|it| it.contains(['r', 'R']));
        folders.extend((!names_paths && goes_down).then(|| ".".to_owned()));
        let lists_names = options.iter().any(|option| *option == "--files");
        searches.extend(
            folders.into_iter().filter(|_| !lists_names).map(|folder| Search { folder, pattern: pattern.clone() }),
        );
    }
    searches
}
