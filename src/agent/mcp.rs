//! Names of MCP tools, `mcp__SERVER__TOOL`, and the patterns that stand for several.

use crate::host::Host;
use crate::host::schema::Pattern;

pub(crate) const PREFIX: &str = "mcp__";
pub(crate) const ALL_SERVERS: &str = "mcp__*";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct McpName<'n> {
    /// The name in its canonical spelling: a whole server has no `__*`.
    pub name: &'n str,
    /// How it stands for several tools, if it does.
    pub pattern: Option<Pattern>,
}

impl<'n> McpName<'n> {
    pub fn parse(spelling: &'n str) -> Option<Self> {
        let rest = spelling.strip_prefix(PREFIX).filter(|rest| !rest.is_empty())?;
        let (name, pattern) = match rest.split_once("__") {
            None if rest == "*" => (spelling, Some(Pattern::AllServers)),
            Some((server, "*")) => (&spelling[..PREFIX.len() + server.len()], Some(Pattern::Server)),
            _ if rest.ends_with('*') => (spelling, Some(Pattern::Prefix)),
            None => (spelling, Some(Pattern::Server)),
            Some(_) => (spelling, None),
        };
        Some(Self { name, pattern })
    }

    pub fn is_understood(self, patterns: &[Pattern]) -> bool {
        self.pattern.is_none_or(|pattern| patterns.contains(&pattern))
    }

    /// The name for the whole server, or for all servers if the name does not settle on one.
    pub fn server(self) -> &'n str {
        match self.name[PREFIX.len()..].find("__") {
            Some(length) => &self.name[..PREFIX.len() + length],
            None if self.name.ends_with('*') => ALL_SERVERS,
            None => self.name,
        }
    }
}

/// The name of a server or of an MCP tool, as `host` spells it in tool lists.
pub(crate) fn spelled(host: Host, name: &str) -> String {
    let Some(punctuation) = &host.table.servers.name_punctuation else { return name.to_owned() };
    let stays =
        |character: char| character.is_ascii_alphanumeric() || character == '*' || punctuation.contains(character);
    name.chars().map(|character| if stays(character) { character } else { '_' }).collect()
}
