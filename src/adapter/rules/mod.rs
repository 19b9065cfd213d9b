//! `agentconv hook rules`: judges a call by the rules of another host, as that host would.
//!
//! Before a tool runs, it denies the call or asks about it. When the running host is about to ask, it approves what
//! those rules approve. In every other case it says nothing, and the host's own settings decide.

mod files;
mod judge;
mod search;
mod sources;

use std::io;

use serde_json::Value;

use self::judge::Judge;
use self::sources::Sources;
use super::agents::Caller;
use super::answer::Answer;
use super::event::{CallSubject, Event};
use super::input::EventTranslation;
use super::side::Side;
use crate::diagnostic::ticked;
use crate::encoding::rule_map;
use crate::host::protocol::AnswerRow;
use crate::host::table::ToolRow;
use crate::host::{Host, Hosts};
use crate::item::policy::{Call, Effect, Policy, Subject};
use crate::item::{RulesLine, WhoseRules, mode};
use crate::shell::Line;

/// The answer for the running host to the event in `input`, or why the adapter cannot do its work.
pub(crate) fn enforce(hosts: &Hosts, line: &RulesLine, input: impl io::Read) -> Result<String, String> {
    let running = Side::new(hosts, &line.to)?;
    let own = hosts.get(&line.from).ok_or_else(|| format!("this release knows no host {}", ticked(&line.from)))?;
    let event = Event::read(running, input)?;
    let row = running.protocol.answer(&event.name).ok_or("it cannot judge a call at this event")?;
    let (tool, input) = (event.text("tool_name").ok_or("its input names no tool")?, event.fields.get("tool_input"));
    let input = input.unwrap_or(&Value::Null);

    let sources = Sources { own, running, project: &event.project };
    let policy = match &line.rules {
        WhoseRules::Settings(level) => sources.policy(*level, row.approves_by_rules)?,
        WhoseRules::Agent { name, map }
            if Caller::of(running, &event.fields, &event.project, name.as_deref(), None).is_concerned =>
        {
            rule_map::scopes_of(own, map)
        }
        WhoseRules::Agent { .. } => Policy::default(),
    };
    let (folders, (_, subject)) = (&event.folders(), CallSubject::of(running, tool, input));
    let ability = running.host.hooked_tool(tool).and_then(ToolRow::nearest_ability);
    let native =
        Call { host: running.host, tool, ability, input, subject: subject.borrowed(), folders, asks_in_doubt: false };
    let (own_tool, own_input) = in_own_words(own, running, &event).unwrap_or_else(|| (tool.to_owned(), input.clone()));
    let judge = Judge {
        policy: &policy,
        call: Call { host: own, tool: &own_tool, input: &own_input, ..native },
        running,
        native,
        event: &event,
    };

    let answer = if row.approves_by_rules { approval(&judge, &sources) } else { objection(&judge, &sources, row) };
    Ok(answer.map(|answer| answer.written_for(running, &event.name)).unwrap_or_default())
}

/// The tool and its input, if the table of `own` tells how its hooks would get them.
fn in_own_words(own: Host, running: Side, event: &Event) -> Option<(String, Value)> {
    let own = Side { host: own, protocol: own.table.protocol.as_ref()? };
    let mut event = EventTranslation { own, running, plugin: None, aliases: &[] }.event(event.fields.clone(), None);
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
    if row.follows_question && !is_in_mode(judge, mode::BYPASS) && has_asked_for_sure(judge, sources) {
        return None;
    }
    let reason = format!("A rule that was written for {own} asks about this call.");
    // A host that has asked already may never pass a second question on, and then waits for ever.
    let may_have_asked = row.follows_question && !is_in_mode(judge, mode::BYPASS);
    if may_have_asked || (row.asking_undoes_denial && sources.may_have_other_guards(&row.event, judge.event)) {
        return Some(Answer::refusal(format!("{reason} {running} can ask only about its plain form, so use that.")));
    }
    Some(Answer::with_verdict(Effect::Ask, reason))
}

/// Whether one of the running host's own rules has asked about the call.
fn has_asked_for_sure(judge: &Judge, sources: &Sources) -> bool {
    let Some(questions) = sources.limits_of(judge.running.host, &[Effect::Ask]) else { return false };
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
fn approval(judge: &Judge, sources: &Sources) -> Option<Answer> {
    // Nobody is to be asked about a call that is denied afterwards.
    if judge.limit() == Some(Effect::Deny) {
        return Some(denial(judge));
    }
    let is_free_in = |host: Host| {
        let limits = sources.limits_of(host, &[Effect::Ask, Effect::Deny]);
        limits.is_some_and(|policy| {
            policy.decide(&judge.native).is_none() && Judge { policy: &policy, ..*judge }.limit().is_none()
        })
    };
    let is_approved = judge.approves()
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
