//! A file to work on, and its conversion.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::outcome::{Outcome, Status};
use super::policy::Policy;
use super::skills::SkillSearch;
use crate::convert::{Converter, Draft, Source, Surroundings};
use crate::diagnostic::{Code, Diagnostic, Loss, Severity};
use crate::discover::precedence::unsearched;
use crate::host::{Host, Level};
use crate::record::{Place, Sum};

pub(crate) struct Input<'h> {
    pub path: PathBuf,
    /// Below its agents folder. It is empty for standard input.
    pub relative: PathBuf,
    pub level: Option<Level>,
    /// The host whose folder it lies in.
    pub host: Option<Host<'h>>,
    /// The text, where that is not the content of the file at `path`.
    pub text: Option<String>,
    /// Which of a batch's folders its result goes to.
    pub folder: usize,
    /// See [`Place::project`].
    pub project: Option<Sum>,
    pub counterpart: Counterpart,
    /// For a result on its way to a third host, the checksum that its original has now.
    pub original_sum: Option<Sum>,
    /// Whether it is a result on its way to a third host, and its original is gone.
    pub is_orphan: bool,
}

/// What is known of an input's counterpart in the destination, from looking at both folders.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Counterpart {
    /// It has to be found from the input alone.
    #[default]
    Unknown,
    /// It lies at this path below the folder.
    At(PathBuf),
    /// The input is a copy of a result, and so a new agent, whatever its record says.
    New,
}

/// An input with its result.
pub(crate) struct Converted {
    pub source: String,
    pub draft: Draft,
    pub outcome: Outcome,
}

impl<'h> Input<'h> {
    pub fn new(path: &Path, host: Option<Host<'h>>) -> Self {
        Self {
            path: path.to_owned(),
            relative: PathBuf::new(),
            level: None,
            host,
            text: None,
            folder: 0,
            project: None,
            counterpart: Counterpart::Unknown,
            original_sum: None,
            is_orphan: false,
        }
    }

    /// The folder that `relative` starts from.
    pub fn root(&self) -> Option<&Path> {
        self.path.ancestors().nth(self.relative.iter().count())
    }

    pub fn read(&self, disk: &Disk) -> Result<String, Box<Outcome>> {
        self.text
            .clone()
            .map_or_else(|| disk.read(&self.path), Ok)
            .map_err(|error| Box::new(Outcome::without_result(&self.path, vec![error])))
    }

    /// Converts a `source` as if it lay at this input's path.
    pub(super) fn draft(
        &self,
        converter: &Converter,
        policy: &Policy,
        source: Source,
    ) -> (Option<Draft>, Vec<Diagnostic>) {
        // Most files are in no host's folder, and the walk has told.
        let environment = policy.environment.as_ref().filter(|_| self.host.is_some() && self.text.is_none());
        let search = environment
            .and_then(|it| SkillSearch::around(converter.to.hosts, it, &policy.disk, &self.path, self.level));
        let Some(search) = search else { return converter.draft(&source) };
        let surroundings = Surroundings { find_skill: &|host, name| search.find(host, name), package: None };
        converter.draft(&Source { surroundings: Some(&surroundings), ..source })
    }

    pub fn convert(&self, converter: &Converter, policy: &Policy) -> Result<Converted, Box<Outcome>> {
        self.convert_with(converter, policy, Source::default())
    }

    /// `known` is what a batch knows of the result's place.
    pub(super) fn convert_with(
        &self,
        converter: &Converter,
        policy: &Policy,
        known: Source,
    ) -> Result<Converted, Box<Outcome>> {
        let source = self.read(&policy.disk)?;
        let (draft, mut diagnostics) = self.draft(
            converter,
            policy,
            Source {
                text: &source,
                host: self.host,
                place: Place::new(self.level, &self.relative).in_project(self.project),
                ..known
            },
        );
        let unseen = self.host.filter(|host| draft.is_some() && host.hosts.agents_folder_of(&self.path).is_some());
        if let Some(skip) =
            unseen.filter(|&host| host != converter.to).and_then(|host| unsearched(host, &self.relative))
        {
            let message = format!("{}; its result will now run in {}", skip.message, converter.to);
            diagnostics.push(Diagnostic { message, loss: Some(Loss::Widened), ..skip.at_most(Severity::Warning) });
        }
        if self.is_orphan {
            let message = "its original is gone; if that was deleted on purpose, delete this file and its result too";
            diagnostics.push(Diagnostic::new(Code::Orphan, message));
        }
        let draft = draft.filter(|_| policy.admits(&mut diagnostics));
        diagnostics.shrink_to_fit();
        let outcome = Outcome {
            text: policy.snippets.then(|| source.clone()),
            ..Outcome::without_result(&self.path, diagnostics)
        };
        match draft {
            Some(draft) => Ok(Converted {
                outcome: Outcome { status: Status::Created, name: Some(draft.name.clone()), ..outcome },
                source,
                draft,
            }),
            None => Err(Box::new(outcome)),
        }
    }
}
