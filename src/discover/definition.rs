//! What a host makes of an agent, in a form for callers.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::encoding::servers;
use crate::host::Host;
use crate::item::{Condition, Grants, Item, Selector};
use crate::read::Reading;
use crate::role::Role;

/// An agent as its host runs it. Every value is in its canonical spelling, and has effect.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Definition {
    /// The name by which it is started.
    pub name: String,
    /// What the parent model is told of it.
    pub description: String,
    /// The model's word or id. Without one, the agent has its parent's.
    pub model: Option<String>,
    /// The permission mode, in the host's words.
    pub mode: Option<String>,
    /// The limit on turns.
    pub max_turns: Option<u64>,
    /// Its tools.
    pub tools: Tools,
    /// The other fields, by the host's keys.
    pub(crate) fields: Map<String, Value>,
    /// The system prompt.
    pub prompt: String,
}

/// The tools of a [`Definition`], in the host's names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tools {
    /// The allow list. Without one, all tools are allowed.
    pub allow: Option<Vec<String>>,
    /// The deny list, which wins over the allow list.
    pub deny: Vec<String>,
    /// What the agent has once both lists, and fields that add tools, have applied.
    pub granted: Vec<String>,
    /// What it has besides where the platform, a setting or an MCP server provides it.
    pub conditional: Vec<String>,
    /// Those of them that ask the user first, for a host that decides this by tool.
    pub confirm: Vec<String>,
}

impl Definition {
    /// None if the host skips the file. `description` stands in where it has none.
    pub(super) fn of(reading: &Reading, name: &str, description: Option<&str>) -> Option<Self> {
        let (host, agent) = (reading.host, reading.actual()?);
        let turn_limit = Role::Plain("turn-limit".to_owned());
        let others = agent
            .values
            .iter()
            .filter(|(role, _)| matches!(role, Role::Servers | Role::Hooks | Role::Plain(_)) && **role != turn_limit);
        Some(Self {
            name: name.to_owned(),
            description: agent.text(&Role::Description).or(description).unwrap_or_default().to_owned(),
            model: agent.text(&Role::Model).map(str::to_owned),
            mode: agent.text(&Role::Mode).map(str::to_owned),
            max_turns: agent.get(&turn_limit).and_then(Value::as_u64),
            tools: Tools::of(host, agent),
            fields: others
                .filter_map(|(role, _)| Some((host.field(role)?.key.clone(), agent.stated(host, role)?)))
                .collect(),
            prompt: reading.document.body().trim().to_owned(),
        })
    }
}

impl Tools {
    fn of(host: Host, agent: &Item) -> Self {
        let names = |selectors: Vec<&Selector>| selectors.into_iter().map(|selector| selector.spelled(host)).collect();
        let grants = Grants::of(host, agent);
        let own_servers: Vec<_> = servers::past_allow_list(host, agent).into_iter().map(Selector::Mcp).collect();
        let unlisted = own_servers.iter().filter(|server| !grants.has(server) && !grants.denies(server));
        let (granted, conditional) = grants.tools.iter().chain(unlisted).partition(|tool| tool.is_always_offered(host));
        let asks = |tool: &&Selector| {
            agent.tools.conditions.get(*tool).is_some_and(Condition::only_asks)
                || (host.table.tool_lists.confirms && !tool.tool(host).is_some_and(|row| row.safe))
        };
        Self {
            allow: agent.tools.allowed.as_ref().map(|allowed| names(allowed.iter().collect())),
            deny: names(agent.tools.denied.iter().collect()),
            granted: names(granted),
            conditional: names(conditional),
            confirm: names(grants.tools.iter().filter(asks).collect()),
        }
    }
}
