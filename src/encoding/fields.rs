//! The keys and values by which a host's file states an item.

use serde_json::Value;

use super::{hooks, rule_map};
use crate::host::Host;
use crate::item::{Hook, Item, plain};
use crate::role::Role;

impl Item {
    pub fn hooks(&self, host: Host) -> Vec<Hook> {
        self.get(&Role::Hooks).map(|value| hooks::read(host, value)).unwrap_or_default()
    }

    /// The YAML value by which a file of `host` states the role.
    pub fn stated(&self, host: Host, role: &Role) -> Option<Value> {
        match role {
            Role::Tools | Role::DeniedTools if host.rules_field().is_some() => {
                Some(rule_map::rules_for(host, &self.tools)).filter(|rules| !rules.is_empty()).map(Value::from)
            }
            Role::Tools | Role::DeniedTools => self.tools.entries(host, role).map(Value::from),
            Role::Hooks => self.get(role).map(|value| hooks::stated(host, value)),
            _ => plain::stated(host.field(role)?, self.get(role)),
        }
    }

    /// The keys and values of a file of `host` that states the item, with the defaults that it has to cancel.
    pub fn fields<'h>(&self, host: Host<'h>) -> Vec<(&'h str, Value)> {
        let with_default = host.schema.fields.iter().filter(|row| row.default.is_some() || row.holds_rules());
        let mut roles = self.roles();
        roles.extend(with_default.filter_map(|row| row.role.as_ref()));
        roles.into_iter().filter_map(|role| Some((host.field(role)?.key.as_str(), self.stated(host, role)?))).collect()
    }
}
