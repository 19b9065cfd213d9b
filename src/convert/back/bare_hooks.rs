//! Converted files whose hooks run without the adapter: those of `--plain-hooks`, and of the first release.
//!
//! Their scripts are still the origin's, so they must not be wrapped on the way back.

use regex_lite::Regex;
use serde_json::Value;

use crate::collections::{HashMap, IndexSet};
use crate::host::Host;
use crate::host::table::ToolRow;
use crate::item::matcher::{Matcher, is_plain, matches_all, words};
use crate::item::{Adapted, Item};
use crate::read::Reading;
use crate::record::{Recorded, Sum};
use crate::role::Role;
use crate::translate::tools::tools_like;
use crate::translate::{Scripts, translate_matcher};

/// Whether the hooks of `file` were converted from those of `original`, which the record gives, without the adapter.
pub(super) fn has_bare_hooks(recorded: &Recorded, file: &Reading, original: &Item) -> bool {
    let commands = |host, item: &Item| {
        let hooks = item.hooks(host);
        Vec::from_iter(hooks.into_iter().flat_map(|hook| hook.handlers).filter_map(|it| Some(it.script?.command)))
    };
    let home = file.host.peer(&recorded.record.origin.host).unwrap_or(file.host);
    let (own, originals) = (commands(file.host, &file.item), commands(home, original));
    let is_bare = |command: &String| Adapted::parse(command).is_none();
    let has_new_scripts = !own.is_empty() && !originals.iter().any(is_bare);
    let is_all_bare = file.item.has(&Role::Hooks) && own.iter().all(is_bare);
    is_all_bare && !has_new_scripts && !were_typed_since(recorded, file)
}

/// An entry that no note speaks of was either typed since, or needed no change. Without a sign, it is the latter.
fn were_typed_since(recorded: &Recorded, file: &Reading) -> bool {
    let (record, document) = (&recorded.record, &file.document);
    let Some(key) = file.sources.get(&Role::Hooks).map(|row| row.key.as_str()) else { return false };
    if !recorded.is_edited() || record.written().any(|(noted, _)| noted == key) {
        return false;
    }
    let is_only_edit = document
        .entry(key)
        .is_some_and(|entry| Sum::of(&document.apply(vec![document.splice(entry.span.clone(), "")])) == record.result);
    let home = file.host.peer(&record.origin.host);
    let knows = |host, word| Matcher::new(host, word).is_some_and(|matcher| matcher.tool_called(word).is_some());
    let is_only_here = |word| knows(file.host, word) && home.is_some_and(|home| !knows(home, word));
    let events = file.item.get(&Role::Hooks).and_then(Value::as_object).into_iter().flat_map(|events| events.values());
    let matchers = events.filter_map(Value::as_array).flatten().filter_map(|group| group["matcher"].as_str());
    is_only_edit
        || matchers.flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && it != '_')).any(is_only_here)
}

/// Gives each matcher of `file` that the first release wrote for one of `original` today's spelling,
/// so that it does not pass for an edit.
pub(super) fn modernise_matchers(home: Host, current: Host, original: &Item, file: &mut Item) {
    let Some((old, Value::Object(events))) = original.get(&Role::Hooks).zip(file.values.get_mut(&Role::Hooks)) else {
        return;
    };
    for (name, groups) in events.iter_mut() {
        let Some(event) = home.event(name) else { continue };
        let stated = old[name].as_array().into_iter().flatten().filter_map(|group| group["matcher"].as_str());
        let both = |matcher: &str| {
            let then =
                if event.matches_tools { first_releases_matcher(home, current, matcher)? } else { matcher.to_owned() };
            Some((then, translate_matcher(home, current, event, matcher, Scripts::Bare)?.text))
        };
        let today: HashMap<_, _> = stated.filter_map(both).collect();
        for matcher in groups.as_array_mut().into_iter().flatten().filter_map(|group| group.get_mut("matcher")) {
            if let Some(new) = matcher.as_str().and_then(|text| today.get(text)) {
                *matcher = new.as_str().into();
            }
        }
    }
}

/// The matcher as the first release wrote it: word by word, and not anchored.
fn first_releases_matcher(from: Host, to: Host, matcher: &str) -> Option<String> {
    if matches_all(matcher) {
        return Some(matcher.to_owned());
    }
    if is_plain(matcher) {
        let names = words(matcher);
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
