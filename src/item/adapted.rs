//! The command line by which a converted hook runs its script through `agentconv hook`.
//!
//! Users store these lines. `docs/reference/formats.md` gives the format, which every later release has to read.

use crate::diagnostic::ticked;
use crate::shell;
use crate::shell::windows::{POWERSHELL_CLAUSE, QUOTES_PROBE, STOP_FOR_CMD, acts_in_cmd, parsable_by_powershell};

const PROGRAM: &str = "agentconv";
const COMMAND: &str = "hook";
const ON_FAILURE: &str = " || ";
pub(super) const QUOTES_FLAG: &str = "--quotes";
pub(super) const CMD_FLAG: &str = "--in-cmd";
pub(crate) const NEEDS_POSIX_SHELL: &str =
    "cmd cannot pass this hook on; put the script into a file, and make the file's path the whole command";
const NOT_ONE_WORD: &str = "the script's command has to be one word, in quotes; if the shell cannot pass it on so, put the script into a file, and make the file's path the whole command";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Adapted {
    /// The ids of the host that the script was written for, and of the one that runs it.
    pub from: String,
    pub to: String,
    /// The agent whose calls alone concern the script.
    pub agent: Option<String>,
    /// The plugin that the script came with.
    pub plugin: Option<String>,
    /// The handler's `if`.
    pub condition: Option<String>,
    /// The script's own matcher, where the running host's takes more.
    pub matcher: Option<String>,
    /// Whether the script is for the form of its event that has its keys in camel case.
    pub in_camel_case: bool,
    /// Tools that the running host lets the matcher take, and the script's host did not.
    pub except: Vec<String>,
    /// Tools of the running host that the script knows under another tool's name, each with that name.
    pub aliases: Vec<(String, String)>,
    pub env: Vec<(String, String)>,
    /// The folder that the script runs in, from the project's.
    pub folder: Option<String>,
    /// Whether a script that fails blocks the call, and after how many seconds it counts as failed.
    pub fails_closed: bool,
    pub time_limit: Option<u64>,
    pub command: String,
    /// With these, `command` is a program, and runs without a shell.
    pub arguments: Option<Vec<String>>,
}

impl Adapted {
    /// Reads the words after `agentconv hook`.
    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let (mut words, mut adapted) = (words.into_iter(), Self::default());
        while let Some(flag) = words.next().filter(|word| word != "--") {
            let mut value = || words.next().ok_or_else(|| format!("{flag} needs a value"));
            match flag.as_str() {
                "--from" => adapted.from = value()?,
                "--to" => adapted.to = value()?,
                "--agent" => adapted.agent = Some(value()?),
                "--plugin" => adapted.plugin = Some(value()?),
                "--if" => adapted.condition = Some(value()?),
                "--matcher" => adapted.matcher = Some(value()?),
                "--camel-case" => adapted.in_camel_case = true,
                "--except" => adapted.except.push(value()?),
                "--as" => adapted.aliases.push(pair(&value()?)?),
                "--env" => adapted.env.push(pair(&value()?)?),
                "--cwd" => adapted.folder = Some(value()?),
                "--fail-closed" => adapted.fails_closed = true,
                "--timeout" => {
                    adapted.time_limit = Some(value()?.parse().map_err(|_| "--timeout needs whole seconds")?)
                }
                CMD_FLAG => drop(value()?),
                QUOTES_FLAG => require_quotes(&value()?)?,
                "--exec" => adapted.arguments = Some(Vec::new()),
                _ => return Err(format!("there is no flag {}; a newer agentconv may have it", ticked(flag))),
            }
        }
        adapted.command = words.next().ok_or("the script's command has to follow `--`")?;
        match &mut adapted.arguments {
            Some(arguments) => arguments.extend(words),
            None if words.next().is_some() => return Err(NOT_ONE_WORD.to_owned()),
            None => {}
        }
        Ok(adapted)
    }

    /// Reads a handler's command. None if it does not run through the adapter.
    pub fn parse(line: &str) -> Option<Result<Self, String>> {
        match own_words(line)? {
            Ok(words) if words.first().is_some_and(|first| !first.starts_with('-')) => None,
            words => Some(words.and_then(Self::from_words)),
        }
    }

    /// Whether the adapter is called anywhere in a command, even where [`Self::parse`] cannot take it out.
    pub fn is_within(line: &str) -> bool {
        line.contains(PROGRAM) && line.contains(&format!(" {COMMAND} --"))
    }

    /// The handler's command. `fallback` runs if the adapter is missing or fails.
    ///
    /// With `hides_variables`, a host that fills in `$NAME` on loading finds none.
    pub fn line(&self, fallback: Option<&str>, hides_variables: bool) -> String {
        let hidden = |word: String| if hides_variables { word.replace('$', "$''") } else { word };
        let word = |text: &str| hidden(shell::word(text));
        let mut words = Vec::new();
        let mut flag = |name: &str, value: &str| words.push(format!("--{name} {}", word(value)));
        flag("from", &self.from);
        flag("to", &self.to);
        self.agent.iter().for_each(|name| flag("agent", name));
        self.plugin.iter().for_each(|name| flag("plugin", name));
        self.condition.iter().for_each(|rule| flag("if", rule));
        self.matcher.iter().for_each(|matcher| flag("matcher", matcher));
        self.except.iter().for_each(|tool| flag("except", tool));
        self.aliases.iter().for_each(|(tool, name)| flag("as", &format!("{tool}={name}")));
        self.env.iter().for_each(|(name, value)| flag("env", &format!("{name}={value}")));
        self.folder.iter().for_each(|folder| flag("cwd", folder));
        self.time_limit.iter().for_each(|seconds| flag("timeout", &seconds.to_string()));
        words.extend(self.fails_closed.then(|| "--fail-closed".to_owned()));
        words.extend(self.in_camel_case.then(|| "--camel-case".to_owned()));
        words.push(if self.arguments.is_some() { "--exec --" } else { "--" }.to_owned());
        // Always in quotes, so that an argument which someone adds lands inside them.
        words.push(hidden(shell::quoted(&self.command)));
        words.extend(self.arguments.iter().flatten().map(|text| word(text)));
        with_fallback(&words, fallback)
    }
}

/// The words after `agentconv hook`, up to the fallback. None for any other command.
pub(super) fn own_words(line: &str) -> Option<Result<Vec<String>, String>> {
    if !line.contains(PROGRAM) {
        return None;
    }
    let end = [ON_FAILURE, POWERSHELL_CLAUSE].iter().filter_map(|opening| shell::find_unquoted(line, opening)).min();
    let own = end.map_or(line, |at| &line[..at]);
    let words = match shell_words::split(own) {
        Ok(words) => words,
        Err(error) => return Adapted::is_within(line).then(|| Err(error.to_string())),
    };
    // Where the program is not on the path, people put its folder or a variable before it.
    let mut words = words.into_iter().skip_while(|word| shell::is_assignment(word));
    let is_adapter = words.next()?.rsplit('/').next() == Some(PROGRAM) && words.next()? == COMMAND;
    is_adapter.then(|| Ok(words.collect()))
}

/// The folder or the variables that a person has put before the program, if any.
pub(super) fn start_of(line: &str) -> &str {
    line.find(&format!("{PROGRAM} {COMMAND} ")).map_or("", |at| &line[..at])
}

/// The reverse of [`own_words`], for words that are quoted already.
pub(super) fn with_fallback(words: &[String], fallback: Option<&str>) -> String {
    let mut words = words.to_vec();
    let ending = match fallback {
        None => String::new(),
        Some(clause) if clause.starts_with(POWERSHELL_CLAUSE.trim_start()) => {
            // A script that has lost its quotes may not be found, or may miss the call.
            if words.iter().any(|word| word.contains('"')) {
                insert_before_quotes(&mut words, QUOTES_FLAG, QUOTES_PROBE);
            }
            format!(" {clause}")
        }
        Some(command) => {
            // A script's own `|| exit 0` must not let the call through.
            if words.iter().any(|word| acts_in_cmd(word)) {
                insert_before_quotes(&mut words, CMD_FLAG, STOP_FOR_CMD);
            }
            format!("{ON_FAILURE}{command}")
        }
    };
    format!("{PROGRAM} {COMMAND} {}{ending}", parsable_by_powershell(&words.join(" ")))
}

fn insert_before_quotes(words: &mut Vec<String>, flag: &str, value: &str) {
    let first_quoted = words.iter().position(|word| word.contains('\'') || word.ends_with("--")).unwrap_or_default();
    words.insert(first_quoted, format!("{flag} {}", shell::quoted(value)));
}

pub(super) fn require_quotes(probe: &str) -> Result<(), String> {
    if probe == QUOTES_PROBE {
        return Ok(());
    }
    Err("this shell has dropped the double quotes in the hook's command; install PowerShell 7.3 or later".to_owned())
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or_else(|| format!("{} needs the form NAME=VALUE", ticked(text)))?;
    Ok((name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_command_survives(text in r#"([a '’"$\\{}\n#]| `#in-powershell;| \|\| |agentconv|--){0,12}"#, is_program: bool, hides: bool, has_clause: bool) {
            let adapted = Adapted {
                from: "a".into(),
                to: "b".into(),
                condition: Some(text.clone()),
                arguments: is_program.then(|| vec![text.clone()]),
                command: text,
                ..Adapted::default()
            };
            let line = adapted.line(Some(if has_clause { "`#in-powershell; exit 2 #` || exit 2" } else { "echo 'no agentconv'" }), hides);
            let shows_variable = line.contains("$a") || line.contains("${");
            prop_assert!(!(hides && shows_variable));
            prop_assert_eq!(Adapted::parse(&line), Some(Ok(adapted)));
        }
    }
}
