//! Converting one file's text. Nothing here touches the disk.
//!
//! A file with a record first goes back to its origin, with the edits made since. The origin is
//! then read as its host reads it, carried to the target role by role, written over its own text,
//! and read again as the target would. Only if that gives what was intended is there a result.

mod back;
pub(crate) mod json;
mod merge;
mod residue;
pub(crate) mod revise;
mod writer;

use std::borrow::Cow;

use self::back::{carried, surplus, way_back};
use self::writer::Frontmatter;
use crate::agent::{Agent, ModelMap, Reading, dialect, prompt};
use crate::diagnostic::{self, Code, Diagnostic, Severity, listed};
use crate::host::{Host, Role};
use crate::lint;
use crate::record::{Flag, Origin, Overrides, Place, Record, Recorded, Sum, kept};

/// Converts agent files for one host.
///
/// ```
/// # use agentconv::{Converter, Hosts};
/// let hosts = Hosts::built_in()?;
/// let (claude, qwen) = (hosts.get("claude").unwrap(), hosts.get("qwen").unwrap());
/// let converter = Converter::new(qwen).from(claude).model("sonnet", "qwen3-coder-plus").record(false);
/// let conversion = converter.convert("---\nname: poet\ndescription: Rhymes.\nmodel: sonnet\n---\nWrite a short poem.\n");
/// assert!(conversion.text.unwrap().contains("model: qwen3-coder-plus\n"));
/// # Ok::<(), agentconv::TableError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Converter<'h> {
    pub(crate) to: Host<'h>,
    pub(crate) from: Option<Host<'h>>,
    pub(crate) models: ModelMap,
    pub(crate) allow_widening: bool,
    pub(crate) record: bool,
    pub(crate) unsafe_fixes: bool,
}

/// What became of one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conversion {
    /// The file for the target. There is none if a diagnostic is an error, or the source is no agent.
    pub text: Option<String>,
    /// In the order of their positions in the source.
    pub diagnostics: Vec<Diagnostic>,
}

/// A file to convert, and what is known of it from outside.
#[derive(Clone, Default)]
pub(crate) struct Source<'a> {
    pub text: &'a str,
    /// The host whose folder the file lies in.
    pub host: Option<Host<'a>>,
    pub place: Place,
    /// The name that the result must have, because its own is taken.
    pub name: Option<&'a str>,
}

/// A result, and what it takes to decide where it may be written.
pub(crate) struct Draft {
    pub text: String,
    pub name: String,
    /// The name in the origin, if that is another.
    pub old_name: Option<String>,
    pub origin: Origin,
    pub route: Route,
    /// The origin with the edits made since, if that is not the source itself.
    pub original: Option<String>,
    /// Whether the source has edits that the origin's own file lacks.
    pub is_ahead: bool,
}

impl Draft {
    pub fn source_name(&self) -> &str {
        self.old_name.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    /// The source is for the target already.
    Copy,
    Forward,
    /// The result is the source's origin.
    Back,
}

impl<'h> Converter<'h> {
    /// A converter that writes files for `to`, with a record, and refuses to widen an agent.
    pub fn new(to: Host<'h>) -> Self {
        Self { to, from: None, models: ModelMap::new(), allow_widening: false, record: true, unsafe_fixes: false }
    }

    /// Names the source's host. Otherwise it is taken from the record, or from the file's words.
    pub fn from(self, host: Host<'h>) -> Self {
        Self { from: Some(host), ..self }
    }

    /// Gives agents on the model or family `from` the model `to`.
    pub fn model(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.models.insert(from.into().to_lowercase(), to.into());
        self
    }

    /// Accepts a result that can do something that the source was kept from.
    pub fn allow_widening(self, allow_widening: bool) -> Self {
        Self { allow_widening, ..self }
    }

    /// Whether the result gets the comments that make the way back lossless.
    pub fn record(self, record: bool) -> Self {
        Self { record, ..self }
    }

    /// First changes what the source's host ignores to what was probably meant.
    pub fn unsafe_fixes(self, unsafe_fixes: bool) -> Self {
        Self { unsafe_fixes, ..self }
    }

    /// Converts the text of one agent file.
    pub fn convert(&self, text: &str) -> Conversion {
        let (draft, diagnostics) = self.draft(&Source { text, ..Source::default() });
        Conversion { text: draft.map(|draft| draft.text), diagnostics }
    }

    pub(crate) fn draft(&self, source: &Source) -> (Option<Draft>, Vec<Diagnostic>) {
        let mut diagnostics = Vec::new();
        let draft = self.try_draft(source, &mut diagnostics).map_err(|error| diagnostics.push(error)).ok();
        for diagnostic in &mut diagnostics {
            // The source's faults in its own host are no faults of the result.
            let is_sources = matches!(diagnostic.code, Code::HostSkips | Code::DispatchFails | Code::VoidRestriction);
            if is_sources || (diagnostic.code == Code::Widened && self.allow_widening) {
                diagnostic.severity = Severity::Warning;
            }
            diagnostic.fix = None;
        }
        diagnostic::position(&mut diagnostics, source.text);
        (draft.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)), diagnostics)
    }

    fn try_draft(&self, source: &Source, diagnostics: &mut Vec<Diagnostic>) -> Result<Draft, Diagnostic> {
        let (host, recorded) = self.identify(source, diagnostics)?;
        let raw = Reading::new(host, source.text)?;
        if raw.is_no_agent() {
            return Err(Diagnostic::new(Code::NotAnAgent, "the frontmatter has neither a name nor a description"));
        }
        let fixed =
            self.unsafe_fixes.then(|| lint::fix(host, source.text, true, &[])).filter(|fixed| fixed != source.text);
        let fixed_reading = fixed.as_deref().map(|text| Reading::new(host, text)).transpose()?;
        let file = fixed_reading.as_ref().unwrap_or(&raw);
        let recorded = match &fixed {
            Some(text) if recorded.is_some() => Recorded::find(text).ok().flatten(),
            _ => recorded,
        };
        let mut losses = file.findings.clone();
        // What still works in the source is carried over in its current form.
        losses.retain(|finding| host == self.to || !matches!(finding.code, Code::Deprecated | Code::InvalidYaml));
        let draft = self.route(source, file, recorded, &mut losses);
        if fixed.is_some() {
            relocate(&mut losses, file, &raw);
        }
        raw.locate(&mut losses);
        diagnostics.append(&mut losses);
        draft
    }

    /// The source's host, and its record if that can be used.
    fn identify<'a>(
        &self,
        source: &Source<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<(Host<'a>, Option<Recorded>), Diagnostic>
    where
        'h: 'a,
    {
        let hosts = self.to.hosts;
        if let Some(recorded) = Recorded::find(source.text).map_err(|warning| diagnostics.push(warning)).ok().flatten()
        {
            let record = &recorded.record;
            let reason = match hosts
                .get(&record.host)
                .filter(|_| hosts.get(&record.origin.host).is_some() && record.host != record.origin.host)
            {
                Some(host) if self.from.is_none_or(|from| from == host || from.shares_folder_with(host)) => {
                    return Ok((host, Some(recorded)));
                }
                Some(host) => format!("says that this is a file for {host}"),
                None => "names a host that has no table here".to_owned(),
            };
            diagnostics.push(
                Diagnostic::new(Code::RecordIgnored, format!("the record {reason}, so it is ignored"))
                    .at(recorded.span),
            );
        }
        let (host, note) =
            self.from.or(source.host).map_or_else(|| dialect::guess(hosts, source.text), |host| Ok((host, None)))?;
        diagnostics.extend(note);
        Ok((host, None))
    }

    fn route(
        &self,
        source: &Source,
        file: &Reading,
        recorded: Option<Recorded>,
        losses: &mut Vec<Diagnostic>,
    ) -> Result<Draft, Diagnostic> {
        let (from, to) = (file.host, self.to);
        let own = || Origin { host: from.id().to_owned(), place: source.place.clone(), sum: Sum::of(source.text) };
        let origin = recorded.as_ref().map_or_else(own, |recorded| recorded.record.origin.clone());
        let is_ahead =
            recorded.as_ref().is_some_and(|recorded| recorded.is_edited() || recorded.record.has(Flag::Ahead));
        let draft = |text, agent: &Agent, old: &Agent, route, original| {
            let name = agent.name().unwrap_or_default().to_owned();
            Draft {
                text,
                old_name: old.name().filter(|&old| old != name).map(str::to_owned),
                name,
                origin: origin.clone(),
                route,
                original,
                is_ahead,
            }
        };
        if from == to {
            return Ok(draft(file.document.text.to_owned(), &file.agent, &file.agent, Route::Copy, None));
        }
        if file.agent.get(&Role::Description).is_none() {
            losses.retain(|finding| {
                finding.code != Code::HostSkips
                    || finding.field.as_ref() != from.field(&Role::Description).map(|row| &row.key)
            });
            return Err(Diagnostic::new(
                Code::MissingDescription,
                format!("the agent has no description, so neither {from} nor {to} loads it"),
            ));
        }
        let Some((recorded, home)) = recorded.zip(to.hosts.get(&origin.host)) else {
            let (text, agent) = self.forward(file, source, &origin, false, losses)?;
            losses.extend(prompt::mentions(from, to, &file.document));
            if kept::all(to, &file.document).next().is_some() {
                losses.extend(self.restored(file, &agent));
            }
            let original = (file.document.text != source.text).then(|| file.document.text.to_owned());
            return Ok(draft(text, &agent, &file.agent, Route::Forward, original));
        };

        let no_models = ModelMap::new();
        let mut returned = way_back(&recorded, from, home, if home == to { &self.models } else { &no_models })?;
        losses.append(&mut returned.losses);
        let original = Reading::new(home, &returned.text)?;
        if home == to {
            losses.extend(
                self.restored(file, original.actual().unwrap_or(&original.agent))
                    .map(|warning| warning.at(recorded.span)),
            );
            losses.extend(
                original
                    .why_skipped()
                    .map(|skip| Diagnostic::new(skip.code, format!("the original is back, and {}", skip.message))),
            );
            return Ok(draft(returned.text.clone(), &original.agent, &original.agent, Route::Back, None));
        }
        let mut onward = Vec::new();
        let result = self.forward(&original, source, &origin, is_ahead, &mut onward);
        relocate(&mut onward, &original, file);
        // These speak of lines, which have to be the lines of the user's file.
        onward.retain(|loss| !matches!(loss.code, Code::PromptChanged | Code::PlaceholderLiteral));
        prompt::carry(from, to, &file.document, &mut onward);
        losses.append(&mut onward);
        let (text, agent) = result?;
        losses.extend(self.restored(file, &agent).map(|warning| warning.at(recorded.span)));
        Ok(draft(text, &agent, &original.agent, Route::Forward, Some(returned.text.clone())))
    }

    fn forward(
        &self,
        original: &Reading,
        source: &Source,
        origin: &Origin,
        is_ahead: bool,
        losses: &mut Vec<Diagnostic>,
    ) -> Result<(String, Agent), Diagnostic> {
        let (from, to) = (original.host, self.to);
        let mut stated = Cow::Borrowed(&original.agent);
        if stated.name().is_none() {
            let stem = origin.place.path().and_then(|path| path.file_stem()?.to_str());
            stated.to_mut().set(Role::Name, Some(stem.unwrap_or("agent").into()));
        }
        let (mut agent, mut lost) = carried(from, to, &stated, &self.models);
        let own_fields = residue::revive(original, to, &mut agent);
        if let Some(name) = source.name {
            let message = format!(
                "the agent is `{name}` in {to}, where another agent has the name `{}`",
                agent.name().unwrap_or_default()
            );
            lost.retain(|loss| loss.code != Code::NameChanged);
            lost.push(Diagnostic { role: Some(Role::Name), ..Diagnostic::new(Code::NameChanged, message).about(name) });
            agent.set(Role::Name, Some(name.into()));
        }
        let mut frontmatter = Frontmatter::new(original, to, &agent, own_fields);
        losses.append(&mut lost);
        losses.append(&mut frontmatter.losses);
        let bare = frontmatter.with_prompt(&prompt::carry(from, to, &original.document, losses));

        let result = Reading::new(to, &bare).map_err(|error| unverified(to, &error.message))?;
        let fault = result.findings.iter().find(|finding| {
            matches!(finding.code, Code::HostSkips | Code::DispatchFails | Code::InvalidYaml | Code::Misread)
        });
        if fault.is_some() || result.actual() != Some(&agent) {
            return Err(unverified(to, fault.map_or("its fields have other values", |fault| &fault.message)));
        }
        let text = if self.record { with_record(origin, original, &result, is_ahead)? } else { bare.clone() };
        match to.table.files.max_bytes.into_iter().chain([crate::document::MAX_BYTES]).find(|&limit| text.len() > limit)
        {
            Some(limit) => Err(Diagnostic::new(
                Code::TooLarge,
                format!("the result would be larger than {limit} bytes, which is the limit for {to}"),
            )),
            None => Ok((text, agent)),
        }
    }

    /// Reports what `result` grants or runs only thanks to a record.
    fn restored(&self, file: &Reading, result: &Agent) -> Option<Diagnostic> {
        let surplus = surplus(self.to, result, &carried(file.host, self.to, &file.agent, &self.models).0);
        let message = format!("the record brought back {}, which the file did not show", listed(&surplus, "and"));
        surplus.first().map(|first| Diagnostic::new(Code::Restored, message).about(first.trim_matches('`')))
    }
}

/// `result` with the record that leads back to `original`, which is tried out first.
pub(crate) fn with_record(
    origin: &Origin,
    original: &Reading,
    result: &Reading,
    is_ahead: bool,
) -> Result<String, Diagnostic> {
    let mut record = Record::between(origin.clone(), original, result);
    record.set(Flag::Ahead, is_ahead);
    if record.restore(&result.document, &Overrides::new()) != original.document.text {
        return Err(unverified(result.host, "its record does not lead back to the source"));
    }
    Ok(record.added_to(&result.document))
}

/// The origin of a converted file, with the edits made since.
pub(crate) fn original_of(recorded: &Recorded, current: Host) -> Option<String> {
    let home = current.hosts.get(&recorded.record.origin.host)?;
    Some(way_back(recorded, current, home, &ModelMap::new()).ok()?.text)
}

fn unverified(host: Host, reason: &str) -> Diagnostic {
    Diagnostic::new(Code::Unverified, format!("the result for {host} did not read back as intended: {reason}"))
}

/// Like [`relocate`], for two texts of one host. Without a frontmatter in both, positions are given up.
pub(crate) fn relocate_between(host: Host, diagnostics: &mut [Diagnostic], from: &str, to: &str) {
    match (Reading::new(host, from), Reading::new(host, to)) {
        _ if from == to => {}
        (Ok(from), Ok(to)) => relocate(diagnostics, &from, &to),
        _ => diagnostics
            .iter_mut()
            .for_each(|diagnostic| (diagnostic.span, diagnostic.line, diagnostic.column) = (None, 1, 1)),
    }
}

/// Moves diagnostics from a text that only agentconv sees to the same field or prompt line of the user's.
fn relocate(diagnostics: &mut [Diagnostic], from: &Reading, to: &Reading) {
    let (old, new) = (&from.document, &to.document);
    for diagnostic in diagnostics {
        let in_prompt = diagnostic.span.take().and_then(|span| span.start.checked_sub(old.fences.body.start));
        let at = in_prompt.map(|offset| new.text.floor_char_boundary(new.fences.body.start + offset));
        let field = diagnostic.field.as_ref().and_then(|path| crate::document::lookup(&new.fields, path));
        diagnostic.span = field.map(|field| field.key_span.clone()).or(at.map(|at| at..at));
    }
}
