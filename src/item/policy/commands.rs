//! The commands of a shell line as one host's rules see them.

use crate::host::permissions::ShellReading;
use crate::shell::{self, Line, SimpleCommand};

/// How deep a line may lie in the arguments of programs that run others.
const MOST_NESTED: usize = 4;
/// How many words such programs may have before the one that they run.
const MOST_SKIPPED: usize = 64;

pub(super) struct SeenCommand<'l> {
    pub text: &'l str,
    /// A denial holds if it matches any of these: the command itself, and each that it may run.
    pub forms: Vec<String>,
    /// An approval has to match one of these. There is none if the line does more than its words show.
    pub approvable: Vec<String>,
    /// Whether it runs without an approval.
    pub is_harmless: bool,
    /// How many words are known before the first that only the shell will know.
    pub literal_words: usize,
}

impl<'l> SeenCommand<'l> {
    pub fn all_in(line: &'l Line, reading: &ShellReading) -> Vec<Self> {
        let is_tame = line.is_plain && line.redirections.iter().all(|it| it.file.text == "/dev/null");
        let seen = |command: &'l SimpleCommand| {
            let approvable = if is_tame { approvable(command, reading) } else { Vec::new() };
            let mut forms = vec![command.text.clone()];
            forms.extend(invocations(command, reading, &reading.runners).iter().map(|words| words.join(" ")));
            if reading.drops_folder {
                forms.extend(Vec::from_iter(forms.iter().skip(1).map(|form| without_folder(form).to_owned())));
            }
            let program = approvable.last().and_then(|form| form.split(' ').next());
            Self {
                text: &command.text,
                is_harmless: program.is_some_and(|program| reading.harmless.iter().any(|it| it == program)),
                literal_words: command.words.iter().position(|word| !word.is_literal).unwrap_or(usize::MAX),
                forms,
                approvable,
            }
        };
        line.commands.iter().map(seen).collect()
    }
}

/// The words of the command, and those of each that it may run through one of the `runners`.
pub(crate) fn invocations(command: &SimpleCommand, reading: &ShellReading, runners: &[String]) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    add_invocations(command, reading, runners, MOST_NESTED, &mut found);
    found
}

fn add_invocations(
    command: &SimpleCommand,
    reading: &ShellReading,
    runners: &[String],
    depth: usize,
    found: &mut Vec<Vec<String>>,
) {
    let words: Vec<_> = command.words.iter().map(|word| word.text.clone()).collect();
    found.push(words.clone());
    let is_runner = |word: &str| runners.iter().any(|runner| runner == without_folder(word));
    let start = words.iter().take(2).map(String::as_str).collect::<Vec<_>>().join(" ");
    if !words.first().is_some_and(|first| is_runner(first)) || reading.not_running.contains(&start) {
        return;
    }
    // Which options take a value is not known, so each word that may be the program counts as one.
    let mut takes_operand = false;
    for (index, pair) in words.windows(2).enumerate().take(MOST_SKIPPED) {
        let [before, word] = pair else { continue };
        takes_operand |= reading.runners_with_operand.contains(before);
        if word.contains(char::is_whitespace) && depth > 0 {
            for inner in Line::parse(word).commands {
                add_invocations(&inner, reading, runners, depth - 1, found);
            }
        }
        if word.starts_with('-') || shell::is_assignment(word) {
            continue;
        }
        found.push(words[index + 1..].to_vec());
        let may_be_value = before.starts_with('-') || word.starts_with(|it: char| it.is_ascii_digit());
        if !may_be_value && !is_runner(word) && !std::mem::take(&mut takes_operand) {
            break;
        }
    }
}

/// A command without the folder of its program.
pub(crate) fn without_folder(command: &str) -> &str {
    let program = command.split(' ').next().unwrap_or_default();
    &command[program.rfind('/').map_or(0, |slash| slash + 1)..]
}

/// The command as it was typed, and then without each program around it that changes nothing.
fn approvable(command: &SimpleCommand, reading: &ShellReading) -> Vec<String> {
    let is_safe = |assignment: &String| {
        let Some((name, value)) = assignment.split_once('=') else { return false };
        reading.safe_variables.iter().any(|safe| safe == name)
            && value.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
    };
    let texts: Vec<_> = command.words.iter().map(|word| word.text.as_str()).collect();
    if !command.assignments.iter().all(is_safe) {
        return Vec::new();
    }
    let (mut forms, mut start) = (Vec::new(), 0);
    while let Some((program, arguments)) = command.words[start..].split_first() {
        if is_listed(&reading.never_approved, &texts[start..]) {
            return Vec::new();
        }
        let words = [program.text.as_str()].into_iter().chain(arguments.iter().map(|word| word.typed.as_str()));
        forms.push(Vec::from_iter(words).join(" "));
        if !reading.approved_runners.contains(&program.text) {
            break;
        }
        let is_duration = |word: &&&str| {
            word.starts_with(|it: char| it.is_ascii_digit())
                && word.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok()
        };
        start += 1 + texts[start + 1..].iter().take(1).filter(is_duration).count();
    }
    forms
}

/// Whether the `list` has the program of these `words`. An entry may go on with the start of an option that it needs.
pub(crate) fn is_listed(list: &[String], words: &[impl AsRef<str>]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    list.iter().any(|entry| {
        let (name, option) =
            entry.split_once(' ').map_or((entry.as_str(), None), |(name, option)| (name, Some(option)));
        name == without_folder(program.as_ref())
            && option.is_none_or(|option| arguments.iter().any(|it| it.as_ref().starts_with(option)))
    })
}
