//! The texts that come nearest to a rule in a host. Whether they are near enough is for the caller to compare.

use std::cmp::Reverse;

use super::read::can_state;
use crate::collections::IndexSet;
use crate::host::permissions::{PathStyle, RuleRow, ScopeKind};
use crate::host::{FileKind, Host, Level};
use crate::item::policy::{Anchor, Arguments, CommandPattern, Effect, PathPattern, Rule, Scope, Tools};

/// The error is a clause that says why the host has no such rule.
pub(crate) fn write(host: Host, level: Level, rule: &Rule) -> Result<Vec<String>, String> {
    let scopes = match &rule.scope {
        Scope::Everything => return whole_tools(host, rule),
        Scope::Command(pattern) => commands(host, pattern),
        Scope::Path(pattern) if host.table.permissions.paths == PathStyle::Glob => globs(host, rule.effect, pattern)?,
        Scope::Path(pattern) => gitignore_patterns(host, level, pattern),
        Scope::Domain(domains) => self::domains(host, domains)?,
        Scope::Name(_, names) => self::names(host, names)?,
        Scope::Text(_) | Scope::Parameters(_) | Scope::Input(_) => {
            return Err(format!("{host} has no such rules on a tool's input"));
        }
    };
    let rows = rows_for(host, rule);
    if rows.is_empty() {
        return Err(format!("{host} has no such rules for this tool"));
    }
    Ok(rows.iter().flat_map(|row| scopes.iter().map(|scope| format!("{}({scope})", row.name))).collect())
}

fn whole_tools(host: Host, rule: &Rule) -> Result<Vec<String>, String> {
    match &rule.tools {
        Tools::Mcp(mcp) if can_state(host, rule.effect, mcp) => Ok(vec![mcp.spelled(host)]),
        Tools::Mcp(_) => Err(format!("{host} takes no pattern for the name of a server")),
        Tools::Named(name) if name.contains('*') => Err(format!("{host} takes no such `*` in the name of a tool")),
        Tools::Named(name) => Ok(vec![name.clone()]),
        Tools::Able(abilities) => {
            let rows = if host.table.permissions.bare_rule_is_one_tool { Vec::new() } else { rows_for(host, rule) };
            let uncovered = abilities.iter().filter(|ability| rows.iter().all(|row| !row.covers.contains(ability)));
            let tools = uncovered.filter_map(|ability| host.tool_for(ability)).map(|tool| &tool.name);
            Ok(IndexSet::from_iter(rows.iter().map(|row| &row.name).chain(tools).cloned()).into_iter().collect())
        }
    }
}

/// The fewest rows of `host` that cover the rule's abilities, each with as little else as can be.
pub(crate) fn rows_for<'h>(host: Host<'h>, rule: &Rule) -> Vec<&'h RuleRow> {
    let Tools::Able(abilities) = &rule.tools else { return Vec::new() };
    let takes_scope = |row: &&RuleRow| match rule.scope {
        Scope::Everything => true,
        Scope::Command(_) => row.scope == ScopeKind::Command,
        Scope::Path(_) => row.scope == ScopeKind::Path,
        Scope::Domain(_) => row.scope == ScopeKind::Domain,
        Scope::Name(FileKind::Agent, _) => row.scope == ScopeKind::Agent,
        Scope::Name(..) => row.scope == ScopeKind::Skill,
        Scope::Text(_) | Scope::Parameters(_) | Scope::Input(_) => false,
    };
    let merit =
        |row: &&RuleRow| (abilities.iter().filter(|it| row.covers.contains(it)).count(), Reverse(row.covers.len()));
    let mut chosen: Vec<&RuleRow> = Vec::new();
    for ability in abilities {
        if !chosen.iter().any(|row| row.covers.contains(ability)) {
            let rows =
                host.table.permissions.rules.iter().filter(|row| row.covers.contains(ability) && !row.only_restricts);
            chosen.extend(rows.filter(takes_scope).max_by_key(merit));
        }
    }
    chosen
}

fn commands(host: Host, CommandPattern { start, arguments }: &CommandPattern) -> Vec<String> {
    let are_prefixes = host.table.permissions.commands_are_prefixes;
    // Such a host would read that colon as a space.
    let start = if are_prefixes { start.replace(":*", "*") } else { start.clone() };
    match arguments {
        Arguments::None => vec![start],
        Arguments::AnyAfterColon => vec![format!("{start}:*")],
        // After another `*`, a last one no longer stands for no arguments as well.
        Arguments::Any if !are_prefixes && start.contains('*') => vec![format!("{start} *"), start],
        Arguments::Any => vec![format!("{start} *")],
    }
}

/// An approval gets only the path itself, and not the same name further down or what is in a folder of that name.
fn globs(host: Host, effect: Effect, pattern: &PathPattern) -> Result<Vec<String>, String> {
    if pattern.is_exception {
        return Err(format!("{host} has no exceptions with `!`"));
    }
    let start = match pattern.anchor {
        Anchor::Root => "//",
        Anchor::Home => "~/",
        Anchor::Project => "/",
        Anchor::Here if pattern.any_depth && effect != Effect::Allow => "**/",
        Anchor::Here => "",
    };
    let mut globs = Vec::new();
    for glob in &pattern.globs {
        let itself = format!("{start}{}", with_literal_brackets(glob.trim_end_matches('/')));
        let contents = format!("{}/**", itself.trim_end_matches('/'));
        let has_contents = glob.ends_with("**") || glob.ends_with("**/*");
        if glob.ends_with('/') || glob.is_empty() {
            globs.push(contents);
        } else if has_contents || !pattern.with_contents || effect == Effect::Allow {
            globs.push(itself);
        } else {
            globs.extend([itself, contents]);
        }
    }
    Ok(globs)
}

/// Braces and parentheses would be choices.
fn with_literal_brackets(glob: &str) -> String {
    let mut literal = String::new();
    for character in glob.chars() {
        if "(){}".contains(character) && !literal.ends_with('[') {
            literal.extend(['[', character, ']']);
        } else {
            literal.push(character);
        }
    }
    literal
}

fn gitignore_patterns(host: Host, level: Level, pattern: &PathPattern) -> Vec<String> {
    let has_no_root = level == Level::User && host.table.permissions.user_paths_start_in_own_folder;
    let text = |glob: &String| {
        let start = match pattern.anchor {
            Anchor::Root => "//",
            Anchor::Home => "~/",
            _ if pattern.any_depth || glob.starts_with("**") => "",
            _ if has_no_root => "./",
            _ => "/",
        };
        format!("{}{start}{glob}", if pattern.is_exception { "!" } else { "" })
    };
    pattern.globs.iter().map(text).collect()
}

fn domains(host: Host, domains: &[String]) -> Result<Vec<String>, String> {
    let includes_subdomains = host.table.permissions.domains_include_subdomains;
    let stated =
        domains.iter().map(|domain| if includes_subdomains { domain.trim_start_matches("*.") } else { domain });
    let stated = IndexSet::from_iter(stated);
    if includes_subdomains && stated.iter().any(|domain| domain.contains('*')) {
        return Err(format!("{host} takes no `*` in a domain"));
    }
    Ok(stated.iter().map(|domain| format!("domain:{domain}")).collect())
}

fn names(host: Host, names: &[String]) -> Result<Vec<String>, String> {
    let can_state = |name: &&String| host.table.permissions.name_patterns || !name.contains([':', '*']);
    let stated: Vec<_> = names.iter().filter(can_state).cloned().collect();
    if stated.is_empty() { Err(format!("{host} reads `:` and `*` in a name differently")) } else { Ok(stated) }
}
