//! Where the files of one kind lie, what they are called, and which syntax they have.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::diagnostic::Diagnostic;
use crate::document::container::Container;
use crate::document::{commented, toml};

/// Its folders lie below the host's own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Layout {
    pub folder: String,
    /// Further names that the folder may have.
    pub other_folders: Vec<String>,
    pub suffix: String,
    /// A longer form of `suffix` that new files get, and that is no part of a name.
    pub full_suffix: Option<String>,
    /// The host passes over a file whose name starts with one of these characters.
    pub hidden_starts: String,
    /// The syntax of the files that end in `suffix`.
    pub container: Container,
    /// The host also reads files with this ending, which are TOML.
    pub toml_suffix: Option<String>,
    /// The key that holds the prompt in TOML, if that is not `prompt`.
    pub prompt_key: Option<String>,
    pub subfolders: bool,
    /// If present, each item is a folder with a file of this name in it.
    pub main_file: Option<String>,
    /// Of two with one name, the user's wins over the project's.
    pub user_first: bool,
    /// Further folders that the host reads, below a project or the user's home.
    pub shared_folders: Vec<PathBuf>,
    /// Those that it reads only in a project.
    pub shared_in_projects: Vec<PathBuf>,
    /// An item in its own folder takes the place of a namesake in those.
    pub own_folder_wins: bool,
    /// A skill takes the place of a command that has its name.
    pub hides_commands: bool,
    /// The keys that only the adapter reads. They stand in comments, where the host does not see them.
    #[serde(skip)]
    pub commented_keys: Vec<String>,
    pub seen: Option<String>,
}

impl Layout {
    /// The folders of this kind in the host's `own` folder. Where none is there yet, it is the one to make.
    pub fn folders_in(&self, own: &Path) -> Vec<PathBuf> {
        let usual = own.join(&self.folder);
        let mut folders: Vec<_> =
            self.other_folders.iter().map(|name| own.join(name)).filter(|it| it.is_dir()).collect();
        if folders.is_empty() || usual.is_dir() {
            folders.insert(0, usual);
        }
        folders
    }

    /// The first of [`Self::folders_in`].
    pub fn folder_in(&self, own: &Path) -> PathBuf {
        self.folders_in(own).swap_remove(0)
    }

    pub fn names_folder(&self, folder: &Path) -> bool {
        self.other_folders.iter().chain([&self.folder]).any(|name| folder.ends_with(name))
    }

    /// The endings of the files that the host reads, the usual one first.
    pub fn suffixes(&self) -> Vec<&str> {
        [&self.suffix].into_iter().chain(&self.toml_suffix).map(String::as_str).collect()
    }

    /// Whether the file at `path` is TOML. A path with none of the endings stands for a usual file.
    pub fn is_toml(&self, path: &Path) -> bool {
        let ends_in = |suffix: &String| path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes());
        self.container == Container::Toml || self.toml_suffix.as_ref().is_some_and(ends_in)
    }

    pub fn prompt_key(&self) -> &str {
        self.prompt_key.as_deref().unwrap_or("prompt")
    }

    /// The `text` of the file at `path` in the Markdown form that conversions work on.
    pub fn open(&self, path: &Path, text: String) -> Result<String, Diagnostic> {
        let markdown = if self.is_toml(path) { toml::open(&text, self.prompt_key())? } else { text };
        Ok(commented::reveal(markdown, &self.commented_keys))
    }

    /// The reverse of [`Self::open`].
    pub fn close(&self, path: &Path, markdown: String) -> Result<String, Diagnostic> {
        let markdown = commented::hide(markdown, &self.commented_keys);
        if self.is_toml(path) { toml::close(&markdown, self.prompt_key()) } else { Ok(markdown) }
    }

    /// `markdown` as it will be read again from the file at `path`.
    pub fn reopened(&self, path: &Path, markdown: String) -> Result<String, Diagnostic> {
        self.open(path, self.close(path, markdown)?)
    }

    /// The same for a usual file. A text that no such file can hold stays as it is.
    pub fn as_stored(&self, markdown: String) -> String {
        if self.container == Container::Frontmatter && self.commented_keys.is_empty() {
            return markdown;
        }
        self.reopened(Path::new(""), markdown.clone()).unwrap_or(markdown)
    }

    /// Gives diagnostics about the `markdown` form of the file at `path` the lines that they have in its `text`.
    pub fn relocate(&self, path: &Path, [text, markdown]: [&str; 2], diagnostics: &mut [Diagnostic]) {
        if !self.is_toml(path) {
            return;
        }
        for it in diagnostics {
            it.line = toml::line_in_toml(text, markdown, self.prompt_key(), it.field.as_deref(), it.line);
            (it.span, it.column) = (None, 1);
        }
    }

    /// Whether an item can lie in a subfolder that is not its own.
    pub fn keeps_subfolders(&self) -> bool {
        self.subfolders && self.main_file.is_none()
    }

    pub fn is_hidden(&self, path: &Path) -> bool {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(|first| self.hidden_starts.contains(first)))
    }

    /// `stem` without the start that would hide its file.
    pub fn unhidden(&self, stem: &Path) -> PathBuf {
        let Some(name) = stem.file_name().filter(|_| self.is_hidden(stem)) else { return stem.to_owned() };
        let name = name.to_string_lossy();
        let visible = name.trim_start_matches(|first| self.hidden_starts.contains(first));
        stem.with_file_name(if visible.is_empty() { "agent" } else { visible })
    }

    /// The path of the item that is called `stem`, which may have folders in it.
    pub fn path_of(&self, stem: impl AsRef<Path>) -> PathBuf {
        match &self.main_file {
            // One item's folder cannot hold another's.
            Some(file) => Path::new(&Vec::from_iter(stem.as_ref()).join("-".as_ref())).join(file),
            None => {
                let suffix = self.full_suffix.as_ref().unwrap_or(&self.suffix);
                OsString::from_iter([self.unhidden(stem.as_ref()).as_os_str(), suffix.as_ref()]).into()
            }
        }
    }

    /// The same with the ending that `other` has, if the host reads several.
    pub fn path_like(&self, other: &Path, stem: PathBuf) -> PathBuf {
        match &self.toml_suffix {
            Some(suffix) if self.is_toml(other) => OsString::from_iter([stem.as_os_str(), suffix.as_ref()]).into(),
            _ => self.path_of(stem),
        }
    }

    /// The paths with the other endings, under which the host would find an item of the same name.
    pub fn namesakes_of(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        let suffixes = self.toml_suffix.iter().flat_map(|suffix| [&self.suffix, suffix]);
        suffixes.map(|suffix| path.with_extension(suffix.trim_start_matches('.'))).filter(move |other| other != path)
    }

    /// Whether a file at this path below the folder is an item, and not one of an item's other files.
    pub fn holds(&self, relative: &Path) -> bool {
        self.main_file.as_ref().is_none_or(|file| relative.ends_with(file) && relative.iter().count() == 2)
    }

    /// The reverse of [`Self::path_of`]. A file with another suffix loses its extension.
    pub fn stem_of(&self, relative: &Path) -> PathBuf {
        if self.main_file.is_some() {
            return relative.parent().unwrap_or(relative).to_owned();
        }
        let mut suffixes = self.full_suffix.iter().chain([&self.suffix]);
        let stem = suffixes.find_map(|suffix| relative.to_str()?.strip_suffix(suffix));
        stem.map_or_else(|| relative.with_extension(""), PathBuf::from)
    }
}
