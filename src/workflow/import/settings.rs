//! What a package states in JSON, gathered from every file and inline form.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::collections::IndexMap;
use crate::diagnostic::{Code, Diagnostic};
use crate::discover::package::{Object, Package};
use crate::files::Problem;
use crate::host::package::{PackageLayout, PartPlace};

/// Entries by their names, each with the file that it stands in. Of two with one name, the later counts.
pub(super) type Entries = IndexMap<String, (PathBuf, Value)>;

#[derive(Default)]
pub(super) struct Settings {
    pub servers: Entries,
    pub language_servers: Entries,
    /// The events of each file.
    pub hooks: Vec<(PathBuf, Object)>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
}

impl Settings {
    pub fn read(package: &mut Package) -> Result<Self, Problem> {
        let (mut settings, layout) = (Self::default(), package.layout);
        settings.servers = entries(settings.objects(package, &layout.servers)?);
        settings.language_servers = entries(settings.objects(package, &layout.language_servers)?);
        settings.hooks = settings.objects(package, &layout.hooks)?;
        Ok(settings)
    }

    /// The objects of one kind of part without their outer key, each with the file that it stands in.
    fn objects(&mut self, package: &mut Package, kind: &PartPlace) -> Result<Vec<(PathBuf, Object)>, Problem> {
        let mut objects = Vec::new();
        for file in package.places(kind) {
            if is_bundle(package.layout, &file) {
                let message = "an extension cannot start a server from a bundle";
                package.report(&file, Diagnostic::new(Code::PartDropped, message));
            } else {
                objects.extend(package.read_object(&file)?.map(|object| (file.clone(), object)));
                self.files.push(file);
            }
        }
        let inline = package.stated(kind).into_iter().filter_map(|value| value.as_object().cloned());
        objects.extend(inline.map(|object| (package.layout.manifest.clone(), object)));
        let unwrapped = |object: Object| object.get(&kind.key).and_then(Value::as_object).cloned().unwrap_or(object);
        Ok(objects.into_iter().map(|(file, object)| (file, unwrapped(object))).collect())
    }
}

fn entries(objects: Vec<(PathBuf, Object)>) -> Entries {
    let of_file =
        |(file, object): (PathBuf, Object)| object.into_iter().map(move |(name, it)| (name, (file.clone(), it)));
    objects.into_iter().flat_map(of_file).collect()
}

fn is_bundle(layout: &PackageLayout, file: &Path) -> bool {
    file.extension().is_some_and(|extension| layout.bundles.iter().any(|bundle| *extension == **bundle))
}
