//! An adopted copy beside its original: tying the two, and carrying edits past what the copy keeps for itself.
//!
//! On the way out, the copy takes from its plain form all that is not its own. On the way home, a *stand-in* goes in
//! its place: the plain form, with the copy's edits.

use std::path::Path;

use super::input::Input;
use super::stand_in::StandIn;
use crate::convert::own::{differing_keys, have_same_prompt, own_of, with_entries};
use crate::convert::{Converter, Source};
use crate::diagnostic::{Code, Diagnostic, listed, some_of, ticked};
use crate::document::merge::merge_past;
use crate::files::parent;
use crate::host::Host;
use crate::item::Grants;
use crate::plan::run_context::RunContext;
use crate::read::Reading;
use crate::record::{Origin, Own, Place, Record, Recorded, Sum};

/// Opens the difference of a copy that has tools which its original lacks.
pub(crate) const HAS_MORE: &str = "also has";
const NO_HISTORY: &str = "neither git nor this machine has the version that it was last in step with";
const UNREADABLE: &str = "it cannot be read as its host reads it";

pub(crate) struct Adoption<'a> {
    /// From the original's host to the copy's.
    pub converter: &'a Converter<'a>,
    pub context: &'a RunContext,
    pub original: &'a Input<'a>,
    /// The text that the original has now.
    pub current: &'a str,
    /// The copy's.
    pub path: &'a Path,
}

/// What one version of the original gives in the copy's host.
struct Plain {
    /// With its record, and without.
    text: String,
    bare: String,
    widenings: Vec<String>,
}

/// A copy with a record, and how it differs from its original.
pub(crate) struct Tied {
    pub text: String,
    /// Each completes a clause that starts with "it". Those on tools come first.
    pub differences: Vec<String>,
}

impl Adoption<'_> {
    /// The `copy` with a record that makes all its differences its own. The error is a clause that says why not.
    pub fn tie(&self, copy: &str) -> Result<Tied, String> {
        let recorded = Recorded::find(copy).map_err(|damage| damage.message)?;
        let bare = recorded.as_ref().map_or_else(|| copy.to_owned(), Recorded::without_record);
        // What the original has gained since is no difference of the copy's, and is still to come.
        if let Some(earlier) = recorded.and_then(|it| self.original_with(it.record.origin.sum))
            && let Ok(tied) = self.tie_to(&earlier, &bare)
            && self.renewed(&tied.text).is_ok()
        {
            return Ok(tied);
        }
        self.tie_to(self.current, &bare)
    }

    fn tie_to(&self, original: &str, bare: &str) -> Result<Tied, String> {
        let (copy, plain) = (self.read(bare)?, self.plain(original)?);
        if copy.document.fences.are_absent() {
            return Err("it has no frontmatter that could hold a record; give it one with a `description`".to_owned());
        }
        let plain = self.read(&plain.bare)?;
        let own = own_of(&copy, &plain);
        let text = self.record(original, bare, &own).added_to(bare);
        let tied = self.read(&text)?;
        if tied.item != copy.item || !Recorded::find(&text).is_ok_and(|it| it.is_some_and(|it| it.bare == bare)) {
            return Err("a record would change what it says".to_owned());
        }
        Ok(Tied { differences: described(&own, &copy, &plain), text })
    }

    /// The unedited `copy` with all that its original has gained, and notes on what it keeps otherwise.
    pub fn renewed(&self, copy: &str) -> Result<(String, Vec<Diagnostic>), String> {
        let (recorded, own) = adopted(copy)?;
        let (file, plain) = (self.read(&recorded.bare)?, self.plain(self.current)?);
        let has_news = recorded.record.origin.sum != Sum::of(self.current);
        let earlier =
            self.original_with(recorded.record.origin.sum).filter(|_| has_news).and_then(|it| self.plain(&it).ok());
        let is_new = |it: &&String| has_news && !earlier.as_ref().is_some_and(|earlier| earlier.widenings.contains(it));
        if let Some(widening) = plain.widenings.iter().find(is_new).filter(|_| !self.converter.choices.allow_widening) {
            return Err(format!("it would be widened: {widening}"));
        }
        let (new, old) = (self.read(&plain.bare)?, earlier.as_ref().map(|it| self.read(&it.bare)).transpose()?);
        let prompt = match &old {
            _ if !own.has_prompt => (!have_same_prompt(&file, &new)).then(|| new.document.body().to_owned()),
            _ if !has_news => None,
            None => return Err(NO_HISTORY.to_owned()),
            Some(old) => match merge_past([old, &file, &new].map(|it| it.document.body())) {
                (merged, true) => Some(merged),
                (_, false) => return Err("the edit touches lines of the prompt that it has otherwise".to_owned()),
            },
        };
        let mut keys = differing_keys(&file, &new);
        keys.retain(|key| !own.keys.contains(key));
        let bare = with_entries(&file.document, &new.document, &keys, prompt.as_deref());
        if self.read(&bare)?.findings.failure().is_some() && file.findings.failure().is_none() {
            return Err("its host would not run it with the edit".to_owned());
        }
        let kept = old.iter().flat_map(|old| differing_keys(old, &new)).filter(|key| own.keys.contains(key));
        let note = |key: String| {
            let message =
                format!("{} keeps its own {}, so it does not get this edit", self.path.display(), ticked(&key));
            Diagnostic::new(Code::OwnDifference, message).about(&key)
        };
        Ok((self.record(self.current, &bare, &own).added_to(&bare), kept.map(note).collect()))
    }

    /// `back` converts from the copy's host to the original's.
    pub fn stand_in(&self, copy: &str, back: &Converter) -> Result<StandIn, String> {
        let (recorded, mut own) = adopted(copy)?;
        let original = self.original_with(recorded.record.origin.sum).ok_or(NO_HISTORY)?;
        let (file, plain) = (self.read(&recorded.bare)?, self.plain(&original)?);
        let (result, unedited) = (self.read(&plain.text)?, self.copy_with(recorded.record.result, &recorded.bare));
        let unedited = unedited.as_deref().map(|text| self.read(text)).transpose()?;

        let prompt = match &unedited {
            _ if !own.has_prompt => {
                (!have_same_prompt(&file, &self.read(&plain.bare)?)).then(|| file.document.body().to_owned())
            }
            None => return Err(NO_HISTORY.to_owned()),
            // An edit to lines that only the copy has stays there.
            Some(unedited) => Some(merge_past([unedited, &result, &file].map(|it| it.document.body())).0),
        };
        let mut keys = differing_keys(unedited.as_ref().unwrap_or(&result), &file);
        keys.retain(|key| !own.keys.contains(key));
        let text = with_entries(&result.document, &file.document, &keys, prompt.as_deref());
        let has_edits = Recorded::find(&text).is_ok_and(|it| it.is_some_and(|it| it.is_edited()));

        // Whatever the original cannot give again is the copy's own from now on.
        let edited = back.clone().allow_widening(true).convert(&text).text.unwrap_or(original);
        own.add(own_of(&file, &self.read(&self.plain(&edited)?.bare)?));
        let settled =
            Recorded { record: self.record(&edited, &recorded.bare, &own), bare: recorded.bare.clone(), span: 0..0 };
        Ok(StandIn { text, has_edits, copy: copy.to_owned(), settled })
    }

    fn plain(&self, original: &str) -> Result<Plain, String> {
        let converter = self.converter.clone().allow_widening(true).record(true);
        let source = Source { text: original, host: self.original.host, place: self.place(), ..Source::default() };
        let (draft, diagnostics) = self.original.draft(&converter, self.context, source);
        let Some(text) = draft.map(|draft| draft.text) else {
            let error = diagnostics.iter().find(|it| it.is_error()).map_or("", |it| &it.message);
            return Err(format!("{} cannot be converted for it: {error}", self.original.path.display()));
        };
        let Ok(Some(Recorded { mut record, bare, .. })) = Recorded::find(&text) else {
            return Err(UNREADABLE.to_owned());
        };
        // A copy gets no additions, since it ran without them.
        record.appendix = None;
        let widenings = diagnostics.into_iter().filter(|it| it.code == Code::Widened).map(|it| it.message).collect();
        Ok(Plain { text: record.added_to(&bare), bare, widenings })
    }

    fn read<'t>(&'t self, text: &'t str) -> Result<Reading<'t>, String> {
        Reading::new(self.converter.to, text).map_err(|error| format!("{UNREADABLE} ({})", error.message))
    }

    fn place(&self) -> Place {
        Place::new(self.original.level, &self.original.relative).in_project(self.original.project)
    }

    /// A later edit is told from these two versions, which git may never get.
    fn record(&self, original: &str, bare: &str, own: &Own) -> Record {
        for version in [original, bare] {
            self.context.history.keep(&self.context.disk, version);
        }
        let host = self.original.host.map(Host::id).unwrap_or_default().to_owned();
        Record::of_copy(Origin { host, place: self.place(), sum: Sum::of(original) }, self.converter.to.id(), bare, own)
    }

    fn original_with(&self, sum: Sum) -> Option<String> {
        let root = self.original.root().unwrap_or(parent(&self.original.path));
        self.version(sum, self.current, self.original.host?, (root, &self.original.path))
    }

    fn copy_with(&self, sum: Sum, present: &str) -> Option<String> {
        self.version(sum, present, self.converter.to, (parent(self.path), self.path))
    }

    fn version(&self, sum: Sum, present: &str, host: Host, (root, path): (&Path, &Path)) -> Option<String> {
        if Sum::of(present) == sum {
            return Some(present.to_owned());
        }
        self.context.history.find(&self.context.disk, sum, (root, Some(&host.schema.layout)), path).ok()?
    }
}

fn adopted(copy: &str) -> Result<(Recorded, Own), String> {
    let recorded = Recorded::find(copy).ok().flatten().ok_or(UNREADABLE)?;
    let own = recorded.record.own().ok_or(UNREADABLE)?;
    Ok((recorded, own))
}

fn described(own: &Own, copy: &Reading, plain: &Reading) -> Vec<String> {
    let host = copy.host;
    let [has, would_have] = [copy, plain].map(|reading| Grants::of(host, &reading.item));
    let mut parts = Vec::new();
    for (verb, more, fewer) in [(HAS_MORE, &has, &would_have), ("lacks", &would_have, &has)] {
        let tools = Vec::from_iter(more.beyond(fewer).map(|tool| ticked(tool.spelled(host))));
        parts.extend((!tools.is_empty()).then(|| format!("{verb} {}", some_of(tools))));
    }
    let is_told = |key: &&String| !parts.is_empty() && host.roles_of(key).any(|role| role.is_tool_list());
    let keys = differing_keys(plain, copy);
    let others = keys.iter().filter(|key| !is_told(key)).map(ticked);
    let others = Vec::from_iter(others.chain(own.has_prompt.then(|| "prompt".to_owned())));
    parts.extend((!others.is_empty()).then(|| format!("has its own {}", listed(others, "and"))));
    parts
}
