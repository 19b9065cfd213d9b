//! A file that its host skips, repairs or misreads: what the text says, set against what the host does.

use super::fields::Values;

use super::loader::{Cause, CauseKind};
use crate::diagnostic::{Code, Diagnostic, Edit, Safety, listed, ticked};
use crate::document::{ChunkKind, Document, Soundness, top_key};
use crate::encoding::rule_map;
use crate::host::{FileKind, Host, Weight};
use crate::item::{Grants, Item, mode};
use crate::role::Role;

/// Notes that the host's loader gets no fields out of the file.
pub(super) fn note_unloaded(host: Host, document: &Document, cause: Cause, said: &mut Values) {
    let is_ignored =
        host.schema.syntax.optional_frontmatter && matches!(cause.kind, CauseKind::Fences | CauseKind::Yaml);
    let mut unclear = unclear_tool_list(host, document);
    let fix = (cause.kind != CauseKind::Size && unclear.is_none()).then_some(Edit::Tidy);
    let runs_without_fields = is_ignored && host.schema.kind == FileKind::Agent;
    if runs_without_fields {
        // It runs as it is, so there is no other meaning to guess at. Only the description is worth saving.
        let description = said.item.values.remove_entry(&Role::Description);
        (said.item, said.findings, unclear) = (Values::of_no_fields(host), Default::default(), None);
        said.item.values.extend(description);
    }
    let findings = &mut said.findings;
    let (code, effect, fact) = if runs_without_fields {
        (Code::Misread, "ignores this frontmatter and gives the agent all tools", &mut findings.misreading)
    } else if is_ignored {
        (Code::Misread, "ignores this frontmatter", &mut findings.misreading)
    } else {
        (Code::HostSkips, "skips this file", &mut findings.skip)
    };
    let message = format!("{host} {effect}, because {}", cause.reason);
    let finding = Diagnostic::new(code, message).at(cause.span).about("frontmatter").with_fix(Safety::Unsafe, fix);
    *fact = Some(finding.clone());
    findings.diagnostics.insert(0, finding);
    findings.diagnostics.extend(unclear);
}

/// With no host's reading to hold against, a guess at a tool list has to be beyond doubt.
fn unclear_tool_list(host: Host, document: &Document) -> Option<Diagnostic> {
    let is_list = |key: &str| host.roles_of(key).any(Role::is_tool_list);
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

/// A file from which the host gets other fields than a plain reading does.
pub(super) struct Misreading<'m> {
    pub host: Host<'m>,
    pub document: &'m Document<'m>,
    pub cause: Cause,
    /// What the host gets.
    pub actual: Values<'m>,
}

impl Misreading<'_> {
    /// Makes `said` grant no more than the host does, and notes the difference. Returns what the host gets.
    pub fn reconcile(self, said: &mut Values) -> Item {
        let (reconciled, misread_keys) = self.reconciled(said);
        let finding = self.finding(&said.item, &reconciled, &misread_keys).at(self.cause.span.clone());
        if let Some(failure) = self.actual.findings.start_failure.filter(|_| said.findings.start_failure.is_none()) {
            said.findings.note_start_failure(Diagnostic { fix: None, ..failure.at(self.cause.span) });
        }
        said.findings.diagnostics.insert(0, finding.clone());
        said.findings.misreading = Some(finding);
        said.item = reconciled;
        self.actual.item
    }

    /// The item to go by, and the keys on which the host and the text disagree in a way that matters.
    fn reconciled(&self, said: &Values) -> (Item, Vec<String>) {
        let actual = &self.actual.item;
        let mut reconciled =
            Item { tools: rule_map::settled(self.host, said.item.tools.stricter(&actual.tools)), ..said.item.clone() };
        let mut keys = Vec::new();
        for role in said.item.differing_roles(actual) {
            let row = said.sources.get(&role).copied().or_else(|| self.host.field(&role));
            let is_guessed = row.is_some_and(|row| self.document.soundness(top_key(&row.key)) == Soundness::Guessed);
            if !role.is_tool_list() && self.goes_by_host(&role, &said.item, is_guessed) {
                reconciled.copy_role(&role, actual);
            }
            let matters = !reconciled.agrees_on(&role, actual) || (!is_guessed && role != Role::Description);
            keys.extend(row.filter(|_| matters).map(|row| ticked(&row.key)));
        }
        (reconciled, keys)
    }

    /// Whether the host's value counts for a role on which it disagrees with the text.
    fn goes_by_host(&self, role: &Role, said: &Item, is_guessed: bool) -> bool {
        let (host, actual) = (self.host, &self.actual.item);
        match role {
            Role::Mode => mode::stricter(host, said.get(role), actual.get(role)) != said.get(role),
            Role::Description => {
                let (actual, said) = (actual.text(role), said.text(role));
                // A repair keeps the ` #` and what follows it, where YAML would see a comment.
                actual.zip(said).is_some_and(|(actual, said)| actual.starts_with(said))
                    || (is_guessed
                        && host.schema.syntax.description_escapes
                        && actual.map(str::len) >= said.map(str::len))
            }
            Role::Hooks => false,
            _ => host.hosts.weight(role) == Some(Weight::Power),
        }
    }

    fn finding(&self, said: &Item, reconciled: &Item, misread_keys: &[String]) -> Diagnostic {
        let (host, actual, reason) = (self.host, &self.actual.item, &self.cause.reason);
        if misread_keys.is_empty() && self.cause.kind == CauseKind::Yaml {
            let message = format!("{host} has to repair this file, because {reason}");
            return Diagnostic::new(Code::InvalidYaml, message).with_fix(Safety::Safe, Edit::Tidy);
        }
        let is_void = !Grants::of(host, actual).is_within(&Grants::of(host, reconciled))
            || (said.has(&Role::Hooks) && !actual.has(&Role::Hooks));
        let what = if misread_keys.is_empty() { "this file".to_owned() } else { listed(misread_keys, "and") };
        let code = if is_void { Code::VoidRestriction } else { Code::Misread };
        Diagnostic::new(code, format!("{host} misreads {what}, because {reason}")).with_fix(Safety::Unsafe, Edit::Tidy)
    }
}
