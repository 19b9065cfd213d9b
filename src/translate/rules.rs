//! A permission rule in another host: the nearest that the host can state, read back and held against its source.

use super::renames::Renames;
use crate::diagnostic::ticked;
use crate::encoding::rule_lists::{self, Unread};
use crate::host::setup::RuleRow;
use crate::host::{Host, Level};
use crate::item::policy::{Anchor, Effect, Policy, Rule, Scope, Tools};
use crate::item::unscoped;

/// All that the meaning of a rule depends on.
#[derive(Clone, Copy)]
pub(crate) struct RuleTranslation<'t> {
    pub from: Host<'t>,
    pub to: Host<'t>,
    pub level: Level,
    pub renames: &'t Renames,
}

/// The target's rules for one of the source's.
pub(crate) struct TranslatedRule {
    pub texts: Vec<String>,
    pub fit: Fit,
}

/// How well they stand for it.
pub(crate) enum Fit {
    /// Or as near as makes no difference to safety.
    Same,
    /// They approve calls that their source did not.
    ApprovesMore,
    /// Calls run that the source held back. A clause says which.
    Looser(String),
    /// The rule is left out, so that fewer calls run. A clause says why.
    Dropped(String),
}

impl RuleTranslation<'_> {
    /// None for a rule that has no effect in the source.
    pub fn translate(&self, effect: Effect, text: &str) -> Option<TranslatedRule> {
        let Self { from, to, level, .. } = *self;
        let rule = match rule_lists::read(from, level, effect, text) {
            Ok(rule) => rule,
            Err(Unread::Void(_)) => return None,
            Err(Unread::Unclear(reason)) => return Some(left_out(effect == Effect::Allow, reason)),
        };
        let Some(rule) = self.in_target(rule) else {
            let reason = format!("{to} has no tool like {from}'s {}", ticked(unscoped(text.trim())));
            let fit = if effect == Effect::Allow { Fit::Dropped(reason) } else { Fit::Same };
            return Some(TranslatedRule { texts: Vec::new(), fit });
        };
        let is_exception = matches!(&rule.scope, Scope::Path(path) if path.is_exception);
        Some(match rule_lists::write(to, level, &rule) {
            Ok(texts) if is_exception => TranslatedRule { texts, fit: Fit::Same },
            Ok(texts) => TranslatedRule { fit: self.fit(&rule, rule_lists::row_of(from, text), &texts), texts },
            Err(reason) => left_out((effect == Effect::Allow) != is_exception, reason),
        })
    }

    /// The rule with the names that things have in the target. None if that has no tool which it concerns.
    fn in_target(&self, mut rule: Rule) -> Option<Rule> {
        let Self { from, to, renames, .. } = *self;
        rule.tools = match rule.tools {
            Tools::Able(abilities) if abilities.iter().all(|ability| to.tool_for(ability).is_none()) => return None,
            Tools::Able(abilities) => Tools::Able(abilities),
            Tools::Mcp(mcp) => Tools::Mcp(mcp.in_host(to)),
            Tools::Named(name) => {
                let tool = to.tool_in_hooks(from.tool(&name)?)?;
                tool.ability
                    .clone()
                    .map_or_else(|| Tools::Named(tool.name.clone()), |ability| Tools::Able(vec![ability]))
            }
        };
        if let Scope::Name(kind, names) = &mut rule.scope {
            for name in names {
                *name = renames.get(*kind, name).unwrap_or(name).to_owned();
            }
        }
        Some(rule)
    }

    fn fit(&self, rule: &Rule, source_row: Option<&RuleRow>, texts: &[String]) -> Fit {
        let Self { from, to, level, .. } = *self;
        let read_back = texts.iter().filter_map(|text| rule_lists::read(to, level, rule.effect, text).ok());
        let [written, source] = [read_back.collect(), vec![rule.clone()]].map(|rules| self.for_present_tools(rules));
        let is_within = written.is_within(&source);
        // What a host makes of a scope beyond its pattern is a fact of its table.
        let rows = if rule.scope == Scope::Everything { Vec::new() } else { rule_lists::rows_for(to, rule) };
        if rule.effect == Effect::Allow {
            let is_loose =
                rows.iter().any(|row| row.approves_loosely) && !source_row.is_some_and(|row| row.approves_loosely);
            let is_unprotected =
                reaches_protected_folder(from, rule) && to.table.permissions.protected_folders.is_empty();
            return if is_within && !is_loose && !is_unprotected { Fit::Same } else { Fit::ApprovesMore };
        }
        match rows.iter().find_map(|row| row.gap.as_ref()) {
            Some(gap) if source_row.is_none_or(|row| row.gap.is_none()) => {
                Fit::Looser(format!("{to} still lets through {gap}"))
            }
            _ if is_within => Fit::Same,
            _ => Fit::Looser(format!("{to} has no rule for all of these calls")),
        }
    }

    /// An ability that the target has no tool for makes no difference there.
    fn for_present_tools(&self, mut rules: Vec<Rule>) -> Policy {
        for rule in &mut rules {
            if let Tools::Able(abilities) = &mut rule.tools {
                abilities.retain(|ability| self.to.tool_for(ability).is_some());
            }
        }
        Policy::strictest_wins(rules)
    }
}

/// `is_stricter` tells that fewer calls run without the rule.
fn left_out(is_stricter: bool, reason: String) -> TranslatedRule {
    let fit = if is_stricter {
        Fit::Dropped(reason)
    } else {
        Fit::Looser(format!("{reason}, so nothing holds these calls back"))
    };
    TranslatedRule { texts: Vec::new(), fit }
}

/// Whether the rule may match a change in a folder for which its host takes no approval.
fn reaches_protected_folder(host: Host, rule: &Rule) -> bool {
    let facts = &host.table.permissions;
    let reaches = |glob: &String, starts_above: bool| {
        let has_open_start = glob.starts_with("**")
            || (starts_above && glob.contains("**"))
            || glob.split_once('/').is_some_and(|(first, _)| first.contains(['*', '?', '[']));
        has_open_start || glob.split('/').any(|part| facts.protected_folders.iter().any(|folder| folder == part))
    };
    let is_protected =
        matches!(&rule.tools, Tools::Able(all) if all.iter().any(|it| facts.protected_abilities.contains(it)));
    match &rule.scope {
        Scope::Path(path) if is_protected => {
            let is_outside = matches!(path.anchor, Anchor::Root | Anchor::Home);
            path.globs.iter().any(|glob| reaches(glob, is_outside || glob.starts_with("../")))
        }
        _ => is_protected,
    }
}
