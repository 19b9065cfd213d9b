//! Printing. Users' text passes through [`safe`], so that it cannot drive the terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};
use unicode_width::UnicodeWidthStr;

use super::{Error, Result};
use crate::diagnostic::Severity;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Out,
    Err,
}

impl Stream {
    /// Prints styled text, without its colours where they are not wanted.
    pub fn print(self, text: &str) -> Result<()> {
        finish(match self {
            Self::Out => anstream::stdout().write_all(text.as_bytes()),
            Self::Err => anstream::stderr().write_all(text.as_bytes()),
        })
    }
}

/// Prints a file's content, byte for byte.
pub(super) fn print_data(data: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    finish(out.write_all(data).and_then(|()| out.flush()))
}

fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        // The reader has seen enough, as `head` has.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failure(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn choose_colour(choice: ColorChoice) {
    match choice {
        ColorChoice::Auto => {}
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
}

pub(super) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub(super) fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => CYAN,
    }
    .bold()
}

pub(super) fn severity(severity: Severity) -> String {
    paint(style_of(severity), severity)
}

/// Whether a character would steer a terminal, or turn the text around.
pub(super) fn steers(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of text, with what would steer a terminal spelled out.
pub(super) fn safe(text: impl Display) -> String {
    let text = text.to_string();
    if !text.contains(steers) {
        return text;
    }
    text.chars()
        .map(|character| if steers(character) { character.escape_debug().to_string() } else { character.to_string() })
        .collect()
}

/// `1 file`, `2 files`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rows in columns, the first row being the titles.
pub(super) fn table(rows: &[Vec<String>]) -> String {
    const WIDEST: usize = 40;
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(safe).collect()).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width().min(WIDEST)).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |(index, row): (usize, &Vec<String>)| {
        let line: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}  ", " ".repeat(width.saturating_sub(cell.width()))))
            .collect();
        paint(if index == 0 { BOLD } else { Style::new() }, line.trim_end()) + "\n"
    };
    rows.iter().enumerate().map(line).collect()
}

/// Draws a bar on standard error, which shows only on a terminal and for a long run.
pub(super) fn progress() -> impl Fn(usize, usize) + Send + Sync {
    const LONG_RUN: usize = 2000;
    let bar = OnceLock::new();
    move |done, files| {
        if files < LONG_RUN {
            return;
        }
        let style = || {
            ProgressStyle::with_template("{bar:40} {pos}/{len} files").unwrap_or_else(|_| ProgressStyle::default_bar())
        };
        let bar = bar.get_or_init(|| ProgressBar::new(files as u64).with_style(style()));
        if done < files { bar.set_position(done as u64) } else { bar.finish_and_clear() }
    }
}
