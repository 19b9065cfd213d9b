//! Migration, checking and import, in a workspace that is not the process's working directory.

use std::fs;
use std::path::Path;

use agentconv::{Check, Code, Destination, Environment, Hosts, Import, Migration, Status, Workspace};
use tempfile::TempDir;

use crate::agent;

fn project(files: &[(&str, &str)]) -> (TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in [(".git/HEAD", "")].iter().chain(files) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let environment = Environment::new(folder.path(), folder.path().join("home"));
    (folder, Workspace::open(Hosts::built_in().unwrap(), environment).unwrap())
}

#[test]
fn a_migration_follows_its_options_and_the_configuration() {
    let config = "[models]\nsonnet = 'coder'\n";
    let (folder, workspace) = project(&[(".claude/agents/a.md", &agent("model: sonnet")), ("agentconv.toml", config)]);
    let mut migration = Migration::to("qwen");
    migration.destination = Destination::Folder("out".into());
    (migration.options.dry_run, migration.options.diff) = (true, true);
    assert!(migration.run(&workspace).unwrap().files[0].diff.as_ref().unwrap().contains("+model: coder\n"));
    assert!(!folder.path().join("out").exists());

    migration.options.dry_run = false;
    assert_eq!(migration.run(&workspace).unwrap().folders, [folder.path().join("out")]);
    assert_eq!(migration.run(&workspace).unwrap().files[0].status, Status::Unchanged);
    assert!(Migration::to("nowhere").run(&workspace).unwrap_err().to_string().contains("no host `nowhere`"));
}

#[test]
fn a_check_finds_the_files_that_it_is_given() {
    let (_folder, workspace) = project(&[("team/a.md", &agent("disallowedTools: Bash"))]);
    let mut check = Check::default();
    (check.paths, check.host) = (vec!["team".into()], Some("qwen".into()));
    let outcomes = check.run(&workspace).unwrap();
    assert!(!outcomes.succeeded());
    assert_eq!(outcomes.files[0].diagnostics[0].code, Code::VoidRestriction);
}

#[test]
fn an_import_says_which_folders_can_be_installed() {
    let (folder, workspace) = project(&[("kit/commands/go.md", "Go to $ARGUMENTS.\n")]);
    let outcomes = Import::new("kit", "out").run(&workspace).unwrap();
    assert_eq!(outcomes.folders, [folder.path().join("out")]);
    let command = fs::read_to_string(outcomes.folders[0].join(Path::new("commands/go.md"))).unwrap();
    assert!(command.ends_with("\n---\nGo to {{args}}.\n"), "{command}");
}
