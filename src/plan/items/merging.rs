//! Bringing together an original and a result that were both edited, from the version that they last shared.

use std::path::Path;

use super::folder::Folder;
use super::input::Input;
use crate::convert::three_way::merge_files;
use crate::convert::{Converter, Draft, Route, Source};
use crate::files::git::Refusal;
use crate::files::parent;
use crate::host::Host;
use crate::plan::run_context::RunContext;
use crate::record::{Flag, Recorded, Sum};

/// A result on its way to a path that may be taken.
pub(super) struct Arrival<'m> {
    pub converter: &'m Converter<'m>,
    pub context: &'m RunContext,
    pub folder: &'m Folder<'m>,
    pub input: &'m Input<'m>,
    /// The input's text.
    pub source: &'m str,
    pub draft: &'m Draft,
    pub path: &'m Path,
}

impl Arrival<'_> {
    pub fn has_earlier_original(&self, sum: Sum) -> bool {
        matches!(self.earlier_original(sum), Ok(Some(_)))
    }

    /// The version of the original with this checksum, if the original is one of the two files.
    fn earlier_original(&self, sum: Sum) -> Result<Option<String>, Refusal> {
        let (input, draft, RunContext { disk, history, .. }) = (self.input, self.draft, self.context);
        let layout = self.converter.to.peer(&draft.origin.host).map(|home| &home.schema.layout);
        if draft.route == Route::Back {
            history.find(disk, sum, (&self.folder.root, layout), self.path)
        } else if draft.from == draft.origin.host {
            let root = input.root().filter(|root| root.is_dir()).unwrap_or(parent(&input.path));
            history.find(disk, sum, (root, layout), &input.path)
        } else {
            Ok(None)
        }
    }

    /// The `original` with the source's edits too, or a clause that says why not.
    pub fn merge_into_original(&self, original: &str) -> Result<String, String> {
        self.merge(self.converter.to, self.draft.origin.sum, original, &self.draft.text)
    }

    /// The `result` with the source's edits too. Its record says that the original still lacks its own.
    pub fn merge_into_result(&self, result: &str, recorded: &Recorded) -> Result<String, String> {
        let (converter, origin) = (self.converter, &self.draft.origin);
        let unfit = || "and its edits do not fit the original".to_owned();
        let home = converter.to.peer(&origin.host).ok_or_else(unfit)?;
        let back = Converter { to: home, from: None, ..converter.clone() };
        let edited = back.convert(result).text.ok_or_else(unfit)?;
        let merged = self.merge(home, recorded.record.origin.sum, self.source, &edited)?;

        let name = self.draft.old_name.as_ref().and(Some(self.draft.name.as_str()));
        let source = Source { text: &merged, host: Some(home), place: origin.place.clone(), name, ..Source::default() };
        let text = self.input.draft(converter, self.context, source).0.ok_or_else(unfit)?.text;
        let Ok(Some(Recorded { mut record, bare, .. })) = Recorded::find(&text) else { return Ok(text) };
        record.origin.sum = origin.sum;
        record.set(Flag::Ahead, Sum::of(&merged) != origin.sum);
        // It still counts as edited. Otherwise another edited result could replace it, and the edits are nowhere else.
        if let Ok(Some(plain)) = Recorded::find(&self.draft.text)
            && record.has(Flag::Ahead)
        {
            record.result = plain.record.result;
        }
        Ok(record.added_to(&bare))
    }

    fn merge(&self, home: Host, shared: Sum, original: &str, edited: &str) -> Result<String, String> {
        // The user has said which side wins.
        let base = if self.context.force { Ok(None) } else { self.earlier_original(shared) };
        let base =
            base.map_err(|refusal| format!("and git does not give the version that both came from ({refusal})"))?;
        let base = base.ok_or("and git's history does not have the version that both came from")?;
        merge_files(home, &base, original, edited).map_err(|part| format!("in ways that overlap in {part}"))
    }
}
