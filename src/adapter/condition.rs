//! A handler's `if`: one permission rule, such as `Bash(git push *)` or `Edit(*.rs)`.

use serde_json::Value;

use super::event::CallSubject;
use super::side::Side;
use crate::encoding::rule_lists::read_condition;
use crate::item::Mcp;
use crate::item::policy::{Call, Effect, Folders, Policy};

/// What a call is to a hook with a condition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Concern {
    None,
    /// The script's host might have run the hook, or a part of the call matches. The script may block, but not approve.
    Partial,
    Whole,
}

/// `event` is in the words of the rule's host.
pub(super) fn concern(side: Side, rule: &str, event: &Value, folders: &Folders) -> Concern {
    let (Some(tool), input) = (event["tool_name"].as_str(), &event["tool_input"]) else { return Concern::None };
    let (kind, subject) = CallSubject::of(side, tool, input);
    let mcp = &Mcp::called_in_hooks(side.host, tool);
    let matches = |effect, tool| {
        let call = Call {
            host: side.host,
            tool,
            ability: None,
            mcp,
            input,
            subject: subject.borrowed(),
            folders,
            asks_in_doubt: true,
        };
        Policy { rules: read_condition(side.host, effect, rule, kind) }.decide(&call).is_some()
    };
    let companion = side.host.tool(tool).and_then(|row| row.matched_with.as_deref());
    if matches(Effect::Allow, tool) {
        Concern::Whole
    } else if [tool].into_iter().chain(companion).any(|tool| matches(Effect::Deny, tool)) {
        Concern::Partial
    } else {
        Concern::None
    }
}
