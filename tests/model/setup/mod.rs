//! A week in which a team works on its whole set-up in Claude Code and Qwen Code.
//!
//! A move changes the files as a person would, and notes in the wishes what that person now expects. Each run of
//! agentconv is then held to the laws. To add a move, write a method that calls `begin` before it changes anything,
//! and give it a row in `MOVES`. To add a command, pass it through `run_lawfully`.

mod additions;
mod changes;
mod editor;
mod history;
mod laws;
mod runs;
mod thing;
mod wish;

use std::collections::BTreeSet;

use crate::dice::Dice;
use crate::project::Project;
use crate::tally::Tally;
use editor::Editor;
use thing::{Host, Kind, SECRET, SERVERS, Sighting, Sightings};
use wish::{Privacy, Wish, Wishes};

/// It gives none if it finds nothing to work on, or is switched off.
type Move = fn(&mut Week) -> Option<()>;

const LENGTH: usize = 20;
const MOVES: &[(usize, Move)] = &[
    (6, Week::add),
    (5, Week::add_private),
    (1, Week::add_twins),
    (12, Week::edit),
    (9, Week::delete),
    (2, Week::delete_skill),
    (6, Week::rename_script),
    (1, Week::swap_line_ends),
    (3, Week::edit_both_sides),
    (2, Week::stop_sharing),
    (1, Week::commit),
    (2, Week::lose_ledger),
    (1, Week::lose_ledger_and_spare),
    (1, Week::branch_and_merge),
    (1, Week::check_out_with_crlf),
    (4, Week::sync),
    (6, Week::sync_and_prune),
    (3, Week::migrate),
];

/// A week keeps to a few kinds, since faults need several moves on one thing.
const THEMES: [&[Kind]; 4] = [
    &[Kind::Allow, Kind::Allow, Kind::Deny, Kind::Hook],
    &[Kind::Allow, Kind::Deny, Kind::Hook, Kind::Server, Kind::Server, Kind::Mode],
    &[Kind::Script, Kind::Script, Kind::Script, Kind::Skill, Kind::Agent, Kind::Note],
    &[Kind::Allow, Kind::Hook, Kind::Server, Kind::Mode, Kind::Script, Kind::Agent, Kind::Note],
];

pub struct Week {
    pub project: Project,
    pub log: Vec<String>,
    pub tally: Tally,
    dice: Dice,
    /// Parts of the names of moves that are switched off.
    without: Vec<String>,
    /// The kinds that moves may work on.
    kinds: &'static [Kind],
    words: usize,
    wishes: Wishes,
    /// The files that git ignores, whoever asked it to.
    ignored: BTreeSet<String>,
    /// Ledgers that were deleted since the last sync.
    lost_ledgers: Vec<String>,
    /// Whether a sync has passed, and nothing was typed since.
    is_in_step: bool,
}

impl Week {
    pub fn new(seed: u64, without: &str) -> Self {
        let mut dice = Dice(seed);
        Self {
            project: Project::new(),
            log: Vec::new(),
            tally: Tally::default(),
            kinds: THEMES[dice.below(THEMES.len())],
            dice,
            without: without.split(',').filter(|part| !part.is_empty()).map(str::to_owned).collect(),
            words: 0,
            wishes: Wishes::new(),
            ignored: BTreeSet::new(),
            lost_ledgers: Vec::new(),
            is_in_step: false,
        }
    }

    pub fn play(&mut self) {
        if self.kinds.contains(&Kind::Server) && self.dice.one_in(3) && self.begin("keep servers private", "").is_some()
        {
            self.ignore(SERVERS);
            // Alone, it decides whether Qwen Code's settings are created as a private file.
            if self.dice.one_in(2) && self.add_kind(Kind::Server, Host::Claude, Privacy::Shared).is_some() {
                self.sync();
            }
        }
        for _ in 0..4 {
            self.add();
        }
        self.sync();
        for _ in 0..LENGTH {
            self.make_one_of(MOVES);
        }
        self.sync();
    }

    /// Gives up in the end, since all moves may be switched off.
    fn make_one_of(&mut self, moves: &[(usize, Move)]) {
        for _ in 0..100 {
            if self.dice.weighted(moves)(self).is_some() {
                return;
            }
        }
    }

    /// Logs and counts a move, unless it is switched off.
    fn begin(&mut self, name: &str, details: &str) -> Option<()> {
        if self.without.iter().any(|part| name.contains(part)) {
            return None;
        }
        self.log.push(if details.is_empty() { name.to_owned() } else { format!("{name}: {details}") });
        self.tally.add(name, 1);
        Some(())
    }

    fn wish(&mut self, id: &str, wish: Wish) {
        self.wishes.insert(id.to_owned(), wish);
        self.is_in_step = false;
    }

    /// One host's version of a thing that may be changed there.
    fn some_thing(&mut self, kinds: &[Kind]) -> Option<(Sighting, Wish)> {
        let mut open = Vec::new();
        for seen in self.sightings().0.into_iter().filter(Sighting::is_written) {
            let Some(wish) = self.wishes.get(&seen.id) else { continue };
            // What is typed into an ignored file is private, so it would not reach a shared one.
            let would_be_private = wish.privacy == Privacy::Shared && self.ignored.contains(&seen.path);
            if kinds.contains(&wish.kind) && wish.is_open_in(seen.host) && !would_be_private {
                open.push((seen, wish.clone()));
            }
        }
        self.dice.pick(open)
    }

    fn sightings(&self) -> Sightings {
        Sightings::new(&self.project.tree())
    }

    fn editor(&self) -> Editor<'_> {
        Editor(&self.project)
    }

    /// By the whole path, so that the line does not cover the other host's file too.
    fn ignore(&mut self, path: &str) {
        if self.ignored.insert(path.to_owned()) {
            self.editor().add_line(".gitignore", &format!("/{path}"));
        }
    }

    /// All have three digits, so that none is a part of another.
    fn word(&mut self, start: &str) -> String {
        self.words += 1;
        format!("{start}{:03}", self.words)
    }

    fn value(&mut self, privacy: Privacy) -> String {
        self.word(if privacy == Privacy::Shared { "v" } else { SECRET })
    }
}
