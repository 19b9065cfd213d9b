//! The options of a conversion, and its steps for one text.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::draft::{Draft, Source};
use super::relocate::relocate;
use super::route::Trip;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::document::commented::MARK;
use crate::host::{FileKind, Host, Hosts};
use crate::read::Reading;
use crate::record::{Recorded, markers};
use crate::translate::{Choices, Renames};
use crate::{diagnostic, dialect, lint};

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
    pub(crate) choices: Choices,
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

impl<'h> Converter<'h> {
    /// A converter that writes files for `to`, with a record, and refuses to widen an agent.
    pub fn new(to: Host<'h>) -> Self {
        let choices = Choices { providers: Some(HashSet::default()), ..Choices::default() };
        Self { to, from: None, choices, record: true, unsafe_fixes: false }
    }

    /// Names the source's host. Otherwise it is taken from the record, or from the file's words.
    pub fn from(self, host: Host<'h>) -> Self {
        Self { from: Some(host), ..self }
    }

    /// Gives agents on the model or family `from` the model `to`.
    pub fn model(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.choices.models.insert(from.into().to_lowercase(), to.into());
        self
    }

    /// Accepts a result that can do something that the source was kept from.
    pub fn allow_widening(self, allow_widening: bool) -> Self {
        Self { choices: Choices { allow_widening, ..self.choices }, ..self }
    }

    /// Leaves the commands of hooks as they are, instead of running them through `agentconv hook`.
    pub fn plain_hooks(self, plain_hooks: bool) -> Self {
        Self { choices: Choices { plain_hooks, ..self.choices }, ..self }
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
        let (host, path) = (self.from.or_else(|| host_by_form(self.to.hosts, text)), Path::new(""));
        let opened = host.map_or_else(|| Ok(text.to_owned()), |host| host.schema.layout.open(path, text.to_owned()));
        let markdown = match opened {
            Ok(markdown) => markdown,
            Err(error) => return Conversion { text: None, diagnostics: vec![error] },
        };
        let (draft, mut diagnostics) = self.draft(&Source { text: &markdown, host, ..Source::default() });
        host.into_iter().for_each(|host| host.schema.layout.relocate(path, [text, &markdown], &mut diagnostics));
        let closed =
            draft.map(|draft| self.to.schema.layout.close(path, draft.text).map_err(|it| diagnostics.push(it)));
        Conversion { text: closed.and_then(Result::ok), diagnostics }
    }

    /// The same converter for another kind of file, if both hosts have that kind.
    pub(crate) fn for_kind(&self, kind: FileKind) -> Option<Self> {
        let from = self.from.map_or(Some(None), |from| from.for_kind(kind).map(Some))?;
        Some(Self { to: self.to.for_kind(kind)?, from, ..self.clone() })
    }

    /// The same converter, for files that call items by these old names.
    pub(crate) fn renaming(mut self, renames: &Arc<Renames>) -> Self {
        self.choices.renames = Arc::clone(renames);
        self
    }

    /// Makes widening a warning, if it is allowed.
    pub(crate) fn weigh_widening(&self, diagnostics: &mut [Diagnostic]) {
        for widening in diagnostics.iter_mut().filter(|it| self.choices.allow_widening && it.code == Code::Widened) {
            widening.severity = Severity::Warning;
        }
    }

    pub(crate) fn draft(&self, source: &Source) -> (Option<Draft>, Vec<Diagnostic>) {
        let mut diagnostics = Vec::new();
        let draft = self.try_draft(source, &mut diagnostics).map_err(|error| diagnostics.push(error)).ok();
        for diagnostic in &mut diagnostics {
            // The source's faults in its own host are no faults of the result.
            let is_sources = matches!(diagnostic.code, Code::HostSkips | Code::DispatchFails | Code::VoidRestriction);
            if is_sources && !diagnostic.is_fixed {
                diagnostic.severity = Severity::Warning;
            }
            if diagnostic.code == Code::NotPortable {
                diagnostic.severity = Severity::Error;
            }
            diagnostic.fix = None;
        }
        self.weigh_widening(&mut diagnostics);
        diagnostic::position(&mut diagnostics, source.text);
        (draft.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)), diagnostics)
    }

    fn try_draft(&self, source: &Source, diagnostics: &mut Vec<Diagnostic>) -> Result<Draft, Diagnostic> {
        markers::check(source.text)?;
        let (host, recorded) = self.identify(source, diagnostics)?;
        let saved = Reading::new(host, source.text)?;
        if saved.is_other_kind() {
            return Err(Diagnostic::new(Code::NotAnAgent, "the frontmatter has neither a name nor a description"));
        }
        if recorded.is_none() && saved.is_template() {
            return Err(Diagnostic::new(
                Code::NotAnAgent,
                format!("this is a template, which {host} skips: its name is a blank"),
            ));
        }
        let fixed_text =
            self.unsafe_fixes.then(|| lint::fix(host, source.text, true, &[])).filter(|fixed| fixed != source.text);
        let fixed = fixed_text.as_deref().map(|text| Reading::new(host, text)).transpose()?;
        let file = fixed.as_ref().unwrap_or(&saved);
        let recorded = match &fixed_text {
            Some(text) if recorded.is_some() => Recorded::find(text).ok().flatten(),
            _ => recorded,
        };
        // What still works in the source is written in its current form.
        let is_outdated = |finding: &Diagnostic| matches!(finding.code, Code::Deprecated | Code::InvalidYaml);
        let findings = file.findings.diagnostics.iter().filter(|finding| host == self.to || !is_outdated(finding));
        let Self { to, ref choices, record, .. } = *self;
        let choices = &*match source.surroundings {
            Some(surroundings) => {
                let providers = surroundings.providers.or(choices.providers.as_ref()).cloned();
                Cow::Owned(Choices {
                    adds_to_prompt: true,
                    providers,
                    settings_ask: surroundings.settings_ask,
                    ..choices.clone()
                })
            }
            None => Cow::Borrowed(choices),
        };
        let mut trip = Trip { to, choices, record, source, file, losses: findings.cloned().collect() };
        let (draft, mut losses) = (trip.run(recorded), trip.losses);
        if fixed.is_some() {
            relocate(&mut losses, file, &saved);
            let mut mended = saved.findings.diagnostics.clone();
            lint::mark_fixed(&mut mended, &file.findings.diagnostics, "fixed");
            losses.extend(mended.into_iter().filter(|finding| finding.is_fixed && !is_outdated(finding)));
        }
        saved.locate(&mut losses);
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
            let peer = |id: &str| self.from.filter(|from| from.id() == id).or_else(|| self.to.peer(id));
            let reason = match peer(&record.host)
                .filter(|_| peer(&record.origin.host).is_some() && record.host != record.origin.host)
            {
                Some(host) if self.from.is_none_or(|from| from == host || from.shares_folder_with(host)) => {
                    // An adopted copy's record does not lead back, so by itself the file is an original.
                    let leads_back = recorded.record.own().is_none();
                    return Ok((host, leads_back.then_some(recorded)));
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

/// The host of an agent's `text` that is stored in a form of its own: as TOML, or with fields in comments.
pub(crate) fn host_by_form<'h>(hosts: &'h Hosts, text: &str) -> Option<Host<'h>> {
    let has_frontmatter = text.trim_start_matches('\u{feff}').starts_with("---");
    let is_its = |host: &Host| match &host.schema.layout {
        layout if layout.is_toml(Path::new("")) => !has_frontmatter && text.contains(layout.prompt_key()),
        layout => has_frontmatter && layout.commented_keys.iter().any(|key| text.contains(&format!("{MARK}{key}"))),
    };
    hosts.iter().find(is_its)
}
