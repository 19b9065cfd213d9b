//! Converting one file's text. Nothing here touches the disk.
//!
//! A file with a record first goes back to its origin, with the edits made since. The origin is
//! then read as its host reads it, carried to the target role by role, written over its own text,
//! and read again as the target would. Only if that gives what was intended is there a result.

mod back;
pub(crate) mod json;
mod merge;
mod relocate;
mod residue;
mod revise;
mod route;
mod typed;
mod writer;

use std::borrow::Cow;

use self::relocate::relocate;
pub(crate) use self::relocate::relocate_between;
pub(crate) use self::route::{original_of, with_record};
use crate::agent::{Agent, ModelMap, Reading, dialect};
use crate::diagnostic::{self, Code, Diagnostic, Severity};
use crate::host::{Host, Role};
use crate::lint;
use crate::record::{Origin, Place, Recorded};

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
    fn new(route: Route, text: String, agent: &Agent, origin: Origin, is_ahead: bool) -> Self {
        let name = agent.name().unwrap_or_default().to_owned();
        Self { text, name, old_name: None, origin, route, original: None, is_ahead }
    }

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
            if (is_sources && !diagnostic.is_fixed) || (diagnostic.code == Code::Widened && self.allow_widening) {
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
            let mut mended = raw.findings.clone();
            lint::mark_fixed(&mut mended, &file.findings, "fixed");
            losses.extend(
                mended.into_iter().filter(|finding| {
                    finding.is_fixed && !matches!(finding.code, Code::Deprecated | Code::InvalidYaml)
                }),
            );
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
}

/// The agent, named after its file if it has no name.
fn named<'a>(agent: &'a Agent, origin: &Origin) -> Cow<'a, Agent> {
    let mut agent = Cow::Borrowed(agent);
    if agent.name().is_none() {
        let stem = origin.place.path().and_then(|path| path.file_stem()?.to_str());
        agent.to_mut().set(Role::Name, Some(stem.unwrap_or("agent").into()));
    }
    agent
}

fn unverified(host: Host, reason: &str) -> Diagnostic {
    Diagnostic::new(Code::Unverified, format!("the result for {host} did not read back as intended: {reason}"))
}
