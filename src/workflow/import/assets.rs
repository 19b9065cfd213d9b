//! All other files, which are copied, since scripts and assets can lie anywhere.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::builder::Builder;
use super::placement::PlacedPart;
use crate::collections::HashMap;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::disk::is_own_name;
use crate::files::real_path;
use crate::host::FileKind;
use crate::plan::{BundledFile, CHECKSUM_FILE};

impl Builder<'_> {
    pub fn add_assets(&mut self, parts: &[PlacedPart], output: &Path) {
        let (mut files, problems) = self.package.files_below(Path::new(""));
        for (path, problem) in problems {
            self.package.report(&path, problem);
        }
        let lists = files.iter().filter(|path| path.ends_with(CHECKSUM_FILE) && path.iter().count() > 1);
        let earlier_imports: Vec<_> = lists.filter_map(|list| Some(list.parent()?.to_owned())).collect();
        let output = real_path(output);
        files.retain(|path| {
            !(self.used.contains(path)
                || self.package.layout.own_folder.as_ref().is_some_and(|own| path.starts_with(own))
                || path.file_name().is_some_and(is_own_name)
                || earlier_imports.iter().any(|folder| path.starts_with(folder))
                || self.package.root.join(path).starts_with(&output))
        });

        let active: Vec<_> = self.target.active_files.iter().filter_map(|pattern| Pattern::new(pattern).ok()).collect();
        let by_folder = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let skills = parts.iter().filter(|placed| placed.part.kind == FileKind::Skill && placed.part.text.is_ok());
        let skill_folders: HashMap<_, _> =
            skills.filter_map(|skill| skill.part.path.parent().zip(skill.destination.parent())).collect();
        let (from, kind, private) = (self.package.host, self.converter.to.package_noun(), self.private_files());
        for path in files {
            let shown = self.package.shown.join(&path);
            let real = real_path(&self.package.root.join(&path));
            if private.iter().any(|file| real.ends_with(file)) {
                let message = "left out, because it belongs to one person and may hold secrets";
                self.leave_out(&shown, Diagnostic::new(Code::KeptPrivate, message).at_most(Severity::Note));
                continue;
            }
            let moved = |folder: &Path| Some(skill_folders.get(folder)?.join(path.strip_prefix(folder).ok()?));
            let in_skill = path.ancestors().skip(1).find_map(moved);
            if let Some(destination) = &in_skill {
                self.copy(&path, destination);
                self.check_names(&path, destination);
            }
            // A skill that moves keeps a copy where the package's paths point.
            if !active.iter().any(|pattern| pattern.matches_path_with(&path, by_folder)) {
                self.copy(&path, &path);
            } else if in_skill.is_none() {
                let message = format!("left out, because {from} does not use it and the {kind} would");
                self.leave_out(&shown, Diagnostic::new(Code::FieldDisarmed, message));
            }
        }
    }

    /// The model reads a skill's other pages too, and would call what they name.
    fn check_names(&mut self, source: &Path, destination: &Path) {
        let is_page = source.extension().is_some_and(|it| it == "md") && !source.ends_with("README.md");
        let Some(text) = is_page.then(|| self.package.read(source).ok()).flatten() else { return };
        let Some(warning) = self.references.old_name_in(&text) else { return };
        let outcome = self.outcome(&self.package.shown.join(source), Some(text), vec![warning]);
        self.bundle.files.entry(destination.to_owned()).and_modify(|file| file.outcome = outcome);
    }

    /// A package's folder may also be someone's project, or an installed copy.
    fn private_files(&self) -> Vec<PathBuf> {
        let tables = || self.package.host.hosts.iter().map(|host| host.table);
        let settings = tables()
            .filter_map(|table| table.settings.as_ref())
            .flat_map(|it| &it.places)
            .filter_map(|it| it.private.clone());
        let context = tables().filter_map(|table| table.context.as_ref()).flat_map(|context| context.private.clone());
        settings.chain(context).map(PathBuf::from).chain(self.package.layout.private_files.clone()).collect()
    }

    fn copy(&mut self, source: &Path, destination: &Path) {
        let file = BundledFile::copy_of(self.package.root.join(source), &self.package.shown.join(source));
        self.bundle.files.entry(destination.to_owned()).or_insert(file);
    }
}
