//! Workflows and context files, which are neither Markdown with fields nor a part of the manifest.

use std::path::Path;

use serde_json::{Value, json};

use super::builder::{Builder, Counted};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::with_slashes;
use crate::plan::BundledFile;
use crate::shell;

/// Where a context file lies for a host that has none. No host acts on this folder.
const CONTEXT_FOLDER: &str = "context";

impl Builder<'_> {
    /// The scripts are the same in both hosts, but for the names of the agents that they start.
    pub fn add_workflows(&mut self) {
        let (source, target) = (&self.package.layout.workflows, &self.target.workflows);
        let places = self.package.places(source);
        let mut scripts = self.package.pages(&places, &source.suffix);
        scripts.retain(|_, below| below.iter().count() == 1);
        self.count_with_caveat(Counted::Workflow, scripts.len(), target);
        for (path, below) in scripts {
            let shown = self.package.shown.join(&path);
            match self.package.read(&path) {
                Ok(text) => {
                    let copy = BundledFile::copy_of(self.package.root.join(&path), &shown);
                    let file = BundledFile { text: Some(self.references.with_names(&text)), ..copy };
                    self.bundle.files.insert(target.default.join(below), file);
                }
                Err(error) => self.leave_out(&shown, error),
            }
            self.used.insert(path);
        }
    }

    /// Copies the context files, and returns for each a group of hooks that prints it when a session starts.
    pub fn add_context(&mut self) -> Vec<Value> {
        let (to, mut groups) = (self.converter.to, Vec::new());
        for path in self.package.places(&self.package.layout.context) {
            let message = format!(
                "{to}'s {}s have no context file, so a hook prints it when a session starts, and agents do not get it",
                to.package_noun()
            );
            let (shown, destination) = (self.package.shown.join(&path), Path::new(CONTEXT_FOLDER).join(&path));
            let installed = format!("\"{}\"/{}", self.target.variables.root, shell::word(&with_slashes(&destination)));
            let text = self.package.read(&path).unwrap_or_default();
            let handler = |printer| json!({"type": "command", "command": format!("{printer} {installed}")});
            let printers = printers(&text, self.target.longest_hook_output.unwrap_or(usize::MAX));
            groups.push(json!({"hooks": Vec::from_iter(printers.into_iter().map(handler))}));
            let mut file = BundledFile::copy_of(self.package.root.join(&path), &shown);
            file.outcome = self.outcome(&shown, None, vec![Diagnostic::new(Code::PartChanged, message)]);
            self.bundle.files.insert(destination, file);
            self.used.insert(path);
        }
        self.count(Counted::Context, groups.len());
        groups
    }
}

/// Commands that print a file with this `text` between them, each no more than `longest` characters of whole lines.
fn printers(text: &str, longest: usize) -> Vec<String> {
    let (mut printers, mut first, mut length) = (Vec::new(), 1, 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let added = line.encode_utf16().count();
        if length + added > longest && number > first {
            printers.push(format!("sed -n {first},{}p", number - 1));
            (first, length) = (number, 0);
        }
        length += added;
    }
    printers.push(if first == 1 { "cat".to_owned() } else { format!("tail -n +{first}") });
    printers
}
