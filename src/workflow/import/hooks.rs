//! A package's hooks, for the target's manifest.

use std::path::PathBuf;

use serde_json::Value;

use super::builder::{Builder, Counted};
use crate::collections::{HashSet, IndexMap};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::{Object, one_or_many};
use crate::encoding::hooks;
use crate::host::setup::{Holds, Variables};
use crate::item::{Adapted, Hook, Script};
use crate::read::hooks_of_session;
use crate::translate::{HookOwner, translate_hooks, variables_in};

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
            let (mut read, findings) = hooks_of_session(translator.from, &events.into());
            read.iter_mut().for_each(|hook| self.prepare(hook));
            let mut translated = translate_hooks(&mut translator, &read, HookOwner::Plugin(&self.package.name));
            translated.iter_mut().for_each(|hook| self.finish(hook, &mut translator.losses));
            for (event, groups) in hooks::write(translator.to, &translated) {
                all.entry(event).or_default().extend(one_or_many(&groups).iter().cloned());
            }
            self.report_of(&file, findings.into_iter().chain(translator.losses));
        }
        self.count(Counted::Hook, all.values().flatten().map(|group| one_or_many(&group["hooks"]).len()).sum());
        all
    }

    /// Settles what a script refers to before the adapter's line hides it.
    fn prepare(&self, hook: &mut Hook) {
        if let Some(matcher) = &mut hook.matcher
            && self.package.host.event_meaning(&hook.event).is_some_and(|row| row.matches_agents)
        {
            *matcher = self.references.agent_matcher(matcher);
        }
        let implied = &self.target.variables.environment;
        for handler in &mut hook.handlers {
            for text in handler.texts().into_iter().filter(|text| !Adapted::is_within(text)) {
                *text = self.references.in_script(text);
            }
            // The target puts those into a hook's environment anyway.
            if let Some(Script { env: stated @ Some(_), .. }) = &mut handler.script {
                stated.iter_mut().for_each(|env| env.retain(|(name, value)| implied.get(name) != Some(value)));
                stated.take_if(|env| env.is_empty() && !implied.is_empty());
            }
        }
    }

    fn finish(&self, hook: &mut Hook, losses: &mut Vec<Diagnostic>) {
        if let Some(matcher) = &mut hook.matcher
            && let Some(row) = self.package.host.event_meaning(&hook.event).filter(|row| row.matches_tools)
        {
            losses.extend(self.missed_tool(matcher, row.blocks));
            *matcher = self.references.tools.in_matcher(matcher);
        }
        for handler in &mut hook.handlers {
            // The adapter gives its script the variables of the script's own host.
            for text in handler.texts().into_iter().filter(|text| !Adapted::is_within(text)) {
                losses.extend(self.filled_on_loading(text));
                *text = self.references.in_manifest(text, losses);
            }
            let row = hooks::handler_row(self.converter.to, &handler.kind);
            if let Some(script) = &mut handler.script
                && row.is_some_and(|row| hooks::knows(row, "env"))
            {
                self.complete_environment_of(script);
            }
        }
    }

    /// Adds the package's root and its options, unless the script sets those itself.
    fn complete_environment_of(&self, script: &mut Script) {
        let root = self.target.variables.root_in_hooks.clone().zip(Some(self.target.variables.root.clone()));
        for (name, value) in root.into_iter().chain(self.references.options.defaults()) {
            let env = script.env.get_or_insert_default();
            if env.iter().all(|(own, _)| *own != name) {
                env.push((name, value));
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
        let style = to
            .table
            .settings
            .as_ref()
            .map(|it| it.variables(Holds::Hooks))
            .filter(|&style| style != Variables::None)?;
        // A hook's prompt has `$ARGUMENTS` for its input in both hosts.
        let is_foreign = |name: &str| !own.contains_key(name) && name != "ARGUMENTS";
        let name = variables_in(text).find(|it| it.is_filled_by(style) && is_foreign(it.name))?.name;
        let message =
            format!("{to} fills in the variable {} of a hook when it loads it, even between quotes", ticked(name));
        Some(Diagnostic::new(Code::HookChanged, message).about(name))
    }
}
