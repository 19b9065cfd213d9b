//! The path and the name that each part of a package gets in the target.
//!
//! One host keeps packages apart by a prefix where another has one name for all. So names that never met
//! in the source can meet here, and each other's built-in ones too. The later one then gets its package's name.

use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::collections::{HashMap, IndexMap};
use crate::convert::original_of;
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::package::{Package, PackagePart, names_in_package};
use crate::files::Problem;
use crate::host::package::PackageLayout;
use crate::host::{FileKind, Host};
use crate::item::name;
use crate::pairing::Allocator;
use crate::read::Reading;
use crate::record::Recorded;
use crate::role::Role;
use crate::translate::Renames;

const KINDS: [FileKind; 3] = [FileKind::Agent, FileKind::Command, FileKind::Skill];

/// One package, with all its names settled.
pub(super) struct PackagePlan {
    /// The package's own, in the target.
    pub name: String,
    pub parts: Vec<PlacedPart>,
    pub settings: Settings,
    /// The key of each server in the target's manifest, by its key in the source's.
    pub servers: IndexMap<String, String>,
    /// For texts of this package that call its parts without its name.
    pub short_names: Renames,
}

pub(super) struct PlacedPart {
    pub part: PackagePart,
    /// In the new package.
    pub destination: PathBuf,
    /// What the target calls it within the package.
    pub name: String,
    /// Whether that is so because its own name is taken.
    pub gave_way: bool,
}

/// The names that all packages of one import share.
pub(super) struct Namespace<'h> {
    to: Host<'h>,
    target: &'h PackageLayout,
    /// What the host itself and the packages so far have, of the kinds that get no prefix.
    taken: HashMap<FileKind, Allocator>,
    servers: Allocator,
    /// From the full names in the source to those in the target.
    pub renames: Renames,
}

/// The paths and the names of one kind of part in one package.
struct PartNames<'s> {
    from: Host<'s>,
    to: Host<'s>,
    target: &'s PackageLayout,
    package: &'s str,
    taken_by_others: &'s Allocator,
    stems: Allocator,
    names: Allocator,
}

impl<'h> Namespace<'h> {
    pub fn new(to: Host<'h>, target: &'h PackageLayout) -> Self {
        let taken = KINDS.into_iter().map(|kind| (kind, Allocator::new(true))).collect();
        let mut namespace = Self { to, target, taken, servers: Allocator::new(false), renames: Renames::default() };
        to.table.files.built_in.iter().for_each(|name| namespace.take(FileKind::Agent, name));
        target.built_in_commands.iter().for_each(|name| namespace.take(FileKind::Command, name));
        namespace
    }

    fn take(&mut self, kind: FileKind, name: &str) {
        if let Some(taken) = self.taken.get_mut(&kind).filter(|_| !self.target.prefixed.contains(&kind)) {
            taken.give(name, ());
        }
    }

    /// Leaves a package of the target the names that it has.
    pub fn reserve(&mut self, mut package: Package) {
        for (kind, host) in
            KINDS.into_iter().filter_map(|kind| Some((kind, self.to.for_kind(kind)?))).collect::<Vec<_>>()
        {
            for PackagePart { relative, text, .. } in package.parts(kind) {
                self.take(kind, &names_in_package(host, &relative, &text.unwrap_or_default())[0]);
            }
        }
        for server in Settings::read(&mut package).unwrap_or_default().servers.keys() {
            self.servers.give(self.target.server_in_tools(&package.name, server), ());
        }
    }

    pub fn place(&mut self, package: &mut Package, name: String) -> Result<PackagePlan, Problem> {
        let settings = Settings::read(package)?;
        let servers =
            settings.servers.keys().map(|key| (key.clone(), self.place_server(package, &name, key))).collect();
        let mut placement = PackagePlan { name, parts: Vec::new(), settings, servers, short_names: Renames::default() };
        for kind in KINDS {
            self.place_parts(package, kind, &mut placement);
        }
        Ok(placement)
    }

    /// A server that gives way keeps the name that its tools had, and one that comes back loses it again.
    fn place_server(&mut self, package: &Package, new_package: &str, key: &str) -> String {
        let old = package.layout.server_in_tools(&package.name, key);
        let own = self.target.server_name(key.strip_prefix(&self.target.servers_prefix(new_package)).unwrap_or(key));
        let is_taken = self.servers.owner(self.target.server_in_tools(new_package, &own)).is_some();
        let new_key = if is_taken { old.clone() } else { own };
        let new = self.target.server_in_tools(new_package, &new_key);
        self.servers.give(&new, ());
        self.renames.servers.insert(old, new);
        new_key
    }

    fn place_parts(&mut self, package: &mut Package, kind: FileKind, placement: &mut PackagePlan) {
        let Some((from, taken_by_others)) = package.host.for_kind(kind).zip(self.taken.get(&kind)) else { return };
        // Without a place in the target, the conversion says why the part is left out.
        let (to, target) = (self.to.for_kind(kind).unwrap_or(from), self.target);
        let mut parts = package.parts(kind);
        if !to.schema.layout.subfolders {
            // Of two with one name, the one that lies higher keeps it.
            parts.sort_by_key(|part| part.relative.iter().count());
        }
        let (stems, names) = (Allocator::new(true), Allocator::new(true));
        let mut shelf = PartNames { from, to, target, package: &placement.name, taken_by_others, stems, names };
        let (placed, old_names): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| shelf.place(part)).unzip();

        // The name that a part keeps comes first, so that another part's second name never takes its place.
        for rank in if to.field(&Role::Name).is_some() { [0, 1] } else { [1, 0] } {
            for (placed, old) in placed.iter().zip(&old_names).filter(|(placed, _)| placed.part.text.is_ok()) {
                let new = target.full_name(kind, &placement.name, &placed.name);
                self.renames.add(kind, &package.layout.full_name(kind, &package.name, &old[rank]), &new);
                if placed.gave_way {
                    placement.short_names.add(kind, &old[rank], &new);
                }
                self.take(kind, &placed.name);
            }
        }
        placement.parts.extend(placed);
    }
}

impl PartNames<'_> {
    /// The part with its place, and the names that it has in the source.
    fn place(&mut self, mut part: PackagePart) -> (PlacedPart, [String; 2]) {
        if is_readme(self.from, &part) {
            part.text = Err(Diagnostic::new(Code::NotAnAgent, "a README is not an agent"));
        }
        let old = names_in_package(self.from, &part.relative, part.text.as_deref().unwrap_or_default());
        let (relative, name, gave_way) = match (&part.text, self.original(&part)) {
            (Err(_), _) => (part.relative.clone(), String::new(), false),
            (_, Some((relative, name))) => (relative, name, false),
            _ if self.to.field(&Role::Name).is_none() => self.named_by_path(&old[1]),
            _ => self.named_by_field(&part, &old[0]),
        };
        (PlacedPart { part, destination: Path::new(&self.to.schema.layout.folder).join(relative), name, gave_way }, old)
    }

    /// The path and the name of the part's original, if it came from a package of the target. A copy counts as new.
    fn original(&mut self, part: &PackagePart) -> Option<(PathBuf, String)> {
        let recorded = Recorded::find(part.text.as_ref().ok()?).ok()??;
        let origin = Some(&recorded.record.origin).filter(|origin| origin.is_in_package_of(self.to))?;
        let (relative, layout) = (origin.place.path()?, &self.to.schema.layout);
        let stem = layout.stem_of(relative);
        if self.stems.owner(&stem).is_some() || layout.path_of(&stem) != relative {
            return None;
        }
        self.stems.give(stem, ());
        let [name, _] = names_in_package(self.to, relative, &original_of(&recorded, self.from)?);
        Some((relative.to_owned(), name))
    }

    /// Where the path is the name, a folder with the package's name keeps the one that it had in the source.
    ///
    /// A name that the file states is only an alias in the source, and may be another file's too.
    fn named_by_path(&self, by_path: &str) -> (PathBuf, String, bool) {
        let mut words: Vec<_> = by_path.split(':').collect();
        let gives_way = self.taken_by_others.owner(by_path).is_some();
        if gives_way {
            words.insert(0, self.package);
        }
        (self.to.schema.layout.path_of(PathBuf::from_iter(&words)), words.join(":"), gives_way)
    }

    fn named_by_field(&mut self, part: &PackagePart, old_name: &str) -> (PathBuf, String, bool) {
        let (to, path) = (self.to, self.from.schema.layout.stem_of(&part.relative));
        // In the source, a subfolder is a part of the name.
        let with_folders = name::slug(&path.to_string_lossy());
        let own = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = self.stems.take(&[&own, &with_folders], |number| format!("{with_folders}-{number}"));

        // A name that has the package's in it already would get that twice.
        let prefix = self.target.full_name(part.kind, self.package, "");
        let old_name = old_name.strip_prefix(&prefix).unwrap_or(old_name);
        let own = name::legal(to, old_name.splitn(path.iter().count(), ':').last().unwrap_or_default());
        let is_others = self.taken_by_others.owner(&own).is_some();
        let longer = name::legal(to, &if is_others { format!("{}-{own}", self.package) } else { with_folders });
        let name = self.names.first_free(
            [own.clone(), longer.clone()],
            |number| name::with_suffix(to, &longer, &format!("-{number}")),
            |name| self.taken_by_others.owner(name).is_none(),
        );
        self.names.give(&name, ());
        let gave_way = name != own;
        (to.schema.layout.path_of(stem), name, gave_way)
    }
}

/// The package's host loads it as an agent, but nobody meant it as one.
fn is_readme(host: Host, part: &PackagePart) -> bool {
    let is_named_so = part.kind == FileKind::Agent
        && part.relative.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    let states_agent = |reading: Reading| reading.item.has(&Role::Name) || reading.item.has(&Role::Description);
    is_named_so && part.text.as_deref().is_ok_and(|text| !Reading::new(host, text).is_ok_and(states_agent))
}
