//! An agent as a set of values, one for each role, in the words of one host.
//!
//! Each concern has a module that *reads* its value from a document, as the host would, and
//! *carries* it to another host through the shared vocabulary. A value holds only what has effect,
//! in its canonical spelling, so two agents behave alike when their values are equal.

pub(crate) mod description;
pub(crate) mod dialect;
mod grants;
pub(crate) mod hooks;
mod keys;
mod matcher;
pub(crate) mod mcp;
pub(crate) mod mode;
pub(crate) mod model;
pub(crate) mod name;
mod plain;
pub(crate) mod prompt;
mod reading;
mod respell;
pub(crate) mod servers;
pub(crate) mod tools;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

pub(crate) use self::grants::Grants;
pub(crate) use self::reading::{Reading, Site};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::list;
use crate::host::{Host, Role, Weight};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Agent {
    pub values: BTreeMap<Role, Value>,
}

impl Agent {
    pub fn get(&self, role: &Role) -> Option<&Value> {
        self.values.get(role)
    }

    pub fn text(&self, role: &Role) -> Option<&str> {
        self.get(role)?.as_str()
    }

    pub fn name(&self) -> Option<&str> {
        self.text(&Role::Name)
    }

    /// The allow list, or none for all tools.
    pub fn allowed(&self) -> Option<Vec<&str>> {
        self.get(&Role::Tools).map(|value| list::names(value).collect())
    }

    pub fn denied(&self) -> Vec<&str> {
        self.get(&Role::DeniedTools).into_iter().flat_map(list::names).collect()
    }

    /// Whether both are equal but for the order of their tool lists.
    pub fn behaves_like(&self, other: &Self) -> bool {
        let names = |value| list::names(value).collect::<BTreeSet<_>>();
        let is_same = |(role, value): (&Role, _)| match role {
            Role::Tools | Role::DeniedTools => other.get(role).map(names) == Some(names(value)),
            _ => other.get(role) == Some(value),
        };
        self.values.len() == other.values.len() && self.values.iter().all(is_same)
    }

    pub fn set(&mut self, role: Role, value: Option<Value>) {
        match value {
            Some(value) => self.values.insert(role, value),
            None => self.values.remove(&role),
        };
    }
}

/// The user's choice of models, from a source's name or family to the target's name.
pub(crate) type ModelMap = BTreeMap<String, String>;

/// The carrying of one agent from one host to another, and what is lost on the way.
pub(crate) struct Carrier<'a> {
    pub from: Host<'a>,
    pub to: Host<'a>,
    pub models: &'a ModelMap,
    /// These have a role and a subject, and get their spans from the source's [`Reading`].
    pub losses: Vec<Diagnostic>,
}

impl<'a> Carrier<'a> {
    pub fn new(from: Host<'a>, to: Host<'a>, models: &'a ModelMap) -> Self {
        Self { from, to, models, losses: Vec::new() }
    }

    pub fn carry(&mut self, agent: &Agent) -> Agent {
        let mut carried = tools::carry(self, agent);
        for (role, value) in &agent.values {
            let value = match role {
                Role::Tools | Role::DeniedTools => continue,
                Role::Hooks => hooks::carry(self, value, hooks::Scope::Agent),
                _ if self.to.field(role).is_none() => self.drop_field(role, value),
                Role::Name => name::carry(self, value),
                Role::Description => description::carry(self, value),
                Role::Model => model::carry(self, value),
                Role::Mode => mode::carry(self, value),
                Role::Servers => servers::carry(self, value, agent),
                Role::Plain(_) => plain::carry(self.to, role, value).or_else(|| self.drop_field(role, value)),
            };
            carried.set(role.clone(), value);
        }
        carried
    }

    fn report(&mut self, code: Code, role: &Role, subject: &str, message: String) {
        self.losses.push(Diagnostic { role: Some(role.clone()), ..Diagnostic::new(code, message).about(subject) });
    }

    fn drop_field(&mut self, role: &Role, value: &Value) -> Option<Value> {
        let row = self.from.field(role)?;
        let mut message = format!("{} has no counterpart for {}", self.to, ticked(&row.key));
        let code = match self.from.hosts.weight(role) {
            Some(Weight::Barrier) => {
                message += &format!(", so the agent would leave its {}", value.as_str().unwrap_or("bounds"));
                Code::Widened
            }
            Some(Weight::Limit) => Code::LimitLost,
            _ if *role == Role::Servers => Code::ServerDropped,
            _ => Code::FieldDropped,
        };
        if !row.grants.is_empty() {
            message += &format!(", which also grants {}", crate::diagnostic::listed(&row.grants, "and"));
        }
        self.report(code, role, &row.key, message);
        None
    }
}

/// The option that `word` is a slip for, if there is one.
pub(crate) fn likely<'o>(word: &str, options: impl IntoIterator<Item = &'o str>) -> Option<&'o str> {
    const LONGEST: usize = 40;
    let fold = |text: &str| {
        text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>()
    };
    let word = Some(word).filter(|word| word.len() <= LONGEST).map(fold)?;
    let slips = usize::from(word.len() > 3) + usize::from(word.len() > 11);
    let near = options.into_iter().filter(|option| option.len().abs_diff(word.len()) <= slips + 3);
    let scored = near.map(|option| (strsim::osa_distance(&word, &fold(option)), option));
    scored.filter(|&(distance, _)| distance <= slips).min_by_key(|&(distance, _)| distance).map(|(_, option)| option)
}
