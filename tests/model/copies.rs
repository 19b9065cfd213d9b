//! A week in a repository that had copies of its agents before agentconv came.
//!
//! Each word in a file says who is to have it: `all007` every host's file of that agent, and `own007` only the file that
//! it was typed into.

use std::collections::BTreeMap;

use crate::dice::Dice;
use crate::project::{Project, Run};
use crate::tally::Tally;

/// It gives none if it finds nothing to work on.
type Move = fn(&mut Adopters) -> Option<()>;

const LENGTH: usize = 14;
const HOSTS: [(&str, &str); 4] =
    [("claude", ".claude"), ("qwen", ".qwen"), ("gemini", ".gemini"), ("opencode", ".opencode")];
const MOVES: &[(usize, Move)] = &[
    (2, Adopters::adopt_new_copies),
    (5, Adopters::add_shared_line),
    (3, Adopters::edit_own_line),
    (3, Adopters::make_one_differ),
    (1, Adopters::skip_a_host),
    (2, Adopters::drop_record),
    (2, Adopters::commit),
    (1, Adopters::change_machine),
];

pub struct Adopters {
    pub project: Project,
    pub log: Vec<String>,
    pub tally: Tally,
    dice: Dice,
    words: usize,
    agents: Vec<String>,
    /// Each word that every file of its agent is to have.
    shared: Vec<(String, String)>,
    /// Each word that only one file is to have, with that file.
    own: BTreeMap<String, String>,
    /// The files that the configuration keeps from being made.
    skipped: Vec<String>,
}

impl Adopters {
    pub fn new(seed: u64) -> Self {
        let (shared, own, skipped) = (Vec::new(), BTreeMap::new(), Vec::new());
        let (project, tally) = (Project::new(), Tally::default());
        Self { project, log: Vec::new(), tally, dice: Dice(seed), words: 0, agents: Vec::new(), shared, own, skipped }
    }

    pub fn play(&mut self) {
        self.adopt_new_copies();
        for _ in 0..LENGTH {
            if self.dice.weighted(MOVES)(self).is_some() {
                self.sync();
            }
        }
    }

    fn adopt_new_copies(&mut self) -> Option<()> {
        let agent = self.new_agent("adopt");
        let before = self.project.tree();
        let run = self.run("adopt --hosts claude,qwen,gemini,opencode");
        let without_record =
            |text: &str| String::from_iter(text.split_inclusive('\n').filter(|line| !line.starts_with('#')));
        for path in files_of(&agent) {
            assert!(without_record(run.after.text(&path)) == before.text(&path), "adopting changed {path}");
        }
        self.sync();
        Some(())
    }

    /// It is in Claude Code, and in some of the other hosts with differences of their own.
    fn new_agent(&mut self, event: &str) -> String {
        let agent = self.word("agent");
        self.begin(event, &agent);
        for (index, path) in files_of(&agent).into_iter().enumerate() {
            if index > 0 && (event != "adopt" || self.dice.one_in(3)) {
                continue;
            }
            let mut own =
                |usual: &str| if index > 0 && self.dice.one_in(2) { self.own_word(&path) } else { usual.to_owned() };
            let (description, line) = (own("Works."), own("Take care."));
            let prompt = format!("You are {agent}.\n\n{line}\n\nSay what you did.\n");
            self.project.write_text(&path, &format!("---\nname: {agent}\ndescription: {description}\n---\n{prompt}"));
        }
        self.agents.push(agent.clone());
        agent
    }

    fn add_shared_line(&mut self) -> Option<()> {
        let (agent, path) = self.some_file()?;
        let word = self.word("all");
        self.begin("shared line", &format!("{word} in {path}"));
        self.project.write_text(&path, &format!("{}{word}\n", self.project.read(&path)));
        self.shared.push((agent, word));
        Some(())
    }

    fn edit_own_line(&mut self) -> Option<()> {
        let (old, path) = self.dice.pick(self.own.clone())?;
        let new = self.own_word(&path);
        self.begin("own edit", &format!("{old} to {new} in {path}"));
        self.project.write_text(&path, &self.project.read(&path).replace(&old, &new));
        self.own.remove(&old);
        Some(())
    }

    fn make_one_differ(&mut self) -> Option<()> {
        let (_, path) = self.some_result()?;
        let word = self.own_word(&path);
        self.begin("made to differ", &format!("{word} in {path}"));
        self.project
            .write_text(&path, &self.project.read(&path).replacen("\nYou are", &format!("\n{word}\nYou are"), 1));
        self.run(&format!("adopt {path}"));
        Some(())
    }

    fn skip_a_host(&mut self) -> Option<()> {
        let (agent, host) = (self.new_agent("override"), 1 + self.dice.below(HOSTS.len() - 1));
        let row = format!("[[overrides]]\nfiles = [\"{agent}.md\"]\nskip = [\"{}\"]\n", HOSTS[host].0);
        self.project.write_text("agentconv.toml", &(self.project.read("agentconv.toml") + &row));
        self.skipped.push(files_of(&agent)[host].clone());
        Some(())
    }

    /// As a tool does that edits a file, and writes its frontmatter anew.
    fn drop_record(&mut self) -> Option<()> {
        let (agent, path) = self.some_result()?;
        self.commit();
        let word = self.word("all");
        self.begin("dropped record", &format!("{word} in {path}"));
        let text = self.project.read(&path);
        let lines = text.split_inclusive('\n').filter(|line| !line.starts_with('#'));
        self.project.write_text(&path, &format!("{}{word}\n", String::from_iter(lines)));
        self.shared.push((agent, word));
        Some(())
    }

    fn commit(&mut self) -> Option<()> {
        self.begin("commit", "");
        self.project.git("add --all");
        self.project.git("commit --quiet --allow-empty --message=work");
        Some(())
    }

    /// A teammate has only what git has.
    fn change_machine(&mut self) -> Option<()> {
        self.commit();
        self.begin("new machine", "");
        self.project.empty_home();
        Some(())
    }

    fn sync(&mut self) {
        let line = "sync --hosts claude,qwen,gemini,opencode";
        let run = self.run(line);
        self.tally.add("sync", 1);
        for (word, home) in &self.own {
            let bearers =
                Vec::from_iter(run.after.0.iter().filter(|(_, text)| text.contains(word)).map(|(path, _)| path));
            assert!(bearers == [home], "an own difference has spread or is lost: {word} is in {bearers:?}");
        }
        for (agent, word) in &self.shared {
            for path in files_of(agent).iter().filter(|path| !self.skipped.contains(path)) {
                assert!(run.after.text(path).matches(word).count() == 1, "{path} lacks {word}, or has it twice");
            }
        }
        assert!(self.skipped.iter().all(|path| !run.after.0.contains_key(path)), "a skipped host has a result");
        assert!(!self.run(line).wrote(), "a second sync wrote");
    }

    /// Some runs are taken back, and made again.
    fn run(&mut self, line: &str) -> Run {
        let modes = self.project.modes();
        let run = self.run_once(line);
        if run.before == run.after || !self.dice.one_in(3) {
            return run;
        }
        self.tally.add("undo", 1);
        assert!(self.run_once("undo").after == run.before && self.project.modes() == modes, "undo left a difference");
        self.run_once(line)
    }

    fn run_once(&mut self, line: &str) -> Run {
        self.log.push(format!("agentconv {line}"));
        let run = self.project.agentconv(line);
        self.log.extend(run.log());
        assert!(run.code == 0, "the exit code is {}", run.code);
        run
    }

    /// With its agent.
    fn some_file(&mut self) -> Option<(String, String)> {
        let agent = self.dice.pick(self.agents.clone())?;
        let path = self.dice.pick(files_of(&agent)).filter(|path| !self.skipped.contains(path))?;
        Some((agent, path))
    }

    fn some_result(&mut self) -> Option<(String, String)> {
        self.some_file().filter(|(_, path)| self.project.read(path).contains("# agentconv"))
    }

    fn begin(&mut self, name: &str, details: &str) {
        self.log.push(format!("{name}: {details}"));
        self.tally.add(name, 1);
    }

    fn own_word(&mut self, path: &str) -> String {
        let word = self.word("own");
        self.own.insert(word.clone(), path.to_owned());
        word
    }

    fn word(&mut self, start: &str) -> String {
        self.words += 1;
        format!("{start}{:03}", self.words)
    }
}

fn files_of(agent: &str) -> [String; 4] {
    HOSTS.map(|(_, folder)| format!("{folder}/agents/{agent}.md"))
}
