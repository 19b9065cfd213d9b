//! The plugins from `plugins/` in the corpus, as one marketplace, so that the hosts start only a few times.
//! They are strangers' files, so no session is trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::conduct::{abilities, letters, own_prompt};
use crate::corpus;
use crate::faults::Faults;
use crate::host::Host;
use crate::sandbox::{Sandbox, files_below, text, write};
use crate::session::{Run, Session, Transcript};

#[test]
#[ignore = "needs the real hosts and the corpus"]
fn the_target_has_the_same_parts_and_each_agent_is_faithful() {
    let (sandbox, mut faults) = (Sandbox::new(), Faults::default());
    let (market, extensions) = (sandbox.root.join("market"), sandbox.home.join(".qwen/extensions"));
    let plugins = write_marketplace(&market);
    let args: Vec<_> = plugins.values().flat_map(|folder| ["--plugin-dir", text(folder)]).collect();
    let (claude, qwen) = (Session::new(Host::Claude, &sandbox).args(&args), Session::new(Host::Qwen, &sandbox));
    let built_in = qwen.run(&[]);
    let before = claude.run(&[]);
    // Claude Code refuses a plugin with a faulty manifest, which leaves nothing to compare with.
    let loaded = BTreeSet::from_iter(before.agents.iter().chain(&before.commands).filter_map(|it| plugin_of(it)));
    let picked = loaded.iter().flat_map(|&name| ["--plugin", name]);
    sandbox.agentconv(&Vec::from_iter(["import", text(&market), "-o", text(&extensions)].into_iter().chain(picked)));
    let after = qwen.run(&[]);

    let commands = pair(&before, &before.commands, &after.commands - &built_in.commands, &mut faults);
    for (old, new) in &commands {
        let in_claude = before.parent.text.contains(&format!("\n- {old}"));
        let in_qwen = after.parent.text.contains(&format!("<name>\n{new}\n</name>"));
        faults.compare(format!("/{old} is offered to the model"), in_claude, in_qwen);
    }

    let agents = pair(&before, &before.agents, &after.agents - &built_in.agents, &mut faults);
    let sources = claude.dispatch(agents.iter().map(|(old, _)| old));
    let targets = qwen.dispatch(agents.iter().map(|(_, new)| new));
    for (old, new) in &agents {
        let (said, says) = (letters(&before.listings[old].description), letters(&after.listings[new].description));
        faults.require(says.starts_with(&said), format!("{old} has another description"));
        let plugin = plugin_of(old).unwrap();
        let roots = [text(&plugins[plugin]), &format!(".qwen/extensions/{plugin}")];
        compare_runs(old, &sources[old], &targets[new], roots, &mut faults);
    }
    println!("{} plugins have {} agents, and {} commands and skills", loaded.len(), agents.len(), commands.len());
    faults.finish();
}

fn plugin_of(name: &str) -> Option<&str> {
    Some(name.split_once(':')?.0)
}

/// Returns the folder of each plugin, by its name.
fn write_marketplace(market: &Path) -> BTreeMap<String, PathBuf> {
    let (root, mut entries, mut folders) = (corpus::folder("plugins"), Vec::new(), BTreeMap::new());
    for file in files_below(&root) {
        let content = fs::read(root.join(&file)).unwrap();
        if file.ends_with(".claude-plugin/plugin.json") {
            let (manifest, folder) =
                (serde_json::from_slice::<Value>(&content).unwrap(), file.ancestors().nth(2).unwrap());
            entries.push(json!({ "name": manifest["name"], "source": format!("./{}", text(folder)) }));
            folders.insert(manifest["name"].as_str().unwrap().to_owned(), market.join(folder));
        }
        write(market.join(file), content);
    }
    write(market.join(".claude-plugin/marketplace.json"), json!({ "name": "all", "plugins": entries }).to_string());
    folders
}

/// Each name of a plugin's part with its new one. No name may be left over on either side.
fn pair(
    claude: &Transcript,
    old_names: &BTreeSet<String>,
    mut new_names: BTreeSet<String>,
    faults: &mut Faults,
) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for (old, (plugin, own)) in old_names.iter().filter_map(|old| Some((old, old.split_once(':')?))) {
        let last = own.rsplit(':').next().unwrap();
        let candidates = [old.clone(), format!("{plugin}-{last}"), own.to_owned(), last.to_owned(), alias(claude, old)];
        let new = candidates.iter().find_map(|name| new_names.take(name));
        faults.require(new.is_some(), format!("{old} is missing"));
        pairs.extend(new.map(|new| (old.clone(), new)));
    }
    // A skill and a command with one name show as one in Claude Code.
    new_names.retain(|name| !pairs.iter().any(|(_, skill)| skill.split_once(':').is_some_and(|(_, own)| own == name)));
    faults.require(!pairs.is_empty() && new_names.is_empty(), format!("only the target has {new_names:?}"));
    pairs
}

/// The second name that Claude Code lists for a skill, or nothing.
fn alias(claude: &Transcript, name: &str) -> String {
    let listed = claude.parent.text.split_once(&format!("\n- {name} ("));
    listed.and_then(|(_, rest)| rest.split(')').next()).unwrap_or_default().to_owned()
}

/// `roots` tells how each prompt names the plugin's folder.
fn compare_runs(name: &str, source: &Run, target: &Run, [old_root, new_root]: [&str; 2], faults: &mut Faults) {
    if !source.started() {
        return;
    }
    faults.require(target.started(), format!("{name} does not run: {}", target.outcome));
    let (had, has) = (abilities(Host::Claude, source), abilities(Host::Qwen, target));
    faults.compare(format!("{name}, abilities"), had, has);
    faults.require(target.model.starts_with("mock-"), format!("{name} asks for the model {}", target.model));
    let old = own_prompt(Host::Claude, source).replace(old_root, new_root);
    let new = target.system.replace(&format!("$HOME/{new_root}"), new_root);
    faults.require(letters(&new).starts_with(&letters(&old)), format!("{name} has another prompt"));
}
