//! A plugin's variables and MCP tool names, in the forms that work in an extension.

use std::ops::Range;

use super::restricted;
use crate::agent::mcp;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::edit::{Splice, apply};

pub(super) const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
const PROJECT: &str = "${CLAUDE_PROJECT_DIR}";
const DATA: &str = "${CLAUDE_PLUGIN_DATA}";

pub(super) struct Spelling {
    /// Where the extension will be.
    pub root: String,
    /// What the plugin's host puts before the name of each of its servers.
    prefix: String,
    servers: Vec<String>,
    longest_tool_name: usize,
}

/// A server's name as it stands in the names of its tools.
pub(super) fn server_name(name: &str) -> String {
    restricted(name, "_-", '_')
}

impl Spelling {
    pub fn new(root: String, plugin: &str, servers: Vec<String>, longest_tool_name: usize) -> Self {
        Self { root, prefix: format!("{}plugin_{}_", mcp::PREFIX, server_name(plugin)), servers, longest_tool_name }
    }

    /// `text` with the plugin's MCP tools under their new names.
    pub fn tools(&self, text: &str) -> String {
        let rename = |(start, _): (usize, &str)| {
            let rest = &text[start + self.prefix.len()..];
            let name =
                rest.split(|character: char| !character.is_ascii_alphanumeric() && !"_-".contains(character)).next()?;
            self.servers.iter().find(|server| {
                name.strip_prefix(server.as_str()).is_some_and(|tool| tool.is_empty() || tool.starts_with("__"))
            })?;
            Some(Splice {
                range: start..start + self.prefix.len() + name.len(),
                text: self.shortened(format!("{}{name}", mcp::PREFIX)),
            })
        };
        apply(text, 0..text.len(), text.match_indices(&self.prefix).filter_map(rename).collect())
    }

    /// A long name is cut, and ends in its FNV-1a hash as seven digits of base 36.
    fn shortened(&self, name: String) -> String {
        const DIGITS: u32 = 7;
        if name.len() <= self.longest_tool_name {
            return name;
        }
        let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let digits = (0..DIGITS).rev().filter_map(|place| char::from_digit(hash / 36_u32.pow(place) % 36, 36));
        name.chars()
            .take(self.longest_tool_name.saturating_sub(DIGITS as usize + 1))
            .chain(['_'])
            .chain(digits)
            .collect()
    }

    /// A prompt, in which no variable works.
    pub fn prompt(&self, text: &str) -> String {
        self.tools(text).replace(ROOT, &self.root).replace(PROJECT, ".")
    }

    /// A hook's matcher, which may stand for all of the plugin's servers at once.
    pub fn matcher(&self, matcher: &str) -> String {
        self.tools(matcher).replace(&self.prefix, &format!("{}({})", mcp::PREFIX, self.servers.join("|")))
    }

    /// A text of the manifest, where the host has variables of its own.
    pub fn manifest(&self, text: &str) -> String {
        self.tools(text).replace(ROOT, "${extensionPath}").replace(PROJECT, "${workspacePath}")
    }

    /// What a user should know of the variables in `text`, if it is a prompt or a part of the manifest.
    pub fn warnings(&self, text: &str, is_prompt: bool) -> Vec<Diagnostic> {
        let find = |variable: &str| -> Option<Range<usize>> { text.find(variable).map(|at| at..at + variable.len()) };
        let root = find(ROOT).filter(|_| is_prompt && self.root.starts_with('~')).map(|span| {
            let message = format!(
                "{} became {}, but the file tools want an absolute path; pass it with --root",
                ticked(ROOT),
                ticked(&self.root)
            );
            Diagnostic::new(Code::PluginRoot, message).at(span)
        });
        let unfilled = [DATA, "${CLAUDE_SESSION_ID}", "${user_config."].into_iter().filter_map(|variable| {
            let warning =
                Diagnostic::new(Code::PartChanged, format!("an extension has no value for {}", ticked(variable)))
                    .about(variable);
            find(variable).map(|span| if is_prompt { warning.at(span) } else { warning })
        });
        let any_plugins = format!("{}plugin_", mcp::PREFIX);
        let unrenamed = self.tools(text).contains(&any_plugins).then(|| {
            let message = format!(
                "a name with {} is not one of this plugin's MCP tools, and matches nothing in an extension",
                ticked(&any_plugins)
            );
            Diagnostic::new(Code::PartChanged, message).about(&any_plugins)
        });
        root.into_iter().chain(unfilled).chain(unrenamed).collect()
    }
}
