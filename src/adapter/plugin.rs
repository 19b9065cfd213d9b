//! The package that a script came with, and the names that its parts had in the script's host.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use super::side::Side;
use crate::discover::Environment;
use crate::discover::package::names_in_package;
use crate::files::{self, Found, Walk};
use crate::host::package::PackageLayout;
use crate::host::{FileKind, Host};
use crate::record::{Overrides, Recorded};

/// A plugin or an extension, as it is installed in the running host.
pub(super) struct Plugin<'p> {
    name: &'p str,
    /// The script's host and the running one, each with the layout of its packages.
    own: (Host<'p>, &'p PackageLayout),
    running: (Host<'p>, &'p PackageLayout),
    root: PathBuf,
}

impl<'p> Plugin<'p> {
    pub fn find(name: &'p str, own: Side<'p>, running: Side<'p>) -> Option<Self> {
        let [own, running] = [own, running].map(|side| side.host.in_package().zip(side.host.table.package.as_ref()));
        let root = env::var_os(own?.1.variables.root_in_hooks.as_ref()?)?.into();
        Some(Self { name, own: own?, running: running?, root })
    }

    /// Its root, and its folder of data, which is made if need be.
    pub fn variables(&self) -> Vec<(String, String)> {
        let ((host, layout), variables) = (self.running, &self.own.1.variables);
        let data = variables.data_in_hooks.clone().and_then(|name| {
            let folder =
                Environment::current().ok()?.user_root(host)?.join(&layout.installed.data).join(self.installed_name());
            fs::create_dir_all(&folder).ok().map(|()| (name, folder))
        });
        let pairs = [variables.root_in_hooks.clone().zip(Some(self.root.clone())), data];
        pairs.into_iter().flatten().map(|(name, path)| (name, path.to_string_lossy().into_owned())).collect()
    }

    fn installed_name(&self) -> String {
        self.running.1.legal_name(self.name)
    }

    fn file_of(&self, host: Host, name: &str) -> PathBuf {
        self.root.join(&host.schema.layout.folder).join(host.schema.layout.path_of(name.replace(':', "/")))
    }

    pub fn has_file_of(&self, agent: &str) -> bool {
        self.file_of(self.running.0, agent).is_file()
    }

    /// What the script's host calls an item of one of these `kinds`, if it is one of the package's.
    pub fn own_name(&self, kinds: &[FileKind], called: &str) -> Option<String> {
        kinds.iter().find_map(|&kind| {
            let (own, running) = (self.own.0.for_kind(kind)?, self.running.0.for_kind(kind)?);
            let name = called.strip_prefix(&self.running.1.full_name(kind, &self.installed_name(), ""))?;
            let text = self.text_of(running, name)?;
            Some(self.own.1.full_name(kind, self.name, &original_name(own, running, &text).unwrap_or(name.to_owned())))
        })
    }

    /// The file of that name is read first, since only a few items go by another.
    fn text_of(&self, host: Host, name: &str) -> Option<String> {
        let layout = &host.schema.layout;
        let if_named = |path: &Path, relative: &Path| {
            files::read_if_present(path).ok()?.filter(|text| names_in_package(host, relative, text)[0] == name)
        };
        if_named(&self.file_of(host, name), &layout.path_of(name.replace(':', "/"))).or_else(|| {
            let files = Walk::of(&self.root.join(&layout.folder), &layout.suffixes(), layout.subfolders).files;
            files.iter().find_map(|Found { path, relative, .. }| if_named(path, relative))
        })
    }

    /// The name of an MCP server in the script's host, if it is one of the package's.
    pub fn server_name(&self, called: &str) -> Option<String> {
        let (own, running) = (self.own.1, self.running.1);
        let key = called.strip_prefix(&running.servers_prefix(&self.installed_name()))?;
        let manifest: Value = files::parse_json(&files::read(&self.root.join(&running.manifest)).ok()?).ok()?;
        manifest[&running.servers.key].get(key)?;
        // A server whose name was taken has kept its prefix.
        Some(own.server_in_tools(self.name, key.strip_prefix(&own.servers_prefix(self.name)).unwrap_or(key)))
    }
}

/// The name of the file that `text` was converted from, if its record tells.
fn original_name(own: Host, running: Host, text: &str) -> Option<String> {
    let Recorded { record, bare, .. } =
        Recorded::find(text).ok()?.filter(|it| it.record.origin.is_in_package_of(own))?;
    let original = record.restore(&running.parse(&bare).ok()?, &Overrides::default());
    names_in_package(own, record.origin.place.path()?, &original).into_iter().next()
}
