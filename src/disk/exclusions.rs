//! The files that the configuration tells agentconv to leave alone.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

/// As in `.gitignore`, a pattern without a slash matches at any depth, and a folder stands for all that is in it.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Glob(Pattern);

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        let pattern = pattern.trim_end_matches('/');
        let anchored = pattern.strip_prefix("./").or(pattern.strip_prefix('/')).unwrap_or(pattern);
        Pattern::new(&if pattern.contains('/') { anchored.to_owned() } else { format!("**/{pattern}") }).map(Self)
    }
}

impl Glob {
    pub fn matches(&self, relative: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        relative.ancestors().any(|folder| self.0.matches_path_with(folder, options))
    }
}

/// Globs, each with the folder that it starts from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exclusions(Vec<(PathBuf, Glob)>);

impl Exclusions {
    pub fn add(&mut self, base: &Path, globs: &[Glob]) {
        self.0.extend(globs.iter().map(|glob| (base.to_owned(), glob.clone())));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn cover(&self, absolute: &Path) -> bool {
        self.0.iter().any(|(base, glob)| glob.matches(absolute.strip_prefix(base).unwrap_or(absolute)))
    }
}
