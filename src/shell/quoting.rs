//! Putting text into a shell command without breaking its quotes.

use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path};

/// `command` with each of `spans`, which are in order, replaced. `text` gets the quote that is open there.
pub(crate) fn replace(
    command: &str,
    spans: impl IntoIterator<Item = Range<usize>>,
    text: impl Fn(Option<char>) -> String,
) -> String {
    let (mut out, mut done, mut quoting) = (String::new(), 0, Quoting::default());
    for span in spans {
        let Some(before) = command.get(done..span.start) else { continue };
        before.chars().for_each(|character| quoting.pass(character));
        out += before;
        out += &text(quoting.open);
        done = span.end;
    }
    out + command.get(done..).unwrap_or_default()
}

/// Where `needle` first stands outside all quotes.
pub(crate) fn find_unquoted(command: &str, needle: &str) -> Option<usize> {
    let mut quoting = Quoting::default();
    command.char_indices().find_map(|(at, character)| {
        let is_found = quoting.open.is_none() && !quoting.is_escaped && command[at..].starts_with(needle);
        quoting.pass(character);
        is_found.then_some(at)
    })
}

/// How far a shell has got with the quotes of a command.
#[derive(Default)]
struct Quoting {
    open: Option<char>,
    /// Quoting starts afresh in each `$( )`. These are the quotes around the open parentheses.
    outer: Vec<Option<char>>,
    is_escaped: bool,
    follows_dollar: bool,
}

impl Quoting {
    fn pass(&mut self, character: char) {
        let follows_dollar = std::mem::replace(&mut self.follows_dollar, character == '$' && !self.is_escaped);
        match (character, self.open) {
            _ if self.is_escaped => self.is_escaped = false,
            ('\\', None | Some('"')) => self.is_escaped = true,
            ('"' | '\'', None) => self.open = Some(character),
            ('"' | '\'', Some(open)) if open == character => self.open = None,
            ('(', None) => self.outer.push(None),
            ('(', Some('"')) if follows_dollar => self.outer.push(self.open.take()),
            (')', None) => self.open = self.outer.pop().flatten(),
            _ => {}
        }
    }
}

/// `text` as one word, in which the shell replaces nothing.
pub(crate) fn word(text: &str) -> String {
    let is_bare = !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "/._-,=".contains(it));
    if is_bare { text.to_owned() } else { quoted(text) }
}

/// The same for a path, which with `/` needs no quotes on Windows either.
pub(crate) fn path(path: &Path) -> String {
    word(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Whether a word before a program's name sets a variable.
pub(crate) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', ' ', '-']))
}
