//! What `import` is pointed at: a plugin, a marketplace, or a git repository that holds either.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Map, Value};
use tempfile::TempDir;

use super::{MANIFEST, MARKETPLACE, Plugin};
use crate::diagnostic::{Code, Diagnostic, Severity, listed, ticked};
use crate::files::{Problem, real_path};

#[derive(Default)]
pub(crate) struct Source {
    pub plugins: Vec<Result<Plugin, Problem>>,
    pub is_marketplace: bool,
    /// The plugins lie in these until the import is done.
    clones: Vec<TempDir>,
}

fn broken(shown: &Path, message: impl Into<String>) -> Problem {
    (shown.to_owned(), Diagnostic::new(Code::BrokenPlugin, message))
}

impl Source {
    /// `wanted` names plugins of a marketplace. If it is empty, all are taken.
    pub fn open(location: &Path, wanted: &[String]) -> Result<Self, Problem> {
        let mut source = Self::default();
        let url = location
            .to_str()
            .filter(|text| text.contains("://") || (text.contains('@') && text.contains(':') && !location.exists()));
        let folder = url.map_or_else(|| Ok(location.to_owned()), |url| source.clone_repository(url, None, None))?;
        let top = Plugin::open(&folder, location.to_owned(), Map::new())?;
        let listing = Value::from(top.read_object(Path::new(MARKETPLACE))?.unwrap_or_default());
        let entries: Vec<_> =
            listing["plugins"].as_array().into_iter().flatten().filter_map(Value::as_object).collect();
        let name =
            |entry: &Map<String, Value>| entry.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
        let names =
            if entries.is_empty() { vec![top.name.clone()] } else { entries.iter().map(|entry| name(entry)).collect() };
        if let Some(unknown) = wanted.iter().find(|wanted| !names.contains(wanted)) {
            return Err(broken(
                location,
                format!("there is no plugin {}; it has {}", ticked(unknown), listed(names.iter().map(ticked), "and")),
            ));
        }
        if entries.is_empty() {
            source.plugins.push(Ok(top));
            return Ok(source);
        }
        // Many a plugin lists itself, so that it can be installed from its repository.
        let is_itself = |entry: &Map<String, Value>| {
            entry.get("source").and_then(Value::as_str).is_some_and(|path| matches!(path, "." | "./"))
        };
        source.is_marketplace = !(top.holds(Path::new(MANIFEST)) && matches!(entries[..], [entry] if is_itself(entry)));
        // A list from afar has no business with the repositories on this machine.
        let protocols = if url.is_some_and(|url| !url.starts_with("file:")) {
            "https:http:ssh:git"
        } else {
            "https:http:ssh:git:file"
        };
        for entry in entries.into_iter().filter(|entry| wanted.is_empty() || wanted.contains(&name(entry))) {
            let plugin = match entry.get("source") {
                Some(remote @ Value::Object(_)) => {
                    source.remote_plugin(remote, entry, &location.join(name(entry)), protocols)
                }
                _ => listed_plugin(&folder, location, &listing, entry),
            };
            source.plugins.push(plugin);
        }
        Ok(source)
    }

    fn remote_plugin(
        &mut self,
        remote: &Value,
        entry: &Map<String, Value>,
        shown: &Path,
        protocols: &str,
    ) -> Result<Plugin, Problem> {
        let text = |key| remote[key].as_str();
        let url = match (text("source"), text("repo").or(text("url"))) {
            (Some("github" | "url" | "git-subdir"), Some(url)) if url.contains(':') => url.to_owned(),
            (Some("github" | "git-subdir"), Some(repository)) => format!("https://github.com/{repository}.git"),
            (kind, _) => {
                return Err(broken(
                    shown,
                    format!(
                        "a source of the kind {} is not fetched; import the plugin's folder",
                        ticked(kind.unwrap_or_default())
                    ),
                ));
            }
        };
        let clone = self.clone_repository(&url, text("sha").or(text("ref")), Some(protocols))?;
        below(&clone, Path::new(&url), text("path").unwrap_or_default(), entry)
    }

    fn clone_repository(
        &mut self,
        url: &str,
        revision: Option<&str>,
        protocols: Option<&str>,
    ) -> Result<PathBuf, Problem> {
        let fault = |reason: &dyn std::fmt::Display| broken(Path::new(url), format!("git cannot fetch it: {reason}"));
        let folder = tempfile::tempdir().map_err(|error| fault(&error))?;
        let git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            command.current_dir(folder.path()).args(["-c", "core.autocrlf=false"]).args(arguments).stdin(Stdio::null());
            // A git hook that runs agentconv passes these on, and they would point at the user's repository.
            for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
                command.env_remove(variable);
            }
            let output = command
                .envs(protocols.map(|list| ("GIT_ALLOW_PROTOCOL", list)))
                .output()
                .map_err(|error| fault(&error))?;
            let stderr = String::from_utf8_lossy(&output.stderr);
            if output.status.success() { Ok(()) } else { Err(fault(&stderr.lines().next().unwrap_or_default())) }
        };
        match revision {
            None => git(&["clone", "--quiet", "--depth=1", "--", url, "."])?,
            Some(revision) if revision.starts_with('-') => {
                return Err(fault(&format!("{} is not a revision", ticked(revision))));
            }
            Some(revision) => git(&["clone", "--quiet", "--", url, "."])
                .and_then(|()| git(&["checkout", "--quiet", revision, "--"]))?,
        }
        let path = folder.path().to_owned();
        self.clones.push(folder);
        Ok(path)
    }
}

/// The plugin of an entry that names a folder of its marketplace.
pub(super) fn listed_plugin(
    market: &Path,
    shown: &Path,
    listing: &Value,
    entry: &Map<String, Value>,
) -> Result<Plugin, Problem> {
    let Some(path) = entry.get("source").and_then(Value::as_str) else {
        return Err(broken(&shown.join(MARKETPLACE), "a plugin has no `source`"));
    };
    let base = listing["metadata"]["pluginRoot"].as_str().filter(|_| !path.starts_with('.'));
    below(market, shown, &base.map_or_else(|| path.to_owned(), |base| format!("{base}/{path}")), entry)
}

fn below(root: &Path, shown: &Path, path: &str, entry: &Map<String, Value>) -> Result<Plugin, Problem> {
    let (folder, shown) = (root.join(path), shown.join(path.trim_start_matches("./")));
    if folder.exists() && !real_path(&folder).starts_with(real_path(root)) {
        return Err((
            shown,
            Diagnostic {
                severity: Severity::Error,
                ..Diagnostic::new(Code::OutsidePlugin, format!("{} leads out of the marketplace", ticked(path)))
            },
        ));
    }
    Plugin::open(&folder, shown, entry.clone())
}
