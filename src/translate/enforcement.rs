//! The hooks by which the adapter enforces rules that the target cannot state.

use serde_json::{Map, Value};

use super::translator::{Choices, Translator};
use crate::collections::IndexSet;
use crate::diagnostic::{Code, listed, ticked};
use crate::encoding::{hooks, rule_map};
use crate::host::Host;
use crate::host::protocol::AnswerRow;
use crate::item::policy::Tools;
use crate::item::{Condition, Grants, Handler, Hook, Item, RulesLine, WhoseRules};
use crate::role::Role;

/// What a line of rules does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Duty {
    /// It denies a call or asks about it, before the tool runs.
    Guard,
    /// It answers the host's question for a call that the rules approve.
    Approve,
}

impl Duty {
    /// The event at which `host` can have it done.
    pub fn event<'h>(self, host: Host<'h>, choices: &Choices) -> Option<&'h AnswerRow> {
        let mut answers = host.table.protocol.iter().flat_map(|protocol| &protocol.answers);
        let row = answers
            .find(|row| if self == Self::Guard { row.rules_fallback.is_some() } else { row.approves_by_rules })?;
        if choices.plain_hooks { None } else { Some(row) }
    }
}

/// The hook with a line of rules for the calls of some `tools` of `to`.
pub(crate) fn rules_hook(to: Host, row: &AnswerRow, line: &RulesLine, tools: &[Tools]) -> Option<Hook> {
    let keys = if row.rules_fallback.is_some() { row.closing_keys.clone() } else { Map::new() };
    let handler = Handler::running(line.line(row.rules_fallback.as_deref()), keys);
    Some(Hook {
        event: to.event(&row.event)?.meaning().to_owned(),
        in_camel_case: false,
        matcher: matcher_for(to, tools),
        handlers: vec![handler],
    })
}

/// None for all tools.
fn matcher_for(to: Host, tools: &[Tools]) -> Option<String> {
    let (mut abilities, mut names, mut has_mcp) = (IndexSet::default(), IndexSet::default(), false);
    for tools in tools {
        match tools {
            Tools::Able(some) => abilities.extend(some.iter().map(String::as_str)),
            Tools::Named(name) => drop(names.insert(to.tool(name)?.name_in_hooks())),
            Tools::Mcp(_) => has_mcp = true,
        }
    }
    if to.table.matchers.left_to_adapter || (has_mcp && to.table.mcp_names.prefix.is_empty()) {
        return None;
    }
    let is_concerned = |ability: &str| abilities.contains(ability);
    let own = to.table.tools.iter().filter(|tool| {
        tool.nearest_ability().is_some_and(is_concerned) || tool.part_of.as_deref().is_some_and(is_concerned)
    });
    let own = own.flat_map(|tool| [tool.name_in_hooks()].into_iter().chain(tool.done_through.as_deref()));
    let names: IndexSet<_> = own.chain(names).collect();
    let own = (!names.is_empty()).then(|| format!("^({})$", Vec::from_iter(names).join("|")));
    Some(Vec::from_iter(own.into_iter().chain(has_mcp.then(|| format!("^{}", to.table.mcp_names.prefix)))).join("|"))
}

/// Takes the scopes off an agent's tools, and returns the hook that holds the tools to them. None if there can be none.
pub(super) fn take_scopes(translator: &mut Translator, item: &mut Item, name: &str) -> Option<Hook> {
    let Translator { from, to, choices, .. } = *translator;
    let row =
        Duty::Guard.event(to, choices).filter(|_| to.field(&Role::Hooks).is_some() && !choices.withholds_scopes)?;
    let (mut map, mut tools) = (Map::new(), Vec::new());
    item.tools.conditions.retain(|selector, condition| {
        let Some(tool) = selector.tool(from).filter(|_| *condition != Condition::Asks) else { return true };
        let concerned = rule_map::tools_of(tool);
        if !can_judge(to, &concerned) {
            return true;
        }
        map.insert(tool.name.clone(), rule_map::stated(condition));
        tools.push(concerned);
        false
    });
    if map.is_empty() {
        return None;
    }
    let names = listed(map.keys().map(ticked), "and");
    let message = format!(
        "`agentconv hook` holds {names} to its rules, so whoever runs the agent in {to} needs agentconv on the path"
    );
    translator.report(Code::HookAdapted, &Role::Tools, "scopes", message);
    let name = to.table.protocol.as_ref().filter(|it| it.shares_agent_hooks).map(|_| name.to_owned());
    let line = RulesLine { from: from.id().to_owned(), to: to.id().to_owned(), rules: WhoseRules::Agent { name, map } };
    rules_hook(to, row, &line, &tools)
}

/// Whether the table of `to` tells what the calls of these tools are about.
fn can_judge(to: Host, tools: &Tools) -> bool {
    let (Tools::Able(abilities), Some(protocol)) = (tools, &*to.table.protocol) else { return false };
    let mut own = abilities.iter().filter_map(|ability| to.tool_for(ability));
    own.all(|tool| protocol.call(tool.name_in_hooks()).is_some_and(|row| row.subject.is_some()))
}

/// The reverse of [`take_scopes`]: takes the lines with rules of `to` out of an agent's hooks, and returns the rules.
pub(super) fn take_lines(from: Host, to: Host, item: &mut Item) -> Map<String, Value> {
    let (mut all, mut rules) = (item.hooks(from), Map::new());
    for hook in &mut all {
        hook.handlers.retain(|handler| match handler.rules_line() {
            Some(RulesLine { from, rules: WhoseRules::Agent { map, .. }, .. }) if from == to.id() => {
                rules.extend(map);
                false
            }
            _ => true,
        });
    }
    if !rules.is_empty() {
        let others = hooks::write(from, &all);
        item.set(Role::Hooks, (!others.is_empty()).then(|| others.into()));
    }
    rules
}

/// Gives the tools of a `result` for `to` the scopes that those `rules` state.
pub(super) fn restore_scopes(to: Host, rules: &Map<String, Value>, result: &mut Item) {
    let granted = Grants::of(to, result).tools;
    let policy = rule_map::policy_of(to, rules);
    result.tools.conditions.extend(policy.conditions.into_iter().filter(|(tool, _)| granted.contains(tool)));
    let named = |tool: &&crate::item::Selector| rules.contains_key(&tool.spelled(to));
    policy.denied.iter().filter(named).for_each(|tool| result.tools.withhold(tool));
}
