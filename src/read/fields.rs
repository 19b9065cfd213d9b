//! Reading the values of all roles from one set of fields.

use serde_json::Value;

use super::field::{FieldReader, whole};
use super::findings::Findings;
use super::{description, hooks, mode, model, name, plain, rules, servers, tool_entries, tools};
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, Severity, ticked};
use crate::document::{Field, Fields, Node, lookup};
use crate::encoding;
use crate::encoding::hooks::HookScope;
use crate::host::Host;
use crate::host::schema::FieldRow;
use crate::item::plain::meaning;
use crate::item::{Hook, Item};
use crate::role::Role;

pub(super) struct Values<'a> {
    pub item: Item,
    pub findings: Findings,
    /// The row of the field that gives each role its value.
    pub sources: HashMap<Role, &'a FieldRow>,
    pub host: Host<'a>,
}

/// What `host` makes of these fields.
pub(crate) fn item_of(host: Host, fields: &Value) -> Item {
    Node::from(fields).fields().map(|fields| Values::read(host, fields).item).unwrap_or_default()
}

/// The hooks that `host` runs of those in a settings file or a manifest, and what is wrong with the others.
pub(crate) fn hooks_of_session(host: Host, events: &Value) -> (Vec<Hook>, Vec<Diagnostic>) {
    // A host may have hooks in its settings, and none in its agents.
    let row = &FieldRow { key: "hooks".to_owned(), ..FieldRow::default() };
    let mut findings = Findings::default();
    let value =
        hooks::read(&mut FieldReader { host, row, findings: &mut findings }, &Node::from(events), HookScope::Session);
    (encoding::hooks::read(host, &value.unwrap_or_default()), findings.diagnostics)
}

/// Whether the host would accept the value of `field` under `key`.
pub(super) fn takes(host: Host, key: &str, field: &Field) -> bool {
    !Values::read(host, &Fields::from_iter([(key.to_owned(), field.clone())])).findings.faulty_keys.contains(key)
}

impl<'a> Values<'a> {
    pub fn read(host: Host<'a>, fields: &Fields) -> Self {
        let mut values =
            Self { host, item: Item::default(), findings: Findings::default(), sources: HashMap::default() };
        for row in host.schema.fields.iter().filter(|row| !row.holds_rules()) {
            let Some(role) = &row.role else { continue };
            if let Some(field) = lookup(fields, &row.key) {
                let alone = values.read_one(role, row, field);
                values.accept(role, row, field, alone);
            } else if let Some(default) = &row.default {
                values.item.set(role.clone(), meaning(row, default.clone()));
            }
        }
        values.read_rules(fields);
        tool_entries::check(host, fields, &values.item, &mut values.findings);
        values.check_required();
        values.check_exclusions(fields);
        values
    }

    /// What the host's defaults alone come to.
    pub fn of_no_fields(host: Host<'a>) -> Item {
        Self::read(host, &Fields::default()).item
    }

    fn read_rules(&mut self, fields: &Fields) {
        if self.host.rules_field().is_some() {
            self.item.tools = rules::read(self.host, fields, &mut self.findings);
            let source = rules::stated(self.host, fields).next().map(|(row, _)| row);
            self.sources.extend(source.into_iter().flat_map(|row| [(Role::Tools, row), (Role::DeniedTools, row)]));
        }
    }

    /// An item that has only what `field` says.
    fn read_one(&mut self, role: &Role, row: &'a FieldRow, field: &Field) -> Item {
        let (reader, node) = (&mut FieldReader { host: self.host, row, findings: &mut self.findings }, &field.node);
        let value = match role {
            Role::Tools | Role::DeniedTools => {
                return Item::from(tools::read(reader, role, field));
            }
            _ if node.is_null() && self.host.schema.syntax.strict => {
                reader.reject(node, "a value, in quotes if that starts with `#`", None)
            }
            _ if node.is_null() => None,
            Role::Name => name::read(reader, node),
            Role::Description => description::read(reader, node),
            Role::Model => model::read(reader, node),
            Role::Mode => mode::read(reader, node),
            Role::Servers => servers::read(reader, node),
            Role::Hooks => hooks::read(reader, node, HookScope::of(self.host.schema.kind)),
            Role::Plain(_) => plain::read(reader, node),
        };
        Item { values: value.map(|value| (role.clone(), value)).into_iter().collect(), ..Item::default() }
    }

    /// Takes a field's value, unless an earlier row has given its role one.
    fn accept(&mut self, role: &Role, row: &'a FieldRow, field: &Field, mut alone: Item) {
        // A value that is as good as none still wins over a later key.
        let is_neutral = !row.neutral.is_empty() && !self.findings.faulty_keys.contains(&row.key);
        if !alone.has(role) && !is_neutral {
            return;
        }
        if let Some(finding) = self.about_second_key(role, row, &alone) {
            let finding = finding.at(whole(field)).in_field(&row.key).about(&row.key);
            if row.retired {
                let message = format!("{} skips this file, because {}", self.host, finding.message);
                self.findings.note_skip(Diagnostic {
                    code: Code::HostSkips,
                    severity: Severity::Error,
                    message,
                    ..finding
                });
            } else {
                self.findings.note(finding);
            }
        }
        if !self.sources.contains_key(role) {
            self.sources.insert(role.clone(), row);
            match alone.values.remove(role) {
                Some(value) => self.item.set(role.clone(), Some(value)),
                None => self.item.copy_role(role, &alone),
            }
        }
    }

    /// A finding if the key is deprecated, or loses to another.
    fn about_second_key(&self, role: &Role, row: &FieldRow, alone: &Item) -> Option<Diagnostic> {
        let winner = self.sources.get(role).map(|winner| ticked(&winner.key));
        let deprecated = |rest: String, edit| {
            let message = format!("{} is deprecated{rest}", ticked(&row.key));
            Some(Diagnostic::new(Code::Deprecated, message).with_fix(Safety::Safe, edit))
        };
        match winner {
            Some(winner) if row.deprecated => {
                deprecated(format!(", and {winner} overrides it"), Edit::Remove { path: row.key.clone() })
            }
            Some(winner) if !self.item.agrees_on(role, alone) => Some(Diagnostic::new(
                Code::Overruled,
                format!("{} disagrees with {winner}, which wins", ticked(&row.key)),
            )),
            None if row.deprecated => {
                let (old, key) = (row.key.clone(), self.host.field(role)?.key.clone());
                let rest = format!("; use {}", ticked(&key));
                match alone.stated(self.host, role) {
                    _ if row.spellings.is_empty() => deprecated(rest, Edit::Lift { path: old, key }),
                    Some(value) => deprecated(rest, Edit::Supersede { old, key, value }),
                    None => deprecated(", and changes nothing here".to_owned(), Edit::Remove { path: old }),
                }
            }
            _ => None,
        }
    }

    fn check_required(&mut self) {
        let host = self.host;
        let missing = [Role::Name, Role::Description].into_iter().filter(|role| !self.item.has(role));
        for row in missing.filter_map(|role| host.field(&role)).filter(|row| row.is_required()) {
            if !self.findings.faulty_keys.contains(&row.key) {
                let message = format!("{host} skips this file, because it has no {}", ticked(&row.key));
                self.findings.note_skip(Diagnostic::new(Code::HostSkips, message).in_field(&row.key));
            }
        }
    }

    fn check_exclusions(&mut self, fields: &Fields) {
        let host = self.host;
        let excluding = host.schema.fields.iter().filter(|row| !row.excludes.is_empty());
        for row in excluding.filter(|row| row.role.as_ref().is_some_and(|role| self.item.has(role))) {
            let clash = row.excludes.iter().find_map(|role| self.sources.get(role));
            if let Some((other, field)) = clash.zip(lookup(fields, &row.key)) {
                let message = format!(
                    "{host} cannot start an agent that has both {} and {}",
                    ticked(&row.key),
                    ticked(&other.key)
                );
                self.findings.note_start_failure(
                    Diagnostic::new(Code::DispatchFails, message).at(whole(field)).in_field(&row.key),
                );
            }
        }
    }
}
