//! What the text of a rule means in its host.

use crate::diagnostic::ticked;
use crate::host::setup::{PathStyle, RuleRow, ScopeKind};
use crate::host::table::{Offered, ToolRow};
use crate::host::{FileKind, Host, Level};
use crate::item::matcher::Matcher;
use crate::item::policy::{Anchor, Arguments, CommandPattern, Effect, PathPattern, Rule, Scope, Tools};
use crate::item::{Mcp, unscoped};

/// Braces within braces multiply.
const MOST_CHOICES: usize = 64;

/// Why a text gives no rule, as a clause.
pub(crate) enum Unread {
    /// It has no effect in its host.
    Void(String),
    /// It has one, but no [`Rule`] can tell which.
    Unclear(String),
}

/// `level` is that of the file in which the rule stands.
pub(crate) fn read(host: Host, level: Level, effect: Effect, text: &str) -> Result<Rule, Unread> {
    let void = |reason: &str| Unread::Void(reason.to_owned());
    let (name, scope) = match text.trim().split_once('(') {
        Some((name, rest)) => {
            (name.trim(), Some(rest.strip_suffix(')').ok_or_else(|| void("its `(` is never closed"))?))
        }
        None => (text.trim(), None),
    };
    if let Some(mcp) = Mcp::parse(host, name) {
        return match scope {
            Some(_) => Err(void("a rule for an MCP tool takes no scope")),
            None if !can_state(host, effect, &mcp) => Err(void("it has to name one server in full")),
            None => Ok(Rule { effect, tools: Tools::Mcp(mcp), scope: Scope::Everything }),
        };
    }
    let tool = tool_called(host, name).ok_or_else(|| void(&format!("there is no tool {}", ticked(name))))?;
    let row = row_for(host, tool);
    let scope = match (scope.filter(|scope| !scope.is_empty() && !is_everything(host, row, scope)), row) {
        (None, _) => Scope::Everything,
        (Some(scope), Some(row)) => read_scope(host, level, effect, row.scope, scope)?,
        (Some(_), None) => return Err(void(&format!("a rule for {} takes no scope", ticked(name)))),
    };
    let tools = match (row, &tool.ability) {
        (Some(row), _) if effect == Effect::Deny && scope != Scope::Everything => {
            Tools::Able([&row.covers[..], &row.denial_covers].concat())
        }
        (Some(row), _) => Tools::Able(row.covers.clone()),
        (None, Some(ability)) => Tools::Able(vec![ability.clone()]),
        (None, None) => Tools::Named(tool.name.clone()),
    };
    Ok(Rule { effect, tools, scope })
}

/// The rule in a hook's `if`. It concerns only the tool that it names, and `kind` is what that tool's calls are about.
pub(crate) fn read_condition(host: Host, effect: Effect, text: &str, kind: Option<ScopeKind>) -> Rule {
    let name = unscoped(text.trim());
    let tools = match (Mcp::parse(host, name), host.tool(name)) {
        (Some(mcp), _) if !name.contains('*') => Tools::Mcp(mcp),
        (_, tool) => Tools::Named(tool.map_or(name, |tool| &tool.name).to_owned()),
    };
    let stated = text.trim()[name.len()..].strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let Some(stated) = stated.filter(|scope| !matches!(*scope, "" | "*")) else {
        return Rule { effect, tools, scope: Scope::Everything };
    };
    // A path has the depth of an approval, and a scope that cannot be compared may always match.
    let mut scope = read_scope(host, Level::Project, Effect::Allow, kind.unwrap_or_default(), stated)
        .unwrap_or(Scope::Domain(Vec::new()));
    if let Scope::Path(path) = &mut scope {
        path.any_case = effect != Effect::Allow;
    }
    Rule { effect, tools, scope }
}

/// The row of `[permissions]` for the tool that a rule names.
pub(crate) fn row_of<'h>(host: Host<'h>, text: &'h str) -> Option<&'h RuleRow> {
    row_for(host, tool_called(host, unscoped(text.trim()).trim())?)
}

fn tool_called<'h>(host: Host<'h>, name: &'h str) -> Option<&'h ToolRow> {
    Matcher::new(host, name)?.tool_called(name).filter(|tool| tool.offered != Offered::Retired)
}

fn row_for<'h>(host: Host<'h>, tool: &ToolRow) -> Option<&'h RuleRow> {
    host.table.permissions.rules.iter().find(|row| row.covers.first() == tool.ability.as_ref())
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
        ScopeKind::Command => Ok(Scope::Command(command(host, text))),
        ScopeKind::Path => path(host, level, effect, text).map(Scope::Path),
        _ if text.contains('*') && !takes_wildcards => Err(Unread::Void("`*` matches nothing there".to_owned())),
        ScopeKind::Domain => {
            let domain = text.trim_start_matches("domain:").trim();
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

fn command(host: Host, text: &str) -> CommandPattern {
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
fn choices_in(glob: &str) -> Option<Vec<String>> {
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
