//! Hooks: each event has groups, and each group has a matcher and handlers.
//!
//! A value holds only handlers that run, with only the keys that the host knows, and with
//! timeouts as the host's current release spells them.

use serde_json::{Map, Value, json};

use super::reading::{Reading, Site};
use super::{Carrier, matcher};
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, listed, ticked};
use crate::document::Node;
use crate::host::schema::{EventRow, HandlerRow, Invalid};
use crate::host::{Host, Role};

/// Whose hooks these are. Some events mean something else, or nothing, inside an agent.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Agent,
    Session,
}

impl Scope {
    fn fired(self, event: &EventRow) -> Option<&str> {
        if self == Self::Agent { event.name_in_agent() } else { Some(&event.name) }
    }
}

pub(crate) fn read(site: &mut Site, node: &Node, scope: Scope) -> Option<Value> {
    let host = site.host;
    let events = match node.fields() {
        Some(events) => events,
        None if node.as_str() == Some("") => return None,
        None => return site.reject(node, "a map from events to lists of hooks", None),
    };
    let mut hooks = Map::new();
    for (name, field) in events {
        let ignored = |message| Diagnostic::new(Code::IgnoredValue, message).at(field.key_span.clone()).about("hooks");
        let Some(event) = host.event(name) else {
            site.report(ignored(format!("{host} has no hook event {}, so this never runs", ticked(name))));
            continue;
        };
        let Some(fired) = scope.fired(event) else {
            site.report(ignored(format!("{host} never fires {} from an agent's own hooks", ticked(name))));
            continue;
        };
        let mut is_malformed = field.node.items().is_none();
        for group in field.node.items().unwrap_or_default() {
            let stated = group.get("hooks").and_then(Node::items);
            let handlers: Vec<_> =
                stated.unwrap_or_default().iter().filter_map(|handler| read_handler(site, handler)).collect();
            is_malformed |= stated.is_none_or(|stated| stated.len() > handlers.len());
            let matcher = group.get("matcher");
            match matcher.and_then(|matcher| check_matcher(host, event, matcher)) {
                Some(finding) => site.report(finding),
                None => add_group(&mut hooks, fired, matcher.and_then(Node::as_str), handlers),
            }
        }
        let shape = "each entry needs `hooks`, a list of handlers with a valid `type` and a number for `timeout`";
        if is_malformed && event.blocks && site.row.invalid == Invalid::Skip && scope == Scope::Agent {
            let message = format!("{host} skips this file over {}: {shape}", ticked(name));
            site.report(Diagnostic::new(Code::HostSkips, message).at(field.key_span.clone()).about(name));
        } else if is_malformed {
            site.report(ignored(format!("{host} ignores a hook of {}: {shape}", ticked(name))));
        }
    }
    (!hooks.is_empty()).then(|| hooks.into())
}

/// A finding if the matcher keeps its hooks from ever firing.
fn check_matcher(host: Host, event: &EventRow, node: &Node) -> Option<Diagnostic> {
    let matcher = node.as_str().filter(|matcher| event.matches_tools && matcher::is_foreign(host, matcher))?;
    let code = if event.blocks { Code::VoidRestriction } else { Code::IgnoredValue };
    let message = format!("this hook never fires: {} matches none of {host}'s tool names", ticked(matcher));
    Some(Diagnostic::new(code, message).at(node.span.clone()).about("hooks"))
}

/// A file that is skipped over a malformed guard must not start to run without it.
pub(crate) fn unreadable_guard(reading: &Reading) -> Option<Diagnostic> {
    let host = reading.host;
    let key = &host.field(&Role::Hooks)?.key;
    let mut skips = reading.findings.iter().filter(|finding| finding.code == Code::HostSkips);
    let skip = skips.find(|skip| {
        skip.field.as_ref() == Some(key) && skip.subject.as_ref().is_some_and(|name| host.event(name).is_some())
    })?;
    let message = "the result would run without this hook, which can block a call; mend the hook first";
    Some(Diagnostic { span: skip.span.clone(), ..Diagnostic::new(Code::Widened, message).in_field(key) })
}

fn add_group(hooks: &mut Map<String, Value>, event: &str, matcher: Option<&str>, handlers: Vec<Value>) {
    if handlers.is_empty() {
        return;
    }
    let group =
        matcher.map_or_else(|| json!({"hooks": handlers}), |matcher| json!({"matcher": matcher, "hooks": handlers}));
    if let Value::Array(groups) = hooks.entry(event).or_insert_with(|| json!([])) {
        groups.push(group);
    }
}

fn handler_row<'h>(host: Host<'h>, kind: &str) -> Option<&'h HandlerRow> {
    host.table.handlers.iter().find(|row| row.name == kind)
}

fn knows(row: &HandlerRow, key: &str) -> bool {
    key == "type" || row.needs.iter().chain(&row.takes).any(|known| known == key)
}

fn read_handler(site: &mut Site, node: &Node) -> Option<Value> {
    let row = handler_row(site.host, node.get("type")?.as_str()?)?;
    row.needs.iter().try_for_each(|key| node.get(key)?.as_str().map(drop))?;
    let mut handler = Map::new();
    for (key, field) in node.fields()? {
        let value = field.node.to_value();
        if !knows(row, key) {
            let message = format!("{} ignores {} in a hook", site.host, ticked(key));
            site.report(Diagnostic::new(Code::IgnoredValue, message).at(field.key_span.clone()).about("hooks"));
        } else if key == "timeout" {
            let current = timeout(row, seconds(row, &value)?);
            if current.as_f64() != value.as_f64() {
                let finding = Diagnostic::new(
                    Code::Deprecated,
                    format!("this timeout is in milliseconds; in seconds it is {current}"),
                );
                let fix = Edit::Replace { span: field.node.span.clone(), text: current.to_string() };
                site.report(finding.at(field.node.span.clone()).about("timeout").with_fix(Safety::Safe, fix));
            }
            handler.insert(key.clone(), current);
        } else {
            handler.insert(key.clone(), value);
        }
    }
    Some(handler.into())
}

fn seconds(row: &HandlerRow, timeout: &Value) -> Option<f64> {
    timeout
        .as_f64()
        .map(|number| if row.milliseconds_from.is_some_and(|least| number >= least) { number / 1000.0 } else { number })
}

/// The number that the host reads as so many seconds.
fn timeout(row: &HandlerRow, seconds: f64) -> Value {
    let number =
        if row.milliseconds_from.is_some_and(|least| seconds >= least) { (seconds * 1000.0).round() } else { seconds };
    number.to_string().parse::<u64>().map_or_else(|_| number.into(), Value::from)
}

pub(crate) fn carry(carrier: &mut Carrier, value: &Value, scope: Scope) -> Option<Value> {
    let (from, to) = (carrier.from, carrier.to);
    let (mut hooks, mut sees_tool_names) = (Map::new(), false);
    for (name, groups) in value.as_object()? {
        let Some(event) = from.event(name) else { continue };
        for group in groups.as_array().into_iter().flatten() {
            let matcher = carry_matcher(carrier, event, group["matcher"].as_str(), scope);
            let handlers = carry_handlers(carrier, event, &group["hooks"], matcher.as_ref().err());
            sees_tool_names |= event.matches_tools && !handlers.is_empty();
            add_group(&mut hooks, name, matcher.unwrap_or_default().as_deref(), handlers);
        }
    }
    if sees_tool_names {
        let shells = from.tool_for("shell").zip(to.tool_for("shell"));
        let example = shells.map(|(old, new)| format!(", such as {} for {}", ticked(&new.name), ticked(&old.name)));
        let message = format!("hook scripts will see {to}'s tool names{}", example.unwrap_or_default());
        carrier.report(Code::HookChanged, &Role::Hooks, "tool names", message);
    }
    if let Some(caveat) = to.table.hooks.caveat.as_ref().filter(|_| scope == Scope::Agent && !hooks.is_empty()) {
        carrier.report(Code::EnforcedDifferently, &Role::Hooks, "hooks", format!("in {to}, {caveat}"));
    }
    (!hooks.is_empty()).then(|| hooks.into())
}

/// A group's matcher for the target, or why the group cannot fire there.
fn carry_matcher(
    carrier: &Carrier,
    event: &EventRow,
    stated: Option<&str>,
    scope: Scope,
) -> Result<Option<String>, String> {
    let (to, name) = (carrier.to, event.name.as_str());
    if to.event(name).and_then(|event| scope.fired(event)) != Some(name) {
        return Err(format!("{to} has no {} hooks here", ticked(name)));
    }
    match stated {
        Some(stated) if event.matches_tools => matcher::carry(carrier.from, to, stated)
            .map(Some)
            .ok_or_else(|| format!("the matcher {} cannot be put in {to}'s tool names", ticked(stated))),
        _ => Ok(stated.map(str::to_owned)),
    }
}

/// A group's handlers for the target. With an `obstacle`, all are lost.
fn carry_handlers(carrier: &mut Carrier, event: &EventRow, stated: &Value, obstacle: Option<&String>) -> Vec<Value> {
    let (from, to) = (carrier.from, carrier.to);
    let mut handlers = Vec::new();
    for handler in stated.as_array().into_iter().flatten() {
        match obstacle.cloned().map_or_else(|| carry_handler(carrier, handler), Err) {
            Ok(handler) => handlers.push(handler),
            Err(obstacle) if event.blocks && handler["async"] != true => {
                let message = format!("{obstacle}, so a hook that can block a call would be lost");
                carrier.report(Code::Widened, &Role::Hooks, &event.name, message);
            }
            Err(obstacle) => carrier.report(Code::HookDropped, &Role::Hooks, &event.name, obstacle),
        }
    }
    let may_stop_blocking = |handler: &Value| {
        let kind = handler["type"].as_str().unwrap_or_default();
        let needs_message = |host| handler_row(host, kind).is_some_and(|row| row.blocks_only_with_message);
        needs_message(to) && !needs_message(from) && !handler["command"].as_str().unwrap_or_default().contains(">&2")
    };
    if event.blocks && handlers.iter().any(may_stop_blocking) {
        let message =
            format!("in {to}, exit code 2 blocks a call only if the hook also writes a reason to standard error");
        carrier.report(Code::HookChanged, &Role::Hooks, "silent blocks", message);
    }
    handlers
}

/// The handler for the target, or why there can be none.
fn carry_handler(carrier: &mut Carrier, handler: &Value) -> Result<Value, String> {
    let (to, kind) = (carrier.to, handler["type"].as_str().unwrap_or_default());
    let rows = handler_row(carrier.from, kind).zip(handler_row(to, kind));
    let (source, target) = rows.ok_or_else(|| format!("{to} has no hooks of type {}", ticked(kind)))?;
    let mut carried = handler.as_object().cloned().unwrap_or_default();
    if let Some(seconds) = carried.get("timeout").and_then(|stated| seconds(source, stated)) {
        carried.insert("timeout".to_owned(), timeout(target, seconds));
    }
    if let Some(arguments) = handler["args"].as_array().filter(|_| !knows(target, "args")) {
        let words = [&handler["command"]]
            .into_iter()
            .chain(arguments)
            .map(|word| word.as_str().map_or_else(|| word.to_string(), shell_word));
        carried.insert("command".to_owned(), words.collect::<Vec<_>>().join(" ").into());
        carried.shift_remove("args");
    }
    let lost: Vec<_> = carried.keys().filter(|key| !knows(target, key)).map(ticked).collect();
    if !lost.is_empty() {
        let message = format!("{to} runs the hook without its {}", listed(&lost, "and"));
        carrier.report(Code::HookChanged, &Role::Hooks, &lost.join(", "), message);
        carried.retain(|key, _| knows(target, key));
    }
    Ok(carried.into())
}

/// One argument for a shell, in which `${NAME}` is still filled in.
fn shell_word(word: &str) -> String {
    let escaped: String = word.char_indices().fold(String::new(), |mut escaped, (at, character)| {
        let opens_variable = word[at..].starts_with("${")
            && super::prompt::placeholders(&word[at..]).next().is_some_and(|(span, _)| span.start == 0);
        if "\"\\`$".contains(character) && !opens_variable {
            escaped.push('\\');
        }
        escaped.push(character);
        escaped
    });
    let is_bare = !word.is_empty()
        && word.chars().all(|character| character.is_ascii_alphanumeric() || "_-./=:".contains(character));
    if is_bare { escaped } else { format!("\"{escaped}\"") }
}
