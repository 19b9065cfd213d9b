//! The moves that run agentconv, and hold it to the laws.

use super::thing::{Host, Kind, Sightings};
use super::wish::{Privacy, Turn};
use super::{Week, laws};
use crate::project::Run;

impl Week {
    pub(super) fn sync(&mut self) -> Option<()> {
        self.sync_twice("sync");
        Some(())
    }

    pub(super) fn sync_and_prune(&mut self) -> Option<()> {
        if !self.wishes.values().any(|wish| wish.leaves_orphans()) {
            return None;
        }
        self.begin("prune", "")?;
        self.sync_twice("sync --prune");
        Some(())
    }

    pub(super) fn migrate(&mut self) -> Option<()> {
        let from = self.dice.pick(Host::BOTH)?;
        // To migrate an orphan is the way to get its original back.
        for seen in self.sightings().0.iter().filter(|seen| seen.host == from) {
            if self.wishes.get(&seen.id).is_some_and(|wish| wish.leaves_orphans()) {
                return None;
            }
        }
        self.begin("migrate", "")?;
        self.run_lawfully(&format!("migrate --from {} --to {} --scope project", from.id(), from.other().id()), 0);
        Some(())
    }

    fn sync_twice(&mut self, line: &str) {
        self.sync_once(line);
        let second = self.run(line);
        assert!(!second.wrote(), "a second sync wrote");
        assert!(second.code == 0, "a second sync failed");
    }

    pub(super) fn sync_once(&mut self, line: &str) {
        let (prunes, run) = (line.contains("--prune"), self.run_lawfully(line, 0));
        laws::hosts_agree(&run, &self.wishes, prunes);
        if self.is_in_step && !prunes {
            assert!(run.before == run.after, "a sync wrote, though nothing was edited");
        }
        for wish in self.wishes.values_mut() {
            wish.turn = Turn::Either;
        }
        self.is_in_step = true;
        for ledger in std::mem::take(&mut self.lost_ledgers) {
            self.tally.add("ledger recovered", usize::from(run.after.0.contains_key(&ledger)));
        }
        self.tally.add("sync", 1);
        self.tally.add("sync that wrote and passed", usize::from(run.before != run.after));
    }

    /// Holds a run to the laws that every command has to keep. Some runs are previewed first.
    pub(super) fn run_lawfully(&mut self, line: &str, code: i32) -> Run {
        if self.dice.one_in(3) {
            let flag = if line.starts_with("sync") && self.dice.one_in(2) { "--check" } else { "--dry-run" };
            assert!(!self.run(&format!("{line} {flag}")).wrote(), "a preview wrote");
        }
        let run = self.run(line);
        let (before, after) = (Sightings::new(&run.before), Sightings::new(&run.after));
        if run.wrote() {
            let shared = self.project.shared_paths();
            laws::nothing_private_is_shared(&run.after, &shared);
            laws::no_shared_file_is_hidden(&after, &self.wishes, &shared);
            self.ignored.retain(|path| !shared.contains(path));
            self.ignored.extend(run.after.0.keys().filter(|path| !shared.contains(*path)).cloned());
        }
        laws::no_word_is_lost(&before, &after, &self.wishes, line.contains("--prune"));
        laws::nothing_is_back(&before, &after, &self.wishes);
        laws::nothing_is_doubled(&after);
        laws::no_import_is_doubled(&run.after);
        assert!(run.code == code, "the exit code is {}, not {code}", run.code);
        self.count_work(line, &run, &before, &after);
        run
    }

    fn run(&mut self, line: &str) -> Run {
        let hosts = if line.starts_with("sync") { " --hosts claude,qwen" } else { "" };
        let line = format!("{line}{hosts} --include all");
        self.log.push(format!("agentconv {line}"));
        let run = self.project.agentconv(&line);
        self.log.extend(run.log());
        run
    }

    fn count_work(&mut self, line: &str, run: &Run, before: &Sightings, after: &Sightings) {
        let mut count = |event: &str, has_happened: bool| self.tally.add(event, usize::from(has_happened));
        for seen in &after.0 {
            let Some(wish) = self.wishes.get(&seen.id) else { continue };
            if before.has(&seen.id, seen.host, &seen.value) {
                count("rename followed", !run.before.0.contains_key(&seen.path) && wish.kind == Kind::Script);
                continue;
            }
            count(&format!("carried {}", wish.kind.name()), true);
            count("carried home", wish.home == Some(seen.host));
            count("carried in private", wish.privacy != Privacy::Shared);
            count("carried by migrate", line.starts_with("migrate"));
        }
        for seen in &before.0 {
            let Some(wish) = self.wishes.get(&seen.id) else { continue };
            if !after.has(&seen.id, seen.host, &seen.value) {
                count("allow rule revoked", wish.kind == Kind::Allow);
                count("orphan pruned", wish.leaves_orphans());
            }
        }
        count("import added", laws::imports(&run.after) > laws::imports(&run.before));
        count("kept-private", run.says("kept-private"));
        count("conflict", run.says("conflict"));
    }
}
