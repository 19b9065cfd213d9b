//! One thing that is to happen to one file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

use super::content::Content;
use crate::diagnostic::Diagnostic;
use crate::host::Host;

#[derive(Clone, Debug)]
#[must_use]
pub(crate) struct Change {
    pub path: PathBuf,
    pub(super) action: Action,
    /// The files that its text comes from. It is as private as the most private of them.
    pub(super) sources: Vec<PathBuf>,
    /// Whether the user asked for this very copy, so that git may commit it whatever it makes of the sources.
    pub(super) has_consent: bool,
    /// Whether the file also holds what a person typed into it, which cannot be made again.
    pub(super) holds_work: bool,
    /// Whether it is a person's own file, which is never hidden from git.
    pub(super) is_users: bool,
    pub(super) keeps_backup: bool,
    /// Whether git must not commit it, whatever has become of its sources.
    pub(super) is_private: bool,
    /// Whether nobody but its owner may read it.
    pub(super) is_secret: bool,
    /// Whether it gets the very permissions of the file that it is copied from.
    pub(super) takes_mode: bool,
    /// The folder that it belongs to. No link may lead it out of there.
    pub(super) root: Option<PathBuf>,
    /// The folders below this one go if the change leaves them empty.
    pub(super) kept_folder: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    /// `old` is what was read there. If the file holds something else by now, it is left alone.
    Write {
        old: Option<Content>,
        new: Content,
    },
    Remove {
        old: Content,
    },
    /// A file or a folder gets this change's path.
    MoveFrom(PathBuf),
    /// The file stays as it is, but its sources may have become private, or public.
    Keep,
}

impl Change {
    fn new(path: &Path, action: Action) -> Self {
        Self {
            path: path.to_owned(),
            action,
            sources: Vec::new(),
            has_consent: false,
            holds_work: false,
            is_users: false,
            keeps_backup: false,
            is_private: false,
            is_secret: false,
            takes_mode: false,
            root: None,
            kept_folder: None,
        }
    }

    pub fn write(path: &Path, old: Option<Content>, new: impl Into<Content>) -> Self {
        Self::new(path, Action::Write { old, new: new.into() })
    }

    /// Writes an agent, a command or a skill of `host`. Both texts are in the Markdown form that conversions work on.
    pub fn of_item(host: Host, path: &Path, old: Option<&str>, new: &str) -> Result<Self, Diagnostic> {
        let stored = |markdown: &str| host.schema.layout.close(path, markdown.to_owned()).map(Content::Text);
        Ok(Self::write(path, old.map(stored).transpose()?, stored(new)?))
    }

    /// Gives a person's own file another text.
    pub fn rewrite(path: &Path, old: &str, new: &str) -> Self {
        Self::write(path, Some(old.into()), new).of_user()
    }

    pub fn remove(path: &Path, old: impl Into<Content>) -> Self {
        Self::new(path, Action::Remove { old: old.into() })
    }

    pub fn rename(from: &Path, to: &Path) -> Self {
        Self::new(to, Action::MoveFrom(from.to_owned()))
    }

    pub fn keep(path: &Path) -> Self {
        Self::new(path, Action::Keep)
    }

    /// Only looks after the privacy of the file as it is.
    pub fn unperformed(self) -> Self {
        Self { action: Action::Keep, ..self }
    }

    pub fn made_from(mut self, sources: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.sources.extend(sources.into_iter().map(Into::into));
        self
    }

    pub fn with_consent(self, has_consent: bool) -> Self {
        Self { has_consent, ..self }
    }

    pub fn holding_work(self, holds_work: bool) -> Self {
        Self { holds_work: holds_work || self.is_users, ..self }
    }

    pub fn of_user(self) -> Self {
        Self { is_users: true, holds_work: true, ..self }
    }

    pub fn with_backup(self, keeps_backup: bool) -> Self {
        Self { keeps_backup, ..self }
    }

    pub fn private(self) -> Self {
        Self { is_private: true, ..self }
    }

    pub fn for_owner_only(self) -> Self {
        Self { is_secret: true, ..self }
    }

    pub fn with_mode_of_content(self) -> Self {
        Self { takes_mode: true, ..self }
    }

    pub fn within(self, root: &Path) -> Self {
        Self { root: Some(root.to_owned()), ..self.emptying_up_to(root) }
    }

    pub fn emptying_up_to(self, folder: &Path) -> Self {
        Self { kept_folder: Some(folder.to_owned()), ..self }
    }

    /// Whether it changes any file.
    pub fn acts(&self) -> bool {
        !matches!(self.action, Action::Keep)
    }

    pub fn creates(&self) -> bool {
        matches!(self.action, Action::Write { old: None, .. } | Action::MoveFrom(_))
    }

    /// The change as a unified diff, if it is one of text. A new file is shown against `source`, with its path.
    pub fn diff(&self, source: (&Path, &str)) -> Option<String> {
        let path = self.path.as_path();
        match &self.action {
            Action::Write { old: None, new } => Some(unified_diff(source, (path, &new.text()?))),
            Action::Write { old: Some(old), new } => {
                Some(unified_diff((path, &old.text().unwrap_or_default()), (path, &new.text()?)))
            }
            Action::Remove { old } => Some(unified_diff((path, &old.text()?), (Path::new("/dev/null"), ""))),
            Action::MoveFrom(_) | Action::Keep => None,
        }
    }
}

pub(crate) fn unified_diff((old_path, old): (&Path, &str), (new_path, new): (&Path, &str)) -> String {
    // A line break in a name would start a line of the diff.
    let name = |path: &Path| {
        let name = path.to_string_lossy();
        if name.contains(char::is_control) { format!("{name:?}") } else { name.into_owned() }
    };
    // Past the time limit a diff is still right, only longer than need be.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    diff.unified_diff().header(&name(old_path), &name(new_path)).to_string()
}
