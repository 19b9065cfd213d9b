//! The two hosts of a translation, and the place to report its losses.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::renames::Renames;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::host::{FileKind, Host, Weight};
use crate::item::{Grants, Item, plain};
use crate::role::Role;

/// What the user has chosen for a translation, beyond what the tables say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    /// From a source's model or family to the target's model.
    pub models: BTreeMap<String, String>,
    /// Hook commands stay as they are, without the adapter.
    pub plain_hooks: bool,
    pub allow_widening: bool,
    /// A tool with a scope is withheld, as it is where the adapter cannot hold it to that.
    pub withholds_scopes: bool,
    /// The prompt gets what preloaded skills and memory would add, so those fields are not lost.
    pub adds_to_prompt: bool,
    /// The target's settings get the hook that gives effect to what an agent's file has in comments.
    pub has_agent_line: bool,
    /// The target's settings ask about the calls that no rule names, so an agent need not.
    pub settings_ask: bool,
    /// The providers of models that the target is known to have. Without this, it may have any.
    pub providers: Option<HashSet<String>>,
    /// Abilities that the item is known to have had, so that a tool for one of them is no gain.
    pub held_abilities: HashSet<String>,
    /// The servers that it is known to have named.
    pub held_servers: HashSet<String>,
    /// Of the other items that are converted along with it.
    pub renames: Arc<Renames>,
}

impl Choices {
    /// The same for translating back towards `original`, an item of `host`.
    pub fn towards(&self, host: Host, original: &Item) -> Self {
        let held_abilities = Grants::of(host, original).abilities().into_iter().map(str::to_owned).collect();
        let named = original.tools.allowed.iter().flatten().chain(&original.tools.denied);
        let held_servers = named.filter_map(|selector| Some(selector.mcp()?.server()?.to_owned())).collect();
        Self { held_abilities, held_servers, ..self.clone() }
    }

    /// What the tables alone would do, with hooks in the same style.
    pub fn without_models(&self) -> Self {
        Self { models: BTreeMap::new(), providers: None, ..self.clone() }
    }
}

pub(crate) struct Translator<'a> {
    pub from: Host<'a>,
    pub to: Host<'a>,
    pub choices: &'a Choices,
    /// These have a role and a subject, and get their spans from the source's reading.
    pub losses: Vec<Diagnostic>,
}

impl<'a> Translator<'a> {
    pub fn new(from: Host<'a>, to: Host<'a>, choices: &'a Choices) -> Self {
        Self { from, to, choices, losses: Vec::new() }
    }

    pub(super) fn report(&mut self, code: Code, role: &Role, subject: &str, message: String) {
        // Commands and skills have one code for all that only works differently.
        let is_lesser = matches!(code, Code::FieldDropped | Code::HookDropped | Code::ModelReplaced);
        let code = if is_lesser && self.to.schema.kind != FileKind::Agent { Code::PartChanged } else { code };
        self.losses.push(Diagnostic::new(code, message).for_role(role).about(subject));
    }

    pub(super) fn drop_field(&mut self, role: &Role, value: &Value) -> Option<Value> {
        let row = self.from.field(role)?;
        let mut message = format!("{} has no counterpart for {}", self.to, ticked(&row.key));
        if let Some(default) =
            row.default.as_ref().filter(|&default| plain::stated(row, Some(value)).as_ref() == Some(default))
        {
            message += &format!(", which is {default} in {} unless the file says otherwise", self.from);
        }
        let code = match self.from.hosts.weight(role) {
            Some(Weight::Barrier) => {
                message += &value.as_str().map_or_else(
                    || ", so the agent would run".to_owned(),
                    |bounds| format!(", so the agent would leave its {bounds}"),
                );
                Code::Widened
            }
            Some(Weight::Limit) => Code::LimitLost,
            _ if *role == Role::Servers => Code::ServerDropped,
            _ => Code::FieldDropped,
        };
        if !row.grants.is_empty() {
            message += &format!(", which also grants {}", listed(&row.grants, "and"));
        }
        self.report(code, role, &row.key, message);
        None
    }
}
