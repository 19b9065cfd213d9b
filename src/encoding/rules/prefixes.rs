//! Rules for shell commands, each a table with the `pattern` of a command's first words and a `decision`.

use serde_json::{Value, json};

use crate::encoding::rule_lists::Unread;
use crate::host::Host;
use crate::item::policy::{Arguments, CommandPattern, Effect, Rule, Scope, Tools};

pub(super) const DECISIONS: [(Effect, &str); 3] =
    [(Effect::Allow, "allow"), (Effect::Ask, "prompt"), (Effect::Deny, "forbidden")];
/// Each word may be a list of choices, and those multiply.
const MOST_CHOICES: usize = 1024;

pub(super) fn effect_of(table: &Value) -> Option<Effect> {
    let Some(stated) = table.get("decision") else { return Some(Effect::Allow) };
    DECISIONS.into_iter().find(|(_, word)| stated == word).map(|(effect, _)| effect)
}

pub(super) fn read(effect: Effect, table: &Value) -> Result<Vec<Rule>, Unread> {
    let unclear = || Unread::Unclear("its pattern is no short list of plain words".to_owned());
    let mut starts = vec![Vec::new()];
    for word in table["pattern"].as_array().filter(|words| !words.is_empty()).ok_or_else(unclear)? {
        let choices = word.as_array().map_or(std::slice::from_ref(word), Vec::as_slice).iter().map(Value::as_str);
        let choices: Vec<_> = choices.collect::<Option<_>>().ok_or_else(unclear)?;
        let widens = effect == Effect::Allow && choices.iter().any(|word| word.contains(['*', ' ']));
        if widens || starts.len() * choices.len() > MOST_CHOICES {
            return Err(unclear());
        }
        starts =
            starts.iter().flat_map(|start| choices.iter().map(move |&word| [&start[..], &[word]].concat())).collect();
    }
    let rule = |start: Vec<&str>| Rule {
        effect,
        tools: Tools::shell(),
        scope: Scope::Command(CommandPattern { start: start.join(" "), arguments: Arguments::Any }),
    };
    Ok(starts.into_iter().map(rule).collect())
}

pub(super) fn write(host: Host, rule: &Rule) -> Result<Vec<Value>, String> {
    match &rule.scope {
        _ if rule.effect == Effect::Allow => {
            Err(format!("{host} runs commands unasked in its sandbox, and a rule that approves one would lift that"))
        }
        Scope::Command(CommandPattern { start, arguments })
            if !start.contains(['*', '"', '\'']) && (*arguments != Arguments::None || rule.effect == Effect::Ask) =>
        {
            let decision = DECISIONS.into_iter().find(|(effect, _)| *effect == rule.effect).map(|(_, word)| word);
            Ok(vec![json!({"pattern": Vec::from_iter(start.split_whitespace()), "decision": decision})])
        }
        _ => Err(format!("{host} has rules only for the first words of a command")),
    }
}
