//! What goes into a conversion, and what comes out of it before anything is written.

use super::bearing::Bearing;
use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic};
use crate::host::{FileKind, Host};
use crate::item::Item;
use crate::read::Reading;
use crate::record::{Appendix, Origin, Place};

/// A file to convert, and what is known of it from outside.
#[derive(Clone, Default)]
pub(crate) struct Source<'a> {
    pub text: &'a str,
    /// The host whose folder the file lies in.
    pub host: Option<Host<'a>>,
    pub place: Place,
    /// The name that the result must have, because its own is taken.
    pub name: Option<&'a str>,
    /// What its host describes it as, if it has no description.
    pub description: Option<&'a str>,
    /// Whether a file beside it keeps the model from the skill.
    pub is_user_only: bool,
    /// Gives the names and paths that the text refers to as they will be in the target.
    pub adapt: Option<&'a dyn Fn(&str) -> String>,
    /// The text at the path that the result is likely to have.
    pub present: Option<&'a str>,
    /// Only a file in a host's folder or in a package has any.
    pub surroundings: Option<&'a Surroundings<'a>>,
}

/// What lies around an agent, and goes into its prompt.
pub(crate) struct Surroundings<'a> {
    /// The skill that a host has under a name.
    pub find_skill: &'a dyn Fn(Host, &str) -> Result<Preloaded, Unavailable>,
    /// What the settings of its host say.
    pub bearing: Option<&'a Bearing>,
    /// The providers of models that the target's settings name.
    pub providers: Option<&'a HashSet<String>>,
    /// Whether the target's settings ask about the calls that no rule names.
    pub settings_ask: bool,
    /// The name of the package that the agent is in.
    pub package: Option<&'a str>,
}

/// A skill or a command that an agent names.
pub(crate) struct Preloaded {
    pub kind: FileKind,
    pub text: String,
    /// As a prompt names it.
    pub folder: String,
}

/// Why an agent cannot have a skill's text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unavailable {
    NotFound,
    NotInPackage,
    /// Only the user has it, and the agent is a project's.
    UsersOwn,
    /// Git ignores the skill, and would commit the agent.
    Ignored,
    /// Only the user can read the skill, and others can read the agent.
    Private,
}

/// A result, and what it takes to decide where it may be written.
pub(crate) struct Draft {
    pub text: String,
    pub name: String,
    /// The name in the origin, if that is another.
    pub old_name: Option<String>,
    pub origin: Origin,
    pub route: Route,
    /// The id of the source's host.
    pub from: String,
    /// The origin with the edits made since, if that is not the source itself.
    pub original: Option<String>,
    /// Whether the source has edits that the origin's own file lacks.
    pub is_ahead: bool,
    /// The one that `text` ends in.
    pub appendix: Option<Appendix>,
}

impl Draft {
    /// The result `text` for the source `file`. The target reads `item` from it.
    pub(super) fn new(route: Route, file: &Reading, text: String, item: &Item, origin: Origin) -> Self {
        let name = item.name().map(str::to_owned).or_else(|| file.host.name_at(origin.place.path()?));
        let from = file.host.id().to_owned();
        Self {
            text,
            name: name.unwrap_or_default(),
            old_name: None,
            origin,
            route,
            from,
            original: None,
            is_ahead: false,
            appendix: None,
        }
    }

    pub fn source_name(&self) -> &str {
        self.old_name.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    /// The source is for the target already.
    Copy,
    Forward,
    /// The result is the source's origin.
    Back,
}

pub(super) fn unverified(host: Host, reason: &str) -> Diagnostic {
    Diagnostic::new(Code::Unverified, format!("the result for {host} did not read back as intended: {reason}"))
}
