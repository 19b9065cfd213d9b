//! Reading an item together with the settings of its host that bear on it.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::Value;

use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::Node;
use crate::encoding::rule_map::{self, Rules};
use crate::host::FileKind;
use crate::host::schema::Meaning;
use crate::item::Item;
use crate::item::prompt::forms;
use crate::read::{Reading, rules_in};

/// What the settings beside a folder of items say of them.
#[derive(Debug, Default)]
pub(crate) struct Bearing {
    /// By each agent's name, the files that have settings for it, the weakest first. Null switches it off.
    pub agents: HashMap<String, Vec<(PathBuf, Value)>>,
    /// By each agent's name, the user's own file that its host completes it from, and the rules there.
    pub bases: HashMap<String, (PathBuf, Rules)>,
    /// A file that may have some, and cannot be read.
    pub unreadable: Option<PathBuf>,
    pub stops_inline_shell: bool,
    /// The providers of models that the settings name.
    pub providers: HashSet<String>,
}

impl Bearing {
    /// Gives `item` the restrictions that the settings add, and returns an error for each that it cannot hold.
    pub(super) fn apply(&self, original: &Reading, item: &mut Cow<Item>) -> Vec<Diagnostic> {
        let (host, mut widenings) = (original.host, Vec::new());
        if host.schema.kind != FileKind::Agent {
            let has_shell =
                || forms(host, original.document.body()).iter().any(|form| form.row.means == Meaning::Shell);
            let message = format!("{host}'s settings switch inline shell off, and the result would run it");
            return Vec::from_iter(
                (self.stops_inline_shell && has_shell()).then(|| Diagnostic::new(Code::Widened, message)),
            );
        }
        let Some(table) = &host.table.overrides else { return Vec::new() };
        widenings.extend(
            self.unreadable
                .iter()
                .map(|path| format!("{} may restrict this agent, and cannot be read", path.display())),
        );
        let mut rules = Rules::new();
        for (path, settings) in item.name().and_then(|name| self.agents.get(name)).into_iter().flatten() {
            let path = path.display();
            if settings.is_null() || table.off.as_ref().is_some_and(|(key, value)| settings[key] == *value) {
                widenings.push(format!("{path} switches this agent off, and its result would run"));
            }
            for key in table.barriers.iter().filter(|key| !settings[key].is_null()) {
                widenings.push(format!("{path} sets this agent's {}, which its result would lack", ticked(key)));
            }
            merge(&mut rules, Node::from(settings).fields().map(|fields| rules_in(host, fields)).unwrap_or_default());
        }
        let has_overrides = !rules.is_empty();
        merge(&mut rules, rules_in(host, &original.document.fields));
        if has_overrides {
            item.to_mut().tools = rule_map::policy_of(host, &rules);
        }
        // A project's result is everybody's, so one person's rules cannot be written into it.
        if let Some((path, base)) = item.name().and_then(|name| self.bases.get(name))
            && base.iter().any(|(key, value)| *value != rule_map::ALLOW && !rules.contains_key(key))
        {
            widenings.push(format!(
                "{host} completes this file from {}, whose rules its result would lack; copy them into this file",
                path.display()
            ));
        }
        widenings.into_iter().map(|message| Diagnostic::new(Code::Widened, message)).collect()
    }
}

/// A later file adds to a map of patterns, and replaces anything else.
fn merge(rules: &mut Rules, later: Rules) {
    for (key, value) in later {
        match (rules.get_mut(&key), value) {
            (Some(Value::Object(patterns)), Value::Object(more)) => patterns.extend(more),
            (_, value) => drop(rules.insert(key, value)),
        }
    }
}
