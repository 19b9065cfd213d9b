//! What the text of a rule means in its host.

use crate::diagnostic::ticked;
use crate::host::permissions::{ParameterStyle, PathStyle, RuleRow, ScopeKind};
use crate::host::protocol::Subject;
use crate::host::table::{Offered, ToolRow};
use crate::host::{FileKind, Host, Level};
use crate::item::policy::{Anchor, Arguments, CommandPattern, Effect, Parameter, PathPattern, Rule, Scope, Tools};
use crate::item::{Mcp, unscoped};

/// Braces within braces multiply.
const MOST_CHOICES: usize = 64;

/// Why a text gives no rule, as a clause.
pub(crate) enum Unread {
    /// It has no effect in its host.
    Void(String),
    /// It has one, but no [`Rule`] can tell which.
    Unclear(String),
    /// It is about something that no other host has, such as a tool that the table lacks.
    Foreign(String),
}

/// One rule for each way in which the host reads the text. `level` is that of the file in which it stands.
pub(crate) fn read(host: Host, level: Level, effect: Effect, text: &str) -> Result<Vec<Rule>, Unread> {
    let (name, scope) = match text.trim().split_once('(') {
        Some((name, rest)) => {
            (name.trim(), Some(rest.strip_suffix(')').ok_or_else(|| void("its `(` is never closed"))?))
        }
        None => (text.trim(), None),
    };
    if effect == Effect::Allow && scope == Some("") {
        return Err(void("its parentheses are empty"));
    }
    let is_loose = name.strip_suffix('*').unwrap_or(name).contains('*')
        || (name.contains('*') && Mcp::parse(host, name).is_none());
    if is_loose {
        let counts =
            host.table.permissions.name_wildcards && effect != Effect::Allow && scope.is_none_or(|it| it == "*");
        let rule = Rule { effect, tools: Tools::Named(name.to_owned()), scope: Scope::Everything };
        return if counts { Ok(vec![rule]) } else { Err(void("a `*` in the name of a tool matches nothing there")) };
    }
    match Mcp::parse(host, name) {
        Some(mcp) => of_mcp(host, effect, mcp, scope).map(|rule| vec![rule]),
        None => of_tool(host, level, effect, known_tool(host, name)?, scope),
    }
}

fn void(reason: &str) -> Unread {
    Unread::Void(reason.to_owned())
}

fn of_mcp(host: Host, effect: Effect, mcp: Mcp, scope: Option<&str>) -> Result<Rule, Unread> {
    let takes_parameters =
        matches!(mcp, Mcp::Tool { .. }) && host.table.permissions.parameters == ParameterStyle::OnePair;
    let scope = match scope.filter(|scope| !takes_parameters || *scope != "*") {
        None if can_state(host, effect, &mcp) => Scope::Everything,
        None => return Err(void("it has to name one server in full")),
        Some(text) => {
            let parameter = if takes_parameters && effect != Effect::Allow { parameter(text) } else { None };
            Scope::Parameters(vec![parameter.ok_or_else(|| void("a rule for an MCP tool takes no such scope"))?])
        }
    };
    Ok(Rule { effect, tools: Tools::Mcp(mcp), scope })
}

fn known_tool<'h>(host: Host<'h>, name: &str) -> Result<&'h ToolRow, Unread> {
    let reason = format!("there is no tool {}", ticked(name));
    match host.tool_called(name) {
        Some(tool) if tool.offered != Offered::Retired => Ok(tool),
        None if host.table.tools.iter().all(|tool| !tool.name.eq_ignore_ascii_case(name)) => {
            Err(Unread::Foreign(format!("agentconv knows no tool {} of {host}", ticked(name))))
        }
        _ => Err(Unread::Void(reason)),
    }
}

fn of_tool(host: Host, level: Level, effect: Effect, tool: &ToolRow, scope: Option<&str>) -> Result<Vec<Rule>, Unread> {
    let row = row_for(host, tool);
    let itself =
        tool.ability.clone().map_or_else(|| Tools::Named(tool.name.clone()), |ability| Tools::Able(vec![ability]));
    let Some(text) = scope.filter(|scope| !scope.is_empty() && !is_everything(host, row, scope)) else {
        let tools = row.filter(|row| !row.only_restricts).map_or(itself, |row| Tools::Able(row.covers.clone()));
        return Ok(vec![Rule { effect, tools, scope: Scope::Everything }]);
    };
    let mut rules =
        Vec::from_iter(parameters(host, effect, tool, text).map(|scope| Rule { effect, tools: itself.clone(), scope }));
    let Some(row) = row.filter(|_| rules.is_empty() || host.table.permissions.parameters == ParameterStyle::OnePair)
    else {
        return if rules.is_empty() {
            Err(void(&format!("a rule for {} takes no such scope", ticked(&tool.name))))
        } else {
            Ok(rules)
        };
    };
    let tools = match effect {
        Effect::Allow if row.only_restricts => itself,
        Effect::Deny => Tools::Able([&row.covers[..], &row.denial_covers].concat()),
        _ => Tools::Able(row.covers.clone()),
    };
    // Such a text is a command too, and can be nothing else.
    if rules.is_empty() || row.scope == ScopeKind::Command {
        rules.push(Rule { effect, tools, scope: read_scope(host, level, effect, row.scope, text)? });
    }
    Ok(rules)
}

/// The scope of a rule that names values in the tool's input.
fn parameters(host: Host, effect: Effect, tool: &ToolRow, text: &str) -> Option<Scope> {
    if !text.contains(':') {
        return None;
    }
    let call = host.table.protocol.as_ref()?.call(&tool.name)?;
    match (host.table.permissions.parameters, &call.subject) {
        (ParameterStyle::OnePair, _) if effect != Effect::Allow => {
            let is_key =
                |it: &Parameter| call.parameters.contains(&it.key) || (call.tool.is_none() && it.key != "domain");
            Some(Scope::Parameters(vec![parameter(text).filter(is_key)?]))
        }
        (ParameterStyle::Pairs, None | Some(Subject::Agent(_) | Subject::Name(_))) => {
            let of_part = |part: &str| match (parameter(part), &call.subject) {
                (None, Some(Subject::Agent(key) | Subject::Name(key))) => parameter(&format!("{key}:{part}")),
                (pair, _) => pair,
            };
            text.split(',').map(of_part).collect::<Option<_>>().map(Scope::Parameters)
        }
        _ => None,
    }
}

fn parameter(text: &str) -> Option<Parameter> {
    let (key, value) = text.split_once(':').map(|(key, value)| (key.trim(), value.trim()))?;
    let is_key = !key.is_empty() && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    (is_key && !value.is_empty()).then(|| Parameter { key: key.to_owned(), value: value.to_lowercase() })
}

/// The rule in a hook's `if`. It concerns only the tool that it names, and `kind` is what that tool's calls are about.
pub(crate) fn read_condition(host: Host, effect: Effect, text: &str, kind: Option<ScopeKind>) -> Vec<Rule> {
    let name = unscoped(text.trim());
    let tools = match (Mcp::parse(host, name), host.tool(name)) {
        (Some(mcp), _) if !name.contains('*') => Tools::Mcp(mcp),
        (_, tool) => Tools::Named(tool.map_or(name, |tool| &tool.name).to_owned()),
    };
    let stated = text.trim()[name.len()..].strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let Some(stated) = stated.filter(|scope| !matches!(*scope, "" | "*")) else {
        return vec![Rule { effect, tools, scope: Scope::Everything }];
    };
    // A path has the depth of an approval, and a scope that cannot be compared may always match.
    let mut scope = read_scope(host, Level::Project, Effect::Allow, kind.unwrap_or_default(), stated)
        .unwrap_or(Scope::Domain(Vec::new()));
    if let Scope::Path(path) = &mut scope {
        path.any_case = effect != Effect::Allow;
    }
    let by_input = host.tool(name).and_then(|tool| parameters(host, effect, tool, stated));
    [scope].into_iter().chain(by_input).map(|scope| Rule { effect, tools: tools.clone(), scope }).collect()
}

/// The row of `[permissions]` for the tool that a rule names.
pub(crate) fn row_of<'h>(host: Host<'h>, text: &'h str) -> Option<&'h RuleRow> {
    row_for(host, known_tool(host, unscoped(text.trim()).trim()).ok()?)
}

fn row_for<'h>(host: Host<'h>, tool: &ToolRow) -> Option<&'h RuleRow> {
    let is_its = |row: &&RuleRow| {
        if row.only_restricts { row.name == tool.name } else { row.covers.first() == tool.ability.as_ref() }
    };
    host.table.permissions.rules.iter().find(is_its)
}

pub(super) fn can_state(host: Host, effect: Effect, mcp: &Mcp) -> bool {
    effect != Effect::Allow || mcp.server().is_some() || host.table.permissions.approves_server_patterns
}

fn is_everything(host: Host, row: Option<&RuleRow>, scope: &str) -> bool {
    let rules = &host.table.permissions;
    match row.map(|row| row.scope) {
        Some(ScopeKind::Command) => scope == "*",
        Some(ScopeKind::Domain) if scope == "domain:*" => !rules.domains_include_subdomains,
        _ => scope == "*" && rules.name_patterns,
    }
}

fn read_scope(host: Host, level: Level, effect: Effect, kind: ScopeKind, text: &str) -> Result<Scope, Unread> {
    let rules = &host.table.permissions;
    let takes_wildcards =
        if kind == ScopeKind::Domain { !rules.domains_include_subdomains } else { rules.name_patterns };
    match kind {
        // A pattern has no way to name a `*` itself, so an approval would be wider.
        ScopeKind::Command if effect == Effect::Allow && has_literal_star(host, text) => {
            Err(Unread::Unclear("it names a `*` that is no wildcard".to_owned()))
        }
        ScopeKind::Command => Ok(Scope::Command(command(host, text))),
        ScopeKind::Domain if effect == Effect::Allow && takes_wildcards && !text.starts_with("domain:") => {
            Err(void("its scope has to start with `domain:`"))
        }
        ScopeKind::Path => path(host, level, effect, text).map(Scope::Path),
        _ if text.contains('*') && !takes_wildcards => Err(Unread::Void("`*` matches nothing there".to_owned())),
        ScopeKind::Domain => {
            let domain = &*text.trim_start_matches("domain:").trim().to_lowercase();
            let subdomains = rules.domains_include_subdomains.then(|| format!("*.{domain}"));
            Ok(Scope::Domain([domain.to_owned()].into_iter().chain(subdomains).collect()))
        }
        ScopeKind::Agent => Ok(Scope::Name(FileKind::Agent, names(text))),
        ScopeKind::Skill => Ok(Scope::Name(FileKind::Skill, names(text))),
    }
}

/// After a space, `*` stands for a skill's arguments. After a colon, it also stands for the names in a package.
fn names(text: &str) -> Vec<String> {
    match (text.strip_suffix(" *"), text.strip_suffix(":*")) {
        (Some(name), _) => vec![name.to_owned()],
        (_, Some(name)) => vec![name.to_owned(), text.to_owned()],
        _ => vec![text.to_owned()],
    }
}

fn has_literal_star(host: Host, text: &str) -> bool {
    !host.table.permissions.commands_are_prefixes
        && (text.contains("\\*") || text.strip_suffix(":*").is_some_and(|it| it.contains('*')))
}

fn command(host: Host, text: &str) -> CommandPattern {
    let unescaped =
        |text: &str| ["(", ")", "*"].iter().fold(text.to_owned(), |text, it| text.replace(&format!("\\{it}"), it));
    let text = &if host.table.permissions.commands_are_prefixes { text.to_owned() } else { unescaped(text) };
    let pattern = |start: &str, arguments| CommandPattern { start: start.to_owned(), arguments };
    let (are_prefixes, stars) = (host.table.permissions.commands_are_prefixes, text.matches('*').count());
    if let Some(start) = text.strip_suffix(":*").filter(|_| stars == 1 || !are_prefixes) {
        return pattern(start, Arguments::AnyAfterColon);
    }
    // A host with prefixes reads a colon before any `*` as a space.
    let text = if are_prefixes { text.replace(":*", " *") } else { text.to_owned() };
    match text.strip_suffix(" *") {
        Some(start) if stars == 1 || are_prefixes => pattern(start, Arguments::Any),
        None if stars == 0 && are_prefixes => pattern(&text, Arguments::Any),
        _ => pattern(&text, Arguments::None),
    }
}

fn path(host: Host, level: Level, effect: Effect, text: &str) -> Result<PathPattern, Unread> {
    let rules = &host.table.permissions;
    let is_gitignore = rules.paths == PathStyle::Gitignore;
    let exception = text.strip_prefix('!').filter(|_| is_gitignore);
    let (anchor, glob) = anchored(host, level, exception.unwrap_or(text));
    let globs = if is_gitignore { Some(vec![glob.clone()]) } else { choices_in(&glob) };
    let is_name = !glob.trim_end_matches('/').contains('/');
    Ok(PathPattern {
        globs: globs.ok_or_else(|| Unread::Unclear("its path has choices that cannot be listed".to_owned()))?,
        any_depth: is_gitignore
            && anchor == Anchor::Here
            && !glob.starts_with("**")
            && (is_name || effect != Effect::Allow),
        with_contents: is_gitignore,
        any_case: is_gitignore && effect != Effect::Allow,
        is_exception: exception.is_some(),
        anchor,
    })
}

fn anchored(host: Host, level: Level, text: &str) -> (Anchor, String) {
    if let Some(rest) = text.strip_prefix("//") {
        return (Anchor::Root, rest.to_owned());
    }
    if let Some(rest) = text.strip_prefix("~/") {
        return (Anchor::Home, rest.to_owned());
    }
    match text.strip_prefix('/') {
        Some(rest) if level == Level::User && host.table.permissions.user_paths_start_in_own_folder => {
            (Anchor::Home, format!("{}/{rest}", host.table.files.in_home()))
        }
        Some(rest) => (Anchor::Project, rest.to_owned()),
        None => (Anchor::Here, text.trim_start_matches("./").to_owned()),
    }
}

/// One glob for each way to choose within braces, unless there are too many, or choices in parentheses.
pub(crate) fn choices_in(glob: &str) -> Option<Vec<String>> {
    if glob.replace("[(]", "").contains('(') {
        return None;
    }
    let (mut open, mut done) = (vec![glob.to_owned()], Vec::new());
    for _ in 0..2 * MOST_CHOICES {
        let Some(glob) = open.pop() else { return Some(done) };
        let braces = glob.split_once('}').and_then(|(head, tail)| Some((head.rsplit_once('{')?, tail)));
        match braces {
            Some(((head, inside), tail)) if inside.contains(',') && !inside.starts_with(']') => {
                open.extend(inside.rsplit(',').map(|choice| format!("{head}{choice}{tail}")));
            }
            _ => done.push(glob),
        }
    }
    None
}
