//! One file of a bundle, and the verdict on it.

use std::path::{Path, PathBuf};

use crate::convert::three_way::merge_files;
use crate::disk::{Content, Mode};
use crate::document::merge::merge_lines;
use crate::document::with_line_ends;
use crate::host::Host;
use crate::pairing::{Provenance, Standing};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::plan::verdict::Verdict;
use crate::record::{Recorded, Sum};

pub(crate) struct BundledFile<'h> {
    /// The host that reads it, if it is an agent, a command or a skill.
    pub host: Option<Host<'h>>,
    /// The files that it is made from. Without a `text`, it is a copy of the first.
    pub sources: Vec<PathBuf>,
    pub text: Option<String>,
    pub outcome: Outcome,
}

impl BundledFile<'_> {
    /// A copy of the file at `source`, which reports call `shown`.
    pub fn copy_of(source: PathBuf, shown: &Path) -> Self {
        Self {
            host: None,
            sources: vec![source],
            text: None,
            outcome: Outcome::new(shown, Status::Created, Vec::new()),
        }
    }
}

/// A file of a bundle beside what is at its destination.
pub(super) struct Meeting<'m> {
    pub file: &'m BundledFile<'m>,
    pub path: &'m Path,
    pub new: &'m Content,
    pub present: Option<&'m Content>,
    pub last_written: Option<Sum>,
}

impl Meeting<'_> {
    /// A script's line ends matter, and a converted text's do not.
    fn sum_of(&self, content: &Content) -> Sum {
        let text = if self.file.text.is_some() { content.text() } else { None };
        text.map_or_else(|| Sum::from_hash(content.hash()), |text| Sum::of(&text))
    }

    /// What the checksum file is to have once the destination is in step.
    pub fn new_sum(&self) -> Sum {
        let is_as_before = |old: &Sum| self.present == Some(self.new) && has_sum(self.new, *old);
        self.last_written.filter(is_as_before).unwrap_or_else(|| self.sum_of(self.new))
    }

    /// `folder` is the bundle's, in whose history the last written version may be.
    pub fn verdict(&self, folder: &Path, context: &RunContext) -> Verdict {
        let Some(present) = self.present else { return Verdict::Create };
        if self.sum_of(present) == self.sum_of(self.new) {
            return if self.lacks_run_bit() { Verdict::Update } else { Verdict::Leave };
        }
        Verdict::by_standing(self.standing(present), "its source has nothing new for it", || {
            let reason = "was edited, and its source has another version; make both the same, or delete this copy";
            self.merged(present, folder, context).map_or_else(|| Verdict::Conflict(reason.to_owned()), Verdict::Merge)
        })
    }

    fn standing(&self, present: &Content) -> Standing {
        let Some(old) = self.last_written else { return Standing::Diverged };
        let provenance = Provenance { given: old, left: old };
        match provenance.standing(Some(&self.sum_of(self.new)), Some(&self.sum_of(present))) {
            // A checkout may have changed the line ends on both sides.
            Standing::Diverged => {
                let has_news = !has_sum(self.new, old) && !self.is_new_only_in_record(old, present);
                Standing::of(!has_sum(present, old), has_news)
            }
            standing => standing,
        }
    }

    fn lacks_run_bit(&self) -> bool {
        matches!(self.new, Content::OfFile { path, .. } if Mode::like(path).is_executable())
            && self.path.exists()
            && !Mode::like(self.path).is_executable()
    }

    /// Whether the result is, apart from its record, what was last written with the sum `old`.
    fn is_new_only_in_record(&self, old: Sum, present: &Content) -> bool {
        let recorded = |text: &str| Recorded::find(text).ok().flatten();
        let Some(new) = self.file.text.as_deref().and_then(recorded) else { return false };
        let without_fences = with_line_ends(&new.bare, "\n").strip_prefix("---\n---\n").map(Sum::of);
        [Some(new.record.result), without_fences].contains(&Some(old))
            || present.text().and_then(|text| recorded(&text)).is_some_and(|it| it.record.result == new.record.result)
    }

    /// The edited file with what its source has changed. It gets the new record, and so counts as edited.
    fn merged(&self, present: &Content, folder: &Path, context: &RunContext) -> Option<String> {
        // The user has said which side wins.
        if context.force {
            return None;
        }
        let base = context.history.find(&context.disk, self.last_written?, (folder, None), self.path).ok()??;
        let (edited, new) = (present.text()?, self.new.text()?);
        let Some(host) = self.file.host else { return merge_lines([&base, &edited, &new]) };
        let [(_, base), (_, edited), (record, new)] = [&*base, &edited, &new].map(|text| match Recorded::find(text) {
            Ok(Some(Recorded { record, bare, .. })) => (Some(record), bare),
            _ => (None, text.to_owned()),
        });
        let merged = merge_files(host, &base, &edited, &new).ok()?;
        Some(record.map_or_else(|| merged.clone(), |record| record.added_to(&merged)))
    }
}

/// Whether the content has this checksum, with the line ends of any platform.
pub(super) fn has_sum(content: &Content, sum: Sum) -> bool {
    let with_either_end = |text: &str| ["\n", "\r\n"].map(|end| Sum::of_bytes(with_line_ends(text, end).as_bytes()));
    Sum::from_hash(content.hash()) == sum || content.text().is_some_and(|text| with_either_end(&text).contains(&sum))
}
