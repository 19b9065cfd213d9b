//! Hooks: each event has groups, and each group has a matcher and handlers.
//!
//! A value holds only handlers that run, with only the keys that the host knows, and with
//! timeouts as the host's current release spells them.

use serde_json::{Map, Value, json};

use super::reading::Site;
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
    let Some(events) = node.fields() else {
        return if node.as_str() == Some("") {
            None
        } else {
            site.reject(node, "a map from events to lists of hooks", None)
        };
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
            let matcher = group.get("matcher").and_then(|node| Some((node.as_str()?, &node.span)));
            match matcher.filter(|(matcher, _)| event.matches_tools && matcher::is_foreign(host, matcher)) {
                Some((matcher, span)) => {
                    let code = if event.blocks { Code::VoidRestriction } else { Code::IgnoredValue };
                    let message =
                        format!("this hook never fires: {} matches none of {host}'s tool names", ticked(matcher));
                    site.report(Diagnostic::new(code, message).at(span.clone()).about("hooks"));
                }
                None => add_group(&mut hooks, fired, matcher.map(|(matcher, _)| matcher), handlers),
            }
        }
        if is_malformed {
            let shape = "each entry needs `hooks`, a list of handlers with a valid `type` and a number for `timeout`";
            site.report(if event.blocks && site.row.invalid == Invalid::Skip && scope == Scope::Agent {
                Diagnostic::new(Code::HostSkips, format!("{host} skips this file over {}: {shape}", ticked(name)))
                    .at(field.key_span.clone())
            } else {
                ignored(format!("{host} ignores a hook of {}: {shape}", ticked(name)))
            });
        }
    }
    (!hooks.is_empty()).then(|| hooks.into())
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
        let is_fired = to.event(name).is_some_and(|event| scope.fired(event) == Some(name));
        for group in groups.as_array().into_iter().flatten() {
            let mut matcher = group["matcher"].as_str().map(str::to_owned);
            let mut obstacle = (!is_fired).then(|| format!("{to} has no {} hooks here", ticked(name)));
            if let Some(stated) = matcher.clone().filter(|_| event.matches_tools && is_fired) {
                matcher = matcher::carry(from, to, &stated);
                obstacle = matcher
                    .is_none()
                    .then(|| format!("the matcher {} cannot be put in {to}'s tool names", ticked(&stated)));
            }
            let mut handlers = Vec::new();
            for handler in group["hooks"].as_array().into_iter().flatten() {
                match obstacle.clone().map_or_else(|| carry_handler(carrier, handler), Err) {
                    Ok(handler) => handlers.push(handler),
                    Err(obstacle) if event.blocks && handler["async"] != true => {
                        carrier.report(
                            Code::Widened,
                            &Role::Hooks,
                            name,
                            format!("{obstacle}, so a hook that can block a call would be lost"),
                        );
                    }
                    Err(obstacle) => carrier.report(Code::HookDropped, &Role::Hooks, name, obstacle),
                }
            }
            let needs_message = |host, handler: &Value| {
                handler["type"]
                    .as_str()
                    .and_then(|kind| handler_row(host, kind))
                    .is_some_and(|row| row.blocks_only_with_message)
            };
            let may_be_silent = |handler: &Value| !handler["command"].as_str().unwrap_or_default().contains(">&2");
            if event.blocks
                && handlers.iter().any(|handler| {
                    needs_message(to, handler) && !needs_message(from, handler) && may_be_silent(handler)
                })
            {
                let message = format!(
                    "in {to}, exit code 2 blocks a call only if the hook also writes a reason to standard error"
                );
                carrier.report(Code::HookChanged, &Role::Hooks, "silent blocks", message);
            }
            sees_tool_names |= event.matches_tools && !handlers.is_empty();
            add_group(&mut hooks, name, matcher.as_deref(), handlers);
        }
    }
    if sees_tool_names {
        let example = from
            .tool_for("shell")
            .zip(to.tool_for("shell"))
            .map(|(old, new)| format!(", such as {} for {}", ticked(&new.name), ticked(&old.name)));
        carrier.report(
            Code::HookChanged,
            &Role::Hooks,
            "tool names",
            format!("hook scripts will see {to}'s tool names{}", example.unwrap_or_default()),
        );
    }
    if let Some(caveat) = to.table.hooks.caveat.as_ref().filter(|_| scope == Scope::Agent && !hooks.is_empty()) {
        carrier.report(Code::EnforcedDifferently, &Role::Hooks, "hooks", format!("in {to}, {caveat}"));
    }
    (!hooks.is_empty()).then(|| hooks.into())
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
        carrier.report(
            Code::HookChanged,
            &Role::Hooks,
            &lost.join(", "),
            format!("{to} runs the hook without its {}", listed(&lost, "and")),
        );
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
