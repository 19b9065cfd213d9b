//! The patches by which some models change several files in one call.

pub(super) const OPENING: &str = "*** Begin Patch";

/// What a patch does to one file.
#[derive(Debug, Default, PartialEq)]
pub(super) struct FileChange {
    pub path: String,
    /// Whether it writes or deletes the whole file.
    pub creates: bool,
    pub old: String,
    pub new: String,
}

/// A file that moves is changed under its old name, and written under its new one.
pub(super) fn changes_in(patch: &str) -> Vec<FileChange> {
    let headings = [("Add File", true), ("Update File", false), ("Delete File", true), ("Move to", true)];
    let mut changes: Vec<FileChange> = Vec::new();
    for line in patch.lines() {
        let heading = line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(':'));
        if let Some((kind, path)) = heading
            && let Some(&(_, creates)) = headings.iter().find(|(name, _)| *name == kind)
        {
            changes.push(FileChange { path: path.trim().to_owned(), creates, ..FileChange::default() });
        } else if let (Some(change), Some((sign, text))) = (changes.last_mut(), line.split_at_checked(1)) {
            for (signs, side) in [(" -", &mut change.old), (" +", &mut change.new)] {
                if signs.contains(sign) {
                    side.extend([text, "\n"]);
                }
            }
        }
    }
    changes
}

impl FileChange {
    /// The reverse of [`changes_in`].
    pub fn as_patch(&self) -> String {
        let signed = |sign: char, text: &str| text.lines().map(|line| format!("{sign}{line}\n")).collect::<String>();
        let heading =
            if self.creates { format!("Add File: {}", self.path) } else { format!("Update File: {}\n@@", self.path) };
        format!("{OPENING}\n*** {heading}\n{}{}*** End Patch", signed('-', &self.old), signed('+', &self.new))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_a_patch_is_found() {
        let patch = "*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: c\n@@\n x\n-y\n+z\n  *** Delete File: d\n*** End Patch";
        let changes = changes_in(patch);
        assert_eq!(
            Vec::from_iter(changes.iter().map(|it| (&*it.path, it.creates))),
            [("a b", false), ("c", true), ("d", true)]
        );
        assert_eq!((&*changes[1].old, &*changes[1].new), ("x\ny\n", "x\nz\n"));
    }

    #[test]
    fn a_change_is_read_as_it_was_written() {
        let change = FileChange { path: "a".into(), creates: false, old: "x\n".into(), new: "y\nz\n".into() };
        assert_eq!(changes_in(&change.as_patch()), [change]);
    }
}
