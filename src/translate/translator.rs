//! The two hosts of a translation, and the place to report its losses.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::host::{FileKind, Host, Weight};
use crate::role::Role;

/// The user's choice of models, from a source's name or family to the target's name.
pub(crate) type ModelMap = BTreeMap<String, String>;

pub(crate) struct Translator<'a> {
    pub from: Host<'a>,
    pub to: Host<'a>,
    /// These have a role and a subject, and get their spans from the source's reading.
    pub losses: Vec<Diagnostic>,
}

impl<'a> Translator<'a> {
    pub fn new(from: Host<'a>, to: Host<'a>) -> Self {
        Self { from, to, losses: Vec::new() }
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
            message += &format!(", which also grants {}", listed(&row.grants, "and"));
        }
        self.report(code, role, &row.key, message);
        None
    }
}
