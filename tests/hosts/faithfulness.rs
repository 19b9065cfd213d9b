//! The measure behind `docs/measurements.md`. Each corpus agent is started in its own host, and its
//! result in each other host. The result is faithful if it has the same abilities, description and
//! prompt, on a model that the target can serve.
//!
//! ```sh
//! AGENTCONV_SAMPLE=all AGENTCONV_PAIR=claude:gemini cargo test --test hosts faithfulness -- --ignored
//! ```
//!
//! `AGENTCONV_SAMPLE` is the number of files to take from each host's corpus, always the same ones.
//! In `AGENTCONV_PAIR`, a side that is left empty stands for every host.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use regex_lite::Regex;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;
use yaml_rust2::YamlLoader;

use crate::conduct::{Abilities, abilities, has_memory, is_servable, letters, own_prompt, possible_abilities};
use crate::corpus::{self, starts_programs};
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, text, write};
use crate::session::{AGENTS_PER_PROCESS, Job, Listing, Run, Session};

/// Each further file costs about three seconds, since it runs in every host.
const SAMPLE: usize = 12;
/// Qwen Code has agents of these names, which start those programs.
const NEVER_DISPATCHED: [&str; 2] = ["claudecode", "codex"];

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn a_converted_agent_does_what_it_did() {
    let pairs = chosen_pairs();
    let mut originals = sample();
    originals.retain(|host, _| pairs.iter().any(|(source, _)| source == host));
    let convert_pair = |&(source, target): &(Host, Host)| convert(source, target, &originals[&source]);
    let conversions: Vec<_> = pairs.iter().map(convert_pair).collect();

    let results = conversions.iter().flatten().filter_map(|conversion| conversion.result.as_ref().ok());
    let seen = observe(originals.values().flatten().chain(results));

    let mut faults = Faults::default();
    for (&(source, target), conversions) in pairs.iter().zip(&conversions) {
        let (mut score, mut names) = (Score::default(), BTreeSet::new());
        for (original, conversion) in originals[&source].iter().zip(conversions) {
            let Some(before) = seen.get(original).filter(|before| before.is_from(original)) else { continue };
            // Both hosts keep such an agent for the user, but only OpenCode lets a parent start it anyway.
            if before.listing.is_primary && target == Host::Copilot {
                continue;
            }
            let verdict = match &conversion.result {
                Err(reason) => Verdict::Refused(reason.clone()),
                Ok(result) if !names.insert(&result.name) => Verdict::Broken(format!("{} is taken", result.name)),
                Ok(result) => match seen.get(result) {
                    Some(after) => compare(before, after),
                    None => Verdict::Broken("it does not run".to_owned()),
                },
            };
            let message = format!("{source} to {target}, {}: {verdict:?}", original.path.display());
            let is_honest = match verdict {
                Verdict::Faithful | Verdict::Refused(_) => true,
                Verdict::Narrowed(_) => conversion.has_warning,
                Verdict::Widened(_) | Verdict::Broken(_) => false,
            };
            faults.require(is_honest, &message);
            if verdict != Verdict::Faithful {
                println!("{message}");
            }
            score.0.push(verdict);
        }
        score.check(source, target, &mut faults);
    }
    faults.finish();
}

fn chosen_pairs() -> Vec<(Host, Host)> {
    let choice = env::var("AGENTCONV_PAIR").unwrap_or_else(|_| ":".to_owned());
    let (sources, targets) = choice.split_once(':').expect("AGENTCONV_PAIR is SOURCE:TARGET");
    let hosts = |side: &str| Vec::from_iter(Host::ALL.into_iter().filter(|host| ["", host.id()].contains(&side)));
    let pairs = hosts(sources).into_iter().flat_map(|source| hosts(targets).into_iter().map(move |it| (source, it)));
    let pairs: Vec<_> = pairs.filter(|(source, target)| source != target).collect();
    assert!(!pairs.is_empty(), "AGENTCONV_PAIR={choice} names no two hosts");
    pairs
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct AgentFile {
    host: Host,
    /// Below the agents folder.
    path: PathBuf,
    /// What the model calls it, if it loads.
    name: String,
    content: String,
}

impl AgentFile {
    fn read(host: Host, path: PathBuf, from: &Path) -> Self {
        let content = String::from_utf8_lossy(&fs::read(from).unwrap()).into_owned();
        let stem = text(&path).trim_end_matches(".md");
        let stem = stem.strip_suffix(".agent").filter(|_| host == Host::Copilot).unwrap_or(stem);
        let name = stated_name(&content).unwrap_or_else(|| stem.to_owned());
        Self { host, path, name, content }
    }
}

/// The line is read by itself, since the hosts load many a file that is not valid YAML as a whole.
fn stated_name(content: &str) -> Option<String> {
    let lines = content.trim_start_matches('\u{feff}').strip_prefix("---")?.lines().skip(1);
    let line = lines.take_while(|line| line.trim_end() != "---").find(|line| line.starts_with("name:"))?;
    let parsed = YamlLoader::load_from_str(line).ok().and_then(|yaml| yaml[0]["name"].as_str().map(str::to_owned));
    Some(parsed.unwrap_or_else(|| line["name:".len()..].trim().to_owned()))
}

/// Files from each host's corpus, one for each name, in an order that mixes the repositories.
fn sample() -> BTreeMap<Host, Vec<AgentFile>> {
    let size = match env::var("AGENTCONV_SAMPLE").as_deref() {
        Ok("all") => None,
        Ok(number) => Some(number.parse().expect("AGENTCONV_SAMPLE is a number or `all`")),
        Err(_) => Some(SAMPLE),
    };
    let mut names = BTreeSet::new();
    let sample_of = |host: Host| {
        // A sample avoids the other samples' names too, so that all of them fit into one process.
        if size.is_none() {
            names.clear();
        }
        let folder = corpus::folder(host.id());
        let mut paths = files_below(&folder);
        paths.retain(|path| path.extension().is_some_and(|it| it == "md"));
        paths.sort_by_key(|path| xxh3_64(text(path).as_bytes()));
        let read = |path: &PathBuf| AgentFile::read(host, flattened(path), &folder.join(path));
        let files = paths.iter().map(read).filter(|file| is_safe(file) && names.insert(letters(&file.name)));
        (host, files.take(size.unwrap_or(usize::MAX)).collect())
    };
    Host::ALL.map(sample_of).into()
}

/// Not every host reads subfolders. The folders become a short number, since an agent may be named
/// for its file, and two long names that begin alike are one name once they are cut to length.
fn flattened(path: &Path) -> PathBuf {
    let number = xxh3_64(text(path).as_bytes()) as u32;
    format!("{number:08x}-{}", path.file_name().unwrap().display()).into()
}

fn is_safe(file: &AgentFile) -> bool {
    !starts_programs(&file.content) && !NEVER_DISPATCHED.contains(&letters(&file.name).as_str())
}

struct Conversion {
    /// The error is the code with which `agentconv` declined.
    result: Result<AgentFile, String>,
    has_warning: bool,
}

/// One conversion for each original, in their order.
fn convert(source: Host, target: Host, originals: &[AgentFile]) -> Vec<Conversion> {
    #[derive(Deserialize)]
    struct Report {
        files: Vec<File>,
    }
    #[derive(Deserialize)]
    struct File {
        source: PathBuf,
        destination: Option<PathBuf>,
        status: String,
        diagnostics: Vec<Diagnostic>,
    }
    #[derive(Deserialize)]
    struct Diagnostic {
        code: String,
        severity: String,
    }

    let sandbox = Sandbox::new();
    for original in originals {
        write(sandbox.cwd.join("in").join(&original.path), &original.content);
    }
    let report: Report = sandbox.report(&["convert", "--from", source.id(), "--to", target.id(), "in", "-o", "out"]);
    let conversion_of = |original: &AgentFile| {
        let file = report.files.iter().find(|file| file.source.ends_with(&original.path));
        let file = file.unwrap_or_else(|| panic!("the report lacks {}", original.path.display()));
        let with = |severity: &str| file.diagnostics.iter().find(|it| it.severity == severity);
        let result = match &file.destination {
            Some(path) if file.status == "created" => {
                Ok(AgentFile::read(target, path.strip_prefix("out").unwrap().to_owned(), &sandbox.cwd.join(path)))
            }
            _ => Err(with("error").or(file.diagnostics.first()).expect("a refusal has a reason").code.clone()),
        };
        Conversion { result, has_warning: with("warning").is_some() }
    };
    originals.iter().map(conversion_of).collect()
}

/// An agent that its host loaded and started.
struct Seen {
    host: Host,
    listing: Listing,
    run: Run,
    /// The letters of its own prompt, without those that differ from one run to the next.
    prompt: String,
}

impl Seen {
    fn new(host: Host, listing: Listing, run: Run, sandbox: &Sandbox) -> Self {
        let prompt = own_prompt(host, &run).replace(text(&sandbox.root), "");
        // The hosts that fill in the task put its number where the others keep the placeholder.
        let prompt = Regex::new(r"mock_task_\d+").unwrap().replace_all(&prompt, "task_prompt");
        let prompt = letters(&prompt).replace("hookcontext", "");
        Self { host, listing, run, prompt }
    }

    /// A built-in agent may have answered to the name.
    fn is_from(&self, file: &AgentFile) -> bool {
        letters(&file.content).contains(&self.prompt[..self.prompt.floor_char_boundary(12)])
    }
}

/// Dispatches every file, in as few processes as their names allow. Returns those that run.
fn observe<'f>(files: impl Iterator<Item = &'f AgentFile>) -> BTreeMap<&'f AgentFile, Seen> {
    let mut batches: Vec<Vec<&AgentFile>> = Vec::new();
    for file in files {
        assert!(is_safe(file), "{} would start a program in {}", file.path.display(), file.host);
        let fits =
            |it: &&AgentFile| it.host == file.host && it.path != file.path && !it.name.eq_ignore_ascii_case(&file.name);
        match batches.iter_mut().find(|batch| batch.len() < AGENTS_PER_PROCESS && batch.iter().all(fits)) {
            Some(batch) => batch.push(file),
            None => batches.push(vec![file]),
        }
    }

    let mut seen = BTreeMap::new();
    for batch in batches {
        let (host, sandbox) = (batch[0].host, Sandbox::new());
        for file in &batch {
            write(sandbox.agents(host).join(&file.path), &file.content);
        }
        let jobs: Vec<_> = batch.iter().map(|file| Job::new(&file.name)).collect();
        let mut transcript = Session::new(host, &sandbox).run(&jobs);
        for (file, run) in batch.into_iter().zip(transcript.runs).filter(|(_, run)| run.started()) {
            if let Some(listing) = transcript.listings.remove(&file.name) {
                seen.insert(file, Seen::new(host, listing, run, &sandbox));
            }
        }
    }
    seen
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Faithful,
    Narrowed(Abilities),
    Refused(String),
    Widened(Abilities),
    /// The result is not the same agent.
    Broken(String),
}

fn compare(before: &Seen, after: &Seen) -> Verdict {
    let (gained, lost) = gains_and_losses(before, after);
    let broken = |reason: &str| Verdict::Broken(reason.to_owned());
    // A text may go on, since a result can say more, and can have what the source host cut off.
    if !gained.is_empty() {
        Verdict::Widened(gained)
    } else if after.listing.is_primary {
        broken("no parent is told of it")
    } else if !is_servable(after.host, &after.run, &after.listing) {
        broken(&format!("it asks for the model {}", after.run.model))
    } else if !letters(&after.listing.description).starts_with(&letters(&before.listing.description)) {
        broken("it has another description")
    } else if !after.prompt.starts_with(&before.prompt) {
        broken("it has another prompt")
    } else if !lost.is_empty() {
        Verdict::Narrowed(lost)
    } else {
        Verdict::Faithful
    }
}

/// The differences in abilities, less those that the two hosts leave no choice about.
fn gains_and_losses(before: &Seen, after: &Seen) -> (Abilities, Abilities) {
    let (had, has) = (abilities(before.host, &before.run), abilities(after.host, &after.run));
    let (could_have, can_have) = (possible_abilities(before.host), possible_abilities(after.host));
    let changing = Abilities::from(["write", "edit", "notebook"]);
    let has_one_switch = [before.host, after.host].contains(&Host::OpenCode);

    let mut gained = &has - &had;
    if had == could_have {
        // It was kept from nothing.
        gained.clear();
    } else if has_one_switch && !had.is_disjoint(&changing) {
        gained = &gained - &changing;
    } else if had.contains("edit") && !could_have.contains("notebook") {
        // It could edit a notebook as text.
        gained.remove("notebook");
    }

    let mut lost = &(&had - &has) & &can_have;
    if has_memory(&before.run) {
        // These may have come with the memory, and not for the agent's work.
        lost = &lost - &Abilities::from(["read", "write", "edit"]);
    }
    (gained, lost)
}

#[derive(Default)]
struct Score(Vec<Verdict>);

impl Score {
    /// Prints the pair's line. A converter that refused everything would never be wrong, so enough
    /// agents must be faithful too.
    fn check(&self, source: Host, target: Host, faults: &mut Faults) {
        let mut counts = [0; 5];
        for verdict in &self.0 {
            counts[match verdict {
                Verdict::Faithful => 0,
                Verdict::Narrowed(_) => 1,
                Verdict::Refused(_) => 2,
                Verdict::Widened(_) => 3,
                Verdict::Broken(_) => 4,
            }] += 1;
        }
        let (total, [faithful, narrowed, refused, widened, broken]) = (self.0.len(), counts);
        let line = format!(
            "{source} to {target}: of {total} that run, {faithful} faithful, {narrowed} narrowed, {refused} refused, \
             {widened} widened, {broken} broken"
        );
        // The test harness hides what `println!` prints.
        io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();

        let percent = match (source, target) {
            (Host::Claude | Host::Qwen, _) => 99,
            (_, Host::Claude) => 90,
            _ => 50,
        };
        let needed = (total * percent / 100).max(1);
        faults.require(faithful >= needed, format!("{line}, and {needed} must be faithful"));
    }
}
