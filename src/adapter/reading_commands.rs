//! The shell lines that can neither write nor start another program. In doubt, a line can.

use regex_lite::Regex;

use crate::collections::{HashSet, IndexSet};
use crate::host::protocol::ReadingCommand;
use crate::shell::{Line, SimpleCommand};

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
    if !command.assignments.is_empty() || !row.programs.contains(&program.typed) {
        return false;
    }
    let Some(further) = &row.further else { return true };
    let patterns = row.first.iter().chain(std::iter::repeat(further));
    // A glob could turn into the name of a file that looks like an option.
    arguments.len() >= row.first.len()
        && arguments.iter().zip(patterns).all(|(word, pattern)| {
            word.is_literal && Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|regex| regex.is_match(&word.text))
        })
}
