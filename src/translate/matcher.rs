//! A hook's matcher that picks out the same tools in another host.
//!
//! The host's own tools are listed by name. MCP tools cannot be, since only a running server tells
//! them, so what the old matcher says of those goes on as a pattern.

use crate::collections::IndexSet;
use crate::host::Host;
use crate::host::table::{EventRow, Offered, ToolRow};
use crate::item::matcher::{Matcher, Regex, is_plain, listed_names, matches_all, only_mcp, words};
use crate::item::{Adapted, Mcp};

#[derive(Clone, Default)]
pub(crate) struct NewMatcher {
    pub text: String,
    /// See [`Adapted::except`].
    pub except: Vec<String>,
    /// See [`Adapted::aliases`].
    pub aliases: Vec<(String, String)>,
    /// See [`Adapted::matcher`]. With one, an empty `text` stands for no matcher.
    pub own: Option<String>,
}

/// What becomes of the scripts below a matcher.
#[derive(Clone, Copy)]
pub(crate) enum Scripts<'s> {
    Bare,
    Wrapped,
    /// They come home from a line like this.
    Unwrapped(&'s Adapted),
}

/// None if the matcher cannot be understood.
pub(crate) fn translate_matcher(
    from: Host,
    to: Host,
    event: &EventRow,
    stated: &str,
    scripts: Scripts,
) -> Option<NewMatcher> {
    let can_leave_to_adapter = matches!(scripts, Scripts::Wrapped) && !matches_all(stated);
    let left_to_adapter = || Some(NewMatcher { own: Some(stated.to_owned()), ..NewMatcher::default() });
    if event.matches_tools && !matches_all(stated) {
        let matcher = Matcher::new(from, stated)?;
        let can_state =
            is_safe_for_mcp(from, to, &matcher) && !(can_leave_to_adapter && to.table.matchers.left_to_adapter);
        let new = if can_state { for_tools(from, to, &matcher, scripts) } else { None };
        return new.or_else(|| left_to_adapter().filter(|_| can_leave_to_adapter));
    }
    let takes_one_word = to.event_meaning(event.meaning()).is_some_and(|row| row.takes_one_word);
    if can_leave_to_adapter && takes_one_word && !stated.chars().all(|it| it.is_alphanumeric() || it == '_') {
        return left_to_adapter();
    }
    let text = if event.matches_agents { for_agents(from, to, stated) } else { stated.to_owned() };
    Some(NewMatcher { text, ..NewMatcher::default() })
}

/// Whether what a matcher says of MCP tools can go on in its own words, or it says nothing of them.
fn is_safe_for_mcp(from: Host, to: Host, matcher: &Matcher) -> bool {
    let [old, new] =
        [from, to].map(|host| Mcp::Tool { server: "a-b".into(), tool: "c".into() }.in_host(host).spelled(host));
    let is_own_tool = |word: &str| matcher.tool_called(word).is_some();
    let lists_own_tools = |(pattern, _): &(&str, _)| {
        is_own_tool(pattern) || listed_names(pattern).is_some_and(|mut names| names.all(is_own_tool))
    };
    old == new
        || [from, to].iter().any(|host| host.table.matchers.mcp_separator.is_some())
        || (matcher.names.iter().all(|word| is_own_tool(word)) && matcher.patterns.iter().all(lists_own_tools))
}

/// Whether a matcher that took one of `from`'s tools takes nothing in the target.
pub(super) fn has_become_void(from: Host, stated: &str, new: &NewMatcher) -> bool {
    listed_names(&new.text).is_some_and(|mut names| names.next().is_none())
        && Matcher::new(from, stated)
            .is_some_and(|matcher| from.usable_tools().any(|tool| matcher.takes(tool.name_in_hooks())))
}

fn for_tools<'h>(from: Host, to: Host<'h>, matcher: &Matcher, scripts: Scripts) -> Option<NewMatcher> {
    let is_taken = |tool: &&ToolRow| {
        let name = from.tool_in_hooks(tool).unwrap_or(tool).name_in_hooks();
        matcher.takes(name) && !matches!(scripts, Scripts::Unwrapped(line) if line.except.iter().any(|it| it == name))
    };
    let (taken, spared): (Vec<_>, Vec<_>) = own_tools(to).partition(is_taken);

    // A tool that a matcher takes only along with another reaches the hook under that one's name.
    let comes_along = |tool: &ToolRow| taken.iter().any(|other| Some(&other.name) == tool.matched_with.as_ref());
    let alias = |tool: &&ToolRow| {
        let known = from.tool_in_hooks(tool).filter(|known| !matcher.takes_by_name(&known.name))?;
        Some((tool.name_in_hooks().to_owned(), known.matched_with.clone().filter(|_| known.done_through.is_none())?))
    };
    let is_listed = |tool: &&ToolRow| match scripts {
        _ if !comes_along(tool) => is_taken(tool),
        Scripts::Bare => false,
        Scripts::Wrapped => true,
        Scripts::Unwrapped(line) => is_taken(tool) && line.aliases.is_empty(),
    };
    let mcp = if [from, to].iter().any(|host| host.table.matchers.mcp_separator.is_some()) {
        McpPart::by_names(from, to, matcher, scripts)?
    } else {
        let names = other_names(to, matcher).into_iter().map(str::to_owned).collect();
        McpPart { names, patterns: mcp_patterns(to, matcher, &spared), aliases: Vec::new() }
    };
    // The adapter takes the calls apart that may do the work of several tools, and then picks among the parts.
    let through = |tools: &[&'h ToolRow]| IndexSet::from_iter(tools.iter().filter_map(|it| it.done_through.as_deref()));
    let own: IndexSet<_> = own_tools(to).filter(is_listed).map(ToolRow::name_in_hooks).collect();
    let ways = if matches!(scripts, Scripts::Wrapped) { through(&taken) } else { IndexSet::default() };
    let is_spared = |name: &&str| spared.iter().any(|tool| tool.name_in_hooks() == *name);
    let takes_more =
        ways.iter().any(is_spared) || through(&spared).iter().any(|it| own.contains(it) || ways.contains(it));
    let names: Vec<_> = own.union(&ways).copied().chain(mcp.names.iter().map(String::as_str)).collect();
    Some(NewMatcher {
        text: joined(to, &names, mcp.patterns),
        except: spared.iter().filter(|tool| comes_along(tool)).map(|tool| tool.name.clone()).collect(),
        aliases: taken.iter().filter_map(alias).chain(mcp.aliases).collect(),
        own: (takes_more && matches!(scripts, Scripts::Wrapped)).then(|| matcher.text.to_owned()),
    })
}

/// What a matcher says of MCP tools, in the target's words.
#[derive(Default)]
struct McpPart {
    names: Vec<String>,
    patterns: Vec<String>,
    aliases: Vec<(String, String)>,
}

impl McpPart {
    /// For a host in which nothing marks an MCP tool's name. None unless the matcher names each such tool.
    fn by_names(from: Host, to: Host, matcher: &Matcher, scripts: Scripts) -> Option<Self> {
        let example = Mcp::Tool { server: "server".into(), tool: "tool".into() }.spelled(from);
        let is_for_own_tools = |(pattern, regex): &(&str, Option<Regex>)| {
            let takes_own = |regex: &Regex| own_tools(from).any(|tool| regex.is_match(tool.name_in_hooks()));
            listed_names(pattern).is_some()
                || regex.as_ref().is_some_and(|regex| takes_own(regex) && !regex.is_match(&example))
        };
        let mut part = matcher.patterns.iter().all(is_for_own_tools).then(Self::default)?;
        let listed = matcher.patterns.iter().filter_map(|&(pattern, _)| listed_names(pattern)).flatten();
        let unknown = matcher.names.iter().copied().chain(listed).filter(|word| matcher.tool_called(word).is_none());
        for name in IndexSet::from_iter(unknown) {
            match (&to.table.matchers.mcp_separator, Mcp::parse(from, name), scripts) {
                (Some(separator), Some(Mcp::Tool { server, tool }), _) => {
                    part.names.push(format!("{server}{separator}{tool}"));
                    part.aliases.push((format!("{server}{separator}{tool}"), name.to_owned()));
                }
                (Some(_), ..) => {}
                (None, _, Scripts::Unwrapped(line)) => {
                    part.names.push(line.aliases.iter().find(|(own, _)| own == name)?.1.clone())
                }
                (None, ..) => return None,
            }
        }
        Some(part)
    }
}

/// The whole names that neither table knows: MCP tools, or tools of a later release.
fn other_names<'m>(to: Host, matcher: &Matcher<'m>) -> Vec<&'m str> {
    if matcher.patterns.is_empty() {
        let is_unknown = |word: &&str| matcher.tool_called(word).is_none() && to.tool(word).is_none();
        return matcher.names.iter().copied().filter(is_unknown).collect();
    }
    let listed = matcher.patterns.iter().filter_map(|&(pattern, _)| listed_names(pattern)).flatten();
    listed.filter(|name| name.starts_with(&to.table.mcp_names.prefix)).collect()
}

fn for_agents(from: Host, to: Host, stated: &str) -> String {
    match (from.table.matchers.words_are_exact, to.table.matchers.words_are_exact) {
        _ if matches_all(stated) || !is_plain(stated) => stated.to_owned(),
        (true, false) => joined(to, &Vec::from_iter(words(stated)), Vec::new()),
        (false, true) => format!("({stated})"),
        _ => stated.to_owned(),
    }
}

/// Those that a hook can see. One that only includes others' abilities is for another platform, or a group.
fn own_tools(host: Host<'_>) -> impl Iterator<Item = &ToolRow> {
    let stands_for_others = |tool: &ToolRow| tool.ability.is_none() && !tool.includes.is_empty();
    host.table.tools.iter().filter(move |tool| tool.offered != Offered::Retired && !stands_for_others(tool))
}

/// The matcher's alternatives, each kept to MCP tools. `spared` are the target's tools that it must not take.
fn mcp_patterns(to: Host, matcher: &Matcher, spared: &[&ToolRow]) -> Vec<String> {
    let (prefix, example) =
        (&to.table.mcp_names.prefix, Mcp::Tool { server: "server".into(), tool: "tool".into() }.spelled(to));
    let (mut patterns, mut anywhere) = (Vec::new(), Vec::new());
    for &(pattern, ref regex) in matcher.patterns.iter().filter(|(pattern, _)| listed_names(pattern).is_none()) {
        let Some(regex) = regex else {
            patterns.push(pattern.to_owned());
            continue;
        };
        let is_about_mcp = pattern.contains(prefix.trim_end_matches('_')) || regex.is_match(&example);
        let start = pattern.strip_prefix('^');
        if !is_about_mcp && start.is_none() {
            anywhere.push(pattern);
        } else if !is_about_mcp
            && start.is_some_and(|start| start.starts_with(char::is_alphabetic) && !start.contains('?'))
        {
            // An MCP tool's name does not start like this.
        } else if !is_about_mcp || spared.iter().any(|tool| regex.is_match(&tool.name)) {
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
