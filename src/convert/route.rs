//! The ways from a file to a result: forward, back to its origin, or through its origin to a third host.

use super::additions::Additions;
use super::back::{Returned, kept_edits, surplus, way_back};
use super::defaults::{completed, second_name, with_implied_flags};
use super::draft::{Draft, Route, Source, unverified};
use super::references::with_new_references;
use super::relocate::relocate;
use super::writer::Frontmatter;
use crate::diagnostic::{Code, Diagnostic, Loss, listed, ticked};
use crate::document::MAX_BYTES;
use crate::host::Host;
use crate::item::{Item, name};
use crate::read::Reading;
use crate::record::{Appendix, Flag, Origin, Overrides, Record, Recorded, Sum, kept};
use crate::role::Role;
use crate::translate::{Choices, prompt_mentions, translate, translate_prompt};

/// One file on its way to one host.
pub(super) struct Trip<'t> {
    pub to: Host<'t>,
    pub choices: &'t Choices,
    /// Whether the result gets a record.
    pub record: bool,
    pub source: &'t Source<'t>,
    pub file: &'t Reading<'t>,
    pub losses: Vec<Diagnostic>,
}

impl Trip<'_> {
    pub fn run(&mut self, recorded: Option<Recorded>) -> Result<Draft, Diagnostic> {
        let (file, from, to) = (self.file, self.file.host, self.to);
        // An original from outside a package may have fields that have no effect in one.
        let recorded = recorded.filter(|it| {
            !to.schema.is_packaged || it.record.origin.host != to.id() || it.record.origin.is_in_package_of(to)
        });
        let origin = match &recorded {
            Some(recorded) => recorded.record.origin.clone(),
            None => {
                Origin { host: from.id().to_owned(), place: self.source.place.clone(), sum: Sum::of(self.source.text) }
            }
        };
        let is_ahead = recorded.as_ref().is_some_and(Recorded::is_ahead);
        if from == to {
            return Ok(Draft {
                is_ahead,
                ..Draft::new(Route::Copy, file, file.document.text.to_owned(), &file.item, origin)
            });
        }
        self.require_description()?;
        let draft = match recorded.zip(to.peer(&origin.host)) {
            None => self.first_hop(origin),
            Some((recorded, home)) if home == to => self.back(&recorded),
            Some((recorded, home)) => self.onward(&recorded, home),
        }?;
        Ok(Draft { is_ahead, ..draft })
    }

    fn require_description(&mut self) -> Result<(), Diagnostic> {
        let (from, to) = (self.file.host, self.to);
        let missing = from.field(&Role::Description).filter(|_| !self.file.item.has(&Role::Description));
        let Some(row) = missing.filter(|row| row.is_required()) else { return Ok(()) };
        // The error takes the place of the finding that says the same of the source alone.
        self.losses.retain(|finding| finding.code != Code::HostSkips || finding.field.as_ref() != Some(&row.key));
        let message = format!("the {} has no description, so neither {from} nor {to} loads it", from.schema.kind);
        Err(Diagnostic::new(Code::MissingDescription, message))
    }

    fn first_hop(&mut self, origin: Origin) -> Result<Draft, Diagnostic> {
        let (file, document) = (self.file, &self.file.document);
        let (written, losses) = self.write_adapted(file, &origin)?;
        self.losses.extend(losses.of_fields.into_iter().chain(losses.of_prompt));
        let draft = self.verified(&written, file, origin, false)?;
        self.warn_that_it_will_run();
        self.losses.extend(prompt_mentions(file.host, self.to, document));
        if kept::all(self.to, document).next().is_some() {
            self.losses.extend(self.restored(&written.item));
        }
        Ok(Draft { original: (document.text != self.source.text).then(|| document.text.to_owned()), ..draft })
    }

    /// Says so on the finding that tells why the source never ran.
    fn warn_that_it_will_run(&mut self) {
        let Some(failure) = self.file.findings.failure() else { return };
        if let Some(finding) = self.losses.iter_mut().find(|finding| finding.topic() == failure.topic()) {
            finding.message += &format!("; its result will now run in {}", self.to);
            finding.loss = Some(Loss::Widened);
        }
    }

    fn back(&mut self, recorded: &Recorded) -> Result<Draft, Diagnostic> {
        let Returned { text, mut losses } =
            way_back(recorded, self.file.host, (self.to, self.source.present), self.choices)?;
        self.losses.append(&mut losses);
        if recorded.edited_appendix().is_some() {
            let message =
                "an edit between agentconv's marks in the prompt does not go back; make it in the skill itself";
            self.losses.push(Diagnostic::new(Code::PromptChanged, message));
        }
        let original = Reading::new(self.to, &text)?;
        let restored = self.restored(original.actual().unwrap_or(&original.item));
        self.losses.extend(restored.map(|warning| warning.at(recorded.span.clone())));
        if let Some(skip) = &original.findings.skip {
            self.losses.push(Diagnostic::new(skip.code, format!("the original is back, and {}", skip.message)));
        }
        Ok(Draft::new(Route::Back, self.file, text.clone(), &original.item, recorded.record.origin.clone()))
    }

    /// To a third host, by way of `home`.
    fn onward(&mut self, recorded: &Recorded, home: Host) -> Result<Draft, Diagnostic> {
        let (file, origin) = (self.file, &recorded.record.origin);
        let Returned { text, mut losses } =
            way_back(recorded, file.host, (home, None), &self.choices.without_models())?;
        self.losses.append(&mut losses);
        let original = Reading::new(home, &text)?;
        let (written, mut losses) = self.write_adapted(&original, origin)?;
        relocate(&mut losses.of_fields, &original, file);
        self.losses.append(&mut losses.of_fields);
        // The prompt's losses speak of lines, which have to be the lines of the user's file.
        translate_prompt(file.host, self.to, &file.document, self.choices.allow_widening, &mut self.losses);
        let draft = self.verified(&written, &original, origin.clone(), recorded.is_ahead())?;
        self.losses.extend(self.restored(&written.item).map(|warning| warning.at(recorded.span.clone())));
        Ok(Draft { original: Some(text.clone()), ..draft })
    }

    /// [`Self::write`], with the names and paths that the original refers to as they will be in the target.
    fn write_adapted(&self, original: &Reading, origin: &Origin) -> Result<(Written, Losses), Diagnostic> {
        let text = match self.source.adapt {
            Some(adapt) => Some(adapt(original.document.text)),
            None => with_new_references(original, self.to, origin, &self.choices.renames),
        };
        let Some(text) = text.filter(|text| text != original.document.text) else {
            return Ok(self.write(original, origin));
        };
        let adapted = Reading::new(original.host, &text)?;
        let (written, mut losses) = self.write(&adapted, origin);
        relocate(&mut losses.of_fields, &adapted, original);
        relocate(&mut losses.of_prompt, &adapted, original);
        Ok((written, losses))
    }

    /// The target's file for an original, without a record.
    fn write(&self, original: &Reading, origin: &Origin) -> (Written, Losses) {
        let (from, to) = (original.host, self.to);
        let mut source = with_implied_flags(from, completed(original, to, origin, self.source.description));
        if self.source.is_user_only {
            source.to_mut().set(Role::hidden_from_model(), Some(true.into()));
        }
        // An original that comes from a record lies beside other settings than this file does.
        let bearing = self.source.surroundings.and_then(|it| it.bearing).filter(|_| from == self.file.host);
        let unheld = bearing.map(|bearing| bearing.apply(original, &mut source)).unwrap_or_default();
        let renamed = self.source.name.map(|name| {
            let (kind, taken) = (to.schema.kind, name::legal(to, source.name().unwrap_or_default()));
            source.to_mut().set(Role::Name, Some(name.into()));
            let message = format!("the {kind} is `{name}` in {to}, where another {kind} has the name `{taken}`");
            Diagnostic::new(Code::NameChanged, message).for_role(&Role::Name).about(name)
        });
        let (mut item, mut of_fields) = translate(from, to, &source, self.choices);
        of_fields.extend(renamed.into_iter().chain(lost_guard(original)).chain(second_name(original, to, origin)));
        of_fields.extend(unheld);
        let (renames, losses) = (&self.choices.renames, &mut of_fields);
        let appendix = self
            .source
            .surroundings
            .and_then(|surroundings| Additions { from, to, surroundings, renames, losses }.of(&original.item));
        let own_fields = kept_edits::revive(original, to, &mut item);
        let mut frontmatter = Frontmatter::new(original, to, &item, own_fields);
        of_fields.append(&mut frontmatter.losses);
        let mut of_prompt = Vec::new();
        let prompt = translate_prompt(from, to, &original.document, self.choices.allow_widening, &mut of_prompt);
        let needs_no_fences = original.document.fences.are_absent() && frontmatter.is_empty() && !self.record;
        let text = if needs_no_fences { prompt.into_owned() } else { frontmatter.with_prompt(&prompt) };
        // The record has to fit the text as it will be read from its file. Verifying shows if that fails.
        let text = to.schema.layout.as_stored(text);
        (Written { text, item, appendix }, Losses { of_fields, of_prompt })
    }

    /// The draft, if the target reads from the text what was intended.
    fn verified(
        &self,
        written: &Written,
        original: &Reading,
        origin: Origin,
        is_ahead: bool,
    ) -> Result<Draft, Diagnostic> {
        let (to, item) = (self.to, &written.item);
        let text = match self.verified_before(written, &origin).filter(|_| !is_ahead) {
            Some(present) => present.to_owned(),
            None => self.verified_now(written, original, &origin, is_ahead)?,
        };
        if let Some(limit) = to.table.files.max_bytes.into_iter().chain([MAX_BYTES]).find(|&limit| text.len() > limit) {
            let message = format!("the result would be larger than {limit} bytes, which is the limit for {to}");
            return Err(Diagnostic::new(Code::TooLarge, message));
        }
        let old_name = original.item.name().filter(|&old| Some(old) != item.name()).map(str::to_owned);
        let appendix = written.appendix.clone();
        Ok(Draft { old_name, appendix, ..Draft::new(Route::Forward, self.file, text, item, origin) })
    }

    /// The result of an earlier run, if that wrote this very text for this very source.
    fn verified_before(&self, written: &Written, origin: &Origin) -> Option<&str> {
        let present = self.source.present.filter(|_| self.record && written.appendix.is_none())?;
        let recorded = Recorded::find(present).ok()??;
        let Record { origin: recorded_origin, host, appendix, .. } = &recorded.record;
        let is_of_source = recorded_origin == origin && host == self.to.id() && appendix.is_none();
        (is_of_source && recorded.bare == written.text && !recorded.is_ahead()).then_some(present)
    }

    /// The whole file, with its record and its appendix.
    fn verified_now(
        &self,
        written: &Written,
        original: &Reading,
        origin: &Origin,
        is_ahead: bool,
    ) -> Result<String, Diagnostic> {
        let (to, Written { text, item, appendix }) = (self.to, written);
        let result = Reading::new(to, text).map_err(|error| unverified(to, &error.message))?;
        let fault = result.findings.failure().or(result.findings.misreading.as_ref());
        if fault.is_some() || result.actual() != Some(item) {
            return Err(unverified(to, fault.map_or("its fields have other values", |fault| &fault.message)));
        }
        if !self.record {
            return Ok(appendix.iter().fold(text.clone(), |text, it| it.after(text, result.document.line_end())));
        }
        let mut record = record_between(origin, original, &result, is_ahead)?;
        record.appendix.clone_from(appendix);
        Ok(record.added_to(text))
    }

    /// Reports what `result` grants or runs only thanks to a record.
    fn restored(&self, result: &Item) -> Option<Diagnostic> {
        let (mut shown, _) =
            translate(self.file.host, self.to, &self.file.item, &self.choices.towards(self.to, result));
        shown.tools = self.choices.renames.in_tools(&shown.tools, &result.tools);
        let surplus = surplus(self.to, result, &shown);
        let names = listed(surplus.iter().map(ticked), "and");
        let message = format!("the record brought back {names}, which the file did not show");
        Some(Diagnostic::new(Code::Restored, message).about(surplus.first()?))
    }
}

/// A text for the target, and the item that it is meant to state.
struct Written {
    text: String,
    item: Item,
    appendix: Option<Appendix>,
}

struct Losses {
    of_fields: Vec<Diagnostic>,
    of_prompt: Vec<Diagnostic>,
}

/// A file that is skipped over a malformed guard must not start to run without it.
fn lost_guard(reading: &Reading) -> Option<Diagnostic> {
    let (span, row) = reading.findings.broken_guard.clone().zip(reading.host.field(&Role::Hooks))?;
    let message = "the result would run without this hook, which can block a call; mend the hook first";
    Some(Diagnostic::new(Code::Widened, message).at(span).in_field(&row.key))
}

/// The record that leads from `result` back to `original`, which is tried out first.
pub(crate) fn record_between(
    origin: &Origin,
    original: &Reading,
    result: &Reading,
    is_ahead: bool,
) -> Result<Record, Diagnostic> {
    let mut record = Record::between(origin.clone(), original, result);
    record.set(Flag::Ahead, is_ahead);
    if record.restore(&result.document, &Overrides::default()) != original.document.text {
        return Err(unverified(result.host, "its record does not lead back to the source"));
    }
    Ok(record)
}

/// The origin of a converted file, with the edits made since.
pub(crate) fn original_of(recorded: &Recorded, current: Host) -> Option<String> {
    let home = current.peer(&recorded.record.origin.host).filter(|_| recorded.record.own().is_none())?;
    Some(way_back(recorded, current, (home, None), &Choices::default()).ok()?.text)
}
