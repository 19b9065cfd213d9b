//! A permission rule in another host: the nearest that the host can state, read back and held against its source.

use super::renames::Renames;
use crate::diagnostic::ticked;
use crate::encoding::rule_lists::{self, Unread};
use crate::encoding::rules;
use crate::host::permissions::RuleRow;
use crate::host::{Host, Level};
use crate::item::policy::{Anchor, Effect, Policy, Rule, Scope, Tools, wildcard};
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
    /// The target's tools whose calls it is about.
    pub tools: Vec<Tools>,
}

/// How well they stand for it. Each clause says why.
pub(crate) enum Fit {
    /// Or as near as makes no difference to safety.
    Same,
    /// They approve fewer calls than their source did.
    ApprovesLess(String),
    /// They approve calls that their source did not.
    ApprovesMore,
    /// They may approve such calls, which the adapter can refuse.
    NeedsCheck,
    /// Calls run that the source held back.
    Looser(String),
    /// What the rule matches is not known, so that the adapter cannot judge by it either.
    Unclear(String),
    /// The target has nothing that it could be about.
    Moot(String),
}

impl RuleTranslation<'_> {
    /// None for a rule that has no effect in the source.
    pub fn translate(&self, effect: Effect, text: &str) -> Option<TranslatedRule> {
        let Self { from, to, level, .. } = *self;
        let without_texts = |fit, tools| Some(TranslatedRule { texts: Vec::new(), fit, tools });
        let readings = match rules::read(from, level, effect, text) {
            Ok(readings) => readings,
            Err(Unread::Void(_)) => return None,
            Err(Unread::Foreign(reason)) => return without_texts(Fit::Moot(reason), Vec::new()),
            Err(Unread::Unclear(reason)) => {
                let whole = rules::read(from, level, effect, unscoped(text.trim()));
                let tools = whole.map(|rules| rules.into_iter().map(|rule| rule.tools).collect());
                return without_texts(Fit::Unclear(reason), tools.unwrap_or_else(|_| vec![Tools::Named("*".into())]));
            }
        };
        let rules: Vec<_> = readings.into_iter().flat_map(|rule| self.in_target(rule)).collect();
        if rules.is_empty() {
            let reason = format!("{to} has no tool like {from}'s {}", ticked(unscoped(text.trim())));
            return without_texts(if effect == Effect::Allow { Fit::Moot(reason) } else { Fit::Same }, Vec::new());
        }
        let mut translated = TranslatedRule { texts: Vec::new(), fit: Fit::Same, tools: Vec::new() };
        for rule in rules {
            let (texts, fit) = self.stated(&rule, rule_lists::row_of(from, text));
            translated.texts.extend(texts);
            translated.tools.extend(self.tools_of(rule));
            if !matches!(fit, Fit::Same)
                && !matches!(translated.fit, Fit::ApprovesMore | Fit::NeedsCheck | Fit::Looser(_))
            {
                translated.fit = fit;
            }
        }
        Some(translated)
    }

    /// The rule once more in the source's words, with the names by which the target calls its agents or skills.
    pub fn with_new_names(&self, effect: Effect, text: &str) -> Vec<String> {
        let mut texts = Vec::new();
        for rule in rules::read(self.from, self.level, effect, text).into_iter().flatten() {
            let Scope::Name(kind, names) = &rule.scope else { continue };
            let mut new_names = self.renames.in_patterns(*kind, names);
            new_names.retain(|name| !names.contains(name));
            if !new_names.is_empty() {
                let renamed = Rule { scope: Scope::Name(*kind, new_names), ..rule.clone() };
                texts.extend(rules::write(self.from, self.level, &renamed).into_iter().flatten());
            }
        }
        texts
    }

    fn stated(&self, rule: &Rule, source_row: Option<&RuleRow>) -> (Vec<String>, Fit) {
        let is_exception = rule.is_exception();
        match rules::write(self.to, self.level, rule) {
            Ok(texts) if is_exception => (texts, Fit::Same),
            Ok(texts) => {
                let fit = self.fit(rule, source_row, &texts);
                (texts, fit)
            }
            Err(reason) if is_exception && rule.effect != Effect::Allow => (Vec::new(), Fit::Moot(reason)),
            Err(reason) if rule.effect == Effect::Allow => (Vec::new(), Fit::ApprovesLess(reason)),
            Err(reason) => (Vec::new(), Fit::Looser(format!("{reason}, so nothing holds these calls back"))),
        }
    }

    /// The rule with the names that things have in the target. One with a wildcard for its tools may take several.
    fn in_target(&self, mut rule: Rule) -> Vec<Rule> {
        let Self { from, to, renames, .. } = *self;
        if let Scope::Name(kind, names) = &mut rule.scope {
            *names = renames.in_patterns(*kind, names);
        }
        let tools = match &rule.tools {
            Tools::Able(abilities) if abilities.iter().all(|ability| !has_tool_for(to, ability)) => Vec::new(),
            Tools::Able(_) => vec![rule.tools.clone()],
            Tools::Mcp(mcp) => vec![Tools::Mcp(mcp.in_host(to))],
            Tools::Named(pattern) => {
                let own = from.table.tools.iter().filter(|tool| wildcard::matches(pattern, &tool.name));
                let counterparts = own.filter_map(|tool| to.tool_in_hooks(tool));
                let mut tools: Vec<_> = counterparts
                    .map(|it| it.ability.clone().map_or(Tools::Named(it.name.clone()), |it| Tools::Able(vec![it])))
                    .collect();
                let (start, prefix) = (pattern.split('*').next().unwrap_or_default(), &from.table.mcp_names.prefix);
                let may_take_others = pattern.contains('*') && (start.starts_with(prefix) || prefix.starts_with(start));
                tools.extend(may_take_others.then(|| rule.tools.clone()));
                tools
            }
        };
        tools.into_iter().map(|tools| Rule { tools, ..rule.clone() }).collect()
    }

    /// The source may also follow a shell line to its files and addresses.
    fn tools_of(&self, rule: Rule) -> Vec<Tools> {
        let shell = &self.from.table.permissions.shell;
        let reaches_shell = match rule.scope {
            Scope::Path(_) => !shell.readers.is_empty(),
            Scope::Domain(_) => !shell.fetchers.is_empty(),
            _ => false,
        };
        let in_shell = Tools::shell();
        [rule.tools].into_iter().chain((reaches_shell && rule.effect != Effect::Allow).then_some(in_shell)).collect()
    }

    fn fit(&self, rule: &Rule, source_row: Option<&RuleRow>, texts: &[String]) -> Fit {
        let Self { from, to, level, .. } = *self;
        let has_doubtful_name = matches!(&rule.tools, Tools::Mcp(mcp) if mcp.readings(from).len() > 1);
        if to.table.permissions.are_approximate || (has_doubtful_name && rule.effect != Effect::Allow) {
            return match rule.effect {
                Effect::Allow if texts.is_empty() => Fit::Same,
                Effect::Allow => Fit::NeedsCheck,
                Effect::Deny if rule.scope == Scope::Everything && !has_doubtful_name => Fit::Same,
                _ => Fit::Looser(format!("{to} misses some spellings of these calls")),
            };
        }
        let read_back = texts.iter().filter_map(|text| rules::read(to, level, rule.effect, text).ok()).flatten();
        let [written, source] = [read_back.collect(), vec![rule.clone()]].map(|rules| self.for_present_tools(rules));
        let is_within = written.is_within(&source);
        // What a host makes of a scope beyond its pattern is a fact of its table.
        let rows = if rule.scope == Scope::Everything { Vec::new() } else { rule_lists::rows_for(to, rule) };
        if rule.effect == Effect::Allow {
            let is_loose =
                rows.iter().any(|row| row.approves_loosely) && !source_row.is_some_and(|row| row.approves_loosely);
            let is_unprotected =
                reaches_protected_folder(from, rule) && to.table.permissions.protected_folders.is_empty();
            return match is_within && !is_loose && !is_unprotected && !self.approves_behind_more_runners(rule) {
                false => Fit::ApprovesMore,
                true if source.is_within(&written) => Fit::Same,
                true => Fit::ApprovesLess(format!("{to} has no rule for all of these calls")),
            };
        }
        match rows.iter().find_map(|row| row.gap.as_ref()) {
            Some(gap) => Fit::Looser(format!("{to} still lets through {gap}")),
            None if is_within => Fit::Same,
            None => Fit::Looser(format!("{to} has no rule for all of these calls")),
        }
    }

    /// Whether the target would also approve the command behind a program such as `timeout`, and the source would not.
    fn approves_behind_more_runners(&self, rule: &Rule) -> bool {
        let [of_source, of_target] = [self.from, self.to].map(|host| &host.table.permissions.shell.approved_runners);
        matches!(rule.scope, Scope::Command(_)) && of_target.iter().any(|runner| !of_source.contains(runner))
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

/// The session may have a tool that no agent gets.
fn has_tool_for(host: Host, ability: &str) -> bool {
    host.tool_for(ability).is_some() || host.table.tools.iter().any(|tool| tool.part_of.as_deref() == Some(ability))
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
