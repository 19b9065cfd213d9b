//! A package's hooks, for the target's manifest.

use std::path::PathBuf;

use serde_json::Value;

use super::builder::{Builder, Counted};
use super::servers::add_environment;
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::{Object, one_or_many};
use crate::host::setup::Variables;
use crate::item::{Adapted, hooks};
use crate::read::hooks_of_session;
use crate::translate::{HookOwner, texts_in, translate_hooks, variables_in};

/// The groups of each event.
pub(super) type Events = IndexMap<String, Vec<Value>>;

impl Builder<'_> {
    /// A group that stands in two files runs once.
    pub fn hooks(&mut self, stated: Vec<(PathBuf, Object)>) -> Events {
        let (mut all, mut seen) = (Events::default(), HashSet::default());
        for (file, mut events) in stated {
            events.retain(|key, _| !matches!(key.as_str(), "description" | "$schema"));
            for (event, groups) in &mut events {
                let is_new = |group: &&Value| seen.insert((event.clone(), (*group).clone()));
                *groups = one_or_many(groups).iter().filter(is_new).cloned().collect();
            }
            let mut translator = self.translator();
            let (read, findings) = hooks_of_session(translator.from, &events.into());
            let mut read = read.unwrap_or_default();
            groups_in(&mut read).for_each(|(event, group)| self.prepare(event, group));
            let mut translated =
                translate_hooks(&mut translator, &read, HookOwner::Plugin(&self.package.name)).unwrap_or_default();
            for (event, group) in groups_in(&mut translated) {
                self.finish(event, group, &mut translator.losses);
                all.entry(event.to_owned()).or_default().push(group.take());
            }
            self.report_of(&file, findings.into_iter().chain(translator.losses));
        }
        self.count(Counted::Hook, all.values().flatten().map(|group| one_or_many(&group["hooks"]).len()).sum());
        all
    }

    /// Settles what a script refers to before the adapter's line hides it.
    fn prepare(&self, event: &str, group: &mut Value) {
        let matches_agents = self.package.host.event(event).is_some_and(|row| row.matches_agents);
        if let Some(Value::String(matcher)) = group.get_mut("matcher").filter(|_| matches_agents) {
            *matcher = self.references.agent_matcher(matcher);
        }
        for handler in handlers_in(group) {
            for text in texts_in(handler).into_iter().filter(|text| !Adapted::is_within(text)) {
                *text = self.references.in_script(text);
            }
            self.drop_implied_environment(handler);
        }
    }

    fn finish(&self, event: &str, group: &mut Value, losses: &mut Vec<Diagnostic>) {
        let row = self.package.host.event(event);
        if let Some(Value::String(matcher)) =
            group.get_mut("matcher").filter(|_| row.is_some_and(|row| row.matches_tools))
        {
            losses.extend(self.missed_tool(matcher, row.is_some_and(|row| row.blocks)));
            *matcher = self.references.tools.in_matcher(matcher);
        }
        let takes_environment =
            hooks::handler_row(self.converter.to, "command").is_some_and(|row| hooks::knows(row, "env"));
        for handler in handlers_in(group) {
            // The adapter gives its script the variables of the script's own host.
            for text in texts_in(handler).into_iter().filter(|text| !Adapted::is_within(text)) {
                losses.extend(self.filled_on_loading(text));
                *text = self.references.in_manifest(text, losses);
            }
            if handler["type"] == "command" && takes_environment {
                let root = self.target.variables.root_in_hooks.clone().zip(Some(self.target.variables.root.clone()));
                add_environment(handler, root.into_iter().chain(self.references.options.defaults()));
            }
        }
    }

    /// A finding if the matcher picks out one of the package's MCP tools only by its old name.
    fn missed_tool(&self, matcher: &str, blocks: bool) -> Option<Diagnostic> {
        let tool = self.references.tools.missed_by(matcher)?;
        let message = format!("the matcher {} would miss a tool such as {}", ticked(matcher), ticked(tool));
        let finding = if blocks {
            Diagnostic::new(Code::Widened, message + ", so a hook that can block a call would be lost")
        } else {
            Diagnostic::new(Code::HookChanged, message)
        };
        Some(finding.about(matcher))
    }

    /// A finding if the target replaces a variable in `text` that the source left to the hook.
    fn filled_on_loading(&self, text: &str) -> Option<Diagnostic> {
        let (to, own) = (self.converter.to, &self.package.layout.variables.environment);
        let style = to.table.settings.as_ref().map(|it| it.variables).filter(|&style| style != Variables::None)?;
        // A hook's prompt has `$ARGUMENTS` for its input in both hosts.
        let is_foreign = |name: &str| !own.contains_key(name) && name != "ARGUMENTS";
        let name = variables_in(text).find(|it| it.is_filled_by(style) && is_foreign(it.name))?.name;
        let message =
            format!("{to} fills in the variable {} of a hook when it loads it, even between quotes", ticked(name));
        Some(Diagnostic::new(Code::HookChanged, message).about(name))
    }
}

fn groups_in(events: &mut Value) -> impl Iterator<Item = (&str, &mut Value)> {
    let events = events.as_object_mut().into_iter().flatten();
    events.flat_map(|(event, groups)| groups.as_array_mut().into_iter().flatten().map(|group| (event.as_str(), group)))
}

fn handlers_in(group: &mut Value) -> impl Iterator<Item = &mut Value> {
    group.get_mut("hooks").and_then(Value::as_array_mut).into_iter().flatten()
}
