//! A file with its two meanings: what its text plainly says, and what its host makes of it.
//!
//! They differ when the host repairs, misparses or skips the file. Both are kept.

use std::ops::Range;

use super::field::whole;
use super::fields::Values;
use super::findings::Findings;
use super::loader::{Cause, CauseKind, Loaded};
use super::misreading::Misreading;
use super::{description, keys, loader, misreading, prompt, tools};
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::edit::Splice;
use crate::document::{Document, Kind, Node, emit, lookup};
use crate::host::schema::{FieldRow, Type};
use crate::host::{Host, Weight};
use crate::item::Item;
use crate::item::prompt::description_as_read;
use crate::role::Role;

pub(crate) struct Reading<'a> {
    pub host: Host<'a>,
    pub document: Document<'a>,
    /// What the text says, but granting no more than the host does.
    pub item: Item,
    /// What the host reads, where that is something else.
    misread: Option<Item>,
    pub findings: Findings,
    /// The row of the field that gives each role its value.
    pub sources: HashMap<Role, &'a FieldRow>,
}

impl<'a> Reading<'a> {
    pub fn new(host: Host<'a>, text: &'a str) -> Result<Self, Diagnostic> {
        refuse_code(host, text)?;
        let document = host.parse(text)?;
        let mut said = Values::read(host, &document.fields);
        refuse_stand_in(&said)?;
        keys::check(host, &document, &said.item, &mut said.findings);
        description::check(host, &document, &mut said.findings);
        prompt::check(host, &document, &mut said.findings);
        let mut misread = Self::as_loaded(host, &document, &mut said).filter(|actual| *actual != said.item);
        for (role, row) in said.sources.iter().filter(|(_, row)| row.r#type == Type::Hint) {
            if let Some(text) = document.as_typed(&row.key) {
                misread.iter_mut().chain([&mut said.item]).for_each(|item| item.set(role.clone(), Some(text.into())));
            }
        }
        let Values { item, findings, sources, .. } = said;
        Ok(Self { host, document, item, misread, findings, sources })
    }

    /// What the host's own loader gets, if it does not simply read the file.
    fn as_loaded(host: Host, document: &Document, said: &mut Values) -> Option<Item> {
        let cause = match loader::load(host, document) {
            Loaded::AsWritten => return None,
            Loaded::Otherwise { fields, cause } => {
                let actual = Values::read(host, &fields);
                if said.findings.skip.is_some() || actual.findings.skip.is_none() {
                    return Some(Misreading { host, document, cause, actual }.reconcile(said));
                }
                // The host has got fields, so it does not go on without them.
                if host.schema.syntax.strict { Cause { kind: CauseKind::FailedRepair, ..cause } } else { cause }
            }
            Loaded::Skipped(cause) => cause,
        };
        misreading::note_unloaded(host, document, cause, said);
        Some(Values::of_no_fields(host))
    }

    /// The item that the host loads.
    pub fn actual(&self) -> Option<&Item> {
        self.findings.skip.is_none().then(|| self.misread.as_ref().unwrap_or(&self.item))
    }

    /// Whether the frontmatter is that of some other kind of file: it has neither a name nor a
    /// description, and the host needs one.
    pub fn is_other_kind(&self) -> bool {
        let rows = || [Role::Name, Role::Description].into_iter().filter_map(|role| self.host.field(&role));
        rows().any(FieldRow::is_required) && rows().all(|row| !self.document.fields.contains_key(&row.key))
    }

    /// Whether the host skips the file, and its name is a blank to fill in, such as `[agent-name]`.
    pub fn is_template(&self) -> bool {
        let is_blank = |name: &Node| {
            name.as_str().is_none_or(|name| name.starts_with(['[', '<', '{', '$']) && name.ends_with([']', '>', '}']))
        };
        let name = || self.document.fields.get(&self.host.field(&Role::Name)?.key).map(|field| &field.node);
        let is_other_scalar = |name: &Node| matches!(&name.kind, Kind::Scalar(value) if !value.is_string());
        self.findings.skip.is_some() && name().is_some_and(|name| !is_other_scalar(name) && is_blank(name))
    }

    /// Makes the file valid YAML between plain fences, with the description that the host had.
    pub fn tidy(&self) -> Vec<Splice> {
        let mut splices = self.document.tidy();
        let row = self.sources.get(&Role::Description);
        let found = row.and_then(|row| {
            Some((&row.key, self.document.entry(&row.key)?, self.document.fields.get(&row.key)?.node.as_str()?))
        });
        if let Some(((key, chunk, stated), text)) = found.zip(self.item.text(&Role::Description))
            && description_as_read(self.host, stated) != text
        {
            splices.retain(|splice| splice.range != chunk.span);
            splices.push(self.document.splice(chunk.span.clone(), &emit::entry(key, &text.into())));
        }
        splices
    }

    /// Gives diagnostics that know only their role and subject a field and a span.
    pub fn locate(&self, diagnostics: &mut [Diagnostic]) {
        let mut tool_spans: HashMap<&Role, HashMap<String, Range<usize>>> = HashMap::default();
        for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.span.is_none()) {
            let Some((role, row)) = diagnostic.role.as_ref().and_then(|role| self.sources.get_key_value(role)) else {
                continue;
            };
            let Some(field) = lookup(&self.document.fields, &row.key) else { continue };
            let spans = tool_spans.entry(role).or_insert_with(|| match role {
                Role::Tools | Role::DeniedTools => tools::spans(self.host, &field.node),
                _ => HashMap::default(),
            });
            let item = diagnostic.subject.as_deref().and_then(|subject| spans.get(subject));
            diagnostic.span = Some(item.cloned().unwrap_or_else(|| whole(field)));
            diagnostic.field = Some(row.key.clone());
        }
    }
}

/// Only running such a frontmatter would tell what it says.
fn refuse_code(host: Host, text: &str) -> Result<(), Diagnostic> {
    let first_line = text.trim_start_matches('\u{feff}').split(['\n', '\r']).next().unwrap_or_default();
    let language = first_line.strip_prefix("---").unwrap_or_default().trim();
    if !host.schema.syntax.runs_code || !language.starts_with(char::is_alphabetic) || matches!(language, "yaml" | "yml")
    {
        return Ok(());
    }
    let message = format!("the frontmatter is {}, which {host} runs and agentconv never does", ticked(language));
    Err(Diagnostic::new(Code::NotPortable, message))
}

/// A file may only point to an agent that runs elsewhere.
fn refuse_stand_in(said: &Values) -> Result<(), Diagnostic> {
    let is_essence = |role: &&Role| said.host.hosts.weight(role) == Some(Weight::Essence);
    let Some(row) = said.item.values.keys().find(is_essence).and_then(|role| said.sources.get(role)) else {
        return Ok(());
    };
    let message = format!("{} makes this a remote agent, whose prompt and tools are not in the file", ticked(&row.key));
    Err(Diagnostic::new(Code::NotPortable, message).in_field(&row.key))
}
