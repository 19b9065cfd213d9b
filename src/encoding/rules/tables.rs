//! Rules that are tables with a `toolName`, a `decision` and a `priority`. They may match the JSON of a call's input.

use regex_lite::escape;
use serde_json::{Map, Value, json};

use crate::encoding::rule_lists::Unread;
use crate::host::protocol::Subject;
use crate::host::{FileKind, Host};
use crate::item::Mcp;
use crate::item::policy::{Anchor, Arguments, CommandPattern, Effect, PathPattern, Rule, Scope, Tools};

pub(super) const DECISIONS: [(Effect, &str); 3] =
    [(Effect::Allow, "allow"), (Effect::Ask, "ask_user"), (Effect::Deny, "deny")];
/// Keys that keep a rule to some callers or tools, in a way that no other host's rules can say.
const CONDITIONS: [&str; 2] = ["subagent", "toolAnnotations"];
/// Any folders before a name. The host drops a rule in which a group with a quantifier holds another.
const ANY_FOLDERS: &str = r#"(?:|[^"]*/)"#;

pub(super) fn effect_of(table: &Value) -> Option<Effect> {
    DECISIONS.into_iter().find(|(_, word)| table["decision"] == *word).map(|(effect, _)| effect)
}

pub(super) fn priority(text: &str) -> u64 {
    serde_json::from_str::<Value>(text).ok().and_then(|table| table["priority"].as_u64()).unwrap_or(0)
}

/// A text, or a list of texts.
fn texts(value: &Value) -> Vec<&str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

pub(super) fn read(host: Host, effect: Effect, table: &Value) -> Result<Vec<Rule>, Unread> {
    if let Some(key) = CONDITIONS.iter().find(|key| table.get(key).is_some()) {
        return Err(Unread::Unclear(format!("no other host's rules have anything like its `{key}`")));
    }
    let modes = texts(&table["modes"]);
    let is_usual = modes.is_empty() || modes.contains(&"default") || (effect != Effect::Allow && modes != ["plan"]);
    if !is_usual || (effect == Effect::Allow && table.get("interactive").is_some()) {
        return Err(Unread::Foreign("it holds only in some sessions".to_owned()));
    }
    let prefixes = texts(&table["commandPrefix"]).into_iter();
    let mut scopes: Vec<_> = prefixes
        .map(|start| Scope::Command(CommandPattern { start: start.trim().to_owned(), arguments: Arguments::Any }))
        .collect();
    scopes.extend(table["commandRegex"].as_str().map(|start| Scope::Input(format!(r#""command":"{start}"#))));
    let mut names = texts(&table["toolName"]);
    if names.is_empty() {
        names.extend(host.tool_for("shell").filter(|_| !scopes.is_empty()).map_or(["*"], |shell| [&*shell.name]));
    }
    if scopes.is_empty() {
        scopes.push(table["argsPattern"].as_str().map_or(Scope::Everything, |it| Scope::Input(it.to_owned())));
    }
    let mut rules = Vec::new();
    for name in names {
        let (tools, own_scope) = tools_named(host, effect, name, table["mcpName"].as_str())?;
        let mut scopes = own_scope.map_or_else(|| scopes.clone(), |scope| vec![scope]);
        // The host's tools for files stay in the project, whatever is approved.
        let is_about_files = matches!(&tools, Tools::Able(all) if all.iter().any(|it| subject_is_path(host, it)));
        if effect == Effect::Allow && is_about_files && scopes == [Scope::Everything] {
            scopes = vec![Scope::Path(PathPattern::in_project("**"))];
        }
        rules.extend(scopes.into_iter().map(|scope| Rule { effect, tools: tools.clone(), scope }));
    }
    Ok(rules)
}

/// A name that is no tool's is an agent's, and brings its own scope.
fn tools_named(host: Host, effect: Effect, name: &str, server: Option<&str>) -> Result<(Tools, Option<Scope>), Unread> {
    let tools = match (server, host.tool(name), Mcp::parse(host, name)) {
        (Some("*"), ..) if name == "*" || effect != Effect::Allow => Tools::Mcp(Mcp::All),
        (Some(server), ..) if name == "*" => Tools::Mcp(Mcp::Server(server.to_owned())),
        (Some(server), ..) => Tools::Mcp(Mcp::Tool { server: server.to_owned(), tool: name.to_owned() }),
        (None, Some(tool), _) if tool.ability.as_deref() == Some("shell") => Tools::shell(),
        (None, Some(tool), _) => tool.nearest_ability().map_or(Tools::Named(name.to_owned()), Tools::able),
        (None, None, Some(mcp)) => Tools::Mcp(mcp),
        (None, None, None) if name == "*" && effect == Effect::Allow => {
            return Err(Unread::Foreign("it approves every tool".to_owned()));
        }
        (None, None, None) if name == "*" => Tools::Named(name.to_owned()),
        (None, None, None) => {
            return Ok((Tools::able("delegate"), Some(Scope::Name(FileKind::Agent, vec![name.to_owned()]))));
        }
    };
    Ok((tools, None))
}

fn subject_is_path(host: Host, ability: &str) -> bool {
    matches!(subject_of(host, ability), Some(Subject::Path(_) | Subject::Folder(_)))
}

fn subject_of<'h>(host: Host<'h>, ability: &str) -> Option<&'h Subject> {
    host.table.protocol.as_ref()?.call(&host.tool_for(ability)?.name)?.subject.as_ref()
}

pub(super) fn write(host: Host, rule: &Rule) -> Result<Vec<Value>, String> {
    let lacking = || format!("{host} has no rule for just these calls");
    let mut tables = match (&rule.tools, &rule.scope) {
        (Tools::Mcp(Mcp::Tool { server, tool }), Scope::Everything) => {
            vec![json!({"mcpName": server, "toolName": tool})]
        }
        (Tools::Mcp(Mcp::Server(server)), Scope::Everything) => vec![json!({"mcpName": server, "toolName": "*"})],
        (Tools::Named(name), Scope::Everything) if !name.contains('*') => vec![json!({"toolName": name})],
        (Tools::Able(abilities), scope) => {
            let of_ability = |ability: &String| Some(for_tool(host, ability, scope)?.into());
            abilities.iter().filter_map(of_ability).collect()
        }
        _ => Vec::new(),
    };
    let decision = DECISIONS.into_iter().find(|(effect, _)| *effect == rule.effect).map(|(_, word)| word);
    for table in tables.iter_mut().filter_map(Value::as_object_mut) {
        table.insert("decision".to_owned(), json!(decision));
        table.extend(host.table.permissions.written_with.get(&rule.effect.to_string()).cloned().unwrap_or_default());
    }
    if tables.is_empty() { Err(lacking()) } else { Ok(tables) }
}

fn for_tool(host: Host, ability: &str, scope: &Scope) -> Option<Map<String, Value>> {
    let input = |key: &String, value: String| Some(("argsPattern", format!(r#""{key}":"{value}""#)));
    let condition = match (scope, subject_of(host, ability)) {
        (Scope::Everything, _) => None,
        (Scope::Command(pattern), Some(Subject::Command(_))) => Some(command(pattern)),
        (Scope::Path(pattern), Some(Subject::Path(key))) => input(key, path(pattern)?),
        (Scope::Name(_, names), Some(Subject::Name(key))) => input(key, either(names.iter().map(|it| wildcard(it)))),
        _ => return None,
    };
    let entries = [("toolName", host.tool_for(ability)?.name.clone())].into_iter().chain(condition);
    Some(entries.map(|(key, value)| (key.to_owned(), value.into())).collect())
}

fn command(CommandPattern { start, arguments }: &CommandPattern) -> (&'static str, String) {
    match arguments {
        Arguments::None => ("commandRegex", wildcard(start) + "\""),
        _ if start.contains('*') => ("commandRegex", wildcard(start) + "[ \"]"),
        _ => ("commandPrefix", start.clone()),
    }
}

/// For a text in JSON.
fn wildcard(pattern: &str) -> String {
    let literal = |part: &str| escape(&part.replace('\\', r"\\").replace('"', r#"\""#));
    Vec::from_iter(pattern.split('*').map(literal)).join(r#"[^"]*"#)
}

fn either(choices: impl Iterator<Item = String>) -> String {
    format!("(?:{})", Vec::from_iter(choices).join("|"))
}

/// The host sees a path as the model wrote it, so any folders may come first. The adapter checks what that approves.
fn path(pattern: &PathPattern) -> Option<String> {
    let is_in_project = matches!(pattern.anchor, Anchor::Here | Anchor::Project);
    let globs = pattern.plain_globs();
    if pattern.is_exception || !is_in_project || globs.iter().any(|glob| glob.contains(['[', '?'])) {
        return None;
    }
    let regex = |glob: &String| {
        let name = |name: &str| wildcard(name).replace(r#"[^"]*"#, r#"[^"/]*"#);
        let part = |part: &str| if part == "**" { ANY_FOLDERS.to_owned() } else { name(part) + "/" };
        let (folders, last) = glob.rsplit_once('/').map_or((None, &**glob), |(folders, last)| (Some(folders), last));
        let last = if last == "**" { wildcard("*") } else { name(last) };
        folders.into_iter().flat_map(|it| it.split('/')).map(part).collect::<String>() + &last
    };
    Some(format!("{ANY_FOLDERS}{}", either(globs.iter().map(regex))))
}
