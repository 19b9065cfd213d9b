//! `agentconv upgrade` and `agentconv check` on the corpus, against what the hosts do with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::corpus::Corpus;
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{files_below, text};
use crate::session::Session;

for_each_host!("needs the real hosts and the corpus":
    upgrading_changes_nothing_that_the_host_sees,
    check_finds_errors_in_the_files_that_do_not_run,
);

#[derive(Deserialize)]
struct Report {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    source: PathBuf,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Diagnostic {
    code: String,
    severity: String,
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = files_below(folder).into_iter().map(|path| folder.join(path));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn upgrading_changes_nothing_that_the_host_sees(host: Host) {
    let corpus = Corpus::copy(host);
    let originals = contents(&corpus.folder);
    let args = ["upgrade", "--host", host.id(), text(&corpus.folder)];
    corpus.sandbox.agentconv_batch(&args);
    let upgraded = contents(&corpus.folder);

    let (before, loaded) = (Corpus::baseline(host), corpus.agents());
    let mut faults = Faults::default();
    faults.compare_sets("agents", &before.keys().cloned().collect(), &loaded);
    // The same bytes give the same agent, so only the others are worth the time of a dispatch.
    let is_changed = |name: &&String| originals[corpus.file_of(name)] != upgraded[corpus.file_of(name)];
    let after = Session::new(host, &corpus.sandbox).dispatch(before.keys().filter(is_changed));
    faults.require(!after.is_empty(), "no agent was changed");
    for (name, new) in &after {
        let old = &before[name];
        faults.compare(format!("{name}, starts"), old.started(), new.started());
        faults.compare(format!("{name}, model"), &old.model, &new.model);
        faults.compare_sets(format!("{name}, tools"), &old.tools, &new.tools);
    }
    faults.finish();
}

fn check_finds_errors_in_the_files_that_do_not_run(host: Host) {
    let corpus = Corpus::copy(host);
    let args = ["check", "--host", host.id(), text(&corpus.folder)];
    let report: Report = corpus.sandbox.report(&args);
    let mut errors = BTreeMap::<_, Vec<_>>::new();
    for file in report.files {
        let found = file.diagnostics.into_iter();
        let codes = found.filter(|it| it.severity == "error").map(|it| it.code);
        let path = corpus.sandbox.cwd.join(file.source);
        errors.entry(path).or_default().extend(codes);
    }
    let started = Corpus::baseline(host).iter().filter(|(_, it)| it.started());
    let running: BTreeSet<_> = started.map(|(name, _)| corpus.file_of(name)).collect();

    let mut faults = Faults::default();
    for file in files_below(&corpus.folder) {
        let path = corpus.folder.join(&file);
        let codes = errors.remove(&path).unwrap_or_default();
        let (file, content) = (file.display(), fs::read_to_string(&path).unwrap());
        if running.contains(&path) {
            let is_fair = codes.iter().all(|code| code == "void-restriction");
            faults.require(is_fair, format!("{file} runs, and has errors {codes:?}"));
        } else if content.trim_start_matches('\u{feff}').trim_start().starts_with("---") {
            let message = format!("{file} does not run, and has no error");
            faults.require(!codes.is_empty(), message);
        }
    }
    faults.finish();
}
