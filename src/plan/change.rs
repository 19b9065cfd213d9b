//! Carrying out the verdict on one result and one path.

use std::path::Path;
use std::{fs, io};

use super::verdict::{self, Verdict};
use super::write::{self, Mode, Staged, unwritable};
use super::{Folder, Input, Outcome, Policy, Status};
use crate::convert::{Converter, Draft, Route};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::files::real_path;
use crate::record::Sum;

pub(super) struct Change<'c> {
    pub converter: &'c Converter<'c>,
    pub policy: &'c Policy,
    pub folder: &'c Folder<'c>,
    pub input: &'c Input<'c>,
    pub source: &'c str,
    pub draft: &'c Draft,
    pub path: &'c Path,
}

impl Change<'_> {
    pub fn settle(&self, existing: Result<Option<String>, Diagnostic>, mut outcome: Outcome) -> Outcome {
        let (draft, path) = (self.draft, self.path);
        let verdict = match &existing {
            Ok(Some(text))
                if text == self.source
                    && draft.route != Route::Copy
                    && real_path(path) == real_path(&self.input.path) =>
            {
                outcome.fail(Diagnostic::new(
                    Code::Conflict,
                    format!("{} is the source itself; convert it with --in-place", path.display()),
                ));
                return outcome;
            }
            Ok(existing) => verdict::decide(self.converter, self.source, draft, existing.as_deref()),
            Err(error) => Verdict::Conflict(format!("is in the way ({})", error.message)),
        };
        let existing = existing.ok().flatten();
        // A copy in some other folder is not the origin, which would still lack the edits.
        let reaches_origin = || match verdict {
            Verdict::Keep => false,
            Verdict::Conflict(_) => true,
            _ => {
                self.folder.level.is_some() || existing.as_deref().is_some_and(|text| Sum::of(text) == draft.origin.sum)
            }
        };
        let renews = self.policy.write
            && draft.route == Route::Back
            && draft.is_ahead
            && self.input.text.is_none()
            && reaches_origin();
        if matches!(verdict, Verdict::Leave | Verdict::Keep) {
            outcome.diagnostics.retain(|diagnostic| !matches!(diagnostic.code, Code::Restored | Code::LevelChanged));
        }
        match self.apply(&verdict, existing.as_deref(), &mut outcome) {
            Ok(()) if renews => outcome.diagnostics.extend(self.renew()),
            Ok(()) => {}
            Err(error) => outcome.fail(error),
        }
        outcome
    }

    fn apply(&self, verdict: &Verdict, existing: Option<&str>, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let (path, policy) = (self.path, self.policy);
        let text = match verdict {
            Verdict::Leave => {
                outcome.status = Status::Unchanged;
                return Ok(());
            }
            Verdict::Keep => {
                let message = format!(
                    "kept {}, which was edited; convert it the other way to carry the edit over",
                    path.display()
                );
                outcome.diagnostics.push(Diagnostic::new(Code::DestinationEdited, message));
                outcome.status = Status::Skipped;
                return Ok(());
            }
            Verdict::Adopt(text) => text,
            Verdict::Create | Verdict::Update | Verdict::Conflict(_) => &self.draft.text,
        };
        outcome.status = if matches!(verdict, Verdict::Create) { Status::Created } else { Status::Updated };
        outcome.diff =
            policy.diff(existing.map_or((&self.input.path, self.source), |existing| (path, existing)), (path, text));
        match verdict {
            Verdict::Conflict(reason) if !policy.force => {
                Err(Diagnostic::new(Code::Conflict, format!("{} {reason}", path.display())))
            }
            Verdict::Create | Verdict::Conflict(_)
                if self.draft.route == Route::Back && write::leaves(&self.folder.root, path) =>
            {
                Err(unwritable(path, "a link leads out of the destination"))
            }
            _ if policy.write => self.write(verdict, text.as_bytes(), outcome).map_err(|error| unwritable(path, error)),
            _ => Ok(()),
        }
    }

    fn write(&self, verdict: &Verdict, content: &[u8], outcome: &mut Outcome) -> io::Result<()> {
        let path = self.path;
        match verdict {
            Verdict::Create => {
                let is_there = || path.is_file() && fs::read(path).is_ok_and(|there| there == content);
                // Another run may have been quicker.
                Staged::new(path, content, Mode::like(&self.input.path))?
                    .commit()
                    .or_else(|error| if is_there() { Ok(()) } else { Err(error) })
            }
            Verdict::Conflict(_) if !path.is_file() => Err(io::Error::other("it is not a regular file")),
            Verdict::Conflict(_) => {
                let staged = Staged::over(path, content, false)?;
                outcome.diagnostics.push(write::back_up(path)?);
                staged.commit()
            }
            _ => Staged::over(path, content, self.draft.route == Route::Back)?.commit(),
        }
    }

    /// Brings the source's record up to date, now that its edits are in the origin.
    fn renew(&self) -> Option<Diagnostic> {
        let (path, text) = (&self.input.path, verdict::renewed(self.converter.to, self.source, self.draft)?);
        Some(match Staged::over(path, text.as_bytes(), true).and_then(Staged::commit) {
            Ok(()) => Diagnostic::new(
                Code::RecordRenewed,
                "its edits are in the original now, so its record was brought up to date",
            ),
            Err(error) => unwritable(path, format!("{error}, so its record is out of date")).at_most(Severity::Warning),
        })
    }
}
