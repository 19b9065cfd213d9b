//! MCP tools, and the patterns that stand for several. Each host has its own way to spell them.

use crate::host::Host;
use crate::host::table::{McpNames, McpPattern};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mcp {
    Tool {
        server: String,
        tool: String,
    },
    Server(String),
    /// The tools of one server, or else the servers, whose names have this start.
    Prefix {
        server: Option<String>,
        start: String,
    },
    All,
}

impl Mcp {
    pub fn parse(host: Host, spelling: &str) -> Option<Self> {
        let names = &host.table.mcp_names;
        let rest = spelling.strip_prefix(&names.prefix).filter(|rest| !rest.is_empty())?;
        // Where a wildcard may stand anywhere, `a_b_*` most likely is all of the server `a_b`.
        let takes_any_wildcard = names.ambiguous && host.table.tool_lists.allow_patterns.contains(&McpPattern::Prefix);
        let whole_server = rest.rsplit_once(&names.separator).filter(|&(_, last)| takes_any_wildcard && last == "*");
        let by_other_separator =
            || rest.rsplit_once(names.other_separator.as_ref()?).filter(|(_, tool)| host.tool(tool).is_some());
        let (server, last) =
            match whole_server.or_else(|| rest.split_once(&names.separator)).or_else(by_other_separator) {
                Some((server, _))
                    if server.is_empty() || names.not_servers.iter().any(|own| own.eq_ignore_ascii_case(server)) =>
                {
                    return None;
                }
                Some((server, tool)) => (Some(server.to_owned()), tool),
                None => (None, rest),
            };
        Some(match (server, last.strip_suffix('*')) {
            (None, Some("")) => Self::All,
            (Some(server), Some("")) => Self::Server(server),
            (server, Some(start)) => Self::Prefix { server, start: start.to_owned() },
            (Some(server), None) => Self::Tool { server, tool: last.to_owned() },
            (None, None) => names.bare_server.then(|| Self::Server(last.to_owned()))?,
        })
    }

    pub fn spelled(&self, host: Host) -> String {
        let McpNames { prefix, separator, bare_server, other_separator, .. } = &host.table.mcp_names;
        match self {
            Self::Tool { server, tool } if other_separator.is_some() && host.tool(tool).is_some() => {
                format!("{prefix}{server}{}{tool}", other_separator.as_deref().unwrap_or(separator))
            }
            Self::Tool { server, tool } => [prefix, server, separator, tool].map(String::as_str).concat(),
            Self::Server(server) if *bare_server => format!("{prefix}{server}"),
            Self::Server(server) => format!("{prefix}{server}{separator}*"),
            Self::Prefix { server: Some(server), start } => format!("{prefix}{server}{separator}{start}*"),
            Self::Prefix { server: None, start } => format!("{prefix}{start}*"),
            Self::All => format!("{prefix}*"),
        }
    }

    pub fn spelled_in_hooks(&self, host: Host) -> String {
        match (self, &host.table.matchers.mcp_separator) {
            (Self::Tool { server, tool }, Some(separator)) => format!("{server}{separator}{tool}"),
            _ => self.spelled(host),
        }
    }

    /// Each thing that the name can mean in `host`, this one first.
    pub fn readings(&self, host: Host) -> Vec<Self> {
        /// No real name has more separators, and each reading is as long as the name.
        const MOST: usize = 8;
        let McpNames { prefix, separator, ambiguous, .. } = &host.table.mcp_names;
        let spelled = if *ambiguous { self.spelled(host) } else { String::new() };
        let name = spelled.strip_prefix(prefix).unwrap_or_default();
        let reading = |(at, _)| {
            let (server, last) = (name[..at].to_owned(), &name[at + separator.len()..]);
            match last.strip_suffix('*') {
                Some("") => Self::Server(server),
                Some(start) => Self::Prefix { server: Some(server), start: start.to_owned() },
                None => Self::Tool { server, tool: last.to_owned() },
            }
        };
        let others = name.match_indices(separator).take(MOST).map(reading).filter(|other| other != self);
        std::iter::once(self.clone()).chain(others).collect()
    }

    /// Each tool that a name in a hook's input can stand for, the likeliest first.
    pub fn called_in_hooks(host: Host, name: &str) -> Vec<Self> {
        const MOST: usize = 8;
        let (names, own_separator) = (&host.table.mcp_names, host.table.matchers.mcp_separator.as_ref());
        let separator = own_separator.unwrap_or(&names.separator);
        let Some(rest) = name.strip_prefix(&names.prefix).filter(|_| host.hooked_tool(name).is_none()) else {
            return Vec::new();
        };
        let loses_hyphens = Self::legal_name(host, "-") != "-";
        let spellings = |part: &str| [part.to_owned()].into_iter().chain(loses_hyphens.then(|| part.replace('_', "-")));
        let mut tools = Vec::new();
        for (at, _) in
            rest.match_indices(separator).take(if names.ambiguous || own_separator.is_some() { MOST } else { 1 })
        {
            for server in spellings(&rest[..at]) {
                let own_names = spellings(&rest[at + separator.len()..]);
                tools.extend(own_names.map(|tool| Self::Tool { server: server.clone(), tool }));
            }
        }
        tools
    }

    /// Whether a list that understands `patterns` understands this.
    pub fn is_among(&self, patterns: &[McpPattern]) -> bool {
        patterns.contains(&match self {
            Self::Tool { .. } => return true,
            Self::Server(_) => McpPattern::Server,
            Self::Prefix { .. } => McpPattern::Prefix,
            Self::All => McpPattern::AllServers,
        })
    }

    pub fn server(&self) -> Option<&str> {
        match self {
            Self::Tool { server, .. } | Self::Server(server) => Some(server),
            Self::Prefix { server, .. } => server.as_deref(),
            Self::All => None,
        }
    }

    /// Whether it stands for every tool that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::All, _) => true,
            (Self::Server(_), _) => self.server() == other.server(),
            (Self::Prefix { server: None, start }, Self::Prefix { server: None, start: other }) => {
                other.starts_with(start)
            }
            (Self::Prefix { server: None, start }, _) => other.server().is_some_and(|server| server.starts_with(start)),
            (Self::Prefix { start, .. }, Self::Tool { tool: name, .. } | Self::Prefix { start: name, .. }) => {
                self.server() == other.server() && name.starts_with(start)
            }
            _ => self == other,
        }
    }

    /// Its whole server, or all servers if it does not settle on one.
    pub fn whole_server(&self) -> Self {
        self.server().map_or(Self::All, |server| Self::Server(server.to_owned()))
    }

    /// The same tools of a server with another name.
    pub fn on_server(&self, server: String) -> Self {
        match self.clone() {
            Self::Tool { tool, .. } => Self::Tool { server, tool },
            Self::Prefix { start, .. } => Self::Prefix { server: Some(server), start },
            Self::Server(_) | Self::All => Self::Server(server),
        }
    }

    /// What `host` calls the same tools.
    pub fn in_host(&self, host: Host) -> Self {
        let legal = |name: &String| Self::legal_name(host, name);
        let respelled = match self {
            Self::Tool { server, tool } => Self::Tool { server: legal(server), tool: legal(tool) },
            Self::Server(server) => Self::Server(legal(server)),
            Self::Prefix { server, start } => Self::Prefix { server: server.as_ref().map(legal), start: legal(start) },
            Self::All => Self::All,
        };
        let mut name = respelled.spelled(host);
        if let Some(limit) = host.table.mcp_names.max_length.filter(|&limit| name.len() > limit && name.is_ascii()) {
            let end = limit.saturating_sub(4) / 2;
            name.replace_range(end..name.len() - end, "...");
        }
        // A server's name may hold what this host takes for the separator.
        Self::parse(host, &name).unwrap_or(respelled)
    }

    /// The same, unless `host` would take that spelling for another sort of entry.
    pub fn intact_in(&self, host: Host) -> Option<Self> {
        let spelled = Some(self.in_host(host).spelled(host)).filter(|spelled| host.tool(spelled).is_none())?;
        Self::parse(host, &spelled).filter(|new| std::mem::discriminant(new) == std::mem::discriminant(self))
    }

    /// Whether any tool can have the name. Only a server's part of it may hold a space.
    pub(super) fn can_match(&self, host: Host) -> bool {
        let (name, prefix) = (self.spelled(host), &host.table.mcp_names.prefix);
        let spaces_in_server = self.server().map_or(0, |server| server.matches(' ').count());
        let is_several = name.contains(['(', ','])
            || name.matches(' ').count() > spaces_in_server
            || name.contains(&format!(" {prefix}"));
        !is_several && self.in_host(host).spelled(host) == name
    }

    /// The name of a server or of one of its tools, as it stands in `host`'s tool lists.
    pub fn legal_name(host: Host, name: &str) -> String {
        let Some(punctuation) = &host.table.servers.name_punctuation else { return name.to_owned() };
        let stays = |it: char| it.is_ascii_alphanumeric() || it == '*' || punctuation.contains(it);
        name.chars().map(|character| if stays(character) { character } else { '_' }).collect()
    }
}
