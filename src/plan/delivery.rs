//! Bringing one result to its path in a folder.

use std::path::Path;
use std::{fs, io};

use super::change::Change;
use super::folder::Folder;
use super::input::Input;
use super::outcome::Outcome;
use super::policy::Policy;
use super::verdict::{Verdict, by_record, renewed};
use crate::convert::{Converter, Draft, Route};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::write::{Mode, Staged, unwritable};
use crate::files::{real_path, write};
use crate::record::Sum;

/// What is at a path, or why that cannot be told.
pub(super) type Existing = Result<Option<String>, Diagnostic>;

pub(super) struct Delivery<'d> {
    pub converter: &'d Converter<'d>,
    pub policy: &'d Policy,
    pub folder: &'d Folder<'d>,
    pub input: &'d Input<'d>,
    pub source: &'d str,
    pub draft: &'d Draft,
    pub path: &'d Path,
}

impl Delivery<'_> {
    pub fn run(&self, existing: Existing, outcome: &mut Outcome) {
        let (draft, path) = (self.draft, self.path);
        let verdict = match &existing {
            Ok(Some(text)) if self.is_source_itself(text) => {
                return outcome
                    .conflict(format!("{} is the source itself; convert it with --in-place", path.display()));
            }
            Ok(existing) => by_record(self.converter, self.source, draft, existing.as_deref()),
            Err(error) => Verdict::Conflict(format!("is in the way ({})", error.message)),
        };
        if matches!(verdict, Verdict::Leave | Verdict::Keep(_)) {
            outcome.diagnostics.retain(|diagnostic| !matches!(diagnostic.code, Code::Restored | Code::LevelChanged));
        }
        let existing = existing.ok().flatten();
        let content = if let Verdict::Adopt(text) = &verdict { text } else { &draft.text }.as_bytes();
        let change = Change {
            path,
            content,
            existing: existing.as_deref().map(str::as_bytes),
            source: self.source,
            verdict: &verdict,
        };
        if change.enter(self.policy, outcome)
            && let Err(error) = self.write(&change, outcome)
        {
            outcome.fail(unwritable(path, error));
        }
        if self.policy.write && !outcome.has_failed() && self.carries_edits_home(&verdict, existing.as_deref()) {
            outcome.diagnostics.extend(self.renew());
        }
    }

    fn is_source_itself(&self, existing: &str) -> bool {
        existing == self.source
            && self.draft.route != Route::Copy
            && real_path(self.path) == real_path(&self.input.path)
    }

    fn carries_edits_home(&self, verdict: &Verdict, existing: Option<&str>) -> bool {
        let draft = self.draft;
        // A copy in some other folder is not the origin, which would still lack the edits.
        let is_origin = || match verdict {
            Verdict::Keep(_) => false,
            Verdict::Conflict(_) => true,
            _ => self.folder.level.is_some() || existing.is_some_and(|text| Sum::of(text) == draft.origin.sum),
        };
        draft.route == Route::Back && draft.is_ahead && self.input.text.is_none() && is_origin()
    }

    fn write(&self, change: &Change, outcome: &mut Outcome) -> io::Result<()> {
        let (path, content, is_back) = (self.path, change.content, self.draft.route == Route::Back);
        match change.verdict {
            Verdict::Create | Verdict::Conflict(_) if is_back && write::leaves(&self.folder.root, path) => {
                Err(io::Error::other("a link leads out of the destination"))
            }
            _ if !self.policy.write => Ok(()),
            Verdict::Create => {
                // Another run may have been quicker.
                let is_there = || path.is_file() && fs::read(path).is_ok_and(|there| there == content);
                let written = Staged::new(path, content, Mode::like(&self.input.path))?.commit();
                written.or_else(|error| if is_there() { Ok(()) } else { Err(error) })
            }
            Verdict::Conflict(_) if !path.is_file() => Err(io::Error::other("it is not a regular file")),
            _ => {
                let staged = Staged::over(path, content, is_back)?;
                change.back_up(outcome)?;
                staged.commit()
            }
        }
    }

    /// Brings the source's record up to date, now that its edits are in the origin.
    fn renew(&self) -> Option<Diagnostic> {
        let (path, text) = (&self.input.path, renewed(self.converter.to, self.source, self.draft)?);
        Some(match Staged::over(path, text.as_bytes(), true).and_then(Staged::commit) {
            Ok(()) => Diagnostic::new(
                Code::RecordRenewed,
                "its edits are in the original now, so its record was brought up to date",
            ),
            Err(error) => unwritable(path, format!("{error}, so its record is out of date")).at_most(Severity::Warning),
        })
    }
}
