//! The ways from a file to a result: forward, back to its origin, or through its origin to a third host.

use super::back::{carried, surplus, way_back};
use super::relocate::relocate;
use super::writer::Frontmatter;
use super::{Converter, Draft, Route, Source, named, residue, unverified};
use crate::agent::{Agent, ModelMap, Reading, hooks, prompt};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::document::MAX_BYTES;
use crate::host::{Host, Role};
use crate::record::{Flag, Origin, Overrides, Record, Recorded, Sum, kept};

impl Converter<'_> {
    pub(super) fn route(
        &self,
        source: &Source,
        file: &Reading,
        recorded: Option<Recorded>,
        losses: &mut Vec<Diagnostic>,
    ) -> Result<Draft, Diagnostic> {
        let (from, to) = (file.host, self.to);
        let origin = match &recorded {
            Some(recorded) => recorded.record.origin.clone(),
            None => Origin { host: from.id().to_owned(), place: source.place.clone(), sum: Sum::of(source.text) },
        };
        if from == to {
            let is_ahead = recorded.as_ref().is_some_and(Recorded::is_ahead);
            return Ok(Draft::new(Route::Copy, file.document.text.to_owned(), &file.agent, origin, is_ahead));
        }
        if file.agent.get(&Role::Description).is_none() {
            let key = from.field(&Role::Description).map(|row| &row.key);
            losses.retain(|finding| finding.code != Code::HostSkips || finding.field.as_ref() != key);
            let message = format!("the agent has no description, so neither {from} nor {to} loads it");
            return Err(Diagnostic::new(Code::MissingDescription, message));
        }
        match recorded.zip(to.hosts.get(&origin.host)) {
            None => self.first_hop(source, file, origin, losses),
            Some((recorded, home)) if home == to => self.back(file, &recorded, losses),
            Some((recorded, home)) => self.onward(source, file, &recorded, home, losses),
        }
    }

    fn first_hop(
        &self,
        source: &Source,
        file: &Reading,
        origin: Origin,
        losses: &mut Vec<Diagnostic>,
    ) -> Result<Draft, Diagnostic> {
        let document = &file.document;
        let (mut draft, agent) = self.forward(file, source, origin, false, losses)?;
        losses.extend(prompt::mentions(file.host, self.to, document));
        if kept::all(self.to, document).next().is_some() {
            losses.extend(self.restored(file, &agent));
        }
        draft.original = (document.text != source.text).then(|| document.text.to_owned());
        Ok(draft)
    }

    fn back(&self, file: &Reading, recorded: &Recorded, losses: &mut Vec<Diagnostic>) -> Result<Draft, Diagnostic> {
        let mut returned = way_back(recorded, file.host, self.to, &self.models)?;
        losses.append(&mut returned.losses);
        let original = Reading::new(self.to, &returned.text)?;
        let restored = self.restored(file, original.actual().unwrap_or(&original.agent));
        losses.extend(restored.map(|warning| warning.at(recorded.span.clone())));
        if let Some(skip) = original.why_skipped() {
            losses.push(Diagnostic::new(skip.code, format!("the original is back, and {}", skip.message)));
        }
        let origin = recorded.record.origin.clone();
        Ok(Draft::new(Route::Back, returned.text.clone(), &original.agent, origin, recorded.is_ahead()))
    }

    /// To a third host, by way of `home`.
    fn onward(
        &self,
        source: &Source,
        file: &Reading,
        recorded: &Recorded,
        home: Host,
        losses: &mut Vec<Diagnostic>,
    ) -> Result<Draft, Diagnostic> {
        let mut returned = way_back(recorded, file.host, home, &ModelMap::new())?;
        losses.append(&mut returned.losses);
        let original = Reading::new(home, &returned.text)?;
        let mut onward = Vec::new();
        let result = self.forward(&original, source, recorded.record.origin.clone(), recorded.is_ahead(), &mut onward);
        relocate(&mut onward, &original, file);
        // These speak of lines, which have to be the lines of the user's file.
        onward.retain(|loss| !matches!(loss.code, Code::PromptChanged | Code::PlaceholderLiteral));
        prompt::carry(file.host, self.to, &file.document, &mut onward);
        losses.append(&mut onward);
        let (draft, agent) = result?;
        losses.extend(self.restored(file, &agent).map(|warning| warning.at(recorded.span.clone())));
        Ok(Draft { original: Some(returned.text.clone()), ..draft })
    }

    /// The result for an original, and the agent that the target reads from it.
    fn forward(
        &self,
        original: &Reading,
        source: &Source,
        origin: Origin,
        is_ahead: bool,
        losses: &mut Vec<Diagnostic>,
    ) -> Result<(Draft, Agent), Diagnostic> {
        let (from, to) = (original.host, self.to);
        let (mut agent, mut lost) = carried(from, to, &named(&original.agent, &origin), &self.models);
        lost.extend(hooks::unreadable_guard(original));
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
        let text = if self.record { with_record(&origin, original, &result, is_ahead)? } else { bare.clone() };
        if let Some(limit) = to.table.files.max_bytes.into_iter().chain([MAX_BYTES]).find(|&limit| text.len() > limit) {
            let message = format!("the result would be larger than {limit} bytes, which is the limit for {to}");
            return Err(Diagnostic::new(Code::TooLarge, message));
        }
        let old_name = original.agent.name().filter(|&old| Some(old) != agent.name()).map(str::to_owned);
        Ok((Draft { old_name, ..Draft::new(Route::Forward, text, &agent, origin, is_ahead) }, agent))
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
    if record.restore(&result.document, &Overrides::default()) != original.document.text {
        return Err(unverified(result.host, "its record does not lead back to the source"));
    }
    Ok(record.added_to(&result.document))
}

/// The origin of a converted file, with the edits made since.
pub(crate) fn original_of(recorded: &Recorded, current: Host) -> Option<String> {
    let home = current.hosts.get(&recorded.record.origin.host)?;
    Some(way_back(recorded, current, home, &ModelMap::new()).ok()?.text)
}
