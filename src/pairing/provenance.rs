//! The one judgement of a copy, whether a record, a ledger or a checksum file remembers it.

/// What has changed since a copy was last written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Standing {
    InStep,
    /// Only its source has changed.
    Outdated,
    /// Only the copy has changed.
    Edited,
    /// Both have.
    Diverged,
}

impl Standing {
    pub fn of(is_edited: bool, has_news: bool) -> Self {
        match (is_edited, has_news) {
            (false, false) => Self::InStep,
            (false, true) => Self::Outdated,
            (true, false) => Self::Edited,
            (true, true) => Self::Diverged,
        }
    }
}

/// What is remembered of a copy.
pub(crate) struct Provenance<Version> {
    /// What its source gave.
    pub given: Version,
    /// What the copy was left as. That differs if the copy has something of its own.
    pub left: Version,
}

impl<Version: PartialEq> Provenance<Version> {
    /// `wanted` is what the source gives now, and `present` is the copy. Either may be gone.
    pub fn standing(&self, wanted: Option<&Version>, present: Option<&Version>) -> Standing {
        Standing::of(present != Some(&self.left), wanted != Some(&self.given))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_copy_has_of_its_own_is_no_edit() {
        let provenance = Provenance { given: 1, left: 2 };
        assert_eq!(provenance.standing(Some(&1), Some(&2)), Standing::InStep);
        assert_eq!(provenance.standing(None, Some(&2)), Standing::Outdated);
        assert_eq!(provenance.standing(Some(&1), None), Standing::Edited);
        assert_eq!(provenance.standing(Some(&3), Some(&3)), Standing::Diverged);
    }
}
