//! The order of the modules, which `docs/architecture.md` states and the sources have to keep.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

/// A path below the crate's root, such as `["plan", "batch"]`.
type Module = Vec<String>;

/// The top modules in the table of `docs/architecture.md`, the lowest first.
fn layers() -> Vec<String> {
    let page = include_str!("../docs/architecture.md");
    let section = page.split("## Layers").nth(1).unwrap().split("\n## ").next().unwrap();
    let first_cells = section.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

/// The code of each module, without its comments and its tests.
fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = WalkDir::new(&root).min_depth(1).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let stem = entry.path().strip_prefix(&root).unwrap().with_extension("");
        let module = stem.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod").collect();
        let text = fs::read_to_string(entry.path()).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        (module, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    files.map(read).filter(|(module, _): &(Module, _)| !["lib", "main"].contains(&module[0].as_str())).collect()
}

/// Every path that the code of `module` names, from the crate's root.
fn paths_in(module: &Module, code: &str) -> Vec<Module> {
    let pattern = Regex::new(r"\b(crate|super|self)((?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    let mut paths = Vec::new();
    for found in pattern.captures_iter(code).filter(|found| found[0].contains("::")) {
        let start = match &found[1] {
            "crate" => &[][..],
            "super" => &module[..module.len() - 1],
            _ => module,
        };
        for last in found.get(3).map_or("", |names| names.as_str()).split(',') {
            let rest = found[2].split("::").chain(last.split_whitespace().next()).filter(|part| !part.is_empty());
            paths.push(start.iter().cloned().chain(rest.filter(|part| *part != "self").map(str::to_owned)).collect());
        }
    }
    paths
}

/// The module that defines what `path` names, through any re-export.
fn definer(sources: &BTreeMap<Module, String>, path: &[String]) -> Option<Module> {
    let length = (1..=path.len()).rev().find(|&length| sources.contains_key(&path[..length]))?;
    let module = path[..length].to_vec();
    let exports =
        sources[&module].split(';').filter(|statement| statement.contains(") use ") || statement.contains("pub use "));
    let mut exported = exports.flat_map(|statement| paths_in(&module, statement));
    match exported.find(|export| export.last() == path.get(length)) {
        Some(export) => definer(sources, &export),
        None => Some(module),
    }
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let (layers, sources) = (layers(), sources());
    let tops: BTreeSet<_> = sources.keys().map(|module| &module[0]).collect();
    assert_eq!(tops, layers.iter().collect(), "docs/architecture.md lists every top module");
    let rank = |name: &String| layers.iter().position(|layer| layer == name);
    for (module, code) in &sources {
        for path in paths_in(module, code).iter().filter(|path| !path.is_empty()) {
            assert!(rank(&path[0]).is_some_and(|used| Some(used) <= rank(&module[0])), "{module:?} uses {path:?}");
        }
    }
}

/// A folder's `mod.rs` declares its files and may hold what they share, so it is left out.
#[test]
fn no_files_import_each_other_in_a_ring() {
    let sources = sources();
    let is_folder =
        |module: &Module| sources.keys().any(|other| other.len() > module.len() && other.starts_with(module));
    let used_by = |(module, code): (&Module, &String)| {
        let used = paths_in(module, code).into_iter().filter_map(|path| definer(&sources, &path));
        (module.clone(), used.filter(|other| other != module).collect::<BTreeSet<_>>())
    };
    let mut left: BTreeMap<_, _> = sources.iter().filter(|(module, _)| !is_folder(module)).map(used_by).collect();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > left.len(), "the imports were found");
    // Whatever uses nothing that is left, or is used by nothing that is left, is in no ring.
    loop {
        let is_outside = |(module, used): &(&Module, &BTreeSet<Module>)| {
            !used.iter().any(|other| left.contains_key(other)) || !left.values().any(|others| others.contains(*module))
        };
        let Some(module) = left.iter().find(is_outside).map(|(module, _)| module.clone()) else { break };
        left.remove(&module);
    }
    assert!(left.is_empty(), "these are in a ring: {:?}", left.keys());
}
