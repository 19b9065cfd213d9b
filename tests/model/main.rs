//! A team lives in three hosts: random sequences of edits, git commands and runs of agentconv.
//!
//! `AGENTCONV_SEQUENCES` says how many to play, and `AGENTCONV_SEED` is the first one's seed.

mod dice;
mod file;
mod laws;
mod project;
mod team;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use team::{Tally, Team};

const SEQUENCES: u64 = 40;
/// With fewer, a rare event only has to happen at all.
const ENOUGH_FOR_SHARES: u64 = 500;

/// For each hundred syncs. An agentconv that refused all work would break no law.
const AT_LEAST: [(&str, usize); 7] = [
    ("sync that wrote and passed", 50),
    ("merged", 3),
    ("moved", 10),
    ("removed", 1),
    ("conflict", 1),
    ("record settled", 1),
    ("old version", 5),
];

/// Likewise. An original that changes its path, its name and its prompt at once cannot be known again.
const MOST_SPLITS: usize = 4;

#[test]
fn a_team_loses_nothing() {
    let (first, count) = (setting("AGENTCONV_SEED", 0), setting("AGENTCONV_SEQUENCES", SEQUENCES));
    let results: Vec<_> = Vec::from_iter(first..first + count).into_par_iter().with_max_len(1).map(play).collect();
    let failed = Vec::from_iter(results.iter().filter_map(|result| result.as_ref().err()));
    assert!(failed.is_empty(), "these seeds fail: {failed:?}; play one with AGENTCONV_SEED and AGENTCONV_SEQUENCES=1");

    let total = |event| results.iter().flatten().filter_map(|tally| tally.get(event)).sum::<usize>();
    println!(
        "{} syncs, {} splits: {:?}",
        total("sync"),
        total("split"),
        AT_LEAST.map(|(event, _)| (event, total(event)))
    );
    // A few sequences need not hold everything.
    if count >= SEQUENCES {
        for (event, share) in AT_LEAST {
            let wanted = if count >= ENOUGH_FOR_SHARES { share * total("sync") / 100 } else { 1 };
            assert!(total(event) >= wanted, "too rare: {event}");
        }
        assert!(100 * total("split") <= MOST_SPLITS * total("sync"), "too many agents split in two");
    }
}

/// The error is the seed, whose steps and last files have been printed.
fn play(seed: u64) -> Result<Tally, u64> {
    let mut team = Team::new(seed);
    let Err(panic) = catch_unwind(AssertUnwindSafe(|| team.play())) else { return Ok(team.tally) };
    let reason = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    let files = String::from_iter(team.project.tree().0.iter().map(|(path, text)| format!("==> {path}\n{text}")));
    println!("Seed {seed}: {}\n{}\n{files}", reason.unwrap_or_default(), team.log.join("\n"));
    Err(seed)
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}
