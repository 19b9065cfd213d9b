//! Hooks in the target's events, tool names and units.

use serde_json::{Map, Value};

use super::matcher::translate_matcher;
use super::translator::Translator;
use crate::diagnostic::{Code, listed, ticked};
use crate::host::table::EventRow;
use crate::item::hooks;
use crate::item::hooks::HookScope;
use crate::item::prompt::placeholders;
use crate::role::Role;

pub(crate) fn translate_hooks(translator: &mut Translator, value: &Value, scope: HookScope) -> Option<Value> {
    let (from, to) = (translator.from, translator.to);
    let (mut hooks, mut sees_tool_names) = (Map::new(), false);
    for (name, groups) in value.as_object()? {
        let Some(event) = from.event(name) else { continue };
        for group in groups.as_array().into_iter().flatten() {
            let matcher = group_matcher(translator, event, group["matcher"].as_str(), scope);
            let handlers = translate_handlers(translator, event, &group["hooks"], matcher.as_ref().err());
            sees_tool_names |= event.matches_tools && !handlers.is_empty();
            hooks::add_group(&mut hooks, name, matcher.unwrap_or_default().as_deref(), handlers);
        }
    }
    if sees_tool_names {
        let shells = from.tool_for("shell").zip(to.tool_for("shell"));
        let example = shells.map(|(old, new)| format!(", such as {} for {}", ticked(&new.name), ticked(&old.name)));
        let message = format!("hook scripts will see {to}'s tool names{}", example.unwrap_or_default());
        translator.report(Code::HookChanged, &Role::Hooks, "tool names", message);
    }
    if let Some(caveat) = to.table.hooks.caveat.as_ref().filter(|_| scope == HookScope::Agent && !hooks.is_empty()) {
        translator.report(Code::EnforcedDifferently, &Role::Hooks, "hooks", format!("in {to}, {caveat}"));
    }
    (!hooks.is_empty()).then(|| hooks.into())
}

/// A group's matcher for the target, or why the group cannot fire there.
fn group_matcher(
    translator: &Translator,
    event: &EventRow,
    stated: Option<&str>,
    scope: HookScope,
) -> Result<Option<String>, String> {
    let (to, name) = (translator.to, event.name.as_str());
    if to.field(&Role::Hooks).and(to.event(name)).and_then(|event| scope.fired(event)) != Some(name) {
        return Err(format!("{to} has no {} hooks here", ticked(name)));
    }
    match stated {
        Some(stated) if event.matches_tools => translate_matcher(translator.from, to, stated)
            .map(Some)
            .ok_or_else(|| format!("the matcher {} cannot be put in {to}'s tool names", ticked(stated))),
        _ => Ok(stated.map(str::to_owned)),
    }
}

/// A group's handlers for the target. With an `obstacle`, all are lost.
fn translate_handlers(
    translator: &mut Translator,
    event: &EventRow,
    stated: &Value,
    obstacle: Option<&String>,
) -> Vec<Value> {
    let (from, to) = (translator.from, translator.to);
    let mut handlers = Vec::new();
    for handler in stated.as_array().into_iter().flatten() {
        match obstacle.cloned().map_or_else(|| translate_handler(translator, handler), Err) {
            Ok(handler) => handlers.push(handler),
            Err(obstacle) if event.blocks && handler["async"] != true => {
                let message = format!("{obstacle}, so a hook that can block a call would be lost");
                translator.report(Code::Widened, &Role::Hooks, &event.name, message);
            }
            Err(obstacle) => translator.report(Code::HookDropped, &Role::Hooks, &event.name, obstacle),
        }
    }
    let may_stop_blocking = |handler: &Value| {
        let kind = handler["type"].as_str().unwrap_or_default();
        let needs_message = |host| hooks::handler_row(host, kind).is_some_and(|row| row.blocks_only_with_message);
        needs_message(to) && !needs_message(from) && !handler["command"].as_str().unwrap_or_default().contains(">&2")
    };
    if event.blocks && handlers.iter().any(may_stop_blocking) {
        let message =
            format!("in {to}, exit code 2 blocks a call only if the hook also writes a reason to standard error");
        translator.report(Code::HookChanged, &Role::Hooks, "silent blocks", message);
    }
    handlers
}

/// The handler for the target, or why there can be none.
fn translate_handler(translator: &mut Translator, handler: &Value) -> Result<Value, String> {
    let (to, kind) = (translator.to, handler["type"].as_str().unwrap_or_default());
    let rows = hooks::handler_row(translator.from, kind).zip(hooks::handler_row(to, kind));
    let (source, target) = rows.ok_or_else(|| format!("{to} has no hooks of type {}", ticked(kind)))?;
    let mut translated = handler.as_object().cloned().unwrap_or_default();
    if let Some(seconds) = translated.get("timeout").and_then(|stated| hooks::seconds(source, stated)) {
        translated.insert("timeout".to_owned(), hooks::timeout(target, seconds));
    }
    if let Some(arguments) = handler["args"].as_array().filter(|_| !hooks::knows(target, "args")) {
        let words = [&handler["command"]]
            .into_iter()
            .chain(arguments)
            .map(|word| word.as_str().map_or_else(|| word.to_string(), shell_word));
        translated.insert("command".to_owned(), words.collect::<Vec<_>>().join(" ").into());
        translated.shift_remove("args");
    }
    let lost: Vec<_> = translated.keys().filter(|key| !hooks::knows(target, key)).map(ticked).collect();
    if !lost.is_empty() {
        let message = format!("{to} runs the hook without its {}", listed(&lost, "and"));
        translator.report(Code::HookChanged, &Role::Hooks, &lost.join(", "), message);
        translated.retain(|key, _| hooks::knows(target, key));
    }
    Ok(translated.into())
}

/// One argument for a shell, in which `${NAME}` is still filled in.
fn shell_word(word: &str) -> String {
    let escaped: String = word.char_indices().fold(String::new(), |mut escaped, (at, character)| {
        let opens_variable =
            word[at..].starts_with("${") && placeholders(&word[at..]).next().is_some_and(|(span, _)| span.start == 0);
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
