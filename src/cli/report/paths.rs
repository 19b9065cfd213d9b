//! Paths as a person writes them, with `~` for the home folder.

use std::fmt::Display;
use std::path::{MAIN_SEPARATOR, Path};

use crate::cli::terminal::safe;

pub(super) struct Paths {
    /// The home folder and a separator.
    home: Option<String>,
}

impl Paths {
    pub fn new(home: Option<&Path>) -> Self {
        let home = home.filter(|home| home.parent().is_some());
        Self { home: home.map(|home| home.join("").display().to_string()) }
    }

    /// One line of text that is safe to print, with each path in it shortened.
    pub fn shorten(&self, text: impl Display) -> String {
        let text = safe(text);
        let Some(home) = self.home.as_ref().filter(|home| text.contains(*home)) else { return text };
        // Only a word that starts with it counts. One in quotes is part of a command, where `~` would stay literal.
        let spaced = format!(" {text}").replace(&format!(" {home}"), &format!(" ~{MAIN_SEPARATOR}"));
        spaced[1..].to_owned()
    }
}
