//! The folders that a package's texts name: its own, that of its data, a skill's, and the project's.
//!
//! One host has variables for them. In the other, a prompt has to spell out where the package is installed.

use std::path::Path;

use super::placement::PackagePlan;
use crate::collections::HashMap;
use crate::discover::package::Package;
use crate::document::edit::{Splice, apply};
use crate::files::{parent, with_slashes};
use crate::host::package::{PackageLayout, PackageVariables};
use crate::host::schema::Meaning;
use crate::host::{FileKind, Host};
use crate::item::prompt::{Form, forms};
use crate::shell;
use crate::translate::with_folder;

/// What people write for the home folder, the longest first.
const HOMES: [&str; 4] = ["\"$HOME\"", "${HOME}", "$HOME", "~"];

pub(super) struct Folders<'h> {
    source: &'h PackageVariables,
    target: &'h PackageVariables,
    old: InPrompts,
    pub new: InPrompts,
    /// The new path of each agent, command and skill that has another in the result.
    moved: HashMap<String, String>,
}

/// How a prompt names a package's folders in one host: by a variable, or by a path.
pub(super) struct InPrompts {
    pub root: String,
    pub data: String,
}

impl InPrompts {
    fn new(host: Host, layout: &PackageLayout, name: &str) -> Self {
        let (variables, installed) = (&layout.variables, &layout.installed);
        let in_home = |folder: &Path| format!("~/{}/{}/{name}", host.table.files.in_home(), with_slashes(folder));
        Self {
            root: if variables.in_prompts { variables.root.clone() } else { in_home(installed.folder.as_ref()) },
            data: variables.data.clone().unwrap_or_else(|| in_home(&installed.data)),
        }
    }
}

impl<'h> Folders<'h> {
    /// `root` is where the user says that the result will be installed.
    pub fn new(
        package: &Package<'h>,
        placement: &PackagePlan,
        to: Host,
        target: &'h PackageLayout,
        root: Option<String>,
    ) -> Self {
        let mut new = InPrompts::new(to, target, &placement.name);
        new.root = root.filter(|_| !target.variables.in_prompts).unwrap_or(new.root);
        let moves = placement.parts.iter().filter(|it| it.part.text.is_ok() && it.part.path != it.destination);
        Self {
            source: &package.layout.variables,
            target: &target.variables,
            old: InPrompts::new(package.host, package.layout, &package.name),
            new,
            moved: moves.map(|it| (with_slashes(&it.part.path), with_slashes(&it.destination))).collect(),
        }
    }

    /// The prompt of a file of `from` that goes to `destination`, where `to` reads it.
    pub fn in_prompt(&self, from: Host, to: Host, prompt: &str, destination: &Path) -> String {
        let (variables, mut prompt) = (self.source, prompt.to_owned());
        if let Some(own_folder) = variables.skill.as_ref().filter(|_| from.schema.kind == FileKind::Skill) {
            prompt = prompt.replace(own_folder, &format!("{}/{}", variables.root, with_slashes(parent(destination))));
        }
        if !variables.in_prompts {
            let quoted =
                |command: &str| command.replace(&format!(" {}/", self.old.root), &format!(" \"{}\"/", variables.root));
            // A tilde survived a space in the path, and a variable does so only between quotes.
            prompt = in_shell(from, &prompt, quoted);
        }
        prompt = self.following_moves(&prompt);
        if has_form(to, Meaning::Shell) {
            prompt = in_shell(from, &prompt, |command| self.with_root_in_shell(command));
        }
        if has_form(to, Meaning::File) && !self.target.in_prompts {
            prompt = prompt.replace(&format!("@{}", variables.root), &variables.root);
        }
        let project = if self.target.in_prompts { &self.target.project } else { "." };
        let prompt = with_folder(&prompt, &variables.root, &self.new.root).replace(&variables.project, project);
        self.with_data(&prompt, with_folder)
    }

    /// A text of the manifest, where both hosts have variables.
    pub fn in_manifest(&self, text: &str) -> String {
        let text = self.following_moves(text).replace(&self.source.root, &self.target.root);
        let text = text.replace(&self.source.project, &self.target.project);
        self.with_data(&text, |text, old, new| text.replace(old, &new.replacen('~', "${HOME}", 1)))
    }

    /// `text` with one spelling for the root, and each path below that leading to where its file has moved.
    pub fn following_moves(&self, text: &str) -> String {
        let text = self.source.synonyms.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
        let (text, root) = (without_path(text, &self.old.root, &self.source.root), format!("{}/", self.source.root));
        replace_after(&text, &root, "_-./", |word| {
            // A full stop may follow it.
            let path = word.trim_end_matches('.');
            Some(format!("{root}{}{}", self.moved.get(path)?, &word[path.len()..]))
        })
    }

    fn with_data(&self, text: &str, replace: impl Fn(&str, &str, &str) -> String) -> String {
        let (old, new) = (&self.old.data, &self.new.data);
        if self.source.data.is_some() { replace(text, old, new) } else { without_path(text.to_owned(), old, new) }
    }

    /// A shell does not expand `~` between quotes, so inline commands find the root through `$HOME`.
    fn with_root_in_shell(&self, command: &str) -> String {
        let (variable, root) = (&self.source.root, &self.new.root);
        let spans = command.match_indices(variable).map(|(at, _)| at..at + variable.len());
        shell::replace(command, spans, |quote| {
            let home = if quote == Some('\'') { "'\"$HOME\"'" } else { "$HOME" };
            root.strip_prefix('~').map_or_else(|| root.clone(), |below| format!("{home}{below}"))
        })
    }
}

pub(super) fn has_form(host: Host, meaning: Meaning) -> bool {
    host.schema.prompt.forms.iter().any(|row| row.means == meaning)
}

/// `prompt` with each of its inline shell commands changed.
fn in_shell(host: Host, prompt: &str, change: impl Fn(&str) -> String) -> String {
    let splice = |form: Form| {
        let (whole, command) = (&prompt[form.span.clone()], form.text.filter(|_| form.row.means == Meaning::Shell)?);
        Some(Splice { text: whole.replacen(command, &change(command), 1), range: form.span })
    };
    apply(prompt, 0..prompt.len(), forms(host, prompt).into_iter().filter_map(splice).collect())
}

/// `text` with `variable` for each spelling of `path`, if that is one in the home folder.
fn without_path(text: String, path: &str, variable: &str) -> String {
    let Some(below_home) = path.strip_prefix('~') else { return text };
    HOMES.iter().fold(text, |text, home| {
        replace_after(&text, &format!("{home}{below_home}"), "_-", |rest| rest.is_empty().then(|| variable.to_owned()))
    })
}

/// Replaces each `prefix` along with the word after it, where `replacement` has something for that word.
pub(super) fn replace_after(
    text: &str,
    prefix: &str,
    punctuation: &str,
    replacement: impl Fn(&str) -> Option<String>,
) -> String {
    let ends_word = |character: char| !character.is_ascii_alphanumeric() && !punctuation.contains(character);
    let splice = |(start, _): (usize, &str)| {
        let word = text[start + prefix.len()..].split(ends_word).next()?;
        Some(Splice { range: start..start + prefix.len() + word.len(), text: replacement(word)? })
    };
    apply(text, 0..text.len(), text.match_indices(prefix).filter_map(splice).collect())
}
