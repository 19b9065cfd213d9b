//! A hook's matcher that picks out the same tools in another host.
//!
//! The host's own tools are listed by name. MCP tools cannot be, since only a running server tells
//! them, so what the old matcher says of those goes on as a pattern.

use crate::host::Host;
use crate::host::table::{EventRow, Offered, ToolRow};
use crate::item::Mcp;
use crate::item::matcher::{Matcher, is_plain, matches_all, only_mcp, words};

pub(crate) struct NewMatcher {
    pub text: String,
    /// Tools that the target lets it take along with others, and the source did not.
    pub except: Vec<String>,
}

/// None if the matcher cannot be understood.
pub(crate) fn translate_matcher(from: Host, to: Host, event: &EventRow, stated: &str) -> Option<NewMatcher> {
    if event.matches_tools {
        return for_tools(from, to, stated);
    }
    let text = if event.matches_agents { for_agents(from, to, stated) } else { stated.to_owned() };
    Some(NewMatcher { text, except: Vec::new() })
}

fn for_tools(from: Host, to: Host, stated: &str) -> Option<NewMatcher> {
    if matches_all(stated) {
        return Some(NewMatcher { text: stated.to_owned(), except: Vec::new() });
    }
    let matcher = Matcher::new(from, stated)?;
    let (taken, spared): (Vec<_>, Vec<_>) =
        own_tools(to).partition(|tool| matcher.takes(from.tool_in_hooks(tool).map_or(&tool.name, |known| &known.name)));
    let comes_along = |tool: &&&ToolRow| taken.iter().any(|other| Some(&other.name) == tool.matched_with.as_ref());
    let except = spared.iter().filter(comes_along).map(|tool| tool.name.clone()).collect();

    // A word that neither table knows is an MCP tool, or a tool of a later release.
    let is_unknown =
        |word: &&&str| matcher.patterns.is_empty() && matcher.tool_called(word).is_none() && to.tool(word).is_none();
    let listed = taken.iter().filter(|tool| !comes_along(tool)).map(|tool| tool.name.as_str());
    let names: Vec<_> = listed.chain(matcher.names.iter().filter(is_unknown).copied()).collect();
    let patterns = mcp_patterns(to, &matcher, &spared);
    Some(NewMatcher { text: joined(to, &names, patterns), except })
}

fn for_agents(from: Host, to: Host, stated: &str) -> String {
    match (from.table.matchers.words_are_exact, to.table.matchers.words_are_exact) {
        _ if matches_all(stated) || !is_plain(stated) => stated.to_owned(),
        (true, false) => joined(to, &Vec::from_iter(words(stated)), Vec::new()),
        (false, true) => format!("({stated})"),
        _ => stated.to_owned(),
    }
}

/// Those that a hook can see. A tool for another platform, which has no ability of its own, is left out.
fn own_tools(host: Host<'_>) -> impl Iterator<Item = &ToolRow> {
    let is_for_other_platform =
        |tool: &ToolRow| tool.offered == Offered::Sometimes && tool.ability.is_none() && !tool.includes.is_empty();
    host.table.tools.iter().filter(move |tool| tool.offered != Offered::Retired && !is_for_other_platform(tool))
}

/// The matcher's alternatives, each kept to MCP tools. `spared` are the target's tools that it must not take.
fn mcp_patterns(to: Host, matcher: &Matcher, spared: &[&ToolRow]) -> Vec<String> {
    let (prefix, example) =
        (&to.table.mcp_names.prefix, Mcp::Tool { server: "server".into(), tool: "tool".into() }.spelled(to));
    let (mut patterns, mut anywhere) = (Vec::new(), Vec::new());
    for &(pattern, ref regex) in &matcher.patterns {
        let Some(regex) = regex else {
            patterns.push(pattern.to_owned());
            continue;
        };
        if !pattern.contains(prefix.trim_end_matches('_')) && !regex.is_match(&example) {
            anywhere.extend((!pattern.starts_with('^')).then_some(pattern));
        } else if spared.iter().any(|tool| regex.is_match(&tool.name)) {
            patterns.push(format!("{}.*(?:{pattern})", only_mcp(to)));
        } else {
            patterns.push(pattern.to_owned());
        }
    }
    patterns.extend((!anywhere.is_empty()).then(|| format!("^{prefix}.*({})", anywhere.join("|"))));
    patterns
}

fn joined(to: Host, names: &[&str], patterns: Vec<String>) -> String {
    if to.table.matchers.words_are_exact && patterns.is_empty() && !names.is_empty() {
        return names.join("|");
    }
    let anchored = (!names.is_empty() || patterns.is_empty()).then(|| format!("^({})$", names.join("|")));
    let text = Vec::from_iter(anchored.into_iter().chain(patterns)).join("|");
    // Plain words would be taken for whole names.
    if to.table.matchers.words_are_exact && is_plain(&text) { text + ".*" } else { text }
}
