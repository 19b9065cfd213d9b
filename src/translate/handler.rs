//! One hook handler in another host.
//!
//! A script is written against one host's protocol, and nobody can translate it. So a command runs
//! through the adapter, which translates the protocol, and is unwrapped when it comes home.

use serde_json::{Map, Value};

use super::matcher::NewMatcher;
use super::translator::Translator;
use super::values::served_model;
use crate::diagnostic::{Code, listed, ticked};
use crate::document::as_text;
use crate::host::Host;
use crate::host::protocol::VerdictForm;
use crate::host::setup::Variables;
use crate::host::table::{EventRow, HandlerRow};
use crate::item::prompt::{is_numbered, placeholders};
use crate::item::{Adapted, hooks, model};
use crate::role::Role;

/// Whose hooks these are.
#[derive(Clone, Copy)]
pub(crate) enum HookOwner<'o> {
    /// With its name in the target.
    Agent(&'o str),
    /// A command or a skill.
    File,
    /// A settings file, where a host may fill in variables.
    Settings,
    /// With its name in the source. The hooks go into a manifest, where a host may fill in variables.
    Plugin(&'o str),
}

pub(super) struct HandlerPlace<'p> {
    pub event: &'p EventRow,
    pub owner: HookOwner<'p>,
    pub matcher: NewMatcher,
}

type Handler = Map<String, Value>;

pub(super) fn can_block(event: &EventRow, handler: &Value) -> bool {
    event.blocks && handler["async"] != true
}

/// The handler for the target, or why there can be none.
pub(super) fn translate_handler(
    translator: &mut Translator,
    place: &HandlerPlace,
    stated: &Value,
) -> Result<Value, String> {
    let (to, kind) = (translator.to, stated["type"].as_str().unwrap_or_default());
    let rows = hooks::handler_row(translator.from, kind).zip(hooks::handler_row(to, kind));
    let (source, target) = rows.ok_or_else(|| format!("{to} has no hooks of type {}", ticked(kind)))?;
    let mut handler = stated.as_object().cloned().unwrap_or_default();
    let is_guard = can_block(place.event, stated);
    translate_timeout(source, target, &mut handler);
    translate_hook_model(translator, &mut handler);

    let script =
        stated["command"].as_str().map(|command| script_of(translator, command, &mut handler, target)).transpose()?;
    match script {
        Some(Script::AtHome) => {}
        Some(Script::Adaptable(adapted)) => drop(handler.insert("command".into(), line(to, place, *adapted).into())),
        Some(Script::Bare) | None => report_unadapted(translator, place.event, stated, is_guard),
    }
    if let Some(arguments) =
        stated["args"].as_array().filter(|_| handler.contains_key("args") && !hooks::knows(target, "args"))
    {
        let words = [&stated["command"]].into_iter().chain(arguments);
        let words = words.map(|word| word.as_str().map_or_else(|| word.to_string(), word_with_variables));
        handler.insert("command".into(), Vec::from_iter(words).join(" ").into());
        handler.shift_remove("args");
    }
    drop_unknown_keys(translator, place.event, target, &mut handler);
    Ok(handler.into())
}

/// The source's limit in the target's unit. Its default is written out where the target's is shorter.
fn translate_timeout(source: &HandlerRow, target: &HandlerRow, handler: &mut Handler) {
    let defaults = source.default_timeout.zip(target.default_timeout);
    let stated = handler.get("timeout").and_then(|stated| hooks::seconds(source, stated));
    match (stated, defaults) {
        // That is the way back from a default that was written out.
        (Some(seconds), Some((own, longer))) if own < longer && seconds == longer => {
            drop(handler.shift_remove("timeout"))
        }
        (Some(seconds), _) if seconds <= 0.0 => drop(handler.shift_remove("timeout")),
        (Some(seconds), _) => drop(handler.insert("timeout".into(), hooks::timeout(target, seconds))),
        (None, Some((own, shorter))) if shorter < own => {
            drop(handler.insert("timeout".into(), hooks::timeout(target, own)))
        }
        (None, _) => {}
    }
}

/// A hook whose model cannot be served lets the call pass, and one without a model works.
fn translate_hook_model(translator: &mut Translator, handler: &mut Handler) {
    let Some(Value::String(name)) = handler.get("model").cloned() else { return };
    let Translator { from, to, choices, .. } = *translator;
    if let Some(id) = served_model(from, to, &name, choices).filter(|served| model::word(to, served).is_none()) {
        handler.insert("model".into(), id.into());
    } else {
        handler.shift_remove("model");
        let message = format!("{to} cannot serve {} to a hook, so it runs on {to}'s default model", ticked(&name));
        translator.report(Code::HookChanged, &Role::Hooks, "model", message);
    }
}

enum Script {
    /// It was written for the target, and the handler is now as it was there.
    AtHome,
    Adaptable(Box<Adapted>),
    Bare,
}

/// Moves what concerns the script between the handler's keys and the adapter's flags.
fn script_of(
    translator: &Translator,
    command: &str,
    handler: &mut Handler,
    target: &HandlerRow,
) -> Result<Script, String> {
    let Translator { from, to, choices, .. } = *translator;
    if let Some(adapted) = Adapted::parse(command) {
        let adapted = adapted.map_err(|reason| format!("a line of `agentconv hook` cannot be read ({reason})"))?;
        if adapted.from != to.id() {
            return Ok(Script::Adaptable(Box::new(adapted)));
        }
        unwrap(adapted, handler);
        return Ok(Script::AtHome);
    }
    if Adapted::is_within(command) {
        return Err("`agentconv hook` cannot be taken out of the command that stands around it".into());
    }
    if choices.plain_hooks || !has_adapter(from, to) || needs_other_shell(handler) {
        return Ok(Script::Bare);
    }
    let text = |value: Value| as_text(&value);
    let mut take =
        |key: &str| (key == "args" || !hooks::knows(target, key)).then(|| handler.shift_remove(key)).flatten();
    let env = take("env").and_then(|env| env.as_object().cloned()).unwrap_or_default();
    Ok(Script::Adaptable(Box::new(Adapted {
        from: from.id().to_owned(),
        condition: take("if").map(text),
        env: env.into_iter().map(|(name, value)| (name, text(value))).collect(),
        command: command.to_owned(),
        arguments: take("args").and_then(|words| Some(words.as_array()?.iter().cloned().map(text).collect())),
        ..Adapted::default()
    })))
}

pub(super) fn has_adapter(from: Host, to: Host) -> bool {
    from.table.protocol.is_some() && to.table.protocol.is_some()
}

/// The adapter's line is written for a POSIX shell.
fn needs_other_shell(handler: &Handler) -> bool {
    handler.get("shell").is_some_and(|shell| shell != "bash")
}

fn unwrap(Adapted { command, arguments, condition, env, .. }: Adapted, handler: &mut Handler) {
    handler.insert("command".into(), command.into());
    handler.extend(arguments.map(|arguments| ("args".to_owned(), arguments.into())));
    handler.extend(condition.map(|rule| ("if".to_owned(), rule.into())));
    handler.extend((!env.is_empty()).then(|| ("env".to_owned(), env.into_iter().collect())));
}

fn line(to: Host, place: &HandlerPlace, script: Adapted) -> String {
    let protocol = to.table.protocol.as_ref();
    let (agent, plugin) = match place.owner {
        HookOwner::Agent(name) => (protocol.filter(|it| it.shares_agent_hooks).map(|_| name.to_owned()), None),
        HookOwner::Plugin(name) => (None, Some(name.to_owned())),
        HookOwner::File | HookOwner::Settings => (None, None),
    };
    let fallback = protocol.and_then(|protocol| protocol.answer(&place.event.name)?.fallback.as_deref());
    let fills_in_settings = to.table.settings.as_ref().is_some_and(|settings| settings.variables != Variables::None);
    let hides_variables = plugin.is_some() || (matches!(place.owner, HookOwner::Settings) && fills_in_settings);
    let NewMatcher { except, aliases, .. } = place.matcher.clone();
    Adapted { to: to.id().to_owned(), agent, plugin, except, aliases, ..script }.line(fallback, hides_variables)
}

/// Without the adapter, a script or a server gets the target's input, and its answer is read the target's way.
fn report_unadapted(translator: &mut Translator, event: &EventRow, handler: &Value, is_guard: bool) {
    let Translator { from, to, choices, .. } = *translator;
    // A model that judges a call can cope with other names.
    let Some(program) = hooks::program(handler).into_iter().next().filter(|_| handler["prompt"].is_null()) else {
        return;
    };
    let message = format!("{} gets {to}'s tool names and keys, and was written for {from}'s", ticked(&program));
    let answer = from.table.protocol.as_ref().and_then(|protocol| protocol.answer(&event.name));
    let has_verdict = answer.is_some_and(|row| row.verdict != VerdictForm::None);
    if is_guard && has_adapter(from, to) && !choices.plain_hooks {
        let message = format!("{message}, so it may let through what it blocked; --plain-hooks accepts that");
        translator.report(Code::Widened, &Role::Hooks, &program, message);
    } else if is_guard {
        let needs_reason = hooks::handler_row(to, "command").is_some_and(|row| row.blocks_only_with_message);
        let silent = if needs_reason { "; there, exit code 2 blocks only with a reason on standard error" } else { "" };
        let message = format!("{message}, so it may let through what it blocked{silent}");
        translator.report(Code::HookChanged, &Role::Hooks, &program, message);
    } else if event.matches_tools || (choices.plain_hooks && has_verdict) {
        translator.report(Code::HookChanged, &Role::Hooks, &program, message);
    }
}

fn drop_unknown_keys(translator: &mut Translator, event: &EventRow, target: &HandlerRow, handler: &mut Handler) {
    let to = translator.to;
    let lost: Vec<_> = handler.keys().filter(|key| !hooks::knows(target, key)).cloned().collect();
    if lost.is_empty() {
        return;
    }
    let message = format!("{to} runs the hook without its {}", listed(lost.iter().map(ticked), "and"));
    let approves = to.table.protocol.as_ref().and_then(|it| it.answer(&event.name)).is_some_and(|row| row.approves);
    if approves && lost.iter().any(|key| key == "if") {
        translator.report(Code::Widened, &Role::Hooks, "if", format!("{message}, so it could approve every call"));
    } else {
        translator.report(Code::HookChanged, &Role::Hooks, &lost.join(", "), message);
    }
    handler.retain(|key, _| hooks::knows(target, key));
}

/// One argument for a shell, in which `${NAME}` is still filled in.
fn word_with_variables(word: &str) -> String {
    let escaped: String = word.char_indices().fold(String::new(), |mut escaped, (at, character)| {
        let opens_variable = word[at..].starts_with("${")
            && placeholders(&word[at..]).next().is_some_and(|(span, name)| span.start == 0 && !is_numbered(name));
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
