//! MCP servers in the target's shape.

use serde_json::{Map, Value};

use super::server_variables::translate_server_variables;
use super::tools::any_tool_of;
use super::translator::Translator;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::list;
use crate::encoding::servers;
use crate::encoding::servers::Servers;
use crate::host::Host;
use crate::host::setup::Variables;
use crate::host::table::Shape;
use crate::item::{Grants, Item, Mcp, Selector, ServerKey, ToolPolicy};
use crate::role::Role;

/// `tools` is the source's policy, and `new_tools` the result's.
pub(super) fn translate_servers(
    translator: &mut Translator,
    value: &Value,
    tools: &ToolPolicy,
    new_tools: &ToolPolicy,
) -> Option<Value> {
    let (from, to) = (translator.from, translator.to);
    let mut servers = Servers::default();
    for (name, entry) in servers::by_name(value) {
        let new_name = server_name(from, to, &name);
        let server = ticked(&name);
        let obstacle = if entry.is_none() && to.table.servers.shape == Shape::Map {
            Some(format!("{to} cannot refer to the server {server} by name; define it in {to}'s settings"))
        } else {
            servers.contains_key(&new_name).then(|| format!("the tools of {server} have the names of another server's"))
        };
        if let Some(message) = obstacle {
            translator.report(Code::ServerDropped, &Role::Servers, &name, message);
            continue;
        }
        if new_name != name {
            translator.losses.push(server_renamed(to, &name, &new_name).for_role(&Role::Servers));
        }
        warn_of_tool_lists(translator, &new_name, tools, new_tools);
        let variables = Some((filled_in_by(from), filled_in_by(to)));
        match entry.map(|entry| translate_server(translator, &name, &entry, variables)) {
            Some(None) => {}
            entry => drop(servers.insert(new_name, entry.flatten())),
        }
    }
    servers::shaped(to, servers)
}

/// The name under which tool lists and rules go on matching the server's tools.
pub(crate) fn server_name(from: Host, to: Host, name: &str) -> String {
    if to.table.servers.name_punctuation.is_none() { Mcp::legal_name(from, name) } else { name.to_owned() }
}

pub(crate) fn server_renamed(to: Host, old: &str, new: &str) -> Diagnostic {
    let message = format!("the server {} is {} in {to}, so that its tools keep their names", ticked(old), ticked(new));
    Diagnostic::new(Code::ServerChanged, message).about(old)
}

/// An allow list holds back the tools of an agent's own servers in some hosts, and not in others.
fn warn_of_tool_lists(translator: &mut Translator, name: &str, tools: &ToolPolicy, new_tools: &ToolPolicy) {
    let (from, to, server) = (translator.from, translator.to, ticked(name));
    let whole = |host| Mcp::Server(name.to_owned()).in_host(host);
    let leaves_out = |host, tools: &ToolPolicy| {
        tools.allowed.as_ref().is_some_and(|list| !list.contains(&Selector::Mcp(whole(host))))
    };
    let (had_all, gets_all) = (from.table.servers.bypass_allow_list, to.table.servers.bypass_allow_list);
    let loses_denial = to.field(&Role::DeniedTools).is_none()
        && Grants::of(from, &Item::from(tools.clone())).denies_part_of(&whole(from));
    let (code, message) = if gets_all && (loses_denial || (!had_all && leaves_out(from, tools))) {
        (Code::Widened, format!("{to} would give the agent every tool of {server}, whatever its tool list says"))
    } else if had_all && !gets_all && leaves_out(to, new_tools) {
        let entry = any_tool_of(to, name);
        (
            Code::ServerToolsUnlisted,
            format!("{to} gives the agent only the tools of {server} that it lists, as {entry}"),
        )
    } else {
        return;
    };
    translator.report(code, &Role::Servers, name, message);
}

/// One server's entry for the target, if the target has its transport. `variables` are those that each host fills in.
pub(crate) fn translate_server(
    translator: &mut Translator,
    name: &str,
    entry: &Value,
    variables: Option<(Variables, Variables)>,
) -> Option<Value> {
    let (from, to, shown) = (translator.from, translator.to, ticked(name));
    let (source, mut server) = servers::transport(from, entry).zip(servers::read(from, entry))?;
    if to.table.servers.needs_texts {
        server.turn_scalars_into_texts();
    }
    if let Some(variables) = variables {
        translate_server_variables(translator, variables, name, &mut server);
    }
    let mut report = |code, message| translator.report(code, &Role::Servers, name, message);
    let Some(target) = to.table.transports.iter().find(|row| row.name == server.transport) else {
        report(Code::ServerDropped, format!("{to} cannot reach the server {shown} over {}", server.transport));
        return None;
    };
    for (meaning, value) in &mut server.values {
        let key = ticked(servers::key_for(from, source, meaning).map_or("", String::as_str));
        match (servers::key_for(to, target, meaning), value) {
            (None, _) if meaning.holds_tools_back() => {
                report(Code::Widened, format!("{to} has no {key} to hold back tools of {shown}"));
            }
            (None, _) => report(Code::ServerChanged, format!("{to} starts the server {shown} without its {key}")),
            (Some(_), Value::Object(oauth)) if *meaning == ServerKey::sign_in() => {
                let lost;
                (*oauth, lost) = translate_oauth(from, to, oauth);
                for part in lost {
                    report(
                        Code::ServerChanged,
                        format!("{to} signs in to the server {shown} without its {}", ticked(part)),
                    );
                }
            }
            (Some(_), _) => {}
        }
    }
    Some(servers::write(to, target, &server))
}

/// A server's way to sign in, in the target's shape, and the keys that are lost.
fn translate_oauth(from: Host, to: Host, oauth: &Map<String, Value>) -> (Map<String, Value>, Vec<String>) {
    let (source, target) = (&from.table.servers, &to.table.servers);
    let (mut translated, mut lost) = (Map::new(), Vec::new());
    // A table that lists no keys says nothing of them.
    let is_known = |keys: &[String], key| keys.is_empty() || keys.contains(key);
    for (key, value) in oauth.iter().filter(|(key, _)| is_known(&source.oauth_keys, *key)) {
        let value = match (value, target.oauth_lists.contains(key)) {
            (Value::String(words), true) => words.split_whitespace().collect(),
            (Value::Array(_), false) if source.oauth_lists.contains(key) => {
                Vec::from_iter(list::names(value)).join(" ").into()
            }
            _ => value.clone(),
        };
        if is_known(&target.oauth_keys, key) {
            translated.insert(key.clone(), value);
        } else {
            lost.push(format!("oauth.{key}"));
        }
    }
    (translated, lost)
}

/// In an agent's own servers.
fn filled_in_by(host: Host) -> Variables {
    if host.table.servers.expand_variables { Variables::Any } else { Variables::None }
}
