//! A pattern for the path of a file.

use std::path::Path;

use glob::{MatchOptions, Pattern};

use super::wildcard;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PathPattern {
    pub anchor: Anchor,
    /// Choices, each with `*`, `**`, `?` and `[…]`. A slash at the end asks for a folder.
    pub globs: Vec<String>,
    /// Whether a glob also matches in every folder below the anchor.
    pub any_depth: bool,
    /// Whether a folder that matches takes in all that is in it.
    pub with_contents: bool,
    pub any_case: bool,
    /// It takes its files out of the earlier rules with the same effect.
    pub is_exception: bool,
}

/// Where a pattern starts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Anchor {
    Root,
    Home,
    Project,
    /// Wherever the session works, which is usually the project.
    Here,
}

impl PathPattern {
    /// Just what a glob matches, from the project's root.
    pub fn in_project(glob: &str) -> Self {
        let (anchor, globs) = (Anchor::Project, vec![glob.to_owned()]);
        Self { anchor, globs, any_depth: false, with_contents: false, any_case: false, is_exception: false }
    }

    /// Whether it matches a path, given from its anchor.
    pub fn matches(&self, relative: &Path) -> bool {
        let options =
            MatchOptions { case_sensitive: !self.any_case, require_literal_separator: true, ..MatchOptions::new() };
        let candidates = || relative.ancestors().take(if self.with_contents { usize::MAX } else { 1 });
        self.globs.iter().any(|glob| {
            let glob = compiled(&self.with_depth(glob));
            candidates().any(|path| glob.matches_path_with(path, options))
        })
    }

    fn with_depth(&self, glob: &str) -> String {
        let glob = glob.trim_end_matches('/');
        if self.any_depth { format!("**/{glob}") } else { glob.to_owned() }
    }

    /// Plain globs from the anchor that together match the same files. A name with an ending is taken for a file's.
    pub fn plain_globs(&self) -> Vec<String> {
        let mut plain = Vec::new();
        for glob in &self.globs {
            let (itself, name) = (self.with_depth(glob), glob.rsplit('/').next().unwrap_or_default());
            let has_contents = itself.ends_with("**") || itself.ends_with("**/*");
            if self.with_contents && !has_contents && (!name.contains('.') || name.ends_with('*')) {
                plain.push(format!("{itself}/**").trim_start_matches('/').to_owned());
            }
            if !name.is_empty() {
                plain.push(itself);
            }
        }
        plain
    }
}

/// Hosts read `a**b` as `a*b`, and a bracket that is never closed as itself.
fn compiled(glob: &str) -> Pattern {
    let parts = glob.split('/').map(|part| {
        let mut part = part.to_owned();
        while part != "**" && part.contains("**") {
            part = part.replace("**", "*");
        }
        if Pattern::new(&part).is_ok() { part.replace("[^", "[!") } else { part.replace('[', "[[]") }
    });
    Pattern::new(&Vec::from_iter(parts).join("/")).unwrap_or_default()
}

/// Whether the `wider` plain glob matches all that the other does. In doubt it does not.
pub(super) fn includes(wider: &str, glob: &str) -> bool {
    let (wider, parts) = (Vec::from_iter(wider.split('/')), Vec::from_iter(glob.split('/')));
    // For each number of parts, whether those of `wider` so far match just so many.
    let mut reached = vec![false; parts.len() + 1];
    reached[0] = true;
    for wide in wider {
        let mut next = vec![false; parts.len() + 1];
        for count in 0..=parts.len() {
            next[count] = match (wide, count.checked_sub(1)) {
                ("**", before) => reached[count] || before.is_some_and(|before| next[before]),
                (_, Some(before)) => reached[before] && includes_name(wide, parts[before]),
                (_, None) => false,
            };
        }
        reached = next;
    }
    reached[parts.len()]
}

fn includes_name(wider: &str, name: &str) -> bool {
    let unescaped =
        |glob: &str| "(){}".chars().fold(glob.to_owned(), |glob, it| glob.replace(&format!("[{it}]"), &it.to_string()));
    name != "**" && wildcard::matches(&unescaped(wider), &unescaped(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_includes_only_what_it_surely_matches() {
        assert!(includes("**/*.log", "a/b.log") && includes("src/**", "src/*/**") && includes("{a}", "[{]a[}]"));
        assert!(!includes("*.log", "**/*.log") && !includes("a/*", "a/*/**") && !includes("a/*", "a/**"));
    }
}
