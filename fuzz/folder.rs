//! A throwaway project, in which one file has the fuzzer's text and all others are sound.

use std::fs;
use std::path::PathBuf;

use agentconv::{Environment, Hosts, Migration, Outcomes, Part, Scope, Status, Workspace};
use tempfile::TempDir;

pub struct Folder {
    pub workspace: Workspace,
    /// The file that has the fuzzer's text.
    pub chosen: &'static str,
    root: TempDir,
}

impl Folder {
    /// `files` are paths with their sound texts. The first byte of `data` chooses one, and the rest replaces its text.
    pub fn new(files: &[(&'static str, &str)], data: &[u8]) -> Option<Self> {
        let (choice, content) = data.split_first()?;
        let (chosen, _) = files[usize::from(*choice) % files.len()];
        let root = TempDir::new().unwrap();
        let (project, home) = (root.path().join("project"), root.path().join("home"));
        for &(path, sound) in files {
            let file = project.join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, if path == chosen { content } else { sound.as_bytes() }).unwrap();
        }
        let workspace = Workspace::open(Hosts::built_in().unwrap(), Environment::new(project, home)).unwrap();
        Some(Self { workspace, chosen, root })
    }

    pub fn migrate(&self, from: &str, to: &str) -> Outcomes {
        let mut migration = Migration::to(to);
        (migration.from, migration.scope, migration.include) = (Some(from.into()), Scope::Project, Part::ALL.to_vec());
        migration.run(&self.workspace).unwrap()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join("project").join(relative)
    }
}

pub fn assert_nothing_written(outcomes: &Outcomes) {
    let is_written = |status| matches!(status, Status::Created | Status::Updated | Status::Removed);
    assert!(!outcomes.files.iter().any(|file| is_written(file.status)), "{outcomes:#?}");
}
