//! The values of one file, by their roles.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::tool_policy::ToolPolicy;
use crate::role::Role;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Item {
    pub tools: ToolPolicy,
    /// Of all roles but the two tool lists.
    pub values: BTreeMap<Role, Value>,
}

impl From<ToolPolicy> for Item {
    fn from(tools: ToolPolicy) -> Self {
        Self { tools, ..Self::default() }
    }
}

impl Item {
    pub fn get(&self, role: &Role) -> Option<&Value> {
        self.values.get(role)
    }

    pub fn text(&self, role: &Role) -> Option<&str> {
        self.get(role)?.as_str()
    }

    pub fn name(&self) -> Option<&str> {
        self.text(&Role::Name)
    }

    pub fn set(&mut self, role: Role, value: Option<Value>) {
        match value {
            Some(value) => self.values.insert(role, value),
            None => self.values.remove(&role),
        };
    }

    pub fn has(&self, role: &Role) -> bool {
        let has_conditions = *role == Role::Tools && !self.tools.conditions.is_empty();
        has_conditions || self.tools.list(role).is_some() || self.values.contains_key(role)
    }

    /// The roles that have a value, in the order in which new fields are written.
    pub fn roles(&self) -> BTreeSet<&Role> {
        let lists = [&Role::Tools, &Role::DeniedTools].into_iter().filter(|role| self.has(role));
        self.values.keys().chain(lists).collect()
    }

    pub fn agrees_on(&self, role: &Role, other: &Self) -> bool {
        self.get(role) == other.get(role)
            && self.tools.list(role) == other.tools.list(role)
            && (*role != Role::Tools || self.tools.conditions == other.tools.conditions)
    }

    pub fn differing_roles(&self, other: &Self) -> Vec<Role> {
        self.roles().union(&other.roles()).filter(|role| !self.agrees_on(role, other)).copied().cloned().collect()
    }

    /// Takes over what `other` has for `role`, be that nothing.
    pub fn copy_role(&mut self, role: &Role, other: &Self) {
        match role {
            Role::Tools => {
                self.tools.allowed.clone_from(&other.tools.allowed);
                self.tools.conditions.clone_from(&other.tools.conditions);
            }
            Role::DeniedTools => self.tools.denied.clone_from(&other.tools.denied),
            _ => self.set(role.clone(), other.get(role).cloned()),
        }
    }
}
