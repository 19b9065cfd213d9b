//! Copies of the corpus, and what the hosts make of them. The corpus is strangers' files, so no
//! session on it is trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::host::{Host, folder_below};
use crate::sandbox::{Sandbox, files_below, write};
use crate::session::{Run, Session};

pub fn folder(part: &str) -> PathBuf {
    let advice = "set it to a folder that holds one for each host, plugins/ and setups/";
    folder_below("AGENTCONV_CORPUS", part, advice)
}

/// Whether a host would run something for this file even in an untrusted session: Qwen Code an
/// `executor`, Gemini CLI the login of a remote agent, OpenCode frontmatter that names a language.
pub fn starts_programs(content: &str) -> bool {
    let after_fence = content.trim_start_matches('\u{feff}').strip_prefix("---").and_then(|rest| rest.lines().next());
    let names_language = after_fence.is_some_and(|rest| !rest.trim().is_empty());
    names_language || content.contains("\nexecutor:") || content.contains("agent_card_")
}

/// A host's corpus as the agents of one project, in which no two files share a name.
pub struct Corpus {
    host: Host,
    pub sandbox: Sandbox,
    pub folder: PathBuf,
    /// By the [`key`] of the name that each states.
    files: BTreeMap<String, PathBuf>,
}

impl Corpus {
    pub fn copy(host: Host) -> Self {
        let sandbox = Sandbox::new();
        let (source, folder) = (folder(host.id()), sandbox.project.join(host.agents()));
        let mut files = BTreeMap::new();
        let mut paths = files_below(&source);
        paths.retain(|path| path.extension().is_some_and(|it| it == "md"));
        assert!(!paths.is_empty(), "{} has no agents", source.display());

        for (index, path) in paths.iter().enumerate() {
            let bytes = fs::read(source.join(path)).unwrap();
            let mut content = String::from_utf8_lossy(&bytes).into_owned();
            if starts_programs(&content) {
                continue;
            }
            // Flat, since Qwen Code reads no subfolders.
            let copy = folder.join(format!("{index}-{}", path.file_name().unwrap().display()));
            if let Some(start) = name_offset(&content) {
                if files.contains_key(&key(&content[start..])) {
                    content.insert_str(start, &format!("n{index}-"));
                }
                files.insert(key(&content[start..]), copy.clone());
            }
            write(copy, content);
        }
        Self { host, sandbox, folder, files }
    }

    /// The file behind a name that the host reports.
    pub fn file_of(&self, name: &str) -> &PathBuf {
        let file = self.files.get(&key(name));
        file.unwrap_or_else(|| panic!("no corpus file states the name {name:?}"))
    }

    /// The agents that the host loads from the copy as it is now.
    pub fn agents(&self) -> BTreeSet<String> {
        let built_in = Session::new(self.host, &Sandbox::new()).agents();
        // A file may take a built-in's place.
        let is_from_file = |name: &String| {
            !built_in.contains(name)
                || self.files.get(&key(name)).is_some_and(|file| {
                    let content = fs::read_to_string(file).unwrap();
                    name_offset(&content).is_some_and(|start| content[start..].starts_with(name))
                })
        };
        Session::new(self.host, &self.sandbox).agents().into_iter().filter(is_from_file).collect()
    }

    /// What each agent of an untouched copy does. It is slow, so the tests share it.
    pub fn baseline(host: Host) -> &'static BTreeMap<String, Run> {
        static CLAUDE: OnceLock<BTreeMap<String, Run>> = OnceLock::new();
        static QWEN: OnceLock<BTreeMap<String, Run>> = OnceLock::new();
        let runs = host.pick(&CLAUDE, &QWEN);
        runs.get_or_init(|| {
            let corpus = Self::copy(host);
            Session::new(host, &corpus.sandbox).dispatch(corpus.agents())
        })
    }
}

/// Where the value of the first `name:` line starts, after any quote.
fn name_offset(content: &str) -> Option<usize> {
    let (_, rest) = content.split_once("\nname:")?;
    Some(content.len() - rest.trim_start_matches([' ', '"', '\'']).len())
}

/// What is left of a name once the ways to spell it, and whatever follows it, are set aside.
fn key(text: &str) -> String {
    let name = text.split(['\n', '#']).next().unwrap_or_default();
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}
