//! The paths that a conversion gives its results.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::host::{Host, Layout};

/// `a/b/c.md` as `a-b-c.md`, with as many of its folders as a file name has room for.
pub(crate) fn flattened(relative: &Path) -> PathBuf {
    const ROOM: usize = 200;
    let mut parts = relative.iter().rev();
    let mut name = parts.next().unwrap_or_default().to_owned();
    for folder in parts {
        if name.len() + folder.len() < ROOM {
            name = OsString::from_iter([folder, "-".as_ref(), &name]);
        }
    }
    name.into()
}

/// `a_2.md` sorts after `a.md`, which `a-2.md` does not, and a host may load only the first of one name.
pub(crate) fn numbered(layout: &Layout, path: &Path, number: usize) -> PathBuf {
    layout.path_of(OsString::from_iter([layout.stem_of(path).as_os_str(), format!("_{number}").as_ref()]))
}

/// Whether a conversion could have put the result of `original` at `result`. Each is below its host's folder.
pub(crate) fn is_usual_path((home, original): (Host, &Path), (host, result): (Host, &Path)) -> bool {
    let (home, layout) = (&home.schema.layout, &host.schema.layout);
    let (original, result) = (home.stem_of(original), layout.stem_of(result));
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let own = name(&result);
    let unnumbered = own.rsplit_once('_').filter(|(_, number)| number.parse::<usize>().is_ok()).map(|(stem, _)| stem);
    let is_usual_name = [name(&original), name(&flattened(&original))]
        .iter()
        .map(|usual| name(&layout.unhidden(Path::new(usual))))
        .any(|usual| usual == own || Some(&*usual) == unnumbered);
    is_usual_name && (!(home.keeps_subfolders() && layout.keeps_subfolders()) || original.parent() == result.parent())
}
