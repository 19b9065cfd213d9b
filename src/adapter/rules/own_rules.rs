//! What the running host's own rules will make of a call, where they only come near the source's.
//!
//! Its hooks cannot ask. So a call that the source asks about, and that those rules would let run, is refused.

use super::judge::Judge;
use super::sources::{Rules, Sources};
use crate::adapter::answer::Answer;
use crate::encoding::rules;
use crate::host::Level;
use crate::item::policy::{Effect, Policy, Scope, Subject};

/// Whether the host asks about the call by itself, or denies it.
pub(super) fn will_ask(judge: &Judge, sources: &Sources) -> bool {
    let host = judge.running.host;
    let is_seen = match judge.native.subject {
        Subject::Line(line) if host.table.permissions.shell.sees_only_plain_lines => {
            line.is_plain && line.redirections.is_empty() && !line.sets_variables()
        }
        Subject::Line(line) => line.is_understood,
        Subject::Unknown => !judge.native.mcp.is_empty(),
        _ => true,
    };
    is_seen && verdict(judge, sources.policy_of(host, |_, _| true)) > Some(Effect::Allow)
}

fn verdict(judge: &Judge, policy: Option<Policy>) -> Option<Effect> {
    policy?.by_typed_text().decide(&judge.native)
}

/// The refusal of a call that only the rules which agentconv has written would let through.
pub(super) fn objection(judge: &Judge, rules: &Rules, sources: &Sources) -> Option<Answer> {
    let (own, host) = (judge.call.host, judge.running.host);
    let level = rules.level.filter(|_| host.table.permissions.are_approximate)?;
    if level == Level::Project && host.table.permissions.project_outranks_user && lifts_users_rule(judge, sources) {
        return Some(Answer::refusal(format!("A rule in the user's own settings of {host} holds this call back.")));
    }
    let reason = format!(
        "A rule that was written for {own} approves only a plainer form of this call, and {host} cannot ask about this one. Leave out any redirection, or leave it to the user."
    );
    is_approved_by_mistake(judge, rules.approving(), level).then(|| Answer::refusal(reason))
}

fn lifts_users_rule(judge: &Judge, sources: &Sources) -> bool {
    let host = judge.running.host;
    let mut users = sources.policy_of(host, |level, _| level == Level::User).unwrap_or_default();
    // A question about all calls of a tool is what other hosts have without any rule.
    users.rules.retain(|rule| rule.effect != Effect::Ask || rule.scope != Scope::Everything);
    let wanted = verdict(judge, Some(users));
    wanted > Some(Effect::Allow) && verdict(judge, sources.policy_of(host, |_, _| true)) < wanted
}

fn is_approved_by_mistake(judge: &Judge, source: &Policy, level: Level) -> bool {
    let (host, is_line) = (judge.running.host, matches!(judge.native.subject, Subject::Line(_)));
    let approvals = || source.rules.iter().filter(|rule| rule.effect == Effect::Allow);
    let whole_tools = Policy { rules: approvals().filter(|rule| rule.scope == Scope::Everything).cloned().collect() };
    if (is_line && whole_tools.decide(&judge.call).is_some()) || (Judge { policy: source, ..*judge }).approves() {
        return false;
    }
    let texts: Vec<_> = approvals().filter_map(|rule| rules::write(host, level, rule).ok()).flatten().collect();
    let written = rules::policy(host, texts.iter().map(|text| (level, Effect::Allow, text.as_str())));
    let covers_redirections = host.table.permissions.rules.iter().any(|row| row.approves_loosely);
    let written = if covers_redirections { written.by_typed_text() } else { written };
    written.decide(&judge.native) == Some(Effect::Allow)
}
