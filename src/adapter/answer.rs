//! What a script's exit code and output mean in its own host, and how another host is told the same.

use serde_json::{Map, Value};

use super::event::object_of;
use super::process::Ended;
use super::side::Side;
use crate::host::Host;
use crate::host::protocol::{AnswerRow, Protocol, Question, VerdictForm};
use crate::item::policy::Effect;

/// The exit code by which a script blocks.
const BLOCKS: i32 = 2;
/// What hosts read alike.
const SHARED_KEYS: [&str; 4] = ["continue", "stopReason", "systemMessage", "suppressOutput"];

/// Only what has an effect in the script's own host.
#[derive(Debug, Default)]
pub(super) struct Answer {
    pub verdict: Option<Effect>,
    pub new_input: Option<Value>,
    reason: Option<String>,
    /// For the model.
    context: Option<String>,
    replaces_result: bool,
    shared: Map<String, Value>,
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The output without the lines that only tell of progress.
fn without_progress(protocol: &Protocol, output: &str) -> String {
    let Some(kind) = &protocol.progress_type else { return output.to_owned() };
    let is_progress = |line: &&str| object_of(line).is_ok_and(|object| object.get("type").is_some_and(|it| it == kind));
    Vec::from_iter(output.lines().filter(|line| !is_progress(line))).join("\n")
}

impl Answer {
    pub fn refusal(reason: String) -> Self {
        Self::with_verdict(Effect::Deny, reason)
    }

    pub fn with_verdict(verdict: Effect, reason: String) -> Self {
        Self { verdict: Some(verdict), reason: Some(reason), ..Self::default() }
    }

    /// Takes in what another hook, or the same about another part of the call, has said. The strictest verdict counts.
    pub fn add(&mut self, other: Self) {
        if other.verdict > self.verdict {
            (self.verdict, self.reason) = (other.verdict, other.reason);
        }
        self.new_input = other.new_input.or(self.new_input.take());
        self.context =
            [self.context.take(), other.context].into_iter().flatten().reduce(|one, other| one + "\n" + &other);
        self.replaces_result |= other.replaces_result;
        self.shared.extend(other.shared);
    }

    /// Where a call cannot be changed, it must not go ahead as it is.
    pub fn refuse_new_input(&mut self, host: Host) {
        if let Some(input) = self.new_input.take().filter(|_| self.verdict != Some(Effect::Deny)) {
            self.reason = Some(format!(
                "A hook changes this call, which {host} cannot do. Call it again with this input: {input}"
            ));
            self.verdict = Some(Effect::Deny);
        }
    }

    /// With `fails_closed`, the handler has asked that any failure of its script block.
    pub fn read(protocol: &Protocol, event: &str, ended: &Ended, fails_closed: bool) -> Self {
        let row = protocol.answer(event).cloned().unwrap_or_default();
        let stdout = without_progress(protocol, &ended.stdout);
        let (stdout, stderr) = (stdout.trim_start_matches('\u{feff}').trim(), ended.stderr.trim());
        let is_before_call = row.is_before_call();
        // A script that blocks the end of a turn whenever it fails would never let it end.
        let fails_closed = (fails_closed && row.fallback.is_some())
            || (protocol.failures_block && row.verdict == VerdictForm::Permission);
        let is_blocking_code = |code| code == BLOCKS || (code > BLOCKS && protocol.higher_codes_block);
        let blocks = ended.code.is_some_and(is_blocking_code) || (fails_closed && ended.code != Some(0));
        let prefers_stderr = blocks && !protocol.higher_codes_block;
        let output = if protocol.answers_on_stderr && (prefers_stderr || stdout.is_empty()) { stderr } else { stdout };
        let json = object_of(output).ok().map(Value::Object);
        if json.is_none() && output.starts_with('{') && is_before_call && !blocks {
            return Self::refusal("The answer of a hook cannot be read, so this is refused.".to_owned());
        }
        let mut answer = json.as_ref().map(|json| Self::from_json(protocol, &row, json)).unwrap_or_default();
        // Where standard error is the answer, only plain text there makes the exit code count.
        let code_counts = !protocol.answers_on_stderr || (json.is_none() && !output.is_empty());
        let heeds_code = matches!(row.verdict, VerdictForm::Decision | VerdictForm::Permission) || fails_closed;
        if blocks && code_counts && heeds_code {
            (answer.verdict, answer.new_input) = (Some(Effect::Deny), None);
            answer.reason = text(&stderr.into()).or(answer.reason);
        } else if json.is_none() && ended.code == Some(0) {
            answer.context = text(&stdout.into()).filter(|_| row.plain_text_is_context);
        } else if json.is_none() && !stderr.is_empty() {
            answer.shared.insert("systemMessage".into(), format!("A hook failed: {stderr}").into());
        }
        answer
    }

    fn from_json(protocol: &Protocol, row: &AnswerRow, json: &Value) -> Self {
        let own = &json["hookSpecificOutput"];
        let word = |value: &Value| value.as_str()?.parse::<Effect>().ok();
        let is_blocking = protocol.blocking_words.iter().any(|word| json["decision"] == **word);
        let blocked = is_blocking.then_some(Effect::Deny);
        let (verdict, reason, holder) = match row.verdict {
            VerdictForm::None => (None, None, own),
            VerdictForm::Decision => {
                let asked = word(&json["decision"]).filter(|effect| *effect == Effect::Ask && row.is_before_call());
                (blocked.or(asked), text(&json["reason"]), own)
            }
            VerdictForm::Permission if protocol.flat_permission => {
                let holder = if own.get("permissionDecision").is_some() { own } else { json };
                (word(&holder["permissionDecision"]), text(&holder["permissionDecisionReason"]), own)
            }
            VerdictForm::Permission => {
                let older = blocked.or_else(|| match json["decision"].as_str()? {
                    "allow" | "approve" => Some(Effect::Allow),
                    "ask" => Some(Effect::Ask),
                    _ => None,
                });
                (
                    word(&own["permissionDecision"]).or(older),
                    text(&own["permissionDecisionReason"]).or_else(|| text(&json["reason"])),
                    own,
                )
            }
            VerdictForm::Behavior => {
                (word(&own["decision"]["behavior"]), text(&own["decision"]["message"]), &own["decision"])
            }
        };
        Self {
            verdict: verdict.filter(|verdict| *verdict != Effect::Allow || row.approves),
            new_input: row
                .new_input
                .as_ref()
                .and_then(|key| holder.get(key).or_else(|| json.get(row.flat_new_input.as_ref()?)))
                .filter(|input| input.is_object())
                .cloned(),
            reason,
            context: text(&if row.flat_context { json } else { own }["additionalContext"])
                .filter(|_| !row.drops_context),
            replaces_result: row
                .new_result
                .iter()
                .any(|key| own.get(key).is_some() || (protocol.flat_permission && json.get(key).is_some())),
            shared: SHARED_KEYS.iter().filter_map(|&key| Some((key.to_owned(), json.get(key)?.clone()))).collect(),
        }
    }

    /// The output that means the same to `running`, which is empty if the script had nothing to say.
    pub fn written_for(mut self, running: Side, event: &str) -> String {
        let mut row = running.protocol.answer(event).cloned().unwrap_or_default();
        if row.blocking_hides_result && !self.replaces_result {
            row.verdict = VerdictForm::None;
        }
        self.fit_to(running.host, &row);
        let (mut output, mut own) = (std::mem::take(&mut self.shared), Map::new());
        self.write_verdict(&row, &mut output, &mut own);
        match self.context {
            Some(context) if row.drops_context => drop(output.entry("systemMessage").or_insert(context.into())),
            Some(context) if row.flat_context => drop(output.insert("additionalContext".into(), context.into())),
            context => own.extend(context.map(|context| ("additionalContext".to_owned(), context.into()))),
        }
        if !own.is_empty() {
            own.insert("hookEventName".into(), event.into());
            output.insert("hookSpecificOutput".into(), own.into());
        }
        if output.is_empty() { String::new() } else { format!("{}\n", Value::from(output)) }
    }

    /// Turns what `host` cannot do into a refusal, so that nothing goes ahead that the script had changed.
    fn fit_to(&mut self, host: Host, row: &AnswerRow) {
        let is_before_call = row.is_before_call();
        if row.new_input.is_none() {
            self.refuse_new_input(host);
        }
        if row.question == Question::Impossible && self.verdict == Some(Effect::Ask) {
            let reason = self.reason.take().map(|reason| format!(" {reason}")).unwrap_or_default();
            self.reason = Some(format!("A hook wants the user asked about this call, which {host} cannot do.{reason}"));
            self.verdict = Some(Effect::Deny);
        }
        if self.replaces_result {
            self.stop(format!("A hook replaces this result, which {host} cannot do, so the result is withheld."));
        }
        if is_before_call && self.shared.get("continue") == Some(&Value::Bool(false)) {
            self.verdict = Some(Effect::Deny);
            self.reason = self.reason.take().or_else(|| text(self.shared.get("stopReason")?));
        }
        if self.verdict == Some(Effect::Deny) {
            let reason = self.reason.take().unwrap_or_else(|| "A hook blocked this.".to_owned());
            // Where there is no verdict, the context carries the reason, and where there is no context, the reverse.
            let both = |context: Option<String>| Vec::from_iter([reason.clone()].into_iter().chain(context)).join("\n");
            match row.verdict {
                VerdictForm::None => self.context = Some(both(self.context.take())),
                _ => self.reason = Some(both(self.context.take_if(|_| row.drops_context))),
            }
            if row.denies_by_stopping {
                self.stop(reason);
            }
        }
        // An approval without effect could still undo another hook's denial.
        self.verdict = self.verdict.filter(|verdict| *verdict != Effect::Allow || row.approves);
        if row.rewrites_by_approving && self.new_input.is_some() {
            self.verdict.get_or_insert(Effect::Allow);
        }
        if row.refuses_stop {
            self.shared.retain(|key, _| key == "systemMessage");
        }
    }

    fn stop(&mut self, reason: String) {
        self.shared.insert("continue".into(), false.into());
        self.shared.entry("stopReason").or_insert(reason.into());
    }

    /// `own` is the part of `output` that is particular to the event.
    fn write_verdict(&self, row: &AnswerRow, output: &mut Map<String, Value>, own: &mut Map<String, Value>) {
        let entry = |key: &str, value: Option<String>| value.map(|value| (key.to_owned(), Value::from(value)));
        let (verdict, reason) = (self.verdict.map(|verdict| verdict.to_string()), self.reason.clone());
        let new_input =
            row.new_input.clone().zip(self.new_input.clone()).filter(|_| self.verdict != Some(Effect::Deny));
        match row.verdict {
            VerdictForm::Decision => {
                let word = match self.verdict {
                    Some(Effect::Deny) => Some("block".to_owned()),
                    Some(Effect::Ask) if row.is_before_call() => verdict,
                    _ => None,
                };
                let reason = reason.filter(|_| word.is_some());
                output.extend([entry("decision", word), entry("reason", reason)].into_iter().flatten());
                own.extend(new_input);
            }
            VerdictForm::Permission => {
                let reason = reason.filter(|_| verdict.is_some());
                own.extend(
                    [entry("permissionDecision", verdict), entry("permissionDecisionReason", reason), new_input]
                        .into_iter()
                        .flatten(),
                );
            }
            VerdictForm::Behavior if matches!(self.verdict, Some(Effect::Allow | Effect::Deny)) => {
                let decision = [entry("behavior", verdict), entry("message", reason), new_input].into_iter().flatten();
                own.insert("decision".into(), decision.collect());
            }
            _ => {}
        }
    }
}
