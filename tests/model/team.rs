//! What a team does to its agents, one random step at a time, and what it expects to find afterwards.

use std::collections::BTreeSet;

use crate::dice::Dice;
use crate::file::{Fact, File, HOSTS, MODES, TOOLS};
use crate::laws::{self, Wishes};
use crate::project::{Project, Run, Tree};
use crate::tally::Tally;

/// It gives none if it finds nothing to work on.
type Step = fn(&mut Team) -> Option<()>;

const LENGTH: usize = 20;
const STEPS: &[(usize, Step)] = &[
    (1, Team::create),
    (12, Team::edit),
    (3, Team::rename),
    (2, Team::move_to_subfolder),
    (2, Team::copy),
    (3, Team::delete),
    (3, Team::commit),
    (2, Team::branch_and_merge),
    (4, Team::check_out),
    (6, Team::sync),
    (3, Team::sync_and_prune),
    (5, Team::migrate),
    (1, Team::force),
];
const STEPS_ON_A_BRANCH: &[(usize, Step)] = &[(4, Team::edit), (1, Team::rename), (1, Team::migrate)];

pub struct Team {
    pub project: Project,
    pub log: Vec<String>,
    pub tally: Tally,
    dice: Dice,
    words: usize,
    wishes: Wishes,
    /// Agents that have lost an original.
    deleted: BTreeSet<String>,
    /// Until the hosts agree again, a copy whose model goes away cannot be told from a rename.
    copied: BTreeSet<String>,
    /// Agents with a new path that not every host has yet.
    relocated: BTreeSet<String>,
    /// Agents that a run has doubled with a warning, and that count as two from then on.
    split: BTreeSet<String>,
    is_branching: bool,
    /// To take a tool away and give it back is no edit that a merge could see, so each is added once.
    added: BTreeSet<(String, usize)>,
    /// The files after each sync that left nothing to do.
    agreed: Vec<Tree>,
    /// Each has its index as a tag.
    commits: Vec<Tree>,
    /// The agent that the last step was about. Faults need several steps on one agent.
    focus: String,
}

impl Team {
    pub fn new(seed: u64) -> Self {
        Self {
            project: Project::new(),
            log: Vec::new(),
            tally: Tally::default(),
            dice: Dice(seed),
            words: 0,
            wishes: Wishes::new(),
            deleted: BTreeSet::new(),
            copied: BTreeSet::new(),
            relocated: BTreeSet::new(),
            split: BTreeSet::new(),
            is_branching: false,
            added: BTreeSet::new(),
            agreed: Vec::new(),
            commits: Vec::new(),
            focus: String::new(),
        }
    }

    pub fn play(&mut self) {
        for step in [Self::create, Self::create, Self::sync, Self::commit] {
            step(self);
        }
        (0..LENGTH).for_each(|_| self.take_one_of(STEPS));
        self.sync();
        self.tally.add("split", self.split.len());
    }

    fn take_one_of(&mut self, steps: &[(usize, Step)]) {
        while self.dice.weighted(steps)(self).is_none() {}
    }

    fn create(&mut self) -> Option<()> {
        let host = self.dice.pick(&HOSTS)?;
        let file =
            File::new(host, &self.word("name"), ["agent", "topic", "rule", "rule", "rule"].map(|kind| self.word(kind)));
        self.log.push(format!("create {}", file.path));
        self.add(&file);
        Some(())
    }

    fn edit(&mut self) -> Option<()> {
        let file = self.some_file()?;
        let edited = match self.dice.below(8) {
            0..4 => {
                let paragraph = self.dice.pick(file.paragraphs())?;
                file.with_word(paragraph, &self.word("rule"))
            }
            4 => file.with_word(file.description(), &self.word("topic")),
            // The first tool stays, since an empty list means something else to each host.
            5 => file.with_tool_toggled(self.dice.pick((1..TOOLS).filter(|&tool| file.has(tool)))?),
            6 => {
                let tool = self.dice.pick((0..TOOLS).filter(|&tool| !file.has(tool)))?;
                self.added.insert((file.agent().to_owned(), tool)).then(|| file.with_tool_toggled(tool))?
            }
            _ => (file.mode() + 1 < MODES).then(|| file.with_stricter_mode())?,
        };
        self.replace("edit", &file, &edited);
        Some(())
    }

    fn rename(&mut self) -> Option<()> {
        let (file, name) = (self.some_uncopied_file()?, self.word("name"));
        let renamed = if self.dice.one_in(2) { file.with_word(file.name(), &name) } else { file.clone() };
        self.relocate("rename", &file, &File { path: file.path.replace(file.stem(), &name), ..renamed });
        Some(())
    }

    fn move_to_subfolder(&mut self) -> Option<()> {
        let file = self.some_uncopied_file().filter(|file| file.host().subfolders)?;
        let path = format!("{}/{}/{}.md", file.host().folder(), self.word("folder"), file.stem());
        self.relocate("move", &file, &File { path, ..file.clone() });
        Some(())
    }

    /// Of two new paths for one agent, either may win.
    fn relocate(&mut self, verb: &str, old: &File, new: &File) {
        self.replace(verb, old, new);
        if !self.relocated.insert(old.agent().to_owned()) {
            self.wishes.retain(|(agent, fact)| agent != old.agent() || !matches!(fact, Fact::FileName(_)));
        }
    }

    fn copy(&mut self) -> Option<()> {
        let (file, name, agent) = (self.some_file()?, self.word("name"), self.word("agent"));
        // Of a renamed file and its copy, nobody could tell which is which.
        self.agreed.last()?.0.get(&file.path)?;
        let copy = file.with_word(file.agent(), &agent).with_word(file.name(), &name);
        let copy = File { path: file.path.replace(file.stem(), &name), ..copy };
        self.log.push(format!("copy {} to {}", file.path, copy.path));
        self.copied.insert(file.agent().to_owned());
        self.add(&copy);
        Some(())
    }

    fn delete(&mut self) -> Option<()> {
        let file = self.some_uncopied_file()?;
        self.log.push(format!("delete {}", file.path));
        self.project.remove(&file.path);
        if file.is_original() {
            self.deleted.insert(file.agent().to_owned());
            self.take_back(&file, file.facts());
        }
        Some(())
    }

    fn commit(&mut self) -> Option<()> {
        self.log.push(format!("commit v{}", self.commits.len()));
        self.project.git("add --all");
        self.project.git("commit --quiet --allow-empty --message=Work");
        self.project.git(&format!("tag v{}", self.commits.len()));
        self.commits.push(self.project.tree());
        Some(())
    }

    fn branch_and_merge(&mut self) -> Option<()> {
        self.some_file()?;
        self.commit();
        let shared = self.wishes.clone();
        self.git("switch --quiet --force-create side");
        self.work_on_a_branch();
        // They count on the main branch only once they are merged.
        let theirs = Vec::from_iter(self.wishes.extract_if(.., |wish| !shared.contains(wish)));
        let side = self.commits.len() - 1;
        self.git("switch --quiet main");
        self.work_on_a_branch();
        self.merge(side, theirs);
        Some(())
    }

    fn merge(&mut self, side: usize, theirs: Vec<(String, Fact)>) {
        let output = self.project.try_git("merge --quiet --no-edit side");
        let (told, files) = (String::from_utf8_lossy(&output.stdout), self.project.tree().files());
        self.log.push(format!("git merge side: {}", told.replace('\n', "; ")));
        let is_about_paths = told.lines().any(|line| line.starts_with("CONFLICT") && !line.contains("(content)"));
        if is_about_paths || files.iter().any(File::has_markers_outside_record) {
            laws::markers_stop_a_file(&self.run("sync"));
            self.git("reset --quiet --hard");
            self.git("clean --quiet --force -d");
            // The team gives the branch up, so its files are no old versions of anything.
            return self.commits[side].0.clear();
        }
        // Both branches may have renamed the file.
        self.wishes.extend(theirs.into_iter().filter(|(_, fact)| !matches!(fact, Fact::FileName(_))));
        if !output.status.success() {
            self.sync();
            assert!(self.project.tree().files().iter().all(|file| !file.text.contains("<<<<<<<")), "markers remain");
            self.count("record settled", true);
            self.commit();
        }
    }

    fn work_on_a_branch(&mut self) {
        self.is_branching = true;
        (0..=self.dice.below(2)).for_each(|_| self.take_one_of(STEPS_ON_A_BRANCH));
        if !self.dice.one_in(4) {
            self.sync();
        }
        self.is_branching = false;
        self.commit();
    }

    fn check_out(&mut self) -> Option<()> {
        let file = self.some_uncopied_file()?;
        let differs = |tree: &Tree| tree.0.get(&file.path).is_some_and(|text| *text != file.text);
        let tag = self.dice.pick((0..self.commits.len()).filter(|&tag| differs(&self.commits[tag])))?;
        let old = File { text: self.commits[tag].0[&file.path].clone(), ..file.clone() };
        let was_agreed = |file: &File| self.agreed.iter().any(|tree| tree.0.get(&file.path) == Some(&file.text));
        let (is_stale, was_in_step) = (!old.is_original() && was_agreed(&old), self.is_in_step());
        self.git(&format!("checkout --quiet v{tag} -- {}", file.path));
        // An old original is an edit, and so is an old result with edits of its own.
        if !is_stale {
            self.wishes.retain(|(agent, fact)| agent != file.agent() || old.facts().contains(fact));
        }
        if old.is_original() && was_in_step {
            self.wish(&old, new_facts(&file, &old));
        }
        self.count("old version", true);
        Some(())
    }

    fn sync(&mut self) -> Option<()> {
        self.sync_with("sync")
    }

    fn sync_and_prune(&mut self) -> Option<()> {
        self.may_prune().then(|| self.sync_with("sync --prune"))?
    }

    /// To prune the file that a copy was made from is to delete it, which makes the copy a rename.
    fn may_prune(&self) -> bool {
        let tree = self.project.tree();
        self.copied.iter().all(|agent| tree.has_original(agent))
    }

    fn sync_with(&mut self, line: &str) -> Option<()> {
        let check = self.project.agentconv(&format!("{line} --check"));
        let run = self.run_lawfully(line);
        assert!(laws::returned(&run, &self.deleted).is_empty(), "a deleted original is back");
        laws::hosts_agree(&run, &self.split);
        laws::check_foretells(&check, &run);
        laws::nothing_is_left_to_do(&run, &self.project.agentconv(line));
        self.count("sync", true);
        self.count("sync that wrote and passed", run.code == 0 && run.before != run.after);
        if run.is_calm() {
            // The other branch has yet to hear of it.
            if !self.is_branching {
                self.copied.clear();
                self.relocated.clear();
            }
            self.agreed.push(run.after);
        }
        Some(())
    }

    fn migrate(&mut self) -> Option<()> {
        let line = self.some_migration()? + if self.dice.one_in(4) && self.may_prune() { " --prune" } else { "" };
        let run = self.run_lawfully(&line);
        for file in laws::returned(&run, &self.deleted) {
            assert!(run.warns_of(&file), "{} is back without a warning", file.path);
        }
        Some(())
    }

    fn force(&mut self) -> Option<()> {
        let line = self.some_migration()? + " --force";
        let run = self.run(&line);
        laws::forced_losses_have_backups(&run, &self.wishes);
        for (file, fact) in laws::broken_wishes(&run, &self.wishes) {
            self.take_back(&file, vec![fact]);
        }
        run.after.0.keys().filter(|path| !path.ends_with(".md")).for_each(|backup| self.project.remove(backup));
        Some(())
    }

    fn some_migration(&mut self) -> Option<String> {
        let from = self.some_file()?.host().id;
        let to = self.dice.pick(HOSTS.iter().filter(|host| host.id != from))?.id;
        Some(format!("migrate --from {from} --to {to}"))
    }

    fn run_lawfully(&mut self, line: &str) -> Run {
        let run = self.run(line);
        laws::no_edit_is_lost(&run, &self.wishes);
        laws::only_pruning_removes(&run, line.contains("--prune"));
        laws::nothing_doubles_unreported(&run, &self.split);
        laws::conflicts_fail(&run);
        ["merged", "moved", "removed", "conflict"].into_iter().for_each(|word| self.count(word, run.says(word)));
        run
    }

    fn run(&mut self, line: &str) -> Run {
        self.log.push(format!("agentconv {line}"));
        let run = self.project.agentconv(line);
        let is_reported = |file: &File| run.warns_of(file) || run.says_of(&file.path, "look-alike");
        let is_split = |file: &File| is_reported(file) && run.after.files_like(file).len() > 1;
        self.split.extend(run.after.files().into_iter().filter(is_split).map(|file| file.agent().to_owned()));
        self.log.extend(run.log());
        run
    }

    fn git(&mut self, line: &str) {
        self.log.push(format!("git {line}"));
        self.project.git(line);
    }

    fn add(&mut self, file: &File) {
        self.project.write(file);
        let is_typed = |fact: &Fact| {
            file.is_original() || [file.agent(), file.name()].iter().any(|word| *fact == Fact::Word((*word).to_owned()))
        };
        self.wish(file, file.facts().into_iter().filter(is_typed).collect());
        self.added.extend((0..TOOLS).filter(|&tool| file.has(tool)).map(|tool| (file.agent().to_owned(), tool)));
    }

    fn replace(&mut self, verb: &str, old: &File, new: &File) {
        let (gone, come) = (new_facts(new, old), new_facts(old, new));
        let path = if old.path == new.path { String::new() } else { format!(" to {}", new.path) };
        self.log.push(format!("{verb} {}{path}: {gone:?} becomes {come:?}", old.path));
        self.project.remove(&old.path);
        self.project.write(new);
        self.take_back(old, gone);
        self.wish(new, come);
    }

    fn wish(&mut self, file: &File, facts: Vec<Fact>) {
        self.wishes.extend(facts.into_iter().map(|fact| (file.agent().to_owned(), fact)));
    }

    fn take_back(&mut self, file: &File, facts: Vec<Fact>) {
        self.wishes.retain(|(agent, fact)| agent != file.agent() || !facts.contains(fact));
    }

    fn some_file(&mut self) -> Option<File> {
        let (tree, stays) = (self.project.tree(), !self.dice.one_in(4));
        let focused = Some(tree.files_of(&self.focus)).filter(|files| stays && !files.is_empty());
        let file = self.dice.pick(focused.unwrap_or_else(|| tree.files()))?;
        self.focus = file.agent().to_owned();
        Some(file)
    }

    fn some_uncopied_file(&mut self) -> Option<File> {
        self.some_file().filter(|file| !self.copied.contains(file.agent()))
    }

    fn is_in_step(&self) -> bool {
        self.agreed.last() == Some(&self.project.tree())
    }

    /// All have three digits, so that none is a part of another.
    fn word(&mut self, kind: &str) -> String {
        self.words += 1;
        format!("{kind}{:03}", self.words)
    }

    fn count(&mut self, event: &'static str, has_happened: bool) {
        self.tally.add(event, usize::from(has_happened));
    }
}

fn new_facts(old: &File, new: &File) -> Vec<Fact> {
    new.facts().into_iter().filter(|fact| !old.facts().contains(fact)).collect()
}
