//! The one reading of a file that `convert`, `check`, `upgrade` and `show` share.
//!
//! A file has two meanings: what its text plainly says, and what its host makes of it. They differ
//! when the host repairs, misparses or skips the file. Both are kept.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value;

use super::{Agent, Grants, description, hooks, keys, mode, model, name, plain, prompt, servers, tools};
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, listed, ticked};
use crate::document::edit::Splice;
use crate::document::{ChunkKind, Document, Field, Fields, Kind, Node, Soundness, emit, lookup, top_key};
use crate::host::loader::{self, Cause, CauseKind, Loaded};
use crate::host::schema::{FieldRow, Invalid};
use crate::host::{Host, Role, Weight};

pub(crate) struct Reading<'a> {
    pub host: Host<'a>,
    pub document: Document<'a>,
    /// What the text says, but granting no more than the host does.
    pub agent: Agent,
    /// What the host reads, where that is something else.
    misread: Option<Agent>,
    pub findings: Vec<Diagnostic>,
    /// The row of the field that gives each role its value.
    pub sources: HashMap<Role, &'a FieldRow>,
}

impl<'a> Reading<'a> {
    pub fn new(host: Host<'a>, text: &'a str) -> Result<Self, Diagnostic> {
        let document = host.hosts.parse(text)?;
        let mut reader = Reader::new(host, &document.fields);
        reader.read_all();
        let Reader { agent, mut findings, sources, .. } = reader;
        findings.extend(keys::check(host, &document, &agent));
        findings.extend(description::check(host, &document));
        findings.extend(prompt::check(host, &document));
        let mut reading = Self { host, document, agent, misread: None, findings, sources };
        match loader::load(host, &reading.document) {
            Loaded::AsWritten => {}
            Loaded::Otherwise { fields, cause } => reading.reconcile(&fields, cause),
            Loaded::Skipped(cause) => reading.note_skip(cause),
        }
        Ok(reading)
    }

    /// The agent that the host loads.
    pub fn actual(&self) -> Option<&Agent> {
        self.why_skipped().is_none().then(|| self.misread.as_ref().unwrap_or(&self.agent))
    }

    /// Whether the frontmatter is that of some other kind of file.
    pub fn is_no_agent(&self) -> bool {
        let keys = [Role::Name, Role::Description].into_iter().filter_map(|role| self.host.field(&role));
        keys.into_iter().all(|row| !self.document.fields.contains_key(&row.key))
    }

    /// Makes the file valid YAML between plain fences, with the description that the host had.
    pub fn tidy(&self) -> Vec<Splice> {
        let mut splices = self.document.tidy();
        let row = self.sources.get(&Role::Description);
        let found = row.and_then(|row| {
            Some((&row.key, self.document.entry(&row.key)?, self.document.fields.get(&row.key)?.node.as_str()?))
        });
        if let Some(((key, chunk, stated), text)) = found.zip(self.agent.text(&Role::Description))
            && description::as_read_by(self.host, stated) != text
        {
            splices.retain(|splice| splice.range != chunk.span);
            splices.push(self.document.splice(chunk.span.clone(), &emit::entry(key, &text.into())));
        }
        splices
    }

    pub fn why_skipped(&self) -> Option<&Diagnostic> {
        self.findings.iter().find(|finding| finding.code == Code::HostSkips)
    }

    /// Gives diagnostics that know only their role and subject a field and a span.
    pub fn locate(&self, diagnostics: &mut [Diagnostic]) {
        let mut tool_spans: HashMap<&Role, HashMap<&str, Range<usize>>> = HashMap::default();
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

    fn note_skip(&mut self, cause: Cause) {
        let (host, reason) = (self.host, cause.reason);
        let effect = if host.table.syntax.never_skips { "ignores this frontmatter" } else { "skips this file" };
        let skip = Diagnostic::new(Code::HostSkips, format!("{host} {effect}, because {reason}")).at(cause.span);
        let unclear = self.unclear_tool_list();
        let is_mendable = cause.kind != CauseKind::Size && unclear.is_none();
        self.findings.insert(0, skip.with_fix(Safety::Unsafe, is_mendable.then_some(Edit::Tidy)));
        self.findings.extend(unclear);
    }

    /// With no host's reading to hold against, a guess at a tool list has to be beyond doubt.
    fn unclear_tool_list(&self) -> Option<Diagnostic> {
        let document = &self.document;
        let is_list = |key: &str| self.host.roles_of(key).any(|role| matches!(role, Role::Tools | Role::DeniedTools));
        let is_muddled = |key: &str| {
            let text = document.fields.get(key).and_then(|field| field.node.as_str()).unwrap_or_default();
            document.soundness(key) == Soundness::Guessed
                && (text.contains(['"', '\'', '[', '\n', '#']) || text.starts_with('-'))
        };
        let mut last_key = None;
        let chunk = document.chunks.iter().find(|chunk| {
            last_key = chunk.key().or(last_key);
            // A list that slipped into the text before it, or lost the space after its colon.
            let hides_list = || {
                document
                    .source(chunk)
                    .lines()
                    .any(|line| line.trim_start().split_once(':').is_some_and(|(key, _)| is_list(key)))
            };
            match &chunk.kind {
                ChunkKind::Entry(key) if is_list(key) => is_muddled(key),
                ChunkKind::Entry(key) => document.soundness(key) == Soundness::Guessed && hides_list(),
                ChunkKind::Stray => last_key.is_some_and(is_list) || hides_list(),
                ChunkKind::Trivia => false,
            }
        })?;
        let message = "the tool list cannot be read with certainty; write it as valid YAML";
        Some(Diagnostic::new(Code::UnclearTools, message).at(chunk.span.start..chunk.span.start))
    }

    /// Sets what the host reads against what the text says.
    fn reconcile(&mut self, fields: &Fields, cause: Cause) {
        let host = self.host;
        let mut reader = Reader::new(host, fields);
        reader.read_all();
        if self.why_skipped().is_none() && reader.findings.iter().any(|finding| finding.code == Code::HostSkips) {
            return self.note_skip(cause);
        }
        let (actual, said) = (reader.agent, self.agent.clone());
        let roles: BTreeSet<_> = actual.values.keys().chain(said.values.keys()).collect();
        let mut differing = Vec::new();
        for role in roles.into_iter().filter(|role| actual.get(role) != said.get(role)) {
            let row = self.sources.get(role).copied().or_else(|| host.field(role));
            let is_guessed = row.is_some_and(|row| self.document.soundness(top_key(&row.key)) == Soundness::Guessed);
            let value = settle(host, role, &said, &actual, is_guessed);
            if let Some(row) =
                row.filter(|_| value != actual.get(role).cloned() || (!is_guessed && *role != Role::Description))
            {
                differing.push(row);
            }
            self.agent.set(role.clone(), value);
        }
        let fails_to_start = reader.findings.into_iter().find(|finding| finding.code == Code::DispatchFails);
        if let Some(failure) =
            fails_to_start.filter(|_| self.findings.iter().all(|finding| finding.code != Code::DispatchFails))
        {
            self.findings.push(Diagnostic { fix: None, ..failure.at(cause.span.clone()) });
        }
        let finding = if differing.is_empty() && cause.kind == CauseKind::Yaml {
            Diagnostic::new(Code::InvalidYaml, format!("{} has to repair this file, because {}", host, cause.reason))
                .with_fix(Safety::Safe, Edit::Tidy)
        } else {
            let is_void = !Grants::of(host, &actual).is_within(&Grants::of(host, &self.agent))
                || (actual.get(&Role::Hooks).is_none() && said.get(&Role::Hooks).is_some());
            let what = if differing.is_empty() {
                "this file".to_owned()
            } else {
                listed(differing.iter().map(|row| ticked(&row.key)), "and")
            };
            let message = format!("{host} misreads {what}, because {}", cause.reason);
            Diagnostic::new(if is_void { Code::VoidRestriction } else { Code::Misread }, message)
                .with_fix(Safety::Unsafe, Edit::Tidy)
        };
        self.findings.insert(0, finding.at(cause.span));
        self.misread = Some(actual).filter(|actual| *actual != self.agent);
    }
}

/// The value of a role on which the text and the host disagree.
fn settle(host: Host, role: &Role, said: &Agent, actual: &Agent, is_guessed: bool) -> Option<Value> {
    let (said_value, actual_value) = (said.get(role), actual.get(role));
    match role {
        Role::Tools | Role::DeniedTools => return tools::stricter(role, said_value, actual_value),
        Role::Mode => mode::stricter(host, said_value, actual_value),
        // A repair keeps the ` #` and what follows it, where YAML would see a comment.
        Role::Description
            if actual.text(role).zip(said.text(role)).is_some_and(|(actual, said)| actual.starts_with(said)) =>
        {
            actual_value
        }
        Role::Description
            if is_guessed
                && host.table.syntax.description_escapes
                && actual.text(role).map(str::len) >= said.text(role).map(str::len) =>
        {
            actual_value
        }
        Role::Hooks => said_value,
        _ if host.hosts.weight(role) == Some(Weight::Power) => actual_value,
        _ => said_value,
    }
    .cloned()
}

/// Whether the host would accept the value of `field` under `key`.
pub(super) fn takes(host: Host, key: &str, field: &Field) -> bool {
    let fields = Fields::from_iter([(key.to_owned(), field.clone())]);
    let mut reader = Reader::new(host, &fields);
    reader.read_all();
    let objects = |finding: &Diagnostic| {
        matches!(finding.code, Code::HostSkips | Code::IgnoredValue | Code::UnservedModel | Code::DispatchFails)
    };
    !reader.findings.iter().any(|finding| objects(finding) && finding.field.as_deref() == Some(key))
}

/// The span to point at for a field: its key, and its value if that is a scalar.
pub(super) fn whole(field: &Field) -> Range<usize> {
    let end = if field.node.span.is_empty() { 0 } else { field.node.span.end };
    field.key_span.start..field.key_span.end.max(end)
}

/// Reads the values of all roles from one set of fields.
pub(super) struct Reader<'a, 'f> {
    pub host: Host<'a>,
    fields: &'f Fields,
    agent: Agent,
    findings: Vec<Diagnostic>,
    sources: HashMap<Role, &'a FieldRow>,
}

/// One field under reading, and the place to report on it.
pub(crate) struct Site<'a, 'r> {
    pub host: Host<'a>,
    pub row: &'a FieldRow,
    pub findings: &'r mut Vec<Diagnostic>,
}

impl<'a, 'f> Reader<'a, 'f> {
    fn new(host: Host<'a>, fields: &'f Fields) -> Self {
        Self { host, fields, agent: Agent::default(), findings: Vec::new(), sources: HashMap::default() }
    }

    fn read_all(&mut self) {
        let host = self.host;
        for row in &host.table.fields {
            let Some((role, field)) = row.role.as_ref().and_then(|role| Some((role, lookup(self.fields, &row.key)?)))
            else {
                continue;
            };
            let (site, node) = (&mut Site { host, row, findings: &mut self.findings }, &field.node);
            let value = match role {
                Role::Tools | Role::DeniedTools => tools::read(site, field),
                _ if node.is_null() => None,
                Role::Name => name::read(site, node),
                Role::Description => description::read(site, node),
                Role::Model => model::read(site, node),
                Role::Mode => mode::read(site, node),
                Role::Servers => servers::read(site, node),
                Role::Hooks => hooks::read(site, node, hooks::Scope::Agent),
                Role::Plain(_) => plain::read(site, node),
            };
            if let Some(value) = value {
                self.accept(role, row, field, value);
            }
        }
        self.findings.extend(tools::check(host, self.fields, &self.agent));
        self.check_whole();
    }

    /// Takes a value, unless an earlier row has given its role one.
    fn accept(&mut self, role: &Role, row: &'a FieldRow, field: &Field, value: Value) {
        if !row.deprecated && !self.sources.contains_key(role) {
            return self.take(role, row, value);
        }
        let (key, path) = (ticked(&row.key), row.key.clone());
        let winner = self.sources.get(role).map(|winner| ticked(&winner.key));
        let finding = match (&winner, self.host.field(role)) {
            (Some(winner), _) if row.deprecated => Some(
                Diagnostic::new(Code::Deprecated, format!("{key} is deprecated, and {winner} overrides it"))
                    .with_fix(Safety::Safe, Edit::Remove { path }),
            ),
            (Some(winner), _) if self.agent.get(role) != Some(&value) => {
                Some(Diagnostic::new(Code::Overruled, format!("{key} disagrees with {winner}, which wins")))
            }
            (None, Some(current)) if row.deprecated => Some(
                Diagnostic::new(Code::Deprecated, format!("{key} is deprecated; use {}", ticked(&current.key)))
                    .with_fix(Safety::Safe, Edit::Lift { path, key: current.key.clone() }),
            ),
            _ => None,
        };
        self.findings.extend(finding.map(|finding| finding.at(whole(field)).in_field(&row.key).about(&row.key)));
        if winner.is_none() {
            self.take(role, row, value);
        }
    }

    fn take(&mut self, role: &Role, row: &'a FieldRow, value: Value) {
        self.sources.insert(role.clone(), row);
        self.agent.values.insert(role.clone(), value);
    }

    fn check_whole(&mut self) {
        let host = self.host;
        for row in [Role::Name, Role::Description]
            .iter()
            .filter(|role| self.agent.get(role).is_none())
            .filter_map(|role| host.field(role))
        {
            if self
                .findings
                .iter()
                .all(|finding| finding.code != Code::HostSkips || finding.field.as_ref() != Some(&row.key))
            {
                let message = format!("{host} skips this file, because it has no {}", ticked(&row.key));
                self.findings.push(Diagnostic::new(Code::HostSkips, message).in_field(&row.key));
            }
        }
        for row in host.table.fields.iter().filter(|row| {
            !row.excludes.is_empty() && row.role.as_ref().is_some_and(|role| self.agent.get(role).is_some())
        }) {
            let clash = row.excludes.iter().find_map(|role| self.sources.get(role));
            if let Some((other, field)) = clash.zip(lookup(self.fields, &row.key)) {
                let message = format!(
                    "{host} cannot start an agent that has both {} and {}",
                    ticked(&row.key),
                    ticked(&other.key)
                );
                self.findings.push(Diagnostic::new(Code::DispatchFails, message).at(whole(field)).in_field(&row.key));
            }
        }
    }
}

impl Site<'_, '_> {
    pub fn report(&mut self, finding: Diagnostic) {
        self.findings.push(finding.in_field(&self.row.key));
    }

    /// A fix that gives this field another value.
    pub fn set(&self, value: impl Into<Value>) -> Edit {
        Edit::Set { path: self.row.key.clone(), value: value.into() }
    }

    /// Reports a value that the host does not accept, with what it takes and what was likely meant.
    ///
    /// A file that is skipped over the value is read by its evident meaning, so that is returned.
    pub fn reject(&mut self, node: &Node, expected: &str, meant: Option<Value>) -> Option<Value> {
        let (host, key) = (self.host, &self.row.key);
        let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let stated = ticked(match (&node.kind, &meant) {
            // Then the quotes are the fault.
            (Kind::Scalar(value), Some(meant)) if spell(value) == spell(meant) => format!("{key}: {value}"),
            (Kind::Scalar(value), _) => format!("{key}: {}", spell(value)),
            _ => key.clone(),
        });
        let hint = meant.as_ref().map_or(String::new(), |meant| format!("; did you mean {}?", ticked(spell(meant))));
        let is_required = matches!(self.row.role, Some(Role::Name | Role::Description));
        let skips = self.row.invalid == Invalid::Skip;
        let finding = if is_required || skips {
            Diagnostic::new(Code::HostSkips, format!("{host} skips this file over {stated}: it takes {expected}{hint}"))
        } else {
            Diagnostic::new(Code::IgnoredValue, format!("{host} ignores {stated}: it takes {expected}{hint}"))
        };
        let fix = meant.clone().map(|meant| self.set(meant));
        self.report(finding.at(node.span.clone()).about(key).with_fix(Safety::Unsafe, fix));
        meant.filter(|_| skips && !is_required)
    }
}
