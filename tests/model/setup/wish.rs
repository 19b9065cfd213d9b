//! What the team has last said of each thing, and so expects to find in both hosts after a sync.

use std::collections::BTreeMap;

use super::thing::{Host, Kind};

/// By the thing's id.
pub type Wishes = BTreeMap<String, Wish>;

#[derive(Clone, Debug, PartialEq)]
pub struct Wish {
    pub kind: Kind,
    /// The host of the original. Equal entries that were typed into both hosts have none.
    pub home: Option<Host>,
    /// It is none once the thing is deleted.
    pub value: Option<String>,
    /// For a file, its path within either host's folder.
    pub file: Option<String>,
    pub privacy: Privacy,
    pub turn: Turn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Privacy {
    Shared,
    /// Git ignores the original, so the result has to be written and ignored.
    Private,
    /// Git ignores the original, and the result's file may be a shared one. Then it gets a warning and no result.
    KeptPrivate,
}

/// Where the thing may be changed next. Until a sync, one side has the say, so that the outcome is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Either,
    Only(Host),
    Neither,
}

impl Wish {
    pub fn new(kind: Kind, host: Host, value: &str, privacy: Privacy) -> Self {
        Self { kind, home: Some(host), value: Some(value.to_owned()), file: None, privacy, turn: Turn::Only(host) }
    }

    pub fn is_open_in(&self, host: Host) -> bool {
        // The other host imports a note, and may lack what is kept private.
        let is_at_home_only = self.kind == Kind::Note || self.privacy == Privacy::KeptPrivate;
        if self.value.is_none() || (is_at_home_only && self.home != Some(host)) {
            return false;
        }
        self.turn == Turn::Either || self.turn == Turn::Only(host)
    }

    /// Whether results stay until they are pruned.
    pub fn leaves_orphans(&self) -> bool {
        self.value.is_none() && self.kind.is_file()
    }

    /// The name of a move on this thing, such as `edit hook result` or `delete private script original`.
    pub fn name_of_move(&self, verb: &str, host: Host) -> String {
        let side = match self.home {
            None => "twin",
            Some(home) if home == host => "original",
            Some(_) => "result",
        };
        let privacy = if self.privacy == Privacy::Shared { "" } else { "private " };
        format!("{verb} {privacy}{} {side}", self.kind.name())
    }
}
