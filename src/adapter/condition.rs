//! A handler's `if`: one permission rule, such as `Bash(git push *)` or `Edit(*.rs)`.

use std::env;
use std::path::Path;

use serde_json::Value;

use super::side::Side;
use crate::encoding::rule_lists::read_condition;
use crate::host::protocol;
use crate::host::setup::ScopeKind;
use crate::item::policy::{Call, Effect, Folders, Policy, Subject};
use crate::shell::Line;

/// What a call is to a hook with a condition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Concern {
    None,
    /// The script's host might have run the hook, or a part of the call matches. The script may block, but not approve.
    Partial,
    Whole,
}

/// `event` is in the words of the rule's host.
pub(super) fn concern(side: Side, rule: &str, event: &Value, project: &Path) -> Concern {
    let Some(tool) = event["tool_name"].as_str() else { return Concern::None };
    let folders = &Folders { project: project.to_owned(), home: env::home_dir().unwrap_or_default() };
    let (kind, subject) = subject_of(side, tool, &event["tool_input"]);
    let mut call = Call { host: side.host, tool, subject, folders };
    let decide =
        |effect, call: &Call| Policy { rules: vec![read_condition(side.host, effect, rule, kind)] }.decide(call);
    if decide(Effect::Allow, &call).is_some() {
        return Concern::Whole;
    }
    if decide(Effect::Deny, &call).is_some() {
        return Concern::Partial;
    }
    call.tool = side.host.tool(tool).and_then(|row| row.matched_with.as_deref()).unwrap_or(tool);
    if decide(Effect::Deny, &call).is_some() { Concern::Partial } else { Concern::None }
}

fn subject_of<'c>(side: Side, tool: &str, input: &'c Value) -> (Option<ScopeKind>, Subject<'c>) {
    let (kind, subject) = match side.protocol.call(tool).and_then(|row| row.subject.as_ref()) {
        Some(protocol::Subject::Command(key)) => {
            (ScopeKind::Command, input[key].as_str().map(Line::parse).map(Subject::Line))
        }
        Some(protocol::Subject::Path(key)) => (ScopeKind::Path, input[key].as_str().map(Path::new).map(Subject::Path)),
        Some(protocol::Subject::Agent(key)) => (ScopeKind::Agent, input[key].as_str().map(Subject::Name)),
        Some(protocol::Subject::Name(key)) => (ScopeKind::Skill, input[key].as_str().map(Subject::Name)),
        None => return (None, Subject::Unknown),
    };
    (Some(kind), subject.unwrap_or(Subject::Unknown))
}
