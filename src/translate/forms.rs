//! Arguments, inline shell and file references in the text of a command or a skill.
//!
//! A form becomes the target's form of the same meaning. Plain text that the target would take for
//! a form is defused.

use std::ops::Range;

use crate::collections::HashSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::edit::{Splice, apply};
use crate::host::schema::{FormRow, Meaning};
use crate::host::{FileKind, Host};
use crate::item::prompt::{Form, forms, paired_braces};
use crate::shell;

/// The new text of `body`, if it changes. It lies at `offset` in its file.
pub(super) fn translate_forms(
    [from, to]: [Host; 2],
    body: &str,
    offset: usize,
    allows_widening: bool,
    losses: &mut Vec<Diagnostic>,
) -> Option<String> {
    let (mut splices, mut reported) = (Vec::new(), HashSet::default());
    for Rewrite { span, text, problem } in rewrites(from, to, body, allows_widening) {
        let form = &body[span.clone()];
        if let Some(problem) = problem.filter(|_| reported.insert(form)) {
            let code = match (to.schema.kind, &text) {
                (FileKind::Agent, Some(_)) => Code::PromptChanged,
                (FileKind::Agent, None) => Code::PlaceholderLiteral,
                _ => Code::PartChanged,
            };
            let loss = Diagnostic::new(code, format!("{} {problem}", ticked(form)));
            losses.push(loss.at(offset + span.start..offset + span.end).about(form));
        }
        splices.extend(text.map(|text| Splice { range: span, text }));
    }
    (!splices.is_empty()).then(|| apply(body, 0..body.len(), splices))
}

/// What becomes of a piece of the text.
struct Rewrite {
    span: Range<usize>,
    /// Without one, it stays as it is.
    text: Option<String>,
    /// How that falls short, as a clause that follows the piece.
    problem: Option<String>,
}

fn rewrites(from: Host, to: Host, body: &str, allows_widening: bool) -> Vec<Rewrite> {
    let (mut rewrites, mut done) = (Vec::new(), 0);
    for form in forms(from, body) {
        let mut rewrite = translated(from, to, &form);
        if matches!(form.row.means, Meaning::Shell | Meaning::File) && to.schema.prompt.shell_escapes_rules {
            rewrite = past_the_rules(to, form.row.means, rewrite, allows_widening);
        }
        rewrite.text = rewrite.text.map(|text| set_apart(to, &body[..form.span.start], text));
        // A form that stays is plain text in the target, like what stands around it.
        if rewrite.text.is_some() {
            rewrites.extend(defused(from, to, body, done..form.span.start));
            done = form.span.end;
        }
        rewrites.push(rewrite);
    }
    rewrites.extend(defused(from, to, body, done..body.len()));
    rewrites.extend(unclosed(to, body));
    rewrites
}

/// Inline shell or a file, for a host that would run or attach it even against a denial. The model can still ask for it.
fn past_the_rules(to: Host, meaning: Meaning, rewrite: Rewrite, allows_widening: bool) -> Rewrite {
    let row = to.schema.prompt.forms.iter().find(|row| row.means == meaning);
    let Some((text, (part, harmless))) = rewrite.text.as_ref().zip(row.and_then(|row| row.defused.as_ref())) else {
        return rewrite;
    };
    let verb = if meaning == Meaning::Shell { "run" } else { "read" };
    if allows_widening {
        return Rewrite { problem: Some(format!("is {verb} unasked in {to}, whatever its rules say")), ..rewrite };
    }
    let problem = format!(
        "is left for the model to {verb}, because {to} would {verb} it past its rules; --allow-widening keeps it"
    );
    Rewrite { text: Some(text.replacen(part, harmless, 1)), problem: Some(problem), span: rewrite.span }
}

/// `form` with a space before it, if the target would not see it right after `before`.
fn set_apart(to: Host, before: &str, form: String) -> String {
    let joined = String::from_iter(before.chars().next_back()) + &form;
    let is_lost = forms(to, &joined).len() < forms(to, &form).len();
    if is_lost { format!(" {form}") } else { form }
}

/// The openings that would make the target fail, since their brace is never closed.
fn unclosed(to: Host, body: &str) -> Vec<Rewrite> {
    let mut rewrites = Vec::new();
    for (opening, harmless) in to.schema.prompt.must_close.iter().filter(|(opening, _)| body.contains(*opening)) {
        let closings = paired_braces(body);
        let spans = body.match_indices(opening).map(|(start, _)| start..start + opening.len());
        rewrites.extend(spans.filter(|span| !closings.contains_key(&span.end)).map(|span| Rewrite {
            span,
            text: Some(harmless.clone()),
            problem: Some(format!("was respelled, because {to} fails on it where its brace is never closed")),
        }));
    }
    rewrites
}

fn spelling(host: Host<'_>, meaning: Meaning) -> Option<&str> {
    host.schema.prompt.forms.iter().filter(|row| row.means == meaning).find_map(|row| row.spelling.as_deref())
}

fn translated(from: Host, to: Host, form: &Form) -> Rewrite {
    let (means, kind) = (form.row.means, to.schema.kind);
    let with_text = |text: &str| spelling(to, means).map(|spelling| spelling.replacen("TEXT", text, 1));
    let (text, problem) = match (means, form.text) {
        (Meaning::OneArgument, Some(number)) => {
            let [old, new] = [from, to].map(|host| host.schema.prompt.first_argument);
            let number = number.parse::<u32>().ok().and_then(|number| number.checked_sub(old)?.checked_add(new));
            (number.and_then(|number| with_text(&number.to_string())), None)
        }
        (Meaning::Shell, Some(command)) => {
            let (command, has_single_argument) = shell_command(from, to, command);
            let text = with_text(&command);
            let is_whole = |text: &String| forms(to, text).first().is_some_and(|new| new.span.len() == text.len());
            match text {
                Some(text) if !is_whole(&text) => {
                    (None, Some(format!("is not run, because {to} would end it elsewhere")))
                }
                text => {
                    (text, has_single_argument.then(|| format!("gets no single argument: {to} passes them as one")))
                }
            }
        }
        (Meaning::ArgumentFile, _) if spelling(to, means).is_none() => {
            let text = spelling(to, Meaning::Arguments).map(str::to_owned);
            let problem = text.as_ref().map(|_| "gives the file's name, and no longer its content".to_owned());
            (text, problem)
        }
        (Meaning::Escaped, text) => (text.map(str::to_owned), None),
        (Meaning::File, Some(path)) if path.contains(' ') => (None, None),
        (_, text) => (with_text(text.unwrap_or_default()), None),
    };
    let stays = || {
        text.is_none().then(|| {
            format!("stays literal text in {} {kind} of {to}", if kind == FileKind::Agent { "an" } else { "a" })
        })
    };
    Rewrite { span: form.span.clone(), problem: problem.or_else(stays), text }
}

/// A shell command with the target's word for the arguments, and whether it uses one of them alone.
fn shell_command(from: Host, to: Host, command: &str) -> (String, bool) {
    let command = &defused_in_shell(from, to, command);
    let inside = forms(from, command);
    let has_single_argument = inside.iter().any(|form| form.row.means == Meaning::OneArgument);
    let Some(arguments) = spelling(to, Meaning::Arguments) else { return (command.to_owned(), false) };
    let is_all = |form: &&Form| matches!(form.row.means, Meaning::Arguments | Meaning::ArgumentFile);
    let own_length = spelling(from, Meaning::Arguments).map_or(0, str::len);
    let spans = inside.iter().filter(is_all).map(|form| form.span.end.saturating_sub(own_length)..form.span.end);
    // Where the host quotes them itself, they have to stand outside any quotes.
    let replaced = shell::replace(command, spans, |quote| match quote.filter(|_| to.schema.prompt.quotes_arguments) {
        Some(quote) => format!("{quote}{arguments}{quote}"),
        None if quote.is_none() && from.schema.prompt.quotes_arguments => format!("\"{arguments}\""),
        None => arguments.to_owned(),
    });
    let without = |text: String, empty: &&str| text.replace(&format!("{empty}{arguments}{empty}"), arguments);
    (["\"\"", "''"].iter().fold(replaced, without), has_single_argument)
}

/// `command` with empty quotes in each form of the target that is plain text in the source. The shell drops them.
fn defused_in_shell(from: Host, to: Host, command: &str) -> String {
    let own: HashSet<_> = forms(from, command).into_iter().map(|form| form.span.start).collect();
    let starts = defused(from, to, command, 0..command.len()).into_iter().map(|rewrite| rewrite.span.start);
    // The host would also end the command at an opening such as that of `@{u}`.
    let starts =
        starts.chain(to.schema.prompt.must_close.keys().flat_map(|it| command.match_indices(it)).map(|it| it.0));
    let mut gaps: Vec<_> =
        starts.filter(|start| !own.contains(start)).map(|start| command.ceil_char_boundary(start + 1)).collect();
    gaps.sort_unstable();
    gaps.dedup();
    shell::replace(command, gaps.into_iter().map(|at| at..at), |quote| quote.unwrap_or('\'').to_string().repeat(2))
}

/// The target's forms within `plain`, which is plain text in the source.
fn defused(from: Host, to: Host, body: &str, plain: Range<usize>) -> Vec<Rewrite> {
    let (text, start) = (&body[plain.clone()], plain.start);
    let defuse = |(row, found): (&FormRow, regex_lite::Match)| {
        let (part, harmless) = row.defused.as_ref()?;
        // A second backslash would undo the first.
        let is_escaped = harmless.starts_with('\\') && text[..found.start()].ends_with('\\');
        let harmless = if is_escaped { part } else { harmless };
        Some(Rewrite {
            span: start + found.start()..start + found.end(),
            text: Some(found.as_str().replacen(part, harmless, 1)),
            problem: Some(if is_escaped {
                format!("loses the backslash before it, which {to} takes for an escape")
            } else {
                format!("was respelled, because it is plain text in {from} and would act in {to}")
            }),
        })
    };
    // Row by row, so that a form inside another is found too.
    let matches = |row| FormRow::find_in(row, text).into_iter().filter_map(move |found| Some((row, found.get(0)?)));
    to.schema.prompt.forms.iter().flat_map(matches).filter_map(defuse).collect()
}
