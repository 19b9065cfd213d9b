//! Which tools an item may use.

use super::policy::Policy;
use super::selector::Selector;
use crate::collections::{IndexMap, IndexSet, merge_sets};
use crate::host::Host;
use crate::host::table::EmptyList;
use crate::role::Role;

pub(crate) type Selectors = IndexSet<Selector>;

/// The order of a list is kept for writing, and plays no part in a comparison.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ToolPolicy {
    /// Without an allow list, all tools are allowed.
    pub allowed: Option<Selectors>,
    /// These win over the allow list.
    pub denied: Selectors,
    /// On what terms some of the tools run. They count as part of the allow list.
    pub conditions: IndexMap<Selector, Condition>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    /// The user is asked about every call.
    Asks,
    /// The user is asked about some calls, and none is refused.
    AsksSometimes(Policy),
    /// Some calls are refused.
    Scoped(Policy),
}

impl Condition {
    pub fn only_asks(&self) -> bool {
        !matches!(self, Self::Scoped(_))
    }
}

impl ToolPolicy {
    /// Stands in an allow list for all tools.
    pub const ALL: &str = "*";
    /// Stands for no tools where an empty list would not. It works by naming none.
    pub const NONE: &str = "none";

    pub fn new(allowed: Option<Selectors>, denied: Selectors) -> Self {
        Self { allowed, denied, ..Self::default() }
    }

    /// Takes a tool away.
    pub fn withhold(&mut self, selector: &Selector) {
        self.conditions.shift_remove(selector);
        if !self.allowed.as_mut().is_some_and(|allowed| allowed.shift_remove(selector)) {
            self.denied.insert(selector.clone());
        }
    }

    pub fn restricts(&self) -> bool {
        self.allowed.is_some() || !self.denied.is_empty()
    }

    /// The list that plays `role`, if it has any effect.
    pub fn list(&self, role: &Role) -> Option<&Selectors> {
        match role {
            Role::Tools => self.allowed.as_ref(),
            Role::DeniedTools => Some(&self.denied).filter(|denied| !denied.is_empty()),
            _ => None,
        }
    }

    /// The entries that state a list to `host`.
    pub fn entries(&self, host: Host, role: &Role) -> Option<Vec<String>> {
        let list = self.list(role)?;
        if list.is_empty() && host.table.tool_lists.empty != EmptyList::None {
            return Some(vec![Self::NONE.to_owned()]);
        }
        Some(list.iter().map(|selector| selector.spelled(host)).collect())
    }

    /// The policy that lets through only what both do.
    pub fn stricter(&self, other: &Self) -> Self {
        let allowed = match (&self.allowed, &other.allowed) {
            (Some(one), Some(other)) => Some(one & other),
            (one, other) => one.as_ref().or(other.as_ref()).cloned(),
        };
        let conditions = self.conditions.clone().into_iter().chain(other.conditions.clone()).collect();
        Self { allowed, denied: &self.denied | &other.denied, conditions }
    }

    /// This policy with the edit that led from `base` to `edited`.
    pub fn with_edit(&self, base: &Self, edited: &Self) -> Self {
        let allowed = match (&self.allowed, &base.allowed, &edited.allowed) {
            (own, base, edited) if base == edited => own.clone(),
            // The base spells out "all tools but these", so the edit belongs in the deny list.
            (None, Some(_), Some(_)) => None,
            (Some(own), Some(base), Some(edited)) => Some(merge_sets(own, base, edited)),
            (.., edited) => edited.clone(),
        };
        let mut conditions = self.conditions.clone();
        // A scope that does not show in `base` stays.
        conditions.retain(|tool, own| base.conditions.get(tool) != Some(own) || edited.conditions.contains_key(tool));
        for (tool, added) in edited.conditions.iter().filter(|(tool, _)| !base.conditions.contains_key(*tool)) {
            conditions.entry(tool.clone()).or_insert_with(|| added.clone());
        }
        let is_changed = |(tool, new): &(&Selector, &Condition)| {
            base.conditions.get(*tool).is_some_and(|old| old != *new && !old.only_asks())
        };
        conditions.extend(edited.conditions.iter().filter(is_changed).map(|(tool, new)| (tool.clone(), new.clone())));
        Self { allowed, denied: merge_sets(&self.denied, &base.denied, &edited.denied), conditions }
    }

    /// The policy with each selector changed, or left out.
    pub fn filter_map(&self, change: impl Fn(&Selector) -> Option<Selector>) -> Self {
        let changed = |list: &Selectors| list.iter().filter_map(&change).collect();
        let conditions = self.conditions.iter().filter_map(|(tool, terms)| Some((change(tool)?, terms.clone())));
        Self {
            allowed: self.allowed.as_ref().map(changed),
            denied: changed(&self.denied),
            conditions: conditions.collect(),
        }
    }
}
