//! A plugin's variables, paths and MCP tool names, in the forms that work in an extension.

use std::ops::Range;

use regex_lite::Regex;

use super::{Move, names};
use crate::agent::mcp;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::edit::{Splice, apply};
use crate::files::with_slashes;
use crate::plugin::layout::{EXTENSION, PLUGIN};

pub(super) struct Spelling {
    /// Where the extension will be.
    pub root: String,
    /// What the plugin's host puts before the name of each of its servers.
    prefix: String,
    servers: Vec<String>,
    /// The new path of each agent, command and skill that has another in the extension.
    moved: HashMap<String, String>,
}

impl Spelling {
    pub fn new<'m>(root: String, plugin: &str, servers: Vec<String>, moves: impl Iterator<Item = &'m Move>) -> Self {
        let moves = moves.filter(|page| page.source != page.destination);
        Self {
            root,
            prefix: format!("{}{}_", any_plugins_prefix(), names::of_server(plugin)),
            servers,
            moved: moves.map(|page| (with_slashes(&page.source), with_slashes(&page.destination))).collect(),
        }
    }

    /// `text` with the plugin's MCP tools under their new names.
    pub fn tools(&self, text: &str) -> String {
        replace_after(text, &self.prefix, &EXTENSION.server_name_punctuation, |name| {
            let is_its_server = |server: &String| {
                name.strip_prefix(server).is_some_and(|tool| tool.is_empty() || tool.starts_with("__"))
            };
            self.servers.iter().any(is_its_server).then(|| shortened(format!("{}{name}", mcp::PREFIX)))
        })
    }

    /// `text` with each path below the plugin's root leading to where its file has moved.
    pub fn paths(&self, text: &str) -> String {
        let root = format!("{}/", PLUGIN.variables.root);
        replace_after(text, &root, "_-./", |word| {
            // A full stop may follow it.
            let path = word.trim_end_matches('.');
            Some(format!("{root}{}{}", self.moved.get(path)?, &word[path.len()..]))
        })
    }

    /// A prompt, in which no variable works.
    pub fn prompt(&self, text: &str) -> String {
        self.with_variables(text, &self.root, ".")
    }

    /// A text of the manifest, where the host has variables of its own.
    pub fn manifest(&self, text: &str) -> String {
        self.with_variables(text, &EXTENSION.variables.root, &EXTENSION.variables.project)
    }

    fn with_variables(&self, text: &str, root: &str, project: &str) -> String {
        let variables = &PLUGIN.variables;
        self.paths(&self.tools(text)).replace(&variables.root, root).replace(&variables.project, project)
    }

    /// A hook's matcher. Where a pattern stands for the server, a look-ahead keeps it to the plugin's own.
    pub fn matcher(&self, matcher: &str) -> String {
        self.tools(matcher).replace(&self.prefix, &format!("{}(?=({})__)", mcp::PREFIX, self.servers.join("|")))
    }

    /// The new name of a tool that `matcher` picks out in the plugin, and would not in the extension.
    ///
    /// Only a running server tells its tools, so this tries the words of the matcher as their names.
    pub fn missed_tool(&self, matcher: &str) -> Option<String> {
        let old = Regex::new(matcher).ok()?;
        let new = Regex::new(&self.tools(matcher).replace(&self.prefix, mcp::PREFIX)).ok()?;
        let words = matcher.split("__").flat_map(|part| part.split(|it: char| !it.is_alphanumeric() && it != '_'));
        let tools = words.chain(["tool"]).filter(|word| !word.is_empty());
        let names = tools.flat_map(|tool| self.servers.iter().map(move |server| format!("{server}__{tool}")));
        names
            .filter(|name| old.is_match(&format!("{}{name}", self.prefix)))
            .map(|name| shortened(format!("{}{name}", mcp::PREFIX)))
            .find(|name| !new.is_match(name))
    }

    /// A warning if a prompt names the plugin's root, and that becomes a path below `~`.
    pub fn root_warning(&self, prompt: &str) -> Option<Diagnostic> {
        let span = find(prompt, &PLUGIN.variables.root).filter(|_| self.root.starts_with('~'))?;
        let (old, new) = (ticked(&PLUGIN.variables.root), ticked(&self.root));
        let message = format!("{old} became {new}, but the file tools want an absolute path; pass it with --root");
        Some(Diagnostic::new(Code::PluginRoot, message).at(span))
    }

    /// A warning if a prompt names the project's folder.
    pub fn project_warning(prompt: &str) -> Option<Diagnostic> {
        let variable = &PLUGIN.variables.project;
        let message = format!("{} became `.`, but the file tools want an absolute path", ticked(variable));
        Some(Diagnostic::new(Code::PartChanged, message).about(variable).at(find(prompt, variable)?))
    }

    /// The variables and tool names in `text` that mean nothing in an extension.
    pub fn warnings(&self, text: &str) -> Vec<Diagnostic> {
        let unfilled = |opening: &String| {
            let start = text.find(opening)?;
            let span = start..start + text[start..].find('}')? + 1;
            let message = format!("an extension has no value for {}", ticked(&text[span.clone()]));
            Some(Diagnostic::new(Code::PartChanged, message).about(opening).at(span))
        };
        let mut warnings: Vec<_> = EXTENSION.lost_variables.iter().filter_map(unfilled).collect();
        let prefix = any_plugins_prefix();
        if self.tools(text).contains(&prefix) {
            let message = format!(
                "a name with {} is not one of this plugin's MCP tools, and matches nothing in an extension",
                ticked(&prefix)
            );
            warnings.push(Diagnostic::new(Code::PartChanged, message).about(&prefix));
        }
        warnings
    }
}

fn any_plugins_prefix() -> String {
    format!("{}{}", mcp::PREFIX, PLUGIN.server_prefix)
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
fn shortened(name: String) -> String {
    const DIGITS: u32 = 7;
    if name.len() <= EXTENSION.longest_tool_name {
        return name;
    }
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let digits = (0..DIGITS).rev().filter_map(|place| char::from_digit(hash / 36_u32.pow(place) % 36, 36));
    let kept = EXTENSION.longest_tool_name.saturating_sub(DIGITS as usize + 1);
    name.chars().take(kept).chain(['_']).chain(digits).collect()
}
