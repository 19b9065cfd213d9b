//! What the prompt of a file in a host's folder refers to, as it will be in the target.

use super::additions::with_own_folders;
use crate::files::with_slashes;
use crate::host::{FileKind, Host, Level};
use crate::read::Reading;
use crate::record::Origin;
use crate::translate::Renames;

/// The file's text with the new names of the items that it calls, and paths for its host's variables.
pub(super) fn with_new_references(file: &Reading, to: Host, origin: &Origin, renames: &Renames) -> Option<String> {
    let (document, has_variables) = (&file.document, matches!(to.schema.kind, FileKind::Skill | FileKind::Command));
    if renames.is_empty() && !has_variables {
        return None;
    }
    let mut prompt = renames.in_text(document.body());
    if let Some(folder) = own_folder(to, origin).filter(|_| has_variables) {
        prompt = with_own_folders(file.host, &prompt, &folder);
    }
    Some([&document.text[..document.fences.body.start], &prompt].concat())
}

/// The folder that the result will lie in, as a prompt names it.
fn own_folder(to: Host, origin: &Origin) -> Option<String> {
    let (files, place) = (&to.table.files, &origin.place);
    let root = if place.level? == Level::User { format!("~/{}", files.in_home()) } else { files.folder.clone() };
    Some(format!("{root}/{}/{}", to.schema.layout.folder, with_slashes(place.path()?.parent()?)))
}
