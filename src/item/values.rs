//! The values of one file, by their roles.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::tool_policy::ToolPolicy;
use crate::host::Host;
use crate::role::Role;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Item {
    pub tools: ToolPolicy,
    /// Of all roles but the two tool lists.
    pub values: BTreeMap<Role, Value>,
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
        self.tools.list(role).is_some() || self.values.contains_key(role)
    }

    /// The roles that have a value, in the order in which new fields are written.
    pub fn roles(&self) -> BTreeSet<&Role> {
        let lists = [&Role::Tools, &Role::DeniedTools].into_iter().filter(|role| self.has(role));
        self.values.keys().chain(lists).collect()
    }

    pub fn agrees_on(&self, role: &Role, other: &Self) -> bool {
        self.get(role) == other.get(role) && self.tools.list(role) == other.tools.list(role)
    }

    pub fn differing_roles(&self, other: &Self) -> Vec<Role> {
        self.roles().union(&other.roles()).filter(|role| !self.agrees_on(role, other)).copied().cloned().collect()
    }

    /// Takes over what `other` has for `role`, be that nothing.
    pub fn copy_role(&mut self, role: &Role, other: &Self) {
        match role {
            Role::Tools => self.tools.allowed.clone_from(&other.tools.allowed),
            Role::DeniedTools => self.tools.denied.clone_from(&other.tools.denied),
            _ => self.set(role.clone(), other.get(role).cloned()),
        }
    }

    /// The YAML value by which a file of `host` states the role.
    pub fn stated(&self, host: Host, role: &Role) -> Option<Value> {
        if role.is_tool_list() { self.tools.entries(host, role).map(Value::from) } else { self.get(role).cloned() }
    }
}
