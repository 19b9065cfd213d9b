//! Disagreements, gathered so that one slow run names them all.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};

#[derive(Default)]
pub struct Faults {
    checks: usize,
    found: Vec<String>,
}

impl Faults {
    pub fn require(&mut self, holds: bool, message: impl Display) {
        self.checks += 1;
        if !holds {
            self.found.push(message.to_string());
        }
    }

    pub fn compare<T: Debug + PartialEq>(&mut self, subject: impl Display, expected: T, host: T) {
        let message = format!("{subject}: expected {expected:?}, the host has {host:?}");
        self.require(expected == host, message);
    }

    /// Names only the difference, as the sets may be long.
    pub fn compare_sets(&mut self, subject: impl Display, expected: &BTreeSet<String>, host: &BTreeSet<String>) {
        let (lacks, extra) = (expected - host, host - expected);
        let message = format!("{subject}: the host lacks {lacks:?}, and also has {extra:?}");
        self.require(expected == host, message);
    }

    pub fn absorb(&mut self, other: Self) {
        self.checks += other.checks;
        self.found.extend(other.found);
    }

    #[track_caller]
    pub fn finish(self) {
        let Self { checks, found } = self;
        assert!(checks > 0, "nothing was checked");
        let (count, list) = (found.len(), found.join("\n"));
        assert!(count == 0, "{count} of {checks} checks failed:\n{list}");
    }
}
