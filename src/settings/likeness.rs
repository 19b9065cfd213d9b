//! Telling which hooks and which rules belong together. They have no names, so only their likeness can.

use super::setting::Setting;
use crate::host::Host;
use crate::item::matcher::{Matcher, matches_all};
use crate::item::{Handler, Hook};

/// What a group of hooks is recognised by after an edit.
pub(crate) struct HookLook {
    event: String,
    matcher: Option<String>,
    /// Those of the host that the matcher takes, however it is spelled.
    tools: Vec<String>,
    programs: Vec<Vec<String>>,
    /// The id of the host whose scripts it runs through the adapter.
    pub adapted_from: Option<String>,
}

impl HookLook {
    /// None for any other entry, and for a hook that never runs.
    pub fn of(host: Host, setting: &Setting) -> Option<Self> {
        let Hook { event, matcher, handlers, .. } = setting.hooks(host).pop()?;
        let adapted_from = handlers.iter().find_map(Handler::adapted).map(|line| line.from);
        let tools = main_tools(host, matcher.as_deref()).into_iter().flatten().map(str::to_owned).collect();
        Some(Self { tools, event, matcher, programs: handlers.iter().map(Handler::program).collect(), adapted_from })
    }

    /// How surely one is an edit of the other, from 0 for not at all. Nobody types the adapter's line, so a hook
    /// with it is no edit of one without. `may_be_bare` tells that one of the two was written by hand all the same.
    pub fn likeness(&self, other: &Self, may_be_bare: bool) -> usize {
        let takes_same_tools = !self.tools.is_empty() && self.tools == other.tools;
        let is_same_place =
            self.event == other.event && (self.matcher == other.matcher || (may_be_bare && takes_same_tools));
        let is_same_make = self.adapted_from == other.adapted_from;
        let is_alike = self.programs.iter().any(|program| other.programs.contains(program))
            || (is_same_place && (is_same_make || may_be_bare))
            || (self.event == other.event && is_same_make && self.adapted_from.is_some());
        let [own, others] = [self, other].map(|look| look.programs.concat().join(" "));
        if is_alike { 2 + 2 * shared_ends(&own, &others) + usize::from(is_same_place) } else { 0 }
    }
}

/// How much of the shorter text the start and the end that both have make up, in percent.
pub(crate) fn shared_ends(one: &str, other: &str) -> usize {
    let start = one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(|(one, other)| one == other).count();
    (100 * (start + end) / one.len().min(other.len()).max(1)).min(100)
}

/// Whether `one` group of `host` runs the programs of the `other` for the tools of that, with or without the adapter.
pub(crate) fn are_twins(host: Host, one: &Setting, other: &Setting) -> bool {
    let Some((one, other)) = one.hooks(host).pop().zip(other.hooks(host).pop()) else { return false };
    let work = |hook: &Hook| Vec::from_iter(hook.handlers.iter().map(|it| (it.program(), it.runs_in_background())));
    one.event == other.event && work(&one) == work(&other) && match_alike(host, [&one, &other])
}

fn match_alike(host: Host, hooks: [&Hook; 2]) -> bool {
    let [one, other] = hooks.map(|hook| hook.matcher.as_deref().filter(|matcher| !matches_all(matcher)));
    let main_tools = |matcher| main_tools(host, matcher);
    let covers = |(own, wanted): (Vec<_>, Vec<_>)| !wanted.is_empty() && wanted.iter().all(|tool| own.contains(tool));
    one == other || main_tools(one).zip(main_tools(other)).is_some_and(covers)
}

/// A tool such as a monitor comes into a matcher only along with the shell, so it does not count.
fn main_tools<'h>(host: Host<'h>, matcher: Option<&str>) -> Option<Vec<&'h str>> {
    let matcher = Matcher::new(host, matcher.filter(|it| !it.contains("mcp"))?)?;
    let tools = host.usable_tools().filter(|tool| tool.includes.is_empty()).map(|tool| tool.name_in_hooks());
    Some(tools.filter(|name| matcher.takes(name)).collect())
}
