//! What git knows of one work tree.
//!
//! Each kind of question starts one process, however many files it is asked about.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::exclude_file::ExcludeFile;
use crate::collections::HashMap;
use crate::document::MAX_BYTES;
use crate::files::git::{self, Dialogue, Refusal};
use crate::files::{self, parent};
use crate::parallel::lock;

/// The mode under which git's index holds a link.
const LINK_MODE: &str = "120000";

pub(super) struct Repository {
    /// Without links, as are all paths that it is asked about.
    pub root: PathBuf,
    pub exclude_file: ExcludeFile,
    ignore_checker: OnceLock<Result<Mutex<Dialogue>, Refusal>>,
    object_reader: OnceLock<Result<Mutex<Dialogue>, Refusal>>,
    index: OnceLock<Result<Index, Refusal>>,
}

/// By their paths. In a conflict, a file has several.
type Index = HashMap<String, Vec<Tracked>>;

/// A file in git's index.
pub(super) struct Tracked {
    pub id: String,
    pub is_link: bool,
}

/// The pattern that decides whether git ignores a path.
pub(super) enum IgnoreRule {
    None,
    Ignores(Vec<u8>),
    /// It starts with `!`, and a line in `info/exclude` cannot overrule it.
    Exempts,
}

impl Repository {
    /// There is none unless `folder` is the root of a work tree.
    pub fn at(folder: &Path) -> Option<Self> {
        let own = git_folder(folder).filter(|own| own.join("HEAD").exists())?;
        // The work trees of one repository share their `info/exclude`.
        let exclude_file = match files::read(&own.join("commondir")) {
            Ok(common) => ExcludeFile::new(folder, &own.join(common.trim_end()), own.file_name()),
            Err(_) => ExcludeFile::new(folder, &own, None),
        };
        let (ignore_checker, object_reader, index) = Default::default();
        Some(Self { root: folder.to_owned(), exclude_file, ignore_checker, object_reader, index })
    }

    /// Whether git would leave the file out of `git add -A`.
    pub fn ignores(&self, path: &Path) -> Result<bool, Refusal> {
        // Most files are tracked, and then git need not be asked about each.
        Ok(self.tracked(path)?.is_none()
            && (self.exclude_file.has(path) || matches!(self.ignore_rule(path)?, IgnoreRule::Ignores(_))))
    }

    pub fn ignore_rule(&self, path: &Path) -> Result<IgnoreRule, Refusal> {
        // Without the dot, a name that starts with a colon would be taken for a flag.
        let question = [b"./", &files::bytes_with_slashes(self.relative(path))[..], b"\0"].concat();
        lock(self.ignore_checker()?).ask(&question, |answer| {
            let [_file, _line, pattern, _path] = [(); 4].map(|()| read_field(answer, b'\0'));
            let pattern = pattern?;
            Ok(match pattern.first() {
                None => IgnoreRule::None,
                Some(b'!') => IgnoreRule::Exempts,
                Some(_) => IgnoreRule::Ignores(pattern),
            })
        })
    }

    fn ignore_checker(&self) -> Result<&Mutex<Dialogue>, Refusal> {
        let arguments = ["check-ignore", "--stdin", "-z", "--verbose", "--non-matching", "--no-index"];
        let start = || Dialogue::start(&self.root, &arguments).map(Mutex::new);
        self.ignore_checker.get_or_init(start).as_ref().map_err(Clone::clone)
    }

    /// Starts what most runs need. Whoever asks later hears of a refusal.
    pub fn prepare(&self) {
        drop((self.index(), self.ignore_checker()));
    }

    pub fn tracked(&self, path: &Path) -> Result<Option<&Tracked>, Refusal> {
        Ok(self.index()?.get(&files::with_slashes(self.relative(path))).and_then(|sides| sides.first()))
    }

    /// The tracked files below `folder`, as paths from the root. Each side of a conflict is one.
    pub fn tracked_below(&self, folder: &Path) -> Result<Vec<(&Path, &Tracked)>, Refusal> {
        let all = self.index()?.iter().flat_map(|(path, sides)| sides.iter().map(move |side| (Path::new(path), side)));
        Ok(all.filter(|(path, _)| path.starts_with(self.relative(folder))).collect())
    }

    /// There are none if git does not answer.
    pub fn tracked_paths(&self) -> impl Iterator<Item = &String> {
        self.index().into_iter().flat_map(Index::keys)
    }

    fn index(&self) -> Result<&Index, Refusal> {
        self.index.get_or_init(|| self.read_index()).as_ref().map_err(Clone::clone)
    }

    fn read_index(&self) -> Result<Index, Refusal> {
        let mut index = Index::default();
        for entry in git::output(&self.root, ["ls-files", "--stage", "-z"])?.split('\0') {
            if let Some((header, path)) = entry.split_once('\t')
                && let [mode, id, _stage] = Vec::from_iter(header.split(' '))[..]
            {
                index
                    .entry(path.to_owned())
                    .or_default()
                    .push(Tracked { id: id.to_owned(), is_link: mode == LINK_MODE });
            }
        }
        Ok(index)
    }

    /// What git prints for the words of `command`, about the files at or below `path`.
    pub fn output_about(&self, command: &str, path: &Path) -> Result<String, Refusal> {
        let words = ["--literal-pathspecs"].into_iter().chain(command.split(' ')).chain(["--"]).map(Path::new);
        git::output(&self.root, words.chain([Path::new(".").join(self.relative(path)).as_path()]))
    }

    /// The text of the version with this id, if git has it and it is no larger than an agent file.
    pub fn text_of(&self, id: &str) -> Result<Option<String>, Refusal> {
        let start = || Dialogue::start(&self.root, &["cat-file", "--batch"]).map(Mutex::new);
        let reader = self.object_reader.get_or_init(start).as_ref().map_err(Clone::clone)?;
        lock(reader).ask(format!("{id}\n").as_bytes(), |answer| {
            // The answer is a line that ends in the size, the content, and a line end. An unknown id has no size.
            let header = String::from_utf8_lossy(&read_field(answer, b'\n')?).into_owned();
            let Some(size) = header.rsplit(' ').next().and_then(|size| size.parse::<u64>().ok()) else {
                return Ok(None);
            };
            let (mut rest, mut content) = (answer.take(size + 1), Vec::new());
            if size > MAX_BYTES as u64 {
                return io::copy(&mut rest, &mut io::sink()).map(|_| None);
            }
            rest.read_to_end(&mut content)?;
            content.pop();
            Ok(String::from_utf8(content).ok())
        })
    }

    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}

/// In a linked work tree or a submodule, `.git` is a file that names the folder.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let entry = root.join(".git");
    if entry.is_dir() {
        return Some(entry);
    }
    let text = files::read_if_present(&entry).ok()??;
    Some(parent(&entry).join(text.strip_prefix("gitdir:")?.trim()))
}

fn read_field(answer: &mut impl BufRead, end: u8) -> io::Result<Vec<u8>> {
    let mut field = Vec::new();
    answer.read_until(end, &mut field)?;
    if field.pop() == Some(end) { Ok(field) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
