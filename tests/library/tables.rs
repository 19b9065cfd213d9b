//! Two laws for any table that a user might write, over generated tables.

use std::collections::BTreeSet;
use std::fs;

use agentconv::{Code, Converter, Definition, Diagnostic, Environment, Host, Hosts, Registry, check};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::law::{self, Tried};
use crate::properties::{ABILITIES, IDS};
use crate::{HOSTS, agent, codes};

/// The id of every generated host.
const ORCHARD: &str = "orchard";

/// The shared modes, each with how loose it is.
const MODES: [(&str, u8); 7] =
    [("plan", 0), ("refuse", 1), ("ask", 1), ("ask-parent", 1), ("edit", 2), ("classify", 3), ("bypass", 4)];

/// A host as far as the laws need to know it. It is stated here, since the tables are under test.
#[derive(Clone, Debug)]
struct Facts {
    id: &'static str,
    tools: Vec<Tool>,
    has_allow_list: bool,
    has_deny_list: bool,
    mode_key: &'static str,
    /// Each with the shared mode that it means.
    modes: Vec<(&'static str, &'static str)>,
    models: Vec<&'static str>,
    further_keys: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Tool {
    name: &'static str,
    ability: &'static str,
    includes: Vec<&'static str>,
}

impl Facts {
    fn built_in(index: usize) -> Self {
        let id = IDS[index];
        let tools = ABILITIES.iter().flat_map(|&(ability, names)| {
            names[index].iter().map(move |&name| Tool { name, ability, includes: Vec::new() })
        });
        let (mode_key, modes, models) = match id {
            "claude" => (
                "permissionMode",
                vec![
                    ("dontAsk", "refuse"),
                    ("acceptEdits", "edit"),
                    ("auto", "classify"),
                    ("bypassPermissions", "bypass"),
                ],
                vec!["inherit", "haiku", "sonnet"],
            ),
            "qwen" => (
                "approvalMode",
                vec![("bubble", "ask-parent"), ("auto-edit", "edit"), ("auto", "classify"), ("yolo", "bypass")],
                vec!["inherit", "fast", "pro"],
            ),
            _ => (
                "permissionMode",
                vec![("acceptEdits", "edit"), ("bypassPermissions", "bypass")],
                vec!["main", "background", "sonnet"],
            ),
        };
        Self {
            id,
            tools: tools.collect(),
            has_allow_list: true,
            has_deny_list: id != "elftia",
            mode_key,
            modes: [vec![("plan", "plan"), ("default", "ask")], modes].concat(),
            models,
            further_keys: Vec::new(),
        }
    }

    /// The host's file for `mappings/`.
    fn table(&self) -> String {
        let fields = [
            ("name", "name", true),
            ("description", "description", true),
            ("tools", "tools", self.has_allow_list),
            ("disallowedTools", "denied-tools", self.has_deny_list),
            (self.mode_key, "mode", !self.modes.is_empty()),
            ("model", "model", !self.models.is_empty()),
        ];
        let further = FURTHER_KEYS.map(|(key, role)| (key, role, self.further_keys.contains(&key)));
        let mut table = format!("title = 'Orchard'\n[files]\nfolder = '.{ORCHARD}'\nlevels = ['project']\n");
        for (key, role, _) in fields.into_iter().chain(further).filter(|&(_, _, is_there)| is_there) {
            table += &format!("[[fields]]\nkey = '{key}'\nrole = '{role}'\n");
        }
        for Tool { name, ability, includes } in &self.tools {
            table += &format!("[[tools]]\nname = '{name}'\nability = '{ability}'\nincludes = {includes:?}\n");
        }
        for (name, means) in &self.modes {
            table += &format!("[[modes]]\nname = '{name}'\nmeans = '{means}'\n");
        }
        for name in &self.models {
            table += &format!("[[models]]\nname = '{name}'\n");
        }
        table
    }

    /// The built-in hosts and this one.
    fn hosts(&self) -> Hosts {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(format!("{}.toml", self.id)), self.table()).unwrap();
        HOSTS.clone().with_tables_from(folder.path()).unwrap()
    }

    fn abilities(&self, has: impl Fn(&str) -> bool) -> BTreeSet<&'static str> {
        let tools = self.tools.iter().filter(|tool| has(tool.name));
        tools.flat_map(|tool| tool.includes.iter().copied().chain([tool.ability])).collect()
    }

    fn abilities_of(&self, agent: &Definition) -> BTreeSet<&'static str> {
        self.abilities(|name| agent.tools.granted.iter().chain(&agent.tools.conditional).any(|tool| tool == name))
    }

    /// An allow list keeps an agent from all else. Without one, it is kept only from what its denials take away,
    /// and not from what its host happens to lack.
    fn kept_from(&self, agent: &Definition) -> BTreeSet<&'static str> {
        let possible =
            if agent.tools.allow.is_some() { BTreeSet::from_iter(all_abilities()) } else { self.abilities(|_| true) };
        &possible - &self.abilities_of(agent)
    }

    /// An agent without a mode asks.
    fn looseness(&self, agent: &Definition) -> u8 {
        let meaning = |mode: &str| self.modes.iter().find(|&&(name, _)| name == mode).unwrap().1;
        let meaning = agent.mode.as_deref().map_or("ask", meaning);
        MODES.iter().find(|&&(shared, _)| shared == meaning).unwrap().1
    }
}

/// Keys that no built-in host obeys, and then some that one or two do. Each has a role for a generated host.
const FURTHER_KEYS: [(&str, &str); 4] =
    [("temperature", "experimental"), ("user", "initial-prompt"), ("effort", "effort"), ("color", "color")];

fn all_abilities() -> Vec<&'static str> {
    ABILITIES.map(|(ability, _)| ability).to_vec()
}

/// Any few of `items`, or none.
fn some_of<T: Clone + std::fmt::Debug + 'static>(items: Vec<T>, most: usize) -> impl Strategy<Value = Vec<T>> {
    let most = most.min(items.len());
    subsequence(items, 0..=most)
}

fn built_in_host() -> impl Strategy<Value = Facts> {
    (0..IDS.len()).prop_map(Facts::built_in)
}

/// Its words are partly its own and partly those of the built-in hosts, whatever they mean there.
fn generated_host() -> impl Strategy<Value = Facts> {
    let tool = |name| {
        (select(all_abilities()), option::weighted(0.3, select(all_abilities())))
            .prop_map(move |(ability, further)| Tool { name, ability, includes: Vec::from_iter(further) })
    };
    let names = vec!["peek", "jot", "run", "Read", "Grep", "Bash", "read_file", "edit", "Teleport"];
    let tools = subsequence(names, 1..=6).prop_flat_map(move |names| Vec::from_iter(names.into_iter().map(tool)));
    let modes = some_of(MODES.map(|(mode, _)| (mode, mode)).to_vec(), 4);
    let models = some_of(vec!["pip", "pro", "sonnet", "fast"], 3);
    let keys = some_of(FURTHER_KEYS.map(|(key, _)| key).to_vec(), 4);
    (tools, prop::bool::weighted(0.8), any::<bool>(), modes, models, keys).prop_map(
        |(tools, has_allow_list, has_deny_list, modes, models, further_keys)| Facts {
            id: ORCHARD,
            tools,
            has_allow_list,
            has_deny_list,
            mode_key: "trust",
            modes,
            models,
            further_keys,
        },
    )
}

/// The lines of an agent's tool lists and mode, in the words of `host`. The lists have no tool in common.
fn restrictions(host: &Facts) -> impl Strategy<Value = Vec<String>> + use<> {
    let names: Vec<_> = host.tools.iter().map(|tool| tool.name).collect();
    let most = |has_list| if has_list { 3 } else { 0 };
    let allowed = option::weighted(0.7, some_of(names.clone(), most(host.has_allow_list)));
    let mode_lines = host.modes.iter().map(|(name, _)| format!("{}: {name}", host.mode_key));
    (allowed, some_of(names, most(host.has_deny_list)), some_of(mode_lines.collect(), 1)).prop_map(
        |(allowed, mut denied, mode)| {
            let allowed = allowed.unwrap_or_default();
            denied.retain(|name| !allowed.contains(name));
            let lists = [("tools", allowed), ("disallowedTools", denied)];
            let stated = lists.into_iter().filter(|(_, names)| !names.is_empty());
            stated.map(|(key, names)| format!("{key}: {names:?}")).chain(mode).collect()
        },
    )
}

/// The agent that `host` loads from `text`.
fn load(host: Host, text: &str) -> Definition {
    let project = tempfile::tempdir().unwrap();
    let folder = project.path().join(format!(".{}/agents", host.id().replace("elftia", "claude")));
    fs::create_dir_all(&folder).unwrap();
    fs::create_dir(project.path().join(".git")).unwrap();
    fs::write(folder.join("a.md"), text).unwrap();
    let registry = Registry::load(host, &Environment::new(project.path(), project.path().join("home")));
    registry.find("helper").unwrap().definition.clone().unwrap()
}

/// A source host, a target and a file. One of the hosts is generated.
fn conversion() -> impl Strategy<Value = (Facts, Facts, String)> {
    let hosts = prop_oneof![(built_in_host(), generated_host()), (generated_host(), built_in_host())];
    hosts.prop_flat_map(|(from, to)| {
        let source = restrictions(&from).prop_map(|lines| agent(&lines.join("\n")));
        (Just(from), Just(to), source)
    })
}

#[test]
fn through_any_table_a_result_can_do_no_more_than_its_source() {
    let tally = law::holds(conversion(), |(from, to, source)| {
        let hosts = if from.id == ORCHARD { from.hosts() } else { to.hosts() };
        let (source_host, target_host) = (hosts.get(from.id).unwrap(), hosts.get(to.id).unwrap());
        let conversion = Converter::new(target_host).from(source_host).convert(&source);
        let Some(result) = &conversion.text else {
            prop_assert!(codes(&conversion).contains(&Code::Widened), "{:#?}", conversion.diagnostics);
            return Ok(Tried::Refused);
        };
        let (before, after) = (load(source_host, &source), load(target_host, result));
        let gained = &to.abilities_of(&after) & &from.kept_from(&before);
        prop_assert!(gained.is_empty(), "the result gains {:?}:\n{}", gained, result);
        // A host without modes plans by having no tool that changes things.
        let only_looks = to.abilities_of(&after).is_subset(&BTreeSet::from(["read", "grep"]));
        prop_assert!(
            only_looks || to.looseness(&after) <= from.looseness(&before),
            "the result has a looser mode:\n{}",
            result
        );
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 60);
    tally.demand(Tried::Refused, 5);
}

/// A built-in host's id and a file for it, which may have keys that only another host obeys.
fn built_in_file() -> impl Strategy<Value = (&'static str, String)> {
    built_in_host().prop_flat_map(|host| {
        let model = some_of(host.models.iter().map(|name| format!("model: {name}")).collect(), 1);
        let further = ["temperature: 0.2", "user: me", "effort: low", "color: red"].map(str::to_owned);
        let lines = (restrictions(&host), model, some_of(further.to_vec(), 2));
        lines.prop_map(move |(first, second, third)| (host.id, agent(&[first, second, third].concat().join("\n"))))
    })
}

/// All that a caller can see of diagnostics.
fn seen(diagnostics: &[Diagnostic]) -> String {
    serde_json::to_string(diagnostics).unwrap()
}

fn converted(hosts: &Hosts, from: Option<&str>, to: &str, source: &str) -> (Option<String>, String) {
    let mut converter = Converter::new(hosts.get(to).unwrap());
    if let Some(from) = from {
        converter = converter.from(hosts.get(from).unwrap());
    }
    let conversion = converter.convert(source);
    (conversion.text, seen(&conversion.diagnostics))
}

#[test]
fn another_table_changes_no_conversion_between_the_built_in_hosts() {
    let cases = (generated_host(), built_in_file(), select(&IDS[..]), any::<bool>());
    let tally = law::holds(cases, |(other, (from, source), to, names_host)| {
        let from = names_host.then_some(from);
        let without = converted(&HOSTS, from, to, &source);
        if without.0.is_none() {
            return Ok(Tried::Refused);
        }
        prop_assert_eq!(converted(&other.hosts(), from, to, &source), without);
        Ok(Tried::Converted)
    });
    tally.demand(Tried::Converted, 80);
}

proptest! {
    #![proptest_config(law::config())]

    #[test]
    fn another_table_changes_no_finding_of_a_built_in_host(other in generated_host(), (id, text) in built_in_file()) {
        let findings = |hosts: &Hosts| seen(&check(hosts.get(id).unwrap(), &text));
        prop_assert_eq!(findings(&other.hosts()), findings(&HOSTS));
    }
}
