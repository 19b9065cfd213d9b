//! One hook handler in another host.
//!
//! A script is written against one host's protocol, and nobody can translate it. So a command runs
//! through the adapter, which translates the protocol, and is unwrapped when it comes home.

use serde_json::{Map, Value};

use super::matcher::NewMatcher;
use super::translator::Translator;
use super::values::served_model;
use crate::diagnostic::{Code, listed, ticked};
use crate::encoding::hooks;
use crate::host::Host;
use crate::host::protocol::VerdictForm;
use crate::host::setup::{Holds, Variables};
use crate::host::table::{EventRow, HandlerRow};
use crate::item::prompt::{is_numbered, placeholders};
use crate::item::{Adapted, Handler, Script, model};
use crate::role::Role;

/// The key and the value by which a handler blocks the call if its script fails.
const FAILS_CLOSED: (&str, &str) = ("onFailure", "block");
const FOLDER_KEY: &str = "cwd";
/// In seconds.
const TIME_TO_REFUSE: u64 = 5;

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
    pub in_camel_case: bool,
}

pub(super) fn can_block(event: &EventRow, handler: &Handler) -> bool {
    event.blocks && !handler.runs_in_background()
}

/// The handler for the target, or why there can be none.
pub(super) fn translate_handler(
    translator: &mut Translator,
    place: &HandlerPlace,
    stated: &Handler,
) -> Result<Handler, String> {
    let (to, kind) = (translator.to, &stated.kind);
    let rows = hooks::handler_row(translator.from, kind).zip(hooks::handler_row(to, kind));
    let (source, target) = rows.ok_or_else(|| format!("{to} has no hooks of type {}", ticked(kind)))?;
    let mut handler = Handler { timeout: translated_timeout(source, target, stated.timeout), ..stated.clone() };
    translate_hook_model(translator, &mut handler);

    if handler.is_derived() {
        return Err("this hook enforces the rules of another host, so convert that host's file instead".to_owned());
    }
    if handler.adapted().is_some() {
        let added = closing_keys(translator.from, place.event);
        handler.rest.retain(|key, value| added.get(key) != Some(value));
    }
    match way_of(translator, &mut handler, target)? {
        Way::AtHome => {}
        Way::ThroughAdapter(adapted) => {
            // The adapter has to outlast a script that is too slow, to refuse in its place.
            handler.timeout =
                adapted.time_limit.map(|seconds| seconds.saturating_add(TIME_TO_REFUSE) as f64).or(handler.timeout);
            handler.script.get_or_insert_default().command = line(to, place, *adapted);
            handler.rest.extend(closing_keys(to, place.event));
        }
        Way::Bare => report_unadapted(translator, place.event, stated),
    }
    if let Some(script) = &mut handler.script
        && let Some(arguments) = script.arguments.take_if(|_| !hooks::knows(target, "args"))
    {
        let words = [&script.command].into_iter().chain(&arguments).map(|word| word_with_variables(word));
        script.command = Vec::from_iter(words).join(" ");
    }
    drop_unknown_keys(translator, place.event, target, &mut handler);
    Ok(handler)
}

/// What a handler with the adapter's line needs in `host`, to block even where that line cannot run.
fn closing_keys(host: Host, event: &EventRow) -> Map<String, Value> {
    host.answer_like(event).map(|row| row.closing_keys.clone()).unwrap_or_default()
}

/// The source's limit. Its default is written out where the target's is shorter.
fn translated_timeout(source: &HandlerRow, target: &HandlerRow, stated: Option<f64>) -> Option<f64> {
    match (stated, source.default_timeout.zip(target.default_timeout)) {
        // That is the way back from a default that was written out.
        (Some(seconds), Some((own, longer))) if own < longer && seconds == longer => None,
        (Some(seconds), _) => (seconds > 0.0).then_some(seconds),
        (None, Some((own, shorter))) if shorter < own => Some(own),
        (None, _) => None,
    }
}

/// A hook whose model cannot be served lets the call pass, and one without a model works.
fn translate_hook_model(translator: &mut Translator, handler: &mut Handler) {
    let Some(Value::String(name)) = handler.rest.get("model").cloned() else { return };
    let Translator { from, to, choices, .. } = *translator;
    if let Some(id) = served_model(from, to, &name, choices).filter(|served| model::word(to, served).is_none()) {
        handler.rest.insert("model".into(), id.into());
    } else {
        handler.rest.shift_remove("model");
        let message = format!("{to} cannot serve {} to a hook, so it runs on {to}'s default model", ticked(&name));
        translator.report(Code::HookChanged, &Role::Hooks, "model", message);
    }
}

/// How a handler runs in the target.
enum Way {
    /// Its script was written for the target, and the handler is now as it was there.
    AtHome,
    ThroughAdapter(Box<Adapted>),
    Bare,
}

/// Moves what concerns the script between the handler and the adapter's flags.
fn way_of(translator: &Translator, handler: &mut Handler, target: &HandlerRow) -> Result<Way, String> {
    let Translator { from, to, choices, .. } = *translator;
    let Some(script) = &mut handler.script else { return Ok(Way::Bare) };
    if let Some(adapted) = Adapted::parse(&script.command) {
        let adapted = adapted.map_err(|reason| format!("a line of `agentconv hook` cannot be read ({reason})"))?;
        if adapted.from != to.id() {
            return Ok(Way::ThroughAdapter(Box::new(adapted)));
        }
        let Adapted { command, arguments, condition, env, folder, fails_closed, time_limit, .. } = adapted;
        handler.rest.extend(folder.map(|folder| (FOLDER_KEY.to_owned(), folder.into())));
        handler.rest.extend(fails_closed.then(|| (FAILS_CLOSED.0.to_owned(), FAILS_CLOSED.1.into())));
        handler.timeout = time_limit.map(|seconds| seconds as f64).or(handler.timeout);
        *script = Script { command, arguments, env: if env.is_empty() { script.env.take() } else { Some(env) } };
        handler.condition = condition.or(handler.condition.take());
        return Ok(Way::AtHome);
    }
    if Adapted::is_within(&script.command) {
        return Err("`agentconv hook` cannot be taken out of the command that stands around it".into());
    }
    // The adapter's line is written for a POSIX shell.
    let needs_other_shell = handler.rest.get("shell").is_some_and(|shell| shell != "bash");
    if choices.plain_hooks || !has_adapter(from, to) || needs_other_shell {
        return Ok(Way::Bare);
    }
    let fails_closed = handler.rest.shift_remove(FAILS_CLOSED.0).is_some_and(|value| value == FAILS_CLOSED.1);
    Ok(Way::ThroughAdapter(Box::new(Adapted {
        fails_closed,
        time_limit: if fails_closed { handler.timeout.map(|seconds| seconds.ceil().min(1e9) as u64) } else { None },
        folder: handler.rest.shift_remove(FOLDER_KEY).and_then(|folder| Some(folder.as_str()?.to_owned())),
        from: from.id().to_owned(),
        condition: handler.condition.take_if(|_| !hooks::knows(target, "if")),
        env: script.env.take_if(|_| !hooks::knows(target, "env")).unwrap_or_default(),
        command: script.command.clone(),
        arguments: script.arguments.take(),
        ..Adapted::default()
    })))
}

pub(super) fn has_adapter(from: Host, to: Host) -> bool {
    from.table.protocol.is_some() && to.table.protocol.is_some()
}

fn line(to: Host, place: &HandlerPlace, script: Adapted) -> String {
    let protocol = to.table.protocol.as_ref();
    let (agent, plugin) = match place.owner {
        HookOwner::Agent(name) => (protocol.filter(|it| it.shares_agent_hooks).map(|_| name.to_owned()), None),
        HookOwner::Plugin(name) => (None, Some(name.to_owned())),
        HookOwner::File | HookOwner::Settings => (None, None),
    };
    let fallback = to.answer_like(place.event).and_then(|row| row.fallback.as_deref());
    let fills_in_settings = to.table.settings.as_ref().is_some_and(|it| it.variables(Holds::Hooks) != Variables::None);
    let hides_variables = plugin.is_some() || (matches!(place.owner, HookOwner::Settings) && fills_in_settings);
    let NewMatcher { except, aliases, own, .. } = place.matcher.clone();
    let (matcher, in_camel_case) = (script.matcher.clone().or(own), script.in_camel_case || place.in_camel_case);
    let line = Adapted { to: to.id().to_owned(), agent, plugin, except, aliases, matcher, in_camel_case, ..script };
    line.line(fallback, hides_variables)
}

/// Without the adapter, a script or a server gets the target's input, and its answer is read the target's way.
fn report_unadapted(translator: &mut Translator, event: &EventRow, handler: &Handler) {
    let Translator { from, to, choices, .. } = *translator;
    let is_guard = can_block(event, handler);
    let Some(program) = handler.program().into_iter().next() else { return };
    // A model that judges a call can cope with other names.
    if handler.rest.contains_key("prompt") {
        return;
    }
    let message = format!("{} gets {to}'s tool names and keys, and was written for {from}'s", ticked(&program));
    let answer = from.answer(&event.name);
    let has_verdict = answer.is_some_and(|row| row.verdict != VerdictForm::None);
    if is_guard && !choices.plain_hooks {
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
    let keys = hooks::write_handler(target, handler).into_iter().map(|(key, _)| key);
    let lost: Vec<_> = keys.filter(|key| !hooks::knows(target, key)).collect();
    if lost.is_empty() {
        return;
    }
    let message = format!("{to} runs the hook without its {}", listed(lost.iter().map(ticked), "and"));
    let approves = to.answer_like(event).is_some_and(|row| row.approves);
    if event.blocks
        && handler.rest.get(FAILS_CLOSED.0).is_some_and(|it| it == FAILS_CLOSED.1)
        && lost.iter().any(|it| it == FAILS_CLOSED.0)
    {
        translator.report(
            Code::Widened,
            &Role::Hooks,
            FAILS_CLOSED.0,
            format!("{message}, so a call runs when it fails"),
        );
    } else if approves && lost.iter().any(|key| key == "if") {
        translator.report(Code::Widened, &Role::Hooks, "if", format!("{message}, so it could approve every call"));
    } else {
        translator.report(Code::HookChanged, &Role::Hooks, &lost.join(", "), message);
    }
    handler.rest.retain(|key, _| hooks::knows(target, key));
    handler.condition.take_if(|_| !hooks::knows(target, "if"));
    handler.timeout.take_if(|_| !hooks::knows(target, "timeout"));
    if let Some(script) = &mut handler.script {
        script.env.take_if(|_| !hooks::knows(target, "env"));
    }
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
