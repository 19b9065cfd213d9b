//! What a plugin's texts refer to, in the forms that work in an extension: variables, paths and MCP tools.

use std::ops::Range;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::Package;
use crate::document::edit::{Splice, apply};
use crate::files::{with_slashes, write};
use crate::host::package::{PackageLayout, PackageVariables};
use crate::host::schema::Meaning;
use crate::host::{FileKind, Host};
use crate::item::prompt::{Form, forms};
use crate::shell;

/// Where an agent, a command or a skill is in the plugin, and where it goes in the extension.
pub(super) struct Move {
    pub kind: FileKind,
    pub source: PathBuf,
    pub destination: PathBuf,
}

pub(super) struct References<'h> {
    source: &'h PackageLayout,
    target: &'h PackageLayout,
    to: Host<'h>,
    /// Where the extension will be.
    root: String,
    /// How the MCP tools of any plugin start, and those of this one.
    any_prefix: String,
    prefix: String,
    servers: Vec<String>,
    /// The new path of each agent, command and skill that has another in the extension.
    moved: HashMap<String, String>,
}

impl<'h> References<'h> {
    pub fn new(
        plugin: &Package<'h>,
        to: Host<'h>,
        target: &'h PackageLayout,
        root: String,
        servers: Vec<String>,
        moves: &[Move],
    ) -> Self {
        let (source, moves) = (plugin.layout, moves.iter().filter(|part| part.source != part.destination));
        let any_prefix =
            format!("{}{}", plugin.host.table.mcp_names.prefix, source.server_prefix.as_deref().unwrap_or_default());
        let moved = moves.map(|part| (with_slashes(&part.source), with_slashes(&part.destination))).collect();
        let prefix = format!("{any_prefix}{}_", source.server_name(&plugin.name));
        Self { source, target, to, root, any_prefix, prefix, servers, moved }
    }

    /// The file of a part that goes to `destination`, with all that it refers to. No variable works in it.
    pub fn adapt(&self, host: Host, text: &str, destination: &Path) -> String {
        let (kind, variables) = (host.schema.kind, &self.source.variables);
        let body_start = host.parse(text).map_or(0, |document| document.fences.body.start);
        // Only an agent's frontmatter has texts that reach a model.
        let (fields, body) = text.split_at(if kind == FileKind::Agent { 0 } else { body_start });
        let mut body = body.to_owned();
        if let Some(own_folder) = variables.skill.as_ref().filter(|_| kind == FileKind::Skill) {
            body =
                body.replace(own_folder, &format!("{}/{}", variables.root, with_slashes(write::parent(destination))));
        }
        body = self.paths(&body);
        if self.takes(kind, Meaning::Shell) {
            body = self.with_root_in_shell(host, &body);
        }
        if self.takes(kind, Meaning::File) {
            body = body.replace(&format!("@{}", variables.root), &variables.root);
        }
        self.tools(fields) + &self.with_variables(&body, &self.root, ".")
    }

    /// Where a path in the extension will be once that is installed.
    pub fn installed(&self, path: &Path) -> String {
        format!("{}/{}", self.root, with_slashes(path))
    }

    fn separator(&self) -> &str {
        &self.to.table.mcp_names.separator
    }

    /// Whether the target has such forms in this kind of file.
    fn takes(&self, kind: FileKind, meaning: Meaning) -> bool {
        self.to.for_kind(kind).is_some_and(|to| to.schema.prompt.forms.iter().any(|row| row.means == meaning))
    }

    /// A shell does not expand `~` between quotes, so inline commands find the root through `$HOME`.
    fn with_root_in_shell(&self, host: Host, body: &str) -> String {
        let variable = &self.source.variables.root;
        let root = |quote| {
            let home = if quote == Some('\'') { "'\"$HOME\"'" } else { "$HOME" };
            self.root.strip_prefix('~').map_or_else(|| self.root.clone(), |below| format!("{home}{below}"))
        };
        let splice = |form: Form| {
            let (whole, command) = (&body[form.span.clone()], form.text.filter(|_| form.row.means == Meaning::Shell)?);
            let spans = command.match_indices(variable).map(|(at, _)| at..at + variable.len());
            Some(Splice { text: whole.replacen(command, &shell::replace(command, spans, root), 1), range: form.span })
        };
        apply(body, 0..body.len(), forms(host, body).into_iter().filter_map(splice).collect())
    }

    /// `text` with the plugin's MCP tools under their new names.
    pub fn tools(&self, text: &str) -> String {
        replace_after(text, &self.prefix, &self.target.server_name_punctuation, |name| {
            let is_its_server = |server: &String| {
                name.strip_prefix(server).is_some_and(|tool| tool.is_empty() || tool.starts_with(self.separator()))
            };
            self.servers
                .iter()
                .any(is_its_server)
                .then(|| shortened(self.target.longest_tool_name, format!("{}{name}", self.to.table.mcp_names.prefix)))
        })
    }

    /// `text` with each path below the plugin's root leading to where its file has moved.
    pub fn paths(&self, text: &str) -> String {
        let root = format!("{}/", self.source.variables.root);
        replace_after(text, &root, "_-./", |word| {
            // A full stop may follow it.
            let path = word.trim_end_matches('.');
            Some(format!("{root}{}{}", self.moved.get(path)?, &word[path.len()..]))
        })
    }

    /// A text of the manifest, where the host has variables of its own.
    pub fn manifest(&self, text: &str) -> String {
        self.with_variables(&self.paths(text), &self.target.variables.root, &self.target.variables.project)
    }

    fn with_variables(&self, text: &str, root: &str, project: &str) -> String {
        let variables = &self.source.variables;
        self.tools(text).replace(&variables.root, root).replace(&variables.project, project)
    }

    /// A hook's matcher. Where a pattern stands for the server, a look-ahead keeps it to the plugin's own.
    pub fn matcher(&self, matcher: &str) -> String {
        self.tools(matcher).replace(
            &self.prefix,
            &format!("{}(?=({}){})", self.to.table.mcp_names.prefix, self.servers.join("|"), self.separator()),
        )
    }

    /// The new name of a tool that `matcher` picks out in the plugin, and would not in the extension.
    ///
    /// Only a running server tells its tools, so this tries the words of the matcher as their names.
    pub fn missed_tool(&self, matcher: &str) -> Option<String> {
        let old = Regex::new(matcher).ok()?;
        let new = Regex::new(&self.tools(matcher).replace(&self.prefix, &self.to.table.mcp_names.prefix)).ok()?;
        let words =
            matcher.split(self.separator()).flat_map(|part| part.split(|it: char| !it.is_alphanumeric() && it != '_'));
        let tools = words.chain(["tool"]).filter(|word| !word.is_empty());
        let names =
            tools.flat_map(|tool| self.servers.iter().map(move |server| format!("{server}{}{tool}", self.separator())));
        names
            .filter(|name| old.is_match(&format!("{}{name}", self.prefix)))
            .map(|name| shortened(self.target.longest_tool_name, format!("{}{name}", self.to.table.mcp_names.prefix)))
            .find(|name| !new.is_match(name))
    }

    /// What the `original` of a part refers to, and its `result` has only in a weaker form.
    pub fn warnings_for_part(&self, kind: FileKind, original: &str, result: &str) -> Vec<Diagnostic> {
        let PackageVariables { root, project, .. } = &self.source.variables;
        let mut warnings = Vec::new();
        // Inline shell finds the extension through `$HOME`, and needs no warning.
        if let Some(span) = find(original, root).filter(|_| self.root.starts_with('~') && result.contains(&self.root)) {
            let (old, new) = (ticked(root), ticked(&self.root));
            let message = format!("{old} became {new}, but the file tools want an absolute path; pass it with --root");
            warnings.push(Diagnostic::new(Code::PluginRoot, message).at(span));
        }
        let mut changed = |text: &str, problem: &str| {
            let warning = Diagnostic::new(Code::PartChanged, format!("{} {problem}", ticked(text))).about(text);
            warnings.extend(find(original, text).map(|span| warning.at(span)));
        };
        changed(project, "became `.`, but the file tools want an absolute path");
        if self.takes(kind, Meaning::File) {
            changed(
                &format!("@{root}"),
                "gives the model a path: a command cannot take in a file from outside the project",
            );
        }
        warnings.extend(self.warnings(original));
        warnings
    }

    /// The variables and tool names in `text` that mean nothing in an extension.
    pub fn warnings(&self, text: &str) -> Vec<Diagnostic> {
        let unfilled = |opening: &String| {
            let start = text.find(opening)?;
            let span = start..start + text[start..].find('}')? + 1;
            let message = format!("an extension has no value for {}", ticked(&text[span.clone()]));
            Some(Diagnostic::new(Code::PartChanged, message).about(opening).at(span))
        };
        let mut warnings: Vec<_> = self.source.other_variables.iter().filter_map(unfilled).collect();
        let prefix = &self.any_prefix;
        if self.tools(text).contains(prefix) {
            let message = format!(
                "a name with {} is not one of this plugin's MCP tools, and matches nothing in an extension",
                ticked(prefix)
            );
            warnings.push(Diagnostic::new(Code::PartChanged, message).about(prefix));
        }
        warnings
    }
}

fn find(text: &str, word: &str) -> Option<Range<usize>> {
    text.find(word).map(|at| at..at + word.len())
}

/// Replaces each `prefix` along with the word after it, where `replacement` has something for that word.
fn replace_after(text: &str, prefix: &str, punctuation: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let ends_word = |character: char| !character.is_ascii_alphanumeric() && !punctuation.contains(character);
    let splice = |(start, _): (usize, &str)| {
        let word = text[start + prefix.len()..].split(ends_word).next()?;
        Some(Splice { range: start..start + prefix.len() + word.len(), text: replacement(word)? })
    };
    apply(text, 0..text.len(), text.match_indices(prefix).filter_map(splice).collect())
}

/// A long name is cut, and ends in its FNV-1a hash as seven digits of base 36.
fn shortened(longest: Option<usize>, name: String) -> String {
    const DIGITS: u32 = 7;
    let Some(longest) = longest.filter(|&longest| name.len() > longest) else { return name };
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let digits = (0..DIGITS).rev().filter_map(|place| char::from_digit(hash / 36_u32.pow(place) % 36, 36));
    let kept = longest.saturating_sub(DIGITS as usize + 1);
    name.chars().take(kept).chain(['_']).chain(digits).collect()
}
