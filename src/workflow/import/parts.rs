//! The agents, commands and skills on their way through the conversion.

use std::path::PathBuf;

use super::builder::{Builder, Counted};
use super::placement::PlacedPart;
use crate::collections::HashMap;
use crate::convert::{Draft, Preloaded, Route, Source, Surroundings, Unavailable};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::{PackagePart, names_in_package};
use crate::files::{parent, with_slashes};
use crate::host::{FileKind, Host};
use crate::item::name;
use crate::plan::BundledFile;
use crate::record::Place;
use crate::role::Role;

/// The skills and commands that an agent can preload, by each of their names within the package.
type Preloadable<'p> = HashMap<String, &'p PlacedPart>;

impl Builder<'_> {
    /// `rivals` has the files of the agents that the target has already, by their names.
    pub fn add_parts(&mut self, parts: &[PlacedPart], rivals: &HashMap<String, PathBuf>) {
        let preloadable = self.preloadable(parts);
        for placed in parts {
            let PlacedPart { part: PackagePart { kind, path, text, is_derived, .. }, destination, .. } = placed;
            let (draft, mut diagnostics) = match text {
                Ok(text) => self.convert(placed, text, &preloadable),
                Err(reason) => (None, vec![reason.clone()]),
            };
            if draft.is_some() && self.bundle.files.contains_key(destination) {
                let message = format!("another {kind} is already {}", destination.display());
                diagnostics.push(Diagnostic::new(Code::BrokenPlugin, message));
            }
            diagnostics.extend(self.name_warning(placed, rivals).filter(|_| draft.is_some()));
            for diagnostic in diagnostics.iter_mut().filter(|_| *is_derived && text.is_ok()) {
                (diagnostic.span, diagnostic.line, diagnostic.column) = (None, 1, 1);
            }
            self.used.insert(path.clone());
            let outcome = self.outcome(&self.package.shown.join(path), text.clone().ok(), diagnostics);
            match draft.filter(|_| !outcome.has_failed()) {
                Some(Draft { text, .. }) => {
                    self.count(Counted::from(*kind), 1);
                    let (host, source) = (self.converter.to.for_kind(*kind), self.package.root.join(path));
                    self.bundle.files.insert(
                        destination.clone(),
                        BundledFile { host, sources: vec![source], text: Some(text), outcome },
                    );
                }
                None => self.left_out.push(outcome),
            }
        }
    }

    /// Skills come last among the parts, and so win over a command of their name.
    fn preloadable<'p>(&self, parts: &'p [PlacedPart]) -> Preloadable<'p> {
        let names = |placed: &'p PlacedPart| {
            let host =
                self.package.host.for_kind(placed.part.kind).filter(|host| host.schema.kind != FileKind::Agent)?;
            Some(
                names_in_package(host, &placed.part.relative, placed.part.text.as_ref().ok()?)
                    .map(|name| (name, placed)),
            )
        };
        parts.iter().filter_map(names).flatten().collect()
    }

    fn preloaded(&self, preloadable: &Preloadable, name: &str) -> Option<Preloaded> {
        // The agent's list has the new names by now.
        let package = format!("{}:", self.bundle.name.as_ref()?);
        let PlacedPart { part, destination, .. } = preloadable.get(name.strip_prefix(&package).unwrap_or(name))?;
        Some(Preloaded {
            kind: part.kind,
            text: self.references.in_part(
                self.package.host.for_kind(part.kind)?,
                part.text.as_ref().ok()?,
                destination,
            ),
            folder: format!("{}/{}", self.references.folders.new.root, with_slashes(parent(destination))),
        })
    }

    fn convert(&self, placed: &PlacedPart, text: &str, preloadable: &Preloadable) -> (Option<Draft>, Vec<Diagnostic>) {
        let part = &placed.part;
        let Some((converter, from)) = self.converter.for_kind(part.kind).zip(self.package.host.for_kind(part.kind))
        else {
            let message = format!("the table of {} has no {}s", self.converter.to, part.kind);
            return (None, vec![Diagnostic::new(Code::PartDropped, message)]);
        };
        let find_skill = &|_: Host, name: &str| self.preloaded(preloadable, name).ok_or(Unavailable::NotInPackage);
        let (draft, mut diagnostics) = converter.draft(&Source {
            surroundings: Some(&Surroundings {
                find_skill,
                bearing: None,
                providers: None,
                settings_ask: false,
                package: Some(&self.package.name),
            }),
            text,
            place: Place::new(Some(from.package_noun()), &part.relative),
            name: Some(placed.name.as_str()).filter(|_| placed.gave_way && converter.to.field(&Role::Name).is_some()),
            description: part.description.as_deref(),
            adapt: Some(&|text| self.references.in_part(from, &self.without_prefix(from, text), &placed.destination)),
            ..Source::default()
        });
        if let Some(draft) = draft.as_ref().filter(|draft| draft.route != Route::Back) {
            diagnostics.extend(self.references.warnings_for_part(part.kind, text, &draft.text));
        }
        (draft, diagnostics)
    }

    /// `text` without the package's name in its own, where the target puts that before it anyway.
    fn without_prefix(&self, from: Host, text: &str) -> String {
        let prefix = self.target.full_name(from.schema.kind, self.bundle.name.as_deref().unwrap_or_default(), "");
        let shortened = from.field(&Role::Name).filter(|_| !prefix.is_empty()).and_then(|row| {
            let document = from.parse(text).ok()?;
            let name = document.fields.get(&row.key)?.node.as_str()?.strip_prefix(&prefix)?;
            Some(document.apply(vec![document.set(&row.key, &name.into())]))
        });
        shortened.unwrap_or_else(|| text.to_owned())
    }

    /// Of a command that gave way, and of an agent whose name is one that the user has already.
    fn name_warning(&self, placed: &PlacedPart, rivals: &HashMap<String, PathBuf>) -> Option<Diagnostic> {
        let (to, name) = (self.converter.to, &placed.name);
        if placed.part.kind == FileKind::Command && placed.gave_way {
            let message =
                format!("the command stays {} in {to}, where its short name is taken", ticked(format!("/{name}")));
            return Some(Diagnostic::new(Code::NameChanged, message).about(name));
        }
        let rival = rivals.get(&name::identity(to, name)).filter(|_| placed.part.kind == FileKind::Agent)?;
        let is_this_one = rival.ends_with(&placed.destination)
            && rival.iter().any(|folder| Some(folder) == self.bundle.name.as_deref().map(AsRef::as_ref));
        let message = format!("{} has the name {} too, and {to} loads only one of them", rival.display(), ticked(name));
        (!is_this_one).then(|| Diagnostic::new(Code::Shadowed, message).about(name))
    }
}
