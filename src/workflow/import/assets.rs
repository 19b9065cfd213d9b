//! All other files, which are copied, since scripts and assets can lie anywhere.

use std::path::Path;

use glob::{MatchOptions, Pattern};

use super::builder::Builder;
use super::references::Move;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::real_path;
use crate::host::FileKind;
use crate::plan::{BundledFile, CHECKSUM_FILE};

impl Builder<'_> {
    pub fn add_assets(&mut self, moves: &[Move], output: &Path) {
        let (mut files, problems) = self.plugin.files_below(Path::new(""));
        for (path, problem) in problems {
            self.plugin.report(&path, problem);
        }
        let lists = files.iter().filter(|path| path.ends_with(CHECKSUM_FILE) && path.iter().count() > 1);
        let earlier_imports: Vec<_> = lists.filter_map(|list| Some(list.parent()?.to_owned())).collect();
        let output = real_path(output);
        files.retain(|path| {
            !(self.used.contains(path)
                || self.plugin.layout.own_folder.as_ref().is_some_and(|own| path.starts_with(own))
                || path == Path::new(CHECKSUM_FILE)
                || earlier_imports.iter().any(|folder| path.starts_with(folder))
                || self.plugin.root.join(path).starts_with(&output))
        });

        let active: Vec<_> = self.target.active_files.iter().filter_map(|pattern| Pattern::new(pattern).ok()).collect();
        let by_folder = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let skills = moves.iter().filter(|part| part.kind == FileKind::Skill);
        let skill_folders: HashMap<_, _> =
            skills.filter_map(|skill| skill.source.parent().zip(skill.destination.parent())).collect();
        for path in files {
            if active.iter().any(|pattern| pattern.matches_path_with(&path, by_folder)) {
                let from = self.plugin.host;
                let message = format!("left out, because {from} does not use it and the extension would");
                self.leave_out(&self.plugin.shown.join(path), Diagnostic::new(Code::FieldDisarmed, message));
                continue;
            }
            let moved = |folder: &Path| Some(skill_folders.get(folder)?.join(path.strip_prefix(folder).ok()?));
            if let Some(in_skill) = path.ancestors().skip(1).find_map(moved) {
                self.copy(&path, &in_skill);
            }
            // A skill that moves keeps a copy where the plugin's paths point.
            self.copy(&path, &path);
        }
    }

    fn copy(&mut self, source: &Path, destination: &Path) {
        let file = BundledFile::copy_of(self.plugin.root.join(source), &self.plugin.shown.join(source));
        self.bundle.files.entry(destination.to_owned()).or_insert(file);
    }
}
