//! A team lives in several hosts: random sequences of edits, git commands and runs of agentconv.
//!
//! An even seed is a week with agents (`team`), and an odd one a week with the rest of the set-up (`setup`).
//! Every fourth seed is also a week with adopted copies (`copies`).
//!
//! - `AGENTCONV_SEQUENCES` says how many to play, and `AGENTCONV_SEED` is the first one's seed.
//! - `AGENTCONV_WITHOUT` leaves moves out of the set-up weeks, to narrow a fault down. It lists parts of the names
//!   that the log gives them, such as `private,edit hook result,merge`.

mod copies;
mod dice;
mod file;
mod laws;
mod project;
mod setup;
mod tally;
mod team;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use copies::Adopters;
use project::Project;
use setup::Week;
use tally::Tally;
use team::Team;

const SEQUENCES: u64 = 60;

/// For each hundred syncs.
const AT_LEAST_WITH_AGENTS: [(&str, usize); 7] = [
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

/// Likewise.
const AT_LEAST_WITH_SETUP: [(&str, usize); 20] = [
    ("sync that wrote and passed", 40),
    ("carried allow", 5),
    ("carried deny", 5),
    ("carried hook", 5),
    ("carried server", 3),
    ("carried mode", 2),
    ("carried skill", 3),
    ("carried script", 5),
    ("carried home", 5),
    ("carried in private", 2),
    ("carried by migrate", 5),
    ("import added", 1),
    ("allow rule revoked", 2),
    ("rename followed", 1),
    ("orphan pruned", 1),
    ("kept-private", 1),
    ("conflict", 1),
    ("ledger recovered", 1),
    ("ledger settled", 1),
    ("check out with CRLF", 1),
];

#[test]
fn a_team_loses_no_agent() {
    let tally = play_all(2, 0, |seed| {
        let mut team = Team::new(seed);
        match catch_unwind(AssertUnwindSafe(|| team.play())) {
            Ok(()) => Ok(team.tally),
            Err(panic) => Err(explain(seed, &*panic, &team.log, &team.project)),
        }
    });
    tally.has_at_least(&AT_LEAST_WITH_AGENTS);
    if tally.is_large() {
        assert!(100 * tally.of("split") <= MOST_SPLITS * tally.of("sync"), "too many agents split in two");
    }
}

#[test]
fn a_team_keeps_its_setup() {
    let without = std::env::var("AGENTCONV_WITHOUT").unwrap_or_default();
    let tally = play_all(2, 1, |seed| {
        let mut week = Week::new(seed, &without);
        match catch_unwind(AssertUnwindSafe(|| week.play())) {
            Ok(()) => Ok(week.tally),
            Err(panic) => Err(explain(seed, &*panic, &week.log, &week.project)),
        }
    });
    if without.is_empty() {
        tally.has_at_least(&AT_LEAST_WITH_SETUP);
    }
}

#[test]
fn a_team_keeps_the_differences_of_its_copies() {
    let tally = play_all(4, 0, |seed| {
        let mut team = Adopters::new(seed);
        match catch_unwind(AssertUnwindSafe(|| team.play())) {
            Ok(()) => Ok(team.tally),
            Err(panic) => Err(explain(seed, &*panic, &team.log, &team.project)),
        }
    });
    tally.has_at_least(&[("own edit", 5), ("made to differ", 5), ("override", 1), ("dropped record", 2), ("undo", 10)]);
}

/// Plays the seeds that leave this `remainder` when they are divided by `step`.
fn play_all(step: u64, remainder: u64, play: impl Fn(u64) -> Result<Tally, String> + Send + Sync) -> Tally {
    let (first, count) = (setting("AGENTCONV_SEED", 0), setting("AGENTCONV_SEQUENCES", SEQUENCES));
    let seeds = Vec::from_iter((first..first + count).filter(|seed| seed % step == remainder));
    let results: Vec<_> = seeds.into_par_iter().with_max_len(1).map(play).collect();
    let (mut total, mut failures) = (Tally::default(), Vec::new());
    for result in results {
        match result {
            Ok(tally) => total.add_week(&tally),
            Err(failure) => failures.push(failure),
        }
    }
    println!("{total:?}");
    assert!(failures.is_empty(), "play one with AGENTCONV_SEED and AGENTCONV_SEQUENCES=1:\n{}", failures.join("\n"));
    total
}

/// Prints the steps and the last files of a week that failed, and sums it up in a line.
fn explain(seed: u64, panic: &(dyn Any + Send), log: &[String], project: &Project) -> String {
    let reason = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    let reason = reason.unwrap_or_default();
    println!("Seed {seed}: {reason}\n{}", log.join("\n"));
    for (path, text) in project.tree().0 {
        println!("==> {path}\n{text}");
    }
    println!("==> .git/info/exclude\n{}", project.read(".git/info/exclude"));
    format!("seed {seed}: {}", reason.lines().next().unwrap_or_default())
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}
