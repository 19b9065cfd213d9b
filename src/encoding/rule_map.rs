//! A tool policy that is stated as one map of rules, of which the last that matches wins.
//!
//! A key is a tool's name, and may hold wildcards. Its value is an action, or a map from patterns for the
//! tool's input to actions.
//!
//! An agent's rules come after the project's and the user's, so an `allow` there would lift their denials. Therefore
//! a policy is written as denials of all that it lacks, and says nothing of the tools that it has.

use serde_json::{Map, Value, json};

use crate::collections::IndexSet;
use crate::host::Host;
use crate::host::table::ToolRow;
use crate::item::policy::{Effect, Policy, Rule, Scope, Tools};
use crate::item::{Condition, Mcp, Selector, Selectors, ToolPolicy};

pub(crate) type Rules = Map<String, Value>;

pub(crate) const ALLOW: &str = "allow";
pub(crate) const ASK: &str = "ask";
pub(crate) const DENY: &str = "deny";
pub(crate) const ANY: &str = "*";
/// A name that only a rule for all tools that are not the host's own matches.
const SOME_OTHER_TOOL: &str = "\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}\u{1}_\u{1}";
/// No tool has a shorter name.
const SHORTEST_NAME: usize = 3;

/// What the rules come to for one tool.
#[derive(Clone, PartialEq)]
enum Access {
    Allowed,
    Conditional(Condition),
    Denied,
}

impl Access {
    fn stated(self) -> Value {
        match self {
            Self::Allowed => ALLOW.into(),
            Self::Conditional(condition) => stated(&condition),
            Self::Denied => DENY.into(),
        }
    }
}

/// The value of the rule for a tool that runs on these terms.
pub(crate) fn stated(condition: &Condition) -> Value {
    let (Condition::AsksSometimes(policy) | Condition::Scoped(policy)) = condition else { return ASK.into() };
    let pattern = |scope: &Scope| if let Scope::Text(pattern) = scope { pattern.clone() } else { ANY.to_owned() };
    policy.rules.iter().map(|rule| (pattern(&rule.scope), rule.effect.to_string())).collect()
}

/// The tools of any host that the key of this one is about.
pub(crate) fn tools_of(tool: &ToolRow) -> Tools {
    let monitor = tool.ability.as_ref().filter(|it| *it == "shell").map(|_| "monitor".to_owned());
    let joined = tool.includes.iter().filter(|_| tool.one_switch);
    Tools::Able(tool.ability.iter().chain(joined).chain(&tool.denial_covers).cloned().chain(monitor).collect())
}

/// The rules of `host` for its own tools, as a policy that judges calls.
pub(crate) fn scopes_of(host: Host, rules: &Rules) -> Policy {
    let mut policy = Policy::default();
    for tool in rules.keys().filter_map(|key| host.tool(key)) {
        let in_force = rules_in_force(host, rules, &tool.name).into_iter();
        policy.rules.extend(in_force.map(|rule| Rule { tools: tools_of(tool), ..rule }));
    }
    policy
}

pub(crate) fn key_matches(key: &str, name: &str) -> bool {
    key == name || (key.contains(['*', '?']) && glob::Pattern::new(key).is_ok_and(|pattern| pattern.matches(name)))
}

/// What a key says before its first wildcard, if more follows that wildcard.
pub(crate) fn start_before_inner_wildcard(key: &str) -> Option<&str> {
    key.strip_suffix(ANY).unwrap_or(key).split_once(['*', '?']).map(|(start, _)| start)
}

/// Whether a rule for `key` may concern some of the tools of the `wider` one.
fn narrows(key: &str, wider: &str) -> bool {
    key_matches(wider, key) || start_before_inner_wildcard(key).is_some_and(|start| wider.starts_with(start))
}

fn rules_in_force(host: Host, rules: &Rules, name: &str) -> Vec<Rule> {
    let idle = host.table.rule_map.as_ref().and_then(|it| it.idle_pattern.as_deref());
    let mut in_force = vec![(ANY, Effect::Allow)];
    for (_, value) in rules.iter().filter(|(key, _)| key_matches(key, name)) {
        let patterns = value.as_object().into_iter().flatten().map(|(pattern, action)| (pattern.as_str(), action));
        for (pattern, action) in
            patterns.chain((!value.is_object()).then_some((ANY, value))).filter(|(it, _)| Some(*it) != idle)
        {
            if pattern == ANY {
                in_force.clear();
            }
            // A host that meets any other word runs nothing.
            in_force.push((pattern, action.as_str().and_then(|word| word.parse().ok()).unwrap_or(Effect::Deny)));
        }
    }
    let scope = |pattern: &str| if pattern == ANY { Scope::Everything } else { Scope::Text(pattern.to_owned()) };
    in_force
        .into_iter()
        .map(|(pattern, effect)| Rule { effect, tools: Tools::Named(ANY.into()), scope: scope(pattern) })
        .collect()
}

fn access_by_rules(host: Host, rules: &Rules, name: &str) -> Access {
    let in_force = rules_in_force(host, rules, name);
    let uses = |wanted| in_force.iter().any(|rule| rule.effect == wanted);
    let patterns = || Policy { rules: in_force.clone() };
    match (uses(Effect::Allow), uses(Effect::Ask), uses(Effect::Deny)) {
        (false, false, _) => Access::Denied,
        (_, false, false) => Access::Allowed,
        (false, true, false) => Access::Conditional(Condition::Asks),
        (true, true, false) => Access::Conditional(Condition::AsksSometimes(patterns())),
        (.., true) => Access::Conditional(Condition::Scoped(patterns())),
    }
}

fn access_by_policy(policy: &ToolPolicy, selector: &Selector) -> Access {
    if policy.denied.contains(selector) || policy.allowed.as_ref().is_some_and(|allowed| !allowed.contains(selector)) {
        return Access::Denied;
    }
    policy.conditions.get(selector).cloned().map_or(Access::Allowed, Access::Conditional)
}

/// The MCP tools that a key stands for, unless it has another meaning.
pub(crate) fn mcp_of(host: Host, key: &str) -> Option<Selector> {
    let is_tool = |host: Host| host.tool(key).is_some();
    let is_mcp = key.contains(|it| !"*?_".contains(it)) && !is_tool(host) && !host.familiar_others().any(is_tool);
    // No separator shows a server in `*delete`, and yet it matches tools of any.
    let of_any_server =
        || start_before_inner_wildcard(key).map(|_| Mcp::Prefix { server: None, start: key.to_owned() });
    Mcp::parse(host, key).or_else(of_any_server).filter(|_| is_mcp).map(Selector::Mcp)
}

/// What `host` makes of the rules.
pub(crate) fn policy_of(host: Host, rules: &Rules) -> ToolPolicy {
    let own = host.usable_tools().map(|tool| {
        let is_off = tool.only_if_named && !rules.contains_key(&tool.name);
        (Selector::from(tool), if is_off { Access::Denied } else { access_by_rules(host, rules, &tool.name) })
    });
    let of_servers = rules.keys().filter_map(|key| Some((mcp_of(host, key)?, access_by_rules(host, rules, key))));
    let unnamed = access_by_rules(host, rules, SOME_OTHER_TOOL);
    let is_open = unnamed == Access::Allowed || matches!(&unnamed, Access::Conditional(it) if it.only_asks());
    let all = is_open.then_some((Selector::Mcp(Mcp::All), unnamed));

    let (mut policy, mut allowed) = (ToolPolicy::default(), Selectors::default());
    for (selector, access) in own.chain(of_servers).chain(all) {
        if let Access::Conditional(condition) = &access {
            policy.conditions.insert(selector.clone(), condition.clone());
        }
        if access == Access::Denied { &mut policy.denied } else { &mut allowed }.insert(selector);
    }
    if !is_open {
        let wildcards: Vec<_> = allowed.iter().map(|it| it.spelled(host)).filter(|it| it.contains(ANY)).collect();
        let is_exception = |mcp: &Mcp| wildcards.iter().any(|key| narrows(&mcp.spelled(host), key));
        policy.denied.retain(|selector| selector.mcp().is_some_and(is_exception));
        policy.allowed = Some(allowed);
    }
    policy
}

/// The fewest rules that state `policy`, and lift none of the settings' own.
pub(crate) fn rules_for(host: Host, policy: &ToolPolicy) -> Rules {
    let (mut rules, all) = (Rules::new(), Selector::Mcp(Mcp::All));
    let unnamed = access_by_policy(policy, &all);
    if unnamed != Access::Allowed {
        rules.insert(format!("{ANY}{}{ANY}", host.table.mcp_names.separator), unnamed.clone().stated());
    }
    if unnamed == Access::Denied {
        let kept = host.usable_tools().filter(|&tool| access_by_policy(policy, &tool.into()) != Access::Denied);
        rules.extend(keys_for_other_lengths(kept.map(|tool| tool.name.len()).collect()).map(|key| (key, json!(DENY))));
    }
    let own = host.usable_tools().map(Selector::from);
    let named = policy.allowed.iter().flatten().cloned().chain(own).chain(policy.conditions.keys().cloned());
    let mut selectors: Selectors = named.filter(|it| it.mcp().is_none() || !policy.denied.contains(it)).collect();
    // Denials come last, so that they win.
    selectors.extend(policy.denied.iter().cloned());
    for selector in selectors.iter().filter(|&selector| *selector != all) {
        let (key, access) = (selector.spelled(host), access_by_policy(policy, selector));
        if selector.tool(host).is_some_and(|tool| tool.only_if_named) && access == Access::Allowed {
            rules.insert(key.clone(), switched_on(host, &key));
        } else if selector.mcp().is_some() || access != access_by_rules(host, &rules, &key) {
            rules.insert(key, access.stated());
        }
    }
    rules
}

/// A project can add tools of any name. Wildcards cannot say "all but these", and lengths come nearest.
fn keys_for_other_lengths(kept: Vec<usize>) -> impl Iterator<Item = String> {
    let longest = kept.iter().copied().max().unwrap_or(0);
    let between = (SHORTEST_NAME..longest).filter(move |length| !kept.contains(length));
    between.map(|length| "?".repeat(length)).chain(["?".repeat(longest + 1) + ANY])
}

/// The rule for a tool that is off unless a rule names it.
fn switched_on(host: Host, key: &String) -> Value {
    let table = host.table.rule_map.as_ref().filter(|table| !table.without_patterns.contains(key));
    table.and_then(|table| table.idle_pattern.as_ref()).map_or(ALLOW.into(), |idle| json!({ idle: DENY }))
}

/// `policy` as `host` reads it back. Rules have no room for a tool that is both allowed and denied.
pub(crate) fn settled(host: Host, policy: ToolPolicy) -> ToolPolicy {
    if host.rules_field().is_some() { policy_of(host, &rules_for(host, &policy)) } else { policy }
}

/// `rules` with as few changes as make them state `wanted`.
pub(crate) fn revised(host: Host, mut rules: Rules, wanted: &ToolPolicy) -> Rules {
    let present = policy_of(host, &rules);
    let named = [&present, wanted].into_iter().flat_map(|it| it.allowed.iter().flatten().chain(&it.denied));
    let conditional = present.conditions.keys().chain(wanted.conditions.keys());
    for selector in named.chain(conditional).collect::<IndexSet<_>>() {
        let (key, access) = (selector.spelled(host), access_by_policy(wanted, selector));
        if access != access_by_policy(&present, selector) {
            let mut without = rules.clone();
            without.shift_remove(&key);
            // Taking a denial out lifts nothing else.
            if access == Access::Allowed && access_by_policy(&policy_of(host, &without), selector) == access {
                rules = without;
            } else {
                rules.insert(key, access.stated());
            }
        }
    }
    if policy_of(host, &rules) == *wanted {
        return rules;
    }
    let mut anew = rules_for(host, wanted);
    let questions = host.table.rule_map.iter().flat_map(|it| &it.questions);
    anew.extend(questions.filter_map(|key| rules.shift_remove_entry(key)));
    anew
}
