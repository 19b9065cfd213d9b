//! How often each thing has happened. An agentconv that refused all work would break few laws, so events are counted.

use std::collections::BTreeMap;

/// With fewer weeks, a rare event need not happen.
const ENOUGH_FOR_EACH: usize = 30;
/// With fewer weeks, a rare event only has to happen at all.
const ENOUGH_FOR_SHARES: usize = 250;

#[derive(Debug, Default)]
pub struct Tally(BTreeMap<String, usize>);

impl Tally {
    pub fn add(&mut self, event: &str, count: usize) {
        *self.0.entry(event.to_owned()).or_default() += count;
    }

    pub fn add_week(&mut self, week: &Self) {
        self.add("week", 1);
        for (event, count) in &week.0 {
            self.add(event, *count);
        }
    }

    pub fn of(&self, event: &str) -> usize {
        self.0.get(event).copied().unwrap_or_default()
    }

    pub fn is_large(&self) -> bool {
        self.of("week") >= ENOUGH_FOR_EACH
    }

    /// Each share is for a hundred syncs.
    pub fn has_at_least(&self, shares: &[(&str, usize)]) {
        if !self.is_large() {
            return;
        }
        for &(event, share) in shares {
            let wanted = if self.of("week") >= ENOUGH_FOR_SHARES { share * self.of("sync") / 100 } else { 1 };
            assert!(self.of(event) >= wanted, "too rare: {event}");
        }
    }
}
