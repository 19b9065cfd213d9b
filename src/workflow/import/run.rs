//! The steps of an import: place all packages, and then build and write each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builder::{Builder, Counted};

use super::placement::{Namespace, PackagePlan};
use super::references::References;
use crate::collections::HashMap;
use crate::convert::Converter;
use crate::diagnostic::ticked;
use crate::discover::package::{Catalogue, Object, Package, broken};
use crate::discover::{Detail, Environment, Registry, State};
use crate::files::{Problem, real_path};
use crate::host::package::PackageLayout;
use crate::host::{FileKind, Level};
use crate::item::name;
use crate::pairing::Allocator;
use crate::plan::{Bundle, CHECKSUM_FILE, Leftovers, Outcome, RunContext};
use crate::shell;
use crate::translate::Renames;
use crate::workflow::outcomes::Outcomes;

pub(super) struct ImportRun<'r> {
    /// The source as the user gave it.
    pub source: &'r Path,
    /// Where the result will be installed, if the user has said so.
    pub root: Option<&'r str>,
    pub leftovers: Leftovers,
    pub environment: &'r Environment,
    pub converter: &'r Converter<'r>,
    pub target: &'r PackageLayout,
    pub context: &'r RunContext,
    pub output: PathBuf,
}

/// What all packages of one source came to.
#[derive(Default)]
struct Tally {
    files: Vec<Outcome>,
    counts: BTreeMap<Counted, usize>,
    folders: Vec<PathBuf>,
    install_commands: Vec<String>,
}

impl<'r> ImportRun<'r> {
    pub fn import(&self, mut catalogue: Catalogue<'r>) -> Outcomes {
        let is_marketplace = catalogue.is_marketplace;
        let (packages, renames) = self.place_all(std::mem::take(&mut catalogue.plugins), is_marketplace);
        let mut tally =
            Tally { files: catalogue.gaps.drain(..).map(Outcome::of_problem).collect(), ..Tally::default() };
        let (converter, rivals) = (self.converter.clone().renaming(&renames), self.rivals());
        for package in packages {
            match package {
                Ok((package, placement)) => {
                    let folder = if is_marketplace { self.output.join(&placement.name) } else { self.output.clone() };
                    let root = self.root(&placement.name, is_marketplace);
                    let references = References::new(&package, &placement, &converter, self.target, root);
                    let bundle = self.bundle(&placement);
                    let mut builder = Builder::new(&converter, self.target, self.context, package, references, bundle);
                    builder.add_all(placement, &rivals, &self.output);
                    self.write(builder, folder, &mut tally);
                }
                Err(problem) => tally.files.push(Outcome::of_problem(problem)),
            }
        }
        let Tally { files, counts, folders, install_commands } = tally;
        let packages = (self.converter.to.package_noun().into(), folders.len());
        let counts = [packages].into_iter().chain(counts.into_iter().map(|(part, count)| (part.into(), count)));
        Outcomes { counts: counts.collect(), install_commands, folders, ..Outcomes::new(files, self.context) }
    }

    fn place_all(
        &self,
        packages: Vec<Result<Package<'r>, Problem>>,
        is_marketplace: bool,
    ) -> (Vec<PlacedPackage<'r>>, Arc<Renames>) {
        let mut namespace = Namespace::new(self.converter.to, self.target);
        if is_marketplace {
            let names: Vec<_> =
                packages.iter().flatten().map(|package| self.target.legal_name(&package.name)).collect();
            self.earlier_imports().filter(|other| !names.contains(&other.name)).for_each(|it| namespace.reserve(it));
        }
        let mut names = Allocator::new(true);
        let place = |package: Result<Package<'r>, Problem>| {
            let (mut package, kind) = (package?, self.converter.to.package_noun());
            let name = self.target.legal_name(&package.name);
            if names.owner(&name).is_some() {
                return Err(broken(self.source, format!("two plugins would be the {kind} {}", ticked(&name))));
            }
            if package.root.starts_with(real_path(&self.output)) {
                return Err(broken(&package.shown, format!("the {kind} needs a folder that does not hold its source")));
            }
            names.give(&name, ());
            let placement = namespace.place(&mut package, name)?;
            Ok((package, placement))
        };
        (packages.into_iter().map(place).collect(), Arc::new(namespace.renames))
    }

    /// The packages that lie in the output's folders already.
    fn earlier_imports(&self) -> impl Iterator<Item = Package<'r>> {
        let folders = self.output.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let imports = folders.filter(|folder| folder.join(CHECKSUM_FILE).is_file());
        imports.filter_map(|folder| Package::open(self.converter.to, &folder, folder.clone(), Object::new()).ok())
    }

    /// The files of the agents that the target has on this machine, if a package's agent could lose its name to one.
    fn rivals(&self) -> HashMap<String, PathBuf> {
        let to = self.converter.to.outside_package();
        let levels = [Level::Project, Level::User, Level::Extension];
        let levels = if self.target.prefixed.contains(&FileKind::Agent) { &[] } else { &levels[..] };
        let registry = Registry::load_levels(to, self.environment, levels, Detail::WithoutPrompts);
        let loaded = registry.entries().iter().filter(|entry| entry.state == State::Loaded);
        loaded.filter_map(|entry| Some((name::identity(to, &entry.name), entry.path.clone()?))).collect()
    }

    /// Where the result will be once it is installed, if the user has said so.
    fn root(&self, name: &str, is_marketplace: bool) -> Option<String> {
        let root = self.root?.trim_end_matches('/');
        Some(if is_marketplace { format!("{root}/{name}") } else { root.to_owned() })
    }

    fn bundle(&self, placement: &PackagePlan) -> Bundle<'r> {
        Bundle {
            name: Some(placement.name.clone()),
            manifest: Some(self.target.manifest.clone()),
            leftovers: self.leftovers,
            ..Bundle::default()
        }
    }

    fn write(&self, builder: Builder, folder: PathBuf, tally: &mut Tally) {
        let is_whole = builder.is_whole();
        let Builder { bundle, counts, left_out, .. } = builder;
        let outcomes = if is_whole {
            bundle.write(&folder, &folder.join(CHECKSUM_FILE), self.context)
        } else {
            let outcomes = bundle.files.into_values().map(|file| file.outcome);
            outcomes.filter(|outcome| !outcome.diagnostics.is_empty()).collect()
        };
        if outcomes.iter().any(|outcome| outcome.destination.is_some()) {
            for (part, count) in counts {
                *tally.counts.entry(part).or_default() += count;
            }
            // After a conflict the folder holds two versions, and after a preview it may not be there.
            let is_sound = !outcomes.iter().any(|it| it.has_failed() || (it.has_changed() && !self.context.writes()));
            tally.install_commands.extend(install_command(self.target, &folder).filter(|_| is_sound));
            tally.folders.push(folder);
        }
        tally.files.extend(outcomes.into_iter().chain(left_out));
    }
}

type PlacedPackage<'r> = Result<(Package<'r>, PackagePlan), Problem>;

/// It names the folder in a form that neither the shell nor the host takes for anything else.
fn install_command(target: &PackageLayout, folder: &Path) -> Option<String> {
    let is_plain = folder.is_absolute() || folder.starts_with(".") || folder.starts_with("..");
    let path = if is_plain { folder.to_owned() } else { Path::new(".").join(folder) };
    Some(target.install.as_ref()?.replace("FOLDER", &shell::path(&path)))
}
