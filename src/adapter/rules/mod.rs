//! `agentconv hook rules`: judges a call by the rules of another host, as that host would.
//!
//! Before a tool runs, it denies the call or asks about it. When the running host is about to ask, it approves what
//! those rules approve. In every other case it says nothing, and the host's own settings decide.

mod judge;
mod own_rules;
mod search;
mod sources;

use serde_json::Value;

use self::judge::Judge;
use self::sources::{Rules, Sources};
use super::agents::Caller;
use super::answer::Answer;
use super::calls::calls_in;
use super::event::{CallSubject, Event};
use super::input::EventTranslation;
use super::side::Side;
use crate::diagnostic::ticked;
use crate::encoding::{rule_map, rules};
use crate::host::Host;
use crate::host::protocol::{AnswerRow, Question};
use crate::item::policy::{Call, Effect, Subject};
use crate::item::{Mcp, RulesLine, WhoseRules, mode};
use crate::shell::Line;

/// What the rules say to the `event`, or why the adapter cannot do its work.
pub(super) fn enforce(running: Side, line: &RulesLine, event: &Event) -> Result<Answer, String> {
    let host = |id| running.host.hosts.get(id).ok_or_else(|| format!("this release knows no host {}", ticked(id)));
    let row = running.protocol.answer(&event.name).ok_or("it cannot judge a call at this event")?;
    event.text("tool_name").ok_or("its input names no tool")?;

    let sources = Sources { own: host(&line.from)?, running, event };
    let rules = match &line.rules {
        WhoseRules::Settings(level) => sources.rules(host(&line.to)?, *level, row)?,
        WhoseRules::Agent { name, map }
            if Caller::of(running, &event.fields, &event.project, name.as_deref(), None).is_concerned =>
        {
            Rules { policy: rule_map::scopes_of(sources.own, map), ..Rules::default() }
        }
        WhoseRules::Agent { .. } => Rules::default(),
    };
    // A call is approved only if all of its parts are.
    let answers: Vec<_> = calls_in(running, event).iter().map(|call| judge(call, &rules, &sources, row)).collect();
    let is_open = answers.iter().any(Option::is_none);
    let strictest = answers.into_iter().flatten().max_by_key(|answer| answer.verdict);
    Ok(strictest.filter(|answer| !is_open || answer.verdict != Some(Effect::Allow)).unwrap_or_default())
}

fn judge(event: &Event, rules: &Rules, sources: &Sources, row: &AnswerRow) -> Option<Answer> {
    let (Sources { own, running, .. }, tool, input) = (*sources, event.text("tool_name")?, event.input());
    let (folders, (_, subject)) = (&event.folders(), CallSubject::of(running, tool, input));
    let (ability, mcp) = (running.ability_of(tool), &Mcp::called_in_hooks(running.host, tool));
    let subject = subject.borrowed();
    let native = Call { host: running.host, tool, ability, mcp, input, subject, folders, asks_in_doubt: false };
    let (own_tool, own_input) = in_own_words(own, running, event).unwrap_or_else(|| (tool.to_owned(), input.clone()));
    let call = Call { host: own, tool: &own_tool, input: &own_input, ..native };
    let judge = Judge { policy: &rules.policy, call, running, native, event };

    let objection = row
        .rules_fallback
        .as_ref()
        .and_then(|_| objection(&judge, sources, row).or_else(|| own_rules::objection(&judge, rules, sources)));
    objection.or_else(|| {
        if row.approves_by_rules && rules.level.is_some() { approval(&judge, rules, sources) } else { None }
    })
}

/// The tool and its input, if the table of `own` tells how its hooks would get them.
fn in_own_words(own: Host, running: Side, event: &Event) -> Option<(String, Value)> {
    let own = Side { host: own, protocol: own.table.protocol.as_ref()? };
    let mut event = EventTranslation { own, running, plugin: None, aliases: &[] }.event(event, None);
    Some((event["tool_name"].as_str()?.to_owned(), event.get_mut("tool_input")?.take()))
}

fn objection(judge: &Judge, sources: &Sources, row: &AnswerRow) -> Option<Answer> {
    let (own, running) = (judge.call.host, judge.running.host);
    match judge.limit() {
        Some(Effect::Deny) => return Some(denial(judge)),
        Some(Effect::Ask) => {}
        _ => {
            let reason = format!(
                "This search would show a file that a rule for {own} keeps from being read. Search fewer folders or files."
            );
            return judge.finds_denied_file().then(|| Answer::refusal(reason));
        }
    }
    let reason = format!("A rule that was written for {own} asks about this call.");
    if row.question != Question::Possible {
        let refusal = format!(
            "{reason} {running} cannot ask about it in this form, so use a plainer one, or leave it to the user."
        );
        return (!own_rules::will_ask(judge, sources)).then(|| Answer::refusal(refusal));
    }
    let may_have_asked = row.follows_question && !is_in_mode(judge, mode::BYPASS);
    if may_have_asked && has_asked_for_sure(judge, sources) {
        return None;
    }
    // A host that has asked already may never pass a second question on, and then waits for ever.

    if may_have_asked || (row.asking_undoes_denial && sources.may_have_other_guards()) {
        return Some(Answer::refusal(format!("{reason} {running} can ask only about its plain form, so use that.")));
    }
    Some(Answer::with_verdict(Effect::Ask, reason))
}

/// Whether one of the running host's own rules has asked about the call.
fn has_asked_for_sure(judge: &Judge, sources: &Sources) -> bool {
    let Some(questions) = sources.policy_of(judge.running.host, |_, effect| effect == Effect::Ask) else {
        return false;
    };
    let Subject::Line(line) = judge.native.subject else { return questions.decide(&judge.native).is_some() };
    // A policy counts what a pattern may stand for, and the host sees only the words before it.
    let start = match line.text.split_once(['*', '?', '[', '>', '<']) {
        Some((start, _)) => format!("{} more", start.rsplit_once(' ').map_or("", |(words, _)| words)),
        None => line.text.clone(),
    };
    let start = Line::parse(&start);
    line.is_plain
        && start.is_plain
        && questions.decide(&Call { subject: Subject::Line(&start), ..judge.native }).is_some()
}

/// An approval here overrides the running host's questions, so all that either host's settings hold back is heeded.
fn approval(judge: &Judge, rules: &Rules, sources: &Sources) -> Option<Answer> {
    // Nobody is to be asked about a call that is denied afterwards.
    if judge.limit() == Some(Effect::Deny) {
        return Some(denial(judge));
    }
    let is_free_in = |host: Host| {
        let limits = sources.policy_of(host, |_, effect| effect != Effect::Allow || rules::has_exceptions(host));
        limits.is_some_and(|policy| {
            policy.decide(&judge.native) <= Some(Effect::Allow) && Judge { policy: &policy, ..*judge }.limit().is_none()
        })
    };
    let is_approved = Judge { policy: rules.approving(), ..*judge }.approves()
        && !is_in_mode(judge, mode::PLAN)
        && is_free_in(judge.running.host)
        && is_free_in(judge.call.host)
        && !sources.has_personal_limit_on(judge.call.ability);
    is_approved.then(|| {
        Answer::with_verdict(
            Effect::Allow,
            format!("A rule that was written for {} approves this call.", judge.call.host),
        )
    })
}

fn denial(judge: &Judge) -> Answer {
    Answer::refusal(format!("A rule that was written for {} denies this call.", judge.call.host))
}

fn is_in_mode(judge: &Judge, meaning: &str) -> bool {
    judge.event.text("permission_mode").and_then(|name| mode::meaning(judge.running.host, name)) == Some(meaning)
}
