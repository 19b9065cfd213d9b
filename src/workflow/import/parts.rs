//! The agents, commands and skills: where each goes, and its way through the conversion.

use std::path::{Path, PathBuf};

use super::builder::{Builder, Counted};
use super::references::Move;
use crate::collections::HashMap;
use crate::convert::{Draft, Preloaded, Source, Surroundings};
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::package::{Package, Part};
use crate::discover::precedence::replaced_built_in;
use crate::files::write;
use crate::host::{FileKind, Host};
use crate::item::name;
use crate::plan::{Allocator, BundledFile};
use crate::read::Reading;
use crate::record::Place;
use crate::role::Role;

const KINDS: [(FileKind, Counted); 3] =
    [(FileKind::Agent, Counted::Agent), (FileKind::Command, Counted::Command), (FileKind::Skill, Counted::Skill)];

pub(super) struct Placed {
    pub part: Part,
    counted: Counted,
    /// In the extension.
    destination: PathBuf,
}

impl Placed {
    pub fn as_move(&self) -> Move {
        Move { kind: self.part.kind, source: self.part.path.clone(), destination: self.destination.clone() }
    }
}

/// Gives each part of the plugin a path that `to` loads. Of two with one name, the one that lies higher keeps it.
pub(super) fn place_parts(plugin: &mut Package, to: Host) -> Vec<Placed> {
    let mut placed = Vec::new();
    for (kind, counted) in KINDS {
        let Some(from) = plugin.host.for_kind(kind) else { continue };
        // Without a place in the target, the conversion says why the part is left out.
        let to = to.for_kind(kind).unwrap_or(from);
        let (layout, mut stems, mut parts) = (&to.schema.layout, Allocator::new(true), plugin.parts(kind));
        if !layout.subfolders {
            parts.sort_by_key(|part| part.relative.iter().count());
        }
        for mut part in parts {
            if is_readme(from, &part) {
                part.text = Err(Diagnostic::new(Code::NotAnAgent, "a README is not an agent"));
            }
            let stem = from.schema.layout.stem_of(&part.relative);
            let stem = match to.schema.names.folder_separator {
                _ if part.text.is_err() => stem,
                // Where the path is the name, another path would be another item.
                Some(_) => stem,
                None => {
                    let (own, longer) =
                        (stem.file_name().unwrap_or_default().to_string_lossy(), qualified(from, &part));
                    stems.take([&own, &longer], |number| format!("{longer}-{number}")).into()
                }
            };
            placed.push(Placed { part, counted, destination: Path::new(&layout.folder).join(layout.path_of(stem)) });
        }
    }
    placed
}

/// The plugin's host loads it as an agent, but nobody meant it as one.
fn is_readme(host: Host, part: &Part) -> bool {
    let is_named_so = part.kind == FileKind::Agent
        && part.relative.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    let states_agent = |reading: Reading| reading.item.has(&Role::Name) || reading.item.has(&Role::Description);
    is_named_so && part.text.as_deref().is_ok_and(|text| !Reading::new(host, text).is_ok_and(states_agent))
}

/// In the plugin, the subfolder is a part of the name.
fn qualified(host: Host, part: &Part) -> String {
    name::slug(&host.schema.layout.stem_of(&part.relative).to_string_lossy())
}

impl Builder<'_> {
    pub fn add_parts(&mut self, parts: Vec<Placed>) {
        let mut names: HashMap<FileKind, Allocator> = HashMap::default();
        for placed in &parts {
            let Placed { part: Part { kind, path, text, .. }, destination, counted } = placed;
            let (draft, mut diagnostics) = match text {
                Ok(text) => {
                    self.convert(placed, &parts, text, names.entry(*kind).or_insert_with(|| Allocator::new(true)))
                }
                Err(reason) => (None, vec![reason.clone()]),
            };
            if draft.is_some() && self.bundle.files.contains_key(destination) {
                diagnostics.push(Diagnostic::new(
                    Code::BrokenPlugin,
                    format!("another {kind} is already {}", destination.display()),
                ));
            }
            self.used.insert(path.clone());
            let outcome = self.outcome(&self.plugin.shown.join(path), text.clone().ok(), diagnostics);
            match draft.filter(|_| !outcome.has_failed()) {
                Some(Draft { text, .. }) => {
                    self.count(*counted, 1);
                    let file = BundledFile {
                        host: self.converter.to.for_kind(*kind),
                        source: self.plugin.root.join(path),
                        text: Some(text),
                        outcome,
                    };
                    self.bundle.files.insert(destination.clone(), file);
                }
                None => self.left_out.push(outcome),
            }
        }
    }

    /// The skill or the command among the plugin's `parts` that an agent names, with or without the plugin's name.
    fn preloaded(&self, parts: &[Placed], name: &str) -> Option<Preloaded> {
        let name = name.strip_prefix(&format!("{}:", self.plugin.name)).unwrap_or(name);
        let found = |placed: &Placed, kind| {
            let (host, text) = (self.plugin.host.for_kind(kind)?, placed.part.text.as_ref().ok()?);
            let states_it =
                || text.contains(name) && Reading::new(host, text).is_ok_and(|it| it.item.name() == Some(name));
            (host.name_at(&placed.part.relative)? == name || states_it()).then(|| Preloaded {
                kind,
                text: self.references.adapt(host, text, &placed.destination),
                folder: self.references.installed(write::parent(&placed.destination)),
                is_users: false,
            })
        };
        let of_kind =
            |kind| parts.iter().filter(|placed| placed.part.kind == kind).find_map(|placed| found(placed, kind));
        of_kind(FileKind::Skill).or_else(|| of_kind(FileKind::Command))
    }

    fn convert(
        &self,
        placed: &Placed,
        parts: &[Placed],
        text: &str,
        names: &mut Allocator,
    ) -> (Option<Draft>, Vec<Diagnostic>) {
        let part = &placed.part;
        let Some((converter, from)) = self.converter.for_kind(part.kind).zip(self.plugin.host.for_kind(part.kind))
        else {
            let message = format!("the table of {} has no {}s", self.converter.to, part.kind);
            return (None, vec![Diagnostic::new(Code::PartDropped, message)]);
        };
        let to = converter.to;
        let find_skill = &|_: Host, name: &str| self.preloaded(parts, name).ok_or("is not in this plugin");
        let source = Source {
            surroundings: Some(&Surroundings { find_skill, package: Some(&self.plugin.name) }),
            text,
            place: Place::new(Some(from.package_noun()), &part.relative),
            description: part.description.as_deref(),
            adapt: Some(&|text| self.references.adapt(from, text, &placed.destination)),
            ..Source::default()
        };
        let (mut draft, mut diagnostics) = converter.draft(&source);
        if let Some(own) = draft.as_ref().filter(|_| to.field(&Role::Name).is_some()).map(|draft| draft.name.clone()) {
            let longer = name::legal(to, &qualified(from, part));
            let name = names.take([&own, &longer], |number| name::with_suffix(to, &longer, &format!("-{number}")));
            if name != own {
                (draft, diagnostics) = converter.draft(&Source { name: Some(&name), ..source });
            }
        }
        if let Some(draft) = &draft {
            diagnostics.extend(replaced_built_in(to, &draft.name).filter(|_| part.kind == FileKind::Agent));
            diagnostics.extend(self.references.warnings_for_part(part.kind, text, &draft.text));
        }
        (draft, diagnostics)
    }
}
