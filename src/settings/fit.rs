//! How well some rules in the target stand for one in the source.

use super::setting::Effect;
use crate::host::{Host, Level};
use crate::translate::Renames;

/// Some texts for the target, and how well they stand for their source.
pub(super) struct Fitted {
    pub texts: Vec<String>,
    pub fit: Fit,
}

pub(super) enum Fit {
    /// Or as near as makes no difference to safety.
    Same,
    /// The texts approve calls that their source did not.
    ApprovesMore,
    /// Calls run that the source held back. A clause says which.
    Looser(String),
    /// The rule is left out, so that fewer calls run. A clause says why.
    Dropped(String),
}

impl Fitted {
    pub fn same(texts: impl IntoIterator<Item = String>) -> Self {
        Self { texts: texts.into_iter().collect(), fit: Fit::Same }
    }

    /// Of a rule that the target cannot state.
    pub fn none(effect: Effect, reason: String) -> Self {
        let fit = match effect {
            Effect::Allow => Fit::Dropped(reason),
            _ => Fit::Looser(format!("{reason}, so nothing holds these calls back")),
        };
        Self { texts: Vec::new(), fit }
    }

    /// Of texts that match more calls than their source, which only an approval has to mind.
    pub fn wider(effect: Effect, texts: impl IntoIterator<Item = String>) -> Self {
        let fit = if effect == Effect::Allow { Fit::ApprovesMore } else { Fit::Same };
        Self { fit, ..Self::same(texts) }
    }
}

/// All that the meaning of a rule depends on.
#[derive(Clone, Copy)]
pub(super) struct RuleTranslation<'s> {
    pub from: Host<'s>,
    pub to: Host<'s>,
    pub level: Level,
    pub effect: Effect,
    pub renames: &'s Renames,
}
