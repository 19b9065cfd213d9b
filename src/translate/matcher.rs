//! A hook's matcher: tool names joined by bars, or a regular expression over them.

use regex_lite::Regex;

use super::tools::tools_like;
use crate::collections::IndexSet;
use crate::host::Host;
use crate::host::table::ToolRow;
use crate::item::hooks;

/// A matcher that picks out the same tools in `to`, or none if it cannot be understood.
pub(super) fn translate_matcher(from: Host, to: Host, matcher: &str) -> Option<String> {
    if matches!(matcher, "" | "*" | ".*") {
        return Some(matcher.to_owned());
    }
    if hooks::is_plain(matcher) {
        let names = matcher.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty());
        let renamed: IndexSet<&str> = names.flat_map(|name| rename(from, to, name)).collect();
        return Some(Vec::from_iter(renamed).join("|"));
    }
    let pattern = Regex::new(matcher).ok()?;
    let matched = |host| usable_names(host).filter(|name| pattern.is_match(name)).collect::<IndexSet<_>>();
    let wanted: IndexSet<&str> = matched(from).into_iter().flat_map(|name| counterpart_names(from, to, name)).collect();
    if wanted == matched(to) || wanted.is_empty() {
        return Some(matcher.to_owned());
    }
    let names = format!("^({})$", Vec::from_iter(wanted).join("|"));
    // MCP tools have the same names everywhere, so the old expression goes on matching those.
    let matches_mcp = matcher.contains("mcp") || pattern.is_match("mcp__server__tool");
    Some(if matches_mcp { format!("{names}|{matcher}") } else { names })
}

fn usable_names(host: Host<'_>) -> impl Iterator<Item = &str> {
    host.usable_tools().map(|tool| tool.name.as_str())
}

fn rename<'a>(from: Host<'a>, to: Host<'a>, name: &'a str) -> Vec<&'a str> {
    let by_hook_name = |tool: &&ToolRow| tool.hook_names.iter().any(|known| known == name);
    let tool = from.tool(name).or_else(|| from.usable_tools().find(by_hook_name));
    let renamed = tool.map(|tool| counterpart_names(from, to, &tool.name)).filter(|names| !names.is_empty());
    renamed.unwrap_or_else(|| vec![name])
}

fn counterpart_names<'h>(from: Host<'h>, to: Host<'h>, name: &str) -> Vec<&'h str> {
    from.tool(name).into_iter().flat_map(|tool| tools_like(to, tool)).map(|tool| tool.name.as_str()).collect()
}
