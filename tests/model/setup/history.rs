//! The moves that involve git, or that befall the ledgers.

use super::editor::merge;
use super::thing::{Host, Kind, SERVERS, parse};
use super::wish::{Privacy, Turn, Wish, Wishes};
use super::{Move, Week};
use crate::project::Tree;

const MOVES_ON_A_BRANCH: &[(usize, Move)] = &[(3, Week::add), (1, Week::edit), (1, Week::delete)];
const KINDS_ON_A_BRANCH: &[Kind] = &[Kind::Allow, Kind::Allow, Kind::Deny, Kind::Hook];

impl Week {
    pub(super) fn commit(&mut self) -> Option<()> {
        self.log.push("git commit".to_owned());
        self.project.git("add --all");
        self.project.git("commit --quiet --allow-empty --message=Work");
        Some(())
    }

    /// Has git forget and ignore an original whose result stays tracked, and types a private word into it.
    pub(super) fn stop_sharing(&mut self) -> Option<()> {
        let (seen, wish) = self.some_thing(&[Kind::Agent, Kind::Script])?;
        if wish.turn != Turn::Either || wish.privacy != Privacy::Shared || wish.home != Some(seen.host) {
            return None;
        }
        let value = self.value(Privacy::KeptPrivate);
        self.begin(&format!("make {} private", wish.kind.name()), &format!("{value} in {}", seen.path))?;
        self.commit();
        self.git(&format!("rm --quiet --cached {}", seen.path));
        self.ignore(&seen.path);
        self.editor().change(wish.kind, &seen, &value);
        self.wish(&seen.id, Wish { value: Some(value), privacy: Privacy::KeptPrivate, ..wish });
        Some(())
    }

    /// The spare in the home folder tells which entries are results, as long as those are as they were written.
    pub(super) fn lose_ledger(&mut self) -> Option<()> {
        let ledger = self.some_ledger()?;
        self.begin("lose ledger", &ledger)?;
        self.catch_up();
        self.remove_ledger(ledger);
        Some(())
    }

    /// As in a teammate's new clone, only git has the ledger. Git knows nothing of private entries.
    pub(super) fn lose_ledger_and_spare(&mut self) -> Option<()> {
        let ledger = self.some_ledger()?;
        if !self.ignored.is_empty() || !self.lost_ledgers.is_empty() {
            return None;
        }
        self.begin("lose ledger and spare", &ledger)?;
        self.catch_up();
        self.commit();
        self.project.empty_home();
        self.remove_ledger(ledger);
        self.make_one_of(&[(1, Self::edit), (1, Self::delete)]);
        self.sync()
    }

    fn catch_up(&mut self) {
        if !self.is_in_step {
            self.sync();
        }
    }

    fn some_ledger(&mut self) -> Option<String> {
        let ledger = self.dice.pick(Host::BOTH)?.ledger();
        if self.project.read(&ledger).is_empty() { None } else { Some(ledger) }
    }

    fn remove_ledger(&mut self, ledger: String) {
        self.project.remove(&ledger);
        self.lost_ledgers.push(ledger);
        for wish in self.wishes.values_mut().filter(|wish| !wish.kind.is_file()) {
            wish.turn = wish.home.map_or(Turn::Neither, Turn::Only);
        }
        self.is_in_step = false;
    }

    pub(super) fn check_out_with_crlf(&mut self) -> Option<()> {
        self.begin("check out with CRLF", "")?;
        self.commit();
        self.git("config core.autocrlf true");
        let shared = self.project.shared_paths();
        if !shared.is_empty() {
            for path in shared {
                self.project.remove(&path);
            }
            self.git("checkout --quiet -- .");
        }
        Some(())
    }

    /// Each branch changes other entries of the settings, and syncs. A person merges the settings, and no ledger.
    pub(super) fn branch_and_merge(&mut self) -> Option<()> {
        // An ignored settings file would be the same on both branches.
        if !self.kinds.contains(&Kind::Allow) || self.ignored.contains(SERVERS) {
            return None;
        }
        self.begin("branch and merge", "")?;
        self.catch_up();
        self.commit();
        let (base, base_wishes) = (self.project.tree(), self.wishes.clone());

        self.git("switch --quiet --force-create side");
        let theirs = self.work_on_a_branch();
        let mut their_wishes = std::mem::replace(&mut self.wishes, base_wishes);
        their_wishes.retain(|id, wish| self.wishes.get(id) != Some(wish));

        self.git("switch --quiet main");
        self.leave_to_others(&their_wishes);
        let ours = self.work_on_a_branch();

        let output = self.project.try_git("merge --quiet --no-commit side");
        self.log.push(format!("git merge side: {}", String::from_utf8_lossy(&output.stdout).replace('\n', "; ")));
        for path in Host::BOTH.map(Host::settings) {
            let [base, ours, theirs] = [&base, &ours, &theirs].map(|tree| parse(tree.text(path)));
            self.editor().save_json(path, &merge(&base, &ours, &theirs));
        }
        let has_markers = Host::BOTH.iter().any(|host| self.project.read(&host.ledger()).contains("<<<<<<<"));
        self.wishes.extend(their_wishes);
        self.is_in_step = false;
        let leaves_markers = has_markers && self.begin("leave markers in ledger", "").is_some();
        if !leaves_markers {
            self.keep_both_ledgers(&base, &ours, &theirs);
        }
        self.sync();
        self.tally.add("ledger settled", usize::from(leaves_markers));
        self.commit()
    }

    /// What the person does if markers are switched off.
    fn keep_both_ledgers(&self, base: &Tree, ours: &Tree, theirs: &Tree) {
        for path in Host::BOTH.map(Host::ledger) {
            if self.project.read(&path).contains("<<<<<<<") {
                let [base, ours, theirs] = [base, ours, theirs].map(|tree| parse(tree.text(&path)));
                self.editor().save_json(&path, &merge(&base, &ours, &theirs));
            }
        }
    }

    fn leave_to_others(&mut self, theirs: &Wishes) {
        for (id, wish) in &mut self.wishes {
            if theirs.contains_key(id) {
                wish.turn = Turn::Neither;
            }
        }
    }

    fn work_on_a_branch(&mut self) -> Tree {
        let kinds = std::mem::replace(&mut self.kinds, KINDS_ON_A_BRANCH);
        self.make_one_of(MOVES_ON_A_BRANCH);
        self.make_one_of(MOVES_ON_A_BRANCH);
        self.kinds = kinds;
        self.sync_once("sync");
        self.commit();
        self.project.tree()
    }

    fn git(&mut self, line: &str) {
        self.log.push(format!("git {line}"));
        self.project.git(line);
    }
}
