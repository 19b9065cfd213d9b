//! The variables of a server, for hosts that fill in fewer than its own does, or that only take their names.

use serde_json::{Map, Value, json};

use super::translator::Translator;
use super::variables::{Variable, translate_variables, variables_in};
use crate::collections::IndexSet;
use crate::document::{as_text, list, texts_in};
use crate::host::setup::Variables;
use crate::host::table::NamedVariables;
use crate::item::{Server, ServerKey};
use crate::shell;

const AUTHORIZATION: (&str, &str) = ("Authorization", "Bearer ");

pub(super) fn translate_server_variables(
    translator: &mut Translator,
    (mut old, new): (Variables, Variables),
    name: &str,
    server: &mut Server,
) {
    let [source, target] = [translator.from, translator.to].map(|host| &host.table.servers);
    if source.named_variables.as_ref().is_some_and(|keys| spell_out(keys, server)) {
        old = Variables::Braced;
    }
    let mut passed = target.named_variables.as_ref().map(|keys| take_out(keys, old, server)).unwrap_or_default();
    let needs_shell = |variable: &Variable| {
        variable.is_filled_by(old) && (new == Variables::None || variable.default.is_some_and(|it| !it.is_empty()))
    };
    let texts = json!(Vec::from_iter(server.values.values())).to_string();
    if target.fills_in_by_shell && server.transport == "stdio" && variables_in(&texts).any(|it| needs_shell(&it)) {
        passed.extend(variables_in(&texts).filter(|it| it.is_filled_by(old)).map(|it| it.name.to_owned()));
        start_through_shell(old, server);
    } else {
        server.values.values_mut().for_each(|value| translate_variables(translator, (old, new), name, value));
    }
    if let Some(keys) = target.named_variables.as_ref().filter(|_| !passed.is_empty()) {
        server.values.insert(ServerKey::Shared(keys.passed.clone()), passed.into_iter().collect());
    }
}

/// Puts `${NAME}` where the keys that name variables would have their values go. Says whether there were any.
fn spell_out(keys: &NamedVariables, server: &mut Server) -> bool {
    let mut take = |key: &String| server.values.shift_remove(&ServerKey::Shared(key.clone())).unwrap_or_default();
    let (passed, token, headers) = (take(&keys.passed), take(&keys.token), take(&keys.headers));
    let variable = |name: &str| format!("${{{name}}}");
    let in_environment = list::names(&passed).map(|name| (ServerKey::environment(), name, variable(name)));
    let bearer = token.as_str().map(|name| (AUTHORIZATION.0, AUTHORIZATION.1.to_owned() + &variable(name)));
    let others =
        headers.as_object().into_iter().flatten().map(|(header, name)| (header.as_str(), variable(&as_text(name))));
    let in_headers = bearer.into_iter().chain(others).map(|(header, value)| (ServerKey::headers(), header, value));
    let mut has_any = false;
    for (key, name, value) in in_environment.chain(in_headers) {
        if let Some(map) = server.values.entry(key).or_insert_with(|| json!({})).as_object_mut() {
            map.entry(name).or_insert(value.into());
            has_any = true;
        }
    }
    has_any
}

/// The reverse. It returns the variables that a local server is to get.
fn take_out(keys: &NamedVariables, style: Variables, server: &mut Server) -> IndexSet<String> {
    let alone = |text: &str| {
        let is_whole = |it: &Variable| it.span == (0..text.len()) && it.default.is_none_or(str::is_empty);
        variables_in(text).find(|it| it.is_filled_by(style) && is_whole(it)).map(|it| it.name.to_owned())
    };
    let (mut passed, mut token, mut headers) = (IndexSet::default(), None, Map::new());
    if let Some(Value::Object(environment)) = server.values.get_mut(&ServerKey::environment()) {
        environment.retain(|name, value| alone(&as_text(value)).as_ref() != Some(name) || !passed.insert(name.clone()));
    }
    if let Some(Value::Object(stated)) = server.values.get_mut(&ServerKey::headers()) {
        for (header, value) in std::mem::take(stated) {
            let text = as_text(&value);
            let bearer = text.strip_prefix(AUTHORIZATION.1).filter(|_| header.eq_ignore_ascii_case(AUTHORIZATION.0));
            match (bearer.and_then(alone), alone(&text)) {
                (Some(name), _) => token = Some(name),
                (_, Some(name)) => drop(headers.insert(header, name.into())),
                _ => drop(stated.insert(header, value)),
            }
        }
    }
    server.values.extend(token.map(|name| (ServerKey::Shared(keys.token.clone()), name.into())));
    server.values.insert(ServerKey::Shared(keys.headers.clone()), headers.into());
    server.values.retain(|_, value| value.as_object().is_none_or(|map| !map.is_empty()));
    passed
}

/// Has `sh` fill in the variables, and then become the server.
fn start_through_shell(style: Variables, server: &mut Server) {
    let mut script = Vec::new();
    if let Some(Value::Object(environment)) = server.values.get_mut(&ServerKey::environment()) {
        let has_variable = |value: &Value| variables_in(&as_text(value)).any(|it| it.is_filled_by(style));
        for (name, value) in std::mem::take(environment) {
            if has_variable(&value) && is_shell_name(&name) {
                script.push(format!("{name}={}", word(style, &as_text(&value))));
            } else {
                environment.insert(name, value);
            }
        }
    }
    let mut words = json!([ServerKey::Address, ServerKey::arguments()].map(|key| server.values.get(&key)));
    script.push("exec".to_owned());
    script.extend(texts_in(&mut words).into_iter().map(|text| word(style, text)));
    server.values.insert(ServerKey::Address, "sh".into());
    server.values.insert(ServerKey::arguments(), json!(["-c", script.join(" ")]));
    server.values.retain(|_, value| value.as_object().is_none_or(|map| !map.is_empty()));
}

/// One word for a shell, in which only the variables are no plain text.
fn word(style: Variables, text: &str) -> String {
    let (mut word, mut done) = (String::new(), 0);
    for variable in variables_in(text).filter(|it| it.is_filled_by(style) && is_shell_name(it.name)) {
        let Some(before) = text.get(done..variable.span.start) else { continue };
        word += &if before.is_empty() { String::new() } else { shell::word(before) };
        word += &match variable.default {
            Some(default) => format!("\"${{{}:-{}}}\"", variable.name, in_double_quotes(default)),
            None => format!("\"${}\"", variable.name),
        };
        done = variable.span.end;
    }
    if done == 0 || done < text.len() { word + &shell::word(&text[done..]) } else { word }
}

fn in_double_quotes(text: &str) -> String {
    text.chars().flat_map(|it| "\"\\`$}".contains(it).then_some('\\').into_iter().chain([it])).collect()
}

fn is_shell_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}
