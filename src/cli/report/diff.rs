//! A unified diff in colour.

use anstyle::Style;

use crate::cli::terminal::{BOLD, CYAN, GREEN, RED, paint, safe};

pub(super) fn render(diff: &str) -> String {
    let line = |(index, line): (usize, &str)| {
        // A carriage return stays only where it ends a line, so that the diff still applies.
        let content = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
        let style = match content.chars().next() {
            _ if index < 2 => BOLD,
            Some('@') => CYAN,
            Some('+') => GREEN,
            Some('-') => RED,
            _ => Style::new(),
        };
        paint(style, safe(content)) + &line[content.len()..]
    };
    diff.split_inclusive('\n').enumerate().map(line).collect()
}
