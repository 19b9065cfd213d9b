//! The first line of a file that agentconv makes whole, such as a plugin. It tells whether somebody has edited the rest.
//!
//! `docs/reference/formats.md` gives the format, which every later release has to read.

use std::path::Path;

use super::origin::Sum;

const MARK: &str = "Made by agentconv 1, ";
const NOTICE: &str = "It is made anew from the originals, unless you edit it.";

/// `body` below its first line, which is a comment in a file with this name.
pub(crate) fn marked(path: &Path, body: &str) -> String {
    let (opening, closing) = match path.extension().and_then(|ending| ending.to_str()) {
        Some("js") => ("//", ""),
        Some("md") => ("<!--", " -->"),
        _ => ("#", ""),
    };
    format!("{opening} {MARK}{}. {NOTICE}{closing}\n{body}", Sum::of(body))
}

/// It also holds for the Markdown form of a TOML file.
pub(crate) fn is_marked(text: &str) -> bool {
    text.lines().take(2).any(|line| sum_in(line).is_some())
}

pub(crate) fn is_unedited(text: &str) -> bool {
    text.split_once('\n').is_some_and(|(first, body)| sum_in(first) == Some(Sum::of(body)))
}

fn sum_in(line: &str) -> Option<Sum> {
    let (_, comment) = line.split_once(' ')?;
    Sum::parse(comment.strip_prefix(MARK)?.split_once('.')?.0)
}
