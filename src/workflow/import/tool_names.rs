//! The names of a package's MCP tools, which have the package's name in them in some hosts only.

use regex_lite::Regex;

use super::folders::replace_after;
use super::placement::PackagePlan;
use crate::collections::{HashMap, IndexMap};
use crate::discover::package::Package;
use crate::host::Host;
use crate::host::package::PackageLayout;
use crate::host::table::McpNames;

/// A matcher that picks out the tools of any server does so for these too, so the others need no trial.
const SERVERS_TRIED: usize = 20;

pub(super) struct ToolNames<'h> {
    spelling: &'h McpNames,
    longest: Option<usize>,
    /// What stands for each server of any imported package in its tools' new names, by what does in the old ones.
    all: &'h HashMap<String, String>,
    /// The same as a pair for each of this package's, by the server's own name.
    own: IndexMap<String, (String, String)>,
    /// What stands before each of this package's servers, in the source and in the target.
    old_prefix: String,
    new_prefix: String,
}

impl<'h> ToolNames<'h> {
    pub fn new(
        package: &Package,
        placement: &PackagePlan,
        to: Host<'h>,
        target: &PackageLayout,
        all: &'h HashMap<String, String>,
    ) -> Self {
        let (old_prefix, new_prefix) =
            (package.layout.servers_prefix(&package.name), target.servers_prefix(&placement.name));
        let pair = |(old, new): (&String, &String)| {
            let own = package.layout.server_name(old);
            (own.clone(), (format!("{old_prefix}{own}"), format!("{new_prefix}{new}")))
        };
        let own = placement.servers.iter().map(pair).collect();
        Self { spelling: &to.table.mcp_names, longest: target.longest_tool_name, all, own, old_prefix, new_prefix }
    }

    /// `text` with the tools under their new names.
    pub fn in_text(&self, text: &str) -> String {
        let McpNames { prefix, separator, .. } = self.spelling;
        replace_after(text, prefix, "_-", |word| {
            let mut ends = word.match_indices(separator).map(|(end, _)| end).chain([word.len()]);
            let (new, tool) = ends.find_map(|end| Some((self.all.get(&word[..end])?, &word[end..])))?;
            Some(shortened(self.longest, format!("{prefix}{new}{tool}")))
        })
    }

    /// A hook's matcher. Where a pattern stands for the server, a look-ahead keeps it to the package's own.
    pub fn in_matcher(&self, matcher: &str) -> String {
        let (prefix, renamed) = (&self.spelling.prefix, self.in_text(matcher));
        if self.old_prefix.is_empty() {
            return renamed.replace(&self.any_own(), &format!("{prefix}{}", self.new_prefix));
        }
        self.with_patterns(&renamed, || self.any_own())
    }

    /// `matcher` with `replacement` for the old prefix, wherever a pattern and not a server's name follows that.
    fn with_patterns(&self, matcher: &str, replacement: impl Fn() -> String) -> String {
        let opening = format!("{}{}", self.spelling.prefix, self.old_prefix);
        replace_after(matcher, &opening, "_-", |word| {
            let server = word.split(&self.spelling.separator).next()?;
            (!self.own.contains_key(server)).then(|| replacement() + word)
        })
    }

    /// A pattern for what stands before the name of one of this package's servers in the target.
    fn any_own(&self) -> String {
        let McpNames { prefix, separator, .. } = self.spelling;
        let ahead = |keeps_prefix: bool| {
            let names =
                self.own.iter().filter(|(_, (old, new))| (old == new) == keeps_prefix).map(|(name, _)| name.as_str());
            format!("(?=({}){separator})", Vec::from_iter(names).join("|"))
        };
        if self.own.values().any(|(old, new)| old == new) {
            format!("{prefix}({}{}|{})", self.old_prefix, ahead(true), ahead(false))
        } else {
            format!("{prefix}{}", ahead(false))
        }
    }

    /// The new name of a tool that `matcher` picks out in the source, and would not in the target.
    ///
    /// Only a running server tells its tools, so this tries the words of the matcher as their names.
    pub fn missed_by(&self, matcher: &str) -> Option<String> {
        let McpNames { prefix, separator, .. } = self.spelling;
        let (old, renamed) = (Regex::new(matcher).ok()?, self.in_text(matcher));
        // The look-ahead that stands here in the end is more than this crate's expressions can do.
        let optional_prefix = || format!("{prefix}(?:{})?", self.old_prefix);
        let new = Regex::new(&if self.old_prefix.is_empty() {
            renamed
        } else {
            self.with_patterns(&renamed, optional_prefix)
        })
        .ok()?;
        let words = matcher.split(separator).flat_map(|part| part.split(ends_name));
        let words: Vec<_> = words.chain(["tool"]).filter(|word| !word.is_empty()).collect();
        let endings = words.iter().flat_map(|word| word.char_indices().map(|(start, _)| &word[start..]));
        let servers = self.own.values().take(SERVERS_TRIED).chain(endings.filter_map(|name| self.own.get(name)));
        let calls = servers.flat_map(|server| words.iter().map(move |tool| (server, tool)));
        calls
            .filter(|((server, _), tool)| old.is_match(&format!("{prefix}{server}{separator}{tool}")))
            .map(|((_, server), tool)| shortened(self.longest, format!("{prefix}{server}{separator}{tool}")))
            .find(|name| !new.is_match(name))
    }

    /// A server that `text` names, and that is not this package's in the source, but is in the target.
    pub fn newly_meant<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.servers_in(text).find(|&server| self.own.get(server).is_some_and(|(old, new)| new == server && old != new))
    }

    /// A server that `text` names with a package's prefix, which has this `start`, though no such package is imported.
    pub fn stranger<'t>(&self, text: &'t str, start: &str) -> Option<&'t str> {
        self.servers_in(text).find(|server| server.starts_with(start) && !self.all.contains_key(*server))
    }

    fn servers_in<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let McpNames { prefix, separator, .. } = self.spelling;
        let names = text.split(prefix.as_str()).skip(1).filter_map(|rest| rest.split(ends_name).next());
        names.filter_map(move |name| name.split(separator.as_str()).next())
    }
}

fn ends_name(character: char) -> bool {
    !character.is_alphanumeric() && !"_-".contains(character)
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
