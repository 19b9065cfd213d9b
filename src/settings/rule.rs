//! A permission rule, such as `Bash(git push *)`, and the rules that stand for it in another host.
//!
//! The hosts share this spelling, and differ in what it means.

use super::fit::{Fit, Fitted, RuleTranslation};
use super::setting::Effect;
use crate::collections::IndexSet;
use crate::diagnostic::ticked;
use crate::host::Host;
use crate::host::setup::{RuleRow, ScopeKind};
use crate::host::table::{Offered, ToolRow};
use crate::item::Mcp;
use crate::item::matcher::Matcher;

pub(super) enum Rule<'r> {
    Mcp(Mcp),
    /// Every call of a tool.
    Whole {
        tool: &'r ToolRow,
        row: Option<&'r RuleRow>,
    },
    Scoped {
        row: &'r RuleRow,
        scope: &'r str,
    },
}

impl<'r> Rule<'r> {
    /// The error is why the rule has no effect.
    pub fn parse(host: Host<'r>, effect: Effect, text: &'r str) -> Result<Self, String> {
        let (name, scope) = match text.trim().split_once('(') {
            Some((name, rest)) => (name.trim(), Some(rest.strip_suffix(')').ok_or("its `(` is never closed")?)),
            None => (text.trim(), None),
        };
        if let Some(mcp) = Mcp::parse(host, name) {
            return match scope {
                Some(_) => Err("a rule for an MCP tool takes no scope".to_owned()),
                None if !can_state(host, effect, &mcp) => Err("it has to name one server in full".to_owned()),
                None => Ok(Self::Mcp(mcp)),
            };
        }
        let tool = Matcher::new(host, name).and_then(|matcher| matcher.tool_called(name));
        let tool = tool
            .filter(|tool| tool.offered != Offered::Retired)
            .ok_or_else(|| format!("there is no tool {}", ticked(name)))?;
        let row = host.table.permissions.rules.iter().find(|row| row.covers.first() == tool.ability.as_ref());
        match (scope.filter(|scope| !scope.is_empty()), row) {
            (None, _) => Ok(Self::Whole { tool, row }),
            (Some(scope), _) if is_everything(host, row, scope) => Ok(Self::Whole { tool, row }),
            (Some(scope), Some(row)) if can_match(host, row.scope, scope) => Ok(Self::Scoped { row, scope }),
            (Some(_), Some(_)) => Err("`*` matches nothing there".to_owned()),
            (Some(_), None) => Err(format!("a rule for {} takes no scope", ticked(name))),
        }
    }

    /// Whether it is about a shell command, which may hold a secret.
    pub fn is_about_command(&self) -> bool {
        matches!(self, Self::Scoped { row, .. } if row.scope == ScopeKind::Command)
    }

    /// The target's rules, which hold back at least as much or allow at most as much, unless their fit says otherwise.
    pub fn translate(&self, translation: &RuleTranslation) -> Fitted {
        let RuleTranslation { to, effect, .. } = *translation;
        let mut fitted = match self {
            Self::Mcp(mcp) if can_state(to, effect, mcp) => Fitted::same([mcp.in_host(to).spelled(to)]),
            Self::Mcp(_) => Fitted::none(effect, format!("{to} takes no pattern for the name of a server")),
            Self::Whole { tool, row } => whole(translation, tool, *row),
            Self::Scoped { row, scope } => scoped(translation, row, scope),
        };
        if effect == Effect::Allow
            && !fitted.texts.is_empty()
            && self.reaches_protected_folder(translation.from)
            && to.table.permissions.protected_folders.is_empty()
        {
            fitted.fit = Fit::ApprovesMore;
        }
        fitted
    }

    fn reaches_protected_folder(&self, host: Host) -> bool {
        let rules = &host.table.permissions;
        let is_protected = |ability: Option<&String>| ability.is_some_and(|it| rules.protected_abilities.contains(it));
        match self {
            Self::Mcp(_) => false,
            Self::Whole { tool, .. } => is_protected(tool.ability.as_ref()),
            Self::Scoped { row, scope } => {
                let path =
                    scope.strip_prefix("./").or(scope.strip_prefix("~/")).unwrap_or(scope).trim_start_matches('/');
                let starts_above =
                    ["//", "~/", "../"].iter().any(|start| scope.starts_with(start)) && path.contains("**");
                let has_open_start = starts_above
                    || path.starts_with("**")
                    || path.split_once('/').is_some_and(|(first, _)| first.contains(['*', '?', '[']));
                let names_one = path.split('/').any(|part| rules.protected_folders.iter().any(|folder| folder == part));
                is_protected(row.covers.first()) && (has_open_start || names_one)
            }
        }
    }
}

fn can_state(host: Host, effect: Effect, mcp: &Mcp) -> bool {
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

fn can_match(host: Host, kind: ScopeKind, scope: &str) -> bool {
    let rules = &host.table.permissions;
    match kind {
        ScopeKind::Command | ScopeKind::Path => true,
        ScopeKind::Domain => !(rules.domains_include_subdomains && scope.contains('*')),
        ScopeKind::Agent | ScopeKind::Skill => rules.name_patterns || !scope.contains('*'),
    }
}

fn whole(translation: &RuleTranslation, tool: &ToolRow, row: Option<&RuleRow>) -> Fitted {
    let RuleTranslation { from, to, effect, .. } = *translation;
    let abilities: Vec<&str> = match row {
        Some(row) => row.covers.iter().map(String::as_str).collect(),
        None => tool.abilities().collect(),
    };
    let rows = if to.table.permissions.bare_rule_is_one_tool { Vec::new() } else { rows_for(to, &abilities, None) };
    let uncovered = abilities.iter().filter(|ability| rows.iter().all(|row| !covers(row, ability)));
    let tools = uncovered
        .filter_map(|ability| to.tool_for(ability))
        .chain(abilities.is_empty().then(|| to.tool_in_hooks(tool)).flatten());
    let names: IndexSet<_> = rows.iter().map(|row| &row.name).chain(tools.map(|tool| &tool.name)).cloned().collect();
    if names.is_empty() && effect == Effect::Allow {
        return Fitted::none(effect, format!("{to} has no tool like {from}'s {}", ticked(&tool.name)));
    }
    Fitted { fit: fit_of_rows(effect, &rows, &abilities), texts: names.into_iter().collect() }
}

fn scoped(translation: &RuleTranslation, source: &RuleRow, scope: &str) -> Fitted {
    let RuleTranslation { to, effect, .. } = *translation;
    let more = source.denial_covers.iter().filter(|_| effect == Effect::Deny);
    let abilities: Vec<&str> = source.covers.iter().chain(more).map(String::as_str).collect();
    let rows = rows_for(to, &abilities, Some(source.scope));
    if rows.is_empty() {
        return Fitted::none(effect, format!("{to} has no such rules for {}", ticked(&source.name)));
    }
    let Fitted { texts, fit } = translation.translate(source.scope, scope);
    let gap = rows.iter().find_map(|row| row.gap.as_ref()).filter(|_| effect != Effect::Allow && source.gap.is_none());
    let is_loose = effect == Effect::Allow && !source.approves_loosely && rows.iter().any(|row| row.approves_loosely);
    let fit = match (fit, gap) {
        (Fit::Same, Some(gap)) => Fit::Looser(format!("{to} still lets through {gap}")),
        (Fit::Same, None) if is_loose => Fit::ApprovesMore,
        (Fit::Same, None) => fit_of_rows(effect, &rows, &abilities),
        (fit, _) => fit,
    };
    let spelled = |row: &&RuleRow| Vec::from_iter(texts.iter().map(|scope| format!("{}({scope})", row.name)));
    Fitted { texts: rows.iter().flat_map(spelled).collect(), fit }
}

fn covers(row: &RuleRow, ability: &str) -> bool {
    row.covers.iter().any(|covered| covered == ability)
}

/// The fewest rows of `host` that cover the `abilities`, each with as little else as can be.
fn rows_for<'h>(host: Host<'h>, abilities: &[&str], kind: Option<ScopeKind>) -> Vec<&'h RuleRow> {
    let mut chosen: Vec<&RuleRow> = Vec::new();
    for ability in abilities {
        let rows = host
            .table
            .permissions
            .rules
            .iter()
            .filter(|row| covers(row, ability) && kind.is_none_or(|kind| row.scope == kind));
        let merit = |row: &&RuleRow| {
            (abilities.iter().filter(|ability| covers(row, ability)).count(), std::cmp::Reverse(row.covers.len()))
        };
        if !chosen.iter().any(|row| covers(row, ability)) {
            chosen.extend(rows.max_by_key(merit));
        }
    }
    chosen
}

/// To deny further abilities is only stricter, but to approve them is not.
fn fit_of_rows(effect: Effect, rows: &[&RuleRow], abilities: &[&str]) -> Fit {
    let covers_more = rows.iter().flat_map(|row| &row.covers).any(|covered| !abilities.contains(&covered.as_str()));
    if effect == Effect::Allow && covers_more { Fit::ApprovesMore } else { Fit::Same }
}
